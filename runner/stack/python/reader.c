#ifdef CALLCOST_LINUX

#include "stack/python/reader.h"

#include "stack/python/code.h"

/* Other threads go on changing the lists, so a way through one may not end. */
enum { MOST_INTERPRETERS = 1 << 10, MOST_THREADS = 1 << 16 };

struct python {
    struct python_layout layout;
    const struct object *object;
    uint64_t runtime;
    struct python_codes *codes;
    GHashTable *states; /* from a thread pointer to the thread's state, as it was last found */
};

static void *open_python(const struct loaded *runtime, const char **why_not)
{
    struct python_layout layout;
    if ((*why_not = python_layout_of(runtime->object, &layout)))
        return NULL;
    struct python *python = g_new(struct python, 1);
    *python = (struct python){.layout = layout,
                              .object = runtime->object,
                              .runtime = loaded_symbol(runtime, "_PyRuntime"),
                              .codes = python_codes_new(&python->layout),
                              .states = g_hash_table_new(NULL, NULL)};
    return python;
}

static void close_python(void *state)
{
    struct python *python = state;
    python_codes_free(python->codes);
    g_hash_table_unref(python->states);
    g_free(python);
}

/* By pthread_self(), which is the thread pointer or lies just below it. Unlike the kernel's number
 * for a thread, it holds after fork and in another namespace. */
static bool is_threads(const struct python_layout *layout, struct stopped *stopped, uint64_t state)
{
    enum { MOST_BELOW = 4096 };
    uint64_t id = stopped_word(stopped, state + layout->thread.id);
    /* In 3.11, a new thread's state has at first the id of the thread that starts it. */
    return id && stopped->thread_pointer - id < MOST_BELOW &&
           (!layout->thread.is_bound ||
            (uint32_t)stopped_word(stopped, state + layout->thread.is_bound));
}

static bool is_listed(const struct python_layout *layout, struct stopped *stopped,
                      uint64_t interpreter, uint64_t state)
{
    uint64_t previous = stopped_word(stopped, state + layout->thread.previous);
    return stopped_word(stopped, state + layout->thread.interpreter) == interpreter &&
           stopped_word(stopped, previous ? previous + layout->thread.next
                                          : interpreter + layout->interpreter.threads) == state;
}

static uint64_t current_frame(const struct python_layout *layout, struct stopped *stopped,
                              uint64_t state)
{
    uint64_t holder =
        layout->thread.c_frame ? stopped_word(stopped, state + layout->thread.c_frame) : state;
    return stopped_word(stopped, holder + layout->thread.frame);
}

/* Whether or not it holds the GIL. */
static uint64_t state_in(struct python *python, struct stopped *stopped, uint64_t interpreter)
{
    const struct python_layout *layout = &python->layout;
    void *key = GSIZE_TO_POINTER(stopped->thread_pointer);
    uint64_t state = GPOINTER_TO_SIZE(g_hash_table_lookup(python->states, key));
    if (state && is_threads(layout, stopped, state) &&
        is_listed(layout, stopped, interpreter, state))
        return state;
    state = stopped_word(stopped, interpreter + layout->interpreter.threads);
    for (int i = 0; state && i < MOST_THREADS; i++) {
        if (is_threads(layout, stopped, state)) {
            g_hash_table_insert(python->states, key, GSIZE_TO_POINTER(state));
            return state;
        }
        state = stopped_word(stopped, state + layout->thread.next);
    }
    return 0;
}

struct listed {
    const struct frame *frames[STACK_MOST_FRAMES + 1];
    uint64_t on_stack[STACK_MOST_FRAMES + 1];
    size_t count, anchored;
};

/* One native call of the interpreter runs several frames, and leaves a record on the native stack.
 */
static void anchor(struct listed *listed, uint64_t record)
{
    while (listed->anchored < listed->count)
        listed->on_stack[listed->anchored++] = record;
}

static bool read_frames(const struct python *python, struct stopped *stopped, uint64_t state,
                        struct listed *listed)
{
    enum { BY_GENERATOR = 1, BY_INTERPRETER = 3, TAG_BITS = 3, OUTER_C_FRAME = 16 };
    const struct python_layout *layout = &python->layout;
    uint64_t c_frame =
        layout->frame.is_entry ? stopped_word(stopped, state + layout->thread.c_frame) : 0;
    uint64_t at = current_frame(layout, stopped, state);
    for (int steps = 0; at && listed->count <= STACK_MOST_FRAMES; steps++) {
        unsigned char head[PYTHON_MOST_HEAD + sizeof(uint64_t)];
        if (steps > 4 * STACK_MOST_FRAMES || !stopped_copy(stopped, at, head, layout->frame.size))
            return false;
        struct python_place place = {
            .code = word_at(head, layout->frame.code) & ~(uint64_t)TAG_BITS,
            .instruction = word_at(head, layout->frame.instruction),
            .function = word_at(head, layout->frame.function),
            .globals = word_at(head, layout->frame.function + sizeof(uint64_t)),
            .copy = layout->frame.copy ? (uint32_t)word_at(head, layout->frame.copy) : 0,
            .is_generator = head[layout->frame.owner] == BY_GENERATOR};
        const struct frame *frame = NULL;
        if (head[layout->frame.owner] >= BY_INTERPRETER)
            anchor(listed, at);
        else if (!python_frame_at(python->codes, stopped, place, &frame))
            return false;
        if (frame)
            listed->frames[listed->count++] = frame;
        if (layout->frame.is_entry && head[layout->frame.is_entry]) {
            anchor(listed, c_frame);
            c_frame = stopped_word(stopped, c_frame + OUTER_C_FRAME);
        }
        at = word_at(head, layout->frame.previous);
    }
    return true;
}

static void place_frames(const struct listed *listed, struct walk *walk)
{
    for (size_t i = 0; i < listed->count; i++) {
        const struct frame *frame = listed->frames[i];
        const struct source_line *source = frame->source;
        /* A program that is itself a string, as with -c, is the user's. */
        if (source->author == AUTHOR_UNKNOWN &&
            source->file == listed->frames[listed->count - 1]->source->file)
            frame = language_frame(source->function, source->file, source->line, AUTHOR_USER);
        walk_place(walk, frame, listed->on_stack[i]);
    }
}

static void list_python(void *data, struct stopped *stopped, struct walk *walk)
{
    struct python *python = data;
    const struct python_layout *layout = &python->layout;
    if (!walk_may_be_in(walk, python->object))
        return;
    uint64_t interpreter = stopped_word(stopped, python->runtime + layout->interpreters);
    for (int i = 0; interpreter && i < MOST_INTERPRETERS; i++) {
        uint64_t state = state_in(python, stopped, interpreter);
        struct listed listed;
        listed.count = listed.anchored = 0;
        if (state && !read_frames(python, stopped, state, &listed))
            walk_explain(walk, "some of Python's frames could not be read");
        anchor(&listed, UINT64_MAX);
        place_frames(&listed, walk);
        interpreter = stopped_word(stopped, interpreter + layout->interpreter.next);
    }
}

const struct language python_language = {
    .symbol = "Py_GetVersion", .open = open_python, .close = close_python, .list = list_python};

#endif
