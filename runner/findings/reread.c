/* A process opens or rewinds a file that has not changed, and reads all of it once more. */
#include "base/clock.h"
#include "findings/kind.h"

/* So much user code can seem to run after a stop, for its cold caches. */
#define NOISE_NS (5 * NS_PER_US)

struct reading {
    const struct raw_site *site; /* of its open or rewind; NULL where the open was not seen */
    const struct file *file;
    uint64_t digest;
    int64_t size, position, read_up_to; /* the last without a gap */
    bool is_again;
    unsigned changes, locks; /* at its beginning */
    struct saving cost;
};

struct last_whole {
    uint64_t digest;
};

static void see_read(const struct seen *seen, struct reading *reading)
{
    enum { OFFSET = 3 };
    bool has_offset = seen->row->traits & SYSCALL_AT_OFFSET;
    int64_t start = has_offset ? (int64_t)seen->result->arguments[OFFSET] : reading->position;
    if (start >= 0 && start <= reading->read_up_to)
        reading->read_up_to = MAX(reading->read_up_to, start + seen->result->result);
    reading->position += has_offset ? 0 : seen->result->result;
    /* What comes between two reads is taken for the parsing of the first. */
    if (reading->cost.amount++ > 0 && seen->user_ns > NOISE_NS)
        reading->cost.parsing_ns += seen->user_ns;
}

static void begin(const struct seen *seen, struct reading *reading, struct answer answer,
                  bool is_again)
{
    *reading = (struct reading){.site = answer.size > 0 ? seen->site : NULL,
                                .file = seen->file,
                                .digest = answer.digest,
                                .size = answer.size,
                                .is_again = is_again,
                                .changes = seen->file->changes,
                                .locks = seen->locks};
}

static bool is_whole(const struct reading *reading)
{
    return reading->site && reading->read_up_to >= reading->size;
}

static void finish(const struct seen *seen, struct reading *reading)
{
    struct last_whole *last = STATE(seen, OF_FILE, struct last_whole);
    reading->cost.times = 1;
    if (reading->is_again && last->digest == reading->digest)
        add_clue(seen, reading->site, reading->file, reading->cost);
    last->digest = reading->digest;
}

static void see(const struct seen *seen)
{
    enum syscall_kind kind = seen->row->kind;
    if (seen->fd < 0 || !seen->file || *seen->file->path != '/')
        return;
    struct reading *reading = STATE(seen, OF_DESCRIPTOR, struct reading);
    bool seeks = g_str_equal(seen->result->name, "lseek") && !seen->result->failure;
    if (kind == SYSCALL_OPENS) {
        begin(seen, reading, seen->answer, seen->repetition != ANSWER_NEW);
    } else if (seeks && seen->result->result == 0 && reading->position > 0 && is_whole(reading)) {
        finish(seen, reading);
        begin(seen, reading, inspect_file(seen->result, seen->fd),
              reading->changes == seen->file->changes && reading->locks == seen->locks);
    }
    if (!reading->site)
        return;
    saving_add(&reading->cost, cost_alone(seen));
    if (kind == SYSCALL_READS && !seen->result->failure)
        see_read(seen, reading);
    else if (seeks)
        reading->position = seen->result->result;
    else if (kind == SYSCALL_CLOSES && is_whole(reading))
        finish(seen, reading);
}

static char *describe(const struct evidence *evidence)
{
    const struct saving *again = &evidence->of_path;
    /* Where the line's first reading is the only other, it was like these. */
    bool is_all = evidence->made == again->times + 1 && !strstr(evidence->syscall, "seek");
    double times = again->times + is_all;
    return g_strdup_printf("reads all of %s %s%s times, in %s reads%s, though it has not changed",
                           evidence->path, is_all ? "" : "again ", figure_whole(times).text,
                           figure_whole(again->amount / again->times * times).text,
                           evidence->others);
}

static const char *remedy(const struct evidence *evidence)
{
    return evidence->maker == MADE_BY_OTHERS ? NULL
                                             : "read it once and cache the result; if the file may "
                                               "change, read it again only after a change";
}

const struct kind reread_kind = {.code = "reread",
                                 .least_times = 9,
                                 .least_times_of_file = 4,
                                 .can_overlap = true,
                                 .see = see,
                                 .describe = describe,
                                 .remedy = remedy};
