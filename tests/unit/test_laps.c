/* A made-up thread's stops into its times. The clock and the scheduler's account are fakes. */
#include "base/clock.h"
#include "base/intern.h"
#include "trace/laps.h"

#include "unit.h"

#ifdef CALLCOST_LINUX

#include <stdio.h>
#include <unistd.h>

#define US NS_PER_US

static struct laps *laps;
static double now_ns = NS_PER_SECOND, ran_ns, slices = 1;
static unsigned stops, blanks;

/* The thread's CPU falls asleep once it has been stopped for a while, and is then slow to wake. */
static double stopped_ns, slow_wake_ns;

int clock_gettime(clockid_t clock, struct timespec *time)
{
    (void)clock;
    now_ns += 20;
    *time = (struct timespec){(time_t)(now_ns / NS_PER_SECOND), (long)fmod(now_ns, NS_PER_SECOND)};
    return 0;
}

ssize_t pread(int fd, void *text, size_t size, off_t offset)
{
    (void)fd, (void)offset;
    return snprintf(text, size, "%.0f 0 %.0f\n", ran_ns, slices);
}

/* From one stop to the next. */
struct stretch {
    double work_ns, sleep_ns;
    double late_ns, hold_ns; /* until the tracer notices that stop, and from then on */
};

static struct event go_on_to(enum event_kind kind, struct stretch stretch, bool *wants_blank)
{
    double spent_ns = stretch.work_ns + 4 * US + (now_ns - stopped_ns > 6 * US ? slow_wake_ns : 0);
    ran_ns += spent_ns;
    slices += 1 + (stretch.sleep_ns > 0);
    stopped_ns = now_ns + spent_ns + stretch.sleep_ns;
    now_ns = stopped_ns + stretch.late_ns;
    struct event event = {.kind = kind,
                          .thread = getpid(),
                          .process = getpid(),
                          .at_ns = now_ns,
                          .stops = ++stops,
                          .name = intern("read"),
                          .wants_blank = wants_blank};
    laps_stop(laps, &event);
    now_ns += stretch.hold_ns;
    laps_start(laps, &event);
    return event;
}

struct times {
    double user_ns, kernel_ns, blocked_ns;
};

static void call(struct stretch before, struct stretch within, struct times *sum)
{
    bool wants_blank = false;
    sum->user_ns += go_on_to(EVENT_ENTRY, before, NULL).ran_ns;
    struct event result = go_on_to(EVENT_RESULT, within, &wants_blank);
    sum->kernel_ns += result.ran_ns;
    sum->blocked_ns += result.blocked_ns;
    blanks += wants_blank;
    if (wants_blank)
        go_on_to(EVENT_BLANK, (struct stretch){0}, NULL);
}

enum { CALLS = 3000 };
static const struct stretch shallow = {1 * US, .hold_ns = 2 * US},
                            deep = {1 * US, .hold_ns = 20 * US}, cheap = {.work_ns = 100};

static struct times mean_of_calls(struct stretch before, struct stretch within)
{
    struct times sum = {0};
    for (int i = 0; i < CALLS; i++)
        call(before, within, &sum);
    return (struct times){sum.user_ns / CALLS, sum.kernel_ns / CALLS, sum.blocked_ns / CALLS};
}

static int begin(void **state)
{
    (void)state;
    slow_wake_ns = 5 * US;
    blanks = 0;
    laps = laps_new();
    return laps ? 0 : -1;
}

static int end(void **state)
{
    (void)state;
    laps_free(laps);
    return 0;
}

TEST(reading_a_deep_stack_adds_nothing_to_the_call_or_to_user_code)
{
    struct times mean = mean_of_calls(deep, cheap);
    assert_near(mean.kernel_ns, 100, 50);
    assert_near(mean.user_ns, 1 * US, 50);
    assert_near(mean.blocked_ns, 0, 0);
}

TEST(deep_and_shallow_sites_in_one_loop_are_both_right)
{
    struct times of_deep = {0}, of_shallow = {0};
    for (int i = 0; i < CALLS; i++) {
        call(deep, cheap, &of_deep);
        call(shallow, cheap, &of_shallow);
    }
    assert_near(of_deep.kernel_ns / CALLS, 100, 50);
    assert_near(of_shallow.kernel_ns / CALLS, 100, 50);
}

TEST(a_tracer_that_comes_late_to_an_entry_adds_nothing)
{
    struct stretch noticed_late = shallow;
    noticed_late.late_ns = 30 * US;
    assert_near(mean_of_calls(noticed_late, cheap).kernel_ns, 100, 50);
}

TEST(a_change_in_the_cost_of_a_stop_is_followed)
{
    mean_of_calls(deep, cheap);
    slow_wake_ns = 0;
    assert_near(mean_of_calls(deep, cheap).kernel_ns, 100, 250);
    slow_wake_ns = 5 * US;
    assert_near(mean_of_calls(deep, cheap).kernel_ns, 100, 250);
}

TEST(a_site_that_comes_back_is_not_judged_by_an_old_cost)
{
    enum { FEW = 40 };
    mean_of_calls(deep, cheap);
    mean_of_calls(shallow, cheap);
    slow_wake_ns = 0;
    struct times sum = {0};
    for (int i = 0; i < FEW; i++)
        call(deep, cheap, &sum);
    assert_near(sum.kernel_ns / FEW, 100, 250);
}

TEST(a_cost_that_scatters_evens_out)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    struct times sum = {0};
    for (int i = 0; i < 10 * CALLS; i++) {
        slow_wake_ns = g_rand_int_range(random, 0, 4) == 0 ? 14 * US : 0;
        call(deep, cheap, &sum);
    }
    assert_near(sum.kernel_ns / (10 * CALLS), 100, 300);
}

TEST(a_sleep_is_told_from_the_work_around_it)
{
    struct times mean = mean_of_calls(deep, (struct stretch){3 * US, .sleep_ns = 700 * US});
    assert_near(mean.kernel_ns, 3 * US, 50);
    assert_near(mean.blocked_ns, 700 * US, 100);
}

TEST(few_calls_are_followed_by_a_blank)
{
    mean_of_calls(deep, cheap);
    assert_in_range(blanks, CALLS / 50, CALLS / 10);
}

int main(void)
{
#define WITH_LAPS(test) cmocka_unit_test_setup_teardown(test, begin, end)
    const struct CMUnitTest tests[] = {
        WITH_LAPS(reading_a_deep_stack_adds_nothing_to_the_call_or_to_user_code),
        WITH_LAPS(deep_and_shallow_sites_in_one_loop_are_both_right),
        WITH_LAPS(a_tracer_that_comes_late_to_an_entry_adds_nothing),
        WITH_LAPS(a_change_in_the_cost_of_a_stop_is_followed),
        WITH_LAPS(a_site_that_comes_back_is_not_judged_by_an_old_cost),
        WITH_LAPS(a_cost_that_scatters_evens_out),
        WITH_LAPS(a_sleep_is_told_from_the_work_around_it),
        WITH_LAPS(few_calls_are_followed_by_a_blank),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#else

int main(void)
{
    return 0;
}

#endif
