#ifdef CALLCOST_LINUX

#include "stack/node/inlined.h"

#include <string.h>

/* A record is a `begin`, and then each frame, followed by where its values are. */
struct operation {
    int opcode;
    uint64_t operands[2]; /* the first ones */
};

static bool is_either(int opcode, const int pair[2])
{
    return opcode == pair[0] || opcode == pair[1];
}

/* The lowest bit is the sign. */
static int32_t signed_of(uint64_t operand)
{
    int32_t size = (int32_t)(operand >> 1 & INT32_MAX);
    return operand & 1 ? -size : size;
}

/* The last opcode repeats so many operations of the earlier record. Bytes above it are short for
 * that. */
static struct operation take_operation(const struct v8_translation_format *format,
                                       struct v8_bytes *bytes)
{
    int opcodes = (int)strlen(format->operands);
    struct operation next = {.opcode = format->shares ? (int)v8_take(bytes, 1)
                                                      : signed_of(v8_take_varying(bytes))};
    if (format->shares && next.opcode >= opcodes)
        return (struct operation){opcodes - 1, {(uint64_t)(next.opcode - opcodes)}};
    bytes->failed |= next.opcode < 0 || next.opcode >= opcodes;
    for (int i = 0; !bytes->failed && i < format->operands[next.opcode] - '0'; i++) {
        uint64_t operand = v8_take_varying(bytes);
        if (i < (int)G_N_ELEMENTS(next.operands))
            next.operands[i] = operand;
    }
    return next;
}

/* The operations after the `begin`, with repeats spelt out; or NULL. */
static GArray *read_record(const struct v8_translation_format *format, struct v8_bytes all,
                           uint64_t offset, bool may_repeat)
{
    struct v8_bytes bytes = all;
    bytes.next += offset;
    struct operation next = take_operation(format, &bytes);
    uint64_t back = format->shares ? next.operands[0] : 0;
    if (!is_either(next.opcode, format->begin) || back > offset || (back && !may_repeat))
        return NULL;
    g_autoptr(GArray) earlier = back ? read_record(format, all, offset - back, false) : NULL;
    g_autoptr(GArray) record = g_array_new(FALSE, FALSE, sizeof next);
    int repeat = format->shares ? (int)strlen(format->operands) - 1 : -1;
    while (v8_has_more(&bytes) &&
           !is_either((next = take_operation(format, &bytes)).opcode, format->begin)) {
        if (next.opcode != repeat)
            g_array_append_val(record, next);
        else if (earlier && record->len < earlier->len &&
                 next.operands[0] <= earlier->len - record->len)
            g_array_append_vals(record, &g_array_index(earlier, struct operation, record->len),
                                (guint)next.operands[0]);
        else
            return NULL;
    }
    return bytes.failed ? NULL : g_steal_pointer(&record);
}

static uint64_t literal_at(struct v8_heap *heap, uint64_t data, int32_t index)
{
    enum { WEAK = 2 };
    uint64_t literals = v8_element(heap, data, heap->layout->release.deopt_literals);
    return v8_element(heap, literals, index) & ~(uint64_t)WEAK;
}

bool v8_inlined_places(struct v8_heap *heap, uint64_t data, int64_t number, GArray *places)
{
    enum { RECORDS = 0, ENTRY_SIZE = 3, ENTRY_RECORD = 1 };
    const struct v8_release *release = &heap->layout->release;
    uint64_t offset =
        v8_element(heap, data, release->deopt_first_entry + ENTRY_SIZE * number + ENTRY_RECORD);
    g_autoptr(GArray) record =
        read_record(&release->translation, v8_bytes_of(heap, v8_element(heap, data, RECORDS)),
                    (uint32_t)v8_integer(offset), true);
    for (guint i = 0; record && i < record->len; i++) {
        const struct operation *frame = &g_array_index(record, struct operation, i);
        if (!is_either(frame->opcode, release->translation.frame))
            continue;
        struct v8_place place = {literal_at(heap, data, signed_of(frame->operands[1])),
                                 signed_of(frame->operands[0])};
        if (!v8_is(heap, place.shared, heap->layout->type.shared))
            return false;
        g_array_append_val(places, place);
    }
    return places->len > 0;
}

/* Each inlined call has its own position, and its function: a literal, or -1 for the outermost. */
bool v8_inlined_at(struct v8_heap *heap, uint64_t data, uint64_t shared,
                   struct v8_position position, GArray *places)
{
    enum { AFTER_NUMBER = 2, CALL_SIZE = 16, DEEPEST = 256 };
    struct v8_bytes calls =
        v8_bytes_of(heap, v8_element(heap, data, heap->layout->release.deopt_id + AFTER_NUMBER));
    while (places->len < DEEPEST) {
        struct v8_place place = {shared, V8_SOMEWHERE};
        struct v8_position inner = position;
        struct v8_bytes call = calls;
        if (inner.inlining >= 0) {
            call.next += CALL_SIZE * (uint64_t)inner.inlining;
            position = v8_unpack_position(v8_take(&call, 8));
            int32_t literal = (int32_t)v8_take(&call, 4);
            place.shared = call.failed ? 0 : literal < 0 ? shared : literal_at(heap, data, literal);
        }
        place.offset = v8_offset_of(heap, v8_positions_of(heap, place.shared), inner.character);
        if (place.offset == V8_SOMEWHERE)
            return false;
        g_array_prepend_val(places, place);
        if (inner.inlining < 0)
            return true;
    }
    return false;
}

#endif
