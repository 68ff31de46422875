#include "measure/worker.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "catalog/thrown.h"
#include "measure/channel/reply.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_REASON = 4000, MOST_WARNINGS = 16 };

static void give_up(struct job *job, enum status status, const char *reason)
{
    g_autofree char *cut = g_utf8_make_valid(reason, (gssize)strnlen(reason, LONGEST_REASON));
    job->has_clashed = job->is_beside_setup;
    if (!job->has_clashed)
        result_give_up(job->result, status, cut);
    else if (!job->why_timed_alone)
        job->why_timed_alone = g_steal_pointer(&cut);
}

static void give_up_starting(struct job *job, const GError *error)
{
    give_up(job, error->code == EXIT_DONE ? STATUS_SKIPPED : STATUS_FAILED, error->message);
}

struct worker *worker_start(const struct channel_kind *kind, struct launch launch, struct job *job)
{
    launch.program = job->probe->program;
    launch.env = job->env;
    launch.condition = &job->probe->condition;
    launch.born_pinned |= launch.condition->one_cpu;
    launch.cwd = launch.cwd ? launch.cwd : launch.condition->folder;
    g_autoptr(GError) error = NULL;
    struct channel *channel = kind->open(&launch, &error);
    if (!channel) {
        give_up_starting(job, error);
        return NULL;
    }
    struct worker *worker = g_new0(struct worker, 1);
    worker->channel = channel;
    worker->cpus = 1;
    return worker;
}

struct worker *worker_greet(struct worker *worker, struct job *job)
{
    g_autoptr(GError) error = NULL;
    if (!worker || !worker->channel->greet || worker->channel->greet(worker->channel, &error))
        return worker;
    give_up_starting(job, error);
    worker_close(worker);
    return NULL;
}

struct worker *worker_open(const struct channel_kind *kind, struct launch launch, struct job *job)
{
    return worker_greet(worker_start(kind, launch, job), job);
}

void worker_close(void *data)
{
    struct worker *worker = data;
    if (worker)
        worker->channel->close(worker->channel);
    g_free(worker);
}

static void send_command(struct worker *worker, struct line *line)
{
    line_end(line);
    worker->channel->send(worker->channel, line);
    free(line->text);
}

void worker_begin(struct worker *worker, const struct job *job, const char *command,
                  const double *numbers, size_t count)
{
    struct line line = {0};
    line_add(&line, command);
    line_add_number(&line, job->slot);
    for (size_t i = 0; i < count; i++)
        line_add_number(&line, (unsigned long long)numbers[i]);
    send_command(worker, &line);
}

bool worker_lose(struct worker *worker, struct job *job, const char *reason)
{
    worker->lost = true;
    g_autofree char *placed = thrown_in_users_text(job->probe, reason);
    give_up(job, STATUS_FAILED, placed);
    return false;
}

static bool garbled(struct worker *worker, struct job *job)
{
    return worker_lose(
        worker, job, "the worker's reply made no sense; does the call fork, or use descriptor 4?");
}

/* Returns whether the reply is of the expected kind, where `ok` may stand for `done` and
 * `returned`. A `skip` ends the row unless `optional`. */
static bool await(struct worker *worker, struct job *job, enum reply_kind expected, bool optional,
                  struct reply *reply)
{
    for (unsigned warnings = 0; warnings <= MOST_WARNINGS; warnings += reply->kind == REPLY_WARN) {
        g_autoptr(GError) error = NULL;
        char *line = worker->channel->receive(worker->channel, &error);
        if (!line)
            return worker_lose(worker, job, error->message);
        *reply = reply_parse(line);
        bool is_optional = expected == REPLY_DONE || expected == REPLY_RETURNED;
        if (reply->kind == expected || (reply->kind == REPLY_OK && is_optional))
            return true;
        if (reply->kind == REPLY_ERROR) {
            g_autofree char *reason = thrown_in_users_text(job->probe, reply->fields[0]);
            give_up(job, STATUS_FAILED, reason);
        }
        if (reply->kind == REPLY_SKIP && !optional)
            give_up(job, STATUS_SKIPPED, reply->fields[0]);
        if (reply->kind == REPLY_ERROR || reply->kind == REPLY_SKIP)
            return false;
        if (reply->kind == REPLY_MARKER || reply->kind == REPLY_INSIDE ||
            reply->kind == REPLY_RETURNED)
            continue;
        if (reply->kind != REPLY_WARN)
            break;
        if (!warnings_find(job->result->warnings, reply->fields[0]))
            warnings_add(job->result->warnings, reply->fields[0], reply->fields[1],
                         reply->fields[2]);
    }
    return garbled(worker, job);
}

bool worker_finish(struct worker *worker, struct job *job, double *first, double *second)
{
    struct reply reply;
    if (!await(worker, job, REPLY_OK, false, &reply))
        return false;
    return (reply_number(&reply, 0, first) && reply_number(&reply, 1, second)) ||
           garbled(worker, job);
}

void worker_spread(struct worker *worker, bool to_all)
{
    if (worker->channel->spread && to_all != worker->is_spread)
        worker->cpus = worker->channel->spread(worker->channel, to_all);
    worker->is_spread = to_all;
}

bool worker_load(struct worker *worker, struct job *job)
{
    if (job->concurrency.has_helpers)
        worker_spread(worker, true);
    job->slot = worker->slots++;
    struct line line = {0};
    line_add(&line, "load");
    line_add_number(&line, job->slot);
    for (char **field = job->probe->handle; field && *field; field++)
        line_add(&line, *field);
    send_command(worker, &line);
    struct reply reply;
    return await(worker, job, REPLY_OK, false, &reply);
}

struct worker *worker_open_loaded(const struct channel_kind *kind, struct launch launch,
                                  struct job *job)
{
    struct worker *worker = worker_open(kind, launch, job);
    if (worker && !worker_load(worker, job))
        g_clear_pointer(&worker, worker_close);
    return worker;
}

static bool read_helpers(struct channel *channel, const struct job *job,
                         struct helpers_account *account)
{
    return job->effort.may_hand_over && channel->helpers &&
           channel->helpers->read(channel, account);
}

/* The replies to `time`. The last is left in `reply`. */
static bool await_times(struct worker *worker, struct job *job, struct batch *batch,
                        struct reply *reply)
{
    double returned_ns = INFINITY;
    if (batch->has_before && !await(worker, job, REPLY_INSIDE, false, reply))
        return false;
    if (batch->has_before && !reply_number(reply, 0, &batch->inside_ns))
        return garbled(worker, job);
    if (!await(worker, job, REPLY_RETURNED, false, reply))
        return false;
    if (reply->kind == REPLY_RETURNED && !reply_number(reply, 0, &returned_ns))
        return garbled(worker, job);
    if (reply->kind == REPLY_RETURNED && !await(worker, job, REPLY_OK, false, reply))
        return false;
    if (!reply_number(reply, 0, &batch->wall_ns) || !reply_number(reply, 1, &batch->cpu_ns))
        return garbled(worker, job);
    batch->event_loop_ns = fmax(batch->wall_ns - returned_ns, 0);
    return true;
}

void worker_finish_time(struct worker *worker, struct job *job)
{
    struct reply reply;
    await_times(worker, job, &(struct batch){.has_before = job->probe->before != NULL}, &reply);
}

bool worker_time(struct worker *worker, struct job *job, double calls, struct batch *batch)
{
    struct channel *channel = worker->channel;
    const struct syscalls *counts = job->result->syscalls;
    unsigned stops = 0;
    do { /* again if Ctrl-Z came in between */
        stops = cleanup_stops_seen();
        struct schedule before;
        struct schedule after;
        double sent_ns = 0;
        double replied_ns = 0;
        struct helpers_account helpers[2];
        bool knows_helpers = read_helpers(channel, job, &helpers[0]);
        bool known = channel->look(channel, &sent_ns, &before);
        *batch = (struct batch){.calls = calls,
                                .ran_ns = NAN,
                                .waited_ns = NAN,
                                .slices = NAN,
                                .cannot_sleep = !job->effort.may_hand_over ||
                                                (counts && counts->per_call == 0)};
        worker_begin(worker, job, "time", &calls, 1);
        struct reply reply;
        batch->has_before = job->probe->before != NULL;
        if (!await_times(worker, job, batch, &reply))
            return false;
        if (channel->look(channel, &replied_ns, &after) && known) {
            batch->ran_ns = after.ran_ns - before.ran_ns;
            batch->waited_ns = after.waited_ns - before.waited_ns;
            batch->slices = after.slices - before.slices;
        }
        if (knows_helpers && read_helpers(channel, job, &helpers[1]))
            batch->helpers_ns = helpers_ran_between(&helpers[0], &helpers[1]);
        batch->elapsed_ns = replied_ns - sent_ns;
        double thread = 0;
        if (reply_number(&reply, 2, &thread) && thread != channel->thread && thread <= G_MAXINT) {
            /* The calls moved, as they may after a sleep, and the account is the old thread's. */
            batch->slices = fmax(batch->slices, 2);
            batch->ran_ns = NAN;
            channel->follow(channel, (pid_t)thread);
        }
    } while (stops != cleanup_stops_seen());
    return true;
}

/* Sends a command that the worker need not know, unless it has skipped that before. Returns whether
 * it was obeyed. */
static bool offer(struct worker *worker, struct job *job, const char *command, bool *skipped,
                  struct reply *reply)
{
    if (!*skipped) {
        worker_begin(worker, job, command, NULL, 0);
        *skipped = !await(worker, job, REPLY_OK, true, reply);
    }
    return !*skipped;
}

bool worker_compiled_ns(struct worker *worker, struct job *job, double *ns)
{
    struct reply reply;
    if (offer(worker, job, "compiled", &worker->tells_no_compiling, &reply) &&
        !reply_number(&reply, 0, ns))
        return garbled(worker, job);
    return job_is_live(job);
}

bool worker_timers(struct worker *worker, struct job *job, struct told_timers *timers)
{
    struct reply reply;
    bool skipped = false;
    *timers = (struct told_timers){0};
    if (!offer(worker, job, "timers", &skipped, &reply))
        return job_is_live(job);
    timers->include_alarm = g_str_equal(reply.fields[1], "alarm");
    /* It is "-", or too great a number, as for a timer that is set never to fire. */
    if (!reply_number(&reply, 0, &timers->longest_ns))
        timers->longest_ns = INFINITY;
    return true;
}

bool worker_touch_heap(struct worker *worker, struct job *job)
{
    struct reply reply;
    offer(worker, job, "touch", &worker->has_touched_heap, &reply);
    worker->has_touched_heap = true;
    return job_is_live(job);
}

void worker_finish_touch(struct worker *worker, struct job *job)
{
    struct reply reply;
    await(worker, job, REPLY_OK, true, &reply);
    worker->has_touched_heap = true;
}

bool worker_let_migrate(struct worker *worker, struct job *job)
{
    struct reply reply;
    bool stays = false;
    worker->migrates = offer(worker, job, "migrate", &stays, &reply);
    return job_is_live(job);
}

bool worker_allocations(struct worker *worker, struct job *job, double calls,
                        struct allocated *told)
{
    struct reply reply = {REPLY_GARBLED, {NULL}};
    worker_begin(worker, job, "allocations", &calls, 1);
    bool is_told = await(worker, job, REPLY_OK, true, &reply);
    if (!is_told && reply.kind != REPLY_SKIP)
        return false;
    *told = (struct allocated){{NAN, NAN}, {NAN, NAN}, NAN, NULL};
    for (size_t i = 0; is_told && i < 2; i++) {
        if (!g_str_equal(reply.fields[i], "-") && !reply_number(&reply, i, &told->sums[i]))
            return garbled(worker, job);
        reply_number(&reply, 3 + i, &told->malloced[i]);
    }
    reply_number(&reply, 5, &told->others_bytes);
    const char *why = reply.fields[is_told ? 2 : 0];
    told->why_unknown = g_utf8_make_valid(why, (gssize)strnlen(why, LONGEST_REASON));
    return true;
}

bool worker_idle_allocations(struct worker *worker, struct job *job, double ns, double *blocks)
{
    struct reply reply;
    *blocks = 0;
    worker_begin(worker, job, "background", &(double){ceil(ns / NS_PER_MS)}, 1);
    worker->channel->extra_seconds = ns / NS_PER_SECOND;
    bool is_told = await(worker, job, REPLY_OK, true, &reply);
    worker->channel->extra_seconds = 0;
    return is_told && !reply_number(&reply, 0, blocks) ? garbled(worker, job) : job_is_live(job);
}

double worker_resident_bytes(const struct worker *worker)
{
    struct channel *channel = worker->channel;
    return channel->resident_bytes ? channel->resident_bytes(channel) : NAN;
}

/* The replies from `begin` to `ok`. The worker may take `extra_ns` beyond the timeout. */
static bool await_markers(struct worker *worker, struct job *job, bool optional, double extra_ns,
                          struct counted *counted)
{
    struct reply reply;
    *counted = (struct counted){0};
    if (!await(worker, job, REPLY_BEGIN, optional, &reply) ||
        !await(worker, job, REPLY_DONE, false, &reply))
        return false;
    if (reply.kind == REPLY_OK)
        return true;
    counted->has_event_loop = true;
    worker->channel->extra_seconds = extra_ns / NS_PER_SECOND;
    bool done = await(worker, job, REPLY_OK, false, &reply);
    worker->channel->extra_seconds = 0;
    counted->unfinished = done && g_str_equal(reply.fields[0], "unfinished");
    return done;
}

bool worker_count(struct worker *worker, struct job *job, double calls, double follow_ns,
                  struct counted *counted)
{
    const double numbers[] = {calls, follow_ns / NS_PER_MS};
    worker_begin(worker, job, "count", numbers, isnan(follow_ns) ? 1 : 2);
    return await_markers(worker, job, false, fmax(follow_ns, 0), counted);
}

bool worker_idle(struct worker *worker, struct job *job, double ns)
{
    struct counted counted;
    worker_begin(worker, job, "idle", &(double){ceil(ns / NS_PER_MS)}, 1);
    if (!await_markers(worker, job, true, ns, &counted) && job_is_live(job))
        worker->channel->wait(worker->channel, ns);
    return job_is_live(job);
}

bool worker_rehearse(struct worker *worker, struct job *job)
{
    struct counted counted;
    worker_begin(worker, job, "rehearse", NULL, 0);
    await_markers(worker, job, true, 0, &counted);
    return job_is_live(job);
}

char *worker_answer(struct worker *worker, struct job *job)
{
    worker_begin(worker, job, "answer", NULL, 0);
    struct reply reply;
    return await(worker, job, REPLY_OK, true, &reply) ? g_strdup(reply.fields[0]) : NULL;
}

char *worker_answer_after_fork(struct worker *worker, struct job *job, double *child_pid)
{
    worker_begin(worker, job, "fork", NULL, 0);
    struct reply reply;
    if (!await(worker, job, REPLY_OK, true, &reply) || !reply_number(&reply, 0, child_pid))
        return NULL;
    return g_strdup(reply.fields[1]);
}
