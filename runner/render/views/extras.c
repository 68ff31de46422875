/* What --detail and scale add to a run. */
#include "render/text.h"
#include "render/views/views.h"
#include "render/words.h"
#include "report/figure.h"
#include "report/metric.h"
#include "report/rows.h"

#include <math.h>

enum { BAR_LENGTH = 24 };

static void add_number(struct row *row, double value, struct figure figure)
{
    add_cell(row, isnan(value) ? TONE_FAINT : TONE_PLAIN, "%s", figure.text)->value = value;
}

/* What the CPU's counters gave. Most kernels keep their own share from an ordinary user. */
enum pmu_use { NO_PMU, PMU_IN_USER_MODE, WHOLE_PMU };

static enum pmu_use pmu_use_of(const struct detail *detail)
{
    if (!isnan(detail->cycles) || !isnan(detail->kernel_instructions))
        return WHOLE_PMU;
    return isnan(detail->user_cycles) ? NO_PMU : PMU_IN_USER_MODE;
}

static void add_detail_cells(struct row *row, const struct detail *detail, enum pmu_use pmu)
{
    double system_share = detail->sys_ns / (detail->user_ns + detail->sys_ns);
    double total = detail->instructions + detail->kernel_instructions;
    add_number(row, detail->ticks, figure_ns(detail->ticks));
    add_number(row, detail->user_ns, figure_ns(detail->user_ns));
    add_number(row, detail->sys_ns, figure_ns(detail->sys_ns));
    add_number(row, system_share, figure_percent(system_share));
    add_number(row, detail->instructions, figure_whole(detail->instructions));
    if (pmu == PMU_IN_USER_MODE)
        add_number(row, detail->user_cycles, figure_ns(detail->user_cycles));
    if (pmu != WHOLE_PMU)
        return;
    add_number(row, detail->kernel_instructions, figure_whole(detail->kernel_instructions));
    add_number(row, total, figure_whole(total));
    add_number(row, detail->cycles, figure_ns(detail->cycles));
}

static void add_accounted(struct row *row, struct accounted figure)
{
    add_number(row, figure.per_call,
               figure.per_call >= 1000 ? figure_whole(figure.per_call)
                                       : figure_count(figure.per_call, figure.calls));
}

/* A rule brings only the figures that it needs. */
static bool was_asked_for(const struct result *result, const char *name)
{
    return result->detail && !why_is_unneeded(result_why(result, name));
}

static void add_memory(struct article *article, const struct report *report)
{
    static const char *const titles[] = {"page\nfaults", "context\nswitches", "allocations",
                                         "allocated\nbytes"};
    enum { OF_THREAD = 2 };
    struct table *table = NULL;
    const struct result *before = NULL;
    size_t first = 0, end = 0;
    for (guint i = 0; i < report->results->len; i++) {
        const struct result *result = report->results->pdata[i];
        if (!result->detail || result->detail->is_early)
            continue;
        if (!table) {
            add_heading(article, "Memory and sleep, for each call");
            table = add_probe_table(article);
            first = was_asked_for(result, "faults") ? 0 : OF_THREAD;
            end = was_asked_for(result, "allocations") ? G_N_ELEMENTS(titles) : OF_THREAD;
            for (size_t column = first; column < end; column++)
                add_column(table, COLUMN_RIGHT, "%s", titles[column]);
        }
        struct row *row = add_probe_row(article, table, result, before);
        const struct detail *detail = result->detail;
        const struct accounted figures[] = {detail->faults, detail->switches, detail->allocations,
                                            detail->allocated_bytes};
        for (size_t column = first; column < end; column++)
            add_accounted(row, figures[column]);
        if (row_cpu(report, result) != NO_CPU)
            add_remark(row, TONE_FAINT, "on CPU %d", result->cpu);
        before = result;
    }
}

static void add_cpu_use(struct article *article, const struct report *report)
{
    static const char *const titles[] = {"ticks",         "user\nns",     "system\nns",
                                         "system\nshare", "user\ninstr.", "kernel\ninstr.",
                                         "total\ninstr.", "core\ncycles"};
    enum { TITLES_WITHOUT_PMU = 5 };
    bool any = false;
    enum pmu_use pmu = NO_PMU;
    for (guint i = 0; i < report->results->len; i++) {
        const struct result *result = report->results->pdata[i];
        const struct detail *detail = result->detail;
        any |= was_asked_for(result, "instructions");
        pmu = detail ? MAX(pmu, pmu_use_of(detail)) : pmu;
    }
    if (!any)
        return;
    add_heading(article, "Each call in detail");
    struct table *table = add_probe_table(article);
    for (size_t i = 0; i < (pmu == WHOLE_PMU ? G_N_ELEMENTS(titles) : TITLES_WITHOUT_PMU); i++)
        add_column(table, COLUMN_RIGHT, "%s", titles[i]);
    if (pmu == PMU_IN_USER_MODE)
        add_column(table, COLUMN_RIGHT, "user\ncycles");
    const struct result *before = NULL;
    for (guint i = 0; i < report->results->len; i++) {
        const struct result *result = report->results->pdata[i];
        if (!result->detail)
            continue;
        struct row *row = add_probe_row(article, table, result, before);
        add_detail_cells(row, result->detail, pmu);
        if (row_cpu(report, result) != NO_CPU)
            add_remark(row, TONE_FAINT, "on CPU %d", result->cpu);
        before = result;
    }
    add_paragraph(article, TONE_FAINT, "The split into user and system time is a rough sample.");
    add_paragraph(article, TONE_FAINT, "Ticks are the CPU's own counter, not core cycles.%s",
                  pmu != NO_PMU
                      ? ""
                      : " Without a PMU, cycles and the kernel's share of the instructions "
                        "are unknown.");
}

void add_detail(struct article *article, const struct report *report)
{
    add_cpu_use(article, report);
    add_memory(article, report);
}

struct table *add_scale_table(struct article *article, const char *unit, bool with_index)
{
    add_heading(article, "Throughput of parallel %s", unit);
    struct table *table = add_table(article);
    add_column(table, COLUMN_RIGHT | COLUMN_KEY, "%s", unit);
    add_column(table, COLUMN_RIGHT, "calls/s");
    add_column(table, COLUMN_RIGHT, "speed-up");
    add_column(table, COLUMN_RIGHT, "efficiency");
    if (with_index)
        add_column(table, COLUMN_RIGHT, "index");
    add_column(table, COLUMN_OPTIONAL, "%s", "");
    return table;
}

void add_scale_rows(struct table *table, const char *title, const GArray *scale, bool with_index)
{
    double most = 0;
    for (guint i = 0; i < scale->len; i++)
        most = fmax(most, g_array_index(scale, struct scale_point, i).per_second);
    for (guint i = 0; i < scale->len; i++) {
        const struct scale_point *point = &g_array_index(scale, struct scale_point, i);
        struct row *row = add_row(table, i == 0 ? title : NULL);
        add_cell(row, TONE_PLAIN, "%u", point->copies);
        add_cell(row, TONE_STRONG, "%s", figure_whole(point->per_second).text);
        add_number(row, point->speedup, figure_ratio(point->speedup));
        add_number(row, point->efficiency, figure_percent(point->efficiency));
        if (with_index)
            add_cell(row, TONE_PLAIN, "%s",
                     isnan(point->index) ? "" : figure_ns(point->index).text);
        g_autoptr(GString) bar = g_string_new(NULL);
        for (int length = 0; length < BAR_LENGTH * point->per_second / most - 0.5; length++)
            g_string_append(bar, "█");
        add_cell(row, TONE_VDSO, "%s", bar->str);
    }
}

void add_scale(struct article *article, const struct report *report)
{
    bool any = false;
    bool with_index = false;
    for (guint i = 0; i < report->results->len; i++) {
        const GArray *scale = ((const struct result *)report->results->pdata[i])->scale;
        any |= scale != NULL;
        with_index |=
            scale && scale->len > 0 && !isnan(g_array_index(scale, struct scale_point, 0).index);
    }
    if (!any)
        return;
    struct table *table =
        add_scale_table(article, report->settings.threads ? "threads" : "copies", with_index);
    for (guint i = 0; i < report->results->len; i++) {
        const struct result *result = report->results->pdata[i];
        g_autofree char *title = g_strdup_printf("%s: %s", result->id, result->call);
        if (result->scale)
            add_scale_rows(table, title, result->scale, with_index);
    }
    if (with_index)
        add_paragraph(article, TONE_FAINT,
                      "The index is UnixBench's: loops a second / 15,000 × 10.");
}
