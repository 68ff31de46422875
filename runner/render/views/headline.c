/* A report's machine and settings in a line or two. */
#include "render/ranking.h"
#include "render/text.h"
#include "render/views/views.h"
#include "render/words.h"
#include "report/figure.h"
#include "report/id.h"
#include "report/json_normal.h"

#include <math.h>
#include <string.h>

#define DOT " · "

enum { LONGEST_FACT = 48, MOST_CPUS_NAMED = 8 };

static const char *fact(json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text && *text ? text : NULL;
}

static void append_fact(GString *out, const char *name, const char *value)
{
    g_autofree char *shortened = text_shortened(value, LONGEST_FACT);
    if (value)
        append_item(out, DOT, "%s%s%s", name ? name : "", name ? " " : "", shortened);
}

/* Calls that start or wake threads or children are not pinned. */
static double most_cpus_of_a_call(const struct report *report)
{
    double most = NAN;
    for (guint i = 0; i < report->results->len; i++) {
        const struct result *result = report->results->pdata[i];
        most = fmax(most, result->time ? result->time->cpus : NAN);
    }
    return most;
}

static void append_processor(GString *out, const struct report *report)
{
    const char *hypervisor = fact(report->machine, "hypervisor");
    const GArray *cpus = report->settings.cpus;
    append_fact(out, NULL, fact(report->machine, "cpu_model"));
    if (hypervisor && !g_str_equal(hypervisor, "none"))
        append_item(out, " ", "(%s)", hypervisor);
    if (cpus->len > MOST_CPUS_NAMED) {
        append_item(out, ", ", "%u CPUs", cpus->len);
        return;
    }
    for (guint i = 0; i < cpus->len; i++) {
        append_item(out, ", ", "%s%d",
                    i > 0           ? ""
                    : cpus->len > 1 ? "CPUs "
                                    : "CPU ",
                    g_array_index(cpus, int, i));
        g_autofree char *kind = cpu_kind_words(report, g_array_index(cpus, int, i));
        if (kind)
            g_string_append_printf(out, " (%s)", kind);
    }
    if (most_cpus_of_a_call(report) > 1)
        append_item(out, ", ", "%.0f CPUs for calls with threads", most_cpus_of_a_call(report));
}

/* C's compiler matters less than its library, which is named anyway. */
static void append_runtimes(GString *out, json_t *runtimes)
{
    g_autoptr(GPtrArray) names = sorted_keys(runtimes);
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        const char *version = fact(json_object_get(runtimes, name), "version");
        if (!version || g_str_equal(name, "c") || g_str_equal(name, "c32"))
            continue;
        bool names_itself = g_ascii_isalpha(version[0]) && g_ascii_isalpha(version[1]);
        g_autofree char *brief = g_strndup(version, strcspn(version, "("));
        append_fact(out, names_itself && !strchr(name, '@') ? NULL : name, g_strchomp(brief));
    }
}

static void append_mitigations(GString *out, json_t *vulnerabilities)
{
    if (json_object_size(vulnerabilities) == 0)
        return;
    unsigned count = 0;
    const char *name = NULL;
    json_t *state = NULL;
    json_object_foreach (vulnerabilities, name, state)
        count += json_is_string(state) && strstr(json_string_value(state), "Mitigation");
    append_item(out, DOT, "%u mitigation%s", count, plural(count));
}

char *machine_words(const struct report *report)
{
    GString *out = g_string_new(NULL);
    const char *system = fact(report->machine, "os");
    append_processor(out, report);
    append_fact(out, system ? system : "kernel", fact(report->machine, "kernel"));
    append_fact(out, NULL, fact(report->machine, "libc"));
    append_runtimes(out, report->runtimes);
    append_fact(out, "clocksource", fact(report->machine, "clocksource"));
    append_mitigations(out, json_object_get(report->machine, "vulnerabilities"));
    if (out->len == 0)
        g_string_append(out, "unknown machine");
    return g_string_free(out, FALSE);
}

static bool has_probe(const struct report *report, const char *pattern)
{
    for (guint i = 0; i < report->results->len; i++)
        if (id_matches(((const struct result *)report->results->pdata[i])->id, pattern))
            return true;
    return false;
}

static bool has_before(const struct report *report)
{
    for (guint i = 0; i < report->results->len; i++) {
        const struct result *result = report->results->pdata[i];
        if (result->before && result->time)
            return true;
    }
    return false;
}

/* The variables from callcost's own environment that can change a probe of this report. */
static char *inherited_words(const struct report *report)
{
    static const struct {
        const char *name, *probes;
    } variables[] = {
        {"LD_PRELOAD", "*"},  {"GLIBC_TUNABLES", "*"},
        {"TZ", "localtime"},  {"PYTHONUNBUFFERED", "python"},
        {"GODEBUG", "go"},    {"GOGC", "go"},
        {"GOMAXPROCS", "go"},
    };
    json_auto_t *inherited = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        const char *name = variables[i].name;
        const char *value = fact(json_object_get(report->machine, "env"), name);
        if (value && !json_object_get(report->settings.env, name) &&
            has_probe(report, variables[i].probes))
            json_object_set_new(inherited, name, json_string(value));
    }
    return env_words(inherited);
}

static void add_settings(struct article *article, const struct report *report)
{
    const struct settings *settings = &report->settings;
    g_autofree char *inherited = inherited_words(report);
    g_autoptr(GString) out = g_string_new(NULL);
    g_autofree char *env = env_words(settings->env);
    if (settings->no_vdso)
        append_item(out, "; ", "with the vDSO hidden (--no-vdso)");
    if (settings->in_process)
        append_item(out, "; ", "in one process (--in-process)");
    if (settings->remote)
        append_item(out, "; ", "in one process at the far end of a line (--remote)");
    if (has_before(report))
        append_item(out, "; ", "one call at a time where `before` runs, with the clock's own cost");
    if (!isnan(settings->calls))
        append_item(out, "; ", "in batches of exactly %s, without warm-up (--calls)",
                    figure_whole(settings->calls).text);
    if (*env)
        append_item(out, "; ", "with %s", env);
    if (*inherited)
        append_item(out, "; ", "with %s from the environment", inherited);
    if (out->len > 0)
        add_paragraph(article, TONE_WARNING, "Measured %s.", out->str);
}

void add_headline(struct article *article, const struct report *report)
{
    g_autofree char *machine = machine_words(report);
    g_autofree char *title = report_title(report, NULL);
    if (title && article->medium == MEDIUM_TERMINAL)
        add_paragraph(article, TONE_STRONG, "%s", title);
    add_paragraph(article, TONE_FAINT, "%s", machine);
    add_settings(article, report);
}
