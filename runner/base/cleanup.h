/* Leaves nothing behind: registered actions run at exit, and when a signal ends the program. */
#ifndef CALLCOST_BASE_CLEANUP_H
#define CALLCOST_BASE_CLEANUP_H

/* Installs the signal handlers. Call it first. */
void cleanup_init(void);

/* In a new child: puts the signals back as they were when the program started. */
void cleanup_restore_signals(void);

/* While any action is registered, a fatal signal waits for the next cleanup_if_interrupted() or
 * cleanup_remove(), so code that waits must call the former often. Register before creating the
 * thing to be removed. Actions run latest first. */
void cleanup_add(void (*action)(void *data), void *data);
void cleanup_remove(void (*action)(void *data), void *data);

/* Holds fatal signals back while something is made that can be added only afterwards, such as a
 * child. cleanup_add() takes over from there; without it, cleanup_release() ends the hold. */
void cleanup_hold(void);
void cleanup_release(void);

/* If a fatal signal came, runs the actions and dies of it. */
void cleanup_if_interrupted(void);

/* Runs the actions and dies of that signal, even one that is ignored or blocked. */
_Noreturn void cleanup_die_of(int number);

/* Runs the actions now, so that signals act at once again: for code that may block for long. */
void cleanup_run_now(void);

/* How often the program was continued after a stop (Ctrl-Z), which spoils any time taken across. */
unsigned cleanup_stops_seen(void);

#endif
