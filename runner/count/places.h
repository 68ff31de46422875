/* A census in the user's terms: its sites as lines of source, and those as a result's sites. */
#ifndef CALLCOST_COUNT_PLACES_H
#define CALLCOST_COUNT_PLACES_H

#include "count/ledger.h"
#include "report/report.h"

enum { BRIEF_FRAMES = 3 };

/* A site, with what is needed of its stack to group it with others. */
struct place {
    const struct raw_site *raw;
    uint64_t reading;  /* equal for stacks that read alike */
    uint64_t approach; /* and for those that do from the innermost frame to the nearest */
    /* The innermost frame, and the nearest after its callee. */
    struct source_line brief[BRIEF_FRAMES];
    unsigned brief_depth;
    double unsteady;  /* of its count */
    bool is_abridged; /* so that is not the whole stack */
    bool is_runtimes; /* it has only frames of a runtime and of standard libraries */
    unsigned site;    /* its index in the sites that were made last */
};

/* What places must have in common, beside a system call and a program. */
enum likeness { BY_WHOLE_STACK, BY_APPROACH, BY_BRIEF_STACK, BY_NEAREST_FRAME, BY_NAME };

/* What is asked of the machine once the command has ended. */
struct aftermath {
    /* Appends a struct source_line for each frame, with the project's files relative to it. */
    void (*describe)(void *data, const struct stack *stack, GArray *lines);
    /* A path as it is shown: the whole, or its end. */
    const char *(*shown)(void *data, const char *path);
    /* Whether the file has changed since that time of an event; with 0, since the start. */
    bool (*has_changed)(void *data, const char *path, double since_ns);
    void *data;
};

/* struct place *, for each site that has a count. */
GPtrArray *places_of(const struct ledger *ledger, const struct aftermath *aftermath);

/* The frame that says most, or an empty one. */
struct source_line place_nearest(const struct place *place);
/* Lists (GPtrArray) of places that are alike, the largest first. */
GPtrArray *places_grouped(const GPtrArray *places, enum likeness likeness);
/* From a struct file to a struct file_use with the sums of them all. */
GHashTable *places_uses(const GPtrArray *places);

#endif
