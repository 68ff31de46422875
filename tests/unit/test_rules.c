#include "unit.h"

#include "gate/check.h"
#include "gate/row_index.h"
#include "gate/rule.h"
#include "report/id.h"
#include "rows.h"

static struct check *check_one(const struct report *report, const char *pattern, const char *text)
{
    g_autoptr(GPtrArray) rules = g_ptr_array_new_with_free_func(rule_free);
    struct rule *rule = rule_parse(text, NULL);
    assert_non_null(rule);
    rule->pattern = g_strdup(pattern);
    g_ptr_array_add(rules, rule);
    return check_report(report, rules);
}

/* "OUTCOME OBSERVED (DETAIL)" for the report's last result. The text is interned. */
static const char *verdict(const struct report *report, const char *text)
{
    struct check *check = check_one(report, "*", text);
    const struct finding *last = check->findings->pdata[check->findings->len - 1];
    g_autofree char *line =
        g_strdup_printf("%s %s (%s)", outcome_name(last->outcome),
                        last->observed ? last->observed : "-", last->detail ? last->detail : "");
    check_free(check);
    return g_intern_string(line);
}

static enum exit_status status(const struct report *report, const char *text)
{
    struct check *check = check_one(report, "*", text);
    enum exit_status found = check_status(check);
    check_free(check);
    return found;
}

TEST(rules_are_read_as_people_type_them)
{
    static const char *const spellings[] = {
        "syscalls.write <= 1/4096",        "syscalls.write<=1/4096",
        " Syscalls.WRITE\t<= 1 / 4096 ",   "syscalls.write <= .000244140625",
        "syscalls.write <= 2.44140625E-4",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        struct rule *rule = rule_parse(spellings[i], NULL);
        assert_non_null(rule);
        assert_ptr_equal(rule->metric, &metrics[METRIC_SYSCALLS]);
        assert_string_equal(rule->name, "write");
        assert_int_equal(rule->relations, BELOW | EQUAL);
        assert_near(rule->value, 1.0 / 4096, 0);
        rule_free(rule);
    }
}

TEST(a_bad_rule_names_its_cause)
{
    static const char *const cases[][2] = {
        {"", "no operator"},
        {"syscalls 1", "no operator"},
        {"syscalls ≤ 1", "no operator"},
        {"== 1", "no field"},
        {"syscalls ==", "no value"},
        {"syscall == 1", "unknown field 'syscall'"},
        {"syscalls = 1", "unknown operator '='"},
        {"syscalls =< 1", "unknown operator '=<'"},
        {"syscalls. == 1", "not the name of a system call"},
        {"path.x == user", "only syscalls, total, steady, repeatable and first_call"},
        {"syscalls == 1/0", "divides by zero"},
        {"syscalls == 1/", "takes a number"},
        {"syscalls == 1/2/3", "takes a number"},
        {"syscalls == -1", "takes a number"},
        {"syscalls == 0x10", "takes a number"},
        {"ratio < 1,1", "not '1,1'"},
        {"ns < nan", "takes a number"},
        {"ns < 1e999", "takes a number"},
        {"ns < 1e300/1e-300", "takes a number"},
        {"ns < 30ns", "not '30ns'"},
        {"syscalls == 0, path == user", "one operator"},
        {"path == unknown", "user, vdso, amortized or syscall"},
        {"cached < true", "== or !="},
        {"stale == 0", "true or false"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(rule_parse(cases[i][0], &error));
        assert_int_equal(error->code, EXIT_USAGE);
        assert_contains(error->message, cases[i][1]);
    }
}

TEST(each_operator_holds_below_at_and_above_its_value)
{
    static const char *const cases[][2] = {{"==", "-+-"}, {"!=", "+-+"}, {"<", "+--"},
                                           {"<=", "++-"}, {">", "--+"},  {">=", "-++"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        for (int count = 99; count <= 101; count++) {
            struct report *report = report_of_one("read", count);
            g_autofree char *rule = g_strdup_printf("syscalls %s 100", cases[i][0]);
            assert_int_equal(status(report, rule), cases[i][1][count - 99] == '-');
            report_free(report);
        }
}

TEST(a_count_is_shown_with_its_names)
{
    struct report *report = report_of_one("getpid", 1);
    struct result *result = with_count(row_at(report, 0), "read", 2);
    tally_add(&result->syscalls->first_call, "openat", 4);
    assert_string_equal(verdict(report, "syscalls == 2"), "failed 3 (2 read, 1 getpid)");
    assert_string_equal(verdict(report, "syscalls.getpid == 1"), "passed 1 (2 read, 1 getpid)");
    assert_string_equal(verdict(report, "syscalls.write == 0"), "passed 0 (2 read, 1 getpid)");
    assert_string_equal(verdict(report, "path <= vdso"), "failed syscall (2 read, 1 getpid)");
    assert_string_equal(verdict(report, "first_call <= 3"), "failed 4 (4 openat)");
    assert_string_equal(verdict(report, "first_call.read == 0"), "passed 0 (4 openat)");
    tally_add(&add_counted(report, "x/c", NULL, 0)->syscalls->background, "futex", 5);
    assert_string_equal(verdict(report, "syscalls == 0"), "passed 0 (none in 131,072 calls)");
    report_free(report);
}

TEST(fractions_are_estimates_and_whole_counts_are_not)
{
    struct report *report = report_of_one("write", 1.0 / 4096);
    assert_int_equal(status(report, "syscalls == 1/4096"), EXIT_DONE);
    assert_int_equal(status(report, "syscalls == 1/4200"), EXIT_DONE);
    assert_int_equal(status(report, "syscalls <= 1/4200"), EXIT_DONE);
    assert_int_equal(status(report, "syscalls < 1/4000"), EXIT_GATE);
    assert_int_equal(status(report, "syscalls <= 1/4500"), EXIT_GATE);
    assert_int_equal(status(report, "syscalls == 0"), EXIT_GATE);
    row_at(report, 0)->syscalls->calls = 16384; /* four events: one more is a quarter */
    assert_int_equal(status(report, "syscalls == 1/5000"), EXIT_DONE);
    assert_int_equal(status(report, "syscalls == 1/8192"), EXIT_GATE);
    with_count(row_at(report, 0), "getpid", 1);
    assert_int_equal(status(report, "syscalls <= 1"), EXIT_GATE);
    report_free(report);
}

TEST(a_rule_that_an_unsteady_rate_misses_never_passes)
{
    struct report *report = report_of_one("read", 1.0 / 64);
    made_unsteady(row_at(report, 0));
    assert_string_equal(verdict(report, "syscalls <= 1/4096"), "unsteady 1/64 (1/64 read)");
    assert_int_equal(status(report, "syscalls <= 1/4096"), EXIT_FAULT);
    assert_int_equal(status(report, "syscalls == 0"), EXIT_GATE);
    with_count(row_at(report, 0), "getpid", 1);
    assert_int_equal(status(report, "syscalls <= 1/4096"), EXIT_GATE);
    report_free(report);
}

TEST(even_names_break_a_rule_beside_one_that_races)
{
    struct report *report = report_of_one("getpid", 1);
    struct result *row = with_count(row_at(report, 0), "futex", 0.03);
    variations_add(&row->syscalls->varies, (struct varying){"futex", BY_RACE, 0.05});
    assert_int_equal(status(report, "syscalls == 1"), EXIT_FAULT);
    with_count(row, "fsync", 0.01);
    assert_int_equal(status(report, "syscalls == 1"), EXIT_GATE);
    assert_int_equal(status(report, "syscalls <= 1"), EXIT_GATE);
    assert_int_equal(status(report, "syscalls <= 2"), EXIT_DONE);
    report_free(report);
}

TEST(a_race_does_not_meet_a_rule_by_the_most_that_it_made)
{
    struct report *report = report_of_one("write", 1.0 / 74);
    variations_add(&row_at(report, 0)->syscalls->varies, (struct varying){"write", BY_RACE, 1});
    assert_int_equal(status(report, "syscalls.write == 1"), EXIT_GATE);
    report_free(report);
}

TEST(an_irregular_count_breaks_a_fraction_only_beyond_chance)
{
    struct report *report = report_of_one("write", 1.0 / 1000);
    assert_int_equal(status(report, "syscalls <= 1/1300"), EXIT_GATE);
    made_irregular(row_at(report, 0));
    assert_int_equal(status(report, "syscalls <= 1/1300"), EXIT_DONE);
    assert_int_equal(status(report, "syscalls <= 1/4000"), EXIT_GATE);
    report_free(report);
    report = report_of_one("write", 1.0 / 30000);
    made_irregular(row_at(report, 0));
    assert_int_equal(status(report, "syscalls == 0"), EXIT_GATE);
    report_free(report);
}

TEST(a_ratio_fails_only_when_its_whole_interval_does)
{
    struct report *report = report_new();
    with_time(add_counted(report, "pid/c", "getpid", 1), 100, 7);
    struct ratio *ratio = ratio_new("pid/c", NO_CPU);
    with_time(add_counted(report, "pid/rust", "getpid", 1), 120, 7)->ratio = ratio;
    ratio->low = 1.1, ratio->median = 1.2, ratio->high = 1.3;
    static const char *const passing[] = {"<= 1.1", "< 1.15", ">= 1.3", "== 1.25", "!= 1.2"};
    static const char *const failing[] = {"<= 1.09", "< 1.1", "> 1.3", "== 1", "== 1.31"};
    for (size_t i = 0; i < G_N_ELEMENTS(passing); i++) {
        g_autofree char *passes = g_strconcat("ratio ", passing[i], NULL);
        g_autofree char *fails = g_strconcat("ratio ", failing[i], NULL);
        assert_int_equal(status(report, passes), EXIT_DONE); /* on the reference's row too */
        assert_int_equal(status(report, fails), EXIT_GATE);
    }
    struct check *of_reference = check_one(report, "pid/c", "ratio > 2");
    assert_int_equal(check_status(of_reference), EXIT_GATE);
    check_free(of_reference);
    ratio->low = ratio->high = NAN;
    assert_string_equal(verdict(report, "ratio < 9"),
                        "unknown - (a ratio has no interval where a time had not settled)");
    g_array_set_size(row_at(report, 1)->time->samples_ns, 5);
    assert_string_equal(verdict(report, "ratio < 9"),
                        "unknown - (a ratio has no interval below 6 rounds)");
    g_ptr_array_remove_index(report->results, 1);
    assert_string_equal(verdict(report, "ratio < 9"),
                        "unknown - (it is the reference, and nothing was timed against it)");
    g_ptr_array_remove_index(report->results, 0);
    with_time(add_counted(report, "pid/rust", "getpid", 1), 120, 7);
    assert_string_equal(verdict(report, "ratio < 9"),
                        "unknown - (no reference was timed beside it)");
    report_free(report);
}

TEST(the_other_fields_read_their_own_part)
{
    struct report *report = report_of_one(NULL, 0);
    struct result *result = with_time(with_cache(row_at(report, 0), YES, "fork"), 50, 7);
    result_new_detail(result)->instructions = 1011;
    assert_string_equal(verdict(report, "cached != false"), "passed true ()");
    assert_string_equal(verdict(report, "stale == false"), "failed true (after fork)");
    assert_string_equal(verdict(report, "instructions <= 1010"), "failed 1011 ()");
    assert_string_equal(verdict(report, "ns < 49.5"), "failed 50.0 (49.0 .. 51.0)");
    g_ptr_array_set_size(with_cache(result, NO, NULL)->cache->tested, 0);
    assert_string_equal(verdict(report, "stale == false"), "unknown - (no change was tested)");
    report_free(report);
}

TEST(what_was_seen_of_an_unknown_total_decides_the_rules_that_more_cannot_turn)
{
    struct report *report = report_of_one("read", 1);
    result_set_unknown(row_at(report, 0), "total", WHY_UNFINISHED, "a timer is pending");
    assert_string_equal(verdict(report, "total == 0"), "failed at least 1 (1 read)");
    struct total *seen = &row_at(report, 0)->syscalls->total_at_least;
    tally_add(&seen->by_name, "read", 1);
    tally_add(&seen->by_name, "write", 2);
    seen->per_call = 3;
    static const char *const cases[][2] = {
        {"total <= 2", "failed at least 3"},
        {"total < 3", "failed"},
        {"total.write == 1", "failed at least 2"},
        {"total >= 3", "passed"},
        {"total != 0", "passed"},
        {"total == 3", "unknown - (a timer is pending)"},
        {"total <= 9", "unknown"},
        {"total > 3", "unknown"},
        {"total.close == 0", "unknown"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_contains(verdict(report, cases[i][0]), cases[i][1]);
    report_free(report);
}

TEST(nothing_unknown_passes)
{
    static const char *const rules[] = {
        "syscalls >= 0",  "syscalls.read == 0", "first_call != 1",  "path != syscall", "ns > 0",
        "cached != true", "stale != true",      "instructions < 9", "ratio > 0",
    };
    struct report *report = report_new();
    struct result *result = report_add_result(report, "pid/c", "getpid()", 0);
    result_set_unknown(result, "syscalls", WHY_NO_TRACER, "ptrace was refused");
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        assert_int_equal(status(report, rules[i]), EXIT_FAULT);
    assert_string_equal(verdict(report, "path == user"), "unknown - (ptrace was refused)");

    add_counted(report, "pid/go", "getpid", 1);
    assert_int_equal(status(report, "syscalls == 0"), EXIT_FAULT); /* 3 wins over 1 */
    result_give_up(row_at(report, 1), STATUS_SKIPPED, "install Go");
    assert_string_equal(verdict(report, "syscalls >= 0"), "unknown - (skipped: install Go)");
    report_free(report);
}

TEST(a_rule_is_held_on_each_cpu)
{
    struct report *report = report_on_cpus(2, 10);
    with_count(row_at(report, 1), "getpid", 1);
    struct check *check = check_one(report, "pid/c", "syscalls == 1");
    assert_int_equal(check->totals[OUTCOME_PASSED], 1);
    const struct finding *second = check->findings->pdata[1];
    assert_string_equal(second->probe, "pid/c on CPU 10");
    assert_int_equal(second->outcome, OUTCOME_FAILED);
    check_free(check);
    report_free(report);
}

TEST(the_index_selects_what_a_plain_search_does)
{
    static const char *const words[] = {"pid", "c", "ruby", "ruby@3.4", "raw", "3.4", "", "c@"};
    static const char *const globs[] = {"*", "r*", "?", "[a/c]", "ruby@*", "*@3.4", "\\c"};
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    struct report *report = report_new();
    for (size_t i = 0; i < 512; i++) {
        g_autofree char *id = g_strjoin("/", words[i % 8], words[i / 8 % 8],
                                        *words[i / 64] ? words[i / 64] : NULL, NULL);
        report_add_result(report, id, "", 0);
    }
    struct row_index *index = row_index_new(report);
    for (int run = 0; run < 300; run++) {
        g_autoptr(GString) pattern = g_string_new(NULL);
        for (int left = g_rand_int_range(random, 1, 4); left > 0; left--)
            g_string_append_printf(pattern, "%s%s",
                                   g_rand_boolean(random) ? words[g_rand_int_range(random, 0, 8)]
                                                          : globs[g_rand_int_range(random, 0, 7)],
                                   left > 1 ? "/" : "");
        guint expected = 0;
        for (guint i = 0; i < report->results->len; i++)
            expected += id_matches(row_at(report, i)->id, pattern->str);
        assert_int_equal(row_index_select(index, pattern->str)->len, expected);
    }
    row_index_free(index);
    report_free(report);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rules_are_read_as_people_type_them),
        cmocka_unit_test(a_bad_rule_names_its_cause),
        cmocka_unit_test(each_operator_holds_below_at_and_above_its_value),
        cmocka_unit_test(a_count_is_shown_with_its_names),
        cmocka_unit_test(fractions_are_estimates_and_whole_counts_are_not),
        cmocka_unit_test(a_rule_that_an_unsteady_rate_misses_never_passes),
        cmocka_unit_test(even_names_break_a_rule_beside_one_that_races),
        cmocka_unit_test(a_race_does_not_meet_a_rule_by_the_most_that_it_made),
        cmocka_unit_test(an_irregular_count_breaks_a_fraction_only_beyond_chance),
        cmocka_unit_test(a_ratio_fails_only_when_its_whole_interval_does),
        cmocka_unit_test(the_other_fields_read_their_own_part),
        cmocka_unit_test(what_was_seen_of_an_unknown_total_decides_the_rules_that_more_cannot_turn),
        cmocka_unit_test(nothing_unknown_passes),
        cmocka_unit_test(a_rule_is_held_on_each_cpu),
        cmocka_unit_test(the_index_selects_what_a_plain_search_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
