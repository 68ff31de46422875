#include "measure/command.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/process.h"
#include "measure/tracing.h"
#include "report/stats.h"

#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LAST_OUTPUT_BYTES = 1500 };

/* A file without a name, or -1. */
static int open_output(GError **error)
{
    FILE *file = tmpfile();
    int fd = file ? fcntl(fileno(file), F_DUPFD_CLOEXEC, 0) : -1;
    if (file)
        fclose(file);
    if (fd < 0)
        fail(error, EXIT_FAULT, "can't make a temporary file for the command's output");
    return fd;
}

static void note_failure(struct result *result, const char *who, int status, int output)
{
    char text[LAST_OUTPUT_BYTES + 1] = "";
    off_t from = output < 0 ? 0 : MAX(lseek(output, 0, SEEK_END) - LAST_OUTPUT_BYTES, 0);
    bool has_output = output >= 0 && pread(output, text, LAST_OUTPUT_BYTES, from) > 0;
    const char *lines = from > 0 && strchr(text, '\n') ? strchr(text, '\n') + 1 : text;
    g_autofree char *how = process_describe_status(status);
    result->status = STATUS_FAILED;
    result->reason = g_strchomp(
        g_strdup_printf("%s %s%s%s", who, how, has_output ? ", after this:\n" : "", lines));
}

static void end_if_asked(const struct command_plan *plan, const struct command_end *end)
{
    if (plan->attached || !end->interrupted_by)
        return;
    raise(end->interrupted_by);
    cleanup_if_interrupted();
}

static double childrens_cpu_ns(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_CHILDREN, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * NS_PER_SECOND +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * NS_PER_US;
}

/* `input_at` is where a file on standard input stood at first, or negative. */
static bool time_rounds(const struct command_plan *plan, struct command_launch launch,
                        off_t input_at, struct result *result, GError **error)
{
    g_autoptr(GArray) wall = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) cpu = g_array_new(FALSE, FALSE, sizeof(double));
    struct command_end end = {0};
    while (wall->len < plan->rounds && !end.interrupted_by) {
        if (input_at >= 0)
            lseek(STDIN_FILENO, input_at, SEEK_SET);
        double cpu_ns = -childrens_cpu_ns();
        if (!launch_command(&launch, &end, error))
            return false;
        cpu_ns += childrens_cpu_ns();
        end_if_asked(plan, &end);
        if (end.status != 0) {
            note_failure(result, "a timed run of the command", end.status, launch.output);
            return true;
        }
        g_array_append_val(wall, end.wall_ns);
        g_array_append_val(cpu, cpu_ns);
    }
    struct timing *time = result_new_time(result);
    g_array_append_vals(time->samples_ns, wall->data, wall->len);
    time->median_ns = stats_median((double *)wall->data, wall->len);
    time->min_ns = stats_quantile((double *)wall->data, wall->len, 0);
    time->max_ns = stats_quantile((double *)wall->data, wall->len, 1);
    time->cpu_ns = stats_median((double *)cpu->data, cpu->len);
    time->calls = 1;
    return true;
}

static bool measure(const struct command_plan *plan, struct command_launch launch,
                    struct report *report, struct result *result, GError **error)
{
    off_t input_at = plan->attached ? lseek(STDIN_FILENO, 0, SEEK_CUR) : -1;
    struct command_end end = {0};
    if (plan->no_count)
        result_set_unknown(result, "syscalls", "not counted");
    else if (!trace_command(plan, launch, report, result, &end, error))
        return false;
    end_if_asked(plan, &end);
    if (WIFSIGNALED(end.status))
        result->command->signal = WTERMSIG(end.status);
    else if (!plan->no_count)
        result->command->exit_status = WEXITSTATUS(end.status);
    if (end.status != 0)
        note_failure(result, "the command", end.status, launch.output);
    else if (plan->rounds && !end.interrupted_by &&
             !time_rounds(plan, launch, input_at, result, error))
        return false;
    if (!result->time)
        result_set_unknown(result, "time",
                           plan->rounds ? "the command did not run to a good end"
                                        : "not timed (--rounds N runs it N more times)");
    return true;
}

struct result *measure_command(const struct command_plan *plan, const char *id,
                               struct report *report, GError **error)
{
    struct command_launch launch = {
        .argv = plan->argv, .env = plan->env, .folder = plan->folder, .output = -1};
    if (!plan->attached && (launch.output = open_output(error)) < 0)
        return NULL;
    guint before = report->results->len;
    g_autofree char *line = command_line(plan->argv);
    struct result *result = report_add_result(report, id, line, NO_CPU);
    result->command = command_facts_new();
    bool measured = measure(plan, launch, report, result, error);
    close_fd(&launch.output);
    if (!measured)
        g_ptr_array_set_size(report->results, (gint)before);
    return measured ? result : NULL;
}
