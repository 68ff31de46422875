#include "unit.h"

#include "compare/compare.h"
#include "rows.h"

static const char *or_dash(const char *text)
{
    return text ? text : "-";
}

/* The comparison as interned text, with ! before what fails. Frees both reports. */
static const char *compared(struct report *before, struct report *after, double max_slowdown)
{
    struct comparison *made = compare_reports(before, "old", after, "new", max_slowdown);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < made->differences->len; i++) {
        const struct difference *fact = made->differences->pdata[i];
        g_string_append_printf(text, "%s.%s %s>%s; ", fact->section, fact->key,
                               or_dash(fact->before), or_dash(fact->after));
    }
    for (guint i = 0; i < made->changes->len; i++) {
        const struct change *change = made->changes->pdata[i];
        g_string_append_printf(text, "%s%s %s %s>%s; ", change->fails ? "!" : "", change->probe,
                               change->field, change->before, change->after);
    }
    for (guint i = 0; i < made->times->len + made->throughputs->len; i++) {
        const struct speed *speed = i < made->times->len
                                        ? made->times->pdata[i]
                                        : made->throughputs->pdata[i - made->times->len];
        g_string_append_printf(text, "%s%+.0f%% %s; ", speed->fails ? "!" : "", speed->percent,
                               trend_name(speed->trend));
    }
    for (guint i = 0; i < made->warnings->len; i++)
        g_string_append_printf(text, "[%s]", ((struct warning *)made->warnings->pdata[i])->code);
    unsigned marks = 0;
    for (const char *at = text->str; *at; at++)
        marks += *at == '!';
    assert_int_equal(made->failures, marks);
    comparison_free(made);
    report_free(before);
    report_free(after);
    return g_intern_string(text->str);
}

#define assert_compared(before, after, text) assert_string_equal(compared(before, after, NAN), text)

static struct report *timed(double ns, guint rounds)
{
    struct report *report = report_of_one("getpid", 1);
    with_time(row_at(report, 0), ns, rounds);
    return report;
}

static struct report *cached(enum truth is_cached, const char *stale_after)
{
    struct report *report = report_of_one(NULL, 0);
    with_cache(row_at(report, 0), is_cached, stale_after);
    return report;
}

static struct report *scaled(double alone, double two_copies)
{
    struct report *report = report_new();
    GArray *points = g_array_new(FALSE, FALSE, sizeof(struct scale_point));
    const struct scale_point both[] = {{1, alone, 1, 1, NAN}, {2, two_copies, NAN, NAN, NAN}};
    report_add_result(report, "mix/c", "", NO_CPU)->scale = g_array_append_vals(points, both, 2);
    return report;
}

TEST(a_count_that_rose_fails_by_name)
{
    assert_compared(report_of_one("getpid", 1), report_of_one("getpid", 1), "");
    assert_compared(report_of_one(NULL, 0), report_of_one("getpid", 1),
                    "!pid/c syscalls 0>1; !pid/c syscalls.getpid 0>1; !pid/c path user>syscall; ");
    assert_compared(report_of_one("getpid", 1), report_of_one(NULL, 0),
                    "pid/c syscalls 1>0; pid/c syscalls.getpid 1>0; pid/c path syscall>user; ");
    assert_compared(report_of_one("getpid", 1), report_of_one("openat", 1),
                    "pid/c syscalls.getpid 1>0; !pid/c syscalls.openat 0>1; ");
    assert_contains(compared(report_of_one("read", 100), report_of_one("read", 101), NAN), "!");
}

TEST(a_fraction_changes_only_beyond_its_tolerance)
{
    assert_compared(report_of_one("write", 1.0 / 4096), report_of_one("write", 1.0 / 3950), "");
    assert_compared(report_of_one("write", 1.0 / 4096), report_of_one("write", 1.0 / 2048),
                    "!pid/c syscalls 1/4096>1/2048; !pid/c syscalls.write 1/4096>1/2048; ");
}

TEST(unsteady_first_and_background_calls_are_not_gated)
{
    struct report *after = report_of_one("read", 1.0 / 16);
    made_unsteady(row_at(after, 0));
    assert_compared(report_of_one(NULL, 0), after,
                    "pid/c syscalls 0>1/16; pid/c syscalls.read 0>1/16; "
                    "pid/c path user>amortized; ");
    after = report_of_one(NULL, 0);
    tally_add(&row_at(after, 0)->syscalls->first_call, "mmap", 1);
    tally_add(&row_at(after, 0)->syscalls->background, "futex", 9);
    assert_compared(report_of_one(NULL, 0), after, "pid/c first_call.mmap 0>1; ");
}

TEST(a_whole_count_is_gated_beside_an_unsteady_fraction)
{
    struct report *before = report_of_one("read", 1.0 / 16), *after = report_of_one("read", 0.25);
    made_unsteady(row_at(before, 0));
    made_unsteady(with_count(row_at(after, 0), "getpid", 1));
    assert_compared(before, after,
                    "!pid/c syscalls 1/16>1.25; !pid/c syscalls.getpid 0>1; "
                    "pid/c syscalls.read 1/16>1/4; !pid/c path amortized>syscall; ");
    before = report_of_one("futex", 5), after = report_of_one("futex", 6);
    made_unsteady(row_at(before, 0));
    made_unsteady(with_count(row_at(after, 0), "getpid", 1));
    assert_compared(before, after,
                    "!pid/c syscalls 5>7; pid/c syscalls.futex 5>6; !pid/c syscalls.getpid 0>1; ");
    after = report_of_one("read", 9);
    made_unsteady(row_at(after, 0));
    assert_compared(report_of_one("read", 1), after,
                    "!pid/c syscalls 1>9; !pid/c syscalls.read 1>9; ");
}

static struct report *varying(const char *name, double per_call, enum variation by, double most)
{
    struct report *report = report_of_one(name, per_call);
    variations_add(&row_at(report, 0)->syscalls->varies, (struct varying){name, by, most});
    return report;
}

TEST(an_unsteady_count_fails_only_by_a_whole_call_beyond_what_it_was_seen_to_be)
{
    assert_null(strchr(
        compared(varying("stat", 1e-6, BY_TIME, NAN), varying("stat", 0.3, BY_TIME, NAN), NAN),
        '!'));
    assert_contains(
        compared(varying("stat", 0.002, BY_TIME, NAN), varying("stat", 1.001, BY_TIME, NAN), NAN),
        "!pid/c syscalls.stat");
    assert_null(strchr(
        compared(varying("futex", 1.5, BY_RACE, 4), varying("futex", 3.5, BY_RACE, 4), NAN), '!'));
    assert_null(strchr(
        compared(varying("futex", 7.3, BY_RACE, 7.6), varying("futex", 8.7, BY_RACE, 9.4), NAN),
        '!'));
    assert_contains(
        compared(varying("futex", 1.5, BY_RACE, 4), varying("futex", 5.5, BY_RACE, 6), NAN),
        "!pid/c syscalls.futex");
    assert_contains(compared(report_of_one("write", 100.5), report_of_one("write", 102.5), NAN),
                    "!pid/c syscalls.write");
}

static struct report *with_total(double statx)
{
    struct report *report = report_of_one(NULL, 0);
    struct total *total = &row_at(report, 0)->syscalls->total;
    total->per_call = statx;
    tally_add(&total->by_name, "statx", statx);
    return report;
}

TEST(totals_are_gated_where_both_reports_have_them)
{
    assert_compared(with_total(1), with_total(2), "!pid/c total 1>2; !pid/c total.statx 1>2; ");
    struct report *before = report_of_one(NULL, 0), *after = with_total(2);
    struct comparison *comparison = compare_reports(before, "old", after, "new", NAN);
    assert_int_equal(comparison->changes->len, 0);
    assert_non_null(warnings_find(comparison->warnings, "totals-not-compared"));
    comparison_free(comparison);
    report_free(before);
    report_free(after);
}

/* So many events in the 131,072 calls that were watched. */
static struct report *sampled(double events)
{
    struct report *report = report_of_one("write", events / 131072);
    made_irregular(row_at(report, 0));
    return report;
}

TEST(an_irregular_count_changes_only_beyond_chance)
{
    assert_compared(sampled(500), sampled(640), "");
    assert_contains(compared(sampled(500), sampled(700), NAN), "!pid/c syscalls.write");
    assert_compared(report_of_one(NULL, 0), sampled(8), "pid/c path user>amortized; ");
    assert_contains(compared(report_of_one(NULL, 0), sampled(32), NAN), "!pid/c path");
    struct report *after = sampled(500);
    with_count(row_at(after, 0), "getpid", 1);
    assert_contains(compared(sampled(500), after, NAN), "!pid/c syscalls.getpid 0>1");
}

TEST(an_answer_that_went_stale_fails)
{
    assert_compared(cached(NO, NULL), cached(YES, "fork"),
                    "pid/c cached false>true; !pid/c stale false>true; ");
    assert_compared(cached(YES, "fork"), cached(YES, "fork"), "");
    assert_compared(cached(YES, "fork"), cached(YES, NULL), "pid/c stale true>false; ");
    assert_compared(report_of_one(NULL, 0), cached(YES, "fork"), "pid/c stale unknown>true; ");
}

TEST(a_probe_that_is_no_longer_measured_fails)
{
    struct report *before = report_of_one(NULL, 0), *after = report_of_one(NULL, 0);
    add_counted(before, "gone/c", NULL, 0);
    add_counted(before, "pid/go", NULL, 0);
    add_counted(before, "blank/c", NULL, 0);
    result_give_up(add_counted(before, "pid/java", NULL, 0), STATUS_SKIPPED, "no Java");
    result_give_up(add_counted(after, "pid/go", NULL, 0), STATUS_SKIPPED, "no Go");
    report_add_result(after, "blank/c", "call()", 0);
    add_counted(after, "new/c", "read", 5);
    assert_compared(
        before, after,
        "!pid/go status ok>skipped; !blank/c status ok>unknown; new/c status absent>ok; "
        "!gone/c status ok>absent; pid/java status skipped>absent; ");
}

TEST(a_half_that_was_left_out_is_said_and_never_read_as_0)
{
    struct report *uncounted[2] = {report_new(), report_new()};
    for (size_t i = 0; i < 2; i++)
        with_time(report_add_result(uncounted[i], "pid/c", "call()", 0), 100, 7);
    assert_compared(timed(100, 7), uncounted[0], "+0% same; [counts-not-compared]");
    assert_compared(uncounted[1], timed(100, 7), "+0% same; [counts-not-compared]");
    assert_string_equal(compared(timed(100, 7), report_of_one("getpid", 1), 10),
                        "[times-not-compared][no-times]");
}

TEST(a_time_changes_only_beyond_drift)
{
    assert_compared(timed(100, 7), timed(149, 7), "+49% same; ");
    assert_compared(timed(100, 7), timed(151, 7), "+51% slower; ");
    assert_compared(timed(151, 7), timed(100, 7), "-34% faster; ");
    assert_compared(timed(1, 7), timed(2.9, 7), "+190% same; ");
    struct report *wide = timed(300, 7);
    row_at(wide, 0)->time->min_ns = 101;
    assert_compared(timed(100, 7), wide, "+200% same; ");
}

TEST(times_gate_only_on_request)
{
    assert_string_equal(compared(timed(100, 7), timed(111, 7), 10), "!+11% slower; ");
    assert_string_equal(compared(timed(100, 7), timed(109, 7), 10), "+9% same; ");
    assert_string_equal(compared(timed(100, 7), timed(180, 7), 100), "+80% same; ");
    assert_string_equal(compared(timed(300, 7), timed(100, 7), 10), "-67% faster; ");
    assert_compared(scaled(1e6, 2e6), scaled(1.1e6, 1e6), "+10% same; -50% slower; ");
    assert_string_equal(compared(scaled(1e6, 2e6), scaled(3e6, 1e6), 10),
                        "+200% faster; !-50% slower; ");
}

TEST(few_rounds_and_another_cpu_are_said)
{
    assert_string_equal(compared(timed(100, 7), timed(300, 2), 10),
                        "+200% undecided; [few-rounds]");
    assert_compared(timed(100, 3), timed(300, 7), "+200% slower; [few-rounds]");
    struct report *before = timed(100, 7), *after = timed(100, 7);
    set_machine(before, "{\"cpu_model\": \"A\"}");
    set_machine(after, "{\"cpu_model\": \"B\"}");
    assert_compared(before, after, "machine.cpu_model A>B; +0% same; [different-cpu]");
    after = timed(100, 7);
    row_at(after, 0)->cpu = 1;
    warnings_add(after->warnings, "contention", "another task shared the CPU", "");
    assert_compared(timed(100, 7), after, "+0% same; [different-cpu][contention]");
}

TEST(results_meet_on_their_own_cpu_first)
{
    struct report *before = report_on_cpus(0, 1), *after = report_on_cpus(1, 0);
    with_count(row_at(before, 0), "getpid", 1);
    with_count(row_at(after, 1), "getpid", 1);
    assert_compared(before, after, "settings.cpus 0, 1>1, 0; ");
    assert_compared(report_on_cpus(0, 8), report_on_cpus(1, 9), "settings.cpus 0, 8>1, 9; ");
    assert_compared(report_on_cpus(8, 0), report_of_one("getpid", 1),
                    "settings.cpus 8, 0>none; !pid/c on CPU 8 status ok>absent; ");
}

TEST(facts_are_compared_at_any_depth_and_in_any_order)
{
    struct report *before = report_of_one(NULL, 0), *after = report_of_one(NULL, 0);
    set_machine(before, "{\"vulnerabilities\": {\"mds\": \"no\", \"meltdown\": \"Vulnerable\"},"
                        "\"smt\": null, \"boot_options\": {\"mitigations\": \"off\"},"
                        "\"cpu_kinds\": [{\"cpus\": \"0-1\", \"max_mhz\": 3000}]}");
    set_machine(after, "{\"cpu_kinds\": [{\"cpus\": \"0-1\", \"max_mhz\": 3000.0}],"
                       "\"smt\": true, \"boot_options\": {},"
                       "\"vulnerabilities\": {\"meltdown\": \"PTI\", \"mds\": \"no\"}}");
    json_object_set_new(after->runtimes, "go", json_pack("{ss}", "version", "1.19"));
    json_object_set_new(after->settings.env, "SECRET", json_null());
    after->settings.no_vdso = true;
    after->settings.calls = 5;
    assert_compared(before, after,
                    "machine.boot_options.mitigations off>not set; machine.smt ->true; "
                    "machine.vulnerabilities.meltdown Vulnerable>PTI; runtimes.go.version ->1.19; "
                    "settings.calls not set>5; settings.env.SECRET not set>(set); settings.no_vdso "
                    "false>true; ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_count_that_rose_fails_by_name),
        cmocka_unit_test(a_fraction_changes_only_beyond_its_tolerance),
        cmocka_unit_test(unsteady_first_and_background_calls_are_not_gated),
        cmocka_unit_test(a_whole_count_is_gated_beside_an_unsteady_fraction),
        cmocka_unit_test(
            an_unsteady_count_fails_only_by_a_whole_call_beyond_what_it_was_seen_to_be),
        cmocka_unit_test(totals_are_gated_where_both_reports_have_them),
        cmocka_unit_test(an_irregular_count_changes_only_beyond_chance),
        cmocka_unit_test(an_answer_that_went_stale_fails),
        cmocka_unit_test(a_probe_that_is_no_longer_measured_fails),
        cmocka_unit_test(a_half_that_was_left_out_is_said_and_never_read_as_0),
        cmocka_unit_test(a_time_changes_only_beyond_drift),
        cmocka_unit_test(times_gate_only_on_request),
        cmocka_unit_test(few_rounds_and_another_cpu_are_said),
        cmocka_unit_test(results_meet_on_their_own_cpu_first),
        cmocka_unit_test(facts_are_compared_at_any_depth_and_in_any_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
