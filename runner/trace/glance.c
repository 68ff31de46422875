#ifdef CALLCOST_LINUX

#include "trace/glance.h"

#include "base/procfs.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum account { STATUS, SCHEDSTAT, SYSCALL };

/* Descriptor 0 is never ours, and so stands for none. */
static int descriptor(struct task *task, enum account account)
{
    static const char *const names[] = {"status", "schedstat", "syscall"};
    int *fd = &task->sampling.accounts[account];
    if (*fd <= 0) {
        char path[64];
        g_snprintf(path, sizeof path, "/proc/%d/task/%d/%s", (int)task->process, (int)task->id,
                   names[account]);
        *fd = open(path, O_RDONLY | O_CLOEXEC);
    }
    return *fd;
}

/* Valid until the next call. A user's list of groups can make it long. */
static const char *read_account(struct task *task, enum account account)
{
    static char *text;
    static size_t size;
    for (bool is_full = !text;; is_full = true) {
        if (is_full)
            text = g_realloc(text, size = MAX(2 * size, 4096));
        ssize_t length = pread(descriptor(task, account), text, size, 0);
        if (length < (ssize_t)size) {
            text[MAX(length, 0)] = '\0';
            return text;
        }
    }
}

struct glance glance_at_status(struct task *task)
{
    const char *text = read_account(task, STATUS);
    return (struct glance){
        *procfs_after(text, "\nState:\t"),
        g_ascii_strtod(procfs_after(text, "\nvoluntary_ctxt_switches:"), NULL),
        g_ascii_strtod(procfs_after(text, "\nnonvoluntary_ctxt_switches:"), NULL),
        g_ascii_strtoull(procfs_after(text, "\nVmLib:"), NULL, 10)};
}

void glance_at_schedule(struct task *task, struct schedule *schedule)
{
    thread_read_schedule(descriptor(task, SCHEDSTAT), schedule);
}

bool glance_at_call(struct task *task, struct tracee_state *state)
{
    const char *text = read_account(task, SYSCALL);
    char *at = NULL;
    *state = (struct tracee_state){.entry.number = (int)g_ascii_strtoll(text, &at, 10)};
    for (size_t i = 0; state->entry.number >= 0 && i < G_N_ELEMENTS(state->entry.arguments); i++)
        state->entry.arguments[i] = g_ascii_strtoull(at, &at, 16);
    state->stack_pointer = g_ascii_strtoull(at, &at, 16);
    state->instruction_pointer = g_ascii_strtoull(at, &at, 16);
    return !g_str_has_prefix(text, "running");
}

void glance_away(struct task *task)
{
    for (size_t i = 0; i < G_N_ELEMENTS(task->sampling.accounts); i++) {
        if (task->sampling.accounts[i] > 0)
            close(task->sampling.accounts[i]);
        task->sampling.accounts[i] = 0;
    }
}

#endif
