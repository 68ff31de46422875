#include "trace/stop.h"

#ifdef CALLCOST_LINUX

#include "trace/syscall.h"
#include "trace/tracee.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

enum { SYSCALL_STOP = SIGTRAP | 0x80 };

/* Results that only a tracer sees: the kernel's ERESTARTSYS to ERESTART_RESTARTBLOCK. */
enum { FIRST_RESTART = 512, LAST_RESTART = 516, LAST_ERRNO = 4095 };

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
    } else if (state->result <= -FIRST_RESTART && state->result >= -LAST_RESTART) {
        task->interrupted = task->entered;
        task->interrupted_at = state->stack_pointer;
        task->may_restart = true;
        task->entered.name = NULL;
    } else {
        emit_result(task, &task->entered, state->result);
    }
}

static void on_syscall(struct task *task)
{
    struct tracee_state state;
    if (!task_is_heard(task) || !tracee_read_state(task->id, task->in_syscall, &state)) {
        task->in_syscall = !task->in_syscall;
        return;
    }
    task->in_syscall = state.entering;
    (state.entering ? on_entry : on_result)(task, &state);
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
    task_emit(task, (struct event){.kind = EVENT_EXEC});
}

static struct task *on_birth(const struct task *parent)
{
    pid_t id = id_in_message(parent);
    struct task *born = id ? task_add(parent->observer, id, parent->process) : NULL;
    if (born) /* it begins in a stop, and learns there whether to stop at system calls */
        born->stops_at_syscalls = true;
    return born;
}

static int request_to_resume(struct task *task)
{
    bool heard = task_is_heard(task);
    task->stepping =
        heard && task->id == task->observer->stepped && (task->stepping || !task->in_syscall);
    task->step_owed |= task->stepping;
    if (!task->stepping)
        task->last_instruction = 0;
    task->stops_at_syscalls = heard && !task->stepping;
    if (!task->stops_at_syscalls) {
        task->in_syscall = false;
        task->entered.name = task->interrupted.name = NULL;
    }
    if (task->observer->detaching)
        return PTRACE_DETACH;
    return task->stepping ? PTRACE_SINGLESTEP : heard ? PTRACE_SYSCALL : PTRACE_CONT;
}

void stop_let_go(struct task *task)
{
    tracee_request(request_to_resume(task), task->id, 0, 0);
}

struct task *stop_serve(struct task *task, int status)
{
    if (!WIFSTOPPED(status)) {
        task_emit(task, (struct event){.kind = EVENT_END});
        task_remove(task);
        return NULL;
    }
    task->stops++;
    int event = status >> 16;
    int number = WSTOPSIG(status);
    int deliver = 0;
    struct task *born = NULL;
    if (event)
        task->in_syscall = event != PTRACE_EVENT_STOP;
    if (event == PTRACE_EVENT_EXEC)
        on_exec(task);
    else if (event && event != PTRACE_EVENT_STOP)
        born = on_birth(task);
    else if (!event && number == SYSCALL_STOP)
        on_syscall(task);
    else if (!event && number == SIGTRAP && task->step_owed)
        on_step(task);
    else if (!event)
        on_signal(task, deliver = number);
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
