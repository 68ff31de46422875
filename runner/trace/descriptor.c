#include "trace/descriptor.h"

#ifdef CALLCOST_LINUX

#include "base/clock.h"
#include "base/process.h"
#include "trace/thread.h"

#include <fcntl.h>
#include <linux/major.h>
#include <math.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>
#include <termios.h>
#include <unistd.h>

bool descriptor_stat(pid_t thread, int fd, struct stat *file)
{
    char link[64];
    g_snprintf(link, sizeof link, "/proc/%d/fd/%d", (int)thread, fd);
    struct statx known;
    if (statx(AT_FDCWD, link, AT_STATX_DONT_SYNC, STATX_BASIC_STATS, &known) != 0)
        return false;
    *file = (struct stat){.st_mode = known.stx_mode,
                          .st_ino = known.stx_ino,
                          .st_dev = makedev(known.stx_dev_major, known.stx_dev_minor),
                          .st_size = (off_t)known.stx_size,
                          .st_blocks = (blkcnt_t)known.stx_blocks,
                          .st_ctim = {known.stx_ctime.tv_sec, known.stx_ctime.tv_nsec},
                          .st_rdev = makedev(known.stx_rdev_major, known.stx_rdev_minor)};
    return true;
}

int descriptor_borrow(pid_t process, int fd, uint64_t inode)
{
    int handle = (int)syscall(SYS_pidfd_open, process, 0);
    int copy = handle < 0 ? -1 : (int)syscall(SYS_pidfd_getfd, handle, fd, 0);
    close_fd(&handle);
    struct stat file;
    if (copy >= 0 && (fstat(copy, &file) != 0 || file.st_ino != inode))
        close_fd(&copy); /* the thread has descriptors of its own */
    return copy;
}

static void describe_socket(const char *path, int copy, bool for_writing, struct descriptor *socket)
{
    char protocol[32] = "";
    getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1);
    socket->is_unix = g_str_has_prefix(protocol, "UNIX");
    int type = strstr(protocol, "TCP") || strstr(protocol, "STREAM") ? SOCK_STREAM : SOCK_DGRAM;
    int low_water = 1;
    struct timeval timeout;
    getsockopt(copy, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
    getsockopt(copy, SOL_SOCKET, SO_RCVLOWAT, &low_water, &(socklen_t){sizeof low_water});
    if (getsockopt(copy, SOL_SOCKET, for_writing ? SO_SNDTIMEO : SO_RCVTIMEO, &timeout,
                   &(socklen_t){sizeof timeout}) != 0)
        socket->timeout_ns = NAN;
    else if (timeout.tv_sec || timeout.tv_usec)
        socket->timeout_ns =
            (double)timeout.tv_sec * NS_PER_SECOND + (double)timeout.tv_usec * NS_PER_US;
    socket->kind = type == SOCK_STREAM ? DESCRIPTOR_STREAM : DESCRIPTOR_DATAGRAMS;
    socket->low_water = (uint64_t)low_water;
    socket->is_at_urgent_mark = type == SOCK_STREAM && sockatmark(copy) == 1;
}

static void describe_device(dev_t number, int copy, bool for_writing, struct descriptor *device)
{
    enum { ZERO = 5, FULL = 7, URANDOM = 9 };
    unsigned family = major(number), member = minor(number);
    struct termios modes;
    bool has_modes = tcgetattr(copy, &modes) == 0;
    if (family == MEM_MAJOR && (member == ZERO || (member >= FULL && member <= URANDOM)))
        device->kind = DESCRIPTOR_ENDLESS;
    if (has_modes || family == TTYAUX_MAJOR || family == UNIX98_PTY_SLAVE_MAJOR)
        device->kind = DESCRIPTOR_TERMINAL;
    /* A pseudo-terminal's master shows the modes of its other end. */
    bool is_master = number == makedev(TTYAUX_MAJOR, 2);
    if (!has_modes || for_writing || is_master || modes.c_lflag & ICANON)
        return;
    if (modes.c_cc[VTIME] == 0)
        device->low_water = modes.c_cc[VMIN];
    else if (modes.c_cc[VMIN] == 0)
        device->timeout_ns = modes.c_cc[VTIME] * NS_PER_SECOND / 10;
}

struct descriptor descriptor_look_up(pid_t process, pid_t thread, int fd, bool for_writing)
{
    struct descriptor descriptor = {.timeout_ns = INFINITY};
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", (int)thread, fd);
    struct stat file;
    int flags = thread_descriptor_flags(thread, fd);
    if (flags < 0 || !descriptor_stat(thread, fd, &file))
        return descriptor;
    descriptor.inode = file.st_ino;
    descriptor.blocks = !(flags & O_NONBLOCK);
    if (S_ISREG(file.st_mode)) {
        descriptor.kind = DESCRIPTOR_FILE;
    } else if (S_ISFIFO(file.st_mode)) {
        descriptor.kind = DESCRIPTOR_PIPE;
    } else if (S_ISSOCK(file.st_mode) || S_ISCHR(file.st_mode)) {
        int copy = descriptor_borrow(process, fd, file.st_ino);
        if (S_ISSOCK(file.st_mode))
            describe_socket(path, copy, for_writing, &descriptor);
        else
            describe_device(file.st_rdev, copy, for_writing, &descriptor);
        close_fd(&copy);
    }
    return descriptor;
}

#endif
