#include "report/stack_tree.h"

#include "report/nearest.h"

struct known_frame {
    struct source_line line;
    enum frame_rank rank;
    bool is_importers;
};

/* A frame calls few others, so most nodes are found in their caller, without hashing. */
struct known_node {
    struct stack_node node;
    const struct stack_node *first_callees[2];
    const struct stack_node *callee_of_nearest;
    const struct stack_node *own;
    const struct stack_node *to_nearest; /* NULL until it is asked for */
};

static guint hash_frame(const void *key)
{
    const struct source_line *frame = key;
    return (g_direct_hash(frame->function) * 31 + g_direct_hash(frame->file)) * 31 +
           g_direct_hash(frame->object) + frame->line;
}

static gboolean same_frame(const void *a, const void *b)
{
    const struct source_line *x = a, *y = b;
    return x->function == y->function && x->file == y->file && x->object == y->object &&
           x->line == y->line && x->author == y->author && x->qualified == y->qualified &&
           x->handover == y->handover;
}

static const struct known_frame *known_frame(const struct source_line *line)
{
    static GHashTable *frames;
    if (!frames)
        frames = g_hash_table_new(hash_frame, same_frame);
    struct known_frame *known = g_hash_table_lookup(frames, line);
    if (!known) {
        known = g_new(struct known_frame, 1);
        *known = (struct known_frame){*line, frame_rank(line), frame_is_importers(line)};
        g_hash_table_add(frames, known);
    }
    return known;
}

static guint hash_node(const void *key)
{
    const struct stack_node *node = key;
    return g_direct_hash(node->frame) * 8191 + g_direct_hash(node->caller);
}

static gboolean same_node(const void *a, const void *b)
{
    const struct stack_node *x = a, *y = b;
    return x->frame == y->frame && x->caller == y->caller;
}

const struct stack_node *stack_push(const struct stack_node *caller, struct source_line frame)
{
    static GHashTable *nodes;
    if (!nodes)
        nodes = g_hash_table_new(hash_node, same_node);
    const struct stack_node **place = NULL;
    struct known_node *above = (struct known_node *)caller;
    for (size_t i = 0; above && !place && i < G_N_ELEMENTS(above->first_callees); i++) {
        if (!above->first_callees[i])
            place = &above->first_callees[i];
        else if (same_frame(above->first_callees[i]->frame, &frame))
            return above->first_callees[i];
    }
    const struct known_frame *known = known_frame(&frame);
    struct stack_node key = {.frame = &known->line, .caller = caller};
    struct stack_node *node = place ? NULL : g_hash_table_lookup(nodes, &key);
    if (node)
        return node;
    bool is_nearest = !caller || known->rank >= ((const struct known_frame *)caller->nearest)->rank;
    key.nearest = is_nearest ? key.frame : caller->nearest;
    key.depth = caller ? caller->depth + 1 : 1;
    key.is_import =
        known->is_importers || (known->rank != USERS_SOURCE && caller && caller->is_import);
    key.is_runtimes = frame.author >= AUTHOR_STANDARD && (!caller || caller->is_runtimes);
    struct known_node *new = g_new(struct known_node, 1);
    *new = (struct known_node){.node = key};
    node = &new->node;
    if (!is_nearest)
        new->callee_of_nearest = above->callee_of_nearest ? above->callee_of_nearest : node;
    if (place)
        *place = node;
    else
        g_hash_table_add(nodes, node);
    new->own = frame.handover                ? NULL
               : stack_own(caller) == caller ? node
                                             : stack_push(stack_own(caller), frame);
    return node;
}

const struct stack_node *stack_of_lines(const GArray *lines)
{
    const struct stack_node *stack = NULL;
    for (guint i = lines->len; i-- > 0;)
        stack = stack_push(stack, g_array_index(lines, struct source_line, i));
    return stack;
}

GPtrArray *stack_frames(const struct stack_node *stack)
{
    GPtrArray *frames = g_ptr_array_sized_new(stack ? stack->depth : 0);
    for (; stack; stack = stack->caller)
        g_ptr_array_add(frames, (void *)stack->frame);
    return frames;
}

GPtrArray *stack_nodes_missing(const struct stack_node *stack, GHashTable *known)
{
    GPtrArray *nodes = g_ptr_array_new();
    for (; stack && !g_hash_table_contains(known, stack); stack = stack->caller)
        g_ptr_array_add(nodes, (void *)stack);
    return nodes;
}

static const struct stack_node *pushed_onto(const struct stack_node *caller,
                                            const struct stack_node *stack, enum handover handover)
{
    g_autoptr(GPtrArray) frames = stack_frames(stack);
    for (guint i = frames->len; i-- > 0;) {
        struct source_line frame = *(const struct source_line *)frames->pdata[i];
        frame.handover = MAX(frame.handover, handover);
        caller = stack_push(caller, frame);
    }
    return caller;
}

const struct stack_node *stack_marked(const struct stack_node *stack, enum handover handover)
{
    return stack ? pushed_onto(NULL, stack, handover) : NULL;
}

const struct stack_node *stack_continued(const struct stack_node *stack,
                                         const struct stack_node *into)
{
    return stack && into ? pushed_onto(into, stack, HANDOVER_NONE) : stack;
}

const struct stack_node *stack_own(const struct stack_node *stack)
{
    return stack ? ((const struct known_node *)stack)->own : NULL;
}

const struct source_line *stack_nearest(const struct stack_node *stack)
{
    return stack ? stack->nearest : NULL;
}

const struct stack_node *stack_callee(const struct stack_node *stack)
{
    return stack ? ((const struct known_node *)stack)->callee_of_nearest : NULL;
}

const struct stack_node *stack_to_nearest(const struct stack_node *stack)
{
    g_autoptr(GPtrArray) unasked = g_ptr_array_new();
    struct known_node *known = (struct known_node *)stack;
    for (; known && !known->to_nearest;
         known = known->callee_of_nearest ? (struct known_node *)known->node.caller : NULL)
        g_ptr_array_add(unasked, known);
    const struct stack_node *part = known ? known->to_nearest : NULL;
    for (guint i = unasked->len; i-- > 0;) {
        known = unasked->pdata[i];
        part = known->to_nearest = stack_push(part, *known->node.frame);
    }
    return part;
}

const struct stack_node *stack_abridged(const struct stack_node *stack)
{
    const struct stack_node *callee = stack_callee(stack);
    const struct stack_node *abridged = stack ? stack_push(NULL, *stack->nearest) : NULL;
    if (callee && callee != stack)
        abridged = stack_push(abridged, *callee->frame);
    const struct stack_node *own = callee && stack->nearest->handover ? stack_own(stack) : NULL;
    if (own && own->nearest != callee->frame && own->nearest != stack->frame)
        abridged = stack_push(abridged, *own->nearest);
    return callee ? stack_push(abridged, *stack->frame) : abridged;
}
