/* The observer of calls where ptrace is refused: a seccomp filter that announces every system call
 * to the runner, which lets it go on. It is not for a user's command: a signal can fail any call
 * that waits for the runner with EINTR, even close or fork, and the filter can't be taken off. */
#include "trace/backend.h"

#ifdef CALLCOST_LINUX

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV /* in the headers of Linux before 5.19 */
#define SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV (1UL << 5)
#endif

/* Marks the one call that can't wait for the runner: the one that hands it the listener. */
#define HANDOVER_MARK 0x63616c6cL

/* An errno, and with 0 the listener. */
struct handover {
    int failure;
    struct iovec part;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct msghdr message;
};

static void handover_init(struct handover *handover)
{
    *handover = (struct handover){
        .part = {&handover->failure, sizeof handover->failure},
        .message = {.msg_iov = &handover->part,
                    .msg_iovlen = 1,
                    .msg_control = handover->control,
                    .msg_controllen = sizeof handover->control},
    };
}

static int install_filter(void)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_sendmsg, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[3])),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, HANDOVER_MARK, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
    };
    struct sock_fprog program = {G_N_ELEMENTS(code), code};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
        return -1;
    /* Without the second flag (Linux 5.19), a signal can make one call be announced twice. */
    long flags = SECCOMP_FILTER_FLAG_NEW_LISTENER;
    long listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                            flags | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, &program);
    if (listener < 0 && errno == EINVAL)
        listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
    return (int)listener;
}

static bool hand_over_listener(const struct observer *observer)
{
    struct handover handover;
    handover_init(&handover);
    int listener = install_filter();
    if (listener < 0) {
        handover.failure = errno;
        handover.message.msg_controllen = 0;
    } else {
        struct cmsghdr *header = CMSG_FIRSTHDR(&handover.message);
        header->cmsg_level = SOL_SOCKET;
        header->cmsg_type = SCM_RIGHTS;
        header->cmsg_len = CMSG_LEN(sizeof listener);
        memcpy(CMSG_DATA(header), &listener, sizeof listener);
    }
    syscall(SYS_sendmsg, observer->child_end, &handover.message, 0, HANDOVER_MARK);
    return listener >= 0;
}

static bool attach(struct observer *observer, GError **error)
{
    struct handover handover;
    handover_init(&handover);
    ssize_t received = recvmsg(observer->runner_end, &handover.message, MSG_CMSG_CLOEXEC);
    const struct cmsghdr *header = received > 0 ? CMSG_FIRSTHDR(&handover.message) : NULL;
    if (!header)
        return fail(error, EXIT_FAULT, "a seccomp listener was refused (%s)",
                    handover.failure ? g_strerror(handover.failure) : "none was handed over");
    memcpy(&observer->fd, CMSG_DATA(header), sizeof observer->fd);
    /* No call has this id. A kernel before 5.5 objects to the flag first. */
    struct seccomp_notif_resp trial = {.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    if (ioctl(observer->fd, SECCOMP_IOCTL_NOTIF_SEND, &trial) != 0 && errno == EINVAL)
        return fail(error, EXIT_FAULT, "a seccomp listener can't let calls go on before Linux 5.5");
    return true;
}

static void let_go(struct task *task)
{
    struct seccomp_notif_resp go_on = {.id = task->notice,
                                       .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    ioctl(task->observer->fd, SECCOMP_IOCTL_NOTIF_SEND, &go_on);
}

static void serve(struct observer *observer)
{
    struct seccomp_notif notice = {0};
    if (ioctl(observer->fd, SECCOMP_IOCTL_NOTIF_RECV, &notice) != 0)
        return;
    struct syscall_entry entry = {notice.data.arch, notice.data.nr, {0}};
    memcpy(entry.arguments, notice.data.args, sizeof entry.arguments);
    struct task *task = task_find(observer, (pid_t)notice.pid);
    if (!task)
        task = task_add(observer, (pid_t)notice.pid, observer->root);
    task->notice = notice.id;
    task_emit(task, event_of_entry(&entry));
    if (task->id != observer->held)
        let_go(task);
}

const struct backend seccomp_backend = {
    .before_exec = hand_over_listener, .attach = attach, .serve = serve, .let_go = let_go};

#endif
