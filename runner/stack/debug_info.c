#ifdef CALLCOST_LINUX

#include "stack/debug_info.h"

#include "base/intern.h"
#include "stack/author.h"
#include "stack/pclntab.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SYSTEMS_FOLDER "/usr/lib/debug"

struct range {
    uint64_t start, end;
    Dwarf_Die unit;
};

/* libdw's own dwarf_addrdie() needs a table that Go and clang leave out. */
struct debug_info {
    Dwarf *dwarf;
    GArray *ranges; /* ascending */
};

static char *build_id(Elf *elf)
{
    const unsigned char *id = NULL;
    ssize_t length = dwelf_elf_gnu_build_id(elf, (const void **)&id);
    GString *text = g_string_new(NULL);
    for (ssize_t i = 0; i < length; i++)
        g_string_append_printf(text, "%02x%s", id[i], i == 0 ? "/" : "");
    return g_string_free(text, length <= 0);
}

static uint32_t crc_of(Elf *elf)
{
    size_t size = 0;
    const unsigned char *bytes = (const unsigned char *)elf_rawfile(elf, &size);
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < size; i++) {
        crc ^= bytes[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
    }
    return ~crc;
}

/* NULL also for that of another build, whose lines would be wrong. */
static Dwarf *open_matching(const char *path, const char *id, uint32_t crc)
{
    int fd = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return NULL;
    Dwarf *dwarf = dwarf_begin(fd, DWARF_C_READ);
    if (dwarf)
        elf_cntl(dwarf_getelf(dwarf), ELF_C_FDREAD);
    close(fd);
    g_autofree char *its_id = dwarf ? build_id(dwarf_getelf(dwarf)) : NULL;
    if (dwarf && (id ? g_strcmp0(id, its_id) == 0 : crc == crc_of(dwarf_getelf(dwarf))))
        return dwarf;
    dwarf_end(dwarf);
    return NULL;
}

/* Where a distribution's debug packages put it, or by the name that --add-gnu-debuglink left. */
static Dwarf *open_separate(const struct object *object)
{
    GElf_Word crc = 0;
    const char *name = dwelf_elf_gnu_debuglink(object->elf, &crc);
    g_autofree char *id = build_id(object->elf), *folder = g_path_get_dirname(object->path);
    char *paths[] = {id ? g_strconcat(SYSTEMS_FOLDER "/.build-id/", id, ".debug", NULL) : NULL,
                     name ? g_build_filename(folder, name, NULL) : NULL,
                     name ? g_build_filename(folder, ".debug", name, NULL) : NULL,
                     name ? g_build_filename(SYSTEMS_FOLDER, folder, name, NULL) : NULL};
    Dwarf *dwarf = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        if (!dwarf && paths[i])
            dwarf = open_matching(paths[i], id, crc);
        g_free(paths[i]);
    }
    return dwarf;
}

static int by_start(const void *a, const void *b)
{
    const struct range *x = a, *y = b;
    return x->start < y->start ? -1 : x->start > y->start;
}

static struct debug_info *read_debug_info(const struct object *object)
{
    struct debug_info *info = g_new(struct debug_info, 1);
    /* The C library's debug package takes long to unpack, and only leads to its wrappers. */
    info->dwarf =
        object->dwarf || is_standard_library(object) ? object->dwarf : open_separate(object);
    info->ranges = g_array_new(FALSE, FALSE, sizeof(struct range));
    struct range range;
    for (Dwarf_CU *at = NULL; info->dwarf && dwarf_get_units(info->dwarf, at, &at, NULL, NULL,
                                                             &range.unit, NULL) == 0;) {
        Dwarf_Addr base = 0;
        for (ptrdiff_t next = 0;
             (next = dwarf_ranges(&range.unit, next, &base, &range.start, &range.end)) > 0;)
            if (range.start > 1 &&
                range.start < range.end) /* or the linker has dropped that code */
                g_array_append_val(info->ranges, range);
    }
    g_array_sort(info->ranges, by_start);
    return info;
}

static int holds_address(const void *address, const void *range)
{
    uint64_t wanted = *(const uint64_t *)address;
    const struct range *within = range;
    return wanted < within->start ? -1 : wanted >= within->end;
}

static const struct debug_info *debug_info_of(struct object *object)
{
    if (!object->debug_info)
        object->debug_info = read_debug_info(object);
    return object->debug_info;
}

const char *debug_info_why_missing(struct object *object)
{
    if (object->dwarf || pclntab_library(object) || !may_be_users(object) ||
        debug_info_of(object)->dwarf)
        return NULL;
    size_t size = 0;
    g_autofree char *why = g_strdup_printf(
        object_section(object, ".symtab", &size)
            ? "%s has no debug information, so its frames have no lines (build it with -g)"
            : "%s is stripped, so its frames have no lines and few names (build it with -g)",
        object->name);
    return intern(why);
}

bool debug_info_unit(struct object *object, uint64_t address, Dwarf_Die *unit)
{
    const GArray *ranges = debug_info_of(object)->ranges;
    const struct range *range =
        ranges->len ? bsearch(&address, ranges->data, ranges->len, sizeof *range, holds_address)
                    : NULL;
    if (range)
        *unit = range->unit;
    return range != NULL;
}

#endif
