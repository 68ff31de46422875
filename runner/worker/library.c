#include "worker/library.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const struct callcost_probe *library_probe(const struct callcost_table *table, size_t index)
{
    return (const void *)((const char *)table->probes + index * table->probe_size);
}

#ifdef CALLCOST_LIBRARIES

#include <dlfcn.h>
#include <ffi.h>
#include <setjmp.h>

enum { MOST_PROBES = 1000 };

static bool is_sound(const struct callcost_table *table, char *fault, size_t size)
{
    *fault = '\0';
    if (!table)
        snprintf(fault, size, "callcost_probes() returned no table");
    else if (table->abi_version != CALLCOST_ABI_VERSION)
        snprintf(fault, size, "it has probe ABI version %u, and this callcost needs version %d",
                 (unsigned)table->abi_version, CALLCOST_ABI_VERSION);
    else if (table->probe_size < sizeof(struct callcost_probe))
        snprintf(fault, size, "its probe_size is %u, below the ABI's %zu",
                 (unsigned)table->probe_size, sizeof(struct callcost_probe));
    else if (table->count > MOST_PROBES)
        snprintf(fault, size, "it has %zu probes, and the limit is 1,000", table->count);
    else if (table->count == 0 || !table->probes)
        snprintf(fault, size, "its table has no probes");
    for (size_t i = 0; !*fault && i < table->count; i++) {
        const struct callcost_probe *probe = library_probe(table, i);
        if (!probe->id || !probe->call || (!probe->run && !probe->each))
            snprintf(fault, size, "its probe number %zu lacks an id, a call or a run function",
                     i + 1);
    }
    return !*fault;
}

static jmp_buf entered;

static _Noreturn void stay_in_main(void)
{
    longjmp(entered, 1);
}

/* A generated library may have a `main` that starts its language's runtime. That would stop the
 * runtime again on its way out, so it is left by a jump. */
static void enter_main(void *library)
{
    void *symbol = dlsym(library, "callcost_enter_main");
    void (*enter)(void (*leave)(void)) = NULL;
    memcpy(&enter, &symbol, sizeof enter);
    if (symbol && setjmp(entered) == 0)
        enter(stay_in_main);
}

const struct callcost_table *library_open(const char *path, char *problem, size_t problem_size)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    void *symbol = library ? dlsym(library, "callcost_probes") : NULL;
    if (!symbol) {
        snprintf(problem, problem_size, "%s", dlerror());
        return NULL;
    }
    enter_main(library);
    const struct callcost_table *(*get_table)(void) = NULL;
    memcpy(&get_table, &symbol, sizeof get_table);
    const struct callcost_table *table = get_table();
    char fault[128];
    if (is_sound(table, fault, sizeof fault))
        return table;
    snprintf(problem, problem_size, "%s: %s", path, fault);
    return NULL;
}

struct bracket *library_bracket(const char *path)
{
    return dlsym(dlopen(path, RTLD_NOW | RTLD_LOCAL), "callcost_bracket");
}

uint64_t library_run(const struct callcost_probe *probe, void *state, uint64_t calls)
{
    static ffi_type *run_parameters[] = {&ffi_type_pointer, &ffi_type_uint64};
    static ffi_cif run;
    static ffi_cif each;
    if (!run.rtype) {
        ffi_prep_cif(&run, FFI_DEFAULT_ABI, 2, &ffi_type_uint64, run_parameters);
        ffi_prep_cif(&each, FFI_DEFAULT_ABI, 0, &ffi_type_void, NULL);
    }
    uint64_t kept = 0;
    if (probe->run)
        ffi_call(&run, FFI_FN(probe->run), &kept, (void *[]){&state, &calls});
    else
        while (calls--)
            ffi_call(&each, probe->each, &kept, NULL);
    return kept;
}

#else

const struct callcost_table *library_open(const char *path, char *problem, size_t problem_size)
{
    snprintf(problem, problem_size, "this worker is linked statically, and can't load %s", path);
    return NULL;
}

struct bracket *library_bracket(const char *path)
{
    (void)path;
    return NULL;
}

uint64_t library_run(const struct callcost_probe *probe, void *state, uint64_t calls)
{
    return probe->run(state, calls);
}

#endif
