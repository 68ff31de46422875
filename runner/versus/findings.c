#include "versus/findings.h"

#include "compare/command_counts.h"
#include "compare/versus.h"
#include "gate/repeatable.h"
#include "render/site_words.h"
#include "report/nearest.h"
#include "report/rows.h"
#include "report/stats.h"

#include <math.h>

struct gate {
    struct check *check;
    const struct report *report;
    const struct contrast *contrast;
};

/* Takes over the texts. `observed` is NULL for an unknown value. */
static struct finding *add(const struct gate *gate, enum outcome outcome, char *rule,
                           char *observed, char *detail)
{
    const struct result *plain = gate->contrast->plain;
    struct finding *finding = g_new(struct finding, 1);
    *finding = (struct finding){.rule = rule,
                                .result = plain,
                                .probe = row_name(plain->id, row_cpu(gate->report, plain)),
                                .outcome = outcome,
                                .observed = observed,
                                .value = NAN,
                                .detail = detail};
    gate->check->totals[outcome]++;
    g_ptr_array_add(gate->check->findings, finding);
    return finding;
}

static void add_rise(const struct gate *gate, const struct change *change)
{
    const struct contrast *contrast = gate->contrast;
    const struct site *site = change->grown && change->grown->len
                                  ? g_array_index(change->grown, struct growth, 0).site
                                  : NULL;
    g_autofree char *where = site ? site_in_brief(site) : NULL;
    struct finding *finding =
        add(gate, change->fails ? OUTCOME_FAILED : OUTCOME_UNSTEADY,
            g_strdup_printf("%s <= %s", change->field, contrast->row->versus->condition),
            g_strdup(change->after),
            g_strdup_printf("%s at %s%s%s", change->before, contrast->revision, where ? "; " : "",
                            where ? where : ""));
    finding->value = change->after_value;
    const struct source_line *frame = site ? stack_nearest(site->stack) : NULL;
    /* A line of the call's own text is in no file, and a project's may start at another folder. */
    if (frame && frame->line && frame_is_own(frame) &&
        g_file_test(frame->file, G_FILE_TEST_IS_REGULAR)) {
        finding->file = g_strdup(frame->file);
        finding->line = frame->line;
    }
}

/* Why the two rows can't be compared in that part, or NULL. The caller frees it. */
static char *gap_in(const struct contrast *contrast, const char *part)
{
    const struct result *both[] = {contrast->plain, contrast->row};
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++) {
        const struct result *row = both[i];
        const char *why = row_ended_well(row) ? result_why_unknown(row, part) : row->reason;
        bool has = g_str_equal(part, "time") ? row->time != NULL : row->syscalls != NULL;
        if (!row_ended_well(row) || !has)
            return g_strdup_printf("%s: %s", row->id, why ? why : "it was not measured");
    }
    return NULL;
}

/* One run of each can't tell whether a count that isn't steady rose by chance. */
static char *unexplained_rise(const struct contrast *contrast)
{
    const struct warning *broke_off = warnings_find(contrast->plain->warnings, RUNS_BROKE_OFF);
    for (guint i = 0; broke_off && i < contrast->noise->len; i++) {
        const struct change *change = contrast->noise->pdata[i];
        if (change->after_value > change->before_value)
            return g_strdup_printf("%s went from %s to %s, and %s", change->field, change->before,
                                   change->after, broke_off->message);
    }
    return NULL;
}

static void judge_counts(const struct gate *gate)
{
    const struct contrast *contrast = gate->contrast;
    guint before = gate->check->findings->len;
    for (guint i = 0; i < contrast->changes->len; i++) {
        const struct change *change = contrast->changes->pdata[i];
        if (change->fails || change->is_untold)
            add_rise(gate, change);
    }
    if (gate->check->findings->len > before)
        return;
    char *rule = g_strdup_printf("counts <= %s", contrast->row->versus->condition);
    char *gap = gap_in(contrast, "syscalls");
    gap = gap ? gap : contrast_blind_spot(contrast);
    gap = gap ? gap : unexplained_rise(contrast);
    if (contrast->row->versus->is_new) {
        add(gate, OUTCOME_PASSED, rule, g_strdup("new"),
            g_strdup_printf("%s can't run it", contrast->revision));
        g_free(gap);
    } else if (gap) {
        add(gate, OUTCOME_UNKNOWN, rule, NULL, gap);
    } else {
        add(gate, OUTCOME_PASSED, rule,
            g_strdup(contrast_has_equal_counts(contrast) ? "the same" : "no rise"),
            contrast_is_of_copies(contrast) ? g_strdup("from one copy to the other") : NULL);
    }
}

static void judge_time(const struct gate *gate, double max_slowdown)
{
    const struct contrast *contrast = gate->contrast;
    const struct ratio *time = &contrast->time;
    char *rule =
        g_strdup_printf("slowdown <= %s%% %s %s", figure_plain(max_slowdown).text,
                        contrast->revision ? "against" : "with", contrast->row->versus->condition);
    if (!isfinite(time->low) || !isfinite(time->high)) {
        char *gap = gap_in(contrast, "time");
        add(gate, OUTCOME_UNKNOWN, rule, NULL,
            gap ? gap : g_strdup("there is no interval below 6 rounds, or of an unsettled time"));
        return;
    }
    bool fails = time->low > 1 + max_slowdown / 100 && ratio_shows_difference(time);
    char *blind_spot = fails ? NULL : contrast_blind_spot(contrast);
    if (blind_spot) {
        add(gate, OUTCOME_UNKNOWN, rule, NULL, blind_spot);
        return;
    }
    add(gate, fails ? OUTCOME_FAILED : OUTCOME_PASSED, rule,
        g_strdup(figure_change(time->median).text),
        g_strdup_printf("%s .. %s", figure_change(time->low).text, figure_change(time->high).text))
        ->value = 100 * (time->median - 1);
}

bool verdict_wants_runs(const struct report *report, const struct result *plain,
                        const GPtrArray *rules)
{
    bool wants = rules_want_runs(rules, plain);
    g_autoptr(GPtrArray) contrasts = contrasts_with(report, plain);
    for (guint i = 0; !wants && i < contrasts->len; i++) {
        const struct contrast *contrast = contrasts->pdata[i];
        /* The copy of the working tree stays in the report only where it differs from that. */
        bool of_plain = contrast->revision && !contrast_is_of_copies(contrast);
        const struct result *after = of_plain ? plain : contrast->after;
        wants = row_is_measured(contrast->before) && row_is_measured(after) &&
                movements_want_runs(contrast->before, after);
    }
    return wants;
}

void versus_add_findings(struct check *check, const struct report *report, double max_slowdown)
{
    g_autoptr(GPtrArray) contrasts = contrasts_of(report);
    for (guint i = 0; i < contrasts->len; i++) {
        const struct contrast *contrast = contrasts->pdata[i];
        struct gate gate = {check, report, contrast};
        bool is_new = contrast->row->versus->is_new;
        bool gates_time = !isnan(max_slowdown) && !is_new;
        if (contrast->revision &&
            !(gates_time && why_is_unasked(result_why(contrast->plain, "syscalls"))))
            judge_counts(&gate);
        if (gates_time)
            judge_time(&gate, max_slowdown);
    }
    check_relate_findings(check);
}
