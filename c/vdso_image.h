/* The vDSO, read as the ELF file that it is. This needs no dynamic loader, so it also works in a
 * static program. */
#ifndef CALLCOST_C_VDSO_IMAGE_H
#define CALLCOST_C_VDSO_IMAGE_H

#include <stdbool.h>
#include <stddef.h>

/* What the vDSO defines, in readelf's words. */
struct vdso_symbol {
    const char *name;
    const char *version; /* NULL when it has none */
    const char *type;    /* FUNC, OBJECT or NOTYPE */
    const char *binding; /* GLOBAL, WEAK or LOCAL */
    size_t offset, size;
};

/* Where the vDSO is in this process. NULL where there is none, or it was hidden. */
const void *vdso_address(void);

/* Whether the kernel gave this process one that it was not told of, as under --no-vdso. */
bool vdso_is_hidden(void);

/* How long its file is. The mapping goes on to the end of that page. */
size_t vdso_file_size(void);

/* Gives each symbol in turn, from a *position of 0, and then false. */
bool vdso_next_symbol(size_t *position, struct vdso_symbol *symbol);

/* The code of a function, or NULL. */
const void *vdso_function(const char *name);

#endif
