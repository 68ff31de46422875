#include "echo.h"

#include "require.h"

static void *send_back(void *data)
{
    const int *ends = data;
    int in = ends[FAR], out = ends[FAR_OUT] ? ends[FAR_OUT] : in;
    for (char byte = 0; read(in, &byte, 1) == 1 && byte;)
        must(write(out, &byte, 1) == 1, "sending a byte back");
    return NULL;
}

const char *echo_start(struct echo *echo)
{
    echo->has_thread = succeeded(pthread_create(&echo->thread, NULL, send_back, echo->ends));
    return require(echo->has_thread, "pthread_create");
}

/* A zero byte ends the thread. An end of file would not come while a child has a copy. */
void echo_close(void *data)
{
    struct echo *echo = data;
    if (echo->has_thread) {
        must(write(echo->ends[NEAR], "", 1) == 1, "ending a thread");
        pthread_join(echo->thread, NULL);
    }
    close_all(echo->ends, ECHO_ENDS);
}
