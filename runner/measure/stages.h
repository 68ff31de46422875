/* The stages of measuring, and what they share. Each stage skips jobs that are no longer live. */
#ifndef CALLCOST_MEASURE_STAGES_H
#define CALLCOST_MEASURE_STAGES_H

#include "measure/measure.h"
#include "measure/progress.h"
#include "measure/worker.h"

/* A call that keeps its memory is warmed, and then timed, only until it has taken this much. */
#define MOST_GROWTH_BYTES (256.0 * (1 << 20))
/* A slower call runs loops of its own, and is warm before its runtime's number of calls. */
#define SLOW_CALL_NS 50e3
/* A smaller fall in a call's cost, or a smaller part of it spent on getting warm, is no change. */
#define SLIGHT_SHARE 0.03

struct run {
    const struct plan *plan;
    struct report *report;
    enum observer_kind observer; /* one that passed its own check */
    char *why_no_ptrace;         /* set unless that is OBSERVER_PTRACE */
    GHashTable *rehearsed;       /* struct program * */
    double own_ns, lost_ns;      /* in the timed batches: the calls' time, and other tasks' */
    double speed_spread;         /* of the yardstick over the rounds, as timing_spread() has it */
    GArray *spares;              /* while timing: workers that were started for later rounds */
    struct progress progress;
};

/* One of the plan's CPUs, or NO_CPU where it has none. */
int run_cpu(const struct run *run, unsigned index);

/* How to start a job's worker: for timing, or for watching. */
struct launch run_launch(const struct run *run, const struct job *job, bool counting);

/* Adds all the work that a job will take to the estimate of the time. */
void run_plan_stages(struct run *run, const struct job *job);
/* These tell the user that a piece of work on a job begins. */
void run_progress(struct run *run, enum stage stage, const struct job *job);
void run_progress_in_round(struct run *run, struct job *job, unsigned round);

/* choice.c: finds a way to observe that counts a known call rightly. */
void choose_observer(struct run *run);

/* counting.c: counts with the vDSO hidden. The jobs are of one CPU. */
void count_vdso_calls(struct run *run, GPtrArray *jobs);
/* Then counts in a fresh process, where the first call is really the first. */
void count_syscalls(struct run *run, struct job *job);

/* rounds.c: gives the round to each job that is to have it. All are of one CPU. */
void time_round(struct run *run, GPtrArray *jobs, unsigned number);

/* spares.c: a fresh worker for the round, started now or together with an earlier round's. */
struct worker *open_for_round(struct run *run, struct job *job, unsigned round);
GArray *spares_new(void);
void spares_free(GArray *spares);

/* settle.c: warms a call until it is as fast as it gets, and gives the last stretch. */
bool settle(struct worker *worker, struct job *job, struct round *stretch);
/* Readies a freshly loaded probe for its batches, and the first time sets its pace. */
bool warm_up(struct worker *worker, struct job *job);
/* The same for one whose replay, if it has any, has just been finished. */
bool warm_up_after_replay(struct worker *worker, struct job *job);
/* For --calls: times the one batch without a warm-up, and notes if it was still being compiled. */
bool time_cold(struct worker *worker, struct job *job, struct batch *batch);
/* Warms it again if it has become cold. */
bool stay_settled(struct worker *worker, struct job *job);

/* pace.c: takes the last stretch of the first warm-up. */
bool pace_first_round(struct worker *worker, struct job *job, const struct round *last);
/* Of one call in the batch, without what other tasks took. */
double batch_cost_ns(const struct batch *batch);
/* Towards the wanted length, but never in one leap: one cheap batch proves little. */
double batch_next_size(const struct batch *batch, double batch_ns);
/* Whether the budget allows as many batches again. */
bool round_has_room(const struct job *job, const struct round *round);
/* Has the next round begin with what this one turned out to need. */
void pace_next_round(struct job *job, const struct round *round);

/* ratios.c: sets `takes_means`. The user's calls that are compared get the same kind of sample, or
 * the two kinds would pass for a difference. */
void choose_samples(GPtrArray *jobs);
/* NULL unless both were timed. */
struct ratio *ratio_between(const struct run *run, const struct job *job,
                            const struct job *reference);
/* Gives the round of this number to the calls that can't yet be told from their reference, nor
 * shown to be like it. Returns whether there are any. */
bool grant_round(struct run *run, GPtrArray *jobs, unsigned number);

/* answers.c: checks, once, that the probe did the real thing, and tries `fork` on its answer. */
void check_answer(const struct run *run, struct worker *worker, struct job *job);

/* stale.c: changes the world under a running worker, and compares with a fresh one. */
void test_staleness(struct run *run, struct job *job);

/* detail.c */
void measure_detail(struct run *run, struct job *job);

/* allocations.c: a part of the detail. */
void measure_allocations(struct run *run, struct job *job);

/* faults.c: makes a few more calls in a worker that is done, and sets `may_fault`. */
void glance_at_faults(struct worker *worker, struct job *job);
/* A timed worker is warm, so its heap's first pages don't pass for the call's faults. But --calls
 * allows it no call beyond that number. */
static inline bool glances_in_first_round(const struct plan *plan)
{
    return !plan->no_time && plan->calls == 0;
}
/* For a job that has a detail or may fault: warns if most calls do, and adds to the detail. */
void measure_faults(struct run *run, struct job *job);

/* copies.c */
/* Optional, beforehand: the C library stays slower in a process that has had threads. */
void measure_one_copy(struct run *run, struct job *job);
void measure_copies(struct run *run, struct job *job);

#endif
