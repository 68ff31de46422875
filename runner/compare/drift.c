#include "compare/drift.h"

#define DRIFT_NS 2.0
#define SLIGHT_SLOWDOWN 1.1
#define MOST_SLOWDOWN 1.9 /* so that a time which tripled is always slower */

static bool exceeds(double larger, double smaller, double percent)
{
    return larger > smaller * (1 + percent / 100) && larger - smaller > DRIFT_NS;
}

enum trend trend_of_figures(double before_ns, double after_ns, double percent)
{
    if (exceeds(after_ns, before_ns, percent))
        return TREND_SLOWER;
    return exceeds(before_ns, after_ns, percent) ? TREND_FASTER : TREND_SAME;
}

enum trend trend_of_times(const struct timing *before, const struct timing *after, double percent)
{
    if (MIN(before->samples_ns->len, after->samples_ns->len) < FEWEST_ROUNDS_TO_TELL)
        return TREND_UNDECIDED;
    if (after->min_ns <= before->max_ns && before->min_ns <= after->max_ns)
        return TREND_SAME;
    return trend_of_figures(before->median_ns, after->median_ns, percent);
}

double cpu_slowdown_between(const struct report *before, const struct report *after)
{
    double factor = after->yardstick_ns / before->yardstick_ns;
    bool alike = json_equal(json_object_get(before->machine, "cpu_model"),
                            json_object_get(after->machine, "cpu_model"));
    if (!alike || !(factor > SLIGHT_SLOWDOWN || factor < 1 / SLIGHT_SLOWDOWN))
        return 1;
    return CLAMP(factor, 1 / MOST_SLOWDOWN, MOST_SLOWDOWN);
}

const char *trend_name(enum trend trend)
{
    static const char *const names[] = {"same", "slower", "faster", "undecided"};
    return names[trend];
}
