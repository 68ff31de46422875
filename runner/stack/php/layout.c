#ifdef CALLCOST_LINUX

#include "stack/php/layout.h"

#include "base/intern.h"

#include <string.h>

static const struct php_layout layouts[] = {
    {"API20200930,NTS", 488, 68, 72, 144, 192},  /* 8.0 */
    {"API20210902,NTS", 488, 68, 72, 144, 184},  /* 8.1 */
    {"API20220829,NTS", 488, 80, 88, 152, 184},  /* 8.2 */
    {"API20230831,NTS", 488, 76, 80, 144, 184},  /* 8.3 */
    {"API20240924,NTS", 488, 96, 104, 168, 184}, /* 8.4 */
    {"API20250925,NTS", 512, 96, 104, 168, 184}, /* 8.5 */
};

/* No symbol has it, but its text is among the constants. */
static const char *build_id_of(const struct object *runtime)
{
    static const char start[] = "API20";
    enum { DATE_END = sizeof "API20201231" - 1, LONGEST = 32 };
    size_t size = 0;
    const char *at = object_section(runtime, ".rodata", &size), *end = at ? at + size : NULL;
    for (; at && (at = memmem(at, (size_t)(end - at), start, strlen(start))); at++) {
        size_t room = MIN((size_t)(end - at), LONGEST), length = strnlen(at, room);
        if (DATE_END < length && length < room && at[DATE_END] == ',')
            return intern(at);
    }
    return NULL;
}

const struct php_layout *php_layout_of(const struct object *runtime, const char **why_not)
{
    static GHashTable *build_ids; /* a server forks often, and the search reads megabytes */
    if (!build_ids)
        build_ids = g_hash_table_new(NULL, NULL);
    if (!g_hash_table_contains(build_ids, runtime))
        g_hash_table_insert(build_ids, (void *)runtime, (void *)build_id_of(runtime));
    const char *build_id = g_hash_table_lookup(build_ids, runtime);
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++)
        if (g_strcmp0(build_id, layouts[i].build_id) == 0)
            return &layouts[i];
    g_autofree char *why = g_strdup_printf(
        "frames are read from the releases of PHP 8.0 to 8.5 without thread safety (NTS), and this "
        "is %s%s",
        build_id ? "the build " : "an unknown build", build_id ? build_id : "");
    *why_not = intern(why);
    return NULL;
}

#endif
