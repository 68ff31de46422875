#include "fixture.h"
#include "loop.h"

static void *nothing(void *unused)
{
    return unused;
}

static inline int start_and_join(void)
{
    pthread_t thread;
    must(succeeded(pthread_create(&thread, NULL, nothing, NULL)), "pthread_create");
    return pthread_join(thread, NULL);
}

PROBE(libc, start_and_join())

static const struct callcost_probe rows[] = {
    ROW("thread/c", "pthread_create, pthread_join", libc, NULL),
};
TOPIC(thread, rows);
