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

static char **start_command(const struct runtime *runtime, const struct scope *outer,
                            char *const *count_options, char **replied)
{
    struct scope *scope = scope_new(outer);
    scope_append(scope, "count_options", NULL);
    for (; count_options && *count_options; count_options++)
        scope_append(scope, "count_options", *count_options);
    char **argv = with_replied_words(template_expand_list(scope, runtime->start), scope, replied);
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

static const struct program *program_for(const struct runtime *runtime, const struct scope *scope,
                                         char **replied, GPtrArray *programs)
{
    if (!runtime->start && !(replied && *replied))
        return native_program();
    struct program *program = g_new0(struct program, 1);
    *program = (struct program){
        .argv = start_command(runtime, scope, NULL, replied),
        .env = template_expand_list(scope, runtime->env),
        .count_argv = runtime->count_options
                          ? start_command(runtime, scope, runtime->count_options, replied)
                          : NULL,
        .count_env = template_expand_list(scope, runtime->count_env),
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

static void assign(struct probe *probe, const struct program *program, const struct scope *scope,
                   const struct reply_call *call)
{
    probe->program = program;
    probe->executable = intern(scope_value(scope, "executable"));
    g_strfreev(probe->handle);
    probe->handle = with_replied_words(NULL, scope, call->load);
    g_free(probe->loop);
    probe->loop = without_blank_lines(call->loop);
    g_clear_pointer(&probe->places, g_array_unref);
    probe->places = g_array_ref(call->places);
    g_free(probe->project);
    const char *root = scope_value(scope, "root");
    probe->project = g_strdup(root ? root : scope_value(scope, "project"));
}

void launch_assign(const struct runtime *runtime, const struct reply *reply, const GPtrArray *units,
                   const struct scope *scope, GPtrArray *programs)
{
    const struct program *program = program_for(runtime, scope, reply->start, programs);
    const struct reply_call *call = &g_array_index(reply->calls, struct reply_call, 0);
    for (guint i = 0; i < units->len; i++) {
        const struct unit *unit = units->pdata[i];
        for (guint j = 0; j < unit->loops->len; j++, call++) {
            struct probe *probe = ((const struct loop *)unit->loops->pdata[j])->probe;
            if (probe)
                assign(probe, program, scope, call);
        }
    }
}
