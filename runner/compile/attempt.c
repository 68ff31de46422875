#include "compile/attempt.h"

#include "base/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#define TOO_LONG "building took too long; a larger --timeout gives it more time"

bool attempt_write(struct attempt *attempt, const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(scope_value(attempt->scope, "build"), name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    g_mkdir_with_parents(parent, S_IRWXU);
    remove(path); /* GLib 2.74 would leave the end of a longer text */
    g_clear_error(&attempt->error);
    g_string_truncate(attempt->output, 0);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, S_IRUSR | S_IWUSR,
                                    &attempt->error);
}

bool attempt_write_json(struct attempt *attempt, const char *name, json_t *taken)
{
    char *text = json_dumps(taken, 0);
    bool written = attempt_write(attempt, name, text ? text : "");
    free(text);
    json_decref(taken);
    return written;
}

bool attempt_run(struct attempt *attempt, struct scope *scope, const struct tool_run *tool)
{
    g_clear_error(&attempt->error);
    if (*attempt->seconds_left <= 0)
        return fail(&attempt->error, EXIT_FAULT, TOO_LONG);
    double started = clock_now_ns();
    bool done = tool_run(attempt->toolchain->runtime, tool, scope, *attempt->seconds_left,
                         attempt->output, &attempt->error);
    *attempt->seconds_left -= (clock_now_ns() - started) / NS_PER_SECOND;
    return done;
}

bool attempt_run_all(struct attempt *attempt, struct scope *scope, const GPtrArray *tools)
{
    for (guint i = 0; i < tools->len; i++)
        if (!attempt_run(attempt, scope, tools->pdata[i]))
            return false;
    return true;
}

bool attempt_fail(struct attempt *attempt, const GPtrArray *diagnostics)
{
    g_autofree char *summary = diagnostics_summary(diagnostics);
    bool late = *attempt->seconds_left <= 0;
    const struct diagnostic *first = diagnostics->len ? diagnostics->pdata[0] : NULL;
    bool in_setup = first && g_strcmp0(first->text_of, "setup") == 0;
    bool in_call = first && first->piece && first->text_of && !in_setup;
    const char *cause = *summary || !attempt->error ? summary : attempt->error->message;
    attempt->problem = g_strdup(late ? TOO_LONG : cause);
    attempt->suspect = in_call ? ((const struct loop *)first->piece)->probe : NULL;
    attempt->hopeless = late || !*summary || (in_setup && attempt->units->len == 1);
    return false;
}

bool attempt_fail_by_output(struct attempt *attempt, const struct error_patterns *patterns,
                            const char *folder)
{
    g_autoptr(GPtrArray) said = diagnostics_read(patterns ? patterns : &(struct error_patterns){0},
                                                 NULL, folder, attempt->output->str);
    return attempt_fail(attempt, said);
}
