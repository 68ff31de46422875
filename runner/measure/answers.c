/* A probe's untimed answer proves that it did the real thing. */
#include "measure/stages.h"

#include "base/clock.h"
#include "samples.h"

#include <math.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

static double number_in(const char *text)
{
    char *end = NULL;
    double number = g_ascii_strtod(text, &end);
    return end == text || *end ? NAN : number;
}

static bool is_working_directory(const char *answer)
{
    g_autofree char *ours = realpath(".", NULL);
    g_autofree char *theirs = realpath(answer, NULL);
    /* A runtime in an ASCII locale can't spell other names. */
    return !ours || !g_str_is_ascii(ours) || g_strcmp0(ours, theirs) == 0;
}

/* Asks until the answer differs, for longer than the tick of the coarsest clock. */
static char *next_answer(struct worker *worker, struct job *job, const char *first)
{
    char *next = worker_answer(worker, job);
    for (int tries = 0; tries < 100 && next && strcmp(next, first) == 0; tries++) {
        struct batch unused; /* CPU time passes only while it works */
        g_free(next);
        bool worked = true;
        for (double until = clock_now_ns() + NS_PER_MS; worked && clock_now_ns() < until;)
            worked = worker_time(worker, job, 100, &unused);
        next = worked ? worker_answer(worker, job) : NULL;
    }
    return next;
}

static struct whereabouts whereabouts_of(const struct channel *channel)
{
    static struct utsname system;
    if (channel->remote)
        return *channel->remote;
    return (struct whereabouts){.pid = channel->pid,
                                .thread = channel->thread,
                                .parent = channel->pid == getpid() ? getppid() : getpid(),
                                .uid = getuid(),
                                .now = (double)time(NULL),
                                .host = uname(&system) == 0 ? system.nodename : NULL};
}

/* Returns what the answer should have been, or NULL when it is right. */
static const char *objection(struct worker *worker, struct job *job, enum answer_kind kind,
                             const char *answer)
{
    double number = number_in(answer);
    g_autofree char *next = kind == ANSWER_ADVANCING || kind == ANSWER_CHANGING
                                ? next_answer(worker, job, answer)
                                : NULL;
    struct whereabouts right = whereabouts_of(worker->channel);
    switch (kind) {
    case ANSWER_PID:
        return number == right.pid ? NULL : "the worker's process id";
    case ANSWER_PARENT:
        return number == right.parent ? NULL : "its parent's process id";
    case ANSWER_UID:
        return number == right.uid ? NULL : "the user's id";
    case ANSWER_ADVANCING:
        return next && number_in(next) > number ? NULL : "a clock that advances";
    case ANSWER_NOW:
        return fabs(number - right.now) < 86400 ? NULL : "the present time";
    case ANSWER_CWD:
        return (worker->channel->remote ? !right.folder || g_str_equal(right.folder, answer)
                                        : is_working_directory(answer))
                   ? NULL
                   : "the working directory";
    case ANSWER_HOSTNAME:
        return !right.host || g_str_equal(right.host, answer) ? NULL : "the host name";
    case ANSWER_POSITIVE:
        return number > 0 ? NULL : "a number above 0";
    case ANSWER_HOUR:
        return number >= 0 && number < 24 ? NULL : "an hour of the day";
    case ANSWER_CHANGING:
        return next && strcmp(next, answer) != 0 ? NULL : "different each time";
    case ANSWER_BYTES:
        return number == SAMPLE_BYTES ? NULL : "the whole file";
    case ANSWER_NAMES:
        return number == SAMPLE_NAMES ? NULL : "every name of the folder";
    case ANSWER_SUCCESS:
        return number == 0 ? NULL : "the status of a child that succeeded";
    default:
        return NULL;
    }
}

static void try_fork(struct worker *worker, struct job *job, double before)
{
    double child_pid = 0;
    g_autofree char *after = worker_answer_after_fork(worker, job, &child_pid);
    bool stale = after && number_in(after) == before;
    if (stale || (after && number_in(after) == child_pid))
        cache_record(job->result->cache, "fork", stale);
    else if (job_is_live(job))
        result_set_unknown(job->result, "stale", WHY_NO_FORK, NULL);
}

void check_answer(const struct run *run, struct worker *worker, struct job *job)
{
    const struct topic *topic = job->probe->topic;
    enum answer_kind kind = topic ? topic->answer : ANSWER_ANY;
    if (job->answered || (kind == ANSWER_ANY && !job->probe->shows_value))
        return;
    job->answered = true;
    g_autofree char *answer = worker_answer(worker, job);
    if (!answer)
        return;
    if (job->probe->shows_value)
        job->result->returned = g_strdup(answer);

    const char *wanted = job->effort.checks_answer ? objection(worker, job, kind, answer) : NULL;
    if (wanted) {
        /* The answer itself stays out: it may be a host name. */
        g_autofree char *reason = g_strdup_printf("wrong answer: it is not %s", wanted);
        result_give_up(job->result, STATUS_FAILED, reason);
    }
    if (!job_is_live(job) || (kind != ANSWER_PID && kind != ANSWER_THREAD))
        return;
    struct whereabouts right = whereabouts_of(worker->channel);
    double kernels = kind == ANSWER_PID ? right.pid : right.thread;
    if (number_in(answer) != kernels)
        job->result->cache->own_number = kind == ANSWER_THREAD;
    else if (!run->plan->channel->shares_process)
        try_fork(worker, job, kernels);
}
