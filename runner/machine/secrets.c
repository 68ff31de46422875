#include "machine/secrets.h"

#include "machine/secret_syntax.h"

#include <limits.h>
#include <string.h>

/* A value of this length is no part of another word by chance, so it goes wherever it stands. */
enum { SHORTEST_UNMISTAKABLE = 8 };

struct secret {
    char *value, *mark;
    size_t length;
    bool is_plain_word;
    bool is_setting; /* a short word of a variable whose name doesn't say secret: MODE=test */
};

struct secrets {
    GArray *all;                /* struct secret */
    bool starts[UCHAR_MAX + 1]; /* the bytes that one of them may start with */
};

static void secret_clear(void *data)
{
    g_free(((struct secret *)data)->value);
    g_free(((struct secret *)data)->mark);
}

/* A report's texts are mended to be UTF-8, so the value is too. A truth value is no secret. */
static void add(struct secrets *secrets, const char *value, size_t length, const char *mark)
{
    if (length < SHORTEST_SECRET || (length == 4 && !g_ascii_strncasecmp(value, "true", length)) ||
        (length == 5 && !g_ascii_strncasecmp(value, "false", length)))
        return;
    struct secret secret = {.value = g_utf8_make_valid(value, (gssize)length),
                            .mark = g_strdup(mark)};
    secret.length = strlen(secret.value);
    secret.is_plain_word = secret_is_plain_word(secret.value);
    secret.is_setting = secret.is_plain_word && secret.length < SHORTEST_UNMISTAKABLE &&
                        *mark == '$' && !secret_variable_name(mark + 1);
    g_array_append_val(secrets->all, secret);
    secrets->starts[(guchar)*secret.value] = true;
    if (!g_ascii_isalnum(*value))
        secrets->starts['\\'] = secrets->starts['%'] = true;
}

struct secrets *secrets_new(const struct secrets *known)
{
    struct secrets *secrets = g_new0(struct secrets, 1);
    secrets->all = g_array_new(FALSE, FALSE, sizeof(struct secret));
    g_array_set_clear_func(secrets->all, secret_clear);
    for (guint i = 0; known && i < known->all->len; i++) {
        const struct secret *secret = &g_array_index(known->all, struct secret, i);
        add(secrets, secret->value, secret->length, secret->mark);
    }
    return secrets;
}

void secrets_free(struct secrets *secrets)
{
    g_array_unref(secrets->all);
    g_free(secrets);
}

bool secrets_are_empty(const struct secrets *secrets)
{
    return secrets->all->len == 0;
}

static bool has_value(const struct secrets *secrets, const char *value)
{
    for (guint i = 0; i < secrets->all->len; i++)
        if (g_str_equal(g_array_index(secrets->all, struct secret, i).value, value))
            return true;
    return false;
}

bool secrets_merge(struct secrets *secrets, const struct secrets *more,
                   const struct secrets *except, unsigned most)
{
    for (guint i = 0; i < more->all->len; i++) {
        const struct secret *secret = &g_array_index(more->all, struct secret, i);
        if (has_value(secrets, secret->value) || has_value(except, secret->value))
            continue;
        if (secrets->all->len >= most)
            return false;
        add(secrets, secret->value, secret->length, secret->mark);
    }
    return true;
}

/* Takes over the spans. */
static void add_spans(struct secrets *secrets, const char *text, GArray *spans)
{
    for (guint i = 0; i < spans->len; i++) {
        const struct secret_span *span = &g_array_index(spans, struct secret_span, i);
        if (span->start < span->core && span->core < span->end)
            add(secrets, text + span->start, span->end - span->start, SECRET_MARK);
        add(secrets, text + span->core, span->end - span->core, SECRET_MARK);
    }
    g_array_unref(spans);
}

/* A program may show one line of a value, a header's token, or the password of a URL. */
static void add_with_parts(struct secrets *secrets, const char *value, const char *mark)
{
    add(secrets, value, strlen(value), mark);
    size_t scheme = secret_scheme_length(value);
    if (scheme)
        add(secrets, value + scheme, strlen(value + scheme), mark);
    g_auto(GStrv) lines = g_strsplit_set(value, "\r\n", -1);
    for (char **line = lines; lines[0] && lines[1] && *line; line++)
        add(secrets, *line, strlen(*line), mark);
    add_spans(secrets, value, secret_spans_in_text(value, false));
}

void secrets_add_variables(struct secrets *secrets, char *const *assignments)
{
    for (; assignments && *assignments; assignments++) {
        const char *equals = strchr(*assignments, '=');
        g_autofree char *name =
            equals ? g_utf8_make_valid(*assignments, equals - *assignments) : NULL;
        if (!name || privacy_is_public(name))
            continue;
        g_autofree char *mark = g_strconcat("$", name, NULL);
        add_with_parts(secrets, equals + 1, mark);
    }
}

/* Nobody gave these to callcost, so only an unmistakable one counts, and its name isn't shown. */
void secrets_add_environment(struct secrets *secrets, char *const *environment)
{
    for (; environment && *environment; environment++) {
        g_auto(GStrv) sides = g_strsplit(*environment, "=", 2);
        if (sides[0] && sides[1] && strlen(sides[1]) >= SHORTEST_UNMISTAKABLE &&
            secret_variable_name(sides[0]))
            add_with_parts(secrets, sides[1], SECRET_MARK);
    }
}

void secrets_add_inherited(struct secrets *secrets)
{
    g_auto(GStrv) own = g_get_environ();
    secrets_add_environment(secrets, own);
}

void secrets_add_words(struct secrets *secrets, char *const *argv)
{
    for (size_t i = 0; argv && argv[i]; i++)
        add_spans(secrets, argv[i], secret_spans_in_word(i ? argv[i - 1] : NULL, argv[i]));
}

void secrets_add_code(struct secrets *secrets, const char *code)
{
    if (code)
        add_spans(secrets, code, secret_spans_in_text(code, true));
}

static bool has_digits(const char *text, size_t count, unsigned base, unsigned number)
{
    unsigned read = 0;
    for (size_t i = 0; i < count; i++) {
        if (!g_ascii_isxdigit(text[i]))
            return false;
        read = read * base + (unsigned)g_ascii_xdigit_value(text[i]);
    }
    return read == number;
}

/* The length of an escape at `text`, as of a shell, a language or a URL, that stands for the start
 * of *value, which then moves past that; or 0. */
static size_t read_escape(const char *text, const char **value)
{
    static const char controls[] = "\n\r\t", letters[] = "nrt";
    guchar byte = (guchar) * *value;
    const char *control = strchr(controls, byte);
    size_t length = 0;
    if (*text == '\\' && text[1] == 'u' && (byte < 0x80 || byte >= 0xc0) &&
        has_digits(text + 2, 4, 16, g_utf8_get_char(*value))) {
        *value = g_utf8_next_char(*value);
        return 6;
    }
    if (*text == '%' && has_digits(text + 1, 2, 16, byte))
        length = 3;
    else if (*text == '\\' && text[1] == (control ? letters[control - controls] : **value))
        length = 2;
    else if ((*text == '\\' && text[1] == 'x' && has_digits(text + 2, 2, 16, byte)) ||
             (*text == '\\' && has_digits(text + 1, 3, 8, byte)) ||
             (byte == '\'' && strncmp(text, "'\\''", 4) == 0))
        length = 4;
    *value += length > 0;
    return length;
}

/* How many bytes of the text spell the start of *value, which then moves past that. */
static size_t read_value(const char *text, const char **value)
{
    size_t length = strlen(*value);
    if (strncmp(text, *value, length) == 0) {
        *value += length;
        return length;
    }
    const char *at = text;
    while (**value) {
        size_t escape = g_ascii_isalnum(**value) ? 0 : read_escape(at, value);
        if (!escape && **value == '/' && *at != '/' && at > text && at[-1] == '/') {
            ++*value; /* a path is recorded without its empty parts */
            continue;
        }
        if (!escape && *at != **value)
            break;
        *value += !escape;
        at += MAX(escape, 1);
    }
    return (size_t)(at - text);
}

static bool is_cut_after(const char *end)
{
    return !*end || strchr("\r\n\"'", *end) || strncmp(end, "...", 3) == 0 ||
           strncmp(end, "…", strlen("…")) == 0;
}

static bool is_cut_before(const char *text, const char *at)
{
    return at == text || at[-1] == '\n' ||
           (at - text >= 3 && (strncmp(at - 3, "...", 3) == 0 || strncmp(at - 3, "…", 3) == 0));
}

/* The n of \n is no part of the word after it. */
static bool is_whole_word(const char *text, const char *at, size_t length)
{
    return !g_ascii_isalnum(at[length]) &&
           (at == text || !g_ascii_isalnum(at[-1]) || (at - text >= 2 && at[-2] == '\\'));
}

/* Whether a plain word is there by chance: in a longer word, as the name of an option, a variable
 * or a URL's scheme, or as a setting within a relative path. To hide it there would give it away.
 */
static bool is_coincidence(const struct secret *secret, const char *text, const char *at,
                           const char *end)
{
    const char *start = at;
    while (start > text && at - start < NAME_MAX &&
           (g_ascii_isalnum(start[-1]) || strchr("/._-", start[-1])))
        start--;
    bool goes_on = *end && strchr("/._-", *end) && g_ascii_isalnum(end[1]);
    return g_ascii_islower(*end) || *end == '=' || strncmp(end, "://", 3) == 0 ||
           strncmp(start, "--", 2) == 0 || (secret->is_setting && goes_on && *start != '/');
}

/* How many bytes from `at` on are the secret, or what a cut left of it. The start of a path is
 * another path, and no secret. */
static size_t match(const struct secret *secret, enum text_kind kind, const char *text,
                    const char *at, bool is_identifier)
{
    const char *rest = secret->value;
    size_t length = *at == *rest || *at == '\\' || *at == '%' ? read_value(at, &rest) : 0;
    if (!*rest && secret->is_plain_word && is_coincidence(secret, text, at, at + length))
        return 0;
    if (secret->length < SHORTEST_UNMISTAKABLE)
        return !*rest && !is_identifier && kind != TEXT_OWN && is_whole_word(text, at, length)
                   ? length
                   : 0;
    if (!*rest)
        return length;
    if (kind != TEXT_PROSE || *secret->value == '/')
        return 0;
    if (rest - secret->value >= SHORTEST_UNMISTAKABLE && is_cut_after(at + length))
        return length;
    for (size_t lost = 1; is_cut_before(text, at) && lost + SHORTEST_UNMISTAKABLE <= secret->length;
         lost++)
        if (strncmp(at, secret->value + lost, secret->length - lost) == 0)
            return secret->length - lost;
    return 0;
}

/* In one pass, the longest first, so that one value within another or within a mark does no harm.
 */
static char *hide_known(const struct secrets *secrets, enum text_kind kind, const char *text)
{
    GString *hidden = g_string_new(NULL);
    char quote = 0;
    for (const char *at = text; *at;) {
        bool may_start = secrets->starts[(guchar)*at] || is_cut_before(text, at);
        bool is_identifier = kind == TEXT_CODE && !quote && g_ascii_isalpha(*at);
        size_t longest = 0;
        const char *mark = NULL;
        for (guint i = 0; may_start && i < secrets->all->len; i++) {
            const struct secret *secret = &g_array_index(secrets->all, struct secret, i);
            size_t length = match(secret, kind, text, at, is_identifier);
            mark = length > longest ? secret->mark : mark;
            longest = MAX(longest, length);
        }
        g_string_append_len(hidden, mark ? mark : at, mark ? -1 : 1);
        if (!mark && kind == TEXT_CODE)
            quote = secret_quote_after(text, at, quote);
        at += MAX(longest, 1);
    }
    return g_string_free(hidden, FALSE);
}

/* Takes over the spans. */
static char *hide_spans(const char *text, GArray *spans)
{
    GString *hidden = g_string_new(NULL);
    size_t done = 0;
    for (guint i = 0; i < spans->len; i++) {
        const struct secret_span *span = &g_array_index(spans, struct secret_span, i);
        g_string_append_len(hidden, text + done, (gssize)(span->start - done));
        g_string_append(hidden, SECRET_MARK);
        done = span->end;
    }
    g_array_unref(spans);
    return g_string_free(g_string_append(hidden, text + done), FALSE);
}

char *secrets_hide(const struct secrets *secrets, enum text_kind kind, const char *text)
{
    if (kind == TEXT_SOURCE && !strstr(text, ":/"))
        return g_strdup(text);
    g_autofree char *rest = kind == TEXT_SOURCE ? g_strdup(text) : hide_known(secrets, kind, text);
    return hide_spans(rest, secret_spans_in_text(rest, kind == TEXT_CODE));
}

char **secrets_hide_words(const struct secrets *secrets, char *const *argv)
{
    char **hidden = g_new0(char *, g_strv_length((char **)argv) + 1);
    for (size_t i = 0; argv[i]; i++) {
        g_autofree char *rest = hide_known(secrets, TEXT_PATH, argv[i]);
        hidden[i] = hide_spans(rest, secret_spans_in_word(i ? argv[i - 1] : NULL, rest));
    }
    return hidden;
}
