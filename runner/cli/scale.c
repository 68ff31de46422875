#include "cli/command.h"
#include "cli/session.h"

#include <math.h>

enum { MOST_COPIES = 1024 };

/* By default a probe's points share the first, and none gets more than the second. */
#define SECONDS_IN_ALL 2.0
#define SECONDS_EACH 0.5

static int ascending(const void *left, const void *right)
{
    return (int)*(const unsigned *)left - (int)*(const unsigned *)right;
}

static GArray *parse_copies(const char *list, GError **error)
{
    g_autoptr(GArray) copies = g_array_new(FALSE, FALSE, sizeof(unsigned));
    g_auto(GStrv) words = g_strsplit(list, ",", -1);
    bool valid = *words != NULL;
    for (char **word = words; valid && *word; word++) {
        guint64 parsed = 0;
        valid = g_ascii_string_to_unsigned(g_strstrip(*word), 10, 1, MOST_COPIES, &parsed, NULL);
        unsigned number = (unsigned)parsed;
        if (!g_array_binary_search(copies, &number, ascending, NULL))
            g_array_append_val(copies, number);
        g_array_sort(copies, ascending);
    }
    if (valid)
        return g_steal_pointer(&copies);
    fail(error, EXIT_USAGE, "--copies takes numbers from 1 to %d, such as 1,2,4, not '%s'",
         MOST_COPIES, list);
    return NULL;
}

/* 1, 2, 4 and so on, and last one for each CPU. */
static GArray *default_copies(unsigned cpus)
{
    GArray *copies = g_array_new(FALSE, FALSE, sizeof(unsigned));
    unsigned most = MIN(cpus, MOST_COPIES);
    for (unsigned number = 1; number < most; number *= 2)
        g_array_append_val(copies, number);
    g_array_append_val(copies, most);
    return copies;
}

static enum exit_status scale_with(const struct options *options, struct catalog *catalog,
                                   GError **error)
{
    const struct channel_kind *channel = options->plan.channel;
    g_autoptr(GArray) cpus =
        options->cpu ? channel->choose_cpus(options->cpu, error) : channel->usable_cpus();
    if (!cpus)
        return EXIT_USAGE;
    unsigned cpu_count = cpus->len ? cpus->len : channel->cpu_count();
    g_autoptr(GArray) copies =
        options->copies ? parse_copies(options->copies, error) : default_copies(cpu_count);
    if (!copies)
        return EXIT_USAGE;
    bool threads = options->threads || !channel->shares_machine;
    struct scale_plan plan = {copies, cpus, cpu_count, threads, options->seconds};
    if (isnan(plan.seconds))
        plan.seconds = CLAMP(floor(100 * SECONDS_IN_ALL / copies->len) / 100, 0.1, SECONDS_EACH);
    g_autoptr(GPtrArray) probes =
        session_select(options, catalog, (char *[]){"mix/c", NULL}, NULL, error);
    return probes ? session_run_copies(options, catalog, probes, &plan, error) : EXIT_USAGE;
}

static enum exit_status scale(const struct options *options, GError **error)
{
    struct catalog *catalog = session_catalog(options, error);
    enum exit_status status = catalog ? scale_with(options, catalog, error) : EXIT_USAGE;
    catalog_free(catalog);
    return status;
}

const struct command command_scale = {
    .name = "scale",
    .usage = "[PATTERN...] [OPTION...]",
    .summary = "throughput of parallel copies",
    .details = "Starts pinned copies of a probe together, and reports their total calls a\n"
               "second. By default: mix/c, UnixBench's loop, from 1 copy to one on each CPU.\n"
               "--cpu lists the CPUs that the copies take in turn. With --remote, the\n"
               "copies are threads.\n",
    .examples = "  callcost scale                    with UnixBench's index\n"
                "  callcost scale --threads          copies that share a descriptor table\n"
                "  callcost scale pid/c --copies 1,2,4,8 --seconds 2 -o scale.json\n",
    .groups = TAKES_OUTPUT | TAKES_CATALOG | TAKES_FILE | TAKES_LABEL | TAKES_TITLE | TAKES_SCALE |
              TAKES_REMOTE,
    .run = scale,
};
