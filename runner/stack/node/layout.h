/* Where one build of V8 keeps things. Most of it comes from the constants that V8 exports for
 * debuggers (v8dbg_*), and the rest from a table by version. Offsets are in bytes. */
#ifndef CALLCOST_STACK_NODE_LAYOUT_H
#define CALLCOST_STACK_NODE_LAYOUT_H

#include "stack/native/object.h"

/* The records from which V8 rebuilds the frames that optimized code has merged. */
struct v8_translation_format {
    const char *operands; /* a digit for each opcode: how many follow it */
    int begin[2], frame[2];
    bool shares; /* a record may repeat runs of an earlier one, and opcodes are plain bytes */
};

/* What V8 does not export, or under changing names. */
struct v8_release {
    int major, minor;
    int shared_name, shared_script;
    int bytecode_positions, bytecode_count;
    int position_flags; /* how many bits lie below the offset in a table of positions */
    int code_data, code_pc_table, code_flags, code_size;
    int safepoints_count;
    int deopt_literals, deopt_first_entry, deopt_id; /* indexes */
    struct v8_translation_format translation;
};

struct v8_layout {
    struct v8_release release;
    struct {
        int map, shared, script, scope, debug_info, bytecode, interpreter_data, code, instructions;
        int bytes, trusted_bytes;
    } type; /* -1 for one that this V8 lacks */
    int function_shared, shared_flags, scope_first_variable, bytecode_start, instructions_start;
    int frame_function, frame_bytecode, frame_offset, entry_frame, construct_entry_frame;
    int baseline_kind;
    const uint8_t *bytecode_sizes; /* by operand width and bytecode; NULL in a stripped file */
};

/* Returns NULL, or a sentence that says why this V8 can't be read. */
const char *v8_layout_read(struct object *object, struct v8_layout *layout);

#endif
