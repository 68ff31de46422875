#ifdef CALLCOST_LINUX

#include "stack/go/unwind.h"

#include <glib.h>

/* The start of runtime.g, which has been the same since Go 1.4. */
enum { G_STACK_LOW = 0, G_STACK_HIGH = 8, G_THREAD = 48, G_SAVED_SP = 56, G_SAVED_PC = 64 };

enum { WORD = sizeof(uint64_t) };

static bool is_in(const struct stack *stack, size_t index, const char *function)
{
    return index < stack->depth && g_strcmp0(stack->frames[index]->function, function) == 0;
}

/* The scheduler runs on a stack of its own. The goroutine that left it there is of interest if that
 * waits, and only on x86-64 does mcall say which it is. */
static bool can_enter_goroutine(const struct stack *so_far)
{
#ifdef __x86_64__
    return so_far->depth >= 2 && (is_in(so_far, so_far->depth - 2, "runtime.park_m") ||
                                  is_in(so_far, so_far->depth - 2, "runtime.gosched_m"));
#else
    (void)so_far;
    return false;
#endif
}

/* By now it may have another thread, and then is no longer where it waited. */
static bool enter_goroutine(struct stopped *stopped)
{
    uint64_t g = 0, thread = 0, low = 0, high = 0, *sp = &stopped->registers[STACK_POINTER];
    return stopped_read(stopped, *sp, &g) && stopped_read(stopped, g + G_THREAD, &thread) &&
           !thread && stopped_read(stopped, g + G_STACK_LOW, &low) &&
           stopped_read(stopped, g + G_STACK_HIGH, &high) &&
           stopped_read(stopped, g + G_SAVED_SP, sp) && low <= *sp && *sp < high &&
           stopped_read(stopped, g + G_SAVED_PC, &stopped->pc);
}

bool go_is_outermost(const struct stack *so_far)
{
    static const char *const starts[] = {"runtime.goexit",
                                         "runtime.mstart",
                                         "runtime.clone",
                                         "runtime.morestack",
                                         "runtime.sigtramp",
                                         "runtime.sigreturn",
                                         "runtime.sigreturn__sigaction",
                                         NULL};
    const char *function = so_far->frames[so_far->depth - 1]->function;
    return function && (g_strv_contains(starts, function) ||
                        (g_str_equal(function, "runtime.mcall") && !can_enter_goroutine(so_far)));
}

bool go_step(const struct stack *so_far, const struct cfi_rule *rule, struct stopped *stopped)
{
    size_t last = so_far->depth - 1;
    uint64_t *fp = &stopped->registers[FRAME_POINTER], *sp = &stopped->registers[STACK_POINTER];
    if (is_in(so_far, last, "runtime.mcall"))
        return enter_goroutine(stopped);
    if (rule->kind != CFI_CALLED)
        return false;
    /* The function that makes a system call may have no frame. */
    if (last == 0 && rule->frame_address.offset <= WORD)
        return cfi_step(rule, stopped);
    if (is_in(so_far, last - 1, "runtime.mcall"))
        *fp = *sp + (uint64_t)rule->frame_address.offset - 2 * (uint64_t)WORD;
    *sp = *fp + 2 * (uint64_t)WORD;
    return stopped_read(stopped, *fp + WORD, &stopped->pc) && stopped_read(stopped, *fp, fp);
}

#endif
