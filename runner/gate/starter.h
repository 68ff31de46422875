/* Rules for callcost.yml, from what a report observed. */
#ifndef CALLCOST_GATE_STARTER_H
#define CALLCOST_GATE_STARTER_H

#include "report/report.h"

/* What `expect` says of one probe. */
struct starter {
    char *id;
    char *remark;     /* its call, or why it has no rules */
    GPtrArray *rules; /* char *, some with a YAML comment after them */
};

/* struct starter *, with rules that the report passes. */
GPtrArray *starters_of(const struct report *report);
bool starters_have_rules(const GPtrArray *starters);

/* Its texts are UTF-8. */
struct starter_command {
    const char *id;
    char *const *run, *const *env, *const *secrets;
};

/* Each appends lines that start with `indent`: the items of a list of rules, those under a key of
 * `expect`, and a member of `probes`. */
void starter_append_rules(GString *out, const char *indent, const struct starter *starter);
void starter_append(GString *out, const char *indent, const char *key,
                    const struct starter *starter);
void starter_append_command(GString *out, const char *indent,
                            const struct starter_command *command);

/* The text of `expect`. The caller frees it. */
char *starter_rules(const GPtrArray *starters);
/* A whole file, with the command unless that is NULL. The caller frees it. */
char *starter_file(const GPtrArray *starters, const struct starter_command *command);

#endif
