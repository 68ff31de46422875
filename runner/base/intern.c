#include "base/intern.h"

#include <glib.h>

const char *intern(const char *text)
{
    static GStringChunk *copies;
    static GMutex lock; /* a tracer may linger while the report is written */
    g_mutex_lock(&lock);
    if (!copies)
        copies = g_string_chunk_new(4096);
    const char *copy = g_string_chunk_insert_const(copies, text);
    g_mutex_unlock(&lock);
    return copy;
}
