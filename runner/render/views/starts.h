/* The programs that a command started. */
#ifndef CALLCOST_RENDER_VIEWS_STARTS_H
#define CALLCOST_RENDER_VIEWS_STARTS_H

#include "render/article.h"
#include "render/listing.h"

/* Whether other programs ran for most of its time, as in a build or a script. */
bool starts_lead(const struct result *result);
/* A row for each program, where it started any; and on a page, the timeline. */
void add_starts(struct article *article, const struct result *result,
                const struct listing *listing);

#endif
