#include "stack/stopped.h"

#ifdef CALLCOST_LINUX

#include <elf.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

bool stopped_begin(struct stopped *stopped, struct memory *memory, pid_t thread)
{
    *stopped = (struct stopped){.thread = thread, .memory = memory};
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
    stopped->thread_pointer = r.fs_base;
#else
    memcpy(stopped->registers, r.regs, sizeof r.regs);
    stopped->registers[STACK_POINTER] = r.sp;
    stopped->pc = r.pc;
    set = (struct iovec){&stopped->thread_pointer, sizeof stopped->thread_pointer};
    ptrace(PTRACE_GETREGSET, thread, (long)NT_ARM_TLS, &set);
#endif
    memory_turn_to(memory, thread);
    return true;
#else
    return false;
#endif
}

bool stopped_copy(struct stopped *stopped, uint64_t address, void *to, size_t size)
{
    return memory_read(stopped->memory, address, to, size);
}

bool stopped_read(struct stopped *stopped, uint64_t address, uint64_t *word)
{
    return memory_read_word(stopped->memory, address, word);
}

uint64_t stopped_word(struct stopped *stopped, uint64_t address)
{
    uint64_t word = 0;
    return stopped_read(stopped, address, &word) ? word : 0;
}

uint64_t word_at(const void *bytes, uint64_t offset)
{
    uint64_t word = 0;
    memcpy(&word, (const unsigned char *)bytes + offset, sizeof word);
    return word;
}

#endif
