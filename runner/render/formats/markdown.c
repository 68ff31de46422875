/* GitHub's Markdown, which GitLab reads too. */
#include "render/text.h"
#include "render/views/views.h"

#include <string.h>

/* Whether the character at `at` could be read as markup. The others stay bare, so that the source
 * is readable too. */
static bool is_markup(const char *start, const char *at, bool opens_text)
{
    bool ends_word = at[1] == ' ' || at[1] == '\n' || !at[1];
    switch (*at) {
    case '_':
        return at == start || !g_ascii_isalnum(at[-1]) || !g_ascii_isalnum(at[1]);
    case ':': /* an address, or an emoji's name */
        return !ends_word;
    case '.':
        return (opens_text && ends_word) ||
               (at - start >= 3 && g_ascii_strncasecmp(at - 3, "www", 3) == 0);
    case ')':
        return opens_text && ends_word;
    case '-':
    case '+':
    case '=':
        return at == start;
    default:
        return strchr("\\`*[]<>&|~$#", *at) != NULL;
    }
}

static void append_text(GString *out, const char *text)
{
    g_autofree char *visible = g_strstrip(text_visible(text));
    const char *after_digits = visible + strspn(visible, G_CSET_DIGITS); /* as in a list's "1." */
    for (const char *at = visible; *at; at++) {
        if (*at == '\n')
            g_string_append(out, "<br>");
        else if (*at == '@' && at[1] && (g_ascii_isalnum(at[1]) || strchr("-_.", at[1])))
            g_string_append(out, "`@`"); /* no backslash stops a mention or an e-mail link */
        else if (g_ascii_ispunct(*at) && is_markup(visible, at, at == after_digits))
            g_string_append_c(g_string_append_c(out, '\\'), *at);
        else
            g_string_append_c(out, *at);
    }
}

/* More backticks in a row than the text has anywhere. */
static char *fence_for(const char *text, size_t least)
{
    for (const char *at = text; (at = strchr(at, '`')); at += strspn(at, "`"))
        least = MAX(least, strspn(at, "`") + 1);
    return g_strnfill(least, '`');
}

static void append_code_in_cell(GString *out, const char *text)
{
    g_autofree char *visible = text_visible(text);
    g_auto(GStrv) lines = g_strsplit(g_strstrip(visible), "\n", 0);
    for (char **line = lines; *line; line++) {
        g_string_append(out, line == lines ? "" : "<br>");
        if (!*g_strstrip(*line))
            continue;
        g_autofree char *fence = fence_for(*line, 1);
        const char *pad = fence[1] ? " " : "";
        g_string_append_printf(out, "%s%s", fence, pad);
        for (const char *at = *line; *at; at++)
            g_string_append_c(g_string_append(out, *at == '|' ? "\\" : ""), *at);
        g_string_append_printf(out, "%s%s", pad, fence);
    }
}

/* Asterisks beside an unusual space aren't read as emphasis, so there it takes tags. */
static void append_bold(GString *out, const char *text)
{
    size_t length = strlen(text);
    bool simple = length > 0 && g_ascii_isalnum(text[0]) && g_ascii_isgraph(text[length - 1]);
    g_string_append(out, simple ? "**" : "<b>");
    append_text(out, text);
    g_string_append(out, simple ? "**" : "</b>");
}

static void append_toned(GString *out, const char *text, enum tone tone)
{
    (tone == TONE_BAD && *text ? append_bold : append_text)(out, text);
}

static void append_cell(GString *out, const struct cell *cell, unsigned flags)
{
    if (flags & COLUMN_CODE) {
        append_code_in_cell(out, cell->text);
    } else if (cell->verdict) {
        append_text(out, cell->text);
        append_toned(g_string_append(out, *cell->text ? " (" : ""), cell->verdict, cell->tone);
        g_string_append(out, *cell->text ? ")" : "");
    } else {
        append_toned(out, cell->text, cell->tone);
    }
}

/* Markdown has no cell that spans, so such a cell joins the remarks. */
static bool needs_notes(const struct table *table)
{
    for (guint i = 0; i < table->rows->len; i++)
        if (((const struct row *)table->rows->pdata[i])->cells->len < table->columns->len)
            return true;
    return table_has_remarks(table);
}

static void append_row(GString *out, const struct table *table, const struct row *row, bool notes)
{
    if (row->group) {
        append_bold(g_string_append(out, "| "), row->group);
        for (guint i = 0; i < table->columns->len + notes; i++)
            g_string_append(out, " |");
        g_string_append_c(out, '\n');
    }
    for (guint i = 0; i < table->columns->len; i++) {
        g_string_append(out, "| ");
        if (i < row->cells->len && !cell_spans(table, row, i))
            append_cell(out, CELL(row->cells, i), COLUMN(table, i)->flags);
        g_string_append_c(out, ' ');
    }
    if (notes) {
        bool spans = cell_spans(table, row, row->cells->len - 1);
        g_string_append(out, "| ");
        if (spans)
            append_cell(out, CELL(row->cells, row->cells->len - 1), 0);
        for (guint i = 0; i < row->remarks->len; i++)
            append_cell(g_string_append(out, spans || i > 0 ? "; " : ""), CELL(row->remarks, i), 0);
        g_string_append_c(out, ' ');
    }
    g_string_append(out, "|\n");
}

static void append_table(GString *out, const struct table *table)
{
    bool notes = needs_notes(table);
    for (guint i = 0; i < table->columns->len; i++) {
        g_autofree char *title = text_one_line(COLUMN(table, i)->title);
        append_text(g_string_append(out, "| "), title);
        g_string_append_c(out, ' ');
    }
    g_string_append(out, notes ? "| notes |\n" : "|\n");
    for (guint i = 0; i < table->columns->len; i++)
        g_string_append(out, COLUMN(table, i)->flags & COLUMN_RIGHT ? "|--:" : "|:--");
    g_string_append(out, notes ? "|:--|\n" : "|\n");
    for (guint i = 0; i < table->rows->len; i++)
        append_row(out, table, table->rows->pdata[i], notes);
}

static void append_block(GString *out, const struct block *block)
{
    if (block->kind == BLOCK_TABLE) {
        append_table(out, block->table);
        return;
    }
    if (block->kind == BLOCK_CODE) {
        g_autofree char *visible = text_visible(block->text);
        g_autofree char *fence = fence_for(visible, 3);
        g_string_append_printf(out, "%stext\n%s\n%s", fence, visible, fence);
    } else if (block->kind == BLOCK_NOTE) {
        g_autofree char *label = g_strconcat(block->label, ":", NULL);
        append_bold(g_string_append(out, "- "), label);
        append_text(g_string_append_c(out, ' '), block->text);
        if (block->remedy)
            append_text(g_string_append(out, "<br>"), block->remedy);
    } else if (block->kind == BLOCK_HEADING) {
        append_text(g_string_append(out, "### "), block->text);
    } else {
        append_toned(out, block->text, block->tone);
    }
    g_string_append_c(out, '\n');
}

void render_markdown(GString *out, const struct view *view, const struct style *style)
{
    (void)style;
    struct article *article = article_of(view, MEDIUM_MARKDOWN, 0);
    append_text(g_string_append(out, "## "), article->title);
    g_string_append_c(out, '\n');
    enum block_kind before = BLOCK_HEADING;
    for (guint i = 0; i < article->blocks->len; i++) {
        const struct block *block = article->blocks->pdata[i];
        if (block->kind != BLOCK_NOTE || before != BLOCK_NOTE)
            g_string_append_c(out, '\n');
        append_block(out, block);
        before = block->kind;
    }
    article_free(article);
}
