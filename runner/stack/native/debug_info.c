#ifdef CALLCOST_LINUX

#include "stack/native/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <stdlib.h>
#include <string.h>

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

/* As its file is named below .build-id, or NULL. */
static char *id_text(const unsigned char *id, ssize_t length)
{
    GString *text = g_string_new(NULL);
    for (ssize_t i = 0; i < length; i++)
        g_string_append_printf(text, "%02x%s", id[i], i == 0 ? "/" : "");
    return g_string_free(text, length <= 0);
}

static char *build_id(Elf *elf)
{
    const void *id = NULL;
    ssize_t length = dwelf_elf_gnu_build_id(elf, &id);
    return id_text(id, length);
}

static char *path_by_id(const char *id)
{
    return id ? g_strconcat(SYSTEMS_FOLDER "/.build-id/", id, ".debug", NULL) : NULL;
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
static Dwarf *open_matching(struct object *object, const char *path, const char *id, uint32_t crc)
{
    struct elf_file *file = path ? elf_file_new(root_open(object->thread, path)) : NULL;
    g_autofree char *its_id = file ? build_id(file->elf) : NULL;
    if (!file || !file->dwarf || (id ? g_strcmp0(id, its_id) != 0 : crc != crc_of(file->elf))) {
        elf_file_free(file);
        return NULL;
    }
    object_add_companion(object, file, path);
    return file->dwarf;
}

/* dwz moves what several files have in common into one more. libdw would look for it below our own
 * root, and take that of any build. NULL where it is missing. */
static Dwarf *with_common_part(struct object *object, Dwarf *dwarf, const char *path)
{
    const char *name = NULL;
    const void *bytes = NULL;
    ssize_t length = dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &bytes);
    if (length <= 0)
        return dwarf;
    g_autofree char *id = id_text(bytes, length), *by_id = path_by_id(id);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *by_name = g_canonicalize_filename(name, folder);
    Dwarf *common = open_matching(object, by_name, id, 0);
    common = common ? common : open_matching(object, by_id, id, 0);
    dwarf_setalt(dwarf, common);
    return common ? dwarf : NULL;
}

/* Where a distribution's debug packages put it, or by the name that --add-gnu-debuglink left. */
static Dwarf *open_separate(struct object *object)
{
    GElf_Word crc = 0;
    const char *name = dwelf_elf_gnu_debuglink(object->elf, &crc);
    g_autofree char *id = build_id(object->elf), *folder = g_path_get_dirname(object->path);
    char *paths[] = {path_by_id(id), name ? g_build_filename(folder, name, NULL) : NULL,
                     name ? g_build_filename(folder, ".debug", name, NULL) : NULL,
                     name ? g_build_filename(SYSTEMS_FOLDER, folder, name, NULL) : NULL};
    Dwarf *dwarf = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        if (!dwarf && (dwarf = open_matching(object, paths[i], id, crc)))
            dwarf = with_common_part(object, dwarf, paths[i]);
        g_free(paths[i]);
    }
    return dwarf;
}

static int by_start(const void *a, const void *b)
{
    const struct range *x = a, *y = b;
    return x->start < y->start ? -1 : x->start > y->start;
}

static struct debug_info *read_debug_info(struct object *object)
{
    struct debug_info *info = g_new(struct debug_info, 1);
    /* The C library's debug package takes long to unpack, and only leads to its wrappers. */
    info->dwarf = object->dwarf ? with_common_part(object, object->dwarf, object->path)
                  : is_standard_library(object) ? NULL
                                                : open_separate(object);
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

/* libdw finds a .dwo file by itself, and only one of the same build. */
bool debug_info_functions(const Dwarf_Die *unit, Dwarf_Die *parent)
{
    static GHashTable *copied;
    if (!copied)
        copied = g_hash_table_new(NULL, NULL);
    uint8_t kind = 0;
    Dwarf_Die split = {0};
    dwarf_cu_info(unit->cu, NULL, &kind, NULL, &split, NULL, NULL, NULL);
    bool is_split = kind == DW_UT_skeleton && split.addr;
    *parent = is_split ? split : *unit;
    Elf *elf = is_split ? dwarf_getelf(dwarf_cu_getdwarf(split.cu)) : NULL;
    if (elf && g_hash_table_add(copied, elf))
        elf_copy_into_memory(elf);
    return is_split || kind != DW_UT_skeleton;
}

static bool is_cut(Elf *elf)
{
    GElf_Ehdr header;
    size_t size = 0;
    return gelf_getehdr(elf, &header) && elf_rawfile(elf, &size) &&
           header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize > size;
}

const char *debug_info_lack(struct object *object, uint64_t address)
{
    Dwarf_Die unit, parent;
    size_t size = 0;
    if (debug_info_of(object)->dwarf)
        return debug_info_unit(object, address, &unit) && !debug_info_functions(&unit, &parent)
                   ? "has a .dwo file that was not found, so its inlined calls are not shown "
                     "(build it without -gsplit-dwarf)"
                   : NULL;
    if (object->dwarf)
        return "lacks the file that dwz made for it, so its frames have no lines";
    if (is_cut(object->elf))
        return "has been cut short, so its frames have no lines or names";
    if (object->is_go)
        return "is from a Go whose tables callcost doesn't know, so inlined calls and lines are "
               "missing (build it without -ldflags='-s -w')";
    return object_section(object, ".symtab", &size)
               ? "has no debug information, so its frames have no lines (build it with -g)"
               : "is stripped, so its frames have no lines and few names (build it with -g)";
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
