/* What a program can tell of its system without reading a file. It names no host and no user. */
#ifndef CALLCOST_C_IDENTITY_H
#define CALLCOST_C_IDENTITY_H

enum identity_fact {
    IDENTITY_OS,
    IDENTITY_KERNEL,
    IDENTITY_ARCH,
    IDENTITY_LIBC,
    IDENTITY_COMPILER,
    IDENTITY_CPU_MODEL,
    IDENTITY_HYPERVISOR,  /* its CPUID signature, or "none" */
    IDENTITY_CPUS_ONLINE, /* left to /sys on Linux, where sysconf would make up an answer */
    IDENTITY_FACTS
};

/* A fact that is unknown is empty. */
struct identity {
    char facts[IDENTITY_FACTS][128];
};

/* Their names on the line from a remote worker. */
extern const char *const identity_names[IDENTITY_FACTS];

/* Read once, and kept. */
const struct identity *identity_own(void);

#endif
