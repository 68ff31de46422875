#ifdef CALLCOST_LINUX

#include "stack/ruby/code.h"

#include "stack/author.h"

#include <string.h>

enum { WORD = sizeof(uint64_t), MOST_BYTES = 4096 };

/* An object's first word. */
enum { TYPE = 0x1f, STRING = 0x05, ARRAY = 0x07, KIND = 0xf01f, SEQUENCE = 0x701a };
enum { STRING_IS_OUTSIDE = 1 << 13, ARRAY_IS_INSIDE = 1 << 13 };

/* Offsets in rb_iseq_t and rb_iseq_constant_body. */
enum { BODY = 16, SIZE = 4, INSTRUCTIONS = 8, PATH = 64, LABEL = 80, BODY_HEAD = 152 };
enum { ENTRIES = 0, ENTRY_COUNT = 16, RANKS = 24, ENTRY_SIZE = 12 };

struct ruby_codes {
    unsigned version;
    uint64_t line_table; /* its offset in a body */
    GHashTable *seen;    /* from a pc to a struct seen */
};

/* What an address in the instructions was last. The collector frees and moves code and strings. */
struct seen {
    uint64_t sequence;
    bool is_lasting;
    const struct frame *frame;
};

struct ruby_codes *ruby_codes_new(unsigned version)
{
    struct ruby_codes *codes = g_new(struct ruby_codes, 1);
    *codes = (struct ruby_codes){version, version < 302 ? 120 : 112,
                                 g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return codes;
}

void ruby_codes_free(struct ruby_codes *codes)
{
    g_hash_table_unref(codes->seen);
    g_free(codes);
}

static bool read_string(unsigned version, struct stopped *stopped, uint64_t object,
                        char text[MOST_BYTES + 1])
{
    uint64_t head[4];
    if (!stopped_copy(stopped, object, head, sizeof head) || (head[0] & TYPE) != STRING)
        return false;
    uint64_t length = head[2], address = head[0] & STRING_IS_OUTSIDE ? head[3] : object + 3 * WORD;
    if (version < 302 && !(head[0] & STRING_IS_OUTSIDE)) {
        length = head[0] >> 14 & 0x1f;
        address -= WORD;
    }
    length = MIN(length, MOST_BYTES);
    text[length] = '\0';
    return stopped_copy(stopped, address, text, length);
}

/* It is a string, or else a pair of the path as it was given and the real one. */
static uint64_t path_in(struct stopped *stopped, uint64_t object)
{
    uint64_t flags = stopped_word(stopped, object);
    if ((flags & TYPE) != ARRAY)
        return object;
    uint64_t pair =
        flags & ARRAY_IS_INSIDE ? object + 2 * WORD : stopped_word(stopped, object + 4 * WORD);
    uint64_t real = stopped_word(stopped, pair + WORD);
    bool is_object = real > WORD && real % WORD == 0; /* and not nil */
    return is_object ? real : stopped_word(stopped, pair);
}

/* How many entries of the line table start at or before this word of the instructions. For the
 * first 54 that is stored in 7 bits each. Then come blocks of 512 bits, a bit for each start, which
 * say how many came before the block, and in 9 bits each how many more before each of its words. */
static uint64_t rank_of(struct stopped *stopped, uint64_t table, uint64_t position)
{
    enum { DIRECT = 54, IN_WORD = 9, BLOCK_BITS = 512, BLOCK_WORDS = 10 };
    if (position < DIRECT)
        return stopped_word(stopped, table + position / IN_WORD * WORD) >> position % IN_WORD * 7 &
               0x7f;
    uint64_t block[BLOCK_WORDS], bit = (position - DIRECT) % BLOCK_BITS, word = bit / 64;
    uint64_t words_before = DIRECT / IN_WORD + (position - DIRECT) / BLOCK_BITS * BLOCK_WORDS;
    if (!stopped_copy(stopped, table + words_before * WORD, block, sizeof block))
        return 0;
    return (uint32_t)block[0] + (word ? block[1] >> (word - 1) * 9 & 0x1ff : 0) +
           (uint64_t)__builtin_popcountll(block[2 + word] << (63 - bit % 64));
}

/* 0 where compiled code has not stored its place. */
static unsigned line_of(const struct ruby_codes *codes, struct stopped *stopped,
                        const unsigned char *body, uint64_t pc)
{
    const unsigned char *table = body + codes->line_table;
    uint64_t next = (pc - word_at(body, INSTRUCTIONS)) / WORD;
    uint32_t count = (uint32_t)word_at(table, ENTRY_COUNT);
    if (next > (uint32_t)word_at(body, SIZE))
        return 0;
    uint64_t rank = count == 1 ? 1 : rank_of(stopped, word_at(table, RANKS), next ? next - 1 : 0);
    int32_t line = 0;
    if (1 <= rank && rank <= count)
        stopped_copy(stopped, word_at(table, ENTRIES) + (rank - 1) * ENTRY_SIZE, &line,
                     sizeof line);
    return (unsigned)MAX(line, 0);
}

static enum author author_of(const char *file)
{
    if (g_str_has_prefix(file, "<internal:"))
        return AUTHOR_STANDARD;
    if (g_str_has_prefix(file, "(eval"))
        return AUTHOR_UNKNOWN;
    return author_of_script(file, strstr(file, "/lib/ruby/") || strstr(file, "/share/ruby/"));
}

const struct frame *ruby_frame_at(struct ruby_codes *codes, struct stopped *stopped,
                                  uint64_t sequence, uint64_t pc)
{
    const struct seen *seen = g_hash_table_lookup(codes->seen, GSIZE_TO_POINTER(pc));
    if (seen && seen->sequence == sequence && seen->is_lasting)
        return seen->frame;
    unsigned char body[BODY_HEAD];
    char file[MOST_BYTES + 1], label[MOST_BYTES + 1];
    if ((stopped_word(stopped, sequence) & KIND) != SEQUENCE ||
        !stopped_copy(stopped, stopped_word(stopped, sequence + BODY), body, sizeof body) ||
        !read_string(codes->version, stopped, path_in(stopped, word_at(body, PATH)), file) ||
        !read_string(codes->version, stopped, word_at(body, LABEL), label))
        return NULL;
    unsigned line = line_of(codes, stopped, body, pc);
    const struct source_line *was = seen && seen->sequence == sequence ? seen->frame->source : NULL;
    if (was && was->line == line && g_str_equal(was->file, file) &&
        g_str_equal(was->function, label))
        return seen->frame;
    enum author author = author_of(file);
    /* A file's or a class's own code, in angle brackets, is freed once it has run. */
    struct seen now = {sequence, line && author_installs(author) && !strchr(label, '<'),
                       language_frame(label, file, line, author)};
    g_hash_table_insert(codes->seen, GSIZE_TO_POINTER(pc), g_memdup2(&now, sizeof now));
    return now.frame;
}

#endif
