#include "report/package.h"

#include "base/intern.h"
#include "report/nearest.h"

#include <string.h>

/* Where each package manager puts the name. The last match counts, since packages nest.
 * `after` is set to what follows the name in `file`. */
static char *name_in_layout(const char *file, const char **after)
{
    static const char *const layouts[] = {
        "(?:site|dist)-packages/([^/.]+)",
        "(?:node_modules|share/nodejs)/((?:@[^/]+/)?[^/]+)/",
        "gems/([^/]+?)-\\d[^/]*/",
        "(?:vendor|site)_ruby/(?:\\d[^/]*/)?([^/.]+)",
        "(?:registry/src/[^/]+|cargo/registry)/([^/]+?)-\\d+\\.\\d+\\.[^/]+/",
        "git/checkouts/([^/]+)-[0-9a-f]{16}/",
        "(?!v\\d+@)([^/]+)@v\\d+\\.\\d+\\.\\d+[^/]*/", /* Go */
        "([^/]+/v\\d+)@v\\d+\\.\\d+\\.\\d+[^/]*/",
        "vendor/([^/]+/[^/]+)/.*\\.php\\b", /* Composer */
        "share/php/([^/]+)/",
        NULL};
    static GRegex *any_layout;
    if (!any_layout) {
        g_autofree char *choices = g_strjoinv("|", (char **)layouts);
        g_autofree char *pattern = g_strdup_printf("^(?:.*/)?(?|%s)", choices);
        any_layout = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    }
    g_autoptr(GMatchInfo) match = NULL;
    int end = 0;
    if (!g_regex_match(any_layout, file, 0, &match))
        return NULL;
    g_match_info_fetch_pos(match, 1, NULL, &end);
    *after = file + end;
    return g_match_info_fetch(match, 1);
}

char *package_short_file(const struct source_line *frame)
{
    const char *tail = frame_short_file(frame), *after = NULL;
    g_autofree char *name = tail == frame->file ? NULL : name_in_layout(frame->file, &after);
    const char *within = name ? strchr(after, '/') : NULL;
    if (!within || (g_str_has_prefix(tail, name) && tail[strlen(name)] == '/'))
        return g_strdup(tail);
    return tail > within + 1 ? g_strconcat(name, "/…/", tail, NULL)
                             : g_strconcat(name, within, NULL);
}

/* Without a layout it is the library or program, or else the folder, which is Java's package. */
static char *name_of(const struct source_line *frame)
{
    const char *after = NULL;
    char *name = frame->file ? name_in_layout(frame->file, &after) : NULL;
    if (name || frame->object || !frame->file)
        return name ? name : g_strdup(frame->object ? frame->object : frame->function);
    return g_path_get_dirname(frame->file);
}

static const char *package_of(const struct source_line *frame)
{
    static GHashTable *known; /* frames are interned */
    if (!known)
        known = g_hash_table_new(NULL, NULL);
    const char *package = g_hash_table_lookup(known, frame);
    if (!package) {
        g_autofree char *name = name_of(frame);
        package = intern(name ? name : "?");
        g_hash_table_insert(known, (void *)frame, (void *)package);
    }
    return package;
}

const char *stack_package(const struct stack_node *stack)
{
    /* What a thread or a program does is not the doing of the package that started it. */
    for (const struct stack_node *node = stack; node && node->frame->handover != HANDOVER_STARTED;
         node = node->caller) {
        enum frame_rank rank = frame_rank(node->frame);
        const char *file = node->frame->file;
        if (!node->frame->author && file && *file == '<') /* a string, of whoever ran it */
            continue;
        if (rank == USERS_SOURCE)
            return intern(USERS_PACKAGE);
        if (rank == PACKAGE_SOURCE && !frame_is_importers(node->frame))
            return package_of(node->frame);
    }
    stack = stack_own(stack);
    if (!stack)
        return NULL;
    return stack->nearest->object ? stack->nearest->object : intern("(standard library)");
}
