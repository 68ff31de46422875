#include "trace/repair.h"

#ifdef CALLCOST_LINUX

#include "base/clock.h"
#include "trace/alarm.h"
#include "trace/remainder.h"
#include "trace/thread.h"
#include "trace/time_left.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

/* How long calls are followed only to hand on an error. */
#define OWING_NS NS_PER_SECOND

enum phase {
    IDLE,
    RESTARTING, /* by the kernel itself, but with the whole timeout each time */
    REWOUND,    /* to the instruction that makes the next part */
    RUNNING,    /* that part */
};

struct repair {
    GList link;
    pid_t process, thread;
    bool sees_calls, is_in_call, is_winding_up;
    bool is_interrupted;       /* and that may yet cut a call */
    struct thread_sleep sleep; /* that it was interrupted in; or zeros */
    double slept_ns;           /* in that, at least */

    /* The program's latest call. */
    struct syscall_entry call;
    double entered_ns;
    bool is_disturbed; /* since the last exit, by what leaves no pending signal to tell of it */
    bool is_handled;   /* a handler has run elsewhere, and alone it would have ended this call */

    enum phase phase;
    struct remainder *remainder;
    uint64_t returns_to;
    double deadline_ns;

    /* Registers that were judged must not be taken for a new cut, so the next entry is awaited. */
    bool is_judged;

    int withheld;       /* a signal that only a part has raised */
    int64_t owed_error; /* which a part took from that socket, and the next call would have got */
    uint64_t owed_inode;
    double owed_since_ns;

    struct time_left time_left;
};

static GQueue repairs = G_QUEUE_INIT;
static double alarm_ns = INFINITY;

struct repair *repair_new(pid_t process, pid_t thread)
{
    struct repair *repair = g_new(struct repair, 1);
    *repair = (struct repair){.link.data = repair, .process = process, .thread = thread};
    g_queue_push_tail_link(&repairs, &repair->link);
    return repair;
}

static void set_alarm(double at_ns)
{
    static struct alarm alarm;
    alarm_set(&alarm, at_ns);
    alarm_ns = at_ns;
}

static void forget(struct repair *repair)
{
    g_clear_pointer(&repair->remainder, remainder_free);
    repair->phase = IDLE;
}

void repair_free(struct repair *repair)
{
    if (!repair)
        return;
    forget(repair);
    g_queue_unlink(&repairs, &repair->link);
    g_free(repair);
    if (repairs.length == 0 && !isinf(alarm_ns))
        set_alarm(INFINITY);
}

void repair_interrupt(struct repair *repair)
{
    repair->is_disturbed = true;
    repair->is_interrupted = tracee_request(PTRACE_INTERRUPT, repair->thread, 0, 0) == 0;
}

void repair_interrupt_sleep(struct repair *repair)
{
    repair->sleep = thread_read_sleep(repair->process, repair->thread);
    repair_interrupt(repair);
}

void repair_note_sleep(struct repair *repair, double ns)
{
    repair->slept_ns = ns;
}

bool repair_needs_tracer(const struct repair *repair)
{
    return repair->is_interrupted || (repair->remainder && repair->remainder->done > 0);
}

bool repair_is_under_way(const struct repair *repair)
{
    return repair->phase != IDLE;
}

static bool is_overdue(const struct repair *repair)
{
    return clock_now_ns() >= repair->deadline_ns;
}

static bool must_end(const struct repair *repair)
{
    return is_overdue(repair) || repair->is_handled ||
           (repair->is_winding_up && repair->remainder->done > 0);
}

/* A call is made again with its whole timeout, and interrupted when the first one is over. */
static void watch_deadline(struct repair *repair)
{
    if (!repair_is_under_way(repair) || !repair->is_in_call)
        return;
    if (must_end(repair))
        repair_interrupt(repair);
    else if (repair->deadline_ns < alarm_ns)
        set_alarm(repair->deadline_ns);
}

void repair_keep_time(void)
{
    if (isinf(alarm_ns) || clock_now_ns() < alarm_ns)
        return;
    alarm_ns = INFINITY;
    for (GList *each = repairs.head; each; each = each->next)
        watch_deadline(each->data);
}

bool repair_wind_up(struct repair *repair)
{
    repair->is_winding_up = true;
    watch_deadline(repair);
    return !repair_needs_tracer(repair);
}

/* A signal for the process wakes one thread, and is taken by whichever comes first. It is therefore
 * pending still, or another thread is stopped with it, or has been. */
static bool was_disturbed(const struct repair *repair)
{
    if (repair->is_disturbed || tracee_has_pending_signal(repair->thread))
        return true;
    for (const GList *each = repairs.head; each; each = each->next) {
        const struct repair *other = each->data;
        if (other != repair && other->process == repair->process && !other->is_in_call &&
            tracee_is_stopped_by_signal(other->thread))
            return true;
    }
    return false;
}

/* Returns the result that the program gets. */
static int64_t finish(struct repair *repair, int64_t last)
{
    int64_t result = remainder_result(repair->remainder, last);
    tracee_set_call(repair->thread, &repair->call, repair->returns_to, &result);
    forget(repair);
    return result;
}

/* Alone, the call would have returned what it had done, and left the failure to the next one. */
static void make_up_for_failure(struct repair *repair, int64_t result)
{
    const struct descriptor *descriptor = &repair->remainder->descriptor;
    if (result == -EFBIG)
        repair->withheld = SIGXFSZ;
    if (!descriptor_is_socket(descriptor))
        return;
    if (result == -EPIPE) {
        repair->withheld = SIGPIPE;
    } else if (result != -EAGAIN && result != -EFAULT && result != -EINTR && !descriptor->is_unix) {
        repair->owed_error = result;
        repair->owed_inode = descriptor->inode;
        repair->owed_since_ns = clock_now_ns();
    }
}

static void pay_owed_error(struct repair *repair, struct tracee_state *state)
{
    if (!repair->owed_error || (state->result != 0 && state->result != -EPIPE))
        return;
    struct remainder *call = remainder_new(repair->process, repair->thread, &repair->call);
    if (call && call->descriptor.inode == repair->owed_inode) {
        repair->withheld = state->result == -EPIPE ? SIGPIPE : 0;
        state->result = repair->owed_error;
        repair->owed_error = 0;
        tracee_set_call(repair->thread, &repair->call, state->instruction_pointer, &state->result);
    }
    g_clear_pointer(&call, remainder_free);
}

/* After a call or a part of it. Returns whether the program sees `result`, which is amended. */
static bool go_on(struct repair *repair, int64_t *result)
{
    struct remainder *remainder = repair->remainder;
    bool is_first = repair->phase != RUNNING;
    enum progress progress = remainder_advance(remainder, *result);
    if (*result > 0 && remainder->timeout_renews)
        repair->deadline_ns = clock_now_ns() + remainder->timeout_ns;
    if (progress == PROGRESS_SHORT && !was_disturbed(repair))
        progress = PROGRESS_FINISHED;
    repair->is_judged = true;

    if (progress == PROGRESS_FINISHED && is_first) {
        forget(repair);
        return true;
    }
    if (progress == PROGRESS_FINISHED) {
        if (*result < 0 && remainder->done > 0)
            make_up_for_failure(repair, *result);
        *result = finish(repair, *result);
    } else if (is_first && result_is_restart(*result) && !is_overdue(repair)) {
        repair->phase = RESTARTING;
        repair->is_handled = false;
        if (!isfinite(repair->deadline_ns))
            forget(repair);
    } else if (must_end(repair)) {
        *result = finish(repair, is_overdue(repair) ? remainder->timeout_result : -EINTR);
    } else if (tracee_set_call(repair->thread, &remainder->next, repair->returns_to, NULL)) {
        repair->phase = REWOUND;
        return false;
    } else {
        forget(repair);
    }
    return true;
}

static bool begin(struct repair *repair, const struct tracee_state *state)
{
    repair->remainder = remainder_new(repair->process, repair->thread, &repair->call);
    repair->returns_to = state->instruction_pointer;
    if (repair->remainder)
        repair->deadline_ns = repair->entered_ns + repair->remainder->timeout_ns;
    return repair->remainder;
}

static bool at_entry(struct repair *repair, const struct tracee_state *state)
{
    repair->is_in_call = true;
    repair->withheld = 0;
    if (repair_is_under_way(repair)) {
        repair->phase = repair->phase == REWOUND ? RUNNING : repair->phase;
        watch_deadline(repair);
        return repair->phase == RESTARTING;
    }
    repair->is_judged = false;
    repair->call = state->entry;
    repair->entered_ns = clock_now_ns();
    repair->is_handled = false;
    time_left_keep(&repair->time_left, repair->thread, &repair->call);
    return true;
}

static bool at_exit(struct repair *repair, struct tracee_state *state)
{
    if (!repair->is_in_call)
        return true;
    repair->is_in_call = false;
    time_left_restore(&repair->time_left, repair->thread, state->result);
    if (!repair_is_under_way(repair))
        pay_owed_error(repair, state);
    bool is_cut = repair_is_under_way(repair) ||
                  (remainder_is_possible(&repair->call, state->result) &&
                   (state->result < 0 || was_disturbed(repair)) && begin(repair, state));
    bool is_seen = !is_cut || go_on(repair, &state->result);
    repair->is_disturbed = false;
    return is_seen;
}

bool repair_at_syscall(struct repair *repair, struct tracee_state *state)
{
    repair->is_interrupted &= state->entering;
    return state->entering ? at_entry(repair, state) : at_exit(repair, state);
}

/* Where the tracer saw neither entry nor exit. */
static void look_for_cut(struct repair *repair)
{
    struct tracee_state state;
    if (!tracee_read_return(repair->thread, &state) ||
        !remainder_is_possible(&state.entry, state.result))
        return;
    repair->call = state.entry;
    repair->entered_ns = clock_now_ns();
    repair->is_disturbed = true;
    repair->is_handled = false;
    if (!begin(repair, &state))
        return;
    if (isfinite(repair->deadline_ns)) {
        double slept_ns = fmax(thread_slept_ns(repair->process, repair->thread, &repair->sleep),
                               repair->slept_ns);
        repair->deadline_ns -= slept_ns;
        remainder_shorten(repair->remainder, slept_ns);
    }
    go_on(repair, &state.result);
}

static bool is_for_process(pid_t thread, int number)
{
    siginfo_t info = {0};
    tracee_request(PTRACE_GETSIGINFO, thread, 0, (uintptr_t)&info);
    if (info.si_code == SI_USER)
        return number != SIGPIPE && number != SIGXFSZ;
    if (info.si_code == SI_KERNEL)
        return number != SIGSEGV && number != SIGTRAP && number != SIGPROF && number != SIGVTALRM;
    return number == SIGCHLD;
}

/* Alone, a signal for the process goes to its first thread, and ends that thread's call. Another
 * thread gets it here if the first happens to be stopped. */
static void tell_other_threads(const struct repair *repair, int number)
{
    for (GList *each = repairs.head; each; each = each->next) {
        struct repair *other = each->data;
        if (other == repair || other->process != repair->process)
            continue;
        other->is_disturbed = true;
        bool may_be_cut = other->is_in_call || repair_is_under_way(other);
        if (other->thread == other->process && may_be_cut &&
            is_for_process(repair->thread, number) &&
            thread_signal_action(other->thread, number) == SIGNAL_HANDLED) {
            other->is_handled = true;
            watch_deadline(other);
        }
    }
}

struct repair_outcome repair_at_signal(struct repair *repair, int status)
{
    int number = WSTOPSIG(status);
    bool is_signal = status >> 16 == 0, stops_job = !is_signal && number != SIGTRAP;
    struct repair_outcome outcome = {.deliver = is_signal ? number : 0};
    repair->is_interrupted = false;
    if (is_signal && number == repair->withheld)
        return (struct repair_outcome){.deliver = repair->withheld = 0};
    if (is_signal)
        tell_other_threads(repair, number);
    if (!repair->sees_calls && !repair->is_judged && !repair_is_under_way(repair))
        look_for_cut(repair);
    repair->sleep = (struct thread_sleep){0};
    repair->slept_ns = 0;
    if (!repair_is_under_way(repair) ||
        !(is_signal ? thread_signal_action(repair->thread, number) != SIGNAL_UNHANDLED : stops_job))
        return outcome;
    outcome.ends_call = repair->phase == REWOUND;
    if (outcome.ends_call)
        outcome.result = finish(repair, -EINTR);
    forget(repair);
    return outcome;
}

bool repair_resume(struct repair *repair, bool wants_syscalls)
{
    repair->sees_calls = wants_syscalls || repair_is_under_way(repair) || repair->is_judged ||
                         repair->withheld || repair->is_interrupted ||
                         (repair->owed_error && clock_now_ns() - repair->owed_since_ns < OWING_NS);
    repair->is_in_call &= repair->sees_calls;
    return repair->sees_calls;
}

#endif
