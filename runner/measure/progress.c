#include "measure/progress.h"

#include <math.h>

/* Work of this usual length counts as much as all that was assumed before it. */
#define PRIOR_SECONDS 1.0
#define WARMUP_CALLS_OF_A_JIT 20000.0

double stage_seconds(enum stage stage, const struct probe *probe)
{
    enum { NATIVE, GUEST, ISOLATED, USERS, KINDS };
    /* On a quiet machine of 2 CPUs, with what a runtime that compiles as it goes takes on top. */
    static const struct {
        double seconds, for_jit;
    } usual[STAGES][KINDS] = {
        [STAGE_VDSO] = {{0.002, 0}, {0.02, 0.05}, {0.06, 0.1}, {0.4, 0.5}},
        [STAGE_COUNT] = {{0.005, 0}, {0.04, 0.15}, {0.2, 0.4}, {1.2, 2}},
        [STAGE_FIRST_ROUND] = {{0.002, 0}, {0.02, 0.2}, {0.15, 0.5}, {0.7, 1.5}},
        [STAGE_ROUND] = {{0.001, 0}, {0.005, 0.07}, {0.1, 0.4}, {0.15, 0.8}},
        [STAGE_DETAIL] = {{0.1, 0}, {0.3, 0.5}, {0.3, 0.5}, {0.5, 0.5}},
        [STAGE_SCALE] = {{1, 0}, {1, 0.5}, {1, 0.5}, {1, 0.5}},
    };
    int kind = probe->users                                ? USERS
               : probe->topic && probe->topic->is_isolated ? ISOLATED
               : probe->program->is_native                 ? NATIVE
                                                           : GUEST;
    double jit = fmin(1, probe->program->warmup_calls / WARMUP_CALLS_OF_A_JIT);
    return usual[stage][kind].seconds + jit * usual[stage][kind].for_jit;
}

/* The geometric mean over the stages that have begun, so that one slow stage doesn't decide it. */
static double common_pace(const struct progress *progress)
{
    double sum = 0, weights = 0;
    for (enum stage stage = 0; stage < STAGES; stage++) {
        double spent = progress->spent[stage], done = progress->done[stage];
        double weight = fmax(spent, done) / (fmax(spent, done) + PRIOR_SECONDS);
        if (spent > 0 && done > 0) {
            sum += weight * log(spent / done);
            weights += weight;
        }
    }
    return exp(sum / fmax(1, weights));
}

static double seconds_left(const struct progress *progress)
{
    double common = common_pace(progress), left = 0;
    for (enum stage stage = 0; stage < STAGES; stage++) {
        /* Until a stage has shown its own pace, it is taken to have that of the others. */
        double pace = (progress->spent[stage] + PRIOR_SECONDS * common) /
                      (progress->done[stage] + PRIOR_SECONDS);
        left += pace * fmax(0, progress->planned[stage] - progress->done[stage]);
    }
    return left;
}

double progress_begin(struct progress *progress, enum stage stage, double usual, double now)
{
    if (progress->began > 0) {
        progress->spent[progress->stage] += now - progress->began;
        progress->done[progress->stage] += progress->usual;
    }
    /* What an earlier stage has not done by now was given up. */
    for (enum stage earlier = 0; earlier < stage; earlier++)
        progress->planned[earlier] = progress->done[earlier];
    progress->stage = stage;
    progress->usual = usual;
    progress->began = now;
    return seconds_left(progress);
}

void progress_grant(struct progress *progress, double usual, unsigned round, unsigned most_rounds)
{
    /* Some doubts end with the next round, and some never do. */
    const double share_needed = 0.5;
    if (round != progress->granted_round)
        progress->planned[STAGE_ROUND] = progress->done[STAGE_ROUND] + progress->usual;
    progress->granted_round = round;
    progress->planned[STAGE_ROUND] += usual * fmax(1, share_needed * (most_rounds - round));
}
