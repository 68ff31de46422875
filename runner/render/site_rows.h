/* A command's sites as the rows of a table: one for each line, function, package or the like. */
#ifndef CALLCOST_RENDER_SITE_ROWS_H
#define CALLCOST_RENDER_SITE_ROWS_H

#include "render/listing.h"

/* Each text is one line, and may be empty. */
struct site_row {
    struct cost cost;
    char *syscall; /* "openat, ENOENT"; or of several, "openat, read and 3 more" */
    char *where;   /* "app/plugins.py:31 in find", or what else it is listed by */
    char *paths;   /* of a line: "conf/app.yml", or "1,204 in 9 folders" */
    char *callee;  /* of a line: "importlib" */
    bool is_own;   /* it is in the user's code */
};

struct site_rows {
    GPtrArray *rows; /* struct site_row *, the costliest first */
    struct cost rest;
    guint rest_rows; /* how many more there would be */
};

/* About `most` rows, and exactly where the listing has a `top`. Unreference `rows` afterwards. */
struct site_rows site_rows(const struct result *result, const struct listing *listing, guint most);

/* The line that they share, as in a row. The caller frees it. */
char *where_words(const GPtrArray *sites, bool names_program);

#endif
