#include "measure/tracing.h"

#include "base/intern.h"
#include "count/places.h"
#include "report/figure.h"
#include "stack/lines.h"
#include "stack/unwind.h"
#include "trace/paths.h"
#include "trace/syscall.h"
#include "trace/thread.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { WHOLE_SITES = 300, BRIEF_SITES = 2000 };

struct tracing {
    struct census *census;
    struct unwinder *unwinder; /* or NULL */
    char *project, *project_as_typed;
    GHashTable *files; /* from a frame's file to its name in the project */
};

static const struct stack *stack_of(void *unwinder, const struct event *entry)
{
    return unwinder_stack(unwinder, entry->process, entry->thread);
}

static bool changes_code(const struct event *event)
{
    bool maps = event->kind == EVENT_RESULT && g_str_has_prefix(event->name, "mmap") &&
                event->arguments[2] & PROT_EXEC && !(event->arguments[3] & MAP_ANONYMOUS);
    return maps || event->kind == EVENT_EXEC ||
           (event->kind == EVENT_END && event->thread == event->process);
}

static bool on_event(void *data, const struct event *event)
{
    struct tracing *tracing = data;
    if (tracing->unwinder && changes_code(event))
        unwinder_forget(tracing->unwinder, event->process);
    census_book(tracing->census, event);
    return true;
}

static void describe(void *data, const struct stack *stack, GArray *lines)
{
    const struct tracing *tracing = data;
    stack_describe(stack, stack->depth, lines);
    for (guint i = 0; i < lines->len; i++) {
        const char **file = &g_array_index(lines, struct source_line, i).file;
        const char *name = *file ? g_hash_table_lookup(tracing->files, *file) : NULL;
        if (*file && !name) {
            name = path_from_project(*file, tracing->project);
            name = intern(path_from_project(name, tracing->project_as_typed));
            g_hash_table_insert(tracing->files, (char *)*file, (char *)name);
        }
        *file = name;
    }
}

static bool run_with(struct tracing *tracing, enum observer_kind kind, struct command_launch launch,
                     struct command_end *end, GError **error)
{
    struct census_lookups lookups = {tracing->unwinder ? stack_of : NULL,
                                     event_read_paths,
                                     event_names_paths,
                                     thread_folder,
                                     thread_program,
                                     tracing->unwinder};
    g_clear_pointer(&tracing->census, census_free);
    tracing->census = census_new(lookups, kind == OBSERVER_PTRACE);
    launch.observer = kind;
    launch.listener = on_event;
    launch.data = tracing;
    return launch_command(&launch, end, error);
}

/* Where ptrace is refused, says why in `refusal`, and counts by seccomp. */
static bool run(struct tracing *tracing, struct command_launch launch, struct command_end *end,
                GError **refusal, GError **error)
{
    if (run_with(tracing, OBSERVER_PTRACE, launch, end, refusal))
        return true;
    if ((*refusal)->code == EXIT_USAGE) {
        g_propagate_error(error, g_steal_pointer(refusal));
        return false;
    }
    g_clear_pointer(&tracing->unwinder, unwinder_free);
    g_autoptr(GError) second = NULL;
    if (run_with(tracing, OBSERVER_SECCOMP, launch, end, &second))
        return true;
    if (second->code == EXIT_USAGE || g_str_equal(second->message, (*refusal)->message))
        return fail(error, (enum exit_status)second->code, "%s", second->message);
    return fail(error, EXIT_FAULT,
                "the command was not run, since nothing can count here: %s, and %s",
                (*refusal)->message, second->message);
}

static void note_limits(const struct census *census, struct result *result)
{
    if (census->past_limit > 0) {
        g_autofree char *message = g_strdup_printf(
            "the limit of %s different stacks was reached, so the last %s system calls have none",
            figure_whole(CENSUS_MOST_SPOTS).text, figure_whole(census->past_limit).text);
        warnings_add(result->warnings, "many-stacks", message,
                     "the counts are whole; trace a smaller part to see all of its sites");
    }
}

static void add_facts(const struct census *census, struct result *result)
{
    struct command_facts *facts = result->command;
    facts->processes = census->processes;
    facts->threads = census->threads;
    facts->entry_ns = syscall_entry_ns();
    for (guint i = 0; i < result->sites->len; i++) {
        const struct site *site = result->sites->pdata[i];
        if (site->program)
            tally_add(&facts->programs, site->program, site->per_call);
    }
}

bool trace_command(const struct command_plan *plan, struct command_launch launch,
                   struct report *report, struct result *result, struct command_end *end,
                   GError **error)
{
    const char *why_no_stacks = plan->no_stacks ? "left out (--no-stacks)"
                                : !thread_accounts_exist()
                                    ? "/proc is absent, or is that of another pid namespace"
                                    : NULL;
    g_autofree char *as_typed = g_canonicalize_filename(plan->folder ? plan->folder : ".", NULL);
    g_autofree char *real = realpath(as_typed, NULL);
    g_autoptr(GHashTable) files = g_hash_table_new(NULL, NULL);
    struct tracing tracing = {.unwinder = why_no_stacks ? NULL : unwinder_new(),
                              .project = real ? real : as_typed,
                              .project_as_typed = as_typed,
                              .files = files};
    g_autoptr(GError) refusal = NULL;
    bool ran = run(&tracing, launch, end, &refusal, error);
    if (ran) {
        struct wording wording = {describe, &tracing, tracing.project};
        g_autoptr(GPtrArray) places = places_of(tracing.census, &wording);
        places_into_result(places, &wording, WHOLE_SITES, BRIEF_SITES, result);
        add_facts(tracing.census, result);
        note_limits(tracing.census, result);
        if (refusal) {
            why_no_stacks = refusal->message;
            result->syscalls->errors_known = false;
            result_set_unknown(result, "errors", why_no_stacks);
        }
        if (why_no_stacks) {
            result_set_unknown(result, "stacks", why_no_stacks);
            result_set_unknown(result, "waste", why_no_stacks);
        }
    }
    (void)report;
    census_free(tracing.census);
    unwinder_free(tracing.unwinder);
    return ran;
}
