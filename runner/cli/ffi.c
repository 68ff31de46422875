#include "catalog/foreign_call.h"
#include "catalog/native.h"
#include "cli/command.h"
#include "cli/session.h"

static GPtrArray *select_call(struct catalog *catalog, char **arguments, GError **error)
{
    struct foreign_call probes;
    if (!native_check_ffi(error) ||
        !foreign_call_parse(&probes, arguments[0], arguments[1], arguments + 2, error))
        return NULL;
    if (!catalog_add_ready(catalog, probes.empty, error)) {
        probe_free(probes.call);
        return NULL;
    }
    if (!catalog_add_ready(catalog, probes.call, error))
        return NULL;
    return catalog_select(catalog, (char *[]){FOREIGN_EMPTY_ID, FOREIGN_CALL_ID, NULL}, error);
}

static enum exit_status ffi(const struct options *options, GError **error)
{
    if (g_strv_length(options->arguments) < 2 || !*options->arguments[0]) {
        fail(error, EXIT_USAGE,
             "ffi needs a library and a declaration, as in: "
             "callcost ffi libc.so.6 'int getpid(void)'");
        return EXIT_USAGE;
    }
    struct catalog *catalog = session_catalog(options, error);
    g_autoptr(GPtrArray) probes = catalog ? select_call(catalog, options->arguments, error) : NULL;
    enum exit_status status = probes ? session_run(options, catalog, probes, error) : EXIT_USAGE;
    catalog_free(catalog);
    return status;
}

const struct command command_ffi = {
    .name = "ffi",
    .usage = "LIBRARY 'DECLARATION' [ARG...]",
    .summary = "measure a function of a shared library, without a compiler",
    .details = "DECLARATION is C, with integers, float, double, pointers and void. An ARG is a\n"
               "number, a string, NULL, or buf:SIZE for that many zeroed bytes; str:TEXT is\n"
               "always a string. Each call crosses libffi, whose price the empty call shows.\n",
    .examples = "  callcost ffi libc.so.6 'int clock_gettime(int, void *)' 1 buf:16\n"
                "  callcost ffi libc.so.6 'int access(const char *path, int mode)' /etc/none 0\n"
                "  callcost ffi libm.so.6 'double pow(double, double)' 2 0.5\n",
    .groups = TAKES_MEASURE | TAKES_VERSUS | TAKES_EXPECT | TAKES_CATALOG | TAKES_LABEL |
              TAKES_TITLE | TAKES_OUTPUT | TAKES_REMOTE,
    .run = ffi,
};
