#include "report/runs.h"

#include "base/intern.h"
#include "base/sysent.h"
#include "report/figure.h"
#include "report/json_values.h"
#include "report/nearest.h"
#include "report/steady.h"

#include <math.h>
#include <string.h>

struct runs *runs_new(void)
{
    struct runs *runs = g_new0(struct runs, 1);
    runs->lines = g_ptr_array_new_with_free_func(g_free);
    return runs;
}

void runs_free(struct runs *runs)
{
    if (!runs)
        return;
    g_ptr_array_unref(runs->lines);
    tally_clear(&runs->repeatable);
    tally_clear(&runs->repeatable_steady);
    g_free(runs);
}

unsigned runs_for_steady(const struct result *result)
{
    return result->command->threads == 1 ? RUNS_ALONE : MOST_RUNS;
}

struct run_line run_line_of(const struct site *site)
{
    struct run_line line = {.syscall = site->syscall, .is_runtimes = site->whose == WHOSE_RUNTIME};
    const struct source_line *frame = stack_nearest(stack_own(site->stack));
    if (!frame || line.is_runtimes)
        return line;
    line.is_runtimes = frame->author >= AUTHOR_STANDARD;
    if (frame_is_own(frame) && frame->file) {
        const char *slash = strrchr(frame->file, '/');
        line.file = intern(slash ? slash + 1 : frame->file);
        line.function = frame->function;
        line.line = frame->line;
        const struct stack_node *callee = stack_callee(stack_own(site->stack));
        line.callee = callee ? callee->frame->function : NULL;
    }
    return line;
}

static guint hash_line(const void *key)
{
    const struct run_line *line = key;
    return (g_direct_hash(line->syscall) * 31 + g_direct_hash(line->file)) * 31 + line->line;
}

static gboolean same_line(const void *a, const void *b)
{
    const struct run_line *x = a, *y = b;
    return x->syscall == y->syscall && x->function == y->function && x->file == y->file &&
           x->line == y->line && x->callee == y->callee && x->is_runtimes == y->is_runtimes;
}

GHashTable *run_lines_new(void)
{
    return g_hash_table_new(hash_line, same_line);
}

void run_counts_add(struct run_counts *sum, const struct run_counts *counts)
{
    for (unsigned run = 0; run < MOST_RUNS; run++) {
        sum->all[run] += counts->all[run];
        sum->steady[run] += counts->steady[run];
        sum->timeouts[run] += counts->timeouts[run];
    }
}

struct run_counts runs_sum(const struct runs *runs, const char *interned)
{
    struct run_counts sum = {0};
    for (guint i = 0; i < runs->lines->len; i++) {
        const struct run_line *line = runs->lines->pdata[i];
        if (!interned || line->syscall == interned)
            run_counts_add(&sum, &line->counts);
    }
    return sum;
}

struct range runs_range(const struct runs *runs, const double *counts)
{
    struct range range = {counts[runs->count - 1], counts[runs->count - 1]};
    for (unsigned run = 1; run < runs->count; run++)
        range = (struct range){fmin(range.least, counts[run]), fmax(range.most, counts[run])};
    return range;
}

double range_reach(struct range range)
{
    return range.most + (range.most - range.least);
}

char *range_text(struct range range)
{
    struct figure least = figure_count(range.least, 1), most = figure_count(range.most, 1);
    return g_strjoin(" .. ", least.text, range.least == range.most ? NULL : most.text, NULL);
}

struct range line_unsteady(const struct runs *runs, const struct run_line *line)
{
    if (line->is_runtimes || (!line->file && name_follows_machine(line->syscall)))
        return (struct range){0, 0};
    double unsteady[MOST_RUNS];
    for (unsigned run = 0; run < MOST_RUNS; run++)
        unsteady[run] = line->counts.all[run] - line->counts.steady[run];
    return runs_range(runs, unsteady);
}

/* Another load may move a count much further than runs side by side do, and may move a wait or the
 * heap's growth even where those never did. */
static double sure_part(struct range seen, bool follows_machine)
{
    return fmax(seen.least - CHANCE_DEVIATIONS * fmax(seen.most - seen.least, follows_machine), 0);
}

double line_repeatable(const struct run_line *line, struct range unsteady)
{
    return sure_part(unsteady, name_follows_machine(line->syscall));
}

/* Under another load a thread may come too late for the one that waits, if there is one. */
double timeouts_repeatable(const struct result *result, struct range seen)
{
    return sure_part(seen, result->command->threads != 1);
}

GPtrArray *runs_timeouts(const struct runs *runs)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) known = run_lines_new();
    for (guint i = 0; i < runs->lines->len; i++) {
        struct run_line line = *(const struct run_line *)runs->lines->pdata[i];
        if (isnan(line.counts.timeouts[0]))
            return NULL;
        if (!line.file || runs_range(runs, line.counts.timeouts).most == 0)
            continue;
        line.syscall = NULL;
        struct timeouts *sum = g_hash_table_lookup(known, &line);
        if (sum) {
            run_counts_add(&sum->line.counts, &line.counts);
        } else {
            g_ptr_array_add(all, sum = g_memdup2(&(struct timeouts){.line = line}, sizeof *sum));
            g_hash_table_add(known, &sum->line);
        }
        sum->seen = runs_range(runs, sum->line.counts.timeouts);
    }
    return g_steal_pointer(&all);
}

/* The steady part is taken by name, since threads may share such work out in any way. */
static void find_repeatable(struct runs *runs)
{
    struct sum {
        struct run_counts counts;
        double unsteady;
    };
    g_autoptr(GHashTable) sums = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (guint i = 0; i < runs->lines->len; i++) {
        const struct run_line *line = runs->lines->pdata[i];
        struct sum *sum = g_hash_table_lookup(sums, line->syscall);
        if (!sum)
            g_hash_table_insert(sums, (char *)line->syscall, sum = g_new0(struct sum, 1));
        run_counts_add(&sum->counts, &line->counts);
        sum->unsteady += line_repeatable(line, line_unsteady(runs, line));
    }
    tally_clear(&runs->repeatable);
    tally_clear(&runs->repeatable_steady);
    for (guint i = 0; i < runs->lines->len; i++) {
        const char *name = ((const struct run_line *)runs->lines->pdata[i])->syscall;
        const struct sum *sum = g_hash_table_lookup(sums, name);
        if (!sum)
            continue;
        double steady = runs_range(runs, sum->counts.steady).least;
        if (steady > 0)
            tally_append(&runs->repeatable_steady, name, steady);
        if (steady + sum->unsteady > 0)
            tally_append(&runs->repeatable, name, steady + sum->unsteady);
        g_hash_table_remove(sums, name);
    }
}

static void add_site(struct runs *runs, GHashTable *known, struct run_line key, double all,
                     double steady, double timeouts)
{
    struct run_line *line = g_hash_table_lookup(known, &key);
    if (!line) {
        g_hash_table_add(known, line = g_memdup2(&key, sizeof key));
        g_ptr_array_add(runs->lines, line);
    }
    line->counts.all[runs->count] += all;
    line->counts.steady[runs->count] += steady;
    if (sysent_may_time_out(sysent_of(key.syscall)))
        line->counts.timeouts[runs->count] += timeouts;
}

void runs_add(struct runs *runs, const struct result *run, unsigned evidence)
{
    g_autoptr(GHashTable) known = run_lines_new();
    for (guint i = 0; i < runs->lines->len; i++)
        g_hash_table_add(known, runs->lines->pdata[i]);
    g_autoptr(GHashTable) sums = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (guint i = 0; run->sites && i < run->sites->len; i++) {
        const struct site *site = run->sites->pdata[i];
        add_site(runs, known, run_line_of(site), site->per_call, site_steady(site, evidence),
                 site->timeouts);
        double *sum = g_hash_table_lookup(sums, site->syscall);
        if (!sum)
            g_hash_table_insert(sums, (char *)site->syscall, sum = g_new0(double, 1));
        *sum += site->per_call;
    }
    /* A saved report may have been stripped of its sites. */
    const struct tally *names = &run->syscalls->by_name;
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->entries[i].name;
        const double *sum = g_hash_table_lookup(sums, name);
        double rest = names->entries[i].amount - (sum ? *sum : 0);
        if (rest != 0)
            add_site(runs, known, (struct run_line){.syscall = name}, rest,
                     name_can_be_steady(name, evidence) ? rest : 0, NAN);
    }
    for (enum sleep_count which = 0; which < SLEEP_COUNTS; which++)
        runs->sleeps[which][runs->count] = sleeps_count(run->sleeps, which);
    runs->count++;
    find_repeatable(runs);
}

void runs_derive(struct result *result)
{
    if (!result->syscalls || !result->command || result->command->runs)
        return;
    result->command->runs = runs_new();
    runs_add(result->command->runs, result, steady_evidence(result));
}

static json_t *counts_json(const double *counts, unsigned runs)
{
    json_t *list = json_array();
    for (unsigned run = 0; run < runs; run++)
        json_array_append_new(list, number_json(counts[run], COUNT_DIGITS));
    return list;
}

json_t *runs_json(const struct runs *runs)
{
    json_t *lines = json_array();
    for (guint i = 0; i < runs->lines->len; i++) {
        const struct run_line *line = runs->lines->pdata[i];
        json_t *item = json_pack("{so}", "syscall", text_json(line->syscall));
        if (line->file) {
            put_member(item, "function", text_json(line->function));
            put_member(item, "file", text_json(line->file));
            put_member(item, "callee", text_json(line->callee));
            put_member(item, "line", line->line ? json_integer(line->line) : json_null());
        }
        if (line->is_runtimes)
            put_member(item, "runtime", json_true());
        put_member(item, "counts", counts_json(line->counts.all, runs->count));
        put_member(item, "steady", counts_json(line->counts.steady, runs->count));
        if (line->counts.timeouts[0] > 0 || runs_range(runs, line->counts.timeouts).most > 0)
            put_member(item, "timeouts", counts_json(line->counts.timeouts, runs->count));
        json_array_append_new(lines, item);
    }
    json_t *object = json_pack("{si so}", "count", (int)runs->count, "lines", lines);
    for (enum sleep_count which = 0; which < SLEEP_COUNTS; which++)
        if (!isnan(runs->sleeps[which][0]))
            put_member(object, sleep_count_name(which),
                       counts_json(runs->sleeps[which], runs->count));
    return object;
}

static const char *read_name(const struct cursor *at)
{
    const char *text = cursor_text(at, OPTIONAL);
    return text ? intern(text) : NULL;
}

static void read_counts(const struct cursor *at, unsigned runs, double *counts)
{
    for (unsigned run = 0; run < runs && cursor_has(at, JSON_ARRAY, REQUIRED); run++)
        counts[run] = cursor_number(ITEM(at, run), REQUIRED);
}

struct runs *read_runs(const struct cursor *at)
{
    if (!cursor_has(at, JSON_OBJECT, OPTIONAL))
        return NULL;
    int count = cursor_whole(MEMBER(at, "count"), REQUIRED);
    if (count < 1) {
        cursor_fail(MEMBER(at, "count"), "must be at least 1");
        return NULL;
    }
    struct runs *runs = runs_new();
    runs->count = (unsigned)MIN(count, MOST_RUNS);
    struct cursor lines = cursor_member(at, "lines");
    for (size_t i = 0; i < cursor_length(&lines, REQUIRED); i++) {
        struct cursor item = cursor_item(&lines, i), runtime = cursor_member(&item, "runtime");
        cursor_has(&item, JSON_OBJECT, REQUIRED);
        int number = cursor_whole(MEMBER(&item, "line"), OPTIONAL);
        struct run_line line = {
            .syscall = intern(cursor_text_or_empty(MEMBER(&item, "syscall"), REQUIRED)),
            .function = read_name(MEMBER(&item, "function")),
            .file = read_name(MEMBER(&item, "file")),
            .callee = read_name(MEMBER(&item, "callee")),
            .line = (unsigned)MAX(number, 0),
            .is_runtimes = cursor_has(&runtime, JSON_TRUE, OPTIONAL) && json_is_true(runtime.value),
        };
        read_counts(MEMBER(&item, "counts"), runs->count, line.counts.all);
        read_counts(MEMBER(&item, "steady"), runs->count, line.counts.steady);
        if (cursor_has(MEMBER(&item, "timeouts"), JSON_ARRAY, OPTIONAL))
            read_counts(MEMBER(&item, "timeouts"), runs->count, line.counts.timeouts);
        g_ptr_array_add(runs->lines, g_memdup2(&line, sizeof line));
    }
    for (enum sleep_count which = 0; which < SLEEP_COUNTS; which++) {
        struct cursor counts = cursor_member(at, sleep_count_name(which));
        for (unsigned run = 0; run < runs->count; run++)
            runs->sleeps[which][run] = NAN;
        if (cursor_has(&counts, JSON_ARRAY, OPTIONAL))
            read_counts(&counts, runs->count, runs->sleeps[which]);
    }
    find_repeatable(runs);
    return runs;
}
