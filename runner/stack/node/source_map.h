/* The source map that a loader leaves at the end of a file which it has rewritten in memory. */
#ifndef CALLCOST_STACK_NODE_SOURCE_MAP_H
#define CALLCOST_STACK_NODE_SOURCE_MAP_H

#include <glib.h>

#define SOURCE_MAP_COMMENT "//# sourceMappingURL=data:"

/* Reads a line that starts with that comment. NULL unless it maps onto this very file: the frames
 * of a file that was generated on disk have that file's lines. */
GArray *source_map_read(const char *comment, const char *file);

/* The file's line for a place in the rewritten text, or 0. Lines count from 1, columns from 0. */
unsigned source_map_line(const GArray *map, unsigned line, unsigned column);

#endif
