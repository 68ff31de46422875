/* Tells, call by call, which system calls a program could have done without. What is worth a
 * finding is decided later, in waste.h. */
#ifndef CALLCOST_COUNT_AVOIDABLE_H
#define CALLCOST_COUNT_AVOIDABLE_H

#include "count/window.h"
#include "trace/event.h"

enum { TINY_BYTES = 128, BUFFER_BYTES = 4096 };

/* Small transfers in a row on one descriptor. */
struct stream {
    const struct file *file;
    uint64_t descriptor, at_call;
    bool writes;
    int64_t buffered;
};

/* Misses in a row for one name. */
struct search {
    struct raw_site *site;
    const struct file *first, *hit;
    double misses;
    bool changed_folder, passed_hit;
};

/* A thread's recent past. Zeroed, it has none. */
struct history {
    uint64_t calls;
    struct stream streams[4];
    struct search search, fruitless; /* the one in progress, and the last that found nothing */
    struct {
        const char *name;
        int64_t value;
    } constants[12];
};

/* What a process has been told about files. */
struct answers;

struct answers *answers_new(void);
void answers_free(struct answers *answers);

/* Adds to `avoidable` of the call's site or of an earlier one, and to the call's uses. */
void avoidable_see(struct history *history, struct answers *answers,
                   const struct pending_call *call, const struct event *result);
void avoidable_end(struct history *history);

#endif
