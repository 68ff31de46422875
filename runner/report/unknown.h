/* Why a part of a result is null: a code for programs, and its words for people. */
#ifndef CALLCOST_REPORT_UNKNOWN_H
#define CALLCOST_REPORT_UNKNOWN_H

#include <stdbool.h>

/* Those marked ... take a detail. */
enum why {
    WHY_OTHER, /* ... */
    /* Nobody asked for it. */
    WHY_NO_TIME,
    WHY_NO_COUNT,
    WHY_NO_STACKS,
    WHY_NO_ROUNDS,
    WHY_ONLY_TIMED,
    WHY_SAMPLED,
    WHY_IN_PROCESS,
    WHY_REMOTE_ONLY_TIMES,
    WHY_TIME_NOT_NEEDED,
    WHY_COUNT_NOT_NEEDED,
    WHY_DETAIL_NOT_NEEDED,
    /* The machine doesn't show it. */
    WHY_NO_TRACER, /* ... */
    WHY_WRAPPER,   /* ... */
    WHY_NO_PROC,
    WHY_UNREADABLE,
    WHY_UNREADABLE_PROCESS,
    WHY_REMOTE,
    WHY_NO_PMU,
    WHY_PMU_CLOSED,
    WHY_PMU_BUSY,
    WHY_NO_ACCOUNT,
    WHY_TOO_LITTLE_CPU_TIME,
    /* The call or the command doesn't. */
    WHY_MAYBE_RUNTIMES, /* ... */
    WHY_UNFINISHED,     /* ... */
    WHY_WITH_BEFORE,
    WHY_SLEEP_WITH_BEFORE,
    WHY_LATER_WITH_BEFORE,
    WHY_NO_FORK,
    WHY_BAD_END,
    WHY_FUNCTION,
    WHY_TRIAL_FAILED, /* ... */
    WHYS
};

/* In JSON, a member of `unknown` and one of `unknown_codes`. */
struct unknown {
    char *part, *text;
    enum why why;
};

/* "no-time" */
const char *why_code(enum why why);
/* The whole text, or what precedes its detail. */
const char *why_words(enum why why);
/* Three share the code "no-tracer", which stored reports have. Their text tells which it is. */
enum why why_untraced(const char *text);
/* Whether options or rules left the part out, so that nothing stood in its way. */
bool why_is_unasked(enum why why);
/* Whether rules did. */
bool why_is_unneeded(enum why why);

#endif
