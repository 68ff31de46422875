#include "render/annotations.h"

#include "render/probe_changes.h"
#include "render/text.h"
#include "render/words.h"

#include <string.h>

/* The runner cuts a message at 4,096 characters. */
enum { LONGEST_TEXT = 4000 };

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
        annotate(out, finding->outcome == OUTCOME_UNSTEADY ? "warning" : "error", finding->probe,
                 words, file, finding->line);
    }
}

static void annotate_comparison(GString *out, const struct comparison *comparison)
{
    g_autoptr(GPtrArray) probes = changes_by_probe(comparison);
    for (guint i = 0; i < probes->len; i++) {
        const struct probe_changes *changed = probes->pdata[i];
        if (changed->fails)
            annotate(out, "error", changed->probe, changed->words->str, NULL, 0);
        else if (changed->pair->after && changed->pair->after->status == STATUS_FAILED)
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

void render_annotations(GString *out, const struct view *view, char *(*locate)(const char *file))
{
    if (view->check)
        annotate_findings(out, view->check, locate);
    for (guint i = 0; view->kind == VIEW_RUN && i < view->report->results->len; i++) {
        const struct result *result = view->report->results->pdata[i];
        if (result->status == STATUS_FAILED)
            annotate(out, "error", result->id, result->reason, NULL, 0);
    }
    if (view->kind == VIEW_COMPARISON)
        annotate_comparison(out, view->comparison);
}
