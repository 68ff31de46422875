#include "cli/hiding.h"

#include "base/intern.h"
#include "catalog/probe.h"
#include "machine/privacy.h"

/* The variables that a row's worker was given. */
struct given {
    char *const *common, *const *own;
};

static void hide(char **text, const struct given *given)
{
    if (!*text)
        return;
    g_autofree char *whole = *text;
    g_autofree char *without_own = privacy_hide_values(whole, given->own);
    g_autofree char *without_values = privacy_hide_values(without_own, given->common);
    *text = privacy_hide_homes(without_values);
}

static void hide_in_paths(const GPtrArray *paths, const struct given *given)
{
    for (guint i = 0; i < paths->len; i++)
        hide((char **)&paths->pdata[i], given);
}

static void hide_in_steps(const GPtrArray *steps, const struct given *given)
{
    for (guint i = 0; steps && i < steps->len; i++)
        hide_in_paths(((const struct step *)steps->pdata[i])->paths, given);
}

/* A source file keeps its name, whatever variable led to it: annotations need that. */
static void hide_in_sites(const GPtrArray *sites, const struct given *given)
{
    for (guint i = 0; sites && i < sites->len; i++) {
        const struct site *site = sites->pdata[i];
        hide_in_paths(site->paths, given);
        for (guint k = 0; k < site->stack->len; k++) {
            struct source_line *frame = &g_array_index(site->stack, struct source_line, k);
            g_autofree char *file = frame->file ? privacy_hide_homes(frame->file) : NULL;
            frame->file = file ? intern(file) : NULL;
        }
    }
}

static void hide_in_result(struct result *result, const struct given *given)
{
    hide(&result->reason, given);
    hide(&result->returned, given);
    for (guint i = 0; i < result->unknown->len; i++)
        hide(&((struct unknown *)result->unknown->pdata[i])->why, given);
    if (result->command) /* its words are run again by `check --init --from` */
        hide(&result->call, &(struct given){0});
    for (guint i = 0; result->waste && i < result->waste->len; i++)
        hide(&((struct waste *)result->waste->pdata[i])->message, given);
    for (guint i = 0; i < result->warnings->len; i++)
        hide(&((struct warning *)result->warnings->pdata[i])->message, given);
    hide_in_sites(result->sites, given);
    hide_in_sites(result->first_call_sites, given);
    if (result->explain) {
        hide_in_steps(result->explain->first_call, given);
        hide_in_steps(result->explain->later_call, given);
    }
}

void hide_in_report(struct report *report, char *const *env, const GPtrArray *probes)
{
    g_autoptr(GHashTable) env_by_id = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; probes && i < probes->len; i++) {
        struct probe *probe = probes->pdata[i];
        g_hash_table_insert(env_by_id, probe->id, probe->env);
    }
    for (guint i = 0; i < report->results->len; i++) {
        struct result *result = report->results->pdata[i];
        hide_in_result(result, &(struct given){env, g_hash_table_lookup(env_by_id, result->id)});
    }
}
