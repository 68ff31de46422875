/* The names of cache entries: a digest of all that goes into a build. */
#ifndef CALLCOST_COMPILE_BUILD_KEY_H
#define CALLCOST_COMPILE_BUILD_KEY_H

#include "catalog/catalog.h"
#include "compile/toolchain.h"

/* For these probes' source text, the runtime's files and the toolchain, and for whether there is a
 * project, whose names may take the place of others. The caller frees it. */
char *build_key(const struct toolchain *toolchain, const struct catalog_options *options,
                const GPtrArray *probes, bool has_project);

/* For the cache that the toolchain keeps by itself, of one project or of none (""). */
char *store_key(const struct toolchain *toolchain, const char *project);

/* For what a runtime's `prepare` makes. */
char *prepared_key(const struct toolchain *toolchain);

#endif
