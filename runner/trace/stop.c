#include "trace/stop.h"

#ifdef CALLCOST_LINUX

#include "trace/remainder.h"
#include "trace/repair.h"
#include "trace/sampler.h"
#include "trace/seize.h"
#include "trace/syscall.h"
#include "trace/tracee.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

enum { SYSCALL_STOP = SIGTRAP | 0x80, LAST_ERRNO = 4095 };

static void emit_result(struct task *task, struct event *entry, int64_t result)
{
    struct event event = *entry;
    entry->name = NULL;
    event.kind = EVENT_RESULT;
    event.result = result;
    event.failure = result < 0 && result >= -LAST_ERRNO ? errno_name((int)-result) : NULL;
    task_emit(task, event);
}

static void on_entry(struct task *task, const struct tracee_state *state)
{
    task->entered = event_of_entry(&state->entry);
    bool is_same = task->entered.name == task->interrupted.name ||
                   g_str_equal(task->entered.name, "restart_syscall");
    bool restarts = task->interrupted.name && task->may_restart && is_same &&
                    state->stack_pointer == task->interrupted_at;
    task->may_restart = false;
    if (restarts) {
        task->entered = task->interrupted;
        task->interrupted.name = NULL;
    } else {
        task_emit(task, task->entered);
    }
}

static void on_result(struct task *task, const struct tracee_state *state)
{
    if (!task->entered.name)
        return;
    if (g_str_has_suffix(task->entered.name, "sigreturn")) {
        /* Its result is that of the code that the signal interrupted. */
        emit_result(task, &task->entered, 0);
        task->may_restart = true;
        if (task->interrupted.name && state->result == -EINTR)
            emit_result(task, &task->interrupted, -EINTR);
    } else if (result_is_restart(state->result)) {
        task->interrupted = task->entered;
        task->interrupted_at = state->stack_pointer;
        task->may_restart = true;
        task->entered.name = NULL;
    } else {
        task->awaits_blank = false;
        task->entered.wants_blank = state->result == -EINTR ? NULL : &task->awaits_blank;
        emit_result(task, &task->entered, state->result);
        if (task->awaits_blank) /* the interruption is over before any further call */
            tracee_request(PTRACE_INTERRUPT, task->id, 0, 0);
    }
}

static void on_syscall(struct task *task)
{
    struct tracee_state state;
    if (!tracee_read_state(task->id, task->in_syscall, &state)) {
        task->in_syscall = !task->in_syscall;
        return;
    }
    task->in_syscall = state.entering;
    if (task->breakpoints.serial && !state.entering && task->entered.name &&
        (g_str_equal(task->entered.name, "rt_sigprocmask") ||
         g_str_equal(task->entered.name, "rt_sigreturn")))
        breakpoints_see_mask(&task->breakpoints, task->id);
    /* A listener that came in the middle of a call hears of it when a repair makes it again. */
    bool is_news = state.entering && !task->entered.name && !task->interrupted.name;
    bool is_programs = repair_at_syscall(task->repair, &state);
    if (!task->observer->sampler && (is_programs || is_news) && task_is_heard(task))
        (state.entering ? on_entry : on_result)(task, &state);
    else if (is_programs && !state.entering && !result_is_restart(state.result))
        sampler_wake(task);
}

static void on_step(struct task *task)
{
    task->step_owed = false;
    struct tracee_state state;
    if (task->id != task->observer->stepped || !tracee_read_state(task->id, true, &state))
        return;
    /* A string instruction stops once for each repetition, and is still one instruction. */
    unsigned instructions = (state.instruction_pointer != task->last_instruction) +
                            tracee_stepped_twice(task->id, task->last_instruction, &state);
    task->last_instruction = state.instruction_pointer;
    task_emit(task, (struct event){.kind = EVENT_STEP, .instructions = instructions});
}

static void on_signal(struct task *task, int number)
{
    siginfo_t info = {0};
    if (task_is_heard(task))
        tracee_request(PTRACE_GETSIGINFO, task->id, 0, (uintptr_t)&info);
    bool of_setitimer = number == SIGALRM || number == SIGVTALRM || number == SIGPROF;
    bool from_timer = info.si_code == SI_TIMER || (info.si_code == SI_KERNEL && of_setitimer);
    task_emit(task, (struct event){.kind = EVENT_SIGNAL, .from_timer = from_timer});
}

/* A thread reports its stop before it leaves its CPU, and only then is its account up to date. Any
 * request waits for that. */
static void on_blank(struct task *task)
{
    unsigned long unused = 0;
    tracee_request(PTRACE_GETEVENTMSG, task->id, 0, (uintptr_t)&unused);
    task_emit(task, (struct event){.kind = EVENT_BLANK});
}

/* A call whose entry came before the listener did, and which will go on as restart_syscall. */
static void hear_of_cut_call(struct task *task)
{
    struct tracee_state state;
    if (task->stops_at_syscalls || !task_is_heard(task) || task->observer->sampler ||
        !task->observer->of_command || !tracee_read_return(task->id, &state) ||
        !result_is_restart(state.result))
        return;
    on_entry(task, &state);
    on_result(task, &state);
}

/* Returns the signal to deliver, or 0. */
static int on_interruption(struct task *task, int status)
{
    hear_of_cut_call(task);
    struct repair_outcome outcome = repair_at_signal(task->repair, status);
    /* A sleep goes on only where the kernel or the repair makes its call again. */
    struct tracee_state state;
    if (task->sampling.phase == SAMPLING_ASLEEP && !repair_is_under_way(task->repair) &&
        (WSTOPSIG(status) != SIGTRAP || !tracee_read_return(task->id, &state) ||
         !result_is_restart(state.result)))
        sampler_wake(task);
    if (outcome.ends_call && task->entered.name)
        emit_result(task, &task->entered, outcome.result);
    if (outcome.deliver)
        on_signal(task, outcome.deliver);
    else if (task->awaits_blank)
        on_blank(task);
    task->awaits_blank = false;
    return outcome.deliver;
}

/* Returns false for a signal of the program's own. To the rest, the stop is an interruption. */
static bool on_breakpoint(struct task *task, int number)
{
    enum breakpoint_stop stop = breakpoints_at_signal(&task->breakpoints, task->id, number);
    if (stop == NO_BREAKPOINT)
        return false;
    repair_at_signal(task->repair, PTRACE_EVENT_STOP << 16 | W_STOPCODE(SIGTRAP));
    if (stop == AT_BREAKPOINT)
        task_emit(task, (struct event){.kind = EVENT_BREAKPOINT});
    return true;
}

static pid_t id_in_message(const struct task *task)
{
    unsigned long id = 0;
    tracee_request(PTRACE_GETEVENTMSG, task->id, 0, (uintptr_t)&id);
    return (pid_t)id;
}

static void on_exec(struct task *task)
{
    struct observer *observer = task->observer;
    if (observer->hide_vdso && (task->id == observer->root || observer->hides_below))
        observer->hid_vdso = tracee_hide_vdso(task->id);
    /* A thread that calls exec takes the id of the first. */
    struct task *former = task_find(observer, id_in_message(task));
    if (former && former != task)
        task_remove(former);
    breakpoints_remove(&task->breakpoints);
    repair_free(task->repair);
    task->repair = repair_new(task->process, task->id);
    observer->has_execed = true;
    sampler_wake(task);
    task_emit(task, (struct event){.kind = EVENT_EXEC});
    sampler_at_stop(task, 0);
}

struct task *stop_add_newborn(struct observer *observer, pid_t id, pid_t process)
{
    struct task *born = task_add(observer, id, process);
    born->is_newborn = true;
    born->repair = repair_new(born->process, id);
    /* It begins in a stop, and learns there whether to stop at system calls. */
    born->stops_at_syscalls = repair_resume(born->repair, true);
    return born;
}

static void emit_birth(struct task *parent, pid_t id, int ptrace_event)
{
    struct event birth = {.name = parent->entered.name};
    struct tracee_state state;
    if (!birth.name && tracee_read_return(parent->id, &state))
        birth = event_of_entry(&state.entry);
    const struct task *child = task_find(parent->observer, id);
    birth.kind = EVENT_BIRTH;
    birth.child = id;
    birth.child_is_thread = child ? child->process != id : ptrace_event == PTRACE_EVENT_CLONE;
    task_emit(parent, birth);
}

/* A command's child may have been taken in at its own first stop, and have ended since. */
static struct task *on_birth(struct task *parent, int ptrace_event)
{
    pid_t id = id_in_message(parent);
    siginfo_t info;
    bool is_new = id && !task_find(parent->observer, id) &&
                  (!parent->observer->of_command ||
                   waitid(P_PID, (id_t)id, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0);
    struct task *born = is_new ? stop_add_newborn(parent->observer, id, parent->process) : NULL;
    if (id && task_is_heard(parent))
        emit_birth(parent, id, ptrace_event);
    return born;
}

static int request_to_resume(struct task *task)
{
    bool heard = task_is_heard(task) && !task->observer->sampler;
    bool is_asleep = task->sampling.phase == SAMPLING_ASLEEP;
    task->stepping = heard && task->id == task->observer->stepped &&
                     (task->stepping || !task->in_syscall) && !repair_is_under_way(task->repair);
    task->step_owed |= task->stepping;
    if (!task->stepping)
        task->last_instruction = 0;
    task->stops_at_syscalls =
        repair_resume(task->repair, (heard && !task->stepping) || is_asleep) && !task->stepping;
    task->in_syscall &= task->stops_at_syscalls;
    if (!heard || task->stepping)
        task->entered.name = task->interrupted.name = NULL;
    if (task->observer->detaching && repair_wind_up(task->repair))
        return PTRACE_DETACH;
    if (task->stepping)
        return PTRACE_SINGLESTEP;
    return task->stops_at_syscalls ? PTRACE_SYSCALL : PTRACE_CONT;
}

void stop_let_go(struct task *task)
{
    tracee_request(request_to_resume(task), task->id, 0, 0);
}

struct task *stop_serve(struct task *task, int status)
{
    if (!WIFSTOPPED(status)) {
        sampler_settle(task);
        task_emit(task, (struct event){.kind = EVENT_END});
        task_remove(task);
        return NULL;
    }
    if (task->stops++ == 0 && task->observer->launched)
        seize_set_fate(task->id, false); /* unlike a parent with breakpoints */
    int event = status >> 16;
    int number = WSTOPSIG(status);
    int deliver = 0;
    struct task *born = NULL;
    if (event != PTRACE_EVENT_EXEC)
        sampler_at_stop(task, status);
    if (event)
        task->in_syscall = event != PTRACE_EVENT_STOP;
    if (event == PTRACE_EVENT_EXEC)
        on_exec(task);
    else if (event && event != PTRACE_EVENT_STOP)
        born = on_birth(task, event);
    else if (!event && number == SYSCALL_STOP)
        on_syscall(task);
    else if (!event && number == SIGTRAP && task->step_owed)
        on_step(task);
    else if (event || !on_breakpoint(task, number))
        deliver = on_interruption(task, status);
    if (task->id == task->observer->held)
        return NULL;

    int request = request_to_resume(task);
    if (event == PTRACE_EVENT_STOP && number != SIGTRAP && request != PTRACE_DETACH)
        request = PTRACE_LISTEN; /* stopped by a signal: it stays so */
    tracee_request(request, task->id, 0, (uintptr_t)deliver);
    if (request == PTRACE_DETACH)
        task_remove(task);
    return born;
}

#endif
