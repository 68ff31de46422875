#ifdef CALLCOST_LINUX

#include "stack/node/layout.h"

#include "base/intern.h"

#include <string.h>

#define OPERANDS_SINCE_13 "643321343331003311101111111111111111101111121"

/* The operands are those of V8's TranslationOpcodeOperandCount. */
static const struct v8_release releases[] = {
    /* clang-format off */
    /* V8   shared  bytecode      code            safe-  deopt      translation
     *                                            points */
    {10, 2, 16, 32, 32, 198, 1,   16, 24, 48, 40, 0,     2, 11, 5,  /* Node 18 */
     {"2103113131111111115334111112", {3, 3}, {18, 18}, false}},
    {11, 3, 16, 32, 32, 198, 1,   16, 24, 48, 56, 0,     2, 11, 5,  /* Node 20 */
     {"103311313111112111111115333401111121", {2, 3}, {23, 24}, true}},
    {12, 4, 16, 32, 24, 203, 1,   8,  16, 48, 52, 0,     2, 11, 5,  /* Node 22 */
     {"5333213432103311111111111111111101111121", {12, 13}, {0, 1}, true}},
    {13, 6, 24, 40, 24, 208, 1,   8,  16, 52, 56, 4,     3, 12, 6,  /* Node 24 */
     {OPERANDS_SINCE_13, {14, 15}, {0, 1}, true}},
    {14, 6, 24, 40, 24, 212, 2,   8,  16, 52, 56, 4,     3, 12, 6,  /* Node 26 */
     {OPERANDS_SINCE_13, {14, 15}, {0, 1}, true}},
    /* clang-format on */
};

/* -1 where it is missing. A zero takes no room in the file. */
static int variable(struct object *object, const char *symbol)
{
    uint64_t address = object_symbol(object, symbol);
    int32_t value = address ? 0 : -1;
    const void *bytes = address ? object_bytes(object, address, sizeof value) : NULL;
    if (bytes)
        memcpy(&value, bytes, sizeof value);
    return value;
}

struct constants {
    struct object *object;
    const char *missing;
};

static int needed(struct constants *from, const char *symbol)
{
    int value = variable(from->object, symbol);
    if (value == -1)
        from->missing = symbol;
    return value;
}

static void read_types(struct constants *from, struct v8_layout *layout)
{
    layout->type.map = needed(from, "v8dbg_type_Map__MAP_TYPE");
    layout->type.shared = needed(from, "v8dbg_type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE");
    layout->type.script = needed(from, "v8dbg_type_Script__SCRIPT_TYPE");
    layout->type.scope = needed(from, "v8dbg_type_ScopeInfo__SCOPE_INFO_TYPE");
    layout->type.debug_info = needed(from, "v8dbg_type_DebugInfo__DEBUG_INFO_TYPE");
    layout->type.bytecode = needed(from, "v8dbg_type_BytecodeArray__BYTECODE_ARRAY_TYPE");
    layout->type.interpreter_data =
        needed(from, "v8dbg_type_InterpreterData__INTERPRETER_DATA_TYPE");
    layout->type.code = needed(from, "v8dbg_type_Code__CODE_TYPE");
    layout->type.bytes = needed(from, "v8dbg_type_ByteArray__BYTE_ARRAY_TYPE");
    layout->type.trusted_bytes =
        variable(from->object, "v8dbg_type_TrustedByteArray__TRUSTED_BYTE_ARRAY_TYPE");
    layout->type.instructions =
        variable(from->object, "v8dbg_type_InstructionStream__INSTRUCTION_STREAM_TYPE");
}

static void read_offsets(struct constants *from, struct v8_layout *layout)
{
    layout->function_shared = needed(from, "v8dbg_class_JSFunction__shared__SharedFunctionInfo");
    layout->shared_flags = needed(from, "v8dbg_class_SharedFunctionInfo__flags__int");
    layout->scope_first_variable = 8 + 8 * needed(from, "v8dbg_scopeinfo_idx_first_vars");
    layout->bytecode_start = needed(from, "v8dbg_class_BytecodeArray__data__uintptr_t");
    layout->instructions_start =
        needed(from, layout->type.instructions < 0
                         ? "v8dbg_class_Code__instruction_start__uintptr_t"
                         : "v8dbg_class_InstructionStream__instruction_start__uintptr_t");
    layout->frame_function = needed(from, "v8dbg_off_fp_function");
    layout->frame_bytecode = needed(from, "v8dbg_off_fp_bytecode_array");
    layout->frame_offset = needed(from, "v8dbg_off_fp_bytecode_offset");
    layout->entry_frame = needed(from, "v8dbg_frametype_EntryFrame");
    layout->construct_entry_frame = needed(from, "v8dbg_frametype_ConstructEntryFrame");
    layout->baseline_kind = needed(from, "v8dbg_CodeKindBaseline");
}

const char *v8_layout_read(struct object *object, struct v8_layout *layout)
{
    enum { OPERAND_WIDTHS = 3 };
    int major = variable(object, "_ZN2v88internal7Version6major_E");
    int minor = variable(object, "_ZN2v88internal7Version6minor_E");
    if (major < 0 || minor < 0)
        return "this Node is stripped of its V8's version, so JavaScript frames are not read";
    *layout = (struct v8_layout){0};
    for (size_t i = 0; i < G_N_ELEMENTS(releases); i++)
        if (releases[i].major == major && releases[i].minor == minor)
            layout->release = releases[i];
    struct constants from = {object, NULL};
    read_types(&from, layout);
    read_offsets(&from, layout);
    uint64_t sizes =
        object_symbol(object, "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE");
    if (sizes)
        layout->bytecode_sizes =
            object_bytes(object, sizes, OPERAND_WIDTHS * (size_t)layout->release.bytecode_count);

    g_autofree char *why = NULL;
    if (!layout->release.major)
        why = g_strdup_printf("JavaScript frames are read in Node 18, 20, 22, 24 and 26, and this "
                              "one has another V8, %d.%d",
                              major, minor);
    else if (from.missing)
        why = g_strdup_printf("this Node is stripped of %s, so JavaScript frames are not read",
                              from.missing);
    else if (variable(object, "v8dbg_TaggedSize") != sizeof(uint64_t))
        why = g_strdup("this Node compresses its pointers, so JavaScript frames are not read");
    return why ? intern(why) : NULL;
}

#endif
