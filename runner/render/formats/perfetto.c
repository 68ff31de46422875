/* The timelines in Chrome's trace event format. Each command is a process there, and each row of
 * its timeline a thread: a track for every real process would be thousands. */
#include "render/dump.h"
#include "render/render.h"
#include "render/start_words.h"
#include "render/timeline.h"
#include "report/json_values.h"

#include <math.h>

/* Whole ones, so that no rounding makes a slice overlap the next, which Perfetto would drop. */
static json_int_t microseconds(double ns)
{
    return (json_int_t)(ns / 1000);
}

/* Takes over the value. */
static void add_metadata(json_t *events, const char *name, int process, unsigned track,
                         const char *key, json_t *value)
{
    json_array_append_new(events, json_pack("{ss ss si si s{so}}", "ph", "M", "name", name, "pid",
                                            process, "tid", (int)track, "args", key, value));
}

static json_t *details_json(const struct result *result, const struct process_span *span)
{
    g_autofree char *words = arguments_words(&span->words);
    g_autofree char *starter = starter_words(result, span->site);
    return json_pack("{si ss* ss* so* so*}", "pid", span->pid, "words", *words ? words : NULL,
                     "started_by", *starter ? starter : NULL, "already_running",
                     isnan(span->start_ns) ? json_true() : NULL, "still_running",
                     isnan(span->end_ns) ? json_true() : NULL);
}

/* The ids of threads are one series for all processes, and start after theirs. */
static void add_command(json_t *events, const struct result *result, int *ids)
{
    struct timeline_layout layout = timeline_layout_of(result);
    g_autoptr(GArray) bars = layout.bars;
    int process = ++*ids;
    unsigned first_track = (unsigned)process + 1;
    *ids += (int)layout.rows;
    g_autofree char *left_out = left_out_words(result->command->timeline);
    g_autofree char *name =
        g_strconcat(result->id, ": ", result->call, left_out ? ". " : "", left_out, NULL);
    add_metadata(events, "process_name", process, (unsigned)process, "name", text_json(name));
    for (unsigned row = 0; row < layout.rows; row++) {
        add_metadata(events, "thread_name", process, first_track + row, "name", json_string("row"));
        add_metadata(events, "thread_sort_index", process, first_track + row, "sort_index",
                     json_integer(row));
    }
    for (guint i = 0; i < bars->len; i++) {
        const struct timeline_bar *bar = &g_array_index(bars, struct timeline_bar, i);
        g_autofree char *label = bar_label(bar);
        g_autofree char *program = program_words(bar->span->program, bar->span->is_fork);
        json_int_t start = microseconds(bar->start_ns);
        json_array_append_new(events, json_pack("{ss ss ss si si sI sI so}", "ph", "X", "name",
                                                label, "cat", program, "pid", process, "tid",
                                                (int)(first_track + bar->row), "ts", start, "dur",
                                                microseconds(bar->end_ns) - start, "args",
                                                details_json(result, bar->span)));
    }
}

void render_perfetto(GString *out, const struct view *view, const struct style *style)
{
    (void)style;
    json_t *events = json_array();
    int ids = 0;
    for (guint i = 0; i < view->report->results->len; i++)
        if (has_timeline(view->report->results->pdata[i]))
            add_command(events, view->report->results->pdata[i], &ids);
    dump_json(out, json_pack("{so}", "traceEvents", events));
}
