#include "trace/pace.h"

#include "base/clock.h"

#include <glib.h>
#include <math.h>

#define SHORTEST_INTERVAL_NS (500 * NS_PER_US)
/* The interval is so many times the cost of a look and its stops, averaged over so many looks. */
enum { INTERVAL_IN_COSTS = 18, LOOKS_AVERAGED = 16 };

struct pace pace_begin(double now_ns)
{
    return (struct pace){.looked_ns = now_ns,
                         .due_ns = now_ns + SHORTEST_INTERVAL_NS,
                         .planned_ns = SHORTEST_INTERVAL_NS};
}

void pace_look(struct pace *pace, double now_ns)
{
    pace->elapsed_ns = now_ns - pace->looked_ns;
    pace->looked_ns = now_ns;
    pace->watched_ns += pace->elapsed_ns;
    pace->squares += pace->elapsed_ns * pace->elapsed_ns;
}

void pace_plan(struct pace *pace)
{
    /* A program's first stack takes long, and says nothing of the next. */
    double cost_ns = fmin(pace->spent_ns, pace->planned_ns);
    pace->spent_ns = 0;
    /* A cost that is over is forgotten in the same time, however few looks that has. */
    double looks = cost_ns < pace->cost_ns ? pace->planned_ns / SHORTEST_INTERVAL_NS : 1;
    pace->cost_ns += (cost_ns - pace->cost_ns) * fmin(looks / LOOKS_AVERAGED, 1);
    /* At random, or it could keep step with a loop. */
    pace->planned_ns = fmax(SHORTEST_INTERVAL_NS, INTERVAL_IN_COSTS * pace->cost_ns) *
                       g_random_double_range(0.5, 1.5);
    pace->due_ns = pace->looked_ns + pace->planned_ns;
}

double pace_looks(const struct pace *pace)
{
    return pace->watched_ns * pace->watched_ns / pace->squares;
}
