/* The probes known so far, by id and in report order. */
#ifndef CALLCOST_CATALOG_PROBE_INDEX_H
#define CALLCOST_CATALOG_PROBE_INDEX_H

#include "catalog/probe.h"

struct probe_index;

struct probe_index *probe_index_new(void);
void probe_index_free(struct probe_index *index);

/* Takes over the probe. Where its id is taken, frees it and returns false. A topic is
 * either built in or the user's: a probe of the latter frees the built-in ones of that name, and
 * keeps out later ones. So add the user's before any are selected. */
bool probe_index_add(struct probe_index *index, struct probe *probe);

/* Or NULL. */
struct probe *probe_index_find(const struct probe_index *index, const char *id);

/* Every probe, in report order. Valid until the next probe_index_add(). */
const GPtrArray *probe_index_probes(struct probe_index *index);

/* The probe that comes first in a topic, or NULL. */
const struct probe *probe_index_first_of_topic(const struct probe_index *index, const char *topic);

/* Report order: by topic; within one by runtime, C first; then the ordinary spelling before its
 * variants. The user's topics, and the other runtimes within them, keep the user's order. */
void probe_index_sort(const struct probe_index *index, GPtrArray *probes);

#endif
