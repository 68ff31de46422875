#include "versus/repository.h"

#include "versus/git.h"

#include <stdlib.h>
#include <string.h>

static char *top_of(const char *folder, GError **error)
{
    g_autofree char *program = g_find_program_in_path("git");
    if (!program) {
        fail(error, EXIT_USAGE, "git was not found; install it (Debian: apt install git)");
        return NULL;
    }
    g_autoptr(GError) problem = NULL;
    g_autofree char *top = git_line(folder, NULL, WORDS("rev-parse", "--show-toplevel"), &problem);
    char *real = top ? realpath(top, NULL) : NULL;
    if (!real && problem && !strstr(problem->message, "not a git repository"))
        g_propagate_error(error, g_steal_pointer(&problem));
    else if (!real)
        fail(error, EXIT_USAGE,
             "%s is not in a git repository; run callcost in a clone of the project, or compare "
             "two saved reports with `callcost compare`",
             folder);
    return real;
}

static char *commit_named(const char *top, const char *prefix, const char *revision)
{
    g_autofree char *name = g_strconcat(prefix, revision, "^{commit}", NULL);
    return *name == '-'
               ? NULL
               : git_line(top, NULL, WORDS("rev-parse", "--verify", "--quiet", name), NULL);
}

char *repository_commit(const struct repository *repository, const char *revision, GError **error)
{
    const char *top = repository->top;
    char *commit = commit_named(top, "", revision);
    if (commit)
        return commit;
    g_autofree char *remote = commit_named(top, "origin/", revision);
    g_autofree char *shallow =
        git_line(top, NULL, WORDS("rev-parse", "--is-shallow-repository"), NULL);
    const char *branch = revision + (g_str_has_prefix(revision, "origin/") ? strlen("origin/") : 0);
    bool is_shallow = g_strcmp0(shallow, "true") == 0;
    if (remote)
        fail(error, EXIT_USAGE, "unknown revision '%s' in this %s; did you mean git:origin/%s?",
             revision, is_shallow ? "shallow clone" : "repository", revision);
    else if (is_shallow && strpbrk(revision, "~^"))
        fail(error, EXIT_USAGE,
             "this is a shallow clone, which lacks the revision '%s'; run `git fetch --unshallow`, "
             "or in GitHub Actions check out with `fetch-depth: 0`",
             revision);
    else if (is_shallow)
        fail(error, EXIT_USAGE,
             "this is a shallow clone, which lacks the revision '%s'; run `git fetch --depth=1 "
             "origin %s` and use git:FETCH_HEAD, or in GitHub Actions check out with "
             "`fetch-depth: 0`",
             revision, branch);
    else
        fail(error, EXIT_USAGE,
             "unknown revision '%s'; `git branch --all` lists the branches, and `git fetch` gets "
             "newer ones",
             revision);
    return NULL;
}

char *repository_git_folder(const char *top, GError **error)
{
    g_autofree char *named = git_line(top, NULL, WORDS("rev-parse", "--git-common-dir"), error);
    g_autofree char *path = named ? g_canonicalize_filename(named, top) : NULL;
    char *real = path ? realpath(path, NULL) : NULL;
    return real ? real : g_steal_pointer(&path);
}

bool repository_has_submodule(const char *top, const char *entry)
{
    if (!g_str_has_prefix(entry, "160000 "))
        return false;
    g_autofree char *mark = g_build_filename(top, strchr(entry, '\t') + 1, ".git", NULL);
    return g_file_test(mark, G_FILE_TEST_EXISTS);
}

static bool add_others(const char *top, const char *prefix, const char *const *words,
                       GPtrArray *list, GError **error)
{
    g_autoptr(GPtrArray) names = git_list(top, NULL, words, error);
    for (guint i = 0; names && i < names->len; i++)
        g_ptr_array_add(list, g_build_filename(prefix, names->pdata[i], NULL));
    return names != NULL;
}

/* `prefix` is a submodule's path, or empty. */
static bool list_files(struct repository *repository, const char *prefix, GError **error)
{
    g_autofree char *top = g_build_filename(repository->top, prefix, NULL);
    g_autoptr(GPtrArray) entries = git_list(top, NULL, WORDS("ls-files", "-z", "--stage"), error);
    for (guint i = 0; entries && i < entries->len; i++) {
        g_autofree char *name = g_build_filename(prefix, strchr(entries->pdata[i], '\t') + 1, NULL);
        if (!repository_has_submodule(top, entries->pdata[i]))
            g_ptr_array_add(repository->unignored, g_steal_pointer(&name));
        else if (!list_files(repository, name, error))
            return false;
    }
    return entries &&
           add_others(top, prefix, WORDS("ls-files", "-z", "--others", "--exclude-standard"),
                      repository->unignored, error) &&
           add_others(top, prefix, WORDS("ls-files", "-z", "--others", "--directory"),
                      repository->untracked, error) &&
           add_others(top, prefix,
                      WORDS("ls-files", "-z", "--others", "--directory", "--ignored",
                            "--exclude-standard"),
                      repository->ignored, error);
}

struct repository *repository_open(const char *folder, GError **error)
{
    struct repository *repository = g_new(struct repository, 1);
    *repository = (struct repository){.top = top_of(folder, error),
                                      .unignored = g_ptr_array_new_with_free_func(g_free),
                                      .untracked = g_ptr_array_new_with_free_func(g_free),
                                      .ignored = g_ptr_array_new_with_free_func(g_free)};
    repository->git_folder = repository->top ? repository_git_folder(repository->top, error) : NULL;
    if (!repository->git_folder || !list_files(repository, "", error))
        g_clear_pointer(&repository, repository_free);
    return repository;
}

void repository_free(struct repository *repository)
{
    if (!repository)
        return;
    g_ptr_array_unref(repository->unignored);
    g_ptr_array_unref(repository->untracked);
    g_ptr_array_unref(repository->ignored);
    g_free(repository->top);
    g_free(repository->git_folder);
    g_free(repository);
}
