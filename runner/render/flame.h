/* The sites of a report as flame graphs: what the page, the SVG and `collapsed` share. */
#ifndef CALLCOST_RENDER_FLAME_H
#define CALLCOST_RENDER_FLAME_H

#include "report/report.h"

enum box_kind { BOX_OTHER, BOX_USERS, BOX_SYSCALL };

enum flame_frames { KEEP_IMPORTERS, FOLD_IMPORTERS };

struct box {
    char *label; /* one line of visible text, which no other box of the graph has */
    enum box_kind kind;
    guint index; /* among the graph's boxes */
};

/* One site. */
struct tower {
    GPtrArray *boxes; /* struct box *: the outermost frame first, and the system call last */
    const struct site *site;
};

struct flame {
    const struct result *result;
    char *name;       /* the row's, as visible text */
    GPtrArray *boxes; /* struct box * */
    GArray *towers;   /* struct tower, by their labels, so that those with a common start adjoin */
    double total;     /* system calls per call */
};

/* Whether the result has a system call to draw. */
bool flame_holds(const struct result *result);
/* Of such a result, into which it points. */
struct flame *flame_of(const struct report *report, const struct result *result,
                       enum flame_frames frames);
void flame_free(void *flame);
/* struct flame *, for each such result. */
GPtrArray *flames_of(const struct report *report, enum flame_frames frames);

/* Of two struct tower; 0 where they have the same labels. */
int towers_order(const void *a, const void *b);

#define TOWER(flame, i) (&g_array_index((flame)->towers, struct tower, i))

#endif
