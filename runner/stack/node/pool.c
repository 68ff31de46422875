#ifdef CALLCOST_LINUX

#include "stack/node/pool.h"

#include "stack/native/instruction.h"

#include <string.h>

/* These are part of libuv 1's ABI. A job is a struct uv__work, which is the end of its request. */
enum { JOB_FUNCTION = 0, JOB_LOOP = 16, JOB_LINK = 24 };
enum { WORK_JOB = 88 };
enum { FS_TYPE = 64, FS_RESULT = 88, FS_PATH = 104, FS_FILE = 280, FS_JOB = 336, FS_OPEN = 1 };
/* As DWARF numbers them. */
enum { RCX = 2, RBX = 3, RSI = 4, RDI = 5, RBP = 6, R12 = 12, R13, R14, R15 };

/* The stops. uv_queue_work has a copy of uv__work_submit in it. */
enum { SUBMIT, QUEUE_WORK, COMPLETIONS, MOST_COMPLETIONS = MOST_STOPS - COMPLETIONS };

struct job {
    struct request request;
    uint64_t loop;
    const struct stack *submitted_by; /* of a later step, not the request's */
    int type;                         /* a uv_fs_type, or 0 for other work */
    int fd;                           /* that it is about, or has opened; or -1 */
    bool has_opened;                  /* it or an earlier step, or it may have */
    bool hides_fd;                    /* which the program has not been given */
};

struct pool {
    struct stops stops;
    uint64_t fs_work;
    uint64_t after_job, after_completions[MOST_COMPLETIONS]; /* return addresses */
    GHashTable *jobs;                                        /* by address */
    GHashTable *completed;                                   /* the last, by thread */
};

#ifdef CALLCOST_ZYDIS
/* A compiler may give a cancelled job a call of its own, which is not worth a breakpoint. */
static bool passes_cancellation(const struct instruction *instruction)
{
    enum { CANCELLED = -125 };
    return instruction->info.mnemonic == ZYDIS_MNEMONIC_MOV &&
           (int32_t)instruction->info.raw.imm[0].value.u == CANCELLED;
}
#endif

/* Finds the function's calls through a pointer that is no entry of the linker's, and returns how
 * many there are. libuv's own functions are all called otherwise. */
static size_t find_callbacks(const struct loaded *libuv, const char *function, uint64_t *starts,
                             uint64_t *ends, size_t most)
{
    size_t count = 0;
#ifdef CALLCOST_ZYDIS
    uint64_t start = object_symbol(libuv->object, function);
    struct instruction next = {0};
    for (uint64_t at = start; start; at += next.info.length) {
        struct frame frame = {0};
        object_name_frame(libuv->object, at, &frame);
        if (frame.function_start != start)
            break;
        bool is_cancelled = passes_cancellation(&next);
        if (!instruction_at(libuv->object, at, &next))
            return 0;
        if (is_cancelled || next.info.mnemonic != ZYDIS_MNEMONIC_CALL ||
            next.info.attributes & ZYDIS_ATTRIB_IS_RELATIVE)
            continue;
        if (count == most)
            return 0;
        starts[count] = libuv->bias + at;
        ends[count++] = libuv->bias + at + next.info.length;
    }
#else
    (void)libuv, (void)function, (void)starts, (void)ends, (void)most;
#endif
    return count;
}

struct pool *pool_find(const struct loaded *libuv)
{
    struct pool pool = {.stops.addresses = {loaded_symbol(libuv, "uv__work_submit"),
                                            loaded_symbol(libuv, "uv_queue_work")},
                        .fs_work = loaded_symbol(libuv, "uv__fs_work")};
    uint64_t call = 0;
    if (!pool.stops.addresses[SUBMIT] || !pool.stops.addresses[QUEUE_WORK] || !pool.fs_work ||
        !find_callbacks(libuv, "worker", &call, &pool.after_job, 1))
        return NULL;
    pool.stops.count =
        COMPLETIONS + find_callbacks(libuv, "uv__work_done", pool.stops.addresses + COMPLETIONS,
                                     pool.after_completions, MOST_COMPLETIONS);
    if (pool.stops.count == COMPLETIONS)
        return NULL;
    pool.jobs = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    pool.completed = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return g_memdup2(&pool, sizeof pool);
}

void pool_free(struct pool *pool)
{
    if (!pool)
        return;
    g_hash_table_unref(pool->jobs);
    g_hash_table_unref(pool->completed);
    g_free(pool);
}

const struct stops *pool_stops(const struct pool *pool)
{
    return &pool->stops;
}

/* libuv links a job to itself while it runs. */
static bool is_running(struct stopped *stopped, uint64_t job)
{
    uint64_t link = job + JOB_LINK;
    return stopped_word(stopped, link) == link &&
           stopped_word(stopped, link + sizeof link) == link &&
           stopped_word(stopped, job + JOB_FUNCTION) && stopped_word(stopped, job + JOB_LOOP);
}

/* The worker needs the job again after it has run, so a register that calls keep has its address,
 * or that of its link. One that points to no job of ours is not worth a read. */
static uint64_t running_job(const struct pool *pool, struct stopped *stopped)
{
    static const int kept[] = {RBX, RBP, R12, R13, R14, R15};
    uint64_t found = 0;
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(kept); i++) {
        uint64_t address = stopped->registers[kept[i / 2]] - i % 2 * JOB_LINK;
        const struct job *job = g_hash_table_lookup(pool->jobs, GSIZE_TO_POINTER(address));
        if (!job || address == found || !is_running(stopped, address) ||
            stopped_word(stopped, address + JOB_LOOP) != job->loop)
            continue;
        if (found)
            return 0;
        found = address;
    }
    return found;
}

void pool_see_frame(const struct pool *pool, struct stopped *stopped, struct walk *walk)
{
    if (stopped->pc == pool->after_job) {
        walk->runs_job = true;
        walk->job = running_job(pool, stopped);
    }
    for (size_t i = 0; i + COMPLETIONS < pool->stops.count; i++)
        walk->completions += stopped->pc == pool->after_completions[i];
}

const struct request *pool_request(const struct pool *pool, const struct walk *walk)
{
    const struct job *job = g_hash_table_lookup(pool->jobs, GSIZE_TO_POINTER(walk->job));
    return job ? &job->request : NULL;
}

bool pool_at_stop(struct pool *pool, struct stopped *stopped)
{
    if (stopped->pc == pool->stops.addresses[SUBMIT] ||
        stopped->pc == pool->stops.addresses[QUEUE_WORK])
        return true;
    uint64_t address = stopped->registers[RDI];
    void *completed = NULL;
    g_hash_table_steal_extended(pool->jobs, GSIZE_TO_POINTER(address), NULL, &completed);
    g_hash_table_insert(pool->completed, GINT_TO_POINTER(stopped->thread), completed);
    struct job *job = completed;
    if (job && job->type == FS_OPEN)
        job->fd = MAX((int)stopped_word(stopped, address - FS_JOB + FS_RESULT), -1);
    return false;
}

static bool is_in_file(const struct frame *frame, const char *part)
{
    return frame->source && frame->source->file && strstr(frame->source->file, part);
}

static bool runs_queues(const struct frame *frame)
{
    return is_in_file(frame, "node:internal/process/task_queues");
}

/* Whether Node's own JavaScript alone submits the job. A stream serves all who write to it or read
 * from it, and a package may keep a queue of its own, so those don't go on with the last job. */
static bool may_be_later_step(const struct job *job)
{
    const struct stack *stack = job->submitted_by;
    bool is_nodes = job->type != 0; /* other work may be an addon's */
    for (size_t i = 0; i < stack->whole_depth; i++) {
        const struct frame *frame = stack->whole[i];
        if (frame->source &&
            (frame->source->author != AUTHOR_STANDARD || is_in_file(frame, "streams")))
            return false;
        is_nodes |= frame->source != NULL;
    }
    return is_nodes && stack->whole_depth > 0 && !stack->why_partial;
}

/* After a completion's own callback, Node runs all ticks and promises that wait, whoever's. */
static bool is_in_callback(const struct walk *walk, const struct stack *stack)
{
    for (size_t i = 0; i < stack->whole_depth; i++)
        if (runs_queues(stack->whole[i]))
            return false;
    return !walk_is_in(walk, "node::InternalCallbackScope::Close()") &&
           !walk_is_in(walk, "node::InternalCallbackScope::Close");
}

/* Whether the async function that goes on now is one that submitted the earlier job, and no new
 * call of it: that would be no further down, or make the same call on a descriptor from another
 * line. */
static bool resumes(const struct job *job, const struct job *earlier)
{
    const struct source_line *resumed = NULL;
    for (size_t i = 0; i < job->submitted_by->whole_depth; i++) {
        const struct frame *frame = job->submitted_by->whole[i];
        resumed = frame->source && !runs_queues(frame) ? frame->source : resumed;
    }
    for (size_t i = 0; resumed && i < earlier->submitted_by->whole_depth; i++) {
        const struct source_line *line = earlier->submitted_by->whole[i]->source;
        if (line && line->author != AUTHOR_STANDARD)
            break;
        if (!line || line->function != resumed->function || line->file != resumed->file)
            continue;
        bool has_same_fd = job->fd >= 0 && job->fd == earlier->fd;
        return has_same_fd ? job->type != earlier->type || line->line == resumed->line
                           : line->line < resumed->line;
    }
    return false;
}

/* Other work doesn't show its descriptor. Node 26 opens a file and begins to read it in one such.
 */
static bool may_share_file(const struct job *job, const struct job *earlier)
{
    return !job->type || !earlier->type || job->fd == earlier->fd;
}

static bool is_later_step(const struct job *job, const struct job *earlier, const struct walk *walk)
{
    if (!earlier || walk->completions != 1 || earlier->request.serial != job->request.serial ||
        !may_be_later_step(job))
        return false;
    if (is_in_callback(walk, job->submitted_by))
        return true;
    return (earlier->hides_fd && job->fd == earlier->fd) ||
           (may_share_file(job, earlier) && resumes(job, earlier));
}

void pool_submit(struct pool *pool, struct stopped *stopped, const struct walk *walk,
                 struct request request)
{
    bool is_queued = stopped->pc == pool->stops.addresses[QUEUE_WORK];
    uint64_t address = stopped->registers[RSI] + (is_queued ? WORK_JOB : 0), fs = address - FS_JOB;
    struct job job = {.request = request,
                      .loop = stopped->registers[RDI],
                      .submitted_by = request.stack,
                      .fd = -1};
    if (!is_queued && stopped->registers[RCX] == pool->fs_work) {
        job.type = (int)stopped_word(stopped, fs + FS_TYPE);
        if (!stopped_word(stopped, fs + FS_PATH))
            job.fd = (int)stopped_word(stopped, fs + FS_FILE);
    }
    job.has_opened = !job.type || job.type == FS_OPEN;
    const struct job *earlier =
        g_hash_table_lookup(pool->completed, GINT_TO_POINTER(stopped->thread));
    if (is_later_step(&job, earlier, walk)) {
        job.request = earlier->request;
        job.hides_fd = earlier->has_opened && job.fd >= 0 && may_share_file(&job, earlier);
        job.has_opened |= job.hides_fd;
    }
    g_hash_table_insert(pool->jobs, GSIZE_TO_POINTER(address), g_memdup2(&job, sizeof job));
}

#endif
