#include "count/rates.h"

#include "report/counts.h"

#include <math.h>

/* A name's events in each window that has calls. */
struct name_counts {
    const char *name;
    bool is_doubtful;
    double on_other_threads; /* how many of that name the runtime made there */
    double events[];
};

static double common_divisor(double a, double b)
{
    return b == 0 ? a : common_divisor(b, fmod(a, b));
}

/* As "every 100th call" is: there is a rate that no run of windows is off by one occasion from. */
static bool is_even(const double *occasions, const double *calls, size_t count)
{
    double least = 0, most = INFINITY;
    size_t seen_in = 0;
    for (size_t first = 0; first < count; first++) {
        seen_in += occasions[first] > 0;
        double run = 0, run_calls = 0;
        for (size_t i = first; i < count; i++) {
            run += occasions[i];
            run_calls += calls[i];
            least = fmax(least, (run - 1) / run_calls);
            most = fmin(most, (run + 1) / run_calls);
        }
    }
    return seen_in > 1 && least < most;
}

/* Whether the last window differs from those before it by more than chance explains. */
static bool is_moving(const double *occasions, const double *calls, size_t count)
{
    double all = 0, all_calls = 0;
    for (size_t i = 0; i < count; i++) {
        all += occasions[i];
        all_calls += calls[i];
    }
    double share = calls[count - 1] / all_calls;
    return fabs(occasions[count - 1] - all * share) >
           CHANCE_DEVIATIONS * sqrt(all * share * (1 - share));
}

/* Work that piles up leaves time for too few calls to rule out chance by their number. */
static bool is_piling_up(const double *occasions, const double *calls, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (occasions[i] / calls[i] < occasions[i - 1] / calls[i - 1] + 1)
            return false;
    return count > 2;
}

static struct rate rate_of(struct name_counts *counts, const double *calls, size_t count,
                           bool is_racing)
{
    struct rate rate = {.name = counts->name, .whole = INFINITY};
    double *events = counts->events;
    double all_calls = 0, burst = 0;
    for (size_t i = 0; i < count; i++) {
        rate.per_call += events[i];
        all_calls += calls[i];
        rate.whole = fmin(rate.whole, floor(events[i] / calls[i]));
        rate.most = fmax(rate.most, events[i] / calls[i]);
    }
    rate.per_call /= all_calls;
    for (size_t i = 0; i < count; i++) {
        events[i] -= rate.whole * calls[i];
        rate.first_at += burst == 0 ? calls[i] : 0;
        burst = common_divisor(events[i], burst);
    }
    if (burst == 0)
        return rate;
    for (size_t i = 0; i < count; i++)
        rate.occasions += events[i] /= burst;
    rate.is_doubtful = counts->is_doubtful;
    /* A call may also hand over to the runtime's threads, which answer with the same system call.
     */
    is_racing |= counts->on_other_threads >= rate.occasions * burst;
    bool has_trend = is_moving(events, calls, count) || is_piling_up(events, calls, count);
    if (!is_even(events, calls, count))
        rate.variation = is_racing ? BY_RACE : has_trend ? BY_TREND : BY_CHANCE;
    return rate;
}

GArray *rates_of(struct window *const *windows, size_t count, bool total)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
    g_autofree double *calls = g_new0(double, count);
    size_t used = 0;
    bool is_racing = false; /* other threads take part, so the scheduler has a say */
    for (size_t i = 0; i < count; i++) {
        if (windows[i]->calls > 0)
            calls[used++] = windows[i]->calls;
        for (guint k = 0; used > 0 && k < windows[i]->sites->len; k++) {
            const struct raw_site *site = windows[i]->sites->pdata[k];
            is_racing |= site->caused > 0 && site->origin != IN_CALLS;
            struct name_counts *counts = g_hash_table_lookup(by_name, site->name);
            if (!counts) {
                counts = g_malloc0(sizeof *counts + count * sizeof(double));
                counts->name = site->name;
                g_ptr_array_add(all, counts);
                g_hash_table_insert(by_name, (char *)site->name, counts);
            }
            if (site->is_runtimes && site->origin == OTHER_THREAD)
                counts->on_other_threads += site->count;
            if (site->caused > 0 && (total || site->origin == IN_CALLS)) {
                counts->events[used - 1] += site->caused;
                counts->is_doubtful |= site->is_doubtful;
            }
        }
    }
    GArray *rates = g_array_new(FALSE, FALSE, sizeof(struct rate));
    for (guint i = 0; i < all->len; i++) {
        struct rate rate = rate_of(all->pdata[i], calls, used, is_racing);
        if (rate.per_call > 0)
            g_array_append_val(rates, rate);
    }
    return rates;
}

double windows_calls(struct window *const *windows, size_t count)
{
    double calls = 0;
    for (size_t i = 0; i < count; i++)
        calls += windows[i]->calls;
    return calls;
}

double window_own(const struct window *window, const char *name)
{
    double own = 0;
    for (guint i = 0; i < window->sites->len; i++) {
        const struct raw_site *site = window->sites->pdata[i];
        if (site->origin == IN_CALLS && (!name || site->name == name))
            own += site->caused;
    }
    return own;
}
