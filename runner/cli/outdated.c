#include "cli/outdated.h"

#include "cli/hidden_calls.h"
#include "cli/private_digest.h"
#include "gate/rule.h"
#include "machine/privacy.h"

#include <math.h>
#include <string.h>

/* A probe of the file has a row for each tagged toolchain, unless it names one itself. */
static char *untagged(const char *id)
{
    struct id_parts parts = id_split(id);
    return g_build_path("/", parts.topic, parts.language, parts.variant, NULL);
}

static bool has_rule(const struct config *config, const struct probe *probe)
{
    for (guint i = 0; i < config->expectations->len; i++)
        if (id_matches(probe->id, ((struct expectation *)config->expectations->pdata[i])->pattern))
            return true;
    return false;
}

/* A report keeps the rows of a topic together. */
static void add_skipped(struct report *report, const struct probe *probe)
{
    GPtrArray *rows = report->results;
    g_autofree char *topic = g_strconcat(probe->parts.topic, "/", NULL);
    guint place = rows->len;
    while (place > 0 && !g_str_has_prefix(((struct result *)rows->pdata[place - 1])->id, topic))
        place--;
    g_autofree char *call = hidden_call_of(probe);
    result_give_up(report_add_result(report, probe->id, call, NO_CPU), STATUS_SKIPPED,
                   "the saved report lacks this probe; measure again");
    if (place > 0)
        g_ptr_array_insert(rows, (gint)place, g_ptr_array_steal_index(rows, rows->len - 1));
}

void outdated_add_missing(struct report *report, const struct config *config)
{
    g_autoptr(GHashTable) ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < report->results->len; i++) {
        const struct result *result = report->results->pdata[i];
        g_hash_table_add(ids, g_strdup(result->id));
        g_hash_table_add(ids, untagged(result->id));
    }
    for (guint i = 0; i < config->probes->len; i++) {
        const struct probe *probe = config->probes->pdata[i];
        if (!g_hash_table_contains(ids, probe->id) && has_rule(config, probe))
            add_skipped(report, probe);
    }
}

/* `trace --env` leaves in the settings what a file gives to the probe. Of a secret, a row may know
 * nothing. */
static bool has_same_env(const struct probe *probe, const struct report *report,
                         const struct result *result)
{
    json_auto_t *env = privacy_public_env(probe->env);
    json_auto_t *saved = result->env ? json_copy(result->env) : json_object();
    json_object_update_missing(saved, report->settings.env);
    for (char **variable = probe->env; variable && *variable; variable++)
        if (!strchr(*variable, '=')) {
            json_object_del(env, *variable);
            json_object_del(saved, *variable);
        }
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (saved, name, value)
        if (json_object_get(result->env, name) && !json_object_get(env, name))
            return false;
    json_object_foreach (env, name, value) {
        json_t *kept = json_object_get(saved, name);
        if (!json_equal(value, kept) &&
            !(json_is_string(value) && json_is_string(kept) &&
              hidden_paths_agree(json_string_value(value), json_string_value(kept))))
            return false;
    }
    return true;
}

/* A stored report's digest may cover the setup's secrets too. */
static bool has_same_setup(const struct probe *probe, const struct result *result)
{
    g_autofree char *hidden = probe_setup_digest(probe);
    g_autofree char *whole = setup_digest(probe->setup);
    return !result->setup_digest || g_str_equal(hidden, result->setup_digest) ||
           g_str_equal(whole, result->setup_digest);
}

/* What the report doesn't keep of the probe is the same only if its keyed digest says so. */
static const char *hidden_difference(const struct probe *probe, const struct result *result)
{
    bool lacks_setup =
        !result->setup_digest && (probe->setup || result->private_digest) && !probe->run;
    if (!lacks_setup && !probe_has_private_value(probe))
        return NULL;
    if (!result->private_digest)
        return lacks_setup ? "no record of its setup" : "no record of its private values";
    g_autofree char *digest = private_digest(probe);
    return g_strcmp0(digest, result->private_digest) == 0
               ? NULL
               : "other private values, or with those of another machine or user";
}

/* What the report has of the probe that differs, or NULL. */
static const char *difference(const struct probe *probe, const struct report *report,
                              const struct result *result)
{
    if (!hidden_text_is_probes(probe, probe->call, report, result->call))
        return probe->run ? "another command" : "another call";
    if (!has_same_setup(probe, result))
        return "another setup";
    if (!hidden_text_is_probes(probe, probe->before, report, result->before))
        return "another `before`";
    return has_same_env(probe, report, result) ? hidden_difference(probe, result) : "another env";
}

/* From the id of each row that is out of date to its difference(). */
static GHashTable *changed_rows(const struct report *report, const struct config *config)
{
    g_autoptr(GHashTable) probes = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < config->probes->len; i++)
        g_hash_table_insert(probes, ((struct probe *)config->probes->pdata[i])->id,
                            config->probes->pdata[i]);
    GHashTable *changed = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < report->results->len; i++) {
        const struct result *result = report->results->pdata[i];
        g_autofree char *plain = untagged(result->id);
        const struct probe *probe = g_hash_table_lookup(probes, result->id);
        probe = probe ? probe : g_hash_table_lookup(probes, plain);
        const char *part = probe && result->status == STATUS_OK && !result->versus
                               ? difference(probe, report, result)
                               : NULL;
        if (part)
            g_hash_table_insert(changed, result->id, (char *)part);
    }
    return changed;
}

static bool is_about_ratio(const struct finding *finding)
{
    struct rule *rule = rule_parse(finding->rule, NULL);
    bool is = rule && rule->field == FIELD_RATIO;
    rule_free(rule);
    return is;
}

void outdated_void_changed(struct check *check, const struct report *report,
                           const struct config *config)
{
    g_autoptr(GHashTable) changed = changed_rows(report, config);
    for (guint i = 0; i < check->findings->len; i++) {
        struct finding *finding = check->findings->pdata[i];
        const char *id = finding->result->id;
        if (!g_hash_table_contains(changed, id) && finding->result->ratio &&
            is_about_ratio(finding))
            id = finding->result->ratio->to;
        const char *part = g_hash_table_lookup(changed, id);
        if (!part)
            continue;
        check->totals[finding->outcome]--;
        check->totals[OUTCOME_UNKNOWN]++;
        finding->outcome = OUTCOME_UNKNOWN;
        finding->value = NAN;
        finding->names = NULL;
        g_clear_pointer(&finding->observed, g_free);
        g_free(finding->detail);
        finding->detail =
            g_strdup_printf("the saved report has %s with %s; measure again", id, part);
    }
}
