/* Lines that survive a serial console, for both of its ends.
 *
 * A sealed line reads `#say12 TEXT SUM 12say#`, with `ask` for `say` in a command. It is printable
 * ASCII, and a comment to a shell that took the worker's place. Its two marks tell it from echo and
 * from other output, even when that breaks it in two; the sum shows that it came whole. */
#ifndef CALLCOST_WORKER_SEAL_H
#define CALLCOST_WORKER_SEAL_H

enum seal_way { SEAL_ASK, SEAL_SAY };
enum seal_state { SEAL_ABSENT, SEAL_BROKEN, SEAL_WHOLE };

/* Commands are numbered from 1, and a reply has its command's number. */
enum { SEAL_UNASKED = 0 };

struct sealed {
    enum seal_state state;
    /* As its two marks give it. Of a broken one, either may be wrong, or 0 for a lost mark. */
    unsigned long number, last_number;
    char *text; /* of a whole one: a line of the protocol, without its line feed */
};

/* Seals `text` up to its first line feed. The result ends with one, and the caller frees it. */
char *seal(enum seal_way way, unsigned long number, const char *text);

/* Looks for a seal anywhere in the line. A whole one is opened in place. */
struct sealed seal_open(enum seal_way way, char *line);

#endif
