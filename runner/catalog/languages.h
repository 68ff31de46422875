/* What the catalog asks of whoever can turn source text into a worker. */
#ifndef CALLCOST_CATALOG_LANGUAGES_H
#define CALLCOST_CATALOG_LANGUAGES_H

#include "catalog/probe.h"

struct catalog_options;
struct guests;

struct languages {
    /* Reads the folders' names and checks options->runtimes. Starts no process. */
    struct guests *(*open)(const struct catalog_options *options, GError **error);
    void (*free)(struct guests *guests);

    /* The languages that a call can be written in, C and Rust among them. NULL ends the list. */
    const char *const *(*names)(const struct guests *guests);

    /* The runtime segments that ids of a language get: {"ruby"}, or {"ruby@3.1", "ruby@3.4"} where
     * toolchains were tagged. NULL for an unknown language. The caller frees the list. */
    char **(*runtime_names)(const struct guests *guests, const char *language);

    /* Appends every built-in guest probe, `empty` ones included, once for each of those names. */
    bool (*add_builtins)(struct guests *guests, GPtrArray *probes, GError **error);

    /* Like catalog_prepare(), for probes given as source text. With `build` false it only marks
     * those whose toolchain is missing. The programs live as long as `guests`. */
    void (*prepare)(struct guests *guests, GPtrArray *probes, bool build, json_t *runtimes);
};

#endif
