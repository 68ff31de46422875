/* A message goes out in several small writes. Nagle's algorithm holds the later ones back until the
 * first is acknowledged, and the peer delays that while it waits for the rest. */
#include "base/clock.h"
#include "findings/kind.h"

enum { SMALL_BYTES = 16 << 10 }; /* more may wait for room in the window */
/* The kernel tells the time in ticks of up to 10 ms. */
#define LEAST_HELD_NS (15 * NS_PER_MS)

/* What was written since the last read. */
struct message {
    const struct raw_site *site; /* of its second write */
    double writes, bytes, written_ns;
    struct saving later_writes;
};

static void see_write(const struct seen *seen, struct message *message)
{
    if (++message->writes == 2)
        message->site = seen->site;
    if (message->writes > 1)
        saving_add(&message->later_writes, cost_alone(seen));
    message->bytes += (double)seen->result->result;
    message->written_ns = seen->result->at_ns;
}

static void see_answer(const struct seen *seen, struct message *message)
{
    double since_ns = seen->result->at_ns - message->written_ns;
    if (message->site && message->bytes <= SMALL_BYTES && since_ns >= LEAST_HELD_NS) {
        double held_ns = since_ns - inspect_last_sent_ns(seen->result, seen->fd);
        saving_add(&message->later_writes,
                   (struct saving){.times = 1, .other_ns = held_ns, .amount = held_ns});
        if (held_ns >= LEAST_HELD_NS)
            add_clue(seen, message->site, seen->file, message->later_writes);
    }
    *message = (struct message){0};
}

static void see(const struct seen *seen)
{
    if (!seen->file || seen->result->failure || !path_is_socket(seen->file->path))
        return;
    if (is_transfer(seen, true))
        see_write(seen, STATE(seen, OF_DESCRIPTOR, struct message));
    else if (is_transfer(seen, false))
        see_answer(seen, STATE(seen, OF_DESCRIPTOR, struct message));
}

static char *describe(const struct evidence *evidence)
{
    return g_strdup_printf("sends %s messages in several small writes on %s, and their ends wait "
                           "%s for an acknowledgement (Nagle's algorithm)",
                           figure_whole(evidence->all.times).text, evidence->path,
                           figure_duration(evidence->all.amount).text);
}

static const char *remedy(const struct evidence *evidence)
{
    (void)evidence;
    return "send each message in one write, or set TCP_NODELAY";
}

const struct kind nagle_kind = {.code = "nagle",
                                .least_times = 3,
                                .by_file = true,
                                .see = see,
                                .describe = describe,
                                .remedy = remedy};
