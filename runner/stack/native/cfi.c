#ifdef CALLCOST_LINUX

#include "stack/native/cfi.h"

#include <dwarf.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>

enum { FRAME_ADDRESS = -1, MOST_PUSHED_BYTES = 256 };

/* `is_place`: the expression says where the value lies, unless it says otherwise. */
static bool simplify(const Dwarf_Op *ops, size_t count, bool is_place, struct cfi_value *value)
{
    for (const Dwarf_Op *op = ops; op < ops + count; op++) {
        if (value->in_memory)
            return false;
        if (op->atom == DW_OP_call_frame_cfa) {
            value->base = FRAME_ADDRESS;
        } else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31) {
            value->base = op->atom - DW_OP_breg0;
            value->offset = (int64_t)op->number;
        } else if (op->atom == DW_OP_bregx || op->atom == DW_OP_regx) {
            value->base = (int)MIN(op->number, REGISTERS);
            value->offset = (int64_t)op->number2;
            is_place &= op->atom == DW_OP_bregx;
        } else if (op->atom == DW_OP_plus_uconst) {
            value->offset += (int64_t)op->number;
        } else if (op->atom == DW_OP_stack_value) {
            is_place = false;
        } else if (op->atom == DW_OP_deref && !is_place) {
            value->in_memory = true;
        } else {
            return false;
        }
    }
    value->in_memory |= is_place;
    return count > 0 && value->base < REGISTERS;
}

static size_t pushed_bytes(const struct cfi_rule *rule)
{
    int64_t lowest = 0;
    for (const struct cfi_value *value = rule->saved; value < rule->saved + rule->count; value++) {
        if (value->base != FRAME_ADDRESS || !value->in_memory ||
            value->offset > -(int64_t)sizeof(uint64_t) || value->offset < -MOST_PUSHED_BYTES)
            return 0;
        lowest = MIN(lowest, value->offset);
    }
    return (size_t)-lowest;
}

static void read_rule(Dwarf_Frame *frame, struct cfi_rule *rule)
{
    bool is_signal = false;
    Dwarf_Op *ops = NULL;
    size_t count = 0;
    if (dwarf_frame_info(frame, NULL, NULL, &is_signal) != RETURN_ADDRESS || is_signal) {
        rule->kind = is_signal ? CFI_SIGNAL : CFI_NONE;
        return;
    }
    if (dwarf_frame_cfa(frame, &ops, &count) != 0 ||
        !simplify(ops, count, false, &rule->frame_address))
        return;
    struct cfi_value saved[REGISTERS] = {{0}};
    for (int target = 0; target < REGISTERS; target++) {
        Dwarf_Op room[3];
        if (target == STACK_POINTER || dwarf_frame_register(frame, target, room, &ops, &count) != 0)
            continue;
        if (count == 0 && ops && target == RETURN_ADDRESS) { /* undefined, and not unchanged */
            rule->kind = CFI_OUTERMOST;
            return;
        }
        saved[rule->count].target = target;
        if (count > 0 && !simplify(ops, count, true, &saved[rule->count++]))
            return;
    }
    rule->kind = CFI_CALLED;
    rule->saved = g_memdup2(saved, rule->count * sizeof *saved);
    rule->pushed_bytes = rule->count ? pushed_bytes(rule) : 0;
}

struct cfi_rule cfi_rule_at(Dwarf_CFI *cfi, uint64_t address)
{
    struct cfi_rule rule = {.kind = CFI_NONE};
    Dwarf_Frame *frame = NULL;
    if (cfi && dwarf_cfi_addrframe(cfi, address, &frame) == 0)
        read_rule(frame, &rule);
    free(frame);
    return rule;
}

static bool evaluate(const struct cfi_value *value, struct stopped *stopped, uint64_t frame_address,
                     uint64_t *result)
{
    *result = (value->base == FRAME_ADDRESS ? frame_address : stopped->registers[value->base]) +
              (uint64_t)value->offset;
    return !value->in_memory || stopped_read(stopped, *result, result);
}

static bool restore_pushed(const struct cfi_rule *rule, struct stopped *stopped,
                           uint64_t frame_address)
{
    unsigned char pushed[MOST_PUSHED_BYTES];
    if (!stopped_copy(stopped, frame_address - rule->pushed_bytes, pushed, rule->pushed_bytes))
        return false;
    for (const struct cfi_value *value = rule->saved; value < rule->saved + rule->count; value++)
        memcpy(&stopped->registers[value->target], pushed + rule->pushed_bytes + value->offset,
               sizeof(uint64_t));
    return true;
}

static bool restore_any(const struct cfi_rule *rule, struct stopped *stopped,
                        uint64_t frame_address)
{
    uint64_t callers[REGISTERS];
    memcpy(callers, stopped->registers, sizeof callers);
    for (size_t i = 0; i < rule->count; i++)
        if (!evaluate(&rule->saved[i], stopped, frame_address, &callers[rule->saved[i].target]))
            return false;
    memcpy(stopped->registers, callers, sizeof callers);
    return true;
}

bool cfi_step(const struct cfi_rule *rule, struct stopped *stopped)
{
    uint64_t frame_address = 0;
    if (!evaluate(&rule->frame_address, stopped, 0, &frame_address) ||
        !(rule->pushed_bytes ? restore_pushed : restore_any)(rule, stopped, frame_address))
        return false;
    stopped->registers[STACK_POINTER] = frame_address;
    stopped->pc = stopped->registers[RETURN_ADDRESS];
#ifdef __aarch64__
    stopped->pc &= (1ULL << 48) - 1; /* the bits above may hold a signature */
#endif
    return true;
}

#endif
