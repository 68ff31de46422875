/* What each of Linux's system calls takes and does. */
#ifndef CALLCOST_BASE_SYSENT_H
#define CALLCOST_BASE_SYSENT_H

#include <stdbool.h>

enum syscall_kind {
    SYSCALL_OTHER,
    /* Files */
    SYSCALL_ASKS, /* about a path */
    SYSCALL_OPENS,
    SYSCALL_CLOSES,
    SYSCALL_LISTS,   /* a folder */
    SYSCALL_CHANGES, /* a file's name, size or attributes */
    SYSCALL_CHDIR,
    SYSCALL_SYNCS,
    SYSCALL_LOCKS, /* a file */
    /* Transfers */
    SYSCALL_READS,
    SYSCALL_WRITES,
    SYSCALL_RECEIVES,
    SYSCALL_SENDS,
    SYSCALL_COPIES, /* between descriptors */
    SYSCALL_CONNECTS,
    SYSCALL_ACCEPTS,
    SYSCALL_RING, /* hands over work that makes no system calls, or waits for it */
    /* Waits */
    SYSCALL_SLEEPS,
    SYSCALL_POLLS, /* waits for descriptors */
    SYSCALL_FUTEX, /* waits for another thread, or wakes it */
    SYSCALL_YIELDS,
    SYSCALL_AWAITS_CHILD,
    SYSCALL_AWAITS_SIGNAL,
    SYSCALL_RESUMES, /* what a signal has interrupted */
    /* Processes */
    SYSCALL_STARTS, /* a thread or a process */
    SYSCALL_EXECS,
    SYSCALL_EXITS,
    SYSCALL_SIGNALS,  /* sends one */
    SYSCALL_ALARM,    /* arms a timer that sends one */
    SYSCALL_CONSTANT, /* its answer seldom changes, as the pid */
    SYSCALL_MEMORY,
    SYSCALL_CLOCK,
};

enum syscall_trait {
    SYSCALL_IN_VDSO = 1 << 0,    /* on some architecture */
    SYSCALL_AT_OFFSET = 1 << 1,  /* a transfer that doesn't use the descriptor's position */
    SYSCALL_VECTORED = 1 << 2,   /* a transfer whose size is no argument */
    SYSCALL_TAKES = 1 << 3,      /* from a stream, whatever has come so far */
    SYSCALL_GIVES = 1 << 4,      /* to a stream, as much as fits */
    SYSCALL_PACED = 1 << 5,      /* scheduling, memory or the clock can decide how often it comes */
    SYSCALL_PER_THREAD = 1 << 6, /* threads make it as they start, end or interrupt each other */
};

struct sysent {
    const char *name;
    /* A letter for each, up to the last that matters:
     *   p  a path                           n  a name that is no path
     *   @  the folder of the next path      f  flags
     *   d  a descriptor                     c  a clock's id
     *   t  a timeout's address, or NULL     m  a timeout in milliseconds, or -1
     *   l  a list of descriptors to poll    s  a set of them
     *   #  how many that has room for       -  anything else */
    const char *arguments;
    enum syscall_kind kind;
    unsigned traits;
    int number; /* where it is the same on all architectures, as since Linux 5.1; or 0 */
};

/* Never NULL: any other name gets a row without a name, arguments, kind or traits. */
const struct sysent *sysent_of(const char *name);
/* NULL unless the number is the same on all architectures. */
const struct sysent *sysent_numbered(int number);
/* Interned. It is the name itself, but for a "syscall_N" that has a name by now. */
const char *sysent_proper_name(const char *name);

/* The index of the first argument with that letter, or -1. */
int sysent_argument(const struct sysent *row, char letter);
/* Whether it is there to sleep until something happens. A futex call may only wake. */
bool sysent_waits(const struct sysent *row);
/* Whether it waits for descriptors or a thread, so that a timeout can make a sleep of it. */
bool sysent_may_time_out(const struct sysent *row);

#endif
