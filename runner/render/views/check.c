/* What `check` shows. */
#include "render/views/versus.h"

void build_check(struct article *article, const struct view *view)
{
    if (article->medium == MEDIUM_PAGE) {
        build_run(article, view);
    } else {
        /* A job summary leads with what changed. */
        if (article->medium == MEDIUM_MARKDOWN)
            add_versus(article, view->report);
        add_headline(article, view->report);
        if (article->medium != MEDIUM_MARKDOWN)
            add_versus(article, view->report);
        add_findings(article, view->check);
        add_reasons(article, view->report, false);
        add_explanations(article, view->report);
        add_notes(article, view->report);
    }
    const char *label = view->report->label;
    g_autofree char *totals = totals_words(view->check);
    g_free(article->title);
    article->title =
        g_strdup_printf("callcost check%s%s: %s", label ? " of " : "", label ? label : "", totals);
}
