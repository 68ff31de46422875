/* A command and its twins while they are measured, and what the end of a run means for them. */
#ifndef CALLCOST_MEASURE_COMMAND_SET_H
#define CALLCOST_MEASURE_COMMAND_SET_H

#include "measure/command.h"
#include "trace/launch.h"

/* A command, or the same under a condition, while it is measured. */
struct command_row {
    struct result *result;
    struct command_launch launch;
    GArray *wall, *cpu; /* double: one for each timed run */
    /* What its time is held against in place of the plain one, where that works; or NULL. */
    const struct command_row *stand_in;
};

struct command_set {
    const struct command_plan *plan;
    struct command_row *rows;
    size_t count;
    bool is_interrupted;
};

bool command_is_running(const struct command_row *row);
void command_note_end(struct command_set *set, const struct command_end *end);
/* Returns whether the run went to its end, and that was a good one. */
bool command_judge_end(struct command_set *set, struct command_row *row, const char *who,
                       const struct command_end *end);
/* Only the plain one's fault is the caller's. */
bool command_give_up(const struct command_set *set, struct command_row *row, GError *problem,
                     GError **error);
/* In any fixed order, what one run leaves behind would favour the same one in every round. */
size_t *commands_shuffled(size_t count);

#endif
