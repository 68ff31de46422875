#include "base/cpulist.h"
#include "machine/cpus.h"
#include "machine/kinds.h"
#include "machine/quiet.h"
#include "machine/sysfile.h"
#include "sysroot.h"
#include "unit.h"

#include <math.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

static void assert_cpus(const GArray *cpus, const char *expected)
{
    assert_non_null(cpus);
    g_autofree char *text = cpulist_text(cpus);
    assert_string_equal(text, expected);
}

TEST(lists_keep_their_order_and_drop_repeats)
{
    g_autoptr(GArray) cpus = cpulist_parse("10, 2-4,3,0,8191");
    assert_cpus(cpus, "10,2-4,0,8191");
    assert_int_equal(cpus->len, 6);
}

TEST(bad_lists_are_refused)
{
    static const char *const bad[] = {
        NULL,  "",      ",",  "1,",  "-1",   "1-",
        "3-1", "1-2-3", "1x", "1.5", "8192", "0-99999999999999999999",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_null(cpulist_parse(bad[i]));
}

static void assert_kind(guint number, const char *cpus, double max_mhz)
{
    const struct cpu_kind *kind = kinds_read(NULL)->pdata[number];
    assert_cpus(kind->cpus, cpus);
    assert_near(kind->max_mhz, max_mhz, 0);
}

TEST(a_topology_file_gives_kinds_with_the_fastest_first)
{
    g_setenv("HWLOC_XMLFILE", FIXTURES "/machine/hybrid.xml", true);
    g_unsetenv("HWLOC_PLUGINS_PATH");
    const GPtrArray *kinds = kinds_read(NULL);
    assert_int_equal(kinds->len, 2);
    assert_kind(0, "0", 5000);
    assert_kind(1, "1", 3800);
    assert_string_equal(((struct cpu_kind *)kinds->pdata[1])->name, "IntelAtom");
    assert_null(g_getenv("HWLOC_PLUGINS_PATH"));
}

TEST(a_missing_topology_file_is_named)
{
    g_setenv("HWLOC_XMLFILE", FIXTURES "/machine/absent.xml", true);
    g_autoptr(GError) error = NULL;
    assert_null(kinds_read(&error));
    assert_non_null(strstr(error->message, "absent.xml"));
}

/* A thread of another process, as /proc shows it. */
static void put_thread(int thread, char state, int cpu)
{
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%d (a ) R b) %c", thread, state);
    for (int field = 4; field <= 52; field++)
        g_string_append_printf(line, " %d", field == 39 ? cpu : 0);
    sysroot_put(line->str, "/proc/%d/task/%d/stat", getpid() + 1, thread);
}

/* The search gives up after a millisecond, which a busy machine may take away from it. */
static bool comes_to_choose(int expected, int current)
{
    g_autoptr(GArray) candidates = cpulist_parse("0-3");
    for (int attempt = 0; attempt < 100; attempt++)
        if (quiet_cpu(candidates, current, true) == expected)
            return true;
    return false;
}

TEST(an_idle_machine_always_gives_the_same_cpu)
{
    sysroot_put("0.00 0.00 0.00 1/90 4321", "/proc/loadavg");
    assert_true(comes_to_choose(3, 0));
    assert_true(comes_to_choose(3, 2));
}

TEST(a_busy_cpu_and_its_sibling_are_avoided)
{
    sysroot_put("1.00 1.00 1.00 2/90 4321", "/proc/loadavg");
    put_thread(100, 'S', 2);
    put_thread(101, 'R', 3);
    assert_true(comes_to_choose(2, 3));
    sysroot_put("2-3", SYS_CPU "/cpu3/topology/thread_siblings_list");
    assert_true(comes_to_choose(1, 3));

    g_autoptr(GArray) candidates = cpulist_parse("0-3");
    assert_int_equal(quiet_cpu(candidates, 3, false), 3);
}

TEST(work_out_of_sight_leaves_the_choice_to_the_scheduler)
{
    assert_true(comes_to_choose(1, 1));
    sysroot_put("5.00 5.00 5.00 6/90 4321", "/proc/loadavg");
    assert_true(comes_to_choose(1, 1));
    assert_true(comes_to_choose(3, 9));
}

#ifdef CALLCOST_LINUX

static void put_cpus(const int max_khz[4])
{
    sysroot_put("0-3", SYS_CPU "/online");
    sysroot_put("processor\t: 0", "/proc/cpuinfo");
    for (int cpu = 0; cpu < 4; cpu++) {
        g_autofree char *khz = g_strdup_printf("%d", max_khz[cpu]);
        g_autofree char *mask = g_strdup_printf("%x", 1 << cpu);
        sysroot_put(khz, SYS_CPU "/cpu%d/cpufreq/cpuinfo_max_freq", cpu);
        sysroot_put(mask, SYS_CPU "/cpu%d/topology/core_cpus", cpu);
        sysroot_put("f", SYS_CPU "/cpu%d/topology/package_cpus", cpu);
    }
}

TEST(like_cpus_are_one_kind)
{
    put_cpus((int[]){3000000, 3000000, 3000000, 3000000});
    assert_int_equal(kinds_read(NULL)->len, 1);
    assert_kind(0, "0-3", 3000);
}

static void put_on_each(const char *file, const char *const values[4])
{
    for (int cpu = 0; cpu < 4; cpu++)
        sysroot_put(values[cpu], SYS_CPU "/cpu%d/%s", cpu, file);
}

static const struct cpu_kind *kind_at(guint number)
{
    return kinds_read(NULL)->pdata[number];
}

TEST(equal_cores_with_different_top_frequencies_are_one_kind)
{
    put_cpus((int[]){5100000, 5700000, 4500000, 5400000});
    assert_int_equal(kinds_read(NULL)->len, 1);
    assert_kind(0, "0-3", 5700);
    assert_cpus(kind_at(0)->by_speed, "2,0,3,1");
}

static void put_intel_hybrid(void)
{
    put_cpus((int[]){4700000, 5400000, 3800000, 3800000});
    sysroot_put("0-1", "/sys/devices/cpu_core/cpus");
    sysroot_put("2-3", "/sys/devices/cpu_atom/cpus");
}

static void assert_intel_hybrid(void)
{
    assert_int_equal(kinds_read(NULL)->len, 2);
    assert_string_equal(kind_at(0)->name, "IntelCore");
    assert_cpus(kind_at(0)->cpus, "0-1");
    assert_string_equal(kind_at(1)->name, "IntelAtom");
    assert_cpus(kind_at(1)->cpus, "2-3");
    assert_true(kind_at(0)->ranked);
}

TEST(an_intel_hybrids_kinds_are_named)
{
    put_intel_hybrid();
    assert_intel_hybrid();
    assert_kind(0, "0-1", 5400);
}

TEST(favoured_cores_leave_an_intel_hybrid_ranked)
{
    put_intel_hybrid();
    put_on_each("cpufreq/base_frequency",
                (const char *[]){"2100000", "2100000", "1500000", "1500000"});
    assert_intel_hybrid();
}

TEST(an_intel_hybrids_kinds_need_no_cpufreq)
{
    put_intel_hybrid();
    put_on_each("cpufreq/cpuinfo_max_freq", (const char *[]){"", "", "", ""});
    assert_intel_hybrid();
    assert_true(isnan(kind_at(0)->max_mhz));
}

TEST(unlike_cpus_in_sysfs_are_told_apart)
{
    put_cpus((int[]){1800000, 1800000, 2400000, 2400000});
    put_on_each("cpu_capacity", (const char *[]){"446", "446", "1024", "1024"});
    assert_int_equal(kinds_read(NULL)->len, 2);
    assert_kind(0, "2-3", 2400);
    assert_kind(1, "0-1", 1800);
}

TEST(cpus_that_tell_nothing_have_no_kind_and_one_is_still_chosen)
{
    sysroot_put("0-3", SYS_CPU "/online");
    assert_int_equal(kinds_read(NULL)->len, 0);
    g_autoptr(GArray) chosen = cpus_choose("kinds", NULL);
    assert_int_equal(chosen->len, 1);
}

static int count_in_mask(void)
{
    cpu_set_t mask;
    assert_int_equal(sched_getaffinity(0, sizeof mask, &mask), 0);
    return CPU_COUNT(&mask);
}

TEST(the_starting_mask_outlasts_pinning)
{
    int count = count_in_mask();
    g_autoptr(GArray) chosen = cpus_choose(NULL, NULL);
    assert_true(cpus_pin(0, g_array_index(chosen, int, 0)));
    assert_int_equal(count_in_mask(), 1);
    assert_int_equal(sched_getcpu(), g_array_index(chosen, int, 0));
    g_autoptr(GArray) allowed = cpus_allowed();
    assert_int_equal(allowed->len, count);
    assert_true(cpus_unpin(0));
    assert_int_equal(count_in_mask(), count);
}

#else

TEST(no_cpu_can_be_chosen)
{
    g_autoptr(GArray) chosen = cpus_choose(NULL, NULL);
    assert_int_equal(chosen->len, 0);
    assert_null(cpus_choose("0", NULL));
}

#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_keep_their_order_and_drop_repeats),
        cmocka_unit_test(bad_lists_are_refused),
        IN_SYSROOT(a_topology_file_gives_kinds_with_the_fastest_first),
        IN_SYSROOT(a_missing_topology_file_is_named),
        IN_SYSROOT(an_idle_machine_always_gives_the_same_cpu),
        IN_SYSROOT(a_busy_cpu_and_its_sibling_are_avoided),
        IN_SYSROOT(work_out_of_sight_leaves_the_choice_to_the_scheduler),
#ifdef CALLCOST_LINUX
        IN_SYSROOT(like_cpus_are_one_kind),
        IN_SYSROOT(equal_cores_with_different_top_frequencies_are_one_kind),
        IN_SYSROOT(an_intel_hybrids_kinds_are_named),
        IN_SYSROOT(favoured_cores_leave_an_intel_hybrid_ranked),
        IN_SYSROOT(an_intel_hybrids_kinds_need_no_cpufreq),
        IN_SYSROOT(unlike_cpus_in_sysfs_are_told_apart),
        IN_SYSROOT(cpus_that_tell_nothing_have_no_kind_and_one_is_still_chosen),
        IN_SYSROOT(the_starting_mask_outlasts_pinning),
#else
        cmocka_unit_test(no_cpu_can_be_chosen),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
