#include "count/recognition.h"

static GHashTable *learnt;

const struct frame *caller_of_library(const struct stack *stack)
{
    for (size_t i = 1; i < stack->depth; i++)
        if (stack->frames[i]->object && stack->frames[i]->object != stack->frames[0]->object)
            return stack->frames[i];
    return NULL;
}

static char *caller_key(const char *name, const struct stack *stack)
{
    const struct frame *caller = caller_of_library(stack);
    return caller ? g_strdup_printf("%s %p %" G_GINT64_MODIFIER "x", name, (void *)caller->file,
                                    caller->function_start)
                  : NULL;
}

void learn_runtimes_site(const char *name, const struct stack *stack)
{
    if (!learnt)
        learnt = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    char *key = caller_key(name, stack);
    if (key)
        g_hash_table_add(learnt, key);
}

static bool matches(const GRegex *pattern, const GString *text)
{
    return pattern && g_regex_match(pattern, text->str, 0, NULL);
}

enum code_owner owner_of_code(const struct runtime_code *code, const struct event *entry,
                              const struct stack *stack, bool on_first_thread)
{
    g_autofree char *key = learnt && code->collector ? caller_key(entry->name, stack) : NULL;
    if (key && g_hash_table_contains(learnt, key))
        return RUNTIMES_CODE;
    g_autoptr(GString) text =
        g_string_append(g_string_new(entry->name), entry->only_wakes ? " wake\n" : "\n");
    for (size_t i = 0; i < stack->depth; i++) {
        const struct frame *frame = stack->frames[i];
        g_string_append_printf(text, "%s@%s\n", frame->function ? frame->function : "?",
                               frame->object ? frame->object : "?");
    }
    g_string_append(text, stack->is_cut ? "?@?\n" : "");
    if (on_first_thread && !matches(code->finalizers, text))
        return RUNTIMES_CODE;
    if (matches(code->collector, text) || matches(code->scheduler, text))
        return RUNTIMES_CODE;
    return matches(code->event_loop, text) ? EVENT_LOOPS_CODE : CALLS_CODE;
}

enum goroutine goroutine_of(const struct stack *stack)
{
    if (!stack || stack->depth < 2 ||
        g_strcmp0(stack->frames[stack->depth - 1]->function, "runtime.goexit") != 0)
        return NO_GOROUTINE;
    const char *start = stack->frames[stack->depth - 2]->function;
    return g_strcmp0(start, "runtime.main") == 0 ? MAIN_GOROUTINE : OTHER_GOROUTINE;
}
