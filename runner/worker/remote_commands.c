#include "worker/remote_commands.h"

#include "identity.h"
#include "kernel.h"
#include "probes.h"
#include "worker/clock.h"
#include "worker/foreign.h"
#include "worker/library.h"
#include "worker/spin.h"

#include <dirent.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { LONGEST_PATH = 4096, LONGEST_FILE = 16384 };

static void add_text(struct line *reply, const char *name, const char *text)
{
    line_add(reply, name);
    line_add(reply, text);
}

static void add_number(struct line *reply, const char *name, long long number)
{
    line_add(reply, name);
    line_add_number(reply, (unsigned long long)number);
}

#ifdef CALLCOST_LINUX

static void add_cpus(struct line *reply)
{
    cpu_set_t set;
    if (sched_getaffinity(0, sizeof set, &set) != 0)
        return;
    char list[CPU_SETSIZE * sizeof "1023,"] = "";
    for (int cpu = 0, length = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &set))
            length += snprintf(list + length, sizeof "1023,", "%s%d", length ? "," : "", cpu);
    add_text(reply, "cpus", list);
    if (sched_setaffinity(0, sizeof set, &set) == 0)
        add_text(reply, "pins", "yes");
}

#endif

#ifdef CALLCOST_LIBRARIES

/* It lies beside the worker. */
static void add_rust_library(struct line *reply, const char *program)
{
    char found[LONGEST_PATH] = "";
    if (readlink("/proc/self/exe", found, sizeof found - 1) > 0)
        program = found;
    const char *slash = strrchr(program, '/');
    char path[LONGEST_PATH + 32];
    snprintf(path, sizeof path, "%.*s/libcallcost_rust.so", slash ? (int)(slash - program) : 1,
             slash ? program : ".");
    if (access(path, R_OK) == 0)
        add_text(reply, "rust", path);
}

#endif

/* What the runner checks the probes' answers against. */
static void add_whereabouts(struct line *reply)
{
    add_number(reply, "pid", getpid());
    add_number(reply, "parent", getppid());
    add_number(reply, "uid", getuid());
    add_number(reply, "now", time(NULL));
#ifdef CALLCOST_LINUX
    add_number(reply, "thread", syscall(SYS_gettid));
#elif defined(__OpenBSD__)
    add_number(reply, "thread", getthrid());
#endif
    char folder[LONGEST_PATH];
    if (getcwd(folder, sizeof folder))
        add_text(reply, "cwd", folder);
    struct utsname system;
    if (uname(&system) >= 0)
        add_text(reply, "host", system.nodename);
}

static void describe(struct line *reply, const char *program)
{
    for (size_t i = 0; i < IDENTITY_FACTS; i++)
        add_text(reply, identity_names[i], identity_own()->facts[i]);
    add_number(reply, "pointer_size", sizeof(void *));
    add_whereabouts(reply);
#ifdef CALLCOST_LINUX
    add_cpus(reply);
#endif
#ifdef CALLCOST_LIBRARIES
    if (foreign_has_libffi())
        add_text(reply, "libffi", "yes");
    add_rust_library(reply, program);
#else
    (void)program;
#endif
}

static void add_probes(struct line *reply)
{
    for (const struct callcost_table *const *table = c_probe_tables; *table; table++)
        for (size_t i = 0; i < (*table)->count; i++)
            add_text(reply, library_probe(*table, i)->id, library_probe(*table, i)->call);
}

static bool add_file(struct line *reply, const char *path)
{
    FILE *file = fopen(path, "r");
    if (!file)
        return false;
    static char text[LONGEST_FILE + 1];
    text[fread(text, 1, LONGEST_FILE, file)] = '\0';
    bool was_read = !ferror(file);
    fclose(file);
    line_add(reply, text);
    return was_read;
}

static bool add_names(struct line *reply, const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            line_add(reply, entry->d_name);
    closedir(folder);
    return true;
}

bool remote_commands_serve(const char *command, const char *program, struct line *reply)
{
    char *copy = strdup(command);
    if (!copy)
        abort();
    size_t count = 0;
    char **fields = line_split(copy, &count);
    const char *name = fields[0];
    const char *argument = count > 1 ? fields[1] : "";
    bool is_known = true;
    bool done = true;
    line_add(reply, "ok");
    if (strcmp(name, "describe") == 0)
        describe(reply, program);
    else if (strcmp(name, "probes") == 0)
        add_probes(reply);
    else if (strcmp(name, "file") == 0)
        done = add_file(reply, argument);
    else if (strcmp(name, "folder") == 0)
        done = add_names(reply, argument);
    else if (strcmp(name, "pin") == 0)
        done = spin_pin_self(strtol(argument, NULL, 10));
    else if (strcmp(name, "ran") == 0)
        line_add_number(reply, read_clock_ns(CLOCK_PROCESS_CPUTIME_ID));
    else
        is_known = false;
    if (!done) {
        reply->length = 0;
        add_text(reply, "skip", "it can't be done here");
    }
    free((void *)fields);
    free(copy);
    return is_known;
}
