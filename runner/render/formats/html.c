/* One page that needs nothing else. Its style and script are in page/. */
#include "render/chart.h"
#include "render/curves.h"
#include "render/flame_picture.h"
#include "render/text.h"
#include "render/timeline.h"
#include "render/views/views.h"
#include "report/figure.h"

#include <math.h>

enum { MOST_BARS = 5000 }; /* a browser slows down, and a reader gives up, beyond this */

static const unsigned char page_style[] = {
#include "embedded/page.css.inc"
    0};
static const unsigned char page_script[] = {
#include "embedded/page.js.inc"
    0};
static const unsigned char flame_style[] = {
#include "embedded/flame.css.inc"
    0};
static const unsigned char flame_script[] = {
#include "embedded/flame.js.inc"
    0};
static const unsigned char timeline_style[] = {
#include "embedded/timeline.css.inc"
    0};
static const unsigned char timeline_script[] = {
#include "embedded/timeline.js.inc"
    0};

static const char *class_of(enum tone tone)
{
    static const char *const names[] = {"plain", "faint", "strong", "good",      "warning",
                                        "bad",   "user",  "vdso",   "amortized", "syscall"};
    return names[tone];
}

static void append_element(GString *out, const char *tag, enum tone tone, const char *text)
{
    if (tone == TONE_PLAIN)
        g_string_append_printf(out, "<%s>", tag);
    else
        g_string_append_printf(out, "<%s class=\"%s\">", tag, class_of(tone));
    append_xml(out, text);
    g_string_append_printf(out, "</%s>", tag);
}

/* Code has few spaces, so it offers the browser a break before a dot that follows a bracket, and
 * before a first argument. */
static void append_call(GString *out, const char *text)
{
    g_autoptr(GString) escaped = g_string_new(NULL);
    append_xml(escaped, text);
    g_string_append(out, "<code>");
    for (const char *at = escaped->str; *at; at++) {
        g_string_append_c(out, *at);
        if ((at[0] == ')' && at[1] == '.') || (at[0] == '(' && at[1] != ')'))
            g_string_append(out, "<wbr>");
    }
    g_string_append(out, "</code>");
}

static void open_cell(GString *out, const char *tag, unsigned flags)
{
    g_string_append_printf(out, "<%s%s", tag,
                           flags & COLUMN_RIGHT   ? " class=\"number\""
                           : flags & COLUMN_WRAPS ? " class=\"prose\""
                                                  : "");
}

/* A phone shows a row as a few lines, with each value after its title. A row's name needs none. */
static void append_title(GString *out, const struct column *column)
{
    if (!*column->title || (column->flags & COLUMN_KEY && !(column->flags & COLUMN_RIGHT)))
        return;
    append_xml(g_string_append(out, " data-title=\""), column->title);
    g_string_append_c(out, '"');
}

static void append_cell(GString *out, const struct cell *cell, const struct column *column,
                        guint span)
{
    unsigned flags = column->flags;
    open_cell(out, "td", span > 1 ? COLUMN_WRAPS : flags);
    if (span > 1)
        g_string_append_printf(out, " colspan=\"%u\"", span);
    else if (*cell->text && !cell->verdict)
        append_title(out, column);
    if (isfinite(cell->value))
        g_string_append_printf(out, " data-value=\"%s\"", figure_plain(cell->value).text);
    if (cell->verdict)
        g_string_append_printf(out, " data-tone=\"%s\"", class_of(cell->tone));
    g_string_append_c(out, '>');
    if (cell->verdict) {
        append_xml(out, cell->text);
        append_element(g_string_append_c(out, ' '), "small", cell->tone, cell->verdict);
    } else if (*cell->text && flags & COLUMN_CODE && cell->tone == TONE_PLAIN &&
               flags & COLUMN_WRAPS) {
        append_call(out, cell->text);
    } else if (*cell->text) {
        append_element(out, flags & COLUMN_CODE ? "code" : "span", cell->tone, cell->text);
    }
    g_string_append(out, "</td>");
}

static void append_row(GString *out, const struct table *table, const struct row *row, bool notes)
{
    guint count = table->columns->len;
    if (row->group) {
        g_string_append_printf(out, "<tr><th colspan=\"%u\">", count + notes);
        append_xml(out, row->group);
        g_string_append(out, "</th></tr>\n");
    }
    g_string_append(out, "<tr>");
    for (guint i = 0; i < row->cells->len; i++)
        append_cell(out, CELL(row->cells, i), COLUMN(table, i),
                    cell_spans(table, row, i) ? count - i : 1);
    g_string_append(out, notes ? "<td class=\"prose\">" : "");
    for (guint i = 0; i < row->remarks->len; i++)
        append_element(g_string_append(out, i > 0 ? "; " : ""), "span", CELL(row->remarks, i)->tone,
                       CELL(row->remarks, i)->text);
    g_string_append(out, notes ? "</td></tr>\n" : "</tr>\n");
}

/* Its figures are read down the columns as well as along the rows. */
static bool is_matrix(const struct table *table)
{
    for (guint r = 0; r < table->rows->len; r++) {
        const GArray *cells = ((const struct row *)table->rows->pdata[r])->cells;
        for (guint i = 0; i < cells->len; i++)
            if (CELL(cells, i)->verdict)
                return true;
    }
    return false;
}

static void append_table(GString *out, const struct table *table)
{
    bool notes = table_has_remarks(table);
    g_string_append_printf(out, "<div class=\"scroll\" tabindex=\"0\"><table class=\"%s%s\">\n",
                           is_matrix(table) ? "matrix" : "list",
                           table->sortable ? " sortable" : "");
    if (table_has_titles(table)) {
        g_string_append(out, "<thead><tr>");
        for (guint i = 0; i < table->columns->len; i++) {
            open_cell(out, "th scope=\"col\"", COLUMN(table, i)->flags & COLUMN_RIGHT);
            append_xml(g_string_append_c(out, '>'), COLUMN(table, i)->title);
            g_string_append(out, "</th>");
        }
        g_string_append_printf(out, "%s</tr></thead>\n",
                               notes ? "<th scope=\"col\">notes</th>" : "");
    }
    g_string_append(out, "<tbody>\n");
    for (guint i = 0; i < table->rows->len; i++)
        append_row(out, table, table->rows->pdata[i], notes);
    g_string_append(out, "</tbody></table></div>");
}

static void append_plots(GString *out, const struct report *report)
{
    struct plots plots = plots_of(report);
    for (guint i = 0; i < plots.each->len; i++) {
        g_autoptr(GString) body = g_string_new(NULL);
        unsigned height = draw_plot(body, plots.each->pdata[i], PANEL_NARROW);
        g_string_append_printf(out, "<svg class=\"chart plot\" viewBox=\"0 0 %d %u\">%s</svg>\n",
                               PANEL_NARROW, height, body->str);
    }
    plots_clear(&plots);
}

/* A picture for each panel, so that they flow into as many columns as the window has room for. */
static void append_panels(GString *out, const struct chart *chart, const char *class,
                          unsigned width)
{
    g_string_append_printf(out, "<div class=\"%s\">\n", class);
    for (guint i = 0; i < chart->panels->len; i++) {
        g_string_append_printf(out, "<svg class=\"chart\" viewBox=\"0 0 %u %u\">", width,
                               panel_height(chart, chart->panels->pdata[i], width));
        draw_panel(out, chart, chart->panels->pdata[i], width);
        g_string_append(out, "</svg>\n");
    }
    g_string_append(out, "</div>");
}

/* Where there are wide panels too, the style shows those that fit the window. */
static void append_chart(GString *out, const struct view *view)
{
    struct chart chart = chart_of(view);
    if (chart.timed && chart.bars <= MOST_BARS) {
        g_string_append_printf(out,
                               "<h2>Time per call, on a logarithmic scale</h2>\n"
                               "<svg class=\"chart legend\" viewBox=\"0 0 %d %d\">",
                               PANEL_NARROW, LEGEND_HEIGHT);
        draw_legend(out, &chart);
        append_plots(g_string_append(out, "</svg>\n"),
                     view->kind == VIEW_MERGE ? NULL : view->report);
        if (chart.is_wide)
            append_panels(out, &chart, "wide", PANEL_WIDE);
        append_panels(out, &chart, "panels", PANEL_NARROW);
    }
    chart_clear(&chart);
}

static bool is_drawn_flame(const struct block *block)
{
    return block->kind == BLOCK_FLAME && (block->earlier || flame_holds(block->flame));
}

static void append_flame(GString *out, const struct view *view, const struct block *block)
{
    if (!is_drawn_flame(block))
        return;
    struct flame *flame =
        block->earlier ? flame_of_change(block->earlier, block->flame)
                       : flame_of(view->report, block->flame, FOLD_IMPORTERS, view->listing.sort);
    append_flame_section(out, flame);
    flame_free(flame);
}

static bool is_timeline(const struct block *block)
{
    return block->kind == BLOCK_TIMELINE;
}

/* A style and a script that a page has only with a block that needs them. */
struct asset {
    bool (*is_needed_by)(const struct block *block);
    const unsigned char *style, *script;
};

static const struct asset assets[] = {{is_drawn_flame, flame_style, flame_script},
                                      {is_timeline, timeline_style, timeline_script}};

static bool needs(const struct article *article, const struct asset *asset)
{
    for (guint i = 0; i < article->blocks->len; i++)
        if (asset->is_needed_by(article->blocks->pdata[i]))
            return true;
    return false;
}

static void append_block(GString *out, const struct view *view, const struct block *block)
{
    switch (block->kind) {
    case BLOCK_HEADING:
        append_element(out, "h2", TONE_PLAIN, block->text);
        break;
    case BLOCK_PARAGRAPH:
        append_element(out, "p", block->tone, block->text);
        break;
    case BLOCK_CODE:
        append_element(out, "pre", TONE_PLAIN, block->text);
        break;
    case BLOCK_NOTE:
        append_element(g_string_append(out, "<p class=\"note\">"), "b", block->tone, block->label);
        append_xml(g_string_append(out, ": "), block->text);
        if (block->remedy)
            append_element(g_string_append(out, "<br>"), "span", TONE_FAINT, block->remedy);
        g_string_append(out, "</p>");
        break;
    case BLOCK_TABLE:
        append_table(out, block->table);
        break;
    case BLOCK_CHART:
        append_chart(out, block->chart);
        break;
    case BLOCK_FLAME:
        append_flame(out, view, block);
        break;
    case BLOCK_TIMELINE:
        append_timeline_section(out, block->timeline);
        break;
    }
    g_string_append_c(out, '\n');
}

static char *hash_of(const unsigned char *script)
{
    guint8 digest[32];
    gsize length = sizeof digest;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, script, -1);
    g_checksum_get_digest(checksum, digest, &length);
    return g_base64_encode(digest, length);
}

/* The policy lets the page fetch nothing, and run no script but its own. */
static void append_head(GString *out, const struct article *article)
{
    g_autofree char *page_hash = hash_of(page_script);
    g_autoptr(GString) hashes = g_string_new(NULL), styles = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(assets); i++) {
        g_autofree char *hash = hash_of(assets[i].script);
        g_string_append_printf(hashes, " 'sha256-%s'", hash);
        if (needs(article, &assets[i]))
            g_string_append(styles, (const char *)assets[i].style);
    }
    g_string_append_printf(
        out,
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
        "img-src data:; style-src 'unsafe-inline'; script-src 'sha256-%s'%s\">\n"
        "<link rel=\"icon\" href=\"data:,\">\n",
        page_hash, hashes->str);
    append_element(out, "title", TONE_PLAIN, article->title);
    g_string_append_printf(out, "\n<style>\n%s%s%s</style>\n</head>\n", (const char *)page_style,
                           chart_style(), styles->str);
}

void render_html(GString *out, const struct view *view, const struct style *style)
{
    (void)style;
    struct article *article = article_of(view, MEDIUM_PAGE, 0);
    append_head(out, article);
    append_element(g_string_append(out, "<body>\n<main>\n"), "h1", TONE_PLAIN, article->title);
    g_string_append_c(out, '\n');
    for (guint i = 0; i < article->blocks->len; i++)
        append_block(out, view, article->blocks->pdata[i]);
    g_string_append_printf(out, "</main>\n<script>%s</script>\n", (const char *)page_script);
    for (size_t i = 0; i < G_N_ELEMENTS(assets); i++)
        if (needs(article, &assets[i]))
            g_string_append_printf(out, "<script>%s</script>\n", (const char *)assets[i].script);
    g_string_append(out, "</body>\n</html>\n");
    article_free(article);
}
