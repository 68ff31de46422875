/* Calls with other threads and with an event loop, against a worker with a scripted clock. */
#include "support_fake.h"

#include "unit.h"

#include <math.h>

static const struct timing *time_of(const struct report *report, unsigned index)
{
    return row(report, index)->time;
}

TEST(a_call_that_waits_for_a_thread_gets_all_cpus_and_no_other_does)
{
    for (int users = 0; users <= 1; users++) {
        struct report *report =
            fake_measure(&(struct fake_machine){0},
                         SCRIPTS({"a/c", .cpu_ns = 100, .users = users},
                                 {"b/c", .cpu_ns = 5e3, .joined_ns = 10e3, .users = users}));
        assert_true(isnan(time_of(report, 0)->cpus));
        assert_near(time_of(report, 1)->cpus, FAKE_CPUS, 0);
        assert_near(time_of(report, 1)->max_ns, 15e3, 10);
        assert_true(isnan(time_of(report, 1)->returned_ns));
        report_free(report);
    }
}

TEST(a_built_in_call_with_a_thread_leaves_the_others_a_process_without_one)
{
    struct fake_machine machine = {.rounds = 3};
    struct report *report =
        fake_measure(&machine, SCRIPTS({"a/c", .cpu_ns = 3, .threaded_ns = 8},
                                       {"b/c", .cpu_ns = 3, .threaded_ns = 8, .had_thread = true},
                                       {"c/c", .cpu_ns = 5e3, .joined_ns = 10e3}));
    assert_near(time_of(report, 0)->max_ns, 3, 0.1);
    assert_near(time_of(report, 1)->min_ns, 11, 0.1);
    assert_true(isnan(time_of(report, 1)->cpus));
    assert_int_equal(machine.workers, 1 + 2 * 3);
    report_free(report);
}

TEST(work_that_is_left_is_in_the_time_and_in_the_budget)
{
    for (int in_loop = 0; in_loop <= 1; in_loop++) {
        for (int left_ns = 2000; left_ns < 100000000; left_ns *= 10) {
            struct fake_machine machine = {0};
            struct report *report = fake_measure(
                &machine, SCRIPTS({"a/c", .cpu_ns = 100, .handed_ns = !in_loop * left_ns,
                                   .event_loop_ns = in_loop * left_ns, .users = true}));
            assert_near(time_of(report, 0)->median_ns, left_ns + in_loop * 100, 0.02 * left_ns);
            assert_near(time_of(report, 0)->returned_ns, 100, 3);
            assert_int_equal(row(report, 0)->warnings->len + report->warnings->len, 0);
            assert_true(machine.calls_made * left_ns < 10e9);
            report_free(report);
        }
    }
}

TEST(waking_an_idle_cpu_for_each_batch_hardly_shows_in_a_hand_over)
{
    for (int users = 0; users <= 1; users++) {
        struct report *report = fake_measure(
            &(struct fake_machine){0},
            SCRIPTS({"a/c", .cpu_ns = 5e3, .joined_ns = 15e3, .waking_ns = 400e3, .users = users}));
        assert_near(time_of(report, 0)->median_ns, 20e3, users ? 500 : 1500);
        report_free(report);
    }
}

TEST(a_thread_that_keeps_up_adds_nothing)
{
    struct report *report =
        fake_measure(&(struct fake_machine){0},
                     SCRIPTS({"a/c", .cpu_ns = 1e3, .handed_ns = 800, .users = true}));
    assert_near(time_of(report, 0)->median_ns, 1e3, 1);
    assert_true(isnan(time_of(report, 0)->returned_ns));
    report_free(report);
}

TEST(a_pool_that_spins_before_it_sleeps_is_not_waited_for)
{
    struct report *report =
        fake_measure(&(struct fake_machine){0},
                     SCRIPTS({"a/c", .cpu_ns = 50e3, .spinning_ns = 100e6, .users = true}));
    assert_near(time_of(report, 0)->max_ns, 50e3, 10);
    assert_int_equal(row(report, 0)->warnings->len, 0);
    report_free(report);
}

TEST(a_compiler_that_runs_after_the_first_calls_is_no_helper)
{
    struct report *report = fake_measure(
        &(struct fake_machine){0},
        SCRIPTS({"a/c", .cpu_ns = 100, .spinning_ns = 1e6, .spinning_batches = 6, .users = true}));
    assert_true(isnan(time_of(report, 0)->cpus));
    assert_near(time_of(report, 0)->median_ns, 100, 0.1);
    report_free(report);
}

TEST(a_thread_that_never_rests_is_not_waited_for_and_disturbs_no_other_call)
{
    struct fake_machine machine = {0};
    struct report *report = fake_measure(
        &machine,
        SCRIPTS({"a/c", .cpu_ns = 10, .users = true},
                {"b/c", .cpu_ns = 50, .has_busy_thread = true, .users = true, .reference = "a/c"}));
    assert_near(time_of(report, 1)->max_ns, 50, 0.1);
    assert_near(time_of(report, 1)->cpus, FAKE_CPUS, 0);
    assert_near(row(report, 1)->ratio->median, 5, 0.01);
    assert_int_equal(machine.beside_busy_thread, 0);
    assert_int_equal(row(report, 1)->warnings->len + report->warnings->len, 0);
    assert_true(machine.now_ns < 3e9);
    report_free(report);
}

TEST(work_that_is_not_in_the_time_is_warned_of)
{
    struct report *report = fake_measure(
        &(struct fake_machine){0},
        SCRIPTS({"a/c", .cpu_ns = 1e3, .handed_ns = 60e9, .users = true},
                {"b/c", .cpu_ns = 1e3, .before_ns = 1e3, .handed_ns = 20e3, .users = true}));
    for (unsigned i = 0; i < 2; i++) {
        assert_near(time_of(report, i)->median_ns, 1e3, 10);
        assert_true(warned(row(report, i)->warnings, "left-work"));
    }
    report_free(report);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_that_waits_for_a_thread_gets_all_cpus_and_no_other_does),
        cmocka_unit_test(a_built_in_call_with_a_thread_leaves_the_others_a_process_without_one),
        cmocka_unit_test(work_that_is_left_is_in_the_time_and_in_the_budget),
        cmocka_unit_test(waking_an_idle_cpu_for_each_batch_hardly_shows_in_a_hand_over),
        cmocka_unit_test(a_thread_that_keeps_up_adds_nothing),
        cmocka_unit_test(a_pool_that_spins_before_it_sleeps_is_not_waited_for),
        cmocka_unit_test(a_compiler_that_runs_after_the_first_calls_is_no_helper),
        cmocka_unit_test(a_thread_that_never_rests_is_not_waited_for_and_disturbs_no_other_call),
        cmocka_unit_test(work_that_is_not_in_the_time_is_warned_of),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
