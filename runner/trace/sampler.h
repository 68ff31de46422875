/* Looks at an observer's threads at random moments, and emits EVENT_SAMPLE for what each was doing.
 *
 * A thread that is running is interrupted, and the repair hides that. One that sleeps where it has
 * been stopped before is read as it is. Any other sleeper is stopped once, as is one that sleeps
 * long, and is then left alone until the end of its call stops it, so idle threads cost nothing.
 * A sleep that an earlier tracer interrupted is shown as restart_syscall. */
#ifndef CALLCOST_TRACE_SAMPLER_H
#define CALLCOST_TRACE_SAMPLER_H

#include "trace/backend.h"

/* These two set and clear observer->sampler. The second accepts an observer without one. */
void sampler_begin(struct observer *observer);
void sampler_end(struct observer *observer);

/* For each task that comes and goes, whether or not its observer samples. */
void sampler_add(struct task *task);
void sampler_remove(struct task *task);

/* Takes a look if one is due, for which a SIGCHLD comes. Serve the waiting stops first. */
void sampler_keep_time(struct observer *observer);
/* Whether a thread of the latest look has yet to stop. */
bool sampler_awaits_stops(const struct sampler *sampler);
/* Gives the ids of the threads that are not idle, up to `most`, and returns how many there are. */
size_t sampler_list_awake(const struct sampler *sampler, pid_t *ids, size_t most);

/* At each stop, while the registers are still the program's. */
void sampler_at_stop(struct task *task, int status);
/* At the end of the call that it sleeps in, or when a signal or its own end takes it out of that.
 */
void sampler_wake(struct task *task);
/* Before the end of the thread, or of watching it. */
void sampler_settle(struct task *task);
/* Emits the time of the sleeps that go on, up to the latest look. */
void sampler_flush(struct observer *observer);

#endif
