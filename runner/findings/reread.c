/* A process opens a file that has not changed, and reads all of it once more. */
#include "findings/kind.h"

struct reading {
    const struct raw_site *site; /* of its open; NULL where that was not seen */
    const struct file *file;
    uint64_t digest;
    int64_t unread;
    bool is_again;
    struct saving cost;
};

struct last_whole {
    uint64_t digest;
};

static void see(const struct seen *seen)
{
    enum syscall_kind kind = seen->row->kind;
    if (seen->fd < 0 || !seen->file || *seen->file->path != '/')
        return;
    struct reading *reading = STATE(seen, OF_DESCRIPTOR, struct reading);
    if (kind == SYSCALL_OPENS && seen->answer.size > 0)
        *reading = (struct reading){.site = seen->site,
                                    .file = seen->file,
                                    .digest = seen->answer.digest,
                                    .unread = seen->answer.size,
                                    .is_again = seen->repetition != ANSWER_NEW};
    if (!reading->site)
        return;
    saving_add(&reading->cost, cost_alone(seen));
    if (kind == SYSCALL_READS && !seen->result->failure) {
        /* What comes between two reads is taken for the parsing of the first. */
        reading->cost.other_ns += reading->cost.amount > 0 ? seen->user_ns : 0;
        reading->cost.amount++;
        reading->unread -= seen->result->result;
    }
    if (kind != SYSCALL_CLOSES || reading->unread > 0)
        return;
    struct last_whole *last = STATE(seen, OF_FILE, struct last_whole);
    reading->cost.times = 1;
    if (reading->is_again && last->digest == reading->digest)
        add_clue(seen, reading->site, reading->file, reading->cost);
    last->digest = reading->digest;
}

static char *describe(const struct evidence *evidence)
{
    const struct saving *again = &evidence->of_path;
    /* Where the line's first reading is the only other, it was like these. */
    bool is_all = evidence->made == again->times + 1;
    double times = again->times + is_all;
    return g_strdup_printf("reads all of %s %s%s times, in %s reads%s, though it has not changed",
                           evidence->path, is_all ? "" : "again ", figure_whole(times).text,
                           figure_whole(again->amount / again->times * times).text,
                           evidence->others);
}

static const char *remedy(const struct evidence *evidence)
{
    return evidence->maker == MADE_BY_OTHERS
               ? NULL
               : "read it once, and keep what is made of it; if it may change, read it again when "
                 "it has";
}

const struct kind reread_kind = {.code = "reread",
                                 .least_times = 9,
                                 .least_times_of_file = 4,
                                 .can_overlap = true,
                                 .see = see,
                                 .describe = describe,
                                 .remedy = remedy};
