/* When the sampler looks: at random, and as often as the cost of its looks allows. */
#ifndef CALLCOST_TRACE_PACE_H
#define CALLCOST_TRACE_PACE_H

struct pace {
    double looked_ns, due_ns;
    double planned_ns, elapsed_ns; /* between the latest two looks */
    double spent_ns;               /* since the latest was planned; the caller adds to it */
    double debt_ns;                /* the cost that the intervals have yet to make up for */
    double watched_ns, squares;    /* the sums of elapsed_ns and of its square */
};

struct pace pace_begin(double now_ns);
/* Before a look, and after it. */
void pace_look(struct pace *pace, double now_ns);
void pace_plan(struct pace *pace);
/* How many evenly spaced looks would tell as much as those so far. */
double pace_looks(const struct pace *pace);

#endif
