#include "measure/channel/protection.h"

#ifdef CALLCOST_LINUX

#include "base/procfs.h"
#include "machine/sysfile.h"
#include "trace/thread.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static unsigned long control_of(enum protection protection)
{
    return protection == PROTECTION_SSBD ? PR_SPEC_STORE_BYPASS : PR_SPEC_INDIRECT_BRANCH;
}

static int speculation_state(enum protection protection)
{
    return prctl(PR_GET_SPECULATION_CTRL, control_of(protection), 0UL, 0UL, 0UL);
}

const char *protection_why_not(enum protection protection)
{
    if (protection == UNPROTECTED)
        return NULL;
    if (protection == PROTECTION_SECCOMP)
        return prctl(PR_GET_SECCOMP) < 0 ? "this kernel has no seccomp filters" : NULL;
    int state = speculation_state(protection);
    if (state < 0)
        return "this kernel has no such speculation control for this CPU";
    if (state == PR_SPEC_NOT_AFFECTED)
        return "the kernel takes this CPU to be unaffected, and has no such control for it";
    if (state & (PR_SPEC_DISABLE | PR_SPEC_FORCE_DISABLE))
        return "this mitigation is on already, so the plain row has it too";
    return state & PR_SPEC_PRCTL ? NULL : "the kernel lets no process turn this mitigation on";
}

/* The control stands for two mitigations, and is accepted where either is left to it. */
char *protection_shortfall(enum protection protection)
{
    g_autofree char *modes =
        protection == PROTECTION_STIBP ? sysfile_text(SYS_CPU "/vulnerabilities/spectre_v2") : NULL;
    const char *mode = modes ? strstr(modes, "STIBP: ") : NULL;
    if (!modes || (mode && g_str_has_prefix(mode, "STIBP: conditional")))
        return NULL;
    mode = mode ? mode : "nothing of STIBP";
    return g_strdup_printf("the control is set, but does not switch STIBP here (the kernel says "
                           "%.*s), so this is not the price of STIBP",
                           (int)strcspn(mode, ",;"), mode);
}

static bool take(enum protection protection)
{
    if (protection != PROTECTION_SECCOMP)
        return prctl(PR_SET_SPECULATION_CTRL, control_of(protection), PR_SPEC_DISABLE, 0UL, 0UL) ==
                   0 &&
               speculation_state(protection) & PR_SPEC_DISABLE;
    struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    return prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){1, &allow}) == 0;
}

void protection_take(enum protection protection)
{
    if (protection == UNPROTECTED || take(protection))
        return;
    dprintf(STDERR_FILENO, "the kernel refused the condition (%s)\n", strerror(errno));
    _exit(EXIT_FAULT);
}

static bool lacks_filter(const char *status)
{
    g_autofree char *own_status = sysfile_text("/proc/self/status");
    g_autofree char *own = sysfile_field(own_status, "Seccomp_filters");
    g_autofree char *filters = sysfile_field(status, "Seccomp_filters"); /* since Linux 5.9 */
    g_autofree char *mode = sysfile_field(status, "Seccomp");
    return own && filters ? strtol(filters, NULL, 10) <= strtol(own, NULL, 10)
                          : mode && strtol(mode, NULL, 10) != SECCOMP_MODE_FILTER;
}

bool protection_is_missing(enum protection protection, pid_t pid, pid_t thread)
{
    if (protection == UNPROTECTED || !procfs_is_ours())
        return false;
    g_autofree char *status = sysfile_text("/proc/%d/task/%d/status", pid, thread);
    if (protection == PROTECTION_SECCOMP)
        return lacks_filter(status);
    bool is_ssbd = protection == PROTECTION_SSBD;
    g_autofree char *state =
        sysfile_field(status, is_ssbd ? "Speculation_Store_Bypass" : "SpeculationIndirectBranch");
    return state && !strstr(state, is_ssbd ? "mitigated" : "disabled");
}

#else

const char *protection_why_not(enum protection protection)
{
    return protection == UNPROTECTED ? NULL : "this condition needs Linux";
}

char *protection_shortfall(enum protection protection)
{
    (void)protection;
    return NULL;
}

void protection_take(enum protection protection)
{
    (void)protection;
}

bool protection_is_missing(enum protection protection, pid_t pid, pid_t thread)
{
    (void)pid, (void)thread;
    return protection != UNPROTECTED;
}

#endif
