#ifdef CALLCOST_LINUX

#include "stack/author.h"

#include "stack/go/pclntab.h"

#include <dlfcn.h>
#include <gelf.h>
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

static bool is_systems(const char *path)
{
    static const char *const folders[] = {
        "/usr/lib/",   "/usr/lib64/",   "/usr/libexec/",   "/usr/bin/",           "/usr/sbin/",
        "/usr/share/", "/usr/include/", "/usr/local/lib/", "/usr/local/include/", "/lib/",
        "/lib64/",     "/bin/",         "/sbin/",          "/nix/store/",         NULL};
    return starts_with_any(path, folders);
}

/* A cache can be moved, as by CARGO_HOME or GOMODCACHE, and is then known only by its layout. */
static bool is_managed(const char *path)
{
    static const char *const folders[] = {"/site-packages/",
                                          "/dist-packages/",
                                          "/node_modules/",
                                          "/gems/",
                                          "/vendor_ruby/",
                                          "/site_ruby/",
                                          "/.m2/repository/",
                                          "/.gradle/",
                                          "/.ivy2/",
                                          "/coursier/",
                                          NULL};
    static const char *const layouts[] = {
        "/(registry/src|git/checkouts)/[^/]+-[0-9a-f]{16}/", /* Cargo */
        "[^/]@v\\d+\\.\\d+\\.\\d+[^/]*/",                    /* Go */
        "/extensions/[^/]+-linux[^/]*/\\d+\\.\\d+\\.[^/]+/", /* RubyGems' libraries in C */
        "/([^/]+)/(\\d[^/]*)/\\g{-2}-\\g{-1}[^/]*\\.jar$",   /* Maven */
        "/modules-2/files-2\\.1/|/caches/jars-\\d+/",        /* Gradle */
        "/([^/]+)/(jars|bundles)/\\g{-2}-\\d[^/]*\\.jar$",   /* Ivy */
        NULL};
    static GRegex *any_layout;
    if (!any_layout) {
        g_autofree char *pattern = g_strjoinv("|", (char **)layouts);
        any_layout = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    }
    return holds_any(path, folders) || g_regex_match(any_layout, path, 0, NULL);
}

bool is_installed(const char *path)
{
    return is_systems(path) || is_managed(path);
}

bool author_installs(enum author author)
{
    return author == AUTHOR_STANDARD || author == AUTHOR_PACKAGE;
}

enum author author_of_script(const char *file, bool is_in_library)
{
    if (is_managed(file))
        return AUTHOR_PACKAGE;
    return is_in_library ? AUTHOR_STANDARD : is_systems(file) ? AUTHOR_PACKAGE : AUTHOR_USER;
}

static GPtrArray *runtimes_folders;

void author_learn_runtime(const struct object *runtime)
{
    const char *end = g_strrstr(runtime->path, "/lib/");
    end = end ? end : g_strrstr(runtime->path, "/bin/");
    if (!runtimes_folders)
        runtimes_folders = g_ptr_array_new();
    for (int i = 0; end && i < 2; i++)
        g_ptr_array_add(runtimes_folders, g_strdup_printf("%.*s/%s/", (int)(end - runtime->path),
                                                          runtime->path, i ? "lib" : "bin"));
}

static bool is_beside_runtime(const struct object *object)
{
    for (guint i = 0; runtimes_folders && i < runtimes_folders->len; i++)
        if (g_str_has_prefix(object->path, runtimes_folders->pdata[i]))
            return true;
    return false;
}

enum author author_in_hindsight(const struct object *object, enum author author)
{
    return (author == AUTHOR_USER || author == AUTHOR_UNKNOWN) && is_beside_runtime(object)
               ? AUTHOR_PACKAGE
               : author;
}

static bool object_is_installed(const struct object *object)
{
    g_autofree char *folder = g_path_get_dirname(object->path);
    g_autofree char *mark = g_build_filename(folder, "..", "conda-meta", NULL);
    return is_beside_runtime(object) || is_installed(object->path) ||
           root_has(object->thread, mark);
}

bool may_be_users(const struct object *object)
{
    return !object->language && !is_standard_library(object) && !object_is_installed(object);
}

/* After -trimpath, only the modules that a program requires have a version in their path, and only
 * its build information tells its own from the standard library. */
static enum author author_of_go(struct object *object, const char *file, const char *library)
{
    if (*library && g_str_has_prefix(file, library)) /* a toolchain may be in the cache too */
        return AUTHOR_STANDARD;
    if (is_managed(file) || (*library && strstr(file, "/vendor/")))
        return AUTHOR_PACKAGE;
    if (*library)
        return AUTHOR_USER;
    g_autofree char *top = g_strndup(file, strcspn(file, "/"));
    g_autofree char *module = g_strconcat("\nmod\t", top, NULL);
    size_t size = 0, length = strlen(module);
    const char *about = object_section(object, ".go.buildinfo", &size);
    const char *found = about ? memmem(about, size - 1, module, length) : NULL;
    bool is_main = found && (found[length] == '/' || found[length] == '\t');
    return is_main || strchr(top, '.') ? AUTHOR_USER : AUTHOR_STANDARD;
}

static bool is_static(const struct object *object)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(object->elf, i, &segment); i++)
        if (segment.p_type == PT_INTERP)
            return false;
    return !strstr(object->name, ".so");
}

static bool is_of_c_library(const char *function)
{
    Dl_info found;
    void *address = dlsym(RTLD_DEFAULT, function);
    return address && dladdr(address, &found) && strstr(found.dli_fname, "/libc.so");
}

/* Standard libraries are also linked into programs, or inlined there. */
static bool is_standard_code(const struct object *object, const struct source_line *line)
{
    static const char *const folders[] = {"/include/c++/", "/rustc/",       "/rustc-",
                                          "/rust/deps/",   "/rustlib/src/", NULL};
    static const char *const names[] = {"std::",   "core::",   "alloc::", "<std::",
                                        "<core::", "<alloc::", "<&std::", "__",
                                        "_IO_",    "_dl_",     NULL};
    if (line->file)
        return holds_any(line->file, folders) || g_str_has_prefix(line->file, "library/std/src/");
    return line->function &&
           (starts_with_any(line->function, names) || g_str_equal(line->function, "_start") ||
            (is_static(object) && is_of_c_library(line->function)));
}

/* A JDK's own programs and libraries are in its bin/ and lib/, which has the launcher's library. */
static bool is_of_jdk(const struct object *object)
{
    g_autofree char *folder = g_path_get_dirname(object->path);
    g_autofree char *launcher = g_build_filename(folder, "..", "lib", "libjli.so", NULL);
    return (g_str_has_suffix(folder, "/bin") || g_str_has_suffix(folder, "/lib")) &&
           root_has(object->thread, launcher);
}

enum author author_of_native(const struct frame *frame, const struct source_line *line)
{
    struct object *object = frame->file;
    if (object->language)
        return AUTHOR_RUNTIME;
    if (is_standard_library(object) || is_of_jdk(object) || is_standard_code(object, line) ||
        (holds_any(object->path, (const char *[]){"/lib-dynload/", "/lib/ruby/", NULL}) &&
         !is_managed(object->path)))
        return AUTHOR_STANDARD;
    const char *library =
        line->file && g_str_has_suffix(line->file, ".c") ? NULL : pclntab_library(object);
    enum author author = !line->file ? AUTHOR_USER
                         : library   ? author_of_go(object, line->file, library)
                                     : author_of_script(line->file, false);
    if (author == AUTHOR_USER && object_is_installed(object))
        return AUTHOR_PACKAGE;
    /* A static program holds its libraries too, and only names and lines tell them from the rest.
     */
    bool is_unclear = !line->file && is_static(object) && (!line->function || object->dwarf);
    return is_unclear ? AUTHOR_UNKNOWN : author;
}

#endif
