/* From batches to a round's sample, and from rounds to a result's time. */
#ifndef CALLCOST_MEASURE_TIMING_H
#define CALLCOST_MEASURE_TIMING_H

#include "report/report.h"

/* One timed loop. */
struct batch {
    double calls;
    double wall_ns, cpu_ns; /* around the loop, by the worker's clocks */
    /* From command to reply, seen from outside. All but the first are NAN where unknown. */
    double elapsed_ns, ran_ns, waited_ns, slices;
    /* What the call's own threads ran meanwhile; INFINITY when a child did. To wait for them is
     * part of the call. */
    double helpers_ns;
    bool cannot_sleep; /* a built-in call, or one that was seen to make no system call */
};

/* One probe's batches in one process. Costs are per call, without what others took. */
struct round {
    double low_ns, median_ns; /* the batches' lower quartile and median */
    double mean_ns;
    double blocked_ns; /* the part of the mean spent asleep; NAN without a usable CPU clock */
    double calls;
    double lost_ns; /* in all: time that went to other tasks */
};

struct round round_of(const struct batch *batches, size_t count);

/* The median cost, taken through each batch's ratio to the reference's batch of the same moment. On
 * a CPU whose speed flickers, two medians of their own may fall on different speeds. */
double paired_median_ns(const struct batch *batches, size_t count, const struct batch *references,
                        size_t reference_count);

/* Whether many batches cost well below the mean, because they miss some rare work. */
bool hides_rare_work(const struct round *round);
/* Stricter than the opposite: whether three batches in four are close to the mean, or above. */
bool batches_agree(const struct round *round);

/* Sets the result's time, and warns of `spread` and `uneven`. Where no length of batch evened out
 * the rare work, `uneven_mean_ns` is the mean seen while trying; otherwise 0. */
void timing_conclude(struct result *result, const struct round *rounds, size_t count,
                     bool has_rare_work, double uneven_mean_ns);

/* The ratio of two results' samples, round by round. NULL unless both were timed. */
struct ratio *timing_ratio(const struct result *result, const struct result *reference);

#endif
