#include "measure/timing/turns.h"

#include "measure/stages.h"
#include "measure/timing/concurrency.h"

#include <math.h>

struct member *member_new(struct job *job, struct worker *worker)
{
    struct member *member = g_new(struct member, 1);
    *member = (struct member){.job = job,
                              .worker = worker,
                              .phase = MEMBER_WARM,
                              .batches = g_array_new(FALSE, FALSE, sizeof(struct batch))};
    return member;
}

void member_free(void *data)
{
    struct member *member = data;
    g_array_unref(member->batches);
    g_free(member);
}

struct round member_round(const struct member *member)
{
    return round_of(BATCHES(member));
}

static void shuffle(GPtrArray *order, GRand *random)
{
    for (guint i = order->len; i > 1; i--) {
        gint32 other = g_rand_int_range(random, 0, (gint32)i);
        void *last = order->pdata[i - 1];
        order->pdata[i - 1] = order->pdata[other];
        order->pdata[other] = last;
    }
}

/* Spreads each probe's batches evenly over the passes, so that drift meets all alike, and varies
 * their order, since a batch inherits the caches of the one before it. */
static bool run_stage(GPtrArray *order, unsigned passes, GRand *random)
{
    for (guint64 pass = 0; pass < passes; pass++) {
        shuffle(order, random);
        for (guint i = 0; i < order->len; i++) {
            struct member *member = order->pdata[i];
            struct job *job = member->job;
            if (!job_is_live(job) ||
                (pass + 1) * member->due / passes == pass * member->due / passes)
                continue;
            struct batch batch;
            if (job->pace.batch_ns == 0
                    ? time_cold(member->worker, job, &batch)
                    : concurrency_time(member->worker, job, job->pace.calls, &batch))
                g_array_append_val(member->batches, batch);
            if (member->worker->lost && member->worker->slots > 1)
                return false;
        }
    }
    return true;
}

static struct member *head_of(struct member *member)
{
    while (member->reference)
        member = member->reference;
    return member;
}

static double planned_ns(const struct pace *pace)
{
    return pace->batches * pace->batch_ns;
}

/* A short round misses more of the rare work than a long one, so compared probes begin alike. One
 * whose every call is longer than a batch has its own number. */
static void plan_first_stage(GPtrArray *order)
{
    g_autoptr(GHashTable) longest = g_hash_table_new(NULL, NULL); /* paces, by their heads */
    for (guint i = 0; i < order->len; i++) {
        struct member *member = order->pdata[i];
        struct pace *pace = &member->job->pace;
        const struct pace *known = g_hash_table_lookup(longest, head_of(member));
        if (!known || planned_ns(pace) > planned_ns(known))
            g_hash_table_insert(longest, head_of(member), pace);
    }
    for (guint i = 0; i < order->len; i++) {
        struct member *member = order->pdata[i];
        const struct pace *pace = &member->job->pace;
        member->due = pace->batches;
        if (pace->calls <= 1 || pace->batch_ns == 0)
            continue;
        double wanted_ns = planned_ns(g_hash_table_lookup(longest, head_of(member)));
        unsigned wanted = (unsigned)round(wanted_ns / pace->batch_ns);
        member->due = MAX(member->due, MIN(wanted, member->job->effort.most_batches));
    }
}

/* Probes that are compared go on together, or their means would be of different moments. */
static void plan_stage(GPtrArray *order)
{
    g_autoptr(GHashTable) going_on = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < order->len; i++) {
        struct member *member = order->pdata[i];
        if (!job_is_live(member->job) || member->due == 0)
            continue;
        struct round round = member_round(member);
        bool is_full =
            worker_resident_bytes(member->worker) - member->first_bytes > MOST_GROWTH_BYTES;
        member->due = !is_full && round_has_room(member->job, &round) ? member->batches->len : 0;
        if (member->due > 0 && round.error > member->job->effort.precision)
            g_hash_table_add(going_on, head_of(member));
    }
    for (guint i = 0; i < order->len; i++) {
        struct member *member = order->pdata[i];
        if (!job_is_live(member->job) || !g_hash_table_contains(going_on, head_of(member)))
            member->due = 0;
    }
}

bool take_turns(const GPtrArray *members, unsigned seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    for (guint i = 0; i < members->len; i++) {
        struct member *member = members->pdata[i];
        if (!job_is_live(member->job))
            continue;
        member->first_bytes = worker_resident_bytes(member->worker);
        g_ptr_array_add(order, member);
    }
    plan_first_stage(order);
    for (;;) {
        unsigned passes = 0;
        for (guint i = 0; i < order->len; i++)
            passes = MAX(passes, ((struct member *)order->pdata[i])->due);
        if (passes == 0)
            return true;
        if (!run_stage(order, passes, random))
            return false;
        plan_stage(order);
    }
}
