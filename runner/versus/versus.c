#include "versus/versus.h"

#include "base/descendants.h"
#include "base/intern.h"
#include "base/paths.h"
#include "compare/versus.h"
#include "versus/pins.h"
#include "versus/project.h"
#include "versus/rows.h"
#include "versus/surroundings.h"

#include <string.h>

struct pairing {
    struct versus_options options;
    GArray *conditions;      /* with a revision among them, the first is its baseline */
    struct project *project; /* NULL without a revision */
    GPtrArray *copies;       /* one for each condition, or NULL in its place */
    GHashTable *twins;       /* by id */
};

static struct condition *condition_at(const struct pairing *pairing, guint index)
{
    return &g_array_index(pairing->conditions, struct condition, index);
}

static void twin_free(void *data)
{
    struct twin *twin = data;
    probe_free(twin->probe);
    g_ptr_array_unref(twin->shared_data);
    g_free(twin);
}

void pairing_free(struct pairing *pairing)
{
    if (!pairing)
        return;
    if (pairing->project) /* a build server would go on to serve the user with the revision */
        descendants_kill_with(COPY_VARIABLE);
    g_hash_table_unref(pairing->twins);
    g_ptr_array_unref(pairing->copies);
    project_free(pairing->project);
    g_array_unref(pairing->conditions);
    g_free(pairing);
}

static bool find_commit(struct pairing *pairing, struct condition *condition, GError **error)
{
    if (!pairing->project && !(pairing->project = project_open(&pairing->options, error)))
        return false;
    g_autofree char *commit =
        repository_commit(pairing->project->repository, condition->revision, error);
    condition->commit = commit ? intern(commit) : NULL;
    return commit != NULL;
}

struct pairing *pairing_new(struct versus_options options, GError **error)
{
    GArray *conditions = conditions_parse(options.conditions, error);
    if (!conditions)
        return NULL;
    struct pairing *pairing = g_new(struct pairing, 1);
    *pairing = (struct pairing){
        .options = options,
        .conditions = conditions,
        .copies = g_ptr_array_new_with_free_func(copy_free),
        .twins = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, twin_free),
    };
    for (guint i = 0; i < conditions->len; i++) {
        struct condition *condition = condition_at(pairing, i);
        if (condition->revision && !find_commit(pairing, condition, error)) {
            g_prefix_error(error, "--versus %s: ", condition->text);
            pairing_free(pairing);
            return NULL;
        }
    }
    if (options.build && !pairing->project) {
        fail(error, EXIT_USAGE, "--build is for the copy that --versus git:REV makes");
        pairing_free(pairing);
        return NULL;
    }
    struct condition baseline = {.text = VERSUS_COPY,
                                 .tag = conditions_free_tag(conditions, VERSUS_COPY),
                                 .is_baseline = true};
    if (pairing->project)
        g_array_prepend_val(conditions, baseline);
    g_ptr_array_set_size(pairing->copies, (gint)conditions->len);
    return pairing;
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
    for (guint i = 0; i < pairing->conditions->len; i++) {
        struct condition *condition = condition_at(pairing, i);
        while (g_hash_table_contains(runtimes, condition->tag)) {
            g_autofree char *longer = g_strconcat(condition->tag, "+", NULL);
            condition->tag = conditions_free_tag(pairing->conditions, longer);
        }
    }
}

/* The revisions come first, since a missing object is quick to find. */
static bool make_copies(struct pairing *pairing, GError **error)
{
    for (guint i = pairing->copies->len; i-- > 0;) {
        const struct condition *condition = condition_at(pairing, i);
        if (pairing->copies->pdata[i] || !(condition->revision || condition->is_baseline))
            continue;
        pairing->copies->pdata[i] = project_copy(pairing->project, condition->commit, error);
        if (pairing->copies->pdata[i])
            continue;
        if (condition->is_baseline)
            g_prefix_error(error, "in a copy of the working tree: ");
        else
            g_prefix_error(error, "--versus %s: ", condition->text);
        return false;
    }
    return true;
}

static struct probe *add_twin(struct pairing *pairing, const struct probe *plain, guint index)
{
    const struct condition *condition = condition_at(pairing, index);
    struct twin *twin = g_new(struct twin, 1);
    *twin = (struct twin){.probe = probe_copy_under(plain, condition),
                          .plain = plain,
                          .copy = plain->users ? pairing->copies->pdata[index] : NULL,
                          .shared_data = g_ptr_array_new_with_free_func(g_free)};
    g_hash_table_insert(pairing->twins, twin->probe->id, twin);
    if (twin->copy)
        project_move_probe(pairing->project, twin->probe, twin->copy);
    else if (plain->run && !condition->variable)
        probe_give_up(twin->probe, STATUS_SKIPPED,
                      "a whole command takes only the conditions git: and env:");
    return twin->probe;
}

static void add_twins_of(struct pairing *pairing, const struct probe *plain, GPtrArray *all)
{
    const struct probe *baseline = NULL;
    for (guint i = 0; i < pairing->conditions->len; i++) {
        const struct condition *condition = condition_at(pairing, i);
        if (condition->is_baseline && !plain->users) /* it sees nothing of the project */
            continue;
        struct probe *twin = add_twin(pairing, plain, i);
        g_ptr_array_add(all, twin);
        if (condition->is_baseline) {
            baseline = twin;
        } else if (condition->revision && baseline) {
            g_free(twin->reference);
            twin->reference = g_strdup(baseline->id);
        }
    }
}

GPtrArray *pairing_add_twins(struct pairing *pairing, const GPtrArray *probes, GError **error)
{
    avoid_toolchains_tags(pairing, probes);
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (guint i = 0; i < probes->len; i++) {
        struct probe *plain = probes->pdata[i];
        g_ptr_array_add(all, plain);
        if (plain->is_floor)
            continue;
        if (plain->users && !make_copies(pairing, error))
            return NULL;
        add_twins_of(pairing, plain, all);
    }
    return g_steal_pointer(&all);
}

static struct twin *twin_in_copy(const struct pairing *pairing, const char *id)
{
    struct twin *twin = g_hash_table_lookup(pairing->twins, id);
    return twin && twin->copy ? twin : NULL;
}

/* A toolchain may be installed within the working tree. */
static void bring_toolchain(struct twin *twin)
{
    if (!twin->plain->executable)
        return;
    g_autofree char *folder = g_path_get_dirname(twin->plain->executable);
    g_autofree char *real = paths_real(folder);
    g_autoptr(GError) error = NULL;
    if (!copy_add_installed(twin->copy, real, &error))
        probe_give_up(twin->probe, STATUS_SKIPPED, error->message);
}

static bool takes_trees_pins(struct twin *twin)
{
    struct probe *probe = twin->probe;
    if (probe->status != STATUS_FAILED || twin->plain->status != STATUS_OK)
        return false;
    twin->taken_pins = pins_take_trees(twin->copy, probe->project, probe->parts.language);
    if (twin->taken_pins)
        probe_give_up(probe, STATUS_OK, NULL);
    return twin->taken_pins != NULL;
}

void pairing_prepare(struct pairing *pairing, struct catalog *catalog, GPtrArray *calls,
                     json_t *runtimes)
{
    g_autoptr(GPtrArray) here = g_ptr_array_new();
    g_autoptr(GPtrArray) copied = g_ptr_array_new();
    for (guint i = 0; i < calls->len; i++) {
        struct probe *probe = calls->pdata[i];
        g_ptr_array_add(twin_in_copy(pairing, probe->id) ? copied : here, probe);
    }
    catalog_prepare(catalog, here, runtimes);
    if (copied->len == 0)
        return;
    for (guint i = 0; i < copied->len; i++)
        bring_toolchain(twin_in_copy(pairing, ((struct probe *)copied->pdata[i])->id));
    catalog_prepare(catalog, copied, runtimes);
    for (guint i = copied->len; i-- > 0;)
        if (!takes_trees_pins(twin_in_copy(pairing, ((struct probe *)copied->pdata[i])->id)))
            g_ptr_array_remove_index(copied, i);
    if (copied->len > 0)
        catalog_prepare(catalog, copied, runtimes);
}

bool pairing_share_data(struct pairing *pairing, const struct report *report)
{
    bool lacked = false;
    const struct result *plain = NULL;
    for (guint i = 0; i < report->results->len; i++) {
        const struct result *row = report->results->pdata[i];
        struct twin *twin = twin_in_copy(pairing, row->id);
        plain = row->versus ? plain : row;
        if (!twin || !plain || row->command)
            continue;
        g_autoptr(GPtrArray) names = project_ignored_data(pairing->project, plain);
        for (guint k = 0; k < names->len; k++) {
            const char *name = names->pdata[k];
            lacked |= copy_share(twin->copy, name, false);
            if (g_hash_table_contains(twin->copy->shared, name) &&
                !paths_find_holder(twin->shared_data, name))
                g_ptr_array_add(twin->shared_data, g_strdup(name));
        }
    }
    return lacked;
}

void pairing_conclude(struct pairing *pairing, struct report *report)
{
    for (guint i = 0; i < report->results->len; i++) {
        struct result *row = report->results->pdata[i];
        const struct twin *twin = twin_in_copy(pairing, row->id);
        if (!twin)
            continue;
        row->versus->is_new = twin->probe->condition.revision && row->status == STATUS_FAILED &&
                              !project_copy_has_probe(pairing->project, twin->copy, twin->plain);
        rows_review(row, twin);
        rows_name_as_in_tree(row, twin);
    }
    rows_settle(report);
}
