/* What comes before a setup in both C and C++: the common headers, and parts of the loops. */
#ifndef CALLCOST_COMMON_H
#define CALLCOST_COMMON_H

#include <callcost/probe.h>

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <locale.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

struct callcost_text {
    char *start;
    size_t size;
};

static inline void callcost_show(const struct callcost_text *text, long double number,
                                 const char *string)
{
    if (text && string)
        snprintf(text->start, text->size, "%.*s", (int)text->size - 1, string);
    else if (text && !isnan(number))
        snprintf(text->start, text->size, "%.20Lg", number);
}

__attribute__((noreturn)) static inline void callcost_fail(const char *reason)
{
    fprintf(stderr, "%s\n", reason);
    _Exit(EXIT_FAILURE);
}

/* What a function returns at its end. Any other `return` would have skipped work in silence. */
#define CALLCOST_FINISHED UINT64_C(0xca11c057ca11c057)

static inline bool callcost_check_step(uint64_t returned)
{
    if (returned != CALLCOST_FINISHED)
        callcost_fail("the setup returned before its end");
    return true;
}

#ifdef __GLIBC__
/* This library's own ElfW(Dyn) and load address. <link.h> would take many names from a setup. */
extern const struct callcost_dynamic {
    long tag;
    unsigned long value;
} callcost_dynamic[] __asm__("_DYNAMIC") __attribute__((visibility("hidden")));
extern const char callcost_base[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));

static bool callcost_imports(const char *prefix)
{
    enum { STRING_TABLE = 5, STRING_TABLE_SIZE = 10 };
    unsigned long names = 0, size = 0, base = (unsigned long)callcost_base;
    for (const struct callcost_dynamic *entry = callcost_dynamic; entry->tag; entry++) {
        if (entry->tag == STRING_TABLE) /* most loaders have made it an address */
            names = entry->value < base ? base + entry->value : entry->value;
        else if (entry->tag == STRING_TABLE_SIZE)
            size = entry->value;
    }
    return memmem((const void *)names, size, prefix, strlen(prefix)) != NULL;
}

static void *callcost_do_nothing(void *unused)
{
    return unused;
}

/* Only a program with threads locks a mutex, and until its first one glibc leaves the atomic
 * instructions out. */
__attribute__((constructor)) static void callcost_have_had_a_thread(void)
{
    pthread_t thread;
    if ((callcost_imports("pthread_mutex_") || callcost_imports("mtx_")) &&
        pthread_create(&thread, NULL, callcost_do_nothing, NULL) == 0)
        pthread_join(thread, NULL);
}
#endif

struct callcost_bracket {
    void (*start)(void);
    void (*stop)(void);
};

/* The worker fills it in. */
__attribute__((visibility("default"))) struct callcost_bracket callcost_bracket;

static inline void callcost_stop(const int *started)
{
    (void)started;
    callcost_bracket.stop();
}

static inline void callcost_check_before(const bool *ended)
{
    if (!*ended)
        callcost_fail("`before` returned, which would skip the call");
}

#define CALLCOST_BEGIN_BEFORE                                                                      \
    __attribute__((cleanup(callcost_check_before))) bool callcost_before_ended = false

/* Up to the end of the block, however it is left, but not the clean-up of earlier variables. */
#define CALLCOST_TIME_THE_REST                                                                     \
    __attribute__((cleanup(callcost_stop), unused)) const int callcost_started =                   \
        (callcost_before_ended = true, callcost_bracket.start(), 0)

#define CALLCOST_EXPORT(rows)                                                                      \
    const struct callcost_table *callcost_probes(void)                                             \
    {                                                                                              \
        static const struct callcost_table callcost_all = CALLCOST_TABLE(rows, NULL);              \
        return &callcost_all;                                                                      \
    }

#endif
