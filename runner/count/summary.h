/* A finished watch as the parts of a result. */
#ifndef CALLCOST_COUNT_SUMMARY_H
#define CALLCOST_COUNT_SUMMARY_H

#include "count/ledger.h"

/* All that was seen of one call. Its windows have been attributed. */
struct watch {
    struct window *first_call;
    GPtrArray *windows;       /* struct window * */
    struct tally timed;       /* the names that time drives */
    bool was_cut_short;       /* of the calls that its effort asks for */
    bool changed;             /* the calls had been quieter before these windows */
    const char *unfinished;   /* why some of the calls' work was not seen, or NULL */
    bool may_hold_slow_ticks; /* of a timer whose period is too long for the control */
};

#define WINDOWS(watch) (struct window *const *)(watch)->windows->pdata, (watch)->windows->len

/* Sets the result's `syscalls`, or says why they are unknown, and adds their warnings. The two
 * reasons are NULL where nothing stood in the way. */
void summarize(const struct watch *watch, const char *why_no_results, const char *why_no_stacks,
               struct result *result);

/* Says, once, that a watch had only so many calls. */
void warn_of_few_calls(struct result *result, double calls);

#endif
