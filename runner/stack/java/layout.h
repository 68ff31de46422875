/* Where HotSpot keeps what. It exports tables of its own structures, for debuggers. */
#ifndef CALLCOST_STACK_JAVA_LAYOUT_H
#define CALLCOST_STACK_JAVA_LAYOUT_H

#include "stack/language.h"

/* Fields, static variables, sizes of types and constants. java/layout.c has HotSpot's names. */
enum java_fact {
    VM_VERSION,
    VM_THREADS,
    VM_CODE_HEAPS,
    VM_INTERPRETER,
    VM_CALL_STUB_RETURN,

    THREADS_LENGTH,
    THREADS_ARRAY,
    THREAD_STACK_BASE,
    THREAD_STACK_SIZE,
    THREAD_ANCHOR,
    THREAD_STATE,
    THREAD_IN_JAVA,
    THREAD_DEOPTIMIZING,
    ANCHOR_SP,
    ANCHOR_FP,
    ANCHOR_PC,
    CALL_WRAPPER_SLOT,
    CALL_WRAPPER_ANCHOR,
    UPCALL_DATA,
    UPCALL_ANCHOR,
    INTERPRETER_SENDER_SP_SLOT,
    INTERPRETER_LAST_SP_SLOT,

    QUEUE_START,
    QUEUE_SIZE,
    ARRAY_LENGTH,
    ARRAY_DATA,
    HEAP_MEMORY,
    HEAP_SEGMENT_MAP,
    HEAP_SEGMENT_BITS,
    SPACE_LOW,
    SPACE_HIGH,
    HEAP_BLOCK_SIZEOF,
    HEAP_BLOCK_USED,
    BLOB_NAME,
    BLOB_SIZE,
    BLOB_FRAME_WORDS,
    BLOB_CODE,
    BLOB_CODE_OFFSET,
    BLOB_DATA_OFFSET,
    BLOB_MUTABLE_DATA,
    BLOB_RELOCATION_SIZE,
    NMETHOD_METHOD,
    NMETHOD_ID,
    NMETHOD_DEOPT,
    NMETHOD_DEOPT_OF_HANDLES,
    NMETHOD_ORIGINAL_PC,
    NMETHOD_IMMUTABLE_DATA,
    NMETHOD_METADATA,
    NMETHOD_SCOPES,
    NMETHOD_PCS,
    NMETHOD_PCS_END,
    PC_SIZEOF,
    PC_OFFSET,
    PC_SCOPE,

    METHOD_BODY,
    METHOD_ACCESS,
    METHOD_FLAGS,
    METHOD_HIDDEN,
    BODY_SIZEOF,
    BODY_POOL,
    BODY_FLAGS,
    BODY_HAS_LINES,
    BODY_CODE_SIZE,
    BODY_NAME,
    POOL_SIZEOF,
    POOL_LENGTH,
    POOL_CLASS,
    POOL_SOURCE_NAME,
    CLASS_NAME,
    CLASS_LOADER_DATA,
    LOADER_DATA_LOADER,
    LOADER_DATA_IS_ONE_CLASS,
    SYMBOL_LENGTH,
    SYMBOL_TEXT,

    JAVA_FACTS
};

/* One virtual machine. */
struct jvm {
    struct loaded runtime;
    struct stopped *stopped;
    uint64_t stop; /* a number that is new for each stack */
    const struct java_layout *layout;
    unsigned version;    /* 17 for JDK 17 */
    uint64_t first_stub; /* the variable that has its address, in the file; or 0 */
};

/* Fills in the layout and the version, unless the machine has yet to start. Returns
 * NULL, or a sentence that says why this machine can't be read. */
const char *java_read_layout(struct jvm *jvm);

/* Some facts are of some versions only. */
bool java_has(const struct jvm *jvm, enum java_fact fact);

/* A field's offset, a type's size or a constant. */
uint64_t java_fact(const struct jvm *jvm, enum java_fact fact);

/* All of these give 0 for memory that isn't there. */
uint64_t java_number(const struct jvm *jvm, uint64_t address, size_t size);
uint64_t java_word(const struct jvm *jvm, uint64_t address);
uint64_t java_field(const struct jvm *jvm, uint64_t structure, enum java_fact field);
uint64_t java_static(const struct jvm *jvm, enum java_fact variable);

/* Appends a C string, or its first hundred bytes or so. */
void java_append_text(const struct jvm *jvm, uint64_t address, GString *to);

/* HotSpot's numbers of one to five bytes. These move `address` on. */
uint32_t java_packed(const struct jvm *jvm, uint64_t *address);
int32_t java_packed_signed(const struct jvm *jvm, uint64_t *address);

#endif
