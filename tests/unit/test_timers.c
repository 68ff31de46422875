/* Recorded waits into whether work may still wait behind a timer. */
#include "base/clock.h"
#include "base/intern.h"
#include "count/timers.h"

#include "unit.h"

enum { THREAD = 11, ADDRESS = 0x1000, WAIT_BITSET = 137 };

static const struct runtime_code no_runtime;
static const struct lookups no_stacks;
static struct timers *timers;
static double now_ns;

#define ENTER(call, ...)                                                                           \
    timers_follow(timers, &(struct event){EVENT_ENTRY, THREAD, .at_ns = ++now_ns,                  \
                                          .name = intern(call), .arguments = {__VA_ARGS__}})

static void come_back(const char *name, int64_t result)
{
    timers_follow(timers,
                  &(struct event){EVENT_RESULT, THREAD, .name = intern(name), .result = result});
}

static void start_in(const struct runtime_code *code, pid_t first_thread)
{
    g_autoptr(GArray) first = g_array_new(FALSE, FALSE, sizeof(pid_t));
    timers = timers_new(code, &no_stacks, g_array_append_val(first, first_thread));
}

static void start(void)
{
    start_in(&no_runtime, THREAD);
}

static bool outlasts_pause(void)
{
    timers_end_pause(timers, ++now_ns, NS_PER_SECOND);
    bool outlasted = timers_outlasted_pause(timers);
    timers_free(timers);
    return outlasted;
}

#define IS_TIMER(...) (start(), ENTER(__VA_ARGS__), outlasts_pause())

TEST(only_a_wait_with_a_timeout_is_a_timer)
{
    assert_true(IS_TIMER("clock_nanosleep", 1, 1, ADDRESS));
    assert_true(IS_TIMER("futex", ADDRESS, WAIT_BITSET, 0, ADDRESS));
    assert_false(IS_TIMER("futex", ADDRESS, WAIT_BITSET, 0, 0));
    assert_true(IS_TIMER("epoll_wait", 3, ADDRESS, 1, 5000));
    assert_false(IS_TIMER("epoll_wait", 3, ADDRESS, 1, UINT32_MAX));
    assert_false(IS_TIMER("read", 3, ADDRESS, 1, ADDRESS));
}

TEST(a_wait_from_before_the_tracing_is_told_by_its_arguments)
{
    assert_true(IS_TIMER("restart_syscall", ADDRESS, 1, 5000));
    assert_false(IS_TIMER("restart_syscall", ADDRESS, 1, UINT64_MAX));
    assert_true(IS_TIMER("restart_syscall", ADDRESS, WAIT_BITSET, UINT32_MAX, ADDRESS));
}

TEST(a_timer_that_ends_within_the_pause_is_running_but_short)
{
    start();
    ENTER("nanosleep", ADDRESS);
    double began_ns = ++now_ns;
    come_back("nanosleep", 0);
    assert_false(timers_are_running(timers));
    ENTER("nanosleep", ADDRESS);
    timers_end_pause(timers, began_ns, NS_PER_SECOND);
    assert_true(timers_are_running(timers) && !timers_outlasted_pause(timers));
    timers_free(timers);
}

static bool is_long_if_begun_in_pause(int ms)
{
    start();
    double began_ns = ++now_ns;
    ENTER("epoll_wait", 3, ADDRESS, 1, ms);
    timers_end_pause(timers, began_ns, NS_PER_SECOND);
    bool is_long = timers_outlasted_pause(timers);
    timers_free(timers);
    return is_long;
}

TEST(a_wait_that_begins_in_the_pause_is_told_by_its_timeout)
{
    assert_true(is_long_if_begun_in_pause(1500));
    assert_false(is_long_if_begun_in_pause(1000));
}

TEST(a_thread_that_is_woken_to_work_may_do_more_at_its_timeout)
{
    start();
    ENTER("futex", ADDRESS, WAIT_BITSET, 0, ADDRESS);
    come_back("futex", 0);
    ENTER("write", 0);
    ENTER("futex", ADDRESS, WAIT_BITSET, 0, ADDRESS);
    assert_true(outlasts_pause());
}

static bool is_timer_beside_collector(pid_t first_thread)
{
    static const struct runtime_code with_collector = {.collector = true};
    start_in(&with_collector, first_thread);
    ENTER("nanosleep", ADDRESS);
    return outlasts_pause();
}

TEST(without_stacks_only_the_first_threads_are_the_runtimes)
{
    assert_false(is_timer_beside_collector(THREAD));
    assert_true(is_timer_beside_collector(THREAD - 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_wait_with_a_timeout_is_a_timer),
        cmocka_unit_test(a_wait_from_before_the_tracing_is_told_by_its_arguments),
        cmocka_unit_test(a_timer_that_ends_within_the_pause_is_running_but_short),
        cmocka_unit_test(a_wait_that_begins_in_the_pause_is_told_by_its_timeout),
        cmocka_unit_test(a_thread_that_is_woken_to_work_may_do_more_at_its_timeout),
        cmocka_unit_test(without_stacks_only_the_first_threads_are_the_runtimes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
