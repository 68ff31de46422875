/* callcost-worker: the process that native probes run in. See PROTOCOL.md. */
#include "worker/console.h"
#include "worker/serve.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int reply_fd = REPLY_FD;

static _Noreturn void hang_up(int status)
{
    if (errno == EBADF)
        fputs("the call closed descriptor 3 or 4, which are callcost's\n", stderr);
    _exit(status);
}

static void send_line(const struct line *line)
{
    if (!line_write(reply_fd, line->text, line->length))
        hang_up(EXIT_FAILURE);
}

static int list_library(const char *path)
{
    /* What the library prints while it loads must not pass for the reply. */
    reply_fd = dup(STDOUT_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    struct line command = {0};
    line_add(&command, "list");
    line_add(&command, path);
    serve_command(command.text, send_line);
    _exit(EXIT_SUCCESS);
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "--list") == 0)
        return list_library(argv[2]);
    if (argc == 2 && strcmp(argv[1], "--stdio") == 0)
        console_serve(argv[0]);
    FILE *commands = argc == 1 ? fdopen(COMMAND_FD, "r") : NULL;
    if (!commands) {
        fputs("callcost-worker is started by callcost, or with --stdio for callcost --remote\n",
              stderr);
        return EXIT_FAILURE;
    }
    fcntl(COMMAND_FD, F_SETFD, FD_CLOEXEC);
    fcntl(REPLY_FD, F_SETFD, FD_CLOEXEC);
    char hello[32];
    int length = snprintf(hello, sizeof hello, "hello\t%d\t0\n", PROTOCOL_VERSION);
    send_line(&(struct line){.text = hello, .length = (size_t)length});

    char *command = NULL;
    size_t room = 0;
    for (;;) {
        errno = 0;
        if (getline(&command, &room, commands) > 0)
            serve_command(command, send_line);
        else if (errno == EINTR) /* a probe's own timer */
            clearerr(commands);
        else
            hang_up(EXIT_SUCCESS);
    }
}
