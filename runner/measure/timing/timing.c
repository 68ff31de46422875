#include "measure/timing/timing.h"

#include "measure/timing/inside.h"
#include "report/figure.h"
#include "report/stats.h"

#include <math.h>

enum { PARTS = 8 }; /* of a round */

#define SPREAD_FACTOR 1.35
/* Of the calls' time: with more that may or may not be sleep, the two are not told apart. */
#define MOST_DOUBT 0.02
/* Of a call's time: less that comes after its return is not worth telling. */
#define LEAST_LEFT_SHARE 0.05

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
        return usually_sleeps && (batch->has_before || !batch->cannot_sleep) ? off_cpu_ns(batch)
                                                                             : 0;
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

/* From the differences between neighbours, in which a slow drift has no part. */
static double standard_error(const double *costs, size_t count)
{
    double squares = 0;
    for (size_t i = 1; i < count; i++)
        squares += pow(costs[i] - costs[i - 1], 2);
    return sqrt(squares / (2 * (double)(count - 1)) / (double)count);
}

static double median_of_parts(const double *costs, size_t count)
{
    double means[PARTS] = {0};
    size_t parts = MIN(count, PARTS);
    for (size_t part = 0; part < parts; part++) {
        size_t first = part * count / parts, end = (part + 1) * count / parts;
        for (size_t i = first; i < end; i++)
            means[part] += costs[i] / (double)(end - first);
    }
    return stats_median(means, parts);
}

/* Returns whether the CPU clock works. */
static bool spent_in_loops(const struct batch *batches, size_t count, struct spent *spent)
{
    size_t asleep = 0;
    bool cpu_clock_works = true; /* gVisor's moves only in ticks of 10 ms */
    for (size_t i = 0; i < count; i++) {
        double unexplained_ns =
            off_cpu_ns(&batches[i]) - fmax(waited_for_others_ns(&batches[i]), 0);
        asleep += unexplained_ns > 0.2 * batches[i].wall_ns;
        cpu_clock_works &= batches[i].cpu_ns > 0;
    }
    for (size_t i = 0; i < count; i++) {
        const struct batch *batch = &batches[i];
        spent[i] = (struct spent){.own_ns = batch->wall_ns};
        if (cpu_clock_works) {
            spent[i].blocked_ns = blocked_ns(batch, 2 * asleep > count);
            spent[i].own_ns -= off_cpu_ns(batch) - spent[i].blocked_ns;
        }
    }
    return cpu_clock_works;
}

/* The caller is off its CPU while helpers finish, as if it waited for them. */
static void add_left_work(const struct batch *batches, size_t count, struct spent *spent)
{
    for (size_t i = 0; i < count; i++) {
        spent[i].own_ns += batches[i].left_ns;
        spent[i].blocked_ns += batches[i].left_ns;
    }
}

/* The event loop bears its share of what other tasks took. */
static double left_ns(const struct batch *batch, const struct spent *spent)
{
    return batch->left_ns + batch->event_loop_ns * spent->own_ns / fmax(batch->wall_ns, 1);
}

/* Also sets each batch's cost for one call. */
static struct spent sum_of(const struct batch *batches, const struct spent *spent, size_t count,
                           double *costs)
{
    struct spent sum = {0};
    for (size_t i = 0; i < count; i++) {
        costs[i] = spent[i].own_ns / batches[i].calls;
        sum.own_ns += spent[i].own_ns;
        sum.blocked_ns += spent[i].blocked_ns;
        sum.doubt_ns += spent[i].doubt_ns;
    }
    return sum;
}

struct round round_of(const struct batch *batches, size_t count)
{
    g_autofree struct spent *spent = g_new(struct spent, count);
    g_autofree double *costs = g_new(double, count);
    bool cpu_clock_works = spent_in_loops(batches, count, spent);
    struct round round = {0};
    for (size_t i = 0; i < count; i++) {
        round.calls += batches[i].calls;
        round.lost_ns += cpu_clock_works ? lost_ns(&batches[i], spent[i].blocked_ns) : 0;
        round.left_ns += left_ns(&batches[i], &spent[i]);
    }
    round.left_ns /= round.calls;
    add_left_work(batches, count, spent);
    struct spent sum = sum_of(batches, spent, count, costs);
    round.loop_ns = sum.own_ns / round.calls;
    round.loop_low_ns = stats_quantile(costs, count, 0.25);
    if (count > 0 && batches[0].has_before) {
        spent_in_loops(batches, count, spent); /* the work that is left may be that of `before` */
        keep_inside(batches, spent, count);
        double loops_ns = sum.own_ns;
        sum = sum_of(batches, spent, count, costs);
        round.lost_ns *= sum.own_ns / fmax(loops_ns, 1);
    }
    bool is_told = cpu_clock_works && sum.doubt_ns <= MOST_DOUBT * sum.own_ns;
    round.blocked_ns = is_told ? sum.blocked_ns / round.calls : NAN;
    round.mean_ns = sum.own_ns / round.calls;
    round.low_ns = stats_quantile(costs, count, 0.25);
    round.typical_ns = median_of_parts(costs, count);
    round.error = standard_error(costs, count) / round.mean_ns;
    return round;
}

static double mean_of_part(const struct batch *batches, size_t count, size_t part, size_t parts)
{
    size_t first = part * count / parts, end = (part + 1) * count / parts;
    return round_of(batches + first, end - first).mean_ns;
}

double paired_typical_ns(const struct batch *batches, size_t count, const struct batch *references,
                         size_t reference_count)
{
    double ratios[PARTS];
    size_t parts = MIN(MIN(count, reference_count), PARTS);
    for (size_t i = 0; i < parts; i++)
        ratios[i] = mean_of_part(batches, count, i, parts) /
                    mean_of_part(references, reference_count, i, parts);
    return stats_median(ratios, parts) * round_of(references, reference_count).typical_ns;
}

#define ROUND(i) g_array_index(rounds, struct round, i)

bool timing_needs_means(const GArray *rounds, double precision)
{
    guint uneven = 0;
    for (guint i = 0; i < rounds->len; i++)
        uneven += ROUND(i).mean_ns > (1 + precision) * ROUND(i).typical_ns;
    return 2 * uneven > rounds->len;
}

GArray *timing_samples(const GArray *rounds, bool means)
{
    GArray *samples = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < rounds->len; i++)
        g_array_append_vals(samples, means ? &ROUND(i).mean_ns : &ROUND(i).typical_ns, 1);
    return samples;
}

double timing_spread(const GArray *values)
{
    /* One round in seven may stray to either side without moving the median. */
    return stats_quantile((const double *)values->data, values->len, 5.0 / 6) /
           stats_quantile((const double *)values->data, values->len, 1.0 / 6);
}

/* The rounds' means over their samples, but for the worst round, which may have met an accident. */
static double left_out_factor(const GArray *rounds, const GArray *samples)
{
    double sum = 0;
    double worst = 0;
    for (guint i = 0; i < rounds->len; i++) {
        double factor = ROUND(i).mean_ns / g_array_index(samples, double, i);
        sum += factor;
        worst = fmax(worst, factor);
    }
    return rounds->len >= 3 ? (sum - worst) / (rounds->len - 1) : 1;
}

static void warn_of_rare_work(struct result *result, double mean_ns)
{
    g_autofree char *message =
        g_strdup_printf("a few calls cost far more than the rest, too rarely to average out; the "
                        "mean is about %s",
                        figure_duration(mean_ns).text);
    warnings_add(result->warnings, "uneven", message,
                 "use --calls N with N large enough to hold many of the slow calls");
}

static void warn_of_spread(struct result *result, bool was_crowded, bool speed_changed)
{
    const char *cause = "";
    const char *remedy = "each process may settle on a speed of its own, so use more --rounds";
    if (was_crowded) {
        cause = ", and other tasks shared the CPU";
        remedy = "stop other work on the machine, or choose another CPU with --cpu";
    } else if (speed_changed) {
        cause = ", and the CPU's own speed changed meanwhile";
        remedy = "go by the ratios, which are paired, or use a machine that is not shared";
    }
    g_autofree char *message =
        g_strdup_printf("the slowest round took %.1f times as long as the fastest%s",
                        result->time->max_ns / result->time->min_ns, cause);
    warnings_add(result->warnings, "spread", message, remedy);
}

static void warn_of_rounds(struct result *result, const GArray *rounds, double precision,
                           double speed_spread)
{
    const struct timing *time = result->time;
    double own_ns = 0, lost_ns = 0, calls = 0;
    guint rough = 0;
    for (guint i = 0; i < rounds->len; i++) {
        own_ns += ROUND(i).mean_ns * ROUND(i).calls;
        lost_ns += ROUND(i).lost_ns;
        calls += ROUND(i).calls;
        rough += ROUND(i).error > 5 * precision;
    }
    double spread = timing_spread(time->samples_ns);
    bool is_spread = spread > SPREAD_FACTOR && time->max_ns - time->min_ns >= 1;
    double left_out = left_out_factor(rounds, time->samples_ns);
    if (left_out > 1 + 10 * precision)
        warn_of_rare_work(result, left_out * time->median_ns);
    else if (2 * rough > rounds->len)
        warn_of_rare_work(result, own_ns / calls);
    else if (is_spread)
        warn_of_spread(result, lost_ns > CONTENTION_SHARE * own_ns, speed_spread > sqrt(spread));
}

static void conclude_left_work(struct result *result, const GArray *rounds)
{
    g_autofree double *shares = g_new(double, rounds->len);
    for (guint i = 0; i < rounds->len; i++)
        shares[i] = ROUND(i).left_ns > 0 ? ROUND(i).left_ns / ROUND(i).loop_ns : 0;
    double share = stats_median(shares, rounds->len);
    if (share > LEAST_LEFT_SHARE && result->before)
        warnings_add(result->warnings, "left-work",
                     "the call or its `before` leaves work to other threads or the event loop, "
                     "which is not in the time",
                     "have each of them wait for the work that it starts");
    else if (share > LEAST_LEFT_SHARE)
        result->time->returned_ns = (1 - share) * result->time->median_ns;
}

void timing_conclude(struct result *result, const GArray *rounds, bool means, double precision,
                     double speed_spread)
{
    struct timing *time = result_new_time(result);
    g_autoptr(GArray) samples = timing_samples(rounds, means);
    g_array_append_vals(time->samples_ns, samples->data, samples->len);
    g_autofree double *blocked_shares = g_new(double, rounds->len);
    guint told = 0;
    for (guint i = 0; i < rounds->len; i++) {
        time->min_ns = fmin(time->min_ns, g_array_index(samples, double, i));
        time->max_ns = fmax(time->max_ns, g_array_index(samples, double, i));
        if (!isnan(ROUND(i).blocked_ns))
            blocked_shares[told++] =
                ROUND(i).blocked_ns > 0 ? ROUND(i).blocked_ns / ROUND(i).mean_ns : 0;
    }
    time->median_ns = stats_median((const double *)samples->data, samples->len);
    time->calls = ROUND(rounds->len - 1).calls;
    if (2 * told > rounds->len) {
        time->blocked_ns = time->median_ns * stats_median(blocked_shares, told);
        time->cpu_ns = time->median_ns - time->blocked_ns;
    } else if (result->before) {
        result_set_unknown(result, "cpu_ns", WHY_SLEEP_WITH_BEFORE, NULL);
        result_set_unknown(result, "blocked_ns", WHY_SLEEP_WITH_BEFORE, NULL);
    }
    conclude_left_work(result, rounds);
    warn_of_rounds(result, rounds, precision, speed_spread);
}
