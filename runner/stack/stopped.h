/* The registers and the memory of a thread that ptrace has stopped. */
#ifndef CALLCOST_STACK_STOPPED_H
#define CALLCOST_STACK_STOPPED_H

#include "stack/memory.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* As DWARF numbers them. */
#ifdef __aarch64__
enum { FRAME_POINTER = 29, RETURN_ADDRESS = 30, STACK_POINTER = 31, REGISTERS = 32 };
#else
enum { FRAME_POINTER = 6, STACK_POINTER = 7, RETURN_ADDRESS = 16, REGISTERS = 17 };
#endif

struct stopped {
    pid_t thread;
    uint64_t pc, registers[REGISTERS]; /* of the frame that unwinding has reached */
    uint64_t thread_pointer;           /* where the thread's own variables are, or 0 */
    struct memory *memory;
};

/* False for a thread that isn't stopped, or runs code of another architecture. */
bool stopped_begin(struct stopped *stopped, struct memory *memory, pid_t thread);

/* Both are false for memory that isn't there. Small reads are cheap: see memory.h. */
bool stopped_read(struct stopped *stopped, uint64_t address, uint64_t *word);
bool stopped_copy(struct stopped *stopped, uint64_t address, void *to, size_t size);
/* 0 for memory that isn't there, which suits a chain of pointers. */
uint64_t stopped_word(struct stopped *stopped, uint64_t address);

/* Of bytes that have been copied, at any alignment. */
uint64_t word_at(const void *bytes, uint64_t offset);

#endif
