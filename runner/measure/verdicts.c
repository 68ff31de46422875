#include "measure/verdicts.h"

#include "base/clock.h"
#include "machine/privacy.h"
#include "measure/timing/timing.h"
#include "report/counts.h"
#include "report/id.h"

#include <math.h>
#include <string.h>

#define FOLDED_SHARE 0.6
#define LEAST_CPU_SHARE 0.85
#define SPEED_FACTOR 1.15
#define UNIXBENCH_BASELINE 15000.0

static enum path path_of(const struct result *result)
{
    if (!result->syscalls)
        return PATH_UNKNOWN;
    if (result->syscalls->per_call > 0)
        return result->syscalls->per_call >= 1 ? PATH_SYSCALL : PATH_AMORTIZED;
    if (!result->vdso)
        return PATH_UNKNOWN;
    return result->vdso->per_call > 0 ? PATH_VDSO : PATH_USER;
}

void verdict_from_counts(struct result *result)
{
    result->path = path_of(result);
    if (result->cache && result->syscalls)
        result->cache->cached =
            result->syscalls->per_call < 1 && !result->cache->own_number ? YES : NO;
    else if (result->cache && result->cache->own_number && result->cache->cached == YES)
        result->cache->cached = NO;
}

void verdict_on_sleep(struct result *result)
{
    if (result->time && result->syscalls && result->syscalls->per_call == 0 &&
        result->syscalls->runtime_on_thread.count == 0 &&
        result->time->blocked_ns > result->time->cpu_ns && isnan(result->time->returned_ns) &&
        !warnings_find(result->warnings, "few-calls"))
        warnings_add(
            result->warnings, "few-calls",
            "the call sometimes sleeps, but the calls that were watched made no system call",
            "look for a rare one with strace -f -c and --no-count --calls N");
}

void verdict_on_failures(struct result *result)
{
    const struct syscalls *syscalls = result->syscalls;
    if (!result->time || !syscalls || syscalls->per_call < 1 ||
        round(tally_total(&syscalls->errors) * syscalls->calls) < syscalls->events)
        return;
    g_autofree char *failures = counts_text(&syscalls->errors, syscalls->calls);
    g_autofree char *message = g_strdup_printf(
        "every system call of every call failed (%s), so the time is that of an error path",
        failures);
    warnings_add(result->warnings, "all-failed", message,
                 "if you didn't intend that, have each call undo what it does, or prepare its "
                 "input with --before");
}

void verdict_unsettled(struct result *result)
{
    if (result->before && *result->before)
        warnings_add(result->warnings, "unsettled",
                     "it had not been called often enough to be warm when timing began",
                     "read the time as an upper bound, or make `before` faster, since warm-up has "
                     "to wait for it");
    else
        warnings_add(
            result->warnings, "unsettled",
            "its time was still falling, or its code still being compiled, when timing began",
            "read the time as an upper bound, or have the setup make the call many times first");
}

void verdict_on_endless_work(struct result *result)
{
    if (!warnings_find(result->warnings, "left-work"))
        warnings_add(result->warnings, "left-work",
                     "what the calls left to other threads or children was still running seconds "
                     "later, and is not in the time",
                     "have the call wait for that work, or have the setup start it");
}

void verdict_timed_alone(struct result *result, const char *fault)
{
    g_autofree char *shown = privacy_hide_homes(fault);
    g_autofree char *message =
        g_strdup_printf("it failed while another call's setup was alive (%.*s) and not when timed "
                        "alone, so its ratio has the machine's drift in it",
                        (int)strcspn(shown, "\n"), shown);
    warnings_add(result->warnings, "timed-alone", message,
                 "if the setups want one port or lock, give each its own; otherwise the call "
                 "itself sometimes fails");
}

void verdict_on_folding(struct result *result, double real_call_ns)
{
    if (result->time && result->time->median_ns < FOLDED_SHARE * real_call_ns)
        warnings_add(result->warnings, "folded",
                     "cheaper than a real call can be: the compiler folded it away or inlined it",
                     "read the time as nearly free, and not as an exact figure");
}

static bool is_usual_clock(const struct result *result)
{
    struct id_parts id = id_split(result->id);
    return !*id.variant && (strcmp(id.topic, "clock") == 0 || strcmp(id.topic, "walltime") == 0);
}

void verdict_on_clock(struct report *report)
{
    for (guint i = 0; i < report->results->len && !report->settings.no_vdso; i++) {
        const struct result *result = report->results->pdata[i];
        if (result->path != PATH_SYSCALL || !is_usual_clock(result) || result->versus)
            continue;
        const char *source = json_string_value(json_object_get(report->machine, "clocksource"));
        json_t *boot_options = json_object_get(report->machine, "boot_options");
        bool vdso_off =
            g_strcmp0(json_string_value(json_object_get(boot_options, "vdso")), "0") == 0;
        g_autofree char *message = g_strdup_printf(
            "reading the clock entered the kernel (%s); the clocksource is %s%s", result->id,
            source ? source : "unknown", vdso_off ? ", and the kernel was booted with vdso=0" : "");
        warnings_add(
            report->warnings, "clock-syscall", message,
            vdso_off
                ? "boot without that option"
                : "use a clocksource that the vDSO can read, such as tsc, and check LD_PRELOAD");
        return;
    }
}

void verdict_on_interference(struct report *report, double own_ns, double lost_ns,
                             double throttled_ns)
{
    g_autofree char *message = NULL;
    if (throttled_ns > 0) {
        message = g_strdup_printf("the cgroup's CPU quota paused the run for %.0f ms",
                                  ceil(throttled_ns / 1e6));
        warnings_add(report->warnings, "throttled", message,
                     "raise or remove the CPU limit; the pauses are left out of the times");
        lost_ns -= throttled_ns;
    }
    if (lost_ns > CONTENTION_SHARE * own_ns) {
        g_free(message);
        message = g_strdup_printf("another task shared the CPU, and had it for %.0f%% of the time",
                                  100 * lost_ns / (lost_ns + own_ns));
        warnings_add(report->warnings, "contention", message,
                     "stop it, or choose another CPU with --cpu; its turns are left out of the "
                     "times, but not its effect on caches");
    }
}

void verdict_on_scale(struct scale_point *point, const char *id, double alone_per_second)
{
    point->speedup = point->per_second / alone_per_second;
    point->efficiency = point->speedup / point->copies;
    point->index = strcmp(id, "mix/c") == 0 ? point->per_second / UNIXBENCH_BASELINE * 10 : NAN;
}

void verdict_on_race(struct result *result, unsigned copies, double per_second, double cpu_share)
{
    const struct timing *time = result->time;
    double against_time = per_second * time->median_ns / NS_PER_SECOND;
    g_autofree char *message = NULL;
    if (cpu_share < LEAST_CPU_SHARE * time->cpu_ns / time->median_ns)
        message = g_strdup_printf("with %u at once, the copies had their CPUs for %.0f%% of the "
                                  "time: other tasks took turns, or they waited for each other",
                                  copies, 100 * cpu_share);
    else if (against_time > copies * SPEED_FACTOR ||
             (copies == 1 && against_time < 1 / SPEED_FACTOR))
        message = g_strdup_printf("with %u at once, each copy ran at %.0f%% of the speed that was "
                                  "timed just before, so the machine's own speed changed",
                                  copies, 100 * against_time / copies);
    if (message && !warnings_find(result->warnings, "disturbed"))
        warnings_add(result->warnings, "disturbed", message,
                     "don't trust the speed-up; stop other work and run it again");
}

void verdict_on_copies(struct report *report, unsigned copies, unsigned cpus)
{
    if (copies <= cpus || warnings_find(report->warnings, "oversubscribed"))
        return;
    g_autofree char *message = g_strdup_printf(
        "there are more copies (%u) than CPUs (%u), so they take turns", copies, cpus);
    warnings_add(report->warnings, "oversubscribed", message,
                 "use at most one copy for each CPU to see how the kernel scales");
}
