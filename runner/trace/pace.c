#include "trace/pace.h"

#include "base/clock.h"

#include <glib.h>
#include <math.h>

#define SHORTEST_INTERVAL_NS (500 * NS_PER_US)
/* A program's first stack can take long, and to pay for all of that would leave its start unseen.
 */
#define MOST_NEW_DEBT_NS (3 * NS_PER_MS)
/* Looks and their stops may take one part in so many of the time, paid off over so many looks. */
enum { TIME_IN_COSTS = 20, INSTALMENTS = 8 };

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
    double owed_ns = fmax(pace->debt_ns - pace->elapsed_ns / TIME_IN_COSTS, 0);
    pace->debt_ns = owed_ns + fmin(pace->spent_ns, owed_ns + MOST_NEW_DEBT_NS);
    pace->spent_ns = 0;
    /* At random, or it could keep step with a loop. */
    pace->planned_ns = fmax(SHORTEST_INTERVAL_NS, TIME_IN_COSTS * pace->debt_ns / INSTALMENTS) *
                       g_random_double_range(0.5, 1.5);
    pace->due_ns = pace->looked_ns + pace->planned_ns;
}

double pace_looks(const struct pace *pace)
{
    return pace->watched_ns * pace->watched_ns / pace->squares;
}
