#include "worker/serve.h"

#include "worker/bracket.h"
#include "worker/clock.h"
#include "worker/library.h"
#include "worker/own_samples.h"
#include "worker/signal_timers.h"
#include "worker/spin.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_SLOTS = 2048, TEXT_SIZE = 4352 /* a path, and some words about it */ };

struct request {
    struct slot *slot;
    char **fields; /* those after the command and its slot */
    size_t count;
    struct line *reply;
    void (*send)(const struct line *line);
};

static void refuse(struct line *reply, const char *word, const char *why)
{
    line_add(reply, word);
    line_add(reply, why);
}

static uint64_t number_at(const struct request *request, size_t index)
{
    return strtoull(request->fields[index], NULL, 10);
}

static void serve_load(const struct request *request)
{
    char problem[TEXT_SIZE];
    bool needs_samples = request->count > 1 && strcmp(request->fields[0], "samples") == 0;
    if (!slot_find(request->slot, request->fields + needs_samples, request->count - needs_samples,
                   problem, sizeof problem)) {
        refuse(request->reply, "error", problem);
        return;
    }
    const char *unavailable = needs_samples ? own_samples_provide() : NULL;
    if (!unavailable)
        unavailable = slot_set_up(request->slot);
    if (unavailable)
        refuse(request->reply, "skip", unavailable);
    else
        line_add(request->reply, "ok");
}

static void serve_time(const struct request *request)
{
    uint64_t calls = number_at(request, 0);
    uint64_t cpu_start = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    uint64_t wall_start = read_clock_ns(CLOCK_MONOTONIC);
    bracket_time(request->slot, calls);
    uint64_t wall_end = read_clock_ns(CLOCK_MONOTONIC);
    uint64_t cpu_end = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    bracket_send_time(request->slot, request->send);
    line_add(request->reply, "ok");
    line_add_number(request->reply, wall_end - wall_start);
    line_add_number(request->reply, cpu_end - cpu_start);
}

static void serve_count(const struct request *request)
{
    static char begin[] = "begin\n";
    uint64_t calls = number_at(request, 0);
    line_add(request->reply, "ok"); /* now, since it may allocate */
    request->send(&(struct line){.text = begin, .length = sizeof begin - 1});
    bracket_count(request->slot, calls, request->send);
}

static void add_answer(const struct request *request)
{
    char text[TEXT_SIZE] = "";
    request->slot->probe->answer(request->slot->state, text, sizeof text);
    text[sizeof text - 1] = '\0';
    line_add(request->reply, text);
}

static void serve_answer(const struct request *request)
{
    line_add(request->reply, "ok");
    add_answer(request);
}

static void serve_fork(const struct request *request)
{
    /* The parent tells the child its pid: the child's own getpid() is what is on trial. */
    int ends[2];
    if (pipe(ends) != 0) {
        refuse(request->reply, "skip", "can't make a pipe");
        return;
    }
    pid_t child = fork();
    if (child == 0) {
        if (read(ends[0], &child, sizeof child) != sizeof child)
            _exit(EXIT_FAILURE);
        line_add(request->reply, "ok");
        line_add_number(request->reply, (unsigned long long)child);
        add_answer(request);
        line_end(request->reply);
        request->send(request->reply);
        _exit(EXIT_SUCCESS);
    }
    int status = -1;
    if (child > 0 && write(ends[1], &child, sizeof child) == sizeof child)
        waitpid(child, &status, 0);
    close(ends[0]);
    close(ends[1]);
    if (status != 0)
        refuse(request->reply, "skip", child < 0 ? "fork failed" : "the forked child died");
}

static void serve_spin(const struct request *request)
{
    struct spin spin = {number_at(request, 0), number_at(request, 1), number_at(request, 2), 0, 0};
    const char *problem =
        spin_copies(request->slot, &spin, request->fields + 3, request->count - 3);
    if (problem) {
        refuse(request->reply, "error", problem);
        return;
    }
    line_add(request->reply, "ok");
    line_add_number(request->reply, spin.calls);
    line_add_number(request->reply, spin.wall_ns);
}

static void serve_timers(const struct request *request)
{
    line_add(request->reply, "ok");
    line_add_number(request->reply, longest_signal_timer_ns());
    line_add(request->reply, "alarm");
}

static void serve_list(const char *path, struct line *reply)
{
    char problem[TEXT_SIZE];
    const struct callcost_table *table = library_open(path, problem, sizeof problem);
    if (!table) {
        refuse(reply, "error", problem);
        return;
    }
    line_add(reply, "ok");
    line_add(reply, table->toolchain ? table->toolchain : "");
    for (size_t i = 0; i < table->count; i++) {
        line_add(reply, library_probe(table, i)->id);
        line_add(reply, library_probe(table, i)->call);
    }
}

static void serve_slot_command(const char *name, const struct request *request)
{
    static const struct {
        const char *name;
        size_t least_fields;
        bool needs_answer;
        void (*serve)(const struct request *request);
    } commands[] = {
        {"time", 1, false, serve_time},     {"count", 1, false, serve_count},
        {"load", 1, false, serve_load},     {"spin", 4, false, serve_spin},
        {"answer", 0, true, serve_answer},  {"fork", 0, true, serve_fork},
        {"timers", 0, false, serve_timers},
    };
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        if (strcmp(commands[i].name, name) != 0 || request->count < commands[i].least_fields)
            continue;
        if (!request->slot->probe && commands[i].serve != serve_load)
            refuse(request->reply, "error", "nothing is loaded in that slot");
        else if (commands[i].needs_answer && !request->slot->probe->answer)
            refuse(request->reply, "skip", "the probe has no answer");
        else
            commands[i].serve(request);
        return;
    }
    refuse(request->reply, "skip", "unknown command");
}

void serve_command(char *command, void (*send)(const struct line *line))
{
    static struct slot slots[MOST_SLOTS];
    static struct line reply;
    reply.length = 0;
    size_t count = 0;
    char **fields = line_split(command, &count);
    unsigned long slot = count >= 2 ? strtoul(fields[1], NULL, 10) : MOST_SLOTS;
    if (count == 2 && strcmp(fields[0], "list") == 0)
        serve_list(fields[1], &reply);
    else if (slot < MOST_SLOTS)
        serve_slot_command(fields[0],
                           &(struct request){&slots[slot], fields + 2, count - 2, &reply, send});
    else
        refuse(&reply, "error", "no such slot");
    if (reply.length > 0) { /* a forked child has replied itself */
        line_end(&reply);
        send(&reply);
    }
    free(fields);
}
