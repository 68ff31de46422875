/* Other processes, as /proc shows them. A thread's id will do for a process's. Where /proc is
 * missing or foreign, these give NULL or nothing. The caller frees what they return. */
#ifndef CALLCOST_BASE_PROCFS_H
#define CALLCOST_BASE_PROCFS_H

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* Whether there is a /proc, and it knows processes by the ids that they have here. */
bool procfs_is_ours(void);

/* `name` is a path below /proc/PID. */
char *procfs_text(pid_t pid, const char *name);
char *procfs_link(pid_t pid, const char *name);
/* The strings of "cmdline" or "environ". There may be none. */
char **procfs_strings(pid_t pid, const char *name);
/* The ints that name the entries of a folder, such as "task" or "fd"; and all processes' ids. */
GArray *procfs_ids(pid_t pid, const char *name);
GArray *procfs_processes(void);
/* Appends the ids of the thread's children. */
void procfs_add_children(GArray *ids, pid_t process, pid_t thread);

/* These two point into a file's text, which may be NULL, or else give "". */

/* A field of `stat` after the name, by its number in proc(5). */
enum { STAT_STATE = 3, STAT_PARENT = 4, STAT_PROCESSOR = 39 };
const char *procfs_stat_field(const char *text, int field);
/* What follows this label, such as "\nTgid:" in `status`. */
const char *procfs_after(const char *text, const char *label);

#endif
