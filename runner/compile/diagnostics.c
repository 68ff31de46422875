#include "compile/diagnostics.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_SHOWN = 3, MOST_LINES = 12, MOST_LINE_BYTES = 300 };

struct reader {
    const GPtrArray *sources;
    const struct source *source; /* the one named last */
    struct diagnostic *current;
};

static void diagnostic_free(void *data)
{
    struct diagnostic *diagnostic = data;
    g_string_free(diagnostic->text, TRUE);
    g_free(diagnostic->place);
    g_free(diagnostic);
}

GPtrArray *diagnostics_new(void)
{
    return g_ptr_array_new_with_free_func(diagnostic_free);
}

struct diagnostic *diagnostic_add(GPtrArray *diagnostics)
{
    struct diagnostic *diagnostic = g_new0(struct diagnostic, 1);
    diagnostic->text = g_string_new("");
    g_ptr_array_add(diagnostics, diagnostic);
    return diagnostic;
}

/* A call's text is preferred to the generated lines around it. */
static const struct span *span_at(const struct source *source, unsigned line)
{
    for (guint i = 0; source && i < source->spans->len; i++) {
        const struct span *span = &g_array_index(source->spans, struct span, i);
        if (span->first <= line && line <= span->last)
            return span;
    }
    return NULL;
}

static const struct source *source_named(const GPtrArray *sources, const char *file)
{
    for (guint i = 0; sources && i < sources->len; i++) {
        const struct source *source = sources->pdata[i];
        const char *slash = strrchr(source->name, '/');
        if (g_str_equal(slash ? slash + 1 : source->name, file))
            return source;
    }
    return NULL;
}

/* The match is FILE:LINE[:COLUMN], with groups for the file's last part, the line and the rest. */
static gboolean rewrite_place(const GMatchInfo *match, GString *out, void *data)
{
    struct reader *reader = data;
    g_autofree char *whole = g_match_info_fetch(match, 0);
    g_autofree char *file = g_match_info_fetch(match, 1);
    g_autofree char *digits = g_match_info_fetch(match, 2);
    g_autofree char *column = g_match_info_fetch(match, 3);
    unsigned line = (unsigned)strtoul(digits, NULL, 10);
    reader->source = source_named(reader->sources, file);
    const struct span *span = span_at(reader->source, line);
    size_t start = out->len;
    if (span && span->name)
        g_string_append_printf(out, "%s:%u%s", span->name, line - span->first + 1, column);
    else if (reader->source)
        g_string_append(out, span ? "call" : "generated code");
    else
        g_string_append(out, whole);
    if (span && !reader->current->piece) {
        reader->current->piece = span->piece;
        reader->current->text_of = span->name;
        reader->current->place = span->name ? g_strdup(out->str + start) : NULL;
    }
    return FALSE;
}

/* An excerpt's lines start with their number and a bar. */
static void renumber_excerpt(const struct reader *reader, char *line)
{
    size_t bar = strspn(line, " " G_CSET_DIGITS);
    if (line[bar] != '|' || bar == strspn(line, " ") || line[bar - 1] != ' ' || !reader->source)
        return;
    size_t end = bar - 1;
    unsigned number = (unsigned)strtoul(line, NULL, 10);
    const struct span *span = span_at(reader->source, number);
    memset(line, ' ', end);
    if (span && span->name) {
        g_snprintf(line, end + 1, "%*u", (int)end, number - span->first + 1);
        line[end] = ' ';
    }
}

static void add_line(struct reader *reader, const GRegex *place, const char *line)
{
    g_autofree char *text =
        g_regex_replace_eval(place, line, -1, 0, 0, rewrite_place, reader, NULL);
    renumber_excerpt(reader, text);
    g_string_append_printf(reader->current->text, "%s\n", text);
}

static char *without_folder(const char *output, const char *folder)
{
    g_autoptr(GString) text = g_string_new(output);
    g_autofree char *prefix = g_strconcat(folder, "/", NULL);
    g_string_replace(text, prefix, "", 0);
    return g_utf8_make_valid(text->str, -1);
}

bool text_matches(const char *text, const char *pattern)
{
    return pattern && g_regex_match_simple(pattern, text, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

static GRegex *line_regex(const char *pattern)
{
    return g_regex_new(pattern ? pattern : "(*FAIL)", G_REGEX_RAW, 0, NULL);
}

GPtrArray *diagnostics_read(const struct error_patterns *patterns, const GPtrArray *sources,
                            const char *folder, const char *output)
{
    GPtrArray *diagnostics = diagnostics_new();
    g_autofree char *text = without_folder(output, folder);
    g_autoptr(GRegex) place = g_regex_new(
        "(?<![^\\s\"'(])(?:[^\\s\"'(]*/)?([\\w.]+):(\\d+)((?::\\d+)?)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) start =
        text_matches(text, patterns->start) ? line_regex(patterns->start) : NULL;
    g_autoptr(GRegex) noise = line_regex(patterns->noise);
    g_autoptr(GRegex) leads_on = line_regex(patterns->context);
    struct reader reader = {.sources = sources};
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    const char *context = NULL;
    for (char **line = lines; *line; line++) {
        if (start && g_regex_match(leads_on, *line, 0, NULL)) {
            context = *line;
            reader.current = NULL;
        } else if (start && g_regex_match(noise, *line, 0, NULL)) {
            context = NULL;
            reader.current = NULL;
        } else if (start ? g_regex_match(start, *line, 0, NULL) : line == lines) {
            reader.current = diagnostic_add(diagnostics);
            if (context)
                add_line(&reader, place, g_steal_pointer(&context));
        }
        if (reader.current && **line)
            add_line(&reader, place, *line);
    }
    return diagnostics;
}

static void append_shortened(GString *out, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", MOST_LINES + 1);
    for (int i = 0; i < MOST_LINES && lines[i] && *lines[i]; i++)
        g_string_append_printf(out, "%.*s\n", MOST_LINE_BYTES, lines[i]);
}

/* An error in the lines around a call comes from how the call ends, so the excerpt that the
 * compiler chose would show nothing of the user's. */
static void append_diagnostic(GString *out, const struct diagnostic *diagnostic)
{
    const char *text = diagnostic->text->str;
    if (!diagnostic->piece || diagnostic->text_of) {
        size_t start = out->len;
        append_shortened(out, text);
        /* A long way through a library's templates may come before the user's place. */
        if (diagnostic->place && !strstr(out->str + start, diagnostic->place))
            g_string_append_printf(out, "%s: required from here\n", diagnostic->place);
        return;
    }
    const char *last_line = strrchr(diagnostic->piece->text, '\n');
    g_autofree char *replaced =
        g_strdup_printf("%.*s\n    after: %s", (int)strcspn(text, "\n"), text,
                        last_line ? last_line + 1 : diagnostic->piece->text);
    append_shortened(out, replaced);
}

char *diagnostics_summary(const GPtrArray *diagnostics)
{
    g_autoptr(GString) summary = g_string_new("");
    /* A template may hold a call twice, and then the compiler says all twice. */
    g_autoptr(GHashTable) shown = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < diagnostics->len && g_hash_table_size(shown) < MOST_SHOWN; i++) {
        const struct diagnostic *diagnostic = diagnostics->pdata[i];
        bool follows_from_first =
            i > 0 && !diagnostic->text_of && ((struct diagnostic *)diagnostics->pdata[0])->piece;
        if (!follows_from_first && g_hash_table_add(shown, diagnostic->text->str))
            append_diagnostic(summary, diagnostic);
    }
    return g_utf8_make_valid(g_strchomp(summary->str), -1);
}
