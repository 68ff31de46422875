#include "measure/side_effects.h"

#include "trace/thread.h"

#include <string.h>

enum { UNTRACED_CHILD = 0x800000 }; /* CLONE_UNTRACED */

static void warn(GPtrArray *warnings, const char *code, const struct event *event, const char *what,
                 const char *remedy)
{
    if (warnings_find(warnings, code))
        return;
    const char *program = thread_program(event->thread);
    g_autofree char *message = g_strjoin(" ", program ? program : "a program", what, NULL);
    warnings_add(warnings, code, message, remedy);
}

void side_effects_look(const struct event *event, GPtrArray *warnings)
{
    if (event->kind == EVENT_EXEC && thread_missed_privileges(event->thread))
        warn(warnings, "setuid", event,
             "is setuid, setgid or has capabilities, and ran without them because it was traced",
             "trace it as root, as in sudo callcost trace -- COMMAND");
    else if (event->kind == EVENT_ENTRY && strcmp(event->name, "clone") == 0 &&
             event->arguments[0] & UNTRACED_CHILD)
        warn(warnings, "leak-sanitizer", event,
             "started a task that can't be traced, as LeakSanitizer does, which fails under a "
             "tracer",
             "turn it off for this run, with --env LSAN_OPTIONS=detect_leaks=0");
    else if (event->kind == EVENT_RESULT && strcmp(event->name, "ptrace") == 0 &&
             g_strcmp0(event->failure, "EPERM") == 0)
        warn(warnings, "debugger", event, "was refused ptrace, since a process has only one tracer",
             "trace the program itself, without the debugger or strace");
    else if (event->kind == EVENT_ENTRY && strcmp(event->name, "io_uring_enter") == 0)
        warn(warnings, "io-uring", event,
             "uses io_uring, whose operations are not system calls, and are not counted",
             "to see its files, turn that off if it can be; in Node, with --env UV_USE_IO_URING=0");
}

void side_effects_of_survivors(GPtrArray *warnings)
{
    warnings_add(warnings, "outlived",
                 "a process that the command started is still running, and is no longer counted",
                 "to count all of it, have the command wait for it, or keep a daemon in the "
                 "foreground");
}
