#include "trace/thread.h"

#include "base/clock.h"
#include "base/intern.h"
#include "base/process.h"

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

bool thread_accounts_exist(void)
{
    static bool asked, exist;
    if (!asked) {
        g_autofree char *self = g_file_read_link("/proc/self", NULL);
        exist = self && g_ascii_strtoll(self, NULL, 10) == own_pid();
        asked = true;
    }
    return exist;
}

/* Of the whole process where the thread is 0. */
static int open_account(pid_t pid, pid_t thread, const char *name)
{
    if (!thread_accounts_exist())
        return -1;
    g_autofree char *path =
        thread ? g_strdup_printf("/proc/%d/task/%d/%s", (int)pid, (int)thread, name)
               : g_strdup_printf("/proc/%d/%s", (int)pid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

/* Reads `count` numbers after skipping some words, counted from the end of any (name). */
static bool read_numbers(int fd, int skipped, double *numbers, int count)
{
    char text[1024];
    ssize_t length = fd < 0 ? -1 : pread(fd, text, sizeof text - 1, 0);
    if (length <= 0)
        return false;
    text[length] = '\0';
    char *at = strrchr(text, ')');
    for (at = at ? at + 1 : text; skipped > 0; skipped--) {
        at += strspn(at, " ");
        at += strcspn(at, " ");
    }
    for (int i = 0; i < count; i++) {
        const char *start = at;
        numbers[i] = (double)g_ascii_strtoull(start, &at, 10);
        if (at == start)
            return false;
    }
    return true;
}

int thread_open_schedule(pid_t pid, pid_t thread)
{
    return open_account(pid, thread, "schedstat");
}

int thread_open_own_schedule(void)
{
    return thread_accounts_exist() ? open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC) : -1;
}

bool thread_read_schedule(int fd, struct schedule *schedule)
{
    double numbers[3];
    if (!read_numbers(fd, 0, numbers, 3) || numbers[2] == 0) /* all zero when switched off */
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
    g_autofree char *path = g_strdup_printf("/proc/%d/task", (int)pid);
    g_autoptr(GDir) threads = g_dir_open(path, 0, NULL);
    double sum = threads ? 0 : NAN;
    for (const char *name; threads && (name = g_dir_read_name(threads));)
        sum += figure(pid, (pid_t)g_ascii_strtoll(name, NULL, 10));
    return sum;
}

double thread_all_waited_ns(pid_t pid)
{
    return fmax(sum_over_threads(pid, thread_waited_ns), 0);
}

static void read_text(pid_t pid, pid_t thread, const char *name, char *text, size_t size)
{
    int fd = open_account(pid, thread, name);
    ssize_t length = fd < 0 ? 0 : read(fd, text, size - 1);
    text[MAX(length, 0)] = '\0';
    close_fd(&fd);
}

struct thread_place thread_read_place(pid_t pid, pid_t thread)
{
    enum { NAME = 2, PROCESSOR = 39 };
    char text[1024]; /* "12 (name) S ..." */
    read_text(pid, thread, "stat", text, sizeof text);
    const char *name_end = strrchr(text, ')'), *at = name_end;
    if (!name_end || strlen(name_end) < 3)
        return (struct thread_place){0};
    for (int field = NAME; at && field < PROCESSOR; field++)
        at = strchr(at + 1, ' ');
    return (struct thread_place){name_end[2], at ? (int)g_ascii_strtoll(at, NULL, 10) : -1};
}

enum thread_state thread_state(pid_t pid, pid_t thread)
{
    char state = thread_read_place(pid, thread).state;
    return !state ? THREAD_UNSEEN : strchr("RDt", state) ? THREAD_AWAKE : THREAD_ASLEEP;
}

static double sched_number(const char *text, const char *label)
{
    const char *line = strstr(text, label), *colon = line ? strchr(line, ':') : NULL;
    return colon ? g_ascii_strtod(colon + 1, NULL) : 0;
}

static struct thread_sleep read_last_run(pid_t pid, pid_t thread, char state)
{
    char text[4096];
    read_text(pid, thread, "sched", text, sizeof text);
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
    int fd = open_account(pid, thread, "stat");
    bool known = read_numbers(fd, first_field - 3, numbers, count);
    close_fd(&fd);
    return known;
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
    double pages = NAN;
    return read_numbers(fd, 1, &pages, 1) ? pages * (double)sysconf(_SC_PAGESIZE) : NAN;
}

/* The number after `skipped` others on that line of the file `status`. */
static guint64 status_number(const char *status, const char *label, int skipped, unsigned base)
{
    char *at = strstr(status, label);
    guint64 number = 0;
    for (at = at ? at + strlen(label) : NULL; at && skipped >= 0; skipped--)
        number = g_ascii_strtoull(at, &at, base);
    return number;
}

/* Returns its text, which the caller frees; or NULL. */
static char *read_account(pid_t thread, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", (int)thread, name);
    char *text = NULL;
    return thread_accounts_exist() && g_file_get_contents(path, &text, NULL, NULL) ? text : NULL;
}

static double status_count(const char *status, const char *label)
{
    return status && strstr(status, label) ? (double)status_number(status, label, 0, 10) : NAN;
}

struct thread_counts thread_read_counts(pid_t pid, pid_t thread)
{
    enum { MINFLT = 10, MAJFLT = 12 };
    double faults[MAJFLT - MINFLT + 1];
    /* No thread gets far without a fault, so 0 is from a kernel that doesn't count them. */
    if (!read_stat(pid, thread, MINFLT, faults, G_N_ELEMENTS(faults)) ||
        faults[0] + faults[MAJFLT - MINFLT] == 0)
        return (struct thread_counts){NAN, NAN, NAN};
    g_autofree char *status = thread ? read_account(thread, "status") : NULL;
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
    g_autofree char *status = read_account(thread, "status");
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
    g_autofree char *info = read_account(thread, name);
    return info && strstr(info, "flags:") ? (int)status_number(info, "flags:", 0, 8) : -1;
}

static char *read_link(pid_t thread, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", (int)thread, name);
    return thread_accounts_exist() ? g_file_read_link(path, NULL) : NULL;
}

char *thread_folder(pid_t thread)
{
    return read_link(thread, "cwd");
}

const char *thread_program(pid_t thread)
{
    g_autofree char *path = read_link(thread, "exe");
    return path && strrchr(path, '/') ? intern(path_strip_deleted(strrchr(path, '/') + 1)) : NULL;
}

char **thread_read_texts(pid_t pid, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", (int)pid, name), *text = NULL;
    gsize length = 0;
    g_file_get_contents(path, &text, &length, NULL);
    while (length > 0 && !text[length - 1]) /* a server that renames itself pads the name */
        length--;
    g_autoptr(GStrvBuilder) texts = g_strv_builder_new();
    for (gsize at = 0; at < length; at += strlen(text + at) + 1)
        g_strv_builder_add(texts, text + at);
    return g_strv_builder_end(texts);
}

bool thread_missed_privileges(pid_t thread)
{
    g_autofree char *program = g_strdup_printf("/proc/%d/exe", (int)thread);
    struct stat file;
    if (!thread_accounts_exist() || stat(program, &file) != 0)
        return false;
    bool has_capabilities = false;
#ifdef CALLCOST_LINUX
    has_capabilities = getxattr(program, "security.capability", NULL, 0) > 0;
#endif
    g_autofree char *path = g_strdup_printf("/proc/%d/status", (int)thread);
    g_autofree char *status = NULL;
    if ((!(file.st_mode & (S_ISUID | S_ISGID)) && !has_capabilities) ||
        !g_file_get_contents(path, &status, NULL, NULL))
        return false;
    return (file.st_mode & S_ISUID && status_number(status, "\nUid:", 1, 10) != file.st_uid) ||
           (file.st_mode & S_ISGID && status_number(status, "\nGid:", 1, 10) != file.st_gid) ||
           (has_capabilities && status_number(status, "\nCapPrm:", 0, 16) == 0);
}

struct thread_status thread_read_status(pid_t thread)
{
    g_autofree char *status = read_account(thread, "status");
    if (!status)
        return (struct thread_status){0};
    return (struct thread_status){(pid_t)status_number(status, "\nTgid:", 0, 10),
                                  (pid_t)status_number(status, "\nTracerPid:", 0, 10),
                                  (uid_t)status_number(status, "\nUid:", 1, 10),
                                  status_number(status, "\nVmLib:", 0, 10)};
}

bool thread_is_traced(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/status", (int)pid);
    g_autofree char *status = NULL;
    return g_file_get_contents(path, &status, NULL, NULL) && strstr(status, "\nTracerPid:") &&
           !strstr(status, "\nTracerPid:\t0\n");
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
