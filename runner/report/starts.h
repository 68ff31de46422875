/* The programs that a command started. A start is a new process, or an exec in a process that has
 * already run a program or started another. */
#ifndef CALLCOST_REPORT_STARTS_H
#define CALLCOST_REPORT_STARTS_H

#include "report/json_cursor.h"
#include "report/site.h"

enum { MOST_SPANS = 10000 };

/* A program's arguments, from the first on. */
struct start_words {
    GPtrArray *kept; /* char * */
    double left_out; /* how many more there were */
};

/* All starts of one program from one site. */
struct start {
    const char *program;      /* interned; NULL if unknown */
    bool is_fork;             /* they went on in their parent's program, as a subshell does */
    double count, wall_ns;    /* each from its fork or exec to its end or next exec */
    double own_ns;            /* the part of that in which it had no child */
    int site;                 /* an index into the result's sites, or -1 */
    struct start_words words; /* the commonest, and of those the slowest's; a fork has none */
    double alike;             /* how many had just those */
};

/* One start on the timeline, or a process that the command didn't start while it was watched. */
struct process_span {
    const char *program; /* interned; NULL if unknown */
    bool is_fork;
    int pid;
    int parent;      /* the index of the earlier span that made its process, or -1 */
    int site;        /* as of a start */
    double start_ns; /* since watching began; NAN for a process that was already running */
    double end_ns;   /* NAN for one that ran on */
    struct start_words words;
};

struct timeline {
    GArray *spans;                /* struct process_span, by their start */
    double left_out, left_out_ns; /* the shortest ones, and their sum */
};

/* Of struct start. */
GArray *starts_new(void);
struct timeline *timeline_new(void);
void timeline_free(struct timeline *timeline);

/* The site with the index that a start or a span has, or NULL. */
const struct site *site_that_started(const GPtrArray *sites, int index);

/* Each is a new reference. */
json_t *starts_json(const GArray *starts);
json_t *timeline_json(const struct timeline *timeline);
/* NULL for null. */
GArray *read_starts(const struct cursor *at);
struct timeline *read_timeline(const struct cursor *at);

#endif
