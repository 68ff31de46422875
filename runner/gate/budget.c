#include "gate/budget.h"

#include "report/metric.h"
#include "report/steady.h"

#include <math.h>
#include <string.h>

enum { LONGEST_COMMENT = 88 };

/* The first run stands apart, since it may have filled a cache. */
struct seen {
    double first, least, most;
};

static struct seen seen_in(const GPtrArray *runs, enum metric_index metric, const char *name)
{
    struct seen seen = {NAN, NAN, NAN};
    for (guint i = 0; i < runs->len; i++) {
        double count = metric_count(&metrics[metric], runs->pdata[i], name).value;
        seen.first = i == 0 ? count : seen.first;
        seen.least = i <= 1 ? count : fmin(seen.least, count);
        seen.most = i <= 1 ? count : fmax(seen.most, count);
    }
    return seen;
}

/* A few runs show only part of how far a count goes, so it gets as much room again as it took. */
static void append_rule(GString *out, const char *field, const char *name, struct seen seen)
{
    double budget = fmax(seen.first, seen.most) + (seen.most - seen.least);
    g_string_append_printf(out, "    - %s%s%s <= %.0f", field, name ? "." : "", name ? name : "",
                           ceil(budget));
    if (seen.least != seen.most)
        g_string_append_printf(out, "  # seen: %.0f to %.0f", fmin(seen.first, seen.least),
                               fmax(seen.first, seen.most));
    else if (seen.first != seen.most)
        g_string_append_printf(out, "  # seen: %.0f in the first run, then %.0f", seen.first,
                               seen.most);
    g_string_append_c(out, '\n');
}

/* With a thread or a child, a later run may add an unsteady part to any name. */
static bool is_all_steady(const GPtrArray *runs, const char *name)
{
    for (guint i = 0; i < runs->len; i++) {
        const struct result *run = runs->pdata[i];
        if (!(steady_evidence(run) & RAN_ALONE) ||
            metric_count(&metrics[METRIC_STEADY], run, name).value !=
                metric_count(&metrics[METRIC_TOTAL], run, name).value)
            return false;
    }
    return true;
}

static void append_left_out(GString *comment, const char *name, struct seen seen)
{
    double least = fmin(seen.first, seen.least), most = fmax(seen.first, seen.most);
    if (comment->len == 0)
        g_string_append(comment, "    # Scheduling, memory or the clock decide these, so they have "
                                 "no rule:\n    #");
    else
        g_string_append_c(comment, ',');
    if (strlen(strrchr(comment->str, '\n')) + strlen(name) > LONGEST_COMMENT)
        g_string_append(comment, "\n    #");
    g_string_append_printf(comment, " %s %.0f", name, least);
    if (most != least)
        g_string_append_printf(comment, " to %.0f", most);
}

static bool fits_a_rule(const char *name)
{
    return *name && !name[strspn(name, G_CSET_a_2_z G_CSET_DIGITS "_")];
}

/* struct tally_entry, the most frequent first. */
static GArray *names_in(const GPtrArray *runs)
{
    struct tally all = {0};
    for (guint i = 0; i < runs->len; i++)
        tally_merge(&all, &((const struct result *)runs->pdata[i])->syscalls->by_name);
    GArray *names = tally_sorted(&all);
    tally_clear(&all);
    return names;
}

/* Without stacks, only a name tells, so there is a rule for each that is always steady. */
static bool append_by_name_alone(GString *out, const GPtrArray *runs)
{
    gsize before = out->len;
    struct tally steady =
        steady_counts(runs->pdata[0], steady_evidence(runs->pdata[0]) & RAN_ALONE);
    g_autoptr(GArray) names = names_in(runs);
    for (guint i = 0; i < names->len; i++) {
        const char *name = g_array_index(names, struct tally_entry, i).name;
        if (fits_a_rule(name) && tally_get(&steady, name) > 0)
            append_rule(out, "total", name, seen_in(runs, METRIC_SYSCALLS, name));
    }
    tally_clear(&steady);
    return out->len > before;
}

bool budget_append(GString *out, const GPtrArray *runs)
{
    for (guint i = 0; i < runs->len; i++)
        if (isnan(metric_read(&metrics[METRIC_STEADY], runs->pdata[i]).value))
            return append_by_name_alone(out, runs);
    append_rule(out, "steady", NULL, seen_in(runs, METRIC_STEADY, NULL));
    g_autoptr(GString) left_out = g_string_new(NULL);
    g_autoptr(GArray) names = names_in(runs);
    for (guint i = 0; i < names->len; i++) {
        const char *name = g_array_index(names, struct tally_entry, i).name;
        if (!fits_a_rule(name))
            continue;
        struct seen steady = seen_in(runs, METRIC_STEADY, name);
        if (steady.first > 0 || steady.most > 0)
            append_rule(out, is_all_steady(runs, name) ? "total" : "steady", name, steady);
        else
            append_left_out(left_out, name, seen_in(runs, METRIC_SYSCALLS, name));
    }
    g_string_append_printf(out, "%s%s", left_out->str, left_out->len ? "\n" : "");
    return true;
}
