#include "worker/packet.h"

#include "unit.h"

#include <glib.h>
#include <stdbool.h>
#include <stdlib.h>

#define TEXT "ok\t100%\t#say7 | say# \r\x03\xff"

TEST(any_text_comes_through_as_printable_ascii)
{
    char text[256] = "";
    for (int byte = 1, length = 0; byte < 256; byte++)
        if (byte != '\n')
            text[length++] = (char)byte;
    char *line = packet_encode(PACKET_REPLY, 12, text);
    for (const char *c = g_strchomp(line); *c; c++)
        assert_true(g_ascii_isprint(*c));
    g_autofree char *among_others = g_strconcat("login: ", line, "[ 1.5] eth0", NULL);
    struct packet opened = packet_decode(PACKET_REPLY, among_others);
    assert_int_equal(opened.state, PACKET_WHOLE);
    assert_int_equal(opened.number, 12);
    assert_string_equal(opened.text, text);
    free(line);
}

TEST(an_echo_is_no_reply)
{
    char *line = packet_encode(PACKET_COMMAND, 12, TEXT);
    assert_int_equal(packet_decode(PACKET_REPLY, line).state, PACKET_ABSENT);
    free(line);
}

/* Otherwise the runner would wait for the reply, and never ask again. */
static bool shows_damage(char *part)
{
    struct packet opened = packet_decode(PACKET_REPLY, part);
    assert_int_not_equal(opened.state, PACKET_WHOLE);
    return opened.state == PACKET_BROKEN && (opened.number == 123 || opened.last_number == 123);
}

TEST(a_line_that_a_message_breaks_is_known_by_its_number)
{
    char *line = g_strchomp(packet_encode(PACKET_REPLY, 123, TEXT));
    for (int place = 1; line[place]; place++) {
        g_autofree char *start = g_strdup_printf("%.*s[ 1.5] eth0", place, line);
        g_autofree char *rest = g_strdup(line + place);
        assert_true(shows_damage(start) + shows_damage(rest) > 0);
    }
    free(line);
}

TEST(a_line_with_a_lost_or_changed_byte_is_known_by_its_number)
{
    char *line = g_strchomp(packet_encode(PACKET_REPLY, 123, TEXT));
    for (int place = 0; line[place]; place++) {
        g_autofree char *lost = g_strdup_printf("%.*s%s", place, line, line + place + 1);
        g_autofree char *changed = g_strdup(line);
        changed[place] ^= 1;
        assert_true(shows_damage(lost));
        assert_true(shows_damage(changed));
    }
    free(line);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_text_comes_through_as_printable_ascii),
        cmocka_unit_test(an_echo_is_no_reply),
        cmocka_unit_test(a_line_that_a_message_breaks_is_known_by_its_number),
        cmocka_unit_test(a_line_with_a_lost_or_changed_byte_is_known_by_its_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
