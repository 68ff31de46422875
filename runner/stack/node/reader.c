#ifdef CALLCOST_LINUX

#include "stack/node/reader.h"

#include "stack/author.h"
#include "stack/code_map.h"
#include "stack/node/builtins.h"
#include "stack/node/code.h"

#include <string.h>

enum { MOST_CALLS = 1 << 15 };

/* Addresses are used again once the collector has moved or freed what was there, so they alone
 * name nothing. It has no padding. */
struct call_key {
    struct v8_identity function;
    uint64_t place; /* a return address, or else an offset in bytecode */
    struct v8_tail tail;
};

/* What one frame of the machine's stack stands for. */
struct call {
    struct call_key key;
    struct v8_code code;
    bool is_whole;
    size_t count;
    const struct frame *frames[]; /* the outermost first */
};

struct node {
    struct v8_layout layout;
    struct v8_builtins *builtins;
    struct object *object;
    GHashTable *calls;
    struct v8_scripts *scripts;

    /* Of the stack that is being read. */
    bool was_in_v8;
    const struct frame *outermost; /* but for the C library's */
};

static guint hash_call(const void *data)
{
    const struct call_key *key = data;
    uint64_t mixed = key->function.script + 8191 * (uint64_t)key->function.function_number;
    return (guint)((31 * mixed + key->place) * 0x9e3779b97f4a7c15U >> 32);
}

static gboolean same_call(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct call_key)) == 0;
}

static void *node_open(const struct loaded *runtime, const char **why_not)
{
    struct v8_layout layout;
    if ((*why_not = v8_layout_read(runtime->object, &layout)))
        return NULL;
    struct node *node = g_new(struct node, 1);
    *node = (struct node){.layout = layout,
                          .object = runtime->object,
                          .builtins = v8_builtins_new(runtime->object),
                          .calls = g_hash_table_new_full(hash_call, same_call, g_free, NULL),
                          .scripts = v8_scripts_new()};
    return node;
}

static void node_close(void *state)
{
    struct node *node = state;
    v8_builtins_free(node->builtins);
    g_hash_table_unref(node->calls);
    v8_scripts_free(node->scripts);
    g_free(node);
}

/* NULL if a function can't be read. */
static const struct call *keep_call(struct node *node, struct v8_heap *heap,
                                    const struct call *known, const struct v8_place *places)
{
    g_autofree struct call *call = g_malloc(sizeof *call + known->count * sizeof(void *));
    *call = *known;
    for (size_t i = 0; i < call->count; i++) {
        const struct frame *frame = call->frames[i] = v8_frame_at(heap, node->scripts, places[i]);
        if (!frame)
            return NULL;
        call->is_whole &= frame->source->line || !frame->source->file;
    }
    if (g_hash_table_size(node->calls) == MOST_CALLS)
        g_hash_table_remove_all(node->calls);
    g_hash_table_add(node->calls, call);
    return g_steal_pointer(&call);
}

static bool still_holds(struct v8_heap *heap, const struct call *call, uint64_t pc)
{
    struct v8_code now = v8_code_at(heap, call->code.header, pc);
    return now.tier == call->code.tier && now.number == call->code.number;
}

/* If they can't be told, the function itself is still sure. */
static bool find_places(const struct node *node, struct v8_heap *heap, const struct v8_code *code,
                        uint64_t shared, GArray *places)
{
    uint64_t pc = heap->stopped->pc;
    if (v8_places_at(heap, code, shared, pc, places))
        return true;
    g_array_set_size(places, 0);
    if (!node->was_in_v8 && v8_places_of_fast_call(heap, code, shared, pc, places))
        return true;
    g_array_set_size(places, 1);
    g_array_index(places, struct v8_place, 0) = (struct v8_place){shared, V8_SOMEWHERE};
    return false;
}

/* The interpreter keeps its place in the frame. It calls no C function itself: a builtin that does,
 * and has no frame, runs on one of compiled code, whose slots may hold anything. */
static const struct call *interpreted_call(struct node *node, struct v8_heap *heap, uint64_t shared,
                                           struct v8_identity function)
{
    const struct v8_layout *layout = heap->layout;
    uint64_t frame = heap->stopped->registers[FRAME_POINTER];
    uint64_t offset = v8_word(heap, frame + (uint64_t)layout->frame_offset);
    uint64_t bytecode = v8_word(heap, frame + (uint64_t)layout->frame_bytecode);
    struct v8_place place = {shared, V8_SOMEWHERE};
    /* The offset counts from the bytecode's tagged address. */
    if (node->was_in_v8 && v8_is_integer(offset) &&
        v8_integer(offset) >= layout->bytecode_start - 1 + V8_AT_ENTRY &&
        v8_is(heap, bytecode, layout->type.bytecode))
        place.offset = v8_integer(offset) - (layout->bytecode_start - 1);
    struct call call = {.key = {.function = function, .place = (uint32_t)place.offset},
                        .is_whole = place.offset != V8_SOMEWHERE,
                        .count = 1};
    const struct call *known = g_hash_table_lookup(node->calls, &call.key);
    return known ? known : keep_call(node, heap, &call, &place);
}

/* For a return address outside of any file. */
static const struct call *generated_call(struct node *node, struct v8_heap *heap, uint64_t shared,
                                         struct v8_identity function)
{
    uint64_t pc = heap->stopped->pc;
    struct call call = {.key = {.function = function, .place = pc}};
    struct v8_tail *tail = &call.key.tail;
    if (!stopped_copy(heap->stopped, pc - sizeof *tail, tail, sizeof *tail))
        return NULL;
    const struct call *known = g_hash_table_lookup(node->calls, &call.key);
    if (known && still_holds(heap, known, pc))
        return known;
    if (!v8_is_known_copy(node->builtins, tail))
        call.code = v8_code_around(heap, pc);
    if (call.code.tier == V8_NO_CODE && !v8_is_copy(node->builtins, tail))
        return NULL;
    if (call.code.tier < V8_BASELINE)
        return interpreted_call(node, heap, shared, function);
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(struct v8_place));
    call.is_whole = find_places(node, heap, &call.code, shared, places);
    call.count = places->len;
    return keep_call(node, heap, &call, (const void *)places->data);
}

/* False if the stack can't go on. */
static bool add_function(struct node *node, struct v8_heap *heap, const struct frame *native,
                         struct walk *walk)
{
    const struct v8_layout *layout = heap->layout;
    uint64_t closure =
        v8_word(heap, heap->stopped->registers[FRAME_POINTER] + (uint64_t)layout->frame_function);
    uint64_t shared = v8_field(heap, closure, layout->function_shared);
    struct v8_identity function = {0};
    bool has_script =
        v8_is(heap, shared, layout->type.shared) && v8_identify(heap, shared, &function);
    if (!has_script && !heap->is_moving)
        return true; /* a builtin, such as Array's forEach */
    const struct call *call = heap->is_moving ? NULL
                              : native->file  ? interpreted_call(node, heap, shared, function)
                                              : generated_call(node, heap, shared, function);
    if (!call || heap->is_moving) {
        walk_explain(walk, "JavaScript frames can't be read while V8's collector moves them");
        return false;
    }
    if (!call->is_whole)
        walk_explain(walk, "V8 keeps no line or inlined function for some places in compiled "
                           "code, such as where it allocates");
    for (size_t i = call->count; i-- > 0;)
        if (!walk_add(walk, call->frames[i]))
            return false;
    return true;
}

/* Below the frame pointer lies a function's context, or else twice the number of a kind of frame.
 */
static enum step_result step_in_v8(struct node *node, struct stopped *stopped,
                                   const struct frame *native, struct walk *walk)
{
    enum { MOST_KINDS = 64 };
    struct v8_heap heap = {&node->layout, stopped, false};
    uint64_t frame = stopped->registers[FRAME_POINTER];
    struct {
        uint64_t mark, caller_frame, caller_pc;
    } link;
    if (frame <= stopped->registers[STACK_POINTER] || frame % sizeof frame != 0 ||
        !stopped_copy(stopped, frame - sizeof link.mark, &link, sizeof link) ||
        (!v8_is_object(link.mark) && (uint32_t)link.mark / 2 >= MOST_KINDS)) {
        if (!node->was_in_v8)
            return STEP_NATIVE;
        walk_explain(walk, "a frame of V8's could not be read, so the frames past it are missing");
        return STEP_LOST;
    }
    if (v8_is_object(link.mark) && !add_function(node, &heap, native, walk))
        return STEP_LOST;
#ifdef __aarch64__
    if (link.mark == 2 * (uint64_t)node->layout.entry_frame ||
        link.mark == 2 * (uint64_t)node->layout.construct_entry_frame) {
        walk_explain(walk, "on aarch64, a stack ends where Node has called into JavaScript");
        return STEP_LOST;
    }
    link.caller_pc &= (UINT64_C(1) << 48) - 1; /* it may be signed */
#endif
    stopped->pc = link.caller_pc;
    stopped->registers[FRAME_POINTER] = link.caller_frame;
    stopped->registers[STACK_POINTER] = frame + 2 * sizeof frame;
    return STEP_TO_CALLER;
}

static enum step_result node_step(void *state, struct stopped *stopped, const struct frame *native,
                                  struct walk *walk)
{
    struct node *node = state;
    bool is_v8s = !native->file || v8_is_builtin(node->builtins, native);
    enum step_result result = is_v8s ? step_in_v8(node, stopped, native, walk) : STEP_NATIVE;
    node->was_in_v8 = is_v8s;
    if (!native->file || !is_standard_library(native->file))
        node->outermost = native;
    return result;
}

/* libuv starts no threads but its pool's. */
static void node_list(void *state, struct stopped *stopped, struct walk *walk)
{
    struct node *node = state;
    const struct frame *start = g_steal_pointer(&node->outermost);
    (void)stopped;
    if (!walk->map->pool && start && start->file &&
        (start->file == node->object ? g_strcmp0(start->function, "worker") == 0
                                     : g_str_has_prefix(start->object, "libuv")))
        walk_explain(walk, "who asked Node's thread pool for its work can be told only on x86-64, "
                           "and where libuv has its symbols");
}

const struct language node_language = {
    .symbol = "_ZN4node5StartEiPPc",
    .open = node_open,
    .close = node_close,
    .step = node_step,
    .list = node_list,
};

#endif
