#include "measure/code.h"

#include "base/sysent.h"
#include "trace/thread.h"

#include <sys/mman.h>

void code_follow(struct unwinder *unwinder, const struct event *event)
{
    if (event->kind == EVENT_EXEC || (event->kind == EVENT_END && event->thread == event->process))
        unwinder_forget(unwinder, event->process);
    else if (event->kind == EVENT_RESULT && g_str_has_prefix(event->name, "mmap") &&
             event->arguments[2] & PROT_EXEC && !(event->arguments[3] & MAP_ANONYMOUS))
        unwinder_remap(unwinder, event->process);
}

const char *code_lock_of(void *unwinder, const struct event *entry)
{
    const struct sysent *row = sysent_of(entry->name);
    bool has_address = row->kind == SYSCALL_FUTEX && sysent_argument(row, 'f') == 1;
    return has_address ? unwinder_variable(unwinder, entry->process, entry->arguments[0]) : NULL;
}

void code_follow_sample(struct unwinder *unwinder, GHashTable *sizes, const struct event *sample)
{
    if (!sample->name || sample->continues)
        return;
    void *id = GINT_TO_POINTER(sample->process);
    void *known = g_hash_table_lookup(sizes, id);
    if (known && known == GSIZE_TO_POINTER(sample->code_kib))
        return;
    /* The sample's figure is from before its stop, and the map is read after that. */
    void *size = GSIZE_TO_POINTER(thread_read_status(sample->thread).code_kib);
    if (size == known)
        return;
    g_hash_table_insert(sizes, id, size);
    unwinder_remap(unwinder, sample->process);
}
