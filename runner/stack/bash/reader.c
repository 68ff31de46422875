#ifdef CALLCOST_LINUX

#include "stack/bash/reader.h"

#include "base/intern.h"
#include "stack/bash/scripts.h"
#include "stack/bash/text.h"

/* bash's arrays say which functions and files are running, and its native stack says what lies
 * between them. That matters, since bash numbers the text of an eval, a substitution or a trap as
 * if it were part of the file. Both are read from the innermost on. */
struct reading {
    struct shell shell;
    struct walk *walk;
    GArray *calls; /* struct shell_call */
    guint next_call;
    struct shell_input input;
    GArray *lines; /* struct source_line */
    bool has_lines;

    struct shell_command command; /* of the frame to come */
    bool knows_command, is_callers;

    /* What the native frames have shown since the last function or input. */
    bool runs_command, parses, exits, tends_child;
};

enum progress { GOES_ON, IS_WHOLE, IS_UNCLEAR };

static void *open_bash(const struct loaded *runtime, const char **why_not)
{
    return bash_layout_of(runtime->object, why_not) ? g_memdup2(runtime, sizeof *runtime) : NULL;
}

/* `script` may be NULL. */
static void add_line(struct reading *reading, const char *function, const struct script *script,
                     unsigned line)
{
    struct source_line source = {.function = function,
                                 .file = script ? script->path : NULL,
                                 .line = script && reading->has_lines ? line : 0,
                                 .author = script ? script->author : AUTHOR_UNKNOWN};
    g_array_append_val(reading->lines, source);
}

/* Before 5.3, bash counts on from a wrong line after `(a) | b` in a longer command, or after an
 * error in an expansion. A function is counted all at once, so its first line tells for it. */
static void add_outside_function(struct reading *reading, struct script *script)
{
    const struct shell_command *command = &reading->command;
    unsigned line = command->line;
    if (script && line && reading->has_lines && reading->shell.layout->may_miscount) {
        bool fits = !script->is_miscounted &&
                    (command->words ? lines_have_command(script->lines, line, command->words)
                                    : lines_have_any(script->lines, line, command->marks));
        script->is_miscounted |=
            !fits && !reading->is_callers && command->words && script->lines->len > 0;
        if (script->is_miscounted)
            walk_explain(reading->walk, "a script's commands are not at the lines that bash gives, "
                                        "as happens when one before 5.3 loses count");
        line = fits ? line : 0;
    }
    add_line(reading, NULL, script, line);
}

static const struct shell_call *next_call(const struct reading *reading)
{
    return reading->next_call < reading->calls->len
               ? &g_array_index(reading->calls, struct shell_call, reading->next_call)
               : NULL;
}

static enum progress go_to_caller(struct reading *reading, struct shell_command command)
{
    g_strfreev(reading->command.words);
    reading->command = command;
    reading->knows_command = reading->is_callers = true;
    reading->runs_command = reading->parses = false;
    return GOES_ON;
}

static char **one_word(const char *word)
{
    return g_strdupv((char *[]){(char *)word, NULL});
}

/* Before its first command and after its last, a function may or may not be in the arrays. */
static enum progress leave_function(struct reading *reading)
{
    const struct shell *shell = &reading->shell;
    const struct shell_call *call = next_call(reading);
    if (!call || !reading->runs_command)
        return IS_UNCLEAR;
    const struct script *script = script_named(shell, call->file, SCRIPT_HAS_FUNCTION);
    if (script && *script->path != '/')
        script = script_of_option(shell);
    add_line(reading, call->function,
             script && script_defines(script, shell, call->function) ? script : NULL,
             reading->command.line);
    reading->next_call++;
    return go_to_caller(reading,
                        (struct shell_command){call->callers_line, one_word(call->function), NULL});
}

static enum progress leave_text(struct reading *reading)
{
    static const char *const of_source[] = {". ", ".\t", "source", NULL};
    static const char *const of_substitution[] = {"(", ")", "`", "<<", NULL};
    if (!reading->runs_command && !reading->parses) /* it may not be the input yet */
        return IS_UNCLEAR;
    struct shell_input input = reading->input;
    const char *name = input.name ? input.name : "";
    reading->input = shell_outer_input(&reading->shell, input);
    const struct shell_call *call = next_call(reading);
    if (call && name == call->file && g_str_equal(call->function, "source")) {
        add_outside_function(reading, script_named(&reading->shell, name, SCRIPT_IS_SOURCED));
        reading->next_call++;
        return go_to_caller(reading, (struct shell_command){call->callers_line, NULL, of_source});
    }
    if (g_str_equal(name, "eval"))
        return go_to_caller(reading,
                            (struct shell_command){input.callers_line, one_word(name), NULL});
    if (g_str_equal(name, "command substitution") || g_str_equal(name, "process substitution") ||
        g_str_equal(name, "nofork comsub"))
        return go_to_caller(reading,
                            (struct shell_command){input.callers_line, NULL, of_substitution});
    if (g_str_equal(name, "-c") && call)
        return IS_UNCLEAR;
    if (g_str_equal(name, "-c"))
        add_outside_function(reading, script_of_option(&reading->shell));
    return IS_WHOLE; /* a trap is not the doing of the line that it has interrupted */
}

/* A script on standard input is in no array. A subshell that exits leaves its calls behind. */
static enum progress leave_script(struct reading *reading)
{
    const struct shell_call *call = next_call(reading);
    if (!call)
        return IS_WHOLE;
    if (reading->next_call + 1 != reading->calls->len || !g_str_equal(call->function, "main"))
        return IS_UNCLEAR;
    add_outside_function(reading, script_named(&reading->shell, call->file, SCRIPT_IS_MAIN));
    return IS_WHOLE;
}

static enum progress pass_frame(struct reading *reading, enum bash_role role)
{
    switch (role) {
    case BASH_RUNS_COMMAND:
        if (reading->parses) /* a text within the command, which may be one more input */
            return IS_UNCLEAR;
        if (!reading->knows_command && !reading->exits)
            reading->command = shell_command(&reading->shell, reading->tends_child);
        reading->runs_command = reading->knows_command = true;
        break;
    case BASH_REDIRECTS: /* those of a loop or a group are expanded with any line's number */
        reading->command.line = reading->runs_command ? reading->command.line : 0;
        break;
    case BASH_PARSES:
        reading->parses = true;
        break;
    case BASH_TENDS_CHILD:
        reading->tends_child = true;
        break;
    case BASH_EXITS:
        reading->exits = true;
        break;
    case BASH_RUNS_FUNCTION:
        return leave_function(reading);
    case BASH_RUNS_TEXT:
        return leave_text(reading);
    case BASH_RUNS_SCRIPT:
        return leave_script(reading);
    case BASH_OTHER:
        break;
    }
    return GOES_ON;
}

static void list_bash(void *state, struct stopped *stopped, struct walk *walk)
{
    const struct loaded *runtime = state;
    const struct frames *native = &walk->walked;
    const char *why_not = NULL;
    struct shell shell = {bash_layout_of(runtime->object, &why_not), runtime->bias, stopped};
    size_t first = 0;
    while (first < native->count && native->frames[first]->file != runtime->object)
        first++;
    g_autoptr(GArray) calls = first < native->count ? shell_calls(&shell) : NULL;
    if (!calls)
        return;
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(struct source_line));
    /* A prompt counts the lines of functions anew, and to assign to LINENO shifts them all. */
    struct reading reading = {.shell = shell,
                              .walk = walk,
                              .calls = calls,
                              .input = shell_input(&shell),
                              .lines = lines,
                              .has_lines = !shell_number(&shell, BASH_IS_INTERACTIVE) &&
                                           !shell_number(&shell, BASH_LINE_BASE)};
    enum progress progress = GOES_ON;
    for (size_t i = first; progress == GOES_ON && i < native->count; i++)
        if (native->frames[i]->file == runtime->object)
            progress = pass_frame(&reading, bash_role_of(shell.layout, native->frames[i]));
    g_strfreev(reading.command.words);
    for (guint i = 0; progress != IS_UNCLEAR && i < lines->len; i++)
        if (!walk_place(walk, language_frame_of(g_array_index(lines, struct source_line, i)),
                        native->ends[first]))
            break;
}

const struct language bash_language = {
    .symbol = "this_shell_function", .open = open_bash, .close = g_free, .list = list_bash};

#endif
