#include "count/process_tree.h"

#include "count/sites.h"

#include <math.h>

struct process {
    struct life life;
    struct process *parent; /* while this one lives; or NULL */
    unsigned living_children;
    double counted_until_ns; /* in `with_children_ns` */
    bool has_children, has_ended;
    /* A child may run, and even end, before its parent's stop tells where it came from. Its first
     * life waits for that. */
    bool awaits_birth;
    struct life first; /* if that is over; otherwise its number is 0 */
};

struct process_tree {
    struct ledger *ledger;
    bool sees_launch;
    arguments_reader *read_arguments;
    void *data;
    GHashTable *processes; /* by id */
    struct lives *lives;
    uint64_t numbers;
    double zero_ns, latest_ns; /* the first event's time, and the last one's since then */
};

static void process_release(void *process);

static void process_clear(void *data)
{
    struct process *process = data;
    arguments_release(process->life.arguments);
    arguments_release(process->first.arguments);
    g_clear_pointer(&process->parent, process_release);
}

static void process_release(void *process)
{
    g_rc_box_release_full(process, process_clear);
}

struct process_tree *process_tree_new(struct ledger *ledger, bool sees_launch,
                                      arguments_reader *read_arguments, void *data)
{
    struct process_tree *tree = g_new(struct process_tree, 1);
    *tree =
        (struct process_tree){.ledger = ledger,
                              .sees_launch = sees_launch,
                              .read_arguments = read_arguments,
                              .data = data,
                              .processes = g_hash_table_new_full(NULL, NULL, NULL, process_release),
                              .lives = lives_new(),
                              .zero_ns = NAN};
    return tree;
}

void process_tree_free(struct process_tree *tree)
{
    g_hash_table_unref(tree->processes);
    lives_free(tree->lives);
    g_free(tree);
}

static void count_time_with_children(const struct process_tree *tree, struct process *process)
{
    if (process->living_children > 0)
        process->life.with_children_ns += tree->latest_ns - process->counted_until_ns;
    process->counted_until_ns = tree->latest_ns;
}

static void leave_parent(const struct process_tree *tree, struct process *child)
{
    if (!child->parent)
        return;
    count_time_with_children(tree, child->parent);
    child->parent->living_children--;
    g_clear_pointer(&child->parent, process_release);
}

static void end_life(const struct process_tree *tree, struct process *process)
{
    count_time_with_children(tree, process);
    process->life.end_ns = tree->latest_ns;
    if (process->awaits_birth && !process->first.number)
        process->first = process->life;
    else
        lives_add(tree->lives, process->life);
    process->life.arguments = NULL;
}

static void settle_first(const struct process_tree *tree, struct process *process)
{
    if (process->first.number)
        lives_add(tree->lives, process->first);
    process->first = (struct life){0};
    process->awaits_birth = false;
}

static void read_program(const struct process_tree *tree, const struct event *event,
                         struct life *life)
{
    life->is_fork = false;
    life->program = tree->ledger->lookups.program(event->thread);
    arguments_release(life->arguments);
    life->arguments = tree->read_arguments(tree->data, event);
}

static struct process *add_process(struct process_tree *tree, pid_t pid)
{
    struct process *process = g_rc_box_new0(struct process);
    process->life = (struct life){.number = ++tree->numbers,
                                  .pid = pid,
                                  .is_start = true,
                                  .is_fork = true,
                                  .start_ns = tree->latest_ns};
    g_hash_table_insert(tree->processes, GINT_TO_POINTER(pid), process);
    return process;
}

static struct process *process_of(struct process_tree *tree, const struct event *event)
{
    struct process *process = g_hash_table_lookup(tree->processes, GINT_TO_POINTER(event->process));
    if (process && !process->has_ended)
        return process;
    if (process) /* its id has been given out again */
        settle_first(tree, process);
    bool is_command = tree->sees_launch && tree->numbers == 0;
    process = add_process(tree, event->process);
    if (event->is_newborn && event->thread == event->process) {
        process->awaits_birth = true;
        process->life.program = tree->ledger->lookups.program(event->thread);
        return process;
    }
    process->life.is_start = false;
    process->life.start_ns = is_command ? 0 : NAN;
    read_program(tree, event, &process->life);
    /* Until its exec, the command is a fork of callcost. */
    process->life.is_fork = is_command && !tree->ledger->window->is_sampled;
    return process;
}

static void see_birth(struct process_tree *tree, struct process *parent, const struct event *birth)
{
    parent->has_children = true;
    struct process *child = g_hash_table_lookup(tree->processes, GINT_TO_POINTER(birth->child));
    if (!child || !child->awaits_birth)
        child = add_process(tree, birth->child);
    struct life *life = child->first.number ? &child->first : &child->life;
    life->site = ledger_site_of_start(tree->ledger, birth, parent->life.program);
    life->parent = child->life.parent = parent->life.number;
    if (life->is_fork)
        life->program = parent->life.program;
    if (parent->living_children == 0) /* the child may have been running for a while */
        parent->life.with_children_ns +=
            fmax((child->has_ended ? child->life.end_ns : tree->latest_ns) -
                     fmax(life->start_ns, parent->counted_until_ns),
                 0);
    settle_first(tree, child);
    if (child->has_ended) {
        g_hash_table_remove(tree->processes, GINT_TO_POINTER(birth->child));
        return;
    }
    count_time_with_children(tree, parent);
    parent->living_children++;
    child->parent = g_rc_box_acquire(parent);
}

/* The time from a fork to its exec is the program's, unless the fork has had children of its own,
 * as in $(sleep 1; date). */
static void see_exec(struct process_tree *tree, struct process *process, const struct event *exec)
{
    struct life *life = &process->life;
    if (!life->is_fork || process->has_children) {
        end_life(tree, process);
        life->number = ++tree->numbers;
        life->site = ledger_site_of_start(tree->ledger, exec, life->program);
        life->is_start = true;
        life->with_children_ns = 0;
        life->start_ns = tree->latest_ns;
    }
    read_program(tree, exec, life);
}

void process_tree_see(struct process_tree *tree, const struct event *event)
{
    if (isnan(tree->zero_ns))
        tree->zero_ns = event->at_ns;
    tree->latest_ns = event->at_ns - tree->zero_ns;
    bool is_first_thread = event->thread == event->process;
    if (event->kind == EVENT_END && !is_first_thread)
        return;
    struct process *process = process_of(tree, event);
    if (event->kind == EVENT_BIRTH && !event->child_is_thread) {
        see_birth(tree, process, event);
    } else if (event->kind == EVENT_EXEC) {
        see_exec(tree, process, event);
    } else if (event->kind == EVENT_END) {
        process->life.runs_on = event->runs_on;
        end_life(tree, process);
        leave_parent(tree, process);
        process->has_ended = true;
        if (!process->awaits_birth)
            g_hash_table_remove(tree->processes, GINT_TO_POINTER(event->process));
    }
}

static GHashTable *indexes_of_raw_sites(const GPtrArray *resolved, const GPtrArray *sites)
{
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < sites->len; i++)
        g_hash_table_insert(places, sites->pdata[i], GUINT_TO_POINTER(i + 1));
    GHashTable *indexes = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < resolved->len; i++) {
        const struct resolved_site *part = resolved->pdata[i];
        if (part->raw->starts_programs)
            g_hash_table_insert(indexes, (void *)part->raw,
                                g_hash_table_lookup(places, part->merged));
    }
    return indexes;
}

void process_tree_into_result(struct process_tree *tree, const GPtrArray *resolved,
                              struct result *result)
{
    struct command_facts *facts = result->command;
    tree->latest_ns = fmax(tree->latest_ns, facts->wall_ns);
    GHashTableIter each;
    g_hash_table_iter_init(&each, tree->processes);
    for (void *value; g_hash_table_iter_next(&each, NULL, &value);) {
        struct process *process = value;
        process->life.runs_on = true;
        if (!process->has_ended)
            end_life(tree, process);
        settle_first(tree, process);
    }
    g_autoptr(GHashTable) indexes = indexes_of_raw_sites(resolved, result->sites);
    facts->starts = lives_as_starts(tree->lives, indexes);
    facts->timeline = lives_as_timeline(tree->lives, indexes);
}
