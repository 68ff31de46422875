#include "findings/answers.h"

enum { MOST_ANSWERS = 50000 };

struct question {
    uint64_t process;
    const struct file *file;
    const char *name;
    uint32_t flags;

    uint64_t digest;
    pid_t thread;
    unsigned changes, locks, sleeps;
};

static guint hash_question(const void *key)
{
    const struct question *question = key;
    return (g_direct_hash(question->file) * 31 + g_direct_hash(question->name)) * 31 +
           (guint)question->process * 31 + question->flags;
}

static gboolean same_question(const void *a, const void *b)
{
    const struct question *x = a, *y = b;
    return x->process == y->process && x->file == y->file && x->name == y->name &&
           x->flags == y->flags;
}

GHashTable *answers_new(void)
{
    return g_hash_table_new_full(hash_question, same_question, g_free, NULL);
}

static enum repetition compare(const struct question *before, const struct question *now,
                               struct file *file)
{
    bool was_changed = before->changes != now->changes;
    if (file && (was_changed || before->digest != now->digest))
        file->is_changing = true;
    /* Whoever takes a lock asks again in order to see what the last holder did. */
    if (before->locks != now->locks || (file && was_changed && file->changed_by == now->process))
        return ANSWER_NEW;
    if (before->digest != now->digest)
        return ANSWER_OTHER;
    return before->thread == now->thread && before->sleeps != now->sleeps ? ANSWER_SAME_AFTER_SLEEP
                                                                          : ANSWER_SAME;
}

enum repetition answers_compare(GHashTable *answers, const struct seen *seen, struct asker asker)
{
    int place = sysent_argument(seen->row, 'f');
    struct question now = {.process = asker.process,
                           .file = seen->file,
                           .name = seen->result->name,
                           /* A thread's id is its own. */
                           .flags = !seen->file ? (uint32_t)seen->result->thread
                                    : place < 0 ? 0
                                                : (uint32_t)seen->result->arguments[place],
                           .digest = seen->answer.digest,
                           .thread = seen->result->thread,
                           .changes = seen->file ? seen->file->changes : 0,
                           .locks = seen->file ? asker.locks : 0,
                           .sleeps = seen->sleeps};
    struct question *before = g_hash_table_lookup(answers, &now);
    if (before) {
        enum repetition repetition = compare(before, &now, seen->file);
        *before = now;
        return repetition;
    }
    if (g_hash_table_size(answers) == MOST_ANSWERS)
        g_hash_table_remove_all(answers);
    g_hash_table_add(answers, g_memdup2(&now, sizeof now));
    return ANSWER_NEW;
}
