#ifdef CALLCOST_LINUX

#include "stack/author.h"

#include "stack/java_author.h"
#include "stack/language.h"

#include <string.h>

static bool starts_with_any(const char *text, const char *const *starts)
{
    while (*starts && !g_str_has_prefix(text, *starts))
        starts++;
    return *starts != NULL;
}

static bool holds_any(const char *text, const char *const *parts)
{
    while (*parts && !strstr(text, *parts))
        parts++;
    return *parts != NULL;
}

bool is_installed(const char *path)
{
    static const char *const systems[] = {
        "/usr/lib",      "/usr/bin/",      "/usr/sbin/",          "/usr/share/",
        "/usr/include/", "/usr/local/lib", "/usr/local/include/", "/lib",
        "/bin/",         "/sbin/",         "/nix/store/",         NULL};
    static const char *const managers[] = {"/site-packages/", "/dist-packages/",   "/node_modules/",
                                           "/gems/",          "/.cargo/registry/", "/.cargo/git/",
                                           "/pkg/mod/",       "/.m2/repository/",  "/.gradle/",
                                           "/.ivy2/",         "/coursier/",        NULL};
    return starts_with_any(path, systems) || holds_any(path, managers);
}

enum author author_of_native(struct object *object, const struct source_line *line)
{
    static const char *const standard[] = {"libc.so",   "libc-",  "ld-",    "libpthread",
                                           "libstdc++", "libc++", "libgcc", "libm.so",
                                           "libstd-",   "[vdso]", NULL};
    if (language_in(object))
        return AUTHOR_RUNTIME;
    if (starts_with_any(object->name, standard) || java_is_of_jdk(object) ||
        (line->file && g_str_has_prefix(line->file, "/rustc/")))
        return AUTHOR_STANDARD;
    return is_installed(object->path) || (line->file && is_installed(line->file)) ? AUTHOR_PACKAGE
                                                                                  : AUTHOR_USER;
}

#endif
