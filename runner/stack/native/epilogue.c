#ifdef CALLCOST_LINUX

#include "stack/native/epilogue.h"

#include "stack/native/x86.h"

#include <string.h>

enum { WORD = 8, ALIGNMENT = 16, MOST_INSTRUCTIONS = 4000 };
enum { RSP = 4, RBP = 5 };

/* A place on the stack, from the value that one of those two had at the start. */
struct stack_slot {
    int base;
    int64_t offset;
};

/* One way through the code. */
struct way {
    uint64_t address;
    struct stack_slot top;
    struct stack_slot at_call, saved_rbp; /* the base is X86_NONE until they are seen */
    bool rbp_changed;
    int64_t pushed_below; /* what is popped from below this offset, the way itself has pushed */
};

enum outcome { GOES_ON, RETURNS, UNCLEAR };

static bool is_between(unsigned opcode, unsigned first, unsigned last)
{
    return first <= opcode && opcode <= last;
}

static void pop(struct way *way, int reg)
{
    if (reg == RBP && way->top.offset >= way->pushed_below)
        way->saved_rbp = way->top;
    way->rbp_changed |= reg == RBP;
    way->top.offset += WORD;
}

static enum outcome take_from_rbp(struct way *way, int64_t offset)
{
    way->top = (struct stack_slot){RBP, offset};
    way->pushed_below = INT64_MIN;
    return way->rbp_changed ? UNCLEAR : GOES_ON;
}

/* The stack is aligned at every call, and so is a word off at a return. Where it isn't, an earlier
 * call was one that doesn't return, and the way has run on into the next function. */
static bool has_left_function(const struct way *way, int64_t off)
{
    return way->at_call.base == way->top.base &&
           (way->top.offset - way->at_call.offset + off) % ALIGNMENT != 0;
}

static enum outcome move_stack_pointer(struct way *way, const struct x86_instruction *it)
{
    enum { ADD = 0, SUBTRACT = 5, LEA = 0x8d, STORE = 0x89, LOAD = 0x8b };
    bool has_number = (it->opcode == 0x81 || it->opcode == 0x83) && it->is_wide;
    if (has_number && (it->reg == ADD || it->reg == SUBTRACT)) {
        way->top.offset += it->reg == ADD ? it->immediate : -it->immediate;
        return GOES_ON;
    }
    if (it->opcode == LEA && it->base == RSP) {
        way->top.offset += it->displacement;
        return GOES_ON;
    }
    bool is_from_rbp = (it->opcode == LEA && it->base == RBP) ||
                       (it->opcode == STORE && it->reg == RBP) ||
                       (it->opcode == LOAD && it->direct == RBP);
    return is_from_rbp ? take_from_rbp(way, it->displacement) : UNCLEAR;
}

/* Of the instructions that compilers use on a pointer. */
static bool writes(const struct x86_instruction *it, int reg)
{
    enum { COMPARE = 7, TO_REG = 2 };
    unsigned opcode = it->opcode;
    if ((opcode < 0x38 && opcode & 1) || opcode == 0x89 || opcode == 0x8b)
        return (opcode & TO_REG ? it->reg : it->direct) == reg;
    if (opcode == 0x81 || opcode == 0x83)
        return it->direct == reg && it->reg != COMPARE;
    return (opcode == 0x8d && it->reg == reg) ||
           (opcode == 0x87 && (it->reg == reg || it->direct == reg));
}

/* The code may end right after the instruction. */
static bool decode_at(const struct object *object, uint64_t address, struct x86_instruction *it)
{
    unsigned char padded[2 * X86_LONGEST] = {0};
    size_t size = X86_LONGEST;
    const void *bytes = NULL;
    while (size > 0 && !(bytes = object_bytes(object, address, size)))
        size--;
    if (bytes)
        memcpy(padded, bytes, size);
    return x86_decode(padded, it) && it->length <= size;
}

static bool is_call(const struct x86_instruction *it)
{
    return it->opcode == 0xe8 || (it->opcode == 0xff && it->reg % 8 == 2);
}

bool epilogue_may_return_to(const struct object *object, uint64_t address)
{
    enum { LONGEST_CALL = 8 };
    for (unsigned length = 2; length <= LONGEST_CALL; length++) {
        struct x86_instruction it;
        if (decode_at(object, address - length, &it) && it.length == length && is_call(&it))
            return true;
    }
    return false;
}

static enum outcome follow(struct way *way, const struct x86_instruction *it, GArray *others)
{
    enum { RETURN = 0xc3, LEAVE = 0xc9, JUMP = 0xe9, SHORT_JUMP = 0xeb, GROUP = 0xff };
    unsigned opcode = it->opcode;
    int in_group = opcode == GROUP ? it->reg % 8 : X86_NONE; /* 4 jumps, 6 pushes */
    way->address += it->length;
    if (opcode == RETURN)
        return has_left_function(way, WORD) || way->top.offset < 0 ? UNCLEAR : RETURNS;
    if (writes(it, RSP))
        return move_stack_pointer(way, it);
    way->rbp_changed |= writes(it, RBP);
    if (opcode == JUMP || opcode == SHORT_JUMP) {
        way->address += (uint64_t)it->immediate;
    } else if (is_between(opcode, 0x70, 0x7f) ||
               is_between(opcode, X86_ESCAPED + 0x80, X86_ESCAPED + 0x8f)) {
        struct way other = *way;
        other.address += (uint64_t)it->immediate;
        g_array_append_val(others, other);
    } else if (is_call(it)) {
        if (has_left_function(way, 0))
            return UNCLEAR;
        way->at_call = way->top;
    } else if (is_between(opcode, 0x50, 0x57) || opcode == 0x68 || opcode == 0x6a ||
               in_group == 6) {
        way->pushed_below = MAX(way->pushed_below, way->top.offset);
        way->top.offset -= WORD;
    } else if (is_between(opcode, 0x58, 0x5f) && it->in_opcode != RSP) {
        pop(way, it->in_opcode);
    } else if (opcode == LEAVE && take_from_rbp(way, 0) == GOES_ON) {
        pop(way, RBP);
    } else if (opcode == LEAVE || in_group > 2 || is_between(opcode, 0x58, 0x5f)) {
        return UNCLEAR;
    }
    return GOES_ON;
}

static struct cfi_value value_at(int target, struct stack_slot slot)
{
    return (struct cfi_value){target, slot.base == RSP ? STACK_POINTER : FRAME_POINTER, slot.offset,
                              true};
}

/* Of the registers that a function has to keep, no rule but one for the frame pointer is needed. */
static struct cfi_rule rule_of(const struct way *way)
{
    struct cfi_value saved[2] = {value_at(RETURN_ADDRESS, way->top),
                                 value_at(FRAME_POINTER, way->saved_rbp)};
    struct cfi_value frame_address = {.base = saved[0].base, .offset = way->top.offset + WORD};
    return (struct cfi_rule){.kind = CFI_CALLED,
                             .frame_address = frame_address,
                             .count = way->saved_rbp.base == X86_NONE ? 1 : 2,
                             .saved = g_memdup2(saved, sizeof saved)};
}

struct cfi_rule epilogue_rule_at(const struct object *object, uint64_t address, bool is_after_call)
{
    const struct cfi_rule none = {.kind = CFI_NONE};
#ifndef __x86_64__
    return none;
#endif
    struct way way = {.address = address,
                      .top = {RSP, 0},
                      .at_call = {is_after_call ? RSP : X86_NONE, 0},
                      .saved_rbp = {X86_NONE, 0},
                      .pushed_below = INT64_MIN};
    struct way found = {0};
    g_autoptr(GArray) ways = g_array_new(FALSE, FALSE, sizeof way);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_array_append_val(ways, way);
    for (guint next = 0; next < ways->len; next++) {
        way = g_array_index(ways, struct way, next);
        enum outcome outcome = GOES_ON;
        while (outcome == GOES_ON && g_hash_table_size(seen) < MOST_INSTRUCTIONS &&
               g_hash_table_add(seen, GSIZE_TO_POINTER(way.address))) {
            struct x86_instruction instruction;
            outcome = decode_at(object, way.address, &instruction)
                          ? follow(&way, &instruction, ways)
                          : UNCLEAR;
        }
        if (outcome != RETURNS)
            continue;
        if (found.address && found.top.base == way.top.base && found.top.offset != way.top.offset)
            return none;
        found = found.address ? found : way;
    }
    return found.address ? rule_of(&found) : none;
}

#endif
