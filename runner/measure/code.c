#include "measure/code.h"

#include <glib.h>
#include <sys/mman.h>

void code_follow(struct unwinder *unwinder, const struct event *event)
{
    if (event->kind == EVENT_EXEC || (event->kind == EVENT_END && event->thread == event->process))
        unwinder_forget(unwinder, event->process);
    else if (event->kind == EVENT_RESULT && g_str_has_prefix(event->name, "mmap") &&
             event->arguments[2] & PROT_EXEC && !(event->arguments[3] & MAP_ANONYMOUS))
        unwinder_remap(unwinder, event->process);
}
