/* What a call does now and then, it does in every pass that is long enough. What the machine or the
 * runtime adds to an account is missing from some. */
#include "measure/detail/passes.h"

#include "base/clock.h"
#include "measure/stages.h"
#include "report/counts.h"
#include "report/stats.h"

#include <math.h>

enum { CONTROLS = 7, LEAST_PASSES = 3, MOST_PASSES = 6, LARGEST_GROWTH = 8 };
enum { WANTED_CALLS = 1 << 13, MOST_CALLS = 1 << 28, MOST_NOISE = 64 };

#define SHORTEST_PASS_NS (40 * NS_PER_MS)
#define LONG_PASS_NS (400 * NS_PER_MS) /* which needs no more calls */
#define BUDGET_NS NS_PER_SECOND /* after which a figure in doubt gets only the least passes */

struct pass {
    double calls, events[ACCOUNT_FIGURES];
    double ns; /* without waiting for a CPU */
    double grown_bytes, grown_in_all;
};

struct figure_so_far {
    double control; /* what a pass has without any call */
    double calls, events;
    double least, times_least; /* per call */
    double times_seen, calls_since, calls_of_least;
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
    pass->grown_in_all += pass->grown_bytes;
    for (int i = 0; i < ACCOUNT_FIGURES; i++) {
        pass->events[i] -= fmin(figures[i].control, pass->events[i]);
        double to_whole = round(pass->events[i] / pass->calls) * pass->calls - pass->events[i];
        if (to_whole > 0 && to_whole <= account->may_lack[i])
            pass->events[i] += to_whole;
    }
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
    figure->calls += calls;
    figure->events += events;
    figure->times_seen += events > 0;
    figure->calls_since = events > 0 ? 0 : figure->calls_since + calls;
    if (!(events / calls >= figure->least)) {
        figure->least = events / calls;
        figure->times_least = 0;
        figure->calls_of_least = calls;
    }
    figure->times_least += events / calls == figure->least;
}

/* Events that some pass lacks are a runtime's first work only once they have stayed away for twice
 * as long as they took. */
static bool may_recur(const struct figure_so_far *figure, const struct account *account)
{
    return account->noise == NOISE_AT_FIRST && figure->least == 0 &&
           figure->calls_since < 2 * (figure->calls - figure->calls_since);
}

/* None is said only of a watch that ends without any. */
static bool is_all_the_calls(const struct figure_so_far *figure, const struct account *account)
{
    bool recurs = account->noise == NOISE_BY_ACCIDENT && figure->times_seen > 1;
    return account->noise == NO_NOISE || !count_is_whole(figure->least) ||
           (figure->least == 0 && (recurs || figure->calls_since == 0)) ||
           may_recur(figure, account);
}

static struct accounted conclude(const struct figure_so_far *figure, const struct account *account)
{
    double mean = figure->events / figure->calls;
    if (isnan(mean))
        return (struct accounted){NAN, NAN};
    if (is_all_the_calls(figure, account))
        return (struct accounted){mean, figure->calls};
    return (struct accounted){figure->least,
                              figure->least == 0 ? figure->calls_since : figure->calls};
}

/* Whether another pass could tell more. */
static bool is_in_doubt(const struct figure_so_far *figure, const struct account *account)
{
    double per_call = conclude(figure, account).per_call;
    bool is_brief = figure->calls < WANTED_CALLS &&
                    (account->noise == NO_NOISE || account->noise == NOISE_AT_FIRST);
    if (per_call >= 0 && is_brief)
        return true;
    if (per_call == 0)
        return account->noise == NOISE_BY_ACCIDENT && figure->times_seen > 0;
    return per_call > 0 && !(count_is_whole(per_call) && figure->times_least > 1);
}

/* While passes go on for the other figure, a runtime's few events don't unsettle this one. */
static bool has_no_use_for(const struct figure_so_far *figure, const struct account *account,
                           double events)
{
    bool has_runtime = account->noise == NOISE_AT_FIRST || account->noise == NOISE_BY_TIME;
    return has_runtime && conclude(figure, account).per_call == 0 &&
           !is_in_doubt(figure, account) && events < MOST_NOISE;
}

/* Whether a pass that many times as large is within the limits. */
static bool can_afford(const struct account *account, const struct pass *pass, double times)
{
    return pass->grown_in_all + times * pass->grown_bytes <= MOST_GROWTH_BYTES &&
           times * pass->calls <= MOST_CALLS &&
           (times == 1 || 4 * times * pass->ns <= account->timeout * NS_PER_SECOND);
}

/* How many times as large the next pass has to be; 1 once they are long enough. The calls stay a
 * power of two, as buffers are. They are as many as all before them, so that a list which keeps
 * growing has to grow in every pass. */
static double growth_after(const struct account *account, const struct pass *pass)
{
    /* Rare work that faults or sleeps mostly shows in a system call, which counting has seen. */
    double period = account->counted ? count_longest_period(&account->counted->by_name) : 0;
    double wanted = fmax(fmax(WANTED_CALLS, account->job->warming.calls), 2 * period);
    double times = 1;
    while (times < LARGEST_GROWTH && can_afford(account, pass, 2 * times) &&
           times * pass->ns < (times * pass->calls < wanted ? LONG_PASS_NS : SHORTEST_PASS_NS))
        times *= 2;
    return times;
}

bool passes_measure(struct account *account, struct accounted found[ACCOUNT_FIGURES])
{
    struct figure_so_far figures[ACCOUNT_FIGURES];
    if (!take_controls(account, figures))
        return false;
    bool is_exact = account->noise == NO_NOISE;
    struct pass pass = {.calls = 1};
    double spent_ns = 0;
    for (int passes = 0; passes < LEAST_PASSES || (passes < MOST_PASSES && spent_ns < BUDGET_NS) ||
                         (passes < 2 * MOST_PASSES &&
                          (may_recur(&figures[0], account) || may_recur(&figures[1], account)));) {
        if (!make_pass(account, figures, &pass))
            return false;
        spent_ns += pass.ns;
        bool is_told = !isnan(fmin(pass.events[0], pass.events[1]));
        double times = passes == 0 && is_told ? growth_after(account, &pass) : 1;
        bool is_trial = times > 1, goes_on = is_trial, doubles = false;
        for (int i = 0; i < ACCOUNT_FIGURES; i++) {
            if (is_trial ? is_exact : !has_no_use_for(&figures[i], account, pass.events[i]))
                add_pass(&figures[i], pass.calls, pass.events[i]);
            if (!is_trial && is_in_doubt(&figures[i], account)) {
                goes_on = true;
                /* A longer pass would only be more sure to have an accident. */
                bool may_be_noise = account->noise == NOISE_BY_TIME && pass.events[i] < MOST_NOISE;
                doubles |= !may_be_noise && !count_is_whole(figures[i].least);
            }
        }
        if (!goes_on || !can_afford(account, &pass, 1))
            break;
        passes += !is_trial;
        pass.calls *= doubles && can_afford(account, &pass, 2) ? 2 : times;
    }
    for (int i = 0; i < ACCOUNT_FIGURES; i++) {
        found[i] = conclude(&figures[i], account);
        account->least[i] = (struct accounted){figures[i].least, figures[i].calls_of_least};
    }
    return true;
}
