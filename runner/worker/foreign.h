/* Any exported function as a probe, called through libffi.
 *
 * The fields of an `ffi` handle are LIBRARY SYMBOL RESULT ARGUMENT... RESULT is a type's name. An
 * ARGUMENT is TYPE:VALUE, where a pointer's value is an address, or buf:SIZE for zeroed memory. The
 * field `...` stands before the variadic ones. An empty SYMBOL is a function that does nothing. */
#ifndef CALLCOST_WORKER_FOREIGN_H
#define CALLCOST_WORKER_FOREIGN_H

#include <callcost/probe.h>
#include <stdbool.h>

enum { FOREIGN_MOST_ARGUMENTS = 32 };

enum foreign_type {
    FOREIGN_VOID,
    FOREIGN_BOOL,
    FOREIGN_INT8,
    FOREIGN_UINT8,
    FOREIGN_INT16,
    FOREIGN_UINT16,
    FOREIGN_INT32,
    FOREIGN_UINT32,
    FOREIGN_INT64,
    FOREIGN_UINT64,
    FOREIGN_FLOAT,
    FOREIGN_DOUBLE,
    FOREIGN_POINTER,
    FOREIGN_STRING, /* a pointer to char */
    FOREIGN_TYPES
};

struct foreign_type_facts {
    const char *name;
    size_t size;
    bool is_unsigned;
};

extern const struct foreign_type_facts foreign_types[FOREIGN_TYPES];

#ifdef CALLCOST_LIBRARIES
/* OSv starts a program whose libraries are missing, and halts at the first call into one. */
bool foreign_has_libffi(void);
#endif

/* Takes the fields of an `ffi` handle. Returns the probe and sets *state, which last as long as the
 * process; or returns NULL with the cause in `problem`. */
const struct callcost_probe *foreign_load(char **fields, size_t count, void **state, char *problem,
                                          size_t problem_size);

#endif
