#include "render/views/versus.h"

#include "compare/versus.h"
#include "render/site_words.h"
#include "render/text.h"
#include "render/words.h"
#include "report/rows.h"
#include "report/stats.h"

#include <math.h>
#include <string.h>

enum { SITES_SHOWN = 3, CHANGES_SHOWN = 12 };

/* "at main", "with seccomp". Two values of a private variable are told apart by their rows. */
static char *setting_words(const struct contrast *contrast, const GPtrArray *all, guint index)
{
    const struct versus *versus = contrast->row->versus;
    bool is_ambiguous = false;
    for (guint i = index - MIN(index, MOST_CONDITIONS); i < MIN(index + MOST_CONDITIONS, all->len);
         i++) {
        const struct result *other = ((const struct contrast *)all->pdata[i])->row;
        is_ambiguous |= !g_str_equal(other->id, contrast->row->id) &&
                        g_str_equal(other->versus->to, versus->to) &&
                        g_str_equal(other->versus->condition, versus->condition);
    }
    if (contrast->revision)
        return g_strconcat("at ", contrast->revision, NULL);
    return is_ambiguous ? g_strdup_printf("with %s (%s)", versus->condition, contrast->row->id)
                        : g_strconcat("with ", versus->condition, NULL);
}

static void append_change(GString *lines, const struct change *change)
{
    append_item(lines, "\n", "%s: %s → %s", change->field, change->before, change->after);
    if (change->note)
        g_string_append_printf(lines, " (%s)", change->note);
    for (guint i = 0; change->grown && i < MIN(change->grown->len, SITES_SHOWN); i++) {
        g_autofree char *site = site_in_brief(g_array_index(change->grown, struct growth, i).site);
        append_item(lines, "\n", "    %s", site);
    }
}

static void add_noise(struct article *article, const struct contrast *contrast, const char *probe,
                      const char *setting)
{
    g_autoptr(GString) counts = g_string_new(NULL);
    guint count = contrast->noise->len;
    for (guint i = 0; i < MIN(count, CHANGES_SHOWN); i++) {
        const struct change *change = contrast->noise->pdata[i];
        append_item(counts, ", ", "%s %s → %s",
                    change->is_noise ? strchr(change->field, '.') + 1 : change->field,
                    change->before, change->after);
    }
    if (count > CHANGES_SHOWN)
        g_string_append_printf(counts, " and %u more", count - CHANGES_SHOWN);
    if (count > 0)
        add_paragraph(article, TONE_PLAIN, "%s differs %s%s only in %s: %s.", probe,
                      contrast->revision ? "from " : "",
                      contrast->revision ? contrast->revision : setting,
                      contrast->plain->command ? "what may vary from run to run"
                                               : "counts that are not gated",
                      counts->str);
}

static void add_changes(struct article *article, const struct contrast *contrast, const char *probe,
                        const char *setting)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    guint count = contrast->changes->len, shown = 0;
    bool rose = false;
    g_autofree char *blind_spot = contrast_blind_spot(contrast);
    if (blind_spot)
        add_paragraph(article, TONE_WARNING, "%s: %s.", probe, blind_spot);
    if (count == 0) {
        add_noise(article, contrast, probe, setting);
        return;
    }
    for (int fails = 1; fails >= 0; fails--) {
        for (guint i = 0; i < count; i++) {
            const struct change *change = contrast->changes->pdata[i];
            rose |= change->fails;
            if (change->fails == fails && shown++ < CHANGES_SHOWN)
                append_change(lines, change);
        }
    }
    if (count > CHANGES_SHOWN)
        append_item(lines, "\n", "and %u more", count - CHANGES_SHOWN);
    if (contrast->revision)
        add_paragraph(article, rose ? TONE_BAD : TONE_STRONG, "%s has changed since %s%s:", probe,
                      contrast->revision,
                      contrast_is_of_copies(contrast) ? ", from one copy to the other" : "");
    else
        add_paragraph(article, TONE_STRONG, "%s changes %s:", probe, setting);
    add_code(article, lines->str);
}

/* "18% longer", "2.40 times as long", "5.7% less time" */
static char *factor_words(double factor)
{
    if (factor < 1)
        return g_strdup_printf("%s less time", figure_percent(1 - factor).text);
    return factor < 2 ? g_strdup_printf("%s longer", figure_percent(factor - 1).text)
                      : g_strdup_printf("%s times as long", figure_ratio(factor).text);
}

static bool has_few_rounds(const struct contrast *contrast)
{
    const struct timing *time = contrast->row->time;
    return time && time->samples_ns->len < 6;
}

static void add_time(struct article *article, const struct contrast *contrast, const char *probe,
                     const char *setting)
{
    const struct ratio *time = &contrast->time;
    const char *other = contrast->revision ? "than " : "";
    if (!contrast->row->time || !contrast->plain->time)
        return;
    if (!isfinite(time->low) || !isfinite(time->high)) {
        if (!has_few_rounds(contrast))
            add_paragraph(article, TONE_PLAIN,
                          "The time of %s can't be compared with that %s: one had not settled.",
                          probe, setting);
        return;
    }
    g_autofree char *interval =
        g_strdup_printf("95%% interval: %s .. %s times", figure_ratio(time->low).text,
                        figure_ratio(time->high).text);
    const struct warning *partial = warnings_find(contrast->row->warnings, "partial-condition");
    g_autofree char *end = partial ? g_strconcat("; ", partial->message, NULL) : g_strdup("");
    if (!ratio_shows_difference(time)) {
        add_paragraph(article, TONE_PLAIN, "The time of %s can't be told from that %s (%s)%s.",
                      probe, setting, interval, end);
        return;
    }
    g_autofree char *factor = factor_words(time->median);
    double before_ns =
        contrast->revision ? contrast->row->time->median_ns : contrast->plain->time->median_ns;
    add_paragraph(article, TONE_PLAIN, "%s takes %s %s%s, %s %s a %s (%s)%s.", probe, factor,
                  contrast->revision && time->median >= 2 ? "as " : other, setting,
                  figure_duration(fabs(time->median - 1) * before_ns).text,
                  time->median > 1 ? "more" : "less", contrast->plain->command ? "run" : "call",
                  interval, end);
}

/* The rows that a condition lacks for one reason share a sentence. */
static void add_gaps(struct article *article, const struct report *report,
                     const GPtrArray *contrasts)
{
    g_autoptr(GPtrArray) endings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) probes =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < contrasts->len; i++) {
        const struct contrast *contrast = contrasts->pdata[i];
        const struct result *row = contrast->row;
        if (row->status == STATUS_OK || contrast->plain->status != STATUS_OK)
            continue;
        const char *reason = row->reason ? row->reason : "";
        int length = (int)strcspn(reason, "\n");
        g_autofree char *setting = setting_words(contrast, contrasts, i);
        char *ending = row->versus->is_new
                           ? g_strndup(reason, (gsize)length)
                           : g_strdup_printf("not measured %s: %.*s", setting, length, reason);
        if (!g_hash_table_contains(probes, ending))
            g_hash_table_insert(probes, ending, g_ptr_array_new_with_free_func(g_free));
        g_ptr_array_add(endings, ending);
        g_ptr_array_add(g_hash_table_lookup(probes, ending),
                        row_name(contrast->plain->id, row_cpu(report, contrast->plain)));
    }
    for (guint i = 0; i < endings->len; i++) {
        const GPtrArray *named = g_hash_table_lookup(probes, endings->pdata[i]);
        if (!named)
            continue;
        g_autofree char *names = some_names(named);
        add_paragraph(article, TONE_WARNING, "%s %s %s", names, named->len > 1 ? "are" : "is",
                      (char *)endings->pdata[i]);
        g_hash_table_remove(probes, endings->pdata[i]);
    }
}

static void add_sameness(struct article *article, const GPtrArray *contrasts)
{
    g_autoptr(GPtrArray) conditions = g_ptr_array_new();
    bool has_unknown = false, are_equal = true;
    for (guint i = 0; i < contrasts->len; i++) {
        const struct contrast *contrast = contrasts->pdata[i];
        g_autofree char *blind_spot = contrast_blind_spot(contrast);
        has_unknown |= blind_spot || !contrast->row->syscalls || !contrast->plain->syscalls;
        char *condition = contrast->row->versus->condition;
        if (contrast->changes->len + contrast->noise->len > 0)
            return;
        are_equal &= contrast_has_equal_counts(contrast);
        if (contrast->row->syscalls && contrast->plain->syscalls &&
            conditions->len < MOST_CONDITIONS &&
            !g_ptr_array_find_with_equal_func(conditions, condition, g_str_equal, NULL))
            g_ptr_array_add(conditions, condition);
    }
    g_autofree char *names = some_names(conditions);
    if (conditions->len > 0 && !are_equal)
        add_paragraph(
            article, TONE_PLAIN,
            "The counts %sdiffer versus %s only in fractions that are too close to tell apart.",
            has_unknown ? "that are known " : "", names);
    else if (conditions->len > 0)
        add_paragraph(article, TONE_PLAIN, "No count %sdiffers versus %s.",
                      has_unknown ? "that is known " : "", names);
}

static void add_each(struct article *article, const struct report *report,
                     const GPtrArray *contrasts,
                     void (*add)(struct article *, const struct contrast *, const char *probe,
                                 const char *setting))
{
    for (guint i = 0; i < contrasts->len; i++) {
        const struct contrast *contrast = contrasts->pdata[i];
        g_autofree char *probe = row_name(contrast->plain->id, row_cpu(report, contrast->plain));
        g_autofree char *setting = setting_words(contrast, contrasts, i);
        add(article, contrast, probe, setting);
    }
}

void add_versus(struct article *article, const struct report *report)
{
    g_autoptr(GPtrArray) contrasts = contrasts_of(report);
    add_sameness(article, contrasts);
    add_each(article, report, contrasts, add_changes);
    add_gaps(article, report, contrasts);
    add_each(article, report, contrasts, add_time);
    bool are_few = false;
    for (guint i = 0; i < contrasts->len; i++)
        are_few |= has_few_rounds(contrasts->pdata[i]);
    if (are_few)
        add_paragraph(article, TONE_PLAIN, "Comparing times takes at least 6 rounds.");
}
