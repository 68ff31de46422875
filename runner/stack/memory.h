/* Another process's memory, while one of its threads is stopped.
 *
 * Memory is fetched in blocks, each once in a stop. A thread's next stack mostly needs the same
 * blocks again, so those are fetched together, with one system call. */
#ifndef CALLCOST_STACK_MEMORY_H
#define CALLCOST_STACK_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct memory;

struct memory *memory_new(void);
void memory_free(struct memory *memory);

/* Begins a stop: nothing that was read before is believed any longer. */
void memory_turn_to(struct memory *memory, pid_t thread);

/* Whether this stop's reads were refused. It takes an address that is sure to be there. */
bool memory_is_refused(struct memory *memory, uint64_t known_address);

bool memory_read(struct memory *memory, uint64_t address, void *to, size_t size);
bool memory_read_word(struct memory *memory, uint64_t address, uint64_t *word);

#endif
