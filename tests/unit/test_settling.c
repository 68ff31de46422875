/* Warm-up, against a worker with a scripted clock. */
#include "report/stats.h"
#include "support_fake.h"

#include "unit.h"

TEST(cold_first_calls_spoil_neither_calibration_nor_the_time)
{
    struct fake_machine machine = {0};
    struct report *report =
        fake_measure(&machine, SCRIPTS({"a/c", .cpu_ns = 100, .cold_calls = 20}));
    assert_near(row(report, 0)->time->median_ns, 100, 0.1);
    assert_true(row(report, 0)->time->calls * 100 >= 5 * 40e3);
    report_free(report);
}

TEST(a_call_is_warmed_past_a_flat_lower_tier)
{
    struct fake_machine machine = {.warmup_calls = 20000};
    struct report *report =
        fake_measure(&machine, SCRIPTS({"a/c", .cpu_ns = 400, .cold_calls = 15000, .users = true}));
    assert_near(row(report, 0)->time->max_ns, 400, 1);
    assert_int_equal(row(report, 0)->warnings->len, 0);
    report_free(report);
}

TEST(a_call_is_warmed_for_as_long_as_it_is_being_compiled_also_beside_a_competitor)
{
    struct fake_machine machine = {.competitor_slice_ns = 1e6};
    struct report *report = fake_measure(
        &machine,
        SCRIPTS({"a/c", .cpu_ns = 400, .cold_calls = 60000, .compiles = true, .users = true}));
    assert_near(row(report, 0)->time->max_ns, 400, 1);
    assert_false(warned(row(report, 0)->warnings, "unsettled"));
    report_free(report);
}

TEST(a_call_that_never_settles_says_so_and_its_ratio_claims_nothing)
{
    struct fake_machine machine = {0};
    struct report *report = fake_measure(
        &machine,
        SCRIPTS({"a/c", .cpu_ns = 400, .cold_calls = 1e9, .compiles = true, .users = true},
                {"a/c/2", .cpu_ns = 100, .reference = "a/c", .users = true}));
    assert_true(warned(row(report, 0)->warnings, "unsettled"));
    assert_false(warned(row(report, 1)->warnings, "unsettled"));
    assert_false(ratio_shows_difference(row(report, 1)->ratio));
    assert_true(machine.now_ns < 7 * 6e9);
    report_free(report);
}

TEST(a_call_is_warmed_until_its_heap_has_stopped_growing)
{
    struct fake_machine machine = {0};
    struct report *report = fake_measure(
        &machine, SCRIPTS({"a/c", .cpu_ns = 400, .growing_calls = 50000, .users = true}));
    assert_near(row(report, 0)->time->max_ns, 400, 1);
    report_free(report);
}

TEST(a_heap_that_has_grown_is_touched_though_it_has_paused_since)
{
    for (int grows = 0; grows <= 1; grows++) {
        struct fake_machine machine = {.warmup_calls = 200000};
        report_free(fake_measure(
            &machine,
            SCRIPTS({"a/c", .cpu_ns = 400, .growing_calls = grows * 20000, .users = true})));
        assert_int_equal(machine.heaps_touched, grows * 7);
    }
}

TEST(a_call_that_keeps_its_memory_is_timed_with_its_growth)
{
    struct fake_machine machine = {0};
    struct report *report = fake_measure(
        &machine, SCRIPTS({"a/c", .cpu_ns = 400, .growing_calls = 1e12, .users = true}));
    assert_near(row(report, 0)->time->median_ns, 1200, 1);
    assert_int_equal(row(report, 0)->warnings->len, 0);
    report_free(report);
}

TEST(such_a_call_is_not_made_until_memory_runs_out)
{
    struct fake_machine machine = {.rounds = 1};
    report_free(
        fake_measure(&machine, SCRIPTS({"a/c", .cpu_ns = 200, .growing_calls = 1e12,
                                        .slow_every = 20000, .slow_ns = 5e6, .users = true})));
    assert_true(4096 * machine.calls_made < 1 << 30);
}

TEST(a_built_in_call_is_warmed_however_far_its_collector_spreads_the_heap)
{
    struct fake_machine machine = {.warmup_calls = 200000, .is_guest = true};
    struct report *report =
        fake_measure(&machine, SCRIPTS({"a/c", .cpu_ns = 400, .growing_calls = 100000}));
    assert_near(row(report, 0)->time->max_ns, 400, 1);
    assert_false(warned(row(report, 0)->warnings, "unsettled"));
    report_free(report);
}

TEST(a_costly_first_call_does_not_cut_the_warm_up_short)
{
    struct fake_machine machine = {.warmup_calls = 20000};
    struct report *report = fake_measure(
        &machine,
        SCRIPTS({"a/c", .cpu_ns = 400, .cold_calls = 15000, .first_ns = 5e9, .users = true},
                {"b/c", .cpu_ns = 400, .cold_calls = 15000, .first_ns = 5e6, .first_bytes = 3e8,
                 .users = true}));
    assert_near(row(report, 0)->time->max_ns, 400, 1);
    assert_near(row(report, 1)->time->max_ns, 400, 1);
    report_free(report);
}

TEST(fixed_calls_that_are_still_being_compiled_say_so)
{
    struct fake_machine machine = {.calls = 1000};
    struct report *report =
        fake_measure(&machine, SCRIPTS({"a/c", .cpu_ns = 400, .cold_calls = 500, .compiles = true},
                                       {"b/c", .cpu_ns = 400}));
    assert_true(warned(row(report, 0)->warnings, "unsettled"));
    assert_false(warned(row(report, 1)->warnings, "unsettled"));
    report_free(report);
}

TEST(built_in_calls_repeat_their_first_warm_up_side_by_side)
{
    struct fake_machine machine = {.warmup_calls = 20000, .is_guest = true};
    struct report *report = fake_measure(
        &machine, SCRIPTS({"a/c", .cpu_ns = 400, .cold_calls = 15000},
                          {"b/c", .cpu_ns = 800, .cold_calls = 15000},
                          {"c/c", .cpu_ns = 200, .cold_calls = 15000, .topic = "lock"}));
    assert_near(row(report, 0)->time->max_ns, 400, 1);
    assert_near(row(report, 1)->time->max_ns, 800, 1);
    assert_near(row(report, 2)->time->max_ns, 200, 1);
    assert_int_equal(machine.most_unanswered, 2);
    report_free(report);
}

TEST(a_users_calls_are_never_made_side_by_side)
{
    struct fake_machine machine = {.warmup_calls = 20000, .is_guest = true};
    report_free(fake_measure(&machine, SCRIPTS({"a/c", .cpu_ns = 400, .users = true},
                                               {"b/c", .cpu_ns = 400, .users = true})));
    assert_int_equal(machine.most_unanswered, 1);
}

TEST(a_slow_built_in_call_is_warmed_again_only_as_long_as_that_made_it_faster)
{
    struct fake_machine flat = {.warmup_calls = 20000, .is_guest = true}, late = flat;
    struct report *report = fake_measure(&flat, SCRIPTS({"a/c", .cpu_ns = 100e3}));
    assert_near(row(report, 0)->time->max_ns, 100e3, 1);
    assert_true(flat.now_ns < 3e9);
    report_free(report);
    report = fake_measure(&late,
                          SCRIPTS({"a/c", .cpu_ns = 400, .asleep_ns = 100e3, .cold_calls = 6000}));
    assert_near(row(report, 0)->time->max_ns, 100.4e3, 1);
    report_free(report);
}

TEST(a_worker_that_dies_in_a_repeated_warm_up_fails_one_of_its_calls)
{
    struct fake_machine machine = {.warmup_calls = 20000, .is_guest = true};
    struct report *report = fake_measure(
        &machine, SCRIPTS({"a/c", .cpu_ns = 400}, {"b/c", .cpu_ns = 800, .dies_in_worker = 2}));
    assert_int_equal(row(report, 0)->time->samples_ns->len, 7);
    assert_int_equal(row(report, 1)->status, STATUS_FAILED);
    report_free(report);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cold_first_calls_spoil_neither_calibration_nor_the_time),
        cmocka_unit_test(a_call_is_warmed_past_a_flat_lower_tier),
        cmocka_unit_test(
            a_call_is_warmed_for_as_long_as_it_is_being_compiled_also_beside_a_competitor),
        cmocka_unit_test(a_call_that_never_settles_says_so_and_its_ratio_claims_nothing),
        cmocka_unit_test(a_call_is_warmed_until_its_heap_has_stopped_growing),
        cmocka_unit_test(a_heap_that_has_grown_is_touched_though_it_has_paused_since),
        cmocka_unit_test(a_call_that_keeps_its_memory_is_timed_with_its_growth),
        cmocka_unit_test(such_a_call_is_not_made_until_memory_runs_out),
        cmocka_unit_test(a_built_in_call_is_warmed_however_far_its_collector_spreads_the_heap),
        cmocka_unit_test(a_costly_first_call_does_not_cut_the_warm_up_short),
        cmocka_unit_test(fixed_calls_that_are_still_being_compiled_say_so),
        cmocka_unit_test(built_in_calls_repeat_their_first_warm_up_side_by_side),
        cmocka_unit_test(a_users_calls_are_never_made_side_by_side),
        cmocka_unit_test(a_slow_built_in_call_is_warmed_again_only_as_long_as_that_made_it_faster),
        cmocka_unit_test(a_worker_that_dies_in_a_repeated_warm_up_fails_one_of_its_calls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
