#include "count/census.h"

struct process {
    const char *program;
    bool knows_program;
    char *folder; /* its current one, once it was needed */
    struct answers *answers;
};

struct thread {
    struct process *process;
    struct call inside;      /* without a spot, it is in none */
    struct call interrupted; /* by a signal; its result may come after the handler's calls */
    struct habits habits;
};

static guint hash_spot(const void *key)
{
    const struct spot *spot = key;
    return (g_direct_hash(spot->stack) * 31 + g_direct_hash(spot->name)) * 31 +
           g_direct_hash(spot->program);
}

static gboolean same_spot(const void *a, const void *b)
{
    const struct spot *x = a, *y = b;
    return x->stack == y->stack && x->name == y->name && x->program == y->program;
}

static void spot_free(void *spot)
{
    tally_clear(&((struct spot *)spot)->errors);
    g_free(spot);
}

static void process_clear(void *data)
{
    struct process *process = data;
    g_clear_pointer(&process->folder, g_free);
    g_clear_pointer(&process->answers, answers_free);
    process->knows_program = false;
}

static void process_release(void *process)
{
    g_rc_box_release_full(process, process_clear);
}

static void thread_free(void *data)
{
    struct thread *thread = data;
    habits_end(&thread->habits);
    process_release(thread->process);
    g_free(thread);
}

struct census *census_new(struct census_lookups lookups)
{
    struct census *census = g_new(struct census, 1);
    *census =
        (struct census){.lookups = lookups,
                        .spots = g_ptr_array_new_with_free_func(spot_free),
                        .files = files_new(),
                        .spot_index = g_hash_table_new(hash_spot, same_spot),
                        .live_threads = g_hash_table_new_full(NULL, NULL, NULL, thread_free),
                        .live_processes = g_hash_table_new_full(NULL, NULL, NULL, process_release),
                        .paths = g_ptr_array_new_with_free_func(g_free)};
    return census;
}

void census_free(struct census *census)
{
    g_hash_table_unref(census->live_threads);
    g_hash_table_unref(census->live_processes);
    g_hash_table_unref(census->spot_index);
    g_ptr_array_unref(census->spots);
    g_ptr_array_unref(census->paths);
    files_free(census->files);
    g_free(census);
}

static struct thread *thread_of(struct census *census, const struct event *event)
{
    void *thread_id = GINT_TO_POINTER(event->thread), *process_id = GINT_TO_POINTER(event->process);
    struct thread *thread = g_hash_table_lookup(census->live_threads, thread_id);
    if (thread)
        return thread;
    struct process *process = g_hash_table_lookup(census->live_processes, process_id);
    if (!process) {
        process = g_rc_box_new0(struct process);
        g_hash_table_insert(census->live_processes, process_id, process);
        census->processes++;
    }
    thread = g_new0(struct thread, 1);
    thread->process = g_rc_box_acquire(process);
    g_hash_table_insert(census->live_threads, thread_id, thread);
    census->threads++;
    return thread;
}

static struct spot *spot_of(struct census *census, struct process *process,
                            const struct event *entry)
{
    struct spot key = {.name = entry->name};
    if (census->spots->len > 0) { /* the first is callcost's execve of the command */
        if (!process->knows_program)
            process->program = census->lookups.program(entry->thread);
        process->knows_program = true;
        if (census->spots->len >= CENSUS_MOST_SPOTS)
            census->past_limit += census->lookups.stack != NULL;
        else if (census->lookups.stack)
            key.stack = census->lookups.stack(census->lookups.data, entry);
        key.program = census->spots->len < CENSUS_MOST_SPOTS ? process->program : NULL;
        struct spot *first = census->spots->pdata[0];
        first->program = first->program ? first->program : key.program;
    }
    struct spot *spot = g_hash_table_lookup(census->spot_index, &key);
    if (!spot) {
        spot = g_memdup2(&key, sizeof key);
        if (census->spots->len > 0) /* the first gets its program later */
            g_hash_table_add(census->spot_index, spot);
        g_ptr_array_add(census->spots, spot);
    }
    return spot;
}

static void note_paths(struct census *census, struct thread *thread, const struct event *entry)
{
    struct process *process = thread->process;
    struct call *call = &thread->inside;
    g_ptr_array_set_size(census->paths, 0);
    const struct stack *stack = call->spot->stack;
    call->spot->unreadable +=
        !census->lookups.paths(entry, census->paths) || (stack && stack->is_unreadable);
    for (guint i = 0; i < MIN(census->paths->len, G_N_ELEMENTS(call->uses)); i++) {
        const char *path = census->paths->pdata[i];
        bool is_relative = *path != '/' && census->lookups.is_named(entry);
        if (is_relative && !process->folder)
            process->folder = census->lookups.folder(entry->thread);
        const char *folder = is_relative ? process->folder : NULL;
        call->uses[i] = files_use(census->files, &call->spot->uses, folder, path);
        call->spot->lost_paths |= !call->uses[i];
    }
}

static void on_entry(struct census *census, struct thread *thread, const struct event *entry)
{
    thread->inside = (struct call){0};
    if (g_str_equal(entry->name, "exit") || g_str_equal(entry->name, "exit_group"))
        return;
    thread->inside.spot = spot_of(census, thread->process, entry);
    thread->inside.spot->count++;
    if (census->lookups.stack)
        note_paths(census, thread, entry);
}

static void on_result(struct census *census, struct thread *thread, const struct event *result)
{
    struct process *process = thread->process;
    struct call *call = thread->inside.spot ? &thread->inside : &thread->interrupted;
    if (!call->spot || call->spot->name != result->name)
        return;
    if (result->failure)
        tally_add(&call->spot->errors, result->failure, 1);
    if (census->lookups.stack) {
        if (!process->answers)
            process->answers = answers_new();
        habits_see(&thread->habits, process->answers, call, result);
    }
    if (g_str_has_suffix(result->name, "chdir"))
        g_clear_pointer(&process->folder, g_free);
    call->spot = NULL;
}

static void take_back(struct call *call)
{
    call->spot->count--;
    call->spot = NULL;
}

void census_book(struct census *census, const struct event *event)
{
    if (census->spots->len == 0 &&
        (event->kind != EVENT_ENTRY || !g_str_equal(event->name, "execve")))
        return;
    struct thread *thread = thread_of(census, event);
    if (event->kind == EVENT_ENTRY) {
        on_entry(census, thread, event);
    } else if (event->kind == EVENT_RESULT) {
        on_result(census, thread, event);
    } else if (event->kind == EVENT_SIGNAL && thread->inside.spot) {
        thread->interrupted = thread->inside;
        thread->inside.spot = NULL;
    } else if (event->kind == EVENT_EXEC) {
        /* Another thread's exec has ended this one, and taken its id. */
        if (thread->inside.spot && !g_str_has_prefix(thread->inside.spot->name, "execve"))
            take_back(&thread->inside);
        process_clear(thread->process);
    } else if (event->kind == EVENT_END) {
        if (thread->inside.spot)
            take_back(&thread->inside);
        g_hash_table_remove(census->live_threads, GINT_TO_POINTER(event->thread));
        if (event->thread == event->process)
            g_hash_table_remove(census->live_processes, GINT_TO_POINTER(event->process));
    }
}
