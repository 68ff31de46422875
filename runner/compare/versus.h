/* What the conditions of --versus changed, within one report. */
#ifndef CALLCOST_COMPARE_VERSUS_H
#define CALLCOST_COMPARE_VERSUS_H

#include "compare/compare.h"

/* The condition of a row that ran in a copy of the working tree. It is there where the place alone
 * changes a count, and is then what a revision's counts are held against. */
#define VERSUS_COPY "copy"
/* The code of a warning: nothing of the revision was compared. */
#define VERSUS_UNUSED_COPY "unused-revision"
/* Likewise: a command in a copy lacked a file, and so may have left out what changed. */
#define VERSUS_MISSED_FILE "missing-ignored-file"
/* Likewise: the revision pins other dependencies than it ran with. */
#define VERSUS_SAME_DEPENDENCIES "same-dependencies"

/* A row under a condition, with its plain row. The change is from a revision to the working tree,
 * and otherwise from the plain row to the condition. */
struct contrast {
    const struct result *row, *plain;
    const char *revision; /* or NULL */
    const struct result *before, *after;
    GPtrArray *changes; /* struct change * */
    GPtrArray *noise;   /* likewise: the other counts that differ, of which none is gated */
    struct ratio time;  /* after over before; NAN where unknown */
};

/* struct contrast *, in the report's order. They point into it. */
GPtrArray *contrasts_of(const struct report *report);
/* Only those of one plain row. */
GPtrArray *contrasts_with(const struct report *report, const struct result *only);

/* Whether no count differs at all. Fractions may differ by too little to be a change or noise. */
bool contrast_has_equal_counts(const struct contrast *contrast);

/* Whether it is from one copy to the other, and the place alone changed a count. */
bool contrast_is_of_copies(const struct contrast *contrast);

/* What the comparison misses: a call's count that is higher in the working tree than in its copy,
 * or what one of the warnings above tells; or NULL. The caller frees it. */
char *contrast_blind_spot(const struct contrast *contrast);

/* struct change *: those of counts and verdicts, each said once and by its most exact name. */
GPtrArray *versus_changes(const struct result *before, const struct result *after);

#endif
