/* CRuby's instruction sequences: their labels, files and lines. */
#ifndef CALLCOST_STACK_RUBY_CODE_H
#define CALLCOST_STACK_RUBY_CODE_H

#include "stack/language.h"

/* Those of one process. */
struct ruby_codes;

/* The version is 301 for Ruby 3.1. */
struct ruby_codes *ruby_codes_new(unsigned version);
void ruby_codes_free(struct ruby_codes *codes);

/* NULL if that is no instruction sequence. `pc` is the next instruction's address. */
const struct frame *ruby_frame_at(struct ruby_codes *codes, struct stopped *stopped,
                                  uint64_t sequence, uint64_t pc);

#endif
