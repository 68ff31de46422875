#include "render/ranking.h"

#include "render/text.h"
#include "report/id.h"
#include "report/rows.h"

#include <math.h>

enum { LEAST_RUNTIMES = 3 };

static struct id_parts parts_at(const GPtrArray *results, guint index)
{
    return id_split(((const struct result *)results->pdata[index])->id);
}

/* Where the results of the next topic begin. */
static guint end_of_topic(const GPtrArray *results, guint start)
{
    const char *topic = parts_at(results, start).topic;
    guint end = start + 1;
    while (end < results->len && parts_at(results, end).topic == topic)
        end++;
    return end;
}

static guint count_runtimes(const GPtrArray *results, guint start, guint end)
{
    g_autoptr(GHashTable) runtimes = g_hash_table_new(NULL, NULL);
    for (guint i = start; i < end; i++)
        g_hash_table_add(runtimes, (char *)parts_at(results, i).runtime);
    return g_hash_table_size(runtimes);
}

/* Whoever asks for more than times and counts wants the full table. */
static bool is_plain(const struct result *result)
{
    return !result->param && !result->versus && !result->detail && !result->scale &&
           !result->explain && !result->command;
}

bool report_is_ranking(const struct report *report)
{
    const GPtrArray *results = report->results;
    bool is_timed = false;
    for (guint i = 0; i < results->len; i++) {
        const struct result *result = results->pdata[i];
        if (result->kind != ROW_USERS || !is_plain(result))
            return false;
        is_timed |= row_is_timed(result);
    }
    if (!is_timed || report->settings.cpus->len > 1)
        return false;
    for (guint start = 0, end; start < results->len; start = end) {
        end = end_of_topic(results, start);
        if (count_runtimes(results, start, end) >= LEAST_RUNTIMES)
            return true;
    }
    return false;
}

static int by_time(const void *a, const void *b)
{
    const struct result *x = *(struct result *const *)a, *y = *(struct result *const *)b;
    double first = x->time ? x->time->median_ns : INFINITY;
    double second = y->time ? y->time->median_ns : INFINITY;
    return (first > second) - (first < second);
}

GPtrArray *fastest_first(const GPtrArray *results)
{
    GPtrArray *sorted = g_ptr_array_sized_new(results->len);
    for (guint i = 0; i < results->len;) {
        GPtrArray *topic = g_ptr_array_new();
        for (guint end = end_of_topic(results, i); i < end; i++)
            g_ptr_array_add(topic, results->pdata[i]);
        g_ptr_array_sort(topic, by_time);
        g_ptr_array_extend_and_steal(sorted, topic);
    }
    return sorted;
}

static char *ranking_title(const GPtrArray *results)
{
    guint topics = 0;
    for (guint i = 0; i < results->len; i = end_of_topic(results, i))
        topics++;
    guint runtimes = count_runtimes(results, 0, results->len);
    return topics == 1 ? g_strdup_printf("What %s costs in %u runtimes", parts_at(results, 0).topic,
                                         runtimes)
                       : g_strdup_printf("What %u tasks cost in %u runtimes", topics, runtimes);
}

char *report_title(const struct report *report, const char *otherwise)
{
    g_autofree char *title = report->title && *report->title ? g_strdup(report->title)
                             : report_is_ranking(report)     ? ranking_title(report->results)
                                                             : g_strdup(otherwise);
    GString *out = g_string_new(title);
    if (report->label && *report->label)
        append_item(out, ": ", "%s", report->label);
    return g_string_free(out, out->len == 0);
}
