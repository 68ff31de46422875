#include "measure/detail/malloc_counter.h"

#include "base/paths.h"
#include "base/process.h"
#include "base/scratch.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static void prepend(struct job *job, const char *variable, const char *entry)
{
    g_auto(GStrv) environment = process_environment(job->env);
    const char *rest = g_environ_getenv(environment, variable);
    g_autofree char *list = g_strjoin(":", entry, rest && *rest ? rest : NULL, NULL);
    /* The variable may be there twice, and the last one wins. */
    guint length = g_strv_length(job->env);
    job->env = g_renew(char *, job->env, length + 2);
    job->env[length] = g_strconcat(variable, "=", list, NULL);
    job->env[length + 1] = NULL;
}

static struct malloc_counts *map_new_file(const char *path)
{
    int file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    size_t size = sizeof(struct malloc_counts);
    void *shared = file >= 0 && ftruncate(file, (off_t)size) == 0
                       ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                       : MAP_FAILED;
    close_fd(&file);
    return shared == MAP_FAILED ? NULL : shared;
}

struct malloc_counter malloc_counter_open(struct job *job)
{
    g_autofree char *library = paths_own_file(MALLOC_COUNTER);
    struct malloc_counter counter = {NULL, access(library, R_OK) == 0 ? scratch_new(NULL) : NULL};
    g_autofree char *path =
        counter.folder ? g_build_filename(counter.folder, "counts", NULL) : NULL;
    counter.counts = path ? map_new_file(path) : NULL;
    if (!counter.counts)
        return counter;
    counter.counts->has_before = job->probe->before != NULL;
    counter.counts->counts_growth = !job->probe->program->is_native;
    job->env = g_environ_setenv(job->env, MALLOC_COUNTS_VARIABLE, path, TRUE);
    bool has_space = strchr(library, ' ') != NULL; /* at which LD_PRELOAD would end the path */
    g_autofree char *own_folder = g_path_get_dirname(library);
    if (has_space)
        prepend(job, "LD_LIBRARY_PATH", own_folder);
    prepend(job, "LD_PRELOAD", has_space ? MALLOC_COUNTER : library);
    return counter;
}

void malloc_counter_seal(struct malloc_counter *counter)
{
    scratch_remove(g_steal_pointer(&counter->folder));
}

void malloc_counter_close(struct malloc_counter *counter)
{
    malloc_counter_seal(counter);
    if (counter->counts)
        munmap(g_steal_pointer(&counter->counts), sizeof *counter->counts);
}
