/* How the sites of a whole command are listed: --by, --sort and --top. */
#ifndef CALLCOST_RENDER_LISTING_H
#define CALLCOST_RENDER_LISTING_H

#include "report/cost.h"

enum list_by {
    LIST_LINES,
    LIST_FUNCTIONS,
    LIST_PACKAGES,
    LIST_PROGRAMS,
    LIST_PATHS,
    LIST_SYSCALLS
};

/* Zeroed, it is the default. */
struct listing {
    enum list_by by;
    enum unit sort;
    bool is_sort_given;
    unsigned top; /* 0 for as many rows as suit the medium */
};

/* Each word is NULL where it wasn't given. */
bool listing_parse(struct listing *listing, const char *by, const char *sort, unsigned top,
                   GError **error);

/* The unit that was asked for, or the other where the result lacks that one. */
enum unit listing_unit(const struct listing *listing, const struct result *result);

#endif
