#include "devices.h"

#include "require.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static _Thread_local int null = -1;
static _Thread_local int zero = -1;
static _Thread_local FILE *stream;
static _Thread_local struct byte_buffer *buffer;

static pthread_key_t at_thread_end;

/* One remote process runs the threads of every probe and every number of copies. */
static void close_devices(void *unused)
{
    (void)unused;
    fclose(stream);
    close(zero);
    free(buffer);
}

static void make_key(void)
{
    pthread_key_create(&at_thread_end, close_devices);
}

const char *require_devices(void **state)
{
    (void)state;
    if (buffer)
        return NULL;
    if (null < 0)
        null = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (null >= 0 && !stream)
        stream = fdopen(null, "w");
    if (!stream)
        return require(false, "/dev/null");
    if (zero < 0)
        zero = open("/dev/zero", O_RDONLY | O_CLOEXEC);
    if (zero < 0)
        return require(false, "/dev/zero");
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
    buffer = calloc(1, sizeof *buffer);
    pthread_setspecific(at_thread_end, buffer);
    return require(buffer != NULL, "a buffer");
}

/* For a thread that ran no setup. Going on without the files would time calls that fail. */
static void open_or_die(void)
{
    const char *problem = require_devices(NULL);
    if (problem) {
        fprintf(stderr, "%s\n", problem);
        _Exit(EXIT_FAILURE);
    }
}

int null_descriptor(void)
{
    open_or_die();
    return null;
}

int zero_descriptor(void)
{
    open_or_die();
    return zero;
}

FILE *null_stream(void)
{
    open_or_die();
    return stream;
}

struct byte_buffer *null_buffer(void)
{
    open_or_die();
    return buffer;
}
