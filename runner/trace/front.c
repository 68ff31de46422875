#include "trace/front.h"

#ifdef CALLCOST_LINUX

#include "base/cleanup.h"
#include "base/descendants.h"
#include "base/process.h"
#include "trace/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t front;
/* Shared by the two. */
static struct {
    atomic_int stop; /* the signal that the front has yet to stop by, or 0 */
    atomic_int exit_status;
    atomic_bool exits;
} * due;

static bool has_news(pid_t back)
{
    siginfo_t info = {0};
    waitid(P_PID, (id_t)back, &info, WCONTINUED | WEXITED | WNOHANG | WNOWAIT);
    return info.si_pid != 0;
}

/* A SIGCONT cancels only a stop that is pending. So the signal is raised first, while it is held
 * back, and is let through only if its cause is still there after that. */
static void stop_with(pid_t back, int number, bool is_for_command)
{
    sigset_t stopping;
    sigemptyset(&stopping);
    sigaddset(&stopping, number);
    signal(number, SIG_DFL);
    raise(number);
    if (is_for_command ? atomic_compare_exchange_strong(&due->stop, &number, 0) : !has_news(back)) {
        sigprocmask(SIG_UNBLOCK, &stopping, NULL);
        sigprocmask(SIG_BLOCK, &stopping, NULL);
    } else {
        sigtimedwait(&stopping, NULL, &(struct timespec){0});
    }
}

/* Returns the wait status that `back` ended with. */
static int stand_for(pid_t back, struct relay *relay)
{
    for (;;) {
        poll(&(struct pollfd){relay_fd(relay), POLLIN, 0}, 1, -1);
        relay_pass_on(relay, back, false);
        if (due->exits)
            return W_EXITCODE(due->exit_status, 0);
        int status = 0, stop = due->stop;
        bool has_changed = waitpid(back, &status, WNOHANG | WUNTRACED) > 0;
        if (has_changed && !WIFSTOPPED(status))
            return status;
        if (has_changed && WSTOPSIG(status) != SIGSTOP) /* Ctrl-Z while no command runs */
            stop_with(back, WSTOPSIG(status), false);
        else if (stop)
            stop_with(back, stop, true);
    }
}

static _Noreturn void be_front(pid_t back, struct relay *relay)
{
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    int status = stand_for(back, relay);
    relay_close(relay, back);
    if (WIFEXITED(status))
        _exit(WEXITSTATUS(status));
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* it would replace the other one's */
    cleanup_die_of(WTERMSIG(status));
}

bool front_split(GError **error)
{
    due = mmap(NULL, sizeof *due, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (due == MAP_FAILED)
        return fail(error, EXIT_FAULT, "can't map a page of memory: %s", g_strerror(errno));
    struct relay *relay = relay_open(true, error);
    if (!relay)
        return false;
    pid_t self = getpid(), back = fork();
    if (back > 0)
        be_front(back, relay);
    if (back < 0) {
        fail(error, EXIT_FAULT, "can't start a process: %s", g_strerror(errno));
        relay_close(relay, 0);
        return false;
    }
    descendants_bind_to_parent();
    if (getppid() != self) /* it was killed just before that */
        _exit(EXIT_FAULT);
    front = self;
    relay_leave(relay);
    return true;
}

bool front_exists(void)
{
    return front != 0;
}

pid_t front_or_self(void)
{
    return front ? front : getpid();
}

void front_outlive(void)
{
    prctl(PR_SET_PDEATHSIG, 0);
    setsid();
}

bool front_is_gone(void)
{
    return front && getppid() != front;
}

void front_dismiss(int exit_status)
{
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(nothing, fd);
    close_fd(&nothing);
    due->exit_status = exit_status;
    due->exits = true;
    if (!front_is_gone())
        kill(front, SIGCHLD);
}

void front_set_stopped(int number)
{
    if (!front)
        return;
    bool is_held_back = number && number != SIGSTOP;
    due->stop = is_held_back ? number : 0;
    kill(front, is_held_back ? SIGCHLD : number ? SIGSTOP : SIGCONT);
}

#else

bool front_split(GError **error)
{
    (void)error;
    return true;
}

#endif
