#include "trace/sampler.h"

#ifdef CALLCOST_LINUX

#include "base/clock.h"
#include "base/sysent.h"
#include "trace/alarm.h"
#include "trace/glance.h"
#include "trace/known_calls.h"
#include "trace/pace.h"
#include "trace/remainder.h"
#include "trace/repair.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define STOP_COST_NS (20 * NS_PER_US) /* of its two switches, which no clock here sees */
/* So many looks at a thread that dozes cost as much as the stops that put an end to them. */
enum { MOST_DOZING_LOOKS = 32 };
enum { TAKEN_BACK_IN = 8 };    /* samples */
enum { MOST_WITH_FILES = 32 }; /* threads whose files in /proc stay open */

struct sampler {
    struct alarm alarm;
    struct pace pace;
    GQueue awake; /* the tasks that are looked at */
    unsigned awaited;
    double left_ns; /* of the ended threads' ran_ns */
    struct known_calls known_calls;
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

void sampler_add(struct task *task)
{
    GList *link = &task->sampling.link;
    if (!task->observer->sampler || link->data)
        return;
    link->data = task;
    g_queue_push_tail_link(&task->observer->sampler->awake, link);
}

void sampler_remove(struct task *task)
{
    if (task->sampling.link.data)
        g_queue_unlink(&task->observer->sampler->awake, &task->sampling.link);
    task->sampling.link.data = NULL;
    glance_away(task);
}

void sampler_begin(struct observer *observer)
{
    ask_for_short_slices();
    struct sampler *sampler = observer->sampler = g_new0(struct sampler, 1);
    sampler->pace = pace_begin(clock_now_ns());
    alarm_set(&sampler->alarm, sampler->pace.due_ns);
    GHashTableIter each;
    g_hash_table_iter_init(&each, observer->tasks);
    for (gpointer task; g_hash_table_iter_next(&each, NULL, &task);)
        sampler_add(task);
}

void sampler_end(struct observer *observer)
{
    if (!observer->sampler)
        return;
    while (observer->sampler->awake.head)
        sampler_remove(observer->sampler->awake.head->data);
    alarm_clear(&observer->sampler->alarm);
    g_clear_pointer(&observer->sampler, g_free);
}

bool sampler_awaits_stops(const struct sampler *sampler)
{
    return sampler->awaited > 0;
}

size_t sampler_list_awake(const struct sampler *sampler, pid_t *ids, size_t most)
{
    const GList *each = sampler->awake.head;
    for (size_t i = 0; each && i < most; i++, each = each->next)
        ids[i] = ((const struct task *)each->data)->id;
    return sampler->awake.length;
}

/* By how much the thread's schedule has grown. */
static struct schedule read_growth(struct task *task)
{
    struct sampling *sampling = &task->sampling;
    struct schedule *before = &sampling->schedule, now = *before;
    glance_at_schedule(task, &now);
    if (before->slices == 0 && !task->is_newborn)
        *before = now;
    return (struct schedule){.ran_ns = now.ran_ns - before->ran_ns,
                             .waited_ns = now.waited_ns - before->waited_ns,
                             .slices = now.slices - before->slices};
}

/* Takes that growth in. If the thread may have slept, it did so for the rest of the time until
 * `slept_until_ns`, which is 0 otherwise. Returns that rest. */
static double advance(struct sampling *sampling, const struct schedule *grown,
                      double slept_until_ns)
{
    double whole_ns = sampling->scheduled_ns > 0 ? slept_until_ns - sampling->scheduled_ns : 0;
    double blocked_ns = fmax(whole_ns - grown->ran_ns - grown->waited_ns, 0);
    sampling->schedule.ran_ns += grown->ran_ns;
    sampling->schedule.waited_ns += grown->waited_ns;
    sampling->schedule.slices += grown->slices;
    sampling->scheduled_ns = clock_now_ns();
    sampling->ran_ns += grown->ran_ns;
    sampling->blocked_ns += blocked_ns;
    return blocked_ns;
}

static void emit(struct task *task, struct event sample)
{
    sample.kind = EVENT_SAMPLE;
    task->sampling.ran_ns -= sample.ran_ns;
    task->sampling.blocked_ns -= sample.blocked_ns;
    task_emit(task, sample);
}

/* A thread's first sleep is free of charge: a pool that starts would put the looks far apart, and
 * it costs nothing from then on. */
static void charge(struct task *task, double from_ns)
{
    struct sampler *sampler = task->observer->sampler;
    if (sampler->awake.length > MOST_WITH_FILES)
        glance_away(task);
    if (task->sampling.has_slept || !task->sampling.was_asleep)
        sampler->pace.spent_ns += clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - from_ns;
}

/* Samples a sleeping thread without a stop, which on a busy machine would make its sleep longer.
 * Returns false if it needs one. A path in its memory could be overwritten while it is read. */
static bool doze(struct task *task, struct tracee_state *state)
{
    struct sampling *sampling = &task->sampling;
    struct known_calls *known = &task->observer->sampler->known_calls;
    if (!known_calls_fill_arch(known, task->id, state))
        return false;
    known_calls_add(known, task->id, state);
    struct event sample = event_of_entry(&state->entry);
    if (g_str_equal(sample.name, "restart_syscall") ||
        strpbrk(sysent_of(sample.name)->arguments, "pn"))
        return false;
    const struct stack *stack = NULL;
    task_emit(task, (struct event){.kind = EVENT_DOZE,
                                   .stack_pointer = state->stack_pointer,
                                   .instruction_pointer = state->instruction_pointer,
                                   .stack = &stack});
    struct schedule grown = read_growth(task);
    if (grown.slices > 0 || grown.ran_ns > 0)
        return true; /* it woke meanwhile, and a later sample gets the time */
    if (!stack)
        return false;
    sampling->phase = SAMPLING_DOZING;
    sampling->looks = 0;
    sampling->dozed_ns = clock_now_ns();
    sampling->call = sample;
    sample.stack = &stack;
    sample.code_kib = sampling->code_kib;
    sample.blocked_ns = sampling->weight_ns;
    emit(task, sample);
    return true;
}

/* Returns false if it needs a stop. */
static bool look_at_sleeper(struct task *task, const struct schedule *grown)
{
    struct sampling *sampling = &task->sampling;
    const struct pace *pace = &task->observer->sampler->pace;
    bool goes_on = sampling->phase == SAMPLING_DOZING && grown->slices == 0;
    double slept_ns = advance(sampling, grown, clock_now_ns());
    /* A look that is late may be so because the thread had the tracer's CPU. */
    sampling->weight_ns =
        fmax(goes_on ? slept_ns : fmin(pace->elapsed_ns, pace->planned_ns), sampling->blocked_ns);
    if (goes_on && ++sampling->looks < MOST_DOZING_LOOKS) {
        emit(task, (struct event){.name = sampling->call.name,
                                  .continues = true,
                                  .blocked_ns = sampling->weight_ns});
        return true;
    }
    sampling->phase = SAMPLING_FREE;
    sampling->dozed_ns = goes_on ? sampling->dozed_ns : INFINITY;
    struct tracee_state state;
    if (!glance_at_call(task, &state))
        return true;
    sampling->slept_at = state.stack_pointer + state.instruction_pointer;
    if (state.entry.number < 0) { /* a page fault */
        sampling->blocked_ns -= sampling->weight_ns;
        return true;
    }
    return !goes_on && sampling->slept_at && doze(task, &state);
}

static void look_at(struct sampler *sampler, struct task *task)
{
    struct sampling *sampling = &task->sampling;
    bool is_known = sampling->schedule.slices > 0;
    struct glance glance = glance_at_status(task);
    struct schedule grown = read_growth(task);
    bool is_asleep = glance.state == 'S' || glance.state == 'D';
    if (glance.state == 'R' && is_known && grown.slices == 0 && grown.ran_ns == 0)
        return; /* it awaits a CPU */
    double sleeps = glance.switches - task->stops;
    sampling->has_rested = sampling->was_asleep || sleeps > sampling->sleeps;
    sampling->sleeps = sleeps;
    sampling->was_preempted = glance.preemptions != sampling->preemptions;
    sampling->preemptions = glance.preemptions;
    sampling->code_kib = glance.code_kib;
    sampling->was_asleep = is_asleep;
    if (is_asleep ? look_at_sleeper(task, &grown) : glance.state != 'R') {
        if (!is_asleep)
            advance(sampling, &grown, 0);
        return;
    }
    if (!is_asleep)
        sampling->weight_ns = fmin(sampler->pace.elapsed_ns, sampler->pace.planned_ns);
    sampling->looked = is_asleep ? (struct schedule){0} : grown;
    sampling->since_ns = sampler->pace.looked_ns;
    sampling->phase = SAMPLING_INTERRUPTED;
    sampler->awaited++;
    (is_asleep ? repair_interrupt_sleep : repair_interrupt)(task->repair);
}

void sampler_keep_time(struct observer *observer)
{
    struct sampler *sampler = observer->sampler;
    double now_ns = clock_now_ns();
    if (now_ns < sampler->pace.due_ns)
        return;
    pace_look(&sampler->pace, now_ns);
    observer->looks = pace_looks(&sampler->pace);
    sampler->awaited = 0;
    for (GList *each = sampler->awake.head; each;) {
        struct task *task = each->data;
        each = each->next;
        if (task->sampling.phase == SAMPLING_ASLEEP && task->in_syscall)
            sampler_remove(task);
        if (task->sampling.phase == SAMPLING_ASLEEP || task->sampling.phase == SAMPLING_INTERRUPTED)
            continue;
        double from_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
        look_at(sampler, task);
        charge(task, from_ns);
    }
    pace_plan(&sampler->pace);
    alarm_set(&sampler->alarm, sampler->pace.due_ns);
}

/* The looks since the thread's own have passed it over, and would all have found it in that call.
 * Their time is split as the thread's was. */
static void add_passed_looks(struct task *task, const struct schedule *grown, struct event *sample)
{
    struct sampling *sampling = &task->sampling;
    double looked_ns = task->observer->sampler->pace.looked_ns;
    double whole_ns = clock_now_ns() - sampling->since_ns;
    double share = (looked_ns - sampling->since_ns) / whole_ns;
    double ran_ns = fmin(grown->ran_ns, whole_ns);
    sample->ran_ns += share * ran_ns;
    sample->blocked_ns += share * fmax(whole_ns - ran_ns - grown->waited_ns, 0);
    sampling->since_ns = looked_ns;
}

/* Time in the queue for a CPU is nobody's. A thread that was put there from its CPU is where its
 * running has brought it, and stands for the time that it ran; one that was woken is not. */
static double running_weight_ns(const struct sampling *sampling, bool was_queued)
{
    /* The time between looks holds that of its stops too, so an excess is taken back by and by. */
    if (!was_queued)
        return fmax(sampling->weight_ns + fmin(sampling->ran_ns, 0) / TAKEN_BACK_IN,
                    fmax(sampling->ran_ns, 0));
    return sampling->was_preempted ? fmax(sampling->ran_ns, 0) : 0;
}

/* A sleep that was interrupted goes on under another name, but with the same registers. */
static struct event call_at(struct sampling *sampling, const struct tracee_state *state)
{
    struct event call = event_of_entry(&state->entry);
    if (!g_str_equal(call.name, "restart_syscall") ||
        state->stack_pointer != sampling->stack_pointer ||
        memcmp(call.arguments, sampling->call.arguments, sizeof call.arguments) != 0)
        sampling->call = call;
    sampling->stack_pointer = state->stack_pointer;
    return sampling->call;
}

/* A short call runs with interrupts off for much of its time, and an interrupt that comes then is
 * taken on arrival in user code. That sample is the call's. */
static bool read_call(const struct task *task, struct tracee_state *state)
{
    struct known_calls *known = &task->observer->sampler->known_calls;
    if (tracee_read_return(task->id, state)) {
        known_calls_add(known, task->id, state);
        return true;
    }
    if (!tracee_read_arrival(task->id, state))
        return false;
    state->result = 0; /* it is over, and no sleep goes on */
    return known_calls_fill_number(known, task->id, state);
}

/* Takes in the time up to the stop that a look has asked for. Where the thread was in a call, it
 * may have slept in that ever since; otherwise it has been waiting for its tracer. */
static void weigh(struct task *task, const struct tracee_state *call, struct event *sample)
{
    struct sampling *sampling = &task->sampling;
    struct schedule grown = read_growth(task), *looked = &sampling->looked;
    struct schedule later = {.ran_ns = grown.ran_ns - looked->ran_ns,
                             .waited_ns = grown.waited_ns - looked->waited_ns,
                             .slices = grown.slices - looked->slices};
    advance(sampling, &grown,
            sampling->has_rested && !sampling->was_asleep ? sampling->since_ns : 0);
    if (!sampling->was_asleep)
        sample->ran_ns = running_weight_ns(sampling, later.slices > 0);
    if (!call)
        return;
    add_passed_looks(task, &later, sample);
    if (sample->blocked_ns > 0 && !sampling->was_asleep &&
        glance_at_status(task).switches - task->stops <= sampling->sleeps)
        sample->blocked_ns = 0; /* it gave its CPU up only for the stop */
    sampling->blocked_ns += sample->blocked_ns;
    bool has_moved =
        sampling->slept_at && sampling->slept_at != call->stack_pointer + call->instruction_pointer;
    if (!sampling->was_asleep || has_moved)
        return;
    sample->blocked_ns += sampling->weight_ns;
    if (later.slices == 1)
        repair_note_sleep(task->repair,
                          fmax(task->observer->sampler->pace.looked_ns - sampling->dozed_ns, 0));
}

void sampler_at_stop(struct task *task, int status)
{
    struct sampling *sampling = &task->sampling;
    struct sampler *sampler = task->observer->sampler;
    sampler_add(task);
    if (sampling->phase != SAMPLING_INTERRUPTED)
        return;
    double from_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    sampling->phase = SAMPLING_FREE;
    sampler->awaited -= sampler->awaited > 0 && sampling->since_ns == sampler->pace.looked_ns;
    struct tracee_state state;
    bool is_entering = status >> 8 == (SIGTRAP | 0x80) && !task->in_syscall;
    bool is_in_call = !is_entering && read_call(task, &state);
    struct event sample = is_in_call ? call_at(sampling, &state) : (struct event){0};
    weigh(task, is_in_call ? &state : NULL, &sample);
    bool is_cut = is_in_call && (result_is_restart(state.result) || state.result == -EINTR);
    if (is_cut ||
        (is_in_call && sampling->was_asleep && remainder_is_possible(&state.entry, state.result)))
        sampling->phase = SAMPLING_ASLEEP;
    else /* The look's figure may be out of date, which only a single sample can afford. */
        sample.code_kib = sampling->code_kib;
    if (sample.ran_ns + sample.blocked_ns > 0 || sampling->phase == SAMPLING_ASLEEP)
        emit(task, sample);
    charge(task, from_ns - STOP_COST_NS);
    sampling->has_slept |= sampling->was_asleep;
}

static void book_sleep(struct task *task)
{
    struct sampling *sampling = &task->sampling;
    if (sampling->phase != SAMPLING_ASLEEP ||
        sampling->since_ns == task->observer->sampler->pace.looked_ns)
        return;
    struct schedule grown = read_growth(task);
    advance(sampling, &grown, clock_now_ns());
    struct event sample = sampling->call;
    sample.continues = true;
    add_passed_looks(task, &grown, &sample);
    emit(task, sample);
    if (!sampling->link.data)
        glance_away(task);
}

void sampler_wake(struct task *task)
{
    book_sleep(task);
    if (task->sampling.phase == SAMPLING_ASLEEP)
        task->sampling.phase = SAMPLING_FREE;
}

/* A thread that no look has met gets nothing, and a short one that is met gets too much. So only
 * what is left of all together is missing, and with no call known for it, it is user code's. */
void sampler_settle(struct task *task)
{
    struct sampler *sampler = task->observer->sampler;
    if (!sampler)
        return;
    book_sleep(task);
    task->sampling.phase = SAMPLING_FREE;
    sampler->left_ns += task->sampling.ran_ns;
    if (sampler->left_ns > 0)
        emit(task, (struct event){.ran_ns = sampler->left_ns});
    sampler->left_ns = fmin(sampler->left_ns, 0);
}

void sampler_flush(struct observer *observer)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, observer->tasks);
    for (gpointer task; g_hash_table_iter_next(&each, NULL, &task);)
        book_sleep(task);
}

#endif
