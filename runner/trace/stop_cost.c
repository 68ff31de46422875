#include "trace/stop_cost.h"

#include "base/clock.h"

#include <glib.h>
#include <math.h>

/* Holds are told apart from 1 to 64 µs. */
enum { STEPS_PER_DOUBLING = 2, LONGEST_STEP = 6 * STEPS_PER_DOUBLING };
/* The cost jumps from one level to another, so only the latest blanks tell. Their scatter evens out
 * over a site's system calls. */
enum { BLANKS_AVERAGED = 2, STALE_AFTER_BLANKS = 32 };
/* The more that they scatter, the more of them are needed. */
enum { FEWEST_STOPS_PER_BLANK = 8, MOST_STOPS_PER_BLANK = 32, SCATTER_AVERAGED = 32 };
#define SMALL_SCATTER_NS NS_PER_US
/* One that takes longer has met an interrupt or the hypervisor, which would spoil the next ones. */
#define LONGEST_BLANK_NS (25 * NS_PER_US)

struct step {
    double ran_ns;
    unsigned blanks, latest; /* how many are in that mean, and the number of the last one */
    unsigned asked;
};

struct stop_cost {
    GRand *random;
    unsigned blanks;
    double scatter_ns, next_scatter_ns;
    struct step steps[LONGEST_STEP + 1];
};

struct stop_cost *stop_cost_new(void)
{
    struct stop_cost *cost = g_new0(struct stop_cost, 1);
    cost->random = g_rand_new_with_seed(1);
    return cost;
}

void stop_cost_free(struct stop_cost *cost)
{
    g_rand_free(cost->random);
    g_free(cost);
}

static int step_of(double hold_ns)
{
    return (int)fmin(STEPS_PER_DOUBLING * log2(fmax(hold_ns / NS_PER_US, 1)), LONGEST_STEP);
}

static bool is_stale(const struct stop_cost *cost, const struct step *step)
{
    return cost->blanks - step->latest > STALE_AFTER_BLANKS;
}

void stop_cost_add(struct stop_cost *cost, double hold_ns, double ran_ns)
{
    struct step *step = &cost->steps[step_of(hold_ns)];
    double change_ns = fmin(ran_ns, LONGEST_BLANK_NS) - step->ran_ns;
    if (step->blanks > 0)
        cost->next_scatter_ns += fabs(change_ns) / SCATTER_AVERAGED;
    step->blanks = is_stale(cost, step) ? 1 : MIN(step->blanks + 1, BLANKS_AVERAGED);
    step->ran_ns += change_ns / step->blanks;
    step->latest = ++cost->blanks;
    /* Not after each blank, or a long one would be replaced sooner than a short one. */
    if (cost->blanks % SCATTER_AVERAGED == 0) {
        cost->scatter_ns = cost->next_scatter_ns;
        cost->next_scatter_ns = 0;
    }
}

double stop_cost_ns(const struct stop_cost *cost, double hold_ns)
{
    int own = step_of(hold_ns);
    for (int distance = 0; distance <= LONGEST_STEP; distance++) {
        const struct step *shorter = &cost->steps[MAX(own - distance, 0)];
        const struct step *longer = &cost->steps[MIN(own + distance, LONGEST_STEP)];
        if (shorter->blanks || longer->blanks)
            return (shorter->blanks > longer->blanks ? shorter : longer)->ran_ns;
    }
    return 0;
}

bool stop_cost_is_due(struct stop_cost *cost, double hold_ns)
{
    struct step *step = &cost->steps[step_of(hold_ns)];
    if (is_stale(cost, step))
        step->asked = 0;
    double stops =
        MOST_STOPS_PER_BLANK * SMALL_SCATTER_NS / fmax(cost->scatter_ns, SMALL_SCATTER_NS);
    unsigned one_in = MIN(step->asked + 1, MAX((unsigned)stops, FEWEST_STOPS_PER_BLANK));
    bool is_due = g_rand_int(cost->random) % one_in == 0;
    step->asked += is_due;
    return is_due;
}

double stop_cost_like_hold_ns(double hold_ns)
{
    return fmin(hold_ns, exp2((double)LONGEST_STEP / STEPS_PER_DOUBLING) * NS_PER_US);
}
