/* Which of a runtime's code works for the runtime itself, and not for the call. */
#ifndef CALLCOST_CATALOG_RUNTIME_CODE_H
#define CALLCOST_CATALOG_RUNTIME_CODE_H

#include <glib.h>
#include <stdbool.h>

/* Each pattern may be NULL. It is matched against a system call's name ("futex wake" for a wake-up)
 * and, a line for each from the innermost, its frames as FUNCTION@OBJECT, with ? for what is
 * unknown. */
struct runtime_code {
    GRegex *collector;  /* and compiler */
    GRegex *scheduler;  /* it has work only where there are several threads */
    GRegex *event_loop; /* its waiting, which within a call that awaits is the call's */
    bool first_threads; /* all threads that it has before the setup runs are its own */
    GRegex *finalizers; /* but for this code, which they run for the program */
};

#endif
