#include "base/tracee_memory.h"

#include "base/procfs.h"

#include <glib.h>

#ifdef CALLCOST_LINUX

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/ptrace.h>
#include <unistd.h>

/* Whole aligned words, which never reach into another page. */
static size_t peek(pid_t thread, uintptr_t address, char *to, size_t size)
{
    size_t done = 0;
    while (done < size) {
        size_t skipped = (address + done) % sizeof(long);
        errno = 0;
        long word = ptrace(PTRACE_PEEKDATA, thread, address + done - skipped, 0L);
        if (errno)
            break;
        size_t part = MIN(size - done, sizeof word - skipped);
        memcpy(to + done, (char *)&word + skipped, part);
        done += part;
    }
    return done;
}

/* From the thread's file `mem`, or by ptrace where `fd` is negative. */
static size_t read_one_by_one(pid_t thread, int fd, const struct iovec *here,
                              const struct iovec *there, size_t theres)
{
    size_t done = 0, filled = 0;
    for (const struct iovec *piece = there; piece < there + theres; piece++) {
        for (size_t at = 0; at < piece->iov_len;) {
            for (; filled == here->iov_len; filled = 0)
                here++;
            size_t part = MIN(piece->iov_len - at, here->iov_len - filled);
            uintptr_t from = (uintptr_t)piece->iov_base + at;
            char *to = (char *)here->iov_base + filled;
            ssize_t got =
                fd < 0 ? (ssize_t)peek(thread, from, to, part) : pread(fd, to, part, (off_t)from);
            if (got != (ssize_t)part)
                return done + (size_t)MAX(got, 0);
            done += part;
            at += part;
            filled += part;
        }
    }
    return done;
}

/* /proc may be that of another pid namespace, where the number means another process. */
static int open_memory(pid_t thread)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", (int)thread);
    return procfs_is_ours() ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}

/* Sandboxes refuse process_vm_readv(). Like the file, it is also refused for another user's
 * process, which its tracer can still peek into. */
ssize_t tracee_memory_read_pieces(pid_t thread, const struct iovec *here, size_t heres,
                                  const struct iovec *there, size_t theres)
{
    ssize_t got = process_vm_readv(thread, here, heres, there, theres, 0);
    if (got >= 0 || errno == EFAULT || errno == ESRCH)
        return MAX(got, 0);
    int fd = open_memory(thread);
    got = (ssize_t)read_one_by_one(thread, fd, here, there, theres);
    if (fd >= 0)
        close(fd);
    /* ptrace has one errno for a refusal and for a wrong address. */
    return fd < 0 && got == 0 ? MEMORY_REFUSED : got;
}

#else

ssize_t tracee_memory_read_pieces(pid_t thread, const struct iovec *here, size_t heres,
                                  const struct iovec *there, size_t theres)
{
    (void)thread, (void)here, (void)heres, (void)there, (void)theres;
    return MEMORY_REFUSED;
}

#endif

ssize_t tracee_memory_read(pid_t thread, uint64_t address, void *to, size_t size)
{
    return tracee_memory_read_pieces(thread, &(struct iovec){to, size}, 1,
                                     &(struct iovec){GSIZE_TO_POINTER(address), size}, 1);
}
