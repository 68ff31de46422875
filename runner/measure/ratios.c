/* Ratios between probes, and the further rounds that a doubtful one gets. */
#include "measure/ratios.h"

#include "measure/conditions.h"
#include "report/stats.h"

#include <math.h>

/* An interval this close to 1 leaves no room for a difference of 5%. */
#define NEGLIGIBLE 0.04
/* The chance that an interval misses. Rounds that go on until it excludes 1 give chance many tries,
 * so then each must be a poor one. */
#define USUAL_MISS 0.05
#define REPEATED_MISS 0.001

static struct job *first_rival(struct job *job)
{
    while (job_is_versus(job) ||
           (job->effort.is_isolated && job->reference && job->reference->effort.is_isolated))
        job = job->reference;
    return job;
}

void choose_samples(GPtrArray *jobs)
{
    for (guint i = 0; i < jobs->len; i++)
        ((struct job *)jobs->pdata[i])->takes_means = false;
    for (guint i = 0; i < jobs->len; i++) {
        struct job *job = jobs->pdata[i];
        first_rival(job)->takes_means |= timing_needs_means(job->rounds, job->effort.precision);
    }
    for (guint i = 0; i < jobs->len; i++)
        ((struct job *)jobs->pdata[i])->takes_means = first_rival(jobs->pdata[i])->takes_means;
}

/* Round by round; NULL unless both have times. The caller frees them. */
static double *ratios_of(const struct job *job, const struct job *reference, size_t *count)
{
    *count = MIN(job->rounds->len, reference->rounds->len);
    if (!job_is_live(job) || !job_is_live(reference) || *count == 0)
        return NULL;
    g_autoptr(GArray) ours = timing_samples(job->rounds, job->takes_means);
    g_autoptr(GArray) theirs = timing_samples(reference->rounds, reference->takes_means);
    g_autofree double *ratios = g_new(double, *count);
    for (size_t i = 0; i < *count; i++) {
        if (g_array_index(theirs, double, i) <= 0)
            return NULL;
        ratios[i] = g_array_index(ours, double, i) / g_array_index(theirs, double, i);
    }
    return g_steal_pointer(&ratios);
}

struct ratio ratio_of_rounds(const double *ratios, size_t count, unsigned planned)
{
    struct ratio ratio = {.to_cpu = NO_CPU, .median = stats_median(ratios, count)};
    stats_median_interval(ratios, count, count > planned ? REPEATED_MISS : USUAL_MISS, &ratio.low,
                          &ratio.high);
    return ratio;
}

struct ratio *ratio_between(const struct run *run, const struct job *job,
                            const struct job *reference)
{
    size_t count = 0;
    g_autofree double *ratios = ratios_of(job, reference, &count);
    if (!ratios)
        return NULL;
    struct ratio *ratio = g_new(struct ratio, 1);
    *ratio = ratio_of_rounds(ratios, count, run->plan->rounds);
    ratio->to = g_strdup(reference->result->id);
    if (!job_has_settled(job) || !job_has_settled(reference))
        ratio->low = ratio->high = NAN;
    return ratio;
}

void versus_take_ratio(struct versus *versus, struct ratio ratio)
{
    versus->median = ratio.median;
    versus->low = ratio.low;
    versus->high = ratio.high;
}

void ratio_for_versus(const struct run *run, const struct job *job)
{
    g_autofree struct ratio *ratio = ratio_between(run, job, job->reference);
    if (!ratio)
        return;
    versus_take_ratio(job->result->versus, *ratio);
    g_free(ratio->to);
}

bool ratios_are_in_doubt(const double *ratios, size_t count, unsigned planned)
{
    struct ratio ratio = ratio_of_rounds(ratios, count, planned);
    if (!ratio_shows_difference(&ratio)) {
        size_t above = 0;
        for (size_t i = 0; i < count; i++)
            above += ratios[i] > 1;
        bool could_yet =
            MIN(above, count - above) < stats_interval_rank(MOST_ROUNDS, REPEATED_MISS);
        return could_yet && (ratio.low < 1 - NEGLIGIBLE || ratio.high > 1 + NEGLIGIBLE);
    }
    /* Chance doesn't put all rounds further from 1 than they are from each other. */
    bool is_plain = fmin(fabs(log(ratio.low)), fabs(log(ratio.high))) > log(ratio.high / ratio.low);
    return !is_plain && stats_interval_rank(count, REPEATED_MISS) == 0;
}

static bool is_in_doubt(const struct run *run, const struct job *job)
{
    size_t count = 0;
    g_autofree double *ratios = ratios_of(job, job->reference, &count);
    return ratios && job_has_settled(job) && job_has_settled(job->reference) &&
           ratios_are_in_doubt(ratios, count, run->plan->rounds);
}

bool grant_round(struct run *run, GPtrArray *jobs, unsigned number)
{
    bool granted = false, may_add = !run->plan->has_rounds && !run->plan->calls;
    for (guint i = 0; i < jobs->len && may_add && number < MOST_ROUNDS; i++) {
        struct job *job = jobs->pdata[i];
        if (!(job->effort.diagnoses || job_is_versus(job)) || !job->reference ||
            job->probe->condition.is_baseline || job->rounds->len != number ||
            job->reference->rounds->len != number || !is_in_doubt(run, job))
            continue;
        job->last_round = job->reference->last_round = number;
        progress_grant(&run->progress, stage_seconds(STAGE_ROUND, job->probe), number, MOST_ROUNDS);
        granted = true;
    }
    return granted;
}
