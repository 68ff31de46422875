/* A start or a span as text. Each is one line, and the caller's to free. */
#ifndef CALLCOST_RENDER_START_WORDS_H
#define CALLCOST_RENDER_START_WORDS_H

#include "report/report.h"

/* "uname", "bash (fork)" */
char *program_words(const char *program, bool is_fork);
/* As a shell would take them, with "…" for those that are left out. It is empty without any. */
char *arguments_words(const struct start_words *words);
/* The same within so many columns, where the names of files say more than options. */
char *brief_arguments_words(const struct start_words *words, unsigned width);
/* The user's line that started it, or else the program that did; empty for an unknown site. */
char *starter_words(const struct result *result, int site);

#endif
