#include "stack/stopped.h"

#ifdef CALLCOST_LINUX

#include <elf.h>
#include <glib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

enum { SMALLEST_PAGE = 4096 };

bool stopped_begin(struct stopped *stopped, pid_t thread)
{
    stopped->thread = thread;
    stopped->copied_from = stopped->copied = 0;
#if defined __x86_64__ || defined __aarch64__
    struct user_regs_struct r;
    struct iovec set = {&r, sizeof r};
    if (ptrace(PTRACE_GETREGSET, thread, (long)NT_PRSTATUS, &set) != 0 || set.iov_len != sizeof r)
        return false;
#ifdef __x86_64__
    const uint64_t in_order[REGISTERS] = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp,
                                          r.r8,  r.r9,  r.r10, r.r11, r.r12, r.r13, r.r14, r.r15};
    memcpy(stopped->registers, in_order, sizeof in_order);
    stopped->pc = r.rip;
#else
    memcpy(stopped->registers, r.regs, sizeof r.regs);
    stopped->registers[STACK_POINTER] = r.sp;
    stopped->pc = r.pc;
#endif
    return true;
#else
    return false;
#endif
}

/* Page by page, because a part that touches an unmapped page is not read at all. */
static void copy_from(struct stopped *stopped, uint64_t start)
{
    uint64_t first = SMALLEST_PAGE - start % SMALLEST_PAGE;
    struct iovec here = {stopped->copy, first + SMALLEST_PAGE};
    struct iovec there[] = {{GSIZE_TO_POINTER(start), first},
                            {GSIZE_TO_POINTER(start + first), SMALLEST_PAGE}};
    ssize_t got = process_vm_readv(stopped->thread, &here, 1, there, G_N_ELEMENTS(there), 0);
    stopped->copied_from = start;
    stopped->copied = (uint64_t)MAX(got, 0);
}

static bool holds(const struct stopped *stopped, uint64_t address)
{
    return stopped->copied >= sizeof address &&
           address - stopped->copied_from <= stopped->copied - sizeof address;
}

bool stopped_read(struct stopped *stopped, uint64_t address, uint64_t *word)
{
    enum { SAVED_BELOW = 128 }; /* a frame's other registers lie just before its return address */
    if (!holds(stopped, address))
        copy_from(stopped, address - MIN(address % SMALLEST_PAGE, SAVED_BELOW));
    if (!holds(stopped, address))
        return false;
    memcpy(word, stopped->copy + (address - stopped->copied_from), sizeof *word);
    return true;
}

#endif
