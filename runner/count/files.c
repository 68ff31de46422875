#include "count/files.h"

#include <string.h>

enum { BYTES_PER_ENTRY = 48 }; /* what malloc and a hash table add */

struct files {
    GHashTable *by_path, *uses;
    GString *whole;
    size_t bytes, most_bytes;
};

static guint hash_use(const void *key)
{
    const struct file_use *use = key;
    return g_direct_hash(use->file) * 31 + g_direct_hash(use->list);
}

static gboolean same_use(const void *a, const void *b)
{
    const struct file_use *x = a, *y = b;
    return x->file == y->file && x->list == y->list;
}

struct files *files_new(void)
{
    struct files *files = g_new(struct files, 1);
    *files = (struct files){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                            g_hash_table_new_full(hash_use, same_use, g_free, NULL),
                            g_string_new(NULL), 0, FILES_MOST_BYTES};
    return files;
}

void files_limit(struct files *files, size_t bytes)
{
    files->most_bytes = bytes;
}

void files_free(struct files *files)
{
    g_hash_table_unref(files->by_path);
    g_hash_table_unref(files->uses);
    g_string_free(files->whole, TRUE);
    g_free(files);
}

/* Only what can't change its meaning is left out: ".." may follow a link. */
static void append_parts(GString *whole, const char *path)
{
    for (size_t length; *(path += strspn(path, "/")); path += length) {
        length = strcspn(path, "/");
        if (length > 1 || *path != '.')
            g_string_append_len(g_string_append_c(whole, '/'), path, (gssize)length);
    }
}

static struct file *file_at(struct files *files, const char *path, bool with_folder)
{
    struct file *file = g_hash_table_lookup(files->by_path, path);
    if (!file && files->bytes < files->most_bytes) {
        char *kept = g_strdup(path);
        file = g_new0(struct file, 1);
        file->path = kept;
        g_hash_table_insert(files->by_path, kept, file);
        files->bytes += sizeof *file + strlen(path) + BYTES_PER_ENTRY;
    }
    if (file && with_folder && !file->folder && *path == '/') {
        g_autofree char *folder = g_path_get_dirname(path);
        file->folder = file_at(files, folder, false);
    }
    return file;
}

struct file_use *files_use(struct files *files, struct file_use **list, const char *folder,
                           const char *path)
{
    if (folder || *path == '/') {
        g_string_truncate(files->whole, 0);
        append_parts(files->whole, *path == '/' ? "" : folder);
        append_parts(files->whole, path);
        path = files->whole->len ? files->whole->str : "/";
    }
    struct file_use key = {.file = file_at(files, path, true), .list = list, .next = *list};
    struct file_use *use = key.file ? g_hash_table_lookup(files->uses, &key) : NULL;
    if (!use && key.file && files->bytes < files->most_bytes) {
        *list = use = g_memdup2(&key, sizeof key);
        g_hash_table_add(files->uses, use);
        files->bytes += sizeof key + BYTES_PER_ENTRY;
    }
    if (use)
        use->count++;
    return use;
}
