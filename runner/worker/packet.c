#include "worker/packet.h"

#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TAIL_SIZE = 40, SUM_LENGTH = sizeof " 01234567" - 1 };

static const char *const first_marks[] = {"#ask", "#say"};
static const char *const last_marks[] = {"ask#", "say#"};

/* What follows the text: its FNV-1a sum, and the last mark. */
static void write_tail(char *tail, enum packet_kind kind, unsigned long number, const char *text,
                       size_t length)
{
    uint32_t sum = 2166136261U;
    for (size_t i = 0; i < length; i++)
        sum = (sum ^ (unsigned char)text[i]) * 16777619U;
    snprintf(tail, TAIL_SIZE, " %08lx %lu%s", (unsigned long)sum, number, last_marks[kind]);
}

char *packet_encode(enum packet_kind kind, unsigned long number, const char *text)
{
    size_t length = strcspn(text, "\n");
    char *line = malloc(3 * length + 2 * (size_t)TAIL_SIZE);
    if (!line)
        abort();
    char *start = line + snprintf(line, TAIL_SIZE, "%s%lu ", first_marks[kind], number);
    char *to = start;
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)text[i];
        if (byte == '\t')
            *to++ = '|';
        else if (byte < ' ' || byte > '~' || strchr("%#|", byte))
            to += snprintf(to, sizeof "%00", "%%%02x", byte);
        else
            *to++ = (char)byte;
    }
    write_tail(to, kind, number, start, (size_t)(to - start));
    memcpy(to + strlen(to), "\n", sizeof "\n");
    return line;
}

static void decode(char *text, const char *end)
{
    char *to = text;
    for (const char *from = text; from < end; from++) {
        if (*from == '%' && from + 2 < end) {
            *to++ = (char)strtoul((char[]){from[1], from[2], '\0'}, NULL, 16);
            from += 2;
        } else {
            *to++ = (char)(*from == '|' ? '\t' : *from);
        }
    }
    *to = '\0';
}

/* Where the digits start that end just before `end`. */
static char *digits_before(const char *line, char *end)
{
    while (end > line && isdigit((unsigned char)end[-1]))
        end--;
    return end;
}

struct packet packet_decode(enum packet_kind kind, char *line)
{
    char *first = strstr(line, first_marks[kind]);
    char *last = strstr(first ? first : line, last_marks[kind]);
    char *last_digits = last ? digits_before(line, last) : NULL;
    if (!first && last_digits == last)
        return (struct packet){.state = PACKET_ABSENT};
    char *text = NULL;
    struct packet packet = {.state = PACKET_BROKEN};
    packet.number = first ? strtoul(first + strlen(first_marks[kind]), &text, 10) : 0;
    packet.last_number = last ? strtoul(last_digits, NULL, 10) : 0;
    if (!first || !last || last_digits - text < SUM_LENGTH + 2 || *text++ != ' ')
        return packet;
    char *end = last_digits - 1 - SUM_LENGTH;
    char tail[TAIL_SIZE];
    write_tail(tail, kind, packet.number, text, (size_t)(end - text));
    if (strncmp(end, tail, strlen(tail)) != 0)
        return packet;
    decode(text, end);
    packet.state = PACKET_WHOLE;
    packet.text = text;
    return packet;
}
