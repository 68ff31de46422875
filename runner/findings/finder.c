#include "findings/finder.h"

#include "base/clock.h"
#include "count/idle.h"
#include "findings/answers.h"
#include "findings/clues.h"
#include "findings/starts.h"

#include <stdalign.h>

enum { MOST_CLUES = 100000, MOST_FILE_STATES = 10000 };
/* Linux's numbers, which are the same on x86 and Arm. */
enum { BY_DESCRIPTOR = 0x1000, SET_LOCK = 6, SET_LOCK_64 = 13, SET_OPEN_FILES_LOCK = 37 };

/* Without the scheduler's account, a system call that takes this long has slept. */
#define SLEEP_NS NS_PER_MS

struct state {
    struct state *next;
    const struct kind *kind;
    alignas(max_align_t) char bytes[];
};

/* Of a descriptor, or of a file. */
struct states {
    struct state *first;
};

/* The time in which tracing has held up any of some threads. */
struct delay {
    double ns, until_ns;
};

struct process {
    struct asker asker;
    struct state *states;
    GHashTable *descriptors, *files; /* to struct states */
    struct delay delay;
    bool has_slept;
};

struct thread {
    struct state *states;
    uint64_t calls;
    unsigned sleeps;
    double last_ns, user_ns;
    double entered_ns, process_delay_ns, run_delay_ns; /* at its last entry */
};

struct finder {
    const struct window *window;
    struct sockets *sockets;
    GHashTable *threads, *processes, *answers, *clue_index;
    GPtrArray *clues;
    struct start_costs *start_costs;
    struct file_use *uses;
    uint64_t processes_seen;
    pid_t last_sleeper; /* of the processes that have ended */
    struct delay delay;

    /* Of the present event. */
    const struct kind *kind;
    struct thread *thread;
    struct process *process;
};

static void state_free(struct state *state)
{
    for (struct state *next; state; state = next) {
        next = state->next;
        g_free(state);
    }
}

static void states_free(void *states)
{
    state_free(((struct states *)states)->first);
    g_free(states);
}

static void thread_free(void *thread)
{
    state_free(((struct thread *)thread)->states);
    g_free(thread);
}

static void process_free(void *data)
{
    struct process *process = data;
    state_free(process->states);
    g_hash_table_unref(process->descriptors);
    g_hash_table_unref(process->files);
    g_free(process);
}

static guint hash_clue(const void *key)
{
    const struct clue *clue = key;
    return (g_direct_hash(clue->site) * 31 + g_direct_hash(clue->file)) * 31 +
           g_direct_hash(clue->kind);
}

static gboolean same_clue(const void *a, const void *b)
{
    const struct clue *x = a, *y = b;
    return x->kind == y->kind && x->site == y->site && x->file == y->file;
}

struct finder *finder_new(const struct window *window, struct sockets *sockets)
{
    struct finder *finder = g_new(struct finder, 1);
    *finder = (struct finder){.window = window,
                              .sockets = sockets,
                              .threads = g_hash_table_new_full(NULL, NULL, NULL, thread_free),
                              .processes = g_hash_table_new_full(NULL, NULL, NULL, process_free),
                              .answers = answers_new(),
                              .start_costs = start_costs_new(),
                              .clue_index = g_hash_table_new(hash_clue, same_clue),
                              .clues = g_ptr_array_new_with_free_func(g_free)};
    return finder;
}

void finder_free(struct finder *finder)
{
    if (!finder)
        return;
    g_hash_table_unref(finder->threads);
    g_hash_table_unref(finder->processes);
    g_hash_table_unref(finder->answers);
    g_hash_table_unref(finder->clue_index);
    g_ptr_array_unref(finder->clues);
    start_costs_free(finder->start_costs);
    g_free(finder);
}

static struct states *states_in(GHashTable *table, void *key)
{
    struct states *states = g_hash_table_lookup(table, key);
    if (!states)
        g_hash_table_insert(table, key, states = g_new0(struct states, 1));
    return states;
}

static struct state **first_state(const struct seen *seen, enum scope scope)
{
    struct process *process = seen->finder->process;
    if (scope == OF_THREAD || scope == OF_PROCESS)
        return scope == OF_THREAD ? &seen->finder->thread->states : &process->states;
    if (scope == OF_FILE)
        return &states_in(process->files, seen->file)->first;
    return &states_in(process->descriptors, GINT_TO_POINTER(seen->fd))->first;
}

void *seen_state(const struct seen *seen, enum scope scope, size_t size)
{
    struct state **link = first_state(seen, scope);
    while (*link && (*link)->kind != seen->finder->kind)
        link = &(*link)->next;
    if (!*link) {
        *link = g_malloc0(sizeof **link + size);
        (*link)->kind = seen->finder->kind;
    }
    return (*link)->bytes;
}

const struct file *seen_file(const struct seen *seen, const char *path)
{
    struct file_use *use = files_use(seen->finder->window->files, &seen->finder->uses, NULL, path);
    return use ? use->file : NULL;
}

void saving_add(struct saving *sum, struct saving more)
{
    sum->times += more.times;
    sum->calls += more.calls;
    sum->kernel_ns += more.kernel_ns;
    sum->other_ns += more.other_ns;
    sum->amount += more.amount;
    sum->parsing_ns += more.parsing_ns;
}

void add_clue(const struct seen *seen, const struct raw_site *site, const struct file *file,
              struct saving saving)
{
    struct finder *finder = seen->finder;
    struct clue key = {.kind = finder->kind, .site = site, .file = file};
    struct clue *clue = g_hash_table_lookup(finder->clue_index, &key);
    if (!clue && finder->clues->len < MOST_CLUES) {
        g_ptr_array_add(finder->clues, clue = g_memdup2(&key, sizeof key));
        g_hash_table_add(finder->clue_index, clue);
    }
    if (clue)
        saving_add(&clue->saving, saving);
}

static void turn_to(struct finder *finder, const struct event *event)
{
    void *thread_id = GINT_TO_POINTER(event->thread), *process_id = GINT_TO_POINTER(event->process);
    finder->thread = g_hash_table_lookup(finder->threads, thread_id);
    if (!finder->thread) {
        g_hash_table_insert(finder->threads, thread_id, finder->thread = g_new0(struct thread, 1));
        finder->thread->last_ns = event->at_ns;
    }
    finder->process = g_hash_table_lookup(finder->processes, process_id);
    if (finder->process)
        return;
    g_hash_table_insert(finder->processes, process_id, finder->process = g_new(struct process, 1));
    *finder->process =
        (struct process){.asker.process = ++finder->processes_seen,
                         .descriptors = g_hash_table_new_full(NULL, NULL, NULL, states_free),
                         .files = g_hash_table_new_full(NULL, NULL, NULL, states_free)};
}

static void add_delay(struct delay *delay, double ns, double until_ns)
{
    delay->ns += CLAMP(ns, 0, until_ns - delay->until_ns);
    delay->until_ns = until_ns;
}

static void follow_time(struct finder *finder, const struct event *event)
{
    struct thread *thread = finder->thread;
    double delay_ns = event->at_ns - thread->last_ns - event->ran_ns - event->blocked_ns;
    thread->last_ns = event->at_ns;
    if (finder->window->is_timed) {
        add_delay(&finder->delay, delay_ns, event->at_ns);
        add_delay(&finder->process->delay, delay_ns, event->at_ns);
    }
    if (event->kind != EVENT_ENTRY)
        return;
    thread->user_ns = event->ran_ns;
    thread->entered_ns = event->at_ns;
    thread->run_delay_ns = finder->delay.ns;
    thread->process_delay_ns = finder->process->delay.ns;
}

static bool takes_lock(const struct seen *seen)
{
    uint32_t command = (uint32_t)seen->result->arguments[1];
    if (!g_str_has_prefix(seen->result->name, "fcntl"))
        return seen->row->kind == SYSCALL_LOCKS;
    /* The next number of each waits for the lock. */
    return command - SET_LOCK < 2 || command - SET_LOCK_64 < 2 || command - SET_OPEN_FILES_LOCK < 2;
}

static bool is_sleep(const struct finder *finder, const struct seen *seen)
{
    const struct event *result = seen->result;
    if (seen->row->kind == SYSCALL_AWAITS_CHILD) /* a script's way to sleep */
        return result->result > 0 && result->result == finder->last_sleeper;
    return seen->row->kind == SYSCALL_SLEEPS || (event_timed_out(result) && seen->blocked_ns > 0);
}

static int descriptor_of(const struct seen *seen)
{
    const struct event *result = seen->result;
    enum syscall_kind kind = seen->row->kind;
    if (kind == SYSCALL_OPENS || g_str_equal(result->name, "socket"))
        return result->failure ? -1 : (int)result->result;
    int place = sysent_argument(seen->row, kind == SYSCALL_ASKS ? 'f' : 'd');
    if (kind == SYSCALL_ASKS)
        return place >= 0 && result->arguments[place] & BY_DESCRIPTOR ? (int)result->arguments[0]
                                                                      : -1;
    return place < 0 ? -1 : (int)result->arguments[place];
}

static void mark_change(struct file *file, const struct process *process)
{
    file->changes++;
    file->changed_by = process->asker.process;
}

static void follow_changes(const struct seen *seen, const struct pending_call *call)
{
    enum syscall_kind kind = seen->row->kind;
    bool of_names = kind == SYSCALL_CHANGES || (kind == SYSCALL_OPENS && !seen->is_lookup);
    if (seen->result->failure || !(of_names || kind == SYSCALL_WRITES || kind == SYSCALL_COPIES))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(call->uses) && call->uses[i]; i++) {
        struct file *file = call->uses[i]->file;
        mark_change(file, seen->finder->process);
        if (of_names && file->folder)
            mark_change(file->folder, seen->finder->process);
    }
}

static void forget_descriptor(struct finder *finder, int64_t fd)
{
    g_hash_table_remove(finder->process->descriptors, GINT_TO_POINTER((int)fd));
}

static struct seen seen_of(struct finder *finder, const struct event *result,
                           const struct pending_call *call)
{
    struct thread *thread = finder->thread;
    struct process *process = finder->process;
    double took_ns = result->at_ns - thread->entered_ns;
    struct seen seen = {.finder = finder,
                        .result = result,
                        .row = sysent_of(result->name),
                        .site = call->site,
                        .file = call->uses[0] ? call->uses[0]->file : NULL,
                        .sockets = finder->sockets,
                        .cost = {.times = 1,
                                 .calls = 1,
                                 .kernel_ns = result->ran_ns,
                                 .other_ns = result->blocked_ns},
                        .user_ns = thread->user_ns,
                        .blocked_ns = finder->window->is_timed ? result->blocked_ns
                                      : took_ns > SLEEP_NS     ? took_ns
                                                               : 0,
                        .number = ++thread->calls};
    enum syscall_kind kind = seen.row->kind;
    seen.fd = descriptor_of(&seen);
    seen.takes_lock = takes_lock(&seen);
    seen.held_ns = seen.takes_lock ? finder->delay.ns - thread->run_delay_ns
                                   : process->delay.ns - thread->process_delay_ns;
    seen.sleeps = thread->sleeps += is_sleep(finder, &seen);
    seen.is_lookup = seen.file && (kind == SYSCALL_OPENS ? !inspect_opens_to_change(result)
                                                         : kind == SYSCALL_ASKS && seen.fd < 0);
    seen.locks = process->asker.locks += seen.takes_lock;
    process->has_slept |= kind == SYSCALL_SLEEPS;
    if (seen.is_lookup || kind == SYSCALL_CONSTANT)
        seen.answer = inspect_answer(result);
    if (seen.answer.is_known)
        seen.repetition = answers_compare(finder->answers, &seen, process->asker);
    return seen;
}

static void see_result(struct finder *finder, const struct event *result,
                       const struct pending_call *call)
{
    struct seen seen = seen_of(finder, result, call);
    enum syscall_kind kind = seen.row->kind;
    /* Its number may have been closed unseen, as by dup2 or close_range. */
    if (kind == SYSCALL_OPENS || kind == SYSCALL_ACCEPTS || g_str_equal(result->name, "socket") ||
        g_str_has_prefix(result->name, "dup"))
        forget_descriptor(finder, result->result);
    if (g_hash_table_size(finder->process->files) >= MOST_FILE_STATES)
        g_hash_table_remove_all(finder->process->files);
    follow_changes(&seen, call);
    for (const struct kind *const *each = kinds; (finder->kind = *each); each++)
        finder->kind->see(&seen);
    if (kind == SYSCALL_CLOSES)
        forget_descriptor(finder, seen.fd);
}

static void end_thread(struct finder *finder, struct thread *thread)
{
    finder->thread = thread;
    for (const struct kind *const *each = kinds; (finder->kind = *each); each++)
        if (finder->kind->end)
            finder->kind->end(&(struct seen){.finder = finder});
}

void finder_see(struct finder *finder, const struct event *event, const struct pending_call *call)
{
    turn_to(finder, event);
    follow_time(finder, event);
    start_costs_follow(finder->start_costs, event, call->site);
    if (event->kind == EVENT_RESULT && call->site)
        see_result(finder, event, call);
    if (event->kind != EVENT_END && event->kind != EVENT_EXEC)
        return;
    if (event->kind == EVENT_END) {
        end_thread(finder, finder->thread);
        g_hash_table_remove(finder->threads, GINT_TO_POINTER(event->thread));
    }
    if (event->thread != event->process)
        return;
    if (finder->process->has_slept)
        finder->last_sleeper = event->process;
    g_hash_table_remove(finder->processes, GINT_TO_POINTER(event->process));
}

GPtrArray *finder_conclude(struct finder *finder, const GPtrArray *resolved, const GArray *starts,
                           const struct resolver *resolver, double entry_ns)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, finder->threads);
    for (void *thread; g_hash_table_iter_next(&each, NULL, &thread);)
        end_thread(finder, thread);
    finder->kind = &starts_kind;
    if (starts)
        start_costs_into_clues(finder->start_costs, &(struct seen){.finder = finder}, starts,
                               resolved);
    return wastes_of_clues(finder->clues, finder->window, resolved, resolver, entry_ns);
}
