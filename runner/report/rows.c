#include "report/rows.h"

#include "report/cost.h"
#include "report/id.h"
#include "report/topic.h"

int row_cpu(const struct report *report, const struct result *result)
{
    return report->settings.cpus->len > 1 ? result->cpu : NO_CPU;
}

char *row_name(const char *id, int cpu)
{
    return cpu == NO_CPU ? g_strdup(id) : g_strdup_printf("%s on CPU %d", id, cpu);
}

enum row_kind row_kind_of(const struct result *result)
{
    const char *topic = id_split(result->id).topic;
    if (g_str_equal(topic, "eval"))
        return ROW_EVAL;
    /* The user's call in a built-in topic is known by its digest. */
    return topic_named(topic) && !result->setup_digest && !result->command ? ROW_BUILT_IN
                                                                           : ROW_USERS;
}

bool row_is_stopped(const struct result *result)
{
    return result->command && result->command->stopped_by;
}

bool row_ended_well(const struct result *result)
{
    return result->status == STATUS_OK && !row_is_stopped(result);
}

const char *row_status_word(const struct result *result)
{
    return row_is_stopped(result) ? "stopped" : status_name(result->status);
}

bool row_is_measured(const struct result *result)
{
    return result && row_ended_well(result) &&
           (result->time || result->syscalls || result->scale || row_has_unit(result, UNIT_TIME));
}

bool row_is_timed(const struct result *result)
{
    return result->time && result->time->median_ns > 0;
}

bool row_is_command(const struct result *result)
{
    return result->command != NULL;
}

enum truth row_cached(const struct result *result)
{
    return result->cache ? result->cache->cached : UNKNOWN;
}

enum truth row_stale(const struct result *result)
{
    if (result->cache && result->cache->stale_after)
        return YES;
    return result->cache && result->cache->tested->len ? NO : UNKNOWN;
}

const char *truth_name(enum truth truth)
{
    static const char *const names[] = {"unknown", "false", "true"};
    return names[truth];
}
