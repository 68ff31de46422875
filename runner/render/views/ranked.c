/* The table of a ranking: for each task, its runtimes from the fastest on. */
#include "render/ranking.h"
#include "render/text.h"
#include "render/views/views.h"
#include "render/words.h"
#include "report/rows.h"

#include <math.h>

/* Of the usual figures with their gaps, of each further one, and of the system calls' names. */
enum { FIGURES_WIDTH = 36, FURTHER_WIDTH = 10, LEAST_NAMES_WIDTH = 30, MOST_NAMES_WIDTH = 72 };

/* Which columns the table needs. */
struct layout {
    bool returns, blocks, counts;
    unsigned label_width, names_width;
};

static struct layout survey(const struct report *report, unsigned columns)
{
    struct layout layout = {0};
    for (guint i = 0; i < report->results->len; i++) {
        const struct result *result = report->results->pdata[i];
        g_autofree char *label = variant_title(id_split(result->id));
        g_autofree char *shown = text_one_line(label);
        layout.label_width = MAX(layout.label_width, text_width(shown));
        layout.returns |= result->time && !isnan(result->time->returned_ns);
        layout.blocks |= row_blocks(result);
        layout.counts |= result->syscalls != NULL;
    }
    unsigned taken = layout.label_width + FIGURES_WIDTH + layout.returns * FURTHER_WIDTH;
    unsigned room = columns ? columns - MIN(taken, columns) : G_MAXUINT;
    layout.blocks &= room >= FURTHER_WIDTH + LEAST_NAMES_WIDTH;
    layout.names_width = MIN(room - layout.blocks * FURTHER_WIDTH, MOST_NAMES_WIDTH);
    return layout;
}

static void add_times(struct row *row, const struct layout *layout, const struct result *result,
                      const struct result *fastest)
{
    const struct timing *time = result->time;
    if (!time) {
        add_cell(row, result->status == STATUS_FAILED ? TONE_BAD : TONE_FAINT, "%s",
                 row_ended_well(result) ? "?" : row_status_word(result));
        add_blank(row);
    } else {
        add_cell(row, TONE_STRONG, "%s%s", doubt_about(result) ? "! " : "",
                 figure_duration(time->median_ns).text);
        add_cell(row, TONE_PLAIN, "%s",
                 figure_ratio(time->median_ns / fastest->time->median_ns).text);
    }
    if (layout->returns)
        add_cell(row, TONE_FAINT, "%s",
                 time && !isnan(time->returned_ns) ? figure_duration(time->returned_ns).text : "");
    if (layout->blocks)
        add_cell(row, TONE_FAINT, "%s",
                 row_blocks(result) ? figure_duration(time->cpu_ns).text : "");
}

static void add_counts(struct row *row, const struct layout *layout, const struct result *result)
{
    if (!result->syscalls) {
        add_cell(row, TONE_FAINT, "%s", row_ended_well(result) ? "?" : "");
        add_blank(row);
        return;
    }
    struct caused caused = caused_by(result);
    g_autofree char *names = caused_words(caused, layout->names_width);
    add_cell(row, path_tone(caused_path(result)), "%s", caused_figure(caused).text);
    add_cell(row, TONE_FAINT, "%s", names);
}

void add_ranking(struct article *article, const struct report *report)
{
    struct layout layout = survey(report, article->columns);
    struct table *table = add_table(article);
    add_column(table, COLUMN_KEY, "%s", "");
    add_column(table, COLUMN_RIGHT, "time/call");
    add_column(table, COLUMN_RIGHT, "vs best");
    if (layout.returns)
        add_column(table, COLUMN_RIGHT, "returns");
    if (layout.blocks)
        add_column(table, COLUMN_RIGHT, "on CPU");
    if (layout.counts) {
        add_column(table, COLUMN_RIGHT, "syscalls");
        add_column(table, COLUMN_WRAPS, "most frequent");
    }
    g_autoptr(GPtrArray) results = fastest_first(report->results);
    const struct result *fastest = NULL;
    bool has_doubts = false, has_unseen = false;
    for (guint i = 0; i < results->len; i++) {
        const struct result *result = results->pdata[i];
        struct id_parts parts = id_split(result->id);
        bool opens = !fastest || id_split(fastest->id).topic != parts.topic;
        fastest = opens ? result : fastest;
        struct row *row = add_row(table, opens ? topic_title(result) : NULL);
        g_autofree char *label = variant_title(parts);
        add_cell(row, TONE_PLAIN, "%s", label);
        add_times(row, &layout, result, fastest);
        if (layout.counts)
            add_counts(row, &layout, result);
        has_unseen |= result->syscalls && caused_by(result).is_least;
        has_doubts |= result->time && doubt_about(result);
    }
    g_autoptr(GString) legend = g_string_new(NULL);
    if (layout.counts)
        g_string_append(legend, "syscalls: all that one call causes, in any thread");
    if (has_unseen)
        append_item(legend, " · ", "+: more may have gone unseen");
    if (layout.returns)
        append_item(legend, " · ", "returns: where the call leaves the rest of its work for later");
    if (layout.blocks)
        append_item(legend, " · ", "on CPU: where the call also waits");
    if (has_doubts)
        append_item(legend, " · ", "!: uncertain, see its warning");
    if (legend->len > 0)
        add_paragraph(article, TONE_FAINT, "%s", legend->str);
}
