#include "compile/sources.h"

#include <string.h>

static void source_free(void *data)
{
    struct source *source = data;
    g_free(source->name);
    g_free(source->text);
    g_array_unref(source->spans);
    g_free(source);
}

static unsigned line_at(const GArray *line_ends, size_t offset)
{
    unsigned low = 0;
    for (unsigned high = line_ends->len; low < high;) {
        unsigned middle = (low + high) / 2;
        if (g_array_index(line_ends, size_t, middle) < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low + 1;
}

static GArray *find_spans(const char *text, const GArray *marks)
{
    static const char *const users_texts[] = {"setup", "before", "call", NULL};
    g_autoptr(GArray) line_ends = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t offset = 0; text[offset]; offset++)
        if (text[offset] == '\n')
            g_array_append_val(line_ends, offset);
    GArray *spans = g_array_new(FALSE, FALSE, sizeof(struct span));
    for (guint i = 0; i < marks->len; i++) {
        const struct mark *mark = &g_array_index(marks, struct mark, i);
        const char *name = g_strcmp0(mark->name, "hoisted") == 0 ? "setup" : mark->name;
        bool is_users = name && g_strv_contains(users_texts, name);
        if (mark->start == mark->end || (name && !is_users))
            continue;
        /* A piece is the first member of its unit or loop. */
        struct span span = {mark->scope->subject, name, line_at(line_ends, mark->start),
                            line_at(line_ends, mark->end - 1)};
        g_array_append_val(spans, span);
    }
    return spans;
}

static void add_source(GPtrArray *sources, const struct scope *scope, const char *name,
                       const char *template)
{
    g_autoptr(GArray) marks = g_array_new(FALSE, FALSE, sizeof(struct mark));
    struct source *source = g_new0(struct source, 1);
    source->name = template_expand(scope, name, NULL);
    source->text = template_expand(scope, template, marks);
    source->spans = find_spans(source->text, marks);
    g_ptr_array_add(sources, source);
}

GPtrArray *sources_generate(const struct definition *files, const struct scope *scope)
{
    GPtrArray *sources = g_ptr_array_new_with_free_func(source_free);
    for (const struct definition *file = files; file->name; file++) {
        if (!strchr(file->name, '$'))
            add_source(sources, scope, file->name, file->text);
        else
            for (guint i = 0; i < scope->inner->len; i++)
                add_source(sources, scope->inner->pdata[i], file->name, file->text);
    }
    return sources;
}
