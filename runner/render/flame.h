/* The sites of a report as flame graphs: what the page, the SVG and `collapsed` share. */
#ifndef CALLCOST_RENDER_FLAME_H
#define CALLCOST_RENDER_FLAME_H

#include "report/cost.h"

enum box_kind { BOX_OTHER, BOX_USERS, BOX_SYSCALL };

enum flame_frames { KEEP_IMPORTERS, FOLD_IMPORTERS, FOLD_LINES_TOO };

struct box {
    char *label; /* one line of visible text, which no other box of the graph has */
    enum box_kind kind;
    guint index; /* among the graph's boxes */
};

/* One site. */
struct tower {
    GPtrArray *boxes; /* struct box *: the outermost frame first, and the system call last */
    const struct site *site;
    double
        amount; /* in the unit of the graph; in a change, below 0 where it is the earlier run's */
};

struct flame {
    const struct result *result;
    char *name;       /* the row's, as visible text */
    GPtrArray *boxes; /* struct box * */
    GArray *towers;   /* struct tower, by their labels, so that those with a common start adjoin */
    enum unit unit;
    double total; /* nanoseconds, or system calls per call */
    bool is_change;
};

/* Whether the result has a system call to draw. */
bool flame_holds(const struct result *result);
/* Of such a result, into which it points. It is in the other unit where it has nothing in this. */
struct flame *flame_of(const struct report *report, const struct result *result,
                       enum flame_frames frames, enum unit unit);
/* The times of two runs of a command, without the numbers of lines, since those may have moved. */
struct flame *flame_of_change(const struct result *before, const struct result *after);
void flame_free(void *flame);
/* struct flame *, for each such result. */
GPtrArray *flames_of(const struct report *report, enum flame_frames frames, enum unit unit);

/* Of two struct tower; 0 where they have the same labels. */
int towers_order(const void *a, const void *b);

#define TOWER(flame, i) (&g_array_index((flame)->towers, struct tower, i))

#endif
