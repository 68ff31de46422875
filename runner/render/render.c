#include "render/render.h"

#include "render/flame.h"
#include "render/text.h"
#include "render/timeline.h"
#include "report/rows.h"

#include <string.h>

static bool is_timed(const struct result *result)
{
    return result->time != NULL;
}

static bool is_timed_or_counted(const struct result *result)
{
    return row_is_measured(result) && (result->time || result->syscalls || result->scale);
}

const struct format formats[] = {
    {"table", "txt", VIEW_ANY, render_table, NULL},
    {"json", "json", VIEW_ANY, render_json, NULL},
    {"markdown", "md", VIEW_ANY, render_markdown, NULL},
    {"html", "htm", VIEW_ANY, render_html, NULL},
    {"svg", "svg", VIEW_REPORT | VIEW_MERGE, render_svg, NULL},
    {"csv", "csv", VIEW_RESULT, render_csv, NULL},
    {"junit", "xml", VIEW_RESULT, render_junit, NULL},
    {"benchstat", "bench", VIEW_REPORT | VIEW_MERGE, render_benchstat, NULL},
    {"gbench", NULL, VIEW_REPORT, render_gbench, is_timed},
    {"action-benchmark", NULL, VIEW_REPORT, render_action_benchmark, is_timed_or_counted},
    {"collapsed", "folded", VIEW_REPORT, render_collapsed, flame_holds},
    {"perfetto", NULL, VIEW_REPORT, render_perfetto, has_timeline},
    {NULL, NULL, 0, NULL, NULL},
};

const struct format *format_named(const char *name)
{
    for (const struct format *format = formats; format->name; format++)
        if (g_ascii_strcasecmp(format->name, name) == 0)
            return format;
    return NULL;
}

const struct format *format_for_file(const char *path)
{
    const char *dot = strrchr(path, '.');
    if (!dot)
        return NULL;
    for (const struct format *format = formats; format->name; format++)
        if (format->extension && g_ascii_strcasecmp(format->extension, dot + 1) == 0)
            return format;
    return format_named(dot + 1);
}

char *format_names(enum view_kind kind, const char *separator)
{
    GString *names = g_string_new(NULL);
    for (const struct format *format = formats; format->name; format++)
        if (format->views & kind)
            append_item(names, separator, "%s", format->name);
    return g_string_free(names, FALSE);
}

bool format_stays_empty(const struct format *format, const struct view *view)
{
    if (!format->holds)
        return false;
    for (guint i = 0; i < view->report->results->len; i++)
        if (format->holds(view->report->results->pdata[i]))
            return false;
    return true;
}

GString *render(const struct format *format, const struct view *view, const struct style *style)
{
    GString *out = g_string_new(NULL);
    format->render(out, view, style);
    text_guard_log(out);
    return out;
}
