#include "count/idle.h"

#include "base/sysent.h"

/* A read or a connect with a timeout is a poll of that socket, and a sleep may be a poll of
 * nothing.
 */
static bool is_event_loop(const struct event *entry, const GPtrArray *paths)
{
    const struct sysent *row = sysent_of(entry->name);
    int count = sysent_argument(row, '#');
    if (count < 0)
        return true;
    if (!paths)
        return (int)entry->arguments[count] > 0;
    bool has_connection = false;
    for (guint i = 0; i < paths->len; i++) {
        if (g_str_has_prefix(paths->pdata[i], LISTENING_SOCKET))
            return true;
        has_connection |= path_is_socket(paths->pdata[i]);
    }
    return paths->len == MOST_POLLED || (paths->len > 0 && !has_connection);
}

/* What comes there is a job, or the output of a process whose own time is in the report. */
static bool is_input(const struct file *file)
{
    return file->is_stream || g_str_equal(file->path, "pipe") ||
           (g_str_has_prefix(file->path, "anon_inode:") &&
            !g_str_has_suffix(file->path, "[timerfd]"));
}

/* pthread_join leaves no frame. It waits for the kernel to clear a word with the thread's id, and
 * so can't use a private futex, as locks within a process do. A shared lock's word is 2 at most. */
static bool joins_thread(const struct event *entry)
{
    enum { OPERATION_AND_PRIVATE = 0xff, WAIT_BITSET = 9 };
    return sysent_argument(sysent_of(entry->name), 'f') == 1 &&
           (entry->arguments[1] & OPERATION_AND_PRIVATE) == WAIT_BITSET &&
           (int)entry->arguments[2] > 2;
}

bool event_timed_out(const struct event *result)
{
    enum syscall_kind kind = sysent_of(result->name)->kind;
    return kind == SYSCALL_POLLS
               ? !result->failure && result->result == 0
               : kind == SYSCALL_FUTEX && !g_strcmp0(result->failure, "ETIMEDOUT");
}

bool call_awaits_work(const struct event *entry, const struct pending_call *call,
                      const GPtrArray *paths)
{
    switch (sysent_of(entry->name)->kind) {
    case SYSCALL_ACCEPTS:
    case SYSCALL_AWAITS_CHILD:
    case SYSCALL_AWAITS_SIGNAL:
        return true;
    case SYSCALL_POLLS:
        return is_event_loop(entry, paths);
    case SYSCALL_READS:
        return call->uses[0] && is_input(call->uses[0]->file);
    case SYSCALL_FUTEX:
        return joins_thread(entry);
    default:
        return false;
    }
}
