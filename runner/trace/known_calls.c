#include "trace/known_calls.h"

static struct known_call at_place(pid_t thread, const struct tracee_state *state)
{
    return (struct known_call){.thread = thread,
                               .instruction_pointer = state->instruction_pointer,
                               .stack_pointer = state->stack_pointer,
                               .arch = state->entry.arch,
                               .number = state->entry.number};
}

/* Further registers are seldom arguments, and hold whatever the code left there. */
static struct known_call with_arguments(struct known_call call, const struct tracee_state *state)
{
    const uint64_t *arguments = state->entry.arguments;
    call.arguments = ((arguments[0] * 8191 + arguments[1]) * 8191 + arguments[2]) << 1 | 1;
    return call;
}

static struct known_call *slot_for(struct known_calls *known, struct known_call call)
{
    uint64_t hash =
        call.instruction_pointer + call.stack_pointer + call.arguments + (uint64_t)call.thread;
    return &known->slots[hash % KNOWN_CALLS];
}

static struct known_call *find(struct known_calls *known, struct known_call call)
{
    struct known_call *slot = slot_for(known, call);
    bool is_it = slot->thread == call.thread && slot->arguments == call.arguments &&
                 slot->instruction_pointer == call.instruction_pointer &&
                 slot->stack_pointer == call.stack_pointer;
    return is_it ? slot : NULL;
}

/* Returns whether it is shared. */
static bool add(struct known_calls *known, struct known_call call)
{
    const struct known_call *former = find(known, call);
    call.is_shared = former && (former->is_shared || former->number != call.number);
    *slot_for(known, call) = call;
    return call.is_shared;
}

void known_calls_add(struct known_calls *known, pid_t thread, const struct tracee_state *state)
{
    struct known_call call = at_place(thread, state), exact = with_arguments(call, state);
    if (add(known, call) && slot_for(known, exact) != slot_for(known, call))
        add(known, exact);
}

bool known_calls_fill_arch(struct known_calls *known, pid_t thread, struct tracee_state *state)
{
    const struct known_call *call = find(known, at_place(thread, state));
    if (call)
        state->entry.arch = call->arch;
    return call != NULL;
}

bool known_calls_fill_number(struct known_calls *known, pid_t thread, struct tracee_state *state)
{
    const struct known_call *call = find(known, at_place(thread, state));
    if (call && call->is_shared)
        call = find(known, with_arguments(*call, state));
    if (!call || call->is_shared)
        return false;
    state->entry.number = call->number;
    return true;
}
