#include "measure/channel/reply.h"
#include "worker/line.h"

#include "unit.h"

#include <glib.h>
#include <stdlib.h>

TEST(any_fields_survive_a_line)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 2000; round++) {
        char texts[3][8] = {{0}};
        struct line line = {0};
        line_add(&line, "ok");
        for (size_t i = 0; i < 3; i++) {
            for (int k = g_rand_int_range(random, 0, 8); k-- > 0;)
                texts[i][k] = "\\\t\ntn\r \xff"[g_rand_int_range(random, 0, 8)];
            line_add(&line, texts[i]);
        }
        line_end(&line);
        struct reply reply = reply_parse(line.text);
        assert_int_equal(reply.kind, REPLY_OK);
        for (size_t i = 0; i < 3; i++)
            assert_string_equal(reply.fields[i], texts[i]);
        free(line.text);
    }
}

TEST(an_unknown_word_or_a_missing_field_is_garbled)
{
    char lines[][16] = {"", "okay", "error", "warn\tcode", "hello\t1"};
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
        assert_int_equal(reply_parse(lines[i]).kind, REPLY_GARBLED);
}

TEST(only_whole_numbers_are_numbers)
{
    char lines[][32] = {"ok\t-1", "ok\t1.5", "ok\tnan", "ok\t1 ", "ok", "ok\t99999999999999999999"};
    double number = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        struct reply reply = reply_parse(lines[i]);
        assert_false(reply_number(&reply, 0, &number));
    }
    struct reply reply = reply_parse((char[]){"ok\t0\t4096"});
    assert_true(reply_number(&reply, 1, &number));
    assert_near(number, 4096, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_fields_survive_a_line),
        cmocka_unit_test(an_unknown_word_or_a_missing_field_is_garbled),
        cmocka_unit_test(only_whole_numbers_are_numbers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
