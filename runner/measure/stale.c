/* Stale means: differs from a fresh process. Only what was made for the purpose is changed. */
#include "measure/stages.h"

#include "base/intern.h"
#include "base/scratch.h"
#include "machine/cpus.h"
#include "samples.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utime.h>

#define SYSTEM_ZONE "/etc/localtime"

/* The surroundings that a worker starts in. */
struct world {
    const char *folder;
    char *cwd;
    char *variable; /* NAME=VALUE */
    bool narrowed;
    int cpu;
    const struct fence *fence; /* the probe's own, or NULL */
    struct fence with_zone;    /* the same with another system zone, if it has `swaps` */
};

struct world_change {
    const char *name;
    /* Without a worker, sets the world up. With one, changes it. Returns NULL, or why it can't. */
    const char *(*apply)(struct world *world, const struct channel *running);
    /* Set when the trial says nothing unless a fresh process notices the change. */
    const char *if_unnoticed;
};

static const char *rename_directory(struct world *world, const struct channel *running)
{
    g_autofree char *before = world->cwd;
    world->cwd = g_build_filename(world->folder, running ? "after" : "before", NULL);
    g_free(world->variable);
    world->variable = g_strconcat("PWD=", world->cwd, NULL);
    int failed = running ? rename(before, world->cwd) : mkdir(world->cwd, 0700);
    return failed ? "a temporary folder could not be made or renamed" : NULL;
}

static const char *narrow_affinity(struct world *world, const struct channel *running)
{
    g_autoptr(GArray) allowed = cpus_allowed();
    if (allowed->len < 2)
        return "only one CPU is allowed, so the affinity mask can't be narrowed";
    world->narrowed = running != NULL;
    if (running && !(cpus_pin(running->pid, world->cpu) && cpus_pin(running->thread, world->cpu)))
        return "the affinity mask could not be narrowed";
    return NULL;
}

static const char *append_to_sample(struct world *world, const struct channel *running)
{
    if (!running)
        world->variable = g_strconcat(SAMPLES_VARIABLE "=", world->folder, NULL);
    g_autofree char *path = g_build_filename(world->folder, "page", NULL);
    FILE *file = fopen(path, "a");
    bool has_byte = file && fputc('x', file) != EOF;
    return file && fclose(file) == 0 && has_byte ? NULL : "a temporary file could not be written";
}

/* As a deployment does: the link `current` leads to a new release, and the old one stays. */
static const char *relink_samples(struct world *world, const struct channel *running)
{
    g_autofree char *release = g_build_filename(world->folder, running ? "new" : "old", NULL);
    g_autofree char *page = g_build_filename(release, "page", NULL);
    g_autofree char *link = g_build_filename(world->folder, "current", NULL);
    if (!running)
        world->variable = g_strconcat(SAMPLES_VARIABLE "=", link, NULL);
    bool is_linked = mkdir(release, 0700) == 0 && g_file_set_contents(page, "", 0, NULL) &&
                     (!running || unlink(link) == 0) && symlink(release, link) == 0;
    return is_linked ? NULL : "a temporary link could not be made";
}

/* A zone without transitions, some hours east of Greenwich, as RFC 8536 lays it out. */
static bool write_zone(const char *path, int hours, GFileSetContentsFlags how)
{
    struct {
        char magic[4], version, reserved[15];
        guint32 counts[6];
        guint32 offset;
        char is_daylight, name_index, name[4];
    } __attribute__((packed)) block = {
        .magic = {'T', 'Z', 'i', 'f'},
        .version = '2',
        .counts = {[4] = GUINT32_TO_BE(1), [5] = GUINT32_TO_BE(4)}, /* types, and name bytes */
        .offset = GUINT32_TO_BE((guint32)hours * 3600),
        .name = "CCT",
    };
    g_autoptr(GString) zone = g_string_new(NULL);
    for (int copy = 0; copy < 2; copy++) /* for readers of version 1, and of version 2 */
        g_string_append_len(zone, (const char *)&block, sizeof block);
    g_string_append_printf(zone, "\nCCT-%d\n", hours);
    return g_file_set_contents_full(path, zone->str, (gssize)zone->len, how, 0600, NULL);
}

static const char *replace_zone(struct world *world, const struct channel *running)
{
    g_autofree char *path = g_build_filename(world->folder, "zone", NULL);
    if (!running)
        world->variable = g_strconcat("TZ=", path, NULL);
    return write_zone(path, running ? 9 : 2, G_FILE_SET_CONTENTS_CONSISTENT)
               ? NULL
               : "a time zone file could not be written";
}

/* Only the workers see the change, in a mount namespace. A mounted file can't be replaced, so it is
 * written anew, and the first one is dated back since the C library tells them apart by the second.
 */
static const char *change_system_zone(struct world *world, const struct channel *running)
{
    g_autofree char *path = g_build_filename(world->folder, "zone", NULL);
    if (!write_zone(path, running ? 9 : 2, G_FILE_SET_CONTENTS_NONE))
        return "a time zone file could not be written";
    if (running)
        return NULL;
    g_autofree char *original = realpath(SYSTEM_ZONE, NULL);
    enum fence_kind kind = world->fence ? world->fence->kind : fence_best_kind(world->folder);
    if (!original || kind != FENCE_MOUNTS || utime(path, &(struct utimbuf){0}) != 0)
        return "without TZ it takes a mount namespace and " SYSTEM_ZONE " to change the time zone; "
               "set TZ to test the other case";
    static GArray no_views;
    static GPtrArray no_folders;
    world->with_zone = world->fence
                           ? *world->fence
                           : (struct fence){kind, NULL, &no_views, &no_folders, &no_folders, false};
    world->with_zone.swaps = world->fence ? g_array_copy(world->fence->swaps)
                                          : g_array_new(FALSE, FALSE, sizeof(struct folder_pair));
    g_array_append_vals(world->with_zone.swaps,
                        &(struct folder_pair){intern(original), intern(path)}, 1);
    return NULL;
}

static const struct world_change system_zone = {"timezone", change_system_zone,
                                                "it doesn't read " SYSTEM_ZONE};

static const struct world_change events[] = {
    {"rename", rename_directory, "its answer doesn't depend on the working directory's name"},
    {"affinity", narrow_affinity, NULL},
    {"timezone", replace_zone, "it doesn't read a time zone file that TZ names"},
    {"append", append_to_sample, "its answer doesn't depend on the file's size"},
    {"relink", relink_samples, "its answer doesn't depend on where a link leads"},
};

/* A worker for a stand-in of the job, since a call may depend on the surroundings it was given. */
struct witness {
    struct probe probe;
    struct job *job;
    struct worker *worker;
    char *answer;
};

static bool ask(struct witness *witness)
{
    g_free(witness->answer);
    witness->answer = witness->worker ? worker_answer(witness->worker, witness->job) : NULL;
    return witness->answer != NULL;
}

static bool start_witness(const struct run *run, const struct job *job, const struct world *world,
                          struct witness *witness)
{
    witness->probe = *job->probe;
    if (world->with_zone.swaps)
        witness->probe.condition.fence = &world->with_zone;
    witness->job =
        job_stand_in(&witness->probe, world->narrowed ? world->cpu : NO_CPU, run->plan->env);
    if (world->variable) {
        g_auto(GStrv) parts = g_strsplit(world->variable, "=", 2);
        witness->job->env = g_environ_setenv(witness->job->env, parts[0], parts[1], TRUE);
    }
    struct launch launch = {.cwd = world->cwd,
                            .cpu = witness->job->result->cpu,
                            .born_pinned = world->narrowed,
                            .timeout = run->plan->timeout};
    witness->worker = worker_open_loaded(run->plan->channel, launch, witness->job);
    return ask(witness);
}

static void end_witness(struct witness *witness)
{
    worker_close(witness->worker);
    g_clear_pointer(&witness->job, job_free);
    g_free(witness->answer);
}

static const char *silence_of(const struct witness *witness)
{
    return job_is_live(witness->job) ? "the probe has no answer" : witness->job->result->reason;
}

/* Records the outcome and returns NULL, or returns why there is none. */
static const char *hold_trial(const struct run *run, struct job *job,
                              const struct world_change *event, struct world *world,
                              struct witness *old, struct witness *fresh)
{
    const char *obstacle = event->apply(world, NULL);
    if (obstacle)
        return obstacle;
    if (!start_witness(run, job, world, old))
        return silence_of(old);
    g_autofree char *before = g_strdup(old->answer);
    obstacle = event->apply(world, old->worker->channel);
    if (obstacle)
        return obstacle;
    if (!start_witness(run, job, world, fresh))
        return silence_of(fresh);
    if (event->if_unnoticed && strcmp(before, fresh->answer) == 0)
        return event->if_unnoticed;

    /* An answer that is renewed every few milliseconds, as Java's CPU count is, isn't stale. */
    bool answers = ask(old);
    if (answers && strcmp(old->answer, fresh->answer) != 0) {
        g_usleep(40 * G_TIME_SPAN_MILLISECOND);
        answers = ask(old);
    }
    if (!answers)
        return silence_of(old);
    bool stale = strcmp(old->answer, fresh->answer) != 0;
    if (stale && strcmp(old->answer, before) != 0)
        return "its answer changes by itself";
    cache_record(job->result->cache, event->name, stale);
    return NULL;
}

/* glibc looks at the zone's file on every call only while TZ is unset. A call that doesn't ask the
 * kernel can't notice a change either way, so TZ serves for it, and needs no namespace. */
static bool may_watch_system_zone(const struct job *job)
{
    const struct syscalls *counted = job->result->syscalls;
    return !g_getenv("TZ") && !g_environ_getenv(job->env, "TZ") &&
           !(counted && counted->per_call < 1);
}

void test_staleness(struct run *run, struct job *job)
{
    const struct topic *topic = job->probe->topic;
    const struct world_change *event = NULL;
    for (size_t i = 0; topic && i < G_N_ELEMENTS(events); i++)
        if (g_strcmp0(events[i].name, topic->event) == 0)
            event = &events[i];
    if (!event || !job_is_live(job))
        return;

    if (event->apply == replace_zone && may_watch_system_zone(job))
        event = &system_zone;

    g_autoptr(GError) error = NULL;
    struct world world = {.folder = scratch_new(&error),
                          .cpu = job->result->cpu,
                          .fence = job->probe->condition.fence};
    struct witness old = {0};
    struct witness fresh = {0};
    const char *obstacle =
        world.folder ? hold_trial(run, job, event, &world, &old, &fresh) : error->message;
    if (obstacle)
        result_set_unknown(job->result, "stale", WHY_TRIAL_FAILED, obstacle);
    end_witness(&fresh);
    end_witness(&old);
    scratch_remove(world.folder);
    g_clear_pointer(&world.with_zone.swaps, g_array_unref);
    g_free(world.cwd);
    g_free(world.variable);
}
