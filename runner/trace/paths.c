#include "trace/paths.h"

#include "base/procfs.h"
#include "base/sysent.h"
#include "base/tracee_memory.h"
#include "trace/descriptor.h"
#include "trace/thread.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/select.h>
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

static char *path_behind(const struct event *entry, int fd, struct sockets *sockets,
                         bool *is_refused)
{
    char link[64];
    g_snprintf(link, sizeof link, "/proc/%d/fd/%d", (int)entry->thread, fd);
    g_autoptr(GError) error = NULL;
    char *path = fd >= 0 && procfs_is_ours() ? g_file_read_link(link, &error) : NULL;
    *is_refused |= g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_ACCES);
    /* "pipe:[1234]" has another number in every run. */
    char *number = path && *path != '/' ? strstr(path, ":[") : NULL;
    if (!number || !g_ascii_isdigit(number[2]))
        return path;
    *number = '\0';
    if (!sockets || !path_is_socket(path))
        return path;
    uint64_t inode = g_ascii_strtoull(number + 2, NULL, 10);
    g_free(path);
    return sockets_name(sockets, entry, fd, inode);
}

/* Returns how many it has found, of the first FD_SETSIZE. */
static size_t read_polled(const struct event *entry, int fds[MOST_POLLED])
{
    const struct sysent *row = sysent_of(entry->name);
    int counter = sysent_argument(row, '#');
    size_t found = 0, room = counter < 0 ? 0 : MIN((uint32_t)entry->arguments[counter], FD_SETSIZE);
    for (size_t i = 0; room > 0 && row->arguments[i]; i++) {
        union {
            struct pollfd list[FD_SETSIZE];
            unsigned char set[FD_SETSIZE / CHAR_BIT];
        } polled;
        bool is_list = row->arguments[i] == 'l';
        size_t size = is_list ? room * sizeof *polled.list : (room + CHAR_BIT - 1) / CHAR_BIT;
        if ((!is_list && row->arguments[i] != 's') || !entry->arguments[i] ||
            tracee_memory_read(entry->thread, entry->arguments[i], &polled, size) != (ssize_t)size)
            continue;
        for (size_t k = 0; k < room && found < MOST_POLLED; k++)
            if (is_list ? polled.list[k].fd >= 0 : polled.set[k / CHAR_BIT] >> k % CHAR_BIT & 1)
                fds[found++] = is_list ? polled.list[k].fd : (int)k;
    }
    return found;
}

bool event_read_paths(const struct event *entry, struct sockets *sockets, GPtrArray *paths)
{
    bool is_refused = false;
    int fds[MOST_POLLED];
    for (size_t i = 0, count = sockets ? read_polled(entry, fds) : 0; i < count; i++) {
        char *path = path_behind(entry, fds[i], sockets, &is_refused);
        if (path)
            g_ptr_array_add(paths, path);
    }
    const char *kinds = sysent_of(entry->name)->arguments;
    for (size_t i = 0; kinds[i]; i++) {
        char *path = NULL;
        if (kinds[i] == 'd')
            path = path_behind(entry, (int)entry->arguments[i], sockets, &is_refused);
        if (kinds[i] == 'p' || kinds[i] == 'n')
            path = read_string(entry->thread, entry->arguments[i], &is_refused);
        if (i > 0 && kinds[i - 1] == '@' && (!path || *path != '/')) {
            g_autofree char *folder =
                path_behind(entry, (int)entry->arguments[i - 1], sockets, &is_refused);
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

static bool is_stream(pid_t thread, int fd)
{
#ifdef CALLCOST_LINUX
    enum { MEMORY_DEVICES = 1 }; /* /dev/null, /dev/zero, /dev/urandom */
    struct stat file;
    return descriptor_stat(thread, fd, &file) &&
           (S_ISCHR(file.st_mode) ? major(file.st_rdev) != MEMORY_DEVICES : S_ISFIFO(file.st_mode));
#else
    (void)thread, (void)fd;
    return false;
#endif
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
        g_autofree char *behind = is_stream(entry->thread, (int)entry->arguments[i])
                                      ? g_file_read_link(link, NULL)
                                      : NULL;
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
