#include "machine/secret_syntax.h"

#include <string.h>

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_."
#define BLANKS " \t\r\n"
#define QUOTES "\"'`"

enum { LONGEST_NAME = 100 };

/* From the least sure on: `tokens` may be a count, a `key` that of a sort or a map, and a `token`
 * that of a parser. */
enum meaning { SAYS_NOTHING, SAYS_SEVERAL, SAYS_KEY, SAYS_TOKEN, SAYS_SECRET };

static bool matches(GRegex **compiled, const char *pattern, const char *text, GMatchInfo **match)
{
    if (!*compiled)
        *compiled = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_ANCHORED, 0, NULL);
    enum { FARTHEST = 256 }; /* so that a long text isn't measured for each of its names */
    return g_regex_match_full(*compiled, text, (gssize)strnlen(text, FARTHEST), 0, 0, match, NULL);
}

/* The length of the match, or 0. */
static size_t match_length(GRegex **compiled, const char *pattern, const char *text)
{
    g_autoptr(GMatchInfo) match = NULL;
    int end = 0;
    if (matches(compiled, pattern, text, &match))
        g_match_info_fetch_pos(match, 0, NULL, &end);
    return (size_t)end;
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
    static GRegex *other, *secret, *token, *key, *several;
    char plain[2 * LONGEST_NAME + 1];
    if (length > LONGEST_NAME)
        return SAYS_NOTHING;
    plain_name(name, length, plain);
    if (!strstr(plain, "pass") && !strstr(plain, "token") && !strstr(plain, "secret") &&
        !strstr(plain, "key") && !strstr(plain, "-pwd") && !strstr(plain, "authorization"))
        return SAYS_NOTHING;
    /* --no-password takes no value, and that of --token-file only says where the token is. */
    if (matches(&other, "no-|.*-(file|path|dir|stdin|fd)$", plain, NULL))
        return SAYS_NOTHING;
    if (matches(&secret,
                ".*((password|passwd|passphrase|secret)(-|$)|((^|-)pass|-pwd|passwords|"
                "(api|access|secret|private|auth|signing|encryption)-?keys?|authorization)$)",
                plain, NULL))
        return SAYS_SECRET;
    if (matches(&token, ".*token(-|$)", plain, NULL))
        return SAYS_TOKEN;
    if (matches(&key, "(.*-)?key$", plain, NULL))
        return SAYS_KEY;
    return matches(&several, "(.*-)?(key|token|secret)s$", plain, NULL) ? SAYS_SEVERAL
                                                                        : SAYS_NOTHING;
}

bool secret_variable_name(const char *name)
{
    return meaning_of(name, strlen(name)) != SAYS_NOTHING;
}

bool secret_is_plain_word(const char *value)
{
    static GRegex *word;
    return matches(&word, "[a-z_]{1,12}$", value, NULL);
}

size_t secret_scheme_length(const char *value)
{
    static GRegex *scheme;
    return match_length(&scheme, "(?i)(bearer|basic|token|apikey|negotiate) ++(?![${])", value);
}

/* A variable's name stands in for a secret, and `sort --key=2,2n` has none. What may well be no
 * secret, as after --sort-key or --max-token, is hidden in its place alone. */
static void add_value(GArray *spans, const char *text, const char *value, const char *end,
                      enum meaning meaning)
{
    static GRegex *reference, *field, *count;
    g_autofree char *copy = g_strndup(value, (gsize)(end - value));
    bool is_count = matches(&count, "\\d{1,7}$", copy, NULL);
    if (!*copy || (meaning == SAYS_SEVERAL && is_count) ||
        matches(&reference, "\\$[A-Z_][A-Z_0-9]*$|\\$\\{\\w+\\}$|\\{\\{\\w+\\}\\}$|\\$\\(", copy,
                NULL) ||
        (meaning <= SAYS_KEY &&
         matches(&field, "\\d\\d?[a-zA-Z]{0,2}([.,]\\d\\d?[a-zA-Z]{0,2})*$", copy, NULL)))
        return;
    bool is_doubtful =
        (meaning <= SAYS_TOKEN && is_count) || (meaning <= SAYS_KEY && secret_is_plain_word(copy));
    struct secret_span span = {(size_t)(value - text), (size_t)(end - text), 0};
    span.core = is_doubtful ? span.end : span.start + secret_scheme_length(copy);
    g_array_append_val(spans, span);
}

/* `slashes` is at "://", or at the ":/" that is left of it in a path. Returns where to read on. */
static const char *read_credentials(GArray *spans, const char *text, const char *slashes)
{
    const char *start = slashes + (slashes[2] == '/' ? 3 : 2);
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
    bool is_token = slashes - text >= 5 && g_str_has_prefix(slashes - 5, "https");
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

/* One of `stops` ends it even where more follows. */
static const char *end_of_bare(const char *value, const char *stops)
{
    const char *at = value;
    while (*at && !strchr(BLANKS QUOTES, *at) && !strchr(stops, *at) &&
           !(strchr(";&|)", *at) && (!at[1] || strchr(BLANKS QUOTES "&|", at[1]))))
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

/* Of the type in a declaration with a text: `: &str`, ` string` or `[]`. */
static size_t type_length(const char *text)
{
    static GRegex *type;
    return match_length(&type,
                        "(\\[\\w*\\]|\\??: *(&('\\w+ )?|\\[\\w*\\]|\\*|const |[\\w.:?]| ?\\| ?|"
                        "\\[[^]=]*\\]|<[^=]*>)++| +[\\w.*\\[\\]]+(?= ))(?= *= *[bru]?\\\\?[\"'`])",
                        text);
}

/* What stands between a name and its value. */
struct joint {
    char closing; /* the name's quote, or 0 */
    char sign;    /* one of = : , or a blank */
    bool is_spaced;
    char opening[sizeof "'\\''"]; /* the value's quote */
    const char *value;
};

static bool read_joint(const char *text, struct joint *joint)
{
    static GRegex *pattern;
    g_autoptr(GMatchInfo) match = NULL;
    if (!matches(&pattern,
                 "(?<closing>\\\\?[\"']\\]?)?(?<sign> *(:=|=>|=(?!=)|:(?!:)|,) *|[ \t]+)"
                 "([bru](?=[\"']))?(?<opening>'\\\\''|\\\\?[\"'`])?",
                 text, &match))
        return false;
    g_autofree char *whole = g_match_info_fetch(match, 0);
    g_autofree char *closing = g_match_info_fetch_named(match, "closing");
    g_autofree char *sign = g_match_info_fetch_named(match, "sign");
    g_autofree char *opening = g_match_info_fetch_named(match, "opening");
    *joint = (struct joint){.closing = *(closing ? closing : ""),
                            .sign = *(strchr(sign, '=') ? "=" : sign + strspn(sign, " \t")),
                            .is_spaced = strchr(sign, ' '),
                            .value = text + strlen(whole)};
    g_strlcpy(joint->opening, opening ? opening : "", sizeof joint->opening);
    return true;
}

/* Tells `password: x` and `password = x` from a sentence or a statement: the pair has a line or a
 * string to itself, or the value has a digit. */
static bool is_setting(const char *text, const char *name, const char *value, const char *last)
{
    static GRegex *expression, *with_digit;
    g_autofree char *copy = g_strndup(value, (gsize)(last - value));
    const char *before = name;
    while (before > text && strchr(" \t", before[-1]))
        before--;
    if ((name > text && name[-1] == '/') ||
        matches(&expression, "[\\w.:]*[(\\[{]|(?i)(null|none|true|false)$", copy, NULL))
        return false;
    return matches(&with_digit, "(?=.{4}).*\\d", copy, NULL) ||
           ((before == text || strchr("\n" QUOTES, before[-1])) && strchr("\r\n,}" QUOTES, *last));
}

/* Reads what follows a name. Returns where to read on. */
static const char *read_value(const struct scan *scan, const char *name, const char *end,
                              enum meaning meaning)
{
    static GRegex *number, *generated;
    size_t length = (size_t)(end - name);
    bool is_option = *name == '-', is_variable = strcspn(name, G_CSET_a_2_z) >= length;
    struct joint joint;
    if (!read_joint(end + (is_option ? 0 : type_length(end)), &joint))
        return end;
    const char *value = joint.value;
    bool is_closed = joint.closing, is_quoted = *joint.opening;
    bool is_in_query = name > scan->text && strchr("?&", name[-1]);
    bool is_header = !is_option && !is_closed && !is_quoted && joint.sign == ':' &&
                     (memchr(name, '-', length) || !g_ascii_strncasecmp(name, "authoriz", 8));
    bool is_expression =
        scan->is_code && !is_quoted && (!scan->quote || joint.closing == scan->quote);
    bool is_number = meaning == SAYS_SECRET && matches(&number, "\\d{4,}(?![\\w.])", value, NULL);
    if ((is_expression && !is_number) || (is_quoted && !is_closed && *joint.opening == scan->quote))
        return end;
    const char *stops = is_in_query ? ";&|)" : is_closed || is_expression ? ",;)}" : "";
    const char *last = is_quoted   ? end_of_quoted(value, joint.opening)
                       : is_header ? value + strcspn(value, QUOTES "\\\r\n")
                                   : end_of_bare(value, stops);
    bool is_pair = joint.sign == '='   ? is_quoted || !joint.is_spaced
                   : joint.sign == ':' ? is_header || (is_quoted && (is_closed || scan->is_code))
                   : joint.sign == ',' ? is_closed && is_quoted && (is_option || is_variable)
                                       : is_option;
    bool is_loose_pair = (joint.sign == '=' || joint.sign == ':') && meaning >= SAYS_TOKEN &&
                         (joint.is_spaced || is_closed) &&
                         is_setting(scan->text, name, value, last);
    /* As in key=len and sort_key="name", but not in stripe_key="sk_4eC39HqLyjWDarjt". */
    bool is_lookup_key =
        meaning <= SAYS_KEY && !is_option && !is_variable && !is_in_query && !is_header &&
        (is_quoted ? !matches(&generated, "[^\"'`]*(?=[a-zA-Z]*\\d)[a-zA-Z\\d]{16}", value, NULL)
                   : strcspn(name, "-_.K") >= length);
    if (!(is_pair || is_loose_pair) || is_lookup_key ||
        (is_option && joint.sign != '=' && is_another_option(value, (size_t)(last - value))))
        return end;
    add_value(scan->spans, scan->text, value, last, meaning);
    return last;
}

/* Up to the password of curl's -u USER:PASSWORD, or 0. With a number, as for docker, it's a group.
 */
static size_t user_option_length(const char *text)
{
    static GRegex *option;
    return match_length(&option, "(-[uU]|--(proxy-)?user\\b)[\"' =,]*+(?!\\d+:)[\\w.@$-]*:(?![/:])",
                        text);
}

/* Reads the password after a user's name, of an option or of Go's USER:PASSWORD@tcp(HOST). Returns
 * where to read on. */
static const char *read_login(const struct scan *scan, const char *name, const char *end)
{
    static GRegex *dsn;
    size_t option = *name == '-' ? user_option_length(name) : 0;
    size_t in_dsn =
        *end == ':' ? match_length(&dsn, ":(?!//)[^\\s\"'`]+(?=@(tcp[46]?|unix)\\(|@/)", end) : 0;
    if (!option && !in_dsn)
        return end;
    const char *value = option ? name + option : end + 1;
    const char *last = option ? end_of_bare(value, "") : end + in_dsn;
    add_value(scan->spans, scan->text, value, last, SAYS_SECRET);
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
        if (strncmp(at, ":/", 2) == 0) {
            next = read_credentials(scan.spans, text, at);
        } else if (g_ascii_isalnum(*at) || *at == '-' || *at == '_') {
            next = at + strspn(at, NAME_CHARACTERS);
            enum meaning meaning =
                *next && *next != '/' ? meaning_of(at, (size_t)(next - at)) : SAYS_NOTHING;
            const char *end = next;
            next = meaning ? read_value(&scan, at, end, meaning) : end;
            next = next == end ? read_login(&scan, at, end) : next;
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
    g_autofree char *both = follows_option ? g_strconcat(previous, " ", word, NULL) : NULL;
    size_t login = both ? user_option_length(both) : 0;
    if (login && login > strlen(previous)) {
        meaning = SAYS_SECRET;
        value += login - strlen(previous) - 1;
    }
    if (!meaning && word[length] == '=' && !(is_script(previous) && strpbrk(word, BLANKS))) {
        meaning = meaning_of(word, length);
        value += length + 1;
        if (meaning <= SAYS_KEY && *word == 'k')
            meaning = SAYS_NOTHING;
    }
    if (!meaning)
        return secret_spans_in_text(word, false);
    GArray *spans = g_array_new(FALSE, FALSE, sizeof(struct secret_span));
    add_value(spans, word, value, value + strlen(value), meaning);
    return spans;
}
