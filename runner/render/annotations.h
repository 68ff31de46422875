/* GitHub's workflow commands, which put a failure beside the line that it is about. */
#ifndef CALLCOST_RENDER_ANNOTATIONS_H
#define CALLCOST_RENDER_ANNOTATIONS_H

#include "render/render.h"

/* A line for each rule that didn't pass, probe that failed and change that fails a comparison,
 * and for a comparison's warnings and differences; as many as GitHub shows.
 * `locate` turns a rule's file into a new string, its path in the repository, or NULL. */
void render_annotations(GString *out, const struct view *view, char *(*locate)(const char *file));
/* One line for an error that ends the command. `file` may be NULL. */
void render_error_annotation(GString *out, const char *message, const char *file, unsigned line);

#endif
