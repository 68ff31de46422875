#include "render/annotations.h"

#include "render/probe_changes.h"
#include "render/text.h"
#include "render/words.h"
#include "report/rows.h"

#include <string.h>

/* The runner cuts a message at 4,096 characters. */
enum { LONGEST_TEXT = 4000 };
/* GitHub shows this many of each level for a step, and drops the rest without a word. */
enum { MOST_SHOWN = 10 };

static void append_escaped(GString *out, const char *text, const char *special)
{
    g_autofree char *visible = text_visible(text);
    g_autoptr(GString) safe = g_string_new(visible);
    if (g_utf8_strlen(visible, -1) > LONGEST_TEXT)
        g_string_truncate(safe, (gsize)(g_utf8_offset_to_pointer(visible, LONGEST_TEXT) - visible));
    text_guard_log(safe);
    for (const char *at = safe->str; *at; at++) {
        if (strchr(special, *at))
            g_string_append_printf(out, "%%%02X", *at);
        else
            g_string_append_c(out, *at);
    }
}

static void annotate(GString *out, const char *level, const char *subject, const char *message,
                     const char *file, unsigned line)
{
    g_string_append_printf(out, "::%s ", level);
    if (file) {
        append_escaped(g_string_append(out, "file="), file, "%\n:,");
        g_string_append_printf(out, ",line=%u,", line);
    }
    g_string_append(out, "title=callcost");
    if (subject)
        append_escaped(g_string_append(out, "%3A "), subject, "%\n:,");
    append_escaped(g_string_append(out, "::"), message, "%\n");
    g_string_append_c(out, '\n');
}

static void annotate_findings(GString *out, const struct check *check,
                              char *(*locate)(const char *file))
{
    for (guint i = 0; i < check->findings->len; i++) {
        const struct finding *finding = check->findings->pdata[i];
        if (finding->outcome == OUTCOME_PASSED)
            continue;
        g_autofree char *words = finding_words(finding);
        g_autofree char *file = finding->file ? locate(finding->file) : NULL;
        annotate(out, "error", finding->probe, words, file, finding->line);
    }
}

static void annotate_comparison(GString *out, const struct comparison *comparison)
{
    g_autoptr(GPtrArray) probes = changes_by_probe(comparison);
    for (guint i = 0; i < probes->len; i++) {
        const struct probe_changes *changed = probes->pdata[i];
        if (changed->fails)
            annotate(out, "error", changed->probe, changed->words->str, NULL, 0);
        else if (changed->is_untold)
            annotate(out, "error", changed->probe, changed->gap, NULL, 0);
        else if (changed->gap && changed->pair->after->status == STATUS_FAILED)
            annotate(out, "warning", changed->probe, changed->gap, NULL, 0);
    }
    for (guint i = 0; i < comparison->warnings->len; i++) {
        const struct warning *warning = comparison->warnings->pdata[i];
        g_autofree char *words = warning_words(warning);
        annotate(out, "warning", warning->code, words, NULL, 0);
    }
    g_autofree char *differences = differences_words(comparison);
    if (*differences)
        annotate(out, "notice", DIFFERENCES_TITLE, differences, NULL, 0);
}

void render_error_annotation(GString *out, const char *message, const char *file, unsigned line)
{
    annotate(out, "error", NULL, message, file, line);
}

/* Where a level has too many, the last that is shown counts the rest. */
static void append_level(GString *out, char *const *lines, const char *level)
{
    g_autofree char *start = g_strdup_printf("::%s ", level);
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    for (; *lines; lines++)
        if (g_str_has_prefix(*lines, start))
            g_ptr_array_add(own, *lines);
    guint shown = own->len > MOST_SHOWN ? MOST_SHOWN - 1 : own->len;
    for (guint i = 0; i < shown; i++)
        g_string_append_printf(out, "%s\n", (const char *)own->pdata[i]);
    if (shown == own->len)
        return;
    g_autofree char *rest = g_strdup_printf(
        "%u more %ss are not annotated, since GitHub shows only %d; see the step's output",
        own->len - shown, level, MOST_SHOWN);
    annotate(out, level, "and more", rest, NULL, 0);
}

static void annotate_view(GString *out, const struct view *view, char *(*locate)(const char *file))
{
    if (view->check)
        annotate_findings(out, view->check, locate);
    for (guint i = 0; view->kind == VIEW_RUN && i < view->report->results->len; i++) {
        const struct result *result = view->report->results->pdata[i];
        if (result->status == STATUS_FAILED)
            annotate(out, row_is_stopped(result) ? "warning" : "error", result->id, result->reason,
                     NULL, 0);
    }
    if (view->kind == VIEW_COMPARISON)
        annotate_comparison(out, view->comparison);
}

void render_annotations(GString *out, const struct view *view, char *(*locate)(const char *file))
{
    g_autoptr(GString) all = g_string_new(NULL);
    annotate_view(all, view, locate);
    g_auto(GStrv) lines = g_strsplit_set(all->str, "\n", -1);
    append_level(out, lines, "error");
    append_level(out, lines, "warning");
    append_level(out, lines, "notice");
}
