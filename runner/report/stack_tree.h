/* Stacks as one tree. A stack is its innermost node, and NULL is the empty one. Nodes and their
 * frames are interned, so equal ones have equal pointers and take their memory once. */
#ifndef CALLCOST_REPORT_STACK_TREE_H
#define CALLCOST_REPORT_STACK_TREE_H

#include "base/source_line.h"

#include <glib.h>
#include <stdbool.h>

struct stack_node {
    const struct source_line *frame;
    const struct stack_node *caller;
    const struct source_line *nearest;
    unsigned depth;
    bool is_import;   /* it has an importer's frame, and none of the user's within that */
    bool is_runtimes; /* it has only frames of a runtime and of standard libraries */
};

const struct stack_node *stack_push(const struct stack_node *caller, struct source_line frame);
/* Of struct source_line, the innermost first. */
const struct stack_node *stack_of_lines(const GArray *lines);
/* struct source_line *, the innermost first. */
GPtrArray *stack_frames(const struct stack_node *stack);
/* Its nodes that are no keys of `known`, the innermost first. */
GPtrArray *stack_nodes_missing(const struct stack_node *stack, GHashTable *known);

/* The same frames, as those past a hand-over of that kind. */
const struct stack_node *stack_marked(const struct stack_node *stack, enum handover handover);
/* A stack that goes on into another. An empty one stays so. */
const struct stack_node *stack_continued(const struct stack_node *stack,
                                         const struct stack_node *into);
/* Without the frames past a hand-over. All that is counted by line or function goes by this. */
const struct stack_node *stack_own(const struct stack_node *stack);

/* The frame that says most: the innermost of the user's; failing that, of a package, of the
 * language's library, or of anything but the C library. NULL for an empty stack. */
const struct source_line *stack_nearest(const struct stack_node *stack);
/* The node of the frame that the nearest one called, or NULL. */
const struct stack_node *stack_callee(const struct stack_node *stack);
/* From the innermost frame to the nearest. */
const struct stack_node *stack_to_nearest(const struct stack_node *stack);
/* The innermost frame, and the nearest after its callee; before a hand-over, also the nearest
 * there. */
const struct stack_node *stack_abridged(const struct stack_node *stack);

#endif
