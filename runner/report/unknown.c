#include "report/unknown.h"

#include "base/tracee_memory.h"

#include <glib.h>

static const struct {
    const char *code, *words;
} whys[WHYS] = {
    [WHY_OTHER] = {"other", ""},
    [WHY_NO_TIME] = {"no-time", "not timed (--no-time)"},
    [WHY_NO_COUNT] = {"no-count", "not counted (--no-count)"},
    [WHY_NO_STACKS] = {"no-stacks", "left out (--no-stacks)"},
    [WHY_NO_ROUNDS] = {"no-rounds", "not timed (--rounds N runs it N more times)"},
    [WHY_ONLY_TIMED] = {"only-timed", "not counted"},
    [WHY_SAMPLED] = {"sampled", "sampled, not counted (callcost trace counts)"},
    [WHY_IN_PROCESS] = {"no-tracer", "--in-process does no tracing"},
    [WHY_REMOTE_ONLY_TIMES] = {"no-tracer",
                               "--remote does no tracing; the remote worker only times"},
    [WHY_TIME_NOT_NEEDED] = {"time-not-needed", "not timed (no rule needs it)"},
    [WHY_COUNT_NOT_NEEDED] = {"count-not-needed", "not counted (no rule needs it)"},
    [WHY_DETAIL_NOT_NEEDED] = {"detail-not-needed", "not measured (no rule needs it)"},
    [WHY_NO_TRACER] = {"no-tracer", ""},
    [WHY_WRAPPER] = {"wrapper", "nothing can be counted here: "},
    [WHY_NO_PROC] = {"no-proc", "/proc is absent, or is that of another pid namespace"},
    [WHY_UNREADABLE] = {"unreadable", UNREADABLE_REASON "; " UNREADABLE_REMEDY},
    [WHY_UNREADABLE_PROCESS] = {"unreadable-process", "a process could not be looked into"},
    [WHY_REMOTE] = {"remote", "--remote can't read the far system's accounts"},
    [WHY_NO_PMU] = {"no-pmu", "this machine offers no performance counters (PMU)"},
    [WHY_PMU_CLOSED] = {"pmu-closed", "the performance counters are closed to this user"},
    [WHY_PMU_BUSY] = {"pmu-busy", "the performance counters were in other use"},
    [WHY_NO_ACCOUNT] = {"no-account",
                        "the kernel's account of the thread can't be read from /proc"},
    [WHY_TOO_LITTLE_CPU_TIME] = {"too-little-cpu-time",
                                 "the kernel accounted too little CPU time to split it"},
    [WHY_MAYBE_RUNTIMES] =
        {"maybe-runtimes",
         "some system calls may be the runtime's own, which only their stacks can tell: "},
    [WHY_UNFINISHED] = {"unfinished", ""},
    [WHY_WITH_BEFORE] = {"with-before", "the call's share can't be told from that of `before`"},
    [WHY_SLEEP_WITH_BEFORE] = {"sleep-with-before",
                               "sleep in the call can't be told from sleep in `before`"},
    [WHY_LATER_WITH_BEFORE] =
        {"later-with-before", "some work comes later, on other threads or from the event loop, and "
                              "may be that of `before`; have both wait for what they start"},
    [WHY_NO_FORK] = {"no-fork", "the runtime can't fork"},
    [WHY_BAD_END] = {"bad-end", "the command did not run to a good end"},
    [WHY_FUNCTION] = {"function", "a function of a command is not timed"},
    [WHY_TRIAL_FAILED] = {"trial-failed", ""},
};

const char *why_code(enum why why)
{
    return whys[why].code;
}

const char *why_words(enum why why)
{
    return whys[why].words;
}

enum why why_untraced(const char *text)
{
    return g_str_has_prefix(text, "--in-process ") ? WHY_IN_PROCESS
           : g_str_has_prefix(text, "--remote ")   ? WHY_REMOTE_ONLY_TIMES
                                                   : WHY_NO_TRACER;
}

bool why_is_unasked(enum why why)
{
    return why >= WHY_NO_TIME && why <= WHY_DETAIL_NOT_NEEDED;
}

bool why_is_unneeded(enum why why)
{
    return why >= WHY_TIME_NOT_NEEDED && why <= WHY_DETAIL_NOT_NEEDED;
}
