#ifdef CALLCOST_LINUX

#include "stack/bash/shell.h"

#include "base/intern.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { WORD = sizeof(uint64_t) };

/* These follow bash's hashlib.h, array.h, input.h and command.h. */
struct table {
    uint64_t buckets;
    int32_t bucket_count;
};
struct bucket {
    uint64_t next, key, data;
    uint32_t hash;
};
struct element {
    int64_t index;
    uint64_t value, next;
};
struct input {
    uint64_t type, name, location, getter, ungetter;
};
struct saved_input {
    uint64_t next;
    struct input input;
    int32_t line;
};
struct command {
    int32_t type, flags, line;
    uint64_t redirects, parts;
};
struct command_parts {
    int32_t flags, line;
    uint64_t first, second;
    int32_t connector;
};
enum command_type {
    FOR,
    CASE,
    WHILE,
    IF,
    SIMPLE,
    SELECT,
    CONNECTION,
    DEFINITION,
    UNTIL,
    GROUP,
    ARITHMETIC,
    CONDITION,
    ARITHMETIC_FOR,
    SUBSHELL,
};

static uint64_t address_of(const struct shell *shell, enum bash_variable variable)
{
    return shell->layout->variables[variable] + shell->bias;
}

static uint64_t pointer_in(const struct shell *shell, enum bash_variable variable)
{
    return stopped_word(shell->stopped, address_of(shell, variable));
}

int shell_number(const struct shell *shell, enum bash_variable variable)
{
    int32_t number = 0;
    stopped_copy(shell->stopped, address_of(shell, variable), &number, sizeof number);
    return number;
}

/* Reads no further than the aligned word that has its end, which is sure to be there. */
static bool read_text(struct stopped *stopped, uint64_t address, char *text, size_t size)
{
    for (size_t length = 0; address && length + WORD <= size;) {
        size_t part = WORD - (address + length) % WORD;
        if (!stopped_copy(stopped, address + length, text + length, part))
            return false;
        if (memchr(text + length, '\0', part))
            return true;
        length += part;
    }
    return false;
}

static const char *interned_text(struct stopped *stopped, uint64_t address)
{
    char text[PATH_MAX];
    return read_text(stopped, address, text, sizeof text) ? intern(text) : NULL;
}

static uint32_t fnv_hash(const char *text)
{
    uint32_t hash = 2166136261;
    for (; *text; text++)
        hash = hash * 16777619 ^ (uint32_t)*text;
    return hash;
}

static uint64_t look_up(struct stopped *stopped, uint64_t address, const char *name)
{
    enum { LONGEST_CHAIN = 10000 };
    struct table table;
    if (!stopped_copy(stopped, address, &table, sizeof table) || table.bucket_count <= 0)
        return 0;
    uint32_t hash = fnv_hash(name);
    uint64_t place = hash & (uint32_t)(table.bucket_count - 1);
    struct bucket bucket = {.next = stopped_word(stopped, table.buckets + WORD * place)};
    for (int i = 0; i < LONGEST_CHAIN && bucket.next &&
                    stopped_copy(stopped, bucket.next, &bucket, sizeof bucket);
         i++) {
        char key[PATH_MAX];
        if (bucket.hash == hash && read_text(stopped, bucket.key, key, sizeof key) &&
            g_str_equal(key, name))
            return bucket.data;
    }
    return 0;
}

char *shell_option_text(const struct shell *shell)
{
    enum { LONGEST_ARGUMENT = (128 << 10) + WORD };
    g_autofree char *text = g_malloc(LONGEST_ARGUMENT);
    return read_text(shell->stopped, pointer_in(shell, BASH_OPTION_TEXT), text, LONGEST_ARGUMENT)
               ? g_steal_pointer(&text)
               : NULL;
}

/* An array is a ring, whose head has the index -1. Releases keep it in different members. */
static bool read_head(const struct shell *shell, const char *name, struct element *head)
{
    enum { TABLE_OF_CONTEXT = 4 * WORD, FIRST_PLACE = 2 * WORD, LAST_PLACE = 4 * WORD };
    struct stopped *stopped = shell->stopped;
    uint64_t table =
        stopped_word(stopped, pointer_in(shell, BASH_GLOBAL_VARIABLES) + TABLE_OF_CONTEXT);
    uint64_t variable = table ? look_up(stopped, table, name) : 0;
    uint64_t array = variable ? stopped_word(stopped, variable + WORD) : 0;
    for (uint64_t at = FIRST_PLACE; array && at <= LAST_PLACE; at += WORD) {
        uint64_t address = stopped_word(stopped, array + at);
        if (address > UINT16_MAX && stopped_copy(stopped, address, head, sizeof *head) &&
            head->index == -1)
            return true;
    }
    return false;
}

GArray *shell_calls(const struct shell *shell)
{
    struct stopped *stopped = shell->stopped;
    struct element function, file, line;
    if (!read_head(shell, "FUNCNAME", &function) || !read_head(shell, "BASH_SOURCE", &file) ||
        !read_head(shell, "BASH_LINENO", &line))
        return NULL;
    g_autoptr(GArray) calls = g_array_new(FALSE, FALSE, sizeof(struct shell_call));
    while (stopped_copy(stopped, function.next, &function, sizeof function) &&
           stopped_copy(stopped, file.next, &file, sizeof file) &&
           stopped_copy(stopped, line.next, &line, sizeof line) && function.index == file.index &&
           function.index == line.index) {
        if (function.index == -1 || calls->len == STACK_MOST_FRAMES)
            return g_steal_pointer(&calls);
        char digits[3 * WORD];
        struct shell_call call = {interned_text(stopped, function.value),
                                  interned_text(stopped, file.value), 0};
        if (!call.function || !call.file || !read_text(stopped, line.value, digits, sizeof digits))
            break;
        call.callers_line = (unsigned)MAX(strtol(digits, NULL, 10), 0);
        g_array_append_val(calls, call);
    }
    return NULL;
}

unsigned shell_definition_line(const struct shell *shell, const char *function)
{
    uint64_t definition =
        look_up(shell->stopped, pointer_in(shell, BASH_FUNCTION_DEFINITIONS), function);
    struct command_parts parts;
    return definition && stopped_copy(shell->stopped, definition, &parts, sizeof parts)
               ? (unsigned)MAX(parts.line, 0)
               : 0;
}

static struct shell_input input_at(struct stopped *stopped, uint64_t input, uint64_t saved)
{
    struct saved_input outer = {0};
    if (saved)
        stopped_copy(stopped, saved, &outer, sizeof outer);
    uint64_t name = stopped_word(stopped, input + offsetof(struct input, name));
    return (struct shell_input){interned_text(stopped, name), (unsigned)MAX(outer.line, 0), saved};
}

struct shell_input shell_input(const struct shell *shell)
{
    return input_at(shell->stopped, address_of(shell, BASH_INPUT),
                    pointer_in(shell, BASH_SAVED_INPUTS));
}

struct shell_input shell_outer_input(const struct shell *shell, struct shell_input input)
{
    if (!input.saved)
        return (struct shell_input){0};
    return input_at(shell->stopped, input.saved + offsetof(struct saved_input, input),
                    stopped_word(shell->stopped, input.saved));
}

/* The list ends before the first that can't be read, or is too long. */
static char **first_words(struct stopped *stopped, uint64_t list)
{
    enum { MOST_WORDS = 4, LONGEST_WORD = 4096 };
    char **words = g_new0(char *, MOST_WORDS + 1), text[LONGEST_WORD];
    for (size_t i = 0; list && i < MOST_WORDS; i++, list = stopped_word(stopped, list)) {
        uint64_t word = stopped_word(stopped, list + WORD);
        if (!read_text(stopped, stopped_word(stopped, word), text, sizeof text))
            break;
        words[i] = g_strdup(text);
    }
    return words;
}

/* `while`, `until`, `if` and a pipeline have no line, and take that of their first command. */
struct shell_command shell_command(const struct shell *shell, bool tends_child)
{
    enum { DEEPEST = 64 };
    static const char *const marks[][3] = {[FOR] = {"for"},
                                           [CASE] = {"case"},
                                           [SELECT] = {"select"},
                                           [ARITHMETIC] = {"((", "))"},
                                           [CONDITION] = {"[[", "]]"},
                                           [ARITHMETIC_FOR] = {"(("},
                                           [SUBSHELL] = {")"}};
    struct stopped *stopped = shell->stopped;
    struct command command;
    struct command_parts parts = {.first = pointer_in(shell, BASH_PRESENT_COMMAND)};
    for (int depth = 0; depth < DEEPEST && parts.first &&
                        stopped_copy(stopped, parts.first, &command, sizeof command) &&
                        stopped_copy(stopped, command.parts, &parts, sizeof parts);
         depth++) {
        unsigned type = (unsigned)command.type, line = (unsigned)MAX(parts.line, 0);
        if (type == SIMPLE)
            return (struct shell_command){line, first_words(stopped, parts.first), NULL};
        if (type < G_N_ELEMENTS(marks) && *marks[type] && (type != SUBSHELL || tends_child))
            return (struct shell_command){line, NULL, marks[type]};
        if (type != WHILE && type != UNTIL && type != IF &&
            (type != CONNECTION || (depth == 0 && parts.connector != '|')))
            break;
    }
    return (struct shell_command){0};
}

#endif
