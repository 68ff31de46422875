#include "cli/terminal.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { FEWEST_COLUMNS = 40, MOST_COLUMNS = 10000 };

static const char *variable(const char *name)
{
    const char *value = g_getenv(name);
    return value && *value ? value : NULL;
}

static bool wants_color(const char *when, int fd)
{
    if (when && !g_str_equal(when, "auto"))
        return g_str_equal(when, "always");
    const char *terminal = variable("TERM");
    return isatty(fd) && !variable("NO_COLOR") && terminal && !g_str_equal(terminal, "dumb");
}

/* By the locale's name: it tells what the terminal shows even where that locale isn't installed,
 * as over ssh. */
static bool locale_is_utf8(void)
{
    static const char *const by_precedence[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t i = 0; i < G_N_ELEMENTS(by_precedence); i++) {
        if (!variable(by_precedence[i]))
            continue;
        g_autofree char *name = g_ascii_strdown(variable(by_precedence[i]), -1);
        return strstr(name, "utf-8") || strstr(name, "utf8");
    }
    return false;
}

static unsigned columns(int fd)
{
    guint64 wanted = 0;
    struct winsize window = {0};
    if (!variable("COLUMNS") ||
        !g_ascii_string_to_unsigned(variable("COLUMNS"), 10, 1, MOST_COLUMNS, &wanted, NULL))
        wanted = ioctl(fd, TIOCGWINSZ, &window) == 0 ? window.ws_col : 0;
    return wanted ? MAX(FEWEST_COLUMNS, (unsigned)wanted) : 0;
}

struct style terminal_style(const char *color, int fd)
{
    return (struct style){wants_color(color, fd), locale_is_utf8(), columns(fd)};
}
