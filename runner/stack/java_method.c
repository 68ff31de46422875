#ifdef CALLCOST_LINUX

#include "stack/java_method.h"

#include "stack/java_author.h"

#include <string.h>

/* What is cheap to read of a method. Words only, so that memcmp() can compare two. */
struct outline {
    uint64_t body, pool, name_index, code_size, flags;
};

struct line_start {
    uint32_t bytecode, line;
};

/* The rest of it. The texts are as the class file has them. */
struct description {
    GString *class, *name, *source;
    GArray *lines; /* struct line_start, in no order */
};

struct known_method {
    struct java_method method; /* first, since that is handed out */
    struct outline outline;
    struct description description;
    bool stays_loaded;
    char *function, *file;
    enum author author;
    GHashTable *frames; /* by bytecode */
};

struct java_methods {
    const struct jvm *jvm;
    GHashTable *known; /* by address */
    struct description scratch;
    struct java_authors *authors;
};

static struct description new_description(void)
{
    return (struct description){g_string_new(NULL), g_string_new(NULL), g_string_new(NULL),
                                g_array_new(FALSE, FALSE, sizeof(struct line_start))};
}

static void free_description(struct description *description)
{
    g_string_free(description->class, TRUE);
    g_string_free(description->name, TRUE);
    g_string_free(description->source, TRUE);
    g_array_unref(description->lines);
}

static void free_method(void *method)
{
    struct known_method *known = method;
    free_description(&known->description);
    g_free(known->function);
    g_free(known->file);
    g_hash_table_unref(known->frames);
    g_free(known);
}

struct java_methods *java_methods_new(const struct jvm *jvm)
{
    struct java_methods *methods = g_new(struct java_methods, 1);
    *methods = (struct java_methods){jvm, g_hash_table_new_full(NULL, NULL, NULL, free_method),
                                     new_description(), java_authors_new(jvm->runtime.process)};
    return methods;
}

void java_methods_free(struct java_methods *methods)
{
    g_hash_table_unref(methods->known);
    free_description(&methods->scratch);
    java_authors_free(methods->authors);
    g_free(methods);
}

static bool read_symbol(const struct jvm *jvm, uint64_t symbol, GString *to)
{
    g_string_set_size(to, (uint16_t)java_field(jvm, symbol, SYMBOL_LENGTH));
    return to->len > 0 &&
           stopped_copy(jvm->stopped, symbol + java_fact(jvm, SYMBOL_TEXT), to->str, to->len) &&
           strlen(to->str) == to->len;
}

static bool read_constant(const struct jvm *jvm, uint64_t pool, uint64_t index, GString *to)
{
    uint64_t entry = pool + java_fact(jvm, POOL_SIZEOF) + index * sizeof(uint64_t);
    return index > 0 && index < java_field(jvm, pool, POOL_LENGTH) &&
           read_symbol(jvm, java_word(jvm, entry), to);
}

/* Steps from the entry before: both in one byte if they are small, and else after an escape. */
static bool read_lines(const struct jvm *jvm, const struct outline *outline, GArray *lines)
{
    enum { ESCAPE = 0xff, LINE_BITS = 3 };
    g_array_set_size(lines, 0);
    if (!(outline->flags & java_fact(jvm, BODY_HAS_LINES)))
        return true;
    uint64_t at = outline->body + java_fact(jvm, BODY_SIZEOF) + outline->code_size;
    struct line_start start = {0, 0};
    for (uint32_t byte; (byte = (uint32_t)java_number(jvm, at++, 1));) {
        start.bytecode +=
            byte == ESCAPE ? (uint32_t)java_packed_signed(jvm, &at) : byte >> LINE_BITS;
        start.line +=
            byte == ESCAPE ? (uint32_t)java_packed_signed(jvm, &at) : byte % (1U << LINE_BITS);
        if (start.bytecode >= outline->code_size || start.line > UINT16_MAX ||
            lines->len > UINT16_MAX)
            return false;
        g_array_append_val(lines, start);
    }
    return true;
}

static bool describe(const struct jvm *jvm, const struct outline *outline, struct description *to)
{
    uint64_t class = java_field(jvm, outline->pool, POOL_CLASS),
             source = java_field(jvm, outline->pool, POOL_SOURCE_NAME);
    if (!read_constant(jvm, outline->pool, source, to->source))
        g_string_truncate(to->source, 0);
    return read_symbol(jvm, java_field(jvm, class, CLASS_NAME), to->class) &&
           read_constant(jvm, outline->pool, outline->name_index, to->name) &&
           read_lines(jvm, outline, to->lines);
}

static bool same_description(const struct description *a, const struct description *b)
{
    return g_string_equal(a->class, b->class) && g_string_equal(a->name, b->name) &&
           g_string_equal(a->source, b->source) && a->lines->len == b->lines->len &&
           (a->lines->len == 0 ||
            memcmp(a->lines->data, b->lines->data, a->lines->len * sizeof(struct line_start)) == 0);
}

/* Class files write a character beyond 16 bits as two surrogates of three bytes each. */
static void join_surrogates(char *text)
{
    enum { PAIR = 6, LOW_BITS = 10, FIRST_BEYOND = 0x10000 };
    char *to = text;
    for (const unsigned char *from = (unsigned char *)text; *from;) {
        if (strnlen((const char *)from, PAIR) == PAIR && from[0] == 0xed && from[1] >> 4 == 0xa &&
            from[3] == 0xed && from[4] >> 4 == 0xb) {
            gunichar high = (from[1] & 0xfU) << 6 | (from[2] & 0x3fU),
                     low = (from[4] & 0xfU) << 6 | (from[5] & 0x3fU);
            to += g_unichar_to_utf8(FIRST_BEYOND + (high << LOW_BITS | low), to);
            from += PAIR;
        } else {
            *to++ = (char)*from++;
        }
    }
    *to = '\0';
}

/* A class file names its source without a folder. By custom, that is the package's. */
static void name_method(struct java_methods *methods, struct known_method *known, bool is_boot)
{
    const struct description *parts = &known->description;
    const char *slash = strrchr(parts->class->str, '/');
    g_autofree char *folder =
        g_strndup(parts->class->str, slash ? (size_t)(slash + 1 - parts->class->str) : 0);
    known->function = g_strconcat(parts->class->str, ".", parts->name->str, NULL);
    join_surrogates(g_strdelimit(known->function, "/", '.'));
    if (parts->source->len > 0) {
        known->file = g_strconcat(folder, parts->source->str, NULL);
        join_surrogates(known->file);
    }
    known->author = is_boot ? AUTHOR_STANDARD : java_author_of(methods->authors, folder);
}

static bool is_hidden(const struct jvm *jvm, uint64_t address, const struct outline *outline)
{
    enum { HIDDEN_SINCE_21 = 1 << 12 }; /* the tables have only the flags before it */
    return java_has(jvm, METHOD_HIDDEN)
               ? java_field(jvm, address, METHOD_FLAGS) & java_fact(jvm, METHOD_HIDDEN)
               : outline->flags & HIDDEN_SINCE_21;
}

static struct known_method *learn(struct java_methods *methods, uint64_t address,
                                  const struct outline *outline)
{
    enum { ACC_NATIVE = 0x100 };
    const struct jvm *jvm = methods->jvm;
    uint64_t loader =
        java_field(jvm, java_field(jvm, outline->pool, POOL_CLASS), CLASS_LOADER_DATA);
    bool is_boot = loader && !java_field(jvm, loader, LOADER_DATA_LOADER);
    struct known_method *known = g_new(struct known_method, 1);
    *known = (struct known_method){
        .method = {.code = outline->body + java_fact(jvm, BODY_SIZEOF),
                   .code_size = outline->code_size,
                   .is_native = java_field(jvm, address, METHOD_ACCESS) & ACC_NATIVE,
                   .is_hidden = is_hidden(jvm, address, outline)},
        .outline = *outline,
        .description = methods->scratch,
        .stays_loaded = is_boot && !java_field(jvm, loader, LOADER_DATA_IS_ONE_CLASS),
        .frames = g_hash_table_new(NULL, NULL),
    };
    methods->scratch = new_description();
    name_method(methods, known, is_boot);
    known->method.starts_virtual_thread =
        g_str_equal(known->function, "jdk.internal.vm.Continuation.enterSpecial");
    g_hash_table_insert(methods->known, GSIZE_TO_POINTER(address), known);
    return known;
}

/* When a class is unloaded, a similar one gets the very same addresses, and nothing tells of it. So
 * all is read again, but for the classes of the boot loader. */
struct java_method *java_method_at(struct java_methods *methods, uint64_t address)
{
    const struct jvm *jvm = methods->jvm;
    uint64_t body = java_field(jvm, address, METHOD_BODY);
    struct outline outline = {
        body, java_field(jvm, body, BODY_POOL), java_field(jvm, body, BODY_NAME),
        java_field(jvm, body, BODY_CODE_SIZE), java_field(jvm, body, BODY_FLAGS)};
    struct known_method *known = g_hash_table_lookup(methods->known, GSIZE_TO_POINTER(address));
    bool looks_alike = known && memcmp(&known->outline, &outline, sizeof outline) == 0;
    if (looks_alike && known->stays_loaded)
        return &known->method;
    if (!describe(jvm, &outline, &methods->scratch))
        return NULL;
    if (!looks_alike || !same_description(&known->description, &methods->scratch))
        known = learn(methods, address, &outline);
    return &known->method;
}

/* As HotSpot chooses: the first entry for this very bytecode, or the last of the nearest before. */
static unsigned line_of(const GArray *lines, uint32_t bytecode)
{
    struct line_start best = {0, 0};
    for (guint i = 0; i < lines->len; i++) {
        struct line_start start = g_array_index(lines, struct line_start, i);
        if (start.bytecode == bytecode)
            return start.line;
        if (start.bytecode < bytecode && start.bytecode >= best.bytecode)
            best = start;
    }
    return best.line;
}

const struct frame *java_method_frame(struct java_method *method, int bytecode)
{
    struct known_method *known = (struct known_method *)method;
    const struct frame *frame = g_hash_table_lookup(known->frames, GINT_TO_POINTER(bytecode));
    if (!frame) {
        unsigned line = bytecode < 0 ? 0 : line_of(known->description.lines, (uint32_t)bytecode);
        frame = language_frame(known->function, known->file, line, known->author);
        g_hash_table_insert(known->frames, GINT_TO_POINTER(bytecode), (void *)frame);
    }
    return frame;
}

#endif
