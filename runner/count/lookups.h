/* What may be asked about a thread while it is stopped. Each may be NULL. */
#ifndef CALLCOST_COUNT_LOOKUPS_H
#define CALLCOST_COUNT_LOOKUPS_H

#include "stack/frame.h"
#include "trace/event.h"

#include <glib.h>

struct askers;
struct sockets;

struct lookups {
    const struct stack *(*stack)(void *data, const struct event *entry);
    bool (*paths)(const struct event *entry, struct sockets *sockets, GPtrArray *paths);
    const char *(*lock)(void *data, const struct event *entry); /* a futex's name, or NULL */
    void *data;
    struct sockets *sockets;
    /* Right after `stack`, with its result. */
    struct handovers (*handovers)(struct askers *askers, const struct event *entry,
                                  const struct stack *stack);
    struct askers *askers;

    bool (*names_paths)(const struct event *entry); /* and doesn't give descriptors */
    bool (*is_on_stream)(const struct event *entry, const char *path);
    char *(*folder)(pid_t thread);        /* its current one, or NULL */
    const char *(*program)(pid_t thread); /* interned, or NULL */
};

static inline const struct stack *look_up_stack(const struct lookups *lookups,
                                                const struct event *entry)
{
    return lookups->stack ? lookups->stack(lookups->data, entry) : NULL;
}

static inline struct handovers look_up_handovers(const struct lookups *lookups,
                                                 const struct event *entry,
                                                 const struct stack *stack)
{
    return lookups->askers && stack ? lookups->handovers(lookups->askers, entry, stack)
                                    : (struct handovers){0};
}

#endif
