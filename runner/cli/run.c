#include "cli/command.h"
#include "cli/session.h"

static enum exit_status run(const struct options *options, GError **error)
{
    struct catalog *catalog = session_catalog(options, error);
    g_autofree char *title = NULL;
    g_autoptr(GPtrArray) probes =
        catalog ? session_select(options, catalog, NULL, &title, error) : NULL;
    struct options titled = *options;
    titled.title = options->title ? options->title : title;
    enum exit_status status = probes ? session_run(&titled, catalog, probes, error) : EXIT_USAGE;
    catalog_free(catalog);
    return status;
}

const struct command command_run = {
    .name = "run",
    .usage = "[PATTERN...] [OPTION...]",
    .summary = "time calls and count their system calls",
    .details = "Times each selected probe, and observes whether it enters the kernel. Without a\n"
               "pattern: nine probes of C and Rust. A word selects a topic, a runtime or a\n"
               "variant (pid, rust, raw); anything else is a glob on the id (pid/c, 'clock/*').\n",
    .examples = "  callcost                          the default report\n"
                "  callcost pid cwd                  which runtimes cache, and what goes stale\n"
                "  callcost --all --matrix           every topic against every runtime\n"
                "  callcost write putc --detail      with instructions and system time\n"
                "  callcost pid --versus seccomp     what a seccomp filter costs\n"
                "  callcost -o report.json --label before\n"
                "  callcost clock/rust --expect 'path == vdso'\n",
    .groups = TAKES_OUTPUT | TAKES_CATALOG | TAKES_FILE | TAKES_LABEL | TAKES_TITLE |
              TAKES_MEASURE | TAKES_VERSUS | TAKES_EXPECT | TAKES_MATRIX | TAKES_REMOTE,
    .run = run,
};
