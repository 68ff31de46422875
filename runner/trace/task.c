/* An observer's threads, and the events that they give. */
#include "base/sysent.h"
#include "trace/backend.h"

#include "base/clock.h"
#include "trace/repair.h"
#include "trace/sampler.h"
#include "trace/syscall.h"

#include <string.h>
#include <unistd.h>

#ifdef CALLCOST_LINUX
#include <sys/syscall.h>
#endif

static bool is_thread_of(pid_t process, pid_t id)
{
#ifdef CALLCOST_LINUX
    return syscall(SYS_tgkill, process, id, 0) == 0; /* signal 0 is only a question */
#else
    return process == id;
#endif
}

struct task *task_find(const struct observer *observer, pid_t id)
{
    return g_hash_table_lookup(observer->tasks, GINT_TO_POINTER(id));
}

struct task *task_add(struct observer *observer, pid_t id, pid_t process)
{
    struct task *task = g_new(struct task, 1);
    *task = (struct task){
        .observer = observer, .id = id, .process = is_thread_of(process, id) ? process : id};
    g_hash_table_insert(observer->tasks, GINT_TO_POINTER(id), task);
#ifdef CALLCOST_LINUX
    sampler_add(task);
#endif
    return task;
}

void task_remove(struct task *task)
{
    g_hash_table_remove(task->observer->tasks, GINT_TO_POINTER(task->id));
}

void task_free(void *task)
{
#ifdef CALLCOST_LINUX
    sampler_remove(task);
    repair_free(((struct task *)task)->repair);
#endif
    breakpoints_remove(&((struct task *)task)->breakpoints);
    g_free(task);
}

bool task_is_heard(const struct task *task)
{
    return task->observer->listener && task->id != task->observer->overlooked;
}

struct event event_of_entry(const struct syscall_entry *entry)
{
    struct event event = {.kind = EVENT_ENTRY, .name = syscall_name(entry->arch, entry->number)};
    memcpy(event.arguments, entry->arguments, sizeof event.arguments);
    enum { FUTEX_OPERATION = 0x7f, WAKE = 1 };
    const struct sysent *row = sysent_of(event.name);
    int operation = row->kind == SYSCALL_FUTEX ? sysent_argument(row, 'f') : -1;
    event.only_wakes = operation >= 0 ? (entry->arguments[operation] & FUTEX_OPERATION) == WAKE
                                      : g_str_equal(event.name, "futex_wake");
    event.arms_timer = row->kind == SYSCALL_ALARM;
    return event;
}

void task_emit(struct task *task, struct event event)
{
    struct observer *observer = task->observer;
    task->has_run = true;
    if (!task_is_heard(task))
        return;
    event.observer = observer;
    event.thread = task->id;
    event.process = task->process;
    event.is_newborn = task->is_newborn;
    event.stops = task->stops;
    event.not_before_ns = observer->found_none_ns;
    event.at_ns = clock_now_ns();
    observer->keeps_serving = observer->listener(observer->data, &event) && !observer->held;
}

void observer_listen(struct observer *observer, event_listener *listener, void *data)
{
    observer->listener = listener;
    observer->data = data;
    observer->keeps_serving = false;
    GHashTableIter each;
    g_hash_table_iter_init(&each, observer->tasks);
    for (gpointer task; observer->backend->watch && g_hash_table_iter_next(&each, NULL, &task);) {
        breakpoints_remove(&((struct task *)task)->breakpoints);
        if (task_is_heard(task))
            observer->backend->watch(task);
    }
}

unsigned observer_threads(const struct observer *observer)
{
    return g_hash_table_size(observer->tasks);
}
