/* The table of functions and lines that a Go program keeps for its own tracebacks, also when it has
 * been stripped. Go 1.18 and later. */
#ifndef CALLCOST_STACK_GO_PCLNTAB_H
#define CALLCOST_STACK_GO_PCLNTAB_H

#include "stack/native/cfi.h"
#include "stack/native/object.h"

/* Each does nothing, or says so, for an address that the object has no such table for. */

/* Fills in the function and its start. */
bool pclntab_name_frame(struct object *object, struct frame *frame);
struct cfi_rule pclntab_rule_at(struct object *object, uint64_t address);
/* Appends a struct source_line for each function that is inlined there, and one for the frame. */
bool pclntab_describe(const struct frame *frame, GArray *lines);

/* The first instruction of the named function that runs with a frame, and that frame's size; or 0.
 */
uint64_t pclntab_past_prologue(struct object *object, const char *name, uint64_t *frame_size);

/* What the standard library's files begin with: "" after -trimpath, NULL where it is unknown. */
const char *pclntab_library(struct object *object);

/* Whether it is a Go program whose tables are understood, that of inlined calls included. */
bool pclntab_is_whole(struct object *object);

#endif
