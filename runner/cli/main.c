#include "base/cleanup.h"
#include "base/outfile.h"
#include "base/paths.h"
#include "cli/command.h"
#include "cli/github.h"
#include "cli/hiding.h"
#include "cli/message.h"
#include "render/text.h"
#include "trace/join.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const struct command *command_named(const char *name)
{
    for (size_t i = 0; name && commands[i]; i++)
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
    return NULL;
}

static enum exit_status print(const char *text, GError **error)
{
    return outfile_print(text, strlen(text), error) ? EXIT_DONE : EXIT_FAULT;
}

static enum exit_status print_help(const struct command *command, bool overview, GError **error)
{
    g_autoptr(GString) help = g_string_new(NULL);
    if (overview) {
        g_string_append(help, "callcost: what a call costs, and whether it enters the kernel\n\n"
                              "Commands (each has its own --help):\n");
        for (size_t i = 0; commands[i]; i++)
            g_string_append_printf(help, "  %-9s%s\n", commands[i]->name, commands[i]->summary);
        g_string_append_c(help, '\n');
    }
    g_string_append_printf(help, "Usage: callcost %s %s\n\n%s\nOptions:\n",
                           overview ? "[run]" : command->name, command->usage, command->details);
    options_describe(help, command->groups);
    if (overview)
        g_string_append_printf(help, "  %-26s %s\n", "--version", "show the version");
    g_autofree char *names = format_names(command->view ? command->view : VIEW_RUN, " ");
    g_autoptr(GPtrArray) lines = text_wrap(names, 78);
    g_string_append(help, "\nFormats:\n");
    for (guint i = 0; i < lines->len; i++)
        g_string_append_printf(help, "  %s\n", (char *)lines->pdata[i]);
    g_string_append_printf(help,
                           "\nExamples:\n%s\nExit status: 0 done, 1 a rule failed, 2 wrong usage "
                           "or input, 3 a fault.\n",
                           command->examples);
    return print(help->str, error);
}

/* With one of these closed, the first pipe would take its number and receive the report. Each is
 * opened the wrong way round, so that using it still fails, and a traced command finds it closed.
 */
static void hold_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", (fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
}

/* Without -- or -p, `trace` and `profile` are patterns: a topic of the user's may have that name.
 */
static bool is_pattern(const struct command *command, char **words)
{
    if (!command || !(command->groups & TAKES_WATCH))
        return false;
    for (char **word = words; *word; word++)
        if (g_str_equal(*word, "--") || g_str_has_prefix(*word, "-p") ||
            g_str_has_prefix(*word, "--pid"))
            return false;
    return g_strcmp0(words[1], "--help") != 0 && g_strcmp0(words[1], "-h") != 0;
}

static enum exit_status dispatch(char **words, GError **error)
{
    if (g_strcmp0(words[0], "--version") == 0)
        return print("callcost " CALLCOST_VERSION "\n", error);
    if (g_strcmp0(words[0], "help") == 0) {
        const struct command *subject = command_named(words[1]);
        return print_help(subject ? subject : &command_run, !subject, error);
    }
    const struct command *named = command_named(words[0]);
    bool may_be_meant = is_pattern(named, words);
    named = may_be_meant ? NULL : named;
    const struct command *command = named ? named : &command_run;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; commands[i]; i++)
        if (!may_be_meant || !(commands[i]->groups & TAKES_WATCH))
            g_ptr_array_add(names, (char *)commands[i]->name);
    g_ptr_array_add(names, NULL);
    struct options options;
    enum exit_status status = EXIT_USAGE;
    bool parsed =
        options_parse(&options, command->name, command->groups, words + (named != NULL), error);
    options.command_names = (const char *const *)names->pdata;
    if (parsed)
        status = options.help ? print_help(command, !named, error) : command->run(&options, error);
    if (may_be_meant && *error && (*error)->code == EXIT_USAGE && !options.file &&
        !*options.libraries) {
        g_autoptr(GError) cause = g_steal_pointer(error);
        fail(error, EXIT_USAGE, "%s. To %s a command, put -- before it: callcost %s -- COMMAND",
             cause->message, words[0], words[0]);
    }
    hide_in_error(*error, &options);
    options_clear(&options);
    return status;
}

int main(int argc, char **argv)
{
    /* No setlocale(): numbers are read and written the same way everywhere. */
    if (argc < 1)
        return EXIT_USAGE;
    hold_standard_descriptors();
    cleanup_init();
    paths_init(argv[0]);

    g_autoptr(GError) error = NULL;
    int status = (int)dispatch(argv + 1, &error);
    if (error) {
        message_print(error->message);
        github_annotate_error(error->message);
        status = MAX(status, error->code);
    }
    join_finish(status);
    return status;
}
