#ifdef CALLCOST_LINUX

#include "stack/java/code.h"

#include <string.h>

enum { WORD = sizeof(uint64_t), MOST_HEAPS = 8 };

struct heap {
    uint64_t low, high, segment_map, segment_bits;
};

struct known_place {
    struct java_place place;
    uint64_t name;       /* the address of its blob's */
    uint64_t compile_id; /* no two compilations have the same; 0 for a stub */
    bool is_deoptimized;
};

struct java_code {
    const struct jvm *jvm;
    struct java_methods *methods;
    uint64_t interpreter, interpreter_size, call_stub_return;
    size_t heap_count;
    struct heap heaps[MOST_HEAPS];
    GHashTable *places; /* by address */
};

/* Where the parts of a compiled method are. */
struct parts {
    uint64_t code, pcs, pcs_end, scopes, methods, deopt, deopt_of_handles;
};

static void free_place(void *place)
{
    struct known_place *known = place;
    g_ptr_array_unref(known->place.frames);
    g_free(known);
}

struct java_code *java_code_new(const struct jvm *jvm, struct java_methods *methods)
{
    uint64_t queue = java_static(jvm, VM_INTERPRETER), heaps = java_static(jvm, VM_CODE_HEAPS),
             heap_count = java_field(jvm, heaps, ARRAY_LENGTH);
    struct java_code *code = g_new(struct java_code, 1);
    *code = (struct java_code){
        .jvm = jvm,
        .methods = methods,
        .interpreter = java_field(jvm, queue, QUEUE_START),
        .interpreter_size = java_field(jvm, queue, QUEUE_SIZE),
        .call_stub_return = java_static(jvm, VM_CALL_STUB_RETURN),
        .heap_count = (size_t)MIN(heap_count, MOST_HEAPS),
        .places = g_hash_table_new_full(NULL, NULL, NULL, free_place),
    };
    for (size_t i = 0; i < code->heap_count; i++) {
        uint64_t heap = java_word(jvm, java_field(jvm, heaps, ARRAY_DATA) + i * WORD),
                 memory = heap + java_fact(jvm, HEAP_MEMORY);
        code->heaps[i] =
            (struct heap){java_field(jvm, memory, SPACE_LOW), java_field(jvm, memory, SPACE_HIGH),
                          java_field(jvm, heap + java_fact(jvm, HEAP_SEGMENT_MAP), SPACE_LOW),
                          java_field(jvm, heap, HEAP_SEGMENT_BITS) % 64};
    }
    return code;
}

void java_code_free(struct java_code *code)
{
    g_hash_table_unref(code->places);
    g_free(code);
}

/* A heap has a byte for each segment, which says how far back to go towards its block's start. This
 * is not remembered: a freed blob's header stays as it was when its code has long been replaced. */
static uint64_t blob_at(const struct java_code *code, uint64_t pc)
{
    enum { FREE = 0xff };
    const struct jvm *jvm = code->jvm;
    for (const struct heap *heap = code->heaps; heap < code->heaps + code->heap_count; heap++) {
        if (pc < heap->low || pc >= heap->high)
            continue;
        uint64_t segment = (pc - heap->low) >> heap->segment_bits;
        for (uint64_t back; (back = java_number(jvm, heap->segment_map + segment, 1));
             segment -= back)
            if (back == FREE || back > segment)
                return 0;
        uint64_t block = heap->low + (segment << heap->segment_bits),
                 blob = block + java_fact(jvm, HEAP_BLOCK_SIZEOF);
        if (java_field(jvm, block, HEAP_BLOCK_USED) && pc - blob < java_field(jvm, blob, BLOB_SIZE))
            return blob;
    }
    return 0;
}

/* JDK 23 made offsets of the addresses and moved the tables out of the blob; 25 moved the list of
 * methods out too. */
static struct parts parts_of(const struct jvm *jvm, uint64_t blob)
{
    bool has_offsets = java_has(jvm, NMETHOD_IMMUTABLE_DATA);
    uint64_t base = has_offsets ? blob : 0,
             tables = has_offsets ? java_field(jvm, blob, NMETHOD_IMMUTABLE_DATA) : blob;
    struct parts parts = {
        .code = base + java_field(jvm, blob, has_offsets ? BLOB_CODE_OFFSET : BLOB_CODE),
        .pcs = tables + java_field(jvm, blob, NMETHOD_PCS),
        .pcs_end = tables + java_field(jvm, blob, has_offsets ? NMETHOD_SCOPES : NMETHOD_PCS_END),
        .scopes = (has_offsets ? tables : 0) + java_field(jvm, blob, NMETHOD_SCOPES),
        .deopt = base + java_field(jvm, blob, NMETHOD_DEOPT),
        .deopt_of_handles = base + java_field(jvm, blob, NMETHOD_DEOPT_OF_HANDLES),
    };
    if (java_has(jvm, BLOB_MUTABLE_DATA))
        parts.methods =
            java_field(jvm, blob, BLOB_MUTABLE_DATA) + java_field(jvm, blob, BLOB_RELOCATION_SIZE);
    else
        parts.methods = blob + (has_offsets ? java_field(jvm, blob, BLOB_DATA_OFFSET) : 0) +
                        java_field(jvm, blob, NMETHOD_METADATA);
    return parts;
}

/* The offset of the innermost scope at exactly this address, or 0. */
static uint64_t scope_at(const struct jvm *jvm, const struct parts *parts, uint64_t pc)
{
    uint64_t size = java_fact(jvm, PC_SIZEOF), low = 0;
    int64_t wanted = (int64_t)(pc - parts->code);
    for (uint64_t high = size ? (parts->pcs_end - parts->pcs) / size : 0; low < high;) {
        uint64_t middle = low + (high - low) / 2, entry = parts->pcs + middle * size;
        int32_t offset = (int32_t)java_field(jvm, entry, PC_OFFSET);
        if (offset == wanted)
            return java_field(jvm, entry, PC_SCOPE);
        if (offset < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

static void add_frame(struct java_place *place, struct java_method *method, int bytecode)
{
    if (!method->is_hidden)
        g_ptr_array_add(place->frames, (void *)java_method_frame(method, bytecode));
}

/* A scope starts with its caller's offset, which is lower, its method's number from 1, and its
 * bytecode from 1; 0 is the locking before the first. */
static bool add_scopes(struct java_code *code, const struct parts *parts, uint64_t scope,
                       struct java_place *place)
{
    const struct jvm *jvm = code->jvm;
    uint64_t address = 0;
    while (scope) {
        uint64_t at = parts->scopes + scope, caller = java_packed(jvm, &at),
                 number = java_packed(jvm, &at), position = java_packed(jvm, &at),
                 bytecode = position ? position - 1 : 0;
        address = number ? java_word(jvm, parts->methods + (number - 1) * WORD) : 0;
        struct java_method *method = java_method_at(code->methods, address);
        if (!method || caller >= scope || (!method->is_native && bytecode >= method->code_size))
            return false;
        add_frame(place, method, method->is_native ? JAVA_NO_BYTECODE : (int)bytecode);
        scope = caller;
    }
    return address == java_field(jvm, place->blob, NMETHOD_METHOD);
}

static enum java_code_kind read_compiled(struct java_code *code, uint64_t pc,
                                         struct known_place *known)
{
    const struct jvm *jvm = code->jvm;
    struct java_place *place = &known->place;
    struct java_method *method =
        java_method_at(code->methods, java_field(jvm, place->blob, NMETHOD_METHOD));
    if (!method)
        return JAVA_UNKNOWN;
    if (method->starts_virtual_thread)
        return JAVA_VIRTUAL_START;
    if (!method->is_native) {
        struct parts parts = parts_of(jvm, place->blob);
        known->is_deoptimized = pc == parts.deopt || pc == parts.deopt_of_handles;
        uint64_t scope = scope_at(jvm, &parts, pc);
        if (scope)
            return add_scopes(code, &parts, scope, place) ? JAVA_COMPILED : JAVA_UNKNOWN;
        place->lacks_line = true;
    }
    add_frame(place, method, JAVA_NO_BYTECODE);
    return JAVA_COMPILED;
}

/* Before JDK 23, only its name tells what a blob is. */
static struct known_place *learn(struct java_code *code, uint64_t pc, uint64_t blob)
{
    const struct jvm *jvm = code->jvm;
    int32_t words = (int32_t)java_field(jvm, blob, BLOB_FRAME_WORDS);
    struct known_place *known = g_new(struct known_place, 1);
    *known = (struct known_place){
        .place = {.blob = blob,
                  .frame_size = (uint64_t)MAX(words, 0) * WORD,
                  .frames = g_ptr_array_new()},
        .name = java_field(jvm, blob, BLOB_NAME),
    };
    g_autoptr(GString) name = g_string_new(NULL);
    java_append_text(jvm, known->name, name);
    if (g_str_equal(name->str, "nmethod") || g_str_equal(name->str, "native nmethod")) {
        known->compile_id = java_field(jvm, blob, NMETHOD_ID);
        known->place.kind = read_compiled(code, pc, known);
    } else if (g_ascii_strncasecmp(name->str, "upcall", strlen("upcall")) == 0) {
        known->place.kind = JAVA_UPCALL_STUB;
    } else if (words > 0) {
        known->place.kind = JAVA_STUB;
    } else if (strstr(name->str, "continuation")) {
        known->place.kind = JAVA_VIRTUAL_REST;
    }
    g_hash_table_insert(code->places, GSIZE_TO_POINTER(pc), known);
    return known;
}

static const struct known_place *place_in(struct java_code *code, uint64_t pc, uint64_t blob)
{
    const struct jvm *jvm = code->jvm;
    const struct known_place *known = g_hash_table_lookup(code->places, GSIZE_TO_POINTER(pc));
    bool holds = known && known->place.blob == blob &&
                 known->name == java_field(jvm, blob, BLOB_NAME) &&
                 (known->compile_id
                      ? known->compile_id == java_field(jvm, blob, NMETHOD_ID)
                      : known->place.frame_size == java_field(jvm, blob, BLOB_FRAME_WORDS) * WORD);
    return holds ? known : learn(code, pc, blob);
}

const struct java_place *java_place_at(struct java_code *code, uint64_t pc, uint64_t sp)
{
    static const struct java_place unknown = {.kind = JAVA_UNKNOWN},
                                   interpreter = {.kind = JAVA_INTERPRETER},
                                   call_stub = {.kind = JAVA_CALL_STUB};
    if (pc - code->interpreter < code->interpreter_size)
        return &interpreter;
    if (pc == code->call_stub_return)
        return &call_stub;
    uint64_t blob = blob_at(code, pc);
    if (!blob)
        return &unknown;
    const struct known_place *known = place_in(code, pc, blob);
    if (!known->is_deoptimized)
        return &known->place;
    /* The frame will return to a handler, and holds the address that it had. */
    pc = java_word(code->jvm, sp + java_field(code->jvm, blob, NMETHOD_ORIGINAL_PC));
    return blob_at(code, pc) == blob ? &place_in(code, pc, blob)->place : &unknown;
}

#endif
