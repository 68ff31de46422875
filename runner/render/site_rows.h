/* A command's sites as the rows of a table: one for each system call and line of the user's. */
#ifndef CALLCOST_RENDER_SITE_ROWS_H
#define CALLCOST_RENDER_SITE_ROWS_H

#include "report/report.h"

/* Each text is one line, and may be empty. */
struct site_row {
    double count;
    char *syscall; /* "openat, ENOENT" */
    char *where;   /* "app/plugins.py:31 in find, by importlib" */
    char *paths;   /* "conf/app.yml", or "1,204 in 9 folders" */
    bool is_own;   /* the frame is in the user's code */
};

/* struct site_row *, the largest first. */
GPtrArray *site_rows(const struct result *result);

#endif
