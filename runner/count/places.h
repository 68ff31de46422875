/* A census in the user's terms: its spots as lines of source, and those as a result's sites. */
#ifndef CALLCOST_COUNT_PLACES_H
#define CALLCOST_COUNT_PLACES_H

#include "count/census.h"
#include "report/report.h"

enum { BRIEF_FRAMES = 3 };

/* A spot, with what is needed of its stack to group it with others. */
struct place {
    const struct spot *spot;
    uint64_t reading; /* equal for stacks that read alike */
    struct source_line
        brief[BRIEF_FRAMES]; /* the innermost frame, and the nearest with its callee */
    unsigned brief_depth;
    bool is_abridged; /* so that is not the whole stack */
    int site;         /* its index in the sites that were made last */
};

struct wording {
    /* Appends a struct source_line for each frame, with the project's files relative to it. */
    void (*describe)(void *data, const struct stack *stack, GArray *lines);
    void *data;
    const char *project; /* the folder that paths are shown from */
};

/* struct place *, for each spot that has a count. */
GPtrArray *places_of(const struct census *census, const struct wording *wording);

/* The frame that says most, or an empty one. */
struct source_line place_nearest(const struct place *place);
/* Lists (GPtrArray) of the places that have a system call, a program and a nearest frame in common.
 */
GPtrArray *places_by_nearest(const GPtrArray *places);

/* A part of the path itself. */
const char *path_from_project(const char *path, const char *project);

/* Fills in the counts and the sites. The largest `whole` sites keep their stacks, the next `brief`
 * are abridged, and the rest are summed under an empty stack. */
void places_into_result(const GPtrArray *places, const struct wording *wording, unsigned whole,
                        unsigned brief, struct result *result);

#endif
