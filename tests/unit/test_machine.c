#include "machine/machine.h"
#include "machine/privacy.h"
#include "machine/processor.h"
#include "machine/sysfile.h"
#include "sysroot.h"
#include "unit.h"

#include <stdbool.h>
#include <stdlib.h>

/* `expected` is compact JSON with ' for ". */
static void assert_json(const json_t *value, const char *expected)
{
    assert_non_null(value);
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    assert_string_equal(g_strdelimit(text, "\"", '\''), expected);
    free(text);
}

static void assert_fact_on(int cpu, const char *key, const char *expected)
{
    json_auto_t *machine = machine_describe(cpu);
    assert_json(json_object_get(machine, key), expected);
}

static void assert_fact(const char *key, const char *expected)
{
    assert_fact_on(0, key, expected);
}

TEST(without_proc_and_sys_their_facts_are_unknown)
{
    static const char *const keys[] = {
        "cpu_kinds",       "smt",          "governor", "turbo",       "clocksource",
        "vulnerabilities", "boot_options", "seccomp",  "speculation", "cpu_limit",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        assert_fact(keys[i], "null");
    assert_true(isnan(machine_throttled_ns()));
    assert_null(processor_model_from_files(0));
    assert_null(processor_hypervisor_from_files());
    json_auto_t *machine = machine_describe(-1);
    assert_true(json_is_string(json_object_get(machine, "kernel")));
}

TEST(vulnerabilities_are_all_there_sorted_and_valid_text)
{
    sysroot_put("Mitigation: Retpolines; STIBP: disabled", SYS_CPU "/vulnerabilities/spectre_v2");
    sysroot_put("Not affected", SYS_CPU "/vulnerabilities/meltdown");
    sysroot_put("odd \xff", SYS_CPU "/vulnerabilities/new_one");
    assert_fact("vulnerabilities", "{'meltdown':'Not affected','new_one':'odd \xef\xbf\xbd',"
                                   "'spectre_v2':'Mitigation: Retpolines; STIBP: disabled'}");
}

TEST(only_boot_options_that_bear_on_a_call_are_kept)
{
    sysroot_put("root=/dev/mapper/myhost-root mitigations=off  nopti spectre-v2=\"off\" "
                "note=\"a vdso=1 b\" tsc=reliable tsc=nowatchdog ptix=1 password=x -- vdso=0",
                "/proc/cmdline");
    assert_fact("boot_options", "{'mitigations':'off','nopti':true,'spectre_v2':'off',"
                                "'tsc':'reliable nowatchdog'}");
    sysroot_put("quiet", "/proc/cmdline");
    assert_fact("boot_options", "{}");
}

TEST(frequency_facts_are_the_chosen_cpus)
{
    sysroot_put("powersave", SYS_CPU "/cpu0/cpufreq/scaling_governor");
    sysroot_put("performance", SYS_CPU "/cpu3/cpufreq/scaling_governor");
    sysroot_put("1", SYS_CPU "/cpufreq/boost");
    sysroot_put("0", SYS_CPU "/cpu3/cpufreq/boost");
    sysroot_put("1", SYS_CPU "/smt/active");
    assert_fact("governor", "'powersave'");
    assert_fact_on(3, "governor", "'performance'");
    assert_fact("turbo", "true");
    assert_fact_on(3, "turbo", "false");
    assert_fact("smt", "true");
    sysroot_put("1", SYS_CPU "/intel_pstate/no_turbo");
    assert_fact("turbo", "false");
}

TEST(the_process_status_gives_seccomp_and_speculation)
{
    sysroot_put("Name:\tSeccomp: 1\nSeccomp_filters:\t1\nSeccomp:\t2\n"
                "Speculation_Store_Bypass:\tthread force mitigated",
                "/proc/self/status");
    assert_fact("seccomp", "'filter'");
    assert_fact("speculation", "{'store_bypass':'thread force mitigated','indirect_branch':null}");
}

TEST(cgroup_v2_takes_the_tightest_limit_on_the_way_up)
{
    sysroot_put("0::/pod/app", "/proc/self/cgroup");
    sysroot_put("20 1 0:5 / /proc rw - proc proc rw\n"
                "30 1 0:26 / /sys/fs/c\\040group rw shared:4 - cgroup2 cgroup2 rw",
                "/proc/self/mountinfo");
    assert_fact("cpu_limit", "null");
    sysroot_put("max 100000", "/sys/fs/c group/pod/app/cpu.max");
    assert_fact("cpu_limit", "'none'");
    assert_near(machine_throttled_ns(), 0, 0);

    sysroot_put("200000 100000", "/sys/fs/c group/pod/app/cpu.max");
    sysroot_put("25000 50000", "/sys/fs/c group/pod/cpu.max");
    sysroot_put("nr_throttled 9\nthrottled_usec 40", "/sys/fs/c group/pod/cpu.stat");
    assert_fact("cpu_limit", "0.5");
    assert_true(isnan(machine_throttled_ns()));
    sysroot_put("throttled_usec 2", "/sys/fs/c group/pod/app/cpu.stat");
    assert_near(machine_throttled_ns(), 42000, 0);
}

TEST(cgroup_v1_is_found_beside_v2_and_below_a_containers_root)
{
    sysroot_put("0::/\n5:cpuset:/elsewhere\n4:cpuacct,cpu:/docker/abc", "/proc/self/cgroup");
    sysroot_put("30 1 0:26 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n"
                "31 1 0:27 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
                "32 1 0:28 /docker/ab /other rw - cgroup cgroup rw,cpu,cpuacct\n"
                "33 1 0:28 /docker/abc /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu,cpuacct",
                "/proc/self/mountinfo");
    sysroot_put("100000", "/sys/fs/cgroup/cpu/cpu.cfs_period_us");
    sysroot_put("-1", "/sys/fs/cgroup/cpu/cpu.cfs_quota_us");
    assert_fact("cpu_limit", "'none'");
    sysroot_put("150000", "/sys/fs/cgroup/cpu/cpu.cfs_quota_us");
    sysroot_put("nr_periods 3\nthrottled_time 777", "/sys/fs/cgroup/cpu/cpu.stat");
    assert_fact("cpu_limit", "1.5");
    assert_near(machine_throttled_ns(), 777, 0);
}

TEST(models_come_from_each_architectures_cpuinfo)
{
    sysroot_put("processor\t: 0\nCPU implementer\t: 0x41\nCPU part\t: 0xd05\n\n"
                "processor\t: 1\nCPU implementer\t: 0x51\nCPU part\t: 0x001",
                "/proc/cpuinfo");
    assert_taken_text(processor_model_from_files(0), "Arm Cortex-A55");
    assert_taken_text(processor_model_from_files(1), "Arm implementer 0x51, part 0x001");
    sysroot_put("processor\t: 0\ncpu MHz\t\t: 2300\ncpu\t\t: POWER9", "/proc/cpuinfo");
    assert_taken_text(processor_model_from_files(7), "POWER9");
}

TEST(firmware_names_a_hypervisor_only_when_it_is_a_known_one)
{
    sysroot_put("someone's desk", "/sys/class/dmi/id/product_name");
    assert_null(processor_hypervisor_from_files());
    sysroot_put("QEMU", "/sys/class/dmi/id/sys_vendor");
    assert_taken_text(processor_hypervisor_from_files(), "QEMU");
}

TEST(only_listed_variables_show_their_values)
{
    json_auto_t *none = privacy_public_env(NULL);
    assert_json(none, "{}");
    json_auto_t *variables = privacy_public_env(
        (char *[]){"TOKEN=x=y", "TZ=Europe/Paris", "LC_ALL=", "LANGUAGE=de", "LANG=a=b", NULL});
    assert_json(variables,
                "{'TOKEN':null,'TZ':'Europe/Paris','LC_ALL':'','LANGUAGE':null,'LANG':'a=b'}");
}

TEST(paths_in_variables_name_no_user)
{
    g_setenv("HOME", "/srv/people/kim/", true);
    g_setenv("USER", "kim", true);
    json_auto_t *variables = privacy_public_env(
        (char *[]){"LD_PRELOAD=/srv/people/kim/a.so:/home/lee/b.so /x/of-kim/kimchi.so",
                   "TZ=:/srv/people/kim/zone", NULL});
    assert_json(variables, "{'LD_PRELOAD':'~/a.so:~/b.so /x/of-$USER/kimchi.so','TZ':':~/zone'}");
}

TEST(home_folders_are_hidden_wherever_a_path_starts)
{
    static const char *const cases[][2] = {
        {"/srv/kim", "~"},
        {"can't open '/srv/kim/a' or /home/lee/b", "can't open '~/a' or ~/b"},
        {"cc -I/srv/kim/include", "cc -I~/include"},
        {"file:///home/lee/a.js:1", "file://~/a.js:1"},
        {"/srv/kimchi/a /mnt/srv/kim/a /a/-b/srv/kim /home/", NULL},
    };
    g_setenv("HOME", "/srv/kim", true);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_taken_text(privacy_hide_homes(cases[i][0]), cases[i][1] ? cases[i][1] : cases[i][0]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SYSROOT(without_proc_and_sys_their_facts_are_unknown),
        IN_SYSROOT(vulnerabilities_are_all_there_sorted_and_valid_text),
        IN_SYSROOT(only_boot_options_that_bear_on_a_call_are_kept),
        IN_SYSROOT(frequency_facts_are_the_chosen_cpus),
        IN_SYSROOT(the_process_status_gives_seccomp_and_speculation),
        IN_SYSROOT(cgroup_v2_takes_the_tightest_limit_on_the_way_up),
        IN_SYSROOT(cgroup_v1_is_found_beside_v2_and_below_a_containers_root),
        IN_SYSROOT(models_come_from_each_architectures_cpuinfo),
        IN_SYSROOT(firmware_names_a_hypervisor_only_when_it_is_a_known_one),
        cmocka_unit_test(only_listed_variables_show_their_values),
        cmocka_unit_test(paths_in_variables_name_no_user),
        cmocka_unit_test(home_folders_are_hidden_wherever_a_path_starts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
