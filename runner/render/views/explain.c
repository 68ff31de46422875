/* Where system calls come from: for --explain, and for a broken rule. */
#include "gate/culprits.h"
#include "render/site_words.h"
#include "render/text.h"
#include "render/views/views.h"
#include "render/words.h"
#include "report/figure.h"
#include "report/rows.h"

enum {
    SITES_SHOWN = 8,
    SITES_OF_A_RULE = 5,
    RUNTIMES_SITES = 3,
    LONGEST_CYCLE = 8,
    STEP_LINES = 16
};

static void add_sites(struct article *article, const GPtrArray *sites, guint most, double calls)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    for (guint i = 0; i < MIN(sites->len, most); i++) {
        g_autofree char *words = site_words(sites->pdata[i], calls);
        append_item(lines, "\n", "%s", words);
    }
    if (sites->len > most)
        append_item(lines, "\n", "and %u more site%s, which the JSON has", sites->len - most,
                    plural(sites->len - most));
    add_code(article, lines->str);
}

static void add_sites_of(struct article *article, const struct result *result, enum whose whose,
                         const char *lead)
{
    g_autoptr(GPtrArray) sites = g_ptr_array_new();
    double per_call = 0;
    for (guint i = 0; i < result->sites->len; i++) {
        struct site *site = result->sites->pdata[i];
        if (site->whose == whose) {
            g_ptr_array_add(sites, site);
            per_call += site->per_call;
        }
    }
    double calls = result->syscalls->calls;
    if (sites->len == 0)
        return;
    add_paragraph(article, TONE_PLAIN, "%s, %s for each call:", lead,
                  figure_count(per_call, calls).text);
    add_sites(article, sites, whose == WHOSE_RUNTIME ? RUNTIMES_SITES : SITES_SHOWN, calls);
}

static bool same_steps(const GPtrArray *steps, guint one, guint other, guint length)
{
    for (guint i = 0; i < length; i++) {
        const struct step *x = steps->pdata[one + i], *y = steps->pdata[other + i];
        if (!steps_are_alike(x, y) || (length > 1 && x->count != y->count) ||
            (x->result && y->result && !g_str_equal(x->result, y->result)))
            return false;
    }
    return true;
}

/* Steps that come several times in a row. */
struct cycle {
    guint length, rounds;
};

static struct cycle cycle_at(const GPtrArray *steps, guint start)
{
    struct cycle best = {1, 1};
    for (guint length = 1; length <= LONGEST_CYCLE; length++) {
        guint rounds = 1;
        while (start + (rounds + 1) * length <= steps->len &&
               same_steps(steps, start, start + rounds * length, length))
            rounds++;
        if (rounds > 1 && rounds * length > best.rounds * best.length)
            best = (struct cycle){length, rounds};
    }
    return best;
}

static double count_of(const GPtrArray *steps, guint start, guint end)
{
    double count = 0;
    for (guint i = start; i < end; i++)
        count += ((const struct step *)steps->pdata[i])->count;
    return count;
}

static void append_step(GString *lines, const char *indent, const struct step *step, double times)
{
    append_item(lines, "\n", "%s%s", indent, step->name);
    for (guint i = 0; i < step->paths->len; i++) {
        g_autofree char *path = text_one_line(step->paths->pdata[i]);
        g_string_append_printf(lines, " \"%s\"", path);
    }
    if (step->result)
        g_string_append_printf(lines, " = %s", step->result);
    if (times > 1)
        g_string_append_printf(lines, "  × %s", figure_whole(times).text);
}

static void add_steps(struct article *article, const char *which, const GPtrArray *steps)
{
    if (!steps || steps->len == 0) {
        add_paragraph(article, TONE_PLAIN, "%s %s.", which,
                      steps ? "made no system call of its own" : "was not observed");
        return;
    }
    g_autoptr(GString) lines = g_string_new(NULL);
    guint at = 0;
    for (guint shown = 0;
         at < steps->len && shown < STEP_LINES && *((struct step *)steps->pdata[at])->name;) {
        struct cycle cycle = cycle_at(steps, at);
        guint end = at + cycle.length * cycle.rounds;
        if (cycle.length == 1)
            append_step(lines, "", steps->pdata[at], count_of(steps, at, end));
        else
            append_item(lines, "\n", "× %u:", cycle.rounds);
        for (guint i = at; cycle.length > 1 && i < at + cycle.length; i++)
            append_step(lines, "  ", steps->pdata[i], count_of(steps, i, i + 1));
        shown += cycle.length;
        at = end;
    }
    if (at < steps->len)
        append_item(lines, "\n", "and %s more", figure_whole(count_of(steps, at, steps->len)).text);
    double all = count_of(steps, 0, steps->len);
    add_paragraph(article, TONE_PLAIN, "%s made %s system call%s:", which, figure_whole(all).text,
                  all == 1 ? "" : "s");
    add_code(article, lines->str);
}

static bool are_same_calls(const GPtrArray *one, const GPtrArray *other)
{
    bool same = one && other && one->len > 0 && one->len == other->len;
    for (guint i = 0; same && i < one->len; i++)
        same = steps_are_alike(one->pdata[i], other->pdata[i]) &&
               count_of(one, i, i + 1) == count_of(other, i, i + 1);
    return same;
}

static void add_explanation(struct article *article, const struct result *result)
{
    const struct explanation *explain = result->explain;
    if (result->sites && result->syscalls) {
        if (result->syscalls->per_call == 0)
            add_paragraph(article, TONE_PLAIN, "It made no system call of its own in %s calls.",
                          figure_whole(result->syscalls->calls).text);
        add_sites_of(article, result, WHOSE_OWN, "Its own system calls");
        add_sites_of(article, result, WHOSE_ELSEWHERE,
                     "Those that it causes in other threads, children and the event loop");
        add_sites_of(article, result, WHOSE_RUNTIME,
                     "Those of the runtime and of timers, which rules ignore");
    }
    if (!result->sites || !explain->later_call || explain->later_call->len > 0)
        add_steps(article, "A later call", explain->later_call);
    if (are_same_calls(explain->first_call, explain->later_call))
        add_paragraph(article, TONE_PLAIN, "The first call made the same.");
    else
        add_steps(article, "The first call", explain->first_call);
    add_wastes(article, result);
    if (explain->loop) {
        add_paragraph(article, TONE_PLAIN, "The loop that was measured:");
        add_code(article, explain->loop);
    }
}

/* The empty call beside the user's own has nothing to explain. */
static bool is_floor(const struct report *report, const struct result *result)
{
    return report->results->len > 1 && g_str_has_prefix(result->id, "empty/") && result->syscalls &&
           result->syscalls->per_call == 0;
}

void add_explanations(struct article *article, const struct report *report)
{
    for (guint i = 0; i < report->results->len; i++) {
        const struct result *result = report->results->pdata[i];
        if (!result->explain || is_floor(report, result))
            continue;
        g_autofree char *name = row_name(result->id, row_cpu(report, result));
        add_heading(article, "%s, explained", name);
        add_explanation(article, result);
    }
}

void add_culprits(struct article *article, const struct check *check)
{
    g_autoptr(GHashTable) shown = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < check->findings->len; i++) {
        const struct finding *finding = check->findings->pdata[i];
        g_autoptr(GPtrArray) sites = finding_sites(finding);
        if (sites->len == 0 || !g_hash_table_add(shown, sites->pdata[0]))
            continue;
        add_paragraph(article, TONE_PLAIN, "%s breaks %s here%s:", finding->probe, finding->rule,
                      finding->outcome == OUTCOME_UNSTEADY ? ", at an unsteady rate" : "");
        add_sites(article, sites, SITES_OF_A_RULE, finding->result->syscalls->calls);
    }
}
