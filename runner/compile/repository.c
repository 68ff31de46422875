#include "compile/repository.h"

#include "base/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { GIT_SECONDS = 600 };

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define SUBMODULE_MODE "160000 "

/* Returns its output, or NULL. `env` may be NULL. */
static GString *git(const char *folder, const char *const *env, const char *const *words,
                    GError **error)
{
    /* Each of these would have git write beside its index, start a program, or leave files out. */
    static const char *const settings[] = {"core.splitIndex=false",     "core.fsmonitor=",
                                           "core.hooksPath=/dev/null",  "core.sparseCheckout=false",
                                           "submodule.recurse=false",   "core.ignoreStat=false",
                                           "core.untrackedCache=false", NULL};
    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    g_ptr_array_add(argv, "git");
    for (const char *const *setting = settings; *setting; setting++) {
        g_ptr_array_add(argv, "-c");
        g_ptr_array_add(argv, (char *)*setting);
    }
    for (; *words; words++)
        g_ptr_array_add(argv, (char *)*words);
    g_ptr_array_add(argv, NULL);
    /* A hook's variables speak of the folder that it was started in. */
    g_autoptr(GPtrArray) variables = g_ptr_array_new();
    const char *const *layers[] = {WORDS("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "LC_ALL=C",
                                         "GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1"),
                                   env};
    for (size_t i = 0; i < G_N_ELEMENTS(layers); i++)
        for (const char *const *each = layers[i]; each && *each; each++)
            g_ptr_array_add(variables, (char *)*each);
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

static char *git_line(const char *folder, const char *const *words, GError **error)
{
    GString *out = git(folder, NULL, words, error);
    if (!out)
        return NULL;
    g_string_truncate(out, out->len - g_str_has_suffix(out->str, "\n"));
    return g_string_free(out, FALSE);
}

/* Appends the entries of a command that ends each with a zero byte. */
static bool git_list(const char *folder, const char *const *env, const char *const *words,
                     GPtrArray *entries, GError **error)
{
    g_autoptr(GString) out = git(folder, env, words, error);
    for (gsize at = 0; out && at < out->len; at += strlen(out->str + at) + 1) {
        const char *entry = out->str + at;
        g_ptr_array_add(entries, g_strndup(entry, strlen(entry) - g_str_has_suffix(entry, "/")));
    }
    return out != NULL;
}

char *repository_top(const char *folder, GError **error)
{
    g_autofree char *program = g_find_program_in_path("git");
    if (!program) {
        fail(error, EXIT_USAGE, "git was not found; install it (Debian: apt install git)");
        return NULL;
    }
    g_autoptr(GError) problem = NULL;
    g_autofree char *top = git_line(folder, WORDS("rev-parse", "--show-toplevel"), &problem);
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
    return *name == '-' ? NULL
                        : git_line(top, WORDS("rev-parse", "--verify", "--quiet", name), NULL);
}

char *repository_commit(const char *top, const char *revision, GError **error)
{
    char *commit = commit_named(top, "", revision);
    if (commit)
        return commit;
    g_autofree char *remote = commit_named(top, "origin/", revision);
    g_autofree char *shallow = git_line(top, WORDS("rev-parse", "--is-shallow-repository"), NULL);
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

static GPtrArray *list_files(const char *top, const char *const *words, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    return git_list(top, NULL, words, paths, error) ? g_steal_pointer(&paths) : NULL;
}

GPtrArray *repository_untracked(const char *top, GError **error)
{
    return list_files(top, WORDS("ls-files", "-z", "--others", "--directory"), error);
}

GPtrArray *repository_ignored(const char *top, GError **error)
{
    return list_files(
        top, WORDS("ls-files", "-z", "--others", "--directory", "--ignored", "--exclude-standard"),
        error);
}

GPtrArray *repository_unignored(const char *top, GError **error)
{
    return list_files(top, WORDS("ls-files", "-z", "--cached", "--others", "--exclude-standard"),
                      error);
}

static bool clean(const char *folder, const char *const *env, const GPtrArray *spared,
                  GError **error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(words, g_strdup("clean"));
    g_ptr_array_add(words, g_strdup("-ffdxq"));
    for (guint i = 0; spared && i < spared->len; i++)
        g_ptr_array_add(words, g_strconcat("--exclude=/", spared->pdata[i], NULL));
    g_ptr_array_add(words, NULL);
    g_autoptr(GString) out = git(folder, env, (const char *const *)words->pdata, error);
    return out != NULL;
}

/* Those that the working tree has, each at the commit that the revision names. */
static bool export_submodules(const char *top, const char *folder, const char *notes,
                              const char *const *env, GError **error)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);
    if (!git_list(folder, env, WORDS("ls-files", "-z", "--stage"), entries, error))
        return false;
    for (guint i = 0; i < entries->len; i++) {
        const char *entry = entries->pdata[i], *tab = strchr(entry, '\t');
        if (!g_str_has_prefix(entry, SUBMODULE_MODE) || !tab)
            continue;
        const char *name = entry + strlen(SUBMODULE_MODE);
        g_autofree char *commit = g_strndup(name, strcspn(name, " "));
        g_autofree char *source = g_build_filename(top, tab + 1, NULL);
        g_autofree char *mark = g_build_filename(source, ".git", NULL);
        g_autofree char *copy = g_build_filename(folder, tab + 1, NULL);
        if (g_file_test(mark, G_FILE_TEST_EXISTS) &&
            !repository_export(source, commit, copy, notes, NULL, error)) {
            g_prefix_error(error, "the submodule %s needs `git fetch`: ", tab + 1);
            return false;
        }
    }
    return true;
}

bool repository_export(const char *top, const char *commit, const char *folder, const char *notes,
                       const GPtrArray *spared, GError **error)
{
    g_autofree char *git_dir = git_line(top, WORDS("rev-parse", "--absolute-git-dir"), error);
    if (!git_dir)
        return false;
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, top, -1);
    g_autofree char *lock = g_strdup_printf("%s/index-%.16s.lock", notes, digest);
    g_autofree char *index = g_strdup_printf("GIT_INDEX_FILE=%s/index-%.16s", notes, digest);
    g_autofree char *objects = g_strconcat("GIT_DIR=", git_dir, NULL);
    g_autofree char *tree = g_strconcat("GIT_WORK_TREE=", folder, NULL);
    const char *const *env = WORDS(index, objects, tree);
    remove(lock); /* a killed run's */
    g_mkdir_with_parents(folder, S_IRWXU);
    g_autoptr(GString) out = git(folder, env, WORDS("read-tree", "--reset", "-u", commit), error);
    return out && clean(folder, env, spared, error) &&
           export_submodules(top, folder, notes, env, error);
}
