#ifdef CALLCOST_LINUX

#include "stack/language.h"

#include "base/intern.h"

uint64_t loaded_symbol(const struct loaded *runtime, const char *symbol)
{
    uint64_t address = object_symbol(runtime->object, symbol);
    return address ? address + runtime->bias : 0;
}

struct sourced_frame {
    struct source_line source; /* first, since it is the key */
    struct frame frame;
};

static guint hash_source(const void *key)
{
    const struct source_line *source = key;
    return 31 * (31 * g_direct_hash(source->function) + g_direct_hash(source->file)) + source->line;
}

static gboolean same_source(const void *a, const void *b)
{
    const struct source_line *x = a, *y = b;
    return x->function == y->function && x->file == y->file && x->line == y->line &&
           x->author == y->author && x->qualified == y->qualified;
}

const struct frame *language_frame(const char *function, const char *file, unsigned line,
                                   enum author author)
{
    return language_frame_of((struct source_line){.function = function ? intern(function) : NULL,
                                                  .file = file ? intern(file) : NULL,
                                                  .line = line,
                                                  .author = author});
}

const struct frame *language_frame_of(struct source_line source)
{
    static GHashTable *frames;
    if (!frames)
        frames = g_hash_table_new(hash_source, same_source);
    struct sourced_frame *kept = g_hash_table_lookup(frames, &source);
    if (!kept) {
        kept = g_new(struct sourced_frame, 1);
        *kept =
            (struct sourced_frame){source, {.function = source.function, .source = &kept->source}};
        g_hash_table_add(frames, kept);
    }
    return &kept->frame;
}

#endif
