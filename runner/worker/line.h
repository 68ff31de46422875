/* Lines of the worker protocol, for both of its ends. */
#ifndef CALLCOST_WORKER_LINE_H
#define CALLCOST_WORKER_LINE_H

#include <stdbool.h>
#include <stddef.h>

enum { COMMAND_FD = 3, REPLY_FD = 4, PROTOCOL_VERSION = 1 };

/* A growing line. Zeroed, it is empty; free `text` when done. */
struct line {
    char *text;
    size_t length, room;
};

/* Appends an escaped field. */
void line_add(struct line *line, const char *field);
void line_add_number(struct line *line, unsigned long long number);
/* Appends the line feed. */
void line_end(struct line *line);

/* Writes all of it, with one write where the system allows. On failure errno has the cause. */
bool line_write(int fd, const char *text, size_t length);

/* Splits and unescapes text in place, up to its first line feed. Returns the fields, ended by NULL,
 * in a list that the caller frees. */
char **line_split(char *text, size_t *count);

#endif
