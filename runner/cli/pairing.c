#include "cli/pairing.h"

#include "base/intern.h"
#include "cli/copied_probes.h"
#include "cli/message.h"
#include "cli/revision_rows.h"
#include "compare/versus.h"
#include "compile/pins.h"
#include "compile/repository.h"
#include "machine/privacy.h"
#include "measure/ratios.h"
#include "report/stats.h"

#include <string.h>

struct twin {
    struct probe *probe;
    const struct probe *plain;
    struct project_copy *copy; /* that it runs in; or NULL */
    const char *taken_pins;    /* a file of the working tree that it was built with; or NULL */
};

struct pairing {
    const struct options *options;
    GArray *conditions;
    char *top; /* of the repository; NULL without a revision */
    struct build_cache *cache;
    GHashTable *copies; /* by their condition's tag */
    GHashTable *twins;  /* by id */
    struct condition control;
    char *why_no_control;
};

static void twin_free(void *data)
{
    probe_free(((struct twin *)data)->probe);
    g_free(data);
}

void pairing_free(struct pairing *pairing)
{
    if (!pairing)
        return;
    g_hash_table_unref(pairing->twins);
    g_hash_table_unref(pairing->copies);
    build_cache_free(pairing->cache);
    g_array_unref(pairing->conditions);
    g_free(pairing->top);
    g_free(pairing->why_no_control);
    g_free(pairing);
}

static bool add_copy(struct pairing *pairing, const struct condition *condition, GError **error)
{
    struct project_copy *copy =
        copy_for_probes(pairing->options, pairing->cache, pairing->top, condition->commit, error);
    if (copy)
        g_hash_table_insert(pairing->copies, (char *)condition->tag, copy);
    return copy != NULL;
}

static bool check_out(struct pairing *pairing, struct condition *condition, GError **error)
{
    g_autofree char *project = project_of(pairing->options, NULL);
    if (!pairing->top && !(pairing->top = repository_top(project ? project : ".", error)))
        return false;
    g_autofree char *commit = repository_commit(pairing->top, condition->revision, error);
    condition->commit = commit ? intern(commit) : NULL;
    return commit && add_copy(pairing, condition, error);
}

struct pairing *pairing_new(const struct options *options, GError **error)
{
    if (*options->versus && options->in_process) {
        fail(error, EXIT_USAGE, "--versus starts workers of its own, which --in-process doesn't");
        return NULL;
    }
    GArray *conditions = conditions_parse(options->versus, error);
    if (!conditions)
        return NULL;
    struct pairing *pairing = g_new(struct pairing, 1);
    *pairing = (struct pairing){
        .options = options,
        .conditions = conditions,
        .cache = build_cache_new(message_print),
        .copies = g_hash_table_new_full(NULL, NULL, NULL, project_copy_free),
        .twins = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, twin_free),
        .control = {.text = VERSUS_COPY, .tag = conditions_free_tag(conditions, VERSUS_COPY)},
    };
    for (guint i = 0; i < conditions->len; i++) {
        struct condition *condition = &g_array_index(conditions, struct condition, i);
        if (condition->revision && !check_out(pairing, condition, error)) {
            g_prefix_error(error, "--versus %s: ", condition->text);
            pairing_free(pairing);
            return NULL;
        }
    }
    if (options->build && !pairing->top) {
        fail(error, EXIT_USAGE, "--build is for the copy that --versus git:REV makes");
        g_clear_pointer(&pairing, pairing_free);
    }
    return pairing;
}

static struct probe *add_twin(struct pairing *pairing, const struct probe *plain,
                              const struct condition *condition)
{
    struct twin *twin = g_new(struct twin, 1);
    *twin = (struct twin){.probe = probe_copy_under(plain, condition), .plain = plain};
    g_hash_table_insert(pairing->twins, twin->probe->id, twin);
    /* A built-in probe sees nothing of the project. */
    twin->copy = plain->users ? g_hash_table_lookup(pairing->copies, condition->tag) : NULL;
    if (twin->copy)
        probe_move_to_copy(twin->probe, pairing->options, twin->copy);
    else if (plain->run && !condition->variable)
        probe_give_up(twin->probe, STATUS_SKIPPED,
                      "a whole command takes only the conditions git: and env:");
    return twin->probe;
}

/* NULL where the working tree can't be copied. */
static struct probe *add_control(struct pairing *pairing, const struct probe *plain)
{
    g_autoptr(GError) error = NULL;
    if (!pairing->why_no_control && !g_hash_table_contains(pairing->copies, pairing->control.tag) &&
        !add_copy(pairing, &pairing->control, &error))
        pairing->why_no_control = g_strdup(error->message);
    return pairing->why_no_control ? NULL : add_twin(pairing, plain, &pairing->control);
}

/* A tagged toolchain's rows may have the ids that a condition would give. */
static void avoid_toolchains_tags(struct pairing *pairing, const GPtrArray *probes)
{
    g_autoptr(GHashTable) runtimes = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < probes->len; i++) {
        const char *at = strrchr(((const struct probe *)probes->pdata[i])->parts.runtime, '@');
        if (at)
            g_hash_table_add(runtimes, (char *)at + 1);
    }
    for (guint i = 0; i <= pairing->conditions->len; i++) {
        struct condition *condition = i < pairing->conditions->len
                                          ? &g_array_index(pairing->conditions, struct condition, i)
                                          : &pairing->control;
        gpointer copy = NULL;
        g_hash_table_steal_extended(pairing->copies, condition->tag, NULL, &copy);
        while (g_hash_table_contains(runtimes, condition->tag)) {
            g_autofree char *longer = g_strconcat(condition->tag, "+", NULL);
            condition->tag = conditions_free_tag(pairing->conditions, longer);
        }
        if (copy)
            g_hash_table_insert(pairing->copies, (char *)condition->tag, copy);
    }
}

GPtrArray *pairing_add_twins(struct pairing *pairing, const GPtrArray *probes)
{
    avoid_toolchains_tags(pairing, probes);
    GPtrArray *all = g_ptr_array_new();
    for (guint i = 0; i < probes->len; i++) {
        struct probe *plain = probes->pdata[i];
        g_ptr_array_add(all, plain);
        struct probe *control = plain->run && pairing->top ? add_control(pairing, plain) : NULL;
        if (control)
            g_ptr_array_add(all, control);
        for (guint k = 0; k < pairing->conditions->len && !probe_is_floor(plain, probes); k++)
            g_ptr_array_add(
                all,
                add_twin(pairing, plain, &g_array_index(pairing->conditions, struct condition, k)));
    }
    return all;
}

void pairing_prepare(struct pairing *pairing, struct catalog *catalog, GPtrArray *calls,
                     json_t *runtimes)
{
    catalog_prepare(catalog, calls, runtimes);
    g_autoptr(GPtrArray) again = g_ptr_array_new();
    for (guint i = 0; i < calls->len; i++) {
        struct probe *probe = calls->pdata[i];
        struct twin *twin = g_hash_table_lookup(pairing->twins, probe->id);
        if (!twin || !twin->copy || probe->status != STATUS_FAILED ||
            twin->plain->status != STATUS_OK)
            continue;
        twin->taken_pins = pins_take_trees(twin->copy, probe->project, probe->parts.language);
        if (twin->taken_pins) {
            probe->status = STATUS_OK;
            g_clear_pointer(&probe->reason, g_free);
            g_ptr_array_add(again, probe);
        }
    }
    if (again->len > 0)
        catalog_prepare(catalog, again, runtimes);
}

/* The rows of both on one CPU, the second paired with the first. */
static struct report *measure_pair(struct plan plan, const struct probe *first,
                                   const struct probe *second, int cpu)
{
    g_autoptr(GPtrArray) both = g_ptr_array_new();
    g_ptr_array_add(both, (void *)first);
    g_ptr_array_add(both, (void *)second);
    g_autoptr(GArray) cpus = g_array_new(FALSE, FALSE, sizeof(int));
    if (cpu != NO_CPU)
        g_array_append_val(cpus, cpu);
    plan.cpus = cpus;
    struct report *aside = report_new();
    measure_all(&plan, both, aside);
    return aside;
}

/* The twin of a call that went otherwise at a revision, or took another time; or NULL. */
static struct twin *differing_call(const struct pairing *pairing, const struct contrast *contrast)
{
    struct twin *twin = g_hash_table_lookup(pairing->twins, contrast->row->id);
    bool differs = contrast->row->status == STATUS_FAILED || contrast->changes->len > 0 ||
                   ratio_shows_difference(&contrast->time);
    return differs && twin->copy && !twin->plain->run && contrast->plain->status == STATUS_OK
               ? twin
               : NULL;
}

/* Without a file such as .env, which git ignores, a call would take another way in the copy. */
static void lend_files(struct pairing *pairing, const struct plan *plan, struct report *report)
{
    g_autoptr(GPtrArray) contrasts = contrasts_of(report);
    for (guint i = 0; i < contrasts->len; i++) {
        const struct contrast *contrast = contrasts->pdata[i];
        const struct twin *twin = differing_call(pairing, contrast);
        if (!twin || twin->probe->status != STATUS_OK)
            continue;
        g_autoptr(GPtrArray) files = ignored_files_of(contrast->plain, pairing->top);
        for (guint k = files->len; k-- > 0;)
            if (!project_copy_lend(twin->copy, files->pdata[k]))
                g_ptr_array_remove_index(files, k);
        guint place = 0;
        if (files->len == 0 || !g_ptr_array_find(report->results, contrast->row, &place))
            continue;
        struct report *aside = measure_pair(*plan, twin->plain, twin->probe, contrast->row->cpu);
        report->results->pdata[place] = aside->results->pdata[1];
        aside->results->pdata[1] = (void *)contrast->row;
        warn_of_ignored_files(report->results->pdata[place], files);
        report_free(aside);
    }
}

static GPtrArray *controls_for_calls(struct pairing *pairing, const struct report *report)
{
    GPtrArray *controls = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) contrasts = contrasts_of(report);
    for (guint i = 0; i < contrasts->len; i++) {
        const struct contrast *contrast = contrasts->pdata[i];
        const struct twin *twin = differing_call(pairing, contrast);
        if (!twin || !g_hash_table_add(seen, (void *)twin->plain))
            continue;
        struct probe *control = add_control(pairing, twin->plain);
        if (!control)
            continue;
        g_ptr_array_add(controls, control);
        g_autoptr(GPtrArray) files = ignored_files_of(contrast->plain, pairing->top);
        for (guint k = 0; k < files->len; k++)
            project_copy_lend(g_hash_table_lookup(pairing->copies, pairing->control.tag),
                              files->pdata[k]);
    }
    return controls;
}

/* The place changes the time where it changes a count, and may do so without: a copy has longer
 * paths and a few more variables. */
static bool may_owe_time_to_place(const struct contrast *contrast)
{
    bool has_copy = contrast->revision && contrast->after != contrast->plain &&
                    contrast->after->status == STATUS_OK;
    return has_copy && !contrast->row->command && contrast->row->time &&
           (contrast_is_of_copies(contrast) || ratio_shows_difference(&contrast->time));
}

/* Takes such a time again, with the copy of the working tree in the plain one's stead. */
static void time_copies(struct pairing *pairing, const struct plan *plan, struct report *report)
{
    g_autoptr(GPtrArray) contrasts = contrasts_of(report);
    for (guint i = 0; i < contrasts->len; i++) {
        const struct contrast *contrast = contrasts->pdata[i];
        if (!may_owe_time_to_place(contrast))
            continue;
        struct twin *control = g_hash_table_lookup(pairing->twins, contrast->after->id);
        struct twin *twin = g_hash_table_lookup(pairing->twins, contrast->row->id);
        g_free(twin->probe->reference);
        twin->probe->reference = g_strdup(control->probe->id);
        struct plan timing = *plan;
        timing.count = timing.detail = timing.explain = false;
        struct report *aside =
            measure_pair(timing, control->probe, twin->probe, contrast->row->cpu);
        const struct versus *paired = ((struct result *)aside->results->pdata[1])->versus;
        struct ratio ratio = {.median = paired->median, .low = paired->low, .high = paired->high};
        bool is_confirmed = ratio_shows_difference(&ratio) &&
                            (ratio.median > 1) == (contrast->row->versus->median > 1);
        if (!is_confirmed && !contrast_is_of_copies(contrast))
            warnings_add(contrast->row->warnings, "timed-in-copies",
                         "its time differed from the working tree's, but not so from that of a "
                         "copy of the working tree, which the ratio is to",
                         "go by the ratio: a copy has longer paths and a few more variables");
        versus_take_ratio(contrast->row->versus, ratio);
        report_free(aside);
    }
}

void pairing_control_calls(struct pairing *pairing, struct catalog *catalog,
                           const struct plan *plan, struct report *report)
{
    lend_files(pairing, plan, report);
    g_autoptr(GPtrArray) controls = controls_for_calls(pairing, report);
    if (controls->len == 0)
        return;
    g_autoptr(GArray) cpus = g_array_copy(plan->cpus);
    g_array_set_size(cpus, MIN(cpus->len, 1));
    /* Without counts, all that matters is whether it runs. */
    struct plan brief = *plan;
    brief.cpus = cpus;
    brief.time = !plan->count;
    brief.rounds = 1;
    brief.calls = 1;
    brief.may_add_rounds = brief.explain = false;
    brief.narrowed = true;
    struct report *aside = report_new();
    catalog_prepare(catalog, controls, aside->runtimes);
    measure_all(&brief, controls, aside);
    for (guint i = report->results->len; i-- > 0 && aside->results->len > 0;) {
        guint last = aside->results->len - 1;
        const struct result *control = aside->results->pdata[last];
        if (g_str_equal(((struct result *)report->results->pdata[i])->id, control->versus->to))
            g_ptr_array_insert(report->results, (gint)i + 1,
                               g_ptr_array_steal_index(aside->results, last));
    }
    report_free(aside);
    time_copies(pairing, plan, report);
}

/* What led it to the copy is callcost's business. */
static void restore_source(const struct twin *twin, struct result *row)
{
    g_free(row->call);
    row->call = g_strdup(twin->plain->call);
    g_free(row->before);
    row->before = g_strdup(twin->plain->before);
    g_free(row->setup_digest);
    row->setup_digest = twin->plain->run ? NULL : probe_setup_digest(twin->plain);
    g_strfreev(twin->probe->env);
    twin->probe->env = g_strdupv(twin->plain->env);
    json_decref(row->env);
    row->env = twin->probe->env && *twin->probe->env ? privacy_public_env(twin->probe->env) : NULL;
}

void pairing_conclude(struct pairing *pairing, struct report *report)
{
    for (guint i = 0; i < report->results->len; i++) {
        struct result *row = report->results->pdata[i];
        const struct twin *twin = g_hash_table_lookup(pairing->twins, row->id);
        if (!twin || !twin->copy)
            continue;
        g_autofree char *install =
            row->status == STATUS_OK ? probe_install_note(twin->probe) : NULL;
        if (twin->probe->condition.revision && row->status == STATUS_OK) {
            warn_of_shared_files(row, twin->probe, twin->copy, twin->taken_pins);
            warn_of_unused_copy(row, twin->probe, twin->copy);
        }
        row->versus->is_new = row->status == STATUS_FAILED &&
                              !copy_has_probe(twin->copy, pairing->options, twin->plain);
        restore_source(twin, row);
        revision_row_bring_home(row, twin->copy, twin->plain->project);
        if (install && *install && twin->probe->condition.revision)
            revision_row_skip_stale(row, install);
        else if (install && !*install && !twin->probe->condition.revision)
            revision_row_lend_sites(row, report);
    }
    revision_rows_settle(report, pairing->why_no_control);
}
