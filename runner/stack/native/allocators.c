#include "stack/native/allocators.h"

#include <glib.h>

#ifdef CALLCOST_LINUX

#include "stack/native/object.h"

#include <string.h>

static bool section_has(const struct object *object, const char *section, const char *text)
{
    size_t size = 0;
    const void *bytes = object_section(object, section, &size);
    return bytes && memmem(bytes, size, text, strlen(text));
}

/* The C library and its loader. */
static bool is_system(const struct object *object)
{
    return object_defines(object, "__libc_start_main") || object_defines(object, "_r_debug");
}

/* Those of a C++ standard library call malloc. */
static bool replaces_new(const struct object *object)
{
    static const char *const operators[] = {"_Znwm", "_Znam", "_ZnwmSt11align_val_t", "_Znwj"};
    bool defines_new = false;
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++)
        defines_new |= object_defines(object, operators[i]);
    return defines_new && !(g_str_has_prefix(object->name, "libstdc++.") ||
                            g_str_has_prefix(object->name, "libc++"));
}

/* Rust's default allocator calls malloc, and the linker drops it where another takes its place. */
static bool lacks_rusts_default(const struct object *object)
{
    return section_has(object, ".rodata", "library/std/src/") &&
           !section_has(object, ".strtab", "__rdl_alloc");
}

static char *why_missed_in(const struct object *object)
{
    if (is_system(object))
        return NULL;
    if (object->is_go || object_defines(object, "malloc") || replaces_new(object))
        return g_strdup_printf("%s has an allocator of its own", object->name);
    if (lacks_rusts_default(object))
        return g_strdup_printf("%s has a #[global_allocator], or was built with LTO or stripped, "
                               "which would hide one",
                               object->name);
    return NULL;
}

char *allocators_why_missed(pid_t process, const char *counter)
{
    g_autoptr(GArray) mappings = mappings_read(process, NULL);
    bool has_counter = false;
    char *why = NULL;
    mapped_files_guard(true);
    for (guint i = 0; mappings && i < mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
        bool is_counter = strstr(mapping->path, counter) != NULL;
        has_counter |= is_counter;
        struct object *object = why || is_counter ? NULL : object_hold(mapping, process);
        if (object)
            why = why_missed_in(object);
        object_release(object);
    }
    mapped_files_guard(false);
    if (has_counter)
        return why;
    g_free(why);
    return g_strdup("without /proc, a library's own allocator would go unnoticed");
}

#else

char *allocators_why_missed(pid_t process, const char *counter)
{
    (void)process;
    (void)counter;
    return g_strdup("only on Linux would a library's own allocator be noticed");
}

#endif
