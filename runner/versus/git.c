#include "versus/git.h"

#include "base/process.h"

#include <string.h>

enum { GIT_SECONDS = 600 };

static void add_words(GPtrArray *list, const char *const *words)
{
    for (; words && *words; words++)
        g_ptr_array_add(list, (char *)*words);
}

static GString *git(const char *folder, const char *const *env, const char *const *words,
                    GError **error)
{
    /* Each of these would have git write beside its index, start a program, or skip a file. */
    static const char *const settings[] = {
        "core.splitIndex=false",   "core.fsmonitor=",           "core.hooksPath=/dev/null",
        "core.ignoreStat=false",   "core.untrackedCache=false", "index.sparse=false",
        "submodule.recurse=false", "filter.lfs.process=",       "filter.lfs.smudge=",
        "filter.lfs.clean=",       "filter.lfs.required=false", NULL};
    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    g_ptr_array_add(argv, "git");
    for (const char *const *setting = settings; *setting; setting++)
        add_words(argv, WORDS("-c", *setting));
    add_words(argv, words);
    g_ptr_array_add(argv, NULL);
    g_autoptr(GPtrArray) variables = g_ptr_array_new();
    add_words(variables, WORDS(GIT_PLACE_VARIABLES, "LC_ALL=C", "GIT_OPTIONAL_LOCKS=0",
                               "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL="));
    add_words(variables, env);
    g_ptr_array_add(variables, NULL);

    struct process_spec spec = {.argv = (char **)argv->pdata,
                                .env = (char **)variables->pdata,
                                .cwd = folder,
                                .keeps_all_output = true};
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GString) complaints = g_string_new(NULL);
    g_autoptr(GError) problem = NULL;
    if (process_capture(&spec, GIT_SECONDS, out, complaints, &problem))
        return g_steal_pointer(&out);
    fail(error, EXIT_USAGE, "%.1000s",
         complaints->len ? g_strstrip(complaints->str) : problem->message);
    return NULL;
}

char *git_line(const char *folder, const char *const *env, const char *const *words, GError **error)
{
    GString *out = git(folder, env, words, error);
    if (!out)
        return NULL;
    g_string_truncate(out, out->len - g_str_has_suffix(out->str, "\n"));
    return g_string_free(out, FALSE);
}

GPtrArray *git_list(const char *folder, const char *const *env, const char *const *words,
                    GError **error)
{
    g_autoptr(GString) out = git(folder, env, words, error);
    GPtrArray *entries = out ? g_ptr_array_new_with_free_func(g_free) : NULL;
    for (gsize at = 0; out && at < out->len; at += strlen(out->str + at) + 1) {
        const char *entry = out->str + at;
        g_ptr_array_add(entries, g_strndup(entry, strlen(entry) - g_str_has_suffix(entry, "/")));
    }
    return entries;
}
