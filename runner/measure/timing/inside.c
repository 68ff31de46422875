#include "measure/timing/inside.h"

#include "report/stats.h"

#include <math.h>

/* For one call of the batches that no other task held up. NAN if there are none. */
struct usual {
    double inside_ns, outside_ns;
};

static struct usual usual_of(const struct batch *batches, const struct spent *loops, size_t count)
{
    g_autofree double *inside = g_new(double, count);
    g_autofree double *outside = g_new(double, count);
    size_t calm = 0;
    for (size_t i = 0; i < count; i++) {
        const struct batch *batch = &batches[i];
        if (batch->wall_ns - loops[i].own_ns > LEAST_LOSS_NS)
            continue;
        inside[calm] = batch->inside_ns / batch->calls;
        outside[calm++] = (batch->wall_ns - batch->inside_ns) / batch->calls;
    }
    return (struct usual){stats_median(inside, calm), stats_median(outside, calm)};
}

/* Other tasks took their time from the side that is longer than usual. Where that says nothing, it
 * goes by the length of the sides, in whole turns: a short side is seldom hit at all. */
static double share_taken_inside(const struct batch *batch, double taken_ns, struct usual usual)
{
    double outside_ns = batch->wall_ns - batch->inside_ns;
    double more_inside = fmax(batch->inside_ns - usual.inside_ns * batch->calls, 0);
    double more_outside = fmax(outside_ns - usual.outside_ns * batch->calls, 0);
    if (taken_ns > LEAST_LOSS_NS && more_inside + more_outside > 0)
        return more_inside / (more_inside + more_outside);
    double turns = fmax(batch->slices - 1, 1);
    return round(turns * batch->inside_ns / fmax(batch->wall_ns, 1)) / turns;
}

static struct spent inside_of(const struct batch *batch, struct spent loop, struct usual usual)
{
    double taken_ns = batch->wall_ns - loop.own_ns;
    double ran_ns = loop.own_ns - loop.blocked_ns;
    double longest_ns = batch->cannot_sleep ? ran_ns : loop.own_ns;
    double own_ns = batch->inside_ns - taken_ns * share_taken_inside(batch, taken_ns, usual);
    own_ns = fmax(fmin(own_ns, longest_ns), fmax(batch->inside_ns - taken_ns, 0));
    double surely_ns = fmax(own_ns - ran_ns, 0);
    double at_most_ns = batch->cannot_sleep ? surely_ns : fmin(loop.blocked_ns, own_ns);
    return (struct spent){own_ns, surely_ns, at_most_ns - surely_ns};
}

void keep_inside(const struct batch *batches, struct spent *spent, size_t count)
{
    struct usual usual = usual_of(batches, spent, count);
    for (size_t i = 0; i < count; i++)
        spent[i] = inside_of(&batches[i], spent[i], usual);
}
