/* Under what conditions a probe runs: a tagged toolchain, and what --versus adds. */
#ifndef CALLCOST_CATALOG_CONDITION_H
#define CALLCOST_CATALOG_CONDITION_H

#include "base/fence.h"

enum protection { UNPROTECTED, PROTECTION_SECCOMP, PROTECTION_SSBD, PROTECTION_STIBP };

/* A value, whose texts are interned. What doesn't apply is NULL. */
struct condition {
    const char *toolchain; /* as --runtime names it: "ruby", or "ruby@3.4" */

    const char *text; /* of --versus, fit for a report */
    const char *tag;  /* that ids get; no other condition of the run has it */
    const char *revision, *commit;
    const char *plain;         /* the id of the probe without it */
    bool is_baseline;          /* a copy of the working tree, which revisions are held against */
    const char *folder;        /* that workers start in */
    const struct fence *fence; /* around its compilers and workers */
    const char *variable;      /* NAME=VALUE */
    const char *wrapper;       /* a command, to be split as words */
    enum protection protection;
    bool no_vdso;
    bool one_cpu; /* for the whole worker, from its start */
};

/* struct condition, one for each text of --versus. */
GArray *conditions_parse(char *const *texts, GError **error);

/* The tag, with a number after it where one of the conditions has it already. */
const char *conditions_free_tag(const GArray *conditions, const char *tag);

/* The words that start a worker whose own are `argv`. The caller frees them. */
char **condition_command(const struct condition *condition, char *const *argv);

#endif
