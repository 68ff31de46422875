#ifdef CALLCOST_LINUX

#include "stack/native/mappings.h"

#include "base/intern.h"
#include "base/process.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* A line is "START-END r-xp OFFSET MAJOR:MINOR INODE PATH". Returns the path, or NULL. */
static char *parse(char *line, struct mapping *mapping, bool only_code)
{
    mapping->start = g_ascii_strtoull(line, &line, 16);
    if (*line != '-')
        return NULL;
    mapping->end = g_ascii_strtoull(line + 1, &line, 16);
    if (strlen(line) < strlen(" r-xp ") || (only_code && line[3] != 'x'))
        return NULL;
    mapping->offset = g_ascii_strtoull(line + strlen(" r-xp"), &line, 16);
    unsigned major = (unsigned)g_ascii_strtoull(line, &line, 16);
    if (*line != ':')
        return NULL;
    mapping->device = makedev(major, (unsigned)g_ascii_strtoull(line + 1, &line, 16));
    mapping->inode = g_ascii_strtoull(line, &line, 10);
    return g_strchug(line);
}

static const char *plain_path(const char *listed)
{
    g_autoptr(GString) path = g_string_new(listed);
    g_string_replace(path, "\\012", "\n", 0);
    return intern(path_strip_deleted(path->str));
}

GArray *mappings_read(pid_t thread, GError **error)
{
    g_autofree char *maps = g_strdup_printf("/proc/%d/maps", (int)thread), *text = NULL;
    if (!g_file_get_contents(maps, &text, NULL, error))
        return NULL;
    GArray *mappings = g_array_new(FALSE, FALSE, sizeof(struct mapping));
    char *rest = text;
    for (char *line; (line = strsep(&rest, "\n"));) {
        struct mapping mapping;
        const char *path = parse(line, &mapping, true);
        if (!path || (*path != '/' && !g_str_equal(path, "[vdso]")))
            continue;
        mapping.path = plain_path(path);
        g_array_append_val(mappings, mapping);
    }
    return mappings;
}

/* On overlayfs and btrfs, stat() gives other numbers than a map does. */
static bool maps_alike(int fd, const struct mapping *theirs)
{
    void *start = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
    if (start == MAP_FAILED)
        return false;
    g_autofree char *text = NULL;
    g_file_get_contents("/proc/self/maps", &text, NULL, NULL);
    munmap(start, 1);
    char *rest = text;
    for (char *line; (line = strsep(&rest, "\n"));) {
        struct mapping ours;
        if (parse(line, &ours, false) && ours.start == (uintptr_t)start)
            return ours.device == theirs->device && ours.inode == theirs->inode;
    }
    return false;
}

static bool is_mapped(int fd, const struct mapping *mapping)
{
    struct stat file;
    return fd >= 0 && fstat(fd, &file) == 0 &&
           ((file.st_dev == mapping->device && file.st_ino == mapping->inode) ||
            maps_alike(fd, mapping));
}

/* Opening a device or a FIFO would have effects. */
static int open_regular(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                                                     : -1;
}

static int open_if_mapped(const char *path, const struct mapping *mapping)
{
    int fd = open_regular(path);
    if (fd < 0 || is_mapped(fd, mapping))
        return fd;
    close(fd);
    return -1;
}

/* At the system call after mmap, a loader still has its file open. */
static int open_by_descriptor(const struct mapping *mapping, pid_t thread)
{
    g_autofree char *folder = g_strdup_printf("/proc/%d/fd", (int)thread);
    g_autoptr(GDir) descriptors = g_dir_open(folder, 0, NULL);
    int fd = -1;
    for (const char *number; fd < 0 && descriptors && (number = g_dir_read_name(descriptors));) {
        g_autofree char *link = g_build_filename(folder, number, NULL);
        g_autofree char *path = g_file_read_link(link, NULL);
        if (path && g_str_has_prefix(path, mapping->path))
            fd = open_if_mapped(link, mapping);
    }
    return fd;
}

static char *in_root(pid_t thread, const char *path)
{
    return g_strdup_printf("/proc/%d/root%s", (int)thread, path);
}

/* The kernel spells a map's paths, and the root's, for whoever reads them. */
const char *mapping_own_path(const struct mapping *mapping, pid_t thread)
{
    g_autofree char *link = in_root(thread, ""), *root = g_file_read_link(link, NULL);
    bool is_below =
        root && g_str_has_prefix(mapping->path, root) && mapping->path[strlen(root)] == '/';
    return is_below ? intern(mapping->path + strlen(root)) : mapping->path;
}

int mapping_open(const struct mapping *mapping, pid_t thread, int likely)
{
    if (is_mapped(likely, mapping))
        return fcntl(likely, F_DUPFD_CLOEXEC, 0);
    g_autofree char *own = in_root(thread, mapping_own_path(mapping, thread));
    g_autofree char *program = g_strdup_printf("/proc/%d/exe", (int)thread);
    g_autofree char *for_root = g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64,
                                                (int)thread, mapping->start, mapping->end);
    const char *paths[] = {own, mapping->path, program, for_root};
    int fd = -1;
    for (size_t i = 0; fd < 0 && i < G_N_ELEMENTS(paths); i++)
        fd = open_if_mapped(paths[i], mapping);
    return fd >= 0 ? fd : open_by_descriptor(mapping, thread);
}

int root_open(pid_t thread, const char *path)
{
    g_autofree char *own = in_root(thread, path);
    int fd = open_regular(own);
    return fd >= 0 ? fd : open_regular(path);
}

bool root_has(pid_t thread, const char *path)
{
    g_autofree char *own = in_root(thread, path);
    return g_file_test(own, G_FILE_TEST_EXISTS);
}

#endif
