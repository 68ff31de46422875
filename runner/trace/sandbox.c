#include "trace/sandbox.h"

#include "base/process.h"

#ifdef CALLCOST_LINUX

#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

bool sandbox_kills_for(long number, long first_argument)
{
    if (prctl(PR_GET_SECCOMP) <= 0)
        return false;
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        syscall(number, first_argument, 0L, 0L, 0L, 0L);
        _exit(0);
    }
    int status = process_wait(child);
    return WIFSIGNALED(status) && WTERMSIG(status) == SIGSYS;
}

#endif
