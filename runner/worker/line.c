#include "worker/line.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *checked(void *memory)
{
    if (!memory)
        abort();
    return memory;
}

static void put(struct line *line, char byte)
{
    if (line->length + 2 > line->room) {
        line->room = line->room ? 2 * line->room : 128;
        line->text = checked(realloc(line->text, line->room));
    }
    line->text[line->length++] = byte;
    line->text[line->length] = '\0';
}

void line_add(struct line *line, const char *field)
{
    if (line->length > 0)
        put(line, '\t');
    for (; *field; field++) {
        if (strchr("\\\t\n", *field))
            put(line, '\\');
        put(line, (char)(*field == '\t' ? 't' : *field == '\n' ? 'n' : *field));
    }
}

void line_add_number(struct line *line, unsigned long long number)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%llu", number);
    line_add(line, digits);
}

void line_end(struct line *line)
{
    put(line, '\n');
}

bool line_write(int fd, const char *text, size_t length)
{
    for (size_t sent = 0; sent < length;) {
        ssize_t written = write(fd, text + sent, length - sent);
        if (written < 0 && errno != EINTR)
            return false;
        sent += written > 0 ? (size_t)written : 0;
    }
    return true;
}

char **line_split(char *text, size_t *count)
{
    text[strcspn(text, "\n")] = '\0';
    size_t tabs = 0;
    for (const char *at = text; *at; at++)
        tabs += *at == '\t';
    char **fields = checked(calloc(tabs + 2, sizeof *fields));
    *count = 0;
    char *to = text;
    fields[(*count)++] = to;
    for (const char *from = text; *from; from++) {
        if (*from == '\t') {
            *to++ = '\0';
            fields[(*count)++] = to;
        } else if (*from == '\\' && from[1] && strchr("\\tn", from[1])) {
            from++;
            *to++ = (char)(*from == 't' ? '\t' : *from == 'n' ? '\n' : '\\');
        } else {
            *to++ = *from;
        }
    }
    *to = '\0';
    return fields;
}
