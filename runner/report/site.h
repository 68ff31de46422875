/* Where a call's system calls come from, and in what order. */
#ifndef CALLCOST_REPORT_SITE_H
#define CALLCOST_REPORT_SITE_H

#include "base/source_line.h"
#include "report/tally.h"

#include <stdbool.h>

enum { MOST_PATHS = 8 };

enum whose {
    WHOSE_OWN,       /* the call's, on its thread */
    WHOSE_ELSEWHERE, /* the call's, on another thread, in a child, or in the event loop later */
    WHOSE_RUNTIME,   /* a collector's, compiler's or scheduler's, or a timer's */
    OWNERS
};

struct site {
    const char *syscall; /* interned */
    enum whose whose;
    double per_call;
    struct tally errors; /* per call, by errno */
    GPtrArray *paths;    /* char * */
    GArray *stack;       /* struct source_line, the innermost first */

    /* Of a whole command's sites. */
    const char *program;             /* interned; or NULL */
    double path_count, folder_count; /* where `paths` lists only the commonest; otherwise 0 */
    GPtrArray *unlisted;             /* char *: the other paths, which aren't in JSON; or NULL */
    double unsteady;                 /* the part of its count that is not steady: see steady.h */
    bool is_abridged; /* the stack is only the innermost frame, and the nearest with its callee */
};

/* One system call of an explained call; or, in a long one, several in a row. */
struct step {
    char *name;       /* empty for all that came after the last one that there was room for */
    GPtrArray *paths; /* char * */
    char *result;     /* "3", "ENOENT", or NULL */
    double count;
};

GPtrArray *sites_new(void);
struct site *sites_add(GPtrArray *sites, const char *syscall, enum whose whose);
const char *whose_name(enum whose whose);

GPtrArray *steps_new(void);
struct step *steps_add(GPtrArray *steps, const char *name);
/* Adds a system call within the limit on steps. Returns its step if it has one to itself. */
struct step *steps_record(GPtrArray *steps, const char *name, const GPtrArray *paths);
/* Whether they are of the same system call on the same paths. */
gboolean steps_are_alike(const struct step *one, const struct step *other);

/* Appends copies of the texts that the list lacks, while it has fewer than `most`. */
void texts_add_new(GPtrArray *list, const GPtrArray *texts, guint most);

#endif
