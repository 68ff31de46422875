#include "cli/options.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

enum kind { FLAG, TEXT, LIST, WHOLE, REAL };

struct option {
    enum option_group group;
    const char *name;
    char letter;
    enum kind kind;
    size_t offset;
    const char *value_name, *help;
    double least, most;
};

#define FIELD(name) offsetof(struct options, name)

static const struct option table[] = {
    {TAKES_FILE, "all", 0, FLAG, FIELD(all), NULL, "select every probe", 0, 0},
    {TAKES_FILE, "file", 'f', TEXT, FIELD(file), "FILE", "add the probes of a callcost.yml", 0, 0},
    {TAKES_SETUP, "setup", 0, LIST, FIELD(setup), "CODE", "code that runs first, untimed", 0, 0},
    {TAKES_SETUP, "before", 0, LIST, FIELD(before), "CODE",
     "code that runs before every call, untimed", 0, 0},
    {TAKES_SETUP, "param", 0, LIST, FIELD(params), "NAME=1,64,4096",
     "set a variable to each value, a row for each", 0, 0},
    {TAKES_CHECK, "from", 0, TEXT, FIELD(from), "REPORT", "check a saved report, and run nothing",
     0, 0},
    {TAKES_CHECK, "init", 0, FLAG, FIELD(init), NULL, "write a starter callcost.yml", 0, 0},
    {TAKES_COMPARE, "max-slowdown", 0, REAL, FIELD(max_slowdown), "PERCENT",
     "fail when a time grew by more than this", 0, 1e6},
    {TAKES_DUMP, "dump", 0, TEXT, FIELD(dump), "FILE", "save the vDSO as an ELF file", 0, 0},
    {TAKES_SCALE, "copies", 0, TEXT, FIELD(copies), "LIST", "numbers of copies, such as 1,2,4", 0,
     0},
    {TAKES_SCALE, "threads", 0, FLAG, FIELD(threads), NULL, "copies are threads of one process", 0,
     0},
    {TAKES_SCALE, "seconds", 0, REAL, FIELD(seconds), "S", "how long each number of copies runs",
     0.01, 3600},
    {TAKES_WATCH, "pid", 'p', WHOLE, FIELD(pid), "PID", "join this running process", 1, INT32_MAX},
    {TAKES_WATCH, "seconds", 0, REAL, FIELD(seconds), "S", "with -p, leave it after this long",
     0.01, 1e7},
    {TAKES_WATCH, "after", 0, REAL, FIELD(after), "S", "leave out a command's first seconds", 0,
     1e6},
    {TAKES_TRACE, "no-stacks", 0, FLAG, FIELD(no_stacks), NULL, "only count, which is quicker", 0,
     0},
    {TAKES_WATCH, "per", 0, LIST, FIELD(per), "GLOB", "a row for each function that matches", 0, 0},
    {TAKES_TRACE, "rounds", 0, WHOLE, FIELD(plan.rounds), "N", "also time N runs without tracing",
     1, 10000},
    {TAKES_WATCH, "env", 0, LIST, FIELD(plan.env), "NAME=VALUE", "set a variable for the command",
     0, 0},
    {TAKES_MEASURE, "rounds", 0, WHOLE, FIELD(plan.rounds), "N",
     "time in N fresh processes (default 7 to 28)", 1, 10000},
    {TAKES_MEASURE, "calls", 0, WHOLE, FIELD(plan.calls), "N",
     "exactly N calls a round, without warm-up", 1, 1e12},
    {TAKES_MEASURE | TAKES_SCALE, "cpu", 0, TEXT, FIELD(cpu), "LIST",
     "CPUs to use, as in 2,10; `kinds` is one of each", 0, 0},
    {TAKES_MEASURE, "no-count", 0, FLAG, FIELD(plan.no_count), NULL, "don't count system calls", 0,
     0},
    {TAKES_MEASURE, "no-time", 0, FLAG, FIELD(plan.no_time), NULL, "don't time", 0, 0},
    {TAKES_MEASURE, "no-vdso", 0, FLAG, FIELD(no_vdso), NULL, "measure with the vDSO hidden", 0, 0},
    {TAKES_MEASURE, "in-process", 0, FLAG, FIELD(in_process), NULL,
     "time without fork, exec or tracing", 0, 0},
    {TAKES_MEASURE, "detail", 0, FLAG, FIELD(plan.detail), NULL,
     "add faults, allocations, instructions and more", 0, 0},
    {TAKES_MEASURE, "explain", 0, FLAG, FIELD(plan.explain), NULL,
     "show the loop and one call's system calls", 0, 0},
    {TAKES_VERSUS, "versus", 0, LIST, FIELD(versus), "CONDITION",
     "also measure with git:REV, env:NAME=VALUE, etc.", 0, 0},
    {TAKES_VERSUS, "build", 0, TEXT, FIELD(build), "COMMAND",
     "build each copy for git:REV with this command", 0, 0},
    {TAKES_REMOTE, "remote", 0, TEXT, FIELD(remote), "COMMAND",
     "time elsewhere: COMMAND starts a remote worker", 0, 0},
    {TAKES_EXPECT, "expect", 0, LIST, FIELD(expect), "RULE",
     "check a rule, such as 'syscalls == 0'", 0, 0},
    {TAKES_CATALOG, "runtime", 0, LIST, FIELD(runtimes), "NAME[@TAG]=PATH",
     "use this toolchain; tags run side by side", 0, 0},
    {TAKES_CATALOG, "library", 0, LIST, FIELD(libraries), "FILE", "add a library's probes", 0, 0},
    {TAKES_CATALOG, "env", 0, LIST, FIELD(plan.env), "NAME=VALUE", "set a variable for the workers",
     0, 0},
    {TAKES_CATALOG, "timeout", 0, REAL, FIELD(plan.timeout), "SECONDS",
     "fail a probe that hangs this long (default 10)", 0.001, 86400},
    {TAKES_LABEL, "label", 0, TEXT, FIELD(label), "TEXT", "the report's name in comparisons", 0, 0},
    {TAKES_TITLE, "title", 0, TEXT, FIELD(title), "TEXT", "a heading for the table and the chart",
     0, 0},
    {TAKES_MATRIX, "matrix", 0, FLAG, FIELD(matrix), NULL, "a row per topic, a column per runtime",
     0, 0},
    {TAKES_LISTING, "by", 0, TEXT, FIELD(by), "KEY",
     "line, function, package, program, path or syscall", 0, 0},
    {TAKES_LISTING, "sort", 0, TEXT, FIELD(sort), "time|count",
     "the order of a command's table (default time)", 0, 0},
    {TAKES_LISTING, "top", 0, WHOLE, FIELD(top), "N", "show only N rows of that table", 1, 1e9},
    {TAKES_OUTPUT, "format", 0, TEXT, FIELD(format), "F",
     "the format of standard output (default table)", 0, 0},
    {TAKES_OUTPUT, "output", 'o', LIST, FIELD(outputs), "[F:]FILE",
     "also write a file, by its extension or as F", 0, 0},
    {TAKES_OUTPUT, "color", 0, TEXT, FIELD(color), "WHEN", "auto, always or never", 0, 0},
    {~0, "help", 'h', FLAG, FIELD(help), NULL, "show this help", 0, 0},
};

static void *field_of(struct options *options, const struct option *option)
{
    return (char *)options + option->offset;
}

static void append(char ***list, const char *text)
{
    guint length = g_strv_length(*list);
    *list = g_renew(char *, *list, length + 2);
    (*list)[length] = g_strdup(text);
    (*list)[length + 1] = NULL;
}

static bool set_number(void *field, const struct option *option, const char *value, GError **error)
{
    bool whole = option->kind == WHOLE;
    char *end = NULL;
    double number = g_ascii_strtod(value, &end);
    if (end == value || *end || !(number >= option->least && number <= option->most) ||
        (whole && value[strspn(value, "0123456789")]))
        return fail(error, EXIT_USAGE, "--%s takes a %s from %.13g to %.13g, not '%s'",
                    option->name, whole ? "whole number" : "number", option->least, option->most,
                    value);
    if (whole)
        *(uint64_t *)field = (uint64_t)number;
    else
        *(double *)field = number;
    return true;
}

static bool set(struct options *options, const struct option *option, const char *value,
                GError **error)
{
    void *field = field_of(options, option);
    if (option->kind == FLAG && value)
        return fail(error, EXIT_USAGE, "--%s takes no value", option->name);
    if (option->kind != FLAG && !value)
        return fail(error, EXIT_USAGE, "--%s needs a value: %s", option->name, option->value_name);
    switch (option->kind) {
    case FLAG:
        *(bool *)field = true;
        return true;
    case TEXT:
        g_free(*(char **)field);
        *(char **)field = g_strdup(value);
        return true;
    case LIST:
        append(field, value);
        return true;
    default:
        return set_number(field, option, value, error);
    }
}

/* Whole names only: an abbreviation that works today would break when an option is added. */
static const struct option *find(const char *word, unsigned groups, const char **attached_value)
{
    bool is_long = word[1] == '-';
    size_t length = is_long ? strcspn(word, "=") : 2;
    *attached_value = word[length] ? word + length + is_long : NULL;
    for (const struct option *option = table; option < table + G_N_ELEMENTS(table); option++)
        if (option->group & groups &&
            (is_long ? strlen(option->name) == length - 2 &&
                           strncmp(option->name, word + 2, length - 2) == 0
                     : option->letter == word[1]))
            return option;
    return NULL;
}

/* "-" names standard input, and a negative number is an argument of `ffi`. */
static bool is_option(const char *word)
{
    return word[0] == '-' && (word[1] == '-' || g_ascii_isalpha(word[1]));
}

static bool is_consistent(const struct options *options, GError **error)
{
    for (char **assignment = options->plan.env; *assignment; assignment++)
        if (**assignment == '=' || !strchr(*assignment, '='))
            return fail(error, EXIT_USAGE, "--env takes NAME=VALUE, not '%s'", *assignment);
    if (options->color &&
        !g_strv_contains((const char *[]){"auto", "always", "never", NULL}, options->color))
        return fail(error, EXIT_USAGE, "--color takes auto, always or never, not '%s'",
                    options->color);
    if (options->plan.no_count && options->plan.no_time && !options->plan.detail)
        return fail(error, EXIT_USAGE, "--no-count with --no-time leaves nothing to measure");
    if (options->in_process && (options->plan.no_time || options->no_vdso))
        return fail(error, EXIT_USAGE, "--in-process can't trace, which %s needs",
                    options->plan.no_time ? "--no-time" : "--no-vdso");
    return true;
}

bool options_parse(struct options *options, const char *command, unsigned groups, char **words,
                   GError **error)
{
    *options = (struct options){.plan = {.channel = &child_channel, .rounds = 7, .timeout = 10},
                                .seconds = NAN,
                                .max_slowdown = NAN};
    options->arguments = g_new0(char *, g_strv_length(words) + 1);
    for (const struct option *option = table; option < table + G_N_ELEMENTS(table); option++)
        if (option->kind == LIST && !*(char ***)field_of(options, option))
            *(char ***)field_of(options, option) = g_new0(char *, 1);

    char **next_argument = options->arguments;
    for (bool options_ended = false; *words; words++) {
        if (options_ended || !is_option(*words)) {
            *next_argument++ = g_strdup(*words);
            continue;
        }
        if (strcmp(*words, "--") == 0) {
            options_ended = true;
            options->command = next_argument;
            continue;
        }
        const char *value = NULL;
        const struct option *option = find(*words, groups, &value);
        if (!option)
            return fail(error, EXIT_USAGE, "%s has no option %.*s; see callcost %s --help", command,
                        (int)strcspn(*words, "="), *words, command);
        if (option->kind != FLAG && !value && words[1])
            value = *++words;
        if (!set(options, option, value, error))
            return false;
        options->given |= option->group;
        options->plan.has_rounds |= option->offset == FIELD(plan.rounds);
    }
    if (options->remote || options->in_process)
        options->plan.channel = options->remote ? &remote_channel : &in_process_channel;
    return is_consistent(options, error);
}

void options_clear(struct options *options)
{
    g_strfreev(options->arguments);
    for (const struct option *option = table; option < table + G_N_ELEMENTS(table); option++) {
        if (option->kind == LIST)
            g_clear_pointer((char ***)field_of(options, option), g_strfreev);
        else if (option->kind == TEXT)
            g_free(*(char **)field_of(options, option));
    }
}

void options_describe(GString *out, unsigned groups)
{
    for (const struct option *option = table; option < table + G_N_ELEMENTS(table); option++) {
        if (!(option->group & groups))
            continue;
        char letter[] = {'-', option->letter, ',', ' ', '\0'};
        g_autofree char *spelling =
            g_strdup_printf("%s--%s %s", option->letter ? letter : "", option->name,
                            option->value_name ? option->value_name : "");
        g_string_append_printf(out, "  %-26s %s\n", spelling, option->help);
    }
}
