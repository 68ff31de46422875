/* The curves of sweeps: time against a parameter, both on logarithmic scales, in SVG. */
#ifndef CALLCOST_RENDER_CURVES_H
#define CALLCOST_RENDER_CURVES_H

#include "report/report.h"

/* A few series of one topic along one parameter. */
struct plot {
    GPtrArray *series; /* struct series *, all timed */
    GPtrArray *names;  /* char *: one for each */
};

struct plots {
    GPtrArray *each;           /* struct plot * */
    GPtrArray *series, *names; /* which those point into */
};

/* It points into the report, which may be NULL. */
struct plots plots_of(const struct report *report);
void plots_clear(struct plots *plots);

/* Appends elements with their top left corner at the origin, and returns their height. */
unsigned draw_plot(GString *out, const struct plot *plot, unsigned width);

#endif
