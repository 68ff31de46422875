/* A file is synced after each small write, by a system call or by O_DSYNC. */
#include "base/clock.h"
#include "findings/kind.h"

enum { SMALL_BYTES = 64 << 10, FEW_WRITES = 32 };
/* A sync that comes less often is the batch of a timer. */
#define SOON_NS (NS_PER_SECOND / 2)

/* Since the file's last sync. */
struct unsynced {
    double synced_ns, bytes, writes;
};

/* The writes of a descriptor. */
struct writing {
    bool is_known, is_through;
};

static bool writes_through(const struct seen *seen)
{
    struct writing *writing = STATE(seen, OF_DESCRIPTOR, struct writing);
    /* Only a write that has waited for the disk is worth the question. */
    if (!writing->is_known && seen->blocked_ns > 0)
        *writing = (struct writing){true, inspect_writes_through(seen->result, seen->fd)};
    return writing->is_through;
}

static void see(const struct seen *seen)
{
    bool writes = seen->row->kind == SYSCALL_WRITES;
    /* sync_file_range only starts what a later sync would have to do. */
    bool syncs = seen->row->kind == SYSCALL_SYNCS && !strstr(seen->result->name, "range");
    if (!(writes || syncs) || !seen->file || *seen->file->path != '/' || seen->result->failure)
        return;
    struct unsynced *file = STATE(seen, OF_FILE, struct unsynced);
    if (writes) {
        file->bytes += (double)seen->result->result;
        file->writes++;
        if (!writes_through(seen))
            return;
    }
    struct saving saving = seen->cost;
    saving.amount = file->bytes;
    double began_ns = seen->result->at_ns - seen->blocked_ns;
    if (file->synced_ns > 0 && began_ns - file->synced_ns < SOON_NS && file->bytes <= SMALL_BYTES &&
        file->writes <= FEW_WRITES)
        add_clue(seen, seen->site, seen->file, saving);
    *file = (struct unsynced){.synced_ns = seen->result->at_ns};
}

static char *describe(const struct evidence *evidence)
{
    double bytes = evidence->of_path.amount / evidence->of_path.times;
    /* A folder, a mapping and another process change a file without a write that is seen here. */
    g_autofree char *after =
        g_strdup_printf(", after %s bytes on average", figure_whole(bytes).text);
    return g_strdup_printf("syncs %s %s times%s%s%s", evidence->path,
                           figure_whole(evidence->made).text,
                           strstr(evidence->syscall, "write") ? " by O_SYNC or O_DSYNC" : "",
                           bytes > 0 ? after : "", evidence->others);
}

static const char *remedy(const struct evidence *evidence)
{
    (void)evidence;
    return "where writes need not be safe one by one, sync once for many; in a database, commit "
           "less often";
}

const struct kind syncs_kind = {.code = "sync",
                                .least_times = 9,
                                .least_times_of_file = 3,
                                .see = see,
                                .describe = describe,
                                .remedy = remedy};
