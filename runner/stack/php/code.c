#ifdef CALLCOST_LINUX

#include "stack/php/code.h"

#include "base/intern.h"
#include "stack/author.h"

#include <string.h>

/* Offsets in zend_function, zend_class_entry and zend_op. */
enum { NAME = 8, CLASS = 16, COMMON_SIZE = 24, MOST_HEAD = 176, CLASS_NAME = 8, OP_LINE = 24 };
enum { INTERNAL_FUNCTION = 1, USER_FUNCTION = 2, EVAL_CODE = 4 };
enum { MOST_BYTES = 4096 };

struct php_codes {
    const struct php_layout *layout;
    GHashTable *authors; /* by interned file */
};

struct php_codes *php_codes_new(const struct php_layout *layout)
{
    struct php_codes *codes = g_new(struct php_codes, 1);
    *codes = (struct php_codes){layout, g_hash_table_new(NULL, NULL)};
    return codes;
}

void php_codes_free(struct php_codes *codes)
{
    g_hash_table_unref(codes->authors);
    g_free(codes);
}

struct php_op php_op_at(struct stopped *stopped, uint64_t address)
{
    uint64_t word = stopped_word(stopped, address + OP_LINE);
    return (struct php_op){(uint32_t)word, (uint8_t)(word >> 32)};
}

/* An anonymous class's name goes on after a zero byte, and so is cut there, as PHP prints it. */
static bool read_string(struct stopped *stopped, uint64_t address, char text[MOST_BYTES + 1])
{
    enum { TYPE = 0xf, STRING = 6 };
    struct {
        uint32_t references, type;
        uint64_t hash, length;
    } head;
    if (!stopped_copy(stopped, address, &head, sizeof head) || (head.type & TYPE) != STRING)
        return false;
    size_t length = MIN(head.length, MOST_BYTES);
    text[length] = '\0';
    return stopped_copy(stopped, address + sizeof head, text, length);
}

/* Interned, or NULL. A closure's own name has its namespace, or since 8.4 its file and line. */
static const char *name_of(struct stopped *stopped, const unsigned char *function)
{
    if (!word_at(function, NAME))
        return intern("{main}");
    char whole[2 * (size_t)MOST_BYTES + sizeof "::"] = "", *name = whole;
    if (word_at(function, CLASS)) {
        if (!read_string(stopped, stopped_word(stopped, word_at(function, CLASS) + CLASS_NAME),
                         whole))
            return NULL;
        name = g_stpcpy(whole + strlen(whole), "::");
    }
    if (!read_string(stopped, word_at(function, NAME), name))
        return NULL;
    if (strstr(name, "{closure"))
        g_stpcpy(name, "{closure}");
    return intern(whole);
}

/* Composer's folder can have any name, and a folder of the user's may be named vendor. */
static bool is_composers(pid_t thread, const char *file)
{
    for (const char *slash = file; *file == '/' && (slash = strchr(slash + 1, '/'));) {
        g_autofree char *mark =
            g_strdup_printf("%.*s/composer/autoload_real.php", (int)(slash - file), file);
        if (root_has(thread, mark))
            return true;
    }
    return false;
}

/* The name of code from eval() begins with the file that has the eval(), and so has its author. */
static enum author author_of(struct php_codes *codes, pid_t thread, const char *file,
                             bool is_in_archive)
{
    void *known = NULL;
    if (g_hash_table_lookup_extended(codes->authors, file, NULL, &known))
        return GPOINTER_TO_INT(known);
    bool is_package = is_in_archive ? strstr(file, "/vendor/") != NULL : is_composers(thread, file);
    enum author author = is_package ? AUTHOR_PACKAGE : author_of_script(file, false);
    g_hash_table_insert(codes->authors, (void *)file, GINT_TO_POINTER(author));
    return author;
}

static unsigned line_of(const struct php_layout *layout, struct stopped *stopped,
                        const unsigned char *function, uint64_t op)
{
    uint64_t offset = op - word_at(function, layout->ops);
    bool is_its = offset % PHP_OP_SIZE == 0 &&
                  offset / PHP_OP_SIZE < (uint32_t)word_at(function, layout->op_count);
    return is_its ? php_op_at(stopped, op).line : 0;
}

/* Nothing is kept by address: a server compiles each request's code into the same memory. */
bool php_frame_at(struct php_codes *codes, struct stopped *stopped, uint64_t function, uint64_t op,
                  const struct frame **frame)
{
    static const char archive[] = "phar://";
    const struct php_layout *layout = codes->layout;
    unsigned char head[MOST_HEAD];
    *frame = NULL;
    if (!stopped_copy(stopped, function, head, COMMON_SIZE))
        return false;
    if (*head == INTERNAL_FUNCTION && !word_at(head, NAME))
        return true;
    struct source_line source = {.function = name_of(stopped, head), .author = AUTHOR_STANDARD};
    if (*head != INTERNAL_FUNCTION) {
        char file[MOST_BYTES + 1];
        if ((*head != USER_FUNCTION && *head != EVAL_CODE) ||
            !stopped_copy(stopped, function, head, layout->file + sizeof(uint64_t)) ||
            !read_string(stopped, word_at(head, layout->file), file))
            return false;
        bool is_in_archive = g_str_has_prefix(file, archive);
        source.file = intern(is_in_archive ? file + strlen(archive) : file);
        source.line = line_of(layout, stopped, head, op);
        source.author = author_of(codes, stopped->thread, source.file, is_in_archive);
    }
    *frame = source.function ? language_frame_of(source) : NULL;
    return *frame != NULL;
}

#endif
