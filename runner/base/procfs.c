#include "base/procfs.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool procfs_is_ours(void)
{
    static bool asked, is_ours;
    if (!asked) {
        g_autofree char *self = g_file_read_link("/proc/self", NULL);
        is_ours = self && strtol(self, NULL, 10) == getpid();
        asked = true;
    }
    return is_ours;
}

static char *read_file(pid_t pid, const char *name, gsize *length)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", (int)pid, name);
    char *text = NULL;
    return procfs_is_ours() && g_file_get_contents(path, &text, length, NULL) ? text : NULL;
}

char *procfs_text(pid_t pid, const char *name)
{
    return read_file(pid, name, NULL);
}

char *procfs_link(pid_t pid, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", (int)pid, name);
    return procfs_is_ours() ? g_file_read_link(path, NULL) : NULL;
}

char **procfs_strings(pid_t pid, const char *name)
{
    gsize length = 0;
    g_autofree char *text = read_file(pid, name, &length);
    while (text && length > 0 && !text[length - 1]) /* a server that renames itself pads the name */
        length--;
    g_autoptr(GStrvBuilder) strings = g_strv_builder_new();
    for (gsize at = 0; text && at < length; at += strlen(text + at) + 1)
        g_strv_builder_add(strings, text + at);
    return g_strv_builder_end(strings);
}

static GArray *numbers_in(const char *path)
{
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GDir) folder = procfs_is_ours() ? g_dir_open(path, 0, NULL) : NULL;
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        if (g_ascii_isdigit(*name))
            g_array_append_vals(numbers, &(int){(int)strtol(name, NULL, 10)}, 1);
    return numbers;
}

GArray *procfs_ids(pid_t pid, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", (int)pid, name);
    return numbers_in(path);
}

GArray *procfs_processes(void)
{
    return numbers_in("/proc");
}

void procfs_add_children(GArray *ids, pid_t process, pid_t thread)
{
    g_autofree char *name = g_strdup_printf("task/%d/children", (int)thread);
    g_autofree char *children = procfs_text(process, name);
    for (char *at = children; at && g_ascii_isdigit(*at); at += *at == ' ')
        g_array_append_vals(ids, &(pid_t){(pid_t)strtol(at, &at, 10)}, 1);
}

/* The name, in parentheses, may hold anything. */
const char *procfs_stat_field(const char *text, int field)
{
    const char *at = text ? strrchr(text, ')') : NULL;
    for (int next = STAT_STATE; at && next <= field; next++)
        at = strchr(at + 1, ' ');
    return at ? at + 1 : "";
}

const char *procfs_after(const char *text, const char *label)
{
    const char *at = text ? strstr(text, label) : NULL;
    return at ? at + strlen(label) : "";
}
