/* The tables of a whole command: where its time went, or its system calls. */
#ifndef CALLCOST_RENDER_VIEWS_SITES_H
#define CALLCOST_RENDER_VIEWS_SITES_H

#include "render/article.h"
#include "render/listing.h"

/* "gunicorn, 3 processes, 10.0 s: 900 ms in user code, ...", where the result has times. */
void add_time_headline(struct article *article, const struct result *result);
/* Its sites, as the listing has them. */
void add_sites(struct article *article, const struct result *result, const struct listing *listing);
/* The rows of --per (struct result *), each with its costliest lines. It sorts them. */
void add_functions(struct article *article, GPtrArray *parts, const struct listing *listing);

#endif
