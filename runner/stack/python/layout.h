/* Where a CPython keeps what its frames are read from, as offsets into its structures. */
#ifndef CALLCOST_STACK_PYTHON_LAYOUT_H
#define CALLCOST_STACK_PYTHON_LAYOUT_H

#include "stack/native/object.h"

/* No field that is read lies further into a frame or a code object. */
enum { PYTHON_MOST_HEAD = 320 };

/* A field that a version lacks has 0. */
struct python_layout {
    unsigned minor;
    uint64_t interpreters;
    struct {
        uint64_t next, threads;
    } interpreter;
    struct {
        uint64_t previous, next, interpreter, id, frame;
        uint64_t c_frame; /* up to 3.12, `frame` lies in this record on the native stack */
        uint64_t is_bound;
    } thread;
    struct {
        uint64_t size, previous, code, instruction, owner, is_entry, copy;
        uint64_t function; /* which its globals follow */
    } frame;
    struct {
        uint64_t name; /* which the qualified name follows */
        uint64_t file, lines, first_line, version, first_traceable, instructions;
        uint64_t copies; /* without the GIL, threads have their own of the instructions */
    } code;
    struct {
        uint64_t length, state, kind_bit, ascii, other;
    } text;
    uint64_t type, type_name, length, bytes;
};

/* Returns NULL, or an interned sentence that says why this Python can't be read. */
const char *python_layout_of(struct object *runtime, struct python_layout *layout);

#endif
