/* A call's allocations, by its runtime's own account. */
#include "measure/detail/figures.h"

#include "base/paths.h"
#include "catalog/native.h"
#include "report/metric.h"
#include "stack/native/allocators.h"

#include <math.h>
#include <unistd.h>

enum { COUNT, BYTES };

struct heap_account {
    struct account account;
    char *why_unknown;
};

static bool read_heap(struct account *account, double calls, double events[ACCOUNT_FIGURES])
{
    return worker_allocations(account->worker, account->job, calls, events,
                              &((struct heap_account *)account)->why_unknown);
}

/* The same words, but for the native worker, whose place goes to its build that counts. */
static char **counting_argv(char **argv)
{
    g_autofree char *counting = paths_own_file(COUNTING_WORKER);
    char **words = g_strdupv(argv);
    for (char **word = words; word && *word; word++)
        if (g_str_equal(*word, native_program()->argv[0]) && access(counting, X_OK) == 0) {
            g_free(*word);
            *word = g_strdup(counting);
        }
    return words;
}

void measure_allocations(struct run *run, struct job *job)
{
    struct program program = *job->probe->program;
    g_auto(GStrv) argv = counting_argv(program.argv);
    program.argv = argv;
    struct probe probe = *job->probe;
    probe.program = &program;
    struct job *stand_in = job_stand_in(&probe, job->result->cpu, run->plan->env);
    struct heap_account heap = {
        .account = {.read = read_heap,
                    .worker = open_warm(run, stand_in, false),
                    .job = stand_in,
                    .counted = job->result->syscalls,
                    .timeout = run->plan->timeout,
                    .noise = program.is_native ? NO_NOISE : NOISE_AT_FIRST}};
    const struct accounted unknown[ACCOUNT_FIGURES] = {{NAN, NAN}, {NAN, NAN}};
    struct accounted found[ACCOUNT_FIGURES];
    const GPtrArray *warnings = stand_in->result->warnings;
    guint of_warm_up = warnings->len;
    bool done = heap.account.worker && passes_measure(&heap.account, found);
    /* A runtime that counts only bytes may have had some of its own in one pass. */
    if (done && isnan(found[COUNT].per_call) && found[BYTES].per_call == 0)
        found[COUNT] = found[BYTES];
    /* Only now, since a call may load a library. The built-in probes are known to use malloc. */
    bool misses_some =
        done && program.is_native && !job->effort.is_bare_loop && !heap.why_unknown &&
        (heap.why_unknown = allocators_why_missed(heap.account.worker->channel->pid));
    detail_record_account(job->result, METRIC_OF_HEAP, done && !misses_some ? found : unknown,
                          done ? heap.why_unknown : stand_in->result->reason);
    /* A worker's warnings here are about the bytes that it found. */
    for (guint i = of_warm_up; done && found[BYTES].per_call > 0 && i < warnings->len; i++) {
        const struct warning *warning = warnings->pdata[i];
        if (!warnings_find(job->result->warnings, warning->code))
            warnings_add(job->result->warnings, warning->code, warning->message, warning->remedy);
    }
    worker_close(heap.account.worker);
    g_free(heap.why_unknown);
    job_free(stand_in);
}
