/* The topics that start a process and wait for it: fork, spawn and startup. */
#include "fixture.h"
#include "loop.h"
#include "require.h"
#include "samples.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ; /* NOLINT(readability-redundant-declaration): not in every unistd.h */

#ifndef WORKER_RUNTIME
#define WORKER_RUNTIME "c"
#endif

static char empty_program[SAMPLE_PATH_SIZE];

/* Each gives the child's status, or -1 with errno. */
static int wait_for(pid_t child)
{
    int status = -1;
    return child > 0 && waitpid(child, &status, 0) == child ? status : -1;
}

static int spawn(char *program)
{
    pid_t child = -1;
    char *argv[] = {program, NULL};
    return succeeded(posix_spawnp(&child, program, NULL, NULL, argv, environ)) ? wait_for(child)
                                                                               : -1;
}

/* Without a program, the child ends at once. */
static int fork_and_run(char *program)
{
    pid_t child = fork();
    if (child != 0)
        return wait_for(child);
    if (program)
        execvp(program, (char *[]){program, NULL});
    _exit(program ? 127 : 0);
}

static inline int checked(int status)
{
    must(status >= 0, "starting a child");
    return status;
}

/* A unikernel has these functions, and they fail. */
static const char *try_child(int (*start)(char *), char *program, const char *what)
{
    signal(SIGCHLD, SIG_DFL); /* to ignore it would discard the status */
    int status = start(program);
    if (status > 0) /* the child could not run the program */
        errno = ENOENT;
    return require(status == 0, what);
}

static const char *try_fork(void **state)
{
    (void)state;
    return try_child(fork_and_run, NULL, "fork");
}

static const char *try_exec(void **state)
{
    (void)state;
    return try_child(fork_and_run, "true", "running `true`");
}

static const char *try_spawn(void **state)
{
    (void)state;
    return try_child(spawn, "true", "running `true`");
}

static const char *try_empty_program(void **state)
{
    (void)state;
    static const char name[] = "callcost-empty-" WORKER_RUNTIME;
    if (samples_find(PROGRAMS_VARIABLE, name, empty_program))
        return "there is no callcost-empty-" WORKER_RUNTIME " beside the worker";
    return try_child(spawn, empty_program, name);
}

PROBE(forked, checked(fork_and_run(NULL)))
PROBE(spawned, checked(spawn("true")))
PROBE(executed, checked(fork_and_run("true")))
PROBE(started, checked(spawn(empty_program)))

static const struct callcost_probe rows[] = {
    ROW("fork/c", "fork, _exit, waitpid", forked, try_fork),
    ROW("spawn/c", "posix_spawnp, waitpid", spawned, try_spawn),
    ROW("spawn/c/fork", "fork, execvp, waitpid", executed, try_exec),
    ROW("startup/c", "int main(void) {}", started, try_empty_program),
};
TOPIC(children, rows);
