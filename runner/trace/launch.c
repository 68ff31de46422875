#include "trace/launch.h"

#ifdef CALLCOST_LINUX

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/descendants.h"
#include "base/process.h"
#include "trace/front.h"
#include "trace/relay.h"
#include "trace/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* How long descendants that are still at work when the command ends are followed. */
#define FOLLOW_NS NS_PER_SECOND
/* Before callcost stops with the command, the others of its job get this long for their handlers.
 */
#define STOPPING_NS (250 * NS_PER_MS)
enum { QUIET_MS = 10 };

struct running {
    const struct command_launch *launch;
    double heard_from_ns;
    bool begins_later;
    pid_t pid;
    struct observer *observer; /* or NULL */
    struct relay *relay;
    int input;
    bool has_ended;
    int stopped_by; /* or 0 */
    struct command_end *end;
    GError **error;
};

static bool is_program(const char *folder, const char *path)
{
    g_autofree char *whole =
        g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(folder, path, NULL);
    return g_file_test(whole, G_FILE_TEST_IS_REGULAR) && access(whole, X_OK) == 0;
}

/* Not by execvp(), whose misses would be counted, nor by GLib, which knows only callcost's PATH. */
static char *find_program(const struct command_launch *launch, char **env)
{
    const char *name = launch->argv[0], *search = g_environ_getenv(env, "PATH");
    if (strchr(name, '/'))
        return g_strdup(name);
    g_auto(GStrv) folders = g_strsplit(search ? search : "/bin:/usr/bin", ":", -1);
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *path = g_build_filename(**folder ? *folder : ".", name, NULL);
        if (is_program(launch->folder ? launch->folder : ".", path))
            return g_steal_pointer(&path);
    }
    return NULL;
}

static bool redirect(int output, bool keeps_input)
{
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    return (keeps_input || dup2(nothing, STDIN_FILENO) >= 0) && dup2(output, STDOUT_FILENO) >= 0 &&
           dup2(output, STDERR_FILENO) >= 0;
}

static _Noreturn void become(const struct command_launch *launch, const char *program, char **env,
                             const struct running *running, int failures)
{
    descendants_bind_to_parent(); /* to kill callcost is to kill the command */
    cleanup_restore_signals();
    if (dup2(running->input, STDIN_FILENO) >= 0 &&
        (launch->output < 0 || redirect(launch->output, launch->input != NULL)) &&
        fence_enter(launch->fence) && (!launch->folder || chdir(launch->folder) == 0)) {
        if (running->observer)
            observer_before_exec(running->observer);
        execve(program, launch->argv, env);
    }
    int cause = errno;
    _exit(write(failures, &cause, sizeof cause) > 0 ? EXIT_USAGE : EXIT_FAULT);
}

static void look_at_first_process(struct running *running)
{
    int status = 0;
    if (running->has_ended ||
        (running->observer ? !observer_take_root_status(running->observer, &status)
                           : waitpid(running->pid, &status, WNOHANG | WUNTRACED | WCONTINUED) <= 0))
        return;
    int stopped_by = WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
    if (stopped_by || running->stopped_by)
        front_set_stopped(stopped_by);
    running->stopped_by = stopped_by;
    running->has_ended = WIFEXITED(status) || WIFSIGNALED(status);
    running->end->status = status;
}

/* Returns whether anything happened in that time. */
static bool serve(struct running *running, int ms)
{
    struct pollfd ready[] = {{running->observer ? observer_fd(running->observer) : -1, POLLIN, 0},
                             {relay_fd(running->relay), POLLIN, 0}};
    poll(ready, G_N_ELEMENTS(ready), ms);
    if (ready[0].revents & POLLIN)
        observer_serve(running->observer);
    if (ready[1].revents)
        relay_pass_on(running->relay, running->pid, running->has_ended);
    if (running->observer || ready[1].revents)
        look_at_first_process(running);
    return (ready[0].revents | ready[1].revents) & POLLIN;
}

static void stop_with_command(struct running *running)
{
    double until_ns = clock_now_ns() + STOPPING_NS;
    while (serve(running, QUIET_MS) && clock_now_ns() < until_ns)
        continue;
    if (running->stopped_by)
        relay_stop(running->relay, running->stopped_by);
    running->stopped_by = 0;
}

static void follow_descendants(struct running *running)
{
    double until_ns = clock_now_ns() + FOLLOW_NS;
    bool samples = running->launch->scope.samples; /* whose alarm is never quiet */
    while (observer_threads(running->observer) > 0 && clock_now_ns() < until_ns &&
           ((serve(running, QUIET_MS) && !samples) || !observer_is_quiet(running->observer, 0)))
        continue;
    if (samples)
        running->end->looks = observer_end(running->observer);
    running->end->has_survivors = observer_threads(running->observer) > 0;
    observer_detach(running->observer);
}

/* Returns the milliseconds until it has to be asked again, or -1. */
static int begin_when_due(struct running *running)
{
    if (!running->begins_later || !observer_saw_exec(running->observer))
        return -1;
    double left_ns = running->heard_from_ns - clock_now_ns();
    if (left_ns > 0)
        return (int)ceil(left_ns / NS_PER_MS);
    const struct command_launch *launch = running->launch;
    observer_begin(running->observer, launch->listener, launch->data, launch->scope.samples);
    running->begins_later = false;
    return -1;
}

static void *watch(void *data)
{
    struct running *running = data;
    if (running->observer && !observer_attach(running->observer, running->pid, running->error))
        return NULL;
    while (!running->has_ended) {
        serve(running, begin_when_due(running));
        if (!running->stopped_by || front_exists())
            continue;
        if (relay_asked_to_end(running->relay))
            kill(running->pid, SIGCONT); /* or it would never act on that signal */
        else if (relay_should_stop(running->relay, running->stopped_by))
            stop_with_command(running);
    }
    if (running->observer)
        follow_descendants(running);
    return NULL;
}

/* The tracer is a thread of its own. Its end lets go of every survivor, where PTRACE_DETACH would
 * have to interrupt each, and a daemon's epoll_wait would fail with EINTR. */
static bool watch_to_end(struct running *running)
{
    GThread *tracer = running->observer ? g_thread_try_new("tracer", watch, running, NULL) : NULL;
    if (tracer)
        g_thread_join(tracer);
    else if (running->observer)
        fail(running->error, EXIT_FAULT, "can't start a thread to trace from");
    else
        watch(running);
    if (!running->has_ended) {
        kill(running->pid, SIGKILL);
        waitpid(running->pid, NULL, 0);
    }
    return running->has_ended;
}

static bool fail_to_run(const struct command_launch *launch, const char *program, int cause,
                        GError **error)
{
    const char *why = g_strerror(cause);
    if (cause == ENOENT && is_program(launch->folder ? launch->folder : ".", program))
        why = "the interpreter or loader that it names is missing";
    else if (cause == ENOEXEC)
        why = "it is no program for this machine, and has no #! line";
    return fail(error, EXIT_USAGE, "can't run %s: %s", launch->argv[0], why);
}

/* The other end of a pipe sees the command close it only if nobody else holds it. */
static void let_go_of_pipe(int fd)
{
    struct stat file;
    if (fstat(fd, &file) != 0 || !(S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode)))
        return;
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(nothing, fd);
    close_fd(&nothing);
}

static bool run(const struct command_launch *launch, const char *program, char **env,
                struct running *running)
{
    int failures[2];
    if (!process_pipe(failures, running->error))
        return false;
    running->heard_from_ns = clock_now_ns() + launch->scope.after_seconds * NS_PER_SECOND;
    running->pid = fork();
    if (running->pid == 0)
        become(launch, program, env, running, failures[1]);
    close(failures[1]);
    if (launch->gives_input_away)
        let_go_of_pipe(STDIN_FILENO);
    if (launch->gives_output_away)
        let_go_of_pipe(STDOUT_FILENO);
    int cause = 0;
    bool ran = running->pid > 0 ? watch_to_end(running)
                                : fail(running->error, EXIT_FAULT, "can't start %s: %s",
                                       launch->argv[0], g_strerror(errno));
    running->end->wall_ns = fmax(clock_now_ns() - running->heard_from_ns, 0);
    if (ran && read(failures[0], &cause, sizeof cause) == sizeof cause)
        ran = fail_to_run(launch, program, cause, running->error);
    close(failures[0]);
    return ran;
}

bool launch_can_trace(GError **error)
{
    struct observer *observer = observer_new_for_command(NULL, NULL, error);
    if (!observer)
        return false;
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask); /* a tracer changes it */
    pid_t child = fork();
    if (child == 0) {
        descendants_bind_to_parent();
        observer_before_exec(observer);
        _exit(0);
    }
    g_autoptr(GError) refusal = NULL;
    if (child > 0) {
        observer_attach(observer, child, &refusal);
        kill(child, SIGKILL);
        process_wait(child);
    } else {
        fail(error, EXIT_FAULT, "can't start a process: %s", g_strerror(errno));
    }
    observer_free(observer);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    if (refusal)
        fail(error, EXIT_FAULT,
             "the command was not run, since %s, and a whole command can't be counted without it. "
             "Allow ptrace: give a container --cap-add SYS_PTRACE, set kernel.yama.ptrace_scope "
             "to 1 or 0, and run callcost outside strace or a debugger",
             refusal->message);
    return child > 0 && !refusal;
}

bool launch_check_scope(const struct scope *scope, GError **error)
{
#ifndef __x86_64__
    if (scope_interrupts(scope))
        return fail(error, EXIT_FAULT,
                    "profile, -p and --after need x86-64: on this processor, a system call that "
                    "they interrupt loses its first argument, and could not be made whole again. "
                    "Use callcost trace -- COMMAND");
#endif
    struct schedule schedule;
    return !scope->samples || thread_read_schedule_of(getpid(), getpid(), &schedule) ||
           fail(error, EXIT_FAULT,
                "profile needs the threads' schedstat files in /proc, which this system lacks. "
                "Use callcost trace");
}

bool launch_command(const struct command_launch *launch, struct command_end *end, GError **error)
{
    *end = (struct command_end){0};
    g_auto(GStrv) env = process_environment(launch->env);
    g_autofree char *program = find_program(launch, env);
    if (!program)
        return fail(error, EXIT_USAGE, "can't run %s: there is no such command in PATH",
                    launch->argv[0]);
    struct running running = {.launch = launch,
                              .begins_later = launch->listener && scope_interrupts(&launch->scope),
                              .input = STDIN_FILENO,
                              .end = end,
                              .error = error};
    running.relay = relay_open(!launch->listener, error);
    if (!running.relay)
        return false;
    if (launch->input) /* after the relay, whose witness must not hold its pipe */
        running.input = replay_begin(launch->input, error);
    if (running.input >= 0 && launch->listener)
        running.observer = observer_new_for_command(running.begins_later ? NULL : launch->listener,
                                                    launch->data, error);
    bool ran = running.input >= 0 && (running.observer || !launch->listener) &&
               run(launch, program, env, &running);
    observer_free(running.observer);
    if (launch->input)
        replay_end(launch->input);
    end->interrupted_by = relay_close(running.relay, running.pid);
    return ran;
}

#else

bool launch_can_trace(GError **error)
{
    return fail(error, EXIT_FAULT, "this build can't trace: that needs Linux");
}

bool launch_check_scope(const struct scope *scope, GError **error)
{
    return !scope_interrupts(scope) || launch_can_trace(error);
}

bool launch_command(const struct command_launch *launch, struct command_end *end, GError **error)
{
    (void)launch, (void)end;
    return launch_can_trace(error);
}

#endif
