#include "count/ledger.h"

#include "base/clock.h"
#include "base/intern.h"
#include "base/sysent.h"
#include "count/idle.h"

#define BURST_NS (10 * NS_PER_MS)

struct process {
    const char *program;
    bool knows_program;
    char *folder; /* its current one, once it was needed */
};

struct thread {
    struct process *process;
    struct pending_call inside; /* without a site, it is in none */
    struct pending_call
        interrupted;             /* by a signal; its result may come after the handler's calls */
    struct pending_call sampled; /* where its last sample was; without a site, in user code */
    struct step *step;
};

static void process_clear(void *data)
{
    struct process *process = data;
    g_clear_pointer(&process->folder, g_free);
    process->knows_program = false;
}

static void process_release(void *process)
{
    g_rc_box_release_full(process, process_clear);
}

static void thread_free(void *data)
{
    struct thread *thread = data;
    process_release(thread->process);
    g_free(thread);
}

void ledger_init(struct ledger *ledger, struct lookups lookups, struct caller *caller)
{
    *ledger =
        (struct ledger){.lookups = lookups,
                        .caller = caller,
                        .live_threads = g_hash_table_new_full(NULL, NULL, NULL, thread_free),
                        .live_processes = g_hash_table_new_full(NULL, NULL, NULL, process_release),
                        .paths = g_ptr_array_new_with_free_func(g_free)};
}

void ledger_clear(struct ledger *ledger)
{
    g_hash_table_unref(ledger->live_threads);
    g_hash_table_unref(ledger->live_processes);
    g_ptr_array_unref(ledger->paths);
}

void ledger_turn_to(struct ledger *ledger, struct window *window)
{
    ledger->window = window;
    ledger->launch = NULL;
    if (ledger->caller)
        caller_begin_window(ledger->caller);
    GHashTableIter each;
    g_hash_table_iter_init(&each, ledger->live_threads);
    for (void *value; g_hash_table_iter_next(&each, NULL, &value);) {
        struct thread *thread = value;
        thread->inside.site = thread->interrupted.site = thread->sampled.site = NULL;
        thread->step = NULL;
    }
}

static struct thread *thread_of(struct ledger *ledger, const struct event *event)
{
    void *thread_id = GINT_TO_POINTER(event->thread), *process_id = GINT_TO_POINTER(event->process);
    struct thread *thread = g_hash_table_lookup(ledger->live_threads, thread_id);
    if (thread)
        return thread;
    struct process *process = g_hash_table_lookup(ledger->live_processes, process_id);
    if (!process) {
        process = g_rc_box_new0(struct process);
        g_hash_table_insert(ledger->live_processes, process_id, process);
        ledger->processes++;
    }
    thread = g_new0(struct thread, 1);
    thread->process = g_rc_box_acquire(process);
    g_hash_table_insert(ledger->live_threads, thread_id, thread);
    ledger->threads++;
    return thread;
}

static struct raw_site *commands_site(struct ledger *ledger, struct process *process,
                                      const struct event *entry)
{
    struct window *window = ledger->window;
    struct raw_site key = {.name = entry->name};
    if (sysent_of(entry->name)->kind == SYSCALL_EXITS)
        return NULL;
    if (!ledger->has_begun) { /* callcost's execve of the command gets its program later */
        ledger->has_begun = true;
        ledger->launch = window_add(window, &key);
        g_hash_table_remove(window->index, ledger->launch);
        return ledger->launch;
    }
    if (!process->knows_program)
        process->program = ledger->lookups.program(entry->thread);
    process->knows_program = true;
    if (window->sites->len - window->handed_over < MOST_COMMAND_STACKS) {
        key.stack = look_up_stack(&ledger->lookups, entry);
        key.handovers = look_up_handovers(&ledger->lookups, entry, key.stack);
        key.program = process->program;
    } else {
        ledger->past_limit += ledger->lookups.stack != NULL;
    }
    if (ledger->launch && key.program)
        ((struct raw_site *)g_steal_pointer(&ledger->launch))->program = key.program;
    struct raw_site *site = window_find(window, &key);
    return site ? site : window_add(window, &key);
}

static void add_paths(struct ledger *ledger, struct process *process, struct pending_call *call,
                      const struct event *entry)
{
    const struct lookups *lookups = &ledger->lookups;
    g_ptr_array_set_size(ledger->paths, 0);
    call->site->unreadable_paths +=
        lookups->paths && !lookups->paths(entry, lookups->sockets, ledger->paths);
    const char *lock = lookups->lock ? lookups->lock(lookups->data, entry) : NULL;
    if (lock)
        g_ptr_array_add(ledger->paths, g_strdup(lock));
    for (guint i = 0; i < MIN(ledger->paths->len, G_N_ELEMENTS(call->uses)); i++) {
        const char *path = ledger->paths->pdata[i];
        bool is_relative = *path != '/' && lookups->folder && lookups->names_paths(entry);
        if (is_relative && !process->folder)
            process->folder = lookups->folder(entry->thread);
        const char *folder = is_relative ? process->folder : NULL;
        call->uses[i] = files_use(ledger->window->files, &call->site->uses, folder, path);
        call->site->lost_paths |= !call->uses[i];
        struct file *file = call->uses[i] ? call->uses[i]->file : NULL;
        if (file && !file->was_asked && lookups->is_on_stream &&
            sysent_argument(sysent_of(entry->name), 'd') >= 0) {
            file->is_stream = lookups->is_on_stream(entry, path);
            file->was_asked = true;
        }
    }
    call->awaits_work = call_awaits_work(entry, call, lookups->paths ? ledger->paths : NULL);
}

static void add_entry(struct ledger *ledger, struct thread *thread, struct raw_site *site,
                      const struct event *entry)
{
    struct window *window = ledger->window;
    thread->inside = (struct pending_call){.site = site};
    site->count++;
    window->events += site->origin == IN_CALLS;
    if (site->burst == 0 || entry->at_ns - site->burst_ns > BURST_NS) {
        site->burst_ns = entry->at_ns;
        site->burst = 0;
    }
    site->burst++;
    site->longest_burst = MAX(site->longest_burst, site->burst);
    site->last_ns = entry->at_ns;
    add_paths(ledger, thread->process, &thread->inside, entry);
    if (window->steps && site->origin == IN_CALLS && !site->is_runtimes)
        thread->step = steps_record(window->steps, entry->name, ledger->paths);
}

static char *result_text(const struct event *result)
{
    if (result->failure)
        return g_strdup(result->failure);
    return g_strdup_printf(result->result > INT32_MAX ? "%#llx" : "%lld",
                           (long long)result->result);
}

static void add_result(struct ledger *ledger, struct thread *thread, const struct event *result)
{
    struct process *process = thread->process;
    struct pending_call *call = thread->inside.site ? &thread->inside : &thread->interrupted;
    if (!call->site || call->site->name != result->name)
        return;
    if (result->failure)
        tally_add(&call->site->errors, result->failure, 1);
    call->site->timeouts += event_timed_out(result);
    if (thread->step)
        thread->step->result = result_text(result);
    ledger->returned = *call;
    if (sysent_of(result->name)->kind == SYSCALL_CHDIR)
        g_clear_pointer(&process->folder, g_free);
    call->site = NULL;
    thread->step = NULL;
}

static void add_time(const struct pending_call *call, const struct event *event)
{
    call->site->kernel_ns += event->ran_ns;
    call->site->blocked_ns += event->blocked_ns;
    call->site->for_work_ns += call->awaits_work ? event->blocked_ns : 0;
    for (size_t i = 0; i < G_N_ELEMENTS(call->uses); i++)
        if (call->uses[i]) {
            call->uses[i]->kernel_ns += event->ran_ns;
            call->uses[i]->blocked_ns += event->blocked_ns;
        }
}

static void add_sample(struct ledger *ledger, struct thread *thread, const struct event *sample)
{
    struct pending_call *call = &thread->sampled;
    if (!sample->continues) {
        *call = (struct pending_call){
            .site = sample->name ? commands_site(ledger, thread->process, sample) : NULL};
        g_clear_pointer(&thread->process->folder, g_free); /* a chdir passes unseen */
        if (call->site)
            add_paths(ledger, thread->process, call, sample);
    }
    for (size_t i = 0; sample->continues && call->site && i < G_N_ELEMENTS(call->uses); i++)
        if (call->uses[i])
            call->uses[i]->count++;
    ledger->window->samples++;
    if (!call->site) {
        ledger->window->user_ns += sample->ran_ns;
        return;
    }
    call->site->count++;
    add_time(call, sample);
}

/* A signal's handler runs between the parts of the system call that it has interrupted. */
static void add_lap(struct ledger *ledger, const struct thread *thread, const struct event *event)
{
    bool was_resumed =
        event->kind == EVENT_RESULT || (event->kind != EVENT_ENTRY && event->blocked_ns > 0);
    if (thread->inside.site)
        add_time(&thread->inside, event);
    else if (was_resumed && thread->interrupted.site)
        add_time(&thread->interrupted, event);
    else
        ledger->window->user_ns += event->ran_ns;
}

const struct raw_site *ledger_site_of_start(struct ledger *ledger, const struct event *event,
                                            const char *program)
{
    struct thread *thread = thread_of(ledger, event);
    struct raw_site *site = thread->inside.site ? thread->inside.site : thread->interrupted.site;
    if (event->kind == EVENT_BIRTH && (!site || site->name != event->name)) {
        site = event->name ? commands_site(ledger, thread->process, event) : NULL;
    } else if (event->kind == EVENT_EXEC &&
               (!site || sysent_of(site->name)->kind != SYSCALL_EXECS)) {
        struct raw_site key = {.name = intern("execve"), .program = program};
        site = window_find(ledger->window, &key);
        site = site ? site : window_add(ledger->window, &key);
    }
    if (site)
        site->starts_programs = true;
    return site;
}

static void take_back(const struct ledger *ledger, struct pending_call *call)
{
    if (call->site && !ledger->caller)
        call->site->count--;
    call->site = NULL;
}

void ledger_record(struct ledger *ledger, const struct event *event)
{
    bool is_entry = event->kind == EVENT_ENTRY;
    ledger->returned.site = NULL;
    if (!ledger->caller && !ledger->has_begun && !(is_entry && g_str_equal(event->name, "execve")))
        return;
    struct thread *thread = thread_of(ledger, event);
    if (event->kind == EVENT_SAMPLE) {
        add_sample(ledger, thread, event);
        return;
    }
    if (!ledger->caller)
        add_lap(ledger, thread, event);
    struct raw_site *site =
        ledger->caller ? caller_follow(ledger->caller, ledger->window, &ledger->lookups, event)
        : is_entry     ? commands_site(ledger, thread->process, event)
                       : NULL;
    if ((is_entry || event->kind == EVENT_SIGNAL) && thread->inside.site) {
        thread->interrupted = thread->inside;
        thread->inside.site = NULL;
    }
    if (is_entry) {
        thread->step = NULL;
        if (site)
            add_entry(ledger, thread, site, event);
    } else if (event->kind == EVENT_RESULT) {
        add_result(ledger, thread, event);
    } else if (event->kind == EVENT_EXEC) {
        /* Another thread's exec has ended this one, and taken its id. */
        if (thread->inside.site && sysent_of(thread->inside.site->name)->kind != SYSCALL_EXECS)
            take_back(ledger, &thread->inside);
        process_clear(thread->process);
    } else if (event->kind == EVENT_END) {
        take_back(ledger, &thread->inside);
        g_hash_table_remove(ledger->live_threads, GINT_TO_POINTER(event->thread));
        if (event->thread == event->process)
            g_hash_table_remove(ledger->live_processes, GINT_TO_POINTER(event->process));
    }
}
