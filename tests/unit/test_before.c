/* The time of a call that has a `before`, against a worker with a scripted clock. */
#include "base/clock.h"
#include "support_fake.h"

#include "unit.h"

TEST(before_is_no_part_of_the_time_however_long_it_takes)
{
    for (unsigned before_ns = 10; before_ns <= 100000000; before_ns *= 10) {
        struct fake_machine machine = {0};
        struct report *report = fake_measure(
            &machine, SCRIPTS({"a/c", .cpu_ns = 500, .before_ns = before_ns, .users = true}));
        assert_near(row(report, 0)->time->median_ns, 500, 1.5);
        assert_near(row(report, 0)->time->blocked_ns, 0, 0);
        assert_int_equal(row(report, 0)->warnings->len + report->warnings->len, 0);
        report_free(report);
    }
}

static double run_ns(struct script script)
{
    struct fake_machine machine = {0};
    report_free(fake_measure(&machine, SCRIPTS(script)));
    return machine.now_ns;
}

TEST(a_slow_before_takes_no_longer_than_a_call_as_slow)
{
    for (unsigned slow_ns = 10000; slow_ns <= 1000000000; slow_ns *= 10) {
        double usual_ns = run_ns((struct script){"a/c", .cpu_ns = slow_ns, .users = true});
        struct script busy = {"a/c", .cpu_ns = 50, .before_ns = slow_ns, .users = true};
        struct script asleep = {"a/c", .cpu_ns = 50, .before_asleep_ns = slow_ns, .users = true};
        assert_near(run_ns(busy) / usual_ns, 1, 0.25);
        assert_near(run_ns(asleep) / usual_ns, 1, 0.25);
    }
}

TEST(a_jit_gets_its_calls_where_before_leaves_time_for_them)
{
    struct fake_machine machine = {.warmup_calls = 20000};
    struct report *report = fake_measure(
        &machine,
        SCRIPTS({"a/c", .cpu_ns = 100, .cold_calls = 15000, .before_ns = 100e3, .users = true}));
    assert_near(row(report, 0)->time->median_ns, 100, 1);
    assert_false(warned(row(report, 0)->warnings, "unsettled"));
    report_free(report);
}

TEST(where_it_does_not_warm_up_ends_early_and_the_row_says_so)
{
    struct fake_machine machine = {.warmup_calls = 20000, .rounds = 7};
    struct report *report = fake_measure(
        &machine,
        SCRIPTS({"a/c", .cpu_ns = 100, .cold_calls = 15000, .before_ns = 5e6, .users = true}));
    const struct warning *unsettled = warnings_find(row(report, 0)->warnings, "unsettled");
    assert_non_null(unsettled);
    assert_contains(unsettled->remedy, "`before`");
    assert_true(machine.now_ns < 7 * 1.5 * NS_PER_SECOND);
    report_free(report);
}

TEST(a_competitor_is_left_out_on_whichever_side_it_comes)
{
    static const double sides_ns[][2] = {{700, 90e3}, {90e3, 700}, {41e3, 37e3}, {7e6, 11e6}};
    for (size_t i = 0; i < G_N_ELEMENTS(sides_ns); i++) {
        struct fake_machine machine = {.competitor_slice_ns = 3e6};
        double call_ns = sides_ns[i][0];
        struct report *report = fake_measure(
            &machine,
            SCRIPTS({"a/c", .cpu_ns = call_ns, .before_ns = sides_ns[i][1], .users = true}));
        assert_near(row(report, 0)->time->median_ns / call_ns, 1, call_ns > 3e6 ? 0.2 : 0.01);
        assert_true(warned(report->warnings, "contention") || call_ns < sides_ns[i][1] / 100);
        report_free(report);
    }
}

TEST(a_calls_sleep_is_told_where_before_is_too_short_to_hold_it)
{
    struct fake_machine machine = {0};
    struct report *report = fake_measure(&machine, SCRIPTS({"a/c", .cpu_ns = 10e3, .asleep_ns = 1e6,
                                                            .before_ns = 1e3, .users = true}));
    assert_near(row(report, 0)->time->median_ns, 1.01e6, 10);
    assert_near(row(report, 0)->time->blocked_ns, 1e6, 1.1e3);
    report_free(report);
}

TEST(sleep_that_may_be_on_either_side_is_unknown)
{
    struct fake_machine machine = {0};
    struct report *report = fake_measure(
        &machine, SCRIPTS({"a/c", .cpu_ns = 10e3, .before_asleep_ns = 1e6, .users = true}));
    assert_near(row(report, 0)->time->median_ns, 10e3, 2);
    assert_true(isnan(row(report, 0)->time->blocked_ns) && isnan(row(report, 0)->time->cpu_ns));
    assert_contains(result_why_unknown(row(report, 0), "blocked_ns"), "`before`");
    report_free(report);
}

TEST(a_ratio_is_that_of_the_calls_alone)
{
    struct fake_machine machine = {0};
    struct report *report = fake_measure(
        &machine,
        SCRIPTS({"a/c", .cpu_ns = 1e3, .before_ns = 50e3, .users = true},
                {"b/c", .cpu_ns = 2e3, .before_ns = 5e3, .reference = "a/c", .users = true}));
    assert_near(row(report, 1)->ratio->median, 2, 0.01);
    report_free(report);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(before_is_no_part_of_the_time_however_long_it_takes),
        cmocka_unit_test(a_slow_before_takes_no_longer_than_a_call_as_slow),
        cmocka_unit_test(a_jit_gets_its_calls_where_before_leaves_time_for_them),
        cmocka_unit_test(where_it_does_not_warm_up_ends_early_and_the_row_says_so),
        cmocka_unit_test(a_competitor_is_left_out_on_whichever_side_it_comes),
        cmocka_unit_test(a_calls_sleep_is_told_where_before_is_too_short_to_hold_it),
        cmocka_unit_test(sleep_that_may_be_on_either_side_is_unknown),
        cmocka_unit_test(a_ratio_is_that_of_the_calls_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
