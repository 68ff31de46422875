/* Builds probes that are given as source text, with one toolchain. */
#ifndef CALLCOST_COMPILE_BUILD_H
#define CALLCOST_COMPILE_BUILD_H

#include "catalog/catalog.h"
#include "compile/build_cache.h"
#include "compile/toolchain.h"

struct builder {
    const struct catalog_options *options;
    struct build_cache *cache;
    GPtrArray *programs; /* struct program *: what the probes came to point to */
};

/* Each probe ends with a program, a handle and a loop; or failed, and then costs no other its row.
 * The probes are all built-in or all the user's, and have the same `env`. */
void build_probes(const struct builder *builder, struct toolchain *toolchain,
                  const GPtrArray *probes);

#endif
