"""strace as the independent count: (count at 2N calls - count at N) / N, by name."""

import collections
import pathlib
import re
import tempfile

import pytest
from harness import report

# These have no rate: one's buffer keeps growing, and the other refreshes by the clock.
MOVING = {"random/java", "cpus/java"}


def _batches(trace, calls):
    """By slot, the system calls from its first `time` command to the reply."""
    trace = re.sub(r"(?m)^[\d.]+ ", "", trace)
    batch = rf'^read\(\d+, "time\\t(\d+)\\t{calls}\\n(.*?)^write\(\d+, "ok\\t'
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
    return {name: extra / calls for name, extra in (twice - once).items()}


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


def _rates(arguments, calls, **options):
    once, twice = (_by_id(arguments, n, **options) for n in (calls, 2 * calls))
    rates = {probe: _per_call(once[probe], twice[probe], calls) for probe in once}
    return rates, once


def strace_rates(arguments, calls, **options):
    """By id, the rates of all that the calling thread does; and the counts at N."""
    # A few events of a timer double with the calls by chance. Those of a call do so again.
    earlier = set()
    for _ in range(3):
        rates, at_n = _rates(arguments, calls, **options)
        doubled = {
            (probe, name, events)
            for probe, batch in at_n.items()
            for name, events in batch.items()
            if 3 <= events < min(50, calls / 2)
            and round(rates[probe].get(name, 0) * calls) == events
        }
        if doubled <= earlier:
            break
        earlier = doubled
    return rates, at_n


def assert_agrees(row, rates, at_n, calls, rel):
    """Holds a row's own counts against all that strace saw on its thread.

    Whatever its name, a system call that the row leaves out must be far from coming in every
    call, and either be shown as the runtime's or not grow in step with the calls.
    """
    counts = row["syscalls"]
    for name, rate in counts["by_name"].items():
        assert rates.get(name) == pytest.approx(rate, rel=rel), (row["id"], name)
    for name in rates.keys() - counts["by_name"].keys():
        is_due = min(at_n[name], rates[name] * counts["calls"]) >= 3
        in_step = is_due and round(rates[name] * calls) == at_n[name]
        is_shown = name in counts.get("runtime_on_thread", {})
        assert rates[name] < 0.5 and (is_shown or not in_step), (row["id"], name)


def assert_whole_counts_agree(results, *options):
    """Of the built-in probes that enter the kernel in every call."""
    whole = [name for name, row in results.items() if row["path"] == "syscall"]
    assert len(whole) >= 5
    # strace also sees a runtime's start, which differs by dozens of system calls between
    # two runs. A wrong count disagrees with every trace. The JVM wakes its compiler for each
    # method at that one's 200th call, so N lies well beyond.
    pending = dict.fromkeys(whole)
    for _ in range(4):
        rates, at_n = strace_rates([*pending, *options], calls=1000)
        for name in list(pending):
            try:
                assert_agrees(results[name], rates[name], at_n[name], 1000, rel=0.02)
                del pending[name]
            except AssertionError as error:
                pending[name] = str(error), rates[name]
        if not pending:
            break
    assert pending == {}


def assert_rare_counts_agree(results, *options, calls):
    """Of those that enter it now and then, or never."""
    rare = [n for n, r in results.items() if r["path"] != "syscall" and n not in MOVING]
    rates, at_n = strace_rates([*rare, *options], calls=calls)
    for name in rare:
        assert_agrees(results[name], rates[name], at_n[name], calls, rel=0.13)
