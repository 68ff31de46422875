#include "trace/time_left.h"

#ifdef CALLCOST_LINUX

#include "trace/remainder.h"
#include "trace/syscall.h"

void time_left_keep(struct time_left *left, pid_t thread, const struct syscall_entry *call)
{
    const char *name = syscall_name(call->arch, call->number);
    if (g_str_equal(name, "restart_syscall"))
        return;
    left->was_written = false;
    left->address = g_str_equal(name, "nanosleep")              ? call->arguments[1]
                    : g_str_has_prefix(name, "clock_nanosleep") ? call->arguments[3]
                                                                : 0;
    if (!left->address)
        return;
    bool is_wide = tracee_word_size(call) == 8 || g_str_has_suffix(name, "time64");
    left->before.count = is_wide ? 2 : 1;
    if (!tracee_peek(thread, left->address, &left->before))
        left->address = 0;
}

void time_left_restore(struct time_left *left, pid_t thread, int64_t result)
{
    if (left->address && left->was_written && result == 0)
        tracee_poke(thread, left->address, &left->before);
    left->was_written = result_is_restart(result);
}

#endif
