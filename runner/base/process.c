#include "base/process.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/descendants.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CAPTURE_LIMIT = 1 << 20, POLL_MS = 50, EXEC_FAILED = 127 };

extern char **environ;

static unsigned running;
static GHashTable *reaped_early; /* from a pid to its wait status */

/* Traced threads must be reaped by their tracer before their leader can be. */
static int reap_group(pid_t pid)
{
    for (;;) {
        int status = 0;
        pid_t reaped = waitpid(-pid, &status, 0);
        if (reaped < 0 && errno != EINTR)
            reaped = waitpid(pid, &status, 0); /* it left its group */
        if (reaped < 0 ? errno != EINTR : reaped == pid && !WIFSTOPPED(status))
            return status;
    }
}

int process_wait(pid_t pid)
{
    int status = -1;
    while (pid > 0 && waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    return status;
}

static void end_at_exit(void *pid)
{
    process_end(GPOINTER_TO_INT(pid));
}

char **process_environment(char *const *changes)
{
    char **env = g_get_environ();
    for (; changes && *changes; changes++) {
        g_auto(GStrv) parts = g_strsplit(*changes, "=", 2);
        env = parts[1] ? g_environ_setenv(env, parts[0], parts[1], TRUE)
                       : g_environ_unsetenv(env, parts[0]);
    }
    return env;
}

static bool place_descriptors(const int *wanted)
{
    /* Move the sources out of the way first: one may sit where another belongs. */
    int sources[PROCESS_MAX_FDS];
    for (int fd = 0; fd < PROCESS_MAX_FDS; fd++) {
        sources[fd] = wanted[fd];
        if (wanted[fd] > 0 && wanted[fd] < PROCESS_MAX_FDS)
            sources[fd] = fcntl(wanted[fd], F_DUPFD_CLOEXEC, PROCESS_MAX_FDS);
        if (sources[fd] < 0)
            return false;
    }
    for (int fd = 0; fd < PROCESS_MAX_FDS; fd++) {
        if (sources[fd] == 0 && fd <= STDERR_FILENO) {
            close(fd);
            if (open("/dev/null", O_RDWR) != fd)
                return false;
        } else if (sources[fd] != 0 && dup2(sources[fd], fd) < 0) {
            return false;
        }
    }
    return true;
}

static _Noreturn void become(const struct process_spec *spec, const char *program, char **env,
                             pid_t runner)
{
    setpgid(0, 0);
    descendants_bind_to_parent();
    if (getppid() != runner)
        _exit(EXEC_FAILED);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* a crashing call leaves no file behind */
    bool placed = place_descriptors(spec->fds);
    if (placed && fence_enter(spec->fence) && (!spec->cwd || chdir(spec->cwd) == 0)) {
        if (spec->before_exec)
            spec->before_exec(spec->data);
        execve(fence_relocate(spec->fence, program), fence_relocate_all(spec->fence, spec->argv),
               env);
    }
    int status = errno == ENOEXEC ? PROCESS_WRONG_FORMAT : EXEC_FAILED;
    dprintf(placed || !spec->fds[2] ? STDERR_FILENO : spec->fds[2], "can't start %s: %s\n", program,
            strerror(errno));
    _exit(status);
}

pid_t process_start(const struct process_spec *spec, GError **error)
{
    g_autofree char *found =
        strchr(spec->argv[0], '/') ? NULL : g_find_program_in_path(spec->argv[0]);
    char **env = spec->env && *spec->env ? process_environment(spec->env) : environ;
    descendants_adopt();
    pid_t runner = getpid();
    cleanup_hold();
    pid_t pid = fork();
    if (pid == 0)
        become(spec, found ? found : spec->argv[0], env, runner);
    if (pid < 0) {
        fail(error, EXIT_FAULT, "can't start %s: %s", spec->argv[0], g_strerror(errno));
        cleanup_release();
    } else {
        setpgid(pid, pid); /* whichever of the two comes first */
        running++;
        cleanup_add(end_at_exit, GINT_TO_POINTER(pid));
    }
    if (env != environ)
        g_strfreev(env);
    return pid;
}

int process_end(pid_t pid)
{
    kill(-pid, SIGKILL);
    gpointer noted = NULL;
    bool is_gone = reaped_early &&
                   g_hash_table_steal_extended(reaped_early, GINT_TO_POINTER(pid), NULL, &noted);
    if (!is_gone)
        kill(pid, SIGKILL); /* it may have left its group */
    int status = reap_group(pid);
    if (is_gone)
        status = GPOINTER_TO_INT(noted);
    if (--running == 0)
        descendants_kill();
    cleanup_remove(end_at_exit, GINT_TO_POINTER(pid));
    return status;
}

void process_note_end(pid_t pid, int status)
{
    if (!reaped_early)
        reaped_early = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(reaped_early, GINT_TO_POINTER(pid), GINT_TO_POINTER(status));
}

bool process_has_ended(pid_t pid)
{
    siginfo_t info = {0};
    if (waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0)
        return true;
    /* gVisor reports a traced stop as a death by signal 127. */
    bool killed = info.si_code == CLD_KILLED && info.si_status != 127;
    return info.si_pid != 0 && (killed || info.si_code == CLD_EXITED || info.si_code == CLD_DUMPED);
}

const char *signal_name(int number)
{
#define NAMED(name)                                                                                \
    case name:                                                                                     \
        return #name
    switch (number) {
        NAMED(SIGHUP);
        NAMED(SIGINT);
        NAMED(SIGQUIT);
        NAMED(SIGILL);
        NAMED(SIGTRAP);
        NAMED(SIGABRT);
        NAMED(SIGBUS);
        NAMED(SIGFPE);
        NAMED(SIGKILL);
        NAMED(SIGUSR1);
        NAMED(SIGSEGV);
        NAMED(SIGUSR2);
        NAMED(SIGPIPE);
        NAMED(SIGALRM);
        NAMED(SIGTERM);
        NAMED(SIGXCPU);
        NAMED(SIGXFSZ);
        NAMED(SIGSYS);
    default:
        return "a signal";
    }
#undef NAMED
}

char *process_describe_status(int status)
{
    if (WIFSIGNALED(status))
        return g_strdup_printf("was killed by %s (%s)", signal_name(WTERMSIG(status)),
                               g_strsignal(WTERMSIG(status)));
    return g_strdup_printf("exited with status %d", WEXITSTATUS(status));
}

int process_scratch_file(const char *purpose, GError **error)
{
    FILE *file = tmpfile();
    int fd = file ? fcntl(fileno(file), F_DUPFD_CLOEXEC, 0) : -1;
    if (file)
        fclose(file);
    if (fd < 0)
        fail(error, EXIT_FAULT, "can't make a temporary file for the command's %s", purpose);
    return fd;
}

bool process_pipe(int ends[2], GError **error)
{
    g_autoptr(GError) problem = NULL;
    if (!g_unix_open_pipe(ends, FD_CLOEXEC, &problem))
        return fail(error, EXIT_FAULT, "can't make a pipe: %s", problem->message);
    return true;
}

char *path_strip_deleted(char *path)
{
    static const char mark[] = " (deleted)";
    if (g_str_has_suffix(path, mark))
        path[strlen(path) - strlen(mark)] = '\0';
    return path;
}

void close_fd(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

/* Returns false when the time ran out. A daemon that keeps the pipes open is not waited for. */
static bool collect(pid_t pid, struct pollfd *pipes, GString **texts, size_t limit, double timeout)
{
    unsigned stops = cleanup_stops_seen();
    double started = clock_now_ns();
    for (;;) {
        bool exited = process_has_ended(pid);
        bool open = pipes[0].fd >= 0 || pipes[1].fd >= 0;
        int ready = poll(pipes, 2, exited ? 0 : open ? POLL_MS : 1);
        cleanup_if_interrupted();
        if (exited && ready == 0)
            return true;
        for (int i = 0; ready > 0 && i < 2; i++) {
            char chunk[16384];
            ssize_t got = pipes[i].revents ? read(pipes[i].fd, chunk, sizeof chunk) : -1;
            if (got == 0)
                pipes[i].fd = -1;
            else if (got > 0 && texts[i]->len < limit)
                g_string_append_len(texts[i], chunk, got);
        }
        if (stops != cleanup_stops_seen()) {
            stops = cleanup_stops_seen();
            started = clock_now_ns();
        }
        if (clock_now_ns() - started > timeout * NS_PER_SECOND)
            return false;
    }
}

bool process_capture(const struct process_spec *spec, double timeout, GString *out, GString *err,
                     GError **error)
{
    int out_pipe[2];
    int err_pipe[2];
    if (!process_pipe(out_pipe, error))
        return false;
    if (!process_pipe(err_pipe, error)) {
        close(out_pipe[0]);
        close(out_pipe[1]);
        return false;
    }
    struct process_spec piped = *spec;
    memcpy(piped.fds, (int[PROCESS_MAX_FDS]){0, out_pipe[1], err_pipe[1]}, sizeof piped.fds);
    pid_t pid = process_start(&piped, error);
    close(out_pipe[1]);
    close(err_pipe[1]);
    struct pollfd pipes[] = {{out_pipe[0], POLLIN, 0}, {err_pipe[0], POLLIN, 0}};
    size_t limit = spec->keeps_all_output ? G_MAXSIZE : CAPTURE_LIMIT;
    bool in_time = pid > 0 && collect(pid, pipes, (GString *[]){out, err}, limit, timeout);
    close(out_pipe[0]);
    close(err_pipe[0]);
    if (pid < 0)
        return false;

    int status = process_end(pid);
    g_autofree char *name = g_path_get_basename(spec->argv[0]);
    if (!in_time)
        return fail(error, EXIT_FAULT, "%s did not finish in %g s", name, timeout);
    g_autofree char *how = process_describe_status(status);
    return status == 0 || fail(error, EXIT_FAULT, "%s %s", name, how);
}
