#include "report/topic.h"

#include <glib.h>
#include <string.h>

static const struct topic topics[] = {
    {"empty", "empty call", ANSWER_ANY, false, NULL, false},
    {"entry", "kernel entry and exit", ANSWER_ANY, false, NULL, false},
    {"pid", "process id", ANSWER_PID, true, "fork", false},
    {"ppid", "parent process id", ANSWER_PARENT, true, NULL, false},
    {"tid", "thread id", ANSWER_THREAD, true, "fork", false},
    {"uid", "user id", ANSWER_UID, true, NULL, false},
    {"clock", "monotonic clock", ANSWER_ADVANCING, false, NULL, false},
    {"walltime", "wall clock", ANSWER_NOW, false, NULL, false},
    {"cputime", "process CPU time", ANSWER_ADVANCING, false, NULL, false},
    {"getcpu", "current CPU", ANSWER_ANY, false, NULL, false},
    {"cwd", "working directory", ANSWER_CWD, true, "rename", false},
    {"cpus", "CPU count", ANSWER_POSITIVE, true, "affinity", false},
    {"hostname", "host name", ANSWER_HOSTNAME, true, NULL, false},
    {"random", "16 secure random bytes", ANSWER_CHANGING, false, NULL, false},
    {"localtime", "local time", ANSWER_HOUR, true, "timezone", false},
    {"getenv", "environment variable", ANSWER_ANY, false, NULL, false},
    {"write", "one unbuffered byte", ANSWER_ANY, false, NULL, false},
    {"putc", "one buffered byte", ANSWER_ANY, false, NULL, true},
    {"print", "print a line", ANSWER_ANY, false, NULL, true},
    {"file", "file access", ANSWER_ANY, false, NULL, false},
    {"mix", "UnixBench's system call mix", ANSWER_ANY, false, NULL, false},
};

unsigned topic_rank(const char *name)
{
    unsigned rank = 0;
    while (rank < G_N_ELEMENTS(topics) && strcmp(topics[rank].name, name) != 0)
        rank++;
    return rank;
}

const struct topic *topic_named(const char *name)
{
    unsigned rank = topic_rank(name);
    return rank < G_N_ELEMENTS(topics) ? &topics[rank] : NULL;
}
