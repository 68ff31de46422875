/* Tells whether two texts are the same, where parts of either are hidden. Nothing is kept of a
 * hidden part, so it agrees with whatever stands in its place. */
#ifndef CALLCOST_CLI_HIDDEN_CALLS_H
#define CALLCOST_CLI_HIDDEN_CALLS_H

#include "catalog/probe.h"

/* The probe's call as a report would have it. The caller frees it. */
char *hidden_call_of(const struct probe *probe);

/* Whether `saved`, from that report, stands for `text`, which is the probe's call or its `before`.
 * Either may be NULL. */
bool hidden_text_is_probes(const struct probe *probe, const char *text, const struct report *report,
                           const char *saved);

bool hidden_paths_agree(const char *one, const char *other);

/* Where the calls of a row agree in several reports, gives them all the one that tells least. */
void hidden_calls_align(struct report **reports, unsigned count);

#endif
