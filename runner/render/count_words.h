/* Counts of system calls in words. A count stands before its name, a comma parts two names, and
 * failures follow their name in brackets. Each `char *` is the caller's to free. */
#ifndef CALLCOST_RENDER_COUNT_WORDS_H
#define CALLCOST_RENDER_COUNT_WORDS_H

#include "report/figure.h"
#include "report/report.h"

/* "1/4096 write", "2 read, 1 close"; `calls` is how many were watched. */
char *tally_words(const struct tally *tally, double calls);
/* The same of the most frequent three, "and 2 more". */
char *few_counts_words(const struct tally *tally, double calls);
/* "total 3 (elsewhere: 1 statx, 1 write)"; NULL where it is no more than the call's own. */
char *total_words(const struct syscalls *syscalls);
/* The call's own, with the sum and the failures: "0", "3 = 2 read, 1 close", "3 openat (ENOENT)".
 */
char *syscalls_words(const struct syscalls *syscalls);

/* All that a call is known to cause: its total, or else what was seen of that, or else its own. */
struct caused {
    double per_call, calls;
    const struct tally *by_name;
    bool is_least; /* more may have gone unseen */
};
/* Of a result that was counted. */
struct caused caused_by(const struct result *result);
/* The path that this amounts to. */
enum path caused_path(const struct result *result);
/* "3", "1/4096", "12+". From about one on, the count is whole. */
struct figure caused_figure(struct caused caused);
/* As many names as fit `width` columns, with rounded counts, then "and 2 more". */
char *caused_words(struct caused caused, unsigned width);

#endif
