/* RFC 4180, with text that no spreadsheet takes for a formula: a field that starts with =, +, - or
 * @ gets a ' in front. An unknown value is left empty. */
#include "compare/compare.h"
#include "compare/merge.h"
#include "compare/shifts.h"
#include "render/probe_changes.h"
#include "render/render.h"
#include "render/site_words.h"
#include "render/text.h"
#include "render/words.h"
#include "report/figure.h"
#include "report/id.h"
#include "report/metric.h"
#include "report/rows.h"

#include <math.h>
#include <string.h>

/* Programs may read a column by its place, so these keep theirs. Any other metric comes last. */
#define RESULT_COLUMNS                                                                             \
    "label,id,topic,runtime,variant,call,status,reason,cpu,median_ns,min_ns,max_ns,ratio_to,"      \
    "ratio,ratio_low,ratio_high,path,syscalls_per_call,syscalls,first_call,vdso_per_call,cached,"  \
    "stale_after,warnings,ticks,user_ns,sys_ns,instructions,cycles,kernel_instructions,copies,"    \
    "per_second,speedup,efficiency,index"

static bool comes_last(const struct metric *metric)
{
    g_autofree char *column = g_strconcat(",", metric->column, ",", NULL);
    return metric->column && !strstr(RESULT_COLUMNS, column);
}

static void put_result_columns(GString *out, const char *more)
{
    g_string_append(g_string_append(out, RESULT_COLUMNS), more);
    for (const struct metric *metric = metrics; metric->name; metric++)
        if (comes_last(metric))
            g_string_append_printf(out, ",%s", metric->column);
    g_string_append(out, ",run_ns,run_user_ns,run_kernel_ns,run_waiting_ns,run_idle_ns\r\n");
}

static bool looks_like_formula(const char *text)
{
    while (g_unichar_isspace(g_utf8_get_char(text)) && *text != '\n')
        text = g_utf8_next_char(text);
    return *text && g_utf8_strchr("=+-@\n＝＋－＠", -1, g_utf8_get_char(text));
}

/* Each field ends with a comma, and end_record() takes the last one back. */
static void put_text(GString *out, const char *text)
{
    g_autofree char *visible = text_visible(text);
    if (text)
        g_string_append(out, looks_like_formula(visible) ? "\"'" : "\"");
    for (const char *at = visible; *at; at++)
        g_string_append_c(g_string_append(out, *at == '"' ? "\"" : ""), *at);
    g_string_append(out, text ? "\"," : ",");
}

static void put_number(GString *out, double number)
{
    g_string_append_printf(out, "%s,", isfinite(number) ? figure_plain(number).text : "");
}

static void put_cpu(GString *out, int cpu)
{
    put_number(out, cpu == NO_CPU ? NAN : cpu);
}

static void put_truth(GString *out, enum truth truth)
{
    put_text(out, truth == UNKNOWN ? NULL : truth_name(truth));
}

static void end_record(GString *out)
{
    g_string_append(g_string_truncate(out, out->len - 1), "\r\n");
}

static void put_times(GString *out, const struct timing *time, const struct ratio *ratio)
{
    put_number(out, time ? time->median_ns : NAN);
    put_number(out, time ? time->min_ns : NAN);
    put_number(out, time ? time->max_ns : NAN);
    put_text(out, ratio ? ratio->to : NULL);
    put_number(out, ratio ? ratio->median : NAN);
    put_number(out, ratio ? ratio->low : NAN);
    put_number(out, ratio ? ratio->high : NAN);
}

static void put_verdicts(GString *out, const struct report *report, const struct result *result)
{
    const struct syscalls *syscalls = result->syscalls;
    g_autofree char *counts = syscalls ? syscalls_words(syscalls) : NULL;
    g_autoptr(GString) codes = g_string_new(NULL);
    const GPtrArray *lists[] = {result->warnings, report->warnings};
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++)
        for (guint i = 0; i < lists[list]->len; i++)
            append_item(codes, " ", "%s", ((const struct warning *)lists[list]->pdata[i])->code);
    put_text(out, path_name(result->path));
    put_number(out, metric_read(&metrics[METRIC_SYSCALLS], result).value);
    put_text(out, counts);
    put_number(out, metric_read(&metrics[METRIC_FIRST_CALL], result).value);
    put_number(out, metric_read(&metrics[METRIC_VDSO], result).value);
    put_truth(out, row_cached(result));
    put_text(out, result->cache ? result->cache->stale_after : NULL);
    put_text(out, codes->len ? codes->str : NULL);
}

static void put_extras(GString *out, const struct result *result, const struct scale_point *point)
{
    for (const struct metric *metric = metrics; metric->name; metric++)
        if (metric->uses & METRIC_IS_DETAIL && !comes_last(metric))
            put_number(out, metric_read(metric, result).value);
    put_number(out, point ? (double)point->copies : NAN);
    put_number(out, point ? point->per_second : NAN);
    put_number(out, point ? point->speedup : NAN);
    put_number(out, point ? point->efficiency : NAN);
    put_number(out, point ? point->index : NAN);
}

static void put_watched_run(GString *out, const struct result *result)
{
    struct cost cost = row_has_unit(result, UNIT_TIME) ? cost_of_sites(result->sites)
                                                       : (struct cost){NAN, NAN, NAN, NAN};
    put_number(out, result->command ? result->command->wall_ns : NAN);
    put_number(out, result->command ? result->command->user_ns : NAN);
    put_number(out, cost.kernel_ns);
    put_number(out, cost.waiting_ns);
    put_number(out, cost.idle_ns);
}

/* One record, or one for each number of copies. `merged` is NULL but in a merge. */
static void put_result(GString *out, const char *label, const struct report *report,
                       const struct result *result, const struct merge_cell *merged)
{
    struct id_parts parts = id_split(result->id);
    guint points = result->scale ? result->scale->len : 0;
    for (guint i = 0; i < MAX(1, points); i++) {
        const char *texts[] = {label,
                               result->id,
                               parts.topic,
                               parts.runtime,
                               parts.variant,
                               result->call,
                               status_name(result->status),
                               result->reason};
        for (size_t j = 0; j < G_N_ELEMENTS(texts); j++)
            put_text(out, texts[j]);
        put_cpu(out, result->cpu);
        const struct versus *versus = result->versus;
        put_times(
            out, result->time,
            versus && !isnan(versus->median)
                ? &(struct ratio){versus->to, NO_CPU, versus->median, versus->low, versus->high}
                : result->ratio);
        put_verdicts(out, report, result);
        put_extras(out, result,
                   points ? &g_array_index(result->scale, struct scale_point, i) : NULL);
        if (merged) {
            put_text(out, merged->odd);
            put_text(out, merged->odd_time);
        }
        for (const struct metric *metric = metrics; metric->name; metric++)
            if (comes_last(metric))
                put_number(out, metric_read(metric, result).value);
        put_watched_run(out, result);
        end_record(out);
    }
}

static void put_merge(GString *out, const struct merge *merge)
{
    put_result_columns(out, ",odd,odd_time");
    for (guint i = 0; i < merge->columns->len; i++) {
        const struct merge_column *column = merge->columns->pdata[i];
        for (guint r = 0; r < merge->rows->len; r++) {
            const struct merge_cell *cell = &((struct merge_row *)merge->rows->pdata[r])->cells[i];
            if (cell->result)
                put_result(out, column->label, column->report, cell->result, cell);
        }
    }
}

static void put_check(GString *out, const char *label, const struct check *check)
{
    g_string_append(out, "label,id,cpu,rule,outcome,observed,value,detail,file,line\r\n");
    for (guint i = 0; i < check->findings->len; i++) {
        const struct finding *finding = check->findings->pdata[i];
        put_text(out, label);
        put_text(out, finding->result->id);
        put_cpu(out, finding->result->cpu);
        put_text(out, finding->rule);
        put_text(out, outcome_name(finding->outcome));
        put_text(out, finding->observed);
        put_number(out, finding->value);
        put_text(out, finding->detail);
        put_text(out, finding->file);
        put_number(out, finding->file ? (double)finding->line : NAN);
        end_record(out);
    }
}

/* Every record of a comparison has the shape of a change. */
static void put_change(GString *out, const struct comparison *comparison, const char *section,
                       const struct change *change, double percent)
{
    put_text(out, comparison->before_label);
    put_text(out, comparison->after_label);
    put_text(out, section);
    put_text(out, change->id);
    put_cpu(out, change->cpu);
    put_text(out, change->field);
    put_text(out, change->before);
    put_text(out, change->after);
    put_number(out, change->before_value);
    put_number(out, change->after_value);
    put_number(out, round(percent * 100) / 100);
    put_truth(out, change->fails ? YES : NO);
    put_text(out, change->note);
    end_record(out);
}

static void put_growths(GString *out, const struct comparison *comparison,
                        const struct change *change)
{
    for (guint i = 0; change->grown && i < change->grown->len; i++) {
        struct growth growth = g_array_index(change->grown, struct growth, i);
        g_autofree char *site = site_in_brief(growth.site);
        struct change part = *change;
        part.before = growth.before_text.text;
        part.after = growth.after_text.text;
        part.before_value = growth.before;
        part.after_value = growth.after;
        part.note = site;
        put_change(out, comparison, "sites", &part, NAN);
    }
}

static void put_speeds(GString *out, const struct comparison *comparison, const GPtrArray *speeds)
{
    for (guint i = 0; i < speeds->len; i++) {
        const struct speed *speed = speeds->pdata[i];
        g_autofree char *field =
            speed->copies ? g_strdup_printf("per_second.%u", speed->copies) : g_strdup("median_ns");
        struct change change = {.id = speed->id,
                                .cpu = speed->cpu,
                                .field = field,
                                .before_value = speed->before,
                                .after_value = speed->after,
                                .fails = speed->fails,
                                .note = (char *)trend_name(speed->trend)};
        put_change(out, comparison, speed->copies ? "throughputs" : "times", &change,
                   speed->percent);
    }
}

static void put_shifts(GString *out, const struct comparison *comparison,
                       const struct shifts *shifts)
{
    for (guint i = 0; i < shifts->lines->len; i++) {
        const struct shift *shift = &g_array_index(shifts->lines, struct shift, i);
        g_autofree char *site = site_in_brief(shift->sites->pdata[0]);
        struct change change = {.id = shifts->pair->id,
                                .cpu = NO_CPU,
                                .field = "time_ns",
                                .before_value = shift->before_ns,
                                .after_value = shift->after_ns,
                                .note = site};
        put_change(out, comparison, "lines", &change,
                   100 * (shift->after_ns / shift->before_ns - 1));
    }
}

/* What the comparison could not judge, and what weakens the rest. */
static void put_caveats(GString *out, const struct comparison *comparison)
{
    const struct change blank = {.cpu = NO_CPU, .before_value = NAN, .after_value = NAN};
    g_autoptr(GPtrArray) probes = changes_by_probe(comparison);
    for (guint i = 0; i < probes->len; i++) {
        const struct probe_changes *changed = probes->pdata[i];
        if (!changed->gap)
            continue;
        struct change gap = blank;
        gap.id = changed->pair->id;
        gap.cpu = changed->pair->cpu;
        gap.note = changed->gap;
        put_change(out, comparison, "not_compared", &gap, NAN);
    }
    for (guint i = 0; i < comparison->warnings->len; i++) {
        const struct warning *warning = comparison->warnings->pdata[i];
        struct change caveat = blank;
        caveat.field = warning->code;
        caveat.note = warning->message;
        put_change(out, comparison, "warnings", &caveat, NAN);
    }
}

static void put_comparison(GString *out, const struct comparison *comparison)
{
    g_string_append(out, "before_label,after_label,section,id,cpu,field,before,after,before_value,"
                         "after_value,percent,fails,note\r\n");
    for (guint i = 0; i < comparison->differences->len; i++) {
        const struct difference *difference = comparison->differences->pdata[i];
        struct change change = {.cpu = NO_CPU,
                                .field = difference->key,
                                .before = difference->before,
                                .after = difference->after,
                                .before_value = NAN,
                                .after_value = NAN};
        put_change(out, comparison, difference->section, &change, NAN);
    }
    for (guint i = 0; i < comparison->changes->len; i++)
        put_change(out, comparison, "changes", comparison->changes->pdata[i], NAN);
    for (guint i = 0; i < comparison->changes->len; i++)
        put_growths(out, comparison, comparison->changes->pdata[i]);
    put_speeds(out, comparison, comparison->times);
    put_speeds(out, comparison, comparison->throughputs);
    for (guint i = 0; i < comparison->shifts->len; i++)
        put_shifts(out, comparison, comparison->shifts->pdata[i]);
    put_caveats(out, comparison);
}

void render_csv(GString *out, const struct view *view, const struct style *style)
{
    (void)style;
    const struct report *report = view->report;
    if (view->kind == VIEW_MERGE) {
        put_merge(out, view->merge);
    } else if (view->kind == VIEW_COMPARISON) {
        put_comparison(out, view->comparison);
    } else if (view->kind == VIEW_CHECK) {
        put_check(out, report->label, view->check);
    } else {
        put_result_columns(out, "");
        for (guint i = 0; i < report->results->len; i++)
            put_result(out, report->label, report, report->results->pdata[i], NULL);
    }
}
