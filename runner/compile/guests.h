/* Runtimes described by a folder under guests/: their toolchains, their built-in probes, and the
 * one generator that turns a call's source text into a loop. */
#ifndef CALLCOST_COMPILE_GUESTS_H
#define CALLCOST_COMPILE_GUESTS_H

#include "catalog/languages.h"

extern const struct languages guest_languages;

#endif
