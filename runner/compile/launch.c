#include "compile/launch.h"

#include "base/intern.h"
#include "catalog/native.h"

static char **start_command(const struct recipe *recipe, const struct scope *outer,
                            char *const *count_options)
{
    struct scope *scope = scope_new(outer);
    scope_append(scope, "count_options", NULL);
    for (; count_options && *count_options; count_options++)
        scope_append(scope, "count_options", *count_options);
    char **argv = template_expand_list(scope, recipe->start);
    scope_free(scope);
    return argv;
}

static bool same_texts(char *const *a, char *const *b)
{
    return g_strv_equal((const char *const *)a, (const char *const *)b);
}

static gboolean same_program(const void *first, const void *second)
{
    const struct program *a = first;
    const struct program *b = second;
    return same_texts(a->argv, b->argv) && same_texts(a->env, b->env) &&
           same_texts(a->count_env, b->count_env);
}

static const struct program *program_for(const struct runtime *runtime, const struct recipe *recipe,
                                         const struct scope *scope, GPtrArray *programs)
{
    if (!recipe->start)
        return native_program();
    struct program *program = g_new0(struct program, 1);
    *program = (struct program){
        .argv = start_command(recipe, scope, NULL),
        .env = template_expand_list(scope, recipe->env),
        .count_argv =
            recipe->count_options ? start_command(recipe, scope, recipe->count_options) : NULL,
        .count_env = template_expand_list(scope, recipe->count_env),
        .runtime_code = runtime->code,
        .warmup_batches = runtime->warmup_batches,
        .warmup_calls = runtime->warmup_calls,
    };
    guint index = programs->len;
    if (g_ptr_array_find_with_equal_func(programs, program, same_program, &index))
        program_free(program);
    else
        g_ptr_array_add(programs, program);
    return programs->pdata[index];
}

static char *explain(const struct runtime *runtime, const struct scope *scope)
{
    g_autofree char *text =
        template_expand(scope, runtime->explain ? runtime->explain : "$call", NULL);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    GString *shown = g_string_new("");
    for (char **line = lines; *line; line++)
        if (*g_strchomp(*line))
            g_string_append_printf(shown, "%s%s", shown->len ? "\n" : "", *line);
    return g_string_free(shown, FALSE);
}

/* Of the generated lines around a call. */
static unsigned end_of_loop(const struct source *source, const struct span *call)
{
    for (guint i = 0; i < source->spans->len; i++) {
        const struct span *span = &g_array_index(source->spans, struct span, i);
        if (span->piece == call->piece && span->first <= call->first && span->last > call->last)
            return span->last;
    }
    return call->last;
}

static GArray *places_of(const struct runtime *runtime, const GPtrArray *sources, const void *setup,
                         const void *call)
{
    GArray *places = g_array_new(FALSE, FALSE, sizeof(struct text_place));
    for (guint i = 0; i < sources->len; i++) {
        const struct source *source = sources->pdata[i];
        for (guint k = 0; k < source->spans->len; k++) {
            const struct span *span = &g_array_index(source->spans, struct span, k);
            if (!span->name || (span->piece != setup && span->piece != call))
                continue;
            g_autofree char *file = g_path_get_basename(source->name);
            bool has_end = runtime->dialect && g_str_equal(span->name, "call");
            struct text_place place = {intern(file), intern(span->name), span->first, span->last,
                                       has_end ? end_of_loop(source, span) : span->last};
            g_array_append_val(places, place);
        }
    }
    return places;
}

void launch_assign(const struct runtime *runtime, const struct recipe *recipe,
                   const struct scope *scope, GPtrArray *programs)
{
    const struct program *program = program_for(runtime, recipe, scope, programs);
    g_autoptr(GPtrArray) sources = sources_generate(recipe, scope);
    for (guint i = 0; i < scope->inner->len; i++) {
        const struct scope *of_unit = scope->inner->pdata[i];
        for (guint j = 0; j < of_unit->inner->len; j++) {
            const struct scope *of_loop = of_unit->inner->pdata[j];
            struct probe *probe = ((const struct loop *)of_loop->subject)->probe;
            if (!probe)
                continue;
            probe->program = program;
            probe->executable = intern(scope_value(scope, "executable"));
            g_strfreev(probe->handle);
            probe->handle = template_expand_list(of_loop, recipe->load);
            g_free(probe->loop);
            probe->loop = explain(runtime, of_loop);
            g_clear_pointer(&probe->places, g_array_unref);
            probe->places = places_of(runtime, sources, of_unit->subject, of_loop->subject);
            g_free(probe->project);
            probe->project = template_expand(scope, recipe->marker ? "$root" : "$project", NULL);
        }
    }
}
