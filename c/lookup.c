/* The topics filesize and realpath: questions about a path, whose answers a runtime may keep. */
#include "fixture.h"
#include "loop.h"
#include "samples.h"

#include <stdlib.h>
#include <sys/stat.h>

static char path[SAMPLE_PATH_SIZE];

static const char *find(void **state)
{
    (void)state;
    return samples_find(SAMPLES_VARIABLE, "page", path);
}

PROBE_WITH(size_of, struct stat status, stat(path, &status) == 0 ? status.st_size : -1)
LOOP_WITH(resolve, char real[SAMPLE_PATH_SIZE], realpath(path, real))
ANSWER_AS(resolve, char real[SAMPLE_PATH_SIZE], "%s", realpath(path, real) ? real : "")

static const struct callcost_probe rows[] = {
    ROW("filesize/c", "stat(path, &st)", size_of, find),
    ROW("realpath/c", "realpath(path, buf)", resolve, find),
};
TOPIC(lookup, rows);
