/* What becomes of the rows that were measured in a copy of the project. */
#ifndef CALLCOST_VERSUS_ROWS_H
#define CALLCOST_VERSUS_ROWS_H

#include "catalog/probe.h"
#include "versus/copy.h"

/* A probe under a condition. */
struct twin {
    struct probe *probe;
    const struct probe *plain;
    struct copy *copy;      /* that it runs in; or NULL */
    const char *taken_pins; /* a file of the working tree that it was built with; or NULL */
    GPtrArray *shared_data; /* char *: those that it uses, although git ignores them */
};

/* Skips a row that was seen to use the working tree's files, and says what a revision had in place
 * of its own. */
void rows_review(struct result *row, const struct twin *twin);

/* Gives it the plain row's texts, and names the copy's files as the working tree's. */
void rows_name_as_in_tree(struct result *row, const struct twin *twin);

/* A probe that fails at a revision and is marked as new stays so if it runs in a copy of the
 * working tree. Any other that fails in a copy can't be compared. The rows of the working tree's
 * copy stay only where its counts are not the plain row's. */
void rows_settle(struct report *report);

#endif
