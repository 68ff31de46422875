/* The channel to a worker that is a child process. */
#include "measure/channel/channel.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/process.h"
#include "machine/cpus.h"
#include "machine/machine.h"
#include "measure/channel/protection.h"
#include "measure/channel/reply.h"
#include "measure/channel/wrapped.h"
#include "measure/timing/yardstick.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TICK_MS = 50, LONGEST_LINE = 1 << 20, KEPT_OUTPUT = 1500, MOST_GIB = 2 };

/* Starting up is the runtime's time and not the call's, so a short --timeout doesn't cut it. */
#define LEAST_START_TIMEOUT 10.0

struct child {
    struct channel channel;
    struct launch launch;
    bool running;
    bool is_spread;
    pid_t root;     /* what was started: the worker, or its wrapper */
    bool is_hidden; /* within its wrapper, so that the channel's ids are the wrapper's */
    int commands, replies, errors, schedule, memory;
    GString *unsent, *received, *output;
    size_t consumed; /* the start of `received` that was handed out */
    double memory_checked_ns;
};

static void close_child(struct channel *channel)
{
    struct child *child = (struct child *)channel;
    if (child->running)
        process_end(child->root);
    observer_free(channel->observer);
    helpers_seen_clear(&channel->seen);
    close_fd(&child->commands);
    close_fd(&child->replies);
    close_fd(&child->errors);
    close_fd(&child->schedule);
    close_fd(&child->memory);
    g_string_free(child->unsent, TRUE);
    g_string_free(child->received, TRUE);
    g_string_free(child->output, TRUE);
    g_free(child);
}

/* Returns the bytes read: 0 at the end, and below 0 when there are none now. */
static ssize_t read_into(int fd, GString *text)
{
    char chunk[16384];
    ssize_t got = read(fd, chunk, sizeof chunk);
    if (got > 0)
        g_string_append_len(text, chunk, got);
    return got;
}

static bool read_output(struct child *child)
{
    ssize_t got = read_into(child->errors, child->output);
    if (child->output->len > KEPT_OUTPUT)
        g_string_erase(child->output, 0, (gssize)(child->output->len - KEPT_OUTPUT));
    if (got == 0)
        close_fd(&child->errors);
    return got > 0;
}

/* Ends the worker and says why: `cause`, or without one how it died. */
static char *lose(struct child *child, const char *cause, GError **error)
{
    child->running = false;
    int status = process_end(child->root);
    const struct program *program = child->launch.program;
    if (WIFEXITED(status) && WEXITSTATUS(status) == PROCESS_WRONG_FORMAT &&
        !child->channel.thread && program->is_native && !program->loads_libraries) {
        fail(error, EXIT_DONE,
             "this kernel doesn't run programs of that kind, such as 32-bit ones");
        return NULL;
    }
    g_autofree char *death = process_describe_status(status);
    for (int reads = 0; reads < 8 && read_output(child); reads++)
        continue;
    g_autofree char *output = g_utf8_make_valid(child->output->str, (gssize)child->output->len);
    g_strstrip(output);
    fail(error, EXIT_FAULT, "the worker %s%s%s", cause ? cause : death, *output ? ": " : "",
         output);
    return NULL;
}

static void flush_commands(struct child *child)
{
    ssize_t written = write(child->commands, child->unsent->str, child->unsent->len);
    if (written > 0 || errno == EPIPE) /* a death shows when the reply is awaited */
        g_string_erase(child->unsent, 0, written > 0 ? written : -1);
}

static void send_line(struct channel *channel, const struct line *line)
{
    struct child *child = (struct child *)channel;
    g_string_append_len(child->unsent, line->text, (gssize)line->length);
    flush_commands(child);
}

/* Waits for something to happen, and sees to it. */
static void pump(struct child *child, int most_ms)
{
    struct observer *observer = child->channel.observer;
    /* A reply goes before a stop, and is polled after it: then no step is made past a reply. */
    struct pollfd fds[] = {{observer ? observer_fd(observer) : -1, POLLIN, 0},
                           {child->replies, POLLIN, 0},
                           {child->errors, POLLIN, 0},
                           {child->unsent->len ? child->commands : -1, POLLOUT, 0}};
    int ready = poll(fds, G_N_ELEMENTS(fds), child->replies < 0 ? 1 : most_ms);
    cleanup_if_interrupted();
    if (ready <= 0)
        return;
    if (fds[2].revents)
        read_output(child);
    if (fds[3].revents)
        flush_commands(child);
    if (fds[1].revents) {
        if (read_into(child->replies, child->received) == 0)
            close_fd(&child->replies);
    } else if (fds[0].revents & POLLIN) {
        observer_serve(observer);
    }
}

/* What the pipes can't show: its children may keep them open after it has died. */
static bool looks_healthy(struct child *child, char **cause)
{
    if (process_has_ended(child->root))
        return false;
    if (thread_resident_bytes(child->memory) > MOST_GIB * (double)(1 << 30))
        *cause = g_strdup_printf("used more than %d GiB of memory, the limit", MOST_GIB);
    return !*cause;
}

/* Only the worker's waiting counts, since it is often the worker that keeps the runner waiting. */
static double waited_for_cpu_ns(const struct child *child)
{
    const struct channel *channel = &child->channel;
    return thread_waited_ns(channel->pid, channel->thread ? channel->thread : channel->pid);
}

/* The accounts of a worker and of the runner together. */
struct usage {
    double at_ns, ran_ns, waited_ns;
};

static struct usage usage_now(const struct child *child)
{
    pid_t worker = child->channel.pid, runner = getpid();
    return (struct usage){clock_now_ns(),
                          thread_process_ran_ns(worker) + thread_process_ran_ns(runner),
                          thread_all_waited_ns(worker) + thread_all_waited_ns(runner)};
}

/* How long the time since then would have been on an idle machine. A traced worker also stands
 * still while the runner waits for a CPU, and its calls may be on any of its threads. */
static double unhindered_ns(const struct child *child, const struct usage *then)
{
    struct usage now = usage_now(child);
    return fmax(now.ran_ns - then->ran_ns,
                now.at_ns - then->at_ns - fmax(now.waited_ns - then->waited_ns, 0));
}

static char *receive_within(struct child *child, double timeout, GError **error)
{
    g_string_erase(child->received, 0, (gssize)child->consumed);
    child->consumed = 0;
    unsigned stops = cleanup_stops_seen();
    double since = clock_now_ns();
    double waited_ns = NAN;
    struct usage traced_from = {NAN, NAN, NAN}; /* read late, as it is slow with many threads */
    g_autofree char *cause = NULL;
    for (;;) {
        char *end = memchr(child->received->str, '\n', child->received->len);
        if (end) {
            *end = '\0';
            child->consumed = (size_t)(end - child->received->str) + 1;
            return child->received->str;
        }
        if (child->received->len > LONGEST_LINE)
            return lose(child, "sent a reply of more than 1 MiB", error);
        double now = clock_now_ns();
        if (stops != cleanup_stops_seen()) {
            stops = cleanup_stops_seen();
            since = now;
            traced_from.at_ns = NAN;
        }
        if (child->channel.observer && isnan(traced_from.at_ns) &&
            now - since > timeout * NS_PER_SECOND / 2)
            traced_from = usage_now(child);
        if (now - since > timeout * NS_PER_SECOND && !isnan(traced_from.at_ns))
            since = now - timeout * NS_PER_SECOND / 2 - unhindered_ns(child, &traced_from);
        if (now - since > timeout * NS_PER_SECOND) {
            cause =
                child->replies < 0
                    ? g_strdup("closed descriptor 4, which is callcost's")
                    : g_strdup_printf("was silent for %g s and timed out (see --timeout)", timeout);
            return lose(child, cause, error);
        }
        if (child->replies < 0 || now - child->memory_checked_ns > TICK_MS * NS_PER_MS) {
            child->memory_checked_ns = now;
            /* To wait for a CPU is no silence of the call's. */
            double waited_before_ns = waited_ns;
            waited_ns = now - since > TICK_MS * NS_PER_MS || !isnan(waited_ns)
                            ? waited_for_cpu_ns(child)
                            : NAN;
            since = fmin(since + fmax(waited_ns - waited_before_ns, 0), now);
            if (!looks_healthy(child, &cause))
                return lose(child, cause, error);
        }
        pump(child, TICK_MS);
    }
}

static char *receive_line(struct channel *channel, GError **error)
{
    struct child *child = (struct child *)channel;
    return receive_within(child, child->launch.timeout + channel->extra_seconds, error);
}

static void wait_for(struct channel *channel, double ns)
{
    double end_ns = clock_now_ns() + ns;
    for (double left_ns = ns; left_ns > 0;) {
        pump((struct child *)channel, (int)ceil(left_ns / NS_PER_MS));
        left_ns = end_ns - clock_now_ns();
    }
}

static bool look(struct channel *channel, double *now_ns, struct schedule *schedule)
{
    struct child *child = (struct child *)channel;
    *now_ns = clock_now_ns();
    return thread_read_schedule(child->schedule, schedule);
}

static unsigned spread(struct channel *channel, bool to_all)
{
    struct child *child = (struct child *)channel;
    /* A traced worker stays on its tracer's CPU. */
    if (child->launch.cpu == NO_CPU || child->launch.born_pinned || child->launch.counting)
        return 1;
    child->is_spread = to_all;
    return helpers_spread(channel->thread, to_all, child->launch.cpu);
}

static void follow(struct channel *channel, pid_t thread)
{
    struct child *child = (struct child *)channel;
    if (child->launch.condition->wrapper)
        thread = child->is_hidden ? 0 : wrapped_thread(channel->pid, thread);
    if (!thread)
        return;
    if (child->launch.cpu != NO_CPU && !child->launch.born_pinned && !child->is_spread) {
        cpus_unpin(channel->thread);
        cpus_pin(thread, child->launch.cpu);
    }
    channel->thread = thread;
    close_fd(&child->schedule);
    child->schedule = thread_open_schedule(channel->pid, thread);
}

static double resident_bytes(struct channel *channel)
{
    return thread_resident_bytes(((struct child *)channel)->memory);
}

static void before_exec(void *data)
{
    const struct child *child = data;
    thread_set_polite(false);
    /* A runtime sizes its collector and its thread pools by the CPUs that it sees at start-up. */
    if (child->launch.born_pinned)
        cpus_pin(0, child->launch.cpu);
    else if (!child->launch.program->is_native || child->launch.cpu == NO_CPU)
        cpus_unpin(0);
    protection_take(child->launch.condition->protection);
    if (child->channel.observer)
        observer_before_exec(child->channel.observer);
}

static bool connect_ends(const struct program *program, int ends[2], GError **error)
{
    if (!program->has_sockets)
        return process_pipe(ends, error);
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        return fail(error, EXIT_FAULT, "can't make a pair of sockets: %s", g_strerror(errno));
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    return true;
}

static bool start(struct child *child, GError **error)
{
    const struct launch *launch = &child->launch;
    const struct program *program = launch->program;
    g_autoptr(GPtrArray) env = g_ptr_array_new();
    char *const *layers[] = {program->env, launch->env,
                             launch->counting ? program->count_env : NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(layers); i++)
        for (char *const *assignment = layers[i]; assignment && *assignment; assignment++)
            g_ptr_array_add(env, *assignment);
    g_ptr_array_add(env, NULL);

    int commands[2] = {-1, -1};
    int replies[2] = {-1, -1};
    int errors[2] = {-1, -1};
    int sink = open(OUTPUT_SINK, O_WRONLY | O_CLOEXEC);
    if (connect_ends(program, commands, error) && connect_ends(program, replies, error) &&
        process_pipe(errors, error)) {
        g_auto(GStrv) argv = condition_command(
            launch->condition,
            launch->counting && program->count_argv ? program->count_argv : program->argv);
        struct process_spec spec = {
            .argv = argv,
            .env = (char **)env->pdata,
            .cwd = launch->cwd,
            .fence = launch->condition->fence,
            .fds = {0, MAX(sink, 0), errors[1], commands[0], replies[1]},
            .before_exec = before_exec,
            .data = child,
        };
        child->root = child->channel.pid = process_start(&spec, error);
        child->running = child->channel.pid > 0;
    }
    close_fd(&sink);
    close_fd(&commands[0]);
    close_fd(&replies[1]);
    close_fd(&errors[1]);
    child->commands = commands[1];
    child->replies = replies[0];
    child->errors = errors[0];
    fcntl(child->commands, F_SETFL, O_NONBLOCK);
    fcntl(child->errors, F_SETFL, O_NONBLOCK);
    return child->running;
}

/* Sets the channel's ids. `thread` is as the worker gives it. */
static void identify(struct child *child, pid_t thread)
{
    struct channel *channel = &child->channel;
    if (child->launch.condition->wrapper) {
        pid_t pid = wrapped_process(child->root, child->launch.program->argv[0]);
        thread = pid && thread ? wrapped_thread(pid, thread) : pid;
        child->is_hidden = !thread;
        channel->pid = thread ? pid : child->root;
    }
    channel->thread = thread ? thread : channel->pid;
}

/* What keeps a worker that has started from being measured under its condition, or NULL. */
static const char *flaw_of_condition(const struct child *child)
{
    const struct launch *launch = &child->launch;
    const struct condition *condition = launch->condition;
    const struct channel *channel = &child->channel;
    if (child->is_hidden && (launch->counting || launch->hide_vdso))
        return "the wrapper runs the worker within itself or elsewhere, as an emulator does";
    if (protection_is_missing(condition->protection, channel->pid, channel->thread))
        return "the kernel took the condition, but the worker's status doesn't show it";
    if (condition->variable && wrapped_lacks_variable(channel->pid, condition->variable))
        return "the worker doesn't have that value, since its runtime needs another";
    return NULL;
}

/* A worker that its condition keeps from starting is one that can't run here. */
static bool blame_condition(const struct child *child, GError **error)
{
    const struct condition *condition = child->launch.condition;
    if (error && *error && (condition->wrapper || condition->protection != UNPROTECTED)) {
        (*error)->code = EXIT_DONE;
        g_prefix_error(error,
                       "no %sworker starts under it: ", child->launch.counting ? "traced " : "");
    }
    return false;
}

static bool greet(struct channel *channel, GError **error)
{
    struct child *child = (struct child *)channel;
    const struct launch *launch = &child->launch;
    char *line = receive_within(child, MAX(launch->timeout, LEAST_START_TIMEOUT), error);
    if (!line)
        return blame_condition(child, error);
    struct reply hello = reply_parse(line);
    double version = 0;
    double thread = 0;
    if (hello.kind != REPLY_HELLO || !reply_number(&hello, 0, &version) ||
        version != PROTOCOL_VERSION || !reply_number(&hello, 1, &thread) || thread > G_MAXINT)
        return fail(error, EXIT_FAULT, "%s doesn't speak version %d of the worker protocol",
                    launch->program->argv[0], PROTOCOL_VERSION);
    identify(child, (pid_t)thread);
    if (channel->observer)
        observer_hide_vdso_below(channel->observer, false);
    const char *flaw = flaw_of_condition(child);
    if (flaw)
        return fail(error, EXIT_DONE, "%s", flaw);
    if (launch->hide_vdso && !observer_hid_vdso(channel->observer))
        return fail(error, EXIT_FAULT, "the worker's auxiliary vector could not be changed");
    if (launch->cpu != NO_CPU && !cpus_pin(channel->thread, launch->cpu))
        return fail(error, EXIT_FAULT, "can't pin the worker to CPU %d", launch->cpu);
    if (channel->observer && !launch->counting) {
        observer_detach(channel->observer);
        g_clear_pointer(&channel->observer, observer_free);
    }
    child->memory = thread_open_memory(channel->pid);
    if (!child->is_hidden)
        child->schedule = thread_open_schedule(channel->pid, channel->thread);
    return true;
}

static bool attach(struct child *child, GError **error)
{
    struct observer *observer = child->channel.observer;
    if (!observer || observer_attach(observer, child->channel.pid, error))
        return true;
    /* A child that died on its way to exec can't be watched either, and has said why. */
    if (read_output(child)) {
        g_clear_error(error);
        lose(child, "did not start", error);
    }
    return false;
}

static struct channel *open_child(const struct launch *launch, GError **error)
{
    struct observer *observer = NULL;
    if (launch->observer != OBSERVER_NONE) {
        observer = observer_new(launch->observer, launch->hide_vdso, error);
        if (!observer)
            return NULL;
        observer_hide_vdso_below(observer, launch->condition->wrapper != NULL);
    }
    struct child *child = g_new(struct child, 1);
    *child = (struct child){
        .channel = {0, 0, observer, send_line, receive_line, look, close_child, greet, wait_for,
                    follow, resident_bytes, .spread = spread, .helpers = &helpers_in_proc},
        .launch = *launch,
        .schedule = -1,
        .memory = -1,
        .unsent = g_string_new(NULL),
        .received = g_string_new(NULL),
        .output = g_string_new(NULL),
        .memory_checked_ns = clock_now_ns(),
    };
    if (start(child, error) && attach(child, error))
        return &child->channel;
    close_child(&child->channel);
    return NULL;
}

const struct channel_kind child_channel = {
    .open = open_child,
    .shares_machine = true,
    .yardstick = measure_yardstick,
    .describe_machine = machine_describe,
    .usable_cpus = cpus_usable,
    .choose_cpus = cpus_choose,
    .cpu_count = g_get_num_processors,
};
