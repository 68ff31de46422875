#include "machine/sysfile.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

static const char *root = "";

void sysfile_set_root(const char *folder)
{
    root = folder;
}

static const struct sysfile_source *other_system;

void sysfile_set_source(const struct sysfile_source *source)
{
    other_system = source;
}

G_GNUC_PRINTF(1, 0) static char *path_from(const char *format, va_list values)
{
    g_autofree char *path = g_strdup_vprintf(format, values);
    return g_strconcat(root, path, NULL);
}

static char *read_own_file(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NULL;
    GString *text = g_string_new(NULL);
    char chunk[4096];
    ssize_t length = 0;
    while ((length = read(file, chunk, sizeof chunk)) > 0)
        g_string_append_len(text, chunk, length);
    close(file);
    return g_string_free(text, length < 0);
}

static char *read_text(const char *path)
{
    g_autofree char *text = other_system ? other_system->text(path) : read_own_file(path);
    return text ? g_strstrip(g_utf8_make_valid(text, -1)) : NULL;
}

char *sysfile_text(const char *path_format, ...)
{
    va_list values;
    va_start(values, path_format);
    g_autofree char *path = path_from(path_format, values);
    va_end(values);
    return read_text(path);
}

double sysfile_number(const char *path_format, ...)
{
    va_list values;
    va_start(values, path_format);
    g_autofree char *path = path_from(path_format, values);
    va_end(values);
    g_autofree char *text = read_text(path);
    char *end = text;
    double number = text ? g_ascii_strtod(text, &end) : NAN;
    return end != text && isfinite(number) ? number : NAN;
}

char **sysfile_names(const char *path_format, ...)
{
    va_list values;
    va_start(values, path_format);
    g_autofree char *path = path_from(path_format, values);
    va_end(values);
    if (other_system)
        return other_system->names(path);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    if (!folder)
        return NULL;
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (const char *name = g_dir_read_name(folder); name; name = g_dir_read_name(folder))
        g_strv_builder_add(names, name);
    return g_strv_builder_end(names);
}

char *sysfile_field(const char *text, const char *name)
{
    size_t length = strlen(name);
    for (const char *line = text; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        if (strncmp(line, name, length) != 0)
            continue;
        const char *value = line + length + strspn(line + length, " \t");
        size_t rest = strcspn(value, "\n");
        if (*value == ':')
            return g_strstrip(g_strndup(value + 1, rest - 1));
        /* With a colon further on, the line has a longer name: "cpu MHz : 2400" is not "cpu". */
        if (value > line + length && !memchr(value, ':', rest))
            return g_strndup(value, rest);
    }
    return NULL;
}
