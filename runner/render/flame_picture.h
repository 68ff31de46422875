/* A flame graph in markup. */
#ifndef CALLCOST_RENDER_FLAME_PICTURE_H
#define CALLCOST_RENDER_FLAME_PICTURE_H

#include "render/flame.h"

/* SVG elements, with their top left corner at the origin. Returns their height. */
unsigned draw_flame(GString *out, const struct flame *flame, unsigned width);

/* An element of the page that holds the sites, for page/flame.js to draw. */
void append_flame_section(GString *out, const struct flame *flame);

#endif
