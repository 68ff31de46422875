#include "render/site_words.h"

#include "render/text.h"
#include "report/figure.h"
#include "report/nearest.h"

#include <stdbool.h>
#include <string.h>

enum { PATHS_SHOWN = 3, INNER_FRAMES = 3, FRAMES_SHOWN = 7, LONGEST_NAME = 100 };

/* Files of the project are relative to it. */
static bool is_users(const struct source_line *frame)
{
    return frame->file && !g_path_is_absolute(frame->file) && frame->file[0] != '~';
}

static bool says_something(const struct source_line *frame)
{
    return frame->function || frame->file;
}

/* A library's folders are those of the machine that built it. */
static const char *last_parts(const char *path)
{
    int slashes = 0;
    for (const char *at = path + strlen(path); at > path; at--)
        if (at[-1] == '/' && ++slashes == 2)
            return at;
    return path;
}

static void append_frame(GString *out, const struct source_line *frame)
{
    g_autofree char *place = text_one_line(frame->file ? frame->file : frame->object);
    g_autofree char *function = text_shortened(frame->function, LONGEST_NAME);
    if (!frame->file) {
        g_string_append(out, frame->function ? function : "?");
        if (frame->object) /* a language's built-in function has none */
            g_string_append_printf(out, " (%s)", place);
        return;
    }
    g_string_append(out, is_users(frame) ? place : last_parts(place));
    if (frame->line)
        g_string_append_printf(out, ":%u", frame->line);
    if (frame->function)
        g_string_append_printf(out, " in %s", function);
}

static void append_paths(GString *out, const GPtrArray *paths, guint most)
{
    for (guint i = 0; i < MIN(paths->len, most); i++) {
        g_autofree char *path = text_one_line(paths->pdata[i]);
        g_string_append_printf(out, "%s\"%s\"", i ? ", " : " ", path);
    }
    g_string_append(out, paths->len > most ? " and more" : "");
}

/* Where a library in the runtime's own language makes the call, its frames say why, and the
 * interpreter's only how. */
static void leave_out_interpreter(GPtrArray *frames)
{
    guint first = 0;
    while (first < frames->len && ((const struct source_line *)frames->pdata[first])->object)
        first++;
    if (first == frames->len || is_users(frames->pdata[first]))
        return;
    for (guint i = frames->len; i-- > 1;) {
        const struct source_line *frame = frames->pdata[i];
        if (frame->object && frame->author == AUTHOR_RUNTIME)
            g_ptr_array_remove_index(frames, i);
    }
}

/* The innermost frames, and then the user's own, or else those that have a name. */
static void append_stack(GString *out, const struct site *site)
{
    g_autoptr(GPtrArray) frames = stack_frames(site->stack);
    leave_out_interpreter(frames);
    bool has_users = false;
    for (guint i = 0; i < frames->len; i++)
        has_users |= is_users(frames->pdata[i]);
    bool skipped = false;
    enum handover handover = HANDOVER_NONE;
    for (guint i = 0, shown = 0; i < frames->len; i++) {
        const struct source_line *frame = frames->pdata[i];
        bool is_wanted =
            shown < INNER_FRAMES ? i < 2 || says_something(frame) : has_users && is_users(frame);
        is_wanted |= !has_users && says_something(frame) && shown < FRAMES_SHOWN - 2;
        bool is_new_part = frame->handover != handover;
        if (is_new_part)
            is_wanted = frame == site->stack->nearest;
        if (is_wanted && shown++ < FRAMES_SHOWN) {
            g_string_append(out, skipped ? "\n    … " : "\n    ");
            g_string_append(out, is_new_part ? handover_words(frame) : "");
            handover = frame->handover;
            append_frame(out, frame);
        }
        skipped = !is_wanted;
    }
}

char *site_words(const struct site *site, double calls)
{
    GString *out = g_string_new(NULL);
    g_string_printf(out, "%s %s", figure_count(site->per_call, calls).text, site->syscall);
    append_paths(out, site->paths, PATHS_SHOWN);
    for (size_t i = 0; i < site->errors.count; i++) {
        const struct tally_entry *failure = &site->errors.entries[i];
        bool is_all = failure->amount >= site->per_call;
        g_string_append_printf(out, "%s%s%s%s", i == 0 ? " (" : " + ",
                               is_all ? "" : figure_count(failure->amount, calls).text,
                               is_all ? "" : " ", failure->name);
    }
    g_string_append(out, site->errors.count > 0 ? ")" : "");
    append_stack(out, site);
    return g_string_free(out, FALSE);
}

char *site_in_brief(const struct site *site)
{
    GString *out = g_string_new(site->syscall);
    append_paths(out, site->paths, 1);
    const struct source_line *nearest = stack_nearest(site->stack);
    if (nearest) {
        g_string_append_printf(out, nearest->handover ? ", %s" : " at %s", handover_words(nearest));
        append_frame(out, nearest);
    }
    return g_string_free(out, FALSE);
}
