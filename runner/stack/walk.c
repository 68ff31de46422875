#ifdef CALLCOST_LINUX

#include "stack/walk.h"

#include "base/intern.h"

#include <glib.h>

struct walk *walk_new(void)
{
    return g_new0(struct walk, 1);
}

void walk_free(struct walk *walk)
{
    g_free(walk);
}

void walk_explain(struct walk *walk, const char *why_partial)
{
    if (!walk->why_partial && why_partial)
        walk->why_partial = intern(why_partial);
}

bool walk_is_empty(const struct walk *walk)
{
    return walk->walked.count == 0;
}

bool walk_is_lost(const struct walk *walk)
{
    return walk->is_lost;
}

void walk_explain_depth(struct walk *walk)
{
    char why[80];
    g_snprintf(why, sizeof why, "only the innermost %d frames of a stack are read",
               STACK_MOST_FRAMES);
    walk_explain(walk, why);
}

static bool append(struct walk *walk, struct frames *to, const struct frame *frame, uint64_t end)
{
    if (to->count == STACK_MOST_FRAMES) {
        walk_explain_depth(walk);
        return false;
    }
    to->frames[to->count] = frame;
    to->ends[to->count++] = end;
    return true;
}

bool walk_add(struct walk *walk, const struct frame *frame)
{
    return append(walk, &walk->walked, frame, 0);
}

bool walk_place(struct walk *walk, const struct frame *frame, uint64_t on_stack)
{
    return append(walk, &walk->placed, frame, on_stack);
}

void walk_drop_from(struct walk *walk, uint64_t on_stack)
{
    struct frames *walked = &walk->walked;
    while (walked->count > 1 && walked->ends[walked->count - 1] > on_stack)
        walked->count--;
}

bool walk_may_hold(const struct walk *walk, uint64_t on_stack)
{
    const struct frames *walked = &walk->walked;
    return on_stack >= walk->stack_pointer &&
           (walk->is_lost || (walked->count > 0 && on_stack < walked->ends[walked->count - 1]));
}

bool walk_may_be_in(const struct walk *walk, const struct object *object)
{
    for (size_t i = 0; i < walk->walked.count; i++)
        if (walk->walked.frames[i]->file == object)
            return true;
    return walk->is_lost;
}

bool walk_is_in(const struct walk *walk, const char *function)
{
    for (size_t i = 0; i < walk->walked.count; i++)
        if (g_strcmp0(walk->walked.frames[i]->function, function) == 0)
            return true;
    return false;
}

#endif
