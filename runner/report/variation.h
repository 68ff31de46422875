/* Why a count may be another in the next run. */
#ifndef CALLCOST_REPORT_VARIATION_H
#define CALLCOST_REPORT_VARIATION_H

#include <stdbool.h>
#include <stddef.h>

enum { MOST_VARYING_NAMES = 2000 };

/* From BY_TIME on, a count is unsteady. A sum varies as the last of its parts in this order. */
enum variation {
    EVEN,
    BY_CHANCE,
    BY_TIME,  /* the system call comes as time passes */
    BY_TREND, /* its rate kept changing */
    BY_RACE,  /* between threads */
    VARIATIONS
};

struct varying {
    const char *name; /* interned */
    enum variation by;
    double most; /* in a race, the highest rate that was seen; otherwise NAN */
};

/* The names that are not even. Zeroed, it is empty. */
struct variations {
    struct varying *entries;
    size_t count;
    bool is_inferred; /* by the reader, so it is not written back */
};

void variations_add(struct variations *variations, struct varying varying);
/* Or NULL. */
const struct varying *variations_find(const struct variations *variations, const char *name);
void variations_clear(struct variations *variations);

/* "even", "chance", "time", "trend" or "race". */
const char *variation_name(enum variation variation);

#endif
