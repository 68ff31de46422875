/* What a result has beyond a call's, when its one call is a run of a whole command. */
#ifndef CALLCOST_REPORT_COMMAND_H
#define CALLCOST_REPORT_COMMAND_H

#include "report/starts.h"

#define TRACE_ID "trace/command"
#define PROFILE_ID "profile/command"

struct command_facts {
    double exit_status, signal; /* one is NAN; both are, in a function's row */
    int stopped_by;             /* the signal that cut a run short; or 0 */
    double processes, threads;
    double entry_ns;           /* what it costs here to enter the kernel and come back */
    double wall_ns, user_ns;   /* of the watched run, and all its threads' time in user code */
    double slowdown;           /* about how many times as long that run took for being traced */
    double samples;            /* NAN where it was counted */
    struct tally programs;     /* system calls by program */
    char *part_of;             /* in the row of one function (--per), the command's id; or NULL */
    struct runs *runs;         /* see runs.h; NULL without counts, and in JSON where it ran once */
    GArray *starts;            /* struct start, the longest first; NULL where unknown */
    struct timeline *timeline; /* or NULL */
};

/* System calls that the program could do without. */
struct waste {
    char *code, *message, *remedy; /* the last is empty where none is known to be safe */
    double avoidable;              /* of a call, in each */
    double saved_ns;               /* NAN where unknown */
    unsigned site;                 /* an index into the result's sites */
};

/* With nothing known. */
struct command_facts *command_facts_new(void);
void command_facts_free(struct command_facts *facts);

GPtrArray *wastes_new(void);
/* Takes over the message. Its time is unknown. */
struct waste *wastes_add(GPtrArray *wastes, const char *code, char *message, const char *remedy,
                         double avoidable, unsigned site);

/* Each is a new reference. */
json_t *command_facts_json(const struct command_facts *facts);
json_t *wastes_json(const GPtrArray *wastes);
/* NULL for null. */
struct command_facts *read_command_facts(const struct cursor *at);
GPtrArray *read_wastes(const struct cursor *at, const GPtrArray *sites);

/* The words as a shell would take them. The caller frees it. */
char *command_line(char *const *argv);

#endif
