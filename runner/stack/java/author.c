#ifdef CALLCOST_LINUX

#include "stack/java/author.h"

#include "stack/author.h"

#include <string.h>

struct java_authors {
    pid_t process;
    GHashTable *jars;      /* the paths of those that have been read */
    GHashTable *installed; /* the folders of their classes */
    GHashTable *authors;   /* by folder */
};

static GHashTable *new_set(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

struct java_authors *java_authors_new(pid_t process)
{
    struct java_authors *authors = g_new(struct java_authors, 1);
    *authors = (struct java_authors){process, new_set(), new_set(), new_set()};
    return authors;
}

void java_authors_free(struct java_authors *authors)
{
    g_hash_table_unref(authors->jars);
    g_hash_table_unref(authors->installed);
    g_hash_table_unref(authors->authors);
    g_free(authors);
}

static size_t little_endian(const char *bytes, size_t size)
{
    size_t number = 0;
    while (size > 0)
        number = number << 8 | (unsigned char)bytes[--size];
    return number;
}

/* A zip file ends with a list of its files, a record that has the list's size, and a comment. */
static void add_folders(const char *zip, size_t size, GHashTable *folders)
{
    enum { END = 22, END_LIST_SIZE = 12, ZIP64 = 76 /* two more records, in a large one */ };
    enum { ENTRY = 46, ENTRY_NAME_SIZE = 28, ENTRY_EXTRA_SIZE = 30, ENTRY_COMMENT_SIZE = 32 };
    if (size < END)
        return;
    size_t end = size - END;
    while (end > 0 && size - END - end < UINT16_MAX && memcmp(zip + end, "PK\5\6", 4) != 0)
        end--;
    size_t list_size = little_endian(zip + end + END_LIST_SIZE, 4);
    if (end >= ZIP64 && memcmp(zip + end - ZIP64, "PK\6\6", 4) == 0)
        end -= ZIP64;
    size_t at = end - MIN(end, list_size);
    while (at + ENTRY <= end && memcmp(zip + at, "PK\1\2", 4) == 0) {
        size_t length = little_endian(zip + at + ENTRY_NAME_SIZE, 2);
        g_autofree char *name = g_strndup(zip + at + ENTRY, MIN(length, end - at - ENTRY));
        const char *slash = strrchr(name, '/');
        if (slash && g_str_has_suffix(name, ".class"))
            g_hash_table_add(folders, g_strndup(name, (size_t)(slash + 1 - name)));
        at += ENTRY + length + little_endian(zip + at + ENTRY_EXTRA_SIZE, 2) +
              little_endian(zip + at + ENTRY_COMMENT_SIZE, 2);
    }
}

/* A class loader keeps its jars open. */
static void read_open_jars(struct java_authors *authors)
{
    g_autofree char *folder = g_strdup_printf("/proc/%d/fd", (int)authors->process);
    g_autoptr(GDir) descriptors = g_dir_open(folder, 0, NULL);
    for (const char *number; descriptors && (number = g_dir_read_name(descriptors));) {
        g_autofree char *link = g_build_filename(folder, number, NULL);
        g_autofree char *path = g_file_read_link(link, NULL);
        if (!path || !g_str_has_suffix(path, ".jar") || !is_installed(path) ||
            !g_hash_table_add(authors->jars, g_strdup(path)) ||
            !g_file_test(link, G_FILE_TEST_IS_REGULAR))
            continue;
        g_autoptr(GMappedFile) jar = g_mapped_file_new(link, FALSE, NULL);
        if (jar)
            add_folders(g_mapped_file_get_contents(jar), g_mapped_file_get_length(jar),
                        authors->installed);
    }
}

static enum author find_author(struct java_authors *authors, const char *folder)
{
    static const char *const jdks[] = {"java/", "javax/", "jdk/", "sun/", "com/sun/"};
    if (!g_hash_table_contains(authors->installed, folder))
        read_open_jars(authors);
    if (g_hash_table_contains(authors->installed, folder))
        return AUTHOR_PACKAGE;
    for (size_t i = 0; i < G_N_ELEMENTS(jdks); i++)
        if (g_str_has_prefix(folder, jdks[i]))
            return AUTHOR_STANDARD;
    return AUTHOR_USER;
}

enum author java_author_of(struct java_authors *authors, const char *folder)
{
    enum author author =
        (enum author)GPOINTER_TO_INT(g_hash_table_lookup(authors->authors, folder));
    if (author == AUTHOR_UNKNOWN) {
        author = find_author(authors, folder);
        g_hash_table_insert(authors->authors, g_strdup(folder), GINT_TO_POINTER(author));
    }
    return author;
}

#endif
