#include "measure/job.h"

#include "measure/timing/timing.h"

struct job *job_new(const struct probe *probe, struct result *result, char *const *common_env)
{
    g_autoptr(GStrvBuilder) env = g_strv_builder_new();
    for (; common_env && *common_env; common_env++)
        g_strv_builder_add(env, *common_env);
    for (char **own = probe->env; own && *own; own++)
        g_strv_builder_add(env, *own);
    struct job *job = g_new(struct job, 1);
    *job = (struct job){.probe = probe,
                        .effort = effort_of(probe),
                        .result = result,
                        .env = g_strv_builder_end(env),
                        .replay = g_array_new(FALSE, FALSE, sizeof(double)),
                        .rounds = g_array_new(FALSE, FALSE, sizeof(struct round))};
    return job;
}

struct job *job_stand_in(const struct probe *probe, int cpu, char *const *env)
{
    struct report *aside = report_new();
    struct job *job = job_new(probe, report_add_result(aside, probe->id, probe->call, cpu), env);
    job->aside = aside;
    return job;
}

void job_free(void *data)
{
    struct job *job = data;
    g_strfreev(job->env);
    tally_clear(&job->without_vdso);
    g_free(job->why_no_vdso_count);
    g_free(job->why_unwatched);
    g_free(job->why_timed_alone);
    g_array_unref(job->replay);
    g_array_unref(job->rounds);
    report_free(job->aside);
    g_free(job);
}

bool jobs_start_alike(const struct job *one, const struct job *other)
{
    return one->probe->program == other->probe->program &&
           one->probe->condition.tag == other->probe->condition.tag &&
           g_strv_equal((const char **)one->env, (const char **)other->env);
}

bool jobs_can_share(const struct job *one, const struct job *other)
{
    return one == other ||
           (!one->effort.is_isolated && !other->effort.is_isolated && jobs_start_alike(one, other));
}
