/* A comparison told probe by probe, for test reports and annotations. */
#ifndef CALLCOST_RENDER_PROBE_CHANGES_H
#define CALLCOST_RENDER_PROBE_CHANGES_H

#include "compare/compare.h"

#define DIFFERENCES_TITLE "What differs around the calls"

struct probe_changes {
    const struct row_pair *pair;
    char *probe;
    GString *words; /* a line for each change and time; empty when there is neither */
    bool is_untold; /* that gap makes the exit status 3 */
    bool fails;
    char *gap; /* why the gate had nothing, or no count, to judge; or NULL */
};

/* struct probe_changes *, for every probe of the later report and every one that it lost. */
GPtrArray *changes_by_probe(const struct comparison *comparison);

/* A line for each fact that differs around the calls; empty for none. The caller frees it. */
char *differences_words(const struct comparison *comparison);

#endif
