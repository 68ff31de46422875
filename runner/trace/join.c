#include "trace/join.h"

#ifdef CALLCOST_LINUX

#include "base/clock.h"
#include "base/process.h"
#include "base/procfs.h"
#include "trace/front.h"
#include "trace/refusal.h"
#include "trace/relay.h"
#include "trace/thread.h"

#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define LOOK_NS (100 * NS_PER_MS)
#define PREVIEW_NS (500 * NS_PER_MS)
enum { PREVIEW_TIMES_ITS_COST = 10, LEAVING_US = 200000 };

struct joining {
    const struct command_launch *launch;
    struct relay *relay;
    struct command_end *end;
    GError **error;
    bool has_joined;
};

static GThread *tracer;
/* From the tracer: each struct preview, then `watched`, and then `left`. */
static GAsyncQueue *news;
static char watched, left;

/* A copy of callcost makes the text, since the process would wait for its tracer meanwhile. */
struct preview {
    pid_t maker;
    int fd;
    double began_ns;
};
/* INFINITY from a fork until its text is shown, so that the other thread holds no lock at the next.
 */
static _Atomic double preview_due_ns = INFINITY;

char **join_read_command(pid_t pid, GError **error)
{
    if (!refusal_check_process(pid, error))
        return NULL;
    g_auto(GStrv) words = procfs_strings(pid, "cmdline");
    const char *program = thread_program(pid);
    return *words ? g_steal_pointer(&words)
                  : g_strdupv((char *[]){(char *)(program ? program : "?"), NULL});
}

char **join_read_environment(pid_t pid)
{
    return procfs_strings(pid, "environ");
}

static void begin_preview(const struct command_launch *launch, struct observer *observer)
{
    int ends[2];
    preview_due_ns = INFINITY;
    if (!process_pipe(ends, NULL))
        return;
    observer_flush(observer);
    struct preview preview = {.began_ns = clock_now_ns(), .fd = ends[0], .maker = fork()};
    if (preview.maker == 0) {
        close(ends[0]);
        _exit(dprintf(ends[1], "%s", launch->preview(launch->data)) < 0);
    }
    close(ends[1]);
    g_async_queue_push(news, g_memdup2(&preview, sizeof preview));
}

static void show_preview(const struct command_launch *launch, struct preview *preview)
{
    GString *text = g_string_new(NULL);
    char part[4096];
    for (ssize_t length; (length = read(preview->fd, part, sizeof part)) > 0;)
        g_string_append_len(text, part, length);
    close(preview->fd);
    if (preview->maker > 0)
        waitpid(preview->maker, NULL, 0);
    double cost_ns = clock_now_ns() - preview->began_ns;
    launch->show(text->str);
    g_string_free(text, TRUE);
    g_free(preview);
    preview_due_ns = clock_now_ns() + fmax(PREVIEW_NS, PREVIEW_TIMES_ITS_COST * cost_ns);
}

static bool has_ended(struct observer *observer, struct command_end *end)
{
    int status = 0;
    if (observer_take_root_status(observer, &status) &&
        (WIFEXITED(status) || WIFSIGNALED(status))) {
        end->status = status;
        end->runs_on = false;
    }
    return !end->runs_on || observer_threads(observer) == 0;
}

static void watch(const struct joining *joining, struct observer *observer)
{
    const struct command_launch *launch = joining->launch;
    double began_ns = clock_now_ns(), seconds = launch->scope.seconds;
    double until_ns = seconds > 0 ? began_ns + seconds * NS_PER_SECOND : INFINITY;
    preview_due_ns = began_ns + PREVIEW_NS;
    double gather_ns = began_ns + LOOK_NS;
    while (!has_ended(observer, joining->end) && !relay_asked_to_end(joining->relay) &&
           !front_is_gone() && clock_now_ns() < until_ns) {
        struct pollfd ready[] = {{observer_fd(observer), POLLIN, 0},
                                 {relay_fd(joining->relay), POLLIN, 0}};
        double wait_ns = fmax(fmin(LOOK_NS, until_ns - clock_now_ns()), 0);
        poll(ready, G_N_ELEMENTS(ready), (int)ceil(wait_ns / NS_PER_MS));
        if (ready[0].revents)
            observer_serve(observer);
        if (ready[1].revents)
            relay_pass_on(joining->relay, 0, true);
        if (clock_now_ns() >= gather_ns) {
            observer_gather(observer); /* what a clone that was under way has made */
            gather_ns = INFINITY;
        }
        if (launch->preview && clock_now_ns() >= preview_due_ns)
            begin_preview(launch, observer);
    }
    joining->end->wall_ns = clock_now_ns() - began_ns;
}

/* As for a command's survivors, it is the end of this thread that lets go: see launch.c. */
static void *trace(void *data)
{
    struct joining *joining = data;
    const struct command_launch *launch = joining->launch;
    struct observer *observer = observer_new_for_command(NULL, NULL, joining->error);
    joining->has_joined = observer && observer_join(observer, launch->scope.pid, joining->error);
    if (joining->has_joined) {
        observer_begin(observer, launch->listener, launch->data, launch->scope.samples);
        watch(joining, observer);
        joining->end->looks = observer_end(observer);
        joining->end->refusal = g_strdup(observer_refusal(observer));
    }
    bool has_joined = joining->has_joined;
    g_async_queue_push(news, &watched); /* `joining` is gone after this */
    if (has_joined)
        observer_await_repairs(observer);
    observer_free(observer);
    g_async_queue_push(news, &left);
    return NULL;
}

bool join_process(const struct command_launch *launch, struct command_end *end, GError **error)
{
    *end = (struct command_end){.runs_on = true};
    /* They stay blocked for as long as the tracer lingers: SIGCHLD is its own, and to end it would
     * leave a transfer with a wrong count. */
    static const int held[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigset_t blocked, before;
    sigemptyset(&blocked);
    for (size_t i = 0; i < G_N_ELEMENTS(held); i++)
        sigaddset(&blocked, held[i]);
    sigprocmask(SIG_BLOCK, &blocked, &before);
    struct joining joining = {launch, relay_open(false, error), end, error, false};
    if (!joining.relay)
        return false;
    front_outlive();
    news = g_async_queue_new();
    tracer = g_thread_try_new("tracer", trace, &joining, NULL);
    if (!tracer)
        fail(error, EXIT_FAULT, "can't start a thread to trace from");
    /* A terminal may block, as after Ctrl-S, and the tracer must not. */
    for (void *next; tracer && (next = g_async_queue_pop(news)) != &watched;)
        show_preview(launch, next);
    if (launch->preview)
        launch->show("");
    relay_close(joining.relay, 0);
    if (tracer && g_async_queue_timeout_pop(news, LEAVING_US))
        g_thread_join(g_steal_pointer(&tracer));
    if (!tracer)
        sigprocmask(SIG_SETMASK, &before, NULL);
    if (front_is_gone()) {
        join_finish(EXIT_FAULT);
        exit(EXIT_FAULT);
    }
    return joining.has_joined;
}

void join_finish(int exit_status)
{
    if (!tracer)
        return;
    if (!g_async_queue_try_pop(news))
        front_dismiss(exit_status);
    g_thread_join(g_steal_pointer(&tracer));
}

#else

char **join_read_command(pid_t pid, GError **error)
{
    (void)pid;
    launch_can_trace(error);
    return NULL;
}

char **join_read_environment(pid_t pid)
{
    (void)pid;
    return NULL;
}

bool join_process(const struct command_launch *launch, struct command_end *end, GError **error)
{
    (void)launch, (void)end;
    return launch_can_trace(error);
}

void join_finish(int exit_status)
{
    (void)exit_status;
}

#endif
