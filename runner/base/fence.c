#include "base/fence.h"

#include "base/paths.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* What stands around a path in a list, a command or source text. */
#define DELIMITERS ":;,= \t\r\n\"'`()[]{}<>|&@!"

struct fence *fence_new(enum fence_kind kind)
{
    struct fence *fence = g_new(struct fence, 1);
    *fence = (struct fence){.kind = kind,
                            .swaps = g_array_new(FALSE, FALSE, sizeof(struct folder_pair)),
                            .views = g_array_new(FALSE, FALSE, sizeof(struct folder_pair)),
                            .read_only = g_ptr_array_new(),
                            .writable = g_ptr_array_new()};
    return fence;
}

void fence_free(struct fence *fence)
{
    if (!fence)
        return;
    g_array_unref(fence->swaps);
    g_array_unref(fence->views);
    g_ptr_array_unref(fence->read_only);
    g_ptr_array_unref(fence->writable);
    g_free(fence);
}

static bool ends_name(char character)
{
    return character == '/' || strchr(DELIMITERS, character);
}

static const struct folder_pair *swap_around(const struct fence *fence, const char *path)
{
    for (guint i = 0; i < fence->swaps->len; i++) {
        const struct folder_pair *swap = &g_array_index(fence->swaps, struct folder_pair, i);
        if (paths_below(path, swap->original))
            return swap;
    }
    return NULL;
}

/* Of a path in the swap's original, which other text may follow. */
static bool stays(const struct fence *fence, const struct folder_pair *swap, const char *path)
{
    const GPtrArray *lists[] = {fence->read_only, fence->writable};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        for (guint k = 0; k < lists[i]->len; k++) {
            const char *folder = lists[i]->pdata[k];
            if (paths_below(folder, swap->original) && g_str_has_prefix(path, folder) &&
                ends_name(path[strlen(folder)]))
                return true;
        }
    }
    return false;
}

bool fence_keeps_out(const struct fence *fence, const char *path)
{
    const struct folder_pair *swap = swap_around(fence, path);
    return swap && !stays(fence, swap, path);
}

/* The length of the innermost of the folders that holds the path, or 0. */
static size_t depth_in(const GPtrArray *folders, const char *path)
{
    size_t depth = 0;
    for (guint i = 0; i < folders->len; i++)
        if (paths_below(path, folders->pdata[i]))
            depth = MAX(depth, strlen(folders->pdata[i]));
    return depth;
}

bool fence_is_read_only(const struct fence *fence, const char *path)
{
    return depth_in(fence->read_only, path) > depth_in(fence->writable, path);
}

static bool leads_to_original(const struct fence *fence, const char *folder)
{
    for (guint i = 0; i < fence->swaps->len; i++)
        if (paths_below(g_array_index(fence->swaps, struct folder_pair, i).original, folder))
            return true;
    return false;
}

/* Appends the new name for the shortest start of the text that lies in an original, and returns the
 * length of that start; or 0. A longer one might leave again, as .venv/bin/python does. A name may
 * have a delimiter in it, and an original need not exist yet. */
static size_t relocate_start(const struct fence *fence, const char *text, GString *out)
{
    for (size_t length = 2; length < PATH_MAX && text[length - 1] && text[length - 1] != '\n';
         length++) {
        if (!ends_name(text[length]))
            continue;
        g_autofree char *start = g_strndup(text, length);
        g_autofree char *real = realpath(start, NULL);
        const char *path = real ? real : start;
        const struct folder_pair *swap = swap_around(fence, path);
        if (swap) {
            g_autofree char *whole = g_strdup_printf("%s%.*s", path, PATH_MAX, text + length);
            if (stays(fence, swap, whole))
                return 0;
            g_string_append_printf(out, "%s%s", swap->stand_in, path + strlen(swap->original));
            return length;
        }
        if (!real && text[length] == '/' && !leads_to_original(fence, start))
            return 0;
    }
    return 0;
}

/* Whether a slash after this much of a word starts a path: alone, after -I, or in file:///. */
static bool starts_path(const char *word, size_t length)
{
    return length == 0 || (*word == '-' && !memchr(word, '/', length)) ||
           (length == 2 && g_str_has_prefix(word, "//"));
}

char *fence_relocate(const struct fence *fence, const char *text)
{
    if (!fence || !text)
        return g_strdup(text);
    GString *out = g_string_new(NULL);
    for (const char *word = text; *text;) {
        size_t moved = *text == '/' && text[1] != '/' && starts_path(word, (size_t)(text - word))
                           ? relocate_start(fence, text, out)
                           : 0;
        if (!moved)
            g_string_append_c(out, *text);
        if (strchr(DELIMITERS, *text))
            word = text + 1;
        text += MAX(moved, 1);
    }
    return g_string_free(out, FALSE);
}

char **fence_relocate_all(const struct fence *fence, char *const *texts)
{
    char **moved = texts ? g_new0(char *, g_strv_length((char **)texts) + 1) : NULL;
    for (size_t i = 0; moved && texts[i]; i++)
        moved[i] = fence_relocate(fence, texts[i]);
    return moved;
}
