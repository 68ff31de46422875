/* Gives each of a command's several runs the same standard input. A file is rewound. A pipe or a
 * stream socket is recorded as far as a run reads it, and no further. For a terminal, which can't
 * say the same twice, each run has an empty input. */
#ifndef CALLCOST_TRACE_REPLAY_H
#define CALLCOST_TRACE_REPLAY_H

#include "base/error.h"

struct replay;

/* Fails with EXIT_USAGE for an input of any other kind. */
struct replay *replay_new(GError **error);
/* Accepts NULL. */
void replay_free(struct replay *replay);

/* Returns the descriptor for a run to read from, or -1. It may start a thread, which has the
 * caller's signal mask. Until replay_end(), a child that doesn't exec keeps the input from ending.
 */
int replay_begin(struct replay *replay, GError **error);
void replay_end(struct replay *replay);

#endif
