/* The chart of times: a panel for each topic, on a logarithmic scale, in SVG. */
#ifndef CALLCOST_RENDER_CHART_H
#define CALLCOST_RENDER_CHART_H

#include "render/render.h"
#include "report/figure.h"

enum { PANEL_NARROW = 420, PANEL_WIDE = 860, LEGEND_HEIGHT = 24 };

struct bar {
    char *label;
    bool is_odd;
    const struct result *result;
};

/* Its ends, as powers of ten. They are equal where nothing was timed. */
struct log_scale {
    int low, high;
};

struct panel {
    char *title;
    GArray *bars; /* struct bar */
    struct log_scale scale;
};

struct chart {
    GPtrArray *panels; /* struct panel * */
    unsigned bars;
    bool timed;
    bool is_wide;    /* there is room for wide panels */
    bool is_ranking; /* those show counts in place of calls, and each panel has its own scale */
    struct log_scale scale;
};

/* Of a run, or of a merge, which has a panel for each probe. It points into the view. */
struct chart chart_of(const struct view *view);
void chart_clear(struct chart *chart);

/* The powers of ten, in nanoseconds, that a time's range lies between; and "100 ns" for 2. */
int power_below(const struct timing *time);
int power_above(const struct timing *time);
struct figure power_label(int power);

/* The rules that the elements' classes need. */
const char *chart_style(void);

unsigned panel_height(const struct chart *chart, const struct panel *panel, unsigned width);
/* These append elements, with their top left corner at the origin. */
void draw_panel(GString *out, const struct chart *chart, const struct panel *panel, unsigned width);
void draw_mark(GString *out, double x, double y, enum path path);
void draw_legend(GString *out, const struct chart *chart); /* of the marks that it has */
/* `attributes` is markup of our own, and `text` is anyone's. */
void draw_text(GString *out, double x, double y, const char *attributes, const char *text,
               unsigned most_characters);

#endif
