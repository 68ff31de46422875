#include "render/text.h"
#include "report/figure.h"
#include "unit.h"

#define assert_reads(figure, expected) assert_string_equal((figure).text, expected)

TEST(a_fraction_reads_as_the_round_number_within_one_event)
{
    assert_reads(figure_count(61.0 / 6144, 6144), "1/100");
    assert_reads(figure_count(33.0 / 131072, 131072), "1/4000");
    assert_reads(figure_count(32.0 / 131072, 131072), "1/4096");
    assert_reads(figure_count(1.0 / 96, 6144), "1/96");
    assert_reads(figure_count(1.0 / 101, 1e6), "1/101");
    assert_reads(figure_count(0.4, 1000), "0.4");
}

TEST(a_count_that_is_not_whole_never_reads_as_whole)
{
    assert_reads(figure_count(0, 32), "0");
    assert_reads(figure_count(3, 32), "3");
    assert_reads(figure_count(1.01, 6400), "1.01");
    assert_reads(figure_count(1 + 1.0 / 4096, 131072), "1.0002");
    assert_reads(figure_count(0.9995, 1e6), "0.9995");
}

TEST(times_change_unit_without_losing_a_digit)
{
    assert_reads(figure_ns(1761), "1,761.0");
    assert_reads(figure_ns(100057000), "100,057,000");
    assert_reads(figure_duration(999.7), "1.00 µs");
    assert_reads(figure_duration(1e8), "100 ms");
    assert_reads(figure_short_ns(9.94), "9.9");
    assert_reads(figure_short_ns(4904), "4,904");
    assert_reads(figure_short_ns(57020.4), "57,020");
    assert_reads(figure_change(0.996), "-0.4%");
}

TEST(neither_the_unknown_nor_the_tiny_reads_as_zero)
{
    struct figure (*const figures[])(double) = {figure_ns,    figure_duration, figure_short_ns,
                                                figure_ratio, figure_percent,  figure_whole,
                                                figure_plain};
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
        assert_reads(figures[i](NAN), "?");
        assert_reads(figures[i](INFINITY), "?");
        for (int power = -300; power <= 300; power++)
            assert_true(g_ascii_strtod(figures[i](pow(10, power)).text, NULL) > 0);
    }
}

static void assert_wraps(const char *text, unsigned width, const char *expected)
{
    g_autoptr(GPtrArray) lines = text_wrap(text, width);
    g_ptr_array_add(lines, NULL);
    g_autofree char *joined = g_strjoinv("|", (char **)lines->pdata);
    assert_string_equal(joined, expected);
}

TEST(lines_break_at_the_widest_gap)
{
    assert_wraps("7 read, 4 statx, 3 openat", 19, "7 read, 4 statx,|3 openat");
    assert_wraps("Runtime.getRuntime().availableProcessors()", 26,
                 "Runtime.getRuntime()|.availableProcessors()");
    assert_wraps("1 (1 clock_gettime)", 18, "1 (1|clock_gettime)");
    assert_wraps("1 abcdefghijklmnop", 12, "1 abcdefghij|klmnop");
    assert_wraps("a\n  b", 10, "a|  b");
    assert_wraps("語語語", 1, "語|語|語");
    assert_wraps("", 5, "");
}

TEST(bytes_that_are_not_utf8_are_mended)
{
    g_autofree char *visible = text_visible("a\377\033[0m\r\n");
    assert_string_equal(visible, "a\357\277\275\\x1b[0m\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fraction_reads_as_the_round_number_within_one_event),
        cmocka_unit_test(a_count_that_is_not_whole_never_reads_as_whole),
        cmocka_unit_test(times_change_unit_without_losing_a_digit),
        cmocka_unit_test(neither_the_unknown_nor_the_tiny_reads_as_zero),
        cmocka_unit_test(lines_break_at_the_widest_gap),
        cmocka_unit_test(bytes_that_are_not_utf8_are_mended),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
