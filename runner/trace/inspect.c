#include "trace/inspect.h"

#include <glib.h>
#include <math.h>

#ifdef CALLCOST_LINUX

#include "base/clock.h"
#include "base/process.h"
#include "base/procfs.h"
#include "base/sysent.h"
#include "base/tracee_memory.h"
#include "trace/descriptor.h"
#include "trace/paths.h"
#include "trace/thread.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/utsname.h>
#include <unistd.h>

static bool read_whole(const struct event *result, uint64_t address, void *to, size_t size)
{
    return tracee_memory_read(result->thread, address, to, size) == (ssize_t)size;
}

/* FNV-1a */
static uint64_t digest_of(const void *bytes, size_t size)
{
    uint64_t digest = 0xcbf29ce484222325;
    for (size_t i = 0; i < size; i++)
        digest = (digest ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3;
    return digest;
}

struct answer inspect_file(const struct event *result, int fd)
{
    struct stat file;
    if (!descriptor_stat(result->thread, fd, &file) || file.st_blocks == 0)
        return (struct answer){0};
    file.st_atim = (struct timespec){0};
    file.st_blocks = 0; /* they are given out some time after a write */
    return (struct answer){true, digest_of(&file, sizeof file),
                           S_ISREG(file.st_mode) ? file.st_size : 0};
}

enum { AS_RESULT = 0, STATX_BYTES = 256, STATX_ATIME_AT = 64, STAT64_BYTES = 96 };
#define STAT sizeof(struct stat), offsetof(struct stat, st_atim)

/* Where each leaves its answer. */
static const struct buffer {
    const char *name;
    int argument;
    size_t size, atime_at;
} buffers[] = {
    {"newfstatat", 2, STAT},
    {"stat", 1, STAT},
    {"lstat", 1, STAT},
    {"statx", 4, STATX_BYTES, STATX_ATIME_AT},
    {"stat64", 1, STAT64_BYTES, 0},
    {"lstat64", 1, STAT64_BYTES, 0},
    {"fstatat64", 2, STAT64_BYTES, 0},
    {"statfs", 1, sizeof(struct statfs), 0},
    {"readlink", 1, AS_RESULT, 0},
    {"readlinkat", 2, AS_RESULT, 0},
    {"getcwd", 0, AS_RESULT, 0},
    {"uname", 0, sizeof(struct utsname), 0},
};

static struct answer answer_in_buffer(const struct event *result, const struct buffer *buffer)
{
    unsigned char bytes[PATH_MAX];
    size_t size = buffer->size ? buffer->size : MIN((size_t)result->result, sizeof bytes);
    if (!read_whole(result, result->arguments[buffer->argument], bytes, size))
        return (struct answer){0};
    if (buffer->atime_at)
        memset(bytes + buffer->atime_at, 0, 2 * sizeof(uint64_t));
    return (struct answer){true, digest_of(bytes, size), 0};
}

struct answer inspect_answer(const struct event *result)
{
    enum syscall_kind kind = sysent_of(result->name)->kind;
    struct answer as_returned = {true, (uint64_t)result->result, 0};
    if (result->failure)
        return as_returned;
    if (kind == SYSCALL_OPENS)
        return inspect_file(result, (int)result->result);
    for (size_t i = 0; i < G_N_ELEMENTS(buffers); i++)
        if (g_str_equal(buffers[i].name, result->name))
            return answer_in_buffer(result, &buffers[i]);
    as_returned.is_known = kind == SYSCALL_CONSTANT || strstr(result->name, "access");
    return as_returned;
}

bool inspect_opens_to_change(const struct event *result)
{
    int place = sysent_argument(sysent_of(result->name), 'f');
    uint64_t flags = place < 0 ? O_RDWR : result->arguments[place];
    if (g_str_equal(result->name, "openat2")) /* its structure begins with them */
        read_whole(result, result->arguments[2], &flags, sizeof flags);
    return flags & (O_ACCMODE | O_CREAT | O_TRUNC);
}

bool inspect_writes_through(const struct event *result, int fd)
{
    int flags = thread_descriptor_flags(result->thread, fd);
    return flags >= 0 && flags & O_DSYNC; /* O_SYNC has that bit too */
}

static int tcp_option(int socket, int name)
{
    int value = 0;
    getsockopt(socket, IPPROTO_TCP, name, &value, &(socklen_t){sizeof value});
    return value;
}

double inspect_last_sent_ns(const struct event *result, int fd)
{
    struct stat file;
    int copy = descriptor_stat(result->thread, fd, &file)
                   ? descriptor_borrow(result->process, fd, file.st_ino)
                   : -1;
    struct tcp_info info = {0};
    bool is_known =
        getsockopt(copy, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info}) == 0 &&
        !tcp_option(copy, TCP_NODELAY) && !tcp_option(copy, TCP_CORK) &&
        info.tcpi_notsent_bytes == 0 && info.tcpi_total_retrans == 0;
    close_fd(&copy);
    return is_known ? info.tcpi_last_data_sent * NS_PER_MS : NAN;
}

bool inspect_would_wait(const struct event *result)
{
    const struct sysent *row = sysent_of(result->name);
    int ms = sysent_argument(row, 'm'), pointer = sysent_argument(row, 't');
    if (pointer < 0)
        return ms >= 0 && (int)result->arguments[ms] != 0;
    uint64_t timeout[2];
    return !result->arguments[pointer] ||
           (read_whole(result, result->arguments[pointer], timeout, sizeof timeout) &&
            (timeout[0] || timeout[1]));
}

/* An event carries only the program's own data, by which the kernel also lists its descriptor. */
static int ready_in_epoll(const struct event *result, bool *has_hung_up)
{
    struct epoll_event ready;
    if (!read_whole(result, result->arguments[1], &ready, sizeof ready))
        return -1;
    *has_hung_up = ready.events & (EPOLLHUP | EPOLLRDHUP);
    g_autofree char *name = g_strdup_printf("fdinfo/%d", (int)result->arguments[0]);
    g_autofree char *text = procfs_text(result->thread, name);
    int fd = -1, found = 0;
    /* "tfd:        5 events:       19 data:                5  pos:0 ..." */
    for (const char *at = text; *(at = procfs_after(at, "\ntfd:"));) {
        if (g_ascii_strtoull(procfs_after(at, "data:"), NULL, 16) == ready.data.u64) {
            fd = (int)g_ascii_strtoll(at, NULL, 10);
            found++;
        }
    }
    return found == 1 ? fd : -1;
}

static int ready_in_list(const struct event *result, bool *has_hung_up)
{
    struct pollfd list[FD_SETSIZE];
    size_t count = MIN((uint32_t)result->arguments[1], G_N_ELEMENTS(list));
    if (!read_whole(result, result->arguments[0], list, count * sizeof *list))
        return -1;
    for (size_t i = 0; i < count; i++)
        if (list[i].revents) {
            *has_hung_up = list[i].revents & (POLLHUP | POLLRDHUP);
            return list[i].fd;
        }
    return -1;
}

char *inspect_ready(const struct event *result, struct sockets *sockets, bool *has_hung_up)
{
    const struct sysent *row = sysent_of(result->name);
    struct event about = *result; /* select has left only the ready ones in its sets */
    if (sysent_argument(row, 's') < 0) {
        about.name = "fstat";
        about.arguments[0] =
            (uint64_t)(sysent_argument(row, 'l') < 0 ? ready_in_epoll : ready_in_list)(result,
                                                                                       has_hung_up);
    }
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    event_read_paths(&about, sockets, paths);
    return paths->len > 0 ? g_ptr_array_steal_index(paths, 0) : NULL;
}

double inspect_faults(const struct event *result)
{
    return thread_faults(result->process, result->thread);
}

double inspect_fault_ns(void)
{
    enum { ROUNDS = 4, PAGES = 64 };
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    double least_ns = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        char *memory =
            mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (memory == MAP_FAILED)
            return 0;
        double started_ns = clock_now_ns();
        for (size_t i = 0; i < PAGES; i++)
            ((volatile char *)memory)[i * page] = 1;
        least_ns = fmin(least_ns, clock_now_ns() - started_ns);
        munmap(memory, PAGES * page);
    }
    return least_ns / PAGES;
}

#else

struct answer inspect_answer(const struct event *result)
{
    (void)result;
    return (struct answer){0};
}

struct answer inspect_file(const struct event *result, int fd)
{
    (void)result, (void)fd;
    return (struct answer){0};
}

bool inspect_opens_to_change(const struct event *result)
{
    (void)result;
    return true;
}

bool inspect_writes_through(const struct event *result, int fd)
{
    (void)result, (void)fd;
    return false;
}

double inspect_last_sent_ns(const struct event *result, int fd)
{
    (void)result, (void)fd;
    return NAN;
}

bool inspect_would_wait(const struct event *result)
{
    (void)result;
    return false;
}

// NOLINTNEXTLINE(readability-non-const-parameter)
char *inspect_ready(const struct event *result, struct sockets *sockets, bool *has_hung_up)
{
    (void)result, (void)sockets, (void)has_hung_up;
    return NULL;
}

double inspect_faults(const struct event *result)
{
    (void)result;
    return NAN;
}

double inspect_fault_ns(void)
{
    return 0;
}

#endif
