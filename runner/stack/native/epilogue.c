#ifdef CALLCOST_LINUX

#include "stack/native/epilogue.h"

#include "stack/native/instruction.h"

#ifdef CALLCOST_ZYDIS

enum { WORD = 8, ALIGNMENT = 16, MOST_INSTRUCTIONS = 4000 };
#define RSP ZYDIS_REGISTER_RSP
#define RBP ZYDIS_REGISTER_RBP
#define NONE ZYDIS_REGISTER_NONE

/* A place on the stack, from the value that one of those two had at the start. */
struct stack_slot {
    ZydisRegister base;
    int64_t offset;
};

/* One way through the code. */
struct way {
    uint64_t address;
    struct stack_slot top;
    struct stack_slot at_call, saved_rbp; /* the base is NONE until they are seen */
    bool rbp_changed;
    int64_t pushed_below; /* what is popped from below this offset, the way itself has pushed */
};

enum outcome { GOES_ON, RETURNS, UNCLEAR };

static void pop(struct way *way, ZydisRegister reg)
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

static ZydisRegister register_of(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? operand->reg.value : NONE;
}

/* Also a part of it, or without naming it. */
static bool writes(const struct instruction *it, ZydisRegister reg)
{
    for (unsigned i = 0; i < it->info.operand_count; i++)
        if (it->operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
            ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64,
                                             register_of(&it->operands[i])) == reg)
            return true;
    return false;
}

static enum outcome move_stack_pointer(struct way *way, const struct instruction *it)
{
    ZydisMnemonic name = it->info.mnemonic;
    const ZydisDecodedOperand *from = &it->operands[1];
    if (register_of(it->operands) != RSP)
        return UNCLEAR;
    if (name == ZYDIS_MNEMONIC_MOV && register_of(from) == RBP)
        return take_from_rbp(way, 0);
    bool is_lea = name == ZYDIS_MNEMONIC_LEA && from->mem.index == NONE;
    if (is_lea && from->mem.base == RBP)
        return take_from_rbp(way, from->mem.disp.value);
    if (is_lea && from->mem.base == RSP)
        way->top.offset += from->mem.disp.value;
    else if (name == ZYDIS_MNEMONIC_ADD && from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        way->top.offset += from->imm.value.s;
    else if (name == ZYDIS_MNEMONIC_SUB && from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        way->top.offset -= from->imm.value.s;
    else
        return UNCLEAR;
    return GOES_ON;
}

static enum outcome jump(struct way *way, const struct instruction *it, GArray *others)
{
    if (it->operands->type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return UNCLEAR;
    struct way taken = *way;
    taken.address += it->operands->imm.value.u;
    if (it->info.mnemonic == ZYDIS_MNEMONIC_JMP)
        *way = taken;
    else
        g_array_append_val(others, taken);
    return GOES_ON;
}

static enum outcome follow(struct way *way, const struct instruction *it, GArray *others)
{
    way->address += it->info.length;
    switch (it->info.mnemonic) {
    case ZYDIS_MNEMONIC_RET:
        return it->info.operand_count_visible || has_left_function(way, WORD) || way->top.offset < 0
                   ? UNCLEAR
                   : RETURNS;
    case ZYDIS_MNEMONIC_CALL:
        if (has_left_function(way, 0))
            return UNCLEAR;
        way->at_call = way->top;
        return GOES_ON;
    case ZYDIS_MNEMONIC_PUSH:
        way->pushed_below = MAX(way->pushed_below, way->top.offset);
        way->top.offset -= WORD;
        return GOES_ON;
    case ZYDIS_MNEMONIC_POP:
        pop(way, register_of(it->operands));
        return register_of(it->operands) == RSP ? UNCLEAR : GOES_ON;
    case ZYDIS_MNEMONIC_LEAVE:
        if (take_from_rbp(way, 0) == UNCLEAR)
            return UNCLEAR;
        pop(way, RBP);
        return GOES_ON;
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
        return UNCLEAR;
    default:
        if (it->info.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE)
            return jump(way, it, others);
        way->rbp_changed |= writes(it, RBP);
        return writes(it, RSP) ? move_stack_pointer(way, it) : GOES_ON;
    }
}

bool epilogue_may_return_to(const struct object *object, uint64_t address)
{
    enum { LONGEST_CALL = 8 };
    for (unsigned length = 2; length <= LONGEST_CALL; length++) {
        struct instruction it;
        if (instruction_at(object, address - length, &it) && it.info.length == length &&
            it.info.meta.branch_type == ZYDIS_BRANCH_TYPE_NEAR &&
            it.info.mnemonic == ZYDIS_MNEMONIC_CALL)
            return true;
    }
    return false;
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
                             .count = way->saved_rbp.base == NONE ? 1 : 2,
                             .saved = g_memdup2(saved, sizeof saved)};
}

struct cfi_rule epilogue_rule_at(const struct object *object, uint64_t address, bool is_after_call)
{
    const struct cfi_rule none = {.kind = CFI_NONE};
    struct way way = {.address = address,
                      .top = {RSP, 0},
                      .at_call = {is_after_call ? RSP : NONE, 0},
                      .saved_rbp = {NONE, 0},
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
            struct instruction instruction;
            outcome = instruction_at(object, way.address, &instruction)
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

#else

struct cfi_rule epilogue_rule_at(const struct object *object, uint64_t address, bool is_after_call)
{
    (void)object, (void)address, (void)is_after_call;
    return (struct cfi_rule){.kind = CFI_NONE};
}

bool epilogue_may_return_to(const struct object *object, uint64_t address)
{
    (void)object, (void)address;
    return false;
}

#endif
#endif
