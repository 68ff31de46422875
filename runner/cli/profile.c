#include "cli/command.h"
#include "cli/watching.h"

static enum exit_status profile(const struct options *options, GError **error)
{
    return watching_run(options, true, error);
}

const struct command command_profile = {
    .name = "profile",
    .usage = "[OPTION...] -- COMMAND [ARG...] | -p PID",
    .summary = "which lines of a whole program spend its time in system calls",
    .details = "Samples all threads and children of a command, or of a running process, and\n"
               "shows how long each line was in the kernel and how long it waited. It counts\n"
               "nothing, and slows the program far less than trace. With -p it watches until\n"
               "Ctrl-C, the process's end or --seconds, and leaves the process running.\n"
               "For a build or a script, it shows each program's time and how often it ran.\n",
    .examples = "  callcost profile -- python3 app.py\n"
                "  callcost profile -p 4242 --seconds 10\n"
                "  callcost profile -o build.html -o build.perfetto -- make -j8\n"
                "  callcost profile --after 2 -o profile.html -- node app.js\n",
    .groups = TAKES_WATCH | TAKES_EXPECT | TAKES_LABEL | TAKES_TITLE | TAKES_LISTING | TAKES_OUTPUT,
    .run = profile,
};
