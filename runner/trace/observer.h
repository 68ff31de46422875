/* Watches one process and all that it starts, and emits their events. */
#ifndef CALLCOST_TRACE_OBSERVER_H
#define CALLCOST_TRACE_OBSERVER_H

#include "base/error.h"
#include "trace/event.h"

enum observer_kind {
    OBSERVER_NONE,
    OBSERVER_PTRACE,
    OBSERVER_SECCOMP, /* entries only: no results, no stacks, no steps, and it can't hide the vDSO
                       */
};

struct observer;

/* Make it before the process, which calls observer_before_exec(). */
struct observer *observer_new(enum observer_kind kind, bool hide_vdso, GError **error);
/* For a user's command, always by ptrace: it is heard from its start, and its descendants may
 * outlive the runner. */
struct observer *observer_new_for_command(event_listener *listener, void *data, GError **error);
/* False where the observer is refused, as observer_attach() will say. */
bool observer_before_exec(const struct observer *observer);
/* Lets the child go on to its exec. Fails where the system refuses this way of watching. */
bool observer_attach(struct observer *observer, pid_t pid, GError **error);
/* Accepts NULL. End the process first. */
void observer_free(struct observer *observer);

/* In place of observer_attach(), for a running process with its threads and descendants. It stops
 * none of them. Fails with the remedy. These and the next are only on Linux. */
bool observer_join(struct observer *observer, pid_t pid, GError **error);
/* Joins those that were missed. */
void observer_gather(struct observer *observer);
/* Why a descendant could not be joined; or NULL. */
const char *observer_refusal(const struct observer *observer);
/* Like observer_listen(), for threads that may be in the middle of a call, or for samples. */
void observer_begin(struct observer *observer, event_listener *listener, void *data, bool samples);
/* Emits the time of the sampled sleeps so far. */
void observer_flush(struct observer *observer);
/* Emits the end of every thread, and then nothing more. Returns how often it has sampled. */
double observer_end(struct observer *observer);
/* Serves until the tracer can leave without changing a result, however long that takes. */
void observer_await_repairs(struct observer *observer);
/* Whether any of its processes has run exec. */
bool observer_saw_exec(const struct observer *observer);

/* The process makes progress only if observer_serve() is called whenever this is readable. */
int observer_fd(const struct observer *observer);
void observer_serve(struct observer *observer);

/* From now on, events go to the listener. With NULL, the process runs at full speed. */
void observer_listen(struct observer *observer, event_listener *listener, void *data);
/* Lets one thread run at full speed and without events. 0 ends that. */
void observer_overlook(struct observer *observer, pid_t thread);
/* From the end of its system call on, the thread gives a step for each instruction. 0 ends that. */
void observer_step(struct observer *observer, pid_t thread);

/* For a listener, at an entry: the thread stays stopped there, and the others are served, for as
 * long as `keeps_holding` says so of the listener's data. */
void observer_hold(struct observer *observer, pid_t thread, bool (*keeps_holding)(void *data));

/* For a listener, of the thread whose event it has: that gives an event at each of these addresses,
 * until it is overlooked, runs exec, or gets another listener. False, with errno, where the kernel
 * refuses. A thread that has breakpoints keeps those. */
bool observer_break_at(struct observer *observer, pid_t thread, const uint64_t *addresses,
                       size_t count);
/* A number that stays the same as long as the thread has missed none of them; 0 without any. */
unsigned observer_breakpoints(const struct observer *observer, pid_t thread);

/* How many threads there are, in all of the processes. */
unsigned observer_threads(const struct observer *observer);
/* Has observer_is_quiet() pass over the threads that exist now, and returns their ids (pid_t). */
GArray *observer_set_threads_aside(struct observer *observer);
/* Whether every thread but that one sleeps in a system call, and so has no work in hand. */
bool observer_is_quiet(struct observer *observer, pid_t thread);
/* How long its threads have waited for a CPU so far, where the kernel says. */
double observer_waited_ns(struct observer *observer);

/* While on, a vDSO that is to be hidden is also hidden from the programs of its descendants. */
void observer_hide_vdso_below(struct observer *observer, bool on);
/* Whether the program was started without a vDSO. */
bool observer_hid_vdso(const struct observer *observer);

/* The wait status of a command's first process if it has ended or stopped since. */
bool observer_take_root_status(struct observer *observer, int *status);

/* Lets the process run on unwatched. A command's survivors are only made ready for that, and go
 * when the thread that traces them ends. */
void observer_detach(struct observer *observer);

#endif
