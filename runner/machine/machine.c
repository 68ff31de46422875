#include "machine/machine.h"

#include "base/cpulist.h"
#include "base/texts.h"
#include "machine/boot.h"
#include "machine/cgroup.h"
#include "machine/cpus.h"
#include "machine/kinds.h"
#include "machine/privacy.h"
#include "machine/processor.h"
#include "machine/sysfile.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* In this file a fact that is unknown is NULL, which put() writes as null. */
static void put(json_t *object, const char *key, json_t *fact)
{
    json_object_set_new(object, key, fact ? fact : json_null());
}

static json_t *taken_text(char *text)
{
    json_t *fact = text && *text ? json_string(text) : NULL;
    g_free(text);
    return fact;
}

static json_t *positive(double number)
{
    return number >= 1 && number <= G_MAXINT ? json_integer((json_int_t)number) : NULL;
}

static json_t *truth(double number)
{
    return isnan(number) ? NULL : json_boolean(number != 0);
}

static void sort(char **texts)
{
    qsort(texts, g_strv_length(texts), sizeof *texts, compare_texts);
}

static json_t *cpus_online(const struct identity *identity)
{
    const char *told = identity->facts[IDENTITY_CPUS_ONLINE];
    if (*told)
        return positive(g_ascii_strtod(told, NULL));
    g_autofree char *list = sysfile_text(SYS_CPU "/online");
    g_autoptr(GArray) cpus = cpulist_parse(list);
    return cpus ? positive(cpus->len) : NULL;
}

static json_t *cpu_kinds(void)
{
    const GPtrArray *kinds = kinds_read(NULL);
    if (!kinds || !kinds->len)
        return NULL;
    json_t *list = json_array();
    for (guint i = 0; i < kinds->len; i++) {
        const struct cpu_kind *kind = kinds->pdata[i];
        json_t *facts = json_object();
        put(facts, "cpus", taken_text(cpulist_text(kind->cpus)));
        put(facts, "name", json_string(kind->name));
        put(facts, "max_mhz", positive(kind->max_mhz));
        json_array_append_new(list, facts);
    }
    return list;
}

static json_t *turbo(int cpu)
{
    double off = sysfile_number(SYS_CPU "/intel_pstate/no_turbo");
    if (!isnan(off))
        return json_boolean(off == 0);
    double everywhere = sysfile_number(SYS_CPU "/cpufreq/boost");
    double here = everywhere == 0 ? 0 : sysfile_number(SYS_CPU "/cpu%d/cpufreq/boost", cpu);
    return truth(isnan(here) ? everywhere : here);
}

static json_t *vulnerabilities(void)
{
    g_auto(GStrv) names = sysfile_names(SYS_CPU "/vulnerabilities");
    if (!names)
        return NULL;
    sort(names);
    json_t *lines = json_object();
    for (char **name = names; *name; name++)
        put(lines, *name, taken_text(sysfile_text(SYS_CPU "/vulnerabilities/%s", *name)));
    return lines;
}

static json_t *seccomp(const char *status)
{
    static const char *const modes[] = {"off", "strict", "filter"};
    g_autofree char *field = sysfile_field(status, "Seccomp");
    guint64 mode = 0;
    if (!field || !g_ascii_string_to_unsigned(field, 10, 0, G_N_ELEMENTS(modes) - 1, &mode, NULL))
        return NULL;
    return json_string(modes[mode]);
}

static json_t *speculation(const char *status)
{
    if (!status)
        return NULL;
    json_t *state = json_object();
    put(state, "store_bypass", taken_text(sysfile_field(status, "Speculation_Store_Bypass")));
    put(state, "indirect_branch", taken_text(sysfile_field(status, "SpeculationIndirectBranch")));
    return state;
}

static json_t *cpu_limit(void)
{
    double cpus = cgroup_quota().cpus;
    return isinf(cpus) ? json_string("none") : json_real(round(cpus * 1000) / 1000);
}

/* Even the names of the other variables say too much, and differ from shell to shell. */
static json_t *public_variables(void)
{
    g_auto(GStrv) assignments = g_get_environ();
    sort(assignments);
    json_t *variables = privacy_public_env(assignments);
    const char *name = NULL;
    json_t *value = NULL;
    void *next = NULL;
    json_object_foreach_safe(variables, next, name, value)
    {
        if (json_is_null(value))
            json_object_del(variables, name);
    }
    return variables;
}

static void describe_system(json_t *machine, const struct identity *identity)
{
    for (size_t i = IDENTITY_OS; i <= IDENTITY_COMPILER; i++)
        put(machine, identity_names[i], taken_text(g_strdup(identity->facts[i])));
}

/* Takes over `kinds`. */
static void describe_processor(json_t *machine, const struct identity *identity,
                               const GArray *allowed, int cpu, json_t *kinds)
{
    if (cpu < 0)
        cpu = allowed->len ? g_array_index(allowed, int, 0) : 0;
    put(machine, "cpu_model", taken_text(processor_model(identity, cpu)));
    put(machine, "cpus_online", cpus_online(identity));
    put(machine, "cpus_allowed", positive(allowed->len));
    put(machine, "cpu_kinds", kinds);
    put(machine, "smt", truth(sysfile_number(SYS_CPU "/smt/active")));
    put(machine, "governor",
        taken_text(sysfile_text(SYS_CPU "/cpu%d/cpufreq/scaling_governor", cpu)));
    put(machine, "turbo", turbo(cpu));
    put(machine, "hypervisor", taken_text(processor_hypervisor(identity)));
}

static void describe_kernel(json_t *machine)
{
    put(machine, "clocksource",
        taken_text(
            sysfile_text("/sys/devices/system/clocksource/clocksource0/current_clocksource")));
    put(machine, "vulnerabilities", vulnerabilities());
    put(machine, "boot_options", boot_options());
}

static void describe_process(json_t *machine)
{
    g_autofree char *status = sysfile_text("/proc/self/status");
    put(machine, "seccomp", seccomp(status));
    put(machine, "speculation", speculation(status));
    put(machine, "cpu_limit", cpu_limit());
}

/* Takes over `kinds` and `env`, which no file tells. */
static json_t *describe(const struct identity *identity, const GArray *allowed, int cpu,
                        json_t *kinds, json_t *env)
{
    json_t *machine = json_object();
    describe_system(machine, identity);
    describe_processor(machine, identity, allowed, cpu, kinds);
    describe_kernel(machine);
    describe_process(machine);
    put(machine, "env", env);
    return machine;
}

json_t *machine_describe(int cpu)
{
    g_autoptr(GArray) allowed = cpus_allowed();
    return describe(identity_own(), allowed, cpu, cpu_kinds(), public_variables());
}

json_t *machine_describe_remote(const struct identity *identity, const GArray *allowed, int cpu,
                                const struct sysfile_source *files)
{
    sysfile_set_source(files);
    json_t *machine = describe(identity, allowed, cpu, NULL, NULL);
    sysfile_set_source(NULL);
    return machine;
}

double machine_throttled_ns(void)
{
    return cgroup_quota().throttled_ns;
}
