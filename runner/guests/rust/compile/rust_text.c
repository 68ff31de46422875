#include "guests/rust/compile/rust_text.h"

#include <string.h>

#define COMMENT "//.*|(?<nested>/\\*(?:(?&nested)|(?!\\*/)(?s:.))*+\\*/)"
#define RAW_STRING "\\b[bc]?r(?<marks>#*)\"(?s:.*?)\"\\k<marks>"
#define STRING "\"(?:\\\\(?s:.)|[^\"\\\\]++)*+\""
#define CHARACTER "'(?:\\\\.[^'\\n]*|[^'\\\\]|[\\x80-\\xff]++)'"

char *rust_outline(const char *text)
{
    char *outline = g_strdup(text);
    g_autoptr(GRegex) inert =
        g_regex_new(COMMENT "|" RAW_STRING "|" STRING "|" CHARACTER, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (bool found = g_regex_match(inert, text, 0, &match); found;
         found = g_match_info_next(match, NULL)) {
        int start = 0;
        int end = 0;
        g_match_info_fetch_pos(match, 0, &start, &end);
        memset(outline + start, text[start] == '/' ? ' ' : '"', (size_t)(end - start));
    }
    return g_strchomp(outline);
}

bool rust_is_balanced(const char *outline)
{
    g_autoptr(GString) awaited = g_string_new("");
    for (const char *at = strpbrk(outline, "()[]{}"); at; at = strpbrk(at + 1, "()[]{}")) {
        if (strchr("([{", *at))
            g_string_append_c(awaited, strchr("()[]{}", *at)[1]);
        else if (awaited->len > 0 && awaited->str[awaited->len - 1] == *at)
            g_string_truncate(awaited, awaited->len - 1);
        else
            return false;
    }
    return awaited->len == 0;
}

char *rust_hoist(char *setup)
{
    char *hoisted = g_strcanon(g_strdup(setup), "\n", ' ');
    g_autofree char *outline = rust_outline(setup);
    g_autoptr(GRegex) of_crate = g_regex_new(
        "#!\\[[^\\]]*]|#\\[macro_use\\b[^\\]]*]\\s*extern\\s+crate\\b[^;]*;", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (bool found = g_regex_match(of_crate, outline, 0, &match); found;
         found = g_match_info_next(match, NULL)) {
        int start = 0;
        int end = 0;
        g_match_info_fetch_pos(match, 0, &start, &end);
        for (int i = start; i < end; i++) {
            char blank = hoisted[i];
            hoisted[i] = setup[i];
            setup[i] = blank;
        }
    }
    g_strchomp(setup);
    return g_strchomp(hoisted);
}
