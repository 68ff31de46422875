#include "measure/command_set.h"

#include "base/cleanup.h"
#include "base/process.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LAST_OUTPUT_BYTES = 1500 };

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

bool command_is_running(const struct command_row *row)
{
    return row->result->status == STATUS_OK;
}

void command_note_end(struct command_set *set, const struct command_end *end)
{
    end_if_asked(set->plan, end);
    set->is_interrupted |= end->interrupted_by != 0;
}

/* The signal that cut the run short, or 0. Ctrl-C passes callcost by where the command has taken
 * the terminal for itself, and shows only in how that ends. */
static int stopped_by(const struct command_set *set, const struct command_end *end)
{
    bool is_ctrl_c = WIFSIGNALED(end->status) && WTERMSIG(end->status) == SIGINT;
    return is_ctrl_c && set->plan->attached ? SIGINT : end->interrupted_by;
}

bool command_judge_end(struct command_set *set, struct command_row *row, const char *who,
                       const struct command_end *end)
{
    command_note_end(set, end);
    struct result *result = row->result;
    int number = stopped_by(set, end);
    if (end->status != 0)
        note_failure(result, who, end->status, row->launch.output);
    if (!number)
        return end->status == 0;
    bool is_killed = WIFSIGNALED(end->status) && WTERMSIG(end->status) == number;
    if (!is_killed) {
        g_autofree char *how = process_describe_status(end->status);
        g_free(result->reason);
        result->reason = g_strdup_printf("%s got %s, and %s", who, signal_name(number), how);
    }
    result->command->stopped_by = number;
    set->is_interrupted = true;
    if (is_killed && number == SIGINT && set->plan->died_of_sigint)
        *set->plan->died_of_sigint = true;
    return false;
}

bool command_give_up(const struct command_set *set, struct command_row *row, GError *problem,
                     GError **error)
{
    if (row == set->rows) {
        g_propagate_error(error, problem);
        return false;
    }
    result_give_up(row->result, STATUS_FAILED, problem->message);
    g_error_free(problem);
    return true;
}

size_t *commands_shuffled(size_t count)
{
    size_t *order = g_new0(size_t, count);
    for (size_t i = 0; i < count; i++) {
        gint32 place = g_random_int_range(0, (gint32)i + 1);
        order[i] = order[place];
        order[place] = i;
    }
    return order;
}
