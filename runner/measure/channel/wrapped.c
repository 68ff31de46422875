#include "measure/channel/wrapped.h"

#include "base/paths.h"
#include "base/procfs.h"
#include "machine/sysfile.h"

#include <stdlib.h>
#include <string.h>

pid_t wrapped_process(pid_t root, const char *program)
{
    g_autoptr(GArray) threads = procfs_ids(root, "task");
    g_autoptr(GArray) children = g_array_new(FALSE, FALSE, sizeof(pid_t));
    for (guint i = 0; i < threads->len; i++)
        procfs_add_children(children, root, g_array_index(threads, pid_t, i));
    for (guint i = 0; i < children->len; i++) {
        pid_t found = wrapped_process(g_array_index(children, pid_t, i), program);
        if (found)
            return found;
    }
    g_autofree char *running = g_strdup_printf("/proc/%d/exe", root);
    return procfs_is_ours() && paths_are_one_file(running, program) ? root : 0;
}

pid_t wrapped_thread(pid_t pid, pid_t own_id)
{
    g_autoptr(GArray) threads = procfs_ids(pid, "task");
    pid_t found = 0;
    for (guint i = 0; i < threads->len; i++) {
        pid_t thread = g_array_index(threads, pid_t, i);
        g_autofree char *status = procfs_text(thread, "status");
        g_autofree char *ids = sysfile_field(status, "NSpid"); /* the innermost is the last */
        const char *innermost = ids ? strrchr(ids, '\t') : NULL;
        if ((innermost ? strtol(innermost, NULL, 10) : thread) == own_id)
            return thread;
        if (thread == own_id) /* as it reads in a /proc that was not mounted anew */
            found = own_id;
    }
    return found;
}

bool wrapped_lacks_variable(pid_t pid, const char *assignment)
{
    g_auto(GStrv) variables = procfs_strings(pid, "environ");
    for (char **each = variables; *each; each++)
        if (g_str_has_prefix(*each, assignment))
            return false;
    return *variables != NULL;
}
