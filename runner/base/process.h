/* Child processes that never outlive the runner. No shell is ever involved. */
#ifndef CALLCOST_BASE_PROCESS_H
#define CALLCOST_BASE_PROCESS_H

#include "base/fence.h"

#include <sys/types.h>

enum { PROCESS_MAX_FDS = 5, PROCESS_WRONG_FORMAT = 126 };

struct process_spec {
    char *const *argv; /* argv[0] is looked up in PATH */
    char *const *env;  /* NAME=VALUE to set and NAME to unset, on top of the runner's; or NULL */
    const char *cwd;   /* or NULL */
    const struct fence
        *fence; /* that it runs within, and that its words are led through; or NULL */
    /* What becomes descriptor 0, 1, ... of the child. 0 stands for /dev/null in the first three
     * and for nothing in the others. */
    int fds[PROCESS_MAX_FDS];
    /* Optional; runs in the child just before exec. */
    void (*before_exec)(void *data);
    void *data;
    bool keeps_all_output; /* in process_capture(), beyond its limit */
};

/* Starts a child in a process group of its own. Returns its pid, or -1. A failed exec shows as
 * exit status 127, or PROCESS_WRONG_FORMAT when the kernel can't run such programs, with the cause
 * on the child's standard error. */
pid_t process_start(const struct process_spec *spec, GError **error);

/* The runner's environment with such changes as a spec's. The caller frees it. */
char **process_environment(char *const *changes);

/* Kills the child with its descendants and returns its wait status. */
int process_end(pid_t pid);

/* Waits for a child's end, through signals. Returns its wait status, or -1 if there is none. */
int process_wait(pid_t pid);

/* For a tracer, whose wait may take the status of a child that was started here. */
void process_note_end(pid_t pid, int status);
bool process_has_ended(pid_t pid);

/* "exited with status 1" or "was killed by SIGSEGV (Segmentation fault)". The caller frees it. */
char *process_describe_status(int status);

/* Runs a command to its end, for `timeout` seconds at most; spec->fds is ignored. Its standard
 * output and error are appended to `out` and `err`, which may be the same, up to 1 MiB each.
 * Returns false, with the cause, unless it exits with status 0. */
bool process_capture(const struct process_spec *spec, double timeout, GString *out, GString *err,
                     GError **error);

/* Cuts off what /proc appends to the path of a file that is gone. Returns the path. */
char *path_strip_deleted(char *path);

/* "SIGINT". */
const char *signal_name(int number);

/* A close-on-exec file without a name, for a command's "input" or "output"; or -1. */
int process_scratch_file(const char *purpose, GError **error);

/* A close-on-exec pipe. */
bool process_pipe(int ends[2], GError **error);

/* Closes the descriptor unless it is -1, and makes it so. */
void close_fd(int *fd);

#endif
