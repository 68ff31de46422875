#include "base/outfile.h"

#include "base/cleanup.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40, NO_DESCRIPTOR = -1 };

/* Where a path leads. The static functions here return 0 or an errno. */
struct target {
    char *path;     /* past any symbolic links; the file need not exist */
    int descriptor; /* for /dev/stdout and its like, which must not be opened anew or replaced */
    bool exists;
    struct stat status;
};

static int descriptor_named(const char *path)
{
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    guint64 number = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
        if (g_str_has_prefix(path, folders[i]) &&
            g_ascii_string_to_unsigned(path + strlen(folders[i]), 10, 0, G_MAXINT, &number, NULL))
            return (int)number;
    return NO_DESCRIPTOR;
}

static int find_target(const char *path, struct target *target)
{
    *target = (struct target){.path = g_strdup(path)};
    for (int links = 0; links <= MOST_LINKS; links++) {
        target->descriptor = descriptor_named(target->path);
        if (target->descriptor != NO_DESCRIPTOR)
            return 0;
        g_autofree char *next = g_file_read_link(target->path, NULL);
        if (!next) {
            target->exists = stat(target->path, &target->status) == 0;
            return target->exists || (errno == ENOENT && *path) ? 0 : errno;
        }
        g_autofree char *folder = g_path_get_dirname(target->path);
        g_free(target->path);
        target->path = *next == '/' ? g_strdup(next) : g_build_filename(folder, next, NULL);
    }
    return ELOOP;
}

static bool is_replaced(const struct target *target)
{
    return target->descriptor == NO_DESCRIPTOR &&
           (!target->exists || S_ISREG(target->status.st_mode));
}

static int write_all(int descriptor, const char *bytes, size_t length)
{
    while (length > 0) {
        ssize_t written = write(descriptor, bytes, length);
        if (written >= 0) {
            bytes += written;
            length -= (size_t)written;
        } else if (errno == EAGAIN) { /* a parent may hand us a pipe that doesn't block */
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return errno;
        }
        cleanup_if_interrupted();
    }
    return 0;
}

static int write_and_close(int descriptor, const void *bytes, size_t length)
{
    if (descriptor < 0)
        return errno;
    int cause = write_all(descriptor, bytes, length);
    return close(descriptor) != 0 && !cause ? errno : cause;
}

static void remove_file(void *path)
{
    unlink(path);
}

/* Writes a new file beside the target, and renames it over the target if `bytes` isn't NULL. */
static int replace(const struct target *target, const void *bytes, size_t length)
{
    g_autofree char *folder = g_path_get_dirname(target->path);
    g_autofree char *draft = g_build_filename(folder, ".callcost-XXXXXX", NULL);
    mode_t mode = target->exists ? target->status.st_mode & 0777 : 0666;
    cleanup_add(remove_file, draft);
    int descriptor = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, (int)mode);
    if (descriptor >= 0 && target->exists) {
        /* Only root may keep another's ownership, and some file systems have neither. */
        G_GNUC_UNUSED int owned = fchown(descriptor, target->status.st_uid, target->status.st_gid);
        fchmod(descriptor, mode);
    }
    int cause = write_and_close(descriptor, bytes, length);
    if (!cause && bytes && rename(draft, target->path) != 0)
        cause = errno;
    if (descriptor >= 0 && (cause || !bytes))
        unlink(draft);
    cleanup_remove(remove_file, draft);
    return cause;
}

static int try_target(const struct target *target)
{
    if (target->descriptor != NO_DESCRIPTOR) {
        int flags = fcntl(target->descriptor, F_GETFL);
        return flags < 0 || (flags & O_ACCMODE) == O_RDONLY ? EBADF : 0;
    }
    if (target->exists && S_ISDIR(target->status.st_mode))
        return EISDIR;
    if (target->exists && access(target->path, W_OK) != 0)
        return errno;
    return is_replaced(target) ? replace(target, NULL, 0) : 0;
}

static int write_target(const struct target *target, const void *bytes, size_t length)
{
    if (target->descriptor != NO_DESCRIPTOR)
        return write_all(target->descriptor, bytes, length);
    if (is_replaced(target)) {
        int cause = replace(target, bytes, length);
        if (cause != EBUSY) /* a file mounted into a container can't be renamed over */
            return cause;
    }
    return write_and_close(open(target->path, O_WRONLY | O_TRUNC | O_CLOEXEC | O_NOCTTY), bytes,
                           length);
}

static bool conclude(int cause, enum exit_status status, const char *path, GError **error)
{
    return !cause || fail(error, status, "can't write %s: %s", path, g_strerror(cause));
}

bool outfile_check(const char *path, GError **error)
{
    struct target target;
    int cause = find_target(path, &target);
    if (!cause)
        cause = try_target(&target);
    g_free(target.path);
    return conclude(cause, EXIT_USAGE, path, error);
}

bool outfile_write(const char *path, const void *bytes, size_t length, GError **error)
{
    struct target target;
    int cause = find_target(path, &target);
    if (!cause)
        cause = write_target(&target, bytes ? bytes : "", length);
    g_free(target.path);
    return conclude(cause, EXIT_FAULT, path, error);
}

bool outfile_append(const char *path, const void *bytes, size_t length, GError **error)
{
    int descriptor = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666);
    return conclude(write_and_close(descriptor, bytes, length), EXIT_FAULT, path, error);
}

bool outfile_print(const void *bytes, size_t length, GError **error)
{
    return conclude(write_all(STDOUT_FILENO, bytes, length), EXIT_FAULT, "to standard output",
                    error);
}

bool outfile_print_aside(const void *bytes, size_t length, GError **error)
{
    return conclude(write_all(STDERR_FILENO, bytes, length), EXIT_FAULT, "to standard error",
                    error);
}

/* NULL for what is written in place. */
static char *replaced_path(const char *path)
{
    struct target target;
    bool replaced = find_target(path, &target) == 0 && is_replaced(&target);
    g_autofree char *found = target.path;
    g_autofree char *folder = g_path_get_dirname(found);
    g_autofree char *name = g_path_get_basename(found);
    g_autofree char *real_folder = realpath(folder, NULL);
    return replaced && real_folder ? g_build_filename(real_folder, name, NULL) : NULL;
}

bool outfile_same(const char *path, const char *other)
{
    g_autofree char *one = replaced_path(path);
    g_autofree char *two = replaced_path(other);
    return one && g_strcmp0(one, two) == 0;
}
