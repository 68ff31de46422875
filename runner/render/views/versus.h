/* The sentences that say what the conditions of --versus changed. */
#ifndef CALLCOST_RENDER_VIEWS_VERSUS_H
#define CALLCOST_RENDER_VIEWS_VERSUS_H

#include "render/views/views.h"

/* Changed counts come first, and then the times. */
section_builder add_versus;

#endif
