#include "report/rates.h"

#include "unit.h"

struct verdict {
    double charged, stray;
    bool unsteady, irregular, in_doubt;
};

static char *names[] = {"futex", "mmap", NULL};
static const struct habits housekeeping = {names, true};
static const struct habits without_timers = {&names[1], false};
static const struct habits none = {NULL, false};

/* clang-format off */
#define WINDOWS(first) {{.calls = (first)}, {.calls = 2 * (first)}, {.calls = 4 * (first)}}
/* clang-format on */

static struct verdict judge_in(struct sighting sightings[3], const char *name,
                               const double events[3], struct habits runtimes)
{
    for (size_t i = 0; i < 3; i++)
        if (events[i] > 0)
            tally_add(&sightings[i].events, name, events[i]);
    struct rates rates = rates_of(sightings, 3, runtimes);
    struct verdict verdict = {tally_get(&rates.charged, name), tally_get(&rates.stray, name),
                              rates.unsteady, rates.irregular, rates.in_doubt};
    rates_clear(&rates);
    for (size_t i = 0; i < 3; i++)
        tally_clear(&sightings[i].events);
    return verdict;
}

/* One name's events in three windows of `calls`, twice and four times as many. */
static struct verdict judge(const char *name, double calls, const double events[3],
                            struct habits runtimes)
{
    return judge_in((struct sighting[])WINDOWS(calls), name, events, runtimes);
}

TEST(whole_counts_are_exact_also_beside_strays)
{
    assert_near(judge("read", 8, (double[]){24, 48, 96}, none).charged, 3, 0);
    struct verdict verdict = judge("getpid", 1000, (double[]){1003, 2002, 4001}, housekeeping);
    assert_near(verdict.charged, 1, 0);
    assert_near(verdict.stray, 3.0 / 6000, 1e-12);
}

TEST(a_rare_flush_is_charged_while_more_frequent_housekeeping_is_not)
{
    assert_near(judge("write", 32768, (double[]){8, 16, 32}, housekeeping).charged, 1.0 / 4096, 0);
    struct verdict verdict = judge("futex", 32768, (double[]){260, 470, 1090}, housekeeping);
    assert_near(verdict.charged, 0, 0);
    assert_true(verdict.stray > 1.0 / 4096);
}

TEST(a_housekeeping_name_that_repeats_exactly_is_the_calls_own)
{
    assert_near(judge("futex", 8, (double[]){8, 16, 32}, housekeeping).charged, 1, 0);
    assert_near(judge("mmap", 4096, (double[]){41, 82, 163}, without_timers).charged, 0.01, 1e-4);
}

TEST(a_collectors_even_rate_is_not)
{
    assert_near(judge("mmap", 4096, (double[]){41, 82, 163}, housekeeping).charged, 0, 0);
}

TEST(waiting_for_another_thread_is_unsteady_however_even)
{
    struct sighting sightings[] = WINDOWS(64);
    sightings[2].others = 700;
    assert_true(judge_in(sightings, "futex", (double[]){320, 640, 1280}, none).unsteady);
    assert_false(judge("futex", 64, (double[]){128, 256, 512}, housekeeping).unsteady);
}

TEST(a_schedulers_even_rate_is_the_calls_own_only_if_it_sleeps)
{
    const double in_pairs[] = {82, 162, 328};
    assert_near(judge("futex", 4096, in_pairs, housekeeping).charged, 0, 0);
    struct sighting sleepy[] = WINDOWS(4096);
    sleepy[2].asleep = true;
    assert_near(judge_in(sleepy, "futex", in_pairs, housekeeping).charged, 0.02, 1e-4);
}

TEST(a_constant_in_each_window_cancels)
{
    assert_near(judge("close", 8, (double[]){7, 15, 31}, none).charged, 1, 0);
    assert_near(judge("close", 8, (double[]){10, 18, 34}, none).charged, 1, 0);
    assert_near(judge("close", 8, (double[]){2, 2, 2}, none).charged, 0, 0);
}

TEST(frequent_housekeeping_is_the_calls_doing)
{
    const double one_in_two[] = {475, 1075, 1990};
    assert_near(judge("mmap", 1024, one_in_two, housekeeping).charged, 0.5, 0.005);
    assert_true(judge("mmap", 1024, one_in_two, housekeeping).unsteady);
    assert_true(judge("futex", 1024, one_in_two, housekeeping).unsteady);
    assert_near(judge("mmap", 8192, one_in_two, housekeeping).charged, 0, 0);
}

TEST(a_schedulers_answer_to_traced_system_calls_is_not_charged)
{
    struct sighting sightings[] = WINDOWS(1024);
    for (size_t i = 0; i < 3; i++) {
        tally_add(&sightings[i].events, "getpid", sightings[i].calls);
        tally_add(&sightings[i].events, "futex", (double[]){475, 1075, 1990}[i]);
    }
    struct rates rates = rates_of(sightings, 3, housekeeping);
    assert_near(tally_total(&rates.charged), 1, 0);
    assert_false(rates.unsteady);
    rates_clear(&rates);
    for (size_t i = 0; i < 3; i++)
        tally_clear(&sightings[i].events);
}

TEST(a_stray_system_call_does_not_excuse_frequent_sleeps)
{
    struct sighting sightings[] = WINDOWS(512);
    tally_add(&sightings[2].events, "mmap", 2);
    sightings[2].asleep = true;
    assert_near(judge_in(sightings, "futex", (double[]){102, 204, 419}, housekeeping).charged, 0.2,
                0.005);
}

TEST(a_random_share_is_steady_but_irregular)
{
    struct verdict verdict = judge("write", 4096, (double[]){35, 91, 150}, none);
    assert_near(verdict.charged, 0.01, 5e-4);
    assert_false(verdict.unsteady);
    assert_true(verdict.irregular);
    assert_false(judge("write", 4096, (double[]){41, 82, 163}, none).irregular);
}

TEST(what_happens_once_is_not_charged)
{
    assert_near(judge("openat", 65536, (double[]){0, 0, 200}, none).charged, 0, 0);
    assert_near(judge("openat", 1024, (double[]){0, 5, 0}, none).charged, 0, 0);
}

TEST(events_that_had_no_time_to_repeat_are_charged_or_doubted)
{
    struct verdict verdict = judge("write", 1024, (double[]){0, 0, 3}, none);
    assert_near(verdict.charged, 1.0 / 2048, 0);
    assert_true(verdict.irregular && !verdict.in_doubt);
    verdict = judge("write", 1024, (double[]){0, 0, 3}, housekeeping);
    assert_true(verdict.charged == 0 && verdict.in_doubt);
}

TEST(a_timers_few_events_are_not_charged)
{
    assert_near(judge("openat", 262144, (double[]){2, 4, 8}, housekeeping).charged, 0, 0);
}

TEST(a_moving_rate_is_unsteady)
{
    struct verdict falling = judge("read", 16384, (double[]){1000, 1000, 1010}, housekeeping);
    assert_true(falling.unsteady && falling.charged > 0);
    assert_true(judge("read", 100, (double[]){100, 400, 1600}, none).unsteady);
    assert_true(judge("read", 1, (double[]){1000, 2060, 4360}, none).unsteady);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_counts_are_exact_also_beside_strays),
        cmocka_unit_test(a_rare_flush_is_charged_while_more_frequent_housekeeping_is_not),
        cmocka_unit_test(a_housekeeping_name_that_repeats_exactly_is_the_calls_own),
        cmocka_unit_test(a_schedulers_even_rate_is_the_calls_own_only_if_it_sleeps),
        cmocka_unit_test(a_collectors_even_rate_is_not),
        cmocka_unit_test(waiting_for_another_thread_is_unsteady_however_even),
        cmocka_unit_test(a_constant_in_each_window_cancels),
        cmocka_unit_test(frequent_housekeeping_is_the_calls_doing),
        cmocka_unit_test(a_schedulers_answer_to_traced_system_calls_is_not_charged),
        cmocka_unit_test(a_stray_system_call_does_not_excuse_frequent_sleeps),
        cmocka_unit_test(a_random_share_is_steady_but_irregular),
        cmocka_unit_test(what_happens_once_is_not_charged),
        cmocka_unit_test(events_that_had_no_time_to_repeat_are_charged_or_doubted),
        cmocka_unit_test(a_timers_few_events_are_not_charged),
        cmocka_unit_test(a_moving_rate_is_unsteady),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
