/* Times and their warnings, against a worker with a scripted clock. */
#include "measure/timing/timing.h"
#include "measure/verdicts.h"
#include "support_fake.h"

#include "unit.h"

TEST(each_round_is_a_fresh_worker_and_gives_one_sample)
{
    struct fake_machine machine = {.rounds = 5};
    struct report *report =
        fake_measure(&machine, SCRIPTS({"a/c", .cpu_ns = 180}, {"b/c", .cpu_ns = 29}));
    assert_int_equal(machine.workers, 5);
    assert_int_equal(row(report, 0)->time->samples_ns->len, 5);
    assert_near(row(report, 0)->time->median_ns, 180, 0.1);
    assert_near(row(report, 1)->time->median_ns, 29, 0.1);
    assert_int_equal(row(report, 0)->warnings->len + report->warnings->len, 0);
    report_free(report);
}

TEST(the_remedy_for_a_spread_fits_its_cause)
{
    for (int busy = 0; busy <= 1; busy++) {
        struct fake_machine machine = {.speeds = (double[]){1, 2, 1, 2, 1, 2, 1, 0},
                                       .competitor_slice_ns = busy * 1e6};
        struct report *report =
            fake_measure(&machine, SCRIPTS({"a/c", .cpu_ns = 100, .users = true}));
        const struct warning *spread = warnings_find(row(report, 0)->warnings, "spread");
        assert_int_equal(strstr(spread->remedy, "stop other work") != NULL, busy);
        report_free(report);
    }
}

TEST(rare_work_of_any_period_is_averaged_in_or_warned_of)
{
    for (unsigned period = 70; period < 2000; period = period * 3 / 2) {
        for (unsigned slow_us = 10; slow_us <= 100000; slow_us *= 10) {
            struct fake_machine machine = {0};
            struct report *report =
                fake_measure(&machine, SCRIPTS({"a/c", .cpu_ns = 5e3, .slow_every = period,
                                                .slow_ns = 1e3 * slow_us, .users = true}));
            double truth = 5e3 + 1e3 * slow_us / period;
            if (!warned(row(report, 0)->warnings, "uneven"))
                assert_near(row(report, 0)->time->median_ns, truth, 0.05 * truth);
            report_free(report);
        }
    }
}

TEST(a_slow_clock_gets_longer_batches)
{
    struct fake_machine machine = {.clock_read_ns = 20e3};
    struct report *report = fake_measure(&machine, SCRIPTS({"a/c", .cpu_ns = 100}));
    assert_near(row(report, 0)->time->median_ns, 100, 2);
    report_free(report);
}

TEST(rounds_far_apart_are_warned_of)
{
    struct fake_machine machine = {.speeds = (double[]){1, 2, 1, 2, 1, 2, 1, 0}};
    struct report *report = fake_measure(&machine, SCRIPTS({"a/c", .cpu_ns = 100}));
    assert_true(warned(row(report, 0)->warnings, "spread"));
    report_free(report);
}

TEST(a_competitor_is_named_and_left_out_of_the_time)
{
    for (int no_schedule = 0; no_schedule <= 1; no_schedule++) {
        struct fake_machine machine = {.competitor_slice_ns = 1e6, .no_schedule = no_schedule};
        struct report *report = fake_measure(&machine, SCRIPTS({"a/c", .cpu_ns = 180}));
        assert_near(row(report, 0)->time->median_ns, 180, 0.1);
        assert_near(row(report, 0)->time->blocked_ns, 0, 0.1);
        assert_true(warned(report->warnings, "contention"));
        report_free(report);
    }
}

TEST(a_competitor_is_left_out_of_a_long_call_too)
{
    struct fake_machine machine = {.competitor_slice_ns = 3e6};
    struct report *report = fake_measure(&machine, SCRIPTS({"a/c", .cpu_ns = 20e6, .users = true}));
    assert_near(row(report, 0)->time->median_ns, 20e6, 1e3);
    assert_true(warned(report->warnings, "contention"));
    report_free(report);
}

TEST(without_the_kernels_account_a_built_in_call_is_never_taken_to_sleep)
{
    struct fake_machine machine = {.competitor_slice_ns = 3e6, .no_schedule = true, .calls = 1e5};
    struct report *report = fake_measure(&machine, SCRIPTS({"a/c", .cpu_ns = 180}));
    assert_near(row(report, 0)->time->median_ns, 180, 0.1);
    assert_true(warned(report->warnings, "contention"));
    report_free(report);
}

TEST(without_it_a_competitor_between_batches_is_seen_too)
{
    struct batch batch = {.calls = 1,
                          .wall_ns = 40e3,
                          .cpu_ns = 40e3,
                          .elapsed_ns = 3.04e6,
                          .ran_ns = NAN,
                          .waited_ns = NAN,
                          .slices = NAN};
    assert_near(round_of(&batch, 1).lost_ns, 3e6, 0);
}

TEST(a_sleeping_call_is_blocked_and_no_competitor)
{
    for (int no_schedule = 0; no_schedule <= 1; no_schedule++) {
        struct fake_machine machine = {.no_schedule = no_schedule};
        struct report *report = fake_measure(
            &machine, SCRIPTS({"a/c", .cpu_ns = 5e3, .asleep_ns = 100e6, .users = true}));
        assert_near(row(report, 0)->time->blocked_ns, 100e6, 1e3);
        assert_near(row(report, 0)->time->cpu_ns, 5e3, 10);
        assert_false(warned(report->warnings, "contention"));
        assert_true(machine.now_ns < 2.6e9); /* three calls a round, and a few to calibrate */
        report_free(report);
    }
}

TEST(a_wait_before_the_loop_is_not_taken_out_of_a_sleep)
{
    struct batch batch = {.calls = 10,
                          .wall_ns = 10.1e6,
                          .cpu_ns = 0.1e6,
                          .elapsed_ns = 13.1e6,
                          .ran_ns = 0.1e6,
                          .waited_ns = 3e6,
                          .slices = 11};
    assert_near(round_of(&batch, 1).blocked_ns, 1e6, 1);
}

TEST(to_wait_for_its_own_threads_is_part_of_a_call)
{
    struct batch batch = {.calls = 1,
                          .wall_ns = 1.1e6,
                          .cpu_ns = 0.1e6,
                          .elapsed_ns = 1.1e6,
                          .ran_ns = 0.1e6,
                          .waited_ns = 0.5e6,
                          .slices = 3,
                          .helpers_ns = 1e6};
    assert_near(round_of(&batch, 1).mean_ns, 1.1e6, 1);
    assert_near(round_of(&batch, 1).lost_ns, 0, 0);
}

TEST(a_call_that_is_rarely_slow_shows_its_true_average)
{
    const double usual[] = {3, 50, 2e3, 20e3};
    const double slow[] = {20e3, 1e6, 5e6};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(usual) * G_N_ELEMENTS(slow); i++) {
        struct script script = {"a/c",
                                .cpu_ns = usual[i / 2 % G_N_ELEMENTS(usual)],
                                .slow_every = 1000,
                                .slow_ns = slow[i / 2 / G_N_ELEMENTS(usual)],
                                .slow_is_sleep = i % 2,
                                .users = true};
        struct fake_machine machine = {0};
        struct report *report = fake_measure(&machine, SCRIPTS(script));
        double truth = script.cpu_ns + script.slow_ns / 1000;
        assert_near(row(report, 0)->time->median_ns, truth, 0.05 * truth);
        assert_false(warned(report->warnings, "contention"));
        assert_true(machine.now_ns < 6e9);
        report_free(report);
    }
}

TEST(a_long_sleep_in_every_thousandth_call_is_averaged_in_bounded_time)
{
    const double usual[] = {3, 60, 2e3};
    const double slow[] = {200e6, 500e6, 1e9};
    for (size_t i = 0; i < G_N_ELEMENTS(usual) * G_N_ELEMENTS(slow); i++) {
        struct script script = {"a/c",
                                .cpu_ns = usual[i % G_N_ELEMENTS(usual)],
                                .slow_every = 1000,
                                .slow_ns = slow[i / G_N_ELEMENTS(usual)],
                                .slow_is_sleep = true,
                                .users = true};
        struct fake_machine machine = {0};
        struct report *report = fake_measure(&machine, SCRIPTS(script));
        double truth = script.cpu_ns + script.slow_ns / 1000;
        assert_near(row(report, 0)->time->median_ns, truth, 0.05 * truth);
        assert_true(machine.now_ns < 45 * script.slow_ns);
        report_free(report);
    }
}

TEST(work_too_rare_to_average_out_is_warned_of)
{
    struct fake_machine machine = {0};
    struct report *report = fake_measure(
        &machine,
        SCRIPTS({"a/c", .cpu_ns = 100, .slow_every = 2000, .slow_ns = 150e6, .users = true}));
    assert_true(warned(row(report, 0)->warnings, "uneven"));
    assert_near(row(report, 0)->time->median_ns, 75e3, 40e3);
    assert_true(machine.now_ns < 10e9);
    report_free(report);
}

TEST(rare_work_in_a_built_in_probe_is_not_lost_either)
{
    struct fake_machine machine = {0};
    struct report *report = fake_measure(
        &machine, SCRIPTS({"a/c", .cpu_ns = 100, .slow_every = 1500, .slow_ns = 150e3}));
    assert_near(row(report, 0)->time->median_ns, 200, 40);
    report_free(report);
}

TEST(a_cpu_clock_that_ticks_gives_no_verdict_on_cpu_time)
{
    struct fake_machine machine = {.ticking_cpu_clock = true, .no_schedule = true};
    struct report *report = fake_measure(&machine, SCRIPTS({"a/c", .cpu_ns = 140e3}));
    assert_near(row(report, 0)->time->median_ns, 140e3, 10);
    assert_true(isnan(row(report, 0)->time->cpu_ns) && isnan(row(report, 0)->time->blocked_ns));
    assert_false(warned(report->warnings, "contention"));
    report_free(report);
}

TEST(copies_that_were_disturbed_say_so)
{
    const struct {
        unsigned copies;
        double per_second, cpu_share;
        bool disturbed;
    } races[] = {{1, 1e7, 0.99, false},  {2, 1e7, 0.99, false},  {2, 2e7, NAN, false},
                 {2, 1.5e7, 0.75, true}, {1, 0.8e7, 0.99, true}, {2, 2.4e7, 0.99, true}};
    for (size_t i = 0; i < G_N_ELEMENTS(races); i++) {
        struct fake_machine machine = {0};
        struct report *report = fake_measure(&machine, SCRIPTS({"a/c", .cpu_ns = 100}));
        verdict_on_race(report->results->pdata[0], races[i].copies, races[i].per_second,
                        races[i].cpu_share);
        assert_int_equal(warned(row(report, 0)->warnings, "disturbed"), races[i].disturbed);
        report_free(report);
    }
}

TEST(a_call_cheaper_than_an_empty_one_was_folded)
{
    struct fake_machine machine = {0};
    struct report *report = fake_measure(&machine, SCRIPTS({"a/c", .cpu_ns = 0.2, .users = true},
                                                           {"b/c", .cpu_ns = 1.5, .users = true}));
    assert_true(warned(row(report, 0)->warnings, "folded"));
    assert_false(warned(row(report, 1)->warnings, "folded"));
    report_free(report);
}

TEST(fixed_calls_are_all_the_calls_made)
{
    struct fake_machine machine = {.calls = 1000};
    struct report *report =
        fake_measure(&machine, SCRIPTS({"a/c", .cpu_ns = 100}, {"b/c", .cpu_ns = 50}));
    assert_near(machine.calls_made, 2 * 7 * 1000, 0);
    report_free(report);
}

TEST(a_death_in_a_late_round_costs_only_its_own_row)
{
    struct fake_machine machine = {0};
    struct report *report = fake_measure(
        &machine, SCRIPTS({"a/c", .cpu_ns = 100}, {"b/c", .cpu_ns = 50, .dies_in_worker = 4},
                          {"a/rust", .cpu_ns = 200, .reference = "a/c"}));
    assert_int_equal(row(report, 1)->status, STATUS_FAILED);
    assert_string_equal(row(report, 1)->reason, "the worker died");
    assert_null(row(report, 1)->time);
    assert_int_equal(row(report, 2)->time->samples_ns->len, 7);
    assert_near(row(report, 2)->ratio->median, 2, 0.001);
    report_free(report);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_round_is_a_fresh_worker_and_gives_one_sample),
        cmocka_unit_test(the_remedy_for_a_spread_fits_its_cause),
        cmocka_unit_test(rare_work_of_any_period_is_averaged_in_or_warned_of),
        cmocka_unit_test(a_slow_clock_gets_longer_batches),
        cmocka_unit_test(rounds_far_apart_are_warned_of),
        cmocka_unit_test(a_competitor_is_named_and_left_out_of_the_time),
        cmocka_unit_test(a_competitor_is_left_out_of_a_long_call_too),
        cmocka_unit_test(without_the_kernels_account_a_built_in_call_is_never_taken_to_sleep),
        cmocka_unit_test(without_it_a_competitor_between_batches_is_seen_too),
        cmocka_unit_test(a_sleeping_call_is_blocked_and_no_competitor),
        cmocka_unit_test(a_wait_before_the_loop_is_not_taken_out_of_a_sleep),
        cmocka_unit_test(to_wait_for_its_own_threads_is_part_of_a_call),
        cmocka_unit_test(a_call_that_is_rarely_slow_shows_its_true_average),
        cmocka_unit_test(a_long_sleep_in_every_thousandth_call_is_averaged_in_bounded_time),
        cmocka_unit_test(work_too_rare_to_average_out_is_warned_of),
        cmocka_unit_test(rare_work_in_a_built_in_probe_is_not_lost_either),
        cmocka_unit_test(a_cpu_clock_that_ticks_gives_no_verdict_on_cpu_time),
        cmocka_unit_test(copies_that_were_disturbed_say_so),
        cmocka_unit_test(a_call_cheaper_than_an_empty_one_was_folded),
        cmocka_unit_test(fixed_calls_are_all_the_calls_made),
        cmocka_unit_test(a_death_in_a_late_round_costs_only_its_own_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
