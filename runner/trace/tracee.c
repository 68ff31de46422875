#include "trace/tracee.h"

#ifdef CALLCOST_LINUX

#include "trace/syscall.h"
#include "vdso_image.h"

#include <elf.h>
#include <errno.h>
#include <linux/audit.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <unistd.h>

/* After <sys/ptrace.h>, whose names it defines again as macros. */
#include <linux/ptrace.h>

long tracee_request(int request, pid_t thread, uintptr_t address, uintptr_t data)
{
    return syscall(SYS_ptrace, (long)request, (long)thread, address, data);
}

static bool peek(pid_t thread, uint64_t address, unsigned long *word)
{
    return tracee_request(PTRACE_PEEKDATA, thread, address, (uintptr_t)word) == 0;
}

/* For kernels before 5.3 and for gVisor, which lack PTRACE_GET_SYSCALL_INFO. */
static bool read_registers(pid_t thread, bool in_syscall, struct tracee_state *state)
{
#ifdef __x86_64__
    enum { CODE_SEGMENT_32 = 0x23, INT_0X80 = 0x80cd };
    struct user_regs_struct r;
    if (tracee_request(PTRACE_GETREGS, thread, 0, (uintptr_t)&r) != 0)
        return false;
    unsigned long code = 0;
    bool i386 = r.cs == CODE_SEGMENT_32 ||
                (!in_syscall && peek(thread, r.rip - 2, &code) && (code & 0xffff) == INT_0X80);
    const struct syscall_entry entries[] = {
        {AUDIT_ARCH_X86_64, (int)r.orig_rax, {r.rdi, r.rsi, r.rdx, r.r10, r.r8, r.r9}},
        {AUDIT_ARCH_I386, (int)r.orig_rax, {r.rbx, r.rcx, r.rdx, r.rsi, r.rdi, r.rbp}},
    };
    *state = (struct tracee_state){!in_syscall, entries[i386],
                                   i386 ? (int32_t)r.rax : (int64_t)r.rax, r.rip, r.rsp};
    return true;
#else
    (void)thread, (void)in_syscall, (void)state;
    return false;
#endif
}

bool tracee_read_state(pid_t thread, bool in_syscall, struct tracee_state *state)
{
    struct ptrace_syscall_info info = {0};
    if (tracee_request(PTRACE_GET_SYSCALL_INFO, thread, sizeof info, (uintptr_t)&info) <= 0)
        return read_registers(thread, in_syscall, state);
    *state = (struct tracee_state){
        .entering = info.op == PTRACE_SYSCALL_INFO_ENTRY,
        .entry = {.arch = info.arch, .number = (int)info.entry.nr},
        .result = info.exit.rval,
        .instruction_pointer = info.instruction_pointer,
        .stack_pointer = info.stack_pointer,
    };
    memcpy(state->entry.arguments, info.entry.args, sizeof state->entry.arguments);
    return true;
}

size_t tracee_word_size(const struct syscall_entry *call)
{
    return call->arch & __AUDIT_ARCH_64BIT ? 8 : 4;
}

bool tracee_read_return(pid_t thread, struct tracee_state *state)
{
    return read_registers(thread, false, state) && state->entry.number >= 0;
}

bool tracee_read_arrival(pid_t thread, struct tracee_state *state)
{
#ifdef __x86_64__
    /* `syscall` leaves the address that it returns to in rcx. */
    uint64_t rcx = 0;
    return tracee_request(PTRACE_PEEKUSER, thread, offsetof(struct user, regs.rcx),
                          (uintptr_t)&rcx) == 0 &&
           read_registers(thread, false, state) && state->instruction_pointer == rcx;
#else
    (void)thread, (void)state;
    return false;
#endif
}

#if defined __x86_64__

bool tracee_set_call(pid_t thread, const struct syscall_entry *call, uint64_t returns_to,
                     const int64_t *result)
{
    enum { INSTRUCTION_BYTES = 2 }; /* before a 32-bit vDSO's return is an `int $0x80` for this */
    struct user_regs_struct r;
    if (tracee_request(PTRACE_GETREGS, thread, 0, (uintptr_t)&r) != 0)
        return false;
    unsigned long long *places[2][6] = {{&r.rdi, &r.rsi, &r.rdx, &r.r10, &r.r8, &r.r9},
                                        {&r.rbx, &r.rcx, &r.rdx, &r.rsi, &r.rdi, &r.rbp}};
    for (size_t i = 0; i < G_N_ELEMENTS(call->arguments); i++)
        *places[call->arch == AUDIT_ARCH_I386][i] = call->arguments[i];
    r.rax = (uint64_t)(result ? *result : call->number);
    r.rip = result ? returns_to : returns_to - INSTRUCTION_BYTES;
    return tracee_request(PTRACE_SETREGS, thread, 0, (uintptr_t)&r) == 0;
}

#elif defined __aarch64__

enum { INSTRUCTION_BYTES = 4, NUMBER_REGISTER = 8 };

/* A 32-bit program's registers have another size, and so fail. */
static bool transfer_registers(int request, pid_t thread, struct user_regs_struct *registers)
{
    struct iovec place = {registers, sizeof *registers};
    return tracee_request(request, thread, NT_PRSTATUS, (uintptr_t)&place) == 0 &&
           place.iov_len == sizeof *registers;
}

bool tracee_set_call(pid_t thread, const struct syscall_entry *call, uint64_t returns_to,
                     const int64_t *result)
{
    struct user_regs_struct r;
    if (!transfer_registers(PTRACE_GETREGSET, thread, &r))
        return false;
    memcpy(r.regs, call->arguments, sizeof call->arguments);
    r.regs[0] = result ? (uint64_t)*result : call->arguments[0];
    r.regs[NUMBER_REGISTER] = (uint64_t)call->number;
    r.pc = result ? returns_to : returns_to - INSTRUCTION_BYTES;
    return transfer_registers(PTRACE_SETREGSET, thread, &r);
}

#else

bool tracee_set_call(pid_t thread, const struct syscall_entry *call, uint64_t returns_to,
                     const int64_t *result)
{
    (void)thread, (void)call, (void)returns_to, (void)result;
    return false;
}

#endif

bool tracee_has_pending_signal(pid_t thread)
{
    siginfo_t info;
    struct ptrace_peeksiginfo_args own = {.nr = 1};
    struct ptrace_peeksiginfo_args shared = {.flags = PTRACE_PEEKSIGINFO_SHARED, .nr = 1};
    return tracee_request(PTRACE_PEEKSIGINFO, thread, (uintptr_t)&shared, (uintptr_t)&info) > 0 ||
           tracee_request(PTRACE_PEEKSIGINFO, thread, (uintptr_t)&own, (uintptr_t)&info) > 0;
}

bool tracee_is_stopped_by_signal(pid_t thread)
{
    siginfo_t info = {0};
    return tracee_request(PTRACE_GETSIGINFO, thread, 0, (uintptr_t)&info) == 0 &&
           info.si_signo != SIGTRAP;
}

bool tracee_peek(pid_t thread, uint64_t address, struct tracee_words *words)
{
    for (size_t i = 0; i < words->count; i++)
        if (!peek(thread, address + i * sizeof *words->values, &words->values[i]))
            return false;
    return true;
}

void tracee_poke(pid_t thread, uint64_t address, const struct tracee_words *words)
{
    for (size_t i = 0; i < words->count; i++)
        tracee_request(PTRACE_POKEDATA, thread, address + i * sizeof *words->values,
                       words->values[i]);
}

bool tracee_stepped_twice(pid_t thread, uint64_t from, const struct tracee_state *now)
{
#ifdef __x86_64__
    enum { SYSCALL = 0x050f, ITS_LENGTH = 2 };
    unsigned long code = 0;
    uint64_t to = now->instruction_pointer;
    /* A 32-bit program's `syscall` returns to another place by design. */
    return now->entry.arch == AUDIT_ARCH_X86_64 && to != from && to != from + ITS_LENGTH &&
           peek(thread, from, &code) && (code & 0xffff) == SYSCALL;
#else
    (void)thread, (void)from, (void)now;
    return false;
#endif
}

/* Overwrites a function's first instructions with a system call of that number, or with a refusal
 * for a negative one, and a return. */
static void make_stub(pid_t thread, uint64_t address, int number)
{
#if defined __x86_64__
    uint64_t argument = (uint32_t)number;
    uint64_t code[] = {number < 0
                           ? 0xc3ULL << 56 | argument << 24 | 0xc0c748  /* mov rax; ret */
                           : 0xc3050fULL << 40 | argument << 8 | 0xb8}; /* mov eax; syscall */
#elif defined __aarch64__
    const uint64_t ret = 0xd65f03c0, svc = 0xd4000001, bti = 0xd503245f;
    uint64_t move = number < 0 ? 0x92800000 | (uint64_t)~number << 5 /* mov x0 */
                               : 0xd2800008 | (uint64_t)number << 5; /* mov x8 */
    uint64_t code[] = {move << 32 | bti, ret << 32 | (number < 0 ? ret : svc)};
#else
    uint64_t code[1];
    (void)number;
    return;
#endif
    for (size_t i = 0; i < G_N_ELEMENTS(code); i++)
        tracee_request(PTRACE_POKETEXT, thread, address + i * sizeof *code, code[i]);
}

/* The kernel's own copy of the auxiliary vector, as in /proc/self/auxv, can't be changed. The
 * program's vDSO has the same layout as the runner's. */
static void divert_vdso(pid_t thread, uint64_t base)
{
    struct vdso_symbol symbol;
    for (size_t position = 0; vdso_next_symbol(&position, &symbol);) {
        /* As in __vdso_time and __kernel_getcpu. */
        const char *name =
            g_str_has_prefix(symbol.name, "__") ? strchr(symbol.name + 2, '_') : NULL;
        if (!name || !syscall_is_in_vdso(++name))
            continue;
        /* This one takes other arguments than its system call, and its callers fall back. */
        int number = g_str_equal(name, "getrandom") ? -ENOSYS : syscall_number(name);
        make_stub(thread, base + symbol.offset, number);
    }
}

bool tracee_hide_vdso(pid_t thread)
{
    struct tracee_state state;
    if (!tracee_read_state(thread, true, &state))
        return false;
    /* A 32-bit program's word is the low half of ours: x86 and Arm are little-endian. */
    size_t size = tracee_word_size(&state.entry);
    unsigned long mask = size == 8 ? ~0UL : UINT32_MAX;

    /* The stack holds argc, the arguments and the environment, each list ended by a null, and then
     * the pairs of the auxiliary vector. */
    uint64_t address = state.stack_pointer + size;
    unsigned long word = 0;
    for (int nulls = 0; nulls < 2; address += size) {
        if (!peek(thread, address, &word))
            return false;
        nulls += (word & mask) == 0;
    }
    for (; peek(thread, address, &word); address += 2 * size) {
        if ((word & mask) == AT_NULL)
            return true;
        if ((word & mask) != AT_SYSINFO_EHDR)
            continue;
        unsigned long base = 0;
        if (size == sizeof base && peek(thread, address + size, &base))
            divert_vdso(thread, base);
        return tracee_request(PTRACE_POKEDATA, thread, address, (word & ~mask) | AT_IGNORE) == 0;
    }
    return false;
}

#endif
