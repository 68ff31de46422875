#include "report/rates.h"

#include <math.h>

enum {
    ENOUGH_EVENTS = 32,
    FEWEST_EVENTS = 3,
    EXACT_SIGHTINGS = 4,
    LONGEST_BURST = 4,
    /* With fewer calls than this, time ran out, and fewer events have to do. */
    AMPLE_CALLS = 65536,
};

/* No runtime does its housekeeping for this share of the calls, unless the calls cause it. */
#define FREQUENT_SHARE (1.0 / 4)

/* One name's events in a sighting, beyond its whole count for each call. */
struct rest {
    double calls, events;
};

static struct rest rest_of(const struct sighting *sighting, const char *name, double whole)
{
    return (struct rest){sighting->calls,
                         fmax(0, tally_get(&sighting->events, name) - whole * sighting->calls)};
}

static double slope_to(const struct sighting *later, const char *name)
{
    return (tally_get(&later->events, name) - tally_get(&later[-1].events, name)) /
           (later->calls - later[-1].calls);
}

/* The whole number of a name's events that each call has, in the last two sightings. */
static double whole_count(const struct sighting *last, size_t count, const char *name)
{
    struct rest first = rest_of(&last[-1], name, 0);
    struct rest second = rest_of(last, name, 0);
    /* One call's worth may fall outside each window, as when the last result is freed after it.
     * In two tiny windows, a count that grows looks the same. */
    double slope = slope_to(last, name);
    bool is_straight = count >= 3 ? slope == slope_to(&last[-1], name) : first.calls > 1;
    double missing = slope * first.calls - first.events;
    if (is_straight && slope == floor(slope) && first.events > 0 && missing > 0 && missing <= slope)
        return slope;
    return floor(fmin(first.events / first.calls, second.events / second.calls));
}

/* The most events that come together in each of the sightings, as a sleep's two futex calls do. */
static double burst_of(const struct rest *rests, size_t count)
{
    for (int burst = LONGEST_BURST; burst > 1; burst--) {
        size_t fitting = 0;
        while (fitting < count && fmod(rests[fitting].events, burst) == 0)
            fitting++;
        if (fitting == count)
            return burst;
    }
    return 1;
}

/* As "every 100th call" is: there is a rate that no run of sightings is off by one such call from.
 * Chance can look like that in two sightings, and hardly in four. */
static bool is_exact(const struct sighting *sightings, size_t count, const char *name, double whole)
{
    struct rest rests[EXACT_SIGHTINGS];
    size_t used = MIN(count, EXACT_SIGHTINGS);
    for (size_t i = 0; i < used; i++)
        rests[i] = rest_of(&sightings[count - used + i], name, whole);
    double burst = burst_of(rests, used);
    double least = 0;
    double most = INFINITY;
    for (size_t first = 0; first < used; first++) {
        struct rest run = {0};
        for (size_t i = first; i < used; i++) {
            run = (struct rest){run.calls + rests[i].calls, run.events + rests[i].events};
            least = fmax(least, (run.events - burst) / run.calls);
            most = fmin(most, (run.events + burst) / run.calls);
        }
    }
    return least < most;
}

/* As the worker's own doing between its markers is: no rate stays the same over that many sizes. */
static bool is_constant(const struct sighting *sightings, size_t count, const char *name,
                        double whole)
{
    double events = rest_of(&sightings[count - 1], name, whole).events;
    size_t same = 1;
    while (same < count && rest_of(&sightings[count - 1 - same], name, whole).events == events)
        same++;
    return same >= EXACT_SIGHTINGS;
}

/* As "one call in 100, at random" is: within three standard deviations. */
static bool is_proportional(struct rest earlier, struct rest later)
{
    double growth = later.calls / earlier.calls;
    double expected = earlier.events * growth;
    double deviation = sqrt(fmax(expected, later.events) * (1 + growth));
    return fabs(later.events - expected) <= fmax(3 * deviation, 0.05 * expected);
}

bool is_schedulers(const char *name)
{
    return g_strv_contains(
        (const char *[]){"futex", "sched_yield", "nanosleep", "rt_sigreturn", "epoll_pwait", NULL},
        name);
}

/* A traced system call is slow, and a runtime's scheduler answers slow ones with its own. */
static bool may_follow_tracing(const struct sighting *sighting, const char *name)
{
    double others = 0;
    for (size_t i = 0; i < sighting->events.count; i++)
        if (!is_schedulers(sighting->events.entries[i].name))
            others += sighting->events.entries[i].amount;
    return others >= tally_get(&sighting->events, name) / 4;
}

bool is_housekeeping(char *const *housekeeping, const char *name)
{
    return housekeeping && g_strv_contains((const char *const *)housekeeping, name);
}

/* What the sightings say of one name's events beyond its whole count. */
struct evidence {
    double whole, events;
    bool in_both, grows, exact, proportional, frequent;
    bool cut_short; /* time ran out */
};

static struct evidence weigh(const struct sighting *sightings, size_t count, const char *name)
{
    const struct sighting *last = &sightings[count - 1];
    double whole = whole_count(last, count, name);
    struct rest earlier = rest_of(&last[-1], name, whole);
    struct rest later = rest_of(last, name, whole);
    double events = earlier.events + later.events;
    double calls = earlier.calls + later.calls;
    bool in_both = earlier.events > 0 && later.events > 0;
    return (struct evidence){.whole = whole,
                             .events = events,
                             .in_both = in_both,
                             .grows = later.events > earlier.events,
                             .exact = in_both && is_exact(sightings, count, name, whole),
                             .proportional = is_proportional(earlier, later),
                             .frequent = in_both && events >= FREQUENT_SHARE * calls,
                             .cut_short = calls < AMPLE_CALLS};
}

/* A timer or a collector can be as even as any call, and be so in only some processes. */
static bool is_more_than_housekeeping(struct evidence seen, const struct sighting *last,
                                      const char *name, struct habits habits)
{
    if (!is_schedulers(name))
        return seen.frequent || (seen.exact && !habits.has_timers);
    if (may_follow_tracing(last, name))
        return seen.frequent && seen.exact;
    return seen.frequent || (seen.in_both && last->asleep);
}

/* For a name that is no housekeeping, with too few events to be sure. */
static bool few_are_charged(struct evidence seen, struct habits habits)
{
    if (habits.has_timers) /* they could be a timer's */
        return seen.grows && seen.cut_short && seen.exact && seen.events >= 2 * FEWEST_EVENTS;
    /* Without the time to see them repeat, they must not be taken for a one-off. */
    return seen.grows &&
           (seen.cut_short || (seen.in_both && seen.events >= FEWEST_EVENTS && seen.proportional));
}

static void judge_name(struct rates *rates, const struct sighting *sightings, size_t count,
                       const char *name, struct habits habits)
{
    const struct sighting *last = &sightings[count - 1];
    struct evidence seen = weigh(sightings, count, name);
    bool enough = seen.events >= ENOUGH_EVENTS;
    bool could_be_charged = true;
    bool charged = false;
    if (is_housekeeping(habits.housekeeping, name)) {
        could_be_charged = is_more_than_housekeeping(seen, last, name, habits);
        charged = could_be_charged && enough && count >= 3;
        rates->unsteady |= charged && !seen.exact;
    } else if (enough && (seen.in_both || seen.whole > 0)) {
        charged = true;
        rates->unsteady |= !seen.proportional;
    } else {
        charged = few_are_charged(seen, habits);
        rates->in_doubt |= !charged && seen.grows && seen.cut_short;
    }
    double rate = seen.whole + (charged ? seen.events / rates->calls : 0);
    rates->irregular |= charged && !seen.exact;
    /* Whether a thread has to wait for another is a race, however even it was this time. */
    rates->unsteady |=
        is_schedulers(name) && rate >= FREQUENT_SHARE && last->others >= last->calls / 2;
    if (rate > 0)
        tally_append(&rates->charged, name, rate);
    if (!charged && seen.events > 0)
        tally_append(&rates->stray, name, seen.events / rates->calls);
    if (could_be_charged && (enough || rest_of(last, name, seen.whole).events > 0) &&
        !is_constant(sightings, count, name, seen.whole)) {
        rates->fractional = true;
        rates->fewest = fmin(rates->fewest, charged ? seen.events : 0);
    }
}

struct rates rates_of(const struct sighting *sightings, size_t count, struct habits habits)
{
    const struct sighting *last = &sightings[count - 1];
    struct rates rates = {.calls = last[-1].calls + last->calls, .fewest = INFINITY};
    struct tally names = {0};
    tally_merge(&names, &last->events);
    tally_merge(&names, &last[-1].events);
    for (size_t i = 0; i < names.count; i++)
        judge_name(&rates, sightings, count, names.entries[i].name, habits);
    tally_clear(&names);
    return rates;
}

void rates_clear(struct rates *rates)
{
    tally_clear(&rates->charged);
    tally_clear(&rates->stray);
}
