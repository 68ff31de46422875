#include "report/sleeps.h"

#include "report/nearest.h"

#include <math.h>
#include <string.h>

const char *sleep_count_name(enum sleep_count which)
{
    static const char *const names[SLEEP_COUNTS] = {"sleeps", "sleep_places", "own_sleep_places",
                                                    "unplaced_sleeps"};
    return names[which];
}

/* The user's lines from the innermost on, each once, so that the depth of a recursion is no part.
 */
static char *place_of(const struct stack_node *stack)
{
    GString *place = g_string_new(NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (; stack; stack = stack->caller)
        if (frame_is_own(stack->frame) && g_hash_table_add(seen, (void *)stack->frame))
            g_string_append_printf(place, "%p;", (const void *)stack->frame);
    return g_string_free(place, FALSE);
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* An asynchronous function has lost its callers when it goes on, and is still in the same place. */
static double count_places(const GPtrArray *sleeps, bool only_own)
{
    g_autoptr(GPtrArray) places = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < sleeps->len; i++) {
        const struct stack_node *stack = ((const struct site *)sleeps->pdata[i])->stack;
        if (stack && (!only_own || frame_is_own(stack->frame)))
            g_ptr_array_add(places, place_of(stack));
    }
    g_ptr_array_sort(places, by_text);
    double count = 0;
    for (guint i = 0; i < places->len; i++)
        count += i + 1 == places->len || !g_str_has_prefix(places->pdata[i + 1], places->pdata[i]);
    return count;
}

double sleeps_count(const GPtrArray *sleeps, enum sleep_count which)
{
    if (!sleeps)
        return NAN;
    if (which == SLEEP_PLACES || which == OWN_SLEEP_PLACES)
        return count_places(sleeps, which == OWN_SLEEP_PLACES);
    double sum = 0;
    for (guint i = 0; i < sleeps->len; i++) {
        const struct site *site = sleeps->pdata[i];
        sum += !site->stack == (which == UNPLACED_SLEEPS) ? site->per_call : 0;
    }
    return sum;
}
