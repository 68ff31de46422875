#include "guests/c/compile/c_items.h"

#include <string.h>

#define STATEMENT_WORDS "if else for while do switch return break continue goto asm __asm__"
#define QUALIFIERS                                                                                 \
    "const volatile restrict __restrict static extern inline __inline __inline__ register "        \
    "constexpr constinit consteval thread_local _Thread_local __thread _Noreturn _Atomic typename"
#define TYPE_WORDS                                                                                 \
    "void char short int long float double signed unsigned bool _Bool _Complex __int128 auto"
#define ATTRIBUTES "__attribute__ __attribute alignas _Alignas asm __asm__"
#define TYPE_OF "typeof __typeof __typeof__ typeof_unqual decltype _Atomic _BitInt"
#define CLASS_KEYS "struct union enum"

bool is_plain_name(const struct token *token)
{
    return token->kind == TOKEN_WORD && !token_is(token - 1, ". -> ::");
}

bool names_variable(const struct items *items, const struct token *token)
{
    return is_plain_name(token) && g_hash_table_contains(items->variables, token_text(token));
}

bool item_is_expression(const struct item *item)
{
    return (item->kind == ITEM_STATEMENT || item->may_be_expression) &&
           !token_is(item->first, STATEMENT_WORDS " throw try catch { ; . , ) =") &&
           !(token_is(item->first + 1, "(") && token_is(item->first[1].next, "{"));
}

static bool is_cpp_word(const struct items *items, const struct token *token, const char *choices)
{
    return items->is_cpp && token_is(token, choices);
}

static bool is_class_key(const struct items *items, const struct token *token)
{
    return token_is(token, CLASS_KEYS) || is_cpp_word(items, token, "class");
}

static const struct token *skip_attributes(const struct token *at)
{
    for (;;)
        if (token_is(at, "[") && token_is(at + 1, "["))
            at = at->next;
        else if (token_is(at, ATTRIBUTES) && token_is(at + 1, "("))
            at = at[1].next;
        else if (token_is(at, "__extension__"))
            at++;
        else
            return at;
}

/* Stays where it is unless that is a template's `<`. */
static const struct token *skip_angles(const struct items *items, const struct token *at)
{
    if (!is_cpp_word(items, at, "<") || names_variable(items, at - 1))
        return at;
    int depth = 0;
    for (const struct token *token = at; token->kind && !token_is(token, "; ) ] }");
         token = token->next) {
        depth += token_is(token, "<") - token_is(token, ">");
        if (depth == 0)
            return token + 1;
    }
    return at;
}

/* Such as `size_t` or `std::map<int, int>::iterator`. */
static const struct token *skip_name(const struct items *items, const struct token *at)
{
    if (at->kind == TOKEN_WORD)
        at = skip_angles(items, at + 1);
    while (token_is(at, "::")) {
        at += token_is(at + 1, "~") ? 2 : 1;
        at = at->kind == TOKEN_WORD ? skip_angles(items, at + 1) : at;
    }
    return at;
}

static const struct token *skip_class(const struct items *items, const struct token *at)
{
    while (is_class_key(items, at))
        at++;
    at = skip_name(items, skip_attributes(at));
    if (token_is(at, ": final"))
        while (at->kind && !token_is(at, "{ ;"))
            at = at->next;
    return token_is(at, "{") ? at->next : at;
}

static bool mentions_variable(const struct items *items, const struct token *bracket)
{
    for (const struct token *token = bracket; token < bracket->next; token++)
        if (names_variable(items, token))
            return true;
    return false;
}

/* As in `LIST_HEAD(list, entry) head`. */
static bool is_type_macro(const struct items *items, const struct token *at)
{
    if (!token_is(at + 1, "(") || mentions_variable(items, at + 1))
        return false;
    const struct token *after = at[1].next;
    return after->kind == TOKEN_WORD && after->line == after[-1].line &&
           !names_variable(items, after) &&
           !token_is(after, TYPE_WORDS " " QUALIFIERS " " CLASS_KEYS " noexcept");
}

/* Returns where the first declarator would be. Sets `sure` if a keyword shows a declaration. */
static const struct token *skip_specifiers(const struct items *items, const struct token *at,
                                           bool *sure)
{
    for (bool has_type = false;;) {
        at = skip_attributes(at);
        bool is_keyword = true;
        bool is_type = true;
        if (token_is(at, TYPE_OF) && token_is(at + 1, "(")) {
            at = token_is(at[1].next, "::") ? skip_name(items, at[1].next) : at[1].next;
        } else if (token_is(at, QUALIFIERS " " TYPE_WORDS)) {
            is_type = token_is(at++, TYPE_WORDS);
        } else if (is_class_key(items, at)) {
            at = skip_class(items, at);
        } else if (at->kind == TOKEN_WORD || token_is(at, "::")) {
            const struct token *after =
                !has_type && is_type_macro(items, at) ? at[1].next : skip_name(items, at);
            /* A second name is the declarator's, or a macro's as in `double complex z`. */
            bool goes_on = skip_attributes(after)->kind == TOKEN_WORD || token_is(after, "*");
            if (has_type && (!goes_on || token_is(after - 1, "operator")))
                return at;
            is_keyword = false;
            at = after;
        } else {
            return at;
        }
        has_type |= is_type;
        *sure |= is_keyword;
    }
}

static bool starts_declarator(const struct token *at)
{
    return at->kind == TOKEN_WORD || token_is(at, "* & &&") ||
           (token_is(at, "(") && token_is(at + 1, "* &") && token_is(at->next, "( ["));
}

static bool is_defined_later(const struct token *name)
{
    for (const struct token *at = name + 1; at->kind; at = at->next)
        if (token_is(at + 1, "(") && token_is(at[1].next, "{ noexcept") &&
            token_text(at) == token_text(name))
            return true;
    return false;
}

/* Whether the bracket after a name in C++ is a function's, and not a variable's arguments. */
static bool holds_parameters(const struct items *items, const struct token *bracket)
{
    const struct token *first = bracket + 1;
    if (token_is(first, ")") || (bracket->next->kind && !token_is(bracket->next, "; ,")))
        return true;
    if (first->kind != TOKEN_WORD || names_variable(items, first) || token_is(first, "new sizeof"))
        return false;
    bool sure = false;
    const struct token *after = skip_specifiers(items, first, &sure);
    while (token_is(after, "* & &&") && token_is(after + 1, "* , )"))
        after++, sure = true;
    if (sure || !token_is(after, ", )"))
        return sure ? !token_is(after, "( {") : after->kind == TOKEN_WORD;
    /* A name alone may be a type or a value, but few write `int count(LIMIT);`. */
    return token_is(bracket - 2, TYPE_WORDS) || is_defined_later(bracket - 1);
}

/* False where it declares no new variable. */
static bool read_declarator(const struct items *items, const struct token *at,
                            struct declarator *found)
{
    found->first = at;
    while (token_is(at = skip_attributes(at), "* & && ( " QUALIFIERS))
        at++;
    found->name = at;
    if ((at->kind != TOKEN_WORD && !is_cpp_word(items, at, "[")) || token_is(at + 1, ":: <") ||
        is_cpp_word(items, at, "operator"))
        return false;
    bool has_arguments = token_is(at + 1, "(");
    if (has_arguments && (!items->is_cpp || holds_parameters(items, at + 1)))
        return false;
    for (at = found->first; at->kind && !token_is(at, "= { , ;");)
        at = at->next;
    found->value = has_arguments ? found->name + 1 : at;
    while (at->kind && !token_is(at, ", ;"))
        at = at->kind == TOKEN_WORD ? skip_name(items, at) : at->next;
    found->end = at;
    return true;
}

static void add_variable(struct items *items, struct item *item, struct declarator declarator)
{
    g_array_append_val(item->declarators, declarator);
    for (const struct token *name = declarator.name; name < declarator.name->next; name++)
        if (name->kind == TOKEN_WORD)
            g_hash_table_add(items->variables, (char *)token_text(name));
}

/* A function or a namespace ends with its brace, but a class or an initializer goes on. */
static const struct token *end_of_definition(const struct items *items, const struct token *at)
{
    bool goes_on = false;
    bool initializes_members = false;
    for (; at->kind && !token_is(at, ";"); at = at->next) {
        while (at->kind == TOKEN_WORD && skip_angles(items, at + 1) != at + 1)
            at = skip_angles(items, at + 1);
        while (is_class_key(items, at))
            at = skip_class(items, at);
        if (token_is(at, ";"))
            break;
        goes_on |= token_is(at, "=") && !token_is(at - 1, "operator >") && !token_is(at + 1, "(");
        initializes_members |= token_is(at, ":");
        if (token_is(at, "{") && !goes_on && !(initializes_members && token_is(at->next, ", {")))
            return token_is(at->next, ";") ? at->next + 1 : at->next;
    }
    return at->next;
}

/* What follows a block, such as `else`, is taken for a statement of its own. */
static const struct token *end_of_statement(const struct token *at)
{
    bool may_have_block = token_is(at, STATEMENT_WORDS " try catch {");
    for (; at->kind && !token_is(at, ";"); at = at->next)
        if (token_is(at, "{") &&
            (may_have_block || at->next->kind == TOKEN_WORD || at->next->kind == TOKEN_DIRECTIVE))
            break;
    return at->next;
}

/* As in `TAILQ_HEAD(list, entry);`, and unlike `TAILQ_INIT(&head);`. */
static bool is_defining_macro(const struct items *items, const struct token *at)
{
    if (strspn(at->start, G_CSET_A_2_Z G_CSET_DIGITS "_") < at->length || !token_is(at + 1, "(") ||
        mentions_variable(items, at + 1))
        return false;
    const struct token *argument = at + 2;
    while (argument->kind == TOKEN_WORD || token_is(argument, ", *"))
        argument++;
    return argument > at + 2 && token_is(argument, ")") && !names_variable(items, argument + 1);
}

/* Of what starts like a call, but is none. NULL for a statement. */
static const struct token *end_of_untyped(const struct items *items, const struct token *first,
                                          const struct token *bracket)
{
    if (!token_is(bracket, "("))
        return token_is(bracket - 1, "operator") ? end_of_definition(items, first) : NULL;
    const struct token *after = bracket->next;
    bool is_member = bracket > first + 1;
    /* A macro with a block that uses the variables is a loop, such as `FOR_EACH(item, list)`. */
    bool is_loop =
        !is_member && (mentions_variable(items, bracket) || mentions_variable(items, after));
    if (token_is(after, "{ : noexcept") || (is_member && token_is(after + 1, "default")))
        return is_loop ? NULL : end_of_definition(items, first);
    return is_defining_macro(items, first) ? after + token_is(after, ";") : NULL;
}

static void read_declaration(struct items *items, struct item *item, const struct token *at)
{
    bool is_external = false;
    for (const struct token *token = item->first; token < at; token = token->next)
        is_external |= token_is(token, "extern typedef");
    struct declarator declarator;
    while (!is_external && read_declarator(items, at, &declarator)) {
        add_variable(items, item, declarator);
        at = declarator.end->next;
        if (!token_is(declarator.end, ",")) {
            item->end = at;
            break;
        }
    }
    item->kind = item->declarators->len > 0 ? ITEM_VARIABLES : ITEM_DEFINITION;
    item->end = item->end ? item->end : end_of_definition(items, item->first);
}

static bool is_initialized(const struct item *item)
{
    return item->declarators->len > 0 &&
           token_is(g_array_index(item->declarators, struct declarator, 0).value, "= {");
}

static struct item read_item(struct items *items, const struct token *first)
{
    struct item item = {.kind = ITEM_DEFINITION,
                        .first = first,
                        .declarators = g_array_new(FALSE, FALSE, sizeof(struct declarator))};
    const struct token *word = skip_attributes(first);
    if (first->kind == TOKEN_DIRECTIVE) {
        item.end = first + 1;
    } else if (token_is(word, "typedef extern static_assert _Static_assert") ||
               is_cpp_word(items, word, "using namespace template") ||
               is_cpp_word(items, word + 1, "namespace")) {
        item.end = end_of_definition(items, first);
    } else if ((word->kind == TOKEN_WORD || token_is(word, "::")) &&
               !token_is(first, STATEMENT_WORDS) && !names_variable(items, word) &&
               !is_cpp_word(items, word, "try catch throw new delete")) {
        bool sure = false;
        const struct token *after = skip_specifiers(items, first, &sure);
        if (sure || starts_declarator(after))
            read_declaration(items, &item, after);
        else
            item.end = end_of_untyped(items, first, after);
        item.may_be_expression = !sure && after->kind != TOKEN_WORD && !is_initialized(&item);
    }
    if (!item.end) {
        item.kind = ITEM_STATEMENT;
        item.end = end_of_statement(first);
    }
    return item;
}

static void item_clear(void *item)
{
    g_array_unref(((struct item *)item)->declarators);
}

struct items *items_read(const char *text, bool is_cpp, GHashTable *known)
{
    struct items *items = g_new0(struct items, 1);
    *items =
        (struct items){is_cpp, tokens_read(text), g_array_new(FALSE, FALSE, sizeof(struct item)),
                       g_hash_table_new(NULL, NULL)};
    g_array_set_clear_func(items->all, item_clear);
    g_autoptr(GList) names = g_hash_table_get_keys(known);
    for (GList *name = names; name; name = name->next)
        g_hash_table_add(items->variables, name->data);
    for (const struct token *at = &g_array_index(items->tokens, struct token, 1); at->kind;) {
        struct item item = read_item(items, at);
        g_array_append_val(items->all, item);
        at = item.end;
    }
    return items;
}

void items_free(struct items *items)
{
    g_array_unref(items->tokens);
    g_array_unref(items->all);
    g_hash_table_unref(items->variables);
    g_free(items);
}
