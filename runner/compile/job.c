#include "compile/job.h"

#include "base/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#define TOO_LONG "building took too long; a larger --timeout gives it more time"

bool job_write(struct job *job, const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(scope_value(job->scope, "build"), name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    g_mkdir_with_parents(parent, S_IRWXU);
    remove(path); /* GLib 2.74 would leave the end of a longer text */
    g_clear_error(&job->error);
    g_string_truncate(job->output, 0);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, S_IRUSR | S_IWUSR,
                                    &job->error);
}

bool job_write_json(struct job *job, const char *name, json_t *taken)
{
    char *text = json_dumps(taken, 0);
    bool written = job_write(job, name, text ? text : "");
    free(text);
    json_decref(taken);
    return written;
}

bool job_run(struct job *job, struct scope *scope, const struct tool_run *tool)
{
    g_clear_error(&job->error);
    if (*job->seconds_left <= 0)
        return fail(&job->error, EXIT_FAULT, TOO_LONG);
    double started = clock_now_ns();
    bool done = tool_run(job->toolchain->runtime, tool, scope, *job->seconds_left, job->output,
                         &job->error);
    *job->seconds_left -= (clock_now_ns() - started) / NS_PER_SECOND;
    return done;
}

bool job_run_all(struct job *job, struct scope *scope, const GPtrArray *tools)
{
    for (guint i = 0; i < tools->len; i++)
        if (!job_run(job, scope, tools->pdata[i]))
            return false;
    return true;
}

bool job_fail(struct job *job, const GPtrArray *diagnostics)
{
    g_autofree char *summary = diagnostics_summary(diagnostics);
    bool late = *job->seconds_left <= 0;
    const struct diagnostic *first = diagnostics->len ? diagnostics->pdata[0] : NULL;
    bool in_setup = first && g_strcmp0(first->text_of, "setup") == 0;
    bool in_call = first && first->piece && first->text_of && !in_setup;
    const char *cause = *summary || !job->error ? summary : job->error->message;
    job->problem = g_strdup(late ? TOO_LONG : cause);
    job->suspect = in_call ? ((const struct loop *)first->piece)->probe : NULL;
    job->hopeless = late || !*summary || (in_setup && job->units->len == 1);
    return false;
}

bool job_fail_by_output(struct job *job, const struct error_patterns *patterns, const char *folder)
{
    g_autoptr(GPtrArray) said = diagnostics_read(patterns ? patterns : &(struct error_patterns){0},
                                                 NULL, folder, job->output->str);
    return job_fail(job, said);
}
