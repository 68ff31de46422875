#include "compare/versus.h"

#include "compare/changes.h"
#include "report/metric.h"
#include "report/rows.h"

#include <string.h>

static bool is_of_syscalls(const struct change *change)
{
    g_autofree char *metric = g_strndup(change->field, strcspn(change->field, "."));
    return g_strv_contains((const char *[]){"syscalls", "total", "steady", NULL}, metric);
}

/* The same system call, or the sum or the path that follows from it. */
static bool repeats(const struct change *change, const struct change *kept)
{
    const char *name = strchr(change->field, '.'), *kept_name = strchr(kept->field, '.');
    if (!is_of_syscalls(kept) || (change->fails && !kept->fails) ||
        (change->is_untold && !kept->is_untold && !kept->fails))
        return false;
    if (!name)
        return is_of_syscalls(change) || g_str_equal(change->field, "path");
    return g_strcmp0(name, kept_name) == 0 && g_str_equal(change->after, kept->after) &&
           g_str_equal(change->before, kept->before);
}

static bool is_news(const struct change *change, const GPtrArray *kept)
{
    bool is_verdict =
        g_strv_contains((const char *[]){"path", "cached", "stale", NULL}, change->field);
    if (change->is_noise ||
        !(is_verdict || is_of_syscalls(change) || change->fails || change->is_untold))
        return false;
    for (guint i = 0; i < kept->len; i++)
        if (repeats(change, kept->pdata[i]))
            return false;
    return true;
}

static GPtrArray *sort_out(const struct result *before, const struct result *after,
                           GPtrArray *noise)
{
    struct row_pair pair = {after->id, NO_CPU, before, after};
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(change_free);
    if (before->status == STATUS_OK && after->status == STATUS_OK && pair_is_comparable(&pair))
        changes_find(all, &pair);
    GPtrArray *kept = g_ptr_array_new_with_free_func(change_free);
    for (int has_name = 1; has_name >= 0; has_name--) {
        for (guint i = 0; i < all->len;) {
            const struct change *change = all->pdata[i];
            if ((strchr(change->field, '.') != NULL) == has_name && is_news(change, kept))
                g_ptr_array_add(kept, g_ptr_array_steal_index(all, i));
            else
                i++;
        }
    }
    for (guint i = 0; noise && i < all->len;) {
        const struct change *change = all->pdata[i];
        if (strchr(change->field, '.') && (change->is_noise || !is_of_syscalls(change)))
            g_ptr_array_add(noise, g_ptr_array_steal_index(all, i));
        else
            i++;
    }
    return kept;
}

GPtrArray *versus_changes(const struct result *before, const struct result *after)
{
    return sort_out(before, after, NULL);
}

static void contrast_free(void *data)
{
    g_ptr_array_unref(((struct contrast *)data)->changes);
    g_ptr_array_unref(((struct contrast *)data)->noise);
    g_free(data);
}

/* `copy` may be NULL. */
static struct contrast *contrast_new(const struct result *row, const struct result *plain,
                                     const struct result *copy)
{
    const struct versus *versus = row->versus;
    struct contrast *contrast = g_new(struct contrast, 1);
    *contrast = (struct contrast){
        .row = row,
        .plain = plain,
        .before = plain,
        .after = row,
        .time = {.median = versus->median, .low = versus->low, .high = versus->high}};
    if (g_str_has_prefix(versus->condition, "git:")) {
        contrast->revision = versus->condition + strlen("git:");
        contrast->before = row;
        contrast->after = copy ? copy : plain;
        contrast->time = (struct ratio){
            .median = 1 / versus->median, .low = 1 / versus->high, .high = 1 / versus->low};
    }
    contrast->noise = g_ptr_array_new_with_free_func(change_free);
    contrast->changes = sort_out(contrast->before, contrast->after, contrast->noise);
    return contrast;
}

GPtrArray *contrasts_with(const struct report *report, const struct result *only)
{
    GPtrArray *contrasts = g_ptr_array_new_with_free_func(contrast_free);
    g_autoptr(GHashTable) plain = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) copies = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < report->results->len; i++) {
        struct result *result = report->results->pdata[i];
        if (!result->versus)
            g_hash_table_insert(plain, row_name(result->id, result->cpu), result);
        else if (g_str_equal(result->versus->condition, VERSUS_COPY) &&
                 !g_hash_table_contains(copies, result->versus->to))
            g_hash_table_insert(copies, result->versus->to, result);
    }
    for (guint i = 0; i < report->results->len; i++) {
        const struct result *row = report->results->pdata[i];
        if (!row->versus || g_str_equal(row->versus->condition, VERSUS_COPY))
            continue;
        g_autofree char *name = row_name(row->versus->to, row->cpu);
        const struct result *to = g_hash_table_lookup(plain, name);
        if (to && (!only || to == only))
            g_ptr_array_add(contrasts, contrast_new(row, to, g_hash_table_lookup(copies, to->id)));
    }
    return contrasts;
}

GPtrArray *contrasts_of(const struct report *report)
{
    return contrasts_with(report, NULL);
}

static bool fractions_differ(const struct metric *metric, const struct contrast *contrast)
{
    const struct tally *before = metric_read(metric, contrast->before).by_name,
                       *after = metric_read(metric, contrast->after).by_name;
    g_autoptr(GArray) pairs = before && after ? counts_pair_up(before, after) : NULL;
    for (guint i = 0; pairs && i < pairs->len; i++) {
        const struct count_pair *pair = &g_array_index(pairs, struct count_pair, i);
        if (pair->before != pair->after &&
            !(count_is_whole(pair->before) && count_is_whole(pair->after)))
            return true;
    }
    return false;
}

bool contrast_has_equal_counts(const struct contrast *contrast)
{
    return contrast->changes->len + contrast->noise->len == 0 &&
           !fractions_differ(&metrics[METRIC_SYSCALLS], contrast) &&
           !fractions_differ(&metrics[METRIC_TOTAL], contrast);
}

bool contrast_is_of_copies(const struct contrast *contrast)
{
    if (!contrast->revision || contrast->after == contrast->plain ||
        contrast->row->status != STATUS_OK || contrast->after->status != STATUS_OK)
        return false;
    g_autoptr(GPtrArray) by_place = versus_changes(contrast->plain, contrast->after);
    return by_place->len > 0;
}

char *contrast_blind_spot(const struct contrast *contrast)
{
    const struct warning *gap = warnings_find(contrast->row->warnings, VERSUS_UNUSED_COPY);
    gap = gap ? gap : warnings_find(contrast->row->warnings, VERSUS_MISSED_FILE);
    gap = gap ? gap : warnings_find(contrast->row->warnings, VERSUS_SAME_DEPENDENCIES);
    if (gap)
        return g_strdup_printf("%s: %s; %s", contrast->row->id, gap->message, gap->remedy);
    if (contrast->plain->command || !contrast_is_of_copies(contrast))
        return NULL;
    g_autoptr(GPtrArray) changes = versus_changes(contrast->after, contrast->plain);
    for (guint i = 0; i < changes->len; i++) {
        const struct change *change = changes->pdata[i];
        if (change->fails)
            return g_strdup_printf(
                "%s is %s in the working tree but %s in a copy of it, and what the copy leaves out "
                "can't be compared; if it lacks a file that git ignores, make that with --build",
                change->field, change->after, change->before);
    }
    return NULL;
}
