/* Where a call's system calls come from, and in what order. */
#ifndef CALLCOST_REPORT_SITE_H
#define CALLCOST_REPORT_SITE_H

#include "report/stack_tree.h"
#include "report/tally.h"

#include <stdbool.h>

enum { MOST_PATHS = 8 };
/* The sum of the depths of one result's stacks. */
enum { MOST_FRAMES_OF_SITES = 4000000 };

enum whose {
    WHOSE_OWN,       /* the call's, on its thread */
    WHOSE_ELSEWHERE, /* the call's, on another thread, in a child, or in the event loop later */
    WHOSE_RUNTIME,   /* a collector's, compiler's or scheduler's, or a timer's */
    OWNERS
};

/* The part of a site that was about one path. */
struct path_cost {
    double events; /* system calls, or samples */
    double kernel_ns, blocked_ns;
};

struct site {
    const char *syscall; /* interned */
    enum whose whose;
    double per_call;     /* NAN where it was sampled */
    struct tally errors; /* per call, by errno */
    const struct stack_node *stack;
    GPtrArray *paths;                /* char * */
    double path_count, folder_count; /* where `paths` lists only the commonest; otherwise 0 */
    GPtrArray *unlisted;             /* char *: the other paths, which aren't in JSON; or NULL */

    /* Of a whole command's sites. */
    GArray *path_costs;           /* struct path_cost, for each of `paths`; or NULL */
    const char *program;          /* interned; or NULL */
    double kernel_ns, blocked_ns; /* on a CPU and asleep, over the whole run; NAN if unknown */
    double samples;               /* that met it; 0 where it was counted */
    bool is_idle;                 /* its sleep is a wait for work, and holds nothing up */
    double unsteady;              /* the part of its count that is not steady: see steady.h */
    double timeouts;              /* of a wait, the part that ran into its timeout; or NAN */
    bool is_abridged;             /* it sums the stacks of which `stack` is the abridged form */
    bool is_in_tree; /* JSON has its whole stack in `stack_tree`, and the abridged one in place */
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
void site_add_path_cost(struct site *site, struct path_cost cost);
/* New sites with one path each, and without any for what is left of a site. That has a
 * `path_count` where it is about paths whose costs the report lacks. */
GPtrArray *sites_split_by_path(const GPtrArray *sites);
bool sites_have_several_programs(const GPtrArray *sites);
/* Has `edit` change each frame of the sites' stacks, once for each node of the tree. */
void sites_edit_frames(const GPtrArray *sites,
                       void (*edit)(struct source_line *frame, const void *data), const void *data);
const char *whose_name(enum whose whose);

GPtrArray *steps_new(void);
struct step *steps_add(GPtrArray *steps, const char *name);
/* Adds a system call within the limit on steps. Returns its step if it has one to itself. */
struct step *steps_record(GPtrArray *steps, const char *name, const GPtrArray *paths);
/* Whether they are of the same system call on the same paths. */
gboolean steps_are_alike(const struct step *one, const struct step *other);

#endif
