/* Takes an x86-64 instruction apart, as far as its length and its effect on the stack need it. */
#ifndef CALLCOST_STACK_NATIVE_X86_H
#define CALLCOST_STACK_NATIVE_X86_H

#include <stdbool.h>
#include <stdint.h>

enum { X86_LONGEST = 15, X86_NONE = -1, X86_ESCAPED = 0x100 };

/* Registers have the machine's numbers. */
struct x86_instruction {
    unsigned length, opcode; /* X86_ESCAPED is added after 0x0f */
    bool is_wide;
    int in_opcode;   /* the register that push and pop name */
    int reg, direct; /* the two registers that ModRM may name */
    int base;        /* of an address that is one register plus the displacement */
    int64_t displacement, immediate;
};

/* May look at twice X86_LONGEST bytes. False for what it doesn't know, such as AVX. */
bool x86_decode(const unsigned char *bytes, struct x86_instruction *instruction);

#endif
