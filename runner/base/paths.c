#include "base/paths.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#ifdef CALLCOST_LINUX
#include <sys/auxv.h>
#endif

static char *own_folder;

/* The file that the dynamic loader was told to run, or NULL if it wasn't started by hand. The
 * kernel then loaded no interpreter, and takes the loader for the program. */
static const char *given_to_loader(void)
{
#ifdef CALLCOST_LINUX
    if (getauxval(AT_BASE) == 0)
        return (const char *)getauxval(AT_EXECFN);
#endif
    return NULL;
}

static char *program_path(const char *argv0)
{
    const char *given = given_to_loader();
    char *path = given ? realpath(given, NULL) : g_file_read_link("/proc/self/exe", NULL);
    if (path)
        return path;
    g_autofree char *found = g_find_program_in_path(argv0);
    path = realpath(found ? found : argv0, NULL);
    return path ? path : g_canonicalize_filename(argv0, NULL);
}

void paths_init(const char *argv0)
{
    g_autofree char *program = program_path(argv0);
    g_autofree char *folder = g_path_get_dirname(program);
    own_folder = g_build_filename(folder, "lib", "callcost", NULL); /* a build tree */
    if (!g_file_test(own_folder, G_FILE_TEST_IS_DIR)) {
        g_free(own_folder);
        own_folder = g_canonicalize_filename("../lib/callcost", folder);
    }
}

char *paths_own_file(const char *name)
{
    return g_build_filename(own_folder, name, NULL);
}

const char *paths_below(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    bool is_below = strncmp(path, folder, length) == 0 && (!path[length] || path[length] == '/');
    return is_below ? path + length : NULL;
}

const char *paths_find_holder(const GPtrArray *folders, const char *path)
{
    for (guint i = 0; i < folders->len; i++)
        if (paths_below(path, folders->pdata[i]))
            return folders->pdata[i];
    return NULL;
}

char *paths_real(const char *path)
{
    char *real = realpath(path, NULL);
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    if (real || !whole[1])
        return real ? real : g_steal_pointer(&whole);
    g_autofree char *folder = g_path_get_dirname(whole);
    g_autofree char *real_folder = paths_real(folder);
    return g_build_filename(real_folder, strrchr(whole, '/') + 1, NULL);
}

int file_times_compare(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? (a.tv_sec > b.tv_sec) - (a.tv_sec < b.tv_sec)
                                : (a.tv_nsec > b.tv_nsec) - (a.tv_nsec < b.tv_nsec);
}

bool paths_exist_in(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

bool paths_are_one_file(const char *path, const char *other)
{
    struct stat one, two;
    return stat(path, &one) == 0 && stat(other, &two) == 0 && one.st_dev == two.st_dev &&
           one.st_ino == two.st_ino;
}
