#include "cli/expect.h"

#include "gate/repeatable.h"
#include "trace/syscall.h"

static void add_names(GHashTable *names, const struct tally *tally)
{
    for (size_t i = 0; tally && i < tally->count; i++)
        g_hash_table_add(names, (char *)tally->entries[i].name);
}

bool expect_known_names(const GPtrArray *rules, const struct report *report, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; report && i < report->results->len; i++) {
        for (const struct metric *metric = metrics; metric->name; metric++)
            add_names(seen, metric_read(metric, report->results->pdata[i]).by_name);
    }
    for (guint i = 0; i < rules->len; i++) {
        const struct rule *rule = rules->pdata[i];
        if (!rule->name || rule_is_about_others(rule) || rule_is_about_timeouts(rule) ||
            rule_is_about_sleeps(rule) || g_hash_table_contains(seen, rule->name) ||
            syscall_name_exists(rule->name))
            continue;
        fail(error, EXIT_USAGE,
             "bad rule '%s': no system call is named '%s'; one too new to have a name is syscall_N",
             rule->text, rule->name);
        return rule_blame(rule, error);
    }
    return true;
}

void expect_add_reference(struct catalog *catalog, const struct probe *probe, GPtrArray *probes)
{
    struct probe *reference = probe->reference ? catalog_find(catalog, probe->reference) : NULL;
    if (reference)
        g_ptr_array_add(probes, reference);
}

/* `eval` and `ffi` put an empty call beside the user's own, and the rules are not about that. */
static GHashTable *chosen_ids(GPtrArray *probes)
{
    GHashTable *ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < probes->len; i++) {
        const struct probe *probe = probes->pdata[i];
        if (!probe->is_floor)
            g_hash_table_add(ids, g_strdup(probe->id));
    }
    return ids;
}

static GPtrArray *parse_rules(const struct options *options, GHashTable *ids, GError **error)
{
    g_autoptr(GPtrArray) rules = g_ptr_array_new_with_free_func(rule_free);
    for (char **text = options->expect; *text; text++) {
        struct rule *rule = rule_parse(*text, error);
        if (!rule) {
            g_prefix_error(error, "--expect: ");
            return NULL;
        }
        rule->ids = g_hash_table_ref(ids);
        g_ptr_array_add(rules, rule);
    }
    return expect_known_names(rules, NULL, error) ? g_steal_pointer(&rules) : NULL;
}

GPtrArray *expect_rules_about(const struct options *options, const char *id, GError **error)
{
    g_autoptr(GHashTable) ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_add(ids, g_strdup(id));
    return parse_rules(options, ids, error);
}

GPtrArray *expect_rules(const struct options *options, struct catalog *catalog, GPtrArray *probes,
                        GError **error)
{
    g_autoptr(GHashTable) ids = chosen_ids(probes);
    GPtrArray *rules = parse_rules(options, ids, error);
    bool needs_references = false;
    for (guint i = 0; rules && i < rules->len; i++)
        needs_references |= ((const struct rule *)rules->pdata[i])->field == FIELD_RATIO;
    if (needs_references) {
        for (guint i = 0, count = probes->len; i < count; i++) {
            const struct probe *probe = probes->pdata[i];
            if (g_hash_table_contains(ids, probe->id))
                expect_add_reference(catalog, probe, probes);
        }
        catalog_sort(catalog, probes);
    }
    return rules;
}
