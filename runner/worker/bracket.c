#include "worker/bracket.h"

#include "worker/clock.h"

static uint64_t inside_ns;
static void (*send_marker)(const struct line *line);

static void start_clock(void)
{
    inside_ns -= read_clock_ns(CLOCK_MONOTONIC);
}

static void stop_clock(void)
{
    inside_ns += read_clock_ns(CLOCK_MONOTONIC);
}

void bracket_time(const struct slot *slot, uint64_t calls)
{
    inside_ns = 0;
    slot_run_between(slot, calls, (struct bracket){start_clock, stop_clock});
}

void bracket_send_time(const struct slot *slot, void (*send)(const struct line *line))
{
    static struct line line;
    if (!slot->bracket)
        return;
    line.length = 0;
    line_add(&line, "inside");
    line_add_number(&line, inside_ns);
    line_end(&line);
    send(&line);
}

static void send_resume(void)
{
    static char text[] = "resume\n";
    send_marker(&(struct line){.text = text, .length = sizeof text - 1});
}

static void send_pause(void)
{
    static char text[] = "pause\n";
    send_marker(&(struct line){.text = text, .length = sizeof text - 1});
}

void bracket_count(const struct slot *slot, uint64_t calls, void (*send)(const struct line *line))
{
    send_marker = send;
    slot_run_between(slot, calls, (struct bracket){send_resume, send_pause});
}
