/* The small text files of /proc and /sys, any of which may be missing. */
#ifndef CALLCOST_MACHINE_SYSFILE_H
#define CALLCOST_MACHINE_SYSFILE_H

#include <glib.h>

#define SYS_CPU "/sys/devices/system/cpu"

/* For tests: a folder that stands for "/". It must outlive its use; "" is the real one. */
void sysfile_set_root(const char *folder);

/* Another system's files. Each gives what the caller frees, or NULL. */
struct sysfile_source {
    char *(*text)(const char *path);
    char **(*names)(const char *path);
};

/* Reads from there, until it is set to NULL. */
void sysfile_set_source(const struct sysfile_source *source);

/* The file's text as UTF-8, without the space around it; or NULL. The caller frees it. */
char *sysfile_text(const char *path_format, ...) G_GNUC_PRINTF(1, 2);

/* The number that the file starts with, or NAN. */
double sysfile_number(const char *path_format, ...) G_GNUC_PRINTF(1, 2);

/* The names in a folder, in no order; or NULL. The caller frees the list. */
char **sysfile_names(const char *path_format, ...) G_GNUC_PRINTF(1, 2);

/* The value in the first line of `text` that reads "NAME: VALUE" or "NAME VALUE"; or NULL, also for
 * a `text` of NULL. The caller frees it. */
char *sysfile_field(const char *text, const char *name);

#endif
