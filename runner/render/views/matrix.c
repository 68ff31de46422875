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
    const struct result *cells[MOST_RUNTIMES];
};

struct matrix {
    GPtrArray *runtimes; /* interned */
    GPtrArray *lines;    /* struct line * */
    GHashTable *by_title;
    unsigned left_out;
    bool timed;
};

struct cell *add_verdict_cell(struct row *row, const struct result *result)
{
    if (!result)
        return add_cell(row, TONE_PLAIN, "%s", "");
    const struct timing *time = result->time;
    bool folded = time && warnings_find(result->warnings, "folded");
    struct cell *cell = add_cell(row, verdict_tone(result), "%s%s", folded ? "~" : "",
                                 time ? figure_short_ns(time->median_ns).text : "");
    g_autofree char *verdict = verdict_word(result);
    /* Folding has a mark of its own. */
    cell->verdict = g_strconcat(verdict, result->warnings->len > (guint)folded ? "!" : "", NULL);
    cell->value = time ? time->median_ns : NAN;
    return cell;
}

static bool table_says(const struct table *table, const char *start)
{
    for (guint r = 0; r < table->rows->len; r++) {
        const GArray *cells = ((const struct row *)table->rows->pdata[r])->cells;
        for (guint i = 0; i < cells->len; i++) {
            const struct cell *cell = CELL(cells, i);
            if (cell->verdict &&
                (g_str_has_prefix(cell->verdict, start) || g_str_has_prefix(cell->text, start) ||
                 (*start == '!' && strchr(cell->verdict, '!'))))
                return true;
        }
    }
    return false;
}

void add_verdict_legend(struct article *article, const struct table *table)
{
    static const char *const meanings[][2] = {
        {"sys", "sys: one system call each time"},
        {"sys×", "sys×N: N of them"},
        {"1/", "1/N: one in N calls"},
        {"0.", "0.N: that many for each call"},
        {"rare", "rare: under one in 10,000 calls"},
        {"vDSO", "vDSO: the kernel's code, without entering it"},
        {"user", "user: neither kernel nor vDSO"},
        {"cached", "cached: a remembered answer"},
        {"stale", "stale: a remembered answer that went wrong"},
        {"own", "own: the library's number, not the kernel's"},
        {"~", "~: folded away by the compiler"},
        {"!", "!: its result has a warning"},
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
        if (!*parts.variant || !g_hash_table_contains(ids, ordinary))
            g_ptr_array_add(results, result);
    }
    return results;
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
        line_titled(matrix, title)->cells[column] = result;
        matrix->timed |= result->time != NULL;
    }
}

void add_matrix(struct article *article, const struct report *report)
{
    g_autoptr(GPtrArray) runtimes = g_ptr_array_new();
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(line_free);
    g_autoptr(GHashTable) by_title = g_hash_table_new(g_str_hash, g_str_equal);
    struct matrix matrix = {runtimes, lines, by_title, 0, false};
    fill(&matrix, report);
    struct table *table = add_table(article);
    add_column(table, COLUMN_KEY, "%s", matrix.timed ? "ns/call" : "topic");
    for (guint i = 0; i < runtimes->len; i++) {
        g_autofree char *title = runtime_title(runtimes->pdata[i]);
        add_column(table, COLUMN_RIGHT, "%s", title);
    }
    for (guint i = 0; i < lines->len; i++) {
        const struct line *line = lines->pdata[i];
        struct row *row = add_row(table, NULL);
        add_cell(row, TONE_STRONG, "%s", line->title);
        for (guint j = 0; j < runtimes->len; j++)
            add_verdict_cell(row, line->cells[j]);
    }
    add_verdict_legend(article, table);
    if (matrix.left_out > 0 && article->medium != MEDIUM_PAGE)
        add_paragraph(article, TONE_FAINT, "The table without --matrix has %u more variant%s.",
                      matrix.left_out, plural(matrix.left_out));
}
