#include "count/summary.h"

#include "count/rates.h"
#include "report/figure.h"

#include <math.h>

static bool is_doubtful(const GArray *rates)
{
    for (guint i = 0; i < rates->len; i++)
        if (g_array_index(rates, struct rate, i).is_doubtful)
            return true;
    return false;
}

static bool may_hold_work_of_before(const struct watch *watch)
{
    for (guint i = 0; i < watch->windows->len; i++) {
        const struct window *window = watch->windows->pdata[i];
        for (guint k = 0; k < window->sites->len; k++) {
            const struct raw_site *site = window->sites->pdata[k];
            if (site->is_for_either && site->caused > 0)
                return true;
        }
    }
    return false;
}

static void set_doubtful(struct result *result, const char *part, const char *why_no_stacks)
{
    result_set_unknown(result, part, WHY_MAYBE_RUNTIMES,
                       why_no_stacks ? why_no_stacks : "those could not be read");
}

static void record_rates(const struct watch *watch, const GArray *rates, struct tally *by_name,
                         struct variations *varies)
{
    for (guint i = 0; i < rates->len; i++) {
        const struct rate *rate = &g_array_index(rates, struct rate, i);
        if (rate->is_doubtful) {
            if (rate->whole > 0)
                tally_append(by_name, rate->name, rate->whole);
            continue;
        }
        enum variation by = tally_get(&watch->timed, rate->name) > 0 ? BY_TIME
                            : watch->changed                         ? BY_TREND
                                                                     : rate->variation;
        tally_append(by_name, rate->name, rate->per_call);
        if (by != EVEN)
            variations_add(varies,
                           (struct varying){rate->name, by, by == BY_RACE ? rate->most : NAN});
    }
}

/* Of a name's total, the part that is the call's for sure. A slow timer may tick without any call,
 * but not for each one, whereas `before` may do anything that a call does elsewhere. */
static struct rate sure_part(const struct watch *watch, const struct rate *total, const GArray *own)
{
    bool may_be_befores = may_hold_work_of_before(watch);
    if (!may_be_befores && !watch->may_hold_slow_ticks && !total->is_doubtful)
        return *total;
    struct rate whole = {.name = total->name, .per_call = may_be_befores ? 0 : total->whole};
    for (guint i = 0; i < own->len; i++) {
        const struct rate *rate = &g_array_index(own, struct rate, i);
        if (rate->name == total->name &&
            (rate->is_doubtful ? rate->whole : rate->per_call) > whole.per_call)
            return *rate;
    }
    return whole;
}

static void record_total(const struct watch *watch, const GArray *rates, struct total *total)
{
    record_rates(watch, rates, &total->by_name, &total->varies);
    total->per_call = tally_total(&total->by_name);
}

static void record_lower_bound(const struct watch *watch, const GArray *total, const GArray *own,
                               struct syscalls *syscalls)
{
    g_autoptr(GArray) sure = g_array_new(FALSE, FALSE, sizeof(struct rate));
    for (guint i = 0; i < total->len; i++) {
        struct rate part = sure_part(watch, &g_array_index(total, struct rate, i), own);
        if (part.per_call > 0)
            g_array_append_val(sure, part);
    }
    record_total(watch, sure, &syscalls->total_at_least);
}

static void record_site(const struct raw_site *site, struct syscalls *syscalls)
{
    double own = site->origin == IN_CALLS ? site->caused : 0;
    syscalls->events += own;
    if (site->count > own && !(site->is_for_either && site->caused > 0))
        tally_add(&syscalls->background, site->name, site->count - own);
    if (site->origin == IN_CALLS && site->is_runtimes && site->count > own)
        tally_add(&syscalls->runtime_on_thread, site->name, site->count);
    for (size_t i = 0; own > 0 && i < site->errors.count; i++) {
        const struct tally_entry *failure = &site->errors.entries[i];
        g_autofree char *key = g_strconcat(site->name, " ", failure->name, NULL);
        tally_add(&syscalls->errors, key, fmin(failure->amount, own));
    }
}

static void record_sites(const struct watch *watch, struct syscalls *syscalls)
{
    for (guint i = 0; i < watch->windows->len; i++) {
        const struct window *window = watch->windows->pdata[i];
        for (guint k = 0; k < window->sites->len; k++)
            record_site(window->sites->pdata[k], syscalls);
    }
    tally_divide(&syscalls->background, syscalls->calls);
    tally_divide(&syscalls->runtime_on_thread, syscalls->calls);
    tally_divide(&syscalls->errors, syscalls->calls);
}

static void record_unattributed(const GArray *own, struct syscalls *syscalls)
{
    for (guint i = 0; i < own->len; i++) {
        const struct rate *rate = &g_array_index(own, struct rate, i);
        if (rate->is_doubtful)
            tally_append(&syscalls->unattributed, rate->name, rate->per_call - rate->whole);
    }
    tally_merge(&syscalls->background, &syscalls->unattributed);
    syscalls->events -= round(tally_total(&syscalls->unattributed) * syscalls->calls);
}

/* Returns false where some of it may be the runtime's. */
static bool record_first_call(const struct window *window, struct syscalls *syscalls)
{
    bool is_sure = true;
    for (guint i = 0; i < window->sites->len; i++) {
        const struct raw_site *site = window->sites->pdata[i];
        if (site->origin != IN_CALLS || site->caused == 0)
            continue;
        tally_add(&syscalls->first_call, site->name, site->caused);
        is_sure &= !site->is_doubtful || site->caused <= tally_get(&syscalls->by_name, site->name);
    }
    return is_sure;
}

/* The names that vary in this way, in either count; or NULL. */
static char *names_varying(const struct syscalls *syscalls, enum variation by)
{
    enum { NAMES_SHOWN = 4 };
    struct tally names = {0};
    const struct variations *lists[] = {&syscalls->varies, &syscalls->total.varies};
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++)
        for (size_t i = 0; i < lists[list]->count; i++)
            if (lists[list]->entries[i].by == by)
                tally_add(&names, lists[list]->entries[i].name, 1);
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < MIN(names.count, NAMES_SHOWN); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", names.entries[i].name);
    g_string_append(text, names.count > NAMES_SHOWN ? " and more" : "");
    tally_clear(&names);
    return g_string_free(text, text->len == 0);
}

static void warn_of_variation(struct result *result)
{
    static const struct {
        enum variation by;
        const char *code, *before, *after, *remedy;
    } warnings[] = {
        {BY_TIME, "unsteady", "time drives its ",
         ": that comes after a pause, so its rate depends on how fast the calls are made",
         "gate on whether it comes at all, and not on its rate"},
        {BY_TREND, "unsteady", "the count of ", " kept changing while it was watched",
         "read it as the mean of the calls that were watched; only a whole further call is gated"},
        {BY_RACE, "unsteady", "the count of ", " depends on how its work is scheduled",
         "gate on the names whose counts are even, as check --init does"},
        {BY_CHANCE, "irregular", "its ",
         " came at no even rate, so the count varies from run to run",
         "read the fraction as an estimate; rules and comparisons allow for chance"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(warnings); i++) {
        g_autofree char *names = names_varying(result->syscalls, warnings[i].by);
        g_autofree char *message = g_strconcat(warnings[i].before, names, warnings[i].after, NULL);
        if (names && !warnings_find(result->warnings, warnings[i].code))
            warnings_add(result->warnings, warnings[i].code, message, warnings[i].remedy);
    }
}

void warn_of_few_calls(struct result *result, double calls)
{
    if (warnings_find(result->warnings, "few-calls"))
        return;
    g_autofree char *message = g_strdup_printf(
        "there was time to watch only %s calls, so a rare system call may have been missed",
        figure_whole(calls).text);
    warnings_add(result->warnings, "few-calls", message,
                 "look for those with strace -f -c and --no-count --calls N");
}

void summarize(const struct watch *watch, const char *why_no_results, const char *why_no_stacks,
               struct result *result)
{
    g_autoptr(GArray) own = rates_of(WINDOWS(watch), false);
    g_autoptr(GArray) total = rates_of(WINDOWS(watch), true);
    struct syscalls *syscalls = result_new_syscalls(result);
    syscalls->calls = windows_calls(WINDOWS(watch));
    record_rates(watch, own, &syscalls->by_name, &syscalls->varies);
    record_sites(watch, syscalls);
    record_unattributed(own, syscalls);
    syscalls->per_call = syscalls->events / syscalls->calls;
    if (syscalls->unattributed.count > 0 && syscalls->by_name.count == 0) {
        if (result->cache && tally_total(&syscalls->unattributed) < 1)
            result->cache->cached = YES;
        result_drop_syscalls(result);
        set_doubtful(result, "syscalls", why_no_stacks);
        return;
    }
    if (syscalls->unattributed.count > 0)
        set_doubtful(result, "unattributed", why_no_stacks);
    if (!record_first_call(watch->first_call, syscalls))
        set_doubtful(result, "first_call", why_no_stacks);

    if (is_doubtful(total)) {
        set_doubtful(result, "total", why_no_stacks);
    } else if (watch->unfinished) {
        result_set_unknown(result, "total", WHY_UNFINISHED, watch->unfinished);
    } else if (may_hold_work_of_before(watch)) {
        result_set_unknown(result, "total", WHY_LATER_WITH_BEFORE, NULL);
    } else {
        record_total(watch, total, &syscalls->total);
    }
    if (isnan(syscalls->total.per_call))
        record_lower_bound(watch, total, own, syscalls);
    syscalls->errors_known = !why_no_results;
    if (why_no_results)
        result_set_unknown(result, "errors", WHY_NO_TRACER, why_no_results);
    if (watch->was_cut_short)
        warn_of_few_calls(result, syscalls->calls);
    warn_of_variation(result);
}
