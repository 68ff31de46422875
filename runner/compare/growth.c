#include "compare/growth.h"

#include "base/tables.h"
#include "report/grouping.h"
#include "report/steady.h"

#include <math.h>
#include <string.h>

enum likeness {
    SAME_PATHS = 1 << 0,
    SAME_COUNT = 1 << 1,
    SAME_LINE = 1 << 2,
    SAME_CALLEE = 1 << 3,
    SAME_NEIGHBOURS = 1 << 4,
};

/* One system call of one line. */
struct line {
    const struct site_group *group;
    unsigned number;
    guint neighbours; /* a hash of the names of all the steady system calls under the line */
};

/* The same for stacks that differ only in their lines. All these texts are interned. */
static char *key_without_lines(const char *syscall, const struct stack_node *stack)
{
    GString *key = g_string_new(syscall);
    for (; stack; stack = stack->caller) {
        const struct source_line *frame = stack->frame;
        g_string_append_printf(key, ";%p %p", (const void *)frame->function,
                               (const void *)(frame->file ? frame->file : frame->object));
    }
    return g_string_free(key, FALSE);
}

/* struct line, for each of the groups. */
static GArray *lines_of(const GPtrArray *groups)
{
    g_autoptr(GHashTable) neighbours = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < groups->len; i++) {
        const struct site_group *group = groups->pdata[i];
        guint hash = GPOINTER_TO_UINT(g_hash_table_lookup(neighbours, group->stack));
        if (name_can_be_steady(group->first->syscall, HAS_STACKS))
            hash += g_str_hash(group->first->syscall);
        g_hash_table_insert(neighbours, (void *)group->stack, GUINT_TO_POINTER(hash));
    }
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(struct line));
    for (guint i = 0; i < groups->len; i++) {
        const struct site_group *group = groups->pdata[i];
        struct line line = {group, group->stack ? group->stack->frame->line : 0,
                            GPOINTER_TO_UINT(g_hash_table_lookup(neighbours, group->stack))};
        g_array_append_val(lines, line);
    }
    return lines;
}

static char *signature(const struct line *line, unsigned likeness)
{
    const struct site *site = line->group->first;
    const GPtrArray *paths = site->paths;
    guint hash = 0; /* of the paths in any order */
    for (guint i = 0; likeness & SAME_PATHS && i < paths->len; i++)
        hash += g_str_hash(paths->pdata[i]);
    const struct stack_node *node = likeness & SAME_CALLEE ? stack_callee(site->stack) : NULL;
    const void *callee = node ? node->frame->function : NULL;
    return g_strdup_printf(
        "%p %u %u %g %u", callee, likeness & SAME_NEIGHBOURS ? line->neighbours : 0, hash,
        likeness & SAME_COUNT ? line->group->count : 0, likeness & SAME_LINE ? line->number : 0);
}

/* Pairs the lines that are still single and are alike in that way, in the order of their numbers.
 * `partners` leads from each of a pair to the other. */
static void pair_alike(const GPtrArray *before, const GPtrArray *after, unsigned likeness,
                       GHashTable *partners)
{
    g_autoptr(GHashTable) singles = groups_new(); /* the first last */
    for (guint i = before->len; i-- > 0;) {
        g_autofree char *key = signature(before->pdata[i], likeness);
        if (!g_hash_table_contains(partners, before->pdata[i]))
            groups_add(singles, key, before->pdata[i]);
    }
    for (guint i = 0; i < after->len; i++) {
        g_autofree char *key = signature(after->pdata[i], likeness);
        GPtrArray *alike = g_hash_table_lookup(singles, key);
        if (!alike || alike->len == 0 || g_hash_table_contains(partners, after->pdata[i]))
            continue;
        struct line *earlier = g_ptr_array_steal_index(alike, alike->len - 1);
        g_hash_table_insert(partners, earlier, after->pdata[i]);
        g_hash_table_insert(partners, after->pdata[i], earlier);
    }
}

static int by_line(const void *a, const void *b)
{
    unsigned one = (*(struct line *const *)a)->number, other = (*(struct line *const *)b)->number;
    return (one > other) - (one < other);
}

static unsigned offset_of(const GPtrArray *lines, guint i)
{
    return ((struct line *)lines->pdata[i])->number - ((struct line *)lines->pdata[0])->number;
}

static bool moved_as_a_whole(const GPtrArray *before, const GPtrArray *after)
{
    bool alike = before->len == after->len;
    for (guint i = 0; alike && i < before->len; i++)
        alike = offset_of(before, i) == offset_of(after, i);
    return alike;
}

/* Of one function. Where it was edited, what a line does says more of which it is than its number.
 */
static void pair_lines(GPtrArray *before, GPtrArray *after, GHashTable *partners)
{
    static const unsigned surest_first[] = {SAME_PATHS | SAME_COUNT | SAME_LINE,
                                            SAME_PATHS | SAME_COUNT,
                                            SAME_PATHS | SAME_LINE,
                                            SAME_PATHS,
                                            SAME_COUNT | SAME_LINE,
                                            SAME_COUNT,
                                            SAME_LINE,
                                            0};
    g_ptr_array_sort(before, by_line);
    g_ptr_array_sort(after, by_line);
    bool is_edited = !moved_as_a_whole(before, after);
    for (size_t i = 0; is_edited && i < G_N_ELEMENTS(surest_first); i++)
        if (surest_first[i] & (SAME_PATHS | SAME_COUNT))
            pair_alike(before, after, SAME_NEIGHBOURS | SAME_CALLEE | surest_first[i], partners);
    for (size_t i = 0; is_edited && i < G_N_ELEMENTS(surest_first); i++)
        pair_alike(before, after, SAME_CALLEE | surest_first[i], partners);
    pair_alike(before, after, is_edited ? SAME_PATHS | SAME_COUNT : 0, partners);
}

static GHashTable *by_function(GArray *lines)
{
    GHashTable *functions = groups_new();
    for (guint i = 0; i < lines->len; i++) {
        const struct line *line = &g_array_index(lines, struct line, i);
        g_autofree char *key = key_without_lines(line->group->first->syscall, line->group->stack);
        groups_add(functions, key, line);
    }
    return functions;
}

GHashTable *lines_paired(const GPtrArray *before, const GPtrArray *after)
{
    g_autoptr(GArray) old_lines = lines_of(before);
    g_autoptr(GArray) new_lines = lines_of(after);
    g_autoptr(GHashTable) earlier = by_function(old_lines);
    g_autoptr(GHashTable) later = by_function(new_lines);
    g_autoptr(GHashTable) partners = g_hash_table_new(NULL, NULL);
    GHashTableIter each;
    void *function, *lines;
    for (g_hash_table_iter_init(&each, later); g_hash_table_iter_next(&each, &function, &lines);)
        if (g_hash_table_contains(earlier, function))
            pair_lines(g_hash_table_lookup(earlier, function), lines, partners);

    GHashTable *groups = g_hash_table_new(NULL, NULL);
    void *line, *partner;
    for (g_hash_table_iter_init(&each, partners); g_hash_table_iter_next(&each, &line, &partner);)
        g_hash_table_insert(groups, (void *)((struct line *)line)->group,
                            (void *)((struct line *)partner)->group);
    return groups;
}

/* Its stack tells which caller asks for more. */
static const struct site *site_that_grew_most(const struct site_group *earlier,
                                              const struct site_group *line)
{
    g_autoptr(GHashTable) rises = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    const GPtrArray *sides[] = {earlier ? earlier->sites : NULL, line->sites};
    g_autoptr(GPtrArray) rise_of_site = g_ptr_array_new();
    for (int is_later = 0; is_later < 2; is_later++)
        for (guint i = 0; sides[is_later] && i < sides[is_later]->len; i++) {
            const struct site *site = sides[is_later]->pdata[i];
            g_autofree char *key = key_without_lines(site->syscall, site->stack);
            double *rise = g_hash_table_lookup(rises, key);
            if (!rise)
                g_hash_table_insert(rises, g_steal_pointer(&key), rise = g_new0(double, 1));
            *rise += is_later ? site->per_call : -site->per_call;
            if (is_later)
                g_ptr_array_add(rise_of_site, rise);
        }
    guint best = 0;
    for (guint i = 1; i < rise_of_site->len; i++)
        if (*(double *)rise_of_site->pdata[i] > *(double *)rise_of_site->pdata[best])
            best = i;
    return line->sites->pdata[best];
}

static int largest_first(const void *a, const void *b)
{
    const struct growth *one = a, *other = b;
    double more = (one->after - one->before) - (other->after - other->before);
    return (more < 0) - (more > 0);
}

/* "1/29" beside "0.027" would leave the reader to work out which is more. */
struct figure figure_beside(struct count count, struct count other)
{
    struct figure figure = figure_count(count.value, count.calls);
    if (strchr(figure.text, '/') && other.value < 1 &&
        strchr(figure_count(other.value, other.calls).text, '.'))
        g_snprintf(figure.text, sizeof figure.text, "%.*f", 1 - (int)floor(log10(count.value)),
                   count.value);
    return figure;
}

GArray *growth_between(const GPtrArray *before, const GPtrArray *after, const unsigned *evidence,
                       double calls)
{
    g_autoptr(GPtrArray) old_groups = sites_by_line(before, evidence);
    g_autoptr(GPtrArray) new_groups = sites_by_line(after, evidence);
    g_autoptr(GHashTable) partners = lines_paired(old_groups, new_groups);
    GArray *grown = g_array_new(FALSE, FALSE, sizeof(struct growth));
    for (guint i = 0; i < new_groups->len; i++) {
        const struct site_group *line = new_groups->pdata[i];
        const struct site_group *partner = g_hash_table_lookup(partners, line);
        double count = partner ? partner->count : 0;
        struct count was = {count, calls, EVEN, count};
        struct count now = {line->count, calls, EVEN, line->count};
        if (count_compare(was, now).order <= 0)
            continue;
        struct growth growth = {site_that_grew_most(partner, line), was.value, now.value,
                                figure_beside(was, now), figure_beside(now, was)};
        g_array_append_val(grown, growth);
    }
    g_array_sort(grown, largest_first);
    return grown;
}
