/* Descriptors that carry a byte there and back. */
#ifndef CALLCOST_C_ECHO_H
#define CALLCOST_C_ECHO_H

#include "fixture.h"

#include <unistd.h>

/* Of two pipes. With a pair of sockets, the last two are unused. */
enum { NEAR, FAR, NEAR_IN, FAR_OUT, ECHO_ENDS };

struct echo {
    int ends[ECHO_ENDS];
    pthread_t thread;
    bool has_thread;
};

/* Starts a thread that sends back what reaches the far end. Returns NULL, or why it can't. */
const char *echo_start(struct echo *echo);
void echo_close(void *data);

static inline int pass_byte(int from, int to)
{
    char byte = 'x';
    return must(write(from, &byte, 1) == 1 && read(to, &byte, 1) == 1, "passing a byte");
}

#endif
