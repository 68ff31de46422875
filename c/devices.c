#include "devices.h"

#include "require.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

struct devices {
    int null, zero;
    FILE *stream;
    struct byte_buffer buffer;
};

/* Not _Thread_local: where that is emulated, it may be gone before this key's destructor runs. */
static pthread_key_t of_this_thread;

/* One remote process runs the threads of every probe and every number of copies. */
static void close_devices(void *data)
{
    struct devices *devices = data;
    if (devices->stream)
        fclose(devices->stream);
    if (devices->zero >= 0)
        close(devices->zero);
    free(devices);
}

static void make_key(void)
{
    pthread_key_create(&of_this_thread, close_devices);
}

static struct devices *own_devices(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
    struct devices *devices = pthread_getspecific(of_this_thread);
    if (devices)
        return devices;
    devices = calloc(1, sizeof *devices);
    if (!devices)
        abort();
    devices->null = devices->zero = -1;
    pthread_setspecific(of_this_thread, devices);
    return devices;
}

const char *require_devices(void **state)
{
    (void)state;
    struct devices *devices = own_devices();
    if (devices->null < 0)
        devices->null = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (devices->null >= 0 && !devices->stream)
        devices->stream = fdopen(devices->null, "w");
    return require(devices->stream != NULL, "/dev/null");
}

const char *require_zero(void **state)
{
    (void)state;
    struct devices *devices = own_devices();
    if (devices->zero < 0)
        devices->zero = open("/dev/zero", O_RDONLY | O_CLOEXEC);
    return require(devices->zero >= 0, "/dev/zero");
}

/* For a thread that ran no setup. Going on without the file would time calls that fail. */
static struct devices *opened_by(const char *(*setup)(void **state))
{
    const char *problem = setup(NULL);
    if (problem) {
        fprintf(stderr, "%s\n", problem);
        _Exit(EXIT_FAILURE);
    }
    return own_devices();
}

int null_descriptor(void)
{
    return opened_by(require_devices)->null;
}

int zero_descriptor(void)
{
    return opened_by(require_zero)->zero;
}

FILE *null_stream(void)
{
    return opened_by(require_devices)->stream;
}

struct byte_buffer *null_buffer(void)
{
    return &opened_by(require_devices)->buffer;
}
