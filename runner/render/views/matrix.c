/* A run as a row for each topic and a column for each runtime. */
#include "render/text.h"
#include "render/views/views.h"
#include "render/words.h"
#include "report/figure.h"
#include "report/id.h"
#include "report/rows.h"

#include <math.h>
#include <string.h>

enum { MOST_RUNTIMES = 64 };

struct line {
    char *title;
    const struct topic *topic; /* NULL for the user's */
    const struct result *cells[MOST_RUNTIMES];
};

struct matrix {
    GPtrArray *runtimes; /* interned */
    GPtrArray *lines;    /* struct line * */
    GHashTable *by_title;
    unsigned left_out;
    bool timed, grouped;
};

struct cell *add_verdict_cell(struct row *row, const struct result *result, double unit_ns)
{
    if (!result)
        return add_cell(row, TONE_PLAIN, "%s", "");
    const struct timing *time = result->time;
    const struct warning *doubt = doubt_about(result);
    const char *mark = !doubt ? "" : warnings_find(result->warnings, "folded") ? "~" : "!";
    struct figure figure = !time         ? (struct figure){""}
                           : unit_ns > 1 ? figure_ratio(time->median_ns / unit_ns)
                                         : figure_short_ns(time->median_ns);
    struct cell *cell = add_cell(row, verdict_tone(result), "%s%s", mark, figure.text);
    cell->verdict = verdict_word(result);
    cell->value = time ? time->median_ns : NAN;
    return cell;
}

/* Whether a verdict matches the glob, or a cell starts with the mark. */
static bool table_says(const struct table *table, const char *pattern)
{
    for (guint r = 0; r < table->rows->len; r++) {
        const GArray *cells = ((const struct row *)table->rows->pdata[r])->cells;
        for (guint i = 0; i < cells->len; i++) {
            const struct cell *cell = CELL(cells, i);
            if (cell->verdict &&
                (strchr(pattern, '*') ? g_pattern_match_simple(pattern, cell->verdict)
                                      : *cell->text == *pattern || *cell->verdict == *pattern))
                return true;
        }
    }
    return false;
}

void add_verdict_legend(struct article *article, const struct table *table)
{
    static const char *const meanings[][2] = {
        {"*sys*", "N sys: system calls for each call, in any thread"},
        {"*+*", "+: more may have gone unseen"},
        {"1/*", "1/N: one in N calls"},
        {"0.*", "0.N: that many for each call"},
        {"rare*", "rare: under one in 10,000 calls"},
        {"vDSO*", "vDSO: the kernel's code, without entering it"},
        {"user*", "user: neither kernel nor vDSO"},
        {"cached*", "cached: a remembered answer"},
        {"stale*", "stale: a remembered answer that went wrong"},
        {"own*", "own: the library's number, not the kernel's"},
        {"~", "~: folded away by the compiler"},
        {"!", "!: uncertain, see its warning"},
        {"?", "?: unknown"},
    };
    g_autoptr(GString) legend = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++)
        if (table_says(table, meanings[i][0]))
            append_item(legend, " · ", "%s", meanings[i][1]);
    if (legend->len > 0)
        add_paragraph(article, TONE_FAINT, "%s", legend->str);
}

static void line_free(void *line)
{
    g_free(((struct line *)line)->title);
    g_free(line);
}

static struct line *line_titled(struct matrix *matrix, const char *title)
{
    struct line *line = g_hash_table_lookup(matrix->by_title, title);
    if (!line) {
        line = g_new0(struct line, 1);
        line->title = g_strdup(title);
        g_ptr_array_add(matrix->lines, line);
        g_hash_table_insert(matrix->by_title, line->title, line);
    }
    return line;
}

/* The C family first, then the compiled languages, then the rest as they come. */
static int by_family(const void *a, const void *b)
{
    static const char *const order[] = {"c", "musl", "c32", "cpp", "rust", "go"};
    int difference = 0;
    for (int i = 0; i < (int)G_N_ELEMENTS(order); i++) {
        int lead = (int)G_N_ELEMENTS(order) - i;
        difference -= g_str_equal(*(char *const *)a, order[i]) ? lead : 0;
        difference += g_str_equal(*(char *const *)b, order[i]) ? lead : 0;
    }
    return difference;
}

GPtrArray *matrix_results(const struct report *report)
{
    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < report->results->len; i++)
        g_hash_table_add(ids, ((struct result *)report->results->pdata[i])->id);
    GPtrArray *results = g_ptr_array_new();
    for (guint i = 0; i < report->results->len; i++) {
        struct result *result = report->results->pdata[i];
        struct id_parts parts = id_split(result->id);
        g_autofree char *ordinary = g_strjoin("/", parts.topic, parts.runtime, NULL);
        if (!*parts.variant || result->kind != ROW_BUILT_IN ||
            !g_hash_table_contains(ids, ordinary))
            g_ptr_array_add(results, result);
    }
    return results;
}

static const char *group_of(const struct line *line)
{
    return line->topic ? line->topic->group : "your calls";
}

static void fill(struct matrix *matrix, const struct report *report)
{
    g_autoptr(GPtrArray) results = matrix_results(report);
    for (guint i = 0; i < results->len && matrix->runtimes->len < MOST_RUNTIMES; i++) {
        const char *runtime = id_split(((const struct result *)results->pdata[i])->id).runtime;
        if (!g_ptr_array_find(matrix->runtimes, runtime, NULL))
            g_ptr_array_add(matrix->runtimes, (char *)runtime);
    }
    g_ptr_array_sort(matrix->runtimes, by_family);
    matrix->left_out = report->results->len;
    for (guint i = 0; i < results->len; i++) {
        const struct result *result = results->pdata[i];
        struct id_parts parts = id_split(result->id);
        guint column = 0;
        if (!g_ptr_array_find(matrix->runtimes, parts.runtime, &column))
            continue;
        matrix->left_out--;
        g_autofree char *name =
            g_strjoin("/", parts.topic, *parts.variant ? parts.variant : NULL, NULL);
        g_autofree char *title = row_name(name, row_cpu(report, result));
        struct line *line = line_titled(matrix, title);
        line->cells[column] = result;
        if (row_topic(result))
            line->topic = row_topic(result);
        matrix->grouped |= !g_str_equal(group_of(line), group_of(matrix->lines->pdata[0]));
        matrix->timed |= result->time != NULL;
    }
}

static struct time_unit unit_of(const struct line *line)
{
    double least = NAN, most = NAN;
    for (size_t i = 0; i < MOST_RUNTIMES; i++) {
        if (line->cells[i] && line->cells[i]->time) {
            least = fmin(least, line->cells[i]->time->median_ns);
            most = fmax(most, line->cells[i]->time->median_ns);
        }
    }
    return time_unit_for(least, most);
}

void add_matrix(struct article *article, const struct report *report)
{
    g_autoptr(GPtrArray) runtimes = g_ptr_array_new();
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(line_free);
    g_autoptr(GHashTable) by_title = g_hash_table_new(g_str_hash, g_str_equal);
    struct matrix matrix = {runtimes, lines, by_title, 0, false, false};
    fill(&matrix, report);
    struct table *table = add_table(article);
    add_column(table, COLUMN_KEY, "%s", matrix.timed ? "per call" : "topic");
    if (matrix.timed)
        add_column(table, COLUMN_KEY, "%s", "");
    for (guint i = 0; i < runtimes->len; i++) {
        g_autofree char *title = runtime_title(runtimes->pdata[i]);
        /* These only build C's probes in another way. */
        bool is_spare = g_strv_contains((const char *[]){"musl", "c32", NULL}, runtimes->pdata[i]);
        add_column(table, COLUMN_RIGHT | (is_spare ? COLUMN_SPARE : 0), "%s", title);
    }
    const char *above = NULL;
    for (guint i = 0; i < lines->len; i++) {
        const struct line *line = lines->pdata[i];
        const char *group = group_of(line);
        struct row *row =
            add_row(table, matrix.grouped && g_strcmp0(group, above) != 0 ? group : NULL);
        above = group;
        struct time_unit unit = unit_of(line);
        add_cell(row, matrix.grouped ? TONE_PLAIN : TONE_STRONG, "%s", line->title);
        if (matrix.timed)
            add_cell(row, TONE_FAINT, "%s", unit.name);
        for (guint j = 0; j < runtimes->len; j++)
            add_verdict_cell(row, line->cells[j], unit.ns);
    }
    add_verdict_legend(article, table);
    for (guint i = 0; i < lines->len && matrix.timed; i++) {
        const struct line *line = lines->pdata[i];
        if (line->topic && line->topic->asked_ns > 0)
            add_paragraph(article, TONE_FAINT, "%s: the time beyond the %s that it asks for.",
                          line->title, figure_duration(line->topic->asked_ns).text);
    }
    if (matrix.left_out > 0 && article->medium != MEDIUM_PAGE)
        add_paragraph(article, TONE_FAINT, "The table without --matrix has %u more variant%s.",
                      matrix.left_out, plural(matrix.left_out));
}
