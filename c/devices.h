/* The device files that probes use. Each thread opens its own on first use, so that the threads of
 * `scale --threads` contend for no file's lock or reference count. */
#ifndef CALLCOST_C_DEVICES_H
#define CALLCOST_C_DEVICES_H

#include <stdio.h>

int null_descriptor(void);
int zero_descriptor(void);
FILE *null_stream(void);

/* For bytes on their way to /dev/null. A unikernel has too little thread-local room for it. */
struct byte_buffer {
    size_t used;
    char bytes[4096];
};
struct byte_buffer *null_buffer(void);

/* Setups, which open a file before the first call is watched: /dev/null for all of the above, but
 * /dev/zero, which some systems lack, for zero_descriptor(). */
const char *require_devices(void **state);
const char *require_zero(void **state);

#endif
