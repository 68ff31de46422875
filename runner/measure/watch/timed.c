#include "measure/watch/timed.h"

#include "count/rates.h"

#include <math.h>

enum { MOST_TRIALS = 16 };

/* The odds that a system call came after every pause by chance, below which time drives it. */
#define BEYOND_CHANCE 1e-4

/* A system call that came sooner in the watch than its rate explains. */
struct suspect {
    struct rate rate;
    double odds;
    bool stays_away; /* from calls without a pause before them */
};

struct trial {
    GArray *suspects;
    double watched; /* calls, in the watch */
    double calls, pause_ns;
};

static double chance_of(const struct rate *rate, double calls, double watched)
{
    return rate->occasions * calls / watched;
}

static struct trial plan_trial(const struct watch *watch, double longest_ns)
{
    double watched = windows_calls(WINDOWS(watch));
    struct trial trial = {g_array_new(FALSE, FALSE, sizeof(struct suspect)), watched, 0, 0};
    double duration_ns = 0;
    for (guint i = 0; i < watch->windows->len; i++)
        duration_ns += ((const struct window *)watch->windows->pdata[i])->duration_ns;
    g_autoptr(GArray) rates = rates_of(WINDOWS(watch), true);
    for (guint i = 0; i < rates->len; i++) {
        const struct rate *rate = &g_array_index(rates, struct rate, i);
        double odds = chance_of(rate, rate->first_at, watched);
        if (rate->occasions == 0 || odds >= 0.5)
            continue;
        g_array_append_vals(trial.suspects, &(struct suspect){*rate, odds, false}, 1);
        trial.calls = fmax(trial.calls, rate->first_at);
        trial.pause_ns =
            fmax(trial.pause_ns, fmin(2 * duration_ns / (rate->occasions - 1), longest_ns));
    }
    return trial;
}

static bool has_more_than_usual(const struct window *window, const struct rate *rate)
{
    double events = 0;
    for (guint i = 0; i < window->sites->len; i++) {
        const struct raw_site *site = window->sites->pdata[i];
        events += site->name == rate->name ? site->caused : 0;
    }
    return events > rate->whole * window->calls;
}

/* Makes the calls after a pause, or without one for 0, and strikes off the suspects that don't
 * behave as if time drove them. */
static bool try_calls(struct watcher *watcher, struct trial *trial, double pause_ns)
{
    struct window *window = window_new(trial->calls);
    bool saw_work = false;
    bool done = (pause_ns == 0 || watcher_pause(watcher, pause_ns, &saw_work)) &&
                watcher_call(watcher, window, false);
    if (watcher->is_swamped)
        g_array_set_size(trial->suspects, 0);
    for (guint i = trial->suspects->len; i-- > 0;) {
        struct suspect *suspect = &g_array_index(trial->suspects, struct suspect, i);
        bool came = has_more_than_usual(window, &suspect->rate);
        suspect->stays_away |= pause_ns == 0 && !came;
        suspect->odds *=
            pause_ns > 0 ? fmin(chance_of(&suspect->rate, trial->calls, trial->watched), 1) : 1;
        if (pause_ns > 0 && !(came && suspect->stays_away))
            g_array_remove_index(trial->suspects, i);
    }
    window_free(window);
    return done;
}

static guint count_staying_away(const struct trial *trial)
{
    guint count = 0;
    for (guint i = 0; i < trial->suspects->len; i++)
        count += g_array_index(trial->suspects, struct suspect, i).stays_away;
    return count;
}

static double worst_odds(const struct trial *trial)
{
    double odds = 0;
    for (guint i = 0; i < trial->suspects->len; i++)
        odds = fmax(odds, g_array_index(trial->suspects, struct suspect, i).odds);
    return odds;
}

bool find_timed(struct watcher *watcher, struct watch *watch)
{
    struct trial trial = plan_trial(watch, watcher->pause_ns);
    bool done = true;
    /* A sleeping thread has to be woken after a pause, but also in any window without one. */
    for (int i = 0; done && i < MOST_TRIALS && count_staying_away(&trial) < trial.suspects->len;
         i++)
        done = try_calls(watcher, &trial, 0);
    int pauses = 0;
    while (done && count_staying_away(&trial) > 0 && pauses < MOST_TRIALS &&
           (pauses == 0 || worst_odds(&trial) >= BEYOND_CHANCE)) {
        done = try_calls(watcher, &trial, trial.pause_ns);
        pauses++;
    }
    for (guint i = 0; pauses > 0 && i < trial.suspects->len; i++) {
        const struct suspect *suspect = &g_array_index(trial.suspects, struct suspect, i);
        if (suspect->odds < BEYOND_CHANCE)
            tally_append(&watch->timed, suspect->rate.name, 1);
    }
    g_array_unref(trial.suspects);
    return done;
}
