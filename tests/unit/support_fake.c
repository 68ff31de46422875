#include "support_fake.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SLOTS = 16 };

struct fake {
    struct channel channel;
    unsigned number;
    double slowness;
    const struct script *scripts[SLOTS];
    double calls_so_far[SLOTS];
    struct schedule schedule;
    double compiled_ns, batches;
    GQueue replies;
    char *taken; /* the latest of them */
    bool is_spread, had_thread, has_busy_thread;
    double helped_ns, rests_at_ns; /* the helpers' work, with what is yet to come; and its end */
    double resident_bytes;
    bool dead, has_port;
};

static struct fake_machine *machine;
static const struct script *all_scripts;
static double since_competitor_ns;
static unsigned alive, unanswered, busy_threads;
static bool port_is_taken;
static GRand *chance;

static const struct script *script_named(const char *id)
{
    const struct script *script = all_scripts;
    while (strcmp(script->id, id) != 0)
        script++;
    return script;
}

static void reply(struct fake *fake, char *line)
{
    if (fake->dead) {
        g_free(line);
        return;
    }
    unanswered += fake->replies.length == 0;
    machine->most_unanswered = MAX(machine->most_unanswered, unanswered);
    g_queue_push_tail(&fake->replies, line);
}

static bool has_before(const struct script *script)
{
    return script->before_ns + script->before_asleep_ns > 0;
}

/* Those of the competitor's turns that come within the calls. The last was `since_ns` of our CPU
 * time before the batch's end. */
static double turns_inside(double turns, double since_ns, double call_ns, double before_ns)
{
    double inside = 0;
    for (unsigned turn = 0; turn < turns; turn++)
        inside +=
            fmod(since_ns + turn * machine->competitor_slice_ns, call_ns + before_ns) < call_ns;
    return inside;
}

/* The helpers work beside the calls, from now on. */
static void hand_over(struct fake *fake, double ns)
{
    fake->helped_ns += ns;
    fake->rests_at_ns = fmax(fake->rests_at_ns, machine->now_ns) + ns;
    fake->had_thread |= ns > 0;
}

static void run_batch(struct fake *fake, size_t slot, double calls)
{
    const struct script *script = fake->scripts[slot];
    double before = fake->calls_so_far[slot];
    double after = fake->calls_so_far[slot] += calls;
    double cold = fmin(after, script->cold_calls) - fmin(before, script->cold_calls);
    double slow = script->slow_every
                      ? floor(after / script->slow_every) - floor(before / script->slow_every)
                      : 0;
    fake->compiled_ns += script->compiles * 10 * cold * script->cpu_ns;
    double slow_ns = slow * script->slow_ns;
    double growing = fmin(after, script->growing_calls) - fmin(before, script->growing_calls);
    bool is_first = before == 0 && calls > 0;
    fake->resident_bytes += 4096 * growing + is_first * script->first_bytes;
    double slowness = fake->slowness * (1 + machine->drift * machine->now_ns / 1e9);
    double cpu_ns = (calls + 49 * cold + 2 * growing) * script->cpu_ns * slowness +
                    machine->clock_read_ns + (script->slow_is_sleep ? 0 : slow_ns) + 1;
    double asleep_ns = calls * script->asleep_ns + is_first * script->first_ns +
                       (script->slow_is_sleep ? slow_ns : 0);

    double joined_ns = calls * script->joined_ns * (fake->is_spread ? 1 : 2);
    asleep_ns += joined_ns + (calls > 0) * script->waking_ns;
    cpu_ns += calls * script->threaded_ns * fake->had_thread;
    hand_over(fake, joined_ns + calls * script->handed_ns);
    machine->beside_busy_thread += busy_threads > fake->has_busy_thread;

    double inside_ns = cpu_ns + asleep_ns;
    double call_ns = cpu_ns / fmax(calls, 1);
    cpu_ns += calls * script->before_ns;
    asleep_ns += calls * script->before_asleep_ns;

    double returned_ns = cpu_ns + asleep_ns;
    cpu_ns += calls * script->event_loop_ns;

    double slice_ns = machine->competitor_slice_ns;
    since_competitor_ns += cpu_ns;
    double turns = slice_ns ? floor(since_competitor_ns / slice_ns) : 0;
    since_competitor_ns -= turns * slice_ns;
    double wall_ns = cpu_ns + asleep_ns + turns * slice_ns;
    inside_ns += slice_ns * turns_inside(turns, since_competitor_ns, call_ns, script->before_ns);

    double seen_cpu_ns = cpu_ns;
    if (machine->ticking_cpu_clock)
        seen_cpu_ns = 1e7 * (floor((fake->schedule.ran_ns + cpu_ns) / 1e7) -
                             floor(fake->schedule.ran_ns / 1e7));
    fake->schedule.ran_ns += cpu_ns;
    fake->schedule.waited_ns += turns * slice_ns;
    fake->schedule.slices += 1 + turns + (asleep_ns > 0);
    machine->now_ns += wall_ns;
    machine->calls_made += calls;
    bool spins = !script->spinning_batches || fake->batches++ < script->spinning_batches;
    if (calls > 0 && spins && fake->rests_at_ns < machine->now_ns + script->spinning_ns)
        hand_over(fake, script->spinning_ns);
    fake->dead |= script->dies_in_worker == fake->number;
    if (has_before(script))
        reply(fake, g_strdup_printf("inside\t%.0f", inside_ns));
    if (script->event_loop_ns > 0)
        reply(fake, g_strdup_printf("returned\t%.0f", returned_ns));
    reply(fake, g_strdup_printf("ok\t%.0f\t%.0f", wall_ns, seen_cpu_ns));
}

static void take_command(struct channel *channel, const struct line *line)
{
    struct fake *fake = (struct fake *)channel;
    g_autofree char *text = g_strdup(line->text);
    size_t count = 0;
    char **fields = line_split(text, &count);
    size_t slot = strtoul(fields[1], NULL, 10);
    if (strcmp(fields[0], "load") == 0) {
        fake->scripts[slot] = script_named(fields[count - 1]);
        bool wants_port = fake->scripts[slot]->takes_port;
        reply(fake, g_strdup(wants_port && port_is_taken ? "error\tin use" : "ok"));
        fake->has_port |= wants_port && !port_is_taken;
        port_is_taken |= wants_port;
        hand_over(fake, 1e3 * fake->scripts[slot]->had_thread);
        fake->has_busy_thread = fake->scripts[slot]->has_busy_thread;
        busy_threads += fake->has_busy_thread;
        hand_over(fake, 1e13 * fake->has_busy_thread);
    } else if (strcmp(fields[0], "time") == 0) {
        run_batch(fake, slot, strtod(fields[2], NULL));
    } else if (strcmp(fields[0], "compiled") == 0) {
        reply(fake, g_strdup_printf("ok\t%.0f", fake->compiled_ns));
    } else {
        machine->heaps_touched += strcmp(fields[0], "touch") == 0;
        reply(fake, g_strdup("skip\tunknown command"));
    }
    free(fields);
}

static char *give_reply(struct channel *channel, GError **error)
{
    struct fake *fake = (struct fake *)channel;
    g_free(fake->taken);
    fake->taken = g_queue_pop_head(&fake->replies);
    unanswered -= fake->taken && fake->replies.length == 0;
    if (!fake->taken)
        fail(error, EXIT_FAULT, "the worker died");
    return fake->taken;
}

static bool look(struct channel *channel, double *now_ns, struct schedule *schedule)
{
    *now_ns = machine->now_ns;
    *schedule = ((struct fake *)channel)->schedule;
    return !machine->no_schedule;
}

static double resident_bytes(struct channel *channel)
{
    return ((struct fake *)channel)->resident_bytes;
}

static unsigned spread(struct channel *channel, bool to_all)
{
    ((struct fake *)channel)->is_spread = to_all;
    return to_all ? FAKE_CPUS : 1;
}

static bool read_helpers(struct channel *channel, struct helpers_account *account)
{
    const struct fake *fake = (struct fake *)channel;
    double ran_ns = round(fake->helped_ns - fmax(fake->rests_at_ns - machine->now_ns, 0));
    *account = (struct helpers_account){ran_ns, ran_ns, 0};
    return !machine->no_schedule;
}

static enum helpers_state helpers_state(struct channel *channel)
{
    return ((struct fake *)channel)->rests_at_ns > machine->now_ns ? HELPERS_RUNNING
                                                                   : HELPERS_ASLEEP;
}

static void nap(double ns)
{
    machine->now_ns += ns;
}

static const struct helpers_access helpers = {read_helpers, helpers_state, nap};

static void close_fake(struct channel *channel)
{
    busy_threads -= ((struct fake *)channel)->has_busy_thread;
    alive--;
    port_is_taken &= !((struct fake *)channel)->has_port;
    g_queue_clear_full(&((struct fake *)channel)->replies, g_free);
    g_free(((struct fake *)channel)->taken);
    g_free(channel);
}

static struct channel *open_fake(const struct launch *launch, GError **error)
{
    (void)launch, (void)error;
    struct fake *fake = g_new(struct fake, 1);
    *fake = (struct fake){.channel = {.send = take_command,
                                      .receive = give_reply,
                                      .look = look,
                                      .close = close_fake,
                                      .resident_bytes = resident_bytes,
                                      .spread = spread,
                                      .helpers = &helpers},
                          .number = ++machine->workers,
                          .slowness = 1 + machine->luck * g_rand_double(chance)};
    alive++;
    machine->most_alive = MAX(machine->most_alive, alive);
    if (machine->speeds && *machine->speeds)
        fake->slowness = *machine->speeds++;
    return &fake->channel;
}

static double yardstick(void)
{
    return 1.5;
}

struct report *fake_measure(struct fake_machine *fake_machine, const struct script *scripts)
{
    const struct program program = {.is_native = !fake_machine->is_guest,
                                    .warmup_calls = fake_machine->warmup_calls,
                                    .runtime_code.collector = true};
    g_autoptr(GRand) seeded = g_rand_new_with_seed(fake_machine->seed);
    chance = seeded;
    machine = fake_machine;
    all_scripts = scripts;
    since_competitor_ns = unanswered = 0;
    g_autoptr(GPtrArray) probes = g_ptr_array_new_with_free_func(probe_free);
    for (; scripts->id; scripts++) {
        struct probe *probe = probe_new(scripts->id, "call()");
        probe->program = &program;
        probe->handle = g_strsplit(scripts->id, " ", 1);
        probe->reference = g_strdup(scripts->reference);
        probe->users = scripts->users;
        probe->topic = scripts->topic ? topic_named(scripts->topic) : NULL;
        probe->before = has_before(scripts) ? g_strdup("prepare()") : NULL;
        g_ptr_array_add(probes, probe);
    }
    g_autoptr(GArray) no_cpus = g_array_new(FALSE, FALSE, sizeof(int));
    const struct channel_kind channel = {
        .open = open_fake, .shares_machine = true, .yardstick = yardstick};
    struct plan plan = {.channel = &channel,
                        .cpus = no_cpus,
                        .rounds = machine->rounds ? machine->rounds : 7,
                        .has_rounds = !machine->may_add_rounds,
                        .calls = (uint64_t)machine->calls,
                        .no_count = true};
    struct report *report = report_new();
    measure_all(&plan, probes, report);
    return report;
}
