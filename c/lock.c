#include "fixture.h"
#include "loop.h"
#include "require.h"

struct locks {
    pthread_mutex_t mutex, gate;
    pthread_rwlock_t rwlock;
    pthread_t sleeper;
    bool has_sleeper;
};

static void *wait_at(void *gate)
{
    pthread_mutex_lock(gate);
    pthread_mutex_unlock(gate);
    return NULL;
}

/* A C library leaves out the atomic instructions while a process has only one thread. */
static const char *open_locks(void *data)
{
    struct locks *locks = data;
    pthread_mutex_init(&locks->mutex, NULL);
    pthread_mutex_init(&locks->gate, NULL);
    pthread_rwlock_init(&locks->rwlock, NULL);
    pthread_mutex_lock(&locks->gate);
    locks->has_sleeper = succeeded(pthread_create(&locks->sleeper, NULL, wait_at, &locks->gate));
    return require(locks->has_sleeper, "pthread_create");
}

static void close_locks(void *data)
{
    struct locks *locks = data;
    pthread_mutex_unlock(&locks->gate);
    if (locks->has_sleeper)
        pthread_join(locks->sleeper, NULL);
    pthread_rwlock_destroy(&locks->rwlock);
    pthread_mutex_destroy(&locks->gate);
    pthread_mutex_destroy(&locks->mutex);
}

FIXTURE(locks, struct locks, open_locks, close_locks)

PROBE_WITH(mutex, struct locks *own = locks(),
           (pthread_mutex_lock(&own->mutex), pthread_mutex_unlock(&own->mutex)))
PROBE_WITH(reader, struct locks *own = locks(),
           (pthread_rwlock_rdlock(&own->rwlock), pthread_rwlock_unlock(&own->rwlock)))

static const struct callcost_probe rows[] = {
    ROW("lock/c", "pthread_mutex_lock, _unlock", mutex, locks_setup),
    ROW("lock/c/read", "pthread_rwlock_rdlock, _unlock", reader, locks_setup),
};
TOPIC(lock, rows);
