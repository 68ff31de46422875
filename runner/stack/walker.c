#ifdef CALLCOST_LINUX

#include "stack/walker.h"

#include "stack/go/unwind.h"
#include "stack/node/pool.h"

static const struct reader *reader_at(const struct walk *walk, guint index)
{
    const GArray *readers = walk->map->readers;
    return index < readers->len ? &g_array_index(readers, struct reader, index) : NULL;
}

static enum step_result step_by_reader(struct walk *walk, struct stopped *stopped,
                                       const struct frame *native)
{
    enum step_result result = STEP_NATIVE;
    const struct reader *reader = NULL;
    for (guint i = 0; (reader = reader_at(walk, i)); i++)
        if (result == STEP_NATIVE && reader->state && reader->language->step)
            result = reader->language->step(reader->state, stopped, native, walk);
    walk->left_native |= result != STEP_NATIVE;
    return result;
}

/* The frame is the last of the stack so far. */
static enum step_result step_by_rule(const struct known_frame *known, struct stack *so_far,
                                     struct stopped *stopped)
{
    const struct cfi_rule *rule = &known->rule;
    so_far->in_handler = rule->kind == CFI_SIGNAL;
    so_far->on_goroutine |= known->is_go;
    if (known->is_go ? go_is_outermost(so_far)
                     : rule->kind == CFI_SIGNAL || rule->kind == CFI_OUTERMOST)
        return STEP_OUTERMOST;
    bool stepped = known->is_go ? go_step(so_far, rule, stopped)
                                : rule->kind == CFI_CALLED && cfi_step(rule, stopped);
    return stepped ? STEP_TO_CALLER : STEP_LOST;
}

/* The address is that of the next instruction, which may belong to another line. */
static const struct known_frame *frame_of(const struct walk *walk, const struct stopped *stopped,
                                          bool is_innermost)
{
    return code_map_frame(walk->map, stopped->pc - 1, is_innermost);
}

static struct stack walk_native(struct walk *walk, struct stopped stopped)
{
    struct stack stack = {.frames = walk->native};
    enum step_result result = STEP_TO_CALLER;
    while (result == STEP_TO_CALLER && stopped.pc && stack.depth < STACK_MOST_NATIVE) {
        const struct known_frame *known = frame_of(walk, &stopped, stack.depth == 0);
        stack.frames[stack.depth++] = &known->frame;
        result = known->is_inferred ? STEP_LOST : step_by_rule(known, &stack, &stopped);
    }
    stack.is_cut = result != STEP_OUTERMOST && stopped.pc;
    return stack;
}

/* Returns what it has walked as a native stack, which holds unless it has left that. */
static struct stack walk_whole(struct walk *walk, struct stopped stopped)
{
    struct frames *walked = &walk->walked;
    struct stack stack = {.frames = walked->frames};
    enum step_result result = STEP_TO_CALLER;
    bool was_inferred = false;
    /* A reader's step may add no frame, so steps have a limit of their own. */
    for (int steps = 0; result == STEP_TO_CALLER && stopped.pc && steps < 4 * STACK_MOST_FRAMES;
         steps++) {
        const struct known_frame *known = frame_of(walk, &stopped, steps == 0);
        if (was_inferred && !known->follows_call)
            break;
        was_inferred = known->is_inferred;
        if (walk->map->pool)
            pool_see_frame(walk->map->pool, &stopped, walk);
        result = step_by_reader(walk, &stopped, &known->frame);
        if (result != STEP_NATIVE)
            continue;
        if (!walk_add(walk, &known->frame))
            break;
        stack.depth = walked->count;
        walk->left_native |= known->is_inferred;
        if (!walk->why_no_lines || (!known->frame.file && known->why_partial))
            walk->why_no_lines = known->why_partial;
        result = step_by_rule(known, &stack, &stopped);
        walked->ends[walked->count - 1] = stopped.registers[STACK_POINTER];
    }
    stack.is_cut = result != STEP_OUTERMOST && stopped.pc;
    return stack;
}

static bool is_runtimes(const struct walk *walk, const struct frame *frame)
{
    const struct reader *reader = NULL;
    for (guint i = 0; (reader = reader_at(walk, i)); i++)
        if (reader->runtime.object == frame->file)
            return !frame->function ||
                   g_strcmp0(frame->function, reader->language->kept_function) != 0;
    return false;
}

/* Between a language's frames, the runtime's own say nothing, and differ as it warms up. So do
 * those of an interpreter that lead from a line to the one that makes the system call. */
static size_t merge(struct walk *walk)
{
    const struct frames *walked = &walk->walked, *placed = &walk->placed;
    bool hides_runtime = false;
    size_t depth = 0;
    for (size_t w = 0, p = 0; w < walked->count || p < placed->count;) {
        bool is_placed = p < placed->count &&
                         (w == walked->count || (w > 0 && placed->ends[p] < walked->ends[w]));
        const struct frame *frame = is_placed ? placed->frames[p++] : walked->frames[w++];
        bool of_runtime = is_runtimes(walk, frame);
        if (!frame->source && (!frame->file || (of_runtime && hides_runtime)))
            continue;
        hides_runtime |= frame->source || (of_runtime && placed->count > 0);
        if (depth == STACK_MOST_FRAMES) {
            walk_explain_depth(walk);
            break;
        }
        walk->whole[depth++] = frame;
    }
    return depth;
}

struct stack walk_stack(struct walk *walk, struct code_map *map, const struct stopped *stopped)
{
    walk->map = map;
    walk->walked.count = walk->placed.count = 0;
    walk->left_native = walk->runs_job = false;
    walk->job = walk->completions = 0;
    walk->why_partial = walk->why_no_lines = NULL;
    struct stack stack = walk_whole(walk, *stopped);
    walk->stack_pointer = stopped->registers[STACK_POINTER];
    walk->is_lost = stack.is_cut;
    bool in_handler = stack.in_handler; /* and so not the doing of the line that was interrupted */
    if (walk->left_native || walk->walked.count > STACK_MOST_NATIVE)
        stack = walk_native(walk, *stopped);
    const struct reader *reader = NULL;
    for (guint i = 0; (reader = reader_at(walk, i)); i++) {
        struct stopped innermost = *stopped;
        if (reader->state && reader->language->list && !in_handler)
            reader->language->list(reader->state, &innermost, walk);
        walk_explain(walk, reader->why_not);
    }
    if (map->readers->len == 0 && !stack.on_goroutine && stack.depth > 0 &&
        !stack.frames[stack.depth - 1]->object)
        walk_explain(walk, "a stack ends where code was made at run time, by an unknown runtime");
    stack.whole = walk->whole;
    stack.whole_depth = merge(walk);
    stack.why_partial = walk->why_partial ? walk->why_partial : walk->why_no_lines;
    return stack;
}

#endif
