#include "measure/channel/reply.h"

#include "worker/line.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

struct reply reply_parse(char *line)
{
    static const struct {
        const char *word;
        enum reply_kind kind;
        size_t least_fields;
    } words[] = {
        {"ok", REPLY_OK, 0},        {"begin", REPLY_BEGIN, 0},       {"hello", REPLY_HELLO, 2},
        {"done", REPLY_DONE, 0},    {"warn", REPLY_WARN, 3},         {"skip", REPLY_SKIP, 1},
        {"error", REPLY_ERROR, 1},  {"inside", REPLY_INSIDE, 1},     {"resume", REPLY_MARKER, 0},
        {"pause", REPLY_MARKER, 0}, {"returned", REPLY_RETURNED, 1},
    };
    size_t count = 0;
    char **fields = line_split(line, &count);
    struct reply reply = {REPLY_GARBLED, {NULL}};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (strcmp(fields[0], words[i].word) == 0 && count > words[i].least_fields)
            reply.kind = words[i].kind;
    for (size_t i = 0; i < REPLY_MOST_FIELDS; i++)
        reply.fields[i] = i + 1 < count ? fields[i + 1] : "";
    free(fields);
    return reply;
}

bool reply_number(const struct reply *reply, size_t index, double *number)
{
    guint64 whole = 0;
    if (!g_ascii_string_to_unsigned(reply->fields[index], 10, 0, 1ULL << 53, &whole, NULL))
        return false;
    *number = (double)whole;
    return true;
}
