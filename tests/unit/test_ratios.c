/* Ratios between calls, against a worker with a scripted clock. */
#include "measure/timing/timing.h"
#include "report/stats.h"
#include "support_fake.h"

#include "unit.h"

#define RIVAL(id, ns, ...)                                                                         \
    {                                                                                              \
        id, .cpu_ns = ns, .reference = "a/c", .users = true, __VA_ARGS__                           \
    }

TEST(each_of_a_users_calls_has_a_process_and_stays_paired_beyond_one_group)
{
    struct script scripts[41] = {{"a/c", .cpu_ns = 100, .users = true}};
    char ids[40][16];
    for (int i = 1; i < 40; i++) {
        g_snprintf(ids[i], sizeof ids[i], "a/c/%d", i);
        scripts[i] = (struct script)RIVAL(ids[i], 110, .asleep_ns = 0);
    }
    struct fake_machine machine = {.drift = 0.2};
    struct report *report = fake_measure(&machine, scripts);
    assert_true(machine.workers >= 7 * 40 && machine.most_alive <= 16);
    for (unsigned i = 1; i < 40; i++) {
        assert_near(row(report, i)->ratio->low, 1.1, 0.003);
        assert_near(row(report, i)->ratio->high, 1.1, 0.003);
    }
    report_free(report);
}

TEST(setups_that_want_one_port_take_it_in_turn)
{
    struct fake_machine machine = {0};
    struct report *report =
        fake_measure(&machine, SCRIPTS({"a/c", .cpu_ns = 100, .takes_port = true, .users = true},
                                       RIVAL("a/c/2", 200, .takes_port = true),
                                       RIVAL("a/c/3", 300, .takes_port = true)));
    for (unsigned i = 1; i < 3; i++) {
        assert_int_equal(row(report, i)->time->samples_ns->len, 7);
        assert_near(row(report, i)->ratio->median, i + 1, 0.001);
        assert_true(warned(row(report, i)->warnings, "timed-alone"));
    }
    report_free(report);
}

static unsigned times_told_apart(double rival_ns, unsigned runs)
{
    unsigned apart = 0;
    for (unsigned seed = 0; seed < runs; seed++) {
        struct fake_machine machine = {.may_add_rounds = true, .luck = 0.15, .seed = seed};
        struct report *report =
            fake_measure(&machine, SCRIPTS({"a/c", .cpu_ns = 1e6, .users = true},
                                           RIVAL("a/c/2", rival_ns, .asleep_ns = 0)));
        apart += ratio_shows_difference(row(report, 1)->ratio);
        report_free(report);
    }
    return apart;
}

TEST(luck_is_not_taken_for_a_difference_and_hides_none)
{
    assert_in_range(times_told_apart(1e6, 200), 0, 2);
    assert_in_range(times_told_apart(1.1e6, 100), 90, 100);
}

TEST(a_plain_difference_and_a_plain_likeness_take_no_further_round)
{
    struct fake_machine machine = {.may_add_rounds = true, .luck = 0.02};
    report_free(fake_measure(&machine, SCRIPTS({"a/c", .cpu_ns = 100, .users = true},
                                               RIVAL("a/c/2", 100, .asleep_ns = 0),
                                               RIVAL("a/c/3", 150, .asleep_ns = 0))));
    assert_int_equal(machine.workers, 3 * 7);
}

TEST(drift_between_rounds_cancels_in_a_ratio)
{
    struct fake_machine machine = {.speeds = (double[]){1, 1.3, 0.9, 1.1, 1.2, 0.95, 1.05, 0}};
    struct report *report = fake_measure(
        &machine, SCRIPTS({"a/c", .cpu_ns = 100}, {"a/rust", .cpu_ns = 105, .reference = "a/c"}));
    assert_near(row(report, 0)->time->min_ns, 90, 0.1);
    assert_near(row(report, 0)->time->max_ns, 130, 0.1);
    assert_null(row(report, 0)->ratio);
    const struct ratio *ratio = row(report, 1)->ratio;
    assert_string_equal(ratio->to, "a/c");
    assert_near(ratio->low, 1.05, 0.001);
    assert_near(ratio->high, 1.05, 0.001);
    assert_true(ratio_shows_difference(ratio));
    assert_false(warned(row(report, 0)->warnings, "spread"));
    report_free(report);
}

TEST(a_flickering_cpu_does_not_part_two_medians)
{
    /* The CPU is half as fast from the middle on, which falls between the two third batches. */
    struct batch ours[5];
    struct batch theirs[5];
    for (int i = 0; i < 5; i++) {
        double our_ns = i < 2 ? 105 : 210;
        double their_ns = i < 3 ? 100 : 200;
        ours[i] = (struct batch){.calls = 1, .wall_ns = our_ns, .cpu_ns = our_ns};
        theirs[i] = (struct batch){.calls = 1, .wall_ns = their_ns, .cpu_ns = their_ns};
    }
    assert_near(paired_typical_ns(ours, 5, theirs, 5) / round_of(theirs, 5).typical_ns, 1.05, 1e-9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_of_a_users_calls_has_a_process_and_stays_paired_beyond_one_group),
        cmocka_unit_test(setups_that_want_one_port_take_it_in_turn),
        cmocka_unit_test(luck_is_not_taken_for_a_difference_and_hides_none),
        cmocka_unit_test(a_plain_difference_and_a_plain_likeness_take_no_further_round),
        cmocka_unit_test(drift_between_rounds_cancels_in_a_ratio),
        cmocka_unit_test(a_flickering_cpu_does_not_part_two_medians),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
