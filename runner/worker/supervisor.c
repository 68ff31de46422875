#include "worker/supervisor.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* The supervisor may share the measuring CPU, so it seldom wakes up unasked. */
enum { TICK_MS = 2000, KEPT_OUTPUT = 1000 };

static pid_t worker = -1, supervisor;
static volatile sig_atomic_t is_dismissed;

static void note_dismissal(int signal_number)
{
    (void)signal_number;
    is_dismissed = 1;
}

void supervisor_dismiss(void)
{
    if (worker == 0 && getppid() == supervisor)
        kill(supervisor, SIGUSR1);
}

static void end_worker(int signal_number)
{
    (void)signal_number;
    kill(worker, SIGKILL);
}

/* Keeps the end of what it reads. Returns false when there will be no more. */
static bool read_output(int errors, char output[KEPT_OUTPUT + 1])
{
    char chunk[KEPT_OUTPUT];
    ssize_t got = read(errors, chunk, sizeof chunk);
    if (got <= 0)
        return false;
    size_t length = strlen(output);
    size_t kept = length + (size_t)got > KEPT_OUTPUT ? KEPT_OUTPUT - (size_t)got : length;
    memmove(output, output + length - kept, kept);
    memcpy(output + kept, chunk, (size_t)got);
    output[kept + (size_t)got] = '\0';
    return true;
}

static int await_end(int line_out, int errors, char output[KEPT_OUTPUT + 1])
{
    struct pollfd watched[] = {{errors, POLLIN, 0}, {line_out, 0, 0}};
    int status = 0;
    /* Its standard error ends when it does, unless a call has closed that, or passed it on. */
    for (int ms = TICK_MS;;) {
        if (poll(watched, 2, ms) < 0)
            watched[0].revents = watched[1].revents = 0;
        if (watched[0].revents && !read_output(errors, output)) {
            watched[0].fd = -1;
            ms = 1;
        } else if (watched[0].fd < 0 && ms < TICK_MS) {
            ms *= 2;
        }
        if (watched[1].revents & (POLLERR | POLLHUP))
            end_worker(0);
        if (watched[1].revents)
            watched[1].fd = -1;
        if (waitpid(worker, &status, WNOHANG) != 0)
            return status;
    }
}

/* The runner can't name them: their numbers differ from system to system. */
static const char *name_of_crash(int signal_number)
{
    static const struct {
        int number;
        const char *name;
    } names[] = {{SIGSEGV, "SIGSEGV"}, {SIGBUS, "SIGBUS"}, {SIGILL, "SIGILL"},  {SIGFPE, "SIGFPE"},
                 {SIGABRT, "SIGABRT"}, {SIGSYS, "SIGSYS"}, {SIGKILL, "SIGKILL"}};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (names[i].number == signal_number)
            return names[i].name;
    return "a signal";
}

bool supervisor_outlives_worker(int line_out, char *death, size_t death_size)
{
    int errors[2];
    if (pipe(errors) != 0)
        return false;
    signal(SIGCHLD, SIG_DFL); /* to ignore it would discard the status */
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = note_dismissal}, NULL);
    supervisor = getpid();
    worker = fork();
    if (worker == 0) {
        signal(SIGUSR1, SIG_DFL);
        dup2(errors[1], STDERR_FILENO);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* a crashing call leaves no file behind */
    }
    close(errors[1]);
    if (worker <= 0) {
        close(errors[0]);
        return false;
    }
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
        sigaction(endings[i], &(struct sigaction){.sa_handler = end_worker}, NULL);
    signal(SIGPIPE, SIG_IGN);

    char output[KEPT_OUTPUT + 1] = "";
    int status = await_end(line_out, errors[0], output);
    const char *colon = *output ? ": " : "";
    if (is_dismissed)
        *death = '\0';
    else if (WIFSIGNALED(status))
        snprintf(death, death_size, "was killed by %s (%s)%s%s", name_of_crash(WTERMSIG(status)),
                 strsignal(WTERMSIG(status)), colon, output);
    else
        snprintf(death, death_size, "exited with status %d%s%s", WEXITSTATUS(status), colon,
                 output);
    return true;
}
