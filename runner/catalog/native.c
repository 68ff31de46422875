#include "catalog/native.h"

#include "base/paths.h"
#include "base/process.h"
#include "catalog/needs.h"
#include "probes.h"
#include "worker/library.h"
#include "worker/line.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef CALLCOST_MUSL_VERSION
#define CALLCOST_MUSL_VERSION "of unknown version"
#endif

/* Listing a library is no measurement, so a short --timeout must not cut it off. */
#define LEAST_LIST_SECONDS 2.0

/* One build of the C probes. */
struct build {
    const char *file;
    const char *remedy; /* for an optional one that is absent */
    bool absent;
    char *argv[2];
    struct program program;
};

static struct build own = {.file = "callcost-worker", .program = {.loads_libraries = true}};
static struct build musl = {
    .file = "callcost-worker-musl",
    .remedy = "callcost was built without musl: install musl-tools, then build it again",
};
static struct build c32 = {
    .file = "callcost-worker-c32",
    .remedy = "callcost was built without its 32-bit x86 worker: install gcc-12-multilib, then "
              "build it again",
};

static const struct remote_worker *remote;
static const char lacks_libffi[] =
    "the remote worker runs without libffi, and can't load libraries; build it with libffi's "
    "headers, and put libffi.so on that system";

void native_use_remote(const struct remote_worker *worker)
{
    remote = worker;
}

static const struct program *program_of(struct build *build)
{
    if (!build->argv[0]) {
        build->argv[0] = paths_own_file(build->file);
        build->absent = build->remedy && access(build->argv[0], X_OK) != 0;
        build->program.argv = build->argv;
        build->program.is_native = true;
    }
    return &build->program;
}

const struct program *native_program(void)
{
    return program_of(&own);
}

static void add_builtin(GPtrArray *probes, const char *id, const struct callcost_probe *row,
                        struct build *build, const char *version)
{
    struct probe *probe = probe_new(id, row->call);
    probe->program = program_of(build);
    probe->handle = g_strdupv((char *[]){"builtin", (char *)row->id, NULL});
    probe->version = g_strdup(version);
    if (build->absent)
        probe_lacks_runtime(probe, build->remedy);
    g_ptr_array_add(probes, probe);
}

static bool reaches_libc(const struct id_parts *parts)
{
    static const char *const kernels[] = {"futex", "epoll", "uring", "mmap", "fault", NULL};
    static const char *const own_code[] = {"asm",      "int80", "vdso",   "counter",
                                           "function", "4096",  "cached", NULL};
    return !g_strv_contains(kernels, parts->topic) && !g_strv_contains(own_code, parts->variant);
}

static char *version_of(const struct identity *identity)
{
    const char *libc = identity->facts[IDENTITY_LIBC];
    g_autofree char *version =
        g_strjoin(", ", identity->facts[IDENTITY_COMPILER], *libc ? libc : NULL, NULL);
    return g_utf8_make_valid(version, -1);
}

/* There is only one build, so none of musl, and one for 32 bits only if it is that itself. */
static void add_remote_builtins(GPtrArray *probes)
{
    g_autofree char *version = version_of(&remote->identity);
    for (char **row = remote->probes; row[0] && row[1]; row += 2)
        if (probe_check_id(row[0], NULL) && g_utf8_validate(row[1], -1, NULL) &&
            (remote->pointer_size == 4 || !g_str_equal(id_split(row[0]).runtime, "c32")))
            add_builtin(probes, row[0], &(struct callcost_probe){.id = row[0], .call = row[1]},
                        &own, version);
}

void native_add_builtins(GPtrArray *probes)
{
    if (remote) {
        add_remote_builtins(probes);
        return;
    }
    g_autofree char *version = version_of(identity_own());
    for (const struct callcost_table *const *table = c_probe_tables; *table; table++)
        for (size_t i = 0; i < (*table)->count; i++) {
            const struct callcost_probe *row = library_probe(*table, i);
            struct id_parts parts = id_split(row->id);
            bool is_c32 = g_str_equal(parts.runtime, "c32");
            add_builtin(probes, row->id, row, is_c32 ? &c32 : &own, version);
            if (is_c32 || !reaches_libc(&parts))
                continue;
            g_autofree char *id = g_build_path("/", parts.topic, "musl", parts.variant, NULL);
            add_builtin(probes, id, row, &musl, "musl " CALLCOST_MUSL_VERSION);
        }
}

static void add_library_row(GPtrArray *probes, const char *path, const char *toolchain,
                            const char *id, const char *call)
{
    g_autofree char *valid_call = g_utf8_make_valid(call, -1);
    struct probe *probe = probe_new(id, valid_call);
    probe->program = native_program();
    probe->handle = g_strdupv((char *[]){"library", (char *)path, (char *)id, NULL});
    probe->version = toolchain && *toolchain ? g_utf8_make_valid(toolchain, -1) : NULL;
    g_ptr_array_add(probes, probe);
}

static bool list_in_process(GPtrArray *probes, const char *path, GError **error)
{
    char problem[1024];
    const struct callcost_table *table = library_open(path, problem, sizeof problem);
    if (!table)
        return fail(error, EXIT_USAGE, "%s", problem);
    for (size_t i = 0; i < table->count; i++) {
        const struct callcost_probe *row = library_probe(table, i);
        add_library_row(probes, path, table->toolchain, row->id, row->call);
    }
    return true;
}

static bool list_in_worker(GPtrArray *probes, const char *path,
                           const struct catalog_options *options, GError **error)
{
    char *argv[] = {native_program()->argv[0], "--list", (char *)path, NULL};
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GString) err = g_string_new(NULL);
    g_autoptr(GError) death = NULL;
    process_capture(&(struct process_spec){.argv = argv, .env = options->env},
                    MAX(options->timeout, LEAST_LIST_SECONDS), out, err, &death);

    size_t count = 0;
    char **fields = line_split(out->str, &count);
    bool listed = count >= 4 && count % 2 == 0 && g_str_equal(fields[0], "ok");
    if (listed)
        for (size_t i = 2; i < count; i += 2)
            add_library_row(probes, path, fields[1], fields[i], fields[i + 1]);
    else if (count >= 2 && g_str_equal(fields[0], "error"))
        fail(error, EXIT_USAGE, "%s", fields[1]);
    else
        fail(error, EXIT_USAGE, "%s: while loading it, %s%s%.1000s", path,
             death ? death->message : "callcost-worker gave no list of probes",
             err->len ? ": " : "", g_strchomp(err->str));
    free((void *)fields);
    return listed;
}

static bool list_remote(GPtrArray *probes, const char *path, GError **error)
{
    if (!remote->has_libffi)
        return fail(error, EXIT_USAGE, "%s", lacks_libffi);
    g_autofree char *there = g_strconcat(strchr(path, '/') ? "" : "./", path, NULL);
    g_auto(GStrv) fields = remote->list(there, error);
    for (size_t i = 1; fields && fields[0] && fields[i] && fields[i + 1]; i += 2)
        add_library_row(probes, there, fields[0], fields[i], fields[i + 1]);
    return fields != NULL;
}

char *native_library_path(const char *path)
{
    if (remote)
        return g_strdup(path);
    g_autofree char *folder = g_path_is_absolute(path) ? g_strdup("") : g_get_current_dir();
    return g_build_filename(folder, path + (g_str_has_prefix(path, "./") ? 2 : 0), NULL);
}

bool native_add_library(GPtrArray *probes, const char *path, const struct catalog_options *options,
                        GError **error)
{
    if (remote)
        return list_remote(probes, path, error);
    g_autofree char *absolute = native_library_path(path);
    return options->in_process ? list_in_process(probes, absolute, error)
                               : list_in_worker(probes, absolute, options, error);
}

/* Why there is rightly no Rust library, or NULL. */
static const char *why_no_rust(void)
{
    if (remote && !remote->has_libffi)
        return lacks_libffi;
    if (remote)
        return remote->rust_library ? NULL
                                    : "there is no libcallcost_rust.so beside the remote worker";
#ifdef CALLCOST_STATIC_WORKER
    return "the worker is linked statically, and can't load the Rust library";
#else
    return NULL;
#endif
}

bool native_add_rust(GPtrArray *probes, const struct catalog_options *options, GError **error)
{
    if (why_no_rust())
        return fail(error, EXIT_FAULT, "%s", why_no_rust());
    g_autofree char *path =
        remote ? g_strdup(remote->rust_library) : paths_own_file("libcallcost_rust.so");
    if (native_add_library(probes, path, options, error))
        return true;
    g_prefix_error(error, "can't load the Rust library: ");
    return false;
}

void native_provide(struct probe *probe, char **env)
{
    if (!remote) {
        needs_provide(probe, env);
    } else if (probe->topic && probe->topic->need == NEEDS_SAMPLES &&
               !g_str_equal(probe->handle[0], "samples")) {
        g_autoptr(GStrvBuilder) handle = g_strv_builder_new();
        g_strv_builder_add(handle, "samples");
        for (char **field = probe->handle; *field; field++)
            g_strv_builder_add(handle, *field);
        g_strfreev(probe->handle);
        probe->handle = g_strv_builder_end(handle);
    }
}

bool native_check_ffi(GError **error)
{
    if (remote && !remote->has_libffi)
        return fail(error, EXIT_FAULT, "%s", lacks_libffi);
    if (remote && remote->pointer_size != sizeof(void *))
        return fail(
            error, EXIT_FAULT,
            "the remote worker's pointers have %g bytes and this machine's %zu, so the types "
            "of a declaration would be misread",
            remote->pointer_size, sizeof(void *));
    return true;
}

struct probe *native_absent_rust(const char *id, const char *problem)
{
    struct probe *probe = probe_new(id, id);
    if (why_no_rust())
        probe_lacks_runtime(probe, problem);
    else
        probe_give_up(probe, STATUS_FAILED, problem);
    return probe;
}
