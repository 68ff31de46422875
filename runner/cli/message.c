#include "cli/message.h"

#include "base/cleanup.h"
#include "base/clock.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#define PROGRESS_INTERVAL_NS (100 * NS_PER_MS)

static bool progress_shown;

void message_print(const char *text)
{
    message_progress_clear();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autoptr(GString) line = g_string_new("callcost: ");
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character == '\n')
            g_string_append(line, "\n  | "); /* a CI runner obeys lines that start with :: */
        else
            g_string_append_unichar(line, g_unichar_iscntrl(character) ? '?' : character);
    }
    g_string_replace(line, "##[", "## [", 0);
    fprintf(stderr, "%s\n", line->str);
}

bool message_can_redraw(void)
{
    const char *terminal = g_getenv("TERM");
    return isatty(STDERR_FILENO) && terminal && *terminal && !g_str_equal(terminal, "dumb");
}

static void erase_line(void *unused)
{
    (void)unused;
    fputs("\r\033[K", stderr);
}

void message_progress(const char *doing, double seconds_left)
{
    static double last_ns;
    double now = clock_now_ns();
    bool estimated = !isnan(seconds_left);
    if (last_ns == 0)
        last_ns = now;
    if ((estimated && now - last_ns < PROGRESS_INTERVAL_NS) || !message_can_redraw())
        return;
    last_ns = now;
    if (!progress_shown)
        cleanup_add(erase_line, NULL);
    progress_shown = true;
    g_autofree char *plain = g_str_to_ascii(doing, "C");
    fprintf(stderr, "\r\033[K%.56s", plain);
    if (seconds_left >= 100)
        fprintf(stderr, ", about %.0f min left", seconds_left / 60);
    else if (estimated)
        fprintf(stderr, ", about %.0f s left", ceil(seconds_left));
}

void message_progress_clear(void)
{
    if (!progress_shown)
        return;
    progress_shown = false;
    erase_line(NULL);
    cleanup_remove(erase_line, NULL);
}
