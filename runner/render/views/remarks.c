/* What a row's figures don't say. */
#include "render/text.h"
#include "render/views/views.h"
#include "render/words.h"
#include "report/counts.h"
#include "report/figure.h"

#include <math.h>

enum { FIRST_CALL_NAMES_SHOWN = 3 };

/* Said only when the first call did more than the later ones. */
static void remark_on_first_call(struct row *row, const struct syscalls *syscalls)
{
    double total = tally_total(&syscalls->first_call);
    if (!(total > ceil(syscalls->per_call)))
        return;
    g_autofree char *made = syscalls->first_call.count <= FIRST_CALL_NAMES_SHOWN
                                ? tally_words(&syscalls->first_call, 1)
                                : g_strdup_printf("%s system calls", figure_whole(total).text);
    add_remark(row, TONE_FAINT, "%s on the first call%s", made,
               syscalls->per_call == 0 ? ", then none" : "");
}

/* What the total doesn't show. */
static void remark_on_background(struct row *row, const struct syscalls *syscalls)
{
    struct tally elsewhere = counts_elsewhere(syscalls, NULL);
    struct tally rest = {0};
    g_autoptr(GArray) pairs = counts_pair_up(&elsewhere, &syscalls->background);
    for (guint i = 0; i < pairs->len; i++) {
        const struct count_pair *pair = &g_array_index(pairs, struct count_pair, i);
        if ((pair->after - pair->before) * syscalls->calls > 0.5)
            tally_append(&rest, pair->name, pair->after - pair->before);
    }
    g_autofree char *words = few_counts_words(&rest, syscalls->calls);
    if (*words)
        add_remark(row, TONE_FAINT, "in the background: %s", words);
    tally_clear(&rest);
    tally_clear(&elsewhere);
}

static bool is_timed(const struct variations *varies)
{
    for (size_t i = 0; i < varies->count; i++)
        if (varies->entries[i].by == BY_TIME)
            return true;
    return false;
}

static void remark_on_env(struct row *row, json_t *env)
{
    g_autofree char *words = env_words(env);
    if (*words)
        add_remark(row, TONE_FAINT, "with %s", words);
}

bool row_blocks(const struct result *result)
{
    const double notable_share = 0.1;
    return result->time && result->time->blocked_ns > notable_share * result->time->median_ns;
}

void add_result_remarks(struct row *row, const struct result *result)
{
    const struct syscalls *syscalls = result->syscalls;
    g_autofree char *total = syscalls ? total_words(syscalls) : NULL;
    if (total)
        add_remark(row, TONE_SYSCALL, "%s", total);
    if (syscalls && (is_timed(&syscalls->varies) || is_timed(&syscalls->total.varies)))
        add_remark(row, TONE_WARNING, "driven by time");
    g_autofree char *cache = cache_words(result->cache);
    if (cache) {
        enum tone tone = result->cache->cached == YES ? TONE_GOOD : TONE_PLAIN;
        add_remark(row, result->cache->stale_after ? TONE_BAD : tone, "%s", cache)->is_routine =
            result->cache->cached != YES && !result->cache->stale_after;
    }
    if (result->returned)
        add_remark(row, TONE_PLAIN, "returned %s", result->returned);
    if (result->syscalls)
        remark_on_first_call(row, result->syscalls);
    /* That of the built-in calls is their runtime's, and add_notes() sums it up. */
    if (result->syscalls && result->kind != ROW_BUILT_IN)
        remark_on_background(row, result->syscalls);
    const struct timing *time = result->time;
    if (time && !isnan(time->returned_ns))
        add_remark(row, TONE_PLAIN, "returns after %s, and leaves the rest for later",
                   figure_duration(time->returned_ns).text);
    else if (row_blocks(result))
        add_remark(row, TONE_WARNING, "blocked for %s, on the CPU for %s",
                   figure_duration(time->blocked_ns).text, figure_duration(time->cpu_ns).text);
    remark_on_env(row, result->env);
    for (guint i = 0; i < result->warnings->len; i++)
        add_remark(row, TONE_WARNING, "%s",
                   ((const struct warning *)result->warnings->pdata[i])->code);
}
