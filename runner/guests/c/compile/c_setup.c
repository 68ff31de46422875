#include "guests/c/compile/c_setup.h"

#include "catalog/probe.h"
#include "guests/c/compile/c_lambdas.h"

/* Beyond it, padding would grow with the square of a line's length. */
enum { MOST_KEPT_COLUMN = 1000 };

struct writer {
    const struct items *setup;
    const GArray *params;
    GString *out;
    const struct token *follows; /* the token that can be written without saying where it is */
    GHashTable *variables;       /* the names of those that are declared so far */
    unsigned steps;
    /* Directives around all that runs: an array of variable length is a macro. */
    GString *define_arrays, *undefine_arrays;
};

static G_GNUC_PRINTF(2, 3) void put(struct writer *writer, const char *format, ...)
{
    /* Clang quotes the lines that it reads, so those hold either the user's text or ours. */
    if (writer->follows)
        g_string_append_printf(writer->out, "\n#line %u\n", writer->follows[-1].line);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(writer->out, format, arguments);
    va_end(arguments);
    writer->follows = NULL;
}

/* Writes what stands between the token and the one before, or else where it is. */
static void move_to(struct writer *writer, const struct token *token)
{
    const char *gap = token[-1].start + token[-1].length;
    if (writer->follows == token)
        g_string_append_len(writer->out, gap, token->start - gap);
    else
        put(writer, "\n#line %u\n%*s", token->line, (int)MIN(token->column, MOST_KEPT_COLUMN), "");
    writer->follows = token + 1;
}

static void copy(struct writer *writer, const struct token *first, const struct token *end)
{
    for (const struct token *token = first; token < end; token++) {
        move_to(writer, token);
        g_string_append_len(writer->out, token->start, token->length);
        /* A conditional may have skipped the last #line. */
        if (token->kind == TOKEN_DIRECTIVE)
            put(writer, "\n");
    }
}

/* As `copy` for one token, with other text. */
static void replace(struct writer *writer, const struct token *token, const char *text)
{
    move_to(writer, token);
    g_string_append_printf(writer->out, "%-*s", (int)token->length, text);
}

static bool is_param(const struct writer *writer, const struct token *token)
{
    for (guint i = 0; writer->params && i < writer->params->len; i++)
        if (token_is(token, g_array_index(writer->params, struct param, i).name))
            return true;
    return false;
}

static void define_params(struct writer *writer, bool defined)
{
    for (guint i = 0; writer->params && i < writer->params->len; i++) {
        const struct param *param = &g_array_index(writer->params, struct param, i);
        put(writer, "\n#pragma %s_macro(\"%s\")\n", defined ? "push" : "pop", param->name);
        if (defined)
            put(writer, "#undef %s\n#define %s %uL\n", param->name, param->name, param->value);
    }
}

/* Of an array's length or of templates' arguments that start here; else NULL. */
static const struct token *end_of_sizes(const struct token *at, const struct token *end)
{
    if (!token_is(at, "<"))
        return token_is(at, "[") ? MIN(at->next, end) : NULL;
    while (end > at && !token_is(end - 1, ">"))
        end--;
    return end > at ? end : NULL;
}

/* A type needs its sizes as constants, so there a parameter is its number, also within a macro. */
static void copy_type(struct writer *writer, const struct token *first, const struct token *end,
                      const struct token *left_out)
{
    for (const struct token *token = first; token < end;) {
        const struct token *after_sizes = end_of_sizes(token, end);
        if (after_sizes) {
            define_params(writer, true);
            copy(writer, token, after_sizes);
            define_params(writer, false);
        } else if (token == left_out || token_is(token, "register")) {
            replace(writer, token, "");
        } else {
            copy(writer, token, token + 1);
        }
        token = after_sizes ? after_sizes : token + 1;
    }
}

static bool is_addressed_literal(const struct token *at)
{
    return token_is(at, "(") && at[-1].kind != TOKEN_WORD && token_is(at->next, "{") &&
           (token_is(at - 1, "&") || token_is(at->next - 2, "]"));
}

/* What C would put on the stack has to outlast the function that it now stands in. */
static void copy_code(struct writer *writer, const struct token *first, const struct token *end)
{
    g_autoptr(GPtrArray) literal_ends = g_ptr_array_new();
    for (const struct token *token = first; token < end; token++) {
        if (is_plain_name(token) && token_is(token, "alloca strdupa strndupa")) {
            g_autofree char *on_heap = g_strndup(token->start, token->length - 1);
            replace(writer, token, token_is(token, "alloca") ? "malloc" : on_heap);
        } else if (!writer->setup->is_cpp && is_addressed_literal(token)) {
            replace(writer, token, "CALLCOST_LASTING((");
            g_ptr_array_add(literal_ends, (void *)token->next->next);
        } else {
            copy(writer, token, token + 1);
        }
        while (g_ptr_array_remove(literal_ends, (void *)(token + 1)))
            g_string_append_c(writer->out, ')');
    }
}

static void begin_step(struct writer *writer)
{
    put(writer, "\n%sCALLCOST_BEGIN_STEP(callcost_step%u) ", writer->define_arrays->str,
        ++writer->steps);
}

/* Each step calls the one before it, which only the preprocessor knows. */
static void end_step(struct writer *writer)
{
    put(writer, ";CALLCOST_END_STEP(callcost_step%u)\n%s", writer->steps,
        writer->undefine_arrays->str);
    if (!writer->setup->is_cpp)
        put(writer, "#undef CALLCOST_LAST_STEP\n#define CALLCOST_LAST_STEP callcost_step%u\n",
            writer->steps);
}

static void write_statements(struct writer *writer, const struct token *first,
                             const struct token *end)
{
    begin_step(writer);
    g_autoptr(GHashTable) declared = g_hash_table_new(NULL, NULL);
    if (writer->setup->is_cpp)
        declare_captured(writer->out, first, end, writer->variables, declared);
    put(writer, "{");
    copy_code(writer, first, end);
    put(writer, ";}");
    end_step(writer);
}

/* C++ runs initializers at file scope, in order. Only a lambda there can capture nothing. */
static void copy_cpp_value(struct writer *writer, const struct token *at, const struct token *end)
{
    while (at < end) {
        const struct token *after = capturing_lambda_end(at);
        if (after) {
            g_autoptr(GHashTable) declared = g_hash_table_new(NULL, NULL);
            put(writer, " [] { ");
            declare_captured(writer->out, at, after, writer->variables, declared);
            put(writer, "return");
            copy(writer, at, after);
            put(writer, "; }()");
        } else {
            after = at + 1;
            copy_code(writer, at, after);
        }
        at = after;
    }
}

static void declare(struct writer *writer, const struct declarator *declarator)
{
    for (const struct token *name = declarator->name; name < declarator->name->next; name++)
        if (name->kind == TOKEN_WORD)
            g_hash_table_add(writer->variables, (char *)token_text(name));
}

static void write_cpp_variables(struct writer *writer, const struct item *item)
{
    put(writer, "\nnamespace callcost_own {");
    const struct token *at = item->first;
    for (guint i = 0; i < item->declarators->len; i++) {
        const struct declarator *one = &g_array_index(item->declarators, struct declarator, i);
        copy_type(writer, at, one->value, NULL);
        copy_cpp_value(writer, one->value, one->end);
        declare(writer, one);
        at = one->end;
    }
    copy(writer, at, item->end);
    put(writer, ";}");
}

/* A type that is defined there is defined for the first variable, and named for the others. */
static void copy_specifiers(struct writer *writer, const struct item *item,
                            const struct declarator *declarator, const struct token *left_out)
{
    const struct declarator *first = &g_array_index(item->declarators, struct declarator, 0);
    const struct token *body = item->first;
    while (body < first->first && !token_is(body, "{"))
        body = body->next;
    copy_type(writer, item->first, body, left_out);
    if (body == first->first)
        return;
    if (token_is(body - 1, "struct union enum") && item->declarators->len > 1)
        put(writer, " callcost_type_%s", token_text(first->name));
    copy_type(writer, declarator == first ? body : body->next, first->first, left_out);
}

static bool has_variable_length(const struct writer *writer, const struct declarator *declarator)
{
    for (const struct token *size = declarator->name + 1; token_is(size, "["); size = size->next)
        for (const struct token *at = size + 1; at < size->next; at++)
            if (token_is(at, "sizeof offsetof _Alignof alignof"))
                at = at[1].next - 1;
            else if (names_variable(writer->setup, at)
                         ? !is_param(writer, at)
                         : g_ascii_islower(*at->start) && token_is(at + 1, "("))
                return true;
    return false;
}

/* It gets memory and sizes at file scope, and its name gives those the array's type. */
static void write_variable_array(struct writer *writer, const struct item *item,
                                 const struct declarator *array)
{
    const char *name = token_text(array->name);
    const struct token *after = array->name + 1;
    g_autoptr(GString) sizes = g_string_new("");
    unsigned rank = 0;
    for (; token_is(after, "["); after = after->next)
        g_string_append_printf(sizes, "[callcost_sizes_%s[%u]]", name, rank++);
    put(writer, "\ntypedef");
    copy_specifiers(writer, item, array, token_is(item->first, "static") ? item->first : NULL);
    copy(writer, array->first, array->name);
    put(writer, " callcost_element_%s", name);
    copy(writer, after, array->value);
    put(writer, "; static size_t callcost_sizes_%s[%u]; static void *callcost_array_%s;", name,
        rank, name);
    g_string_append_printf(writer->define_arrays,
                           "#define %s (*(callcost_element_%s (*)%s)callcost_array_%s)\n", name,
                           name, sizes->str, name);
    g_string_append_printf(writer->undefine_arrays, "#undef %s\n", name);
    begin_step(writer);
    rank = 0;
    for (const struct token *size = array->name + 1; size < after; size = size->next) {
        put(writer, "callcost_sizes_%s[%u] = (", name, rank++);
        copy(writer, size + 1, size->next - 1);
        put(writer, ");");
    }
    put(writer, "callcost_array_%s = callcost_allocate(sizeof %s)", name, name);
    end_step(writer);
}

/* Of an array that takes its length from its values; 0 where they don't simply tell it. */
static unsigned count_values(const struct declarator *array)
{
    const struct token *list = array->value + 1;
    unsigned count = 0;
    for (const struct token *at = list + 1; token_is(list, "{") && at < list->next - 1;
         at = at->next) {
        if (token_is(at - 1, "{ ,") && token_is(at, "["))
            return 0;
        count += token_is(at - 1, "{ ,");
    }
    return count;
}

static bool lacks_length(const struct declarator *declarator)
{
    return token_is(declarator->name + 1, "[") && token_is(declarator->name + 2, "]");
}

/* Any name may stand for something that C can't work out at file scope. But a step sets only one
 * thread's variable, and a static table may be too large for its stack. */
static bool is_set_later(const struct item *item, const struct declarator *declarator)
{
    for (const struct token *at = item->first; at < declarator->name; at = at->next)
        if (token_is(at, "_Thread_local thread_local __thread") ||
            (token_is(at, "static") && token_is(declarator->name + 1, "[")))
            return false;
    bool has_name = false;
    for (const struct token *at = declarator->value; at < declarator->end; at++)
        has_name |= is_plain_name(at) && !token_is(at, "NULL true false");
    return has_name && token_is(declarator->value, "=") &&
           (!lacks_length(declarator) || count_values(declarator) > 0);
}

/* The `const` of the variable itself, and not of what it points to; or NULL. */
static const struct token *own_const(const struct token *first, const struct token *end,
                                     const struct token *found)
{
    for (const struct token *at = first; at < end; at = token_is(at, "{") ? at->next : at + 1)
        found = token_is(at, "const") ? at : token_is(at, "*") ? NULL : found;
    return found;
}

/* `int fd = open(...);` becomes `int fd;` and a step that sets it. */
static void write_late_variable(struct writer *writer, const struct declarator *one,
                                const struct token *left_out)
{
    const struct token *at = one->first;
    if (lacks_length(one)) {
        copy_type(writer, at, one->name + 2, left_out);
        put(writer, "%u", count_values(one));
        at = one->name + 2;
    }
    copy_type(writer, at, one->value, left_out);
    put(writer, ";");
    begin_step(writer);
    put(writer,
        lacks_length(one) ? "__typeof__(*%s) callcost_first[]" : "__typeof__(%s) callcost_first",
        token_text(one->name));
    copy_code(writer, one->value, one->end);
    put(writer, "; CALLCOST_SET(%s, callcost_first)", token_text(one->name));
    end_step(writer);
}

void c_setup_claim_name(GString *out, const char *name)
{
    g_string_append_printf(out, "#ifdef CALLCOST_HIDES_%s\n#undef %s\n", name, name);
    g_string_append_printf(out, "#define %s CALLCOST_HIDES_%s\n#endif\n", name, name);
}

/* Each gets a declaration of its own. */
static void write_c_variables(struct writer *writer, const struct item *item)
{
    const struct declarator *all = &g_array_index(item->declarators, struct declarator, 0);
    for (const struct declarator *one = all; one < all + item->declarators->len; one++) {
        put(writer, "\n");
        c_setup_claim_name(writer->out, token_text(one->name));
        if (has_variable_length(writer, one)) {
            write_variable_array(writer, item, one);
            continue;
        }
        bool is_late = is_set_later(item, one);
        const struct token *left_out =
            is_late ? own_const(one->first, one->name, own_const(item->first, all->first, NULL))
                    : NULL;
        copy_specifiers(writer, item, one, left_out);
        if (is_late) {
            write_late_variable(writer, one, left_out);
        } else {
            copy_type(writer, one->first, one->value, NULL);
            copy(writer, one->value, one->end);
            put(writer, ";");
        }
    }
}

/* The `return 0;` of a `main` that was pasted is the setup's end. */
static guint count_items(const struct items *setup)
{
    guint count = setup->all->len;
    return count - (count > 0 &&
                    token_is(g_array_index(setup->all, struct item, count - 1).first, "return"));
}

char *c_setup_arrange(const struct items *setup, const GArray *params)
{
    g_autoptr(GString) define_arrays = g_string_new("");
    g_autoptr(GString) undefine_arrays = g_string_new("");
    g_autoptr(GHashTable) variables = g_hash_table_new(NULL, NULL);
    for (guint i = 0; params && i < params->len; i++)
        g_hash_table_add(variables, (char *)g_array_index(params, struct param, i).name);
    struct writer writer = {.setup = setup,
                            .params = params,
                            .out = g_string_new(""),
                            .variables = variables,
                            .define_arrays = define_arrays,
                            .undefine_arrays = undefine_arrays};
    for (guint i = 0, count = count_items(setup); i < count; i++) {
        const struct item *item = &g_array_index(setup->all, struct item, i);
        if (item->kind == ITEM_STATEMENT) {
            while (i + 1 < count &&
                   g_array_index(setup->all, struct item, i + 1).kind == ITEM_STATEMENT)
                i++;
            write_statements(&writer, item->first, g_array_index(setup->all, struct item, i).end);
        } else if (item->kind == ITEM_DEFINITION) {
            copy(&writer, item->first, item->end);
        } else {
            (setup->is_cpp ? write_cpp_variables : write_c_variables)(&writer, item);
        }
    }
    put(&writer, "\n;\n%s", define_arrays->str);
    return g_string_free(writer.out, FALSE);
}
