/* The time that is left, by a made-up clock. */
#include "measure/progress.h"

#include "unit.h"

enum { PROBES = 35, LATER_ROUNDS = 6 };

/* Runs the user's probes, whose stages take so many times their usual lengths. Returns the worst
 * factor between the estimate and the truth, from a tenth of the run to nine tenths. */
static double worst_error(const double slowness[STAGE_ROUND + 1])
{
    const struct probe probe = {.users = true, .program = &(struct program){0}};
    const unsigned pieces[] = {PROBES, PROBES, PROBES, PROBES * LATER_ROUNDS};
    struct progress progress = {0};
    double whole = 0, now = 0, worst = 1;
    for (enum stage stage = 0; stage <= STAGE_ROUND; stage++) {
        progress.planned[stage] = pieces[stage] * stage_seconds(stage, &probe);
        whole += progress.planned[stage] * slowness[stage];
    }
    for (enum stage stage = 0; stage <= STAGE_ROUND; stage++) {
        for (unsigned i = 0; i < pieces[stage]; i++) {
            double usual = stage_seconds(stage, &probe);
            double error = progress_begin(&progress, stage, usual, 1 + now) / (whole - now);
            if (now > 0.1 * whole && now < 0.9 * whole)
                worst = fmax(worst, fmax(error, 1 / error));
            now += usual * slowness[stage];
        }
    }
    return worst;
}

TEST(a_machine_of_another_speed_is_soon_allowed_for)
{
    assert_near(worst_error((double[]){1, 1, 1, 1}), 1, 0.001);
    assert_near(worst_error((double[]){7, 7, 7, 7}), 1, 0.15);
    assert_near(worst_error((double[]){0.3, 0.3, 0.3, 0.3}), 1, 0.25);
}

TEST(calls_that_are_slow_to_count_do_not_multiply_the_estimate)
{
    assert_near(worst_error((double[]){1, 2.5, 1, 1}), 1, 1);
}

TEST(work_that_was_given_up_is_not_waited_for)
{
    struct progress progress = {.planned = {[STAGE_COUNT] = 100, [STAGE_ROUND] = 2}};
    progress_begin(&progress, STAGE_COUNT, 1, 1);
    assert_near(progress_begin(&progress, STAGE_ROUND, 1, 2), 2, 0.001);
}

TEST(a_further_round_is_expected_to_bring_more)
{
    struct progress progress = {0};
    progress_grant(&progress, 1, 8, 28);
    assert_near(progress_begin(&progress, STAGE_ROUND, 1, 1), 10, 0.001);
    progress_grant(&progress, 1, 27, 28);
    assert_near(progress_begin(&progress, STAGE_ROUND, 1, 2), 1, 0.001);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_machine_of_another_speed_is_soon_allowed_for),
        cmocka_unit_test(calls_that_are_slow_to_count_do_not_multiply_the_estimate),
        cmocka_unit_test(work_that_was_given_up_is_not_waited_for),
        cmocka_unit_test(a_further_round_is_expected_to_bring_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
