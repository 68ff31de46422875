#include "report/nearest.h"

#include "report/package.h"

#include <string.h>

static bool is_in_project(const char *file)
{
    return !g_path_is_absolute(file) && *file != '~';
}

/* The few lines that an installer writes to start a package, such as .venv/bin/pytest. */
static bool is_launcher(const struct source_line *frame)
{
    const char *name = frame->file ? strrchr(frame->file, '/') : NULL;
    return name && name - frame->file > 3 && strncmp(name - 4, "/bin/", 5) == 0 &&
           !strchr(name, '.');
}

/* An older report has no authors. */
static enum author author_of(const struct source_line *frame)
{
    if (frame->author == AUTHOR_UNKNOWN)
        return frame->file && is_in_project(frame->file) ? AUTHOR_USER : AUTHOR_PACKAGE;
    return frame->author == AUTHOR_USER && is_launcher(frame) ? AUTHOR_PACKAGE : frame->author;
}

enum frame_rank frame_rank(const struct source_line *frame)
{
    bool has_source = frame->file || (frame->function && !frame->object);
    switch (author_of(frame)) {
    case AUTHOR_STANDARD:
        return frame->object ? OF_LIBC : STANDARD_SOURCE;
    case AUTHOR_RUNTIME:
        return frame->function ? IN_RUNTIME : NAMELESS;
    default:
        return !has_source                       ? frame->function ? NAMED : NAMELESS
               : author_of(frame) == AUTHOR_USER ? USERS_SOURCE
                                                 : PACKAGE_SOURCE;
    }
}

bool frame_is_own(const struct source_line *frame)
{
    return frame_rank(frame) == USERS_SOURCE;
}

bool frame_is_importers(const struct source_line *frame)
{
    const char *file = frame->file ? frame->file : "";
    return g_str_has_prefix(file, "<frozen importlib._bootstrap") ||
           g_str_has_prefix(file, "node:internal/modules/") ||
           strstr(file, "rubygems/core_ext/kernel_require.rb") ||
           g_str_has_suffix(file, "/composer/ClassLoader.php");
}

const char *frame_short_file(const struct source_line *frame)
{
    const char *file = frame->file;
    if (is_in_project(file) && author_of(frame) == AUTHOR_USER)
        return file;
    int slashes = 0;
    for (const char *at = file + strlen(file); at > file; at--)
        if (at[-1] == '/' && ++slashes == 2)
            return at;
    return file;
}

const char *handover_words(const struct source_line *frame)
{
    static const char *const words[] = {"", "asked at ", "started at "};
    return words[frame->handover];
}

static char *place_text(const struct source_line *frame)
{
    if (!frame->file && frame->function && frame->object)
        return g_strdup_printf("%s (%s)", frame->function, frame->object);
    if (!frame->file)
        return g_strdup(frame->function ? frame->function : frame->object ? frame->object : "?");
    g_autofree char *file = package_short_file(frame);
    GString *out = g_string_new(file);
    if (frame->line)
        g_string_append_printf(out, ":%u", frame->line);
    if (frame->function)
        g_string_append_printf(out, " in %s", frame->function);
    return g_string_free(out, FALSE);
}

char *frame_text(const struct source_line *frame)
{
    g_autofree char *place = place_text(frame);
    return g_strconcat(handover_words(frame), place, NULL);
}
