#include "stack/allocators.h"

#include <glib.h>

#ifdef CALLCOST_LINUX

#include "stack/object.h"

#include <string.h>

static bool section_has(const struct object *object, const char *section, const char *text)
{
    size_t size = 0;
    const void *bytes = object_section(object, section, &size);
    return bytes && memmem(bytes, size, text, strlen(text));
}

/* The worker, the C library and its loader. */
static bool is_counted_or_system(const struct object *object)
{
    return g_str_equal(object->name, COUNTING_WORKER) ||
           object_defines(object, "__libc_start_main") || object_defines(object, "_r_debug");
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
    if (is_counted_or_system(object))
        return NULL;
    if (object->is_go || object_defines(object, "malloc") || replaces_new(object))
        return g_strdup_printf("%s has an allocator of its own", object->name);
    if (lacks_rusts_default(object))
        return g_strdup_printf("%s has a #[global_allocator], or was built with LTO or stripped, "
                               "which would hide one",
                               object->name);
    return NULL;
}

char *allocators_why_missed(pid_t process)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/maps", (int)process);
    g_autofree char *maps = NULL;
    if (!g_file_get_contents(path, &maps, NULL, NULL) || !strstr(maps, COUNTING_WORKER))
        return g_strdup("without /proc, a library's own allocator would go unnoticed");
    g_autoptr(GRegex) code = g_regex_new("^\\S+ ..x. \\S+ \\S+ (\\d+) +(/.*)$",
                                         G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    char *why = NULL;
    for (g_regex_match(code, maps, 0, &match); !why && g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        const struct object *object = object_open(parts[2], g_ascii_strtoull(parts[1], NULL, 10));
        why = object ? why_missed_in(object) : NULL;
    }
    return why;
}

#else

char *allocators_why_missed(pid_t process)
{
    (void)process;
    return g_strdup("only on Linux would a library's own allocator be noticed");
}

#endif
