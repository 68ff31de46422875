/* An x86-64 instruction in a program's file, as Zydis decodes it. */
#ifndef CALLCOST_STACK_NATIVE_INSTRUCTION_H
#define CALLCOST_STACK_NATIVE_INSTRUCTION_H

#ifdef CALLCOST_ZYDIS

#include "stack/native/object.h"

#include <Zydis/Decoder.h>

struct instruction {
    ZydisDecodedInstruction info;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT]; /* the destination first */
};

/* False where the file has none. */
bool instruction_at(const struct object *object, uint64_t address, struct instruction *instruction);

#endif

#endif
