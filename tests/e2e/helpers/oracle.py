"""strace as the independent count: (count at 2N calls - count at N) / N, by name.

Each length is traced once. What a process does only once, such as loading a class, is in both
counts and cancels. The rest has to be the row's count, apart from what VARIES lists.
"""

import collections
import pathlib
import re
import tempfile

from harness import report

# These have no rate: one's buffer keeps growing, and the other refreshes by the clock.
MOVING = {"random/java", "cpus/java"}

# A heap grows and shrinks when its collector sees fit, not after so many calls.
HEAP = {"brk", "mmap", "munmap", "mprotect", "madvise"}
# To start a thread, which a runtime does when it wants one, signals are blocked and let in again.
NEW_THREAD = {"rt_sigprocmask"}
# What a runtime does on the calling thread, and not equally often in two processes.
VARIES = {
    # The scheduler preempts by the clock, with a signal, and then hands over by futex or yields.
    "go": HEAP | NEW_THREAD | {"rt_sigreturn", "futex", "sched_yield"},
    # The thread hands each method that gets hot to the compiler, and waits for it.
    # It asks for its own id when another thread stops it at a safepoint.
    "java": HEAP | {"futex", "gettid"},
    # A collection wakes other threads and the event loop, and takes the pid for its log.
    "node": HEAP | NEW_THREAD | {"futex", "eventfd", "getpid"},
    "ruby": HEAP,
}
# A runtime that makes a system call in every other call does so for the call.
MOST_VARIATION = 0.5


def _batches(trace, calls):
    """By slot, the system calls from its first `time` command to the reply."""
    trace = re.sub(r"(?m)^[\d.]+ ", "", trace)
    # Named apart, so that a call's own reads and writes stay exact.
    trace = re.sub(r'(?m)^(read|write)\(\d+, "\\\d(\\0){7}", \d+\)', "eventfd()", trace)
    # Node's worker reads its thread's clock so, and more often after a batch that was held up.
    trace = re.sub(r'(?m)^getrusage\(.*\npread64\(\d+, "\d+ \d+.*\n', "", trace)
    batch = (
        rf'^(?:read|recvfrom)\(\d+, "time\\t(\d+)\\t{calls}\\n(.*?)'
        r'^(?:write|sendto)\(\d+, "ok\\t'
    )
    by_slot = {}
    for slot, lines in re.findall(batch, trace, re.M | re.S):
        names = re.findall(r"^(\w+)\(", lines, re.M)
        by_slot.setdefault(int(slot), collections.Counter(names))
    return [by_slot[slot] for slot in sorted(by_slot)]


def _started(file):
    return float(file.read_bytes().split(b" ", 1)[0] or 0)


def _trace(arguments, calls, **options):
    """The ids of a command's probes, and their batches as the workers were started."""
    if list(arguments[:2]) == ["eval", "go"]:  # strace knows threads, not goroutines
        arguments = [*arguments, "--setup", "func init() { runtime.LockOSThread() }"]
    with tempfile.TemporaryDirectory() as folder:
        timing = ["--no-count", "--rounds", 1, "--calls", calls]
        strace = ["strace", "-ff", "-ttt", "-o", f"{folder}/trace"]
        results = report(*arguments, *timing, prefix=strace, **options)["results"]
        files = sorted(pathlib.Path(folder).iterdir(), key=_started)
        traces = [file.read_text(errors="replace") for file in files]
    batches = [batch for trace in traces for batch in _batches(trace, calls)]
    assert batches, "no thread read a time command"
    return [row["id"] for row in results], batches


def _per_call(once, twice, calls):
    extra = {name: twice[name] - once[name] for name in once | twice}
    return {name: events / calls for name, events in extra.items() if events}


def strace_per_call(*arguments, calls=1000, **options):
    """Every system call of a command that times one probe, or one and an empty call."""
    once, twice = (
        sum(_trace(arguments, n, **options)[1], collections.Counter())
        for n in (calls, 2 * calls)
    )
    return _per_call(once, twice, calls)


def _by_id(arguments, calls, **options):
    ids, batches = _trace(arguments, calls, **options)
    assert len(ids) == len(batches), ids
    return dict(zip(ids, batches))


def strace_rates(arguments, calls, **options):
    """By id, the rates of all that the calling thread does; and the counts at N."""
    once, twice = (_by_id(arguments, n, **options) for n in (calls, 2 * calls))
    rates = {probe: _per_call(once[probe], twice[probe], calls) for probe in once}
    return rates, once


def disagreements(row, rates, calls):
    """By name, the row's own count and strace's, where one can't be the other."""
    counts = row["syscalls"]["by_name"]
    varies = VARIES.get(re.split("[/@]", row["id"])[1], ())
    found = {}
    for name in counts.keys() | rates.keys():
        ours, theirs = counts.get(name, 0), rates.get(name, 0)
        if name in varies:
            room = MOST_VARIATION * min(ours or 1, 1)
        elif ours % 1:
            # Both watches end somewhere between two of the events.
            room = min(1 / calls + 1 / row["syscalls"]["calls"], ours)
        else:
            # Such a runtime also does things once, but in whichever batch it sees fit.
            room = 1.5 / calls if varies else 0
        if ours != theirs and abs(ours - theirs) >= room:
            found[name] = ours, theirs
    return found


def assert_agrees(row, rates, calls):
    found = disagreements(row, rates, calls)
    assert not found, (row["id"], found)


def _everyones_batches(arguments, calls):
    """By id, the system calls of all workers, with their threads and children, from a `time`
    command to the runner's next command."""
    with tempfile.TemporaryDirectory() as folder:
        timing = ["--no-count", "--rounds", 1, "--calls", calls]
        strace = ["strace", "-f", "-y", "-s", 20, "-o", f"{folder}/trace"]
        results = report(*arguments, *timing, prefix=strace)["results"]
        trace = pathlib.Path(folder, "trace").read_text(errors="replace")
    runner = trace.split(None, 1)[0]
    batches, loaded, current = [], {}, None
    for thread, name, rest in re.findall(r"(?m)^(\d+) +(\w+)\((.*)", trace):
        command = re.match(r'(\d+)<[^"]*>, "([a-z]+)\\t(\d+)(?:\\t(\d+)\\n)?', rest)
        if thread != runner:
            # The JVM looks up its limits whenever it considers another compiler thread.
            if current is not None and "/sys/fs/cgroup/" not in rest:
                current[name] += 1
        elif name == "kill":
            current = None
        elif name == "write" and command:
            pipe, word, slot, number = command.groups()
            if word == "load":
                batches.append(collections.Counter())
                loaded[pipe, slot] = len(batches) - 1
            is_batch = (word, number) == ("time", str(calls))
            current = batches[loaded.pop((pipe, slot))] if is_batch else None
    ids = [row["id"] for row in results]
    assert len(ids) == len(batches), ids
    return dict(zip(ids, batches))


def strace_totals(arguments, calls):
    """By id, the rates of all that a call does, on whichever thread or in whichever child."""
    once, twice = (_everyones_batches(arguments, n) for n in (calls, 2 * calls))
    return {probe: _per_call(once[probe], twice[probe], calls) for probe in once}


def _assert_all_agree(results, ids, options, calls):
    rates, _ = strace_rates([*ids, *options], calls)
    found = {name: disagreements(results[name], rates[name], calls) for name in ids}
    assert not any(found.values()), {name: d for name, d in found.items() if d}


def assert_whole_counts_agree(results, *options):
    """Of the built-in probes that enter the kernel in every call."""
    whole = [name for name, row in results.items() if row["path"] == "syscall"]
    assert len(whole) >= 5
    # The JVM compiles each method at that one's 200th call, so N lies well beyond.
    _assert_all_agree(results, whole, options, 1000)


def assert_rare_counts_agree(results, *options, calls):
    """Of those that enter it now and then, or never."""
    rare = [n for n, r in results.items() if r["path"] != "syscall" and n not in MOVING]
    _assert_all_agree(results, rare, options, calls)
