/* A site as text. Each `char *` is the caller's to free. */
#ifndef CALLCOST_RENDER_SITE_WORDS_H
#define CALLCOST_RENDER_SITE_WORDS_H

#include "report/site.h"

/* Its count, failures and paths, and below them its frames. `calls` were watched. */
char *site_words(const struct site *site, double calls);

/* One line, with the frame that says most: `openat "conf/app.yml" at app.c:12 in load`. */
char *site_in_brief(const struct site *site);

#endif
