#include "trace/sampler.h"

#ifdef CALLCOST_LINUX

#include "base/clock.h"
#include "trace/alarm.h"
#include "trace/counters.h"
#include "trace/remainder.h"
#include "trace/repair.h"
#include "trace/tracee.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define SHORTEST_INTERVAL_NS (500 * NS_PER_US)
#define STOP_COST_NS (20 * NS_PER_US) /* of its two switches, which no clock here sees */
/* The interval is so many times the cost of a look and its stops, averaged over so many looks. */
enum { INTERVAL_IN_COSTS = 14, LOOKS_AVERAGED = 16 };

/* Where a thread was last met in a system call. */
struct call_site {
    pid_t thread;
    int number;
    uint64_t instruction_pointer, stack_pointer;
};
enum { CALL_SITES = 1021 };

struct sampler {
    struct alarm alarm;
    double looked_ns, due_ns;
    double planned_ns, elapsed_ns; /* between the latest two looks */
    double spent_ns, cost_ns;      /* on the latest look, and on average */
    double watched_ns, squares;    /* the sums of elapsed_ns and of its square */
    unsigned awaited;
    struct call_site call_sites[CALL_SITES];
};

/* A tracer that waits for its tracee's CPU looks only where that gives it up, and so not at random.
 * Since Linux 6.12, a thread with a shorter slice takes the CPU when it wakes. */
static void ask_for_short_slices(void)
{
    struct { /* struct sched_attr, which older C libraries lack */
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime_ns, deadline_ns, period_ns;
    } attributes = {0};
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0)
        return;
    attributes.runtime_ns = (uint64_t)(100 * NS_PER_US);
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

struct sampler *sampler_new(void)
{
    ask_for_short_slices();
    struct sampler *sampler = g_new(struct sampler, 1);
    *sampler = (struct sampler){.looked_ns = clock_now_ns(), .planned_ns = SHORTEST_INTERVAL_NS};
    sampler->due_ns = sampler->looked_ns + sampler->planned_ns;
    alarm_set(&sampler->alarm, sampler->due_ns);
    return sampler;
}

void sampler_free(struct sampler *sampler)
{
    if (sampler)
        alarm_clear(&sampler->alarm);
    g_free(sampler);
}

bool sampler_awaits_stops(const struct sampler *sampler)
{
    return sampler->awaited > 0;
}

/* Brings the thread's schedule up to date, and returns by how much that has grown. */
static struct schedule advance(struct task *task)
{
    struct sampling *sampling = &task->sampling;
    struct schedule before = sampling->schedule, *now = &sampling->schedule;
    thread_read_schedule_of(task->process, task->id, now);
    if (before.slices == 0 && !task->is_newborn)
        before = *now;
    sampling->unbooked_ns += now->ran_ns - before.ran_ns;
    return (struct schedule){.ran_ns = now->ran_ns - before.ran_ns,
                             .waited_ns = now->waited_ns - before.waited_ns,
                             .slices = now->slices - before.slices};
}

/* A thread's first sleep is free of charge: a pool that starts would put the looks far apart, and
 * it costs nothing from then on. */
static void charge(const struct task *task, double from_ns)
{
    if (task->sampling.has_slept || !task->sampling.was_asleep)
        task->observer->sampler->spent_ns += clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - from_ns;
}

static void look_at(struct sampler *sampler, struct task *task)
{
    struct sampling *sampling = &task->sampling;
    bool is_known = sampling->schedule.slices > 0;
    struct schedule grown = advance(task);
    char state = thread_read_place(task->process, task->id).state;
    bool is_asleep = state == 'S' || state == 'D';
    bool awaits_cpu = is_known && grown.slices == 0 && grown.ran_ns == 0;
    if (!is_asleep && (state != 'R' || awaits_cpu))
        return;
    /* A look that is late may be so because the thread had the tracer's CPU. */
    double asleep_ns = sampler->elapsed_ns - grown.ran_ns - grown.waited_ns;
    sampling->weight_ns = fmin(sampler->elapsed_ns, fmax(sampler->planned_ns, asleep_ns));
    sampling->was_asleep = is_asleep;
    sampling->since_ns = sampler->looked_ns;
    sampling->phase = SAMPLING_INTERRUPTED;
    sampler->awaited++;
    (is_asleep ? repair_interrupt_sleep : repair_interrupt)(task->repair);
}

static void plan_next_look(struct sampler *sampler)
{
    /* A program's first stack takes long, and says nothing of the next. */
    double cost_ns = fmin(sampler->spent_ns, sampler->planned_ns);
    sampler->spent_ns = 0;
    /* A cost that is over is forgotten in the same time, however few looks that has. */
    double looks = cost_ns < sampler->cost_ns ? sampler->planned_ns / SHORTEST_INTERVAL_NS : 1;
    sampler->cost_ns += (cost_ns - sampler->cost_ns) * fmin(looks / LOOKS_AVERAGED, 1);
    /* At random, or it could keep step with a loop. */
    sampler->planned_ns = fmax(SHORTEST_INTERVAL_NS, INTERVAL_IN_COSTS * sampler->cost_ns) *
                          g_random_double_range(0.5, 1.5);
    sampler->due_ns = sampler->looked_ns + sampler->planned_ns;
    alarm_set(&sampler->alarm, sampler->due_ns);
}

void sampler_keep_time(struct observer *observer)
{
    struct sampler *sampler = observer->sampler;
    double now_ns = clock_now_ns();
    if (now_ns < sampler->due_ns)
        return;
    sampler->elapsed_ns = now_ns - sampler->looked_ns;
    sampler->looked_ns = now_ns;
    sampler->awaited = 0;
    sampler->watched_ns += sampler->elapsed_ns;
    sampler->squares += sampler->elapsed_ns * sampler->elapsed_ns;
    observer->looks = sampler->watched_ns * sampler->watched_ns / sampler->squares;
    GHashTableIter each;
    g_hash_table_iter_init(&each, observer->tasks);
    for (gpointer task; g_hash_table_iter_next(&each, NULL, &task);) {
        if (((struct task *)task)->sampling.phase != SAMPLING_FREE)
            continue;
        double from_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
        look_at(sampler, task);
        charge(task, from_ns);
    }
    plan_next_look(sampler);
}

/* The looks since the thread's own have passed it over, and would all have found it in that call.
 * Their time is split as the thread's was. */
static void add_passed_looks(struct task *task, const struct schedule *grown, struct event *sample)
{
    struct sampling *sampling = &task->sampling;
    double looked_ns = task->observer->sampler->looked_ns;
    double whole_ns = clock_now_ns() - sampling->since_ns;
    double share = (looked_ns - sampling->since_ns) / whole_ns;
    double ran_ns = fmin(grown->ran_ns, whole_ns);
    sample->ran_ns += share * ran_ns;
    sample->blocked_ns += share * fmax(whole_ns - ran_ns - grown->waited_ns, 0);
    sampling->since_ns = looked_ns;
}

/* Whether another thread has taken its CPU since this was last asked. */
static bool take_preemptions(struct task *task)
{
    double before = task->sampling.preemptions;
    task->sampling.preemptions = counters_read_thread(task->process, task->id).preemptions;
    return task->sampling.preemptions != before;
}

/* Time in the queue for a CPU is nobody's. A thread that was put there from its CPU is where its
 * running has brought it, and stands for the time that it ran; one that was woken is not. */
static double running_weight_ns(struct task *task, bool was_queued)
{
    struct sampling *sampling = &task->sampling;
    if (!was_queued)
        return fmax(sampling->weight_ns, sampling->unbooked_ns);
    return take_preemptions(task) ? fmax(sampling->unbooked_ns, 0) : 0;
}

static void emit(struct task *task, struct event sample)
{
    sample.kind = EVENT_SAMPLE;
    task->sampling.unbooked_ns -= sample.ran_ns;
    task_emit(task, sample);
}

/* A sleep that was interrupted goes on under another name. */
static struct event call_at(struct sampling *sampling, const struct tracee_state *state)
{
    struct event call = event_of_entry(&state->entry);
    if (!g_str_equal(call.name, "restart_syscall") ||
        state->stack_pointer != sampling->stack_pointer)
        sampling->call = call;
    sampling->stack_pointer = state->stack_pointer;
    return sampling->call;
}

/* A short call runs with interrupts off for much of its time, and an interrupt that comes then is
 * taken on arrival in user code. That sample is the call's. */
static bool read_call(const struct task *task, struct tracee_state *state)
{
    bool is_in_kernel = tracee_read_return(task->id, state);
    if (!is_in_kernel && !tracee_read_arrival(task->id, state))
        return false;
    uint64_t hash = state->instruction_pointer + state->stack_pointer + (uint64_t)task->id;
    struct call_site *site = &task->observer->sampler->call_sites[hash % CALL_SITES];
    if (is_in_kernel)
        *site = (struct call_site){task->id, state->entry.number, state->instruction_pointer,
                                   state->stack_pointer};
    else
        state->result = 0; /* it is over, and no sleep goes on */
    state->entry.number = site->number;
    return site->thread == task->id && site->instruction_pointer == state->instruction_pointer &&
           site->stack_pointer == state->stack_pointer;
}

void sampler_at_stop(struct task *task, int status)
{
    struct sampling *sampling = &task->sampling;
    struct sampler *sampler = task->observer->sampler;
    if (sampling->phase != SAMPLING_INTERRUPTED)
        return;
    double from_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    sampling->phase = SAMPLING_FREE;
    sampler->awaited -= sampler->awaited > 0 && sampling->since_ns == sampler->looked_ns;
    struct tracee_state state;
    bool is_entering = status >> 8 == (SIGTRAP | 0x80) && !task->in_syscall;
    bool is_in_call = !is_entering && read_call(task, &state);
    struct schedule grown = advance(task);
    struct event sample = is_in_call ? call_at(sampling, &state) : (struct event){0};
    bool is_cut = is_in_call && (result_is_restart(state.result) || state.result == -EINTR);
    if (!sampling->was_asleep)
        sample.ran_ns = running_weight_ns(task, grown.slices > 0);
    else if (is_in_call)
        sample.blocked_ns = sampling->weight_ns;
    if (is_in_call)
        add_passed_looks(task, &grown, &sample);
    if (is_cut ||
        (is_in_call && sampling->was_asleep && remainder_is_possible(&state.entry, state.result)))
        sampling->phase = SAMPLING_ASLEEP;
    if (sample.ran_ns + sample.blocked_ns > 0 || sampling->phase == SAMPLING_ASLEEP)
        emit(task, sample);
    if (sampling->was_asleep && sampling->unbooked_ns > 0)
        take_preemptions(task); /* or an earlier one would book that time to the sleep's end */
    charge(task, from_ns - STOP_COST_NS);
    sampling->has_slept |= sampling->was_asleep;
}

static void book_sleep(struct task *task)
{
    struct sampling *sampling = &task->sampling;
    if (sampling->phase != SAMPLING_ASLEEP ||
        sampling->since_ns == task->observer->sampler->looked_ns)
        return;
    struct schedule grown = advance(task);
    struct event sample = sampling->call;
    sample.continues = true;
    add_passed_looks(task, &grown, &sample);
    emit(task, sample);
}

void sampler_wake(struct task *task)
{
    book_sleep(task);
    if (task->sampling.phase == SAMPLING_ASLEEP)
        task->sampling.phase = SAMPLING_FREE;
}

void sampler_flush(struct observer *observer)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, observer->tasks);
    for (gpointer task; g_hash_table_iter_next(&each, NULL, &task);)
        book_sleep(task);
}

#endif
