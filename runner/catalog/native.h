/* The probes that need no toolchain at run time: C, its musl and 32-bit builds, and libraries. */
#ifndef CALLCOST_CATALOG_NATIVE_H
#define CALLCOST_CATALOG_NATIVE_H

#include "catalog/catalog.h"
#include "identity.h"

/* A worker on another system, as it describes itself. */
struct remote_worker {
    struct identity identity;
    char **probes; /* the id and the call of each, in turn */
    bool has_libffi;
    const char *rust_library; /* its path there, or NULL */
    double pointer_size;
    /* A library's toolchain, and then its probes as above. The caller frees the list. */
    char **(*list)(const char *path, GError **error);
};

/* From now on, probes and libraries are those of that worker, which must outlive the catalog. */
void native_use_remote(const struct remote_worker *worker);

/* callcost-worker. It lives as long as the runner. */
const struct program *native_program(void);

/* Appends the C probes, and those of their musl and 32-bit builds. */
void native_add_builtins(GPtrArray *probes);

/* The absolute path, which the caller frees. Given a bare name, the loader would search the
 * system's folders and not this one. A remote worker's path stays as it is. */
char *native_library_path(const char *path);

/* Appends a library's probes. Fails with the loader's own words. */
bool native_add_library(GPtrArray *probes, const char *path, const struct catalog_options *options,
                        GError **error);

/* Likewise for callcost's own Rust library. */
bool native_add_rust(GPtrArray *probes, const struct catalog_options *options, GError **error);

/* needs_provide(), or has the remote worker see to it. */
void native_provide(struct probe *probe, char **env);

/* Fails where a remote worker can't make the calls of `ffi`. */
bool native_check_ffi(GError **error);

/* A row in place of a Rust probe, when the library could not be read. */
struct probe *native_absent_rust(const char *id, const char *problem);

#endif
