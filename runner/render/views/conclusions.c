/* The sentences that say what a run's figures amount to. */
#include "base/clock.h"
#include "render/views/versus.h"
#include "render/words.h"
#include "report/figure.h"
#include "report/rows.h"
#include "report/stats.h"

#include <math.h>

static const struct result *timed(const struct report *report, const char *id)
{
    for (guint i = 0; i < report->results->len; i++) {
        const struct result *result = report->results->pdata[i];
        if (g_str_equal(result->id, id))
            return row_is_timed(result) ? result : NULL;
    }
    return NULL;
}

/* Only a call that was seen to make exactly one system call may stand for one. */
static const struct result *plain_system_call(const struct report *report)
{
    static const char *const ids[] = {"pid/c", "pid/c/raw", "ppid/c", "entry/c"};
    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++) {
        const struct result *result = timed(report, ids[i]);
        if (result && result->syscalls && result->syscalls->per_call == 1)
            return result;
    }
    return NULL;
}

static void add_price_of_entry(struct article *article, const struct report *report)
{
    const struct result *empty = timed(report, "empty/c");
    const struct result *entry = plain_system_call(report);
    if (!empty || !entry)
        return;
    double ns = entry->time->median_ns;
    double share = 1e6 * ns / NS_PER_SECOND;
    g_autofree char *core = row_cpu(report, entry) != NO_CPU ? g_strdup_printf("CPU %d", entry->cpu)
                                                             : g_strdup("this core");
    g_autofree char *load =
        share < 1
            ? g_strdup_printf("A million a second take %s of %s.", figure_percent(share).text, core)
            : g_strdup_printf("%s a second take all of %s.", figure_whole(NS_PER_SECOND / ns).text,
                              core);
    add_paragraph(article, TONE_PLAIN, "A system call costs %s function calls here. %s",
                  figure_whole(ns / empty->time->median_ns).text, load);
}

/* A call goes by its text where that is short, and tells it from the other. */
static const char *name_of(const struct result *result, const struct result *other)
{
    return call_is_quotable(result->call) && !g_str_equal(result->call, other->call) ? result->call
                                                                                     : result->id;
}

static void add_race(struct article *article, const struct result *base, const struct result *rival,
                     const char *where)
{
    const struct ratio *ratio = rival->ratio;
    const char *first = name_of(base, rival);
    const char *second = name_of(rival, base);
    if (warnings_find(base->warnings, "unsettled") || warnings_find(rival->warnings, "unsettled")) {
        add_paragraph(article, TONE_PLAIN, "%s and %s can't be compared%s: a time had not settled.",
                      first, second, where);
    } else if (isnan(ratio->low) || isnan(ratio->high)) {
        add_paragraph(article, TONE_PLAIN,
                      "Use 6 rounds or more to compare %s and %s%s: with fewer, no two calls can "
                      "be told apart.",
                      first, second, where);
    } else if (!ratio_shows_difference(ratio)) {
        add_paragraph(article, TONE_PLAIN,
                      "%s and %s can't be told apart%s (95%% interval of the ratio: %s .. %s).",
                      first, second, where, figure_ratio(ratio->low).text,
                      figure_ratio(ratio->high).text);
    } else {
        bool base_wins = ratio->median > 1;
        double factor = base_wins ? ratio->median : 1 / ratio->median;
        add_paragraph(article, TONE_PLAIN,
                      "%s is faster%s: %s takes %s %s (95%% interval: %s .. %s times).",
                      base_wins ? first : second, where, base_wins ? second : first,
                      factor < 2 ? figure_percent(factor - 1).text : figure_ratio(factor).text,
                      factor < 2 ? "longer" : "times as long",
                      figure_ratio(base_wins ? ratio->low : 1 / ratio->high).text,
                      figure_ratio(base_wins ? ratio->high : 1 / ratio->low).text);
    }
}

/* Each of `eval`'s later calls against its first. */
static void add_races(struct article *article, const struct report *report)
{
    g_autoptr(GHashTable) calls = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < report->results->len; i++) {
        struct result *result = report->results->pdata[i];
        if (result->kind != ROW_EVAL || result->param)
            continue;
        const struct result *base =
            result->ratio ? g_hash_table_lookup(calls, result->ratio->to) : NULL;
        g_autofree char *where = row_name("", row_cpu(report, result));
        if (base)
            add_race(article, base, result, where);
        g_hash_table_insert(calls, result->id, result);
    }
}

void add_conclusions(struct article *article, const struct report *report)
{
    add_price_of_entry(article, report);
    add_races(article, report);
    add_versus(article, report);
}
