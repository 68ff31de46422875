/* callcost's own JSON, for every view. docs/report-format.md leads to the keys. */
#include "report/json.h"
#include "compare/compare.h"
#include "compare/merge.h"
#include "compare/shifts.h"
#include "gate/check.h"
#include "render/dump.h"
#include "render/render.h"
#include "report/json_sites.h"
#include "report/json_values.h"
#include "report/rows.h"

#include <math.h>

enum { VERSION = 1 };

static json_t *finding_json(const void *item)
{
    const struct finding *finding = item;
    // clang-format off
    return json_pack("{so so so so so so ss so so so so}",
                     "id", text_json(finding->result->id),
                     "cpu", cpu_json(finding->result->cpu),
                     "pattern", text_json(finding->pattern),
                     "rule", text_json(finding->rule),
                     "file", text_json(finding->file),
                     "line", dump_number(finding->file ? (double)finding->line : NAN),
                     "outcome", outcome_name(finding->outcome),
                     "observed", text_json(finding->observed),
                     "value", dump_number(finding->value),
                     "detail", text_json(finding->detail),
                     "by_name", tally_json(finding->names));
    // clang-format on
}

/* A check is its report with one key more, so that every command that reads reports reads it. */
static json_t *run_json(const struct view *view)
{
    json_t *report = report_to_json(view->report);
    for (guint i = 0; i < view->report->results->len; i++)
        put_abridged_stacks(json_array_get(json_object_get(report, "results"), i),
                            view->report->results->pdata[i]);
    const struct check *check = view->check;
    if (!check || (view->kind == VIEW_RUN && check->findings->len == 0))
        return report;
    json_t *totals = json_object();
    for (enum outcome outcome = 0; outcome < OUTCOMES; outcome++)
        dump_set_known(totals, outcome_name(outcome), check->totals[outcome]);
    json_object_set_new(report, "check",
                        json_pack("{sb so so}", "passed", check_status(check) == EXIT_DONE,
                                  "totals", totals, "findings",
                                  list_json(check->findings, finding_json)));
    return report;
}

static json_t *difference_json(const void *item)
{
    const struct difference *difference = item;
    return json_pack("{ss so so so}", "section", difference->section, "key",
                     text_json(difference->key), "before", text_json(difference->before), "after",
                     text_json(difference->after));
}

static json_t *growths_json(const GArray *grown)
{
    json_t *list = json_array();
    for (guint i = 0; i < grown->len; i++) {
        const struct growth *growth = &g_array_index(grown, struct growth, i);
        json_array_append_new(
            list, json_pack("{so so so so}", "before", dump_number(growth->before), "after",
                            dump_number(growth->after), "paths", texts_json(growth->site->paths),
                            "stack", stack_json(growth->site->stack)));
    }
    return list;
}

static json_t *change_json(const void *item)
{
    const struct change *change = item;
    // clang-format off
    return json_pack("{so so so so so so so sb so so*}",
                     "id", text_json(change->id),
                     "cpu", cpu_json(change->cpu),
                     "field", text_json(change->field),
                     "before", text_json(change->before),
                     "after", text_json(change->after),
                     "before_value", dump_number(change->before_value),
                     "after_value", dump_number(change->after_value),
                     "fails", change->fails,
                     "note", text_json(change->note),
                     "sites", change->grown ? growths_json(change->grown) : NULL);
    // clang-format on
}

static json_t *speed_json(const void *item)
{
    const struct speed *speed = item;
    // clang-format off
    return json_pack("{so so so* so so so ss sb}",
                     "id", text_json(speed->id),
                     "cpu", cpu_json(speed->cpu),
                     "copies", speed->copies ? json_integer(speed->copies) : NULL,
                     "before", dump_number(speed->before),
                     "after", dump_number(speed->after),
                     "percent", dump_number(round(speed->percent * 100) / 100),
                     "verdict", trend_name(speed->trend),
                     "fails", speed->fails);
    // clang-format on
}

static json_t *shifts_json(const GPtrArray *all)
{
    json_t *list = json_array();
    for (guint i = 0; i < all->len; i++) {
        const struct shifts *shifts = all->pdata[i];
        for (guint k = 0; k < shifts->lines->len; k++) {
            const struct shift *shift = &g_array_index(shifts->lines, struct shift, k);
            const struct site *site = shift->sites->pdata[0];
            // clang-format off
            json_array_append_new(list, json_pack("{so so so so so}",
                "id", text_json(shifts->pair->id),
                "syscall", text_json(site->syscall),
                "before_ns", number_json(shift->before_ns, TIME_DIGITS),
                "after_ns", number_json(shift->after_ns, TIME_DIGITS),
                "stack", stack_json(stack_abridged(site->stack))));
            // clang-format on
        }
    }
    return list;
}

static json_t *source_json(const char *label, const struct report *report)
{
    return json_pack("{so so so}", "label", text_json(label), "started", text_json(report->started),
                     "warnings", warnings_to_json(report->warnings));
}

static json_t *comparison_json(const struct comparison *comparison)
{
    // clang-format off
    return json_pack("{ss si sb si si si so so so so so so so so* so so}",
                     "format", "callcost-comparison",
                     "version", VERSION,
                     "passed", comparison_status(comparison) == EXIT_DONE,
                     "failures", (int)comparison->failures,
                     "unknown", (int)comparison->untold,
                     "probes", (int)comparison->probes,
                     "before", source_json(comparison->before_label, comparison->before),
                     "after", source_json(comparison->after_label, comparison->after),
                     "max_slowdown", dump_number(comparison->max_slowdown),
                     "drift", dump_number(comparison->drift),
                     "differences", list_json(comparison->differences, difference_json),
                     "changes", list_json(comparison->changes, change_json),
                     "times", list_json(comparison->times, speed_json),
                     "lines", comparison->shifts->len ? shifts_json(comparison->shifts) : NULL,
                     "throughputs", list_json(comparison->throughputs, speed_json),
                     "warnings", warnings_to_json(comparison->warnings));
    // clang-format on
}

static json_t *column_json(const void *item)
{
    const struct merge_column *column = item;
    json_t *source = source_json(column->label, column->report);
    json_object_set_new(source, "file", text_json(column->file));
    dump_set_known(source, "odd_cells", column->odd_cells);
    return source;
}

static json_t *fact_json(const struct merge_fact *fact, guint columns)
{
    json_t *values = json_array();
    json_t *odd = json_array();
    for (guint i = 0; i < columns; i++) {
        json_array_append_new(values, text_json(fact->values[i]));
        json_array_append_new(odd, json_boolean(fact->odd[i]));
    }
    return json_pack("{ss so so so}", "section", fact->section, "key", text_json(fact->key),
                     "values", values, "odd", odd);
}

/* Less than a whole result: a fleet has many cells. */
static json_t *cell_json(const struct merge_cell *cell)
{
    const struct result *result = cell->result;
    if (!result)
        return json_pack("{ss ss? sn}", "status", "absent", "odd", cell->odd, "odd_time");
    const struct syscalls *syscalls = result->syscalls;
    enum truth cached = row_cached(result);
    // clang-format off
    return json_pack("{ss ss? ss? so so ss so so so so}",
                     "status", status_name(result->status),
                     "odd", cell->odd,
                     "odd_time", cell->odd_time,
                     "reason", text_json(result->reason),
                     "median_ns", dump_number(result->time ? result->time->median_ns : NAN),
                     "path", path_name(result->path),
                     "syscalls", dump_number(syscalls ? syscalls->per_call : NAN),
                     "by_name", tally_json(syscalls ? &syscalls->by_name : NULL),
                     "cached", cached == UNKNOWN ? json_null() : json_boolean(cached == YES),
                     "stale_after", text_json(result->cache ? result->cache->stale_after : NULL));
    // clang-format on
}

static json_t *row_json(const struct merge_row *row, guint columns)
{
    json_t *cells = json_array();
    for (guint i = 0; i < columns; i++)
        json_array_append_new(cells, cell_json(&row->cells[i]));
    return json_pack("{so so so so so}", "id", text_json(row->id), "name", text_json(row->probe),
                     "call", text_json(row->call), "median_ns", dump_number(row->median_ns),
                     "cells", cells);
}

static json_t *merge_json(const struct merge *merge)
{
    json_t *facts = json_array();
    json_t *rows = json_array();
    for (guint i = 0; i < merge->facts->len; i++)
        json_array_append_new(facts, fact_json(merge->facts->pdata[i], merge->columns->len));
    for (guint i = 0; i < merge->rows->len; i++)
        json_array_append_new(rows, row_json(merge->rows->pdata[i], merge->columns->len));
    return json_pack("{ss si so so so}", "format", "callcost-merge", "version", VERSION, "reports",
                     list_json(merge->columns, column_json), "differences", facts, "rows", rows);
}

static json_t *facts_json(const struct view *view)
{
    const char *format = view->kind == VIEW_LIST      ? "callcost-list"
                         : view->kind == VIEW_MACHINE ? "callcost-env"
                                                      : "callcost-vdso";
    json_t *json = json_pack("{ss si}", "format", format, "version", VERSION);
    json_object_update(json, view->facts);
    return json;
}

void render_json(GString *out, const struct view *view, const struct style *style)
{
    (void)style;
    if (view->kind & VIEW_REPORT)
        dump_json(out, run_json(view));
    else if (view->kind == VIEW_COMPARISON)
        dump_json(out, comparison_json(view->comparison));
    else if (view->kind == VIEW_MERGE)
        dump_json(out, merge_json(view->merge));
    else
        dump_json(out, facts_json(view));
}
