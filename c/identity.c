#include "identity.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#elif defined(__APPLE__) || defined(__FreeBSD__) || defined(__NetBSD__) || defined(__OpenBSD__)
#include <sys/types.h>
/* It needs the above. */
#include <sys/sysctl.h>
#endif

const char *const identity_names[IDENTITY_FACTS] = {
    "os", "kernel", "arch", "libc", "compiler", "cpu_model", "hypervisor", "cpus_online",
};

static struct identity own;

#define FACT_SIZE (sizeof *own.facts)
#define SET(fact, ...) snprintf(own.facts[fact], FACT_SIZE, __VA_ARGS__)

#if defined(__x86_64__) || defined(__i386__)

/* CPUID needs no /proc, and older kernels sleep for 10 ms when /proc/cpuinfo is opened. */
static void read_processor(void)
{
    enum { FEATURES_LEAF = 1, GUEST_BIT = 31, HYPERVISOR_LEAF = 0x40000000 };
    const unsigned extended_leaves = 0x80000000;
    const unsigned first_brand_leaf = 0x80000002;
    unsigned brand[3][4] = {{0}};
    if ((unsigned)__get_cpuid_max(extended_leaves, NULL) >= first_brand_leaf + 2)
        for (unsigned i = 0; i < 3; i++)
            __cpuid(first_brand_leaf + i, brand[i][0], brand[i][1], brand[i][2], brand[i][3]);
    SET(IDENTITY_CPU_MODEL, "%.*s", (int)sizeof brand, (const char *)brand);

    unsigned ignored = 0;
    unsigned words[3];
    __cpuid(FEATURES_LEAF, ignored, words[0], words[1], words[2]);
    if (!(words[1] >> GUEST_BIT)) {
        SET(IDENTITY_HYPERVISOR, "none");
        return;
    }
    __cpuid(HYPERVISOR_LEAF, ignored, words[0], words[1], words[2]);
    SET(IDENTITY_HYPERVISOR, "%.*s", (int)sizeof words, (const char *)words);
}

#else

static void read_processor(void)
{
#if defined(__APPLE__)
    sysctlbyname("machdep.cpu.brand_string", own.facts[IDENTITY_CPU_MODEL],
                 &(size_t){FACT_SIZE - 1}, NULL, 0);
#elif defined(HW_MODEL)
    sysctl((int[]){CTL_HW, HW_MODEL}, 2, own.facts[IDENTITY_CPU_MODEL], &(size_t){FACT_SIZE - 1},
           NULL, 0);
#endif
}

#endif

#ifdef __linux__

/* OSv runs Linux's programs, and tells them that it is Linux 3.7 with glibc. */
extern char *osv_version(void) __attribute__((weak));

static void see_through_osv(void)
{
    char *version = osv_version ? osv_version() : NULL;
    if (!version)
        return;
    SET(IDENTITY_OS, "OSv");
    SET(IDENTITY_KERNEL, "%s", version);
    SET(IDENTITY_LIBC, "%s", "");
    free(version);
}

#endif

static void read_system(void)
{
    struct utsname system;
    if (uname(&system) >= 0) {
        SET(IDENTITY_OS, "%.100s", system.sysname);
        SET(IDENTITY_KERNEL, "%.100s", system.release);
        SET(IDENTITY_ARCH, "%.100s", system.machine);
    }
#ifdef _CS_GNU_LIBC_VERSION
    confstr(_CS_GNU_LIBC_VERSION, own.facts[IDENTITY_LIBC], FACT_SIZE);
#endif
#ifdef __clang__
    SET(IDENTITY_COMPILER, "clang %d.%d.%d", __clang_major__, __clang_minor__,
        __clang_patchlevel__);
#else
    SET(IDENTITY_COMPILER, "gcc %d.%d.%d", __GNUC__, __GNUC_MINOR__, __GNUC_PATCHLEVEL__);
#endif
#ifndef CALLCOST_LINUX
    SET(IDENTITY_CPUS_ONLINE, "%ld", sysconf(_SC_NPROCESSORS_ONLN));
#endif
#ifdef __linux__
    see_through_osv();
#endif
}

const struct identity *identity_own(void)
{
    if (!*own.facts[IDENTITY_COMPILER]) {
        read_system();
        read_processor();
    }
    return &own;
}
