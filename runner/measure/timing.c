#include "measure/timing.h"

#include "report/stats.h"

#include <math.h>

#define RARE_WORK_FACTOR 1.1
/* Across rounds the bars are higher: there is no second look to rule out an interrupt. */
#define UNEVEN_FACTOR 1.25
#define POOLED_UNEVEN_FACTOR 2.0
#define SPREAD_FACTOR 1.35
/* Shorter delays are the protocol's own; a competitor takes a whole time slice. */
#define LEAST_LOSS_NS 200e3

static double off_cpu_ns(const struct batch *batch)
{
    return fmax(0, batch->wall_ns - batch->cpu_ns);
}

static double waited_for_others_ns(const struct batch *batch)
{
    return batch->waited_ns - fmin(batch->helpers_ns, batch->waited_ns);
}

/* A thread is off its CPU because it sleeps, or because something else has the CPU. */
static double blocked_ns(const struct batch *batch, bool usually_sleeps)
{
    if (isnan(batch->slices)) /* no account: a competitor meets only some batches */
        return usually_sleeps && !batch->cannot_sleep ? off_cpu_ns(batch) : 0;
    if (batch->slices <= 1) /* it was never switched out, so the hypervisor had the CPU */
        return 0;
    /* Some of the wait may have come before the loop, and is then no part of its time. */
    double outside_ns = usually_sleeps ? fmax(0, batch->elapsed_ns - batch->wall_ns) : 0;
    return fmax(0, off_cpu_ns(batch) - fmax(0, waited_for_others_ns(batch) - outside_ns));
}

static double lost_ns(const struct batch *batch, double blocked)
{
    double lost =
        batch->elapsed_ns - (isnan(batch->ran_ns) ? batch->cpu_ns : batch->ran_ns) - blocked;
    return lost > LEAST_LOSS_NS ? lost : 0;
}

struct round round_of(const struct batch *batches, size_t count)
{
    size_t asleep = 0;
    bool cpu_clock_works = true; /* gVisor's moves only in ticks of 10 ms */
    for (size_t i = 0; i < count; i++) {
        double unexplained_ns =
            off_cpu_ns(&batches[i]) - fmax(waited_for_others_ns(&batches[i]), 0);
        asleep += unexplained_ns > 0.2 * batches[i].wall_ns;
        cpu_clock_works &= batches[i].cpu_ns > 0;
    }
    struct round round = {.blocked_ns = cpu_clock_works ? 0 : NAN};
    g_autofree double *costs = g_new(double, count);
    for (size_t i = 0; i < count; i++) {
        const struct batch *batch = &batches[i];
        double own_ns = batch->wall_ns;
        if (cpu_clock_works) {
            double blocked = blocked_ns(batch, 2 * asleep > count);
            own_ns -= off_cpu_ns(batch) - blocked;
            round.blocked_ns += blocked;
            round.lost_ns += lost_ns(batch, blocked);
        }
        costs[i] = own_ns / batch->calls;
        round.mean_ns += own_ns;
        round.calls += batch->calls;
    }
    round.mean_ns /= round.calls;
    round.blocked_ns /= round.calls;
    round.low_ns = stats_quantile(costs, count, 0.25);
    round.median_ns = stats_median(costs, count);
    return round;
}

double paired_median_ns(const struct batch *batches, size_t count, const struct batch *references,
                        size_t reference_count)
{
    g_autofree double *ratios = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        ratios[i] = round_of(&batches[i], 1).mean_ns /
                    round_of(&references[i * reference_count / count], 1).mean_ns;
    return stats_median(ratios, count) * round_of(references, reference_count).median_ns;
}

bool hides_rare_work(const struct round *round)
{
    return round->mean_ns > RARE_WORK_FACTOR * round->median_ns ||
           round->mean_ns > 1.5 * round->low_ns;
}

bool batches_agree(const struct round *round)
{
    return round->mean_ns <= RARE_WORK_FACTOR * round->low_ns;
}

static bool most_rounds_are_uneven(const struct round *rounds, size_t count)
{
    size_t uneven = 0;
    for (size_t i = 0; i < count; i++)
        uneven += rounds[i].mean_ns > UNEVEN_FACTOR * rounds[i].median_ns;
    return count >= 3 && 3 * uneven > 2 * count;
}

/* The mean of all rounds but the worst, which one accident can't raise. */
static double pooled_mean_ns(const struct round *rounds, size_t count)
{
    double sum = 0;
    double worst = 0;
    for (size_t i = 0; i < count; i++) {
        sum += rounds[i].mean_ns;
        worst = fmax(worst, rounds[i].mean_ns);
    }
    return (sum - worst) / (double)(count - 1);
}

static void warn_of_spread(struct result *result)
{
    const struct timing *time = result->time;
    const double *samples = (const double *)time->samples_ns->data;
    /* One round in seven may stray to either side without moving the median. */
    double low = stats_quantile(samples, time->samples_ns->len, 1.0 / 6);
    double high = stats_quantile(samples, time->samples_ns->len, 5.0 / 6);
    if (high <= SPREAD_FACTOR * low || high - low < 1)
        return;
    g_autofree char *message = g_strdup_printf(
        "the slowest round took %.1f times as long as the fastest", time->max_ns / time->min_ns);
    warnings_add(result->warnings, "spread", message,
                 "stop other work on the machine, or use more --rounds");
}

void timing_conclude(struct result *result, const struct round *rounds, size_t count,
                     bool has_rare_work, double uneven_mean_ns)
{
    bool uneven = uneven_mean_ns > 0 || (!has_rare_work && most_rounds_are_uneven(rounds, count));
    struct timing *time = result_new_time(result);
    g_autofree double *blocked_shares = g_new(double, count);
    bool blocked_known = true;
    for (size_t i = 0; i < count; i++) {
        double sample = has_rare_work || uneven ? rounds[i].mean_ns : rounds[i].median_ns;
        g_array_append_val(time->samples_ns, sample);
        time->min_ns = fmin(time->min_ns, sample);
        time->max_ns = fmax(time->max_ns, sample);
        blocked_shares[i] = rounds[i].blocked_ns > 0 ? rounds[i].blocked_ns / rounds[i].mean_ns : 0;
        blocked_known &= !isnan(rounds[i].blocked_ns);
    }
    time->median_ns = stats_median((const double *)time->samples_ns->data, count);
    time->calls = rounds[count - 1].calls;
    if (blocked_known) {
        time->blocked_ns = time->median_ns * stats_median(blocked_shares, count);
        time->cpu_ns = time->median_ns - time->blocked_ns;
    }

    warn_of_spread(result);
    double pooled = count >= 3 ? pooled_mean_ns(rounds, count) : time->median_ns;
    if (uneven || pooled > POOLED_UNEVEN_FACTOR * time->median_ns) {
        /* Short rounds may all have missed the rare work. */
        double mean_ns = fmax(pooled, time->median_ns);
        mean_ns = uneven_mean_ns > POOLED_UNEVEN_FACTOR * mean_ns ? uneven_mean_ns : mean_ns;
        g_autofree char *message = g_strdup_printf(
            "a few calls cost far more than the rest, too rarely to average out; the mean is "
            "about %.*f ns",
            mean_ns < 100, mean_ns);
        warnings_add(result->warnings, "uneven", message,
                     "use --calls N with N large enough to hold many of the slow calls");
    }
}

struct ratio *timing_ratio(const struct result *result, const struct result *reference)
{
    if (!result->time || !reference->time || reference->time->min_ns <= 0)
        return NULL;
    const GArray *samples = result->time->samples_ns;
    g_autofree double *ratios = g_new(double, samples->len);
    for (guint i = 0; i < samples->len; i++)
        ratios[i] = g_array_index(samples, double, i) /
                    g_array_index(reference->time->samples_ns, double, i);
    struct ratio *ratio = ratio_new(reference->id, NO_CPU);
    ratio->median = stats_median(ratios, samples->len);
    if (!warnings_find(result->warnings, "unsettled") &&
        !warnings_find(reference->warnings, "unsettled"))
        stats_median_interval(ratios, samples->len, &ratio->low, &ratio->high);
    return ratio;
}
