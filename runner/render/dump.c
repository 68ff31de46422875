#include "render/dump.h"

#include "render/text.h"
#include "report/figure.h"
#include "report/json_values.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

json_t *dump_number(double number)
{
    double plain = isfinite(number) ? g_ascii_strtod(figure_plain(number).text, NULL) : NAN;
    return number_json(plain, COUNT_DIGITS);
}

void dump_set_known(json_t *object, const char *key, double number)
{
    if (isfinite(number))
        json_object_set_new(object, key, dump_number(number));
}

/* A site, a frame or a list of samples is one line, which makes a report half as large. */
static bool is_within_line(const char *newline, size_t indent)
{
    enum { DEEPEST_INDENT = 8 };
    return indent > DEEPEST_INDENT ||
           (indent == DEEPEST_INDENT && strchr("]}", newline[1 + indent]));
}

void dump_json(GString *out, json_t *json)
{
    char *text = json_dumps(json, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    for (const char *at = text; at && *at; at = g_utf8_next_char(at)) {
        const char *plain = at;
        while (g_ascii_isprint(at[0]) && at[0] != '#' && at[1])
            at++;
        g_string_append_len(out, plain, at - plain);
        gunichar character = g_utf8_get_char(at);
        size_t indent = character == '\n' ? strspn(at + 1, " ") : 0;
        if (is_within_line(at, indent)) {
            g_string_append(out, at[-1] == ',' ? " " : "");
            at += indent;
            continue;
        }
        /* With "#[" escaped, text_guard_log() finds nothing to change. */
        if ((character != '\n' && character_acts(character)) || (at[0] == '#' && at[1] == '['))
            g_string_append_printf(out, "\\u%04x", character);
        else
            g_string_append_unichar(out, character);
    }
    g_string_append_c(out, '\n');
    free(text);
    json_decref(json);
}
