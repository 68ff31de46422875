/* How thoroughly a probe is measured. All that depends on what kind of probe it is stands here. */
#ifndef CALLCOST_MEASURE_EFFORT_H
#define CALLCOST_MEASURE_EFFORT_H

#include "catalog/probe.h"
#include "count/effort.h"

struct effort {
    /* Nothing is known of the call. It gets processes of its own, since it may change what others
     * are timed on, and further rounds where its ratio is in doubt. */
    bool is_isolated;
    bool may_hand_over; /* it may sleep, or leave work to other threads, children and timers */
    bool
        is_bare_loop; /* it is known to hold its calls, and to do nothing else, from the first on */
    bool may_keep_memory; /* so its warm-up ends before that runs out */
    bool checks_answer;
    bool diagnoses; /* its row gets sites, and warnings of failures, sleep and page faults */
    bool warms_every_round; /* until it has settled; otherwise only the first does */
    bool replays_warm_up;   /* the first round's, in the later ones */
    double stretch_ns;      /* the shortest part of a warm-up that is judged */
    unsigned stretch_batches;

    /* A round starts with the least batches, and doubles them until its mean is that precise or the
     * most are reached. */
    double batch_ns, helped_batch_ns; /* the second for a call that has helpers */
    unsigned least_batches, most_batches;
    double precision;   /* the standard error, as a share of the mean */
    double trial_calls; /* in the first round at least, to meet rare work */

    const struct watch_effort *watch, *vdso_watch;
};

struct effort effort_of(const struct probe *probe);
/* For a call that was seen to have helpers. */
void effort_allow_for_helpers(struct effort *effort);

#endif
