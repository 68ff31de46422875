#include "worker/console.h"

#include "worker/own_samples.h"
#include "worker/packet.h"
#include "worker/remote_commands.h"
#include "worker/serve.h"
#include "worker/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

enum { HELLO_EVERY_MS = 1000, NAP_MS = 20, DEATH_SIZE = 1200 };

static int line_in, line_out;
static bool is_terminal;
static struct termios first_mode;
/* The command that is being served; a plain one gets a plain reply. */
static struct packet asked;

static _Noreturn void leave(int status)
{
    own_samples_remove();
    if (is_terminal)
        tcsetattr(line_in, TCSANOW, &first_mode);
    _exit(status);
}

static _Noreturn void finish(void)
{
    supervisor_dismiss();
    leave(EXIT_SUCCESS);
}

static void write_text(const char *text)
{
    if (!line_write(line_out, text, strlen(text)))
        leave(EXIT_FAILURE);
}

static void say(unsigned long number, const char *text)
{
    char *packet = packet_encode(PACKET_REPLY, number, text);
    write_text(packet);
    free(packet);
}

static void send_line(const struct line *line)
{
    if (asked.state == PACKET_WHOLE)
        say(asked.number, line->text);
    else
        write_text(line->text);
}

/* Probes get the same standard input and output as beside the runner, and never the line. */
static void take_line(void)
{
    line_in = dup(STDIN_FILENO);
    line_out = dup(STDOUT_FILENO);
    fcntl(line_in, F_SETFD, FD_CLOEXEC);
    fcntl(line_out, F_SETFD, FD_CLOEXEC);
    int null[2] = {open("/dev/null", O_RDWR), -1};
    /* Without that file, an empty pipe's reading end at least holds the numbers. */
    if (null[0] < 0 && pipe(null) == 0)
        close(null[1]);
    dup2(null[0], STDIN_FILENO);
    dup2(null[0], STDOUT_FILENO);
    close(null[0]);

    /* Echo would keep the remote CPU busy, and line editing cuts long lines. Ctrl-C still works. */
    is_terminal = tcgetattr(line_in, &first_mode) == 0;
    struct termios mode = first_mode;
    mode.c_lflag &= ~(tcflag_t)(ECHO | ICANON);
    mode.c_cc[VMIN] = 1;
    mode.c_cc[VTIME] = 0;
    if (is_terminal)
        tcsetattr(line_in, TCSANOW, &mode);
}

/* Not by poll, which OSv's console never wakes. A failure is left for the read to meet. */
static bool input_comes_within(int ms)
{
    int waiting = 0;
    for (; ioctl(line_in, FIONREAD, &waiting) == 0 && waiting == 0; ms -= NAP_MS) {
        if (ms <= 0)
            return false;
        usleep(NAP_MS * 1000);
    }
    return true;
}

/* On a console, the runner may only start to listen later. */
static void greet(void)
{
    char hello[32];
    snprintf(hello, sizeof hello, "hello\t%d\t0\n", PROTOCOL_VERSION);
    do
        write_text(hello);
    while (is_terminal && !input_comes_within(HELLO_EVERY_MS));
}

static void serve_line(char *text, const char *program)
{
    asked = packet_decode(PACKET_COMMAND, text);
    if (asked.state == PACKET_BROKEN) {
        say(asked.number, "again");
        if (asked.last_number != asked.number)
            say(asked.last_number, "again");
        return;
    }
    char *command = asked.state == PACKET_WHOLE ? asked.text : text;
    if (strcmp(command, "bye") == 0)
        finish();
    struct line reply = {0};
    if (remote_commands_serve(command, program, &reply)) {
        line_end(&reply);
        send_line(&reply);
    } else {
        serve_command(command, send_line);
    }
    free(reply.text);
}

static _Noreturn void serve_lines(const char *program)
{
    FILE *commands = fdopen(line_in, "r");
    if (!commands)
        leave(EXIT_FAILURE);
    char *text = NULL;
    size_t room = 0;
    for (bool was_asked = false;;) {
        if (!was_asked)
            greet();
        errno = 0;
        if (getline(&text, &room, commands) <= 0) {
            if (errno != EINTR) /* a probe's own timer */
                finish();
            clearerr(commands);
            continue;
        }
        char *line = text + strspn(text, "\r");
        line[strcspn(line, "\r\n")] = '\0';
        was_asked |= *line || !is_terminal;
        if (*line)
            serve_line(line, program);
    }
}

void console_serve(const char *program)
{
    own_samples_plan(program);
    take_line();
    char death[DEATH_SIZE];
    if (!supervisor_outlives_worker(line_out, death, sizeof death))
        serve_lines(program);
    own_samples_remove(); /* now, since the runner may end us on hearing the last words */
    if (!*death)
        leave(EXIT_SUCCESS);
    struct line last_words = {0};
    line_add(&last_words, "error");
    line_add(&last_words, death);
    say(PACKET_UNASKED, last_words.text);
    leave(EXIT_FAILURE);
}
