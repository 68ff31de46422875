#include "count/effort.h"

#include "base/clock.h"
#include "count/rates.h"

#include <math.h>

enum { MOST_CALLS = 1 << 23, FEWEST_OCCASIONS = 32, LARGEST_GROWTH = 8 };

#define LONG_PAUSE_NS (1.1 * NS_PER_SECOND)
#define SHORT_PAUSE_NS (50 * NS_PER_MS)

/* Of a built-in probe it is known that nothing rare hides behind a frequent system call. */
const struct watch_effort builtin_watch = {32,      1 << 15,        FEWEST_OCCASIONS,
                                           1 << 15, SHORT_PAUSE_NS, true};
const struct watch_effort buffered_watch = {32,      1 << 20,        FEWEST_OCCASIONS,
                                            1 << 18, SHORT_PAUSE_NS, true};
const struct watch_effort builtin_vdso_watch = {32, 32, FEWEST_OCCASIONS, 32, 0, false};
const struct watch_effort users_watch = {1 << 13, 1 << 18, 512, 1 << 12, LONG_PAUSE_NS, true};
const struct watch_effort users_vdso_watch = {256, 1 << 18, FEWEST_OCCASIONS, 1 << 12, 0, true};

static double usual_calls(const struct watch_effort *effort, const GArray *rates)
{
    for (guint i = 0; i < rates->len; i++)
        if (g_array_index(rates, struct rate, i).whole > 0)
            return effort->busy_calls;
    return effort->quiet_calls;
}

static double rarest_occasions(const GArray *rates)
{
    double fewest = INFINITY;
    for (guint i = 0; i < rates->len; i++) {
        double occasions = g_array_index(rates, struct rate, i).occasions;
        fewest = occasions > 0 ? fmin(fewest, occasions) : fewest;
    }
    return fewest;
}

bool effort_was_cut_short(const struct watch_effort *effort, const GArray *rates, double calls)
{
    return calls < fmin(effort->least_calls, usual_calls(effort, rates));
}

/* The calls in all stay a power of two, as buffers are, so a flush gets its exact rate. */
double effort_next_calls(const struct watch_effort *effort, const GArray *rates, double calls,
                         double spent_ns)
{
    double rarest = rarest_occasions(rates);
    double wanted = rarest < effort->occasions ? MOST_CALLS : usual_calls(effort, rates);
    bool is_lacking = (effort->awaits_rare && rarest < FEWEST_OCCASIONS) ||
                      calls < effort->busy_calls || effort_was_cut_short(effort, rates, calls);
    /* A fraction needs many windows to show how even it is. */
    for (int growth = isinf(rarest) ? LARGEST_GROWTH : 2; growth > 2; growth /= 2)
        if (growth * calls <= wanted && growth * spent_ns < WATCH_BUDGET_NS)
            return (growth - 1) * calls;
    double budget_ns = is_lacking ? LONGEST_WATCH_NS : WATCH_BUDGET_NS;
    return calls == 1 || (calls < wanted && 2 * spent_ns < budget_ns) ? calls : 0;
}
