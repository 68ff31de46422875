/* The channel to the native worker's code inside the runner: no fork, no exec, no tracing. */
#include "measure/channel/channel.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "machine/cpus.h"
#include "machine/machine.h"
#include "measure/timing/yardstick.h"
#include "worker/serve.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

struct in_process {
    struct channel channel;
    int schedule;
    int saved_stdout;
    int cpu;
};

static GQueue replies;

static void keep_reply(const struct line *line)
{
    g_queue_push_tail(&replies, g_strndup(line->text, line->length));
}

static void send_line(struct channel *channel, const struct line *line)
{
    (void)channel;
    g_autofree char *command = g_strndup(line->text, line->length);
    serve_command(command, keep_reply);
}

static char *receive_line(struct channel *channel, GError **error)
{
    static char *reply;
    (void)channel, (void)error;
    cleanup_if_interrupted(); /* sample files hold signals back */
    g_free(reply);
    return reply = g_queue_pop_head(&replies);
}

static bool look(struct channel *channel, double *now_ns, struct schedule *schedule)
{
    *now_ns = clock_now_ns();
    /* Reading the CPU clock brings a running thread's account up to date. */
    clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    return thread_read_schedule(((struct in_process *)channel)->schedule, schedule);
}

static unsigned spread(struct channel *channel, bool to_all)
{
    int cpu = ((struct in_process *)channel)->cpu;
    return cpu == NO_CPU ? 1 : helpers_spread(0, to_all, cpu);
}

static void close_in_process(struct channel *channel)
{
    struct in_process *self = (struct in_process *)channel;
    spread(channel, false);
    helpers_seen_clear(&channel->seen);
    fflush(stdout);
    dup2(self->saved_stdout, STDOUT_FILENO);
    close(self->saved_stdout);
    if (self->schedule >= 0)
        close(self->schedule);
    g_free(self);
}

static struct channel *open_in_process(const struct launch *launch, GError **error)
{
    for (char *const *assignment = launch->env; assignment && *assignment; assignment++) {
        g_auto(GStrv) parts = g_strsplit(*assignment, "=", 2);
        g_setenv(parts[0], parts[1], TRUE);
    }
    /* Probes may print, and the report must not show it. */
    int sink = open(OUTPUT_SINK, O_WRONLY | O_CLOEXEC);
    int saved_stdout = sink < 0 ? -1 : dup(STDOUT_FILENO);
    if (saved_stdout >= 0)
        dup2(sink, STDOUT_FILENO);
    if (sink >= 0)
        close(sink);
    if (saved_stdout < 0) {
        fail(error, EXIT_FAULT, "can't send the probes' output to " OUTPUT_SINK);
        return NULL;
    }
    struct in_process *self = g_new(struct in_process, 1);
    pid_t pid = getpid();
    *self = (struct in_process){{.pid = pid,
                                 .thread = pid,
                                 .send = send_line,
                                 .receive = receive_line,
                                 .look = look,
                                 .close = close_in_process,
                                 .spread = spread,
                                 .helpers = &helpers_in_proc},
                                thread_open_schedule(pid, pid),
                                saved_stdout,
                                launch->cpu};
    return &self->channel;
}

const struct channel_kind in_process_channel = {
    .open = open_in_process,
    .why_no_tracing = WHY_IN_PROCESS,
    .shares_process = true,
    .shares_machine = true,
    .yardstick = measure_yardstick,
    .describe_machine = machine_describe,
    .usable_cpus = cpus_usable,
    .choose_cpus = cpus_choose,
    .cpu_count = g_get_num_processors,
};
