#include "stack/native/instruction.h"

#ifdef CALLCOST_ZYDIS

bool instruction_at(const struct object *object, uint64_t address, struct instruction *instruction)
{
    size_t size = ZYDIS_MAX_INSTRUCTION_LENGTH; /* but the code may end before that */
    const void *bytes = NULL;
    while (size > 0 && !(bytes = object_bytes(object, address, size)))
        size--;
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return bytes && ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, size, &instruction->info,
                                                        instruction->operands));
}

#endif
