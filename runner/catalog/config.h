/* The user's callcost.yml. */
#ifndef CALLCOST_CATALOG_CONFIG_H
#define CALLCOST_CATALOG_CONFIG_H

#include "base/yaml.h"
#include "catalog/catalog.h"

enum { MOST_RULES = 10000 };

/* One rule under `expect`, as written. */
struct expectation {
    char *pattern, *rule;
    unsigned line;
};

struct config {
    char *path;              /* as the user gave it */
    char *title;             /* of a run of its probes; or NULL */
    GPtrArray *probes;       /* struct probe *, in the file's order */
    GArray *probe_lines;     /* unsigned: where each of them starts */
    GPtrArray *expectations; /* struct expectation *, in the file's order */
};

/* Reads a file, or standard input for "-". Errors give file, line and cause. No code is run. */
struct config *config_load(const char *path, GError **error);
struct config *config_from_document(const char *path, const struct document *document,
                                    GError **error);
void config_free(struct config *config);

/* Gives the catalog copies of the file's probes. */
bool config_add_probes(const struct config *config, struct catalog *catalog, GError **error);

#endif
