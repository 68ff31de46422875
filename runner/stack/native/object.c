#ifdef CALLCOST_LINUX

#include "stack/native/object.h"

#include "base/intern.h"
#include "base/process.h"
#include "vdso_image.h"

#include <dwarf.h>
#include <gelf.h>
#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

struct symbol {
    uint64_t start, size;
    const char *name;
};

struct companion {
    struct elf_file *file;
    const char *path;
};

static Elf_Scn *section_named(Elf *elf, const char *name, GElf_Shdr *header)
{
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, header) &&
            g_strcmp0(elf_strptr(elf, names, header->sh_name), name) == 0)
            return section;
    return NULL;
}

static GPtrArray *objects; /* all that there have been */
static GHashTable *latest; /* of those with the same file and path */

static guint hash_mapping(const void *key)
{
    const struct mapping *mapping = key;
    return 31 * (guint)mapping->inode + g_direct_hash(mapping->path);
}

static bool same_file(const struct mapping *x, const struct mapping *y)
{
    return x->inode == y->inode && x->device == y->device;
}

static gboolean same_file_and_path(const void *a, const void *b)
{
    const struct mapping *x = a, *y = b;
    return same_file(x, y) && x->path == y->path;
}

static bool names_standard_library(const char *file)
{
    static const char *const names[] = {
        "libc.so",      "libc.musl",   "ld-linux", "ld-musl",      "libpthread.so",
        "libm.so",      "libdl.so",    "librt.so", "libstdc++.so", "libc++.so",
        "libc++abi.so", "libgcc_s.so", "libstd-",  "[vdso]",       NULL};
    const char *const *name = names;
    while (*name && !g_str_has_prefix(file, *name))
        name++;
    return *name != NULL;
}

static struct object *object_new(const struct mapping *mapping, const char *path, Elf *elf,
                                 struct elf_file *file)
{
    g_autofree char *name = g_path_get_basename(path);
    GElf_Shdr header = {0};
    struct object *object = g_new(struct object, 1);
    *object = (struct object){.path = path,
                              .name = intern(name),
                              .is_standard = names_standard_library(name),
                              .mapped = *mapping,
                              .file = file,
                              .companions = g_array_new(FALSE, FALSE, sizeof(struct companion)),
                              .elf = elf,
                              .dwarf = file ? file->dwarf : NULL,
                              .eh_frame = dwarf_getcfi_elf(elf),
                              .is_go = section_named(elf, ".go.buildinfo", &header) != NULL};
    g_ptr_array_add(objects, object);
    g_hash_table_replace(latest, &object->mapped, object);
    return object;
}

static struct object *open_vdso(const struct mapping *mapping)
{
    if (!vdso_address())
        return NULL;
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory(g_memdup2(vdso_address(), vdso_file_size()), vdso_file_size());
    return elf ? object_new(mapping, mapping->path, elf, NULL) : NULL;
}

static struct companion *companion_at(const struct object *object, guint index)
{
    const GArray *companions = object->companions;
    return index < companions->len ? &g_array_index(companions, struct companion, index) : NULL;
}

void object_add_companion(struct object *object, struct elf_file *file, const char *path)
{
    struct companion companion = {file, intern(path)};
    g_array_append_val(object->companions, companion);
}

static void let_go(struct object *object)
{
    const struct companion *companion = NULL;
    if (object->file)
        elf_file_let_go(object->file);
    for (guint i = 0; (companion = companion_at(object, i)); i++)
        elf_file_let_go(companion->file);
}

static bool take_again(struct object *object, int fd, pid_t thread)
{
    bool is_same = elf_file_take_again(object->file, fd);
    const struct companion *companion = NULL;
    for (guint i = 0; is_same && (companion = companion_at(object, i)); i++) {
        int its_fd = root_open(thread, companion->path);
        is_same = elf_file_take_again(companion->file, its_fd);
        close_fd(&its_fd);
    }
    if (!is_same && object->holders == 0)
        let_go(object);
    return is_same;
}

bool object_has_changed(const struct object *object)
{
    const struct companion *companion = NULL;
    for (guint i = 0; (companion = companion_at(object, i)); i++)
        if (elf_file_has_changed(companion->file))
            return true;
    return object->file && elf_file_has_changed(object->file);
}

/* It reaches a file that has been deleted since. */
static int held_descriptor(const struct mapping *mapping)
{
    for (guint i = objects->len; i-- > 0;) {
        const struct object *object = objects->pdata[i];
        if (same_file(&object->mapped, mapping) && object->file && object->file->fd >= 0)
            return object->file->fd;
    }
    return -1;
}

static struct object *object_of(const struct mapping *mapping, pid_t thread)
{
    struct object *known = g_hash_table_lookup(latest, mapping);
    if (*mapping->path != '/')
        return known ? known : open_vdso(mapping);
    if (known && known->file->fd >= 0 && !known->file->checksum && !object_has_changed(known))
        return known;
    int fd = mapping_open(mapping, thread, held_descriptor(mapping));
    if (known && take_again(known, fd, thread)) {
        close_fd(&fd);
        return known;
    }
    struct elf_file *file = elf_file_new(fd);
    return file ? object_new(mapping, mapping_own_path(mapping, thread), file->elf, file) : NULL;
}

struct object *object_hold(const struct mapping *mapping, pid_t thread)
{
    if (!objects) {
        objects = g_ptr_array_new();
        latest = g_hash_table_new(hash_mapping, same_file_and_path);
    }
    struct object *object = object_of(mapping, thread);
    if (object) {
        object->holders++;
        object->thread = thread;
    }
    return object;
}

void object_release(struct object *object)
{
    if (object && --object->holders == 0)
        let_go(object);
}

bool is_standard_library(const struct object *object)
{
    return object->is_standard;
}

bool object_address_of(const struct object *object, uint64_t offset, uint64_t size,
                       uint64_t *address)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(object->elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
            offset < segment.p_offset + segment.p_filesz && segment.p_offset < offset + size) {
            *address = offset - segment.p_offset + segment.p_vaddr;
            return true;
        }
    }
    return false;
}

const void *object_bytes(const struct object *object, uint64_t address, size_t size)
{
    size_t length = 0;
    const char *bytes = elf_rawfile(object->elf, &length);
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(object->elf, i, &segment); i++) {
        uint64_t within = address - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && within < segment.p_filesz &&
            size <= segment.p_filesz - within && segment.p_offset <= length &&
            segment.p_filesz <= length - segment.p_offset)
            return bytes + segment.p_offset + within;
    }
    return NULL;
}

const void *object_section(const struct object *object, const char *name, size_t *size)
{
    GElf_Shdr header;
    const Elf_Data *data = elf_rawdata(section_named(object->elf, name, &header), NULL);
    *size = data ? data->d_size : 0;
    return *size ? data->d_buf : NULL;
}

/* The symbols that a file defines, one after the other. */
struct symbols {
    Elf *elf;
    Elf_Data *data;
    size_t names;
    int next;
    GElf_Sym entry;
    const char *name;
};

static struct symbols symbols_of(Elf *elf)
{
    GElf_Shdr header = {0};
    Elf_Scn *table = section_named(elf, ".symtab", &header);
    Elf_Data *data = elf_getdata(table ? table : section_named(elf, ".dynsym", &header), NULL);
    return (struct symbols){.elf = elf, .data = data, .names = header.sh_link};
}

static bool next_symbol(struct symbols *each)
{
    while (gelf_getsym(each->data, each->next++, &each->entry))
        if (each->entry.st_shndx != SHN_UNDEF &&
            (each->name = elf_strptr(each->elf, each->names, each->entry.st_name)))
            return true;
    return false;
}

/* Of several with that name, the last. */
static bool find_symbol(const struct object *object, const char *symbol, uint64_t *address)
{
    bool is_found = false;
    for (struct symbols each = symbols_of(object->elf); next_symbol(&each);) {
        if (*each.name == *symbol && g_str_equal(each.name, symbol)) {
            is_found = true;
            *address = each.entry.st_value;
        }
    }
    return is_found;
}

bool object_defines(const struct object *object, const char *symbol)
{
    uint64_t address = 0;
    return find_symbol(object, symbol, &address);
}

static bool is_mangled(const char *symbol)
{
    return symbol[0] == '_' && symbol[1] == 'Z';
}

/* C++ has most of a runtime's names, and the longest, and few of them are asked for. So those are
 * sought one by one. */
uint64_t object_symbol(struct object *object, const char *symbol)
{
    if (!object->by_name) {
        object->by_name = g_hash_table_new(g_str_hash, g_str_equal);
        for (struct symbols each = symbols_of(object->elf); next_symbol(&each);)
            if (!is_mangled(each.name))
                g_hash_table_insert(object->by_name, (void *)each.name,
                                    GSIZE_TO_POINTER(each.entry.st_value));
    }
    if (is_mangled(symbol) && !g_hash_table_contains(object->by_name, symbol)) {
        uint64_t address = 0;
        find_symbol(object, symbol, &address);
        g_hash_table_insert(object->by_name, (void *)intern(symbol), GSIZE_TO_POINTER(address));
    }
    return GPOINTER_TO_SIZE(g_hash_table_lookup(object->by_name, symbol));
}

/* Of a function's names, the one that a program would use comes last: "malloc", "__libc_malloc". */
static int by_start(const void *a, const void *b)
{
    const struct symbol *x = a, *y = b;
    if (x->start != y->start)
        return x->start < y->start ? -1 : 1;
    int hidden = (int)strspn(y->name, "_") - (int)strspn(x->name, "_");
    int longer = (int)strlen(y->name) - (int)strlen(x->name);
    return hidden ? hidden : longer ? longer : strcmp(y->name, x->name);
}

/* libdw would search all of them for each address, and Node has 100,000. */
static GArray *read_symbols(Elf *elf, int type)
{
    GArray *symbols = g_array_new(FALSE, FALSE, sizeof(struct symbol));
    for (struct symbols each = symbols_of(elf); next_symbol(&each);) {
        struct symbol symbol = {each.entry.st_value, each.entry.st_size, each.name};
        if (GELF_ST_TYPE(each.entry.st_info) == type && symbol.size)
            g_array_append_val(symbols, symbol);
    }
    g_array_sort(symbols, by_start);
    return symbols;
}

static const struct symbol *symbol_at(struct object *object, int type, uint64_t address)
{
    GArray **sorted = type == STT_FUNC ? &object->functions : &object->variables;
    if (!*sorted)
        *sorted = read_symbols(object->elf, type);
    const struct symbol *symbols = (const void *)(*sorted)->data;
    guint low = 0;
    for (guint high = (*sorted)->len; low < high;) {
        guint middle = (low + high) / 2;
        if (symbols[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 && address - symbols[low - 1].start < symbols[low - 1].size ? &symbols[low - 1]
                                                                               : NULL;
}

const char *object_variable_at(struct object *object, uint64_t address)
{
    const struct symbol *symbol = symbol_at(object, STT_OBJECT, address);
    return symbol ? demangled(symbol->name) : NULL;
}

/* A stripped file still lists its functions' starts, for unwinding. libdw keeps that to itself. */
static uint64_t start_without_symbol(const struct object *object, uint64_t address)
{
    GElf_Shdr header = {0};
    const Elf_Data *data = elf_rawdata(section_named(object->elf, ".eh_frame_hdr", &header), NULL);
    const unsigned char usual[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                   DW_EH_PE_datarel | DW_EH_PE_sdata4};
    uint64_t start = address;
    if (!data || data->d_size < sizeof usual || memcmp(data->d_buf, usual, sizeof usual) != 0)
        return start;
    const int32_t *words = data->d_buf; /* three of header, then ascending pairs */
    for (size_t i = 3;
         i < data->d_size / sizeof *words && header.sh_addr + (uint64_t)words[i] <= address; i += 2)
        start = header.sh_addr + (uint64_t)words[i];
    return start;
}

const char *demangled(const char *symbol)
{
    char *plain = cplus_demangle(symbol, DMGL_AUTO);
    const char *thunk = plain ? strstr(plain, "thunk to ") : NULL; /* only adjusts `this` */
    g_autofree char *name = g_strdup(thunk ? thunk + strlen("thunk to ") : plain ? plain : symbol);
    free(plain);
    if (g_str_has_suffix(name, ".abi0")) /* Go's mark on a function in assembly */
        name[strlen(name) - strlen(".abi0")] = '\0';
    name[strcspn(name, "@")] = '\0'; /* a symbol's version */
    return intern(name);
}

void object_name_frame(struct object *object, uint64_t address, struct frame *frame)
{
    const struct symbol *symbol = symbol_at(object, STT_FUNC, address);
    *frame = (struct frame){
        .function = symbol ? demangled(symbol->name) : NULL,
        .object = object->name,
        .file = object,
        .address = address,
        .function_start = symbol ? symbol->start : start_without_symbol(object, address),
    };
}

#endif
