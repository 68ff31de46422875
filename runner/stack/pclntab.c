#ifdef CALLCOST_LINUX

#include "stack/pclntab.h"

#include "base/intern.h"

#include <gelf.h>
#include <string.h>

#define GO_1_18 0xfffffff0U
#define GO_1_20 0xfffffff1U

enum { WORD = sizeof(uint64_t), HALF = sizeof(uint32_t) };

/* Words of runtime.moduledata, whose slices have three each. Go 1.20 put two more before the last.
 */
enum {
    NAMES = 1,
    UNITS = 4,
    FILES = 7,
    VALUES = 10,
    FUNCTIONS = 13,
    INDEX = 16,
    TEXT = 22,
    FUNCTION_DATA = 38,
    MODULE_WORDS = 41
};

/* Halves of runtime._func. Lists follow it, of tables of values and of other data. */
enum {
    NAME = 1,
    STACK_SIZES = 4,
    FILE_NUMBERS = 5,
    LINES = 6,
    TABLE_COUNT = 7,
    UNIT = 8,
    FLAGS = 9
};
enum { INLINED_NUMBERS = 2, INLINED_CALLS = 3 };

struct pclntab {
    const struct object *object;
    uint64_t module[MODULE_WORDS]; /* all 0 where there is none */
    bool is_1_20;
    unsigned instruction_size;
    const char *library;
};

struct function {
    uint64_t record, start;
};

static uint32_t half_at(const struct pclntab *table, uint64_t address, uint64_t index)
{
    uint32_t half = UINT32_MAX;
    const void *bytes = object_bytes(table->object, address + index * HALF, HALF);
    if (bytes)
        memcpy(&half, bytes, HALF);
    return half;
}

static const char *text_at(const struct pclntab *table, int slice, uint32_t offset)
{
    uint64_t length = table->module[slice + 1];
    const char *texts = object_bytes(table->object, table->module[slice], length);
    return texts && offset < length && memchr(texts + offset, 0, length - offset)
               ? intern(texts + offset)
               : NULL;
}

/* In a position-independent program, pointers may be only in the relocations. */
static void relocate(Elf *elf, uint64_t start, unsigned char *bytes, size_t size)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        Elf_Data *data = gelf_getshdr(section, &header) && header.sh_type == SHT_RELA
                             ? elf_getdata(section, NULL)
                             : NULL;
        GElf_Rela entry;
        for (int i = 0; gelf_getrela(data, i, &entry); i++)
            if (GELF_R_SYM(entry.r_info) == 0 && entry.r_offset - start <= size - WORD)
                memcpy(bytes + (entry.r_offset - start), &entry.r_addend, WORD);
    }
}

/* A module begins with a pointer to the table's header, which says where the names are too. */
static bool take_module(struct pclntab *table, const unsigned char *words)
{
    enum { HEADER_SIZE = 72, NAMES_OFFSET = 32, INSTRUCTION_SIZE = 6, POINTER_SIZE = 7 };
    uint64_t start = word_at(words, 0), names = word_at(words, WORD);
    const unsigned char *header = names > start && names - start < 4096
                                      ? object_bytes(table->object, start, HEADER_SIZE)
                                      : NULL;
    uint32_t magic = header ? (uint32_t)word_at(header, 0) : 0;
    if ((magic != GO_1_18 && magic != GO_1_20) || header[POINTER_SIZE] != WORD ||
        start + word_at(header, NAMES_OFFSET) != names)
        return false;
    memcpy(table->module, words, sizeof table->module);
    table->is_1_20 = magic == GO_1_20;
    table->instruction_size = header[INSTRUCTION_SIZE];
    return true;
}

/* Neither it nor the table is sure to have a section of its own. */
static void find_module(struct pclntab *table)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(table->object->elf, i, &segment); i++) {
        size_t size = segment.p_filesz;
        const void *bytes = object_bytes(table->object, segment.p_vaddr, size);
        if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_W) || !bytes ||
            size < sizeof table->module)
            continue;
        g_autofree unsigned char *data = g_memdup2(bytes, size);
        relocate(table->object->elf, segment.p_vaddr, data, size);
        for (size_t at = -segment.p_vaddr % WORD; at <= size - sizeof table->module; at += WORD)
            if (take_module(table, data + at))
                return;
    }
}

static struct pclntab *table_of(struct object *object)
{
    if (!object->pclntab && object->is_go) {
        object->pclntab = g_new0(struct pclntab, 1);
        object->pclntab->object = object;
        find_module(object->pclntab);
    }
    return object->pclntab;
}

/* The index has a start and a record for each function, and then the end of the last. */
static bool find_function(const struct pclntab *table, uint64_t address, struct function *function)
{
    if (!table)
        return false;
    uint64_t index = table->module[INDEX], count = table->module[INDEX + 1], low = 0;
    for (uint64_t high = count; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        if (table->module[TEXT] + half_at(table, index, 2 * middle) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    *function = (struct function){table->module[FUNCTIONS] + half_at(table, index, 2 * low - 1),
                                  table->module[TEXT] + half_at(table, index, 2 * low - 2)};
    return 0 < low && low < count;
}

static uint32_t next_number(const unsigned char **at, const unsigned char *end)
{
    uint32_t number = 0;
    for (unsigned shift = 0; *at < end && shift < 32; shift += 7) {
        number |= (uint32_t)(**at & 0x7f) << shift;
        if (*(*at)++ < 0x80)
            break;
    }
    return number;
}

/* A table has pairs: how the value changes, and for how many instructions. -1 stands for none. */
static int32_t value_at(const struct pclntab *table, struct function function, uint64_t field,
                        uint64_t address)
{
    uint64_t length = table->module[VALUES + 1], offset = half_at(table, function.record, field);
    const unsigned char *values = object_bytes(table->object, table->module[VALUES], length);
    if (!values || offset == 0 || offset >= length)
        return -1;
    const unsigned char *at = values + offset, *end = values + length;
    uint32_t value = UINT32_MAX;
    for (uint64_t reached = function.start; at < end;) {
        uint32_t change = next_number(&at, end);
        if (change == 0 && reached != function.start)
            break;
        value += change & 1 ? ~(change >> 1) : change >> 1;
        reached += (uint64_t)next_number(&at, end) * table->instruction_size;
        if (address < reached)
            return (int32_t)value;
    }
    return -1;
}

bool pclntab_name_frame(struct object *object, struct frame *frame)
{
    const struct pclntab *table = table_of(object);
    struct function function;
    if (!find_function(table, frame->address, &function))
        return false;
    frame->function = text_at(table, NAMES, half_at(table, function.record, NAME));
    frame->function_start = function.start;
    return true;
}

struct cfi_rule pclntab_rule_at(struct object *object, uint64_t address)
{
    const struct pclntab *table = table_of(object);
    struct function function;
    int32_t size = find_function(table, address, &function)
                       ? value_at(table, function, STACK_SIZES, address)
                       : -1;
    if (size < 0)
        return (struct cfi_rule){.kind = CFI_NONE};
    struct cfi_value return_address = {RETURN_ADDRESS, STACK_POINTER, size, true};
    struct cfi_rule rule = {.kind = CFI_CALLED,
                            .frame_address = {.base = STACK_POINTER, .offset = size + WORD},
                            .count = 1};
#ifdef __aarch64__ /* a call pushes nothing, and a frame begins with the link register */
    return_address.offset = 0;
    rule.frame_address.offset = size;
    rule.count = size > 0;
#endif
    rule.saved = g_memdup2(&return_address, sizeof return_address);
    return rule;
}

static const char *file_at(const struct pclntab *table, struct function function, uint64_t address)
{
    int32_t number = value_at(table, function, FILE_NUMBERS, address);
    uint64_t index = half_at(table, function.record, UNIT) + (uint64_t)number;
    return number < 0 ? NULL : text_at(table, FILES, half_at(table, table->module[UNITS], index));
}

/* The address of the runtime.inlinedCall that this instruction came from, or 0. */
static uint64_t inlined_call(const struct pclntab *table, struct function function,
                             uint64_t address)
{
    uint64_t flags = FLAGS + (table->is_1_20 ? 1 : 0), tables = flags + 1;
    uint32_t table_count = half_at(table, function.record, TABLE_COUNT);
    uint32_t data_count = half_at(table, function.record, flags) >> 24;
    int32_t number = table_count > INLINED_NUMBERS && data_count > INLINED_CALLS
                         ? value_at(table, function, tables + INLINED_NUMBERS, address)
                         : -1;
    return number < 0 ? 0
                      : table->module[FUNCTION_DATA + (table->is_1_20 ? 2 : 0)] +
                            half_at(table, function.record, tables + table_count + INLINED_CALLS) +
                            (uint64_t)number * (table->is_1_20 ? 4 : 5) * HALF;
}

bool pclntab_describe(const struct frame *frame, GArray *lines)
{
    enum { MOST_INLINED = 100 };
    const struct pclntab *table = table_of(frame->file);
    struct function function;
    if (!find_function(table, frame->address, &function))
        return false;
    guint before = lines->len;
    uint64_t name = table->is_1_20 ? 1 : 3; /* of a call's halves; the next is the caller's place */
    for (uint64_t address = frame->address; lines->len - before < MOST_INLINED;) {
        uint64_t call = inlined_call(table, function, address);
        int32_t line = value_at(table, function, LINES, address);
        struct source_line here = {
            .function = call ? text_at(table, NAMES, half_at(table, call, name)) : frame->function,
            .file = file_at(table, function, address),
            .object = frame->object,
            .line = (unsigned)MAX(line, 0)};
        if (!here.function || !here.file)
            break;
        g_array_append_val(lines, here);
        if (!call)
            return true;
        address = function.start + half_at(table, call, name + 1);
    }
    g_array_set_size(lines, before);
    return false;
}

const char *pclntab_library(struct object *object)
{
    static const char known[] = "runtime/proc.go";
    struct pclntab *table = table_of(object);
    uint64_t length = table && !table->library ? table->module[FILES + 1] : 0;
    const char *files = length ? object_bytes(object, table->module[FILES], length) : NULL;
    const char *found = files ? memmem(files, length, known, sizeof known) : NULL;
    if (found) {
        const char *start = found;
        while (start > files && start[-1])
            start--;
        g_autofree char *folder = g_strndup(start, (size_t)(found - start));
        table->library = intern(folder);
    }
    return table ? table->library : NULL;
}

#endif
