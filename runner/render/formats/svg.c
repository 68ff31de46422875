/* The chart as a picture of its own. */
#include "render/chart.h"
#include "render/curves.h"
#include "render/flame_picture.h"
#include "render/ranking.h"
#include "render/text.h"
#include "render/views/views.h"
#include "report/rows.h"

enum { MARGIN = 20, WIDTH = PANEL_WIDE + 2 * MARGIN, TEXT_LINE = 17, CHARACTERS = 135 };

static void open_group(GString *out, unsigned x, unsigned y)
{
    g_string_append_printf(out, "<g transform=\"translate(%u %u)\">\n", x, y);
}

/* Each returns where the next thing goes. */
static unsigned draw_small_print(GString *out, unsigned y, const char *text)
{
    g_autofree char *line = text_one_line(text);
    g_autoptr(GPtrArray) lines = text_wrap(line, CHARACTERS);
    for (guint i = 0; i < lines->len; i++, y += TEXT_LINE)
        draw_text(out, MARGIN, y + 12, "class=\"faint\"", lines->pdata[i], CHARACTERS);
    g_string_append_c(out, '\n');
    return y;
}

static unsigned draw_circumstances(GString *out, unsigned y, const struct report *report)
{
    struct article *article = article_new(MEDIUM_PAGE);
    add_headline(article, report);
    for (guint i = 0; i < report->warnings->len; i++) {
        const struct warning *warning = report->warnings->pdata[i];
        add_paragraph(article, TONE_WARNING, "warning (%s): %s", warning->code, warning->message);
    }
    for (guint i = 0; i < article->blocks->len; i++)
        y = draw_small_print(out, y, ((const struct block *)article->blocks->pdata[i])->text);
    article_free(article);
    return y;
}

static unsigned draw_panels(GString *out, unsigned top, const struct chart *chart)
{
    bool wide = chart->is_wide;
    unsigned width = wide ? PANEL_WIDE : PANEL_NARROW;
    unsigned left_to_draw = 0;
    for (guint i = 0; i < chart->panels->len; i++)
        left_to_draw += panel_height(chart, chart->panels->pdata[i], width);
    unsigned x = MARGIN;
    unsigned y = top;
    unsigned bottom = top;
    for (guint i = 0; i < chart->panels->len; i++) {
        const struct panel *panel = chart->panels->pdata[i];
        unsigned height = panel_height(chart, panel, width);
        if (!wide && x == MARGIN && y - top + height > left_to_draw && i > 0) {
            x = WIDTH - MARGIN - PANEL_NARROW;
            y = top;
        }
        open_group(out, x, y);
        draw_panel(out, chart, panel, width);
        g_string_append(out, "</g>\n");
        y += height;
        left_to_draw -= height;
        bottom = MAX(bottom, y);
    }
    return bottom;
}

static unsigned draw_plots(GString *out, unsigned y, const struct report *report)
{
    struct plots plots = plots_of(report);
    for (guint i = 0; i < plots.each->len; i++) {
        open_group(out, MARGIN, y);
        y += draw_plot(out, plots.each->pdata[i], PANEL_WIDE);
        g_string_append(out, "</g>\n");
    }
    plots_clear(&plots);
    return y;
}

static unsigned draw_chart(GString *out, unsigned y, const struct chart *chart,
                           const struct report *report)
{
    open_group(out, MARGIN, y + 6);
    draw_legend(out, chart);
    draw_text(out, PANEL_WIDE, 16, "class=\"faint\" text-anchor=\"end\"",
              chart->timed ? "time per call, on a logarithmic scale" : "nothing was timed", 60);
    g_string_append(out, "</g>\n");
    return draw_panels(out, draw_plots(out, y + 6 + LEGEND_HEIGHT, report), chart);
}

/* Of commands, whose stacks say more than their times. */
static GPtrArray *flames_to_draw(const struct report *report, enum unit unit)
{
    GPtrArray *flames = report ? flames_of(report, FOLD_IMPORTERS, unit) : g_ptr_array_new();
    for (guint i = flames->len; i-- > 0;)
        if (!row_is_command(((const struct flame *)flames->pdata[i])->result))
            g_ptr_array_remove_index(flames, i);
    return flames;
}

void render_svg(GString *out, const struct view *view, const struct style *style)
{
    (void)style;
    const struct report *report = view->kind == VIEW_MERGE ? NULL : view->report;
    struct chart chart = chart_of(view);
    g_autoptr(GPtrArray) flames = flames_to_draw(report, view->listing.sort);
    bool has_chart = chart.timed || flames->len == 0 || !has_only_commands(report);
    const char *usual = has_chart ? "What a call costs"
                        : ((struct flame *)flames->pdata[0])->unit == UNIT_TIME
                            ? "Where the time in system calls goes"
                            : "Where the system calls come from";
    g_autofree char *title = report ? report_title(report, usual) : g_strdup(usual);
    g_autoptr(GString) body = g_string_new(NULL);
    draw_text(body, MARGIN, MARGIN + 14, "class=\"heading\"", title, 80);
    unsigned y = MARGIN + 24;
    y = report ? draw_circumstances(body, y, report)
               : draw_small_print(body, y, "An asterisk marks the odd ones out.");
    if (has_chart)
        y = draw_chart(body, y, &chart, report);
    for (guint i = 0; i < flames->len; i++) {
        open_group(body, MARGIN, y);
        y += draw_flame(body, flames->pdata[i], PANEL_WIDE);
        g_string_append(body, "</g>\n");
    }
    chart_clear(&chart);

    g_string_append_printf(out,
                           "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"chart\" role=\"img\" "
                           "width=\"%d\" height=\"%u\" viewBox=\"0 0 %d %u\">\n<title>",
                           WIDTH, y + 6, WIDTH, y + 6);
    append_xml(out, title);
    g_string_append_printf(out,
                           "</title>\n<style>\n%s</style>\n"
                           "<rect class=\"paper\" width=\"100%%\" height=\"100%%\" rx=\"8\"/>\n"
                           "%s</svg>\n",
                           chart_style(), body->str);
}
