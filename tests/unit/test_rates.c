/* Windows into rates, and how long a watch goes on. */
#include "count/effort.h"
#include "count/rates.h"

#include "unit.h"

enum { MOST_WINDOWS = 32 };

static void book(struct window *window, enum origin origin, double events)
{
    struct raw_site site = {.origin = origin, .name = "write", .count = events, .caused = events};
    g_ptr_array_add(window->sites, g_memdup2(&site, sizeof site));
}

/* Of windows of 100 calls, 200, 400 and so on, until events of -1. */
static struct rate rate_in(const double *events, double elsewhere)
{
    struct window *windows[MOST_WINDOWS] = {NULL};
    size_t count = 0;
    for (; events[count] >= 0; count++) {
        windows[count] = window_new(100 << count);
        book(windows[count], IN_CALLS, events[count]);
        book(windows[count], OTHER_THREAD, elsewhere);
    }
    g_autoptr(GArray) rates = rates_of(windows, count, false);
    while (count > 0)
        window_free(windows[--count]);
    assert_int_equal(rates->len, 1);
    return g_array_index(rates, struct rate, 0);
}

#define RATE(...) rate_in((double[]){__VA_ARGS__, -1}, 0)

TEST(a_whole_count_is_even_and_has_no_occasions)
{
    struct rate rate = RATE(300, 600, 1200);
    assert_true(rate.per_call == 3 && rate.whole == 3 && rate.occasions == 0);
    assert_int_equal(rate.variation, EVEN);
}

TEST(a_period_is_even_also_in_bursts_and_beside_a_whole_count)
{
    assert_int_equal(RATE(14, 28, 58, 114).variation, EVEN);
    struct rate rate = RATE(100 + 9 * 3, 200 + 9 * 7, 400 + 9 * 13, 800 + 9 * 27);
    assert_int_equal(rate.variation, EVEN);
    assert_near(RATE(100, 203, 403, 809).occasions, 5, 0);
}

TEST(work_that_piles_up_is_a_trend_even_in_three_calls)
{
    struct window *windows[] = {window_new(1), window_new(1), window_new(1)};
    for (size_t i = 0; i < G_N_ELEMENTS(windows); i++)
        book(windows[i], IN_CALLS, 64 * (i + 1.0));
    g_autoptr(GArray) rates = rates_of(windows, G_N_ELEMENTS(windows), false);
    assert_int_equal(g_array_index(rates, struct rate, 0).variation, BY_TREND);
    for (size_t i = 0; i < G_N_ELEMENTS(windows); i++)
        window_free(windows[i]);
}

TEST(chance_a_trend_and_a_race_are_told_apart)
{
    assert_int_equal(RATE(17, 45, 71, 168).variation, BY_CHANCE);
    assert_int_equal(RATE(1, 10, 100, 701).variation, BY_TREND);
    struct rate rate = rate_in((double[]){90, 45, 71, 168, -1}, 5);
    assert_int_equal(rate.variation, BY_RACE);
    assert_near(rate.most, 0.9, 1e-12);
}

TEST(one_occasion_is_no_even_rate)
{
    struct rate rate = RATE(0, 0, 4, 0);
    assert_int_equal(rate.variation, BY_CHANCE);
    assert_near(rate.first_at, 700, 0);
}

struct outcome {
    double calls, per_call;
    bool was_cut_short;
};

/* Plays a whole watch of a call that makes a system call in every `period`th. */
static struct outcome watch(const struct watch_effort *effort, double period, double phase,
                            double call_ns)
{
    struct window *windows[MOST_WINDOWS];
    struct outcome outcome = {0};
    size_t count = 0;
    for (double next = 1; next > 0;) {
        windows[count] = window_new(next);
        book(windows[count++], IN_CALLS,
             floor((phase + outcome.calls + next) / period) -
                 floor((phase + outcome.calls) / period));
        outcome.calls += next;
        g_autoptr(GArray) rates = rates_of(windows, count, true);
        assert_true(rates->len == 0 || g_array_index(rates, struct rate, 0).variation != BY_TREND);
        outcome.per_call = rates->len ? g_array_index(rates, struct rate, 0).per_call : 0;
        outcome.was_cut_short = effort_was_cut_short(effort, rates, outcome.calls);
        next = effort_next_calls(effort, rates, outcome.calls, outcome.calls * call_ns);
    }
    while (count > 0)
        window_free(windows[--count]);
    return outcome;
}

TEST(any_period_up_to_4096_is_found_or_the_watch_says_that_it_was_cut_short)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    for (int i = 0; i < 2000; i++) {
        double period = round(exp2(g_rand_double_range(chance, 0, 12)));
        double call_ns = exp2(g_rand_double_range(chance, 0, 30));
        struct outcome seen =
            watch(&users_watch, period, g_rand_int_range(chance, 0, 4096), call_ns);
        assert_near(seen.per_call, 1 / period, 1 / seen.calls);
        assert_true(seen.per_call > 0 || seen.was_cut_short);
        assert_true(seen.was_cut_short == (seen.calls < 4096));
        assert_true(seen.calls * call_ns < fmax(LONGEST_WATCH_NS, 3 * call_ns));
    }
}

TEST(a_quick_call_is_watched_for_a_set_number_of_calls)
{
    assert_near(watch(&users_watch, 1, 0, 1e3).calls, 8192, 0);
    assert_near(watch(&users_watch, 1, 0, 1e5).calls, 8192, 0);
    assert_near(watch(&users_watch, INFINITY, 0, 100).calls, 262144, 0);
    assert_near(watch(&builtin_watch, 1, 0, 1e5).calls, 32, 0);
    assert_near(watch(&buffered_watch, 131072, 0, 50).per_call, 1.0 / 131072, 0);
    assert_true(watch(&builtin_watch, INFINITY, 0, 1e6).was_cut_short);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_whole_count_is_even_and_has_no_occasions),
        cmocka_unit_test(a_period_is_even_also_in_bursts_and_beside_a_whole_count),
        cmocka_unit_test(work_that_piles_up_is_a_trend_even_in_three_calls),
        cmocka_unit_test(chance_a_trend_and_a_race_are_told_apart),
        cmocka_unit_test(one_occasion_is_no_even_rate),
        cmocka_unit_test(any_period_up_to_4096_is_found_or_the_watch_says_that_it_was_cut_short),
        cmocka_unit_test(a_quick_call_is_watched_for_a_set_number_of_calls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
