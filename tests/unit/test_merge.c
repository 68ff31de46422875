#include "unit.h"

#include "compare/merge.h"
#include "rows.h"

static char *const files[] = {"a.json", "b.json", "c.json", "d.json", "d.json"};

/* Reports that agree: pid/c makes one getpid in 100 ns. */
static GPtrArray *fleet(guint count)
{
    GPtrArray *reports = g_ptr_array_new_with_free_func(report_free);
    while (reports->len < count) {
        struct report *report = report_of_one("getpid", 1);
        with_time(row_at(report, 0), 100, 7);
        g_ptr_array_add(reports, report);
    }
    return reports;
}

static struct result *first_of(const GPtrArray *reports, guint index)
{
    return row_at(reports->pdata[index], 0);
}

/* Each row with its marks, as interned text. */
static const char *marks(const GPtrArray *reports)
{
    struct merge *merge = merge_reports(reports, files, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < merge->rows->len; i++) {
        const struct merge_row *row = merge->rows->pdata[i];
        g_string_append_printf(text, "%s%s:", i ? "; " : "", row->probe);
        for (const struct merge_cell *cell = row->cells; cell < row->cells + reports->len; cell++)
            g_string_append_printf(text, " %s%s", cell->odd ? cell->odd : ".",
                                   cell->odd_time ? cell->odd_time : "");
    }
    merge_free(merge);
    return g_intern_string(text->str);
}

TEST(the_minority_is_marked_with_its_cause)
{
    g_autoptr(GPtrArray) reports = fleet(5);
    assert_string_equal(marks(reports), "pid/c: . . . . .");
    with_count(first_of(reports, 0), "read", 1);
    first_of(reports, 2)->path = PATH_VDSO;
    result_give_up(first_of(reports, 4), STATUS_FAILED, "crashed");
    assert_string_equal(marks(reports), "pid/c: syscalls . path . status");
}

TEST(in_a_tie_the_worse_one_is_marked)
{
    for (guint worse = 0; worse < 2; worse++) {
        g_autoptr(GPtrArray) reports = fleet(2);
        with_cache(first_of(reports, worse), YES, "fork");
        with_cache(first_of(reports, !worse), YES, NULL);
        assert_string_equal(marks(reports), worse ? "pid/c: . cache" : "pid/c: cache .");
        with_count(first_of(reports, worse), "getpid", 1);
        assert_string_equal(marks(reports), worse ? "pid/c: . syscalls" : "pid/c: syscalls .");
    }
}

TEST(fractions_and_times_have_room_to_vary)
{
    static const double periods[] = {4096, 4000, 1024, 4150, 4096};
    static const double times[] = {100, 140, 110, 400, 30};
    g_autoptr(GPtrArray) reports = fleet(5);
    for (guint i = 0; i < 5; i++)
        with_time(with_count(first_of(reports, i), "write", 1 / periods[i]), times[i], 7);
    assert_string_equal(marks(reports), "pid/c: . . syscalls .slower .faster");
    made_unsteady(first_of(reports, 2));
    assert_string_equal(marks(reports), "pid/c: . . . .slower .faster");
}

TEST(an_unknown_count_has_no_vote)
{
    g_autoptr(GPtrArray) reports = fleet(5);
    for (guint i = 0; i < 3; i++) {
        struct report *report = reports->pdata[i];
        g_ptr_array_set_size(report->results, 0);
        with_time(report_add_result(report, "pid/c", "", 0), 100, 7);
    }
    with_count(first_of(reports, 4), "read", 1);
    assert_string_equal(marks(reports), "pid/c: . . . . syscalls");
}

TEST(rows_are_the_union_grouped_by_topic)
{
    g_autoptr(GPtrArray) reports = fleet(2);
    g_ptr_array_add(reports, report_on_cpus(4, 12));
    add_counted(reports->pdata[0], "log/go", NULL, 0);
    add_counted(reports->pdata[1], "db/go", NULL, 0);
    add_counted(reports->pdata[1], "log/go", NULL, 0);
    add_counted(reports->pdata[2], "log/c", NULL, 0);
    add_counted(reports->pdata[2], "empty/c", NULL, 0);
    assert_string_equal(marks(reports),
                        "empty/c: . . status; pid/c: . . .; pid/c (CPU #2): . . status; "
                        "log/go: . . absent; log/c: . . status; db/go: . status .");
}

TEST(labels_are_made_distinct)
{
    static const char *const given[] = {"arm", "x86", "x86", NULL, ""};
    static const char *const shown[] = {"arm", "x86 (b.json)", "x86 (c.json)", "d.json",
                                        "d.json #2"};
    g_autoptr(GPtrArray) reports = fleet(5);
    for (guint i = 0; i < 5; i++)
        ((struct report *)reports->pdata[i])->label = g_strdup(given[i]);
    struct merge *merge = merge_reports(reports, files, NULL);
    for (guint i = 0; i < 5; i++)
        assert_string_equal(((struct merge_column *)merge->columns->pdata[i])->label, shown[i]);
    merge_free(merge);
}

TEST(a_fact_is_odd_against_a_majority)
{
    g_autoptr(GPtrArray) reports = fleet(3);
    set_machine(reports->pdata[0], "{\"arch\": \"x\", \"clocksource\": \"hpet\", \"kernel\": 1}");
    set_machine(reports->pdata[1], "{\"arch\": \"x\", \"clocksource\": \"tsc\", \"kernel\": 2}");
    set_machine(reports->pdata[2], "{\"arch\": \"x\", \"clocksource\": \"tsc\", \"kernel\": 3}");
    g_array_append_vals(((struct report *)reports->pdata[0])->settings.cpus, (int[]){1}, 1);
    struct merge *merge = merge_reports(reports, files, NULL);
    assert_int_equal(merge->facts->len, 3);
    assert_false(((struct merge_fact *)merge->facts->pdata[2])->odd[0]);
    const struct merge_fact *clock = merge->facts->pdata[0], *kernel = merge->facts->pdata[1];
    assert_string_equal(clock->values[0], "hpet");
    assert_true(clock->odd[0] && !clock->odd[1] && !clock->odd[2]);
    assert_false(kernel->odd[0] || kernel->odd[1] || kernel->odd[2]);
    merge_free(merge);
}

TEST(reports_with_nothing_in_common_are_refused_before_their_table_explodes)
{
    g_autoptr(GPtrArray) reports = fleet(1500);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < reports->len; i++) {
        g_ptr_array_add(names, g_strdup_printf("own%u/c", i));
        add_counted(reports->pdata[i], names->pdata[i], NULL, 0);
    }
    g_autoptr(GError) error = NULL;
    assert_null(merge_reports(reports, (char *const *)names->pdata, &error));
    assert_contains(error->message, "more than 2000000 cells");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_minority_is_marked_with_its_cause),
        cmocka_unit_test(in_a_tie_the_worse_one_is_marked),
        cmocka_unit_test(fractions_and_times_have_room_to_vary),
        cmocka_unit_test(an_unknown_count_has_no_vote),
        cmocka_unit_test(rows_are_the_union_grouped_by_topic),
        cmocka_unit_test(labels_are_made_distinct),
        cmocka_unit_test(a_fact_is_odd_against_a_majority),
        cmocka_unit_test(reports_with_nothing_in_common_are_refused_before_their_table_explodes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
