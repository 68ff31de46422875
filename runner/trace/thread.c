#include "trace/thread.h"

#include "base/clock.h"
#include "base/intern.h"
#include "base/process.h"
#include "base/procfs.h"

#include <fcntl.h>
#include <glib.h>
#include <math.h>
#include <sched.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef CALLCOST_LINUX
#include <sys/xattr.h>
#endif

/* Asked once, so that an outside strace sees the same number of getpid calls in every run. */
static pid_t own_pid(void)
{
    static pid_t pid;
    return pid ? pid : (pid = getpid());
}

/* Of the whole process where the thread is 0. */
static int open_account(pid_t pid, pid_t thread, const char *name)
{
    if (!procfs_is_ours())
        return -1;
    g_autofree char *path =
        thread ? g_strdup_printf("/proc/%d/task/%d/%s", (int)pid, (int)thread, name)
               : g_strdup_printf("/proc/%d/%s", (int)pid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

static void read_text(int fd, char *text, size_t size)
{
    ssize_t length = fd < 0 ? 0 : pread(fd, text, size - 1, 0);
    text[MAX(length, 0)] = '\0';
}

static void read_account(pid_t pid, pid_t thread, const char *name, char *text, size_t size)
{
    int fd = open_account(pid, thread, name);
    read_text(fd, text, size);
    close_fd(&fd);
}

static bool read_numbers(const char *start, double *numbers, int count)
{
    for (int i = 0; i < count; i++) {
        char *at = NULL;
        numbers[i] = (double)g_ascii_strtoull(start, &at, 10);
        if (at == start)
            return false;
        start = at;
    }
    return true;
}

int thread_open_schedule(pid_t pid, pid_t thread)
{
    return open_account(pid, thread, "schedstat");
}

int thread_open_own_schedule(void)
{
    return procfs_is_ours() ? open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC) : -1;
}

bool thread_read_schedule(int fd, struct schedule *schedule)
{
    double numbers[3];
    char text[128];
    read_text(fd, text, sizeof text);
    if (!read_numbers(text, numbers, 3) || numbers[2] == 0) /* all zero when switched off */
        return false;
    *schedule = (struct schedule){numbers[0], numbers[1], numbers[2], numbers[0], 0};
    return true;
}

bool thread_read_schedule_of(pid_t pid, pid_t thread, struct schedule *schedule)
{
    int fd = thread_open_schedule(pid, thread);
    bool known = thread_read_schedule(fd, schedule);
    close_fd(&fd);
    return known;
}

double thread_waited_ns(pid_t pid, pid_t thread)
{
    struct schedule schedule = {0};
    thread_read_schedule_of(pid, thread, &schedule);
    return schedule.waited_ns;
}

double thread_own_waited_ns(void)
{
    return thread_waited_ns(own_pid(), own_pid());
}

/* NAN where the process is unseen. */
static double sum_over_threads(pid_t pid, double (*figure)(pid_t pid, pid_t thread))
{
    g_autoptr(GArray) threads = procfs_ids(pid, "task");
    double sum = threads->len > 0 ? 0 : NAN;
    for (guint i = 0; i < threads->len; i++)
        sum += figure(pid, g_array_index(threads, pid_t, i));
    return sum;
}

double thread_all_waited_ns(pid_t pid)
{
    return fmax(sum_over_threads(pid, thread_waited_ns), 0);
}

struct thread_place thread_read_place(pid_t pid, pid_t thread)
{
    char text[1024];
    read_account(pid, thread, "stat", text, sizeof text);
    const char *cpu = procfs_stat_field(text, STAT_PROCESSOR);
    return (struct thread_place){*procfs_stat_field(text, STAT_STATE),
                                 *cpu ? (int)g_ascii_strtoll(cpu, NULL, 10) : -1};
}

enum thread_state thread_state(pid_t pid, pid_t thread)
{
    char state = thread_read_place(pid, thread).state;
    return !state ? THREAD_UNSEEN : strchr("RDt", state) ? THREAD_AWAKE : THREAD_ASLEEP;
}

static double sched_number(const char *text, const char *label)
{
    const char *rest = procfs_after(text, label);
    return g_ascii_strtod(procfs_after(rest, ":"), NULL);
}

static struct thread_sleep read_last_run(pid_t pid, pid_t thread, char state)
{
    char text[4096];
    read_account(pid, thread, "sched", text, sizeof text);
    struct thread_place place = thread_read_place(pid, thread);
    if (place.state != state)
        return (struct thread_sleep){0};
    return (struct thread_sleep){sched_number(text, "\nse.exec_start") * NS_PER_MS,
                                 sched_number(text, "\nnr_voluntary_switches"), place.cpu};
}

struct thread_sleep thread_read_sleep(pid_t pid, pid_t thread)
{
    return read_last_run(pid, thread, 'S');
}

struct thread_sleep thread_read_stop(pid_t pid, pid_t thread)
{
    return read_last_run(pid, thread, 't');
}

/* Each CPU's clock leaves out the time that was stolen from it, so two of them don't agree. */
double thread_slept_ns(pid_t pid, pid_t thread, const struct thread_sleep *sleep)
{
    if (sleep->since_ns == 0)
        return 0;
    struct thread_sleep stop = thread_read_stop(pid, thread);
    return stop.switches == sleep->switches + 1 && stop.cpu == sleep->cpu
               ? fmax(stop.since_ns - sleep->since_ns, 0)
               : 0;
}

/* Fields of the file `stat`, numbered as in proc(5). */
static bool read_stat(pid_t pid, pid_t thread, int first_field, double *numbers, int count)
{
    char text[1024];
    read_account(pid, thread, "stat", text, sizeof text);
    return read_numbers(procfs_stat_field(text, first_field), numbers, count);
}

double thread_process_ran_ns(pid_t pid)
{
#ifdef __APPLE__
    (void)pid;
    return NAN;
#else
    clockid_t clock = 0;
    return clock_getcpuclockid(pid, &clock) == 0 ? clock_read_ns(clock) : NAN;
#endif
}

void thread_read_helpers(pid_t pid, struct schedule *schedule)
{
    enum { CMINFLT = 11 };
    schedule->process_ran_ns = fmax(thread_process_ran_ns(pid), schedule->process_ran_ns);
    read_stat(pid, pid, CMINFLT, &schedule->children_faults, 1);
}

bool thread_read_ticks(pid_t pid, pid_t thread, double *user, double *system)
{
    enum { UTIME = 14 };
    double numbers[2];
    if (!read_stat(pid, thread, UTIME, numbers, 2))
        return false;
    *user = numbers[0];
    *system = numbers[1];
    return true;
}

double thread_faults(pid_t pid, pid_t thread)
{
    enum { MINFLT = 10 };
    double faults = NAN;
    return read_stat(pid, thread, MINFLT, &faults, 1) ? faults : NAN;
}

int thread_open_memory(pid_t pid)
{
    return open_account(pid, pid, "statm");
}

double thread_resident_bytes(int fd)
{
    char text[256];
    read_text(fd, text, sizeof text);
    double pages[2]; /* all, and the resident */
    return read_numbers(text, pages, 2) ? pages[1] * (double)sysconf(_SC_PAGESIZE) : NAN;
}

/* The number after `skipped` others on that line of the file `status`. */
static guint64 status_number(const char *status, const char *label, int skipped, unsigned base)
{
    char *at = (char *)procfs_after(status, label);
    guint64 number = 0;
    for (; skipped >= 0; skipped--)
        number = g_ascii_strtoull(at, &at, base);
    return number;
}

static double status_count(const char *status, const char *label)
{
    return *procfs_after(status, label) ? (double)status_number(status, label, 0, 10) : NAN;
}

struct thread_counts thread_read_counts(pid_t pid, pid_t thread)
{
    enum { MINFLT = 10, MAJFLT = 12 };
    double faults[MAJFLT - MINFLT + 1];
    /* No thread gets far without a fault, so 0 is from a kernel that doesn't count them. */
    if (!read_stat(pid, thread, MINFLT, faults, G_N_ELEMENTS(faults)) ||
        faults[0] + faults[MAJFLT - MINFLT] == 0)
        return (struct thread_counts){NAN, NAN, NAN};
    g_autofree char *status = thread ? procfs_text(thread, "status") : NULL;
    return (struct thread_counts){faults[0] + faults[MAJFLT - MINFLT],
                                  status_count(status, "\nvoluntary_ctxt_switches:"),
                                  status_count(status, "\nnonvoluntary_ctxt_switches:")};
}

static double switches_of(pid_t pid, pid_t thread)
{
    return fmax(thread_read_counts(pid, thread).switches, 0);
}

double thread_all_switches(pid_t pid)
{
    return sum_over_threads(pid, switches_of);
}

enum signal_action thread_signal_action(pid_t thread, int number)
{
    g_autofree char *status = procfs_text(thread, "status");
    if (!status || !strstr(status, "\nSigCgt:"))
        return SIGNAL_UNSEEN;
    if (status_number(status, "\nSigBlk:", 0, 16) >> (number - 1) & 1)
        return SIGNAL_BLOCKED;
    return status_number(status, "\nSigCgt:", 0, 16) >> (number - 1) & 1 ? SIGNAL_HANDLED
                                                                         : SIGNAL_UNHANDLED;
}

int thread_descriptor_flags(pid_t thread, int fd)
{
    g_autofree char *name = g_strdup_printf("fdinfo/%d", fd);
    g_autofree char *info = procfs_text(thread, name);
    return info && strstr(info, "flags:") ? (int)status_number(info, "flags:", 0, 8) : -1;
}

char *thread_folder(pid_t thread)
{
    return procfs_link(thread, "cwd");
}

const char *thread_program(pid_t thread)
{
    g_autofree char *path = procfs_link(thread, "exe");
    return path && strrchr(path, '/') ? intern(path_strip_deleted(strrchr(path, '/') + 1)) : NULL;
}

bool thread_missed_privileges(pid_t thread)
{
    g_autofree char *program = g_strdup_printf("/proc/%d/exe", (int)thread);
    struct stat file;
    if (!procfs_is_ours() || stat(program, &file) != 0)
        return false;
    bool has_capabilities = false;
#ifdef CALLCOST_LINUX
    has_capabilities = getxattr(program, "security.capability", NULL, 0) > 0;
#endif
    bool is_marked = file.st_mode & (S_ISUID | S_ISGID) || has_capabilities;
    g_autofree char *status = is_marked ? procfs_text(thread, "status") : NULL;
    if (!status)
        return false;
    return (file.st_mode & S_ISUID && status_number(status, "\nUid:", 1, 10) != file.st_uid) ||
           (file.st_mode & S_ISGID && status_number(status, "\nGid:", 1, 10) != file.st_gid) ||
           (has_capabilities && status_number(status, "\nCapPrm:", 0, 16) == 0);
}

struct thread_status thread_read_status(pid_t thread)
{
    g_autofree char *status = procfs_text(thread, "status");
    return (struct thread_status){(pid_t)status_number(status, "\nTgid:", 0, 10),
                                  (pid_t)status_number(status, "\nTracerPid:", 0, 10),
                                  (uid_t)status_number(status, "\nUid:", 1, 10),
                                  status_number(status, "\nVmLib:", 0, 10)};
}

void thread_set_polite(bool polite)
{
#ifdef CALLCOST_LINUX
    static bool changed; /* a policy that the user chose is left alone */
    if (polite ? sched_getscheduler(0) == SCHED_OTHER : changed) {
        sched_setscheduler(0, polite ? SCHED_BATCH : SCHED_OTHER, &(struct sched_param){0});
        changed = polite;
    }
#else
    (void)polite;
#endif
}
