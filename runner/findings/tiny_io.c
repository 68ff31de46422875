/* Small reads or writes in a row, which a buffer would have joined. */
#include "findings/kind.h"

enum { TINY_BYTES = 128, BUFFER_BYTES = 4096, MOST_CALLS_BETWEEN = 3 };

/* Small transfers in a row on one descriptor. */
struct stream {
    const struct file *file;
    int fd;
    uint64_t at_call;
    bool writes;
    int64_t buffered;
    unsigned flushes; /* of its file */
};

struct streams {
    struct stream of[4];
};

struct writing {
    bool is_known, is_through;
};

static bool is_pipe(const struct file *file)
{
    return g_str_equal(file->path, "pipe");
}

/* A person at a terminal, a device, or a socket's other end waits for each piece. */
static bool can_be_buffered(const struct file *file)
{
    return is_pipe(file) ||
           (*file->path == '/' && !file->is_stream && !g_str_has_prefix(file->path, "/proc/") &&
            !g_str_has_prefix(file->path, "/sys/"));
}

static bool is_plain_transfer(const struct seen *seen, bool writes)
{
    unsigned traits = seen->row->traits;
    return seen->file && !(traits & SYSCALL_AT_OFFSET) &&
           (writes ? seen->row->kind == SYSCALL_WRITES
                   : seen->row->kind == SYSCALL_READS && !(traits & SYSCALL_VECTORED));
}

/* Ends the streams that this call could be a reason for: those of its file, and those of pipes when
 * it may be the other half of a conversation. */
static void end_streams(struct streams *streams, const struct seen *seen, const struct stream *but)
{
    enum syscall_kind kind = seen->row->kind;
    bool waits = kind == SYSCALL_SYNCS || seen->takes_lock || sysent_waits(seen->row);
    bool may_talk = (!seen->file || *seen->file->path != '/') && kind != SYSCALL_CONSTANT &&
                    kind != SYSCALL_CLOCK;
    for (size_t i = 0; i < G_N_ELEMENTS(streams->of); i++) {
        struct stream *stream = &streams->of[i];
        if (!stream->file || stream == but)
            continue;
        bool is_about_it = stream->file == seen->file || (is_pipe(stream->file) && may_talk);
        if (waits || (is_about_it && !is_plain_transfer(seen, stream->writes)))
            stream->file = NULL;
    }
}

static bool writes_through(const struct seen *seen)
{
    struct writing *writing = STATE(seen, OF_DESCRIPTOR, struct writing);
    if (!writing->is_known)
        *writing = (struct writing){true, inspect_writes_through(seen->result, seen->fd)};
    return writing->is_through;
}

static void see_transfer(struct streams *streams, const struct seen *seen, bool writes)
{
    const struct event *result = seen->result;
    struct stream now = {seen->file, seen->fd,       seen->number,
                         writes,     result->result, seen->file->flushes};
    struct stream *stream = &streams->of[0];
    for (size_t i = 0; i < G_N_ELEMENTS(streams->of); i++) {
        struct stream *each = &streams->of[i];
        if (each->file == now.file && each->fd == now.fd) {
            stream = each;
            break;
        }
        stream = each->at_call < stream->at_call ? each : stream;
    }
    end_streams(streams, seen, stream);
    bool is_tiny = result->result > 0 && can_be_buffered(seen->file) &&
                   (writes ? (uint64_t)result->result : result->arguments[2]) <= TINY_BYTES;
    if (is_tiny && stream->file == now.file && stream->fd == now.fd && stream->writes == writes &&
        stream->flushes == now.flushes && now.at_call - stream->at_call <= MOST_CALLS_BETWEEN + 1 &&
        stream->buffered + now.buffered <= BUFFER_BYTES && !(writes && writes_through(seen))) {
        /* A wait for a pipe's other end would still be there. */
        add_clue(seen, seen->site, seen->file,
                 (struct saving){.times = 1, .calls = 1, .kernel_ns = seen->cost.kernel_ns});
        now.buffered += stream->buffered;
    }
    now.file = is_tiny ? now.file : NULL;
    *stream = now;
}

static void see(const struct seen *seen)
{
    struct streams *streams = STATE(seen, OF_THREAD, struct streams);
    enum syscall_kind kind = seen->row->kind;
    bool writes = is_plain_transfer(seen, true);
    if (writes || is_plain_transfer(seen, false))
        see_transfer(streams, seen, writes);
    else
        end_streams(streams, seen, NULL);
    /* A pool may do these on any of its threads. */
    if (seen->file && *seen->file->path == '/' && (kind == SYSCALL_SYNCS || kind == SYSCALL_CLOSES))
        seen->file->flushes++;
}

static bool reads(const struct evidence *evidence)
{
    return g_str_has_prefix(evidence->syscall, "read");
}

static char *describe(const struct evidence *evidence)
{
    return g_strdup_printf("%s %s in %s pieces, %s of %d bytes or fewer%s",
                           reads(evidence) ? "reads" : "writes", evidence->path,
                           figure_whole(evidence->made).text,
                           evidence->of_path.times > evidence->made / 2 ? "mostly" : "some",
                           TINY_BYTES, evidence->others);
}

static const char *remedy(const struct evidence *evidence)
{
    if (evidence->maker != MADE_BY_USER)
        return NULL;
    return reads(evidence) ? "read through a buffer, unless another process is to read the rest"
                           : "use a buffer, and flush it where someone waits for the data or a "
                             "crash must not lose it";
}

const struct kind tiny_io_kind = {.code = "tiny-io",
                                  .least_times = 50,
                                  .by_syscall = true,
                                  .can_overlap = true,
                                  .see = see,
                                  .describe = describe,
                                  .remedy = remedy};
