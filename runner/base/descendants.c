#include "base/descendants.h"

#include "base/procfs.h"

#ifdef CALLCOST_LINUX

#include <errno.h>
#include <glib.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Children from before exec, such as a shell's process substitution: not ours to kill. */
static GHashTable *inherited;
/* Asked once, so that an outside strace sees the same number of getpid calls in every run. */
static pid_t own_pid;

static bool has_children(void)
{
    siginfo_t info;
    return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

static pid_t parent_of(pid_t pid)
{
    g_autofree char *stat = procfs_text(pid, "stat");
    return (pid_t)strtol(procfs_stat_field(stat, STAT_PARENT), NULL, 10);
}

static GHashTable *list_children(void)
{
    GHashTable *children = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) all = has_children() ? procfs_processes() : NULL;
    for (guint i = 0; all && i < all->len; i++)
        if (parent_of(g_array_index(all, pid_t, i)) == own_pid)
            g_hash_table_add(children, GINT_TO_POINTER(g_array_index(all, pid_t, i)));
    return children;
}

GArray *descendants_of(pid_t root, pid_t spared)
{
    g_autoptr(GHashTable) parents = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) all = procfs_processes();
    for (guint i = 0; i < all->len; i++) {
        pid_t pid = g_array_index(all, pid_t, i);
        g_hash_table_insert(parents, GINT_TO_POINTER(pid), GINT_TO_POINTER(parent_of(pid)));
    }
    g_hash_table_remove(parents, GINT_TO_POINTER(spared));
    GArray *found = g_array_new(FALSE, FALSE, sizeof(pid_t));
    GHashTableIter each;
    g_hash_table_iter_init(&each, parents);
    for (gpointer child, above; g_hash_table_iter_next(&each, &child, &above);) {
        /* An id that was reused during the listing could close a circle. */
        for (guint steps = g_hash_table_size(parents);
             above && GPOINTER_TO_INT(above) != root && steps > 0; steps--)
            above = g_hash_table_lookup(parents, above);
        if (GPOINTER_TO_INT(above) == root)
            g_array_append_vals(found, &(pid_t){GPOINTER_TO_INT(child)}, 1);
    }
    return found;
}

void descendants_adopt(void)
{
    if (inherited)
        return;
    own_pid = getpid();
    inherited = list_children();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

/* Waits for anything, since a child can't end before its traced threads are reaped. */
static void reap(GHashTable *children)
{
    while (g_hash_table_size(children) > 0) {
        int status = 0;
        pid_t reaped = waitpid(-1, &status, __WALL);
        if (reaped < 0 && errno != EINTR)
            return;
        if (reaped > 0 && !WIFSTOPPED(status)) {
            g_hash_table_remove(children, GINT_TO_POINTER(reaped));
            g_hash_table_remove(inherited, GINT_TO_POINTER(reaped));
        }
    }
}

void descendants_kill(void)
{
    /* Each generation is adopted when the one above it dies. */
    for (bool killed = true; killed;) {
        g_autoptr(GHashTable) children = list_children();
        GHashTableIter each;
        g_hash_table_iter_init(&each, children);
        for (gpointer child; g_hash_table_iter_next(&each, &child, NULL);)
            if (g_hash_table_contains(inherited, child) || kill(GPOINTER_TO_INT(child), SIGKILL))
                g_hash_table_iter_remove(&each);
        killed = g_hash_table_size(children) > 0;
        reap(children);
    }
}

static bool has_variable(int pid, const char *variable)
{
    g_auto(GStrv) environment = procfs_strings(pid, "environ");
    return g_environ_getenv(environment, variable) != NULL;
}

void descendants_kill_with(const char *variable)
{
    descendants_adopt();
    g_autoptr(GHashTable) children = list_children();
    GHashTableIter each;
    g_hash_table_iter_init(&each, children);
    for (gpointer child; g_hash_table_iter_next(&each, &child, NULL);)
        if (!has_variable(GPOINTER_TO_INT(child), variable))
            g_hash_table_add(inherited, child);
    descendants_kill();
}

void descendants_bind_to_parent(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

#else /* Process groups, and a worker's exit when its commands end, have to do. */

void descendants_adopt(void)
{
}

void descendants_kill(void)
{
}

void descendants_kill_with(const char *variable)
{
    (void)variable;
}

void descendants_bind_to_parent(void)
{
}

#endif
