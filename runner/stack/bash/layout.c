#ifdef CALLCOST_LINUX

#include "stack/bash/layout.h"

#include "base/intern.h"

#include <gelf.h>
#include <stdlib.h>
#include <string.h>

enum { OLDEST = 501, NEWEST = 503, KEEPS_COUNT = 503 };

/* As in "@(#)Bash version 5.2.15(1) release GNU"; or 0. */
static unsigned version_of(const struct object *object)
{
    static const char mark[] = "@(#)Bash version ";
    size_t size = 0;
    const char *data = object_section(object, ".rodata", &size);
    const char *found = data ? memmem(data, size, mark, strlen(mark)) : NULL;
    const char *digits = found ? found + strlen(mark) : NULL;
    if (!digits || data + size - digits < 3 || digits[1] != '.')
        return 0;
    return (unsigned)(100 * g_ascii_digit_value(digits[0]) + g_ascii_digit_value(digits[2]));
}

/* Of an instruction that ends in an offset from its own end. */
static uint64_t target_of(const unsigned char *end, uint64_t end_address)
{
    int32_t offset = 0;
    memcpy(&offset, end - sizeof offset, sizeof offset);
    return end_address + (uint64_t)(int64_t)offset;
}

/* `line_number` is right only at times: a command has put it back before it waits for its child.
 * The command itself is in currently_executing_command, which has no public symbol, but is the one
 * pointer that executing_line_number() loads from the variables that start as zero. */
static uint64_t find_present_command(struct object *object)
{
    enum { SOUGHT_BYTES = 96, LOAD_BYTES = 7 };
    uint64_t start = object_symbol(object, "executing_line_number");
    const unsigned char *code = start ? object_bytes(object, start, SOUGHT_BYTES) : NULL;
    for (size_t at = 0; code && at + LOAD_BYTES <= SOUGHT_BYTES; at++) {
        bool is_load = (code[at] & 0xfb) == 0x48 && code[at + 1] == 0x8b &&
                       (code[at + 2] & 0xc7) == 0x05; /* mov offset(%rip), %r64 */
        uint64_t target = target_of(code + at + LOAD_BYTES, start + at + LOAD_BYTES);
        if (is_load && !object_bytes(object, target, sizeof target))
            return target;
    }
    return 0;
}

/* The set of the starts of the functions that call this one. */
static GHashTable *callers_of(struct object *object, const char *function)
{
    enum { CALL = 0xe8, CALL_BYTES = 5 };
    GHashTable *callers = g_hash_table_new(NULL, NULL);
    uint64_t callee = object_symbol(object, function);
    GElf_Phdr segment;
    for (int i = 0; callee && gelf_getphdr(object->elf, i, &segment); i++) {
        const unsigned char *code = segment.p_type == PT_LOAD && segment.p_flags & PF_X
                                        ? object_bytes(object, segment.p_vaddr, segment.p_filesz)
                                        : NULL;
        for (size_t at = 0; code && at + CALL_BYTES <= segment.p_filesz; at++) {
            uint64_t address = segment.p_vaddr + at;
            if (code[at] != CALL ||
                target_of(code + at + CALL_BYTES, address + CALL_BYTES) != callee)
                continue;
            struct frame caller;
            object_name_frame(object, address, &caller);
            g_hash_table_add(callers, GSIZE_TO_POINTER(caller.function_start));
        }
    }
    return callers;
}

static gboolean is_in(void *key, void *value, void *set)
{
    (void)value;
    return g_hash_table_contains(set, key);
}

/* execute_function() has no public symbol either, but only it calls both of these. */
static uint64_t find_function_runner(struct object *object)
{
    g_autoptr(GHashTable) one = callers_of(object, "make_funcname_visible");
    g_autoptr(GHashTable) other = callers_of(object, "push_context");
    return GPOINTER_TO_SIZE(g_hash_table_find(one, is_in, other));
}

static bool add_role(struct bash_layout *layout, uint64_t start, enum bash_role role)
{
    g_hash_table_insert(layout->roles, GSIZE_TO_POINTER(start), GINT_TO_POINTER(role));
    return start != 0;
}

static bool find_all(struct object *object, struct bash_layout *layout)
{
    static const char *const variables[] = {[BASH_GLOBAL_VARIABLES] = "global_variables",
                                            [BASH_FUNCTION_DEFINITIONS] = "shell_function_defs",
                                            [BASH_INPUT] = "bash_input",
                                            [BASH_SAVED_INPUTS] = "stream_list",
                                            [BASH_SCRIPT_DESCRIPTOR] = "default_buffered_input",
                                            [BASH_LINE_BASE] = "line_number_base",
                                            [BASH_IS_INTERACTIVE] = "interactive_shell",
                                            [BASH_SHELL_PID] = "dollar_dollar_pid",
                                            [BASH_OPTION_TEXT] = "command_execution_string"};
    static const struct {
        const char *function;
        enum bash_role role;
    } roles[] = {{"execute_command_internal", BASH_RUNS_COMMAND},
                 {"parse_and_execute", BASH_RUNS_TEXT},
                 {"reader_loop", BASH_RUNS_SCRIPT},
                 {"parse_command", BASH_PARSES},
                 {"yyparse", BASH_PARSES},
                 {"do_redirections", BASH_REDIRECTS},
                 {"make_child", BASH_TENDS_CHILD},
                 {"wait_for", BASH_TENDS_CHILD},
                 {"sh_exit", BASH_EXITS},
                 {"subshell_exit", BASH_EXITS}};
    bool has_all = add_role(layout, find_function_runner(object), BASH_RUNS_FUNCTION);
    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++)
        has_all &= add_role(layout, object_symbol(object, roles[i].function), roles[i].role);
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        layout->variables[i] = object_symbol(object, variables[i]);
    layout->variables[BASH_PRESENT_COMMAND] = find_present_command(object);
    for (size_t i = 0; i < BASH_VARIABLES; i++)
        has_all &= layout->variables[i] != 0;
    return has_all;
}

struct known_bash {
    struct bash_layout layout;
    const char *why_not;
};

static struct known_bash *examine(struct object *object)
{
    struct known_bash *known = g_new0(struct known_bash, 1);
    known->layout.roles = g_hash_table_new(NULL, NULL);
    unsigned version = version_of(object);
    known->layout.may_miscount = version < KEEPS_COUNT;
    GElf_Ehdr header;
    if (!gelf_getehdr(object->elf, &header) || header.e_machine != EM_X86_64) {
        known->why_not = "the lines of bash scripts are read only on x86-64";
    } else if (version < OLDEST || version > NEWEST || !find_all(object, &known->layout)) {
        g_autofree char *why = g_strdup_printf(
            "frames are read from bash %d.%d to %d.%d, and this is an unknown build of %u.%u",
            OLDEST / 100, OLDEST % 100, NEWEST / 100, NEWEST % 100, version / 100, version % 100);
        known->why_not = intern(why);
    }
    return known;
}

const struct bash_layout *bash_layout_of(struct object *object, const char **why_not)
{
    static GHashTable *by_object;
    if (!by_object)
        by_object = g_hash_table_new(NULL, NULL);
    struct known_bash *known = g_hash_table_lookup(by_object, object);
    if (!known)
        g_hash_table_insert(by_object, object, known = examine(object));
    *why_not = known->why_not;
    return known->why_not ? NULL : &known->layout;
}

enum bash_role bash_role_of(const struct bash_layout *layout, const struct frame *frame)
{
    return (enum bash_role)GPOINTER_TO_INT(
        g_hash_table_lookup(layout->roles, GSIZE_TO_POINTER(frame->function_start)));
}

#endif
