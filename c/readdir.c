#include "fixture.h"
#include "loop.h"
#include "samples.h"

#include <dirent.h>

static char path[SAMPLE_PATH_SIZE];

static const char *find(void **state)
{
    (void)state;
    return samples_find(SAMPLES_VARIABLE, "names", path);
}

static inline int count_names(void)
{
    DIR *folder = opendir(path);
    if (!folder)
        give_up("opendir");
    int names = 0;
    for (const struct dirent *entry = NULL; (entry = readdir(folder));)
        names += entry->d_name[0] != '.';
    closedir(folder);
    return names;
}

PROBE(libc, count_names())

static const struct callcost_probe rows[] = {
    ROW("readdir/c", "opendir, readdir, closedir", libc, find),
};
TOPIC(readdir, rows);
