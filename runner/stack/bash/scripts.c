#ifdef CALLCOST_LINUX

#include "stack/bash/scripts.h"

#include "base/intern.h"
#include "base/procfs.h"
#include "stack/author.h"
#include "stack/bash/text.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

/* An installer may have an archive after its script. */
enum { LONGEST_SCRIPT = 4 << 20, BYTES_BETWEEN_SWEEPS = 2 << 20 };

/* What a shell, or one of its processes, knows by a name. */
struct entry {
    const char *name;
    uint64_t bias;
    pid_t shell, process; /* the latter may be 0 */

    const char *path;
    bool is_disputed;     /* the name has stood for another file too */
    struct script script; /* where the name is a path; its `lines` are NULL until they are read */
};

static GHashTable *entries;
static size_t new_bytes;

static guint hash_entry(const void *key)
{
    const struct entry *entry = key;
    return 31 * (31 * g_direct_hash(entry->name) + (guint)entry->shell) + (guint)entry->process;
}

static gboolean same_entry(const void *a, const void *b)
{
    const struct entry *x = a, *y = b;
    return x->name == y->name && x->bias == y->bias && x->shell == y->shell &&
           x->process == y->process;
}

static void entry_free(void *data)
{
    struct entry *entry = data;
    g_clear_pointer(&entry->script.lines, g_ptr_array_unref);
    g_clear_pointer(&entry->script.functions, g_hash_table_unref);
    g_free(entry);
}

static gboolean is_of_the_past(void *key, void *value, void *unused)
{
    (void)value, (void)unused;
    const struct entry *entry = key;
    return kill(entry->process ? entry->process : entry->shell, 0) != 0 && errno == ESRCH;
}

static void make_room(void)
{
    if (!entries)
        entries = g_hash_table_new_full(hash_entry, same_entry, entry_free, NULL);
    if (new_bytes <= BYTES_BETWEEN_SWEEPS)
        return;
    g_hash_table_foreach_remove(entries, is_of_the_past, NULL);
    new_bytes = 0;
}

/* A subshell has the $$ and the addresses of its shell, and so finds what was seen there. */
static struct entry *entry_for(const struct shell *shell, const char *name, pid_t process)
{
    struct entry key = {.name = name,
                        .bias = shell->bias,
                        .shell = shell_number(shell, BASH_SHELL_PID),
                        .process = process};
    struct entry *entry = g_hash_table_lookup(entries, &key);
    if (!entry) {
        g_hash_table_add(entries, entry = g_memdup2(&key, sizeof key));
        new_bytes += sizeof key;
    }
    return entry;
}

static const char *open_script(const struct shell *shell)
{
    g_autofree char *name = g_strdup_printf("fd/%d", shell_number(shell, BASH_SCRIPT_DESCRIPTOR));
    g_autofree char *path = procfs_link(shell->stopped->thread, name);
    return path && *path == '/' && root_has(shell->stopped->thread, path) ? intern(path) : NULL;
}

static const char *in_present_folder(const struct shell *shell, const char *name)
{
    g_autofree char *folder = procfs_link(shell->stopped->thread, "cwd");
    g_autofree char *path = folder && *folder == '/' ? g_canonicalize_filename(name, folder) : NULL;
    return path && root_has(shell->stopped->thread, path) ? intern(path) : NULL;
}

/* With `. ./env` in folder after folder, one name is several files. A process that has sourced it
 * knows which one it has. */
static const char *path_of(const struct shell *shell, const char *name, enum script_use use)
{
    if (*name == '/' && !strstr(name, "/.") && !strstr(name, "//"))
        return name;
    struct entry *entry = entry_for(shell, name, 0);
    const char *found = !entry->path && use == SCRIPT_IS_MAIN ? open_script(shell) : NULL;
    if (!found && (!entry->path || use == SCRIPT_IS_SOURCED))
        found = in_present_folder(shell, name);
    entry->is_disputed |= found && entry->path && found != entry->path;
    if (!entry->path)
        entry->path = found ? found : name;
    if (use == SCRIPT_IS_MAIN || (!found && !entry->is_disputed))
        return entry->path;
    struct entry *own = entry_for(shell, name, shell->stopped->thread);
    own->path = found ? found : own->path;
    return own->path;
}

/* A descriptor's name would be one of callcost's own. */
static char *read_file(const struct shell *shell, const char *path)
{
    bool is_file = *path == '/' && !g_str_has_prefix(path, "/dev/fd/") &&
                   !g_str_has_prefix(path, "/dev/std") && !g_str_has_prefix(path, "/proc/");
    int fd = is_file ? root_open(shell->stopped->thread, path) : -1;
    if (fd < 0)
        return NULL;
    char *text = g_malloc(LONGEST_SCRIPT + 1);
    ssize_t length = read(fd, text, LONGEST_SCRIPT);
    close(fd);
    text[MAX(length, 0)] = '\0';
    return text;
}

/* Takes over the text, which may be NULL. */
static void fill(struct script *script, const char *path, char *text)
{
    *script = (struct script){.path = path,
                              .author = author_of_script(path, false),
                              .lines = script_lines(text ? text : ""),
                              .functions = g_hash_table_new(NULL, NULL)};
    new_bytes += text ? strlen(text) : 0;
    g_free(text);
}

struct script *script_named(const struct shell *shell, const char *name, enum script_use use)
{
    make_room();
    const char *path = path_of(shell, name, use);
    struct script *script = path ? &entry_for(shell, path, 0)->script : NULL;
    if (script && !script->lines)
        fill(script, path, read_file(shell, path));
    return script;
}

struct script *script_of_option(const struct shell *shell)
{
    make_room();
    struct script *script = &entry_for(shell, NULL, 0)->script;
    if (!script->lines)
        fill(script, intern("<string>"), shell_option_text(shell));
    return script;
}

bool script_defines(const struct script *script, const struct shell *shell, const char *function)
{
    unsigned line = shell_definition_line(shell, function);
    if (line && g_hash_table_lookup(script->functions, function) == GUINT_TO_POINTER(line))
        return true;
    bool defines = lines_define(script->lines, line, function);
    if (defines)
        g_hash_table_insert(script->functions, (void *)function, GUINT_TO_POINTER(line));
    return defines;
}

#endif
