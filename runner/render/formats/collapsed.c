/* One stack a line, as flamegraph.pl, inferno and speedscope read it: frames with semicolons
 * between them, the outermost first, then a space and a whole number. */
#include "render/flame.h"
#include "render/render.h"
#include "report/counts.h"
#include "report/figure.h"

#include <math.h>

#define MOST_CALLS 1e12

/* Readers take whole numbers, so fractions are given for a power of ten of calls: enough to keep
 * three digits of each. It is the same for all rows, whose widths stand side by side. */
static double calls_for_whole_counts(const GPtrArray *flames)
{
    double calls = 1;
    for (guint i = 0; i < flames->len; i++) {
        const struct flame *flame = flames->pdata[i];
        for (guint k = 0; flame->unit == UNIT_COUNT && k < flame->towers->len; k++) {
            double count = TOWER(flame, k)->amount;
            while (!count_is_whole(count * calls) && count * calls < 100 && calls < MOST_CALLS)
                calls *= 10;
        }
    }
    return calls;
}

/* The format has no escape for its separator. */
static void append_frame(GString *line, const char *label)
{
    for (const char *at = label; *at; at++)
        g_string_append_c(line, *at == ';' ? ',' : *at);
}

static GString *stack_of(const struct flame *flame, const struct tower *tower, double calls)
{
    GString *line = g_string_new(NULL);
    append_frame(line, flame->name);
    if (flame->unit == UNIT_TIME)
        g_string_append(line, " (ns)");
    else if (calls > 1)
        g_string_append_printf(line, " (%s calls)", figure_whole(calls).text);
    for (guint i = 0; i < tower->boxes->len; i++)
        append_frame(g_string_append_c(line, ';'), ((struct box *)tower->boxes->pdata[i])->label);
    return line;
}

static void append_flame(GString *out, const struct flame *flame, double calls)
{
    double count = 0;
    for (guint i = 0; i < flame->towers->len; i++) {
        const struct tower *tower = TOWER(flame, i);
        count += tower->amount;
        if (i + 1 < flame->towers->len && towers_order(tower, tower + 1) == 0)
            continue;
        g_autoptr(GString) stack = stack_of(flame, tower, calls);
        double whole = round(flame->unit == UNIT_TIME ? count : count * calls);
        if (whole > 0)
            g_string_append_printf(out, "%s %.0f\n", stack->str, fmin(whole, 1e18));
        count = 0;
    }
}

void render_collapsed(GString *out, const struct view *view, const struct style *style)
{
    (void)style;
    /* Programs read these numbers, so they are counts unless times are asked for. */
    enum unit unit = view->listing.is_sort_given ? view->listing.sort : UNIT_COUNT;
    g_autoptr(GPtrArray) flames = flames_of(view->report, KEEP_IMPORTERS, unit);
    double calls = calls_for_whole_counts(flames);
    for (guint i = 0; i < flames->len; i++)
        append_flame(out, flames->pdata[i], calls);
}
