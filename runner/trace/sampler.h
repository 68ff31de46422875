/* Looks at an observer's threads at random moments, and emits EVENT_SAMPLE for what each was doing.
 *
 * A thread that has run since the last look is interrupted, and the repair hides that. One that is
 * found asleep in a system call is then left alone until the end of that call stops it, so idle
 * threads cost nothing. */
#ifndef CALLCOST_TRACE_SAMPLER_H
#define CALLCOST_TRACE_SAMPLER_H

#include "trace/backend.h"

struct sampler *sampler_new(void);
/* Accepts NULL. */
void sampler_free(struct sampler *sampler);

/* Takes a look if one is due, for which a SIGCHLD comes. Serve the waiting stops first. */
void sampler_keep_time(struct observer *observer);
/* Whether a thread of the latest look has yet to stop. */
bool sampler_awaits_stops(const struct sampler *sampler);

/* At each stop, while the registers are still the program's. */
void sampler_at_stop(struct task *task, int status);
/* At the end of the call that it sleeps in, or when a signal or its own end takes it out of that.
 */
void sampler_wake(struct task *task);
/* Emits the time of the sleeps that go on, up to the latest look. */
void sampler_flush(struct observer *observer);

#endif
