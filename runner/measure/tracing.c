#include "measure/tracing.h"

#include "base/clock.h"
#include "base/intern.h"
#include "base/procfs.h"
#include "base/sysent.h"
#include "base/tracee_memory.h"
#include "count/functions.h"
#include "count/ledger.h"
#include "count/process_tree.h"
#include "count/recognition.h"
#include "count/unsteady.h"
#include "findings/finder.h"
#include "machine/privacy.h"
#include "measure/arguments.h"
#include "measure/askers.h"
#include "measure/code.h"
#include "measure/side_effects.h"
#include "measure/sleepers.h"
#include "report/figure.h"
#include "stack/lines.h"
#include "stack/unwind.h"
#include "trace/join.h"
#include "trace/laps.h"
#include "trace/paths.h"
#include "trace/syscall.h"
#include "trace/thread.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WHOLE_SITES = 20000, ABRIDGED_SITES = 2000, STACKS_IN_PLACE = 300, MOST_REASONS = 5 };
/* A profile may go on for days, and these keep it and its report at about 40 MiB. */
enum {
    SAMPLED_STACKS_MIB = 6,
    SAMPLED_FRAMES = 80000,
    SAMPLED_PATHS_MIB = 4,
    SAMPLED_SITES = 1000
};
enum { SAMPLED_FRAMES_IN_PLACE = 5000 };
enum { ENOUGH_SAMPLES = 200 }; /* at which a share of a quarter is off by about an eighth */

struct tracing {
    const struct command_plan *plan;
    const struct result *result;
    GHashTable *code_sizes; /* by process, where it is sampled */
    struct ledger ledger;
    struct process_tree *processes;
    struct process_secrets *secrets; /* of those */
    struct unwinder *unwinder;       /* or NULL */
    struct askers *askers;           /* likewise */
    struct laps *laps;               /* or NULL */
    struct finder *finder;           /* or NULL */
    struct sleepers *sleepers;       /* likewise */
    char *project, *project_as_typed;
    GHashTable *files; /* from a frame's file to its name in the project */
    double started_ns;
    GPtrArray *warnings;
    const GArray *runtimes; /* struct runtime_code; NULL without an unwinder */
};

static const struct stack *stack_of(void *unwinder, const struct event *entry)
{
    static const struct stack none;
    if (entry->kind == EVENT_SAMPLE && sysent_of(entry->name)->kind == SYSCALL_EXECS)
        return &none; /* the thread has the new program's by now */
    return entry->stack ? *entry->stack : unwinder_stack(unwinder, entry->process, entry->thread);
}

static bool on_event(void *data, const struct event *event)
{
    struct tracing *tracing = data;
    if (event->kind == EVENT_BIRTH) { /* in the middle of a system call, and so of its lap */
        if (tracing->unwinder && tracing->plan->scope.samples)
            code_follow_sample(tracing->unwinder, tracing->code_sizes, event);
        if (tracing->askers)
            askers_follow(tracing->askers, event);
        process_tree_see(tracing->processes, event);
        return true;
    }
    if (event->kind == EVENT_DOZE) {
        if (tracing->unwinder)
            *event->stack = unwinder_known_stack(tracing->unwinder, event->process, event->thread,
                                                 event->stack_pointer, event->instruction_pointer);
        if (*event->stack && tracing->askers && askers_need_stop(tracing->askers, *event->stack))
            *event->stack = NULL;
        return true;
    }
    struct event timed = *event;
    if (tracing->laps)
        laps_stop(tracing->laps, &timed);
    if (tracing->unwinder)
        code_follow(tracing->unwinder, event);
    if (event->kind == EVENT_END || event->kind == EVENT_EXEC)
        g_hash_table_remove(tracing->code_sizes, GINT_TO_POINTER(event->thread));
    if (tracing->unwinder && event->kind == EVENT_SAMPLE)
        code_follow_sample(tracing->unwinder, tracing->code_sizes, event);
    if (tracing->askers)
        askers_follow(tracing->askers, event);
    if (tracing->sleepers)
        sleepers_follow(tracing->sleepers, event);
    side_effects_look(event, tracing->warnings);
    process_tree_see(tracing->processes, event);
    process_secrets_follow(tracing->secrets, event);
    ledger_record(&tracing->ledger, &timed);
    if (tracing->finder)
        finder_see(tracing->finder, &timed, &tracing->ledger.returned);
    if (tracing->laps)
        laps_start(tracing->laps, event);
    return true;
}

static const char *path_from_project(const char *path, const char *project)
{
    size_t length = strlen(project);
    if (length < 2 || strncmp(path, project, length) != 0)
        return path;
    return path[length] == '/' ? path + length + 1 : path[length] ? path : ".";
}

static bool is_in_a_home(const char *path)
{
    g_autofree char *hidden = privacy_hide_homes(path);
    return *hidden == '~';
}

/* A home folder below the project would give its name away. */
static const char *short_path(const struct tracing *tracing, const char *path)
{
    const char *end =
        path_from_project(path_from_project(path, tracing->project), tracing->project_as_typed);
    return end != path && is_in_a_home(path) && !is_in_a_home(tracing->project) &&
                   !is_in_a_home(tracing->project_as_typed)
               ? path
               : end;
}

static const char *shown_path(void *data, const char *path)
{
    const struct tracing *tracing = data;
    return process_secrets_hide_in_path(tracing->secrets, short_path(tracing, path));
}

static void describe(void *data, const struct stack *stack, size_t depth, GArray *lines)
{
    const struct tracing *tracing = data;
    stack_describe(stack, depth, lines);
    for (guint i = 0; i < lines->len; i++) {
        const char **file = &g_array_index(lines, struct source_line, i).file;
        const char *name = *file ? g_hash_table_lookup(tracing->files, *file) : NULL;
        if (*file && !name) {
            name = intern(short_path(tracing, *file));
            g_hash_table_insert(tracing->files, (char *)*file, (char *)name);
        }
        *file = name;
    }
}

static const char *unit_of(const struct ledger *ledger)
{
    return ledger->window->is_sampled ? "sample" : "system call";
}

static void warn_of_gaps(const struct ledger *ledger, GPtrArray *warnings)
{
    struct tally reasons = {0};
    bool lost_paths = false;
    for (guint i = 0; i < ledger->window->sites->len; i++) {
        const struct raw_site *site = ledger->window->sites->pdata[i];
        lost_paths |= site->lost_paths;
        if (site->stack && site->stack->why_partial && site->count > 0)
            tally_add(&reasons, site->stack->why_partial, site->count);
    }
    g_autofree char *full = g_strdup_printf("no stack is read after the first %s different ones",
                                            figure_whole(MOST_COMMAND_STACKS).text);
    if (ledger->past_limit > 0)
        tally_add(&reasons, full, ledger->past_limit);
    g_autoptr(GArray) sorted = tally_sorted(&reasons);
    for (guint i = 0; i < MIN(sorted->len, MOST_REASONS); i++) {
        const struct tally_entry *reason = &g_array_index(sorted, struct tally_entry, i);
        g_autofree char *message =
            g_strdup_printf("frames are missing for %s %s%s: %s", figure_whole(reason->amount).text,
                            unit_of(ledger), reason->amount == 1 ? "" : "s", reason->name);
        warnings_add(warnings, "partial-stacks", message,
                     "the counts are complete, and the frames that are shown are right");
    }
    tally_clear(&reasons);
    if (lost_paths)
        warnings_add(warnings, "many-paths",
                     "different paths filled their memory, so later ones are missing from sites "
                     "and findings",
                     "the counts are complete; trace a smaller job to see all of its paths");
}

/* What was found in the other system calls still stands, but finding nothing says nothing. */
static void note_unreadable(const struct ledger *ledger, struct result *result)
{
    double count = 0;
    for (guint i = 0; i < ledger->window->sites->len; i++) {
        const struct raw_site *site = ledger->window->sites->pdata[i];
        count += raw_site_unreadable(site);
    }
    if (count == 0)
        return;
    g_autofree char *why =
        g_strdup_printf("the lines, paths and waste of %s %s%s are unknown: " UNREADABLE_REASON,
                        figure_whole(count).text, unit_of(ledger), count == 1 ? "" : "s");
    warnings_add(result->warnings, "unreadable", why, UNREADABLE_REMEDY);
    if (!result->waste || result->waste->len > 0)
        return;
    g_clear_pointer(&result->waste, g_ptr_array_unref);
    result_set_unknown(result, "waste", WHY_UNREADABLE_PROCESS, NULL);
}

static void add_facts(const struct ledger *ledger, struct result *result)
{
    struct command_facts *facts = result->command;
    facts->processes = ledger->processes;
    facts->threads = ledger->threads;
    facts->user_ns = ledger->window->is_timed ? MAX(0, ledger->window->user_ns) : NAN;
    facts->samples = ledger->window->is_sampled ? ledger->window->samples : NAN;
    for (guint i = 0; i < result->sites->len; i++) {
        const struct site *site = result->sites->pdata[i];
        if (site->program && site->per_call > 0)
            tally_add(&facts->programs, site->program, site->per_call);
    }
}

/* The largest sites have their whole stacks in place, for readers that don't know the tree. */
static void choose_stacks_for_tree(const GPtrArray *sites, bool are_sampled)
{
    size_t frames = 0;
    for (guint i = 0; i < sites->len; i++) {
        struct site *site = sites->pdata[i];
        const struct stack_node *stack = site->stack;
        frames += stack ? stack->depth : 0;
        bool is_late = i >= STACKS_IN_PLACE || (are_sampled && frames > SAMPLED_FRAMES_IN_PLACE);
        site->is_in_tree = stack && !site->is_abridged && stack != stack_abridged(stack) && is_late;
    }
}

/* Returns them as struct resolved_site. */
static GPtrArray *add_sites(struct tracing *tracing, struct resolver resolver,
                            struct result *result)
{
    struct window *window = tracing->ledger.window;
    result->command->entry_ns = syscall_entry_ns();
    for (guint i = 0; i < window->sites->len; i++) {
        struct raw_site *site = window->sites->pdata[i];
        site->is_idle = site->for_work_ns > site->blocked_ns / 2;
        if (site->blocked_ns > 0)
            site->is_idle = wait_is_idle(tracing->runtimes, site->name, site->stack, site->is_idle);
        /* What a stop costs varies by more than the cheapest system call takes. */
        if (!window->is_sampled)
            site->kernel_ns = MAX(site->kernel_ns, site->count * result->command->entry_ns);
        site->is_runtimes =
            owner_is_runtime(owner_in_command(tracing->runtimes, site->name, site->stack));
    }
    GPtrArray *resolved = sites_resolve(&window, 1, &resolver);
    for (guint i = 0; tracing->unwinder && !window->is_sampled && i < resolved->len; i++) {
        struct resolved_site *each = resolved->pdata[i];
        each->site.unsteady = site_unsteady(each, tracing->ledger.threads == 1);
        if (sysent_may_time_out(sysent_of(each->raw->name)))
            each->site.timeouts = each->raw->timeouts;
    }
    struct site_limits limits = {WHOLE_SITES + window->handed_over, ABRIDGED_SITES, true};
    if (window->is_sampled)
        limits.whole = limits.abridged = SAMPLED_SITES;
    result->sites = sites_merge(resolved, limits, 1, &resolver);
    choose_stacks_for_tree(result->sites, window->is_sampled);
    sites_into_counts(result, window->is_sampled);
    add_facts(&tracing->ledger, result);
    return resolved;
}

static void conclude(struct tracing *tracing, char *const *per, struct report *report,
                     struct result *result)
{
    struct resolver resolver = {describe, tracing, shown_path};
    const struct window *window = tracing->ledger.window;
    g_autoptr(GPtrArray) resolved = add_sites(tracing, resolver, result);
    process_tree_into_result(tracing->processes, resolved, result);
    if (!tracing->unwinder)
        return;
    warn_of_gaps(&tracing->ledger, result->warnings);
    process_secrets_warn(tracing->secrets, result->warnings);
    askers_warn(tracing->askers, result->warnings);
    if (window->is_sampled)
        result_set_unknown(result, "waste", WHY_SAMPLED, NULL);
    else
        result->waste = finder_conclude(tracing->finder, resolved, result->command->starts,
                                        &resolver, result->command->entry_ns);
    if (tracing->sleepers)
        result->sleeps =
            sleepers_conclude(tracing->sleepers, resolved, tracing->runtimes, &resolver);
    note_unreadable(&tracing->ledger, result);
    if (per && *per)
        functions_into_report(resolved, &resolver, per, result, report);
}

static char *preview(void *data)
{
    struct tracing *tracing = data;
    struct report *so_far = report_new();
    struct result *row =
        report_add_result(so_far, tracing->result->id, tracing->result->call, NO_CPU);
    row->command = command_facts_new();
    row->command->wall_ns = clock_now_ns() - tracing->started_ns;
    g_ptr_array_unref(add_sites(tracing, (struct resolver){describe, tracing, shown_path}, row));
    return tracing->plan->preview(so_far);
}

static bool run(struct tracing *tracing, struct command_launch launch, struct command_end *end,
                GError **error)
{
    if (tracing->unwinder)
        tracing->askers =
            askers_new(tracing->unwinder, (struct resolver){.describe = describe, .data = tracing});
    struct lookups lookups = {.stack = tracing->unwinder ? stack_of : NULL,
                              .paths = tracing->unwinder ? event_read_paths : NULL,
                              .lock = tracing->unwinder ? code_lock_of : NULL,
                              .data = tracing->unwinder,
                              .sockets = sockets_new(),
                              .handovers = askers_of,
                              .askers = tracing->askers,
                              .names_paths = event_names_paths,
                              .is_on_stream = event_is_on_stream,
                              .folder = thread_folder,
                              .program = thread_program};
    ledger_init(&tracing->ledger, lookups, NULL);
    ledger_turn_to(&tracing->ledger, window_new(1));
    const struct command_plan *plan = tracing->plan;
    tracing->ledger.has_begun = scope_interrupts(&plan->scope);
    tracing->ledger.window->is_sampled = plan->scope.samples;
    tracing->ledger.window->is_timed = tracing->laps || plan->scope.samples;
    bool sees_launch = !plan->scope.pid && plan->scope.after_seconds == 0;
    tracing->processes =
        process_tree_new(&tracing->ledger, sees_launch, arguments_read, tracing->secrets);
    if (tracing->unwinder && !plan->scope.samples) {
        tracing->finder = finder_new(tracing->ledger.window, lookups.sockets);
        tracing->sleepers = sleepers_new(tracing->unwinder);
    }
    if (plan->scope.samples) {
        stacks_limit(SAMPLED_STACKS_MIB, SAMPLED_FRAMES);
        files_limit(tracing->ledger.window->files, (size_t)SAMPLED_PATHS_MIB << 20);
    }
    launch.scope = plan->scope;
    launch.preview = plan->preview ? preview : NULL;
    launch.show = plan->show;
    launch.listener = on_event;
    launch.data = tracing;
    return (plan->scope.pid ? join_process : launch_command)(&launch, end, error);
}

static void warn_of_scope(const struct tracing *tracing, struct command_end *end)
{
    const struct window *window = tracing->ledger.window;
    g_autofree char *refusal = g_steal_pointer(&end->refusal);
    g_autofree char *few =
        end->looks == 0
            ? g_strdup("the run ended before the first sample")
            : g_strdup_printf("its threads were sampled only %.0f time%s, so the times are rough",
                              end->looks, end->looks == 1 ? "" : "s");
    if (refusal)
        warnings_add(tracing->warnings, "not-joined", "a descendant of the process is left out",
                     refusal);
    if (end->wall_ns == 0)
        warnings_add(tracing->warnings, "ended-early",
                     "the command ended before --after was over, so nothing was seen",
                     "give --after a shorter time");
    else if (window->is_sampled && end->looks < ENOUGH_SAMPLES)
        warnings_add(tracing->warnings, "few-samples", few,
                     "watch a longer run, or use callcost trace, which sees every system call");
}

bool trace_command(const struct command_plan *plan, struct command_launch launch,
                   struct report *report, struct result *result, struct command_end *end,
                   GError **error)
{
    bool has_stacks = !plan->no_stacks && procfs_is_ours();
    g_autoptr(GArray) runtimes = has_stacks ? runtime_codes_read(error) : NULL;
    if (has_stacks && !runtimes)
        return false;
    g_autofree char *as_typed = g_canonicalize_filename(launch.folder ? launch.folder : ".", NULL);
    g_autofree char *real = realpath(as_typed, NULL);
    g_autoptr(GHashTable) files = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) code_sizes = g_hash_table_new(NULL, NULL);
    struct tracing tracing = {.plan = plan,
                              .secrets = process_secrets_new(launch.env),
                              .result = result,
                              .code_sizes = code_sizes,
                              .unwinder = has_stacks ? unwinder_new() : NULL,
                              .laps = plan->scope.samples ? NULL : laps_new(),
                              .project = real ? real : as_typed,
                              .project_as_typed = as_typed,
                              .files = files,
                              .started_ns = clock_now_ns(),
                              .warnings = result->warnings,
                              .runtimes = runtimes};
    bool ran = run(&tracing, launch, end, error);
    if (ran) {
        result->command->wall_ns = end->wall_ns;
        conclude(&tracing, plan->per, report, result);
        if (tracing.laps)
            result->command->slowdown = laps_slowdown(tracing.laps, end->wall_ns);
        warn_of_scope(&tracing, end);
        if (end->has_survivors)
            side_effects_of_survivors(result->warnings);
        if (!has_stacks) {
            enum why why = plan->no_stacks ? WHY_NO_STACKS : WHY_NO_PROC;
            result_set_unknown(result, "stacks", why, NULL);
            result_set_unknown(result, "waste", why, NULL);
        }
    }
    finder_free(tracing.finder);
    sockets_free(tracing.ledger.lookups.sockets);
    process_tree_free(tracing.processes);
    process_secrets_free(tracing.secrets);
    ledger_clear(&tracing.ledger);
    window_free(tracing.ledger.window);
    askers_free(tracing.askers);
    sleepers_free(tracing.sleepers);
    unwinder_free(tracing.unwinder);
    laps_free(tracing.laps);
    return ran;
}
