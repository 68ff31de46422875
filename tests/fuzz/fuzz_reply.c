/* Any line from a worker parses, and what it held survives being written and parsed again. */
#include "fuzz.h"
#include "measure/channel/reply.h"
#include "worker/line.h"

#include <glib.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    struct reply reply = reply_parse(text);
    struct line line = {0};
    line_add(&line, "ok");
    for (size_t i = 0; i < REPLY_MOST_FIELDS; i++) {
        double number = 0;
        if (reply_number(&reply, i, &number))
            g_assert_cmpfloat(number, >=, 0);
        line_add(&line, reply.fields[i]);
    }
    struct reply again = reply_parse(line.text);
    for (size_t i = 0; i < REPLY_MOST_FIELDS; i++)
        g_assert_cmpstr(again.fields[i], ==, reply.fields[i]);
    free(line.text);
    return 0;
}
