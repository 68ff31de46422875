/* The kernel's accounts of a thread in /proc, read from outside so that any runtime has them. */
#ifndef CALLCOST_TRACE_THREAD_H
#define CALLCOST_TRACE_THREAD_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Since the thread began. */
struct schedule {
    double ran_ns, waited_ns; /* on a CPU, and ready for one */
    double slices;            /* how often it was given one */
    /* From thread_read_helpers(). */
    double process_ran_ns;  /* all of its process's threads */
    double children_faults; /* grows whenever a child of the process has ended */
};

enum thread_state { THREAD_UNSEEN, THREAD_ASLEEP, THREAD_AWAKE };
/* Awake is all that will go on by itself: on a CPU, ready for one, at a disk, or at its tracer. */
enum thread_state thread_state(pid_t pid, pid_t thread);

struct thread_place {
    char state; /* as in proc(5); 0 where it is unseen */
    int cpu;
};
struct thread_place thread_read_place(pid_t pid, pid_t thread);

/* The scheduler's last dealings with a thread that is asleep, or else stopped by its tracer. Zeros
 * for one that is not. */
struct thread_sleep {
    double since_ns; /* on the clock of that CPU */
    double switches;
    int cpu;
};
struct thread_sleep thread_read_sleep(pid_t pid, pid_t thread);
struct thread_sleep thread_read_stop(pid_t pid, pid_t thread);
/* Of a thread that has gone from that sleep straight into a stop: how long it slept; otherwise 0.
 */
double thread_slept_ns(pid_t pid, pid_t thread, const struct thread_sleep *sleep);

/* Zeros where the thread is unseen. */
struct thread_status {
    pid_t process, tracer;
    uid_t user;
    uint64_t code_kib; /* mapped in its process */
};
struct thread_status thread_read_status(pid_t thread);

/* How long the thread has been ready for a CPU without having one; 0 where that is unknown. */
double thread_waited_ns(pid_t pid, pid_t thread);
/* Likewise for the runner. */
double thread_own_waited_ns(void);
/* Likewise for all of a process's living threads together. */
double thread_all_waited_ns(pid_t pid);

/* A descriptor for thread_read_schedule(), or -1 where the kernel keeps no such account. */
int thread_open_schedule(pid_t pid, pid_t thread);
int thread_open_own_schedule(void);
bool thread_read_schedule(int fd, struct schedule *schedule);
bool thread_read_schedule_of(pid_t pid, pid_t thread, struct schedule *schedule);

/* The CPU time of all of a process's threads, or NAN. It needs no /proc. */
double thread_process_ran_ns(pid_t pid);

/* Adds what the process's other threads and its children did. Slower than the above. */
void thread_read_helpers(pid_t pid, struct schedule *schedule);

/* Likewise for the process's resident memory, which is NAN when unknown. */
int thread_open_memory(pid_t pid);
double thread_resident_bytes(int fd);

/* Those that needed no disk; or NAN. */
double thread_faults(pid_t pid, pid_t thread);

/* Since the thread began; NAN where /proc doesn't tell. */
struct thread_counts {
    double faults;   /* minor and major */
    double switches; /* the voluntary ones: it went to sleep, or stopped for its tracer */
    double preemptions;
};

/* With 0 for the thread, the faults are those of the whole process. */
struct thread_counts thread_read_counts(pid_t pid, pid_t thread);
/* The switches of all the threads that the process has now. */
double thread_all_switches(pid_t pid);

/* Scheduler ticks that met the thread in user mode and in the kernel. */
bool thread_read_ticks(pid_t pid, pid_t thread, double *user, double *system);

/* The thread's current folder, which the caller frees; or NULL. */
char *thread_folder(pid_t thread);
/* The last part of the path of the program that it runs, interned; or NULL. */
const char *thread_program(pid_t thread);

enum signal_action { SIGNAL_UNSEEN, SIGNAL_BLOCKED, SIGNAL_HANDLED, SIGNAL_UNHANDLED };
enum signal_action thread_signal_action(pid_t thread, int number);
/* Those of open(), or -1. */
int thread_descriptor_flags(pid_t thread, int fd);

/* After an exec: whether the program is marked to gain privileges, and hasn't. */
bool thread_missed_privileges(pid_t thread);

/* While on, the calling thread doesn't take the CPU from a worker at the moment it is woken, so
 * the worker goes to sleep before another one is timed. Turn it off between fork and exec. */
void thread_set_polite(bool polite);

#endif
