#include "vdso_image.h"

#include <string.h>

#ifdef CALLCOST_LINUX

#include <elf.h>
#include <link.h>
#include <stdio.h>
#include <sys/auxv.h>

typedef ElfW(Ehdr) file_header;
typedef ElfW(Shdr) section_header;
typedef ElfW(Sym) symbol_entry;
typedef ElfW(Verdef) version_entry;
typedef ElfW(Verdaux) version_name;

const void *vdso_address(void)
{
    return (const void *)getauxval(AT_SYSINFO_EHDR);
}

bool vdso_is_hidden(void)
{
    /* This file has the kernel's own copy of the vector that getauxval() reads. */
    FILE *vector = vdso_address() ? NULL : fopen("/proc/self/auxv", "re");
    if (!vector)
        return false;
    bool was_given = false;
    for (ElfW(auxv_t) entry; fread(&entry, sizeof entry, 1, vector) == 1;)
        was_given |= entry.a_type == AT_SYSINFO_EHDR;
    fclose(vector);
    return was_given;
}

/* The kernel maps the whole file, section headers included. */
static const void *at(size_t offset)
{
    return (const char *)vdso_address() + offset;
}

static const section_header *section_number(size_t number)
{
    const file_header *file = vdso_address();
    return at(file->e_shoff + number * file->e_shentsize);
}

static const section_header *section_of_type(unsigned type)
{
    const file_header *file = vdso_address();
    for (size_t i = 0; file && i < file->e_shnum; i++)
        if (section_number(i)->sh_type == type)
            return section_number(i);
    return NULL;
}

static const char *string_of(const section_header *section, size_t offset)
{
    return at(section_number(section->sh_link)->sh_offset + offset);
}

size_t vdso_file_size(void)
{
    const file_header *file = vdso_address();
    if (!file)
        return 0;
    size_t size = file->e_shoff + (size_t)file->e_shnum * file->e_shentsize;
    for (size_t i = 0; i < file->e_shnum; i++) {
        const section_header *section = section_number(i);
        if (section->sh_type != SHT_NOBITS && section->sh_offset + section->sh_size > size)
            size = section->sh_offset + section->sh_size;
    }
    return size;
}

static const char *version_of(size_t symbol_number)
{
    enum { VERSION_BITS = 0x7fff };
    const section_header *numbers = section_of_type(SHT_GNU_versym);
    const section_header *versions = section_of_type(SHT_GNU_verdef);
    if (!numbers || !versions)
        return NULL;
    unsigned wanted = ((const ElfW(Half) *)at(numbers->sh_offset))[symbol_number] & VERSION_BITS;
    size_t offset = versions->sh_offset;
    for (size_t i = 0; i < versions->sh_info; i++) {
        const version_entry *version = at(offset);
        const version_name *name = at(offset + version->vd_aux);
        if (version->vd_ndx == wanted && !(version->vd_flags & VER_FLG_BASE))
            return string_of(versions, name->vda_name);
        offset += version->vd_next;
    }
    return NULL;
}

/* Some kernels link their vDSO for a high address, so a symbol's value is not yet an offset. */
static size_t offset_of(const symbol_entry *entry)
{
    if (entry->st_shndx >= SHN_LORESERVE)
        return entry->st_value;
    const section_header *section = section_number(entry->st_shndx);
    return entry->st_value - section->sh_addr + section->sh_offset;
}

bool vdso_next_symbol(size_t *position, struct vdso_symbol *symbol)
{
    const section_header *table = section_of_type(SHT_DYNSYM);
    while (table && *position < table->sh_size / sizeof(symbol_entry)) {
        size_t number = (*position)++;
        const symbol_entry *entry = at(table->sh_offset + number * sizeof *entry);
        if (entry->st_shndx == SHN_UNDEF || !entry->st_name)
            continue;
        unsigned type = ELF32_ST_TYPE(entry->st_info); /* the same in both classes */
        unsigned binding = ELF32_ST_BIND(entry->st_info);
        *symbol = (struct vdso_symbol){
            .name = string_of(table, entry->st_name),
            .version = version_of(number),
            .type = type == STT_FUNC ? "FUNC" : (type == STT_OBJECT ? "OBJECT" : "NOTYPE"),
            .binding = binding == STB_WEAK ? "WEAK" : (binding == STB_LOCAL ? "LOCAL" : "GLOBAL"),
            .offset = offset_of(entry),
            .size = entry->st_size,
        };
        return true;
    }
    return false;
}

#else

const void *vdso_address(void)
{
    return NULL;
}

bool vdso_is_hidden(void)
{
    return false;
}

size_t vdso_file_size(void)
{
    return 0;
}

bool vdso_next_symbol(size_t *position __attribute__((unused)),
                      struct vdso_symbol *symbol __attribute__((unused)))
{
    return false;
}

#endif

const void *vdso_function(const char *name)
{
    struct vdso_symbol symbol;
    for (size_t position = 0; vdso_next_symbol(&position, &symbol);)
        if (strcmp(symbol.name, name) == 0)
            return (const char *)vdso_address() + symbol.offset;
    return NULL;
}
