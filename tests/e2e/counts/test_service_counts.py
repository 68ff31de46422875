"""The built-in probes of threads, sockets, files and processes, held against strace."""

import os

import pytest
from harness import PYTHON, rows
from oracle import HEAP, strace_per_call, strace_totals
from topics import SERVICE_TOPICS, service_probes, topic_of

NATIVE = "c", "rust", "musl"
GUESTS = "cpp", "go", "python", "node", "java", "ruby", "php"
NOT_OFFERED = {
    "rust": {"signal"},
    "cpp": {"socket", "connect"},
    "php": {"thread", "lock", "handoff", "yield"},
}
ONLY_IN_C = {"uring", "fork"}
TOO_NEW = {"thread/java/virtual", "handoff/java/virtual", "lock/node"}

# Whether a thread has to sleep or be woken depends on which of two gets there first.
WAITING = {"futex", "sched_yield"}
INTERRUPTING = {"tgkill", "rt_sigprocmask", "rt_sigreturn"}
# What else a runtime does by the clock, as its heap grows, or as a race turns out.
RACES = {
    "go": HEAP | {"nanosleep", "epoll_pwait", "getpid", "tgkill", "rt_sigreturn"},
    "python": HEAP | {"mremap"},
    "node": HEAP | {"epoll_pwait"},
    "java": HEAP | {"clock_nanosleep", "getrusage", "sysinfo", "gettid"},
    "ruby": HEAP | {"ppoll", "getpid", "epoll_wait"},
}
RACES_OF_PROBE = {
    # An event loop is woken through a descriptor, unless it is awake.
    "handoff/node": {"read", "write"},
    "handoff/ruby": {"read", "write"},
    "thread/ruby": {"read", "write"},
    # Its allocator keeps a block only after it has mapped and unmapped some dozens.
    "readdir/musl": HEAP,
    # The signal may break in on the sleep of the runtime's monitor.
    "signal/go": {"restart_syscall"},
    # A read comes before or after its byte.
    "socket/go/goroutine": {"read"},
    # SIGCHLD comes before or after the child's pipes end, and on any thread.
    "spawn/node": {"read", "write", "rt_sigreturn", "epoll_ctl"},
    "spawn/node/async": {"read", "write", "rt_sigreturn"},
    "spawn/ruby": {"read", "write", "wait4", "timer_settime"} | INTERRUPTING,
    # A child closes all that it inherits, with the last child's pipes if those are still open.
    "spawn/java": {"close"},
    # The runtime's own thread starts the one for the handler, so this is background.
    # Where a thread ends in a pause, only a lower bound is known, which lacks `exit`.
    "signal/java": {"clone3", "rt_sigprocmask", "exit"},
}
# A runtime that starts has races of its own. These show that each call was counted whole.
OF_A_START = {"execve", "exit_group", "arch_prctl", "pipe2", "epoll_create1"}


def starts_a_runtime(id):
    return topic_of(id) == "startup" or id == "thread/node"


def disagreements(row, seen):
    counts = row["syscalls"]["total"] or row["syscalls"]["total_at_least"]
    ours, runtime = counts["by_name"], row["id"].split("/")[1]
    names = ours.keys() | seen.keys()
    if starts_a_runtime(row["id"]) and runtime in (*RACES, "php"):
        names &= OF_A_START
    names -= RACES.get(runtime, set()) | RACES_OF_PROBE.get(row["id"], set())
    if topic_of(row["id"]) in ("thread", "handoff") or runtime in RACES:
        names -= WAITING
    # A runtime does some things once, in whichever batch it sees fit, and a last thread ends late.
    room = 0.4 if runtime in RACES else 0.1
    pairs = {name: (ours.get(name, 0), seen.get(name, 0)) for name in names}
    return {name: (a, b) for name, (a, b) in pairs.items() if abs(a - b) > room}


def assert_totals_agree(runtime, *options, absent=frozenset()):
    results = rows(*service_probes(runtime), "--no-time", *options)
    for id in absent & results.keys():
        assert "or later" in results.pop(id)["reason"]
    for id in [id for id in results if topic_of(id) == "uring"]:
        del results[id]
    assert {id: row["reason"] for id, row in results.items() if row["reason"]} == {}
    starts = list(filter(starts_a_runtime, results))
    seen = strace_totals([*(results.keys() - starts), *options], calls=20)
    seen |= strace_totals([*starts, *options], calls=1)
    found = {id: disagreements(row, seen[id]) for id, row in results.items()}
    found = {id: names for id, names in found.items() if names}
    assert not found, str(found)


def test_every_language_has_the_topics_that_its_library_has():
    plain = {id for id in service_probes() if id.count("/") == 1}
    for runtime in "rust", *GUESTS:
        topics = {topic_of(id) for id in plain if id.endswith(f"/{runtime}")}
        assert topics == SERVICE_TOPICS - ONLY_IN_C - NOT_OFFERED.get(runtime, set())
    assert {f"{topic}/c" for topic in SERVICE_TOPICS} <= plain


def test_probes_in_c_make_the_calls_that_they_name():
    pair = {"read": 2, "write": 2}
    defined = {
        "lock/c": {},
        "yield/c": {"sched_yield": 1},
        "handoff/c/pipe": pair,
        "socket/c": pair,
        "socket/c/thread": pair,
        "connect/c": {"socket": 1, "connect": 1, "accept": 1, "close": 2},
        "readfile/c/posix": {"openat": 1, "read": 2, "close": 1},
    }
    results = rows(*defined, "--no-time")
    totals = {id: row["syscalls"]["total"]["by_name"] for id, row in results.items()}
    assert totals == defined


@pytest.mark.parametrize("probe, rate", [("uring/c", 1), ("uring/c/32", 1 / 32)])
def test_io_uring_is_entered_once_for_each_batch(probe, rate):
    row = rows(probe, "--no-time")[probe]
    if row["status"] == "skipped":
        assert "io_uring_setup" in row["reason"]
        return
    seen = strace_per_call(probe, calls=64)
    assert row["syscalls"]["by_name"] == seen == {"io_uring_enter": rate}


@pytest.mark.slow
@pytest.mark.parametrize("runtime", NATIVE + GUESTS)
def test_totals_equal_straces(runtime):
    assert_totals_agree(runtime, *PYTHON, absent=TOO_NEW)


@pytest.mark.slow
@pytest.mark.parametrize("runtime", GUESTS[1:])
def test_totals_of_the_newest_runtimes_equal_straces(runtime):
    newest = os.environ[f"CALLCOST_TEST_NEWEST_{runtime.upper()}"]
    assert_totals_agree(runtime, "--runtime", f"{runtime}={newest}")
