/* Raw sites into those of a result: addresses become lines, and what reads alike becomes one. */
#ifndef CALLCOST_COUNT_SITES_H
#define CALLCOST_COUNT_SITES_H

#include "count/window.h"
#include "report/report.h"

/* What is asked of the machine once all is counted. */
struct resolver {
    /* Appends a struct source_line for each of the stack's first `depth` frames. */
    void (*describe)(void *data, const struct stack *stack, size_t depth, GArray *lines);
    void *data;

    /* Of a command. A path as it is shown, which holds until the next call. */
    const char *(*shown)(void *data, const char *path);
};

/* One owner's part of a raw site. It can be grouped like any site, but its errors and paths are
 * still in `raw`. Its stack goes on into the code that asked for it, but not yet into what started
 * its thread, which is not to blame for it. */
struct resolved_site {
    struct site site;
    const struct raw_site *raw;
    const struct stack_node *started; /* that code; or NULL */
    const struct site *merged;
    unsigned merged_into; /* an index into the sites that were merged last */
};

/* struct resolved_site *, of a command's window, or of a call's that have been attributed. */
GPtrArray *sites_resolve(struct window *const *windows, size_t count,
                         const struct resolver *resolver);

/* The largest sites keep their stacks, the next are abridged, and the rest are summed under an
 * empty stack for each name, program and owner. One with a twentieth of the time is never among the
 * rest. */
struct site_limits {
    unsigned whole, abridged;
    bool shows_starts; /* stacks go on into the code that started their thread */
};

/* struct site *, the largest first, with counts for each of so many calls. */
GPtrArray *sites_merge(const GPtrArray *resolved, struct site_limits limits, double calls,
                       const struct resolver *resolver);

/* Sets the counts of a command's result, or of a function's, from its sites. Where those were
 * merged from samples, what they have summed is samples, and all counts become unknown. */
void sites_into_counts(struct result *result, bool are_samples);

/* From a struct file to a struct file_use with the sums of these resolved sites. */
GHashTable *sites_uses(const GPtrArray *resolved);

#endif
