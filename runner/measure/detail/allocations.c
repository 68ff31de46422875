/* A call's allocations: what its runtime has counted, and what malloc gave beyond that. */
#include "measure/detail/figures.h"

#include "base/clock.h"
#include "measure/detail/malloc_counter.h"
#include "measure/timing/concurrency.h"
#include "report/metric.h"
#include "stack/native/allocators.h"

#include <math.h>
#include <string.h>

enum { COUNT, BYTES };
enum { PASSES_BESIDE = 3, SHORT_PASSES = 7, SHORT_PASS_BYTES = 4096, MOST_SHORT_CALLS = 16 };

#define NO_COUNTER "malloc is counted only in a worker process that loads libc as a shared library"
#define OF_BEFORE "the call's allocations can't be told from those of `before`"
#define OF_OTHERS "other threads allocate without any call too, which may hide the call's share"

/* One of the two accounts. Reading it gives the calling thread's events, or all threads' where it
 * doesn't tell them apart. */
struct heap_account {
    struct account account;
    const struct malloc_counts *counts;
    double others[ACCOUNT_FIGURES]; /* other threads' events up to the latest reading */
    double most_calls;              /* of any reading */
    double all_calls, malloced[ACCOUNT_FIGURES]; /* sums of what the runtime has said */
    bool reaches_malloc;
    char *why_unknown;
};

static double explain(struct heap_account *heap, const char *why)
{
    g_free(heap->why_unknown);
    heap->why_unknown = g_strdup(why);
    return NAN;
}

static bool read_runtime(struct account *account, double calls, double events[ACCOUNT_FIGURES])
{
    struct heap_account *heap = (struct heap_account *)account;
    struct allocated told;
    if (!worker_allocations(account->worker, account->job, calls, &told))
        return false;
    if (isnan(told.sums[COUNT] + told.sums[BYTES]) && !(heap->why_unknown && told.sums[BYTES] >= 0))
        explain(heap, told.why_unknown);
    g_free(told.why_unknown);
    heap->most_calls = fmax(heap->most_calls, calls);
    heap->all_calls += calls;
    heap->reaches_malloc |= !isnan(told.malloced[BYTES]);
    heap->others[BYTES] = fmax(told.others_bytes, 0);
    for (int i = 0; i < ACCOUNT_FIGURES; i++) {
        events[i] = told.sums[i];
        heap->malloced[i] += fmax(told.malloced[i], 0);
    }
    return true;
}

static bool read_malloc(struct account *account, double calls, double events[ACCOUNT_FIGURES])
{
    struct heap_account *heap = (struct heap_account *)account;
    const struct malloc_counts *counts = heap->counts;
    uint64_t blocks = counts->own.blocks, bytes = counts->own.bytes;
    struct counted counted;
    if (calls > 0 && !worker_count(account->worker, account->job, calls, NAN, &counted))
        return false;
    events[COUNT] = (double)(counts->own.blocks - blocks);
    events[BYTES] = (double)(counts->own.bytes - bytes);
    if (counts->has_before && !counts->saw_markers && events[BYTES] > 0)
        events[COUNT] = events[BYTES] = explain(heap, OF_BEFORE);
    heap->most_calls = fmax(heap->most_calls, calls);
    heap->others[COUNT] = (double)counts->others.blocks;
    heap->others[BYTES] = (double)counts->others.bytes;
    return true;
}

/* What other threads have allocated since the latest reading, by the time they have done the work
 * of so many more calls. */
static bool read_others(struct heap_account *heap, double calls, double events[ACCOUNT_FIGURES])
{
    struct account *account = &heap->account;
    const double before[] = {heap->others[COUNT], heap->others[BYTES]};
    if (calls > 0 && !account->read(account, calls, events))
        return false;
    concurrency_await(account->worker, account->job);
    if (!account->read(account, 0, events))
        return false;
    for (int i = 0; i < ACCOUNT_FIGURES; i++)
        events[i] = isnan(events[BYTES]) ? NAN : heap->others[i] - before[i];
    return true;
}

/* Per call, from the least of some passes, and from what as much time as all of them has without a
 * call. */
static double share_of_calls(struct heap_account *heap, double calls, double least, double idle)
{
    if (idle == 0)
        return least / calls;
    if (idle < calls && least >= calls)
        return round((least - idle / PASSES_BESIDE) / calls);
    return least < calls && least <= idle ? 0 : explain(heap, OF_OTHERS);
}

/* Adds what other threads allocate for the calls. That is in every pass, and a timer that fires in
 * every pass also fires while there are no calls for as long. */
static bool add_others(struct heap_account *heap, double calls,
                       struct accounted found[ACCOUNT_FIGURES])
{
    double events[ACCOUNT_FIGURES], least[ACCOUNT_FIGURES] = {INFINITY, INFINITY};
    if (!read_others(heap, 0, events))
        return false;
    double started_ns = clock_now_ns();
    for (int passes = 0; passes < PASSES_BESIDE; passes++) {
        if (!read_others(heap, calls, events))
            return false;
        if (events[BYTES] == 0)
            return true;
        for (int i = 0; i < ACCOUNT_FIGURES; i++)
            least[i] = events[i] >= least[i] ? least[i] : events[i];
    }
    struct channel *channel = heap->account.worker->channel;
    channel->wait(channel, clock_now_ns() - started_ns);
    if (!read_others(heap, 0, events))
        return false;
    /* Whether they are the calls' is judged by the blocks, where those are counted. */
    int judged = least[COUNT] > 0 ? COUNT : BYTES;
    double share = isnan(least[BYTES] + events[BYTES])
                       ? NAN
                       : share_of_calls(heap, calls, least[judged], events[judged]);
    if (share > 0 && heap->account.job->probe->before)
        share = explain(heap, OF_BEFORE);
    double bytes = judged == COUNT && share > 0
                       ? share_of_calls(heap, calls, least[BYTES], events[BYTES])
                       : share;
    found[COUNT].per_call += judged == COUNT || share == 0 ? share : NAN;
    found[BYTES].per_call += bytes;
    if (judged == BYTES && share > 0)
        explain(heap, "the runtime counts allocated bytes, not objects");
    return true;
}

/* Some runtimes count all threads together. A fraction that comes without any call too is a
 * timer's, and then only a pass that no timer has met tells what the calls allocate. */
static bool leave_out_timers(struct heap_account *heap, double watched_ns,
                             struct accounted found[ACCOUNT_FIGURES])
{
    double fraction = fmod(found[COUNT].per_call, 1), idle = 0;
    if (heap->account.read != read_runtime || !(fraction > 0))
        return true;
    if (!worker_idle_allocations(heap->account.worker, heap->account.job, 2 * watched_ns, &idle))
        return false;
    if (idle == 0 || idle < round(fraction * found[COUNT].calls))
        return true;
    memcpy(found, heap->account.least, sizeof heap->account.least);
    if (fmod(found[COUNT].per_call, 1) > 0)
        found[COUNT].per_call = found[BYTES].per_call = explain(heap, OF_OTHERS);
    return true;
}

/* `others_calls` is the size of the passes for other threads; or 0 for the largest so far. */
static bool measure_threads(struct heap_account *heap, double others_calls,
                            struct accounted found[ACCOUNT_FIGURES])
{
    double events[ACCOUNT_FIGURES];
    if (!read_others(heap, 0, events))
        return false;
    double others_bytes = heap->others[BYTES], started_ns = clock_now_ns();
    if (!passes_measure(&heap->account, found) ||
        !leave_out_timers(heap, clock_now_ns() - started_ns, found) ||
        !read_others(heap, 0, events))
        return false;
    /* A runtime that counts only bytes may have had some of its own in one pass. */
    if (isnan(found[COUNT].per_call) && found[BYTES].per_call == 0)
        found[COUNT] = found[BYTES];
    if (isnan(events[BYTES]))
        found[BYTES].per_call = NAN;
    if (isnan(events[BYTES]) && found[COUNT].per_call == 0)
        found[COUNT].per_call = NAN;
    return heap->others[BYTES] == others_bytes || isnan(found[BYTES].per_call) ||
           add_others(heap, others_calls ? others_calls : heap->most_calls, found);
}

/* A collector calls malloc too, so this takes passes that are too short for it to be in all. */
static bool measure_between_collections(struct heap_account *heap, double calls,
                                        struct accounted found[ACCOUNT_FIGURES])
{
    found[COUNT] = found[BYTES] = (struct accounted){INFINITY, calls};
    for (int passes = 0; passes < SHORT_PASSES && found[BYTES].per_call > 0; passes++) {
        double events[ACCOUNT_FIGURES];
        if (!read_malloc(&heap->account, calls, events))
            return false;
        for (int i = 0; i < ACCOUNT_FIGURES; i++)
            if (!(events[i] / calls >= found[i].per_call))
                found[i].per_call = events[i] / calls;
    }
    return add_others(heap, calls, found);
}

/* Adds what malloc gave beyond the part of `found` that came from it. */
static bool add_malloc(struct heap_account *heap, struct accounted found[ACCOUNT_FIGURES])
{
    const struct program *program = heap->account.job->probe->program;
    if (!heap->counts || !heap->counts->is_loaded) {
        found[COUNT].per_call = found[BYTES].per_call = explain(heap, NO_COUNTER);
        return true;
    }
    double heap_bytes = found[BYTES].per_call;
    bool has_collector = program->runtime_code.collector;
    double short_calls =
        fmin(exp2(floor(log2(fmax(SHORT_PASS_BYTES / heap_bytes, 1)))), MOST_SHORT_CALLS);
    heap->account.read = read_malloc;
    heap->most_calls = 0;
    struct accounted taken[ACCOUNT_FIGURES];
    if (!(has_collector && heap_bytes != 0
              ? measure_between_collections(heap, short_calls, taken)
              : measure_threads(heap, has_collector ? short_calls : 0, taken)))
        return false;
    double calls = fmax(heap->all_calls, 1);
    bool has_all =
        heap->malloced[COUNT] > 0 && taken[BYTES].per_call <= heap->malloced[BYTES] / calls;
    for (int i = 0; i < ACCOUNT_FIGURES && !has_all; i++) {
        double beyond = taken[i].per_call - heap->malloced[i] / calls;
        /* The runtime's part is an average, whose last digits would spoil a whole figure. */
        beyond = heap->malloced[i] > 0 ? round(beyond) : beyond;
        found[i].per_call += beyond < 0 ? 0 : beyond;
        found[i].calls = found[i].calls > 0 ? found[i].calls : taken[i].calls;
    }
    return true;
}

static bool measure_heap(struct heap_account *heap, struct accounted found[ACCOUNT_FIGURES])
{
    const struct job *job = heap->account.job;
    found[COUNT] = found[BYTES] = (struct accounted){0, 0};
    if (!job->probe->program->is_native)
        return measure_threads(heap, 0, found) &&
               (!heap->reaches_malloc ||
                isnan(fmin(found[COUNT].per_call, found[BYTES].per_call)) ||
                add_malloc(heap, found));
    if (!add_malloc(heap, found))
        return false;
    /* Only now, since a call may load a library. The built-in probes are known to use malloc. */
    g_autofree char *why_missed =
        job->effort.is_bare_loop || isnan(found[COUNT].per_call)
            ? NULL
            : allocators_why_missed(heap->account.worker->channel->pid, MALLOC_COUNTER);
    if (why_missed)
        found[COUNT].per_call = found[BYTES].per_call = explain(heap, why_missed);
    return true;
}

void measure_allocations(struct run *run, struct job *job)
{
    struct job *stand_in = job_stand_in(job->probe, job->result->cpu, run->plan->env);
    struct malloc_counter counter = {0};
    if (run->plan->channel == &child_channel)
        counter = malloc_counter_open(stand_in);
    struct heap_account heap = {
        .account = {.read = read_runtime,
                    .worker = open_warm(run, stand_in, false),
                    .job = stand_in,
                    .counted = job->result->syscalls,
                    .timeout = run->plan->timeout,
                    .noise = job->probe->program->is_native ? NO_NOISE : NOISE_AT_FIRST},
        .counts = counter.counts};
    malloc_counter_seal(&counter);
    struct accounted found[ACCOUNT_FIGURES];
    if (!heap.account.worker || !measure_heap(&heap, found))
        found[COUNT].per_call = found[BYTES].per_call = explain(&heap, stand_in->result->reason);
    for (int i = 0; i < ACCOUNT_FIGURES; i++)
        if (isnan(found[i].per_call))
            found[i].calls = NAN;
    detail_record_account(job->result, METRIC_OF_HEAP, found, heap.why_unknown);
    worker_close(heap.account.worker);
    malloc_counter_close(&counter);
    g_free(heap.why_unknown);
    job_free(stand_in);
}
