#include "stack/native/x86.h"

#include <string.h>

/* What follows each opcode: . nothing, m ModRM, b a byte, z two or four by the operands'
 * size, v up to eight, B and Z ModRM and then b or z, t the same only for test, ? unknown. */
static const char plain[] = "mmmmbz??mmmmbz??"
                            "mmmmbz??mmmmbz??"
                            "mmmmbz??mmmmbz??"
                            "mmmmbz??mmmmbz??"
                            "????????????????"
                            "................"
                            "???m????zZbB????"
                            "bbbbbbbbbbbbbbbb"
                            "BZ?Bmmmmmmmm?m??"
                            "..........?.??.."
                            "????....bz......"
                            "bbbbbbbbvvvvvvvv"
                            "BB?.??BZ?.??????"
                            "mmmm????mmmmmmmm"
                            "????????zz?b????"
                            "?????.tt..??..mm";
static const char escaped[] = "?????.???????m??"
                              "mmmmmmmmmmmmmmmm"
                              "????????mmmmmmmm"
                              "?.??????????????"
                              "mmmmmmmmmmmmmmmm"
                              "mmmmmmmmmmmmmmmm"
                              "mmmmmmmmmmmmmmmm"
                              "BBBBmmm.????mmmm"
                              "zzzzzzzzzzzzzzzz"
                              "mmmmmmmmmmmmmmmm"
                              "??.mBm?????mBmmm"
                              "mm?m??mmm?Bmmmmm"
                              "mmBmBBBm........"
                              "mmmmmmmmmmmmmmmm"
                              "mmmmmmmmmmmmmmmm"
                              "mmmmmmmmmmmmmmm?";

enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };

static int64_t take_signed(const unsigned char **at, unsigned size)
{
    uint64_t number = 0, sign = size ? (uint64_t)1 << (8 * size - 1) : 0;
    for (unsigned i = 0; i < size; i++)
        number |= (uint64_t) * (*at)++ << 8 * i;
    return (int64_t)((number ^ sign) - sign);
}

static void take_modrm(const unsigned char **at, unsigned rex, struct x86_instruction *instruction)
{
    enum { DIRECT = 3, HAS_SIB = 4, NO_INDEX = 4, NO_BASE = 5 };
    int modrm = *(*at)++, mode = modrm >> 6, low = modrm & 7, high = rex & REX_B ? 8 : 0;
    instruction->reg = (modrm >> 3 & 7) + (rex & REX_R ? 8 : 0);
    if (mode == DIRECT) {
        instruction->direct = low + high;
        return;
    }
    bool has_index = false;
    if (low == HAS_SIB) {
        has_index = (**at >> 3 & 7) != NO_INDEX || rex & REX_X;
        low = *(*at)++ & 7;
    }
    bool has_base = mode != 0 || low != NO_BASE;
    instruction->base = has_base && !has_index ? low + high : X86_NONE;
    instruction->displacement = take_signed(at, mode == 1 ? 1 : mode == 2 || !has_base ? 4 : 0);
}

bool x86_decode(const unsigned char *bytes, struct x86_instruction *instruction)
{
    static const char prefixes[] = "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3";
    const unsigned char *at = bytes;
    bool is_short = false;
    while (at < bytes + X86_LONGEST && *at && strchr(prefixes, *at))
        is_short |= *at++ == 0x66;
    unsigned rex = *at >> 4 == 4 ? *at++ : 0;
    bool is_escaped = *at == 0x0f;
    at += is_escaped;
    unsigned opcode = *at++;
    *instruction = (struct x86_instruction){.opcode = opcode + (is_escaped ? X86_ESCAPED : 0),
                                            .is_wide = rex & REX_W,
                                            .in_opcode = (int)(opcode & 7) + (rex & REX_B ? 8 : 0),
                                            .reg = X86_NONE,
                                            .direct = X86_NONE,
                                            .base = X86_NONE};
    char form = (is_escaped ? escaped : plain)[opcode];
    if (strchr("mBZt", form))
        take_modrm(&at, rex, instruction);
    if (form == 't')
        form = instruction->reg % 8 > 1 ? '.' : opcode & 1 ? 'z' : 'b';
    unsigned size = strchr("bB", form)     ? 1
                    : !strchr("zZv", form) ? 0
                    : instruction->is_wide ? (form == 'v' ? 8 : 4)
                    : is_short             ? 2
                                           : 4;
    instruction->immediate = take_signed(&at, size);
    instruction->length = (unsigned)(at - bytes);
    return form != '?' && instruction->length <= X86_LONGEST;
}
