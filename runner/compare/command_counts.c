#include "compare/command_counts.h"

#include "base/sysent.h"
#include "base/tables.h"
#include "compare/heartbeats.h"
#include "report/steady.h"

#include <math.h>
#include <string.h>

enum { BEFORE, AFTER, SIDES };

struct sides {
    const struct runs *runs[SIDES];
    bool in_turns;  /* so that whatever else the machine did met both alike */
    bool ran_alone; /* both did */
    unsigned runs_for_steady;
    bool gave_up_threads; /* more is steady in a command that runs alone, and that is no rise */
};

/* The same lines on both sides: those of a system call, or those from which one function calls
 * another. */
struct part {
    struct run_counts counts[SIDES];
    const struct run_line *line;
};

/* How a count is known to behave. */
enum behaviour {
    AS_SEEN,
    NEARLY_AS_SEEN,  /* it may move as far as chance would move it */
    ROUGHLY_AS_SEEN, /* the next run may well have some times as many */
    UNSEEN,
};

static struct count count_within(struct range range, enum behaviour behaviour)
{
    double reach = range_reach(range);
    double most = behaviour == AS_SEEN           ? reach
                  : behaviour == NEARLY_AS_SEEN  ? reach + CHANCE_DEVIATIONS * sqrt(fmax(reach, 1))
                  : behaviour == ROUGHLY_AS_SEEN ? CHANCE_DEVIATIONS * fmax(range.most, 1)
                                                 : INFINITY;
    return (struct count){range.least, 1, most > range.least ? BY_RACE : EVEN, most};
}

static struct movement move(const struct sides *sides, const double *before, const double *after,
                            enum behaviour behaviour, bool is_steady)
{
    struct movement moved = {.metric = METRIC_SYSCALLS,
                             .before = runs_range(sides->runs[BEFORE], before),
                             .after = runs_range(sides->runs[AFTER], after)};
    struct count_change change =
        count_compare(count_within(moved.before, behaviour), count_within(moved.after, behaviour));
    moved.order = change.order;
    bool is_apart = moved.after.least > moved.before.most || moved.before.least > moved.after.most;
    unsigned runs = MIN(sides->runs[BEFORE]->count, sides->runs[AFTER]->count);
    if (is_apart && change.kind == CHANGE_IS_REAL) {
        bool varies =
            moved.before.least < moved.before.most || moved.after.least < moved.after.most;
        moved.wants_runs =
            sides->in_turns && runs < (is_steady && !varies ? sides->runs_for_steady : MOST_RUNS);
        moved.certainty = moved.wants_runs ? MOVED_UNTOLD : MOVED_SURELY;
    } else if (is_apart && is_steady) {
        moved.wants_runs = runs < MOST_RUNS;
        moved.certainty = MOVED_UNTOLD;
    }
    return moved;
}

static bool is_all_steady(const struct part *part)
{
    for (int side = 0; side < SIDES; side++)
        for (unsigned run = 0; run < MOST_RUNS; run++)
            if (part->counts[side].all[run] != part->counts[side].steady[run])
                return false;
    return true;
}

/* Any edit may move where the heap has to grow, but not how often the user's code itself maps
 * memory. One run shows nothing of what varies, but a function of the user's that sleeps or starts
 * threads far more often was changed to do so. It takes less where a sleep can't be a wait for
 * another thread, which a busy machine draws out. */
static enum behaviour behaviour_of(const struct sides *sides, const struct run_line *line,
                                   bool is_function)
{
    enum syscall_kind kind = sysent_of(line->syscall)->kind;
    bool is_direct = is_function && g_strcmp0(line->callee, line->syscall) == 0;
    if (sides->in_turns)
        return kind == SYSCALL_MEMORY && !is_direct ? NEARLY_AS_SEEN : AS_SEEN;
    if (is_function && sides->ran_alone &&
        (kind == SYSCALL_SLEEPS || (kind == SYSCALL_MEMORY && is_direct)))
        return NEARLY_AS_SEEN;
    return is_function && (kind == SYSCALL_SLEEPS || kind == SYSCALL_STARTS) ? ROUGHLY_AS_SEEN
                                                                             : UNSEEN;
}

static struct movement move_all(const struct sides *sides, const struct part *part,
                                bool is_function)
{
    const double *before = part->counts[BEFORE].all, *after = part->counts[AFTER].all;
    if (!is_function && is_all_steady(part))
        return move(sides, before, after, AS_SEEN, true);
    return move(sides, before, after, behaviour_of(sides, part->line, is_function), false);
}

static bool is_even(const struct movement *moved)
{
    return moved->before.least == moved->before.most && moved->after.least == moved->after.most;
}

static struct movement move_steady(const struct sides *sides, const struct part *part,
                                   const struct movement *all)
{
    struct movement moved =
        move(sides, part->counts[BEFORE].steady, part->counts[AFTER].steady, AS_SEEN, true);
    moved.metric = METRIC_STEADY;
    if (sides->gave_up_threads && moved.order > 0 && all->order <= 0)
        return (struct movement){0};
    return moved;
}

/* A count that varies in a runtime's threads can hide a change that is plain in one function. Work
 * that went from one function to another cancels out. */
static struct movement move_functions(const struct sides *sides, const GPtrArray *parts,
                                      GPtrArray *risen)
{
    struct movement sum = {.metric = METRIC_SYSCALLS};
    double net = 0;
    for (guint i = 0; parts && i < parts->len; i++) {
        const struct part *part = parts->pdata[i];
        struct movement moved = move_all(sides, part, true);
        if (moved.certainty == MOVED_BY_NOISE) {
            net -= fmax(moved.before.least - moved.after.most, 0);
            continue;
        }
        net += moved.after.least - moved.before.most;
        if (moved.order > 0)
            g_ptr_array_add(risen, g_memdup2(part->line, sizeof *part->line));
        sum.before = (struct range){sum.before.least + moved.before.least,
                                    sum.before.most + moved.before.most};
        sum.after =
            (struct range){sum.after.least + moved.after.least, sum.after.most + moved.after.most};
        sum.wants_runs |= moved.wants_runs;
    }
    sum.order = net > 0 ? 1 : sum.after.most < sum.before.least ? -1 : 0;
    if (sum.order != 0)
        sum.certainty = sum.wants_runs ? MOVED_UNTOLD : MOVED_SURELY;
    return sum;
}

static char *part_words(const char *which, const struct movement *part)
{
    g_autofree char *before = range_text(part->before), *after = range_text(part->after);
    return g_strdup_printf("%s: %s → %s", which, before, after);
}

static bool outranks(const struct movement *one, const struct movement *other)
{
    bool rose = one->certainty != MOVED_BY_NOISE && one->order > 0;
    bool other_rose = other->certainty != MOVED_BY_NOISE && other->order > 0;
    return rose != other_rose ? rose : one->certainty > other->certainty;
}

/* The movement stays one of the whole count where that tells which way the part went. */
static void take_steady(struct movement *all, const struct movement *steady)
{
    all->wants_runs |= steady->wants_runs;
    if (!outranks(steady, all))
        return;
    bool wants_runs = all->wants_runs;
    if (all->order != steady->order || !is_even(all))
        *all = *steady;
    else if (all->after.least - all->before.least != steady->after.least - steady->before.least)
        all->note = part_words("its steady part", steady);
    all->certainty = steady->certainty;
    all->wants_runs = wants_runs;
}

static void take_functions(struct movement *all, const struct movement *own)
{
    all->wants_runs |= own->wants_runs;
    if (!outranks(own, all))
        return;
    g_free(all->note);
    *all = (struct movement){.metric = METRIC_SYSCALLS,
                             .before = own->before,
                             .after = own->after,
                             .order = own->order,
                             .certainty = own->certainty,
                             .wants_runs = all->wants_runs,
                             .note = g_strdup("in the functions of yours that changed")};
}

static struct movement move_name(const struct sides *sides, const struct part *part,
                                 const GPtrArray *functions)
{
    struct movement all = move_all(sides, part, false);
    bool is_settled = sides->in_turns && is_even(&all) && all.order == 0;
    struct movement steady = move_steady(sides, part, &all);
    take_steady(&all, &steady);
    GPtrArray *risen = g_ptr_array_new_with_free_func(g_free);
    struct movement own = move_functions(sides, functions, risen);
    if (!is_settled && !is_all_steady(part))
        take_functions(&all, &own);
    all.functions = risen;
    all.name = part->line->syscall;
    return all;
}

static bool differs(const struct movement *moved)
{
    return moved->before.least != moved->after.least || moved->before.most != moved->after.most;
}

static void keep(GArray *movements, struct movement moved, const struct part *part)
{
    double before = part->counts[BEFORE].all[0], after = part->counts[AFTER].all[0];
    if (!differs(&moved) && before != after) { /* only the first runs did */
        moved.before = (struct range){before, before};
        moved.after = (struct range){after, after};
    }
    g_array_append_val(movements, moved);
    if (!differs(&moved))
        g_array_set_size(movements, movements->len - 1);
}

static struct part *part_for(GHashTable *parts, char *key, const struct run_line *line)
{
    struct part *part = g_hash_table_lookup(parts, key);
    if (part) {
        g_free(key);
        return part;
    }
    g_hash_table_insert(parts, key, part = g_new0(struct part, 1));
    part->line = line;
    return part;
}

static void movement_clear(void *data)
{
    struct movement *moved = data;
    g_free(moved->note);
    g_clear_pointer(&moved->functions, g_ptr_array_unref);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(a, b);
}

static struct movement move_sleep_count(const struct sides *sides, enum sleep_count which,
                                        enum behaviour behaviour)
{
    struct movement moved = move(sides, sides->runs[BEFORE]->sleeps[which],
                                 sides->runs[AFTER]->sleeps[which], behaviour, false);
    moved.of_sleeps = sleep_count_name(which);
    return moved;
}

/* Keeps the count that says most, if one rose. In a single run, a package may or may not have had
 * to try again, and any loop more often. */
static void keep_sleeps(GArray *movements, const struct sides *sides)
{
    if (isnan(sides->runs[BEFORE]->sleeps[SLEEPS][0] + sides->runs[AFTER]->sleeps[SLEEPS][0]))
        return;
    struct movement counts[] = {
        move_sleep_count(sides, sides->in_turns ? SLEEP_PLACES : OWN_SLEEP_PLACES, AS_SEEN),
        move_sleep_count(sides, SLEEPS, sides->in_turns ? AS_SEEN : ROUGHLY_AS_SEEN),
        move_sleep_count(sides, UNPLACED_SLEEPS, AS_SEEN)};
    struct movement *unplaced = &counts[G_N_ELEMENTS(counts) - 1], *best = NULL;
    unplaced->certainty = MIN(unplaced->certainty, MOVED_UNTOLD);
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        if (counts[i].order > 0 && (!best || outranks(&counts[i], best)))
            best = &counts[i];
    if (!best)
        return;
    best->note = best == unplaced ? g_strdup(UNPLACED_REASON) : NULL;
    g_array_append_vals(movements, best, 1);
}

static GArray *movements_of(const struct sides *sides)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) own = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) functions = groups_new();
    struct part sum = {0};
    for (int side = 0; side < SIDES; side++) {
        for (guint i = 0; i < sides->runs[side]->lines->len; i++) {
            const struct run_line *line = sides->runs[side]->lines->pdata[i];
            run_counts_add(&sum.counts[side], &line->counts);
            run_counts_add(&part_for(names, g_strdup(line->syscall), line)->counts[side],
                           &line->counts);
            if (!line->file)
                continue;
            struct part *part =
                part_for(own,
                         g_strdup_printf("%p %p %p %p", (const void *)line->syscall,
                                         (const void *)line->callee, (const void *)line->function,
                                         (const void *)line->file),
                         line);
            if (part->line == line)
                groups_add(functions, line->syscall, part);
            run_counts_add(&part->counts[side], &line->counts);
        }
    }
    GArray *movements = g_array_new(FALSE, FALSE, sizeof(struct movement));
    g_array_set_clear_func(movements, movement_clear);
    struct movement all = move(sides, sum.counts[BEFORE].all, sum.counts[AFTER].all, UNSEEN, false);
    struct movement steady = move_steady(sides, &sum, &all);
    take_steady(&all, &steady);
    keep(movements, all, &sum);
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(names), by_name);
    for (const GList *name = sorted; name; name = name->next) {
        const struct part *part = g_hash_table_lookup(names, name->data);
        keep(movements, move_name(sides, part, g_hash_table_lookup(functions, name->data)), part);
    }
    keep_sleeps(movements, sides);
    return movements;
}

/* Rows of one report have different ids. */
static bool ran_in_turns(const struct result *before, const struct result *after)
{
    const struct runs *earlier = before->command->runs, *later = after->command->runs;
    return !g_str_equal(before->id, after->id) && earlier && later && earlier->count > 1 &&
           later->count > 1;
}

GArray *movements_between(const struct result *before, const struct result *after)
{
    struct sides sides = {{before->command->runs, after->command->runs},
                          ran_in_turns(before, after),
                          before->command->threads == 1 && after->command->threads == 1,
                          MAX(runs_for_steady(before), runs_for_steady(after)),
                          after->command->threads == 1 && before->command->threads != 1};
    if (sides.in_turns)
        return movements_of(&sides);
    unsigned evidence = steady_evidence(before) & steady_evidence(after);
    struct runs *earlier = runs_new(), *later = runs_new();
    runs_add(earlier, before, evidence);
    runs_add(later, after, evidence);
    if (evidence & HAS_STACKS) {
        heartbeats_discount(earlier, before, after);
        heartbeats_discount(later, after, before);
    }
    sides.runs[BEFORE] = earlier;
    sides.runs[AFTER] = later;
    GArray *movements = movements_of(&sides);
    runs_free(earlier);
    runs_free(later);
    return movements;
}

bool movement_is_at(const struct movement *movement, const struct site *site)
{
    struct run_line at = run_line_of(site);
    for (guint i = 0; at.file && movement->functions && i < movement->functions->len; i++) {
        const struct run_line *line = movement->functions->pdata[i];
        if (line->function == at.function && line->file == at.file && line->callee == at.callee)
            return true;
    }
    return false;
}

bool movements_want_runs(const struct result *before, const struct result *after)
{
    g_autoptr(GArray) movements = movements_between(before, after);
    bool wants = movements->len > 0 && !ran_in_turns(before, after);
    for (guint i = 0; i < movements->len; i++)
        wants |= g_array_index(movements, struct movement, i).wants_runs;
    return wants;
}
