#include "catalog/needs.h"

#include "base/paths.h"
#include "base/process.h"
#include "base/scratch.h"
#include "loopback.h"
#include "samples.h"

#include <errno.h>
#include <unistd.h>

/* Each returns why it can't be had, which the caller frees; or NULL. */

static char *provide_samples(void)
{
    static bool is_done;
    if (is_done)
        return NULL;
    g_autoptr(GError) error = NULL;
    const char *folder = scratch_new(&error);
    if (!folder)
        return g_strdup(error->message);
    is_done = samples_write(folder);
    if (!is_done) {
        char *problem = g_strdup_printf("can't write its sample files: %s", g_strerror(errno));
        scratch_remove(folder);
        return problem;
    }
    g_autofree char *worker = paths_own_file("callcost-worker");
    g_autofree char *programs = g_path_get_dirname(worker);
    g_setenv(SAMPLES_VARIABLE, folder, TRUE);
    g_setenv(PROGRAMS_VARIABLE, programs, TRUE);
    return NULL;
}

static char *try_loopback(void)
{
    struct listener listener = {0};
    char *problem = g_strdup(loopback_listen(&listener));
    loopback_close(&listener);
    return problem;
}

static char *find_true(char **given)
{
    g_auto(GStrv) env = process_environment(given);
    const char *path = g_environ_getenv(env, "PATH");
    g_auto(GStrv) folders = g_strsplit(path ? path : "/bin:/usr/bin", ":", -1);
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *program = g_build_filename(*folder, "true", NULL);
        if (access(program, X_OK) == 0)
            return NULL;
    }
    return g_strdup("there is no program `true` on the PATH");
}

void needs_provide(struct probe *probe, char **env)
{
    enum need need = probe->topic ? probe->topic->need : NEEDS_NOTHING;
    g_autofree char *problem = need == NEEDS_SAMPLES    ? provide_samples()
                               : need == NEEDS_LOOPBACK ? try_loopback()
                               : need == NEEDS_TRUE     ? find_true(env)
                                                        : NULL;
    if (problem)
        probe_give_up(probe, STATUS_SKIPPED, problem);
}
