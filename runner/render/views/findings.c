/* Rules and what was observed. */
#include "gate/culprits.h"
#include "render/site_words.h"
#include "render/text.h"
#include "render/views/views.h"
#include "render/words.h"
#include "report/grouping.h"

enum { PLACES_OF_A_RULE = 6, RULES_WITH_PLACES = 20 };

/* A probe that gave no result leaves all of its rules unknown for one reason. */
static bool repeats_reason(const struct finding *finding, const struct finding *above)
{
    return above && finding->outcome == OUTCOME_UNKNOWN && !finding->observed && finding->detail &&
           g_str_equal(finding->probe, above->probe) && !g_strcmp0(finding->detail, above->detail);
}

static void add_finding(struct table *table, const struct finding *finding,
                        const struct finding *above, bool with_place)
{
    static const char *const words[] = {"ok", "unsteady", "FAILED", "UNKNOWN"};
    static const enum tone tones[] = {TONE_GOOD, TONE_WARNING, TONE_BAD, TONE_BAD};
    struct row *row = add_row(table, NULL);
    add_cell(row, tones[finding->outcome], "%s", words[finding->outcome])->value = finding->outcome;
    add_cell(row, TONE_PLAIN, "%s", finding->probe);
    add_cell(row, TONE_PLAIN, "%s", finding->rule);
    if (with_place && finding->file)
        add_cell(row, TONE_FAINT, "%s:%u", finding->file, finding->line)->value = finding->line;
    else if (with_place)
        add_blank(row);
    g_autofree char *whole = repeats_reason(finding, above) ? g_strdup("unknown (same reason)")
                                                            : observed_words(finding);
    /* A compiler's message stands whole below the table. */
    int line = (int)strcspn(whole, "\n");
    g_autofree char *observed = g_strdup_printf("%.*s%s", line, whole, whole[line] ? " …)" : "");
    add_cell(row, finding->outcome == OUTCOME_PASSED ? TONE_PLAIN : TONE_STRONG, "%s", observed)
        ->value = finding->value;
}

char *totals_words(const struct check *check)
{
    static const enum outcome worst_first[] = {OUTCOME_FAILED, OUTCOME_UNKNOWN, OUTCOME_UNSTEADY,
                                               OUTCOME_PASSED};
    const unsigned *totals = check->totals;
    guint all = check->findings->len;
    if (totals[OUTCOME_PASSED] == all)
        return g_strdup_printf("%u rule%s passed", all, plural(all));
    GString *out = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(worst_first); i++)
        if (totals[worst_first[i]] > 0)
            append_item(out, ", ", "%u %s", totals[worst_first[i]], outcome_name(worst_first[i]));
    g_string_append_printf(out, " of %u rule%s", all, plural(all));
    return g_string_free(out, FALSE);
}

static void add_commands_culprits(struct article *article, const struct check *check)
{
    for (guint i = 0, shown = 0; i < check->findings->len && shown < RULES_WITH_PLACES; i++) {
        const struct finding *finding = check->findings->pdata[i];
        g_autofree char *places = culprits_words(finding, PLACES_OF_A_RULE);
        if (!places)
            continue;
        add_paragraph(article, TONE_PLAIN,
                      "%s breaks %s with %s; the likeliest cause comes first:", finding->probe,
                      finding->rule, finding->observed);
        add_code(article, places);
        shown++;
    }
}

void add_findings(struct article *article, const struct check *check)
{
    bool with_place = false;
    for (guint i = 0; i < check->findings->len; i++)
        with_place |= ((const struct finding *)check->findings->pdata[i])->file != NULL;
    struct table *table = add_table(article);
    table->sortable = true;
    add_column(table, COLUMN_KEY, "outcome");
    add_column(table, COLUMN_KEY | COLUMN_CODE, "probe");
    add_column(table, COLUMN_CODE | COLUMN_WRAPS, "rule");
    if (with_place)
        add_column(table, COLUMN_WRAPS, "where");
    add_column(table, COLUMN_WRAPS, "observed");
    for (guint i = 0; i < check->findings->len; i++)
        add_finding(table, check->findings->pdata[i], i ? check->findings->pdata[i - 1] : NULL,
                    with_place);
    add_culprits(article, check);
    add_commands_culprits(article, check);
    g_autofree char *totals = totals_words(check);
    add_paragraph(article, check_status(check) == EXIT_DONE ? TONE_GOOD : TONE_BAD, "%s.", totals);
}
