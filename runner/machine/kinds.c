#include "machine/kinds.h"

#include "base/cpulist.h"
#include "base/textfile.h"
#include "machine/sysfile.h"

#include <hwloc.h>
#include <math.h>
#include <string.h>

static void kind_free(void *data)
{
    struct cpu_kind *kind = data;
    g_array_unref(kind->cpus);
    g_array_unref(kind->by_speed);
    g_free(kind->name);
    g_free(kind);
}

static struct cpu_kind *add_kind(GPtrArray *kinds, GArray *cpus, const char *name, double max_mhz)
{
    struct cpu_kind *kind = g_new(struct cpu_kind, 1);
    *kind = (struct cpu_kind){cpus, g_array_copy(cpus), name ? g_utf8_make_valid(name, -1) : NULL,
                              max_mhz, true};
    g_ptr_array_add(kinds, kind);
    return kind;
}

#ifdef CALLCOST_LINUX

/* Sets *value to the first CPU's, which is NAN where there is no such file. */
static bool same_on_all(const GArray *cpus, const char *file, double *value)
{
    *value = sysfile_number(SYS_CPU "/cpu%d/%s", g_array_index(cpus, int, 0), file);
    for (guint i = 1; i < cpus->len && !isnan(*value); i++)
        if (sysfile_number(SYS_CPU "/cpu%d/%s", g_array_index(cpus, int, i), file) != *value)
            return false;
    return true;
}

/* Loading a topology takes milliseconds, and most machines have nothing in it to find. False when
 * the CPUs differ in what hwloc tells them apart by, so that it has to be asked. */
static bool read_uniform(GPtrArray *kinds)
{
    g_autofree char *list = sysfile_text(SYS_CPU "/online");
    g_autoptr(GArray) online = cpulist_parse(list);
    if (!online)
        return true;
    g_autofree char *atoms = sysfile_text("/sys/devices/cpu_atom/cpus");
    double capacity = NAN;
    double max_khz = NAN;
    if ((atoms && *atoms) || !same_on_all(online, "cpu_capacity", &capacity) ||
        !same_on_all(online, "cpufreq/cpuinfo_max_freq", &max_khz))
        return false;
    if (!isnan(capacity) || !isnan(max_khz))
        add_kind(kinds, g_steal_pointer(&online), NULL, floor(max_khz / 1000));
    return true;
}

/* hwloc 2.9 learns a core's type only by running on it. The kernel lists each type under its PMU.
 */
static void tell_core_type(hwloc_topology_t topology, const char *pmu, const char *type)
{
    g_autofree char *list = sysfile_text("/sys/devices/%s/cpus", pmu);
    hwloc_bitmap_t set = hwloc_bitmap_alloc();
    struct hwloc_info_s fact = {(char *)"CoreType", (char *)type};
    if (list && *list && hwloc_bitmap_list_sscanf(set, list) == 0)
        hwloc_cpukinds_register(topology, set, -1, 1, &fact, 0);
    hwloc_bitmap_free(set);
}

static void tell_core_types(hwloc_topology_t topology)
{
    tell_core_type(topology, "cpu_core", "IntelCore");
    tell_core_type(topology, "cpu_atom", "IntelAtom");
}

#else

static void tell_core_types(hwloc_topology_t topology G_GNUC_UNUSED)
{
}

static bool read_uniform(GPtrArray *kinds G_GNUC_UNUSED)
{
    return false;
}

#endif

/* Plugins pull in graphics and XML libraries. Only the environment can turn them off, and workers
 * must not inherit that. */
static bool init_without_plugins(hwloc_topology_t *topology)
{
    static const char variable[] = "HWLOC_PLUGINS_PATH";
    g_autofree char *before = g_strdup(g_getenv(variable));
    g_setenv(variable, "/dev/null", true);
    bool done = hwloc_topology_init(topology) == 0;
    if (before)
        g_setenv(variable, before, true);
    else
        g_unsetenv(variable);
    return done;
}

static bool load(hwloc_topology_t topology, const char *xml)
{
    hwloc_topology_set_all_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
#ifdef CALLCOST_LINUX
    /* This component visits every CPU in turn, to learn what sysfs already says. */
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
#endif
    return (!xml || hwloc_topology_set_xmlbuffer(topology, xml, (int)strlen(xml) + 1) == 0) &&
           hwloc_topology_load(topology) == 0;
}

/* What hwloc knows of one of its kinds, which it parts by any difference at all. */
struct hwloc_kind {
    int efficiency; /* its rank, or -1 */
    unsigned count;
    struct hwloc_info_s *facts;
};

static const char *fact_of(const struct hwloc_kind *kind, const char *name)
{
    for (unsigned i = 0; i < kind->count; i++)
        if (g_str_equal(kind->facts[i].name, name))
            return kind->facts[i].value;
    return NULL;
}

/* What equal cores have in common. Their top frequencies differ, since makers let the best ones
 * run faster, and with those the capacity that the kernel works out for a named type. */
static char *design_of(const struct hwloc_kind *kind)
{
    if (!fact_of(kind, "FrequencyMaxMHz"))
        return NULL;
    const char *type = fact_of(kind, "CoreType");
    const char *size = type ? type : fact_of(kind, "LinuxCapacity");
    const char *base = fact_of(kind, "FrequencyBaseMHz");
    return g_strdup_printf("%s at %s", size ? size : "", base ? base : "");
}

static int by_number(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static void join(struct cpu_kind *kind, const GArray *cpus, double max_mhz)
{
    g_array_insert_vals(kind->by_speed, max_mhz > kind->max_mhz ? kind->by_speed->len : 0,
                        cpus->data, cpus->len);
    g_array_sort(g_array_append_vals(kind->cpus, cpus->data, cpus->len), by_number);
    kind->max_mhz = fmax(kind->max_mhz, max_mhz);
}

static void add_hwloc_kind(GPtrArray *kinds, GHashTable *by_design, hwloc_topology_t topology,
                           unsigned number)
{
    hwloc_bitmap_t set = hwloc_bitmap_alloc();
    struct hwloc_kind found = {0};
    hwloc_cpukinds_get_info(topology, number, set, &found.efficiency, &found.count, &found.facts,
                            0);
    g_autoptr(GArray) cpus = cpulist_new();
    for (int cpu = hwloc_bitmap_first(set); cpu >= 0 && cpu < MOST_CPUS;
         cpu = hwloc_bitmap_next(set, cpu))
        g_array_append_val(cpus, cpu);
    hwloc_bitmap_free(set);
    if (cpus->len == 0)
        return;

    const char *top = fact_of(&found, "FrequencyMaxMHz");
    double max_mhz = top ? g_ascii_strtod(top, NULL) : NAN;
    g_autofree char *design = design_of(&found);
    struct cpu_kind *kind = design ? g_hash_table_lookup(by_design, design) : NULL;
    if (kind) {
        join(kind, cpus, max_mhz);
        return;
    }
    kind = add_kind(kinds, g_steal_pointer(&cpus), fact_of(&found, "CoreType"), max_mhz);
    kind->ranked = found.efficiency >= 0;
    if (design)
        g_hash_table_insert(by_design, g_steal_pointer(&design), kind);
}

static int in_order(const void *a, const void *b)
{
    const struct cpu_kind *one = *(struct cpu_kind *const *)a;
    const struct cpu_kind *other = *(struct cpu_kind *const *)b;
    if (!one->ranked)
        return by_number(one->cpus->data, other->cpus->data);
    return one->max_mhz > other->max_mhz ? -1 : 1;
}

/* hwloc ranks no kind once two of them tie, as equal cores do before they are joined. */
static void order_unranked(GPtrArray *kinds)
{
    struct cpu_kind *const *all = (struct cpu_kind **)kinds->pdata;
    if (kinds->len == 0 || all[0]->ranked)
        return;
    bool all_differ = true;
    for (guint i = 0; i < kinds->len; i++)
        for (guint k = 0; k < i; k++)
            all_differ &= islessgreater(all[i]->max_mhz, all[k]->max_mhz) != 0;
    for (guint i = 0; i < kinds->len; i++)
        all[i]->ranked = all_differ;
    g_ptr_array_sort(kinds, in_order);
}

static bool read_with_hwloc(GPtrArray *kinds, const char *xml)
{
    hwloc_topology_t topology = NULL;
    if (!init_without_plugins(&topology))
        return false;
    bool loaded = load(topology, xml);
    if (loaded && !xml)
        tell_core_types(topology);
    g_autoptr(GHashTable) by_design = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    /* hwloc puts the fastest last. */
    for (int number = loaded ? hwloc_cpukinds_get_nr(topology, 0) : 0; number > 0; number--)
        add_hwloc_kind(kinds, by_design, topology, (unsigned)number - 1);
    order_unranked(kinds);
    hwloc_topology_destroy(topology);
    return loaded;
}

/* Without its plugins, hwloc takes only UTF-8 whose lines end in a line feed. */
static bool read_topology_file(GPtrArray *kinds, const char *path, GError **error)
{
    enum { MOST_BYTES = 16 << 20 };
    g_autoptr(GString) xml = textfile_read(path, MOST_BYTES, error);
    if (!xml)
        return false;
    size_t length = 0;
    for (size_t i = 0; i < xml->len; i++)
        if (xml->str[i] != '\r' || xml->str[i + 1] != '\n')
            xml->str[length++] = xml->str[i];
    g_strdelimit(g_string_truncate(xml, length)->str, "\r", '\n');
    return read_with_hwloc(kinds, xml->str) ||
           fail(error, EXIT_USAGE, "%s: hwloc can't read it as a topology", path);
}

static GPtrArray *read_anew(GError **error)
{
    g_autoptr(GPtrArray) kinds = g_ptr_array_new_with_free_func(kind_free);
    g_autofree char *path = g_strdup(g_getenv("HWLOC_XMLFILE"));
    if (!path || !*path) {
        if (!read_uniform(kinds))
            read_with_hwloc(kinds, NULL);
    } else if (!read_topology_file(kinds, path, error)) {
        g_prefix_error(error, "HWLOC_XMLFILE: ");
        return NULL;
    }
    return g_steal_pointer(&kinds);
}

static GPtrArray *kept;

const GPtrArray *kinds_read(GError **error)
{
    if (!kept)
        kept = read_anew(error);
    return kept;
}

void kinds_forget(void)
{
    g_clear_pointer(&kept, g_ptr_array_unref);
}
