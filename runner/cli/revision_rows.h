/* What becomes of the rows that were measured in a copy of the project. */
#ifndef CALLCOST_CLI_REVISION_ROWS_H
#define CALLCOST_CLI_REVISION_ROWS_H

#include "compile/project_copy.h"
#include "report/report.h"

/* Names the copy's files as the plain row does, whose project may be NULL for the current folder.
 * Skips a row that was seen to run code of the working tree. */
void revision_row_bring_home(struct result *row, const struct project_copy *copy,
                             const char *project);

/* A probe that fails at a revision and is marked as new stays so if it runs in a copy of the
 * working tree. Any other that fails there can't be compared. The rows of that copy stay only where
 * their counts are needed. */
void revision_rows_settle(struct report *report, const char *why_no_copy);

/* Gives up a row that would be held against an install from before the edit of that source. */
void revision_row_skip_stale(struct result *row, const char *source);

/* Where the plain row ran an install, its sites name none of the project's lines. It takes those of
 * this row, which ran in a copy of the working tree, if their counts are the same. */
void revision_row_lend_sites(struct result *row, struct report *report);

#endif
