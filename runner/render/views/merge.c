/* Several reports side by side. */
#include "compare/merge.h"
#include "base/tables.h"
#include "render/probe_changes.h"
#include "render/text.h"
#include "render/views/views.h"
#include "render/words.h"
#include "report/figure.h"

#include <math.h>

/* Reports that have a text in common, in the order in which the texts came. */
struct camps {
    GPtrArray *texts;   /* char * */
    GHashTable *labels; /* from a text to its reports' labels */
};

static struct camps camps_new(void)
{
    return (struct camps){
        g_ptr_array_new_with_free_func(g_free),
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref)};
}

static void camps_clear(struct camps *camps)
{
    g_hash_table_unref(camps->labels);
    g_ptr_array_unref(camps->texts);
}

/* Returns whether the text is new. */
static bool camps_add(struct camps *camps, const char *text, const struct merge_column *column)
{
    bool is_new = !g_hash_table_contains(camps->labels, text);
    if (is_new) {
        char *copy = g_strdup(text);
        g_ptr_array_add(camps->texts, copy);
        g_hash_table_insert(camps->labels, copy, g_ptr_array_new());
    }
    GPtrArray *labels = g_hash_table_lookup(camps->labels, text);
    if (is_new || labels->pdata[labels->len - 1] != column->label)
        g_ptr_array_add(labels, column->label);
    return is_new;
}

static char *camp_members(const struct camps *camps, const char *text)
{
    return some_names(g_hash_table_lookup(camps->labels, text));
}

static void add_fact(struct table *table, const struct merge *merge, const struct merge_fact *fact,
                     const char *group)
{
    struct camps camps = camps_new();
    g_autoptr(GArray) odd = g_array_new(FALSE, FALSE, sizeof(bool));
    for (guint i = 0; i < merge->columns->len; i++)
        if (camps_add(&camps, fact->values[i] ? fact->values[i] : "unknown",
                      merge->columns->pdata[i]))
            g_array_append_val(odd, fact->odd[i]);
    for (guint i = 0; i < camps.texts->len; i++) {
        bool is_odd = g_array_index(odd, bool, i);
        g_autofree char *members = camp_members(&camps, camps.texts->pdata[i]);
        struct row *row = add_row(table, i == 0 ? group : NULL);
        add_cell(row, TONE_PLAIN, "%s", i == 0 ? fact->key : "");
        add_cell(row, is_odd ? TONE_WARNING : TONE_PLAIN, "%s%s", (char *)camps.texts->pdata[i],
                 is_odd ? " *" : "");
        add_cell(row, is_odd ? TONE_PLAIN : TONE_FAINT, "%s", members);
    }
    camps_clear(&camps);
}

static void add_facts(struct article *article, const struct merge *merge)
{
    if (merge->facts->len == 0) {
        add_paragraph(article, TONE_PLAIN, "Machines, runtimes and settings are the same.");
        return;
    }
    add_heading(article, DIFFERENCES_TITLE);
    struct table *table = add_table(article);
    add_column(table, COLUMN_WRAPS | COLUMN_KEY, "%s", "");
    add_column(table, COLUMN_WRAPS, "value");
    add_column(table, COLUMN_WRAPS, "reports");
    const char *section = "";
    for (guint i = 0; i < merge->facts->len; i++) {
        const struct merge_fact *fact = merge->facts->pdata[i];
        add_fact(table, merge, fact, g_str_equal(section, fact->section) ? NULL : fact->section);
        section = fact->section;
    }
}

static void add_merge_cell(struct row *row, const struct merge_cell *merged)
{
    struct cell *cell = add_verdict_cell(row, merged->result, 1);
    if (!merged->odd && !merged->odd_time)
        return;
    g_autofree char *verdict = cell->verdict;
    cell->verdict = g_strconcat(verdict ? verdict : "absent", "*", NULL);
    cell->tone = merged->odd ? TONE_BAD : TONE_WARNING;
}

static void add_calls(struct article *article, const struct merge *merge)
{
    add_heading(article, "The calls, in ns/call");
    struct table *table = add_table(article);
    table->sortable = true;
    add_column(table, COLUMN_KEY | COLUMN_CODE, "probe");
    for (guint i = 0; i < merge->columns->len; i++)
        add_column(table, COLUMN_RIGHT, "%s",
                   ((const struct merge_column *)merge->columns->pdata[i])->label);
    for (guint r = 0; r < merge->rows->len; r++) {
        const struct merge_row *merged = merge->rows->pdata[r];
        struct row *row = add_row(table, NULL);
        add_cell(row, TONE_PLAIN, "%s", merged->probe);
        for (guint i = 0; i < merge->columns->len; i++)
            add_merge_cell(row, &merged->cells[i]);
    }
    add_verdict_legend(article, table);
}

static void add_throughputs(struct article *article, const struct merge *merge)
{
    struct table *table = NULL;
    for (guint r = 0; r < merge->rows->len; r++) {
        const struct merge_row *merged = merge->rows->pdata[r];
        for (guint i = 0; i < merge->columns->len; i++) {
            const struct result *result = merged->cells[i].result;
            if (!result || !result->scale)
                continue;
            if (!table)
                table = add_scale_table(article, "copies", true);
            g_autofree char *title =
                g_strdup_printf("%s: %s", merged->probe,
                                ((const struct merge_column *)merge->columns->pdata[i])->label);
            add_scale_rows(table, title, result->scale, true);
        }
    }
}

static double time_of(const struct merge_cell *cell)
{
    return cell->odd_time ? cell->result->time->median_ns : 0;
}

/* `cells` holds those of the row that are odd alike. */
static void add_odd_camp(struct table *table, const struct merge_row *merged, const char *members,
                         const GPtrArray *cells)
{
    const struct merge_cell *fastest = cells->pdata[0], *slowest = fastest;
    for (guint i = 1; i < cells->len; i++) {
        const struct merge_cell *cell = cells->pdata[i];
        fastest = time_of(cell) < time_of(fastest) ? cell : fastest;
        slowest = time_of(cell) > time_of(slowest) ? cell : slowest;
    }
    g_autofree char *how = odd_words(merged, fastest, slowest);
    struct row *row = add_row(table, NULL);
    add_cell(row, TONE_PLAIN, "%s", merged->probe);
    add_cell(row, TONE_STRONG, "%s", members);
    add_cell(row, TONE_PLAIN, "%s", how);
}

static void add_odd_rows(struct table *table, const struct merge *merge,
                         const struct merge_row *merged)
{
    struct camps camps = camps_new();
    g_autoptr(GHashTable) cells = groups_new();
    for (guint i = 0; i < merge->columns->len; i++) {
        const struct merge_cell *cell = &merged->cells[i];
        if (!cell->odd && !cell->odd_time)
            continue;
        g_autofree char *behaviour = odd_behaviour_words(merged, cell);
        g_autofree char *kind = g_strconcat(cell->odd_time ? cell->odd_time : "", behaviour, NULL);
        camps_add(&camps, kind, merge->columns->pdata[i]);
        groups_add(cells, kind, cell);
    }
    for (guint i = 0; i < camps.texts->len; i++) {
        g_autofree char *members = camp_members(&camps, camps.texts->pdata[i]);
        add_odd_camp(table, merged, members, g_hash_table_lookup(cells, camps.texts->pdata[i]));
    }
    camps_clear(&camps);
}

static void add_odd_ones(struct article *article, const struct merge *merge)
{
    add_heading(article, "Odd ones out (*)");
    struct table *table = add_table(article);
    add_column(table, COLUMN_KEY | COLUMN_CODE, "probe");
    add_column(table, COLUMN_WRAPS, "reports");
    add_column(table, COLUMN_WRAPS, "how");
    for (guint r = 0; r < merge->rows->len; r++)
        add_odd_rows(table, merge, merge->rows->pdata[r]);
    if (table->rows->len == 0)
        add_paragraph(article, TONE_GOOD, "None.");
}

/* Why a cell reads "?". */
static const char *why_unknown(const struct merge_cell *cell)
{
    const struct result *result = cell->result;
    if (result->status != STATUS_OK || result->path != PATH_UNKNOWN)
        return NULL;
    return result_why_unknown(result, result->syscalls ? "vdso" : "syscalls");
}

/* An odd one's reason stands among the odd ones. */
static const char *why_not_measured(const struct merge_cell *cell)
{
    return cell->odd || cell->result->status == STATUS_OK ? NULL : cell->result->reason;
}

/* Each reason once, with the reports that give it. */
static void add_gaps(struct article *article, const struct merge *merge, const char *label,
                     const char *(*reason_of)(const struct merge_cell *cell))
{
    struct camps camps = camps_new();
    for (guint i = 0; i < merge->columns->len; i++) {
        for (guint r = 0; r < merge->rows->len; r++) {
            const struct merge_cell *cell = &((struct merge_row *)merge->rows->pdata[r])->cells[i];
            const char *reason = cell->result ? reason_of(cell) : NULL;
            if (reason)
                camps_add(&camps, reason, merge->columns->pdata[i]);
        }
    }
    for (guint i = 0; i < camps.texts->len; i++) {
        g_autofree char *members = camp_members(&camps, camps.texts->pdata[i]);
        g_autofree char *text =
            g_strdup_printf("in %s: %s", members, (char *)camps.texts->pdata[i]);
        add_note(article, TONE_STRONG, label, text, NULL);
    }
    camps_clear(&camps);
}

/* Each kind of warning once, in the words of the first report that has it. */
static void add_report_warnings(struct article *article, const struct merge *merge)
{
    struct camps camps = camps_new();
    g_autoptr(GPtrArray) firsts = g_ptr_array_new();
    for (guint i = 0; i < merge->columns->len; i++) {
        const struct merge_column *column = merge->columns->pdata[i];
        for (guint j = 0; j < column->report->warnings->len; j++) {
            struct warning *warning = column->report->warnings->pdata[j];
            if (camps_add(&camps, warning->code, column))
                g_ptr_array_add(firsts, warning);
        }
    }
    for (guint i = 0; i < firsts->len; i++) {
        const struct warning *warning = firsts->pdata[i];
        g_autofree char *members = camp_members(&camps, warning->code);
        add_warning(article, warning->code, members, warning->message, warning->remedy);
    }
    camps_clear(&camps);
}

void build_merge(struct article *article, const struct view *view)
{
    const struct merge *merge = view->merge;
    article->title =
        g_strdup_printf("callcost: %u report%s", merge->columns->len, plural(merge->columns->len));
    add_odd_ones(article, merge);
    add_calls(article, merge);
    add_throughputs(article, merge);
    add_facts(article, merge);
    add_gaps(article, merge, "unknown", why_unknown);
    add_gaps(article, merge, "not measured", why_not_measured);
    add_report_warnings(article, merge);
    if (article->medium == MEDIUM_PAGE)
        add_chart(article, view);
}
