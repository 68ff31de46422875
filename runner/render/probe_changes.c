#include "render/probe_changes.h"

#include "compare/changes.h"
#include "render/site_words.h"
#include "render/text.h"
#include "render/words.h"
#include "report/figure.h"
#include "report/rows.h"

#include <math.h>

enum { SITES_TOLD = 3 };

struct listing {
    GPtrArray *probes;
    GHashTable *by_probe;
};

static void probe_changes_free(void *data)
{
    struct probe_changes *changed = data;
    g_free(changed->probe);
    g_free(changed->gap);
    g_string_free(changed->words, TRUE);
    g_free(changed);
}

static struct probe_changes *changes_of(const struct listing *listing, const char *probe)
{
    return g_hash_table_lookup(listing->by_probe, probe);
}

static char *growth_words(const struct growth *growth)
{
    g_autofree char *site = site_in_brief(growth->site);
    return g_strdup_printf("%s → %s %s", growth->before_text.text, growth->after_text.text, site);
}

static void add_change(struct probe_changes *changed, const struct change *change)
{
    append_item(changed->words, "\n", "%s: %s → %s", change->field, change->before, change->after);
    if (change->note)
        g_string_append_printf(changed->words, " (%s)", change->note);
    for (guint i = 0; change->fails && change->grown && i < MIN(change->grown->len, SITES_TOLD);
         i++) {
        g_autofree char *site = growth_words(&g_array_index(change->grown, struct growth, i));
        g_string_append_printf(changed->words, "\n  %s", site);
    }
    changed->fails |= change->fails;
}

static void add_speeds(const struct listing *listing, const GPtrArray *speeds)
{
    for (guint i = 0; i < speeds->len; i++) {
        const struct speed *speed = speeds->pdata[i];
        struct probe_changes *changed = changes_of(listing, speed->probe);
        if (speed->copies)
            append_item(changed->words, "\n", "calls a second, %u at once: %s → %s", speed->copies,
                        figure_whole(speed->before).text, figure_whole(speed->after).text);
        else
            append_item(changed->words, "\n", "time: %s → %s", figure_duration(speed->before).text,
                        figure_duration(speed->after).text);
        g_string_append_printf(changed->words, " (%s, %s)",
                               figure_change(1 + speed->percent / 100).text,
                               trend_name(speed->trend));
        changed->fails |= speed->fails;
    }
}

static char *uncounted_words(const struct result *result, const char *label)
{
    g_autofree char *words = g_strdup_printf("system calls are unknown in %s", label);
    return g_strjoin(": ", words, result_why_unknown(result, "syscalls"), NULL);
}

static char *lost_words(const struct result *result, const char *part, const char *label)
{
    if (row_is_stopped(result))
        return g_strdup("both runs were stopped, so their counts are not those of a whole run");
    g_autofree char *words = g_strdup_printf("%s lacks what the gate would judge", label);
    return g_strjoin(": ", words, result_why_unknown(result, part), NULL);
}

static char *gap_of(const struct comparison *comparison, const struct result *before,
                    const struct result *after)
{
    if (!row_is_measured(after))
        return behaviour_words(after);
    if (!row_is_measured(before))
        return g_strdup_printf("not measured in %s", comparison->before_label);
    bool gates_speed = !isnan(comparison->max_slowdown) &&
                       ((before->time && after->time) || (before->scale && after->scale));
    if (!before->syscalls && !after->syscalls && gates_speed)
        return NULL;
    if (!after->syscalls)
        return uncounted_words(after, comparison->after_label);
    return before->syscalls ? NULL : uncounted_words(before, comparison->before_label);
}

static bool failed_alike(const struct row_pair *pair)
{
    return !row_is_measured(pair->after) && pair_is_comparable(pair);
}

static void add_probes(const struct listing *listing, const struct comparison *comparison)
{
    for (guint i = 0; i < comparison->pairs->len; i++) {
        const struct row_pair *pair = &g_array_index(comparison->pairs, struct row_pair, i);
        struct probe_changes *changed = g_new(struct probe_changes, 1);
        *changed = (struct probe_changes){
            .pair = pair,
            .probe = row_name(pair->id, pair->cpu),
            .words = g_string_new(NULL),
            .gap = pair->after && !failed_alike(pair)
                       ? gap_of(comparison, pair->before, pair->after)
                       : NULL,
        };
        const char *lost = pair->before && pair->after && pair_is_comparable(pair)
                               ? pair_lost_part(pair, comparison)
                               : NULL;
        changed->is_untold = lost != NULL;
        if (lost && !changed->gap)
            changed->gap = lost_words(pair->after, lost, comparison->after_label);
        g_ptr_array_add(listing->probes, changed);
        g_hash_table_insert(listing->by_probe, changed->probe, changed);
    }
}

GPtrArray *changes_by_probe(const struct comparison *comparison)
{
    g_autoptr(GHashTable) by_probe = g_hash_table_new(g_str_hash, g_str_equal);
    struct listing listing = {g_ptr_array_new_with_free_func(probe_changes_free), by_probe};
    add_probes(&listing, comparison);
    for (guint i = 0; i < comparison->changes->len; i++) {
        const struct change *change = comparison->changes->pdata[i];
        add_change(changes_of(&listing, change->probe), change);
    }
    add_speeds(&listing, comparison->times);
    add_speeds(&listing, comparison->throughputs);
    return listing.probes;
}

char *differences_words(const struct comparison *comparison)
{
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < comparison->differences->len; i++) {
        const struct difference *fact = comparison->differences->pdata[i];
        append_item(out, "\n", "%s.%s: %s → %s", fact->section, fact->key,
                    fact->before ? fact->before : "unknown", fact->after ? fact->after : "unknown");
    }
    return g_string_free(out, FALSE);
}
