#include "measure/timing/turns.h"

#include "measure/stages.h"

struct entrant *entrant_new(struct job *job, struct worker *worker)
{
    struct entrant *entrant = g_new(struct entrant, 1);
    *entrant = (struct entrant){
        .job = job, .worker = worker, .batches = g_array_new(FALSE, FALSE, sizeof(struct batch))};
    return entrant;
}

void entrant_free(void *data)
{
    struct entrant *entrant = data;
    g_array_unref(entrant->batches);
    g_free(entrant);
}

struct round entrant_round(const struct entrant *entrant)
{
    return round_of(BATCHES(entrant));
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
            struct entrant *entrant = order->pdata[i];
            struct job *job = entrant->job;
            if (!job_is_live(job) ||
                (pass + 1) * entrant->due / passes == pass * entrant->due / passes)
                continue;
            struct batch batch;
            if (job->pace.batch_ns == 0
                    ? time_cold(entrant->worker, job, &batch)
                    : worker_time(entrant->worker, job, job->pace.calls, &batch))
                g_array_append_val(entrant->batches, batch);
            if (entrant->worker->lost && entrant->worker->slots > 1)
                return false;
        }
    }
    return true;
}

static struct entrant *head_of(struct entrant *entrant)
{
    while (entrant->reference)
        entrant = entrant->reference;
    return entrant;
}

/* A short round misses more of the rare work than a long one, so compared probes begin alike. One
 * whose every call is longer than a batch has its own number. */
static void plan_first_stage(GPtrArray *order)
{
    g_autoptr(GHashTable) most = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < order->len; i++) {
        struct entrant *entrant = order->pdata[i];
        entrant->due = entrant->job->pace.batches;
        if (entrant->due > GPOINTER_TO_UINT(g_hash_table_lookup(most, head_of(entrant))))
            g_hash_table_insert(most, head_of(entrant), GUINT_TO_POINTER(entrant->due));
    }
    for (guint i = 0; i < order->len; i++) {
        struct entrant *entrant = order->pdata[i];
        unsigned wanted = GPOINTER_TO_UINT(g_hash_table_lookup(most, head_of(entrant)));
        if (entrant->job->pace.calls > 1)
            entrant->due = MAX(entrant->due, MIN(wanted, entrant->job->effort.most_batches));
    }
}

/* Probes that are compared go on together, or their means would be of different moments. */
static void plan_stage(GPtrArray *order)
{
    g_autoptr(GHashTable) going_on = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < order->len; i++) {
        struct entrant *entrant = order->pdata[i];
        if (!job_is_live(entrant->job) || entrant->due == 0)
            continue;
        struct round round = entrant_round(entrant);
        bool is_full =
            worker_resident_bytes(entrant->worker) - entrant->first_bytes > MOST_GROWTH_BYTES;
        entrant->due = !is_full && round_has_room(entrant->job, &round) ? entrant->batches->len : 0;
        if (entrant->due > 0 && round.error > entrant->job->effort.precision)
            g_hash_table_add(going_on, head_of(entrant));
    }
    for (guint i = 0; i < order->len; i++) {
        struct entrant *entrant = order->pdata[i];
        if (!job_is_live(entrant->job) || !g_hash_table_contains(going_on, head_of(entrant)))
            entrant->due = 0;
    }
}

bool take_turns(const GPtrArray *entrants, unsigned seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    for (guint i = 0; i < entrants->len; i++) {
        struct entrant *entrant = entrants->pdata[i];
        if (!job_is_live(entrant->job))
            continue;
        entrant->first_bytes = worker_resident_bytes(entrant->worker);
        g_ptr_array_add(order, entrant);
    }
    plan_first_stage(order);
    for (;;) {
        unsigned passes = 0;
        for (guint i = 0; i < order->len; i++)
            passes = MAX(passes, ((struct entrant *)order->pdata[i])->due);
        if (passes == 0)
            return true;
        if (!run_stage(order, passes, random))
            return false;
        plan_stage(order);
    }
}
