/* Output formats: pure functions from what is to be shown to text.
 *
 * To add one, write a renderer in formats/NAME.c, declare it below, and give it a row in render.c.
 * markdown.c is a short example. Pass users' text through text.h. Then add the format to FORMATS in
 * tests/e2e/helpers/samples.py, and run the tests once with CALLCOST_UPDATE_GOLDEN=1. */
#ifndef CALLCOST_RENDER_RENDER_H
#define CALLCOST_RENDER_RENDER_H

#include "render/listing.h"

enum view_kind {
    VIEW_RUN = 1 << 0,        /* report; and check, when rules were given with --expect */
    VIEW_CHECK = 1 << 1,      /* check, and the report it judged */
    VIEW_COMPARISON = 1 << 2, /* comparison */
    VIEW_MERGE = 1 << 3,      /* merge */
    VIEW_LIST = 1 << 4,       /* facts: {"probes": [{"id", "call", "available", "reason"}]} */
    VIEW_MACHINE = 1 << 5,    /* facts: {"machine": ..., "runtimes": ...} */
    VIEW_VDSO = 1 << 6,       /* facts: {"address", "size", "symbols": [...]} */
    VIEW_REPORT = VIEW_RUN | VIEW_CHECK,
    VIEW_RESULT = VIEW_REPORT | VIEW_COMPARISON | VIEW_MERGE,
    VIEW_ANY = VIEW_RESULT | VIEW_LIST | VIEW_MACHINE | VIEW_VDSO,
};

struct view {
    enum view_kind kind;
    const struct report *report;
    const struct check *check;
    const struct comparison *comparison;
    const struct merge *merge;
    json_t *facts;
    bool matrix; /* a run as a row for each topic and a column for each runtime */
    struct listing listing;
};

/* What the destination can show. */
struct style {
    bool color, unicode;
    unsigned columns; /* 0 for no limit */
};

typedef void renderer(GString *out, const struct view *view, const struct style *style);

struct format {
    const char *name;
    const char *extension; /* or NULL */
    unsigned views;        /* the kinds that it can show */
    renderer *render;
    /* Whether a result gets an entry, where readers need at least one; otherwise NULL. */
    bool (*holds)(const struct result *result);
};

/* Ends with a row whose name is NULL. */
extern const struct format formats[];

/* Each ignores letter case, and returns NULL when there is none. */
const struct format *format_named(const char *name);
const struct format *format_for_file(const char *path);

/* The names of those that can show this kind. The caller frees it. */
char *format_names(enum view_kind kind, const char *separator);

/* Whether the format's readers need an entry, and the view gives none. */
bool format_stays_empty(const struct format *format, const struct view *view);

/* The view in that format, with nothing in it that a CI runner would obey. The caller frees it. */
GString *render(const struct format *format, const struct view *view, const struct style *style);

/* The headline and the table of one command's row, as a terminal shows them while it is still being
 * watched. It may be empty. The caller frees it. */
GString *render_top_lines(const struct result *result, const struct listing *listing,
                          const struct style *style);

renderer render_table, render_json, render_markdown, render_html, render_svg, render_csv,
    render_junit, render_benchstat, render_gbench, render_action_benchmark, render_collapsed,
    render_perfetto;

#endif
