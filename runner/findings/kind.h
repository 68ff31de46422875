/* A kind of finding. It sees each system call as that returns, and leaves clues. After the run, the
 * clues of each line are summed, and the kind puts into words those that are enough.
 *
 * A new one also needs a row in kinds.c, and a job in tests/fixtures/habits.c. */
#ifndef CALLCOST_FINDINGS_KIND_H
#define CALLCOST_FINDINGS_KIND_H

#include "base/sysent.h"
#include "count/window.h"
#include "report/figure.h"
#include "report/site.h"
#include "trace/inspect.h"

/* What a remedy would spare. */
struct saving {
    double times; /* that the kind's fault was seen */
    double calls, kernel_ns;
    double other_ns; /* asleep, or in user code */
    double amount;   /* for the kind's own words */
    /* User code that is spared if it is a package's, such as a parser. That of the program itself
     * may as well be its work on the data. */
    double parsing_ns;
};

/* How an answer stands to the last one that the process got to the same question. */
enum repetition {
    ANSWER_NEW, /* or not comparable; or the process had reason to ask, such as a change of its own
                 */
    ANSWER_SAME,
    ANSWER_SAME_AFTER_SLEEP,
    ANSWER_OTHER,
};

/* A system call that has just returned. Its thread is still stopped. */
struct seen {
    struct finder *finder;
    const struct event *result;
    const struct sysent *row;
    const struct raw_site *site;
    struct file *file; /* the first that it is about, or NULL */
    int fd;            /* the descriptor that it has used or made, or -1 */
    struct sockets *sockets;

    struct saving cost; /* of this one call */
    double user_ns;     /* of its thread since the call before */
    double blocked_ns;
    double held_ns;  /* in which tracing held up other threads meanwhile */
    uint64_t number; /* among its thread's calls */
    unsigned sleeps; /* of its thread so far, this call included */
    unsigned locks;  /* of files, by its process so far */
    bool takes_lock; /* of a file */
    bool is_lookup;  /* it asks about a path, or opens it only to read */
    struct answer answer;
    enum repetition repetition;
};

enum scope { OF_THREAD, OF_PROCESS, OF_DESCRIPTOR, OF_FILE /* in this process */ };

/* What the kind keeps for as long as that lives: at first, zeros. */
void *seen_state(const struct seen *seen, enum scope scope, size_t size);
#define STATE(seen, scope, type) ((type *)seen_state(seen, scope, sizeof(type)))

/* The file may be NULL. */
void add_clue(const struct seen *seen, const struct raw_site *site, const struct file *file,
              struct saving saving);
/* The file of a path that is no argument of the call; NULL where there is no room for it. */
const struct file *seen_file(const struct seen *seen, const char *path);

void saving_add(struct saving *sum, struct saving more);

/* Whose code it is that makes the system calls. */
enum maker {
    MADE_BY_USER,
    MADE_FOR_USER, /* by a package that a line of the user's has called */
    MADE_BY_OTHERS,
};

/* The clues of one line, or of one package. */
struct evidence {
    enum maker maker;
    const char *syscall;
    struct saving all;
    const char *path;      /* with the most, as it is shown; or NULL */
    struct saving of_path; /* that part */
    double made;           /* how often the line made that system call, on that path if any */
    const char *others;    /* " (and likewise 3 other paths)", or empty */
};

struct kind {
    const char *code;
    double least_times;
    double least_times_of_file; /* below which a file's clues are left out */
    bool by_syscall, by_file;   /* a line has a finding for each */
    bool can_overlap;           /* with another such kind, on the same system calls */

    void (*see)(const struct seen *seen);
    /* Optional. The thread has ended, and `seen` has nothing but its states. */
    void (*end)(const struct seen *seen);
    /* Optional. Whether a clue still holds, now that the whole run is known. */
    bool (*holds)(const struct site *site, const struct file *file, const struct saving *saving);

    /* What was seen, to follow the line's name. The caller frees it. */
    char *(*describe)(const struct evidence *evidence);
    /* NULL where none is known that keeps the program right. */
    const char *(*remedy)(const struct evidence *evidence);
};

/* All that see system calls, up to NULL. */
extern const struct kind *const kinds[];

static inline bool is_transfer(const struct seen *seen, bool outward)
{
    enum syscall_kind kind = seen->row->kind;
    return outward ? kind == SYSCALL_WRITES || kind == SYSCALL_SENDS
                   : kind == SYSCALL_READS || kind == SYSCALL_RECEIVES;
}

/* The one constant that changes without the program's doing. */
static inline bool asks_for_parent(const struct seen *seen)
{
    return g_str_equal(seen->result->name, "getppid");
}

#define PARENT_REMEDY "to learn when the parent exits, use PR_SET_PDEATHSIG or a pidfd"

/* Nothing but the call itself, as a part of something larger. */
static inline struct saving cost_alone(const struct seen *seen)
{
    struct saving cost = seen->cost;
    cost.times = 0;
    return cost;
}

#endif
