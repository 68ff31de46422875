#include "count/lives.h"

#include <math.h>
#include <string.h>

/* Past the first limit a new sum has no site, and past the second no program either. */
enum { SUMS_WITH_SITES = 10000, SUMS_WITH_PROGRAMS = 11000, MOST_DIGESTS = 100000 };
enum { WORDS_OF_STARTS = 1 << 20, WORDS_OF_TIMELINE = 2 << 20 }; /* bytes */

struct sum {
    const struct raw_site *site;
    const char *program;
    bool is_fork;

    double count, wall_ns, own_ns;
    struct arguments *arguments; /* or NULL */
    double alike, slowest_ns;
};

struct digest {
    gint64 key; /* of a sum and a program's words */
    double count;
};

struct lives {
    GHashTable *sums, *digests; /* sets */
    GSequence *longest;         /* struct life *, the longest first */
    double left_out, left_out_ns;
};

void arguments_release(struct arguments *arguments)
{
    if (arguments)
        g_rc_box_release(arguments);
}

static guint hash_sum(const void *key)
{
    const struct sum *sum = key;
    return 31 * g_direct_hash(sum->site) + g_direct_hash(sum->program) + sum->is_fork;
}

static gboolean same_sum(const void *a, const void *b)
{
    const struct sum *x = a, *y = b;
    return x->site == y->site && x->program == y->program && x->is_fork == y->is_fork;
}

static void sum_free(void *sum)
{
    arguments_release(((struct sum *)sum)->arguments);
    g_free(sum);
}

static void life_free(void *life)
{
    arguments_release(((struct life *)life)->arguments);
    g_free(life);
}

struct lives *lives_new(void)
{
    struct lives *lives = g_new0(struct lives, 1);
    lives->sums = g_hash_table_new_full(hash_sum, same_sum, sum_free, NULL);
    lives->digests = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    lives->longest = g_sequence_new(life_free);
    return lives;
}

void lives_free(struct lives *lives)
{
    g_hash_table_unref(lives->sums);
    g_hash_table_unref(lives->digests);
    g_sequence_free(lives->longest);
    g_free(lives);
}

static double length_ns(const struct life *life)
{
    return life->end_ns - fmax(life->start_ns, 0);
}

static struct sum *sum_for(const struct lives *lives, const struct life *life)
{
    guint sums = g_hash_table_size(lives->sums);
    struct sum key = {.site = life->site, .program = life->program, .is_fork = life->is_fork};
    if (sums >= SUMS_WITH_SITES && !g_hash_table_contains(lives->sums, &key))
        key.site = NULL;
    if (sums >= SUMS_WITH_PROGRAMS && !g_hash_table_contains(lives->sums, &key))
        key.program = NULL;
    struct sum *sum = g_hash_table_lookup(lives->sums, &key);
    if (!sum)
        g_hash_table_add(lives->sums, sum = g_memdup2(&key, sizeof key));
    return sum;
}

/* How often the sum has had these words now, at least. */
static double count_alike(const struct lives *lives, const struct sum *sum, uint64_t words)
{
    struct digest key = {(gint64)(words + (uintptr_t)sum), 0};
    struct digest *digest = g_hash_table_lookup(lives->digests, &key);
    if (!digest && g_hash_table_size(lives->digests) >= MOST_DIGESTS)
        return sum->arguments && sum->arguments->digest == words ? sum->alike + 1 : 1;
    if (!digest)
        g_hash_table_add(lives->digests, digest = g_memdup2(&key, sizeof key));
    return ++digest->count;
}

static void add_to_sum(const struct lives *lives, const struct life *life)
{
    struct sum *sum = sum_for(lives, life);
    sum->count++;
    sum->wall_ns += length_ns(life);
    sum->own_ns += fmax(length_ns(life) - life->with_children_ns, 0);
    double alike = life->arguments ? count_alike(lives, sum, life->arguments->digest) : 0;
    if (alike == 0 || alike < sum->alike ||
        (alike == sum->alike && length_ns(life) <= sum->slowest_ns))
        return;
    arguments_release(sum->arguments);
    sum->arguments = g_rc_box_acquire(life->arguments);
    sum->alike = alike;
    sum->slowest_ns = length_ns(life);
}

static int longest_life_first(const void *a, const void *b, void *unused)
{
    (void)unused;
    return (length_ns(a) < length_ns(b)) - (length_ns(a) > length_ns(b));
}

void lives_add(struct lives *lives, struct life life)
{
    if (life.is_start)
        add_to_sum(lives, &life);
    g_sequence_insert_sorted(lives->longest, g_memdup2(&life, sizeof life), longest_life_first,
                             NULL);
    if (g_sequence_get_length(lives->longest) <= MOST_SPANS)
        return;
    GSequenceIter *shortest = g_sequence_iter_prev(g_sequence_get_end_iter(lives->longest));
    lives->left_out++;
    lives->left_out_ns += length_ns(g_sequence_get(shortest));
    g_sequence_remove(shortest);
}

/* Takes the bytes of those that it keeps out of `room`. */
static struct start_words words_within(const struct arguments *arguments, size_t *room)
{
    struct start_words words = {g_ptr_array_new_with_free_func(g_free),
                                arguments ? arguments->all : 0};
    const char *word = arguments ? arguments->text : NULL;
    for (unsigned i = 0; arguments && i < arguments->count; i++, word += strlen(word) + 1) {
        size_t bytes = strlen(word) + strlen("\"\", ");
        if (bytes > *room)
            break;
        *room -= bytes;
        g_ptr_array_add(words.kept, g_strdup(word));
        words.left_out--;
    }
    return words;
}

static int index_of(GHashTable *indexes, const void *key)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(indexes, key)) - 1;
}

static int longest_sum_first(const void *a, const void *b)
{
    double x = ((const struct sum *)a)->wall_ns, y = ((const struct sum *)b)->wall_ns;
    return (x < y) - (x > y);
}

/* Raw sites that read alike have become one site, and so do their sums. They borrow their words. */
static GHashTable *sums_by_site(const struct lives *lives, GHashTable *indexes)
{
    g_autoptr(GHashTable) firsts = g_hash_table_new(NULL, NULL);
    GHashTable *merged = g_hash_table_new_full(hash_sum, same_sum, g_free, NULL);
    GHashTableIter each;
    g_hash_table_iter_init(&each, lives->sums);
    for (void *key; g_hash_table_iter_next(&each, &key, NULL);) {
        struct sum part = *(struct sum *)key;
        void *index = g_hash_table_lookup(indexes, part.site);
        if (!g_hash_table_contains(firsts, index))
            g_hash_table_insert(firsts, index, (void *)part.site);
        part.site = g_hash_table_lookup(firsts, index);
        struct sum *sum = g_hash_table_lookup(merged, &part);
        if (!sum) {
            g_hash_table_add(merged, g_memdup2(&part, sizeof part));
            continue;
        }
        sum->count += part.count;
        sum->wall_ns += part.wall_ns;
        sum->own_ns += part.own_ns;
        if (sum->arguments && part.arguments && sum->arguments->digest == part.arguments->digest) {
            sum->alike += part.alike;
        } else if (part.alike > sum->alike) {
            sum->arguments = part.arguments;
            sum->alike = part.alike;
        }
    }
    return merged;
}

GArray *lives_as_starts(const struct lives *lives, GHashTable *indexes)
{
    g_autoptr(GHashTable) merged = sums_by_site(lives, indexes);
    g_autoptr(GList) sums = g_list_sort(g_hash_table_get_keys(merged), longest_sum_first);
    GArray *starts = starts_new();
    size_t room = WORDS_OF_STARTS;
    for (const GList *at = sums; at; at = at->next) {
        const struct sum *sum = at->data;
        struct start start = {.program = sum->program,
                              .is_fork = sum->is_fork,
                              .count = sum->count,
                              .wall_ns = sum->wall_ns,
                              .own_ns = sum->own_ns,
                              .site = index_of(indexes, sum->site),
                              .words = words_within(sum->arguments, &room),
                              .alike = sum->alike};
        g_array_append_val(starts, start);
    }
    return starts;
}

struct kept_life {
    const struct life *life;
    struct start_words words;
};

static int earliest_first(const void *a, const void *b)
{
    const struct life *x = ((const struct kept_life *)a)->life,
                      *y = ((const struct kept_life *)b)->life;
    double x_ns = fmax(x->start_ns, -1), y_ns = fmax(y->start_ns, -1);
    return x_ns != y_ns ? (x_ns > y_ns) - (x_ns < y_ns)
                        : (x->number > y->number) - (x->number < y->number);
}

struct timeline *lives_as_timeline(const struct lives *lives, GHashTable *indexes)
{
    g_autoptr(GArray) kept = g_array_new(FALSE, FALSE, sizeof(struct kept_life));
    size_t room = WORDS_OF_TIMELINE;
    for (GSequenceIter *at = g_sequence_get_begin_iter(lives->longest); !g_sequence_iter_is_end(at);
         at = g_sequence_iter_next(at)) {
        const struct life *life = g_sequence_get(at);
        struct kept_life each = {life, words_within(life->arguments, &room)};
        g_array_append_val(kept, each);
    }
    g_array_sort(kept, earliest_first);
    struct timeline *timeline = timeline_new();
    timeline->left_out = lives->left_out;
    timeline->left_out_ns = lives->left_out_ns;
    g_autoptr(GHashTable) places = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < kept->len; i++) {
        const struct kept_life *each = &g_array_index(kept, struct kept_life, i);
        const struct life *life = each->life;
        struct process_span span = {.program = life->program,
                                    .is_fork = life->is_fork,
                                    .pid = life->pid,
                                    .parent = index_of(places, &life->parent),
                                    .site = index_of(indexes, life->site),
                                    .start_ns = life->start_ns,
                                    .end_ns = life->runs_on ? NAN : life->end_ns,
                                    .words = each->words};
        g_array_append_val(timeline->spans, span);
        g_hash_table_insert(places, (void *)&life->number, GUINT_TO_POINTER(i + 1));
    }
    return timeline;
}
