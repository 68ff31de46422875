/* A command's timeline laid out in rows, for the page and for Perfetto. */
#ifndef CALLCOST_RENDER_TIMELINE_H
#define CALLCOST_RENDER_TIMELINE_H

#include "report/report.h"

/* A span as it is drawn: an open end is that of the whole. */
struct timeline_bar {
    const struct process_span *span;
    double start_ns, end_ns;
    unsigned row;
};

/* Each process has its descendants right below it, and no two bars of a row overlap. */
struct timeline_layout {
    GArray *bars; /* struct timeline_bar, in the order of the spans */
    unsigned rows;
    double end_ns;
};

bool has_timeline(const struct result *result);
/* Unreference `bars` afterwards. */
struct timeline_layout timeline_layout_of(const struct result *result);

/* Its program and the briefest of its words. The caller frees these. */
char *bar_label(const struct timeline_bar *bar);
/* A sentence on the spans that the report lacks; or NULL. */
char *left_out_words(const struct timeline *timeline);

/* For the page. */
void append_timeline_section(GString *out, const struct result *result);

#endif
