"""A round trip between two threads, against perf's."""

import re
from statistics import median

from figures import runs_wanted, show
from programs import CPU, callcost, run

PLAIN, PINNED = "handoff/c/pipe", "handoff/c@one-cpu/pipe"


def perfs_ns(*prefix):
    done = run(*prefix, "perf", "bench", "sched", "pipe", "-T", "-l", 20000)
    return 1000 * float(re.search(r"([\d.]+) usecs/op", done.output)[1])


def handoff(_):
    prefixes = {PLAIN: (), PINNED: ("taskset", "-c", CPU)}
    pairs = {probe: [] for probe in prefixes}
    for _ in range(runs_wanted(15)):
        ours = callcost(PLAIN, "--versus", "one-cpu", "--no-count", "--cpu", CPU)
        for probe, prefix in prefixes.items():
            pairs[probe].append((ours.ns(probe), perfs_ns(*prefix)))
    for probe, where in (PLAIN, "all CPUs"), (PINNED, "one CPU"):
        ratio = median(ours / theirs for ours, theirs in pairs[probe])
        theirs = sorted(theirs / 1000 for _, theirs in pairs[probe])
        note = (
            f"perf: {median(theirs):.1f} µs, from {theirs[0]:.1f} to {theirs[-1]:.1f}"
        )
        show(f"{PLAIN} / perf's pipe, on {where}", ratio, 1.15, 0.85, note)
