#include "stack/bash/text.h"

#include <string.h>

GPtrArray *script_lines(const char *text)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    while (*text) {
        size_t length = strcspn(text, "\n");
        g_ptr_array_add(lines, g_strndup(text, length));
        text += length + (text[length] != '\0');
    }
    return lines;
}

static const char *line_at(const GPtrArray *lines, unsigned line)
{
    return line >= 1 && line <= lines->len ? lines->pdata[line - 1] : "";
}

/* The name that the line begins to define, outside any quotes or substitution; or NULL. */
static char *defined_in(const char *line)
{
    static GRegex *definition;
    if (!definition)
        definition =
            g_regex_new("^[ \t]*(?:[^\"'`(]*(?:[;&|{]|\\b(?:then|else|do)\\b)[ \t]*)?\?"
                        "(?|function[ \t]+([^\\s(){]+)|([^\\s\"'`$=;&|(){]+)[ \t]*\\( *\\))",
                        G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(definition, line, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

/* Of a function with another one inside it, bash keeps the inner one's line. */
bool lines_define(const GPtrArray *lines, unsigned line, const char *function)
{
    g_autofree char *there = defined_in(line_at(lines, line));
    size_t indent = strspn(line_at(lines, line), " \t");
    if (!there || g_str_equal(there, function))
        return there;
    while (--line > 0) {
        const char *text = line_at(lines, line);
        g_autofree char *name = strstr(text, function) ? defined_in(text) : NULL;
        if (g_strcmp0(name, function) == 0)
            return strspn(text, " \t") < indent;
    }
    return false;
}

/* With those that a backslash joins to it. */
static char *whole_line(const GPtrArray *lines, unsigned line)
{
    while (g_str_has_suffix(line_at(lines, line - 1), "\\"))
        line--;
    GString *whole = g_string_new(line_at(lines, line));
    while (g_str_has_suffix(line_at(lines, line), "\\"))
        g_string_append(g_string_truncate(whole, whole->len - 1), line_at(lines, ++line));
    return g_string_free(whole, FALSE);
}

/* Returns the text after them, or NULL. The parser has rewritten what stands in $(...) and $'...',
 * so the comparison ends there, as it does where a word goes on in another line. */
static const char *after_words(const char *text, char *const *words)
{
    const char *stops = strstr(text, "$'") ? "(`\n\\'" : "(`\n\\";
    for (; text && *words; words++) {
        size_t length = strcspn(*words, stops);
        g_autofree char *start = g_strndup(*words, length);
        text = strstr(text, start);
        if (text && (*words)[length])
            return text;
        text = text ? text + length : NULL;
    }
    return text;
}

static bool goes_on_in_next_line(const char *text)
{
    int depth = 0;
    unsigned singles = 0, doubles = 0, backticks = 0;
    for (; *text; text++) {
        depth += (*text == '(') - (*text == ')');
        singles += *text == '\'';
        doubles += *text == '"';
        backticks += *text == '`';
    }
    return depth > 0 || singles % 2 || doubles % 2 || backticks % 2;
}

/* A command's line is the one where its first or second word ends. */
bool lines_have_command(const GPtrArray *lines, unsigned line, char *const *words)
{
    enum { LONGEST_WORD = 1000 }; /* in lines */
    g_autofree char *text = whole_line(lines, line);
    if (after_words(text, words))
        return true;
    for (unsigned up = 1; strpbrk(text, ")'\"`}") && up < MIN(line, LONGEST_WORD); up++) {
        const char *earlier = line_at(lines, line - up);
        g_autofree char *joined =
            g_str_has_suffix(earlier, "\\") ? whole_line(lines, line - up) : NULL;
        const char *rest = after_words(joined ? joined : earlier, words);
        if (rest && goes_on_in_next_line(rest))
            return true;
    }
    return false;
}

bool lines_have_any(const GPtrArray *lines, unsigned line, const char *const *texts)
{
    g_autofree char *text = whole_line(lines, line);
    while (*texts && !strstr(text, *texts))
        texts++;
    return *texts != NULL;
}
