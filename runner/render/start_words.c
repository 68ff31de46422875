#include "render/start_words.h"

#include "render/site_rows.h"
#include "render/text.h"
#include "report/nearest.h"

#include <string.h>

#define GAP "…"

char *program_words(const char *program, bool is_fork)
{
    g_autofree char *name =
        g_strconcat(program ? program : "(unknown)", is_fork ? " (fork)" : "", NULL);
    return text_one_line(name);
}

static void append_word(GString *out, const char *word)
{
    g_autofree char *quoted = command_line((char *[]){(char *)word, NULL});
    append_item(out, " ", "%s", quoted);
}

static void append_gap(GString *out)
{
    if (!g_str_has_suffix(out->str, " " GAP))
        append_item(out, " ", GAP);
}

char *arguments_words(const struct start_words *words)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (guint i = 0; i < words->kept->len; i++)
        append_word(out, words->kept->pdata[i]);
    if (words->left_out > 0)
        append_gap(out);
    return text_one_line(out->str);
}

/* Its last part, if the word is a path. */
static const char *name_in(const char *word)
{
    const char *slash = strrchr(word, '/');
    return slash && slash[1] && !strpbrk(word, " \t\n:=") ? slash + 1 : word;
}

static bool names_file(const char *word)
{
    return *word != '-' && !strpbrk(word, " \t\n=") && *name_in(word) &&
           strchr(name_in(word) + 1, '.');
}

char *brief_arguments_words(const struct start_words *words, unsigned width)
{
    const GPtrArray *kept = words->kept;
    g_autofree char *whole = arguments_words(words);
    if (text_width(whole) <= width)
        return g_steal_pointer(&whole);
    bool has_files = false;
    for (guint i = 1; i < kept->len; i++)
        has_files |= names_file(kept->pdata[i]);
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GHashTable) shown = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < kept->len; i++) {
        const char *word = kept->pdata[i];
        if (i == 0 || !has_files ||
            (names_file(word) && g_hash_table_add(shown, (char *)name_in(word))))
            append_word(out, i == 0 || has_files ? name_in(word) : word);
        else
            append_gap(out);
    }
    if (words->left_out > 0)
        append_gap(out);
    return text_shortened(out->str, width);
}

char *starter_words(const struct result *result, int site)
{
    const struct site *starter = site_that_started(result->sites, site);
    const struct source_line *nearest = starter ? stack_nearest(starter->stack) : NULL;
    /* A line of an installed script says more than its interpreter's name. */
    bool is_scripts = nearest && frame_rank(nearest) == PACKAGE_SOURCE && !nearest->object;
    if (!nearest || !(frame_is_own(nearest) || is_scripts) || nearest->handover)
        return text_one_line(starter ? starter->program : NULL);
    g_autoptr(GPtrArray) alone = g_ptr_array_new();
    g_ptr_array_add(alone, (void *)starter);
    return where_words(alone, false);
}
