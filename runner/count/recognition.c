#include "count/recognition.h"

#include "base/sysent.h"

#include <fnmatch.h>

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

/* After its last frame, a stack has one that tells how it ends. */
static struct frame frame_at(const struct stack *stack, size_t at)
{
    if (at == stack->depth)
        return (struct frame){.function = stack->is_cut ? "?" : "START", .object = "?"};
    const struct frame *frame = stack->frames[at];
    const char *object = frame->source ? frame->source->file : frame->object;
    return (struct frame){.function = frame->function ? frame->function : "?",
                          .object = object ? object : "?"};
}

static bool fits_all(const char *glob)
{
    return glob[0] == '*' && !glob[1];
}

/* A command has many deep stacks, and the first letters decide nearly always. */
static bool text_fits(const char *glob, const char *text)
{
    for (; *glob != '*' && *glob != '['; glob++, text++)
        if (*glob != *text || !*glob)
            return *glob == *text;
    return fits_all(glob) || fnmatch(glob, text, 0) == 0;
}

static const struct frame_glob *glob_for(const GArray *globs, struct frame frame)
{
    for (guint i = 0; i < globs->len; i++) {
        const struct frame_glob *glob = &g_array_index(globs, struct frame_glob, i);
        if (text_fits(glob->object, frame.object) && text_fits(glob->function, frame.function))
            return glob;
    }
    return NULL;
}

/* Every runtime gets to the kernel through these. */
static bool is_of_system(struct frame frame)
{
    return g_str_has_prefix(frame.object, "libc.so") || g_str_has_prefix(frame.object, "ld-musl") ||
           g_str_has_prefix(frame.object, "libstdc++") || g_str_has_prefix(frame.object, "[vdso");
}

/* The place of the first frame that is neither the system's nor the runtime's. */
static size_t reach_of(const struct runtime_code *code, const struct stack *stack,
                       bool *meets_runtime)
{
    const char *runtimes_object = NULL; /* whatever the function */
    size_t at = 0;
    for (; at < stack->depth; at++) {
        struct frame frame = frame_at(stack, at);
        if (frame.object == runtimes_object || is_of_system(frame))
            continue;
        const struct frame_glob *glob = glob_for(code->frames, frame);
        if (!glob)
            break;
        if (fits_all(glob->function))
            runtimes_object = frame.object;
        *meets_runtime = true;
    }
    return at;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the chain is long
static bool chain_fits(const GPtrArray *chain, guint link, const struct stack *stack, size_t at)
{
    if (link == chain->len)
        return true;
    const GArray *globs = chain->pdata[link];
    bool is_gap = globs->len == 0;
    for (; at <= stack->depth && (is_gap || glob_for(globs, frame_at(stack, at))); at++)
        if (chain_fits(chain, link + 1, stack, is_gap ? at : at + 1))
            return true;
    return false;
}

static bool applies(const struct owner_rule *rule, const char *const *facts)
{
    for (; rule->when && *facts; facts++)
        if (g_strv_contains((const char *const *)rule->when, *facts))
            return true;
    return !rule->when;
}

static bool fits_whole_stack(const struct owner_rule *rule, const struct stack *stack)
{
    struct stack whole = {.depth = stack->whole_depth, .frames = stack->whole, .is_cut = true};
    return rule->when && applies(rule, (const char *[]){WHEN_WHOLE_STACK, NULL}) &&
           chain_fits(rule->chain, 0, whole.depth ? &whole : stack, 0);
}

static enum code_owner owner_by_rules(const struct runtime_code *code, const struct stack *stack,
                                      size_t reach, const char *const *facts)
{
    for (guint i = 0; i < code->rules->len; i++) {
        const struct owner_rule *rule = code->rules->pdata[i];
        if (fits_whole_stack(rule, stack))
            return rule->owner;
        if (!applies(rule, facts))
            continue;
        bool starts_with_gap = ((const GArray *)rule->chain->pdata[0])->len == 0;
        for (size_t at = 0; at <= (starts_with_gap ? 0 : reach); at++)
            if (chain_fits(rule->chain, 0, stack, at))
                return rule->owner;
    }
    return OWNER_PROGRAM;
}

enum code_owner owner_in_call(const struct runtime_code *code, const struct event *entry,
                              const struct stack *stack, bool on_first_thread)
{
    if (!code->rules)
        return OWNER_PROGRAM;
    g_autofree char *key = learnt && code->collector ? caller_key(entry->name, stack) : NULL;
    if (key && g_hash_table_contains(learnt, key))
        return OWNER_COLLECTOR;
    const char *facts[] = {entry->name, entry->only_wakes ? WHEN_WAKE : entry->name,
                           on_first_thread ? WHEN_FIRST_THREAD : NULL, NULL};
    bool meets_runtime = false;
    return owner_by_rules(code, stack, reach_of(code, stack, &meets_runtime), facts);
}

enum code_owner owner_in_command(const GArray *codes, const char *name, const struct stack *stack)
{
    for (guint i = 0; codes && stack && i < codes->len; i++) {
        const struct runtime_code *code = &g_array_index(codes, struct runtime_code, i);
        bool meets_runtime = false;
        size_t reach = code->rules ? reach_of(code, stack, &meets_runtime) : 0;
        if (!meets_runtime)
            continue;
        bool is_plain = !(sysent_of(name)->traits & (SYSCALL_PACED | SYSCALL_PER_THREAD));
        const char *facts[] = {name, is_plain ? WHEN_COMMAND : NULL, NULL};
        return owner_by_rules(code, stack, reach, facts);
    }
    return OWNER_PROGRAM;
}

/* Beyond the first frame of a language, a pool's own code may be running a job that waits. */
static bool fits_wait(const struct owner_rule *rule, const struct stack *stack)
{
    for (size_t at = 0; at < stack->depth; at++) {
        if (chain_fits(rule->chain, 0, stack, at))
            return true;
        if (stack->frames[at]->source)
            break;
    }
    return false;
}

static const struct owner_rule *rule_on_wait(const GArray *codes, const char *name,
                                             const struct stack *stack)
{
    if (!stack)
        return NULL;
    struct stack whole = {.depth = stack->whole_depth, .frames = stack->whole, .is_cut = true};
    /* A runtime builds its sleeps and locks from what, in native code, is a wait for work. */
    for (int is_native = 0; is_native < 2; is_native++) {
        for (guint i = 0; i < codes->len; i++) {
            const struct runtime_code *code = &g_array_index(codes, struct runtime_code, i);
            for (guint k = 0; (code->rules == NULL) == is_native && k < code->waits->len; k++) {
                const struct owner_rule *rule = code->waits->pdata[k];
                if (applies(rule, (const char *[]){name, NULL}) &&
                    (fits_wait(rule, stack) || fits_wait(rule, &whole)))
                    return rule;
            }
        }
    }
    return NULL;
}

bool wait_is_idle(const GArray *codes, const char *name, const struct stack *stack, bool by_call)
{
    const struct owner_rule *rule = rule_on_wait(codes, name, stack);
    return rule ? rule->is_idle : by_call;
}

bool wait_is_sleep(const GArray *codes, const char *name, const struct stack *stack, bool by_call)
{
    const struct owner_rule *rule = rule_on_wait(codes, name, stack);
    return rule ? rule->is_sleep : by_call;
}

enum goroutine goroutine_of(const struct stack *stack)
{
    if (!stack || stack->depth < 2 ||
        g_strcmp0(stack->frames[stack->depth - 1]->function, "runtime.goexit") != 0)
        return NO_GOROUTINE;
    const char *start = stack->frames[stack->depth - 2]->function;
    return g_strcmp0(start, "runtime.main") == 0 ? MAIN_GOROUTINE : OTHER_GOROUTINE;
}
