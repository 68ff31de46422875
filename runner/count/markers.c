#include "count/markers.h"

#include <string.h>

bool markers_follow(struct markers *markers, const struct event *entry)
{
    if (strcmp(entry->name, "write") != 0 && strcmp(entry->name, "sendto") != 0)
        return false;
    uint64_t fd = entry->arguments[0], length = entry->arguments[2];
    if (markers->phase == BEFORE_BEGIN && length == strlen("begin\n")) {
        markers->phase = markers->has_before ? PREPARING : CALLING;
        markers->fd = fd;
        return true;
    }
    if (markers->phase == BEFORE_BEGIN || fd != markers->fd)
        return false;
    bool is_in_loop = markers->phase == PREPARING || markers->phase == CALLING;
    if (is_in_loop && length == strlen("resume\n")) {
        markers->phase = CALLING;
    } else if (is_in_loop && length == strlen("pause\n")) {
        markers->calls += markers->phase == CALLING;
        markers->phase = markers->has_before ? PREPARING : CALLING;
    } else {
        markers->phase = is_in_loop && length == strlen("done\n") ? FINISHING : FINISHED;
    }
    return true;
}
