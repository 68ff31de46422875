/* A process connects anew to a peer to which it has just closed a connection. */
#include "findings/kind.h"

enum { TYPE_BITS = 0xf, STREAM = 1 };

struct connection {
    bool is_stream, was_used, is_again;
    const struct raw_site *site; /* of its connect */
    struct saving cost;          /* of all but its transfers and the waits for those */
};

struct peer {
    unsigned closed; /* connections that could have been kept */
};

static void see_connect(const struct seen *seen, struct connection *connection)
{
    const char *failure = seen->result->failure;
    if (connection->site || (failure && !g_str_equal(failure, "EINPROGRESS")))
        return;
    struct peer *peer = STATE(seen, OF_FILE, struct peer);
    connection->site = seen->site;
    connection->is_again = peer->closed > 0;
    peer->closed -= connection->is_again;
}

static void see(const struct seen *seen)
{
    const struct event *result = seen->result;
    bool is_new = g_str_equal(result->name, "socket");
    if (seen->fd < 0 || !(is_new || (seen->file && path_is_socket(seen->file->path))))
        return;
    struct connection *connection = STATE(seen, OF_DESCRIPTOR, struct connection);
    enum syscall_kind kind = seen->row->kind;
    connection->is_stream |= is_new && (result->arguments[1] & TYPE_BITS) == STREAM;
    if (!connection->is_stream)
        return;
    if (is_transfer(seen, true) || is_transfer(seen, false) || kind == SYSCALL_COPIES)
        connection->was_used |= result->result > 0;
    else if (!connection->was_used || kind == SYSCALL_CLOSES)
        saving_add(&connection->cost, cost_alone(seen));
    if (kind == SYSCALL_CONNECTS)
        see_connect(seen, connection);
    /* One that carried nothing has only tried whether the peer is there. */
    if (kind != SYSCALL_CLOSES || !connection->site || !connection->was_used)
        return;
    STATE(seen, OF_FILE, struct peer)->closed++;
    connection->cost.times = 1;
    if (connection->is_again)
        add_clue(seen, connection->site, seen->file, connection->cost);
}

static char *describe(const struct evidence *evidence)
{
    const char *peer = strstr(evidence->path, " to ");
    return g_strdup_printf("connects%s %s times, and closes each connection after use",
                           peer ? peer : " to one peer", figure_whole(evidence->made).text);
}

static const char *remedy(const struct evidence *evidence)
{
    (void)evidence;
    return "where the peer allows it, keep a connection for many requests, in a session or a pool";
}

const struct kind connections_kind = {.code = "reconnect",
                                      .least_times = 9,
                                      .by_file = true,
                                      .see = see,
                                      .describe = describe,
                                      .remedy = remedy};
