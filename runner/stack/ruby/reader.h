/* CRuby's frames, which each fiber has in an array of its own. Some are lost while Ruby compacts
 * its heap. */
#ifndef CALLCOST_STACK_RUBY_READER_H
#define CALLCOST_STACK_RUBY_READER_H

#include "stack/language.h"

extern const struct language ruby_language;

#endif
