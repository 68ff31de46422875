#ifdef CALLCOST_LINUX

#include "stack/python/code.h"

#include "base/intern.h"
#include "stack/author.h"

#include <string.h>

enum { MOST_CHARACTERS = 4096, MOST_TABLE_BYTES = 16 << 20, CODE_UNIT = 2, FAMILIAR = 1021 };

/* What tells a code object from an earlier one at its address. */
struct identity {
    uint64_t file, name, qualified, lines, units;
    uint32_t first_line;
    uint32_t version; /* from 3.12 on, each has a number of its own */
};

/* The characters of a str or bytes, and where they were. */
struct content {
    uint64_t address, length_at, length;
    GByteArray *bytes;
};

struct code {
    struct identity identity;
    bool is_lasting;
    struct content file, name, qualified, lines;
    struct source_line source; /* but for the line */
    GHashTable *frames;        /* by the instruction's index */
};

/* An instruction of lasting code, in its function and module. To know it again takes no reading. */
struct familiar {
    struct python_place place;
    const struct frame *frame;
};

struct python_codes {
    const struct python_layout *layout;
    GHashTable *by_address;
    uint64_t code_type;
    struct familiar familiar[FAMILIAR];
};

static void code_free(void *data)
{
    struct code *code = data;
    g_byte_array_unref(code->file.bytes);
    g_byte_array_unref(code->name.bytes);
    g_byte_array_unref(code->qualified.bytes);
    g_byte_array_unref(code->lines.bytes);
    g_hash_table_unref(code->frames);
    g_free(code);
}

struct python_codes *python_codes_new(const struct python_layout *layout)
{
    struct python_codes *codes = g_new0(struct python_codes, 1);
    codes->layout = layout;
    codes->by_address = g_hash_table_new_full(NULL, NULL, NULL, code_free);
    return codes;
}

void python_codes_free(struct python_codes *codes)
{
    g_hash_table_unref(codes->by_address);
    g_free(codes);
}

/* By name, since a program that embeds Python may hold a copy of the type's symbol. */
static bool type_is_named(const struct python_layout *layout, struct stopped *stopped,
                          uint64_t type, const char *name)
{
    char found[8];
    uint64_t address = 0;
    return stopped_read(stopped, type + layout->type_name, &address) &&
           stopped_copy(stopped, address, found, strlen(name) + 1) &&
           memcmp(found, name, strlen(name) + 1) == 0;
}

static bool read_content(struct stopped *stopped, struct content *content, size_t size)
{
    g_byte_array_set_size(content->bytes, (guint)size);
    return stopped_copy(stopped, content->address, content->bytes->data, size);
}

static bool is_unchanged(struct stopped *stopped, const struct content *content)
{
    unsigned char now[512];
    uint64_t length = 0;
    if (!stopped_read(stopped, content->length_at, &length) || length != content->length)
        return false;
    for (size_t done = 0; done < content->bytes->len; done += sizeof now) {
        size_t size = MIN(sizeof now, content->bytes->len - done);
        if (!stopped_copy(stopped, content->address + done, now, size) ||
            memcmp(now, content->bytes->data + done, size) != 0)
            return false;
    }
    return true;
}

static const char *as_utf8(const GByteArray *characters, unsigned width)
{
    enum { FIRST_ESCAPED_BYTE = 0xdc80, LAST_ESCAPED_BYTE = 0xdcff };
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < characters->len; i += width) {
        gunichar character = 0;
        memcpy(&character, characters->data + i, width); /* both machines are little-endian */
        if (FIRST_ESCAPED_BYTE <= character && character <= LAST_ESCAPED_BYTE)
            g_string_append_c(text, (char)character); /* of a file's name that is not UTF-8 */
        else
            g_string_append_unichar(text, g_unichar_validate(character) ? character : 0xfffd);
    }
    return intern(text->str);
}

/* NULL for what is no str. */
static const char *read_text(const struct python_layout *layout, struct stopped *stopped,
                             uint64_t object, struct content *content)
{
    enum { WIDTH = 7, IS_COMPACT = 8, IS_ASCII = 16 };
    uint64_t state = 0;
    content->length_at = object + layout->text.length;
    if (!stopped_read(stopped, content->length_at, &content->length) ||
        !stopped_read(stopped, object + layout->text.state, &state))
        return NULL;
    state >>= layout->text.kind_bit;
    unsigned width = state & WIDTH;
    content->address =
        object + (state & IS_ASCII && state & IS_COMPACT ? layout->text.ascii : layout->text.other);
    bool is_read =
        (width == 1 || width == 2 || width == 4) &&
        (state & IS_COMPACT || stopped_read(stopped, content->address, &content->address)) &&
        read_content(stopped, content, MIN(content->length, MOST_CHARACTERS) * width);
    return is_read ? as_utf8(content->bytes, width) : NULL;
}

static bool read_table(const struct python_layout *layout, struct stopped *stopped, uint64_t object,
                       struct content *content)
{
    uint64_t type = 0;
    content->address = object + layout->bytes;
    content->length_at = object + layout->length;
    return stopped_read(stopped, object + layout->type, &type) &&
           type_is_named(layout, stopped, type, "bytes") &&
           stopped_read(stopped, content->length_at, &content->length) &&
           read_content(stopped, content, MIN(content->length, MOST_TABLE_BYTES));
}

static enum author author_of(const char *file)
{
    if (file[0] == '<') /* made from a string, by anyone */
        return g_str_has_prefix(file, "<frozen ") ? AUTHOR_STANDARD : AUTHOR_UNKNOWN;
    return author_of_script(file, strstr(file, "/lib/python3.") || strstr(file, "/lib64/python3."));
}

static struct code *read_code(const struct python_layout *layout, struct stopped *stopped,
                              const struct identity *identity)
{
    struct code *code = g_new(struct code, 1);
    *code = (struct code){.identity = *identity,
                          .file.bytes = g_byte_array_new(),
                          .name.bytes = g_byte_array_new(),
                          .qualified.bytes = g_byte_array_new(),
                          .lines.bytes = g_byte_array_new(),
                          .frames = g_hash_table_new(NULL, NULL)};
    code->source.file = read_text(layout, stopped, identity->file, &code->file);
    code->source.function = read_text(layout, stopped, identity->name, &code->name);
    if (identity->qualified != identity->name)
        code->source.qualified = read_text(layout, stopped, identity->qualified, &code->qualified);
    if (!code->source.file || !code->source.function ||
        !read_table(layout, stopped, identity->lines, &code->lines)) {
        code_free(code);
        return NULL;
    }
    code->source.author = author_of(code->source.file);
    /* A module's code is freed once it has run, and the next one's often takes its place. */
    code->is_lasting =
        author_installs(code->source.author) && !g_str_equal(code->source.function, "<module>");
    return code;
}

static bool is_same_code(const struct code *code, struct stopped *stopped,
                         const struct identity *identity)
{
    return memcmp(&code->identity, identity, sizeof *identity) == 0 &&
           (identity->version || code->is_lasting ||
            (is_unchanged(stopped, &code->file) && is_unchanged(stopped, &code->name) &&
             (!code->source.qualified || is_unchanged(stopped, &code->qualified)) &&
             is_unchanged(stopped, &code->lines)));
}

/* Six bits at a time, the lowest first, and the sign in the lowest of all. */
static int64_t signed_number(const GByteArray *table, guint at)
{
    enum { BITS = 6, GOES_ON = 1 << BITS };
    uint64_t number = 0;
    for (unsigned shift = 0; at < table->len && shift < 32; shift += BITS) {
        number |= (uint64_t)(table->data[at] % GOES_ON) << shift;
        if (!(table->data[at++] & GOES_ON))
            break;
    }
    return number & 1 ? -(int64_t)(number >> 1) : (int64_t)(number >> 1);
}

/* Only an entry's first byte has the top bit. It holds the entry's form and how many units it
 * covers. Returns 0 for an instruction that belongs to no line. */
static unsigned line_of(const struct code *code, uint64_t unit)
{
    enum { SAME_LINE = 10, NO_COLUMNS = 13, LONG = 14, NO_LINE = 15 };
    const GByteArray *table = code->lines.bytes;
    int64_t line = code->identity.first_line;
    for (guint at = 0, covered = 0; at < table->len; at++) {
        if (table->data[at] < 0x80)
            continue;
        int form = table->data[at] >> 3 & 0xf;
        if (form == NO_COLUMNS || form == LONG)
            line += signed_number(table, at + 1);
        else if (SAME_LINE < form && form < NO_COLUMNS)
            line += form - SAME_LINE;
        covered += (table->data[at] & 7U) + 1;
        if (unit < covered)
            return form == NO_LINE || line < 0 ? 0 : (unsigned)line;
    }
    return 0;
}

static struct code *code_at(struct python_codes *codes, struct stopped *stopped, uint64_t address,
                            const unsigned char *head)
{
    const struct python_layout *layout = codes->layout;
    uint64_t type = word_at(head, layout->type);
    if (!type || (type != codes->code_type && !type_is_named(layout, stopped, type, "code")))
        return NULL;
    codes->code_type = type;
    struct identity identity = {
        .file = word_at(head, layout->code.file),
        .name = word_at(head, layout->code.name),
        .qualified = word_at(head, layout->code.name + sizeof(uint64_t)),
        .lines = word_at(head, layout->code.lines),
        .units = word_at(head, layout->length),
        .first_line = (uint32_t)word_at(head, layout->code.first_line),
        .version = layout->code.version ? (uint32_t)word_at(head, layout->code.version) : 0};
    struct code *code = g_hash_table_lookup(codes->by_address, GSIZE_TO_POINTER(address));
    if (code && is_same_code(code, stopped, &identity))
        return code;
    if ((code = read_code(layout, stopped, &identity)))
        g_hash_table_insert(codes->by_address, GSIZE_TO_POINTER(address), code);
    return code;
}

static bool same_place(const struct python_place *x, const struct python_place *y)
{
    return x->instruction == y->instruction && x->code == y->code && x->function == y->function &&
           x->globals == y->globals;
}

bool python_frame_at(struct python_codes *codes, struct stopped *stopped, struct python_place place,
                     const struct frame **frame)
{
    enum { WORD = sizeof(uint64_t) };
    struct familiar *familiar = &codes->familiar[place.instruction % FAMILIAR];
    if ((*frame = familiar->frame) && same_place(&familiar->place, &place))
        return true;
    const struct python_layout *layout = codes->layout;
    unsigned char head[PYTHON_MOST_HEAD + WORD];
    uint64_t first = place.code + layout->code.instructions;
    const struct code *code = stopped_copy(stopped, place.code, head, layout->code.instructions)
                                  ? code_at(codes, stopped, place.code, head)
                                  : NULL;
    if (!code || (place.copy && !stopped_read(stopped,
                                              word_at(head, layout->code.copies) +
                                                  WORD * (1 + (uint64_t)place.copy),
                                              &first)))
        return false;
    int64_t unit = (int64_t)(place.instruction - first) / CODE_UNIT;
    if (unit < -1 || unit > (int64_t)code->identity.units)
        return false;
    int32_t begins = (int32_t)word_at(head, layout->code.first_traceable);
    *frame = NULL;
    if (unit < (place.is_generator ? 0 : begins))
        return true;
    *frame = g_hash_table_lookup(code->frames, GSIZE_TO_POINTER(unit));
    if (!*frame) {
        struct source_line source = code->source;
        source.line = line_of(code, (uint64_t)unit);
        *frame = language_frame_of(source);
        g_hash_table_insert(code->frames, GSIZE_TO_POINTER(unit), (void *)*frame);
    }
    if (code->is_lasting)
        *familiar = (struct familiar){place, *frame};
    return true;
}

#endif
