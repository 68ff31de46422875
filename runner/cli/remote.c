#include "cli/remote.h"

#include "cli/message.h"
#include "measure/channel/remote.h"

static struct guests *open_no_guests(const struct catalog_options *options, GError **error)
{
    static char none;
    (void)options, (void)error;
    return (struct guests *)&none;
}

static void free_no_guests(struct guests *guests)
{
    (void)guests;
}

static char **no_runtime_names(const struct guests *guests, const char *language)
{
    (void)guests, (void)language;
    return NULL;
}

static bool add_no_probes(struct guests *guests, GPtrArray *probes, GError **error)
{
    (void)guests, (void)probes, (void)error;
    return true;
}

/* The others are for source text, and every way of giving that is refused. */
static const struct languages no_languages = {.open = open_no_guests,
                                              .free = free_no_guests,
                                              .runtime_names = no_runtime_names,
                                              .add_builtins = add_no_probes};

static bool refuse_what_cannot_apply(const struct options *options, GError **error)
{
    static const char no_tracing[] = "nothing can be traced at the far end";
    static const char no_toolchain[] = "the remote worker has no toolchains, and runs no commands";
    const struct {
        bool is_given;
        const char *option, *why;
    } refusals[] = {
        {options->plan.no_time, "--no-time",
         "the remote worker only times, which would leave nothing"},
        {options->no_vdso, "--no-vdso", no_tracing},
        {options->plan.explain, "--explain", no_tracing},
        {options->plan.detail, "--detail",
         "the remote kernel's accounts and counters can't be read"},
        {options->in_process, "--in-process", "that would time the calls on this machine"},
        {options->file != NULL, "--file", no_toolchain},
        {*options->runtimes != NULL, "--runtime", no_toolchain},
        {*options->plan.env != NULL, "--env",
         "callcost doesn't start the remote worker; put `env NAME=VALUE` before it in the command"},
        {*options->versus != NULL, "--versus",
         "one remote process serves the whole run; make a report under each condition, and use "
         "callcost compare"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++)
        if (refusals[i].is_given)
            return fail(error, EXIT_USAGE, "%s can't be used with --remote: %s", refusals[i].option,
                        refusals[i].why);
    return true;
}

bool remote_begin(const struct options *options, struct catalog_options *catalog, GError **error)
{
    if (!options->remote)
        return true;
    if (!refuse_what_cannot_apply(options, error))
        return false;
    g_auto(GStrv) argv = NULL;
    if (!g_shell_parse_argv(options->remote, NULL, &argv, NULL))
        return fail(error, EXIT_USAGE,
                    "--remote takes a command whose quotes are all closed, such as "
                    "'ssh host ./callcost-worker --stdio'");
    if (!remote_connect(argv, options->plan.timeout, error)) {
        g_prefix_error(error, "--remote: ");
        remote_end();
        return false;
    }
    native_use_remote(remote_worker());
    catalog->languages = &no_languages;
    return true;
}

void remote_explain_selection(const struct options *options, GError **error)
{
    if (!options->remote || !*error)
        return;
    g_autoptr(GError) cause = g_steal_pointer(error);
    fail(error, cause->code,
         "%s\nWith --remote there are only the remote worker's own probes, in C and Rust; --all "
         "runs each of them",
         cause->message);
}

void remote_end(void)
{
    g_autofree char *output = remote_disconnect();
    g_autofree char *message =
        output ? g_strconcat("the far end's last output:", output, NULL) : NULL;
    if (message)
        message_print(message);
}
