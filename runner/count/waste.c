#include "count/waste.h"

#include "count/avoidable.h"
#include "report/figure.h"
#include "report/grouping.h"
#include "report/nearest.h"

#include <string.h>

static const struct {
    const char *code, *remedy;
} kinds[WASTE_KINDS] = {
    [REPEATS_PATH] = {"repeated", "ask once, and keep the answer"},
    [REPEATS_CONSTANT] = {"repeated",
                          "ask once, and keep the answer until the program forks or changes it"},
    [SEARCHES] = {"search", "shorten the search path, put the right folder first, or give the "
                            "whole path"},
    [MOVES_LITTLE] = {"tiny-io", "use a buffer, and flush it only when someone waits for the data"},
    [READS_CLOCK] = {"clock", "read it through the C library, which uses the vDSO; if it does "
                              "already, see the clock source in callcost env"},
    [READS_CPU_CLOCK] = {"clock", "read it less often, or use the monotonic clock, which needs no "
                                  "system call"},
};

/* What one line does in one way. */
struct evidence {
    double avoidable;
    GHashTable *files;    /* those that it is about */
    struct file_use most; /* the one with the most */
    double most_avoidable;
    const struct resolved_site *site; /* likewise */
    double site_avoidable;
};

static void add_site(struct evidence *evidence, const struct resolved_site *site, double avoidable)
{
    evidence->avoidable += avoidable;
    if (avoidable > evidence->site_avoidable) {
        evidence->site_avoidable = avoidable;
        evidence->site = site;
    }
}

static void add_file(struct evidence *evidence, const struct file_use *use, double avoidable)
{
    if (avoidable > 0)
        g_hash_table_add(evidence->files, use->file);
    if (avoidable > evidence->most_avoidable) {
        evidence->most_avoidable = avoidable;
        evidence->most = *use;
    }
}

/* The kernel's files change without a trace. */
static bool stays_the_same(const struct resolver *resolver, const struct file *file)
{
    const char *path = file->path;
    return *path == '/' && !g_str_has_prefix(path, "/proc/") && !g_str_has_prefix(path, "/sys/") &&
           (!g_str_has_prefix(path, "/dev/") || g_str_has_prefix(path, "/dev/shm/")) &&
           !resolver->has_changed(resolver->data, path, file->changed_ns);
}

/* Of sites that come to the system call in the same way. An import that looks at one folder once
 * for each of a hundred other imports is no line that asks again and again. */
static void add_repeats(const struct resolver *resolver, const GPtrArray *sites,
                        struct evidence *evidence)
{
    g_autoptr(GHashTable) sums = sites_uses(sites);
    GHashTableIter each;
    g_hash_table_iter_init(&each, sums);
    for (void *value; g_hash_table_iter_next(&each, NULL, &value);) {
        const struct file_use *sum = value;
        if (sum->repeats >= LEAST_REPEATS && stays_the_same(resolver, sum->file))
            add_file(evidence, sum, sum->repeats);
        else
            g_hash_table_iter_remove(&each);
    }
    for (guint i = 0; i < sites->len; i++) {
        const struct resolved_site *site = sites->pdata[i];
        double repeats = 0;
        for (const struct file_use *use = site->raw->uses; use; use = use->next)
            repeats += g_hash_table_contains(sums, use->file) ? use->repeats : 0;
        add_site(evidence, site, repeats);
    }
}

static void gather(const struct resolver *resolver, const GPtrArray *sites, enum waste_kind kind,
                   struct evidence *evidence)
{
    if (kind == REPEATS_PATH) {
        g_autoptr(GPtrArray) ways = sites_grouped(sites, BY_STACK_TO_NEAREST);
        for (guint i = 0; i < ways->len; i++)
            add_repeats(resolver, ((struct site_group *)ways->pdata[i])->sites, evidence);
        return;
    }
    bool is_of_files = kind == SEARCHES || kind == MOVES_LITTLE;
    for (guint i = 0; i < sites->len; i++) {
        const struct resolved_site *site = sites->pdata[i];
        /* A collector that reads its own clock is nothing that the program can mend. */
        if (is_of_files || !site->site.stack || !site->site.stack->is_runtimes)
            add_site(evidence, site, site->raw->avoidable[kind]);
    }
    if (!is_of_files || evidence->avoidable < LEAST_AVOIDABLE)
        return;
    g_autoptr(GHashTable) sums = sites_uses(sites);
    GHashTableIter each;
    g_hash_table_iter_init(&each, sums);
    for (void *value; g_hash_table_iter_next(&each, NULL, &value);) {
        const struct file_use *sum = value;
        add_file(evidence, sum, kind == SEARCHES ? sum->misses : sum->tiny);
    }
}

static char *who_words(const struct resolved_site *site)
{
    struct source_line frame =
        site->site.stack ? *site->site.stack->nearest : (struct source_line){0};
    const char *program = site->raw->program ? site->raw->program : "the command";
    if (frame.file && frame.line)
        frame.function = NULL;
    return frame.file || frame.function ? frame_text(&frame) : g_strdup(program);
}

static char *message_of(const struct resolver *resolver, enum waste_kind kind,
                        const struct evidence *evidence, double count)
{
    g_autofree char *who = who_words(evidence->site);
    const char *name = evidence->site->raw->name;
    const struct file *file = evidence->most.file;
    const char *path = file ? resolver->shown(resolver->data, file->path) : "a file";
    guint files = g_hash_table_size(evidence->files);
    g_autofree char *others =
        files > 1 ? g_strdup_printf(" (and likewise %s other path%s)", figure_whole(files - 1).text,
                                    files > 2 ? "s" : "")
                  : g_strdup("");
    switch (kind) {
    case REPEATS_PATH:
        return g_strdup_printf("%s %s %s %s times%s, and nothing changed %s", who,
                               g_str_has_prefix(name, "open") ? "opens" : "asks for", path,
                               figure_whole(evidence->most.count).text, others,
                               files > 1 ? "them" : "it");
    case REPEATS_CONSTANT:
        return g_strdup_printf("%s calls %s %s times, and the answer stays the same", who, name,
                               figure_whole(count).text);
    case SEARCHES:
        return g_strdup_printf("%s looks in folder after folder, and misses %s times, as with %s",
                               who, figure_whole(evidence->avoidable).text, path);
    case MOVES_LITTLE:
        return g_strdup_printf("%s %s %s%s in %s pieces, mostly of %d bytes or fewer%s", who,
                               g_str_has_prefix(name, "read") ? "reads" : "writes",
                               file && g_str_equal(file->path, "pipe") ? "a " : "", path,
                               figure_whole(evidence->most.count).text, TINY_BYTES, others);
    default:
        return g_strdup_printf("%s enters the kernel %s times to read %s clock (%s)", who,
                               figure_whole(evidence->avoidable).text,
                               kind == READS_CLOCK ? "the" : "a CPU-time", name);
    }
}

/* A line's system calls can be avoided only once, so it has one finding at most. */
static void judge(const struct resolver *resolver, const struct site_group *line, GPtrArray *wastes)
{
    if (line->count < LEAST_AVOIDABLE)
        return;
    struct evidence evidence[WASTE_KINDS];
    enum waste_kind best = 0;
    for (enum waste_kind kind = 0; kind < WASTE_KINDS; kind++) {
        evidence[kind] = (struct evidence){.files = g_hash_table_new(NULL, NULL)};
        gather(resolver, line->sites, kind, &evidence[kind]);
        best = evidence[kind].avoidable > evidence[best].avoidable ? kind : best;
    }
    if (evidence[best].avoidable >= LEAST_AVOIDABLE && evidence[best].site)
        wastes_add(wastes, kinds[best].code,
                   message_of(resolver, best, &evidence[best], line->count), kinds[best].remedy,
                   evidence[best].avoidable, evidence[best].site->merged_into);
    for (enum waste_kind kind = 0; kind < WASTE_KINDS; kind++)
        g_hash_table_unref(evidence[kind].files);
}

static int largest_first(const void *a, const void *b)
{
    double x = (*(struct waste *const *)a)->avoidable, y = (*(struct waste *const *)b)->avoidable;
    return (x < y) - (x > y);
}

GPtrArray *waste_of(const GPtrArray *sites, const struct resolver *resolver)
{
    GPtrArray *wastes = wastes_new();
    g_autoptr(GPtrArray) lines = sites_grouped(sites, BY_SYSCALL | BY_PROGRAM | BY_LINE);
    for (guint i = 0; i < lines->len; i++)
        judge(resolver, lines->pdata[i], wastes);
    g_ptr_array_sort(wastes, largest_first);
    g_ptr_array_set_size(wastes, (gint)MIN(wastes->len, MOST_FINDINGS));
    return wastes;
}
