#ifdef CALLCOST_LINUX

#include "stack/java/layout.h"

#include "base/intern.h"

#include <string.h>

/* The tables leave out the interpreter's frames and the formats of packed data. Those are known for
 * these versions. */
enum { OLDEST_JDK = 17, NEWEST_JDK = 25 };

/* A fact's name, and the one that it had before. Without `from` and `to`, all versions have it. */
static const struct wanted {
    const char *name, *former;
    unsigned from, to;
} wanted[JAVA_FACTS] = {
    [VM_VERSION] = {.name = "Abstract_VM_Version::_vm_major_version"},
    [VM_THREADS] = {.name = "ThreadsSMRSupport::_java_thread_list"},
    [VM_CODE_HEAPS] = {.name = "CodeCache::_heaps"},
    [VM_INTERPRETER] = {.name = "AbstractInterpreter::_code"},
    [VM_CALL_STUB_RETURN] = {.name = "StubRoutines::_call_stub_return_address"},

    [THREADS_LENGTH] = {.name = "ThreadsList::_length"},
    [THREADS_ARRAY] = {.name = "ThreadsList::_threads"},
    [THREAD_STACK_BASE] = {.name = "JavaThread::_stack_base"},
    [THREAD_STACK_SIZE] = {.name = "JavaThread::_stack_size"},
    [THREAD_ANCHOR] = {.name = "JavaThread::_anchor"},
    [THREAD_STATE] = {.name = "JavaThread::_thread_state"},
    [THREAD_IN_JAVA] = {.name = "_thread_in_Java"},
    [THREAD_DEOPTIMIZING] = {.name = "JavaThread::_vframe_array_head"},
    [ANCHOR_SP] = {.name = "JavaFrameAnchor::_last_Java_sp"},
    [ANCHOR_FP] = {.name = "JavaFrameAnchor::_last_Java_fp"},
    [ANCHOR_PC] = {.name = "JavaFrameAnchor::_last_Java_pc"},
    [CALL_WRAPPER_SLOT] = {.name = "frame::entry_frame_call_wrapper_offset"},
    [CALL_WRAPPER_ANCHOR] = {.name = "JavaCallWrapper::_anchor"},
    [UPCALL_DATA] = {.name = "UpcallStub::_frame_data_offset", .from = 25},
    [UPCALL_ANCHOR] = {.name = "UpcallStub::FrameData::jfa", .from = 25},
    [INTERPRETER_SENDER_SP_SLOT] = {.name = "frame::interpreter_frame_sender_sp_offset"},
    [INTERPRETER_LAST_SP_SLOT] = {.name = "frame::interpreter_frame_last_sp_offset"},

    [QUEUE_START] = {.name = "StubQueue::_stub_buffer"},
    [QUEUE_SIZE] = {.name = "StubQueue::_buffer_limit"},
    [ARRAY_LENGTH] = {.name = "GrowableArrayBase::_len"},
    [ARRAY_DATA] = {.name = "GrowableArray<int>::_data"},
    [HEAP_MEMORY] = {.name = "CodeHeap::_memory"},
    [HEAP_SEGMENT_MAP] = {.name = "CodeHeap::_segmap"},
    [HEAP_SEGMENT_BITS] = {.name = "CodeHeap::_log2_segment_size"},
    [SPACE_LOW] = {.name = "VirtualSpace::_low_boundary"},
    [SPACE_HIGH] = {.name = "VirtualSpace::_high_boundary"},
    [HEAP_BLOCK_SIZEOF] = {.name = "HeapBlock"},
    [HEAP_BLOCK_USED] = {.name = "HeapBlock::Header::_used"},
    [BLOB_NAME] = {.name = "CodeBlob::_name"},
    [BLOB_SIZE] = {.name = "CodeBlob::_size"},
    [BLOB_FRAME_WORDS] = {.name = "CodeBlob::_frame_size"},
    [BLOB_CODE] = {.name = "CodeBlob::_code_begin", .to = 22},
    [BLOB_CODE_OFFSET] = {.name = "CodeBlob::_code_offset", .from = 23},
    [BLOB_DATA_OFFSET] = {.name = "CodeBlob::_data_offset"},
    [BLOB_MUTABLE_DATA] = {.name = "CodeBlob::_mutable_data", .from = 25},
    [BLOB_RELOCATION_SIZE] = {.name = "CodeBlob::_relocation_size", .from = 25},
    [NMETHOD_METHOD] = {.name = "nmethod::_method", .former = "CompiledMethod::_method"},
    [NMETHOD_ID] = {.name = "nmethod::_compile_id"},
    [NMETHOD_DEOPT] = {.name = "nmethod::_deopt_handler_offset",
                       .former = "CompiledMethod::_deopt_handler_begin"},
    [NMETHOD_DEOPT_OF_HANDLES] = {.name = "nmethod::_deopt_mh_handler_offset",
                                  .former = "CompiledMethod::_deopt_mh_handler_begin"},
    [NMETHOD_ORIGINAL_PC] = {.name = "nmethod::_orig_pc_offset"},
    [NMETHOD_IMMUTABLE_DATA] = {.name = "nmethod::_immutable_data", .from = 23},
    [NMETHOD_METADATA] = {.name = "nmethod::_metadata_offset", .to = 24},
    [NMETHOD_SCOPES] = {.name = "nmethod::_scopes_data_offset",
                        .former = "CompiledMethod::_scopes_data_begin"},
    [NMETHOD_PCS] = {.name = "nmethod::_scopes_pcs_offset"},
    [NMETHOD_PCS_END] = {.name = "nmethod::_dependencies_offset", .to = 22},
    [PC_SIZEOF] = {.name = "PcDesc"},
    [PC_OFFSET] = {.name = "PcDesc::_pc_offset"},
    [PC_SCOPE] = {.name = "PcDesc::_scope_decode_offset"},

    [METHOD_BODY] = {.name = "Method::_constMethod"},
    [METHOD_ACCESS] = {.name = "Method::_access_flags"},
    [METHOD_FLAGS] = {.name = "Method::_flags", .to = 20},
    [METHOD_HIDDEN] = {.name = "Method::_hidden", .to = 20},
    [BODY_SIZEOF] = {.name = "ConstMethod"},
    [BODY_POOL] = {.name = "ConstMethod::_constants"},
    [BODY_FLAGS] = {.name = "ConstMethod::_flags._flags", .former = "ConstMethod::_flags"},
    [BODY_HAS_LINES] = {.name = "ConstMethodFlags::_misc_has_linenumber_table",
                        .former = "ConstMethod::_has_linenumber_table"},
    [BODY_CODE_SIZE] = {.name = "ConstMethod::_code_size"},
    [BODY_NAME] = {.name = "ConstMethod::_name_index"},
    [POOL_SIZEOF] = {.name = "ConstantPool"},
    [POOL_LENGTH] = {.name = "ConstantPool::_length"},
    [POOL_CLASS] = {.name = "ConstantPool::_pool_holder"},
    [POOL_SOURCE_NAME] = {.name = "ConstantPool::_source_file_name_index"},
    [CLASS_NAME] = {.name = "Klass::_name"},
    [CLASS_LOADER_DATA] = {.name = "Klass::_class_loader_data"},
    [LOADER_DATA_LOADER] = {.name = "ClassLoaderData::_class_loader"},
    [LOADER_DATA_IS_ONE_CLASS] = {.name = "ClassLoaderData::_has_class_mirror_holder"},
    [SYMBOL_LENGTH] = {.name = "Symbol::_length"},
    [SYMBOL_TEXT] = {.name = "Symbol::_body"},
};

struct fact {
    bool is_known;
    uint64_t value; /* of a static variable, its address in the file */
    size_t size;    /* of a field or variable */
};

struct java_layout {
    struct fact facts[JAVA_FACTS];
};

bool java_has(const struct jvm *jvm, enum java_fact fact)
{
    return jvm->layout->facts[fact].is_known;
}

uint64_t java_fact(const struct jvm *jvm, enum java_fact fact)
{
    return jvm->layout->facts[fact].value;
}

uint64_t java_number(const struct jvm *jvm, uint64_t address, size_t size)
{
    uint64_t number = 0;
    return size <= sizeof number && stopped_copy(jvm->stopped, address, &number, size) ? number : 0;
}

uint64_t java_word(const struct jvm *jvm, uint64_t address)
{
    return java_number(jvm, address, sizeof address);
}

uint64_t java_field(const struct jvm *jvm, uint64_t structure, enum java_fact field)
{
    const struct fact *fact = &jvm->layout->facts[field];
    return structure ? java_number(jvm, structure + fact->value, fact->size) : 0;
}

uint64_t java_static(const struct jvm *jvm, enum java_fact variable)
{
    const struct fact *fact = &jvm->layout->facts[variable];
    return java_number(jvm, jvm->runtime.bias + fact->value, fact->size);
}

void java_append_text(const struct jvm *jvm, uint64_t address, GString *to)
{
    enum { LONGEST = 128 };
    char next = 0;
    for (size_t i = 0;
         address && i < LONGEST && stopped_copy(jvm->stopped, address + i, &next, 1) && next; i++)
        g_string_append_c(to, next);
}

/* Each byte counts 64 times as much as the one before, and one below 192 is the last. Since JDK 20
 * no byte is 0, and each stands for one less. */
uint32_t java_packed(const struct jvm *jvm, uint64_t *address)
{
    enum { MOST_BYTES = 5, GOES_ON = 192, BITS = 6 };
    uint32_t sum = 0, byte = GOES_ON;
    for (unsigned i = 0; i < MOST_BYTES && byte >= GOES_ON; i++) {
        byte = (uint32_t)java_number(jvm, (*address)++, 1);
        sum += (byte - (jvm->version >= 20)) << (BITS * i);
    }
    return sum;
}

int32_t java_packed_signed(const struct jvm *jvm, uint64_t *address)
{
    uint32_t packed = java_packed(jvm, address);
    return (int32_t)(packed >> 1) ^ -(int32_t)(packed & 1);
}

/* The tables describe themselves too, in variables such as gHotSpotVMTypeEntrySizeOffset. */
static uint64_t exported(const struct jvm *jvm, const char *table, const char *part)
{
    g_autofree char *symbol = g_strconcat("gHotSpotVM", table, part, NULL);
    return java_word(jvm, loaded_symbol(&jvm->runtime, symbol));
}

/* The addresses of a table's rows. The last has no name. */
static GArray *rows_of(const struct jvm *jvm, const char *table, uint64_t name)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    uint64_t stride = exported(jvm, table, "EntryArrayStride");
    for (uint64_t row = exported(jvm, table, "s"); stride && java_word(jvm, row + name);
         row += stride)
        g_array_append_val(rows, row);
    return rows;
}

static char *text_in(const struct jvm *jvm, uint64_t cell)
{
    GString *text = g_string_new(NULL);
    java_append_text(jvm, java_word(jvm, cell), text);
    return g_string_free(text, FALSE);
}

static void add_fact(GHashTable *facts, char *name, uint64_t value, size_t size)
{
    struct fact fact = {true, value, size};
    g_hash_table_insert(facts, name, g_memdup2(&fact, sizeof fact));
}

/* The types' sizes, or the constants. */
static void read_numbers(const struct jvm *jvm, const char *table, const char *name_column,
                         const char *number_column, GHashTable *facts)
{
    uint64_t name = exported(jvm, table, name_column), number = exported(jvm, table, number_column);
    g_autoptr(GArray) rows = rows_of(jvm, table, name);
    for (guint i = 0; i < rows->len; i++) {
        uint64_t row = g_array_index(rows, uint64_t, i);
        int32_t value = (int32_t)java_number(jvm, row + number, sizeof value);
        add_fact(facts, text_in(jvm, row + name), (uint64_t)(int64_t)value, 0);
    }
}

static size_t size_of_type(GHashTable *facts, const char *type)
{
    if (strchr(type, '*'))
        return sizeof(uint64_t);
    const struct fact *fact = g_hash_table_lookup(
        facts, type + (g_str_has_prefix(type, "const ") ? strlen("const ") : 0));
    return fact ? (size_t)fact->value : 0;
}

static void read_fields(const struct jvm *jvm, GHashTable *facts)
{
    uint64_t owner = exported(jvm, "Struct", "EntryTypeNameOffset"),
             name = exported(jvm, "Struct", "EntryFieldNameOffset"),
             type = exported(jvm, "Struct", "EntryTypeStringOffset"),
             offset = exported(jvm, "Struct", "EntryOffsetOffset"),
             address = exported(jvm, "Struct", "EntryAddressOffset");
    g_autoptr(GArray) rows = rows_of(jvm, "Struct", name);
    for (guint i = 0; i < rows->len; i++) {
        uint64_t row = g_array_index(rows, uint64_t, i), variable = java_word(jvm, row + address);
        g_autofree char *owner_name = text_in(jvm, row + owner);
        g_autofree char *field_name = text_in(jvm, row + name);
        g_autofree char *type_name = text_in(jvm, row + type);
        add_fact(facts, g_strconcat(owner_name, "::", field_name, NULL),
                 variable ? variable - jvm->runtime.bias : java_word(jvm, row + offset),
                 size_of_type(facts, type_name));
    }
}

static struct java_layout *read_tables(const struct jvm *jvm)
{
    g_autoptr(GHashTable) facts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    read_numbers(jvm, "Type", "EntryTypeNameOffset", "EntrySizeOffset", facts);
    read_numbers(jvm, "IntConstant", "EntryNameOffset", "EntryValueOffset", facts);
    read_fields(jvm, facts);
    struct java_layout *layout = g_new0(struct java_layout, 1);
    for (size_t i = 0; i < JAVA_FACTS; i++) {
        const struct fact *fact = g_hash_table_lookup(facts, wanted[i].name);
        if (!fact && wanted[i].former)
            fact = g_hash_table_lookup(facts, wanted[i].former);
        if (fact)
            layout->facts[i] = *fact;
    }
    return layout;
}

static const char *why_unreadable(const struct jvm *jvm)
{
    g_autofree char *why = NULL;
    /* Up to JDK 8 the version is HotSpot's own, which happens to be 25. */
    if (jvm->version == 0 || (jvm->version == 25 && !java_has(jvm, VM_THREADS)))
        why = g_strdup_printf("Java's frames are read in JDK %d to %d, and this is another",
                              OLDEST_JDK, NEWEST_JDK);
    else if (jvm->version < OLDEST_JDK || jvm->version > NEWEST_JDK)
        why = g_strdup_printf("Java's frames are read in JDK %d to %d, and this is JDK %u",
                              OLDEST_JDK, NEWEST_JDK, jvm->version);
    for (size_t i = 0; !why && i < JAVA_FACTS; i++)
        if (!jvm->layout->facts[i].is_known && jvm->version >= wanted[i].from &&
            (!wanted[i].to || jvm->version <= wanted[i].to))
            why = g_strdup_printf("this build of JDK %u has an unknown layout, without %s",
                                  jvm->version, wanted[i].name);
    return why ? intern(why) : NULL;
}

/* Until the library is relocated and has run its constructors, its tables are filled in part. They
 * are whole by the time that the machine has made its first stub. */
static bool has_started(const struct jvm *jvm)
{
    return jvm->first_stub && java_word(jvm, jvm->runtime.bias + jvm->first_stub);
}

const char *java_read_layout(struct jvm *jvm)
{
    static GHashTable *layouts; /* by library, since each child is a copy until it has exec'd */
    if (!layouts)
        layouts = g_hash_table_new(NULL, NULL);
    if (jvm->first_stub && !has_started(jvm))
        return NULL;
    g_autofree struct java_layout *fresh = NULL;
    jvm->layout = g_hash_table_lookup(layouts, jvm->runtime.object);
    if (!jvm->layout)
        jvm->layout = fresh = read_tables(jvm);
    jvm->first_stub = java_fact(jvm, VM_CALL_STUB_RETURN);
    jvm->version = java_fact(jvm, VM_VERSION) ? (unsigned)java_static(jvm, VM_VERSION) : 0;
    bool is_whole = has_started(jvm);
    const char *why = is_whole || jvm->version > NEWEST_JDK ? why_unreadable(jvm) : NULL;
    if (fresh && is_whole)
        g_hash_table_insert(layouts, jvm->runtime.object, g_steal_pointer(&fresh));
    if (why || !is_whole)
        jvm->layout = NULL;
    return why;
}

#endif
