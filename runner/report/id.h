/* Probe ids, TOPIC/RUNTIME[@TAG][/VARIANT][/PARAMETER=VALUE...], and the patterns that select them.
 */
#ifndef CALLCOST_REPORT_ID_H
#define CALLCOST_REPORT_ID_H

#include <stdbool.h>

/* Interned strings; a part that is absent is "". */
struct id_parts {
    const char *topic;
    const char *runtime;  /* with its tag: "ruby@3.4" */
    const char *language; /* without: "ruby" */
    const char *variant;
};

struct id_parts id_split(const char *id);

/* Where the values of its parameters begin, with their slash; the end of an id without any. */
const char *id_params(const char *id);

/* Whether it is TOPIC/c, the usual reference for a topic's ratios. */
bool id_is_c_reference(const char *id);

/* A plain word matches a whole segment; anything else is a glob on the whole id, in which `*` also
 * matches `/`. A runtime's tag and the parameters may be left out. */
bool id_matches(const char *id, const char *pattern);

/* Whether a pattern that matches the id also names its runtime, as `pid/ruby` and `ruby` do and
 * `pid` does not. Such a runtime must be there. */
bool id_runtime_spelled_out(const char *id, const char *pattern);

#endif
