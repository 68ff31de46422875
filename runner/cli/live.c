#include "cli/live.h"

#include "base/outfile.h"
#include "cli/message.h"
#include "cli/output.h"
#include "cli/session.h"
#include "cli/terminal.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const struct options *asked;

static char *preview(struct report *so_far)
{
    struct listing listing = {0};
    output_listing(asked, &listing, NULL);
    struct style style = terminal_style(asked->color, STDERR_FILENO);
    struct report *report = session_hide(so_far, asked);
    GString *text =
        report ? render_top_lines(report->results->pdata[0], &listing, &style) : g_string_new(NULL);
    report_free(report);
    g_string_prepend(text, "Watching; Ctrl-C leaves the process running and reports.\n");
    return g_string_free(text, FALSE);
}

/* The cursor can go back only over what is on the screen, so lines neither wrap nor scroll away. */
static void show(const char *text)
{
    static unsigned lines;
    struct winsize size = {0};
    unsigned most = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row ? size.ws_row : 24;
    g_autoptr(GString) out = g_string_new(NULL);
    if (lines > 0)
        g_string_append_printf(out, "\r\033[%uA\033[J", lines);
    const char *end = text;
    for (lines = 0; lines + 1 < most && strchr(end, '\n'); lines++)
        end = strchr(end, '\n') + 1;
    if (lines > 0)
        g_string_append_printf(out, "\033[?7l%.*s\033[?7h", (int)(end - text), text);
    outfile_print_aside(out->str, out->len, NULL);
}

void live_prepare(const struct options *options, struct command_plan *plan)
{
    if (!message_can_redraw())
        return;
    asked = options;
    plan->preview = preview;
    plan->show = show;
}
