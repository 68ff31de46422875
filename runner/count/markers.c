#include "count/markers.h"

#include <string.h>

bool markers_follow(struct markers *markers, const struct event *entry)
{
    if (strcmp(entry->name, "write") != 0)
        return false;
    uint64_t fd = entry->arguments[0], length = entry->arguments[2];
    if (markers->phase == BEFORE_BEGIN && length == strlen("begin\n")) {
        *markers = (struct markers){CALLING, fd};
        return true;
    }
    if (markers->phase == BEFORE_BEGIN || fd != markers->fd)
        return false;
    markers->phase = markers->phase == CALLING && length == strlen("done\n") ? FINISHING : FINISHED;
    return true;
}
