#include "measure/verdicts.h"
#include "report/stats.h"

#include "unit.h"

TEST(the_median_of_an_even_number_lies_between_the_middle_two)
{
    assert_near(stats_median((double[]){9, 1, 5}, 3), 5, 0);
    assert_near(stats_median((double[]){9, 1, 5, 2}, 4), 3.5, 0);
    assert_true(isnan(stats_median(NULL, 0)));
}

TEST(intervals_use_the_ranks_of_the_sign_test)
{
    static const unsigned ranks[][2] = {{6, 1},  {7, 1},  {8, 1},   {9, 2},
                                        {12, 3}, {20, 6}, {100, 40}};
    double values[100];
    for (size_t i = 0; i < G_N_ELEMENTS(ranks); i++) {
        unsigned count = ranks[i][0];
        for (unsigned k = 0; k < count; k++)
            values[k] = count - k;
        double low = 0;
        double high = 0;
        stats_median_interval(values, count, 0.05, &low, &high);
        assert_near(low, ranks[i][1], 0);
        assert_near(high, count + 1 - ranks[i][1], 0);
    }
}

TEST(five_values_give_no_interval)
{
    double low = 0;
    double high = 0;
    stats_median_interval((double[]){1, 2, 3, 4, 5}, 5, 0.05, &low, &high);
    assert_true(isnan(low) && isnan(high));
}

static bool differs(double low, double median, double high)
{
    return ratio_shows_difference(&(struct ratio){.low = low, .median = median, .high = high});
}

TEST(a_difference_needs_the_interval_and_two_percent)
{
    assert_true(differs(1.01, 1.03, 1.05));
    assert_true(differs(0.9, 0.97, 0.99));
    assert_false(differs(1.005, 1.01, 1.015));
    assert_false(differs(0.99, 1.2, 1.4));
    assert_false(differs(NAN, 3, NAN));
}

TEST(the_index_is_unixbenchs)
{
    static const double published[][2] = {{287203.8, 191.5},
                                          {925148.8, 616.8},
                                          {1207207.4, 804.8},
                                          {1844933.2, 1230.0},
                                          {1908700.1, 1272.5}};
    for (size_t i = 0; i < G_N_ELEMENTS(published); i++) {
        struct scale_point point = {.copies = 4, .per_second = published[i][0]};
        verdict_on_scale(&point, "mix/c", published[0][0]);
        assert_near(point.index, published[i][1], 0.05);
    }
    struct scale_point point = {.copies = 4, .per_second = 300};
    verdict_on_scale(&point, "pid/c", 100);
    assert_near(point.speedup, 3, 0);
    assert_near(point.efficiency, 0.75, 0);
    assert_true(isnan(point.index));
}

TEST(time_lost_to_a_quota_is_not_blamed_on_a_competitor)
{
    struct report *report = report_new();
    verdict_on_interference(report, 30e6, 90e6, 95e6);
    assert_non_null(warnings_find(report->warnings, "throttled"));
    assert_null(warnings_find(report->warnings, "contention"));
    report_free(report);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_median_of_an_even_number_lies_between_the_middle_two),
        cmocka_unit_test(intervals_use_the_ranks_of_the_sign_test),
        cmocka_unit_test(five_values_give_no_interval),
        cmocka_unit_test(a_difference_needs_the_interval_and_two_percent),
        cmocka_unit_test(the_index_is_unixbenchs),
        cmocka_unit_test(time_lost_to_a_quota_is_not_blamed_on_a_competitor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
