/* Which probes exist, which are selected, and getting those ready to run. */
#ifndef CALLCOST_CATALOG_CATALOG_H
#define CALLCOST_CATALOG_CATALOG_H

#include "base/error.h"
#include "catalog/languages.h"

/* Lists end with NULL and may be NULL. They must outlive the catalog. */
struct catalog_options {
    const struct languages *languages;
    char **runtimes;  /* NAME[@TAG]=PATH */
    char **libraries; /* the user's probe libraries */
    char **env;       /* NAME=VALUE, which compilers and workers get */
    double timeout;   /* seconds that a worker may stay silent */
    bool in_process;  /* no process may be started: libraries are read by the runner itself */
    /* Optional: the commands' names, to suggest when a pattern selects nothing. */
    const char *const *commands;
    void (*notify)(const char *text); /* tells the user of what is no fault */
    /* Optional: told what takes long, such as "building the Go probes". */
    void (*progress)(const char *doing);
};

struct catalog;

/* Cheap: no guest runtime is looked at until one of its probes is selected. */
struct catalog *catalog_open(const struct catalog_options *options, GError **error);
/* Accepts NULL. */
void catalog_free(struct catalog *catalog);

/* The `env` of its options. */
char **catalog_env(const struct catalog *catalog);

/* Takes over a probe given as source text (call, setup, env), also when it refuses it. Where its
 * runtime has tagged toolchains, it becomes one probe for each. */
bool catalog_add_source(struct catalog *catalog, struct probe *probe, GError **error);

/* Takes over a probe that has its program and handle, likewise. */
bool catalog_add_ready(struct catalog *catalog, struct probe *probe, GError **error);

/* The probes that the patterns select, in report order; without patterns, the default nine. The
 * catalog keeps owning them. A pattern that selects nothing is an error with suggestions.
 * Each has its `reference` filled in, which stays NULL for a topic's reference itself. */
GPtrArray *catalog_select(struct catalog *catalog, char *const *patterns, GError **error);

/* Likewise, the probes that came from the user's libraries and source text. May be empty. */
GPtrArray *catalog_users_probes(struct catalog *catalog);

/* Likewise, the one probe of exactly this id, such as another's `reference`; or NULL. */
struct probe *catalog_find(struct catalog *catalog, const char *id);

/* Puts probes of this catalog back into report order, and drops repeats. */
void catalog_sort(const struct catalog *catalog, GPtrArray *probes);

/* Marks the probes that can't run here, without building anything. */
void catalog_survey(struct catalog *catalog, GPtrArray *probes);

/* Finds toolchains and builds what is needed. Each probe ends with a program, or with a status and
 * a reason. Adds {"NAME": {"version": ...}} to `runtimes` for each runtime that is there. */
void catalog_prepare(struct catalog *catalog, GPtrArray *probes, json_t *runtimes);

#endif
