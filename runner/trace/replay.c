#include "trace/replay.h"

#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIECE_BYTES = 64 << 10, MOST_GIB = 1 };
enum { FIRST_PAUSE_US = 20, LONGEST_PAUSE_US = 10000 };

enum input_kind { INPUT_FILE, INPUT_TERMINAL, INPUT_PIPE, INPUT_SOCKET };

struct replay {
    enum input_kind kind;
    off_t start; /* of a file */

    /* Of a pipe or a socket. */
    int record;
    off_t recorded;
    bool has_ended;
    char *why_lost; /* the record lacks some of what a run has read; or NULL */
    int peeked[2];  /* a pipe that a pipe is looked at through */
    char piece[PIECE_BYTES];

    /* While a command runs. */
    int to_run[2];
    int over[2]; /* hangs up when the run is over */
    GThread *feeder;
};

static bool is_stream_socket(int fd)
{
    int type = 0, listens = 0;
    getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
    getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listens, &(socklen_t){sizeof listens});
    return type == SOCK_STREAM && !listens;
}

static bool prepare(struct replay *replay, GError **error)
{
    struct stat about = {0};
    fstat(STDIN_FILENO, &about);
    if (isatty(STDIN_FILENO)) {
        replay->kind = INPUT_TERMINAL;
        return true;
    }
    if (S_ISFIFO(about.st_mode) || is_stream_socket(STDIN_FILENO)) {
        replay->kind = S_ISFIFO(about.st_mode) ? INPUT_PIPE : INPUT_SOCKET;
        replay->record = process_scratch_file("input", error);
        return replay->record >= 0 && process_pipe(replay->peeked, error);
    }
    replay->kind = INPUT_FILE;
    replay->start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    return replay->start >= 0 ||
           fail(error, EXIT_USAGE,
                "the command would run several times, but its standard input is a socket or a "
                "device that can't be read again; give it a file, a pipe or < /dev/null");
}

struct replay *replay_new(GError **error)
{
    struct replay *replay = g_new(struct replay, 1);
    *replay =
        (struct replay){.record = -1, .peeked = {-1, -1}, .to_run = {-1, -1}, .over = {-1, -1}};
    if (!prepare(replay, error))
        g_clear_pointer(&replay, replay_free);
    return replay;
}

void replay_free(struct replay *replay)
{
    if (!replay)
        return;
    close_fd(&replay->record);
    close_fd(&replay->peeked[0]);
    close_fd(&replay->peeked[1]);
    g_free(replay->why_lost);
    g_free(replay);
}

/* Whether the descriptor got ready before the run was over. */
static bool await(const struct replay *replay, int fd, short events)
{
    struct pollfd ready[] = {{fd, events, 0}, {replay->over[0], POLLIN, 0}};
    while (poll(ready, G_N_ELEMENTS(ready), -1) < 0 && errno == EINTR)
        continue;
    return !ready[1].revents;
}

static bool is_readable(int fd)
{
    return poll(&(struct pollfd){fd, POLLIN, 0}, 1, 0) > 0;
}

/* Returns how much of the piece went into the run's pipe: all, unless the run is over. */
static size_t hand_over(struct replay *replay, size_t size)
{
    size_t handed = 0;
    while (handed < size && await(replay, replay->to_run[1], POLLOUT)) {
        ssize_t written = write(replay->to_run[1], replay->piece + handed, size - handed);
        handed += (size_t)MAX(written, 0);
    }
    return handed;
}

static void lose(struct replay *replay, const char *why)
{
    if (!replay->why_lost)
        replay->why_lost = g_strdup(why);
}

static bool feed_recorded(struct replay *replay)
{
    for (off_t at = 0; at < replay->recorded;) {
        ssize_t size = pread(replay->record, replay->piece, PIECE_BYTES, at);
        if (size <= 0)
            lose(replay, "its temporary file can't be read");
        if (size <= 0 || hand_over(replay, (size_t)size) < (size_t)size)
            return false;
        at += size;
    }
    return true;
}

/* Copies what has come into `piece`, and leaves it there for whoever reads the input next. */
static ssize_t peek(struct replay *replay)
{
#ifdef CALLCOST_LINUX
    if (replay->kind == INPUT_PIPE) {
        ssize_t size = tee(STDIN_FILENO, replay->peeked[1], PIECE_BYTES, SPLICE_F_NONBLOCK);
        return size > 0 ? read(replay->peeked[0], replay->piece, (size_t)size) : size;
    }
#endif
    return recv(STDIN_FILENO, replay->piece, PIECE_BYTES, MSG_PEEK | MSG_DONTWAIT);
}

/* What the run has left in its pipe, once that is nothing or the run is over. The kernel has no
 * event for a pipe that becomes empty. */
static size_t await_unread(const struct replay *replay)
{
    for (gulong pause_us = FIRST_PAUSE_US;; pause_us = MIN(2 * pause_us, LONGEST_PAUSE_US)) {
        bool is_over = is_readable(replay->over[0]);
        int unread = 0;
        ioctl(replay->to_run[0], FIONREAD, &unread);
        if (unread == 0 || is_over)
            return (size_t)unread;
        g_usleep(pause_us);
    }
}

static void record(struct replay *replay, size_t size)
{
    if (replay->recorded + (off_t)size > (off_t)MOST_GIB << 30) {
        g_autofree char *why = g_strdup_printf("it is longer than %d GiB", MOST_GIB);
        lose(replay, why);
    }
    for (size_t kept = 0; !replay->why_lost && kept < size;) {
        ssize_t written = write(replay->record, replay->piece + kept, size - kept);
        if (written < 0) {
            g_autofree char *why =
                g_strconcat("its temporary file can't be written: ", g_strerror(errno), NULL);
            lose(replay, why);
            return;
        }
        kept += (size_t)written;
        replay->recorded += written;
    }
}

static void consume(struct replay *replay, size_t size)
{
    while (size > 0 && is_readable(STDIN_FILENO)) {
        ssize_t taken = read(STDIN_FILENO, replay->piece, size);
        if (taken <= 0)
            return;
        size -= (size_t)taken;
    }
}

/* Only what the run has read is taken from the real input. So the rest stays for the next command
 * of a script, and an endless input is harmless. */
static void feed_fresh(struct replay *replay)
{
    while (!replay->has_ended && await(replay, STDIN_FILENO, POLLIN)) {
        ssize_t size = peek(replay);
        replay->has_ended = size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR);
        if (size <= 0)
            continue;
        size_t handed = hand_over(replay, (size_t)size), unread = await_unread(replay);
        size_t used = handed - MIN(unread, handed);
        record(replay, used);
        consume(replay, used);
    }
}

static void *feed(void *data)
{
    struct replay *replay = data;
    if (feed_recorded(replay))
        feed_fresh(replay);
    close_fd(&replay->to_run[1]);
    return NULL;
}

int replay_begin(struct replay *replay, GError **error)
{
    if (replay->kind == INPUT_FILE) {
        lseek(STDIN_FILENO, replay->start, SEEK_SET);
        return STDIN_FILENO;
    }
    if (replay->kind == INPUT_TERMINAL) {
        replay->to_run[0] = open("/dev/null", O_RDONLY | O_CLOEXEC);
        if (replay->to_run[0] < 0)
            fail(error, EXIT_FAULT, "can't open /dev/null: %s", g_strerror(errno));
        return replay->to_run[0];
    }
    if (replay->why_lost) {
        fail(error, EXIT_FAULT,
             "standard input can't be given to another run, since %s; put it in a file",
             replay->why_lost);
        return -1;
    }
    if (!process_pipe(replay->to_run, error) || !process_pipe(replay->over, error))
        return -1;
    fcntl(replay->to_run[1], F_SETFL, O_NONBLOCK);
    replay->feeder = g_thread_try_new("input", feed, replay, NULL);
    if (!replay->feeder)
        fail(error, EXIT_FAULT, "can't start a thread to pass standard input on");
    return replay->feeder ? replay->to_run[0] : -1;
}

void replay_end(struct replay *replay)
{
    close_fd(&replay->over[1]);
    g_clear_pointer(&replay->feeder, g_thread_join);
    close_fd(&replay->over[0]);
    close_fd(&replay->to_run[0]);
    close_fd(&replay->to_run[1]);
}
