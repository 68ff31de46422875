#include "report/json_older.h"

#include "base/sysent.h"
#include "report/counts.h"

#include <math.h>

enum why older_why(const char *part, const char *text)
{
    for (enum why why = WHY_OTHER; why < WHYS; why++) {
        const char *words = why_words(why);
        if (g_str_has_suffix(words, ": ") ? g_str_has_prefix(text, words)
                                          : *words && g_str_equal(text, words))
            return why;
    }
    if (g_str_has_prefix(text, "ptrace ") || why_untraced(text) != WHY_NO_TRACER)
        return why_untraced(text);
    if (g_str_equal(part, "total"))
        return WHY_UNFINISHED;
    return g_str_equal(part, "stale") || g_str_equal(part, "vdso") ? WHY_TRIAL_FAILED : WHY_OTHER;
}

static void infer_variations(const struct tally *counts, enum variation by,
                             struct variations *varies)
{
    static const char *const waits[] = {"futex", "sched_yield", "nanosleep", "rt_sigreturn",
                                        "epoll_pwait"};
    varies->is_inferred = true;
    for (size_t i = 0; by == BY_TREND && i < G_N_ELEMENTS(waits); i++)
        variations_add(varies, (struct varying){waits[i], BY_RACE, INFINITY});
    for (size_t i = 0; i < counts->count && varies->count < MOST_VARYING_NAMES; i++)
        if (!count_is_whole(counts->entries[i].amount))
            variations_add(varies, (struct varying){counts->entries[i].name, by, NAN});
}

void older_variations(struct result *result)
{
    struct syscalls *syscalls = result->syscalls;
    enum variation by = warnings_find(result->warnings, "unsteady")    ? BY_TREND
                        : warnings_find(result->warnings, "irregular") ? BY_CHANCE
                                                                       : EVEN;
    if (!syscalls || by == EVEN || syscalls->varies.count > 0 || syscalls->total.varies.count > 0)
        return;
    infer_variations(&syscalls->by_name, by, &syscalls->varies);
    infer_variations(&syscalls->total.by_name, by, &syscalls->total.varies);
}

// NOLINTNEXTLINE(misc-no-recursion): the parser limits the depth
static void name_syscalls(json_t *json, bool in_counts)
{
    for (size_t i = 0; i < json_array_size(json); i++)
        name_syscalls(json_array_get(json, i), in_counts);
    g_autoptr(GPtrArray) numbered = NULL;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (json, key, value) {
        const char *text = json_string_value(value);
        if (text && g_str_equal(key, "syscall") && g_str_has_prefix(text, "syscall_"))
            json_string_set(value, sysent_proper_name(text));
        name_syscalls(value, in_counts || g_str_equal(key, "syscalls"));
        if (in_counts && g_str_has_prefix(key, "syscall_")) {
            numbered = numbered ? numbered : g_ptr_array_new_with_free_func(g_free);
            g_ptr_array_add(numbered, g_strdup(key));
        }
    }
    for (guint i = 0; numbered && i < numbered->len; i++) {
        const char *old = numbered->pdata[i], *name = sysent_proper_name(old);
        if (json_object_get(json, name))
            continue;
        json_object_set(json, name, json_object_get(json, old));
        json_object_del(json, old);
    }
}

void older_name_syscalls(json_t *report)
{
    name_syscalls(json_object_get(report, "results"), false);
}
