#include "trace/call_form.h"

#ifdef CALLCOST_LINUX

#include "base/tracee_memory.h"
#include "trace/syscall.h"
#include "trace/tracee.h"

#include <errno.h>
#include <linux/audit.h>
#include <string.h>

static const struct call_form forms[] = {
    {"epoll_wait", WAIT, .timeout = 4, MILLISECONDS},
    {"epoll_pwait", WAIT, .timeout = 4, MILLISECONDS},
    {"epoll_pwait2", WAIT, .timeout = 4, TIMESPEC64},
    {"rt_sigtimedwait", WAIT, .timeout = 3, TIMESPEC, EAGAIN},
    {"rt_sigtimedwait_time64", WAIT, .timeout = 3, TIMESPEC64, EAGAIN},
    {"semop", WAIT, .timeout = 0},
    {"semtimedop", WAIT, .timeout = 4, TIMESPEC, EAGAIN},
    {"semtimedop_time64", WAIT, .timeout = 4, TIMESPEC64, EAGAIN},
    {"ipc", WAIT, .timeout = 6, TIMESPEC, EAGAIN},
    {"accept", CONNECTION, .fd = 1},
    {"accept4", CONNECTION, .fd = 1},
    {"connect", CONNECTION, .fd = 1, .writes = true},
    {"read", BUFFER, .fd = 1, .count = 3},
    {"pread64", BUFFER, .fd = 1, .count = 3},
    {"recvfrom", BUFFER, .fd = 1, .count = 3, .flags = 4},
    {"write", BUFFER, .fd = 1, .writes = true, .count = 3},
    {"sendto", BUFFER, .fd = 1, .writes = true, .count = 3, .flags = 4},
    {"readv", VECTOR, .fd = 1},
    {"preadv", VECTOR, .fd = 1},
    {"preadv2", VECTOR, .fd = 1, .flags = 6},
    {"writev", VECTOR, .fd = 1, .writes = true},
    {"pwritev2", VECTOR, .fd = 1, .writes = true, .flags = 6},
    {"recvmsg", MESSAGE, .fd = 1, .flags = 3},
    {"sendmsg", MESSAGE, .fd = 1, .writes = true, .flags = 3},
    {"recvmmsg", MESSAGES, .fd = 1, .count = 3, .flags = 4},
    {"recvmmsg_time64", MESSAGES, .fd = 1, .count = 3, .flags = 4},
    {"sendmmsg", MESSAGES, .fd = 1, .writes = true, .count = 3, .flags = 4},
    {"getrandom", RANDOM, .count = 2},
    {"sendfile", COPY, .fd = 1, .writes = true, .count = 4},
    {"sendfile64", COPY, .fd = 1, .writes = true, .count = 4},
    {"splice", COPY, .fd = 3, .writes = true, .count = 5, .flags = 6},
    {"copy_file_range", COPY, .fd = 3, .writes = true, .count = 5},
    {"io_getevents", EVENTS, .count = 2, .timeout = 5, TIMESPEC},
    {"io_pgetevents", EVENTS, .count = 2, .timeout = 5, TIMESPEC},
    {"io_pgetevents_time64", EVENTS, .count = 2, .timeout = 5, TIMESPEC64},
    {"io_uring_enter", RING, .flags = 4, .timeout_errno = ETIME},
};

const struct call_form *call_form_of(const struct syscall_entry *call)
{
    static GHashTable *by_name;
    if (!by_name) {
        by_name = g_hash_table_new(g_str_hash, g_str_equal);
        for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
            g_hash_table_insert(by_name, (char *)forms[i].name, (void *)&forms[i]);
    }
    return g_hash_table_lookup(by_name, syscall_name(call->arch, call->number));
}

uint64_t call_argument(const struct syscall_entry *call, int place)
{
    uint64_t value = place ? call->arguments[place - 1] : 0;
    return tracee_word_size(call) == 8 ? value : (uint32_t)value;
}

bool call_read_words(pid_t thread, uint64_t address, size_t size, uint64_t *words, size_t count)
{
    g_autofree char *bytes = g_malloc0(size * count + 1);
    bool is_read =
        tracee_memory_read(thread, address, bytes, size * count) == (ssize_t)(size * count);
    for (size_t i = 0; i < count; i++) {
        words[i] = 0;
        memcpy(&words[i], bytes + i * size, size); /* x86 and Arm are little-endian */
    }
    return is_read;
}

bool call_is_socketcall(const struct syscall_entry *call)
{
    return call->arch == AUDIT_ARCH_I386 && call->number == I386_SOCKETCALL;
}

struct syscall_entry call_unpack_socketcall(pid_t thread, const struct syscall_entry *call)
{
    static const struct {
        int number;
        size_t arguments;
    } direct[] = {[3] = {362, 3},           [5] = {364, 3},        [9] = {I386_SEND, 4},
                  [10] = {I386_RECEIVE, 4}, [11] = {I386_SEND, 6}, [12] = {I386_RECEIVE, 6},
                  [16] = {370, 3},          [17] = {372, 3},       [18] = {364, 4},
                  [19] = {337, 5},          [20] = {345, 4}};
    struct syscall_entry unpacked = {call->arch, -1, {0}};
    uint64_t which = call_argument(call, 1);
    if (which < G_N_ELEMENTS(direct) && direct[which].number &&
        call_read_words(thread, call_argument(call, 2), 4, unpacked.arguments,
                        direct[which].arguments))
        unpacked.number = direct[which].number;
    return unpacked;
}

#endif
