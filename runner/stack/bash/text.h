/* A script's text, against which bash's line numbers are checked. */
#ifndef CALLCOST_STACK_BASH_TEXT_H
#define CALLCOST_STACK_BASH_TEXT_H

#include <glib.h>
#include <stdbool.h>

/* char *, without their ends. */
GPtrArray *script_lines(const char *text);

/* Whether the function's definition begins at that line, as bash counts it. */
bool lines_define(const GPtrArray *lines, unsigned line, const char *function);

/* Whether a command that begins with these words, as bash's parser keeps them, has that line. */
bool lines_have_command(const GPtrArray *lines, unsigned line, char *const *words);

/* Whether that line has any of these texts. */
bool lines_have_any(const GPtrArray *lines, unsigned line, const char *const *texts);

#endif
