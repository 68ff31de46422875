#include "stack/lines.h"

#ifdef CALLCOST_LINUX

#include "base/intern.h"
#include "stack/author.h"
#include "stack/go/pclntab.h"
#include "stack/native/debug_info.h"

#include <dwarf.h>
#include <string.h>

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

/* A compiler's copies and parts of a function come and go with every build. */
static const char *without_clone_mark(const char *symbol)
{
    static const char *const marks[] = {".cold",  ".constprop.", ".isra.",
                                        ".llvm.", ".lto_priv.",  ".part."};
    size_t length = strlen(symbol);
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        const char *mark = strstr(symbol, marks[i]);
        length = mark ? MIN(length, (size_t)(mark - symbol)) : length;
    }
    g_autofree char *name = g_strndup(symbol, length);
    return intern(name);
}

static void describe_by_dwarf(const struct frame *frame, GArray *lines)
{
    g_autoptr(GArray) functions = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    struct source_line here = {.object = frame->object};
    Dwarf_Die unit;
    Dwarf_Files *files = NULL;
    if (debug_info_unit(frame->file, frame->address, &unit)) {
        Dwarf_Line *line = dwarf_getsrc_die(&unit, frame->address);
        int number = 0;
        dwarf_lineno(line, &number);
        here.file = whole_path(&unit, dwarf_linesrc(line, NULL, NULL));
        here.line = (unsigned)number;
        dwarf_getsrcfiles(&unit, &files, NULL);
        Dwarf_Die parent;
        debug_info_functions(&unit, &parent);
        find_functions(&parent, frame->address, functions);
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
    here.function = frame->function ? without_clone_mark(frame->function) : here.function;
    g_array_append_val(lines, here);
}

static GArray *describe(const struct frame *frame)
{
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(struct source_line));
    if (!pclntab_describe(frame, lines))
        describe_by_dwarf(frame, lines);
    for (guint i = 0; i < lines->len; i++) {
        struct source_line *line = &g_array_index(lines, struct source_line, i);
        line->author = author_of_native(frame, line);
    }
    return lines;
}

static GHashTable *described; /* from a native frame to its lines */

bool stack_look_up_lines(const struct stack *stack, pid_t thread)
{
    if (!described)
        described = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < stack->whole_depth; i++) {
        const struct frame *frame = stack->whole[i];
        if (!frame->file || g_hash_table_contains(described, frame))
            continue;
        frame->file->thread = thread;
        g_autoptr(GArray) lines = object_has_changed(frame->file) ? NULL : describe(frame);
        if (!lines || object_has_changed(frame->file))
            return false;
        g_hash_table_insert(described, (void *)frame, g_steal_pointer(&lines));
    }
    return true;
}

void stack_describe(const struct stack *stack, size_t depth, GArray *lines)
{
    size_t natives = depth < stack->depth ? depth : SIZE_MAX;
    for (size_t i = 0; stack->has_lines && i < stack->whole_depth; i++) {
        const struct frame *frame = stack->whole[i];
        if (frame->source)
            g_array_append_vals(lines, frame->source, 1);
        if (!frame->file || natives == 0)
            continue;
        natives--;
        const GArray *known = g_hash_table_lookup(described, frame);
        for (guint k = 0; k < known->len; k++) {
            struct source_line line = g_array_index(known, struct source_line, k);
            line.author = author_in_hindsight(frame->file, line.author);
            g_array_append_val(lines, line);
        }
    }
}

#else

void stack_describe(const struct stack *stack, size_t depth, GArray *lines)
{
    (void)stack, (void)depth, (void)lines;
}

#endif
