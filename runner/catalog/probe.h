/* What the catalog hands to measuring: probes, and the programs that run them. */
#ifndef CALLCOST_CATALOG_PROBE_H
#define CALLCOST_CATALOG_PROBE_H

#include "base/error.h"
#include "catalog/condition.h"
#include "catalog/runtime_code.h"
#include "report/id.h"
#include "report/report.h"
#include "report/topic.h"

enum { MOST_USERS_PROBES = 1000, MOST_SOURCE_BYTES = 64 * 1024, MOST_ID_BYTES = 128 };

/* How to start a worker. Every list ends with NULL, and may itself be NULL. */
struct program {
    char **argv;
    char **env;        /* NAME=VALUE, in every launch */
    char **count_argv; /* in place of argv when counting, to silence timers and helper threads */
    char **count_env;  /* on top of env when counting, likewise */
    struct runtime_code runtime_code; /* its rules belong to the runtime's description */
    /* What it takes for a JIT's last tier to take up a loop, and the code that it calls. */
    unsigned warmup_batches, warmup_calls;
    bool has_sockets;     /* and no pipes, for its commands and replies */
    bool is_native;       /* a build of callcost-worker: it has no runtime, and knows `spin` */
    bool loads_libraries; /* the main build, which can also run in process */
};

/* A whole-number variable of a setup and a call. Its value fits an int of every language. */
enum { MOST_PARAM_VALUE = 0x7fffffff };
struct param {
    const char *name; /* interned */
    unsigned value;
};

/* Lines of a generated file, from 1, that hold a text of the user's. */
struct text_place {
    const char *file; /* the last part of its path; interned */
    const char *text; /* "call", "before" or "setup" */
    unsigned first, last;
    unsigned end; /* the lines up to here count as its last: its destructors run there */
};

/* The line within the user's text, from 1; 0 for one that is not in the place. */
unsigned text_place_line(const struct text_place *place, unsigned line);

struct probe {
    char *id, *call;
    struct id_parts parts;
    const struct topic *topic; /* NULL unless it is a built-in one */
    char *setup;               /* source text, or NULL */
    char *before;              /* source text that runs ahead of every call; or NULL */
    GArray *params;            /* struct param; or NULL */
    struct condition condition;
    char *answer;       /* source text of the untimed answer; NULL for the call's own value */
    char **env;         /* NAME=VALUE for its workers; or NULL */
    char **secrets;     /* the names among them whose values its file lacks; or NULL */
    char **run;         /* the words of a whole command, which is then its one call; or NULL */
    bool users;         /* the user's own: watched for longer, and its answer isn't checked */
    bool is_floor;      /* the empty call that `eval` puts beside the user's own */
    bool shows_value;   /* its answer goes into the report as `returned` */
    char *reference;    /* the id that its ratio is to; NULL for a topic's reference itself */
    bool must_be_there; /* a pattern spelled out its runtime, so being absent is a fault */

    /* Set by the catalog, at the latest when it prepares the probe. */
    enum status status;
    char *reason;
    bool runtime_missing; /* why it is skipped */
    const struct program *program;
    char **handle;          /* the fields that follow `load SLOT` in the worker protocol */
    char *loop;             /* the source text of its loop, for --explain; or NULL */
    GArray *places;         /* struct text_place; or NULL */
    char *project;          /* the folder that its files are named from; or NULL */
    const char *executable; /* of its toolchain, interned; or NULL */
    const char *overridden; /* NAME=VALUE that it was built with, against the shell; or NULL */
    char *version;          /* of what built it, where it was built beforehand; or NULL */
};

struct probe *probe_new(const char *id, const char *call);
/* The same source text under another id, not yet prepared. */
struct probe *probe_copy_source(const struct probe *source, const char *id);
/* The same probe under a further condition, with that in its id, and the plain one as its
 * reference.
 */
struct probe *probe_copy_under(const struct probe *plain, const struct condition *condition);
void probe_free(void *probe);
/* Makes the probe skipped or failed. */
void probe_give_up(struct probe *probe, enum status status, const char *reason);
/* Makes the probe skipped for want of its runtime. */
void probe_lacks_runtime(struct probe *probe, const char *reason);

/* Has a built-in empty probe measured as calls with a `before` are. */
void probe_time_singly(struct probe *empty);

/* Puts a stack (struct source_line) into the user's terms: "call" and "setup" for the generated
 * file, nothing of the loop and beyond, and the project's files relative to it. */
void probe_translate_lines(const struct probe *probe, GArray *lines);

/* What a report keeps of the setup, which may hold secrets. The caller frees it. */
char *probe_setup_digest(const struct probe *probe);
/* The same of a text as it is. Accepts NULL. */
char *setup_digest(const char *setup);

/* Appends a result that says what the probe is, with nothing measured. */
struct result *probe_add_result(const struct probe *probe, struct report *report, int cpu);

/* Whether an id of the user's has the form TOPIC/RUNTIME[/VARIANT], in characters that mean nothing
 * to a pattern. */
bool probe_check_id(const char *id, GError **error);
/* Whether source text of the user's is UTF-8 and within the limit. `what` names it in the error. */
bool probe_check_source(const char *what, const char *source, GError **error);

void program_free(void *program);

#endif
