#ifdef CALLCOST_LINUX

#include "stack/php/reader.h"

#include "stack/php/code.h"

/* The interpreter and the JIT keep the running frame and its op in these, as DWARF numbers them. */
#ifdef __aarch64__
enum { FRAME_REGISTER = 27, OP_REGISTER = 28 };
#else
enum { FRAME_REGISTER = 14, OP_REGISTER = 15 };
#endif

/* How zend_execute_data begins. The op is stored only when something may ask for it, as at a call:
 * so it holds for every frame but the innermost. */
struct call_frame {
    uint64_t op, call, result, function, self, flags, caller;
};

/* What the native stack shows, from its innermost frame to the first that runs PHP's ops. */
struct innermost {
    enum { NOT_FOUND, IN_INTERPRETER, IN_JIT } place;
    uint64_t frame, op; /* the two registers */
    uint64_t on_stack;  /* where PHP's frames belong */
    bool was_in_runtime;
};

struct php {
    const struct php_layout *layout;
    const struct object *object;
    pid_t process;
    uint64_t current_frame; /* the variable's address */
    struct php_codes *codes;
    struct innermost innermost;
};

static void *open_php(const struct loaded *runtime, const char **why_not)
{
    const struct php_layout *layout = php_layout_of(runtime->object, why_not);
    uint64_t globals = loaded_symbol(runtime, "executor_globals");
    if (layout && !globals)
        *why_not = "this PHP does not export executor_globals, which has its frames";
    if (!layout || !globals)
        return NULL;
    struct php *php = g_new(struct php, 1);
    *php = (struct php){.layout = layout,
                        .object = runtime->object,
                        .process = runtime->process,
                        .current_frame = globals + layout->current_frame,
                        .codes = php_codes_new(layout)};
    return php;
}

static void close_php(void *state)
{
    struct php *php = state;
    php_codes_free(php->codes);
    g_free(php);
}

/* By the names that the kernel gives it. */
static bool is_shared_memory(const char *name)
{
    return name && (g_str_equal(name, "zero") || g_str_equal(name, "anon_hugepage") ||
                    g_str_has_prefix(name, "SYSV"));
}

/* Only takes notes. The JIT's code is in shared memory, which is no file that has gone missing. */
static enum step_result step_php(void *state, struct stopped *stopped, const struct frame *native,
                                 struct walk *walk)
{
    struct php *php = state;
    struct innermost *innermost = &php->innermost;
    if (walk_is_empty(walk))
        *innermost = (struct innermost){0};
    bool is_runtimes = native->file == php->object;
    if (innermost->place == NOT_FOUND) {
        if (!native->file)
            innermost->place = IN_JIT;
        else if (is_runtimes && g_strcmp0(native->function, "execute_ex") == 0)
            innermost->place = IN_INTERPRETER;
        /* A stripped PHP has no name for the interpreter's rarely run parts. */
        bool is_found = innermost->place != NOT_FOUND;
        if (is_found ||
            stopped->registers[FRAME_REGISTER] == stopped_word(stopped, php->current_frame)) {
            innermost->frame = stopped->registers[FRAME_REGISTER];
            innermost->op = stopped->registers[OP_REGISTER];
        }
        if (is_found || (innermost->was_in_runtime && !innermost->on_stack))
            innermost->on_stack = stopped->registers[STACK_POINTER];
        innermost->was_in_runtime |= is_runtimes;
    }
    return !native->file && is_shared_memory(native->object) ? STEP_LOST : STEP_NATIVE;
}

/* While an exception unwinds, a frame is at one of three global ops, and the word before those has
 * the op that threw. */
static uint64_t op_in_source(struct stopped *stopped, uint64_t op)
{
    enum { EXCEPTION_OPS = 3 };
    for (int i = 0; i < EXCEPTION_OPS && php_op_at(stopped, op).code == PHP_HANDLE_EXCEPTION; i++) {
        if (stopped_word(stopped, op - PHP_OP_SIZE) != stopped_word(stopped, op))
            return stopped_word(stopped, op - sizeof op);
        op -= PHP_OP_SIZE;
    }
    return op;
}

/* The op that the innermost frame is at, or 0 where that can't be told. */
static uint64_t running_op(const struct innermost *innermost, struct stopped *stopped,
                           const struct walk *walk, uint64_t at, const struct call_frame *frame)
{
    if (innermost->frame == at && innermost->place != IN_JIT)
        return innermost->op;
    /* The JIT doesn't keep its register up to date, so the stored op needs a sign that it runs. */
    struct call_frame callee;
    bool is_between_frames = innermost->frame != at &&
                             stopped_copy(stopped, innermost->frame, &callee, sizeof callee) &&
                             callee.caller == at;
    uint8_t code = php_op_at(stopped, frame->op).code;
    bool is_running = is_between_frames || (code == PHP_INCLUDE && innermost->op == frame->op) ||
                      (code == PHP_ECHO && walk_is_in(walk, "php_output_write"));
    return is_running ? frame->op : 0;
}

struct listed {
    const struct frame *frames[STACK_MOST_FRAMES + 1];
    size_t count;
};

static bool add(struct listed *listed, const struct php *php, struct stopped *stopped,
                uint64_t function, uint64_t op)
{
    const struct frame *frame = NULL;
    if (!php_frame_at(php->codes, stopped, function, op_in_source(stopped, op), &frame))
        return false;
    if (frame && listed->count < G_N_ELEMENTS(listed->frames))
        listed->frames[listed->count++] = frame;
    return true;
}

/* By its release, PHP leaves a generator at its `yield from` or just past it. */
static uint64_t waiting_op(struct stopped *stopped, uint64_t op)
{
    struct php_op here = php_op_at(stopped, op), before = php_op_at(stopped, op - PHP_OP_SIZE);
    if (before.code != PHP_YIELD_FROM)
        return op;
    return here.code != PHP_YIELD_FROM || here.line == before.line ? op - PHP_OP_SIZE : 0;
}

/* The generators that wait in `yield from` are not in the list. A frame without a function stands
 * for them, inside the outermost, and each points to the one that it waits for. */
static bool add_delegating(struct listed *listed, const struct php *php, struct stopped *stopped,
                           uint64_t generator)
{
    enum { FRAME = 56, WAITS_FOR = 152 };
    uint64_t waiting[STACK_MOST_FRAMES]; /* a ring, which keeps the innermost */
    size_t count = 0;
    for (uint64_t next; (next = stopped_word(stopped, generator + WAITS_FOR)); generator = next) {
        if (count == 64 * (size_t)STACK_MOST_FRAMES)
            return false;
        waiting[count++ % STACK_MOST_FRAMES] = stopped_word(stopped, generator + FRAME);
    }
    for (size_t i = 1; i <= MIN(count, STACK_MOST_FRAMES); i++) {
        struct call_frame frame;
        if (!stopped_copy(stopped, waiting[(count - i) % STACK_MOST_FRAMES], &frame,
                          sizeof frame) ||
            !add(listed, php, stopped, frame.function, waiting_op(stopped, frame.op)))
            return false;
    }
    return true;
}

static bool read_frames(struct listed *listed, const struct php *php, struct stopped *stopped,
                        const struct walk *walk)
{
    uint64_t at = stopped_word(stopped, php->current_frame);
    for (int steps = 0; at && listed->count <= STACK_MOST_FRAMES; steps++) {
        struct call_frame frame;
        if (steps > 4 * STACK_MOST_FRAMES || !stopped_copy(stopped, at, &frame, sizeof frame))
            return false;
        uint64_t op = steps ? frame.op : running_op(&php->innermost, stopped, walk, at, &frame);
        if (frame.function ? !add(listed, php, stopped, frame.function, op)
                           : frame.self + php->layout->placeholder_in_generator == at &&
                                 !add_delegating(listed, php, stopped, frame.self))
            return false;
        at = frame.caller;
    }
    return true;
}

static void list_php(void *state, struct stopped *stopped, struct walk *walk)
{
    const struct php *php = state;
    const struct innermost *innermost = &php->innermost;
    /* One thread runs PHP. The others are those of libraries, such as curl's for names. */
    if (innermost->place != IN_INTERPRETER &&
        (stopped->thread != php->process || !walk_may_be_in(walk, php->object)))
        return;
    struct listed listed;
    listed.count = 0;
    if (!read_frames(&listed, php, stopped, walk))
        walk_explain(walk, "some of PHP's frames could not be read");
    uint64_t on_stack = innermost->on_stack ? innermost->on_stack : UINT64_MAX;
    for (size_t i = 0; i < listed.count; i++)
        walk_place(walk, listed.frames[i], on_stack);
    if (listed.count > 0)
        walk_drop_from(walk, on_stack);
}

const struct language php_language = {.symbol = "zend_execute_ex",
                                      .open = open_php,
                                      .close = close_php,
                                      .step = step_php,
                                      .list = list_php};

#endif
