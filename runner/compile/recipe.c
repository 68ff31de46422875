#include "compile/recipe.h"

#include "compile/compiler.h"
#include "compile/reply.h"

#include <string.h>

static struct scope *describe(const struct recipe *recipe, const struct attempt *attempt)
{
    struct scope *scope = scope_new(attempt->scope);
    scope_define_all(scope, recipe->define);
    units_describe(attempt->units, scope);
    for (guint i = 0; recipe->describe_unit && i < scope->inner->len; i++) {
        struct scope *of_unit = scope->inner->pdata[i];
        recipe->describe_unit(of_unit->subject, of_unit);
        for (guint j = 0; j < of_unit->inner->len; j++) {
            struct scope *of_loop = of_unit->inner->pdata[j];
            recipe->describe_loop(of_loop->subject, of_loop);
        }
    }
    return scope;
}

static bool write_sources(struct attempt *attempt, const GPtrArray *sources, struct scope *scope)
{
    for (guint i = 0; i < sources->len; i++) {
        const struct source *source = sources->pdata[i];
        g_autofree char *path = g_build_filename(scope_value(scope, "build"), source->name, NULL);
        scope_append(scope, "sources", path);
        if (!attempt_write(attempt, source->name, source->text))
            return false;
    }
    return true;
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

static json_t *places_json(const struct recipe *recipe, const GPtrArray *sources, const void *piece)
{
    json_t *places = json_array();
    for (guint i = 0; i < sources->len; i++) {
        const struct source *source = sources->pdata[i];
        for (guint k = 0; k < source->spans->len; k++) {
            const struct span *span = &g_array_index(source->spans, struct span, k);
            if (!span->name || span->piece != piece)
                continue;
            bool has_end = recipe->blames_loop && g_str_equal(span->name, "call");
            json_array_append_new(places,
                                  json_pack("{ss ss si si si}", "file", source->name, "text",
                                            span->name, "first", span->first, "last", span->last,
                                            "end", has_end ? end_of_loop(source, span) : 0));
        }
    }
    return places;
}

/* A build may be moved, and used for another project. So a word that has either's folder starts
 * with the name for it, or else ties the build to this run. */
static json_t *word_json(const struct scope *scope, const char *word, bool *reusable)
{
    static const char *const names[] = {"$build", "$project"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *folder = scope_value(scope, names[i] + 1);
        const char *at = strstr(word, folder);
        if (at == word && (!word[strlen(folder)] || word[strlen(folder)] == '/'))
            return json_sprintf("%s%s", names[i], word + strlen(folder));
        *reusable &= !at || g_str_equal(folder, "/");
    }
    return json_string(word);
}

static json_t *call_json(const struct recipe *recipe, const GPtrArray *sources,
                         const struct scope *scope, bool *reusable)
{
    g_auto(GStrv) words = template_expand_list(scope, recipe->load);
    json_t *load = json_array();
    for (char **word = words; *word; word++)
        json_array_append_new(load, word_json(scope, *word, reusable));
    g_autofree char *loop =
        template_expand(scope, recipe->explain ? recipe->explain : "$call", NULL);
    g_autofree char *valid = g_utf8_make_valid(loop, -1);
    return json_pack("{so ss so}", "load", load, "loop", valid, "places",
                     places_json(recipe, sources, scope->subject));
}

static json_t *reply_json(const struct recipe *recipe, const GPtrArray *sources,
                          const struct scope *scope)
{
    bool reusable = !scope_value(scope, "root");
    json_t *units = json_array();
    for (guint i = 0; i < scope->inner->len; i++) {
        const struct scope *of_unit = scope->inner->pdata[i];
        json_t *calls = json_array();
        for (guint j = 0; j < of_unit->inner->len; j++)
            json_array_append_new(calls,
                                  call_json(recipe, sources, of_unit->inner->pdata[j], &reusable));
        json_array_append_new(units, json_pack("{so so}", "calls", calls, "places",
                                               places_json(recipe, sources, of_unit->subject)));
    }
    return json_pack("{so sb}", "units", units, "reusable", reusable);
}

bool recipe_follow(const struct recipe *recipe, struct attempt *attempt)
{
    for (;;) {
        struct scope *scope = describe(recipe, attempt);
        g_autoptr(GPtrArray) sources = sources_generate(recipe->files, scope);
        bool built = write_sources(attempt, sources, scope) && recipe->build(attempt, scope) &&
                     attempt_write_json(attempt, REPLY_FILE, reply_json(recipe, sources, scope));
        scope_free(scope);
        if (built)
            return true;
        g_autoptr(GPtrArray) diagnostics = diagnostics_read(
            &recipe->errors, sources, scope_value(attempt->scope, "build"), attempt->output->str);
        if (!recipe->repair || !recipe->repair(attempt, diagnostics))
            return attempt_fail(attempt, diagnostics);
    }
}

static bool run_build_tools(struct attempt *attempt, struct scope *scope)
{
    return attempt_run_all(attempt, scope, attempt->toolchain->runtime->build);
}

static bool follow_runtime_yml(struct attempt *attempt)
{
    const struct runtime *runtime = attempt->toolchain->runtime;
    return recipe_follow(&(struct recipe){.files = runtime->files,
                                          .build = run_build_tools,
                                          .load = runtime->load,
                                          .explain = runtime->explain},
                         attempt);
}

/* A tool may read any file that the user's text names. */
static bool reads_nothing_else(const struct attempt *attempt)
{
    return !attempt->users || attempt->toolchain->runtime->build->len == 0;
}

const struct compiler template_compiler = {.compile = follow_runtime_yml,
                                           .is_reusable = reads_nothing_else};
