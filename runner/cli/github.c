#include "cli/github.h"

#include "base/outfile.h"
#include "base/textfile.h"
#include "cli/homes.h"
#include "cli/message.h"
#include "machine/privacy.h"
#include "render/annotations.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Past this many bytes, GitHub drops a step's whole summary. */
enum { LARGEST_SUMMARY = 1 << 20 };

#define CUT_NOTICE "> Cut to fit a job summary; `-o FILE` saves all of it.\n\n"

/* Keeps whole lines, and whole blocks of code. */
static void cut_to(GString *markdown, size_t room)
{
    g_string_prepend(markdown, CUT_NOTICE);
    size_t kept = 0;
    size_t fence = 0; /* the length of the open one */
    for (const char *line = markdown->str, *end = NULL; (end = strchr(line, '\n'));
         line = end + 1) {
        size_t ticks = strspn(line, "`");
        if (fence == 0 && ticks >= 3)
            fence = ticks;
        else if (ticks == fence)
            fence = 0;
        if ((size_t)(end + 1 - markdown->str) > room)
            break;
        if (fence == 0)
            kept = (size_t)(end + 1 - markdown->str);
    }
    g_string_truncate(markdown, kept);
}

bool github_summarize(const struct view *view, GError **error)
{
    const char *path = g_getenv("GITHUB_STEP_SUMMARY");
    if (!path || !*path || !(view->kind & VIEW_RESULT))
        return true;
    struct stat status;
    size_t used = (stat(path, &status) == 0 ? (size_t)status.st_size : 0) + strlen("\n\n");
    size_t room = used < LARGEST_SUMMARY ? LARGEST_SUMMARY - used : 0;
    g_autoptr(GString) markdown =
        render(format_named("markdown"), view, &(struct style){.unicode = true});
    if (markdown->len > room) {
        message_print("the job summary is cut short: GitHub allows a step 1 MiB");
        cut_to(markdown, room);
    }
    if (markdown->len == 0)
        return true;
    g_string_append_c(g_string_prepend_c(markdown, '\n'), '\n');
    return outfile_append(path, markdown->str, markdown->len, error);
}

/* GitHub wants a path from the repository's root, whatever the step's working directory. Rules
 * from standard input have none. */
static char *in_repository(const char *file)
{
    if (g_str_equal(file, textfile_name("-")))
        return NULL;
    const char *workspace = g_getenv("GITHUB_WORKSPACE");
    workspace = workspace && *workspace ? workspace : ".";
    g_autofree char *root = realpath(workspace, NULL);
    g_autofree char *name = homes_real_name(file, workspace);
    g_autofree char *path = realpath(name, NULL);
    bool inside = root && path && g_str_has_prefix(path, root) && path[strlen(root)] == '/';
    return inside ? g_strdup(path + strlen(root) + 1) : homes_shown_name(file);
}

static bool is_under_actions(void)
{
    return g_strcmp0(g_getenv("GITHUB_ACTIONS"), "true") == 0;
}

void github_annotate(const struct view *view)
{
    if (!is_under_actions())
        return;
    g_autoptr(GString) commands = g_string_new(NULL);
    render_annotations(commands, view, in_repository);
    fputs(commands->str, stderr);
}

/* Splits "FILE:LINE: cause", and returns the cause. A name may hold colons, and a cause may quote
 * anything, so only a file that exists counts. Other messages are returned whole. */
static const char *split_place(const char *message, char **file, unsigned *line)
{
    for (const char *colon = strchr(message, ':'); colon; colon = strchr(colon + 1, ':')) {
        const char *end = colon + 1 + strspn(colon + 1, G_CSET_DIGITS);
        if (end == colon + 1 || !g_str_has_prefix(end, ": "))
            continue;
        g_autofree char *name = g_strndup(message, (gsize)(colon - message));
        if (!g_file_test(name, G_FILE_TEST_IS_REGULAR))
            continue;
        *file = in_repository(name);
        *line = (unsigned)strtoul(colon + 1, NULL, 10);
        return end + strlen(": ");
    }
    return message;
}

void github_annotate_error(const char *message)
{
    if (!is_under_actions())
        return;
    g_autofree char *file = NULL;
    unsigned line = 0;
    struct own_names names = privacy_own_names();
    g_autofree char *cause =
        privacy_hide_names(&names, TEXT_PROSE, split_place(message, &file, &line));
    g_autoptr(GString) command = g_string_new(NULL);
    render_error_annotation(command, cause, file, line);
    fputs(command->str, stderr);
}
