#include "compile/launch.h"

#include "base/intern.h"
#include "catalog/native.h"

#include <string.h>

/* Only its start is a template, as the rest may be a path of the user's. */
static char *expand_start(const struct scope *scope, const char *word)
{
    static const char *const names[] = {"$build", "$project", "$folder", "$executable"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_str_has_prefix(word, names[i]))
            return g_strconcat(scope_value(scope, names[i] + 1), word + strlen(names[i]), NULL);
    return g_strdup(word);
}

/* Takes over `first`, which may be NULL. */
static char **with_replied_words(char **first, const struct scope *scope, char **words)
{
    guint count = first ? g_strv_length(first) : 0;
    char **all = g_renew(char *, first, count + (words ? g_strv_length(words) : 0) + 1);
    for (; words && *words; words++)
        all[count++] = expand_start(scope, *words);
    all[count] = NULL;
    return all;
}

static char **start_command(const struct recipe *recipe, const struct scope *outer,
                            char *const *count_options, char **replied)
{
    struct scope *scope = scope_new(outer);
    scope_append(scope, "count_options", NULL);
    for (; count_options && *count_options; count_options++)
        scope_append(scope, "count_options", *count_options);
    char **argv = with_replied_words(template_expand_list(scope, recipe->start), scope, replied);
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
                                         const struct scope *scope, char **replied,
                                         GPtrArray *programs)
{
    if (!recipe->start && !(replied && *replied))
        return native_program();
    struct program *program = g_new0(struct program, 1);
    *program = (struct program){
        .argv = start_command(recipe, scope, NULL, replied),
        .env = template_expand_list(scope, recipe->env),
        .count_argv = recipe->count_options
                          ? start_command(recipe, scope, recipe->count_options, replied)
                          : NULL,
        .count_env = template_expand_list(scope, recipe->count_env),
        .runtime_code = runtime->code,
        .has_sockets = runtime->has_sockets,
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

static char *without_blank_lines(const char *text)
{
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

/* Takes over the handle and the places. */
static void assign(struct probe *probe, const struct program *program, const struct scope *scope,
                   char **handle, const char *loop, GArray *places)
{
    probe->program = program;
    probe->executable = intern(scope_value(scope, "executable"));
    g_strfreev(probe->handle);
    probe->handle = handle;
    g_free(probe->loop);
    probe->loop = without_blank_lines(loop);
    g_clear_pointer(&probe->places, g_array_unref);
    probe->places = places;
    g_free(probe->project);
    probe->project = g_strdup(scope_value(scope, "project"));
}

void launch_assign(const struct runtime *runtime, const struct recipe *recipe,
                   const struct scope *scope, GPtrArray *programs)
{
    const struct program *program = program_for(runtime, recipe, scope, NULL, programs);
    g_autoptr(GPtrArray) sources = sources_generate(recipe, scope);
    for (guint i = 0; i < scope->inner->len; i++) {
        const struct scope *of_unit = scope->inner->pdata[i];
        for (guint j = 0; j < of_unit->inner->len; j++) {
            const struct scope *of_loop = of_unit->inner->pdata[j];
            struct probe *probe = ((const struct loop *)of_loop->subject)->probe;
            if (!probe)
                continue;
            g_autofree char *loop =
                template_expand(of_loop, runtime->explain ? runtime->explain : "$call", NULL);
            assign(probe, program, scope, template_expand_list(of_loop, recipe->load), loop,
                   places_of(runtime, sources, of_unit->subject, of_loop->subject));
            if (recipe->marker) {
                g_free(probe->project);
                probe->project = g_strdup(scope_value(scope, "root"));
            }
        }
    }
}

void launch_assign_reply(const struct runtime *runtime, const struct reply *reply,
                         const GPtrArray *units, const struct scope *scope, GPtrArray *programs)
{
    const struct program *program =
        program_for(runtime, &runtime->recipes[FOR_BUILTINS], scope, reply->start, programs);
    const struct reply_call *call = &g_array_index(reply->calls, struct reply_call, 0);
    for (guint i = 0; i < units->len; i++) {
        const struct unit *unit = units->pdata[i];
        for (guint j = 0; j < unit->loops->len; j++, call++) {
            struct probe *probe = ((const struct loop *)unit->loops->pdata[j])->probe;
            if (probe)
                assign(probe, program, scope, with_replied_words(NULL, scope, call->load),
                       call->loop, g_array_ref(call->places));
        }
    }
}
