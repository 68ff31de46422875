#include "guests/c/compile/c_tokens.h"

#include "base/intern.h"

#include <string.h>

/* The groups are in the order of enum token_kind. `>>` stays two, as it may close templates. */
#define COMMENT "//(?:\\\\\\n|.)*+|/\\*(?:[^*]++|\\*(?!/))*+\\*/"
#define QUOTED "\"(?:\\\\(?s:.)|[^\"\\\\\\n]++)*+\"|'(?:\\\\.|[^'\\\\\\n]++)++'"
#define PATTERN                                                                                    \
    COMMENT "|\\\\\\n"                                                                             \
            "|((?!(?:u8|[uUL])?R?[\"'])[A-Za-z_$\\x80-\\xff][\\w$\\x80-\\xff]*+)"                  \
            "|((?:u8|[uUL])?(?:R\"(?<tag>[^\\s()]{0,16})\\((?s:.*?)\\)\\k<tag>\"|" QUOTED ")\\w*+" \
            "|\\.?\\d(?:[eEpP][-+]|'?[\\w.])*+)"                                                   \
            "|(::|->|<<|&&|[-+*/%&|^!=<]=|[^\\s#])"                                                \
            "|(#(?:\\\\\\r?\\n|" COMMENT "|" QUOTED "|.)*+)"

static enum token_kind kind_of(const GMatchInfo *match)
{
    static const enum token_kind by_group[] = {TOKEN_END,     TOKEN_WORD, TOKEN_LITERAL,
                                               TOKEN_LITERAL, TOKEN_MARK, TOKEN_DIRECTIVE};
    return by_group[g_match_info_get_match_count(match) - 1];
}

/* A bracket that is never closed reaches to the end. */
static void pair_brackets(struct token *first, struct token *end)
{
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    for (struct token *token = first; token < end; token++) {
        token->next = token + 1;
        if (token_is(token, "( [ {")) {
            token->next = end;
            g_ptr_array_add(open, token);
        } else if (token_is(token, ") ] }") && open->len > 0) {
            ((struct token *)g_ptr_array_steal_index(open, open->len - 1))->next = token + 1;
        }
    }
    end[0].next = end;
    end[1].next = end;
}

GArray *tokens_read(const char *text)
{
    GArray *tokens = g_array_new(FALSE, FALSE, sizeof(struct token));
    struct token token = {.kind = TOKEN_END, .start = text, .line = 1};
    g_array_append_val(tokens, token);
    g_autoptr(GRegex) regex = g_regex_new(PATTERN, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (bool found = g_regex_match(regex, text, 0, &match); found;
         found = g_match_info_next(match, NULL)) {
        int start = 0;
        int end = 0;
        g_match_info_fetch_pos(match, 0, &start, &end);
        for (; token.start < text + start; token.start++) {
            token.line += *token.start == '\n';
            token.column = *token.start == '\n' ? 0 : token.column + 1;
        }
        token.length = (unsigned)(end - start);
        token.kind = kind_of(match);
        if (token.kind != TOKEN_END)
            g_array_append_val(tokens, token);
    }
    struct token end = {.kind = TOKEN_END, .start = strchr(text, '\0'), .line = token.line};
    g_array_append_vals(tokens, (struct token[]){end, end}, 2);
    struct token *all = &g_array_index(tokens, struct token, 0);
    pair_brackets(all, all + tokens->len - 2);
    return tokens;
}

bool token_is(const struct token *token, const char *choices)
{
    while (*choices) {
        size_t length = strcspn(choices, " ");
        if (length == token->length && memcmp(choices, token->start, length) == 0)
            return true;
        choices += length + (choices[length] == ' ');
    }
    return false;
}

const char *token_text(const struct token *token)
{
    g_autofree char *text = g_strndup(token->start, token->length);
    return intern(text);
}
