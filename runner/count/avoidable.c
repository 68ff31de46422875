#include "count/avoidable.h"

#include "base/sysent.h"

#include <string.h>

/* The kernel's numbers, which are the same on x86 and Arm. */
enum {
    OPENS_TO_CHANGE = 03 | 0100 | 01000,
    BY_DESCRIPTOR = 0x1000,
    CPU_CLOCK = 2,
    THREAD_CLOCK = 3
};

enum { MOST_ANSWERS = 50000, MOST_CALLS_BETWEEN = 3 };

enum role { OTHER, ASKS, OPENS, RUNS, CHANGES, READS, WRITES, CONSTANT, CHDIR, CLOCK, WAITS };

static enum role role_of(const struct sysent *row, uint32_t flags)
{
    switch (row->kind) {
    case SYSCALL_ASKS:
        return flags & BY_DESCRIPTOR ? OTHER : ASKS;
    case SYSCALL_OPENS:
        return sysent_argument(row, 'f') < 0 ? OTHER : flags & OPENS_TO_CHANGE ? CHANGES : OPENS;
    case SYSCALL_EXECS:
        return RUNS;
    case SYSCALL_CHANGES:
    case SYSCALL_COPIES:
        return CHANGES;
    case SYSCALL_READS:
        return row->traits & (SYSCALL_AT_OFFSET | SYSCALL_VECTORED) ? OTHER : READS;
    case SYSCALL_WRITES:
        return row->traits & SYSCALL_AT_OFFSET ? CHANGES : WRITES;
    case SYSCALL_CONSTANT:
        return CONSTANT;
    case SYSCALL_CHDIR:
        return CHDIR;
    case SYSCALL_CLOCK:
        return CLOCK;
    case SYSCALL_SYNCS:
    case SYSCALL_LOCKS:
        return WAITS;
    default:
        return sysent_waits(row) ? WAITS : OTHER;
    }
}

struct answer {
    const struct file *file;
    const char *name;
    uint32_t flags;

    const char *failure;
    unsigned changes;
};

static guint hash_question(const void *key)
{
    const struct answer *answer = key;
    return g_direct_hash(answer->file) * 31 + g_direct_hash(answer->name) + answer->flags;
}

static gboolean same_question(const void *a, const void *b)
{
    const struct answer *x = a, *y = b;
    return x->file == y->file && x->name == y->name && x->flags == y->flags;
}

struct answers {
    GHashTable *set;
};

struct answers *answers_new(void)
{
    struct answers *answers = g_new(struct answers, 1);
    answers->set = g_hash_table_new_full(hash_question, same_question, g_free, NULL);
    return answers;
}

void answers_free(struct answers *answers)
{
    g_hash_table_unref(answers->set);
    g_free(answers);
}

static void see_question(struct answers *answers, struct file_use *use, const struct event *result,
                         uint32_t flags)
{
    struct answer now = {use->file, result->name, flags, result->failure, use->file->changes};
    struct answer *before = g_hash_table_lookup(answers->set, &now);
    if (before) {
        use->repeats += before->failure == now.failure && before->changes == now.changes;
        *before = now;
        return;
    }
    if (g_hash_table_size(answers->set) == MOST_ANSWERS)
        g_hash_table_remove_all(answers->set);
    g_hash_table_add(answers->set, g_memdup2(&now, sizeof now));
}

/* "json" is looked for as json.rb and as json.so. */
static bool same_stem(const struct file *one, const struct file *other)
{
    const char *x = strrchr(one->path, '/'), *y = strrchr(other->path, '/');
    if (!x || !y || !x[1] || !y[1])
        return false;
    size_t length = strcspn(x + 2, ".");
    return length == strcspn(y + 2, ".") && strncmp(x, y, length + 2) == 0;
}

/* A search is told from a look into each of many folders, for its .gitignore say, by how it ends:
 * at the first hit, or else with the same folders being tried again. */
static void end_search(struct history *history)
{
    struct search *search = &history->search, *before = &history->fruitless;
    if (search->changed_folder && !search->passed_hit) {
        bool is_again = before->site && before->first->folder == search->first->folder;
        if (search->hit || is_again) {
            search->site->avoidable[SEARCHES] += search->misses;
            search->misses = 0;
        }
        if (is_again)
            before->site->avoidable[SEARCHES] += before->misses;
        *before = *search;
    }
    *search = (struct search){0};
}

static void see_lookup(struct history *history, const struct pending_call *call,
                       const struct event *result)
{
    struct search *search = &history->search;
    const struct file *file = call->uses[0]->file;
    bool is_miss = g_strcmp0(result->failure, "ENOENT") == 0;
    if (search->site && (file == search->first || !same_stem(search->first, file)))
        end_search(history);
    if (!search->site && is_miss)
        *search = (struct search){.site = call->site, .first = file};
    if (!search->site)
        return;
    /* What was found may be looked at again, also by way of a link. */
    if (search->hit) {
        search->passed_hit |= is_miss && file->folder != search->hit->folder;
        return;
    }
    search->changed_folder |= file->folder != search->first->folder;
    search->hit = result->failure ? NULL : file;
    search->misses += is_miss && call->site->name == search->site->name;
    call->uses[0]->misses += is_miss && search->changed_folder;
}

static void see_change(const struct pending_call *call, double at_ns, bool of_folder_too)
{
    for (size_t i = 0; i < G_N_ELEMENTS(call->uses) && call->uses[i]; i++) {
        struct file *file = call->uses[i]->file;
        file->changes++;
        file->changed_ns = at_ns;
        if (of_folder_too && file->folder) {
            file->folder->changes++;
            file->folder->changed_ns = at_ns;
        }
    }
}

static bool is_pipe(const struct file *file)
{
    return g_str_equal(file->path, "pipe");
}

/* A person at a terminal, or a socket's other end, waits for each piece. */
static bool can_be_buffered(const struct file *file)
{
    return is_pipe(file) || (*file->path == '/' && !g_str_has_prefix(file->path, "/dev/pts/") &&
                             !g_str_has_prefix(file->path, "/dev/tty"));
}

/* Ends the streams that this call could be a reason for: those of its file, and those of pipes when
 * it may be the other half of a conversation. */
static void end_streams(struct history *history, const struct file *file, enum role role,
                        const struct stream *but)
{
    for (size_t i = 0; i < G_N_ELEMENTS(history->streams); i++) {
        struct stream *stream = &history->streams[i];
        if (!stream->file || stream == but)
            continue;
        bool is_alike = role == (stream->writes ? WRITES : READS);
        bool may_talk = !file || *file->path != '/';
        if (role == WAITS || (stream->file == file && !is_alike) ||
            (is_pipe(stream->file) && may_talk && !is_alike && role != CONSTANT && role != CLOCK))
            stream->file = NULL;
    }
}

static void see_transfer(struct history *history, const struct pending_call *call,
                         const struct event *result, enum role role)
{
    struct file_use *use = call->uses[0];
    bool writes = role == WRITES;
    struct stream now = {use->file, result->arguments[0], history->calls, writes, result->result};
    struct stream *stream = &history->streams[0];
    for (size_t i = 0; i < G_N_ELEMENTS(history->streams); i++) {
        struct stream *each = &history->streams[i];
        if (each->file == now.file && each->descriptor == now.descriptor) {
            stream = each;
            break;
        }
        stream = each->at_call < stream->at_call ? each : stream;
    }
    end_streams(history, use->file, role, stream);
    bool is_tiny = result->result > 0 && can_be_buffered(use->file) &&
                   (writes ? (uint64_t)result->result : result->arguments[2]) <= TINY_BYTES;
    if (is_tiny && stream->file == now.file && stream->descriptor == now.descriptor &&
        stream->writes == writes && now.at_call - stream->at_call <= MOST_CALLS_BETWEEN + 1 &&
        stream->buffered + now.buffered <= BUFFER_BYTES) {
        use->tiny++;
        call->site->avoidable[MOVES_LITTLE]++;
        now.buffered += stream->buffered;
    }
    now.file = is_tiny ? now.file : NULL;
    *stream = now;
}

static void see_constant(struct history *history, struct raw_site *site, const struct event *result)
{
    for (size_t i = 0; i < G_N_ELEMENTS(history->constants); i++) {
        if (history->constants[i].name && history->constants[i].name != result->name)
            continue;
        site->avoidable[REPEATS_CONSTANT] +=
            history->constants[i].name && history->constants[i].value == result->result;
        history->constants[i].name = result->name;
        history->constants[i].value = result->result;
        return;
    }
}

void avoidable_see(struct history *history, struct answers *answers,
                   const struct pending_call *call, const struct event *result)
{
    const struct sysent *row = sysent_of(result->name);
    int place = sysent_argument(row, row->kind == SYSCALL_CLOCK ? 'c' : 'f');
    uint32_t flags = place < 0 ? 0 : (uint32_t)result->arguments[place];
    struct file_use *use = call->uses[0];
    enum role role = role_of(row, flags);
    history->calls++;

    if (use && (role == READS || role == WRITES))
        see_transfer(history, call, result, role);
    else
        end_streams(history, use ? use->file : NULL, role, NULL);
    if (use && (role == ASKS || role == OPENS || role == RUNS))
        see_lookup(history, call, result);
    if (use && (role == ASKS || role == OPENS))
        see_question(answers, use, result, flags);
    if (result->failure)
        return;
    if (role == CHANGES || role == WRITES)
        see_change(call, result->at_ns, role == CHANGES);
    else if (role == CONSTANT)
        see_constant(history, call->site, result);
    else if (role == CHDIR)
        memset(history->constants, 0, sizeof history->constants);
    else if (role == CLOCK && (flags == CPU_CLOCK || flags == THREAD_CLOCK || (int32_t)flags < 0))
        call->site->avoidable[READS_CPU_CLOCK]++;
    else if (role == CLOCK)
        call->site->avoidable[READS_CLOCK]++;
}

void avoidable_end(struct history *history)
{
    end_search(history);
}
