#include "render/text.h"

#include <string.h>

enum { TAB_STOP = 4 };

bool character_acts(gunichar character)
{
    bool reorders = character == 0x061c || character == 0x200e || character == 0x200f ||
                    (character >= 0x202a && character <= 0x202e) ||
                    (character >= 0x2066 && character <= 0x2069);
    bool breaks = character == 0x2028 || character == 0x2029;
    bool banned_from_xml = character == 0xfffe || character == 0xffff;
    return g_unichar_iscntrl(character) || reorders || breaks || banned_from_xml;
}

static void spell_out(GString *out, gunichar character)
{
    if (character < 0x80)
        g_string_append_printf(out, "\\x%02x", character);
    else
        g_string_append_printf(out, character > 0xffff ? "\\U%08x" : "\\u%04x", character);
}

char *text_visible(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    GString *out = g_string_sized_new(strlen(valid));
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character == '\t')
            g_string_append_printf(out, "%*s", TAB_STOP, "");
        else if (character == '\n' || !character_acts(character))
            g_string_append_unichar(out, character);
        else if (character != '\r' || at[1] != '\n')
            spell_out(out, character);
    }
    return g_string_free(out, FALSE);
}

char *text_one_line(const char *text)
{
    return g_strdelimit(text_visible(text), "\n", ' ');
}

/* The signs that callcost itself writes. */
static const char *ascii_stand_in(gunichar character)
{
    static const char *const pairs[][2] = {{"·", "|"}, {"×", "x"}, {"→", "->"},
                                           {"µ", "u"}, {"█", "#"}, {"…", "..."}};
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        if (g_utf8_get_char(pairs[i][0]) == character)
            return pairs[i][1];
    return NULL;
}

char *text_ascii(const char *visible)
{
    GString *out = g_string_new(NULL);
    for (const char *at = visible; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character < 0x80)
            g_string_append_c(out, *at);
        else if (ascii_stand_in(character))
            g_string_append(out, ascii_stand_in(character));
        else
            spell_out(out, character);
    }
    return g_string_free(out, FALSE);
}

static unsigned width_at(const char *at)
{
    if ((unsigned char)*at < 0x80)
        return 1;
    gunichar character = g_utf8_get_char(at);
    return g_unichar_iszerowidth(character) ? 0 : 1 + (g_unichar_iswide(character) != 0);
}

unsigned text_width(const char *visible)
{
    unsigned widest = 0;
    unsigned width = 0;
    for (const char *at = visible; *at; at = g_utf8_next_char(at)) {
        width = *at == '\n' ? 0 : width + width_at(at);
        widest = MAX(widest, width);
    }
    return widest;
}

/* Where the line that begins at `start` ends or grows past `width`, after one character or more. */
static const char *reach(const char *start, unsigned width)
{
    const char *at = start;
    for (unsigned used = 0; *at && *at != '\n'; at = g_utf8_next_char(at)) {
        used += width_at(at);
        if (used > width && at > start)
            break;
    }
    return at;
}

enum gap { INSIDE_WORD, IN_EXPRESSION, BETWEEN_WORDS, BETWEEN_ITEMS };

/* What lies before `at`, two bytes or more into a text. Items are those of "7 read, 4 statx" and
 * "Linux 6.1 · glibc 2.36". */
static enum gap gap_before(const char *at)
{
    if (*at == ' ') {
        bool is_count = g_ascii_isdigit(at[1]) && at[1 + strspn(at + 1, "0123456789.,/")] != ')';
        bool ends_item = strncmp(at - 2, "·", 2) == 0 || strncmp(at - 2, " |", 2) == 0 ||
                         (strchr(",;", at[-1]) && is_count);
        return ends_item ? BETWEEN_ITEMS : BETWEEN_WORDS;
    }
    bool member = (*at == '.' && g_ascii_isalpha(at[1])) || strncmp(at, "()", 2) == 0;
    bool part = strchr("(/:,=", at[-1]) && !strchr(":)", *at) && !g_ascii_isdigit(*at);
    return member || part ? IN_EXPRESSION : INSIDE_WORD;
}

/* The space before the word that `end` cuts, if a line of its own holds that word; or `end`. */
static const char *before_word(const char *start, const char *end, unsigned width)
{
    const char *word = end;
    while (word > start && word[-1] != ' ')
        word--;
    if (word <= start + strspn(start, " "))
        return end;
    const char *limit = reach(word, width);
    bool fits = !*limit || *limit == '\n' || memchr(word, ' ', (size_t)(limit - word) + 1);
    return fits ? word - 1 : end;
}

static const char *best_break(const char *start, const char *end, unsigned width)
{
    const char *best = end;
    enum gap widest = INSIDE_WORD;
    for (const char *at = end; at > start + 1; at--) {
        bool wastes_the_line = at <= start + (end - start) / 3;
        if (gap_before(at) > widest && (!wastes_the_line || gap_before(at) == BETWEEN_ITEMS)) {
            best = at;
            widest = gap_before(at);
        }
    }
    return widest == INSIDE_WORD ? before_word(start, end, width) : best;
}

const char *text_after_break(const char *end)
{
    end += strspn(end, " ");
    return end + (*end == '\n');
}

GPtrArray *text_wrap(const char *visible, unsigned width)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    const char *start = visible;
    do {
        const char *end = reach(start, width);
        if (*end && *end != '\n')
            end = best_break(start, end, width);
        g_ptr_array_add(lines, g_strndup(start, (gsize)(end - start)));
        start = text_after_break(end);
    } while (*start);
    return lines;
}

char *text_shortened(const char *text, unsigned width)
{
    g_autofree char *line = text_one_line(text);
    if (!*reach(line, width))
        return g_steal_pointer(&line);
    return g_strdup_printf("%.*s…", (int)(reach(line, width - 1) - line), line);
}

void append_xml(GString *out, const char *text)
{
    g_autofree char *visible = text_visible(text);
    for (const char *at = visible; *at; at++) {
        /* With line feeds and "#[" as references, text_guard_log() finds nothing to change. */
        if (strchr("&<>\"'\n", *at) || (at[0] == '#' && at[1] == '['))
            g_string_append_printf(out, "&#%d;", *at);
        else
            g_string_append_c(out, *at);
    }
}

void append_item(GString *out, const char *separator, const char *format, ...)
{
    if (out->len > 0)
        g_string_append(out, separator);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(out, format, arguments);
    va_end(arguments);
}

void text_guard_log(GString *text)
{
    if (!strstr(text->str, "::") && !strstr(text->str, "##["))
        return;
    g_autoptr(GString) safe = g_string_sized_new(text->len);
    bool line_blank = true;
    for (const char *at = text->str; *at; at = g_utf8_next_char(at)) {
        if (line_blank && at[0] == ':' && at[1] == ':') {
            if (safe->len > 0 && safe->str[safe->len - 1] == ' ')
                g_string_truncate(safe, safe->len - 1); /* keeps a table's columns in line */
            g_string_append_c(safe, '|');
        }
        if (*at == '[' && at - text->str >= 2 && at[-1] == '#' && at[-2] == '#')
            g_string_append_c(safe, ' ');
        g_string_append_len(safe, at, g_utf8_next_char(at) - at);
        line_blank = *at == '\n' || (line_blank && g_unichar_isspace(g_utf8_get_char(at)));
    }
    g_string_assign(text, safe->str);
}

char *some_names(const GPtrArray *names)
{
    enum { NAMES_SHOWN = 6 };
    guint shown = names->len > NAMES_SHOWN + 1 ? NAMES_SHOWN : names->len;
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < shown; i++)
        append_item(out, ", ", "%s", (const char *)names->pdata[i]);
    if (shown < names->len)
        g_string_append_printf(out, " and %u more", names->len - shown);
    return g_string_free(out, FALSE);
}
