#include "trace/relay.h"

#ifdef CALLCOST_LINUX

#include "base/descendants.h"
#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* A signal doesn't say whether it was sent to callcost or to its whole process group, in which case
 * the command has it already. The witness is a process of that group that only collects signals. */
struct relay {
    int fd, to_witness;
    pid_t witness;
    sigset_t mask_before;
    bool asked_to_stop;
    int asked_to_end;
};

static sigset_t only(int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

static _Noreturn void bear_witness(int socket)
{
    descendants_bind_to_parent();
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    for (unsigned char number; read(socket, &number, 1) == 1;) {
        sigset_t asked = only(number);
        bool came = sigtimedwait(&asked, NULL, &(struct timespec){0}) > 0;
        if (write(socket, &came, 1) != 1)
            break;
    }
    _exit(0);
}

static bool went_to_group(const struct relay *relay, int number)
{
    bool came = false;
    return write(relay->to_witness, &(unsigned char){(unsigned char)number}, 1) == 1 &&
           read(relay->to_witness, &came, 1) == 1 && came;
}

struct relay *relay_open(bool hears_children, GError **error)
{
    /* A fault's signal that is held back kills, even where it has a handler. */
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    struct relay *relay = g_new(struct relay, 1);
    *relay = (struct relay){.fd = -1, .to_witness = -1};
    sigset_t held;
    sigfillset(&held);
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++)
        sigdelset(&held, faults[i]);
    sigprocmask(SIG_BLOCK, &held, &relay->mask_before);
    if (!hears_children)
        sigdelset(&held, SIGCHLD);

    int ends[2] = {-1, -1};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 &&
        (relay->witness = fork()) == 0) {
        close(ends[0]);
        bear_witness(ends[1]);
    }
    relay->to_witness = ends[0];
    if (relay->witness > 0)
        relay->fd = signalfd(-1, &held, SFD_CLOEXEC | SFD_NONBLOCK);
    if (relay->fd < 0)
        fail(error, EXIT_FAULT, "can't prepare to pass signals on: %s", g_strerror(errno));
    close_fd(&ends[1]);
    if (relay->fd >= 0)
        return relay;
    relay_close(relay, 0);
    return NULL;
}

void relay_leave(struct relay *relay)
{
    close_fd(&relay->fd);
    close_fd(&relay->to_witness);
    sigprocmask(SIG_SETMASK, &relay->mask_before, NULL);
    g_free(relay);
}

int relay_close(struct relay *relay, pid_t command)
{
    relay_pass_on(relay, command, true);
    if (relay->witness > 0) {
        kill(relay->witness, SIGKILL);
        waitpid(relay->witness, NULL, 0);
    }
    int number = relay->asked_to_end;
    relay_leave(relay);
    return number;
}

int relay_asked_to_end(const struct relay *relay)
{
    return relay->asked_to_end;
}

int relay_fd(const struct relay *relay)
{
    return relay->fd;
}

/* As SIGHUP is under nohup. */
static bool is_ignored(int number)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

static void note(struct relay *relay, int number, bool is_from_command)
{
    bool ends = number == SIGHUP || number == SIGINT || number == SIGQUIT || number == SIGTERM;
    if (ends && !is_from_command && !is_ignored(number))
        relay->asked_to_end = number;
    else if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU || number == SIGCONT)
        relay->asked_to_stop = number != SIGCONT;
}

void relay_pass_on(struct relay *relay, pid_t command, bool has_ended)
{
    for (struct signalfd_siginfo info; read(relay->fd, &info, sizeof info) == sizeof info;) {
        int number = (int)info.ssi_signo;
        bool is_from_command = command > 0 && (pid_t)info.ssi_pid == command;
        note(relay, number, is_from_command);
        bool is_own = (pid_t)info.ssi_pid == getpid(); /* as the SIGPIPE of a failed write */
        if (number == SIGCHLD || is_own || has_ended)
            continue;
        bool to_group = went_to_group(relay, number);
        if (is_from_command)
            continue;
        if (!to_group)
            kill(command, number);
        else if (getpgid(command) == command) /* alone, it would have led this group */
            kill(-command, number);
    }
}

/* One that was stopped by its pid will be continued by its pid, and needs its tracer then. */
bool relay_should_stop(const struct relay *relay, int number)
{
    if (relay->asked_to_stop || number == SIGSTOP)
        return relay->asked_to_stop;
    int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool is_in_front = terminal >= 0 && tcgetpgrp(terminal) == getpgrp();
    close_fd(&terminal);
    return is_in_front;
}

void relay_stop(struct relay *relay, int number)
{
    sigset_t stopping = only(number), before;
    relay->asked_to_stop = false;
    raise(number);
    pthread_sigmask(SIG_UNBLOCK, &stopping, &before);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

#endif
