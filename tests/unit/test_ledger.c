/* Recorded events into counts. */
#include "base/clock.h"
#include "base/intern.h"
#include "base/yaml.h"
#include "count/attribution.h"
#include "count/sites.h"
#include "count/summary.h"

#include "unit.h"

enum { CALLER = 10, POOL = 11, TICKER = 12, CHILD = 20, REPLIES = 4 };

#define FRAME(name, library) (&(const struct frame){.function = (name), .object = (library)})
#define STACK(caller)                                                                              \
    {                                                                                              \
        .depth = 2, .frames = (const struct frame *[])                                             \
        {                                                                                          \
            FRAME("wrapper", "libc.so.6"), FRAME(caller, "app")                                    \
        }                                                                                          \
    }

static const struct stack in_call = STACK("load"), in_collector = STACK("collect"),
                          in_loop = STACK("poll_events"), in_task = STACK("run_task");
static const struct stack in_handler = {
    .in_handler = true, .depth = 1, .frames = (const struct frame *[]){FRAME("handle", "app")}};

static struct {
    struct caller caller;
    struct ledger ledger;
    struct watch watch;
    struct controls controls;
    struct report *report;
    const struct stack *stack; /* of the event that is being booked */
    double now_ns;
} recording;

static const struct stack *recorded_stack(void *data, const struct event *entry)
{
    (void)data, (void)entry;
    return recording.stack;
}

static void start(bool has_stacks)
{
    static struct runtime_code code;
    if (!code.rules) {
        const char *text =
            "owners: {first-thread in *: collector, collect: collector, poll_events: event_loop}";
        struct document *document = document_parse("owners.yml", text, strlen(text), NULL);
        assert_true(runtime_code_parse(document->root, &code, NULL));
        document_free(document);
    }
    caller_init(&recording.caller, CALLER, CALLER, code);
    ledger_init(&recording.ledger, (struct lookups){.stack = has_stacks ? recorded_stack : NULL},
                &recording.caller);
    recording.watch = (struct watch){.first_call = window_new(1),
                                     .windows = g_ptr_array_new_with_free_func(window_free)};
    recording.controls = (struct controls){0};
    recording.report = report_new();
}

static int finish(void **state)
{
    (void)state;
    ledger_clear(&recording.ledger);
    caller_clear(&recording.caller);
    window_free(recording.watch.first_call);
    g_ptr_array_unref(recording.watch.windows);
    window_free(recording.controls.idle);
    window_free(recording.controls.no_calls);
    report_free(recording.report);
    return 0;
}

static void emit(struct event event)
{
    event.process = event.thread == CHILD ? CHILD : CALLER;
    event.at_ns = recording.now_ns += 20 * NS_PER_MS;
    ledger_record(&recording.ledger, &event);
}

static void make(pid_t thread, const char *name, const struct stack *stack, double times)
{
    recording.stack = stack;
    for (int i = 0; i < times; i++)
        emit((struct event){EVENT_ENTRY, thread, .name = intern(name)});
}

static void mark(const char *line)
{
    recording.stack = &in_call;
    emit((struct event){EVENT_ENTRY, CALLER, .name = intern("write"),
                        .arguments = {REPLIES, 0, strlen(line)}});
}

/* Each lasts a second. */
static struct window *open_aside(double calls)
{
    struct window *window = window_new(calls);
    window->duration_ns = NS_PER_SECOND;
    ledger_turn_to(&recording.ledger, window);
    mark("begin\n");
    return window;
}

static struct window *open_window(double calls)
{
    struct window *window = open_aside(calls);
    g_ptr_array_add(recording.watch.windows, window);
    return window;
}

static const struct result *concluded(void)
{
    struct result *result = report_add_result(recording.report, "a/b", "f()", NO_CPU);
    attribute(WINDOWS(&recording.watch), &recording.controls);
    summarize(&recording.watch, NULL, recording.ledger.lookups.stack ? NULL : "no ptrace", result);
    return result;
}

#define EACH_WINDOW() for (int calls = 100; calls <= 800 && open_window(calls); calls *= 2)

TEST(one_name_is_the_calls_or_the_collectors_by_its_site)
{
    start(true);
    EACH_WINDOW () {
        make(CALLER, "mmap", &in_call, calls / 100.0);
        make(CALLER, "mmap", &in_collector, calls / 2.0);
    }
    const struct syscalls *counts = concluded()->syscalls;
    assert_near(tally_get(&counts->by_name, "mmap"), 0.01, 1e-12);
    assert_near(counts->total.per_call, 0.01, 1e-12);
    assert_near(tally_get(&counts->runtime_on_thread, "mmap"), 0.5, 1e-12);
    assert_near(tally_get(&counts->background, "mmap"), 0.5, 1e-12);
    assert_int_equal(counts->varies.count, 0);
}

TEST(a_single_event_is_counted_and_nothing_outside_the_markers_is)
{
    start(true);
    EACH_WINDOW () {
        make(CALLER, "futex", &in_call, calls == 200);
        mark("ok\n");
        make(CALLER, "read", &in_call, 1);
    }
    const struct syscalls *counts = concluded()->syscalls;
    assert_near(counts->per_call, 1.0 / 1500, 1e-12);
    assert_int_equal(variations_find(&counts->varies, "futex")->by, BY_CHANCE);
}

TEST(other_threads_children_and_the_event_loop_are_in_the_total)
{
    start(true);
    caller_give_to_runtime(&recording.caller, TICKER);
    EACH_WINDOW () {
        make(CALLER, "epoll_wait", &in_loop, calls);
        make(TICKER, "getpid", &in_task, calls);
        mark("done\n");
        make(CALLER, "epoll_wait", &in_loop, 3);
        make(CALLER, "close", &in_task, calls);
        mark("ok\n");
        make(POOL, "statx", &in_task, calls);
        make(POOL, "madvise", &in_collector, calls);
        make(CHILD, "mmap", &in_collector, calls); /* another program's collector is the call's */
    }
    const struct syscalls *counts = concluded()->syscalls;
    assert_near(counts->per_call, 1, 0);
    assert_near(counts->total.per_call, 4, 0);
    assert_near(tally_get(&counts->total.by_name, "madvise"), 0, 0);
}

TEST(a_handler_belongs_to_whoever_sent_its_signal)
{
    start(true);
    EACH_WINDOW () {
        for (int i = 0; i < calls; i++) {
            emit((struct event){EVENT_SIGNAL, CALLER, .from_timer = false});
            emit((struct event){EVENT_SIGNAL, CALLER, .from_timer = true}); /* within that one */
            make(CALLER, "getuid", &in_handler, 1);
            make(CALLER, "rt_sigreturn", &in_handler, 1);
            make(CALLER, "getgid", &in_handler, 1);
            make(CALLER, "rt_sigreturn", &in_handler, 1);
        }
    }
    const struct syscalls *counts = concluded()->syscalls;
    assert_near(tally_get(&counts->by_name, "getgid") + tally_get(&counts->by_name, "rt_sigreturn"),
                2, 0);
    assert_near(counts->per_call, 2, 0);
}

TEST(a_timers_handler_that_never_returns_takes_nothing_from_the_call)
{
    start(true);
    EACH_WINDOW () {
        emit((struct event){EVENT_SIGNAL, CALLER, .from_timer = true});
        make(CALLER, "getuid", &in_call, calls);
    }
    assert_near(concluded()->syscalls->per_call, 1, 0);
}

static void record_control(pid_t thread, double ticks)
{
    recording.controls.idle = open_aside(0);
    mark("done\n");
    make(thread, "stat", &in_task, ticks);
}

TEST(what_ticks_without_the_call_is_not_the_calls)
{
    start(true);
    record_control(TICKER, 10);
    EACH_WINDOW () {
        make(TICKER, "stat", &in_task, 12);
        make(POOL, "stat", &in_task, calls / 100.0); /* the same site on another thread */
    }
    const struct syscalls *counts = concluded()->syscalls;
    assert_near(counts->total.per_call, 0.01, 1e-12);
}

TEST(a_tick_that_was_starved_during_the_control_is_not_the_calls)
{
    start(true);
    record_control(TICKER, 10);
    make(TICKER, "nanosleep", &in_task, 10);
    EACH_WINDOW () {
        make(TICKER, "stat", &in_task, 50);
        make(TICKER, "nanosleep", &in_task, 50);
    }
    assert_near(concluded()->syscalls->total.per_call, 0, 0);
    g_ptr_array_set_size(recording.watch.windows, 0);
    EACH_WINDOW () {
        make(TICKER, "stat", &in_task, 50 + calls);
        make(TICKER, "nanosleep", &in_task, 50);
    }
    assert_near(concluded()->syscalls->total.per_call, 1, 0);
}

TEST(a_site_that_a_tick_shares_keeps_the_calls_whole_count)
{
    start(true);
    record_control(POOL, 10);
    EACH_WINDOW ()
        make(POOL, "stat", &in_task, calls + 7);
    assert_near(concluded()->syscalls->total.per_call, 1, 0);
}

TEST(a_tick_can_break_in_only_on_calls_that_await)
{
    start(true);
    record_control(CALLER, 10);
    EACH_WINDOW ()
        make(CALLER, "stat", &in_task, calls / 100.0);
    assert_near(concluded()->syscalls->per_call, 0.01, 1e-12);
    g_ptr_array_set_size(recording.watch.windows, 0);
    EACH_WINDOW () {
        make(CALLER, "epoll_wait", &in_loop, calls);
        make(CALLER, "stat", &in_task, calls / 100.0);
    }
    assert_near(concluded()->syscalls->per_call, 1, 0);
}

TEST(what_the_worker_does_between_its_markers_is_taken_off)
{
    start(true);
    recording.controls.no_calls = open_aside(0);
    make(CALLER, "dup2", &in_task, 2);
    EACH_WINDOW ()
        make(CALLER, "dup2", &in_call, calls + 2);
    assert_near(concluded()->syscalls->per_call, 1, 0);
}

TEST(without_stacks_only_what_every_call_does_is_known)
{
    start(false);
    EACH_WINDOW () {
        make(CALLER, "getpid", NULL, calls);
        make(POOL, "futex", NULL, 3);
    }
    const struct result *result = concluded();
    assert_near(result->syscalls->per_call, 1, 0);
    assert_true(isnan(result->syscalls->total.per_call));
    assert_contains(result_why_unknown(result, "total"), "no ptrace");
    make(CALLER, "mmap", NULL, 3);
    result = concluded();
    assert_near(result->syscalls->per_call, 1, 0);
    assert_near(tally_get(&result->syscalls->unattributed, "mmap"), 3.0 / 1500, 1e-12);
}

TEST(without_stacks_a_rare_system_call_alone_is_unknown_and_not_none)
{
    start(false);
    EACH_WINDOW ()
        make(CALLER, "mmap", NULL, calls / 10.0);
    const struct result *result = concluded();
    assert_null(result->syscalls);
    assert_contains(result_why_unknown(result, "syscalls"), "only their stacks can tell");
}

static void describe(void *data, const struct stack *stack, size_t depth, GArray *lines)
{
    (void)data;
    for (size_t i = 0; i < depth; i++)
        g_array_append_vals(lines, &(struct source_line){.function = stack->frames[i]->function},
                            1);
}

TEST(a_rare_site_of_the_calls_keeps_its_stack_before_the_runtimes)
{
    start(true);
    EACH_WINDOW () {
        make(CALLER, "mmap", &in_collector, calls / 2.0);
        make(CALLER, "openat", &in_task, calls / 100.0);
        emit((struct event){EVENT_RESULT, CALLER, .name = intern("openat"), .failure = "ENOENT"});
    }
    concluded();
    struct resolver resolver = {.describe = describe};
    g_autoptr(GPtrArray) resolved = sites_resolve(WINDOWS(&recording.watch), &resolver);
    g_autoptr(GPtrArray) sites =
        sites_merge(resolved, (struct site_limits){.whole = 1}, 1500, &resolver);
    const struct site *largest = sites->pdata[0], *rare = sites->pdata[1];
    assert_true(largest->whose == WHOSE_RUNTIME && !largest->stack);
    assert_true(rare->whose == WHOSE_OWN && rare->stack->depth == 2);
    assert_near(tally_get(&rare->errors, "ENOENT"), 4.0 / 1500, 1e-12);
}

static struct window *idle_with(const char *name, const struct stack *stack, double times)
{
    struct window *window = open_aside(0);
    make(TICKER, name, stack, times);
    attribute(&window, 1, &recording.controls);
    return window;
}

TEST(a_tick_of_the_setups_explains_only_its_own_name)
{
    start(true);
    struct window *before = idle_with("futex", &in_task, 50);
    struct window *after[] = {idle_with("futex", &in_task, 50), idle_with("write", &in_task, 5),
                              idle_with("futex", &in_call, 5)};
    for (size_t i = 0; i < G_N_ELEMENTS(after); i++) {
        assert_int_equal(ticked_before(after[i], before), i != 1);
        window_free(after[i]);
    }
    window_free(before);
}

/* In each turn the pool works once for `before`, and once for whomever `whom` says. */
static const struct result *counted_with_before(enum working_for whom)
{
    start(true);
    recording.caller.has_before = true;
    EACH_WINDOW () {
        for (int i = 0; i < calls; i++) {
            caller_work_for(&recording.caller, recording.ledger.window, FOR_BEFORE, 0);
            make(CALLER, "openat", &in_call, 1);
            make(POOL, "fsync", &in_task, 1);
            mark("resume\n");
            caller_work_for(&recording.caller, recording.ledger.window, whom, 0);
            make(CALLER, "unlink", &in_call, 1);
            make(POOL, "statx", &in_task, 1);
            mark("pause\n");
            make(CALLER, "close", &in_call, 1);
        }
        mark("ok\n");
    }
    return concluded();
}

TEST(nothing_that_before_does_or_hands_on_is_booked)
{
    const struct syscalls *counts = counted_with_before(FOR_CALL)->syscalls;
    assert_near(tally_get(&counts->by_name, "unlink"), 1, 0);
    assert_near(counts->per_call, 1, 0);
    assert_near(tally_get(&counts->total.by_name, "statx"), 1, 0);
    assert_near(counts->total.per_call, 2, 0);
    assert_near(tally_total(&counts->background), 1, 0);
}

TEST(work_that_may_be_befores_leaves_only_the_total_unknown)
{
    const struct result *result = counted_with_before(FOR_EITHER);
    assert_near(result->syscalls->per_call, 1, 0);
    assert_true(isnan(result->syscalls->total.per_call));
    assert_contains(result_why_unknown(result, "total"), "may be that of `before`");
}

#define RECORDED(test) cmocka_unit_test_teardown(test, finish)

int main(void)
{
    const struct CMUnitTest tests[] = {
        RECORDED(one_name_is_the_calls_or_the_collectors_by_its_site),
        RECORDED(a_single_event_is_counted_and_nothing_outside_the_markers_is),
        RECORDED(other_threads_children_and_the_event_loop_are_in_the_total),
        RECORDED(a_handler_belongs_to_whoever_sent_its_signal),
        RECORDED(a_timers_handler_that_never_returns_takes_nothing_from_the_call),
        RECORDED(what_ticks_without_the_call_is_not_the_calls),
        RECORDED(a_tick_that_was_starved_during_the_control_is_not_the_calls),
        RECORDED(a_site_that_a_tick_shares_keeps_the_calls_whole_count),
        RECORDED(a_tick_of_the_setups_explains_only_its_own_name),
        RECORDED(a_tick_can_break_in_only_on_calls_that_await),
        RECORDED(what_the_worker_does_between_its_markers_is_taken_off),
        RECORDED(without_stacks_only_what_every_call_does_is_known),
        RECORDED(without_stacks_a_rare_system_call_alone_is_unknown_and_not_none),
        RECORDED(a_rare_site_of_the_calls_keeps_its_stack_before_the_runtimes),
        RECORDED(nothing_that_before_does_or_hands_on_is_booked),
        RECORDED(work_that_may_be_befores_leaves_only_the_total_unknown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
