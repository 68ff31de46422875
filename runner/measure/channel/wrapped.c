#include "measure/channel/wrapped.h"

#include "base/paths.h"
#include "machine/sysfile.h"
#include "trace/thread.h"

#include <stdlib.h>
#include <string.h>

static pid_t id_in(const char *text)
{
    return (pid_t)strtol(text, NULL, 10);
}

pid_t wrapped_process(pid_t root, const char *program)
{
    if (!thread_accounts_exist())
        return 0;
    g_auto(GStrv) threads = sysfile_names("/proc/%d/task", root);
    for (char **thread = threads; thread && *thread; thread++) {
        g_autofree char *list = sysfile_text("/proc/%d/task/%s/children", root, *thread);
        g_auto(GStrv) children = g_strsplit(list ? list : "", " ", -1);
        for (char **child = children; *child; child++) {
            pid_t found = wrapped_process(id_in(*child), program);
            if (found)
                return found;
        }
    }
    g_autofree char *running = g_strdup_printf("/proc/%d/exe", root);
    return paths_are_one_file(running, program) ? root : 0;
}

pid_t wrapped_thread(pid_t pid, pid_t own_id)
{
    g_auto(GStrv) threads = sysfile_names("/proc/%d/task", pid);
    pid_t found = 0;
    for (char **thread = threads; thread && *thread; thread++) {
        g_autofree char *status = sysfile_text("/proc/%d/task/%s/status", pid, *thread);
        g_autofree char *ids = sysfile_field(status, "NSpid"); /* the innermost is the last */
        const char *innermost = ids ? strrchr(ids, '\t') : NULL;
        if (id_in(innermost ? innermost : *thread) == own_id)
            return id_in(*thread);
        if (id_in(*thread) == own_id) /* as it reads in a /proc that was not mounted anew */
            found = own_id;
    }
    return found;
}

bool wrapped_lacks_variable(pid_t pid, const char *assignment)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/environ", pid);
    g_autofree char *variables = NULL;
    gsize length = 0;
    if (!thread_accounts_exist() || !g_file_get_contents(path, &variables, &length, NULL))
        return false;
    for (const char *each = variables; each < variables + length; each += strlen(each) + 1)
        if (g_str_has_prefix(each, assignment))
            return false;
    return length > 0;
}
