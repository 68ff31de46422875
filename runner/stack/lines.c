#include "stack/lines.h"

#ifdef CALLCOST_LINUX

#include "base/intern.h"
#include "stack/author.h"
#include "stack/object.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static Dwarf *open_dwarf(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    Dwarf *dwarf = fd < 0 ? NULL : dwarf_begin(fd, DWARF_C_READ);
    if (dwarf)
        elf_cntl(dwarf_getelf(dwarf), ELF_C_FDREAD);
    if (fd >= 0)
        close(fd);
    return dwarf;
}

/* Where a distribution's debug packages put it. */
static Dwarf *separate_dwarf(struct object *object)
{
    const unsigned char *id = NULL;
    ssize_t length =
        object->sought_separate ? 0 : dwelf_elf_gnu_build_id(object->elf, (const void **)&id);
    object->sought_separate = true;
    if (length > 0) {
        g_autoptr(GString) path = g_string_new("/usr/lib/debug/.build-id/");
        for (ssize_t i = 0; i < length; i++)
            g_string_append_printf(path, "%02x%s", id[i], i == 0 ? "/" : "");
        object->separate = open_dwarf(g_string_append(path, ".debug")->str);
    }
    return object->separate;
}

/* Not by dwarf_addrdie(), which needs a table that Go and clang leave out. */
static bool find_unit(Dwarf *dwarf, uint64_t address, Dwarf_Die *unit)
{
    for (Dwarf_CU *at = NULL;
         dwarf && dwarf_get_units(dwarf, at, &at, NULL, NULL, unit, NULL) == 0;)
        if (dwarf_haspc(unit, address) > 0)
            return true;
    return false;
}

/* Appends the functions that hold the address, the innermost first. dwarf_getscopes() doesn't look
 * into namespaces, where Rust keeps all of its functions. */
static bool find_functions(Dwarf_Die *parent, uint64_t address, GArray *functions)
{
    Dwarf_Die die;
    for (int end = dwarf_child(parent, &die); end == 0; end = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
        bool holds = (is_function || tag == DW_TAG_lexical_block) && dwarf_haspc(&die, address) > 0;
        bool may_hold =
            tag == DW_TAG_namespace || tag == DW_TAG_structure_type || tag == DW_TAG_class_type;
        if ((holds || may_hold) && (find_functions(&die, address, functions) || holds)) {
            if (is_function)
                g_array_append_val(functions, die);
            return true;
        }
    }
    return false;
}

static const char *name_of(Dwarf_Die *function)
{
    Dwarf_Attribute room;
    const char *symbol =
        dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &room));
    const char *name = dwarf_diename(function);
    return symbol ? demangled(symbol) : name ? intern(name) : NULL;
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute room;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(die, attribute, &room), &number);
    return number;
}

static const char *whole_path(Dwarf_Die *unit, const char *file)
{
    Dwarf_Attribute room;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &room));
    if (!file || !folder || !g_path_is_absolute(folder))
        return file ? intern(file) : NULL;
    g_autofree char *path = g_canonicalize_filename(file, folder);
    return intern(path);
}

static GArray *describe(const struct frame *frame, Dwarf *dwarf)
{
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(struct source_line));
    g_autoptr(GArray) functions = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    struct source_line here = {.object = frame->object};
    Dwarf_Die unit;
    Dwarf_Files *files = NULL;
    if (find_unit(dwarf, frame->address, &unit)) {
        Dwarf_Line *line = dwarf_getsrc_die(&unit, frame->address);
        int number = 0;
        dwarf_lineno(line, &number);
        here.file = whole_path(&unit, dwarf_linesrc(line, NULL, NULL));
        here.line = (unsigned)number;
        dwarf_getsrcfiles(&unit, &files, NULL);
        find_functions(&unit, frame->address, functions);
    }
    for (guint i = 0; i < functions->len; i++) {
        Dwarf_Die *function = &g_array_index(functions, Dwarf_Die, i);
        here.function = name_of(function);
        if (dwarf_tag(function) != DW_TAG_inlined_subroutine)
            break;
        g_array_append_val(lines, here);
        size_t file = number_of(function, DW_AT_call_file);
        here.file = whole_path(&unit, dwarf_filesrc(files, file, NULL, NULL));
        here.line = (unsigned)number_of(function, DW_AT_call_line);
    }
    here.function = frame->function ? frame->function : here.function;
    g_array_append_val(lines, here);
    for (guint i = 0; i < lines->len; i++) {
        struct source_line *line = &g_array_index(lines, struct source_line, i);
        line->author = author_of_native(frame->file, line);
    }
    return lines;
}

void stack_describe(const struct stack *stack, size_t depth, GArray *lines)
{
    static GHashTable *described;
    if (!described)
        described = g_hash_table_new(NULL, NULL);
    size_t natives = depth < stack->depth ? depth : SIZE_MAX;
    for (size_t i = 0; i < stack->whole_depth; i++) {
        const struct frame *frame = stack->whole[i];
        if (frame->source)
            g_array_append_vals(lines, frame->source, 1);
        if (!frame->file || natives == 0)
            continue;
        natives--;
        /* The C library's debug package takes long to unpack, and only leads to its wrappers. */
        bool is_wrapper = frame->file == stack->frames[0]->file;
        GArray *known = g_hash_table_lookup(described, frame);
        if (!known) {
            Dwarf *dwarf = frame->file->dwarf;
            known = describe(frame, dwarf || is_wrapper ? dwarf : separate_dwarf(frame->file));
            g_hash_table_insert(described, (void *)frame, known);
        }
        g_array_append_vals(lines, known->data, known->len);
    }
}

#else

void stack_describe(const struct stack *stack, size_t depth, GArray *lines)
{
    (void)stack, (void)depth, (void)lines;
}

#endif
