#include "report/topic.h"

#include <glib.h>
#include <string.h>

static const struct topic topics[] = {
    {"empty", "empty call", "calls", .answer = ANSWER_ANY},
    {"entry", "kernel entry and exit", "calls", .answer = ANSWER_ANY},
    {"pid", "process id", "identity", ANSWER_PID, .cacheable = true, .event = "fork"},
    {"ppid", "parent process id", "identity", ANSWER_PARENT, .cacheable = true},
    {"tid", "thread id", "identity", ANSWER_THREAD, .cacheable = true, .event = "fork"},
    {"uid", "user id", "identity", ANSWER_UID, .cacheable = true},
    {"clock", "monotonic clock", "clocks", .answer = ANSWER_ADVANCING},
    {"walltime", "wall clock", "clocks", .answer = ANSWER_NOW},
    {"cputime", "process CPU time", "clocks", .answer = ANSWER_ADVANCING},
    {"getcpu", "current CPU", "surroundings", .answer = ANSWER_ANY},
    {"cwd", "working directory", "surroundings", ANSWER_CWD, .cacheable = true, .event = "rename"},
    {"cpus", "CPU count", "surroundings", ANSWER_POSITIVE, .cacheable = true, .event = "affinity"},
    {"hostname", "host name", "surroundings", ANSWER_HOSTNAME, .cacheable = true},
    {"random", "16 secure random bytes", "surroundings", .answer = ANSWER_CHANGING},
    {"localtime", "local time", "surroundings", ANSWER_HOUR, .cacheable = true,
     .event = "timezone"},
    {"getenv", "environment variable", "surroundings", .answer = ANSWER_ANY},
    {"write", "one unbuffered byte", "files", .answer = ANSWER_ANY},
    {"putc", "one buffered byte", "files", .buffered = true},
    {"print", "print a line", "files", .buffered = true},
    {"file", "file access", "files", .answer = ANSWER_ANY},
    {"mix", "UnixBench's system call mix", "files", .answer = ANSWER_ANY},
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
