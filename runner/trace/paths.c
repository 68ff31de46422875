#include "trace/paths.h"

#include "base/sysent.h"
#include "base/tracee_memory.h"
#include "trace/thread.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#ifdef CALLCOST_LINUX
#include <sys/sysmacros.h>
#endif

/* In steps, since most paths are short and some ways to read are slow. */
static char *read_string(pid_t thread, uint64_t address, bool *is_refused)
{
    enum { STEP = 256, PAGE = 4096 };
    char text[PATH_MAX + STEP];
    *text = '\0';
    size_t length = 0;
    while (address && length < PATH_MAX && !memchr(text, '\0', length)) {
        size_t size = MIN(STEP, PAGE - (address + length) % PAGE);
        ssize_t got = tracee_memory_read(thread, address + length, text + length, size);
        *is_refused |= got == MEMORY_REFUSED;
        if (got <= 0)
            break;
        length += (size_t)got;
    }
    return length > 0 && *text ? g_strndup(text, length) : NULL;
}

static char *path_behind(pid_t thread, int fd, bool *is_refused)
{
    char link[64];
    g_snprintf(link, sizeof link, "/proc/%d/fd/%d", (int)thread, fd);
    g_autoptr(GError) error = NULL;
    char *path = fd >= 0 && thread_accounts_exist() ? g_file_read_link(link, &error) : NULL;
    *is_refused |= g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_ACCES);
    /* "pipe:[1234]" has another number in every run. */
    char *number = path && *path != '/' ? strstr(path, ":[") : NULL;
    if (number && g_ascii_isdigit(number[2]))
        *number = '\0';
    return path;
}

bool event_read_paths(const struct event *entry, GPtrArray *paths)
{
    bool is_refused = false;
    const char *kinds = sysent_of(entry->name)->arguments;
    for (size_t i = 0; kinds[i]; i++) {
        char *path = NULL;
        if (kinds[i] == 'd')
            path = path_behind(entry->thread, (int)entry->arguments[i], &is_refused);
        if (kinds[i] == 'p' || kinds[i] == 'n')
            path = read_string(entry->thread, entry->arguments[i], &is_refused);
        if (i > 0 && kinds[i - 1] == '@' && (!path || *path != '/')) {
            g_autofree char *folder =
                path_behind(entry->thread, (int)entry->arguments[i - 1], &is_refused);
            g_autofree char *relative = path;
            path = folder ? g_build_filename(folder, relative, NULL) : g_steal_pointer(&relative);
        }
        if (path && !is_refused)
            g_ptr_array_add(paths, path);
        else
            g_free(path);
    }
    return !is_refused;
}

static bool is_stream(const struct stat *file)
{
#ifdef CALLCOST_LINUX
    enum { MEMORY_DEVICES = 1 }; /* /dev/null, /dev/zero, /dev/urandom */
    if (S_ISCHR(file->st_mode))
        return major(file->st_rdev) != MEMORY_DEVICES;
#endif
    return S_ISFIFO(file->st_mode);
}

bool event_is_on_stream(const struct event *entry, const char *path)
{
    const char *kinds = sysent_of(entry->name)->arguments;
    for (size_t i = 0; kinds && kinds[i]; i++) {
        if (kinds[i] != 'd')
            continue;
        char link[64];
        g_snprintf(link, sizeof link, "/proc/%d/fd/%d", (int)entry->thread,
                   (int)entry->arguments[i]);
        struct stat file;
        g_autofree char *behind =
            stat(link, &file) == 0 && is_stream(&file) ? g_file_read_link(link, NULL) : NULL;
        if (g_strcmp0(behind, path) == 0)
            return true;
    }
    return false;
}

bool event_names_paths(const struct event *entry)
{
    const char *kinds = sysent_of(entry->name)->arguments;
    bool is_relative_to_descriptor = *kinds == '@' && (int)entry->arguments[0] >= 0;
    return strchr(kinds, 'p') && !is_relative_to_descriptor;
}
