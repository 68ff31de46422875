#include "devices.h"
#include "loop.h"

#include <unistd.h>

REAL_FUNCTION static int buffered_putc(char byte, struct byte_buffer *buffer)
{
    size_t used = buffer->used;
    buffer->bytes[used++] = byte;
    buffer->used = used;
    if (used < sizeof buffer->bytes)
        return byte;
    buffer->used = 0;
    return write(null_descriptor(), buffer->bytes, used) < 0 ? EOF : byte;
}

PROBE_WITH(libc, FILE *stream = null_stream(), fputc('x', stream))
PROBE_WITH(own, struct byte_buffer *buffer = null_buffer(), buffered_putc('x', buffer))

static const struct callcost_probe rows[] = {
    ROW("putc/c", "fputc('x', f)", libc, require_devices),
    ROW("putc/c/4096", "buffered_putc('x')", own, require_devices),
};
TOPIC(putc, rows);
