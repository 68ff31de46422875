#include "measure/detail/figures.h"

#include "measure/timing/concurrency.h"
#include "report/metric.h"

#include <math.h>

struct worker *open_warm(const struct run *run, struct job *stand_in, bool counting)
{
    const struct channel_kind *kind = run->plan->channel;
    struct worker *worker = worker_open(kind, run_launch(run, stand_in, counting), stand_in);
    struct round stretch;
    if (worker && !(concurrency_load(worker, stand_in, kind->shares_process) &&
                    settle(worker, stand_in, &stretch)))
        g_clear_pointer(&worker, worker_close);
    if (worker)
        concurrency_judge(worker, stand_in);
    return worker;
}

void detail_record(struct result *result, const char *name, double value, enum why why,
                   const char *detail)
{
    const struct metric *metric = metrics;
    while (!g_str_equal(metric->name, name))
        metric++;
    *metric_in_detail(metric, result->detail) = value;
    if (isnan(value))
        result_set_unknown(result, name, why, detail);
}

void detail_record_account(struct result *result, unsigned account, const struct accounted *found,
                           const char *why_unknown)
{
    for (const struct metric *metric = metrics; metric->name; metric++) {
        if (!(metric->uses & account))
            continue;
        detail_record(result, metric->name, found->per_call, WHY_TRIAL_FAILED, why_unknown);
        *metric_calls_in_detail(metric, result->detail) = found++->calls;
    }
}

bool detail_wants(const struct plan *plan, unsigned account)
{
    return plan->detail && (!plan->only_accounts || plan->only_accounts & account);
}
