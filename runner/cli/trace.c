#include "cli/command.h"
#include "cli/watching.h"

static enum exit_status trace(const struct options *options, GError **error)
{
    return watching_run(options, false, error);
}

const struct command command_trace = {
    .name = "trace",
    .usage = "[OPTION...] -- COMMAND [ARG...] | -p PID",
    .summary = "which lines of a whole program make its system calls",
    .details = "Runs the command once, counts the system calls of all its threads and children,\n"
               "and shows the lines that made them and what could be avoided. The command keeps\n"
               "its input, output and terminal; the table goes to standard error. Ctrl-C ends\n"
               "the command and still reports. If the command fails, or ptrace is refused, the\n"
               "status is 3. With -p it joins a running process, and leaves it running.\n"
               "The programs that the command starts get a table of their own.\n",
    .examples = "  callcost trace -- python3 -m pytest -q\n"
                "  callcost trace --per 'test_*' -- python3 -m pytest -q\n"
                "  callcost trace -o trace.html -- node app.js\n"
                "  callcost trace --no-stacks --expect 'total.openat <= 40' -- git status\n",
    .groups = TAKES_WATCH | TAKES_TRACE | TAKES_VERSUS | TAKES_EXPECT | TAKES_LABEL | TAKES_TITLE |
              TAKES_LISTING | TAKES_OUTPUT,
    .run = trace,
};
