#include "stack/unwind.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

#ifdef CALLCOST_LINUX
#include "stack/go.h"
#include "stack/object.h"
#endif

struct unwinder {
    GHashTable *maps; /* from a process to its struct mapping, ascending */
};

static void free_array(void *array)
{
    g_array_unref(array);
}

struct unwinder *unwinder_new(void)
{
    struct unwinder *unwinder = g_new(struct unwinder, 1);
    unwinder->maps = g_hash_table_new_full(NULL, NULL, NULL, free_array);
    return unwinder;
}

void unwinder_free(struct unwinder *unwinder)
{
    if (unwinder)
        g_hash_table_unref(unwinder->maps);
    g_free(unwinder);
}

void unwinder_forget(struct unwinder *unwinder, pid_t process)
{
    g_hash_table_remove(unwinder->maps, GINT_TO_POINTER(process));
}

#ifdef CALLCOST_LINUX

struct mapping {
    uint64_t start, end, offset;
    struct object *object;
};

struct known_frame {
    struct frame frame;
    struct cfi_rule rule;
    bool is_go;
};

/* A line is "START-END r-xp OFFSET DEVICE INODE PATH". Only files' code is kept. */
static void add_mapping(GArray *mappings, char *line)
{
    struct mapping mapping = {.start = g_ascii_strtoull(line, &line, 16)};
    if (*line != '-')
        return;
    mapping.end = g_ascii_strtoull(line + 1, &line, 16);
    if (strlen(line) < strlen(" r-xp ") || line[3] != 'x')
        return;
    mapping.offset = g_ascii_strtoull(line + strlen(" r-xp"), &line, 16);
    line += strspn(line, " ");
    uint64_t inode = g_ascii_strtoull(line + strcspn(line, " "), &line, 10);
    mapping.object = object_open(g_strchug(line), inode);
    if (mapping.object)
        g_array_append_val(mappings, mapping);
}

static const GArray *mappings_of(struct unwinder *unwinder, pid_t process, pid_t thread)
{
    GArray *mappings = g_hash_table_lookup(unwinder->maps, GINT_TO_POINTER(process));
    if (mappings)
        return mappings;
    mappings = g_array_new(FALSE, FALSE, sizeof(struct mapping));
    g_autofree char *path = g_strdup_printf("/proc/%d/maps", (int)thread);
    g_autofree char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    char *rest = text;
    for (char *line; (line = strsep(&rest, "\n"));)
        add_mapping(mappings, line);
    g_hash_table_insert(unwinder->maps, GINT_TO_POINTER(process), mappings);
    return mappings;
}

static int holds_address(const void *address, const void *mapping)
{
    uint64_t wanted = *(const uint64_t *)address;
    const struct mapping *range = mapping;
    return wanted < range->start ? -1 : wanted >= range->end;
}

static struct known_frame *learn(struct object *object, uint64_t address, bool is_innermost)
{
    enum { BEFORE_SYSCALL = 2 };
    struct known_frame *known = g_new0(struct known_frame, 1);
    object_name_frame(object, address, &known->frame);
    known->rule = cfi_rule_at(object->eh_frame, address);
    /* glibc ends clone's rules just before its system call, since they are wrong for the child. */
    if (known->rule.kind == CFI_NONE && is_innermost)
        known->rule = cfi_rule_at(object->eh_frame, address - BEFORE_SYSCALL);
    if (known->rule.kind == CFI_NONE) {
        known->rule = cfi_rule_at(dwarf_getcfi(object->dwarf), address);
        known->is_go = object->is_go;
    }
    return known;
}

static const struct known_frame *frame_at(const GArray *mappings, uint64_t pc, bool is_innermost)
{
    static const struct known_frame made_at_run_time;
    const struct mapping *mapping =
        mappings->len ? bsearch(&pc, mappings->data, mappings->len, sizeof *mapping, holds_address)
                      : NULL;
    if (!mapping)
        return &made_at_run_time;
    struct object *object = mapping->object;
    if (!object->frames)
        object->frames = g_hash_table_new(NULL, NULL);
    uint64_t offset = pc - mapping->start + mapping->offset;
    struct known_frame *known = g_hash_table_lookup(object->frames, GSIZE_TO_POINTER(offset));
    uint64_t address = 0;
    if (!known && object_address_of(object, offset, &address)) {
        known = learn(object, address, is_innermost);
        g_hash_table_insert(object->frames, GSIZE_TO_POINTER(offset), known);
    }
    return known ? known : &made_at_run_time;
}

static void walk(const GArray *mappings, struct stopped *stopped, struct stack *stack)
{
    while (stopped->pc && stack->depth < STACK_MOST_FRAMES) {
        /* The address is that of the next instruction, which may belong to another line. */
        const struct known_frame *known = frame_at(mappings, stopped->pc - 1, stack->depth == 0);
        const struct cfi_rule *rule = &known->rule;
        stack->frames[stack->depth++] = &known->frame;
        stack->in_handler = rule->kind == CFI_SIGNAL;
        stack->on_goroutine |= known->is_go;
        if (known->is_go ? go_is_outermost(stack)
                         : rule->kind == CFI_SIGNAL || rule->kind == CFI_OUTERMOST)
            return;
        if (known->is_go ? !go_step(stack, rule, stopped)
                         : rule->kind != CFI_CALLED || !cfi_step(rule, stopped))
            break;
    }
    stack->is_cut = stopped->pc != 0;
}

#endif

static guint hash_stack(const void *key)
{
    const struct stack *stack = key;
    guint hash = 0;
    for (size_t i = 0; i < stack->depth; i++)
        hash = 31 * hash + g_direct_hash(stack->frames[i]);
    return hash;
}

static gboolean same_stack(const void *a, const void *b)
{
    const struct stack *x = a, *y = b;
    return x->depth == y->depth && x->is_cut == y->is_cut &&
           (x->depth == 0 || memcmp(x->frames, y->frames, x->depth * sizeof(void *)) == 0);
}

static const struct stack *interned(const struct stack *stack)
{
    static GHashTable *stacks;
    if (!stacks)
        stacks = g_hash_table_new(hash_stack, same_stack);
    struct stack *kept = g_hash_table_lookup(stacks, stack);
    if (!kept) {
        kept = g_memdup2(stack, sizeof *stack);
        kept->frames = g_memdup2(stack->frames, stack->depth * sizeof(void *));
        g_hash_table_add(stacks, kept);
    }
    return kept;
}

const struct stack *unwinder_stack(struct unwinder *unwinder, pid_t process, pid_t thread)
{
    const struct frame *frames[STACK_MOST_FRAMES];
    struct stack stack = {.frames = frames};
#ifdef CALLCOST_LINUX
    struct stopped stopped;
    if (stopped_begin(&stopped, thread))
        walk(mappings_of(unwinder, process, thread), &stopped, &stack);
#endif
    (void)unwinder, (void)process, (void)thread;
    return interned(&stack);
}
