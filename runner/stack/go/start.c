#ifdef CALLCOST_LINUX

#include "stack/go/start.h"

/* runtime.g grows with each release, but gopc, ancestors and startpc have adjoined since Go 1.11.
 */
enum { G_WORDS = 64, GOPC_BEFORE_STARTPC = 2 };

/* Assembly, which makes the system calls, need not keep it in its register on x86-64. */
static uint64_t current_g(struct stopped *stopped)
{
#ifdef __aarch64__
    return stopped->registers[28];
#else
    return stopped_word(stopped, stopped->thread_pointer - sizeof(uint64_t));
#endif
}

const struct frame *go_start(struct code_map *map, struct stopped *stopped,
                             const struct stack *stack)
{
    uint64_t g[G_WORDS], sp = stopped->registers[STACK_POINTER];
    size_t depth = stack->whole_depth;
    if (depth < 2 || g_strcmp0(stack->whole[depth - 1]->function, "runtime.goexit") != 0 ||
        !stopped_copy(stopped, current_g(stopped), g, sizeof g) || sp < g[0] || sp >= g[1])
        return NULL;
    const struct frame *first = stack->whole[depth - 2];
    uint64_t bias = 0;
    if (!first->file || !code_map_bias(map, first->file, &bias))
        return NULL;
    for (size_t i = GOPC_BEFORE_STARTPC; i < G_WORDS; i++) {
        if (g[i] != bias + first->function_start)
            continue;
        const struct known_frame *known =
            code_map_frame(map, g[i - GOPC_BEFORE_STARTPC] - 1, false);
        return known->frame.file == first->file && !g[i - 1] ? &known->frame : NULL;
    }
    return NULL;
}

#endif
