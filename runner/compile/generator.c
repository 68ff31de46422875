#include "compile/generator.h"

#include "compile/c_family.h"
#include "compile/imports.h"

#include <string.h>

/* Drops a comment at the end from the text as well, since a form may put more on its line. */
static char *code_of(char *text, const GRegex *inert)
{
    GString *code = g_string_new(NULL);
    int done = 0;
    int kept = 0; /* the end of the last thing that is no comment */
    g_autoptr(GMatchInfo) match = NULL;
    for (bool found = inert && g_regex_match(inert, text, 0, &match); found;
         found = g_match_info_next(match, NULL)) {
        int start = 0;
        int end = 0;
        g_match_info_fetch_pos(match, 0, &start, &end);
        g_autofree char *comment = g_match_info_fetch_named(match, "comment");
        bool is_comment = comment && *comment;
        g_string_append_len(code, text + done, start - done);
        g_string_append(code, is_comment ? " " : "\"\"");
        if (!is_comment || done + (int)strspn(text + done, " \t\r\n") < start)
            kept = is_comment ? start : end;
        done = end;
    }
    g_string_append(code, text + done);
    if (!text[done] && kept > 0) {
        text[kept] = '\0';
        g_strchomp(text);
    }
    return g_strchomp(g_string_free(code, FALSE));
}

static struct piece piece_new(const char *text, const GPtrArray *forms, const GRegex *inert)
{
    struct piece piece = {.text = g_strchomp(g_strdup(text ? text : "")), .forms = forms};
    piece.code = code_of(piece.text, inert);
    piece_first_form(&piece);
    return piece;
}

static void piece_clear(struct piece *piece)
{
    g_free(piece->text);
    g_free(piece->code);
}

static void loop_free(void *data)
{
    struct loop *loop = data;
    piece_clear(&loop->call);
    piece_clear(&loop->before);
    g_free(loop);
}

static void unit_free(void *data)
{
    struct unit *unit = data;
    piece_clear(&unit->setup);
    g_free(unit->hoisted);
    g_free(unit->imports);
    g_ptr_array_unref(unit->loops);
    g_free(unit);
}

static void add_loop(struct unit *unit, const struct runtime *runtime, const char *text,
                     struct probe *probe)
{
    struct loop *loop = g_new0(struct loop, 1);
    *loop = (struct loop){.call = piece_new(text, runtime->forms, runtime->inert), .probe = probe};
    if (probe && probe->before)
        loop->before = piece_new(
            probe->before, runtime->before_forms->len ? runtime->before_forms : runtime->forms,
            runtime->inert);
    g_ptr_array_add(unit->loops, loop);
}

static bool same_params(const GArray *a, const GArray *b)
{
    bool same = (a ? a->len : 0) == (b ? b->len : 0);
    for (guint i = 0; same && a && i < a->len; i++) {
        const struct param *one = &g_array_index(a, struct param, i);
        const struct param *other = &g_array_index(b, struct param, i);
        same = one->name == other->name && one->value == other->value;
    }
    return same;
}

bool probes_share_unit(const struct probe *a, const struct probe *b)
{
    return same_params(a->params, b->params) &&
           g_str_equal(a->setup ? a->setup : "", b->setup ? b->setup : "");
}

static gboolean is_unit_of(const void *unit, const void *probe)
{
    const struct loop *first = ((const struct unit *)unit)->loops->pdata[0];
    return probes_share_unit(first->probe, probe);
}

GPtrArray *units_new(const struct runtime *runtime, const GPtrArray *probes)
{
    GPtrArray *units = g_ptr_array_new_with_free_func(unit_free);
    for (guint i = 0; i < probes->len; i++) {
        struct probe *probe = probes->pdata[i];
        guint index = units->len;
        if (!probe->users || !g_ptr_array_find_with_equal_func(units, probe, is_unit_of, &index)) {
            struct unit *unit = g_new0(struct unit, 1);
            unit->setup = piece_new(probe->setup, runtime->setup_forms, NULL);
            unit->params = probe->params;
            unit->dialect = runtime->dialect;
            unit->loops = g_ptr_array_new_with_free_func(loop_free);
            g_ptr_array_add(units, unit);
        }
        struct unit *unit = units->pdata[index];
        add_loop(unit, runtime, probe->call, probe);
        if (probe->answer)
            add_loop(unit, runtime, probe->answer, NULL);
    }
    for (guint i = 0; i < units->len; i++)
        unit_find_imports(units->pdata[i], &runtime->imports);
    return units;
}

GPtrArray *units_pieces(const GPtrArray *units)
{
    GPtrArray *pieces = g_ptr_array_new();
    for (guint i = 0; i < units->len; i++) {
        struct unit *unit = units->pdata[i];
        g_ptr_array_add(pieces, &unit->setup);
        for (guint j = 0; j < unit->loops->len; j++) {
            struct loop *loop = unit->loops->pdata[j];
            g_ptr_array_add(pieces, &loop->call);
            if (loop->before.text)
                g_ptr_array_add(pieces, &loop->before);
        }
    }
    return pieces;
}

static GHashTable *definitions_of(const struct piece *piece)
{
    return ((struct form *)piece->forms->pdata[piece->form])->define;
}

static void describe_params(struct scope *scope, const GArray *params)
{
    g_autoptr(GString) all = g_string_new("");
    g_autoptr(GString) checks = g_string_new("");
    for (guint i = 0; params && i < params->len; i++) {
        const struct param *param = &g_array_index(params, struct param, i);
        struct scope *own = scope_new(scope);
        scope_set(own, "name", param->name);
        scope_set_number(own, "value", param->value);
        g_autofree char *declaration = template_expand(own, "$param", NULL);
        g_string_append(all, declaration);
        g_autofree char *cause =
            g_strdup_printf("the setup sets %s, which is a parameter", param->name);
        scope_set(own, "cause", cause);
        g_autofree char *check = template_expand(own, "$check_param", NULL);
        g_string_append(checks, check);
        scope_free(own);
    }
    scope_set(scope, "params", all->str);
    scope_set(scope, "check_params", checks->str);
}

static void describe_piece(struct scope *scope, const char *name, struct piece *piece)
{
    scope_set(scope, name, piece->text);
    scope->templates = definitions_of(piece);
    scope->subject = piece; /* which is the first member of its unit or loop */
}

void units_describe(const GPtrArray *units, struct scope *scope)
{
    for (guint i = 0; i < units->len; i++) {
        struct unit *unit = units->pdata[i];
        struct scope *of_unit = scope_add_inner(scope);
        describe_piece(of_unit, "setup", &unit->setup);
        scope_set(of_unit, "hoisted", unit->hoisted);
        scope_set(of_unit, "imports", unit->imports);
        scope_set_number(of_unit, "unit", i);
        describe_params(of_unit, unit->params);
        for (guint j = 0; j < unit->loops->len; j++) {
            struct loop *loop = unit->loops->pdata[j];
            struct scope *of_loop = scope_add_inner(of_unit);
            describe_piece(of_loop, "call", &loop->call);
            scope_set(of_loop, "before", loop->before.text ? loop->before.text : "");
            of_loop->overrides = loop->before.text ? definitions_of(&loop->before) : NULL;
            scope_set_number(of_loop, "number", j);
            scope_set_number(of_loop, "answer", j + (loop->probe && loop->probe->answer));
        }
        if (unit->dialect)
            c_family_describe(unit, of_unit);
    }
}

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

GPtrArray *sources_generate(const struct recipe *recipe, const struct scope *scope)
{
    GPtrArray *sources = g_ptr_array_new_with_free_func(source_free);
    g_autoptr(GList) names =
        g_list_sort(g_hash_table_get_keys(recipe->files), (GCompareFunc)strcmp);
    for (GList *name = names; name; name = name->next) {
        const char *template = g_hash_table_lookup(recipe->files, name->data);
        if (!strchr(name->data, '$'))
            add_source(sources, scope, name->data, template);
        else
            for (guint i = 0; i < scope->inner->len; i++)
                add_source(sources, scope->inner->pdata[i], name->data, template);
    }
    return sources;
}
