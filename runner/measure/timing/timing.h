/* From batches to a round's sample, and from rounds to a result's time. */
#ifndef CALLCOST_MEASURE_TIMING_TIMING_H
#define CALLCOST_MEASURE_TIMING_TIMING_H

#include "report/report.h"

/* Other tasks are in the way once they take this share of the time that the batches take. */
#define CONTENTION_SHARE 0.2

/* Shorter delays are the protocol's own; a competitor takes a whole time slice. */
#define LEAST_LOSS_NS 200e3

/* One timed loop. */
struct batch {
    double calls;
    double wall_ns, cpu_ns; /* around the loop, by the worker's clocks */
    bool has_before;
    double inside_ns; /* with that, the part of the wall time that was within the calls */
    /* From command to reply, seen from outside. All but the first are NAN where unknown. */
    double elapsed_ns, ran_ns, waited_ns, slices;
    /* What the call's own threads ran meanwhile; INFINITY when a child did. To wait for them is
     * part of the call. */
    double helpers_ns;
    /* What the calls left behind: the part of the wall time in which the event loop did it, and the
     * time that helpers took after that. */
    double event_loop_ns, left_ns;
    bool cannot_sleep; /* a built-in call, or one that was seen to make no system call */
};

/* One probe's batches in one process. Costs are per call, without what others took. */
struct round {
    double mean_ns;
    double error;      /* the mean's standard error, as a share of it; NAN for one batch */
    double typical_ns; /* the median of the means of the round's parts, which no accident moves */
    double low_ns;     /* the batches' lower quartile */
    double blocked_ns; /* the part of the mean spent asleep; NAN where that can't be told */
    double left_ns;    /* what comes after a call has returned; with `before`, not in the mean */
    double loop_ns, loop_low_ns; /* the mean and the quartile with `before`, which budgets go by */
    double calls;
    double lost_ns; /* in all: the calls' share of the time that went to other tasks */
};

struct round round_of(const struct batch *batches, size_t count);

/* The typical cost, taken through each part's ratio to the reference's part of the same moment. On
 * a CPU whose speed flickers, two medians of their own may fall on different speeds. */
double paired_typical_ns(const struct batch *batches, size_t count, const struct batch *references,
                         size_t reference_count);

/* Whether in most rounds (struct round) the mean is above the typical cost by more than the
 * precision, because rare work misses most parts. */
bool timing_needs_means(const GArray *rounds, double precision);
/* A double for each round: its mean, or its typical cost. */
GArray *timing_samples(const GArray *rounds, bool means);

/* How many times as large the high doubles are as the low ones, but for a few at each end. */
double timing_spread(const GArray *values);

/* Sets the result's time, and warns of `spread` and `uneven`. `speed_spread` is the CPU's own. */
void timing_conclude(struct result *result, const GArray *rounds, bool means, double precision,
                     double speed_spread);

#endif
