#include "trace/remainder.h"

#ifdef CALLCOST_LINUX

#include "base/clock.h"
#include "trace/call_form.h"
#include "trace/tracee.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/audit.h>
#include <math.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { RING_WAITS = 1 << 0, RING_HAS_TIMEOUT = 1 << 3, RING_TIMEOUT_IS_DATE = 1 << 5 };

struct buffer {
    uint64_t address, size;
};

bool result_is_restart(int64_t result)
{
    enum { ERESTARTSYS = 512, ERESTART_RESTARTBLOCK = 516 };
    return result <= -ERESTARTSYS && result >= -ERESTART_RESTARTBLOCK;
}

static bool is_interruption(int64_t result)
{
    return result == -EINTR || result_is_restart(result);
}

bool remainder_is_possible(const struct syscall_entry *call, int64_t result)
{
    if (result <= 0 && !is_interruption(result))
        return false;
    const struct call_form *form = call_form_of(call);
    if (!form || result < 0)
        return form || call_is_socketcall(call);
    if (form->shape == RING)
        return call_argument(call, form->flags) & RING_WAITS;
    return form->count ? (uint64_t)result < call_argument(call, form->count)
                       : form->shape == VECTOR || form->shape == MESSAGE;
}

static double read_timespec(pid_t thread, uint64_t address, size_t size)
{
    uint64_t time[2];
    if (!address)
        return INFINITY;
    if (!call_read_words(thread, address, size, time, 2))
        return NAN;
    return (double)time[0] * NS_PER_SECOND + (uint32_t)time[1];
}

static double ring_timeout_ns(pid_t thread, const struct remainder *remainder)
{
    uint64_t extension[3]; /* struct io_uring_getevents_arg */
    if (!(remainder->flags & RING_HAS_TIMEOUT) || remainder->flags & RING_TIMEOUT_IS_DATE)
        return INFINITY;
    if (!call_read_words(thread, call_argument(&remainder->whole, 5), 8, extension, 3))
        return NAN;
    return read_timespec(thread, extension[2], 8);
}

static double timeout_ns(pid_t thread, const struct remainder *remainder)
{
    enum { IPC_SEMTIMEDOP = 4 };
    const struct call_form *form = remainder->form;
    const struct syscall_entry *call = &remainder->whole;
    uint64_t given = call_argument(call, form->timeout);
    if (form->fd)
        return remainder->descriptor.timeout_ns;
    if (form->shape == RING)
        return ring_timeout_ns(thread, remainder);
    if (g_str_equal(form->name, "ipc") && (uint16_t)call_argument(call, 1) != IPC_SEMTIMEDOP)
        return INFINITY;
    if (form->time_form == MILLISECONDS)
        return (int)given < 0 ? INFINITY : (int)given * NS_PER_MS;
    return read_timespec(thread, given, form->time_form == TIMESPEC64 ? 8 : tracee_word_size(call));
}

static int timeout_errno(const struct remainder *remainder)
{
    if (!descriptor_is_socket(&remainder->descriptor))
        return remainder->form->timeout_errno;
    bool connects = remainder->form->shape == CONNECTION && remainder->form->writes;
    return connects && !remainder->descriptor.is_unix ? EINPROGRESS : EAGAIN;
}

/* Returns their bytes in all, or 0 if they can't be filled or sent in parts. */
static uint64_t read_buffers(pid_t thread, struct remainder *remainder)
{
    const struct syscall_entry *call = &remainder->whole;
    uint64_t address = call_argument(call, 2), count = call_argument(call, 3);
    if (remainder->form->shape == BUFFER) {
        g_array_append_vals(remainder->buffers, &(struct buffer){address, count}, 1);
        return count;
    }
    if (remainder->form->shape == MESSAGE) {
        enum { IOV = 2, IOV_COUNT, CONTROL, FLAGS = 6, FIELDS }; /* of struct msghdr */
        uint64_t header[FIELDS];
        /* A later part could bring descriptors, and the size of the room for them is gone. */
        if (!call_read_words(thread, address, tracee_word_size(call), header, FIELDS) ||
            (!remainder->form->writes && remainder->descriptor.is_unix &&
             (header[CONTROL] || header[FLAGS] & MSG_CTRUNC)))
            return 0;
        address = header[IOV];
        count = header[IOV_COUNT];
    }
    uint64_t words[2 * IOV_MAX] = {0}, bytes = 0;
    if (count > IOV_MAX ||
        !call_read_words(thread, address, tracee_word_size(call), words, 2 * count))
        return 0;
    for (size_t i = 0; i < count; i++) {
        g_array_append_vals(remainder->buffers, &(struct buffer){words[2 * i], words[2 * i + 1]},
                            1);
        bytes += words[2 * i + 1];
    }
    return bytes;
}

static uint64_t bytes_awaited(pid_t thread, struct remainder *remainder)
{
    const struct descriptor *descriptor = &remainder->descriptor;
    bool writes = remainder->form->writes;
    /* These mean something else for a part than for the whole. */
    uint64_t unfit = remainder->form->shape == VECTOR
                         ? UINT32_MAX
                         : MSG_DONTWAIT | MSG_OOB | MSG_PEEK | MSG_ERRQUEUE | MSG_ZEROCOPY;
    bool waits = descriptor->blocks && (descriptor->kind == DESCRIPTOR_STREAM ||
                                        descriptor->kind == DESCRIPTOR_TERMINAL ||
                                        (descriptor->kind == DESCRIPTOR_PIPE && writes));
    if (remainder->flags & unfit || (!waits && descriptor->kind != DESCRIPTOR_ENDLESS) ||
        (!writes && descriptor->is_at_urgent_mark))
        return 0;
    uint64_t bytes = read_buffers(thread, remainder);
    return writes || !waits || remainder->flags & MSG_WAITALL ? bytes
                                                              : MIN(bytes, descriptor->low_water);
}

/* How much the call does before it returns, when nothing is in its way. 0: whatever is at hand. */
static uint64_t amount_awaited(pid_t thread, struct remainder *remainder)
{
    const struct call_form *form = remainder->form;
    const struct descriptor *descriptor = &remainder->descriptor;
    uint64_t count = call_argument(&remainder->whole, form->count);
    switch (form->shape) {
    case BUFFER:
    case VECTOR:
    case MESSAGE:
        return bytes_awaited(thread, remainder);
    case MESSAGES:
        if (descriptor->kind != DESCRIPTOR_DATAGRAMS || !descriptor->blocks ||
            remainder->flags & (MSG_DONTWAIT | MSG_WAITFORONE) ||
            (!form->writes && call_argument(&remainder->whole, 5)))
            return 0;
        return form->writes ? MIN((uint32_t)count, IOV_MAX) : (uint32_t)count;
    case COPY:
        return descriptor->blocks && descriptor->kind != DESCRIPTOR_PIPE ? count : 0;
    default:
        return count;
    }
}

struct remainder *remainder_new(pid_t process, pid_t thread, const struct syscall_entry *call)
{
    struct syscall_entry whole =
        call_is_socketcall(call) ? call_unpack_socketcall(thread, call) : *call;
    const struct call_form *form = call_form_of(&whole);
    if (!form)
        return NULL;
    struct remainder *remainder = g_new(struct remainder, 1);
    *remainder = (struct remainder){.next = *call,
                                    .form = form,
                                    .whole = whole,
                                    .buffers = g_array_new(FALSE, FALSE, sizeof(struct buffer)),
                                    .flags = (uint32_t)call_argument(&whole, form->flags)};
    struct descriptor *descriptor = &remainder->descriptor;
    if (form->fd)
        *descriptor =
            descriptor_look_up(process, thread, (int)call_argument(&whole, form->fd), form->writes);
    if (g_str_equal(form->name, "splice") && descriptor->kind == DESCRIPTOR_PIPE) {
        *descriptor = descriptor_look_up(process, thread, (int)call_argument(&whole, 1), false);
    } else {
        uint64_t most = INT_MAX & -(uint64_t)sysconf(_SC_PAGESIZE); /* of any one call */
        uint64_t awaited = amount_awaited(thread, remainder);
        remainder->wanted = remainder->asked = MIN(awaited, most);
    }
    remainder->timeout_ns = timeout_ns(thread, remainder);
    remainder->timeout_renews =
        form->shape == MESSAGES || form->shape == COPY || (form->writes && descriptor->is_unix);
    remainder->timeout_result = -timeout_errno(remainder);
    return remainder;
}

void remainder_free(struct remainder *remainder)
{
    g_array_unref(remainder->buffers);
    g_free(remainder);
}

void remainder_shorten(struct remainder *remainder, double ns)
{
    if (remainder->form->time_form == MILLISECONDS && ns >= NS_PER_MS)
        remainder->next.arguments[remainder->form->timeout - 1] =
            (uint64_t)ceil(fmax(remainder->timeout_ns - ns, 0) / NS_PER_MS);
}

/* A vector goes on with one buffer at a time, so that no memory of the program is changed. */
static void ask_for_buffer(struct remainder *remainder)
{
    const struct buffer *buffer = (const struct buffer *)remainder->buffers->data;
    uint64_t offset = (uint64_t)remainder->done;
    for (; offset >= buffer->size; buffer++)
        offset -= buffer->size;
    remainder->asked = MIN(remainder->asked, buffer->size - offset);

    const struct call_form *form = remainder->form;
    static const int native[2][2] = {{SYS_read, SYS_write}, {SYS_recvfrom, SYS_sendto}};
    static const int of_i386[2][2] = {{I386_READ, I386_WRITE}, {I386_RECEIVE, I386_SEND}};
    bool has_flags = form->flags && form->shape != VECTOR;
    struct syscall_entry *next = &remainder->next;
    next->number = (next->arch == AUDIT_ARCH_I386 ? of_i386 : native)[has_flags][form->writes];
    next->arguments[1] = buffer->address + offset;
    next->arguments[2] = remainder->asked;
    if (has_flags) {
        next->arguments[3] = form->writes
                                 ? (remainder->flags & ~(uint64_t)MSG_FASTOPEN) | MSG_NOSIGNAL
                                 : remainder->flags;
        next->arguments[4] = next->arguments[5] = 0;
    }
}

static void ask_for_rest(struct remainder *remainder)
{
    enum { EVENT_BYTES = 32, MESSAGE_WORDS = 8 }; /* struct io_event and struct mmsghdr */
    const struct call_form *form = remainder->form;
    uint64_t done = (uint64_t)remainder->done, *arguments = remainder->next.arguments;
    remainder->next = remainder->whole;
    remainder->asked = remainder->wanted - done;
    if (form->count)
        arguments[form->count - 1] = remainder->asked;
    if (remainder->buffers->len > 0) {
        ask_for_buffer(remainder);
    } else if (form->shape == RANDOM) {
        arguments[0] += done;
    } else if (form->shape == MESSAGES) {
        arguments[1] += done * MESSAGE_WORDS * tracee_word_size(&remainder->whole);
    } else if (form->shape == EVENTS) {
        arguments[2] -= done;
        arguments[3] += done * EVENT_BYTES;
    } else if (form->flags) {
        arguments[form->flags - 1] |= SPLICE_F_NONBLOCK; /* an empty pipe ends a splice */
    }
}

/* A ring's result is what was submitted, however its wait ended. To wait once more does no harm,
 * since a completion that is there ends that wait at once. */
static enum progress advance_ring(struct remainder *remainder, int64_t result)
{
    uint64_t *arguments = remainder->next.arguments;
    if (result <= 0 || result != (uint32_t)arguments[1] || (uint32_t)arguments[2] == 0)
        return PROGRESS_FINISHED;
    arguments[1] = 0;
    arguments[2] = 1;
    return PROGRESS_SHORT;
}

enum progress remainder_advance(struct remainder *remainder, int64_t result)
{
    /* Any other file's EINTR is the answer of its driver, which may give it for ever. */
    bool is_answer =
        result == -EINTR && remainder->form->fd &&
        (!descriptor_is_socket(&remainder->descriptor) || isnan(remainder->timeout_ns));
    if (is_interruption(result))
        return is_answer ? PROGRESS_FINISHED : PROGRESS_MORE;
    if (result <= 0 || remainder->form->shape == WAIT || remainder->form->shape == CONNECTION)
        return PROGRESS_FINISHED;
    remainder->done += result;
    if (remainder->form->shape == RING)
        return advance_ring(remainder, result);
    if ((uint64_t)remainder->done >= remainder->wanted)
        return PROGRESS_FINISHED;
    bool is_short = (uint64_t)result < remainder->asked;
    ask_for_rest(remainder);
    return is_short ? PROGRESS_SHORT : PROGRESS_MORE;
}

int64_t remainder_result(const struct remainder *remainder, int64_t last)
{
    if (remainder->done > 0)
        return remainder->done;
    /* A second connect has another word for the timeout. */
    return last == -EALREADY ? remainder->timeout_result : last;
}

#endif
