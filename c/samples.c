#include "samples.h"

#include "require.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *join(char path[SAMPLE_PATH_SIZE], const char *folder, const char *name)
{
    if (snprintf(path, SAMPLE_PATH_SIZE, "%s/%s", folder, name) >= SAMPLE_PATH_SIZE)
        *path = '\0';
    return path;
}

static const char *numbered(char path[SAMPLE_PATH_SIZE], const char *folder, int number)
{
    char name[32];
    snprintf(name, sizeof name, "names/file-%02d", number);
    return join(path, folder, name);
}

static bool write_file(const char *path, size_t size)
{
    char text[SAMPLE_BYTES];
    memset(text, 'x', size);
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    if (file < 0)
        return false;
    errno = ENOSPC; /* for a short write */
    bool written = write(file, text, size) == (ssize_t)size;
    return close(file) == 0 && written;
}

bool samples_write(const char *folder)
{
    char path[SAMPLE_PATH_SIZE];
    bool written = write_file(join(path, folder, "page"), SAMPLE_BYTES) &&
                   write_file(join(path, folder, "empty"), 0) &&
                   mkdir(join(path, folder, "names"), 0700) == 0;
    for (int i = 0; written && i < SAMPLE_NAMES; i++)
        written = write_file(numbered(path, folder, i), 0);
    return written;
}

void samples_remove(const char *folder)
{
    char path[SAMPLE_PATH_SIZE];
    for (int i = 0; i < SAMPLE_NAMES; i++)
        unlink(numbered(path, folder, i));
    rmdir(join(path, folder, "names"));
    unlink(join(path, folder, "page"));
    unlink(join(path, folder, "empty"));
    rmdir(folder);
}

const char *samples_find(const char *variable, const char *name, char path[SAMPLE_PATH_SIZE])
{
    const char *folder = getenv(variable);
    errno = ENOENT;
    return require(folder && access(join(path, folder, name), R_OK) == 0, name);
}
