#include "base/textfile.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

const char *textfile_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

static bool too_large(size_t limit, GError **error)
{
    bool in_mib = limit >= 1 << 20;
    return fail(error, EXIT_USAGE, "the file is too large: the limit is %zu %s",
                limit >> (in_mib ? 20 : 0), in_mib ? "MiB" : "bytes");
}

static bool read_all(int fd, size_t limit, GString *bytes, GError **error)
{
    struct stat about;
    if (fstat(fd, &about) == 0 && S_ISREG(about.st_mode) && (guint64)about.st_size > limit)
        return too_large(limit, error);
    for (;;) {
        char block[1 << 16];
        ssize_t length = read(fd, block, sizeof block);
        if (length == 0)
            return true;
        if (length < 0 && errno != EINTR)
            return fail(error, EXIT_USAGE, "%s", g_strerror(errno));
        if (length > 0 && bytes->len + (size_t)length > limit)
            return too_large(limit, error);
        if (length > 0)
            g_string_append_len(bytes, block, length);
    }
}

/* Goes by the byte order mark or, without one, by the zero half of a first ASCII character. */
const char *textfile_charset(const char *bytes, size_t length)
{
    const unsigned char *start = (const unsigned char *)bytes;
    if (length < 2)
        return "UTF-8";
    if ((start[0] == 0xfe && start[1] == 0xff) || (start[0] == 0 && start[1] != 0))
        return "UTF-16BE";
    if ((start[0] == 0xff && start[1] == 0xfe) || (start[0] != 0 && start[1] == 0))
        return "UTF-16LE";
    return "UTF-8";
}

bool textfile_decode(GString *text, GError **error)
{
    const char *charset = textfile_charset(text->str, text->len);
    gsize sound = 0, length = 0;
    g_autofree char *decoded =
        g_convert(text->str, (gssize)text->len, "UTF-8", charset, &sound, &length, NULL);
    bool damaged = !decoded;
    if (damaged) /* what comes before the fault gives its line */
        decoded = g_convert(text->str, (gssize)sound, "UTF-8", charset, NULL, &length, NULL);
    if (!decoded)
        return fail(error, EXIT_USAGE, "this system can't read %s text", charset);

    const char *end = NULL;
    if (g_utf8_validate_len(decoded, length, &end) && sound == text->len) {
        const char *start = decoded;
        while (strncmp(start, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
            start += strlen(BYTE_ORDER_MARK);
        g_string_assign(text, start);
        return true;
    }
    unsigned line = 1;
    for (const char *at = decoded; at < end; at++)
        line += *at == '\n';
    if (end < decoded + length && !*end)
        return fail(error, EXIT_USAGE, "not a text file: line %u holds a zero byte", line);
    return fail(error, EXIT_USAGE, "line %u is not %s text: %s", line, charset,
                damaged || *end ? "save the file as plain text in UTF-8"
                                : "the file is cut off inside a character");
}

GString *textfile_read(const char *path, size_t limit, GError **error)
{
    bool is_stdin = strcmp(path, "-") == 0;
    int fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        fail(error, EXIT_USAGE, "%s: %s", path, g_strerror(errno));
        return NULL;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    bool done = read_all(fd, limit, text, error) && textfile_decode(text, error);
    if (!is_stdin)
        close(fd);
    if (done)
        return g_steal_pointer(&text);
    g_prefix_error(error, "%s: ", textfile_name(path));
    return NULL;
}
