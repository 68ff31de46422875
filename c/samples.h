/* The files and programs that probes of every language work on. Two variables name their folders.
 */
#ifndef CALLCOST_C_SAMPLES_H
#define CALLCOST_C_SAMPLES_H

#include <stdbool.h>

/* It has `page`, of SAMPLE_BYTES; `empty`; and the folder `names`, with SAMPLE_NAMES files. */
#define SAMPLES_VARIABLE "CALLCOST_SAMPLES"
enum { SAMPLE_BYTES = 4096, SAMPLE_NAMES = 100 };

/* It has `callcost-empty-RUNTIME` for C, musl and Rust. */
#define PROGRAMS_VARIABLE "CALLCOST_PROGRAMS"

enum { SAMPLE_PATH_SIZE = 4096 };

/* Fills an empty folder. Fails with errno. */
bool samples_write(const char *folder);
/* Removes them, and the folder. */
void samples_remove(const char *folder);

/* For a setup: sets `path` to the file `name` in the variable's folder. Returns NULL, or why there
 * is no such file. */
const char *samples_find(const char *variable, const char *name, char path[SAMPLE_PATH_SIZE]);

#endif
