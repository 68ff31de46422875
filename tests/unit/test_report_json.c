#include "unit.h"

#include "base/textfile.h"
#include "report/json.h"
#include "rows.h"

#define HEAD "{\"format\": \"callcost\", \"version\": 1, "
#define ROW(members) HEAD "\"results\": [{\"id\": \"a/c\", \"status\": \"ok\", " members "}]}"

/* Frees the report. The text is interned. */
static const char *saved(struct report *report)
{
    json_t *json = report_to_json(report);
    char *text = json_dumps(json, JSON_REAL_PRECISION(15));
    const char *kept = g_intern_string(text);
    free(text);
    json_decref(json);
    report_free(report);
    return kept;
}

static struct report *read_back(const char *text)
{
    struct report *report = report_from_text(text, strlen(text), NULL);
    assert_non_null(report);
    return report;
}

TEST(counts_are_exact_and_times_are_rounded)
{
    struct report *report = report_of_one("getpid", 2);
    with_time(with_count(row_at(report, 0), "write", 1.0 / 4096), 180.123456789, 1);
    const char *text = saved(report);
    assert_contains(text, "\"by_name\": {\"getpid\": 2, \"write\": 0.000244140625}");
    assert_contains(text, "\"calls\": 131072,");
    assert_contains(text, "\"median_ns\": 180.123,");
    assert_contains(text, "\"cpu_ns\": null");
    assert_contains(text, "\"vdso\": null");
}

TEST(any_figures_and_bytes_survive_a_trip)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    for (int run = 0; run < 500; run++) {
        char bytes[12] = {0};
        for (size_t i = 0; i + 1 < sizeof bytes; i++)
            bytes[i] = (char)g_rand_int_range(random, 1, 256);
        double count = pow(10, g_rand_double_range(random, -12, 12));
        double ns = pow(10, g_rand_double_range(random, -3, 12));
        struct report *report = report_of_one(bytes, count);
        report->label = g_strdup(bytes);
        with_time(row_at(report, 0), ns, 3);

        const char *text = saved(report);
        report = read_back(text);
        g_autofree char *mended = g_utf8_make_valid(bytes, -1);
        assert_string_equal(report->label, mended);
        assert_near(tally_get(&row_at(report, 0)->syscalls->by_name, mended), count, count * 1e-14);
        assert_near(row_at(report, 0)->time->median_ns, ns, ns * 5e-6);
        assert_string_equal(saved(report), text);
    }
}

TEST(a_bad_report_names_the_key_at_fault)
{
    static const char *const cases[][2] = {
        {" \r\n", "empty"},
        {"[]", "not a callcost report"},
        {"```json\n{}", "it starts with '```json', not"},
        {HEAD "\"label\": \"a\\u0000\"}", "holds the character \\u0000"},
        {"{\"benchmarks\": []}", "not a callcost report"},
        {"{\"format\": \"other\"}", "its format is \"other\""},
        {"{\"format\": \"callcost\", \"version\": 2, \"results\": 7}", "version 2 is newer"},
        {"{\"format\": \"callcost\", \"version\": \"1\"}",
         "version must be a number, not a string"},
        {HEAD "\"results\": [", "cut off"},
        {HEAD "\"results\": [],}", "invalid JSON"},
        {HEAD "\"results\": []}{}", "text follows"},
        {HEAD "\"results\": [,]}", "invalid JSON at line 1"},
        {HEAD "\"version\": 1, \"results\": []}", "duplicate object key"},
        {HEAD "\"label\": null}", "results is missing"},
        {HEAD "\"results\": [null]}", "results[0] must be an object, not null"},
        {HEAD "\"machine\": [], \"results\": []}", "machine must be an object, not an array"},
        {HEAD "\"results\": [{\"id\": \"a\", \"status\": \"fine\"}]}", "not \"fine\""},
        {ROW("\"path\": \"kernel\""), "results[0].path must be user"},
        {ROW("\"cpu\": 1.5"), "results[0].cpu must be a whole number"},
        {ROW("\"vdso\": {\"per_call\": null}"), "vdso.per_call must be a number, not null"},
        {ROW("\"vdso\": {\"per_call\": 0}"), "vdso.by_name is missing"},
        {ROW("\"vdso\": {\"per_call\": 0, \"by_name\": {\"x\": -1}}"), "by_name.x is negative"},
        {ROW("\"detail\": {\"ticks\": 1e300}"), "detail.ticks is too large"},
        {ROW("\"cache\": {\"cached\": \"no\"}"), "must be true or false"},
        {ROW("\"cpu\": 0}, {\"id\": \"a/c\", \"status\": \"ok\", \"cpu\": 1"), "duplicate id: a/c"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(report_from_text(cases[i][0], strlen(cases[i][0]), &error));
        assert_int_equal(error->code, EXIT_USAGE);
        assert_contains(error->message, cases[i][1]);
    }
}

TEST(an_id_comes_once_for_each_cpu)
{
    report_free(read_back(saved(report_on_cpus(2, 10))));
    const char *twice = saved(report_on_cpus(2, 2));
    assert_null(report_from_text(twice, strlen(twice), NULL));
}

TEST(every_cut_of_a_report_is_called_one)
{
    struct report *report = report_of_one("getpid", 1.5);
    report->label = g_strdup("naïve \"\n\x01");
    const char *whole = saved(report);
    for (size_t length = 1; whole[length]; length++) {
        g_autoptr(GString) text = g_string_new_len(whole, (gssize)length);
        g_autoptr(GError) error = NULL;
        if (textfile_decode(text, &error))
            assert_null(report_from_text(text->str, text->len, &error));
        assert_contains(error->message, "cut off");
    }
}

/* The text, or the error's message; interned. */
static const char *decoded(const char *bytes, size_t length)
{
    g_autoptr(GString) text = g_string_new_len(bytes, (gssize)length);
    g_autoptr(GError) error = NULL;
    return g_intern_string(textfile_decode(text, &error) ? text->str : error->message);
}

#define DECODED(literal) decoded(literal, sizeof(literal) - 1)

TEST(text_is_read_in_the_encodings_that_people_save)
{
    assert_string_equal(DECODED(""), "");
    assert_string_equal(DECODED("\xef\xbb\xbfxé"), "xé");
    assert_string_equal(DECODED("\xff\xfex\0\xe9\0\x3d\xd8\0\xde"), "xé😀");
    assert_string_equal(DECODED("\xfe\xff\0x\0\xe9"), "xé");
    assert_string_equal(DECODED("x\0\xe9\0"), "xé");
    assert_string_equal(DECODED("\0x\0\xe9"), "xé");
    assert_contains(DECODED("\xff\xfex\0y"), "cut off");
    assert_contains(DECODED("\xff\xfex\0\x3d\xd8"), "cut off");
    assert_contains(DECODED("\xff\xfe\0\0x\0\0\0"), "not a text file");
    assert_contains(DECODED("x\ncaf\xe9 au lait"), "line 2 is not UTF-8");
    assert_contains(DECODED("xy\0z"), "not a text file");
    assert_contains(DECODED("\x1f\x8b\x08"), "line 1 is not UTF-8");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_are_exact_and_times_are_rounded),
        cmocka_unit_test(any_figures_and_bytes_survive_a_trip),
        cmocka_unit_test(a_bad_report_names_the_key_at_fault),
        cmocka_unit_test(an_id_comes_once_for_each_cpu),
        cmocka_unit_test(every_cut_of_a_report_is_called_one),
        cmocka_unit_test(text_is_read_in_the_encodings_that_people_save),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
