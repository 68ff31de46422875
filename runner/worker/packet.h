/* Lines that survive a serial console, for both of its ends.
 *
 * A packet reads `#say12 TEXT SUM 12say#`, with `ask` for `say` in a command. It is printable
 * ASCII, and a comment to a shell that took the worker's place. Its two marks tell it from echo and
 * from other output, even when that breaks it in two; the sum shows that it came whole. */
#ifndef CALLCOST_WORKER_PACKET_H
#define CALLCOST_WORKER_PACKET_H

enum packet_kind { PACKET_COMMAND, PACKET_REPLY };
enum packet_state { PACKET_ABSENT, PACKET_BROKEN, PACKET_WHOLE };

/* Commands are numbered from 1, and a reply has its command's number. */
enum { PACKET_UNASKED = 0 };

struct packet {
    enum packet_state state;
    /* As its two marks give it. Of a broken one, either may be wrong, or 0 for a lost mark. */
    unsigned long number, last_number;
    char *text; /* of a whole one: a line of the protocol, without its line feed */
};

/* Makes a packet of `text` up to its first line feed. The result ends with one, and the caller
 * frees it. */
char *packet_encode(enum packet_kind kind, unsigned long number, const char *text);

/* Looks for a packet anywhere in the line. A whole one is decoded in place. */
struct packet packet_decode(enum packet_kind kind, char *line);

#endif
