#ifdef CALLCOST_LINUX

#include "stack/node/positions.h"

struct entries {
    struct v8_bytes bytes;
    int flags;
    int64_t offset;
    uint64_t packed;
};

struct v8_position v8_unpack_position(uint64_t packed)
{
    return (struct v8_position){(int32_t)(packed >> 1 & 0x3fffffff) - 1,
                                (int32_t)(packed >> 31 & 0xffff) - 1};
}

static uint64_t unzigzag(uint64_t number)
{
    return (number >> 1) ^ -(number & 1);
}

static struct entries entries_of(struct v8_heap *heap, uint64_t table)
{
    return (struct entries){v8_bytes_of(heap, table), heap->layout->release.position_flags,
                            V8_AT_ENTRY, 0};
}

/* Each entry is a difference from the one before. */
static bool advance(struct entries *entries)
{
    if (!v8_has_more(&entries->bytes))
        return false;
    uint64_t step = v8_take_varying(&entries->bytes);
    entries->offset += (uint32_t)step >> entries->flags;
    entries->packed += unzigzag(v8_take_varying(&entries->bytes));
    return !entries->bytes.failed;
}

struct v8_position v8_position_at(struct v8_heap *heap, uint64_t table, int64_t offset)
{
    struct entries entries = entries_of(heap, table);
    uint64_t found = 0;
    while (advance(&entries) && entries.offset <= offset)
        found = entries.packed;
    return v8_unpack_position(entries.bytes.failed ? 0 : found);
}

int32_t v8_offset_of(struct v8_heap *heap, uint64_t table, int32_t character)
{
    for (struct entries entries = entries_of(heap, table); advance(&entries);)
        if (entries.offset >= 0 && v8_unpack_position(entries.packed).character == character)
            return (int32_t)entries.offset;
    return V8_SOMEWHERE;
}

#endif
