#include "fixture.h"

#include "require.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct held {
    const struct fixture *fixture;
    max_align_t data[];
};

static void release(void *data)
{
    struct held *held = data;
    held->fixture->close(held->data);
    free(held);
}

/* The key is made by a setup, which comes before any other thread runs the probe. */
const char *fixture_require(struct fixture *fixture)
{
    if (!fixture->has_key)
        fixture->has_key = succeeded(pthread_key_create(&fixture->key, release));
    if (!fixture->has_key)
        return require(false, "pthread_key_create");
    if (pthread_getspecific(fixture->key))
        return NULL;
    struct held *held = calloc(1, sizeof *held + fixture->size);
    if (!held)
        return require(false, "calloc");
    held->fixture = fixture;
    const char *problem = fixture->open(held->data);
    if (problem)
        release(held);
    else
        must(succeeded(pthread_setspecific(fixture->key, held)), "pthread_setspecific");
    return problem;
}

void *fixture_get(struct fixture *fixture)
{
    const char *problem = fixture_require(fixture);
    if (problem) {
        fprintf(stderr, "%s\n", problem);
        exit(EXIT_FAILURE);
    }
    return ((struct held *)pthread_getspecific(fixture->key))->data;
}

void give_up(const char *what)
{
    fprintf(stderr, "%s: %s\n", what, strerror(errno));
    exit(EXIT_FAILURE);
}

bool succeeded(int error)
{
    if (error)
        errno = error;
    return !error;
}

void close_all(const int *descriptors, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (descriptors[i] > 0)
            close(descriptors[i]);
}
