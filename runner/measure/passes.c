/* What a call does now and then, it does in every pass that is long enough. What the machine or the
 * runtime adds to an account is missing from some. */
#include "measure/passes.h"

#include "base/clock.h"
#include "measure/stages.h"
#include "report/counts.h"
#include "report/stats.h"

#include <math.h>

enum { CONTROLS = 7, MOST_PASSES = 5, LARGEST_GROWTH = 8 };
enum { WANTED_CALLS = 1 << 13, MOST_CALLS = 1 << 24, EVENTS_FOR_A_RATE = 64 };

#define SHORTEST_PASS_NS (40 * NS_PER_MS)
#define LONG_PASS_NS (400 * NS_PER_MS) /* which needs no more calls */
#define BUDGET_NS (3 * NS_PER_SECOND)

struct pass {
    double calls, events[ACCOUNT_FIGURES];
    double ns, grown_bytes; /* what it took, without waiting for a CPU */
};

struct figure_so_far {
    double control; /* what a pass has without any call */
    double calls, events;
    double least, times_least; /* per call */
};

static double busy_clock_ns(const struct channel *channel)
{
    return clock_now_ns() - thread_waited_ns(channel->pid, channel->thread) -
           thread_own_waited_ns();
}

static bool make_pass(struct account *account, const struct figure_so_far *figures,
                      struct pass *pass)
{
    const struct channel *channel = account->worker->channel;
    pid_t thread = channel->thread;
    double bytes = worker_resident_bytes(account->worker);
    double ran_ns = thread_process_ran_ns(channel->pid);
    double started_ns = clock_now_ns();
    double busy_ns = busy_clock_ns(channel);
    if (!account->read(account, pass->calls, pass->events))
        return false;
    busy_ns = thread == channel->thread ? busy_clock_ns(channel) - busy_ns : INFINITY;
    pass->ns = fmin(fmax(busy_ns, thread_process_ran_ns(channel->pid) - ran_ns),
                    clock_now_ns() - started_ns);
    pass->grown_bytes = fmax(worker_resident_bytes(account->worker) - bytes, 0);
    for (int i = 0; i < ACCOUNT_FIGURES; i++)
        pass->events[i] -= fmin(figures[i].control, pass->events[i]);
    return true;
}

static bool take_controls(struct account *account, struct figure_so_far *figures)
{
    double seen[ACCOUNT_FIGURES][CONTROLS];
    for (int control = 0; control < CONTROLS; control++) {
        double events[ACCOUNT_FIGURES];
        if (!account->read(account, 0, events))
            return false;
        for (int i = 0; i < ACCOUNT_FIGURES; i++)
            seen[i][control] = fmax(events[i], 0);
    }
    for (int i = 0; i < ACCOUNT_FIGURES; i++)
        figures[i] = (struct figure_so_far){stats_median(seen[i], CONTROLS), .least = NAN};
    return true;
}

static void add_pass(struct figure_so_far *figure, double calls, double events)
{
    if (isnan(events))
        return;
    figure->calls += calls;
    figure->events += events;
    if (!(events / calls >= figure->least)) {
        figure->least = events / calls;
        figure->times_least = 0;
    }
    figure->times_least += events / calls == figure->least;
}

static double per_call_of(const struct figure_so_far *figure, bool is_exact)
{
    return !is_exact && count_is_whole(figure->least) ? figure->least
                                                      : figure->events / figure->calls;
}

static bool is_settled(const struct figure_so_far *figure, bool is_exact)
{
    double per_call = per_call_of(figure, is_exact);
    return per_call == 0 || (count_is_whole(per_call) && figure->times_least > 1);
}

static bool is_long_enough(const struct pass *pass, double times)
{
    return times * pass->ns >=
           (times * pass->calls < WANTED_CALLS ? LONG_PASS_NS : SHORTEST_PASS_NS);
}

/* Whether a pass that many times as large is within the limits. */
static bool can_afford(const struct account *account, const struct pass *pass, double times,
                       double grown_bytes)
{
    return grown_bytes + times * pass->grown_bytes <= MOST_GROWTH_BYTES &&
           times * pass->calls <= MOST_CALLS &&
           (times == 1 || 4 * times * pass->ns <= account->timeout * NS_PER_SECOND);
}

bool passes_measure(struct account *account, double per_call[ACCOUNT_FIGURES])
{
    struct figure_so_far figures[ACCOUNT_FIGURES];
    if (!take_controls(account, figures))
        return false;
    struct pass pass = {.calls = 1};
    double spent_ns = 0, grown_bytes = 0;
    /* The calls stay a power of two, as buffers are. */
    for (int passes = 0; passes < MOST_PASSES && (passes < 2 || spent_ns < BUDGET_NS);) {
        if (!make_pass(account, figures, &pass))
            return false;
        spent_ns += pass.ns;
        grown_bytes += pass.grown_bytes;
        double times = 1;
        while (passes == 0 && times < LARGEST_GROWTH && !is_long_enough(&pass, times) &&
               can_afford(account, &pass, 2 * times, grown_bytes))
            times *= 2;
        bool is_trial = times > 1;
        bool is_open = is_trial, is_rare = false;
        for (int i = 0; i < ACCOUNT_FIGURES; i++) {
            if (!is_trial || account->is_exact)
                add_pass(&figures[i], pass.calls, pass.events[i]);
            bool is_in_doubt = !is_settled(&figures[i], account->is_exact) &&
                               !(isnan(pass.events[i]) && isnan(figures[i].least));
            is_open |= is_in_doubt;
            is_rare |= is_in_doubt && pass.events[i] < EVENTS_FOR_A_RATE;
        }
        if (!is_open || !can_afford(account, &pass, 1, grown_bytes))
            break;
        passes += !is_trial;
        /* What was seen once in a pass is then sure to come again, even if it grows ever rarer. */
        pass.calls *=
            !is_trial && is_rare && can_afford(account, &pass, 2, grown_bytes) ? 2 : times;
    }
    for (int i = 0; i < ACCOUNT_FIGURES; i++)
        per_call[i] = per_call_of(&figures[i], account->is_exact);
    return true;
}
