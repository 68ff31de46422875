#include "echo.h"
#include "loop.h"
#include "require.h"

#include <semaphore.h>

enum turn { MINE, PARTNERS, OVER };

struct monitor {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    enum turn turn;
    pthread_t partner;
    bool has_partner;
};

static void give_turn(struct monitor *monitor, enum turn turn)
{
    pthread_mutex_lock(&monitor->mutex);
    monitor->turn = turn;
    pthread_mutex_unlock(&monitor->mutex);
    pthread_cond_signal(&monitor->changed);
}

static enum turn wait_out(struct monitor *monitor, enum turn others)
{
    pthread_mutex_lock(&monitor->mutex);
    while (monitor->turn == others)
        pthread_cond_wait(&monitor->changed, &monitor->mutex);
    enum turn turn = monitor->turn;
    pthread_mutex_unlock(&monitor->mutex);
    return turn;
}

static void *give_turns_back(void *monitor)
{
    while (wait_out(monitor, MINE) != OVER)
        give_turn(monitor, MINE);
    return NULL;
}

static const char *open_monitor(void *data)
{
    struct monitor *monitor = data;
    pthread_mutex_init(&monitor->mutex, NULL);
    pthread_cond_init(&monitor->changed, NULL);
    monitor->has_partner =
        succeeded(pthread_create(&monitor->partner, NULL, give_turns_back, monitor));
    return require(monitor->has_partner, "pthread_create");
}

static void close_monitor(void *data)
{
    struct monitor *monitor = data;
    give_turn(monitor, OVER);
    if (monitor->has_partner)
        pthread_join(monitor->partner, NULL);
    pthread_cond_destroy(&monitor->changed);
    pthread_mutex_destroy(&monitor->mutex);
}

FIXTURE(monitor, struct monitor, open_monitor, close_monitor)
PROBE_WITH(condition, struct monitor *own = monitor(),
           (give_turn(own, PARTNERS), wait_out(own, PARTNERS)))

#ifndef __APPLE__ /* which has only named ones */
struct semaphores {
    sem_t there, back;
    pthread_t partner;
    bool has_partner, is_over;
};

static void *post_back(void *data)
{
    struct semaphores *pair = data;
    while (must(sem_wait(&pair->there) == 0, "sem_wait"), !pair->is_over)
        sem_post(&pair->back);
    return NULL;
}

static const char *open_semaphores(void *data)
{
    struct semaphores *pair = data;
    if (sem_init(&pair->there, 0, 0) != 0 || sem_init(&pair->back, 0, 0) != 0)
        return require(false, "sem_init");
    pair->has_partner = succeeded(pthread_create(&pair->partner, NULL, post_back, pair));
    return require(pair->has_partner, "pthread_create");
}

static void close_semaphores(void *data)
{
    struct semaphores *pair = data;
    if (!pair->has_partner)
        return;
    pair->is_over = true;
    sem_post(&pair->there);
    pthread_join(pair->partner, NULL);
    sem_destroy(&pair->there);
    sem_destroy(&pair->back);
}

FIXTURE(semaphores, struct semaphores, open_semaphores, close_semaphores)
PROBE_WITH(semaphore, struct semaphores *own = semaphores(),
           must(sem_post(&own->there) == 0 && sem_wait(&own->back) == 0, "sem_wait"))
#endif

static const char *open_pipes(void *data)
{
    struct echo *echo = data;
    for (int back = 0; back < 2; back++) {
        int ends[2];
        if (pipe(ends) != 0)
            return require(false, "pipe");
        echo->ends[back ? NEAR_IN : FAR] = ends[0];
        echo->ends[back ? FAR_OUT : NEAR] = ends[1];
    }
    return echo_start(echo);
}

FIXTURE(pipes, struct echo, open_pipes, echo_close)
PROBE_WITH(piped, struct echo *own = pipes(), pass_byte(own->ends[NEAR], own->ends[NEAR_IN]))

static const struct callcost_probe rows[] = {
    ROW("handoff/c", "pthread_cond_signal, _wait", condition, monitor_setup),
#ifndef __APPLE__
    ROW("handoff/c/semaphore", "sem_post, sem_wait", semaphore, semaphores_setup),
#endif
    ROW("handoff/c/pipe", "write, read: two pipes", piped, pipes_setup),
};
TOPIC(handoff, rows);
