/* A run: which sections it has, and in what order. */
#include "gate/check.h"
#include "render/flame.h"
#include "render/ranking.h"
#include "render/views/views.h"
#include "report/id.h"

/* Whether a matrix would have more than one row and more than one column. */
static bool is_worth_a_matrix(const struct report *report)
{
    bool topics = false;
    bool runtimes = false;
    for (guint i = 1; i < report->results->len; i++) {
        struct id_parts first = id_split(((const struct result *)report->results->pdata[0])->id);
        struct id_parts other = id_split(((const struct result *)report->results->pdata[i])->id);
        topics |= other.topic != first.topic;
        runtimes |= other.runtime != first.runtime;
    }
    return topics && runtimes;
}

static void add_calls_flames(struct article *article, const struct report *report)
{
    guint shown = 0;
    for (guint i = 0; i < report->results->len; i++) {
        const struct result *result = report->results->pdata[i];
        if (result->command || !flame_holds(result))
            continue;
        if (shown++ == 0)
            add_heading(article, "Where the system calls come from");
        add_flame(article, result);
    }
}

static void build_page(struct article *article, const struct view *view)
{
    const struct report *report = view->report;
    add_sweeps(article, report);
    add_conclusions(article, report);
    if (view->check && view->check->findings->len > 0) {
        add_heading(article, "Rules");
        add_findings(article, view->check);
    }
    if (!has_only_commands(report) && (view->matrix || is_worth_a_matrix(report))) {
        add_heading(article, "By runtime");
        add_matrix(article, report);
    }
    add_commands(article, view);
    if (!has_only_commands(report)) {
        add_chart(article, view);
        add_heading(article, "Every call");
        add_results(article, report);
    }
    add_reasons(article, report, false);
    add_detail(article, report);
    add_scale(article, report);
    add_explanations(article, report);
    add_notes(article, report);
    add_calls_flames(article, report);
    add_heading(article, "Machine");
    add_machine_facts(article, report->machine, report->runtimes);
}

static void add_matrix_notes(struct article *article, const struct report *report)
{
    g_autoptr(GPtrArray) results = matrix_results(report);
    struct report shown = *report;
    shown.results = results;
    add_brief_notes(article, &shown);
}

void build_run(struct article *article, const struct view *view)
{
    const struct report *report = view->report;
    article->title = report_title(report, "callcost");
    /* After a command's own output, its counts come first. */
    if (article->medium != MEDIUM_TERMINAL || !has_only_commands(report) || report->label ||
        report->title)
        add_headline(article, report);
    if (article->medium == MEDIUM_PAGE) {
        build_page(article, view);
        return;
    }
    bool is_ranking = report_is_ranking(report);
    (view->matrix ? add_matrix : is_ranking ? add_ranking : add_results)(article, report);
    add_commands(article, view);
    add_reasons(article, report, view->matrix || is_ranking);
    add_detail(article, report);
    add_scale(article, report);
    add_explanations(article, report);
    add_sweeps(article, report);
    add_conclusions(article, report);
    if (view->matrix)
        add_matrix_notes(article, report);
    else
        (is_ranking ? add_brief_notes : add_notes)(article, report);
    if (view->check && view->check->findings->len > 0)
        add_findings(article, view->check);
}
