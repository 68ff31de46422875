/* A process asks about a path again and again, and always gets the same answer. */
#include "findings/kind.h"

enum { LEAST_REPEATS = 9 };

static void see(const struct seen *seen)
{
    if (seen->file && seen->repetition == ANSWER_SAME)
        add_clue(seen, seen->site, seen->file, seen->cost);
}

/* The kernel's files are there to be asked again. */
static bool is_kernels(const char *path)
{
    g_autofree char *plain = g_canonicalize_filename(path, "/");
    return g_str_has_prefix(plain, "/proc/") || g_str_has_prefix(plain, "/sys/") ||
           (g_str_has_prefix(plain, "/dev/") && !g_str_has_prefix(plain, "/dev/shm/"));
}

static bool holds(const struct site *site, const struct file *file, const struct saving *saving)
{
    /* A hundred imports that each look at one folder are no line that asks again and again. */
    if (site->stack && site->stack->is_import && saving->times < LEAST_REPEATS)
        return false;
    return !file->is_changing && *file->path == '/' && !is_kernels(file->path);
}

static char *describe(const struct evidence *evidence)
{
    return g_strdup_printf("%s %s %s times%s, and the answer stays the same",
                           g_str_has_prefix(evidence->syscall, "open") ? "opens" : "asks for",
                           evidence->path, figure_whole(evidence->made).text, evidence->others);
}

/* A package may ask on purpose, as a database does for a journal that a crash has left. */
static const char *remedy(const struct evidence *evidence)
{
    return evidence->maker == MADE_BY_USER
               ? "keep the answer; if another program may change it, ask again when inotify says so"
               : NULL;
}

const struct kind repeated_kind = {.code = "repeated",
                                   .least_times = 50,
                                   .least_times_of_file = LEAST_REPEATS,
                                   .by_syscall = true,
                                   .can_overlap = true,
                                   .see = see,
                                   .holds = holds,
                                   .describe = describe,
                                   .remedy = remedy};
