#include "cli/output.h"

#include "base/cleanup.h"
#include "base/outfile.h"
#include "cli/github.h"
#include "cli/message.h"
#include "cli/terminal.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct destination {
    const struct format *format;
    const char *path;
};

static bool refuse_format(GError **error, enum view_kind kind, const char *problem)
{
    g_autofree char *names = format_names(kind, ", ");
    return fail(error, EXIT_USAGE, "%s; the formats here are %s", problem, names);
}

static const struct format *fit_format(const char *name, enum view_kind kind, GError **error)
{
    const struct format *format = format_named(name);
    if (format && format->views & kind)
        return format;
    g_autofree char *problem = format ? g_strdup_printf("%s can't show this result", format->name)
                                      : g_strdup_printf("unknown format '%s'", name);
    refuse_format(error, kind, problem);
    return NULL;
}

static const struct format *standard_format(const struct options *options, enum view_kind kind,
                                            GError **error)
{
    return fit_format(options->format ? options->format : "table", kind, error);
}

/* A plain word before a colon names a format, so that a misspelt one isn't taken for part of a
 * file's name. */
static bool parse_destination(const char *text, enum view_kind kind,
                              struct destination *destination, GError **error)
{
    size_t word = strspn(text, G_CSET_a_2_z G_CSET_A_2_Z "-");
    bool named = word > 0 && text[word] == ':';
    const struct format *implied = format_for_file(text);
    *destination = (struct destination){NULL, named ? text + word + 1 : text};
    if (!*destination->path || g_str_equal(destination->path, "-"))
        return fail(error, EXIT_USAGE, "-o needs a file's name; --format sets standard output");
    if (!named && !implied) {
        g_autofree char *problem =
            g_strdup_printf("the name '%s' doesn't tell a format: write -o FORMAT:FILE", text);
        return refuse_format(error, kind, problem);
    }
    g_autofree char *name = named ? g_strndup(text, word) : g_strdup(implied->name);
    destination->format = fit_format(name, kind, error);
    return destination->format != NULL;
}

static bool is_among(const char *path, char *const *others)
{
    for (; *others; others++)
        if (outfile_same(path, *others))
            return true;
    return false;
}

static bool is_file(const char *path, const char *other)
{
    return other && outfile_same(path, other);
}

/* A lone report stays one when it is written again as JSON. The arguments of a run are no files. */
static bool is_input(const struct destination *file, const struct options *options,
                     enum view_kind kind)
{
    const char *path = file->path;
    bool uses_usual_rules = options->init || (kind == VIEW_CHECK && !*options->arguments);
    return (kind & (VIEW_CHECK | VIEW_COMPARISON | VIEW_MERGE) &&
            is_among(path, options->arguments)) ||
           (uses_usual_rules && is_file(path, RULES_FILE)) || is_file(path, options->file) ||
           is_among(path, options->libraries) ||
           (file->format != format_named("json") && is_file(path, options->from));
}

bool output_listing(const struct options *options, struct listing *listing, GError **error)
{
    return listing_parse(listing, options->by, options->sort, (unsigned)options->top, error);
}

bool output_check(const struct options *options, enum view_kind kind, GError **error)
{
    if (!standard_format(options, kind, error) ||
        !output_listing(options, &(struct listing){0}, error))
        return false;
    g_autofree char **earlier = g_new0(char *, g_strv_length(options->outputs) + 1);
    for (size_t i = 0; options->outputs[i]; i++) {
        struct destination file;
        if (!parse_destination(options->outputs[i], kind, &file, error) ||
            !outfile_check(file.path, error))
            return false;
        if (is_among(file.path, earlier))
            return fail(error, EXIT_USAGE, "-o names %s twice", file.path);
        if (is_file(file.path, options->dump))
            return fail(error, EXIT_USAGE, "-o and --dump both name %s", file.path);
        if (is_input(&file, options, kind))
            return fail(error, EXIT_USAGE, "-o would overwrite %s, which is an input", file.path);
        earlier[i] = (char *)file.path;
    }
    return true;
}

static bool is_stdout(const char *path)
{
    struct stat file, out;
    return path && stat(path, &file) == 0 && fstat(STDOUT_FILENO, &out) == 0 &&
           file.st_dev == out.st_dev && file.st_ino == out.st_ino;
}

bool output_names_stdout(const struct options *options)
{
    for (char **output = options->outputs; *output; output++) {
        struct destination file;
        parse_destination(*output, VIEW_RUN, &file, NULL);
        if (is_stdout(file.path))
            return true;
    }
    return is_stdout(g_getenv("GITHUB_STEP_SUMMARY"));
}

static GString *render_or_warn(const struct format *format, const struct view *view,
                               const struct style *style)
{
    if (format_stays_empty(format, view)) {
        g_autofree char *message = g_strdup_printf(
            "the %s output has no entries: nothing that it holds was measured", format->name);
        message_print(message);
    }
    return render(format, view, style);
}

static bool write_file(const char *output, const struct view *view, GError **error)
{
    struct destination file;
    if (!parse_destination(output, view->kind, &file, error))
        return false;
    g_autoptr(GString) text = render_or_warn(file.format, view, &(struct style){.unicode = true});
    return outfile_write(file.path, text->str, text->len, error);
}

static bool write_standard_output(const struct options *options, const struct view *view,
                                  GError **error)
{
    const struct format *format = standard_format(options, view->kind, error);
    if (!format)
        return false;
    struct style style =
        terminal_style(options->color, options->to_standard_error ? STDERR_FILENO : STDOUT_FILENO);
    g_autoptr(GString) text = render_or_warn(format, view, &style);
    return (options->to_standard_error ? outfile_print_aside : outfile_print)(text->str, text->len,
                                                                              error);
}

/* Only one error can be returned: the latest. Those before it are printed. */
static void keep_latest(GError **latest, GError **fresh)
{
    if (!*fresh)
        return;
    if (*latest)
        message_print((*latest)->message);
    g_clear_error(latest);
    *latest = g_steal_pointer(fresh);
}

bool output_write(const struct options *options, const struct view *given, GError **error)
{
    struct view listed = *given;
    const struct view *view = &listed;
    if (!output_listing(options, &listed.listing, error))
        return false;
    message_progress_clear();
    cleanup_run_now(); /* a pipe's reader may keep us waiting */
    GError *latest = NULL;
    GError *fresh = NULL;
    /* Files come first, so that they are there even if a pager is interrupted. */
    for (char **output = options->outputs; *output; output++) {
        write_file(*output, view, &fresh);
        keep_latest(&latest, &fresh);
    }
    github_summarize(view, &fresh);
    keep_latest(&latest, &fresh);
    write_standard_output(options, view, &fresh);
    keep_latest(&latest, &fresh);
    github_annotate(view);
    if (!latest)
        return true;
    g_propagate_error(error, latest);
    return false;
}
