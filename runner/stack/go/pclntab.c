#ifdef CALLCOST_LINUX

#include "stack/go/pclntab.h"

#include "base/intern.h"

#include <gelf.h>
#include <string.h>

#define GO_1_18 0xfffffff0U
#define GO_1_20 0xfffffff1U

enum { WORD = sizeof(uint64_t), HALF = sizeof(uint32_t) };

/* Words of runtime.moduledata, whose slices have three each. Releases put more and more of them
 * before gofunc, which points to the functions' other data. */
enum {
    NAMES = 1,
    UNITS = 4,
    FILES = 7,
    VALUES = 10,
    FUNCTIONS = 13,
    INDEX = 16,
    TEXT = 22,
    EARLIEST_GOFUNC = 38,
    MODULE_WORDS = 56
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
    uint64_t gofunc;               /* or 0 */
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

/* Which of a function's inlined calls this instruction came from, or -1. */
static int32_t inlined_number(const struct pclntab *table, struct function function,
                              uint64_t address)
{
    uint64_t flags = FLAGS + (table->is_1_20 ? 1 : 0);
    uint32_t table_count = half_at(table, function.record, TABLE_COUNT);
    uint32_t data_count = half_at(table, function.record, flags) >> 24;
    return table_count > INLINED_NUMBERS && data_count > INLINED_CALLS
               ? value_at(table, function, flags + 1 + INLINED_NUMBERS, address)
               : -1;
}

struct inlined_call {
    uint32_t name;   /* an offset among the names */
    uint64_t caller; /* an instruction that has the line of the call */
};

static struct inlined_call inlined_call(const struct pclntab *table, uint64_t gofunc,
                                        struct function function, int32_t number)
{
    uint64_t data = FLAGS + (table->is_1_20 ? 2 : 1) + half_at(table, function.record, TABLE_COUNT);
    uint64_t call = gofunc + half_at(table, function.record, data + INLINED_CALLS) +
                    (uint64_t)number * (table->is_1_20 ? 4 : 5) * HALF;
    uint64_t name = table->is_1_20 ? 1 : 3;
    return (struct inlined_call){half_at(table, call, name),
                                 function.start + half_at(table, call, name + 1)};
}

static bool starts_name(const struct pclntab *table, uint32_t offset)
{
    const char *before = object_bytes(table->object, table->module[NAMES] + offset - 1, 2);
    return offset < table->module[NAMES + 1] && before && (offset == 0 || !before[0]) && before[1];
}

/* Tries it on the calls that are inlined at places all over the program: each has to have a name,
 * and a caller in the same function that comes before it among the calls. Zeros would pass that. */
static bool is_gofunc(const struct pclntab *table, uint64_t word)
{
    enum { PLACES = 1000 };
    uint64_t start = table->module[TEXT], step = (table->module[TEXT + 1] - start) / PLACES;
    bool has_names = false;
    for (uint64_t i = 0; i < PLACES; i++) {
        struct function function, callers;
        uint64_t address = start + i * step;
        int32_t number = find_function(table, address, &function)
                             ? inlined_number(table, function, address)
                             : -1;
        if (number < 0)
            continue;
        struct inlined_call call = inlined_call(table, word, function, number);
        if (!starts_name(table, call.name) || !find_function(table, call.caller, &callers) ||
            callers.start != function.start ||
            inlined_number(table, function, call.caller) >= number)
            return false;
        has_names |= call.name != 0;
    }
    return has_names;
}

static struct pclntab *table_of(struct object *object)
{
    if (object->pclntab || !object->is_go)
        return object->pclntab;
    struct pclntab *table = object->pclntab = g_new0(struct pclntab, 1);
    table->object = object;
    find_module(table);
    for (int i = EARLIEST_GOFUNC; !table->gofunc && i < MODULE_WORDS; i++)
        table->gofunc = is_gofunc(table, table->module[i]) ? table->module[i] : 0;
    return table;
}

bool pclntab_is_whole(struct object *object)
{
    const struct pclntab *table = table_of(object);
    return table && table->gofunc;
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

uint64_t pclntab_past_prologue(struct object *object, const char *name, uint64_t *frame_size)
{
    const struct pclntab *table = table_of(object);
    size_t length = strlen(name) + 1;
    for (uint64_t i = 0; table && i + 1 < table->module[INDEX + 1]; i++) {
        uint64_t index = table->module[INDEX], text = table->module[TEXT];
        uint32_t start = half_at(table, index, 2 * i), end = half_at(table, index, 2 * i + 2);
        if (end == UINT32_MAX)
            break;
        struct function function = {table->module[FUNCTIONS] + half_at(table, index, 2 * i + 1),
                                    text + start};
        const char *own = object_bytes(
            object, table->module[NAMES] + half_at(table, function.record, NAME), length);
        if (!own || memcmp(own, name, length) != 0)
            continue;
        for (uint64_t at = function.start; at < text + end; at++) {
            int32_t size = value_at(table, function, STACK_SIZES, at);
            *frame_size = (uint64_t)size;
            if (size != 0)
                return size > 0 ? at : 0;
        }
    }
    return 0;
}

static const char *file_at(const struct pclntab *table, struct function function, uint64_t address)
{
    int32_t number = value_at(table, function, FILE_NUMBERS, address);
    uint64_t index = half_at(table, function.record, UNIT) + (uint64_t)number;
    return number < 0 ? NULL : text_at(table, FILES, half_at(table, table->module[UNITS], index));
}

bool pclntab_describe(const struct frame *frame, GArray *lines)
{
    enum { MOST_INLINED = 100 };
    const struct pclntab *table = table_of(frame->file);
    struct function function;
    if (!find_function(table, frame->address, &function))
        return false;
    guint before = lines->len;
    for (uint64_t address = frame->address; lines->len - before < MOST_INLINED;) {
        int32_t number = inlined_number(table, function, address);
        if (number >= 0 && !table->gofunc)
            break;
        struct inlined_call call = {0};
        if (number >= 0)
            call = inlined_call(table, table->gofunc, function, number);
        int32_t line = value_at(table, function, LINES, address);
        struct source_line here = {.function = number >= 0 ? text_at(table, NAMES, call.name)
                                                           : frame->function,
                                   .file = file_at(table, function, address),
                                   .object = frame->object,
                                   .line = (unsigned)MAX(line, 0)};
        if (!here.function || !here.file)
            break;
        g_array_append_val(lines, here);
        if (number < 0)
            return true;
        address = call.caller;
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
