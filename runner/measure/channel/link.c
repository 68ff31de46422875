#include "measure/channel/link.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/descendants.h"
#include "base/process.h"
#include "measure/channel/reply.h"
#include "worker/line.h"
#include "worker/packet.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TICK_MS = 50,
    LONGEST_LINE = 1 << 20,
    KEPT_LINES = 25, /* a panic's cause stands above its stack */
    KEPT_LINE_BYTES = 200,
    MOST_TRIES = 20,
    START_TIMEOUTS = 6, /* a boot or a password takes longer than a reply */
};

/* For the command to end by itself, and then again after SIGTERM. */
#define GRACE_NS NS_PER_SECOND

struct link {
    char *name; /* of the command's program */
    pid_t pid;
    int in, out;
    GString *unsent, *received;
    size_t consumed; /* the start of `received` that was handed out */
    GQueue other_lines;
    unsigned long number; /* of the latest command */
    bool was_greeted, is_awaited;
    char *loss; /* why the worker was lost, or NULL */
};

static void keep_other_line(struct link *link, const char *line)
{
    char *text = g_strstrip(g_utf8_make_valid(line, (gssize)strnlen(line, KEPT_LINE_BYTES)));
    if (*text && packet_decode(PACKET_COMMAND, (char *)line).state == PACKET_ABSENT)
        g_queue_push_tail(&link->other_lines, text);
    else
        g_free(text);
    if (link->other_lines.length > KEPT_LINES)
        g_free(g_queue_pop_head(&link->other_lines));
}

/* Sends and reads what can be, after waiting for that long at most. Returns whether any came. */
static bool pump(struct link *link, int most_ms)
{
    struct pollfd fds[] = {{link->in, POLLIN, 0}, {link->unsent->len ? link->out : -1, POLLOUT, 0}};
    if (poll(fds, G_N_ELEMENTS(fds), most_ms) <= 0)
        return false;
    ssize_t written = fds[1].revents ? write(link->out, link->unsent->str, link->unsent->len) : 0;
    if (written > 0 || (written < 0 && errno == EPIPE)) /* a death shows on the other side */
        g_string_erase(link->unsent, 0, written);
    char chunk[16384];
    ssize_t got = fds[0].revents ? read(link->in, chunk, sizeof chunk) : -1;
    if (got == 0)
        close_fd(&link->in);
    for (ssize_t i = 0; i < got; i++)
        if (chunk[i]) /* a terminal's padding */
            g_string_append_c(link->received, chunk[i] == '\r' ? '\n' : chunk[i]);
    return got > 0;
}

/* The next whole line, valid until the next use; or NULL. */
static char *take_line(struct link *link)
{
    GString *received = link->received;
    char *line = received->str + link->consumed;
    char *end = strchr(line, '\n');
    if (!end) {
        bool is_endless = received->len - link->consumed > LONGEST_LINE;
        g_string_erase(received, 0, is_endless ? -1 : (gssize)link->consumed);
        link->consumed = 0;
        return NULL;
    }
    *end = '\0';
    link->consumed = (size_t)(end + 1 - received->str);
    return line;
}

static bool ends_within(struct link *link, double ns)
{
    for (double end_ns = clock_now_ns() + ns; !process_has_ended(link->pid);) {
        if (clock_now_ns() > end_ns)
            return false;
        g_string_truncate(link->received, link->consumed = 0);
        pump(link, 1);
    }
    return true;
}

/* SIGTERM comes first, so that ssh and qemu put the terminal back. Returns the wait status. */
static int end_command(struct link *link, double patience_ns)
{
    close_fd(&link->out);
    if (!ends_within(link, patience_ns)) {
        kill(link->pid, SIGTERM);
        if (!ends_within(link, GRACE_NS))
            kill(link->pid, SIGKILL);
    }
    int status = process_wait(link->pid);
    link->pid = 0;
    close_fd(&link->in);
    descendants_kill();
    return status;
}

static void hang_up(void *data)
{
    struct link *link = data;
    if (!link->pid)
        return;
    /* A console has no end of file. There, Ctrl-C reaches a worker that is stuck in a call. */
    if (link->was_greeted) {
        g_string_assign(link->unsent, link->is_awaited ? "\003\n" : "\n");
        g_autofree char *bye = packet_encode(PACKET_COMMAND, ++link->number, "bye");
        g_string_append(link->unsent, bye);
        pump(link, 0);
    }
    end_command(link, link->was_greeted ? GRACE_NS : 0);
}

/* How the command ended, now that its output has. The caller frees it. */
static char *describe_end(struct link *link)
{
    keep_other_line(link, link->received->str);
    if (!ends_within(link, GRACE_NS))
        return g_strdup_printf("%s closed its standard output", link->name);
    g_autofree char *how = process_describe_status(end_command(link, 0));
    return g_strdup_printf("%s %s", link->name, how);
}

/* A limit that starts anew after Ctrl-Z. */
struct deadline {
    double seconds, since_ns;
    unsigned stops;
};

static struct deadline deadline_in(double seconds)
{
    return (struct deadline){seconds, clock_now_ns(), cleanup_stops_seen()};
}

/* The next line; or NULL, with *end set if the command has ended, and not if the time ran out. */
static char *receive(struct link *link, struct deadline *deadline, char **end)
{
    for (;;) {
        char *line = take_line(link);
        if (line)
            return line;
        if (deadline->stops != cleanup_stops_seen())
            *deadline = deadline_in(deadline->seconds);
        bool is_late = clock_now_ns() - deadline->since_ns > deadline->seconds * NS_PER_SECOND;
        /* Its children may keep the pipe open. */
        bool has_ended = link->in < 0 || process_has_ended(link->pid);
        bool has_read = !is_late && pump(link, has_ended ? 0 : TICK_MS);
        cleanup_if_interrupted();
        if (has_ended && !has_read)
            *end = describe_end(link);
        if (*end || is_late)
            return NULL;
    }
}

static char *joined_other_lines(const struct link *link)
{
    GString *text = g_string_new(NULL);
    for (const GList *line = link->other_lines.head; line; line = line->next)
        g_string_append_printf(text, "\n%s", (const char *)line->data);
    return g_string_free(text, text->len == 0);
}

/* The protocol's version, or -1. A prompt may stand before it, and a terminal may expand tabs. */
static long version_greeted(const char *line)
{
    g_autoptr(GRegex) hello =
        strstr(line, "hello")
            ? g_regex_new("hello(?|\\t(\\d+)\\t| +(\\d+) +0 *$)", G_REGEX_RAW, 0, NULL)
            : NULL;
    g_autoptr(GMatchInfo) match = NULL;
    if (!hello || !g_regex_match(hello, line, 0, &match))
        return -1;
    g_autofree char *digits = g_match_info_fetch(match, 1);
    return strtol(digits, NULL, 10);
}

/* Nothing is sent before it: a key would stop a boot loader's countdown. */
static bool await_greeting(struct link *link, double timeout, GError **error)
{
    struct deadline deadline = deadline_in(START_TIMEOUTS * timeout);
    g_autofree char *end = NULL;
    for (char *line; (line = receive(link, &deadline, &end));) {
        long version = version_greeted(line);
        link->was_greeted = version == PROTOCOL_VERSION;
        if (version >= 0)
            return link->was_greeted ||
                   fail(
                       error, EXIT_FAULT,
                       "the remote worker speaks version %ld of the protocol, and this callcost "
                       "version %d; build the worker from the source of callcost " CALLCOST_VERSION,
                       version, PROTOCOL_VERSION);
        keep_other_line(link, line);
    }
    if (!end)
        keep_other_line(link, link->received->str);
    g_autofree char *cause =
        end ? g_strdup_printf("%s before any `callcost-worker --stdio` answered", end)
            : g_strdup_printf("timed out: no `callcost-worker --stdio` answered in %g s, which is "
                              "%d times --timeout; raise that if the far end is slow to boot",
                              deadline.seconds, START_TIMEOUTS);
    g_autofree char *output = joined_other_lines(link);
    return fail(error, EXIT_FAULT, "%s%s%s", cause, output ? ". Its last output:" : "",
                output ? output : "");
}

static void before_exec(void *unused)
{
    (void)unused;
    descendants_bind_to_parent();
    cleanup_restore_signals();
}

struct link *link_open(char **argv, double timeout, GError **error)
{
    struct link *link = g_new(struct link, 1);
    *link = (struct link){.name = g_path_get_basename(argv[0]),
                          .unsent = g_string_new(NULL),
                          .received = g_string_new(NULL)};
    descendants_adopt();
    cleanup_add(hang_up, link);
    g_autoptr(GError) problem = NULL;
    if (!g_spawn_async_with_pipes(NULL, argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
                                  before_exec, NULL, &link->pid, &link->out, &link->in, NULL,
                                  &problem)) {
        const char *why = strrchr(problem->message, '(');
        fail(error, EXIT_USAGE, "can't start %s %s", argv[0], why ? why : problem->message);
    } else {
        fcntl(link->out, F_SETFL, O_NONBLOCK);
        if (await_greeting(link, timeout, error)) {
            g_queue_clear_full(&link->other_lines, g_free); /* a banner explains no later loss */
            return link;
        }
    }
    link_close(link);
    return NULL;
}

/* Takes over `loss`. */
static char *lose(struct link *link, char *loss, GError **error)
{
    link->loss = loss;
    fail(error, EXIT_FAULT, "%s", loss);
    return NULL;
}

static void send_packet(struct link *link, const char *command)
{
    g_autofree char *packet = packet_encode(PACKET_COMMAND, ++link->number, command);
    g_string_append(link->unsent, packet);
}

char *link_ask(struct link *link, const char *command, double timeout, GError **error)
{
    if (link->loss) {
        fail(error, EXIT_FAULT, "one remote process serves all probes, and it was lost: %s",
             link->loss);
        return NULL;
    }
    link->is_awaited = true;
    send_packet(link, command);
    struct deadline deadline = deadline_in(timeout);
    g_autofree char *end = NULL;
    g_autoptr(GString) lines = g_string_new(NULL);
    unsigned tries = 1;
    for (char *line; (line = receive(link, &deadline, &end));) {
        struct packet reply = packet_decode(PACKET_REPLY, line);
        if (reply.state == PACKET_ABSENT)
            keep_other_line(link, line);
        if (reply.state == PACKET_WHOLE && reply.number == PACKET_UNASKED &&
            g_str_has_prefix(reply.text, "error\t")) {
            link->is_awaited = false;
            char *loss = g_strconcat("the remote worker ", reply_parse(reply.text).fields[0], NULL);
            return lose(link, g_strchomp(loss), error);
        }
        if (reply.number != link->number && reply.last_number != link->number)
            continue;
        if (reply.state == PACKET_WHOLE && !g_str_equal(reply.text, "again")) {
            g_string_append(lines, reply.text);
            link->is_awaited = g_str_has_prefix(reply.text, "inside\t");
            if (!link->is_awaited)
                return g_strdup(lines->str);
            g_string_append_c(lines, '\n');
            continue;
        }
        g_string_truncate(lines, 0);
        if (++tries > MOST_TRIES)
            return lose(
                link,
                g_strdup_printf("the line to the remote worker damaged %d messages in a row",
                                MOST_TRIES),
                error);
        send_packet(link, command);
        deadline = deadline_in(timeout);
    }
    return lose(
        link,
        end ? g_strconcat("the line to the remote worker ended: ", end, NULL)
            : g_strdup_printf("the remote worker was silent for %g s and timed out (see --timeout)",
                              timeout),
        error);
}

char *link_last_output(const struct link *link)
{
    return link->loss ? joined_other_lines(link) : NULL;
}

void link_close(struct link *link)
{
    if (!link)
        return;
    hang_up(link);
    cleanup_remove(hang_up, link);
    g_queue_clear_full(&link->other_lines, g_free);
    g_string_free(link->unsent, TRUE);
    g_string_free(link->received, TRUE);
    g_free(link->name);
    g_free(link->loss);
    g_free(link);
}
