#include "machine/secret_syntax.h"

#include <string.h>

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_."
#define BLANKS " \t\r\n"
#define QUOTES "\"'`"

enum { LONGEST_NAME = 100 };

/* A lone `key` is as often that of a sort or a map. */
enum meaning { SAYS_NOTHING, SAYS_KEY, SAYS_SECRET };

static bool matches(GRegex **compiled, const char *pattern, const char *text, GMatchInfo **match)
{
    if (!*compiled)
        *compiled = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_ANCHORED, 0, NULL);
    enum { FARTHEST = 256 }; /* so that a long text isn't measured for each of its names */
    return g_regex_match_full(*compiled, text, (gssize)strnlen(text, FARTHEST), 0, 0, match, NULL);
}

/* "--apiKey2" gives "api-key". */
static void plain_name(const char *name, size_t length, char *plain)
{
    char *end = plain;
    for (size_t i = 0; i < length; i++) {
        if (!g_ascii_isalpha(name[i]))
            continue;
        if (end > plain && (!g_ascii_isalpha(name[i - 1]) ||
                            (g_ascii_islower(name[i - 1]) && g_ascii_isupper(name[i]))))
            *end++ = '-';
        *end++ = g_ascii_tolower(name[i]);
    }
    *end = '\0';
}

static enum meaning meaning_of(const char *name, size_t length)
{
    static GRegex *secret;
    char plain[2 * LONGEST_NAME + 1];
    if (length > LONGEST_NAME)
        return SAYS_NOTHING;
    plain_name(name, length, plain);
    if (!strstr(plain, "pass") && !strstr(plain, "token") && !strstr(plain, "secret") &&
        !strstr(plain, "key") && !strstr(plain, "-pwd") && !strstr(plain, "authorization"))
        return SAYS_NOTHING;
    if (g_str_equal(plain, "key"))
        return SAYS_KEY;
    /* --no-password takes no value, and that of --token-file only says where the token is. */
    return matches(&secret,
                   "(?!no-|.*-(file|path|dir|stdin|fd)$).*("
                   "(password|passwd|passphrase|token|secret)(-|$)|"
                   "((^|-)pass|-pwd|(-|api|access|secret|private|auth)key|authorization)$)",
                   plain, NULL)
               ? SAYS_SECRET
               : SAYS_NOTHING;
}

bool secret_variable_name(const char *name)
{
    return meaning_of(name, strlen(name)) != SAYS_NOTHING;
}

/* A variable's name stands in for a secret, and `sort --key=2,2n` has none. */
static void add_value(GArray *spans, const char *text, const char *value, const char *end,
                      enum meaning meaning)
{
    static GRegex *reference, *field;
    g_autofree char *copy = g_strndup(value, (gsize)(end - value));
    if (!*copy ||
        matches(&reference, "\\$[A-Z_][A-Z_0-9]*$|\\$\\{\\w+\\}$|\\{\\{\\w+\\}\\}$|\\$\\(", copy,
                NULL) ||
        (meaning == SAYS_KEY &&
         matches(&field, "\\d\\d?[a-zA-Z]{0,2}([.,]\\d\\d?[a-zA-Z]{0,2})*$", copy, NULL)))
        return;
    size_t start = (size_t)(value - text);
    struct secret_span span = {start, (size_t)(end - text), start};
    g_array_append_val(spans, span);
}

/* `start` follows "://". Returns where to read on. */
static const char *read_credentials(GArray *spans, const char *text, const char *start)
{
    const char *end = start + strcspn(start, BLANKS "/\"`");
    const char *colon = memchr(start, ':', (size_t)(end - start));
    const char *at = g_strrstr_len(start, end - start, "@");
    bool has_port = colon && colon + 1 + strspn(colon + 1, G_CSET_DIGITS) == end;
    if (!at && colon && !has_port && *start != '[' && *end == '/') { /* a password with a slash */
        const char *next = end + strcspn(end, BLANKS "\"`:@");
        at = *next == '@' ? next : NULL;
    }
    if (!at || at == start)
        return start;
    /* On the web, a user without a password is a token. */
    bool is_token = start - text >= 8 && g_str_has_prefix(start - 8, "https");
    const char *core = colon && colon < at ? colon + 1 : is_token ? start : at;
    struct secret_span span = {(size_t)(start - text), (size_t)(at - text), (size_t)(core - text)};
    g_array_append_val(spans, span);
    return at;
}

/* A text that was cut may lack the closing quote. */
static const char *end_of_quoted(const char *value, const char *quote)
{
    const char *at = value;
    while (*at && !g_str_has_prefix(at, quote))
        at += *at == '\\' && at[1] ? 2 : 1;
    while (g_str_equal(quote, "'") && g_str_has_prefix(at, "'\\''"))
        at += 4 + strcspn(at + 4, "'");
    return *at ? at : value + strcspn(value, "\n");
}

static const char *end_of_bare(const char *value, bool is_in_query)
{
    const char *at = value;
    while (*at && !strchr(BLANKS QUOTES, *at) &&
           !(strchr(";&|)", *at) && (is_in_query || !at[1] || strchr(BLANKS QUOTES "&|", at[1]))))
        at += *at == '\\' && at[1] && !strchr(QUOTES, at[1]) ? 2 : 1;
    return at - (at > value && at[-1] == '\\');
}

static bool is_another_option(const char *word, size_t length)
{
    return *word == '-' && (length <= 2 || word[1] == '-');
}

struct scan {
    GArray *spans;
    const char *text;
    bool is_code;
    char quote; /* that is open in the code */
};

/* Reads what follows a name. Returns where to read on. */
static const char *read_value(const struct scan *scan, const char *name, const char *end,
                              enum meaning meaning)
{
    static GRegex *joint;
    g_autoptr(GMatchInfo) match = NULL;
    if (!matches(&joint,
                 "(?<closing>\\\\?[\"']\\]?)?(?<sign> *(:=|=>|=(?!=)|:(?!:)|,) *|[ \t]+)"
                 "([bru](?=[\"']))?(?<opening>'\\\\''|\\\\?[\"'`])?",
                 end, &match))
        return end;
    g_autofree char *whole = g_match_info_fetch(match, 0);
    g_autofree char *closing = g_match_info_fetch_named(match, "closing");
    g_autofree char *sign = g_match_info_fetch_named(match, "sign");
    g_autofree char *opening = g_match_info_fetch_named(match, "opening");
    const char *value = end + strlen(whole);
    size_t length = (size_t)(end - name);
    bool is_closed = closing && *closing, is_quoted = opening && *opening;
    bool is_option = *name == '-', is_variable = strcspn(name, G_CSET_a_2_z) >= length;
    bool is_in_query = name > scan->text && strchr("?&", name[-1]);
    bool is_header = !is_option && !is_closed && !is_quoted && *sign == ':' &&
                     (memchr(name, '-', length) || !g_ascii_strncasecmp(name, "authoriz", 8));
    bool takes_value = strchr(sign, '=') ? is_quoted || !strchr(sign, ' ')
                       : strchr(sign, ':')
                           ? is_header || (is_quoted && (is_closed || scan->is_code))
                       : strchr(sign, ',') ? is_closed && is_quoted && (is_option || is_variable)
                                           : is_option;
    bool is_expression = scan->is_code && !is_quoted && (!scan->quote || is_closed);
    bool ends_string = is_quoted && !is_closed && *opening == scan->quote;
    if (!takes_value || is_expression || ends_string ||
        (meaning == SAYS_KEY && !is_option && !is_variable && !is_in_query))
        return end;
    const char *last = is_quoted   ? end_of_quoted(value, opening)
                       : is_header ? value + strcspn(value, QUOTES "\\\r\n")
                                   : end_of_bare(value, is_in_query);
    if (is_option && !strchr(sign, '=') && is_another_option(value, (size_t)(last - value)))
        return end;
    add_value(scan->spans, scan->text, value, last, meaning);
    return last;
}

char secret_quote_after(const char *text, const char *at, char open)
{
    if (*at == '\n' && open == '\'') /* it was an apostrophe, or a lifetime */
        return 0;
    if (!strchr(QUOTES, *at) || (at > text && at[-1] == '\\'))
        return open;
    if (open)
        return open == *at ? 0 : open;
    return *at;
}

GArray *secret_spans_in_text(const char *text, bool is_code)
{
    struct scan scan = {g_array_new(FALSE, FALSE, sizeof(struct secret_span)), text, is_code, 0};
    for (const char *at = text; *at;) {
        const char *next = at + 1;
        if (strncmp(at, "://", 3) == 0) {
            next = read_credentials(scan.spans, text, at + 3);
        } else if (g_ascii_isalnum(*at) || *at == '-' || *at == '_') {
            next = at + strspn(at, NAME_CHARACTERS);
            enum meaning meaning =
                *next && *next != '/' ? meaning_of(at, (size_t)(next - at)) : SAYS_NOTHING;
            next = meaning ? read_value(&scan, at, next, meaning) : next;
        }
        for (; is_code && at < next; at++)
            scan.quote = secret_quote_after(text, at, scan.quote);
        at = next;
    }
    return scan.spans;
}

/* As after sh -c, or bash -ec. */
static bool is_script(const char *previous)
{
    return previous && previous[0] == '-' && previous[1] != '-' && g_str_has_suffix(previous, "c");
}

GArray *secret_spans_in_word(const char *previous, const char *word)
{
    bool follows_option = previous && *previous == '-' &&
                          !previous[strspn(previous, NAME_CHARACTERS)] &&
                          !is_another_option(word, strlen(word));
    enum meaning meaning = follows_option ? meaning_of(previous, strlen(previous)) : SAYS_NOTHING;
    const char *value = word;
    size_t length = strspn(word, NAME_CHARACTERS);
    if (!meaning && word[length] == '=' && !(is_script(previous) && strpbrk(word, BLANKS))) {
        meaning = meaning_of(word, length);
        value += length + 1;
        if (meaning == SAYS_KEY && *word == 'k')
            meaning = SAYS_NOTHING;
    }
    if (!meaning)
        return secret_spans_in_text(word, false);
    GArray *spans = g_array_new(FALSE, FALSE, sizeof(struct secret_span));
    add_value(spans, word, value, value + strlen(value), meaning);
    return spans;
}
