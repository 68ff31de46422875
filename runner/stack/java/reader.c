/* A thread that leaves Java code notes its last frame in an "anchor". From there, frames follow one
 * another up to a stub through which native code called Java, which keeps the anchor before. */
#ifdef CALLCOST_LINUX

#include "stack/java/reader.h"

#include "stack/java/code.h"

#include <string.h>

enum { WORD = sizeof(uint64_t), THREAD_REGISTER = 15 };

/* Words from an interpreted frame's last_sp, the only one of the three that the tables have. */
enum { METHOD_SLOT = -1, BYTECODE_SLOT = -6 };

struct position {
    uint64_t pc, sp, fp;
};

struct java {
    struct jvm jvm;
    const char *why_not;
    struct java_methods *methods;
    struct java_code *code;
    GHashTable *threads; /* from a thread's id to its JavaThread, where that had to be sought */

    /* Of the stack that is being read. */
    uint64_t stack_end;   /* 0 until the thread is known */
    struct position next; /* the next Java frame outwards; without `sp` if there is none */
    bool has_method;      /* one has been passed */
};

static const char not_understood[] =
    "the Java virtual machine was in code of its own, whose frames can't be read";

static void *open_java(const struct loaded *runtime, const char **why_not)
{
#ifndef __x86_64__
    *why_not = "Java's frames are read on x86-64 only";
#endif
    if (*why_not)
        return NULL;
    struct java *java = g_new0(struct java, 1);
    java->jvm.runtime = *runtime;
    java->methods = java_methods_new(&java->jvm);
    java->threads = g_hash_table_new(NULL, NULL);
    return java;
}

static void close_java(void *state)
{
    struct java *java = state;
    if (java->code)
        java_code_free(java->code);
    java_methods_free(java->methods);
    g_hash_table_unref(java->threads);
    g_free(java);
}

static bool has_layout(struct java *java, struct stopped *stopped, struct walk *walk)
{
    java->jvm.stopped = stopped;
    if (!java->jvm.layout && !java->why_not)
        java->why_not = java_read_layout(&java->jvm);
    walk_explain(walk, java->why_not);
    return java->jvm.layout != NULL;
}

static bool is_thread_of(const struct jvm *jvm, uint64_t thread, uint64_t sp)
{
    enum { LARGEST_STACK = 1 << 30 }; /* as -Xss allows */
    uint64_t end = java_field(jvm, thread, THREAD_STACK_BASE),
             size = java_field(jvm, thread, THREAD_STACK_SIZE);
    return sp < end && end - sp <= size && size / 2 <= LARGEST_STACK;
}

/* Its place in the list is remembered rather than the thread, which may be freed. New threads are
 * at the end. */
static uint64_t listed_thread(struct java *java, uint64_t sp)
{
    const struct jvm *jvm = &java->jvm;
    void *id = GINT_TO_POINTER(jvm->stopped->thread);
    uint64_t list = java_static(jvm, VM_THREADS), array = java_field(jvm, list, THREADS_ARRAY),
             length = java_field(jvm, list, THREADS_LENGTH),
             place = GPOINTER_TO_SIZE(g_hash_table_lookup(java->threads, id));
    uint64_t thread = place < length ? java_word(jvm, array + place * WORD) : 0;
    if (is_thread_of(jvm, thread, sp))
        return thread;
    for (place = length; place-- > 0 && (thread = java_word(jvm, array + place * WORD));) {
        if (is_thread_of(jvm, thread, sp)) {
            g_hash_table_insert(java->threads, id, GSIZE_TO_POINTER(place));
            return thread;
        }
    }
    return 0;
}

static struct position anchored_at(const struct jvm *jvm, uint64_t anchor)
{
    struct position at = {java_field(jvm, anchor, ANCHOR_PC), java_field(jvm, anchor, ANCHOR_SP),
                          java_field(jvm, anchor, ANCHOR_FP)};
    if (at.sp && !at.pc)
        at.pc = java_word(jvm, at.sp - WORD);
    return at;
}

/* Where the instruction before this address goes, if it is one of HotSpot's two kinds of call. */
static uint64_t called_before(const struct jvm *jvm, uint64_t pc)
{
    enum { MOVE_TO_R10 = 0xba49, CALL_R10 = 0xd2ff41, CALL_NEAR = 0xe8 };
    if (java_number(jvm, pc - 13, 2) == MOVE_TO_R10 && java_number(jvm, pc - 3, 3) == CALL_R10)
        return java_word(jvm, pc - 11);
    if (java_number(jvm, pc - 5, 1) == CALL_NEAR)
        return pc + (uint64_t)(int64_t)(int32_t)java_number(jvm, pc - 4, 4);
    return 0;
}

/* Short functions of the machine's are called without an anchor, and often with more on the stack
 * than the frame. The clocks and unlocking are called from a frame that is as it should be. */
static bool calls_from_plain_frame(const struct jvm *jvm, uint64_t pc)
{
    static const char *const functions[] = {
        "_ZN2os13javaTimeNanosEv",
        "_ZN2os14javaTimeMillisEv",
        "_ZN13SharedRuntime28complete_monitor_unlocking_CEP7oopDescP9BasicLockP10JavaThread",
        "_ZN18InterpreterRuntime11monitorexitEP15BasicObjectLock",
    };
    uint64_t called = called_before(jvm, pc);
    for (size_t i = 0; called && i < G_N_ELEMENTS(functions); i++)
        if (called == loaded_symbol(&jvm->runtime, functions[i]))
            return true;
    return false;
}

/* The caller of a frame that ends here, with the saved frame pointer and the return address. */
static struct position caller_of(const struct jvm *jvm, uint64_t end)
{
    return (struct position){java_word(jvm, end - WORD), end, java_word(jvm, end - WORD - WORD)};
}

static const struct java_place *place_of(struct java *java, struct position at)
{
    if (!java->code)
        java->code = java_code_new(&java->jvm, java->methods);
    return java_place_at(java->code, at.pc, at.sp);
}

/* Deoptimizing replaces the compiled frame under a stub with interpreted ones, which at first hold
 * whatever was there before. */
static bool is_being_rewritten(struct java *java, uint64_t thread, struct position stub)
{
    if (!stub.sp || !java_field(&java->jvm, thread, THREAD_DEOPTIMIZING))
        return false;
    struct position caller = caller_of(&java->jvm, stub.sp + place_of(java, stub)->frame_size);
    return place_of(java, caller)->kind != JAVA_COMPILED;
}

/* Finds the thread, and its innermost Java frame. */
static void begin(struct java *java, struct walk *walk)
{
    const struct jvm *jvm = &java->jvm;
    const uint64_t *registers = jvm->stopped->registers;
    struct position here = {jvm->stopped->pc, registers[STACK_POINTER], registers[FRAME_POINTER]};
    uint64_t thread = registers[THREAD_REGISTER];
    if (!is_thread_of(jvm, thread, here.sp))
        thread = listed_thread(java, here.sp);
    if (!thread)
        return;
    java->stack_end = java_field(jvm, thread, THREAD_STACK_BASE);
    struct position anchored = anchored_at(jvm, thread + java_fact(jvm, THREAD_ANCHOR));
    if (is_being_rewritten(java, thread, anchored))
        walk_explain(walk, "the Java virtual machine was rewriting the thread's frames");
    else if (anchored.sp)
        java->next = anchored;
    else if (calls_from_plain_frame(jvm, here.pc))
        java->next = here;
    else if (java_field(jvm, thread, THREAD_STATE) == java_fact(jvm, THREAD_IN_JAVA))
        walk_explain(walk, not_understood);
}

static uint64_t slot(const struct jvm *jvm, uint64_t fp, enum java_fact known, int beyond)
{
    return java_word(jvm, fp + (java_fact(jvm, known) + (uint64_t)beyond) * WORD);
}

static enum step_result step_interpreted(struct java *java, struct position *at, struct walk *walk)
{
    const struct jvm *jvm = &java->jvm;
    uint64_t fp = at->fp;
    if (fp < at->sp || fp >= java->stack_end)
        return STEP_LOST;
    struct java_method *method =
        java_method_at(java->methods, slot(jvm, fp, INTERPRETER_LAST_SP_SLOT, METHOD_SLOT));
    if (!method)
        return STEP_LOST;
    uint64_t offset = slot(jvm, fp, INTERPRETER_LAST_SP_SLOT, BYTECODE_SLOT) - method->code;
    if (!method->is_native && offset >= method->code_size)
        return STEP_LOST;
    int bytecode = method->is_native ? JAVA_NO_BYTECODE : (int)offset;
    if (!method->is_hidden && !walk_add(walk, java_method_frame(method, bytecode)))
        return STEP_LOST;
    *at = caller_of(jvm, fp + WORD + WORD);
    at->sp = slot(jvm, fp, INTERPRETER_SENDER_SP_SLOT, 0); /* before room was made for locals */
    return STEP_TO_CALLER;
}

static enum step_result step_compiled(struct java *java, const struct java_place *place,
                                      struct position *at, struct walk *walk)
{
    if (place->lacks_line && java->has_method)
        return STEP_LOST; /* each call of a method has its record, so this is no frame */
    if (place->lacks_line)
        walk_explain(walk, "where compiled Java code reads a clock or unlocks, the virtual machine "
                           "records neither the line nor the methods that are inlined there");
    for (guint i = 0; i < place->frames->len; i++)
        if (!walk_add(walk, place->frames->pdata[i]))
            return STEP_LOST;
    *at = caller_of(&java->jvm, at->sp + place->frame_size);
    return STEP_TO_CALLER;
}

/* Moves on to the native code that called Java, and notes where Java frames go on. */
static enum step_result leave_java(struct java *java, struct position *at, uint64_t anchor)
{
    if (anchor < at->sp || anchor >= java->stack_end)
        return STEP_LOST;
    java->next = anchored_at(&java->jvm, anchor);
    if (java->next.sp <= at->sp)
        java->next.sp = 0;
    *at = caller_of(&java->jvm, at->fp + WORD + WORD);
    return STEP_NATIVE;
}

static enum step_result step_once(struct java *java, const struct java_place *place,
                                  struct position *at, struct walk *walk)
{
    const struct jvm *jvm = &java->jvm;
    switch (place->kind) {
    case JAVA_INTERPRETER:
        return step_interpreted(java, at, walk);
    case JAVA_COMPILED:
    case JAVA_STUB:
        return step_compiled(java, place, at, walk);
    case JAVA_CALL_STUB:
        return leave_java(java, at,
                          slot(jvm, at->fp, CALL_WRAPPER_SLOT, 0) +
                              java_fact(jvm, CALL_WRAPPER_ANCHOR));
    case JAVA_UPCALL_STUB:
        if (java_has(jvm, UPCALL_DATA))
            return leave_java(java, at,
                              at->sp + java_field(jvm, place->blob, UPCALL_DATA) +
                                  java_fact(jvm, UPCALL_ANCHOR));
        walk_explain(walk, "this JDK does not say who called a foreign function that calls Java");
        break;
    case JAVA_VIRTUAL_START:
        return STEP_OUTERMOST;
    case JAVA_VIRTUAL_REST:
        walk_explain(walk, "the outer frames of a virtual thread that has waited are in Java's "
                           "heap, where they are not read");
        break;
    case JAVA_UNKNOWN:
        break;
    }
    return STEP_LOST;
}

/* Adds the frames from `next` up to native code. After STEP_NATIVE, `at` is in that. */
static enum step_result walk_java(struct java *java, struct position *at, struct walk *walk)
{
    *at = java->next;
    java->next.sp = 0;
    enum step_result result = STEP_TO_CALLER;
    for (uint64_t below = 0; result == STEP_TO_CALLER;) {
        bool rises = at->sp > below && at->sp < java->stack_end;
        below = at->sp;
        const struct java_place *place = place_of(java, *at);
        result = rises ? step_once(java, place, at, walk) : STEP_LOST;
        java->has_method |= place->kind != JAVA_STUB;
    }
    if (result == STEP_LOST)
        walk_explain(walk, not_understood);
    return result;
}

static enum step_result step_java(void *state, struct stopped *stopped, const struct frame *native,
                                  struct walk *walk)
{
    struct java *java = state;
    if (native->file || !has_layout(java, stopped, walk))
        return STEP_NATIVE;
    if (!java->stack_end)
        begin(java, walk);
    if (!java->next.sp)
        return STEP_NATIVE;
    struct position at;
    enum step_result result = walk_java(java, &at, walk);
    stopped->pc = at.pc;
    stopped->registers[STACK_POINTER] = at.sp;
    stopped->registers[FRAME_POINTER] = at.fp;
    return result == STEP_NATIVE ? STEP_TO_CALLER : result;
}

/* The anchors also lead past native code that can't be unwound. */
static void list_java(void *state, struct stopped *stopped, struct walk *walk)
{
    struct java *java = state;
    java->jvm.stopped = stopped;
    if (!java->stack_end && walk_is_lost(walk) && has_layout(java, stopped, walk))
        begin(java, walk);
    for (struct position at; java->next.sp;)
        walk_java(java, &at, walk);
    java->stack_end = 0;
    java->has_method = false;
    java->jvm.stop++;
}

const struct language java_language = {
    .symbol = "gHotSpotVMStructs",
    .kept_function = "CompileBroker::compile_method",
    .open = open_java,
    .close = close_java,
    .step = step_java,
    .list = list_java,
};

#endif
