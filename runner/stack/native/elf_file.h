/* An ELF file that others may rewrite or cut at any time.
 *
 * It is mapped, since a copy would cost as much memory as the file is large. So what is read from
 * it counts only if it has not changed, both before and after. */
#ifndef CALLCOST_STACK_NATIVE_ELF_FILE_H
#define CALLCOST_STACK_NATIVE_ELF_FILE_H

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <sys/stat.h>

struct elf_file {
    Elf *elf;
    Dwarf *dwarf; /* or NULL */
    int fd;       /* -1 while it is let go, and where descriptors are scarce */
    bool is_let_go;
    struct stat as_opened;
    char *checksum; /* while it is so new that a change might leave its times as they are */
};

/* Takes the descriptor, which may be -1. NULL for what is no ELF file. */
struct elf_file *elf_file_new(int fd);
/* Accepts NULL. */
void elf_file_free(struct elf_file *file);

bool elf_file_has_changed(const struct elf_file *file);

/* Until it is taken again it reads as zeros, and keeps no disk space in use and no mount busy. */
void elf_file_let_go(struct elf_file *file);
/* False unless the descriptor, which stays the caller's, has the same file with the same bytes. */
bool elf_file_take_again(struct elf_file *file, int fd);

/* Puts a copy in the place of a file that libdw has mapped by itself. */
void elf_copy_into_memory(Elf *elf);

/* While on, a mapped file that has been cut reads as zeros instead of raising SIGBUS. */
void mapped_files_guard(bool on);

#endif
