#include "trace/refusal.h"

#ifdef CALLCOST_LINUX

#include "base/procfs.h"
#include "trace/thread.h"

#include <errno.h>
#include <pwd.h>
#include <unistd.h>

static bool fail_as_gone(pid_t pid, GError **error)
{
    return fail(error, EXIT_USAGE,
                "there is no running process %d. Look its id up with pgrep or ps; for one in a "
                "container, use the id that it has where callcost runs",
                (int)pid);
}

bool refusal_check_process(pid_t pid, GError **error)
{
    if (!procfs_is_ours())
        return fail(error, EXIT_FAULT,
                    "can't join process %d without a /proc of this pid namespace: mount one",
                    (int)pid);
    return thread_read_status(pid).process != 0 || fail_as_gone(pid, error);
}

static int yama_scope(void)
{
    g_autofree char *text = NULL;
    g_file_get_contents("/proc/sys/kernel/yama/ptrace_scope", &text, NULL, NULL);
    return text ? (int)g_ascii_strtoll(text, NULL, 10) : 0;
}

static char *reason_and_remedy(const struct thread_status *status, int cause)
{
    enum { YAMA_DESCENDANTS = 1, YAMA_ROOT, YAMA_NOBODY };
    const char *as_root = "run callcost as root, in a container with --cap-add SYS_PTRACE";
    if (status->tracer) {
        const char *program = thread_program(status->tracer);
        return g_strdup_printf("it is already traced by %s (pid %d), and a process has only one "
                               "tracer. End that first, or wait for it",
                               program ? program : "another program",
                               (int)thread_read_status(status->tracer).process);
    }
    int scope = yama_scope();
    if (scope >= YAMA_NOBODY)
        return g_strdup("Yama forbids all tracing (kernel.yama.ptrace_scope is 3). Boot with a "
                        "lower setting");
    if (status->user != getuid()) {
        const struct passwd *owner = getpwuid(status->user);
        g_autofree char *number = g_strdup_printf("%u", (unsigned)status->user);
        return g_strdup_printf("it belongs to another user, %s. Become that user, or %s",
                               owner ? owner->pw_name : number, as_root);
    }
    if (scope > 0)
        return g_strdup_printf(
            "Yama guards it (kernel.yama.ptrace_scope is %d). %s, or allow it with "
            "sudo sysctl kernel.yama.ptrace_scope=0, or %s",
            scope, scope == YAMA_ROOT ? "Use sudo" : "Start it under callcost, with -- COMMAND",
            as_root);
    return g_strdup_printf("ptrace was refused (%s), as it is for the kernel's threads, for a "
                           "process that has changed its user or has more privileges, and in a "
                           "sandbox. Start it under callcost, with -- COMMAND, or %s",
                           g_strerror(cause), as_root);
}

bool refusal_explain(pid_t pid, pid_t thread, int cause, GError **error)
{
    struct thread_status status = thread_read_status(thread);
    if (cause == ESRCH || !status.process)
        return fail_as_gone(pid, error);
    g_autofree char *why = reason_and_remedy(&status, cause);
    return fail(error, EXIT_FAULT, "can't join process %d: %s", (int)pid, why);
}

#endif
