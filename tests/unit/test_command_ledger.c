/* A command's recorded events into sites, and those into groups. */
#include "base/intern.h"
#include "count/ledger.h"
#include "count/sites.h"
#include "report/grouping.h"

#include "unit.h"

enum { MAIN = 10, WORKER = 11, CHILD = 20 };

/* Line 1 of load(), called from line `from` of main(). */
#define STACK(from)                                                                                \
    {                                                                                              \
        .depth = (from)                                                                            \
    }
static const struct stack from_5 = STACK(5), from_5_again = STACK(5), from_6 = STACK(6);

static struct {
    struct ledger ledger;
    const struct stack *stack; /* of the event that is being recorded */
    const char *path;
} recording;

static const struct stack *recorded_stack(void *data, const struct event *entry)
{
    (void)data, (void)entry;
    return recording.stack;
}

static bool recorded_paths(const struct event *entry, struct sockets *sockets, GPtrArray *paths)
{
    (void)entry, (void)sockets;
    if (recording.path)
        g_ptr_array_add(paths, g_strdup(recording.path));
    return true;
}

static const char *recorded_program(pid_t thread)
{
    return intern(thread == CHILD ? "cc1" : "make");
}

static void describe(void *data, const struct stack *stack, size_t depth, GArray *lines)
{
    (void)data, (void)depth;
    const struct source_line frames[] = {
        {.function = intern("load"), .file = intern("app.c"), .line = 1},
        {.function = intern("main"), .file = intern("app.c"), .line = (unsigned)stack->depth}};
    g_array_append_vals(lines, frames, G_N_ELEMENTS(frames));
}

static void emit(enum event_kind kind, pid_t thread, const char *name, const char *failure)
{
    ledger_record(&recording.ledger,
                  &(struct event){kind, thread, thread == CHILD ? CHILD : MAIN,
                                  .name = name ? intern(name) : NULL, .failure = failure});
}

static void make(pid_t thread, const char *name, const struct stack *stack, const char *path,
                 const char *failure)
{
    recording.stack = stack;
    recording.path = path;
    emit(EVENT_ENTRY, thread, name, NULL);
    emit(EVENT_RESULT, thread, name, failure);
}

static int start(void **state)
{
    (void)state;
    struct lookups lookups = {
        .stack = recorded_stack, .paths = recorded_paths, .program = recorded_program};
    ledger_init(&recording.ledger, lookups, NULL);
    ledger_turn_to(&recording.ledger, window_new(1));
    make(MAIN, "close", NULL, NULL, NULL); /* callcost's own, before the command */
    make(MAIN, "execve", NULL, NULL, NULL);
    return 0;
}

static int finish(void **state)
{
    (void)state;
    ledger_clear(&recording.ledger);
    window_free(recording.ledger.window);
    return 0;
}

static GPtrArray *sites_within(unsigned whole, unsigned abridged)
{
    struct resolver resolver = {.describe = describe};
    g_autoptr(GPtrArray) resolved = sites_resolve(&recording.ledger.window, 1, &resolver);
    return sites_merge(resolved, (struct site_limits){whole, abridged, true}, 1, &resolver);
}

static double count_of(const GPtrArray *sites, const char *name)
{
    double count = 0;
    for (guint i = 0; i < sites->len; i++) {
        const struct site *site = sites->pdata[i];
        count += g_str_equal(site->syscall, name) ? site->per_call : 0;
    }
    return count;
}

TEST(stacks_that_read_alike_are_one_site_with_their_errors_and_paths)
{
    make(MAIN, "openat", &from_5, "/a", "ENOENT");
    make(WORKER, "openat", &from_5_again, "/b", NULL);
    make(MAIN, "openat", &from_5, "/b", NULL);
    make(MAIN, "openat", &from_6, "/c", NULL);
    g_autoptr(GPtrArray) sites = sites_within(9, 0);
    const struct site *site = sites->pdata[0];
    assert_int_equal(sites->len, 3);
    assert_near(site->per_call, 3, 0);
    assert_near(tally_get(&site->errors, "ENOENT"), 1, 0);
    assert_int_equal(site->paths->len, 2);
    assert_string_equal(site->paths->pdata[0], "/b");
    assert_int_equal(site->stack->caller->frame->line, 5);
    assert_near(recording.ledger.threads, 2, 0);
    assert_near(recording.ledger.processes, 1, 0);
}

TEST(only_what_comes_back_after_the_first_execve_counts)
{
    make(WORKER, "read", &from_5, NULL, NULL);
    emit(EVENT_ENTRY, WORKER, "read", NULL);
    emit(EVENT_ENTRY, MAIN, "exit_group", NULL);
    emit(EVENT_END, WORKER, NULL, NULL);
    emit(EVENT_END, MAIN, NULL, NULL);
    g_autoptr(GPtrArray) sites = sites_within(9, 0);
    assert_int_equal(sites->len, 2);
    assert_near(count_of(sites, "read"), 1, 0);
    assert_near(count_of(sites, "execve"), 1, 0);
}

TEST(a_result_that_follows_a_handler_goes_to_the_interrupted_site)
{
    make(MAIN, "read", &from_5, NULL, NULL);
    emit(EVENT_ENTRY, MAIN, "read", NULL);
    emit(EVENT_SIGNAL, MAIN, NULL, NULL);
    make(MAIN, "read", &from_6, NULL, NULL);
    emit(EVENT_RESULT, MAIN, "read", "EINTR");
    g_autoptr(GPtrArray) sites = sites_within(9, 0);
    const struct site *site = sites->pdata[0];
    assert_int_equal(site->stack->caller->frame->line, 5);
    assert_near(tally_get(&site->errors, "EINTR"), 1, 0);
}

TEST(sites_past_the_limits_lose_frames_and_no_count)
{
    for (int i = 0; i < 6; i++)
        make(MAIN, i < 5 ? "getpid" : "getuid", i < 3 ? &from_5 : &from_6, NULL, NULL);
    g_autoptr(GPtrArray) sites = sites_within(1, 1);
    const struct site *whole = sites->pdata[0], *abridged = sites->pdata[1];
    assert_true(whole->stack->depth == 2 && !whole->is_abridged);
    assert_true(abridged->stack->depth == 1 && abridged->is_abridged);
    assert_null(((const struct site *)sites->pdata[3])->stack);
    assert_near(count_of(sites, "getpid"), 5, 0);
    assert_near(count_of(sites, "getuid"), 1, 0);
}

TEST(a_key_says_what_a_groups_sites_share)
{
    make(MAIN, "getpid", &from_5, NULL, NULL);
    make(MAIN, "getpid", &from_6, NULL, NULL);
    make(MAIN, "getuid", &from_6, NULL, NULL);
    make(CHILD, "getpid", &from_5, NULL, NULL);
    g_autoptr(GPtrArray) sites = sites_within(9, 0);
    const struct {
        unsigned key, groups, largest;
    } cases[] = {{BY_LINE, 2, 4},
                 {BY_SYSCALL, 3, 3},
                 {BY_PROGRAM, 2, 4},
                 {BY_STACK, 3, 2},
                 {BY_SYSCALL | BY_PROGRAM | BY_LINE, 4, 2}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GPtrArray) groups = sites_grouped(sites, cases[i].key);
        assert_int_equal(groups->len, cases[i].groups);
        assert_near(((const struct site_group *)groups->pdata[0])->count, cases[i].largest, 0);
    }
}

static void sample(pid_t thread, const char *name, double ran_ns, double blocked_ns, bool continues)
{
    ledger_record(&recording.ledger,
                  &(struct event){EVENT_SAMPLE, thread, MAIN, .name = name ? intern(name) : NULL,
                                  .ran_ns = ran_ns, .blocked_ns = blocked_ns,
                                  .continues = continues});
}

TEST(a_sample_that_continues_goes_where_its_threads_last_one_went)
{
    recording.ledger.window->is_timed = true;
    recording.stack = &from_5;
    sample(MAIN, "fsync", 10, 100, false);
    sample(WORKER, NULL, 7, 0, false);
    recording.stack = &from_6;
    sample(MAIN, "fsync", 1, 200, true);
    sample(WORKER, NULL, 2, 0, true);
    g_autoptr(GPtrArray) sites = sites_within(10, 10);
    const struct site *site = sites->pdata[0];
    assert_int_equal(sites->len, 2); /* with the execve */
    assert_near(site->kernel_ns, 11, 0);
    assert_near(site->blocked_ns, 300, 0);
    assert_near(recording.ledger.window->user_ns, 9, 0);
}

TEST(times_that_nobody_took_are_unknown)
{
    g_autoptr(GPtrArray) sites = sites_within(10, 10);
    g_autoptr(GPtrArray) groups = sites_grouped(sites, BY_SYSCALL);
    const struct site_group *group = groups->pdata[0];
    assert_true(isnan(group->kernel_ns) && isnan(group->blocked_ns) && isnan(group->idle_ns));
}

#define RECORDED(test) cmocka_unit_test_setup_teardown(test, start, finish)

int main(void)
{
    const struct CMUnitTest tests[] = {
        RECORDED(stacks_that_read_alike_are_one_site_with_their_errors_and_paths),
        RECORDED(only_what_comes_back_after_the_first_execve_counts),
        RECORDED(a_result_that_follows_a_handler_goes_to_the_interrupted_site),
        RECORDED(sites_past_the_limits_lose_frames_and_no_count),
        RECORDED(a_key_says_what_a_groups_sites_share),
        RECORDED(a_sample_that_continues_goes_where_its_threads_last_one_went),
        RECORDED(times_that_nobody_took_are_unknown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
