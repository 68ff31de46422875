#include "compile/toolchain.h"

#include "base/paths.h"
#include "base/process.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_QUOTED_BYTES = 400 };

static bool is_program(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
           g_file_test(path, G_FILE_TEST_IS_EXECUTABLE);
}

/* Links are not followed: a virtual environment is known by the path that it was started with. */
static char *program_in(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return is_program(path) ? g_canonicalize_filename(path, NULL) : NULL;
}

static char *find_program(const struct scope *scope, const char *name)
{
    if (strchr(name, '/'))
        return program_in("", name);
    const char *path = scope_value(scope, "PATH");
    g_auto(GStrv) folders = g_strsplit(path ? path : "/usr/local/bin:/usr/bin:/bin", ":", -1);
    char *found = NULL;
    for (char **folder = folders; *folder && !found; folder++)
        found = program_in(*folder, name);
    return found;
}

char *toolchain_resolve(const struct runtime *runtime, const struct scope *outer, const char *path)
{
    char *found = find_program(outer, path);
    g_autofree char *bin = g_build_filename(path, "bin", NULL);
    for (char **name = runtime->find; *name && !found; name++) {
        found = program_in(bin, *name);
        found = found ? found : program_in(path, *name);
    }
    return found;
}

static void take_named_groups(const GRegex *regex, const GMatchInfo *match, struct scope *scope)
{
    const char *group = g_regex_get_pattern(regex);
    while ((group = strstr(group, "(?<"))) {
        group += strlen("(?<");
        g_autofree char *name = g_strndup(group, strcspn(group, ">"));
        g_autofree char *value =
            g_ascii_isalpha(*name) ? g_match_info_fetch_named(match, name) : NULL;
        if (value)
            scope_set(scope, name, value);
    }
}

static bool learn(const struct tool_run *tool, const char *output, struct scope *scope)
{
    g_autoptr(GMatchInfo) match = NULL;
    bool matches = g_regex_match(tool->match, output, 0, &match);
    if (matches)
        take_named_groups(tool->match, match, scope);
    return matches;
}

bool tool_run(const struct runtime *runtime, const struct tool_run *tool, struct scope *scope,
              double timeout, GString *output, GError **error)
{
    g_auto(GStrv) argv = template_expand_list(scope, tool->run);
    g_auto(GStrv) tool_env = template_expand_list(scope, runtime->tool_env);
    g_autofree char *cwd = template_expand(scope, tool->in ? tool->in : "$project", NULL);
    if (!argv[0])
        return fail(error, EXIT_FAULT, "a command of %s/runtime.yml is empty", runtime->folder);
    struct scope *own = scope_new(scope);
    scope_set_variables(own, tool_env);
    /* What a killed compiler leaves then goes with the build's folder. */
    const char *temporary = scope_value(scope, "temporary");
    g_autofree char *assignment = temporary ? g_strconcat("TMPDIR=", temporary, NULL) : NULL;
    scope_set_variables(own, (char *[]){assignment, NULL});

    struct process_spec spec = {
        .argv = argv, .env = scope_environment(own), .cwd = cwd, .fence = scope->fence};
    g_autoptr(GString) complaints = g_string_new("");
    g_string_truncate(output, 0);
    bool done = process_capture(&spec, timeout, output, complaints, error);
    g_string_append(output, complaints->str);
    scope_free(own);
    return done &&
           (!tool->match || learn(tool, output->str, scope) ||
            fail(error, EXIT_FAULT, "%s doesn't answer as %s does", argv[0], runtime->title));
}

static bool tools_run(const struct runtime *runtime, const GPtrArray *tools, struct scope *scope,
                      double timeout, GString *output, GError **error)
{
    for (guint i = 0; i < tools->len; i++)
        if (!tool_run(runtime, tools->pdata[i], scope, timeout, output, error))
            return false;
    return true;
}

static void set_from_template(struct scope *scope, const char *name, const char *template)
{
    g_autofree char *value = template_expand(scope, template, NULL);
    scope_set(scope, name, value);
}

static bool identify(const struct runtime *runtime, struct scope *scope, double timeout,
                     GError **error)
{
    const char *program = scope_value(scope, "found");
    g_autoptr(GString) output = g_string_new("");
    g_autoptr(GError) problem = NULL;
    if (!tools_run(runtime, runtime->ask, scope, timeout, output, &problem)) {
        g_string_truncate(output, MIN(output->len, MOST_QUOTED_BYTES));
        g_autofree char *said = g_utf8_make_valid(g_strstrip(output->str), -1);
        return fail(error, EXIT_FAULT, "%s is no working %s (%s%s%s)", program, runtime->title,
                    problem->message, *said ? ": " : "", said);
    }
    set_from_template(scope, "executable", runtime->executable ? runtime->executable : "$found");
    set_from_template(scope, "version", runtime->version);
    g_auto(GStrv) needs = template_expand_list(scope, runtime->needs);
    for (char **need = needs; *need; need++)
        if (!is_program(*need))
            return fail(error, EXIT_FAULT, "%s comes without %s", program, *need);
    return true;
}

static struct toolchain *try_program(const struct runtime *runtime, const struct scope *outer,
                                     const char *program, double timeout, GError **error)
{
    struct toolchain *toolchain = g_new0(struct toolchain, 1);
    *toolchain = (struct toolchain){.runtime = runtime, .scope = scope_new(outer)};
    scope_set(toolchain->scope, "found", program);
    scope_set(toolchain->scope, "folder", runtime->folder);
    if (!identify(runtime, toolchain->scope, timeout, error))
        g_clear_pointer(&toolchain, toolchain_free);
    return toolchain;
}

/* "$JAVA_HOME/bin/java" is no candidate without its variable. */
static char *find_candidate(const struct scope *scope, const char *template)
{
    g_autoptr(GArray) marks = g_array_new(FALSE, FALSE, sizeof(struct mark));
    g_autofree char *name = template_expand(scope, template, marks);
    for (guint i = 0; i < marks->len; i++)
        if (g_array_index(marks, struct mark, i).start == g_array_index(marks, struct mark, i).end)
            return NULL;
    return find_program(scope, name);
}

struct toolchain *toolchain_find(const struct runtime *runtime, const struct scope *outer,
                                 const char *program, double timeout, GError **error)
{
    if (program)
        return try_program(runtime, outer, program, timeout, error);
    g_autoptr(GError) first_problem = NULL;
    for (char **name = runtime->find; *name; name++) {
        g_autofree char *found = find_candidate(outer, *name);
        struct toolchain *toolchain = found ? try_program(runtime, outer, found, timeout,
                                                          first_problem ? NULL : &first_problem)
                                            : NULL;
        if (toolchain)
            return toolchain;
    }
    if (first_problem)
        fail(error, EXIT_FAULT, "%s; %s", first_problem->message, runtime->install);
    else
        fail(error, EXIT_FAULT, "%s was not found; %s", runtime->title, runtime->install);
    return NULL;
}

/* Nothing in a script tells a wrapper from a version manager's shim. But a shim works by being the
 * one that a search finds, so any other was chosen for what it does. */
bool toolchain_drops_wrapper(const struct toolchain *toolchain)
{
    const char *program = scope_value(toolchain->scope, "found");
    if (paths_are_one_file(program, scope_value(toolchain->scope, "executable")))
        return false;
    for (char **name = toolchain->runtime->find; *name; name++) {
        g_autofree char *usual = find_candidate(toolchain->scope, *name);
        if (usual && paths_are_one_file(program, usual))
            return false;
    }
    return true;
}

void toolchain_free(struct toolchain *toolchain)
{
    if (toolchain)
        scope_free(toolchain->scope);
    g_free(toolchain);
}

bool toolchain_is_at_least(const struct toolchain *toolchain, const char *least)
{
    const char *release = scope_value(toolchain->scope, "release");
    while (release && g_ascii_isdigit(*least)) {
        char *release_end = NULL;
        char *least_end = NULL;
        unsigned long has = strtoul(release, &release_end, 10);
        unsigned long needs = strtoul(least, &least_end, 10);
        if (has != needs)
            return has > needs;
        release = release_end + (*release_end == '.');
        least = least_end + (*least_end == '.');
    }
    return true;
}
