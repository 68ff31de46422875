/* Recorded windows into what the call caused, and that into a result. */
#include "base/clock.h"
#include "base/intern.h"
#include "count/attribution.h"
#include "count/effort.h"
#include "count/rates.h"
#include "count/summary.h"

#include "unit.h"

static const struct stack heartbeat, task;

static struct window *second_with(double calls)
{
    struct window *window = window_new(calls);
    window->duration_ns = NS_PER_SECOND;
    return window;
}

static struct raw_site *record(struct window *window, enum origin origin, const char *name,
                               const struct stack *stack, double count)
{
    struct raw_site *site = window_add(
        window, &(struct raw_site){.name = intern(name), .stack = stack, .origin = origin});
    site->count = site->caused = count;
    site->longest_burst = 1;
    return site;
}

static bool is_explained(const char *name, const struct stack *stack, double count)
{
    struct window *before = second_with(0), *idle = second_with(0);
    record(before, OTHER_THREAD, "write", &heartbeat, 10);
    record(before, OTHER_THREAD, "futex", &heartbeat, 10);
    record(idle, OTHER_THREAD, name, stack, count);
    bool explained = ticked_before(idle, before);
    assert_false(ticked_before(idle, NULL));
    window_free(before);
    window_free(idle);
    return explained;
}

TEST(a_setups_tick_explains_only_its_own_site_at_about_its_rate)
{
    assert_true(is_explained("write", &heartbeat, 12));
    assert_false(is_explained("write", &heartbeat, 50));
    assert_false(is_explained("write", &task, 1));
    assert_true(is_explained("futex", &task, 1));
}

/* Of futex calls on another thread, at a site that a setup's heartbeat didn't show. */
static double caused_waits(double waits, enum origin origin, const char *other)
{
    struct window *idle = second_with(0), *window = second_with(100);
    record(idle, OTHER_THREAD, "write", &heartbeat, 10);
    record(window, OTHER_THREAD, "write", &heartbeat, 10);
    record(window, origin, other, &task, 1);
    struct raw_site *site = record(window, OTHER_THREAD, "futex", &task, waits);
    attribute(&window, 1, &(struct controls){.idle = idle});
    double caused = site->caused;
    window_free(idle);
    window_free(window);
    return caused;
}

TEST(a_tick_may_wait_for_a_lock_where_the_control_did_not)
{
    assert_near(caused_waits(3, IN_CALLS, "getppid"), 0, 0);
    assert_near(caused_waits(100, IN_CALLS, "getppid"), 100, 0);
    assert_near(caused_waits(3, IN_CALLS, "futex"), 3, 0);
    assert_near(caused_waits(3, OTHER_THREAD, "fsync"), 3, 0);
}

static double caused_by_runtime(double in_last_window)
{
    struct window *windows[] = {second_with(10), second_with(20)};
    struct raw_site *first = record(windows[0], IN_CALLS, "sched_yield", &task, 10);
    struct raw_site *last = record(windows[1], IN_CALLS, "sched_yield", &task, in_last_window);
    first->is_runtimes = last->is_runtimes = true;
    attribute(windows, G_N_ELEMENTS(windows), &(struct controls){0});
    double caused = first->caused + last->caused;
    window_free(windows[0]);
    window_free(windows[1]);
    return caused;
}

TEST(what_the_runtime_does_in_every_single_call_is_the_calls)
{
    assert_near(caused_by_runtime(20), 30, 0);
    assert_near(caused_by_runtime(19), 0, 0);
}

TEST(only_what_the_call_caused_elsewhere_is_waited_for)
{
    struct window *window = second_with(1);
    record(window, IN_CALLS, "write", &task, 1)->last_ns = 9;
    assert_near(window_last_elsewhere_ns(window), 0, 0);
    record(window, OTHER_PROCESS, "read", &task, 1)->last_ns = 5;
    struct raw_site *tick = record(window, OTHER_THREAD, "stat", &heartbeat, 1);
    tick->last_ns = 7;
    tick->caused = 0;
    assert_near(window_last_elsewhere_ns(window), 5, 0);
    window_free(window);
}

static struct report *report;

/* Of a call that writes once in ten times, and thrice on its first. */
static const struct result *summary_of(struct watch watch)
{
    watch.first_call = second_with(1);
    watch.windows = g_ptr_array_new_with_free_func(window_free);
    record(watch.first_call, IN_CALLS, "write", &task, 3);
    for (int calls = 100; calls <= 400; calls *= 2) {
        g_ptr_array_add(watch.windows, second_with(calls));
        record(watch.windows->pdata[watch.windows->len - 1], IN_CALLS, "write", &task,
               calls / 10.0);
    }
    report = report_new();
    struct result *result = report_add_result(report, "a/b", "f()", NO_CPU);
    summarize(&watch, NULL, NULL, result);
    window_free(watch.first_call);
    g_ptr_array_unref(watch.windows);
    tally_clear(&watch.timed);
    return result;
}

TEST(an_even_watch_has_its_counts_and_no_warning)
{
    const struct result *result = summary_of((struct watch){0});
    assert_near(result->syscalls->calls, 700, 0);
    assert_near(result->syscalls->total.per_call, 0.1, 1e-12);
    assert_near(tally_get(&result->syscalls->first_call, "write"), 3, 0);
    assert_int_equal(result->warnings->len, 0);
    report_free(report);
}

TEST(unfinished_work_leaves_only_the_total_unknown)
{
    const struct result *result = summary_of((struct watch){.unfinished = "a timer is pending"});
    assert_near(result->syscalls->per_call, 0.1, 1e-12);
    assert_true(isnan(result->syscalls->total.per_call));
    assert_contains(result_why_unknown(result, "total"), "a timer is pending");
    report_free(report);
}

/* Of a call that has another thread close twice, and write once in ten times. */
static double lower_bound(struct watch watch, bool is_for_either)
{
    watch.unfinished = "it goes on";
    watch.first_call = second_with(1);
    watch.windows = g_ptr_array_new_with_free_func(window_free);
    struct window *window = second_with(100);
    g_ptr_array_add(watch.windows, window);
    record(window, IN_CALLS, "read", &task, 50);
    record(window, OTHER_THREAD, "close", &task, 200)->is_for_either = is_for_either;
    record(window, OTHER_THREAD, "write", &task, 10);
    report = report_new();
    struct result *result = report_add_result(report, "a/b", "f()", NO_CPU);
    summarize(&watch, NULL, NULL, result);
    double bound = result->syscalls->total_at_least.per_call;
    window_free(watch.first_call);
    g_ptr_array_unref(watch.windows);
    report_free(report);
    return bound;
}

TEST(a_lower_bound_has_nothing_that_may_be_a_slow_timers_or_befores)
{
    assert_near(lower_bound((struct watch){0}, false), 2.6, 1e-12);
    assert_near(lower_bound((struct watch){.may_hold_slow_ticks = true}, false), 2.5, 0);
    assert_near(lower_bound((struct watch){0}, true), 0.5, 0);
}

TEST(a_row_says_that_time_drives_a_count_or_that_the_watch_was_short)
{
    struct watch watch = {.was_cut_short = true};
    tally_add(&watch.timed, "write", 1);
    const struct result *result = summary_of(watch);
    assert_int_equal(variations_find(&result->syscalls->varies, "write")->by, BY_TIME);
    assert_contains(warnings_find(result->warnings, "unsteady")->message, "time drives its write");
    assert_contains(warnings_find(result->warnings, "few-calls")->message, "only 700 calls");
    report_free(report);
}

TEST(a_watch_goes_on_longer_for_a_rare_system_call_but_not_for_ever)
{
    g_autoptr(GArray) rates = g_array_new(FALSE, FALSE, sizeof(struct rate));
    double calls = users_watch.quiet_calls;
    assert_near(effort_next_calls(&users_watch, rates, calls, 1), 0, 0);
    g_array_append_vals(rates, &(struct rate){.occasions = 3}, 1);
    assert_near(effort_next_calls(&users_watch, rates, calls, WATCH_BUDGET_NS), calls, 0);
    assert_near(effort_next_calls(&users_watch, rates, calls, LONGEST_WATCH_NS), 0, 0);
    assert_near(effort_next_calls(&builtin_vdso_watch, rates, calls, WATCH_BUDGET_NS), 0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_setups_tick_explains_only_its_own_site_at_about_its_rate),
        cmocka_unit_test(a_tick_may_wait_for_a_lock_where_the_control_did_not),
        cmocka_unit_test(what_the_runtime_does_in_every_single_call_is_the_calls),
        cmocka_unit_test(only_what_the_call_caused_elsewhere_is_waited_for),
        cmocka_unit_test(an_even_watch_has_its_counts_and_no_warning),
        cmocka_unit_test(unfinished_work_leaves_only_the_total_unknown),
        cmocka_unit_test(a_lower_bound_has_nothing_that_may_be_a_slow_timers_or_befores),
        cmocka_unit_test(a_row_says_that_time_drives_a_count_or_that_the_watch_was_short),
        cmocka_unit_test(a_watch_goes_on_longer_for_a_rare_system_call_but_not_for_ever),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
