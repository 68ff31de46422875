/* What standard output can show. */
#ifndef CALLCOST_CLI_TERMINAL_H
#define CALLCOST_CLI_TERMINAL_H

#include "render/render.h"

/* `color` is the value of --color, or NULL. */
struct style terminal_style(const char *color, int fd);

#endif
