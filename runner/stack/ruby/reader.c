#ifdef CALLCOST_LINUX

#include "stack/ruby/reader.h"

#include "base/intern.h"
#include "stack/ruby/code.h"

#include <gelf.h>
#include <string.h>

enum { OLDEST = 301, NEWEST = 400, WORD = sizeof(uint64_t) };

/* How rb_execution_context_t and rb_control_frame_t begin, in all of these versions. */
struct context {
    uint64_t stack, stack_words, frame;
    uint64_t tag; /* the innermost place to jump to on an exception, on the native stack */
    uint64_t interrupts, fiber, thread;
};
struct control_frame {
    uint64_t pc, sp, sequence, self, environment;
};

struct ruby {
    const struct object *object;
    uint64_t frame_size, own_words; /* of the variables that each thread has */
    struct ruby_codes *codes;
    /* Where the variable with the thread's context is, once that is known: in which block of the
     * thread's variables, and where in that. Since 3.3 it has no public symbol. */
    uint64_t block, offset;
};

static uint64_t thread_local_size(Elf *elf)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_TLS)
            return segment.p_memsz;
    return 0;
}

static void *open_ruby(const struct loaded *runtime, const char **why_not)
{
    enum { MOST_OWN_WORDS = 1024 };
    uint32_t parts[2] = {0};
    const void *bytes = object_bytes(
        runtime->object, object_symbol(runtime->object, ruby_language.symbol), sizeof parts);
    if (bytes)
        memcpy(parts, bytes, sizeof parts);
    unsigned version = 100 * parts[0] + parts[1];
    uint64_t own_words = MIN(thread_local_size(runtime->object->elf) / WORD, MOST_OWN_WORDS);
    if (version < OLDEST || version > NEWEST || own_words == 0) {
        g_autofree char *why = g_strdup_printf("frames are read from the releases of Ruby 3.1 to "
                                               "4.0, and this is an unknown build of %u.%u",
                                               parts[0], parts[1]);
        *why_not = intern(why);
        return NULL;
    }
    struct ruby *ruby = g_new(struct ruby, 1);
    *ruby = (struct ruby){.object = runtime->object,
                          .frame_size = version < 303 ? 8 * WORD : 7 * WORD,
                          .own_words = own_words,
                          .codes = ruby_codes_new(version)};
    return ruby;
}

static void close_ruby(void *state)
{
    struct ruby *ruby = state;
    ruby_codes_free(ruby->codes);
    g_free(ruby);
}

static uint64_t end_of(const struct context *context)
{
    return context->stack + context->stack_words * WORD;
}

/* Its frames fill the end of its stack, and its thread points back to it. A native thread keeps the
 * context that it ran last, which may by now be running on another, so its tag has to be here. */
static bool read_context(const struct ruby *ruby, struct stopped *stopped, const struct walk *walk,
                         uint64_t address, struct context *context)
{
    enum { MOST_STACK_WORDS = 1 << 30 };
    uint64_t thread[8];
    if (!address || !stopped_copy(stopped, address, context, sizeof *context) ||
        context->stack_words > MOST_STACK_WORDS || context->frame <= context->stack ||
        context->frame > end_of(context) ||
        (end_of(context) - context->frame) % ruby->frame_size != 0 ||
        !walk_may_hold(walk, context->tag) ||
        !stopped_copy(stopped, context->thread, thread, sizeof thread))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(thread); i++)
        if (thread[i] == address)
            return true;
    return false;
}

/* The C library lists a thread's blocks of variables, one for each object that has any. */
static uint64_t block_at(struct stopped *stopped, uint64_t index)
{
#ifdef __aarch64__
    uint64_t list = stopped_word(stopped, stopped->thread_pointer);
#else
    uint64_t list = stopped_word(stopped, stopped->thread_pointer + WORD);
#endif
    return stopped_word(stopped, list + index * WORD);
}

static bool find_context(struct ruby *ruby, struct stopped *stopped, const struct walk *walk,
                         struct context *context)
{
    enum { MOST_BLOCKS = 32 };
    if (ruby->block)
        return read_context(ruby, stopped, walk,
                            stopped_word(stopped, block_at(stopped, ruby->block) + ruby->offset),
                            context);
    for (uint64_t index = 1; index < MOST_BLOCKS; index++) {
        uint64_t block = block_at(stopped, index);
        for (uint64_t offset = 0; block && offset < ruby->own_words * WORD; offset += WORD) {
            if (read_context(ruby, stopped, walk, stopped_word(stopped, block + offset), context)) {
                ruby->block = index;
                ruby->offset = offset;
                return true;
            }
        }
    }
    return false;
}

static void list_ruby(void *state, struct stopped *stopped, struct walk *walk)
{
    enum { IS_NATIVE = 0x80, MAGIC = 0x7fff0001, IS_DUMMY = 0x79990001 };
    struct ruby *ruby = state;
    struct context context;
    if (!walk_may_be_in(walk, ruby->object) || !find_context(ruby, stopped, walk, &context))
        return;
    /* The outermost frame runs nothing, and outlives the objects that it points to. */
    uint64_t outermost = end_of(&context) - ruby->frame_size;
    for (uint64_t at = context.frame; at < outermost; at += ruby->frame_size) {
        struct control_frame control = {0};
        bool is_read = stopped_copy(stopped, at, &control, sizeof control);
        uint64_t flags = stopped_word(stopped, control.environment);
        if (is_read && (flags & IS_NATIVE || (flags & MAGIC) == IS_DUMMY || !control.pc))
            continue;
        const struct frame *frame =
            ruby_frame_at(ruby->codes, stopped, control.sequence, control.pc);
        /* A forked child stops with its frames still there, and frees what they point to. */
        if (!frame && !walk_is_in(walk, "ruby_stop"))
            walk_explain(walk, "some of Ruby's frames could not be read");
        if (!frame || !walk_place(walk, frame, context.tag))
            break;
    }
    /* Where further native frames belong among these can't be told. */
    walk_drop_from(walk, context.tag);
}

const struct language ruby_language = {.symbol = "ruby_api_version",
                                       .reuses_threads = true,
                                       .open = open_ruby,
                                       .close = close_ruby,
                                       .list = list_ruby};

#endif
