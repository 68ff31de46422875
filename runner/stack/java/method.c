#ifdef CALLCOST_LINUX

#include "stack/java/method.h"

#include "stack/java/author.h"

#include <string.h>

/* What is cheap to read of a method. Words only, so that memcmp() can compare two. */
struct outline {
    uint64_t body, pool, name_index, code_size, flags;
};

struct line_start {
    uint32_t bytecode, line;
};

/* As the class file has them. */
struct names {
    GString *class, *method, *source;
};

struct known_method {
    struct java_method method; /* first, since that is handed out */
    struct outline outline;
    struct names names;
    GArray *lines;         /* struct line_start, in no order */
    GString *packed_lines; /* the same, as the machine has them */
    bool stays_loaded;
    uint64_t checked_at; /* a stop */
    char *function, *file;
    enum author author;
    GHashTable *frames; /* by bytecode */
};

struct java_methods {
    const struct jvm *jvm;
    GHashTable *known; /* by address */
    GString *scratch;
    struct java_authors *authors;
};

static void free_method(void *method)
{
    struct known_method *known = method;
    g_string_free(known->names.class, TRUE);
    g_string_free(known->names.method, TRUE);
    g_string_free(known->names.source, TRUE);
    g_array_unref(known->lines);
    g_string_free(known->packed_lines, TRUE);
    g_free(known->function);
    g_free(known->file);
    g_hash_table_unref(known->frames);
    g_free(known);
}

struct java_methods *java_methods_new(const struct jvm *jvm)
{
    struct java_methods *methods = g_new(struct java_methods, 1);
    *methods = (struct java_methods){jvm, g_hash_table_new_full(NULL, NULL, NULL, free_method),
                                     g_string_new(NULL), java_authors_new(jvm->runtime.process)};
    return methods;
}

void java_methods_free(struct java_methods *methods)
{
    g_hash_table_unref(methods->known);
    g_string_free(methods->scratch, TRUE);
    java_authors_free(methods->authors);
    g_free(methods);
}

/* It is empty where they can't be read. */
static GString *read_bytes(const struct jvm *jvm, uint64_t address, size_t size, GString *to)
{
    g_string_set_size(to, size);
    return stopped_copy(jvm->stopped, address, to->str, size) ? to : g_string_truncate(to, 0);
}

static GString *read_symbol(const struct jvm *jvm, uint64_t symbol, GString *to)
{
    size_t length = (uint16_t)java_field(jvm, symbol, SYMBOL_LENGTH);
    return read_bytes(jvm, symbol + java_fact(jvm, SYMBOL_TEXT), length, to);
}

static GString *read_constant(const struct jvm *jvm, uint64_t pool, uint64_t index, GString *to)
{
    uint64_t entry = pool + java_fact(jvm, POOL_SIZEOF) + index * sizeof(uint64_t);
    bool is_there = index > 0 && index < java_field(jvm, pool, POOL_LENGTH);
    return read_symbol(jvm, is_there ? java_word(jvm, entry) : 0, to);
}

static GString *read_class_name(const struct jvm *jvm, uint64_t pool, GString *to)
{
    return read_symbol(jvm, java_field(jvm, java_field(jvm, pool, POOL_CLASS), CLASS_NAME), to);
}

static GString *read_source_name(const struct jvm *jvm, uint64_t pool, GString *to)
{
    return read_constant(jvm, pool, java_field(jvm, pool, POOL_SOURCE_NAME), to);
}

/* They follow the bytecodes. Each is a pair of steps from the one before: both in one byte if they
 * are small, and else after an escape. */
static bool read_lines(const struct jvm *jvm, struct known_method *known)
{
    enum { ESCAPE = 0xff, LINE_BITS = 3 };
    if (!(known->outline.flags & java_fact(jvm, BODY_HAS_LINES)))
        return true;
    uint64_t first = known->method.code + known->method.code_size, at = first;
    struct line_start start = {0, 0};
    for (uint32_t byte; (byte = (uint32_t)java_number(jvm, at++, 1));) {
        start.bytecode +=
            byte == ESCAPE ? (uint32_t)java_packed_signed(jvm, &at) : byte >> LINE_BITS;
        start.line +=
            byte == ESCAPE ? (uint32_t)java_packed_signed(jvm, &at) : byte % (1U << LINE_BITS);
        if (start.bytecode >= known->method.code_size || start.line > UINT16_MAX ||
            known->lines->len > UINT16_MAX)
            return false;
        g_array_append_val(known->lines, start);
    }
    return read_bytes(jvm, first, (size_t)(at - first), known->packed_lines)->len > 0;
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
    const struct names *parts = &known->names;
    const char *slash = strrchr(parts->class->str, '/');
    g_autofree char *folder =
        g_strndup(parts->class->str, slash ? (size_t)(slash + 1 - parts->class->str) : 0);
    known->function = g_strconcat(parts->class->str, ".", parts->method->str, NULL);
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

/* The class path's, or its parent. A library without symbols doesn't say, which only costs time. */
static bool is_lasting_loader(const struct jvm *jvm, uint64_t handle)
{
    static const char *const variables[] = {"_ZN16SystemDictionary19_java_system_loaderE",
                                            "_ZN16SystemDictionary21_java_platform_loaderE"};
    uint64_t loader = java_word(jvm, handle);
    for (size_t i = 0; loader && i < G_N_ELEMENTS(variables); i++)
        if (loader == java_word(jvm, java_word(jvm, loaded_symbol(&jvm->runtime, variables[i]))))
            return true;
    return false;
}

static struct known_method *learn(struct java_methods *methods, uint64_t address,
                                  const struct outline *outline)
{
    enum { ACC_NATIVE = 0x100 };
    const struct jvm *jvm = methods->jvm;
    uint64_t pool = outline->pool,
             data = java_field(jvm, java_field(jvm, pool, POOL_CLASS), CLASS_LOADER_DATA),
             loader = java_field(jvm, data, LOADER_DATA_LOADER);
    struct known_method *known = g_new(struct known_method, 1);
    *known = (struct known_method){
        .method = {.code = outline->body + java_fact(jvm, BODY_SIZEOF),
                   .code_size = outline->code_size,
                   .is_native = java_field(jvm, address, METHOD_ACCESS) & ACC_NATIVE,
                   .is_hidden = is_hidden(jvm, address, outline)},
        .outline = *outline,
        .names = {read_class_name(jvm, pool, g_string_new(NULL)),
                  read_constant(jvm, pool, outline->name_index, g_string_new(NULL)),
                  read_source_name(jvm, pool, g_string_new(NULL))},
        .lines = g_array_new(FALSE, FALSE, sizeof(struct line_start)),
        .packed_lines = g_string_new(NULL),
        .stays_loaded = !java_field(jvm, data, LOADER_DATA_IS_ONE_CLASS) &&
                        (!loader || is_lasting_loader(jvm, loader)),
        .frames = g_hash_table_new(NULL, NULL),
    };
    if (!data || !*known->names.class->str || !*known->names.method->str ||
        !read_lines(jvm, known)) {
        free_method(known);
        return NULL;
    }
    name_method(methods, known, !loader);
    known->method.starts_virtual_thread =
        g_str_equal(known->function, "jdk.internal.vm.Continuation.enterSpecial");
    g_hash_table_insert(methods->known, GSIZE_TO_POINTER(address), known);
    return known;
}

/* When a class is unloaded or redefined, a similar one gets the very same addresses, and nothing
 * tells of it. */
static bool still_holds(struct java_methods *methods, const struct known_method *known,
                        const struct outline *now)
{
    const struct jvm *jvm = methods->jvm;
    const struct names *names = &known->names;
    GString *text = methods->scratch;
    uint64_t lines = known->method.code + known->method.code_size;
    if (memcmp(&known->outline, now, sizeof *now) != 0 ||
        !g_string_equal(known->packed_lines,
                        read_bytes(jvm, lines, known->packed_lines->len, text)))
        return false;
    return known->stays_loaded ||
           (g_string_equal(names->class, read_class_name(jvm, now->pool, text)) &&
            g_string_equal(names->method, read_constant(jvm, now->pool, now->name_index, text)) &&
            g_string_equal(names->source, read_source_name(jvm, now->pool, text)));
}

struct java_method *java_method_at(struct java_methods *methods, uint64_t address)
{
    const struct jvm *jvm = methods->jvm;
    struct known_method *known = g_hash_table_lookup(methods->known, GSIZE_TO_POINTER(address));
    if (known && known->checked_at == jvm->stop)
        return &known->method;
    uint64_t body = java_field(jvm, address, METHOD_BODY);
    struct outline outline = {
        body, java_field(jvm, body, BODY_POOL), java_field(jvm, body, BODY_NAME),
        java_field(jvm, body, BODY_CODE_SIZE), java_field(jvm, body, BODY_FLAGS)};
    if (!known || !still_holds(methods, known, &outline))
        known = learn(methods, address, &outline);
    if (!known)
        return NULL;
    known->checked_at = jvm->stop;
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
        unsigned line = bytecode < 0 ? 0 : line_of(known->lines, (uint32_t)bytecode);
        frame = language_frame(known->function, known->file, line, known->author);
        g_hash_table_insert(known->frames, GINT_TO_POINTER(bytecode), (void *)frame);
    }
    return frame;
}

#endif
