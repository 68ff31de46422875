#include "measure/channel/remote.h"

#include "base/clock.h"
#include "base/cpulist.h"
#include "machine/cpus.h"
#include "machine/machine.h"
#include "measure/channel/link.h"
#include "measure/channel/reply.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static struct {
    struct link *link;
    double timeout;
    char **facts; /* the reply to `describe`: names and values */
    struct whereabouts whereabouts;
    struct remote_worker worker;
    GHashTable *slots; /* from a loaded handle to its remote slot, as text */
} remote;

/* The fields after `ok`, which the caller frees; or NULL. `argument` may be NULL. */
static char **ask(const char *command, const char *argument, GError **error)
{
    struct line line = {0};
    line_add(&line, command);
    if (argument)
        line_add(&line, argument);
    g_autofree char *reply = link_ask(remote.link, line.text, remote.timeout, error);
    free(line.text);
    if (!reply)
        return NULL;
    size_t count = 0;
    char **fields = line_split(reply, &count);
    char **given = g_str_equal(fields[0], "ok") ? g_strdupv(fields + 1) : NULL;
    if (!given)
        fail(error, EXIT_USAGE, "%s", fields[count - 1]);
    free((void *)fields);
    return given;
}

static const char *fact(const char *name)
{
    for (char **pair = remote.facts; pair[0] && pair[1]; pair += 2)
        if (g_str_equal(pair[0], name))
            return pair[1];
    return NULL;
}

static double number_in(const char *text)
{
    return text && *text ? g_ascii_strtod(text, NULL) : NAN;
}

static char **list_library(const char *path, GError **error)
{
    return ask("list", path, error);
}

bool remote_connect(char **argv, double timeout, GError **error)
{
    remote.timeout = timeout;
    remote.link = link_open(argv, timeout, error);
    remote.facts = remote.link ? ask("describe", NULL, error) : NULL;
    char **probes = remote.facts ? ask("probes", NULL, error) : NULL;
    if (!probes)
        return false;
    remote.slots = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    remote.whereabouts = (struct whereabouts){number_in(fact("pid")),
                                              number_in(fact("thread")),
                                              number_in(fact("parent")),
                                              number_in(fact("uid")),
                                              number_in(fact("now")),
                                              fact("cwd"),
                                              fact("host")};
    remote.worker = (struct remote_worker){.probes = probes,
                                           .has_libffi = fact("libffi") != NULL,
                                           .rust_library = fact("rust"),
                                           .pointer_size = number_in(fact("pointer_size")),
                                           .list = list_library};
    for (size_t i = 0; i < IDENTITY_FACTS; i++)
        if (fact(identity_names[i]))
            g_strlcpy(remote.worker.identity.facts[i], fact(identity_names[i]),
                      sizeof *remote.worker.identity.facts);
    return true;
}

char *remote_disconnect(void)
{
    char *output = remote.link ? link_last_output(remote.link) : NULL;
    g_clear_pointer(&remote.link, link_close);
    g_clear_pointer(&remote.facts, g_strfreev);
    g_clear_pointer(&remote.worker.probes, g_strfreev);
    g_clear_pointer(&remote.slots, g_hash_table_unref);
    return output;
}

const struct remote_worker *remote_worker(void)
{
    return &remote.worker;
}

static char *read_file(const char *path)
{
    g_auto(GStrv) fields = ask("file", path, NULL);
    return fields ? g_strdup(fields[0]) : NULL;
}

static char **read_folder(const char *path)
{
    return ask("folder", path, NULL);
}

static GArray *allowed_cpus(void)
{
    GArray *cpus = cpulist_parse(fact("cpus"));
    return cpus ? cpus : cpulist_new();
}

static json_t *remote_machine(int cpu)
{
    g_autoptr(GArray) allowed = allowed_cpus();
    return machine_describe_remote(&remote.worker.identity, allowed, cpu,
                                   &(struct sysfile_source){read_file, read_folder});
}

static GArray *remote_usable_cpus(void)
{
    return fact("pins") ? allowed_cpus() : cpulist_new();
}

static unsigned remote_cpu_count(void)
{
    g_autoptr(GArray) allowed = allowed_cpus();
    double online = number_in(remote.worker.identity.facts[IDENTITY_CPUS_ONLINE]);
    return allowed->len ? allowed->len : (unsigned)fmin(fmax(online, 1), MOST_CPUS);
}

static double top_frequency(int cpu)
{
    g_autofree char *path = g_strdup_printf(SYS_CPU "/cpu%d/cpufreq/cpuinfo_max_freq", cpu);
    g_autofree char *text = read_file(path);
    return number_in(text);
}

static GArray *remote_choose_cpus(const char *request, GError **error)
{
    g_autoptr(GArray) usable = remote_usable_cpus();
    if (request && g_ascii_strcasecmp(request, "kinds") == 0) {
        fail(error, EXIT_USAGE,
             "--remote can't tell the remote CPUs' kinds apart; name them, as in --cpu 0,1");
        return NULL;
    }
    if (request)
        return cpus_parse(request, usable, error);
    GArray *chosen = cpulist_new();
    if (usable->len > 0) {
        /* The first gets more interrupts; but where CPUs differ, the fast ones are at one end. */
        int first = g_array_index(usable, int, 0);
        int last = g_array_index(usable, int, usable->len - 1);
        g_array_append_vals(chosen, top_frequency(first) > top_frequency(last) ? &first : &last, 1);
    }
    return chosen;
}

static double remote_ran_ns(void)
{
    g_auto(GStrv) fields = ask("ran", NULL, NULL);
    double ns = fields ? number_in(fields[0]) : NAN;
    return ns > 0 ? ns : NAN;
}

struct remote_channel {
    struct channel channel;
    double timeout;
    GHashTable *slots; /* from its own slots to the remote ones, as text */
    char *reply;       /* to the latest command; or NULL, with the cause in `error` */
    char *unread;      /* the rest of it */
    GError *error;
    /* The time that its batches took. By the runner's clock, the line's delay would pass for that
     * of other tasks on the remote CPU. */
    double now_ns;
};

static void exchange(struct remote_channel *self, const char *name, const char *slot,
                     const char *rest)
{
    g_autofree char *command = g_strjoin("\t", name, slot, rest, NULL);
    self->reply =
        link_ask(remote.link, command, self->timeout + self->channel.extra_seconds, &self->error);
}

static void load(struct remote_channel *self, const char *own_slot, const char *handle)
{
    char *slot = g_hash_table_lookup(remote.slots, handle);
    if (slot) {
        self->reply = g_strdup("ok");
    } else {
        g_autofree char *next = g_strdup_printf("%u", g_hash_table_size(remote.slots));
        exchange(self, "load", next, handle);
        if (g_strcmp0(self->reply, "ok") != 0)
            return;
        slot = g_steal_pointer(&next);
        g_hash_table_insert(remote.slots, g_strdup(handle), slot);
    }
    g_hash_table_insert(self->slots, g_strdup(own_slot), slot);
}

static double wall_ns_of(const char *reply)
{
    const char *last_line = reply ? strrchr(reply, '\n') : NULL;
    g_autofree char *copy = g_strdup(last_line ? last_line + 1 : reply ? reply : "");
    struct reply parsed = reply_parse(copy);
    double ns = NAN;
    return parsed.kind == REPLY_OK && reply_number(&parsed, 0, &ns) ? ns : NAN;
}

static void send_line(struct channel *channel, const struct line *line)
{
    struct remote_channel *self = (struct remote_channel *)channel;
    g_clear_pointer(&self->reply, g_free);
    g_clear_error(&self->error);
    g_autofree char *text = g_strndup(line->text, strcspn(line->text, "\n"));
    g_auto(GStrv) parts = g_strsplit(text, "\t", 3); /* the command, its slot, and the rest */
    if (g_str_equal(parts[0], "load"))
        load(self, parts[1], parts[2]);
    else
        exchange(self, parts[0], g_hash_table_lookup(self->slots, parts[1]), parts[2]);
    if (g_str_equal(parts[0], "time"))
        self->now_ns += fmax(wall_ns_of(self->reply), 0);
    self->unread = self->reply;
}

static char *receive_line(struct channel *channel, GError **error)
{
    struct remote_channel *self = (struct remote_channel *)channel;
    if (!self->unread)
        fail(error, EXIT_FAULT, "%s",
             self->error ? self->error->message : "the remote worker's reply was cut short");
    return strsep(&self->unread, "\n");
}

static bool look(struct channel *channel, double *now_ns, struct schedule *schedule)
{
    (void)schedule;
    *now_ns = ((struct remote_channel *)channel)->now_ns;
    return false;
}

static void close_channel(struct channel *channel)
{
    struct remote_channel *self = (struct remote_channel *)channel;
    g_hash_table_unref(self->slots);
    g_free(self->reply);
    g_clear_error(&self->error);
    g_free(self);
}

static struct channel *open_remote(const struct launch *launch, GError **error)
{
    if (launch->cpu != NO_CPU) {
        g_autofree char *cpu = g_strdup_printf("%d", launch->cpu);
        g_auto(GStrv) pinned = ask("pin", cpu, error);
        if (!pinned)
            return NULL;
    }
    struct remote_channel *self = g_new(struct remote_channel, 1);
    *self = (struct remote_channel){
        .channel = {.send = send_line,
                    .receive = receive_line,
                    .look = look,
                    .close = close_channel,
                    .ran_ns = remote_ran_ns,
                    .remote = &remote.whereabouts},
        .timeout = launch->timeout,
        .slots = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return &self->channel;
}

static double batch_ns(struct channel *channel, const char *command)
{
    send_line(channel, &(struct line){.text = (char *)command});
    return wall_ns_of(((struct remote_channel *)channel)->reply);
}

static double remote_yardstick(void)
{
    enum { CALLS = 100000, TRIES = 3 };
    struct channel *channel =
        open_remote(&(struct launch){.cpu = NO_CPU, .timeout = remote.timeout}, NULL);
    send_line(channel, &(struct line){.text = "load\t0\tbuiltin\tempty/c"});
    g_autofree char *command = g_strdup_printf("time\t0\t%d", CALLS);
    double least_ns = NAN;
    for (int i = 0; i < TRIES; i++)
        least_ns = fmin(least_ns, batch_ns(channel, command));
    double clock_ns = batch_ns(channel, "time\t0\t0");
    close_channel(channel);
    return clock_ns < least_ns / 4 ? (least_ns - clock_ns) / CALLS : NAN;
}

/* All of its channels lead to the same process, in which each probe is set up once. */
const struct channel_kind remote_channel = {
    .open = open_remote,
    .why_no_tracing = WHY_REMOTE_ONLY_TIMES,
    /* Its CPU dozes off while the line is busy, and a short batch would time its waking. */
    .least_batch_ns = NS_PER_MS,
    .yardstick = remote_yardstick,
    .describe_machine = remote_machine,
    .usable_cpus = remote_usable_cpus,
    .choose_cpus = remote_choose_cpus,
    .cpu_count = remote_cpu_count,
};
