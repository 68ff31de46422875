/* Reads as much of Rust's syntax as it takes to place a text. */
#ifndef CALLCOST_GUESTS_RUST_COMPILE_RUST_TEXT_H
#define CALLCOST_GUESTS_RUST_COMPILE_RUST_TEXT_H

#include <glib.h>
#include <stdbool.h>

/* The text with spaces for its comments and quotes for its literals, and without the spaces at its
 * end. All else keeps its place. The caller frees it. */
char *rust_outline(const char *text);

/* Whether each bracket of an outline has its partner. */
bool rust_is_balanced(const char *outline);

/* Takes out of a setup what has to stand at the top of the crate, and returns it. Both keep the
 * user's lines and columns, which the compiler's messages then have too. The caller frees it. */
char *rust_hoist(char *setup);

#endif
