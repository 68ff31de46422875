/* Java's frames, in a HotSpot virtual machine: those of its own stack traces, and JNI's.
 *
 * A compiled method has no line while it reads a clock or unlocks a contended monitor. Frames are
 * missing in a virtual thread that has waited, in a collector's barrier, during deoptimization, and
 * before JDK 25 beyond a foreign function that calls Java. */
#ifndef CALLCOST_STACK_JAVA_READER_H
#define CALLCOST_STACK_JAVA_READER_H

#include "stack/language.h"

extern const struct language java_language;

#endif
