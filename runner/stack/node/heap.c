#ifdef CALLCOST_LINUX

#include "stack/node/heap.h"

enum { MAP_TYPE = 12, ARRAY_LENGTH = 8, ARRAY_START = 16 };
enum { STRING_LENGTH = 12, STRING_FIRST = 16, STRING_SECOND = 24 };

/* A string's type is made of these. */
enum { SEQUENTIAL = 0, CONS = 1, EXTERNAL = 2, SLICED = 3, THIN = 5, SHAPE = 7 };
enum { ONE_BYTE = 8, UNCACHED = 16, FIRST_NON_STRING = 128 };

uint64_t v8_word(struct v8_heap *heap, uint64_t address)
{
    uint64_t word = 0;
    return stopped_read(heap->stopped, address, &word) ? word : 0;
}

uint64_t v8_field(struct v8_heap *heap, uint64_t object, int offset)
{
    return v8_is_object(object) ? v8_word(heap, object - 1 + (uint64_t)offset) : 0;
}

int32_t v8_int_field(struct v8_heap *heap, uint64_t object, int offset)
{
    return (int32_t)(v8_field(heap, object, offset & ~7) >> (offset & 4) * 8);
}

uint64_t v8_element(struct v8_heap *heap, uint64_t array, int64_t index)
{
    bool is_within = index >= 0 && index < v8_integer(v8_field(heap, array, ARRAY_LENGTH));
    return is_within ? v8_word(heap, array - 1 + ARRAY_START + 8 * (uint64_t)index) : 0;
}

/* -2 for what is no object. An object starts with its map, and the map of maps is its own. */
static int type_of(struct v8_heap *heap, uint64_t value)
{
    uint64_t map = v8_field(heap, value, 0);
    if ((uint16_t)v8_int_field(heap, v8_field(heap, map, 0), MAP_TYPE) == heap->layout->type.map)
        return (uint16_t)v8_int_field(heap, map, MAP_TYPE);
    heap->is_moving |= v8_is_object(value);
    return -2;
}

bool v8_is(struct v8_heap *heap, uint64_t value, int type)
{
    return type_of(heap, value) == type;
}

int32_t v8_string_length(struct v8_heap *heap, uint64_t string)
{
    int type = type_of(heap, string);
    return type >= 0 && type < FIRST_NON_STRING ? v8_int_field(heap, string, STRING_LENGTH) : -1;
}

static bool copy_characters(struct v8_heap *heap, int type, uint64_t start, uint32_t from,
                            uint32_t count, gunichar2 *to)
{
    if (!(type & ONE_BYTE))
        return stopped_copy(heap->stopped, start + 2 * (uint64_t)from, to, 2 * (size_t)count);
    const uint8_t *narrow = (const uint8_t *)to;
    if (!stopped_copy(heap->stopped, start + from, to, count))
        return false;
    while (count-- > 0)
        to[count] = narrow[count];
    return true;
}

/* Copies up to the end of one flat piece, and returns how much that was; 0 on failure. */
static uint32_t copy_piece(struct v8_heap *heap, uint64_t string, uint32_t from, uint32_t count,
                           gunichar2 *to)
{
    enum { DEEPEST = 4096 };
    for (int depth = 0; depth < DEEPEST && v8_string_length(heap, string) > (int64_t)from;
         depth++) {
        int type = type_of(heap, string);
        count = MIN(count, (uint32_t)v8_string_length(heap, string) - from);
        if ((type & SHAPE) == SEQUENTIAL)
            return copy_characters(heap, type, string - 1 + STRING_FIRST, from, count, to) * count;
        uint64_t first = v8_field(heap, string, STRING_FIRST);
        if ((type & SHAPE) == THIN) {
            string = first;
            continue;
        }
        uint64_t second = type & UNCACHED ? 0 : v8_field(heap, string, STRING_SECOND);
        if ((type & SHAPE) == EXTERNAL)
            return second ? copy_characters(heap, type, second, from, count, to) * count : 0;
        string = first;
        if ((type & SHAPE) == SLICED) {
            from += (uint32_t)v8_integer(second);
        } else if (v8_string_length(heap, first) <= (int64_t)from) {
            from -= (uint32_t)v8_string_length(heap, first);
            string = v8_string_length(heap, first) < 0 ? 0 : second;
        }
    }
    return 0;
}

bool v8_string_copy(struct v8_heap *heap, uint64_t string, uint32_t from, uint32_t count,
                    gunichar2 *to)
{
    for (uint32_t done = 0, piece; done < count; done += piece)
        if (!(piece = copy_piece(heap, string, from + done, count - done, to + done)))
            return false;
    return true;
}

char *v8_text(struct v8_heap *heap, uint64_t string)
{
    gunichar2 units[4096 + 1];
    int32_t length = MIN(v8_string_length(heap, string), (int32_t)G_N_ELEMENTS(units) - 1);
    if (length < 0 || !v8_string_copy(heap, string, 0, (uint32_t)length, units))
        return NULL;
    units[length] = 0;
    /* GLib's conversion refuses half a pair, which JavaScript allows. */
    GString *text = g_string_new(NULL);
    for (int32_t i = 0; i < length; i++) {
        gunichar letter = units[i];
        if (letter >> 10 == 0xd800 >> 10 && units[i + 1] >> 10 == 0xdc00 >> 10)
            letter = 0x10000 + ((letter & 0x3ff) << 10) + (units[++i] & 0x3ffU);
        g_string_append_unichar(text, letter && g_unichar_validate(letter) ? letter : 0xfffd);
    }
    return g_string_free(text, FALSE);
}

struct v8_bytes v8_bytes_of(struct v8_heap *heap, uint64_t byte_array)
{
    int32_t length = v8_integer(v8_field(heap, byte_array, ARRAY_LENGTH));
    int type = type_of(heap, byte_array);
    bool is_bytes = type == heap->layout->type.bytes || type == heap->layout->type.trusted_bytes;
    uint64_t start = byte_array - 1 + ARRAY_START;
    return (struct v8_bytes){heap->stopped, start, start + (uint32_t)length,
                             length < 0 || !is_bytes};
}

bool v8_has_more(const struct v8_bytes *bytes)
{
    return !bytes->failed && bytes->next < bytes->end;
}

uint64_t v8_take(struct v8_bytes *bytes, unsigned size)
{
    uint64_t number = 0;
    bytes->failed = bytes->failed || bytes->next + size > bytes->end ||
                    !stopped_copy(bytes->stopped, bytes->next, &number, size);
    bytes->next += size;
    return bytes->failed ? 0 : number;
}

uint64_t v8_take_varying(struct v8_bytes *bytes)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = v8_take(bytes, 1);
        number |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    bytes->failed = true;
    return 0;
}

#endif
