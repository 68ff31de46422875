#include "cli/init.h"

#include "base/cleanup.h"
#include "base/outfile.h"
#include "cli/message.h"
#include "cli/output.h"
#include "cli/session.h"
#include "gate/starter.h"
#include "report/json.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool refuse_to_overwrite(GError **error)
{
    return fail(error, EXIT_USAGE, RULES_FILE " exists already, and --init overwrites nothing");
}

static void give_name_back(void *unused)
{
    (void)unused;
    unlink(RULES_FILE);
}

/* Claims the name first, in case a file of that name came while the probes were counted. */
static bool write_new(const char *text, GError **error)
{
    int fd = open(RULES_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return errno == EEXIST
                   ? refuse_to_overwrite(error)
                   : fail(error, EXIT_FAULT, "can't write " RULES_FILE ": %s", g_strerror(errno));
    cleanup_add(give_name_back, NULL);
    close(fd);
    bool written = outfile_write(RULES_FILE, text, strlen(text), error);
    if (!written)
        give_name_back(NULL);
    cleanup_remove(give_name_back, NULL);
    return written;
}

static struct report *count(const struct options *options, enum exit_status *status, GError **error)
{
    struct options narrow = *options;
    narrow.no_time = narrow.narrowed = narrow.gated = true;
    struct catalog *catalog = session_catalog(&narrow, error);
    g_autoptr(GPtrArray) probes = catalog ? session_select(options, catalog, NULL, error) : NULL;
    struct report *report = probes ? session_measure(&narrow, catalog, probes, error) : NULL;
    if (report)
        *status = session_status(report, probes);
    catalog_free(catalog);
    return report;
}

static bool check_usage(const struct options *options, GError **error)
{
    struct stat about;
    if (options->no_count || options->in_process)
        return fail(error, EXIT_USAGE, "--init writes rules about counts, which %s leaves out",
                    options->no_count ? "--no-count" : "--in-process");
    if (options->from && *options->arguments)
        return fail(error, EXIT_USAGE, "--init takes patterns or --from, not both");
    if (lstat(RULES_FILE, &about) == 0)
        return refuse_to_overwrite(error);
    return outfile_check(RULES_FILE, error) && output_check(options, VIEW_RUN, error);
}

enum exit_status init_rules(const struct options *options, GError **error)
{
    if (!check_usage(options, error))
        return EXIT_USAGE;
    enum exit_status status = EXIT_DONE;
    struct report *report =
        options->from ? report_load(options->from, error) : count(options, &status, error);
    if (!report)
        return EXIT_USAGE;
    g_autofree char *text = starter_text(report);
    g_autoptr(GError) unwritten = NULL;
    if (text)
        write_new(text, &unwritten);
    else
        fail(&unwritten, EXIT_FAULT,
             "no steady count was observed, so " RULES_FILE " is not written");
    output_write(options, &(struct view){.kind = VIEW_RUN, .report = report}, error);
    g_autofree char *written =
        g_strdup_printf("wrote " RULES_FILE "; `callcost check`%s now holds the calls to it",
                        *options->libraries ? " with the same --library" : "");
    message_print(unwritten ? unwritten->message : written);
    report_free(report);
    return unwritten ? MAX(status, (enum exit_status)unwritten->code) : status;
}
