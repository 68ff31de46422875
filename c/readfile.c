#include "fixture.h"
#include "loop.h"
#include "samples.h"

#include <fcntl.h>
#include <unistd.h>

static char path[SAMPLE_PATH_SIZE];

static const char *find(void **state)
{
    (void)state;
    return samples_find(SAMPLES_VARIABLE, "page", path);
}

/* Both read on to the end of the file, as a program does that doesn't know its size. */
static inline size_t by_stream(void)
{
    char text[2 * SAMPLE_BYTES];
    FILE *file = fopen(path, "r");
    if (!file)
        give_up("fopen");
    size_t length = fread(text, 1, sizeof text, file);
    fclose(file);
    return length;
}

static inline size_t by_descriptor(void)
{
    char text[2 * SAMPLE_BYTES];
    int file = open(path, O_RDONLY);
    must(file >= 0, "open");
    size_t length = 0;
    for (ssize_t got = 0; (got = read(file, text + length, sizeof text - length)) > 0;)
        length += (size_t)got;
    close(file);
    return length;
}

PROBE(stream, by_stream())
PROBE(descriptor, by_descriptor())

static const struct callcost_probe rows[] = {
    ROW("readfile/c", "fopen, fread, fclose", stream, find),
    ROW("readfile/c/posix", "open, read, close", descriptor, find),
};
TOPIC(readfile, rows);
