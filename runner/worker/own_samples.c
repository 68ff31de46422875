#include "worker/own_samples.h"

#include "require.h"
#include "samples.h"
#include "worker/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[SAMPLE_PATH_SIZE], programs[SAMPLE_PATH_SIZE];

void own_samples_plan(const char *program)
{
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/callcost-%lld-%llu", parent && *parent ? parent : "/tmp",
             (long long)getpid(), (unsigned long long)read_clock_ns(CLOCK_MONOTONIC));
    if (readlink("/proc/self/exe", programs, sizeof programs - 1) <= 0)
        snprintf(programs, sizeof programs, "%s%s", strchr(program, '/') ? "" : "./", program);
    char *name = strrchr(programs, '/');
    if (name)
        *name = '\0';
}

const char *own_samples_provide(void)
{
    static bool is_done;
    if (is_done)
        return NULL;
    is_done = mkdir(folder, 0700) == 0 && samples_write(folder) &&
              setenv(SAMPLES_VARIABLE, folder, 1) == 0 &&
              setenv(PROGRAMS_VARIABLE, programs, 1) == 0;
    const char *problem = require(is_done, "can't write its sample files");
    if (problem)
        own_samples_remove();
    return problem;
}

void own_samples_remove(void)
{
    struct stat status;
    if (lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid())
        samples_remove(folder);
}
