#include "cli/command.h"
#include "cli/hidden_calls.h"
#include "cli/output.h"
#include "cli/session.h"

static json_t *describe(const GPtrArray *probes)
{
    json_t *rows = json_array();
    for (guint i = 0; i < probes->len; i++) {
        const struct probe *probe = probes->pdata[i];
        g_autofree char *reason = probe->reason ? g_utf8_make_valid(probe->reason, -1) : NULL;
        g_autofree char *call = probe->users ? hidden_call_of(probe) : g_strdup(probe->call);
        json_array_append_new(rows,
                              json_pack("{ss ss sb ss?}", "id", probe->id, "call", call,
                                        "available", probe->status == STATUS_OK, "reason", reason));
    }
    return json_pack("{so}", "probes", rows);
}

static enum exit_status list(const struct options *options, GError **error)
{
    if (!output_check(options, VIEW_LIST, error))
        return EXIT_USAGE;
    struct catalog *catalog = session_catalog(options, error);
    g_autoptr(GPtrArray) probes =
        catalog ? session_select(options, catalog, (char *[]){"*", NULL}, NULL, error) : NULL;
    if (probes) {
        catalog_survey(catalog, probes);
        struct view view = {.kind = VIEW_LIST, .facts = describe(probes)};
        output_write(options, &view, error);
        json_decref(view.facts);
    }
    catalog_free(catalog);
    return probes ? EXIT_DONE : EXIT_USAGE;
}

const struct command command_list = {
    .name = "list",
    .usage = "[PATTERN...]",
    .summary = "which probes exist, and why one is unavailable here",
    .details = "Lists the probes that the patterns select, or all of them. With -f or --library\n"
               "and no pattern it lists yours. Nothing is built or measured.\n",
    .examples = "  callcost list\n"
                "  callcost list pid 'clock/c*'\n"
                "  callcost list -f callcost.yml\n",
    .groups = TAKES_CATALOG | TAKES_FILE | TAKES_OUTPUT,
    .view = VIEW_LIST,
    .run = list,
};
