/* Findings: what a command or a call could do without. */
#include "render/text.h"
#include "render/views/views.h"
#include "render/words.h"
#include "report/cost.h"
#include "report/figure.h"

#include <math.h>

enum { MOST_SHOWN = 5, PERCENT_THAT_MATTERS = 2 };

/* Without tracing, and without its waits for work. */
static double run_ns(const struct result *result)
{
    if (!row_has_unit(result, UNIT_TIME))
        return NAN;
    const struct command_facts *facts = result->command;
    double busy_ns = facts->user_ns + cost_in(cost_of_sites(result->sites), UNIT_TIME);
    return fmin(busy_ns, facts->wall_ns / facts->slowdown);
}

static void add_waste(struct article *article, const struct result *result,
                      const struct waste *waste)
{
    g_autofree char *message = text_one_line(waste->message);
    g_autoptr(GString) gain = g_string_new(NULL);
    if (!isnan(waste->saved_ns))
        g_string_append(gain, figure_duration(waste->saved_ns).text);
    if (waste->avoidable > 0)
        append_item(gain, " and ", "%s system call%s%s",
                    result->command ? figure_whole(waste->avoidable).text
                                    : figure_ratio(waste->avoidable).text,
                    result->command && waste->avoidable == 1 ? "" : "s",
                    result->command ? "" : " in each call");
    g_autofree char *remedy =
        *waste->remedy
            ? g_strdup_printf("%s%s%s", gain->str, gain->len ? " to save: " : "", waste->remedy)
            : g_strdup_printf("%s in code that is not known to be yours, and may need them",
                              gain->str);
    add_note(article, TONE_WARNING, waste->code, message, remedy);
}

void add_wastes(struct article *article, const struct result *result)
{
    const GPtrArray *wastes = result->waste;
    if (!wastes)
        return;
    double least_ns = run_ns(result) * PERCENT_THAT_MATTERS / 100;
    guint matter = 0;
    while (matter < wastes->len && !(((struct waste *)wastes->pdata[matter])->saved_ns < least_ns))
        matter++;
    guint shown = article->medium == MEDIUM_PAGE ? wastes->len : MIN(matter, MOST_SHOWN);
    g_autoptr(GString) rest = g_string_new(NULL);
    if (matter == 0 && !isnan(least_ns))
        g_string_printf(rest, "No finding would save %d%% of the time.", PERCENT_THAT_MATTERS);
    if (shown < wastes->len)
        append_item(rest, " ", "Add -o %s to see %u smaller finding%s.",
                    result->command ? "trace.html" : "call.html", wastes->len - shown,
                    plural(wastes->len - shown));
    for (guint i = 0; i < shown; i++)
        add_waste(article, result, wastes->pdata[i]);
    if (rest->len > 0)
        add_paragraph(article, TONE_FAINT, "%s", rest->str);
}
