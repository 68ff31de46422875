#include "report/nearest.h"

#include <string.h>

enum rank { OF_LIBC = 1, NAMELESS, NAMED, OF_LANGUAGE, OF_PACKAGE, OF_USER, OF_PROJECT };

/* Where package managers and toolchains put source files. A pattern that starts with a slash may
 * stand anywhere in a path, and the others at its start. */
static const struct {
    enum rank rank;
    const char *patterns;
} homes[] = {
    {OF_PACKAGE, "/site-packages/ /dist-packages/ /node_modules/ /gems/ /vendor/ /.cargo/"
                 " /pkg/mod/ /usr/share/nodejs/ /vendor_ruby/"},
    {OF_LANGUAGE, "< node: ../ ./ /lib/python3 /lib/ruby/ /rustc/ /rustlib/ /usr/include/"
                  " /include/c++/ /usr/lib/ /usr/src/debug/ /usr/share/go /go/src/ java/ javax/"
                  " jdk/ sun/"},
};

static bool lies_in(const char *file, const char *patterns)
{
    g_autofree char *rooted = g_strconcat("/", file, NULL);
    g_auto(GStrv) each = g_strsplit(patterns, " ", -1);
    for (char **pattern = each; *pattern; pattern++)
        if (**pattern == '/' ? strstr(rooted, *pattern) != NULL : g_str_has_prefix(file, *pattern))
            return true;
    return false;
}

static enum rank rank_of_file(const char *file)
{
    static GHashTable *known; /* files are interned */
    if (!known)
        known = g_hash_table_new(NULL, NULL);
    enum rank rank = (enum rank)GPOINTER_TO_INT(g_hash_table_lookup(known, file));
    if (rank)
        return rank;
    rank = g_path_is_absolute(file) || *file == '~' ? OF_USER : OF_PROJECT;
    for (size_t i = G_N_ELEMENTS(homes); i-- > 0;)
        if (lies_in(file, homes[i].patterns))
            rank = homes[i].rank;
    if (g_str_equal(file, "<string>") || g_str_equal(file, "<stdin>"))
        rank = OF_PACKAGE; /* python -c, but also code that a library generates */
    g_hash_table_insert(known, (char *)file, GINT_TO_POINTER(rank));
    return rank;
}

static enum rank rank_of(const struct source_line *frame)
{
    const char *object = frame->object;
    if (object && (g_str_has_prefix(object, "libc.so") || g_str_has_prefix(object, "ld-") ||
                   g_str_has_prefix(object, "libpthread")))
        return OF_LIBC;
    return frame->file ? rank_of_file(frame->file) : frame->function ? NAMED : NAMELESS;
}

bool frame_is_own(const struct source_line *frame)
{
    return rank_of(frame) >= OF_USER;
}

int stack_nearest(const GArray *stack)
{
    int nearest = -1;
    enum rank best = 0;
    for (guint i = 0; i < stack->len && best < OF_PROJECT; i++) {
        enum rank rank = rank_of(&g_array_index(stack, struct source_line, i));
        if (rank > best) {
            best = rank;
            nearest = (int)i;
        }
    }
    return nearest;
}

/* A library's folders are those of the machine that built or installed it. */
static const char *last_parts(const char *path)
{
    int slashes = 0;
    for (const char *at = path + strlen(path); at > path; at--)
        if (at[-1] == '/' && ++slashes == 2)
            return at;
    return path;
}

char *frame_text(const struct source_line *frame)
{
    if (!frame->file && frame->function && frame->object)
        return g_strdup_printf("%s (%s)", frame->function, frame->object);
    if (!frame->file)
        return g_strdup(frame->function ? frame->function : frame->object ? frame->object : "?");
    GString *out =
        g_string_new(rank_of(frame) == OF_PROJECT ? frame->file : last_parts(frame->file));
    if (frame->line)
        g_string_append_printf(out, ":%u", frame->line);
    if (frame->function)
        g_string_append_printf(out, " in %s", frame->function);
    return g_string_free(out, FALSE);
}
