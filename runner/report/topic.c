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
    {"filesize", "size of a file", "files", ANSWER_BYTES, .cacheable = true, .event = "append",
     .need = NEEDS_SAMPLES, .is_isolated = true, .is_overridable = true},
    {"realpath", "resolve a path's links", "files", .cacheable = true, .event = "relink",
     .need = NEEDS_SAMPLES, .is_isolated = true, .is_overridable = true},
    {"readfile", "read a file of 4 KiB", "files", ANSWER_BYTES, .need = NEEDS_SAMPLES,
     .is_isolated = true, .is_overridable = true},
    {"readdir", "list a folder of 100 names", "files", ANSWER_NAMES, .need = NEEDS_SAMPLES,
     .is_isolated = true, .is_overridable = true},
    {"thread", "start and join a thread", "threads", .is_isolated = true, .is_overridable = true},
    {"lock", "lock and unlock a free mutex", "threads", .is_isolated = true,
     .is_overridable = true},
    {"handoff", "round trip between two threads", "threads", .is_isolated = true,
     .is_overridable = true},
    {"yield", "give way", "threads", .is_isolated = true, .is_overridable = true},
    {"sleep", "sleep of 1 ms: the excess", "threads", .is_isolated = true, .asked_ns = 1e6,
     .is_overridable = true},
    {"futex", "futex without a sleep", "threads", .is_overridable = true},
    {"socket", "a byte there and back over loopback", "network", .need = NEEDS_LOOPBACK,
     .is_isolated = true, .is_overridable = true},
    {"connect", "connect, accept and close", "network", .need = NEEDS_LOOPBACK, .is_isolated = true,
     .is_overridable = true},
    {"epoll", "find a ready descriptor", "network", .is_overridable = true},
    {"uring", "io_uring operation", "network", .is_isolated = true, .is_overridable = true},
    {"alloc", "get, fill and free 1 MiB", "memory", .is_isolated = true, .is_overridable = true},
    {"mmap", "map and unmap a page", "memory", .is_overridable = true},
    {"fault", "page fault", "memory", .is_overridable = true},
    {"signal", "raise and handle a signal", "processes", .is_isolated = true,
     .is_overridable = true},
    {"fork", "fork and wait", "processes", ANSWER_SUCCESS, .is_isolated = true,
     .is_overridable = true},
    {"spawn", "run a program and wait", "processes", ANSWER_SUCCESS, .need = NEEDS_TRUE,
     .is_isolated = true, .is_overridable = true},
    {"startup", "run an empty program", "processes", ANSWER_SUCCESS, .need = NEEDS_SAMPLES,
     .is_isolated = true, .is_slow = true, .is_overridable = true},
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

const struct topic *topic_of(const char *name, bool is_users)
{
    const struct topic *topic = topic_named(name);
    return topic && topic->is_overridable && is_users ? NULL : topic;
}
