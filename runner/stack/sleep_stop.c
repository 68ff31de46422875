#ifdef CALLCOST_LINUX

#include "stack/sleep_stop.h"

#include "stack/go/pclntab.h"

static struct sleep_stop where_possible(struct sleep_stop stop)
{
#ifndef __x86_64__
    stop.address = 0;
#endif
    return stop;
}

/* A function whose stack has to grow begins again, so the stop is where it has got its frame. */
struct sleep_stop sleep_stop_of_go(const struct loaded *program)
{
    uint64_t size = 0, address = pclntab_past_prologue(program->object, "time.Sleep", &size);
    return where_possible((struct sleep_stop){.is_needed = address != 0,
                                              .is_go = true,
                                              .address = address ? program->bias + address : 0,
                                              .frame_size = size});
}

/* Node asks for the loop's time whenever it starts a timer. */
struct sleep_stop sleep_stop_of_node(const struct loaded *libuv)
{
    uint64_t address = loaded_symbol(libuv, "uv_now");
    return where_possible((struct sleep_stop){.is_needed = address != 0, .address = address});
}

/* Node's own modules start timers too, as for a socket that may fall silent. */
bool sleep_stop_is_sleep(const struct sleep_stop *stop, const struct stack *stack)
{
    const char *called = NULL;
    for (size_t i = 0; !stop->is_go && i < stack->whole_depth; i++) {
        const struct source_line *line = stack->whole[i]->source;
        if (line && line->author != AUTHOR_STANDARD && line->author != AUTHOR_RUNTIME)
            return called && g_str_has_prefix(called, "node:timers");
        called = line && line->file ? line->file : called;
    }
    return stop->is_go;
}

#endif
