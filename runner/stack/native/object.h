/* One version of a program or library. What is learnt of it is kept for the whole run, but its
 * bytes can be read only while it is held, which it is as long as a process runs it. */
#ifndef CALLCOST_STACK_NATIVE_OBJECT_H
#define CALLCOST_STACK_NATIVE_OBJECT_H

#include "stack/frame.h"
#include "stack/native/elf_file.h"
#include "stack/native/mappings.h"

#include <elfutils/libdw.h>
#include <glib.h>

struct object {
    const char *path, *name; /* as the process that ran it first would name it */
    struct mapping mapped;   /* by that process */
    struct elf_file *file;   /* NULL for the vDSO */
    GArray *companions;      /* files with its debug information */
    unsigned holders;
    pid_t thread; /* that runs it and is stopped, and whose root has the files beside it */
    Elf *elf;
    Dwarf *dwarf;        /* the debug information in the file itself, or NULL */
    Dwarf_CFI *eh_frame; /* or NULL */
    bool is_go, is_standard;
    GArray *functions, *variables;   /* sorted; made at the first look-up */
    GHashTable *frames;              /* for the unwinder */
    struct debug_info *debug_info;   /* for debug_info.c */
    GHashTable *by_name;             /* symbols' addresses; made at the first look-up */
    const struct language *language; /* whose runtime this is; known once it has a frame */
    bool sought_language;
    struct pclntab *pclntab; /* for go/pclntab.c */
};

/* NULL for a file that is out of reach, or is no ELF file. "[vdso]" is the runner's own. */
struct object *object_hold(const struct mapping *mapping, pid_t thread);
/* Accepts NULL. */
void object_release(struct object *object);

/* Since it was opened. Holding its mapping once more then gives another object. */
bool object_has_changed(const struct object *object);

/* Takes a file that root_open() has found at that path. It is held and watched with the object. */
void object_add_companion(struct object *object, struct elf_file *file, const char *path);

/* The C or C++ library, or the dynamic linker. */
bool is_standard_library(const struct object *object);

/* The address of this offset in the file; false if no code is loaded from `size` bytes there. */
bool object_address_of(const struct object *object, uint64_t offset, uint64_t size,
                       uint64_t *address);

/* Whether a function or variable of this name is defined here. It reads all symbols each time. */
bool object_defines(const struct object *object, const char *symbol);

/* The address of a function or variable, by its name in the file (mangled); or 0. */
uint64_t object_symbol(struct object *object, const char *symbol);

/* The name of the variable that covers this address, interned; or NULL. */
const char *object_variable_at(struct object *object, uint64_t address);

/* The bytes that the file has for this address, or NULL if it has fewer than `size` there. */
const void *object_bytes(const struct object *object, uint64_t address, size_t size);

/* A section's bytes, or NULL where it has none. */
const void *object_section(const struct object *object, const char *name, size_t *size);

/* Fills in all of the frame at this address. */
void object_name_frame(struct object *object, uint64_t address, struct frame *frame);

/* A C++ or Rust symbol as the source has it, and any other as it is. Interned. */
const char *demangled(const char *symbol);

#endif
