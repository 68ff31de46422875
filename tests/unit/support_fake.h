/* A worker with a scripted clock, for the timing logic. */
#ifndef CALLCOST_TESTS_SUPPORT_FAKE_H
#define CALLCOST_TESTS_SUPPORT_FAKE_H

#include "measure/measure.h"

enum { FAKE_CPUS = 4 };

/* What a call costs. All but the first two are optional. */
struct script {
    const char *id;
    double cpu_ns;
    double asleep_ns;
    double cold_calls;          /* so many at the start of a process cost 50 times as much */
    bool compiles;              /* and the runtime says that it is compiling meanwhile */
    double slow_every, slow_ns; /* rare work, on top */
    bool slow_is_sleep;
    unsigned dies_in_worker; /* the number of the worker that it kills, counted from 1 */
    double growing_calls; /* so many at the start each touch a new page, and cost 3 times as much */
    double first_ns, first_bytes;       /* that the first call takes on top */
    bool takes_port;                    /* its setup fails while another process has run it */
    double before_ns, before_asleep_ns; /* with either, it has a `before` that takes so long */
    double joined_ns;        /* that it waits for a thread, and twice as long on one CPU */
    double waking_ns;        /* that each batch takes on top, while that thread's CPU wakes up */
    double handed_ns;        /* that a thread works for it, which it doesn't wait for */
    double event_loop_ns;    /* that it leaves to the event loop */
    double spinning_ns;      /* that a thread runs on after any batch */
    double spinning_batches; /* but only after so many, as a compiler does */
    bool has_busy_thread;    /* from its setup on */
    bool had_thread;         /* in its setup */
    double threaded_ns;      /* that it takes on top in a process that has had a thread */
    const char *reference, *topic;
    bool users;
};

struct fake_machine {
    double competitor_slice_ns; /* another task takes this long, after each such stretch of ours */
    const double *speeds;       /* each worker's slowness in turn; ends with 0 */
    double clock_read_ns;       /* what a timed batch costs beyond its calls */
    bool no_schedule;           /* the kernel keeps no account */
    bool ticking_cpu_clock;     /* it moves in steps of 10 ms */
    unsigned rounds;            /* 7 unless given */
    double calls;
    unsigned warmup_calls; /* of the runtime */
    bool is_guest;         /* it is no native one */
    bool may_add_rounds;
    double luck;  /* each process is slower by a random share up to this */
    double drift; /* all are slower by this share for each second gone */
    unsigned seed;

    /* Filled in. */
    unsigned workers, most_alive, heaps_touched;
    double now_ns;
    double calls_made;
    unsigned most_unanswered; /* workers with requests whose replies had not been taken, at once */
    unsigned beside_busy_thread; /* batches that ran beside another worker's */
};

/* Times the scripts, which end with one that has no id. */
struct report *fake_measure(struct fake_machine *machine, const struct script *scripts);

#define SCRIPTS(...) ((const struct script[]){__VA_ARGS__, {0}})

static inline const struct result *row(const struct report *report, unsigned index)
{
    return report->results->pdata[index];
}

static inline bool warned(const GPtrArray *warnings, const char *code)
{
    return warnings_find(warnings, code) != NULL;
}

#endif
