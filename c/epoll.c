/* Finding the one descriptor among a hundred that is ready. */
#include "fixture.h"
#include "loop.h"
#include "require.h"

#ifdef CALLCOST_LINUX
#include <poll.h>
#include <sys/epoll.h>
#include <unistd.h>

enum { WATCHED = 100 };

struct watch {
    int epoll, idle[2], ready[2];
    int copies[WATCHED - 1]; /* of the idle pipe's end */
    struct pollfd polled[WATCHED];
};

static const char *open_watch(void *data)
{
    struct watch *watch = data;
    watch->epoll = epoll_create1(0);
    bool works = watch->epoll >= 0 && pipe(watch->idle) == 0 && pipe(watch->ready) == 0 &&
                 write(watch->ready[1], "x", 1) == 1;
    for (int i = 0; works && i < WATCHED; i++) {
        int end = i < WATCHED - 1 ? watch->copies[i] = dup(watch->idle[0]) : watch->ready[0];
        watch->polled[i] = (struct pollfd){end, POLLIN, 0};
        works = end >= 0 && epoll_ctl(watch->epoll, EPOLL_CTL_ADD, end,
                                      &(struct epoll_event){.events = EPOLLIN}) == 0;
    }
    return require(works, "epoll");
}

static void close_watch(void *data)
{
    struct watch *watch = data;
    close_all(&watch->epoll, 1);
    close_all(watch->idle, 2);
    close_all(watch->ready, 2);
    close_all(watch->copies, WATCHED - 1);
}

FIXTURE(watch, struct watch, open_watch, close_watch)

static inline int add_and_remove(const struct watch *own)
{
    struct epoll_event event = {.events = EPOLLIN};
    return must(epoll_ctl(own->epoll, EPOLL_CTL_ADD, own->idle[0], &event) == 0 &&
                    epoll_ctl(own->epoll, EPOLL_CTL_DEL, own->idle[0], &event) == 0,
                "epoll_ctl");
}

PROBE_WITH(waiting, struct epoll_event events[8];
           struct watch *own = watch(),
           must(epoll_wait(own->epoll, events, 8, -1) == 1, "epoll_wait"))
PROBE_WITH(changing, struct watch *own = watch(), add_and_remove(own))
PROBE_WITH(polling, struct watch *own = watch(), must(poll(own->polled, WATCHED, -1) == 1, "poll"))

static const struct callcost_probe rows[] = {
    ROW("epoll/c", "epoll_wait: 1 of 100 ready", waiting, watch_setup),
    ROW("epoll/c/ctl", "epoll_ctl: add, delete", changing, watch_setup),
    ROW("epoll/c/poll", "poll: 1 of 100 ready", polling, watch_setup),
};
TOPIC(epoll, rows);
#endif
