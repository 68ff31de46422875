#ifdef CALLCOST_LINUX

#include "stack/node/code.h"

#include "stack/node/inlined.h"

enum { INSTRUCTIONS_CODE = 8, CODE_START = 40, KIND_MASK = 15 };

static uint64_t data_of(struct v8_heap *heap, const struct v8_code *code)
{
    return v8_field(heap, code->object, heap->layout->release.code_data);
}

/* Before V8 11, the instructions lie in the object that describes them. */
static bool is_header(struct v8_heap *heap, uint64_t address)
{
    const struct v8_layout *layout = heap->layout;
    struct v8_heap trial = *heap; /* what has no type here is an instruction, not a moved object */
    return v8_is(&trial, address + 1,
                 layout->type.instructions < 0 ? layout->type.code : layout->type.instructions);
}

struct v8_code v8_code_at(struct v8_heap *heap, uint64_t header, uint64_t pc)
{
    const struct v8_layout *layout = heap->layout;
    bool is_apart = layout->type.instructions >= 0;
    if (!is_header(heap, header))
        return (struct v8_code){.tier = V8_NO_CODE};
    struct v8_heap trial = *heap; /* the header may be that of code which is gone */
    struct v8_code code = {
        .header = header,
        .object = is_apart ? v8_field(heap, header + 1, INSTRUCTIONS_CODE) : header + 1,
        .start = header + (uint64_t)layout->instructions_start,
    };
    code.size = (uint32_t)v8_int_field(heap, code.object, layout->release.code_size);
    if (!v8_is(&trial, code.object, layout->type.code) ||
        (is_apart && v8_field(heap, code.object, CODE_START) != code.start) ||
        pc - code.start > code.size)
        return (struct v8_code){.tier = V8_NO_CODE};
    int above = (v8_int_field(heap, code.object, layout->release.code_flags) & KIND_MASK) -
                layout->baseline_kind;
    code.tier = above < 0    ? V8_BUILTIN
                : above == 0 ? V8_BASELINE
                : above == 1 ? V8_MAGLEV
                             : V8_TURBOFAN;
    if (code.tier >= V8_MAGLEV)
        code.number = v8_integer(v8_element(heap, data_of(heap, &code), layout->release.deopt_id));
    return code;
}

struct v8_code v8_code_around(struct v8_heap *heap, uint64_t pc)
{
    /* Instructions are aligned, and have no long run of zeros. */
    enum { ALIGNMENT = 32, MOST_ZEROS = 4096 / ALIGNMENT, LARGEST = 64 << 20 };
    uint64_t first = (pc & -(uint64_t)ALIGNMENT) - (uint64_t)heap->layout->instructions_start;
    uint64_t word = 0;
    unsigned zeros = 0;
    for (uint64_t at = first;
         first - at < LARGEST && zeros < MOST_ZEROS && stopped_read(heap->stopped, at, &word);
         at -= ALIGNMENT) {
        zeros = word ? 0 : zeros + 1;
        /* Asking for memory that isn't there takes a system call each time. */
        if (v8_is_object(word) && word >> 48 == 0) {
            struct v8_code code = v8_code_at(heap, at, pc);
            if (code.tier != V8_NO_CODE)
                return code;
        }
    }
    return (struct v8_code){.tier = V8_NO_CODE};
}

/* The table has the size of the machine code for the function's entry and for each bytecode. */
static bool baseline_offset(struct v8_heap *heap, const struct v8_code *code, uint64_t bytecode,
                            uint64_t pc, int32_t *offset)
{
    enum { WIDE, EXTRA_WIDE };
    const struct v8_layout *layout = heap->layout;
    uint64_t kinds = (uint64_t)layout->release.bytecode_count;
    struct v8_bytes table =
        v8_bytes_of(heap, v8_field(heap, code->object, layout->release.code_pc_table));
    uint64_t first = bytecode - 1 + (uint64_t)layout->bytecode_start;
    struct v8_bytes program = {heap->stopped, first,
                               first + (uint32_t)v8_integer(v8_field(heap, bytecode, 8)), false};
    *offset = V8_AT_ENTRY;
    for (uint64_t end = code->start + v8_take_varying(&table); end < pc;
         end += v8_take_varying(&table)) {
        *offset = (int32_t)(program.next - first);
        uint64_t kind = v8_take(&program, 1), width = 0;
        if (kind == WIDE || kind == EXTRA_WIDE) {
            width = kind + 1;
            kind = v8_take(&program, 1);
        }
        if (kind >= kinds || program.failed || table.failed)
            return false;
        program.next += layout->bytecode_sizes[width * kinds + kind] - 1U;
    }
    return !table.failed;
}

/* The safepoints follow the instructions. Where a call can deoptimize, its entry has a number, and
 * the address that V8 puts on the stack once the code is no longer valid. Otherwise -1. */
static int64_t deoptimization_at(struct v8_heap *heap, const struct v8_code *code, uint64_t pc)
{
    enum { MAGLEV_HEADER = 16 };
    uint64_t start = code->start + code->size;
    struct v8_bytes table = {
        heap->stopped, start + (uint64_t)heap->layout->release.safepoints_count, UINT64_MAX, false};
    uint64_t count = v8_take(&table, 4), sizes = v8_take(&table, 4);
    unsigned rest = sizes >> 1 & 7, pc_size = sizes >> 4 & 7, number_size = sizes >> 7 & 7;
    if (code->tier == V8_MAGLEV) {
        table.next = start + MAGLEV_HEADER;
        rest++;
    }
    bool has_numbers = sizes & 1;
    for (uint64_t i = 0; has_numbers && i < MIN(count, code->size) && !table.failed; i++) {
        uint64_t call = v8_take(&table, pc_size), number = v8_take(&table, number_size);
        uint64_t diverted = v8_take(&table, pc_size) - 1;
        table.next += rest;
        if (pc - code->start == call || pc - code->start == diverted)
            return (int64_t)number - 1;
    }
    return -1;
}

bool v8_places_at(struct v8_heap *heap, const struct v8_code *code, uint64_t shared, uint64_t pc,
                  GArray *places)
{
    if (code->tier == V8_BASELINE) {
        struct v8_place place = {shared, V8_SOMEWHERE};
        uint64_t bytecode = v8_bytecode_of(heap, shared);
        if (!bytecode || !heap->layout->bytecode_sizes ||
            !baseline_offset(heap, code, bytecode, pc, &place.offset))
            return false;
        g_array_append_val(places, place);
        return true;
    }
    int64_t number = deoptimization_at(heap, code, pc);
    return number >= 0 && v8_inlined_places(heap, data_of(heap, code), number, places) &&
           g_array_index(places, struct v8_place, 0).shared == shared;
}

bool v8_places_of_fast_call(struct v8_heap *heap, const struct v8_code *code, uint64_t shared,
                            uint64_t pc, GArray *places)
{
    uint64_t table = v8_field(heap, code->object, heap->layout->release.code_pc_table);
    return code->tier == V8_TURBOFAN &&
           v8_inlined_at(heap, data_of(heap, code), shared,
                         v8_position_at(heap, table, (int64_t)(pc - code->start) - 1), places);
}

#endif
