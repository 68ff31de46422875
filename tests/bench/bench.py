"""Speed and accuracy, as ratios within one run. Nothing else should run meanwhile.

Usage: ./dev bench [PART...]. Exits with 1 when a target is missed.

The parts, which together take over two hours:
  peers           wall time, agreement with the peers, and the peak memory of the
                  largest process
  handoff         `handoff/c/pipe` against `perf bench sched pipe -T`, on all CPUs and
                  on one
  busy            20 runs beside a process that spins on the same CPU, each against a
                  quiet one; a sleep's blocked time there
  repeat          100 default runs: how much the ratios vary, and whether their
                  intervals hold the median of all
  runtimes        wall time with the other runtimes, with a warm build cache
  steady          five or six library calls in each language, and threads, hand-overs,
                  sockets and asynchronous loggers, each between two runs of its
                  harness, 3 to 12 times: Google Benchmark, `go test -bench`, `timeit`
                  with the collector on, benchmark-ips, and plain loops (the second half
                  of 3 s for Java and Node)
  resolution      20 runs of `eval` in each language, with two equal calls and one with
                  10% more library calls (5% in C and Python)
  versus          what 30,000 files of dependencies add to a later run; 100 runs of
                  `eval` in C and in Python, each against a revision like the tree and
                  one with 5% less work
  comparisons     `compare` on 100 pairs of unchanged default runs
  gates           the verdict and path of eight gated calls in 100 runs each, three at a
                  time and half of them beside three busy processes; `compare` on 10
                  pairs of `--all --no-time`, quiet against busy
  trace           `trace --no-stacks` beside `strace -f -c`, and `trace` beside `-k`;
                  its memory and growth; 200 traced runs of a threaded, allocating
                  program in each runtime
  time            the six parts that follow
  trace_times, profile_times
                  each site's time against a program that times itself, in each language
  trace_speed     `trace` beside `strace -f -c`, the median of 5 runs: a loop, Python's
                  imports, and 10,000 system calls below 50 frames of Python, Ruby and
                  Node; Node's asynchronous work at 19 lines
  slowdowns       how much `profile` slows a loop, Python's imports and each server,
                  under one client that never pauses
  profile_memory  its peak memory in 60 s of a program that hardly repeats a stack or a
                  path
  servers         five servers that are joined 50 times under load, each with a slow
                  cause beside a frequent cheap one
  findings        for each kind of finding, the time that it promises beside what its
                  remedy saves without tracing
  commands        `check`, `check --versus` and `compare` on 100 runs of unchanged
                  commands, half of them busy: a job in each language, a threaded server
                  and a build; then ten planted changes in each language
  threads         what tracing a system call takes beside 1, 200 and 2,000 idle threads
  growth          5 and 50 probes, 7 and 70 rounds, 100 and 1,000 reports

Variables:
  CALLCOST_BENCH_RUNS
                  the number of runs, where a part repeats something long
  CALLCOST_BENCH_RUNTIMES=go,ruby
                  narrows `steady`, `resolution`, `commands` and the programs of `time`
  CALLCOST_BENCH_LOADS=quiet or busy
                  narrows the first three parts of `time`
  CALLCOST_BENCH_CALLS=parsing,thread
                  narrows `steady` to those kinds of call
"""

import pathlib
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from statistics import mean, median, stdev

from commands import commands
from figures import missed, runs_wanted, show
from findings import findings
from handoff import handoff
from programs import (
    CPU,
    callcost,
    google_benchmark,
    library_of,
    neighbour,
    perf,
    seconds_and_mib,
    three_neighbours,
)
from time_servers import servers
from time_sites import profile_times, trace_times
from time_slowdown import profile_memory, slowdowns
from times import resolution, steady
from tracing import trace, trace_speed
from versus import versus

KERNEL_AND_CLOCK = "pid/c", "pid/rust", "clock/c", "clock/c/raw", "clock/rust"
QUIET = {"syscalls == 0": "passed", "total == 0": "passed"}
SIDE_BY_SIDE = 3


def variation(values):
    """The coefficient of variation, in percent."""
    return 100 * stdev(values) / mean(values)


def peers(_):
    walls, agreements, theirs = [], [], []
    for _ in range(7):
        before = callcost("ppid/c", "--cpu", CPU).ns("ppid/c")
        perf_seconds, perf_ns = perf()
        after = callcost("ppid/c", "--cpu", CPU).ns("ppid/c")
        google_seconds, google_ns = google_benchmark()
        walls.append((median(callcost().seconds for _ in range(5)), perf_seconds))
        agreements.append(((before + after) / 2 / perf_ns, after / google_ns))
        theirs.append((google_seconds / perf_seconds, perf_ns, google_ns))
    ours, perfs = (median(column) for column in zip(*walls))
    note = f"{ours * 1000:.0f} ms against {perfs:.2f} s"
    show("default report's wall time / perf's", ours / perfs, 0.05, note=note)
    google, perf_ns, google_ns = zip(*theirs)
    show("Google Benchmark's wall time / perf's", median(google))
    to_perf, to_google = (median(column) for column in zip(*agreements))
    show(
        "ppid/c / perf's getppid", to_perf, 1.1, 0.9, f"perf: {median(perf_ns):.0f} ns"
    )
    show("ppid/c / Google Benchmark's", to_google)
    show("perf's time varies by, %", variation(perf_ns))
    show("Google Benchmark's time varies by, %", variation(google_ns))
    show("default report's peak memory, MiB", seconds_and_mib()[1], 16)


def busy(_):
    pairs = []
    for _ in range(20):
        quiet = callcost("--cpu", CPU)
        with neighbour():
            pairs.append((quiet, callcost("--cpu", CPU)))
    for probe in KERNEL_AND_CLOCK:
        ratio = median(beside.ns(probe) / quiet.ns(probe) for quiet, beside in pairs)
        show(f"{probe} beside a busy process / quiet", ratio, 1.03, 0.97)
    with neighbour():
        nap = callcost("eval", "c", "usleep(5000)", "--no-count", "--cpu", CPU)
    blocked = nap.rows["eval/c/1"]["time"]["blocked_ns"]
    show("a sleep's blocked time there / its length", blocked / 5e6, 1.1, 0.9)
    quiet, beside = (
        sum(run.warned("contention") for run in runs) for runs in zip(*pairs)
    )
    show("busy runs warned, of 20", beside, least=20)
    show("quiet runs warned, of 20", quiet, 1)
    for name, peer in (("perf", perf), ("Google Benchmark", google_benchmark)):
        alone = peer()[1]
        with neighbour():
            show(f"{name} beside a busy process / quiet", peer()[1] / alone)


def coverage(ratios):
    """The percentage of the intervals that cover the median of them all."""
    truth = median(ratio["median"] for ratio in ratios)
    return 100 * mean(ratio["low"] <= truth <= ratio["high"] for ratio in ratios)


def repeat(_):
    reports = [callcost() for _ in range(100)]
    runs = [report.rows for report in reports]
    speeds = [report.json["yardstick_ns"] for report in reports]
    calm = [run for run, speed in zip(runs, speeds) if speed < 1.15 * min(speeds)]
    for probe, most in (("pid/rust", 1), ("clock/rust", 2)):
        ratios = [rows[probe]["ratio"] for rows in runs]
        truth = median(ratio["median"] for ratio in ratios)
        spread = variation([ratio["median"] for ratio in ratios[:20]])
        note = f"the ratio is {truth:.3f}"
        show(f"{probe}'s ratio varies over 20 runs by, %", spread, most, note=note)
        show(f"{probe}'s intervals that cover it, of 100", coverage(ratios), least=90)
        among = coverage([rows[probe]["ratio"] for rows in calm])
        show(
            "the same where the CPU ran at full speed, %",
            among,
            note=f"{len(calm)} runs",
        )
    times = [rows["pid/c"]["time"]["median_ns"] for rows in runs[:20]]
    show("pid/c's time varies over 20 runs by, %", variation(times))


def beside_perf(*arguments):
    """A run's wall time over perf's, how many probes it measured, and both in words."""
    perf_seconds, _ = perf()
    run = callcost(*arguments)
    probes = sum(row["status"] == "ok" for row in run.rows.values())
    note = f"{probes} probes in {run.seconds:.2f} s, against {perf_seconds:.2f} s"
    return run.seconds / perf_seconds, probes, note


def runtimes(_):
    jobs = {
        "pid clock": (4, "pid", "clock"),
        "eval python": (0.5, "eval", "python", "os.getcwd()"),
        "eval c": (0.5, "eval", "c", "getppid()"),
        "eval java": (3, "eval", "java", "Instant.now().toString()"),
    }
    callcost("--all", "--no-count", "--rounds", 1, "--calls", 1)  # fills the cache
    for name, (most, *arguments) in jobs.items():
        callcost(*arguments)  # likewise
        ratio, _, note = beside_perf(*arguments)
        show(f"`{name}` wall time / perf's", ratio, most, note=note)
    ratio, probes, note = beside_perf("--all")
    show("probes of `--all`", probes, least=320)
    show("a probe of `--all`: wall time / perf's", ratio / probes, 1 / 15, note=note)
    show("`scale` wall time, s", callcost("scale").seconds, 3)


def comparisons(folder):
    old, new = folder / "old.json", folder / "new.json"
    alarms = changed = 0
    for attempt in range(100):
        callcost("--cpu", CPU, "-o", old)
        with neighbour(busy=attempt % 2):
            callcost("--cpu", CPU, "-o", new)
        comparison = callcost("compare", old, new, check=False)
        alarms += comparison.status != 0
        changed += '"slower"' in comparison.output or '"faster"' in comparison.output
    show("false alarms in 100 comparisons, half of them busy", alarms, 0)
    show("of those, with a time called slower or faster", changed, 0)


LOGGER = """logging.basicConfig(filename="/dev/null", level=logging.INFO)
log = logging.getLogger("app")"""
REFRESH = 'if time.monotonic() - t > 0.1: t = time.monotonic(); os.stat("/")'
# A runtime, a call, its setup, its rules and their outcomes.
GATES = {
    "allocating in Go": ("go", "b = make([]byte, 1<<16)", "var b []byte", QUIET),
    "allocating in Java": ("java", 'String.format("%d %s", 12345, "abc")', "", QUIET),
    "allocating in Node": (
        "node",
        "keep[n++ % 1000] = JSON.stringify({ n, list: new Array(100).fill(n) })",
        "let n = 0, keep = []",
        QUIET,
    ),
    "allocating in Ruby": ("ruby", '[Object.new, "x" * 2000]', "", QUIET),
    "allocating in Python": ("python", "[str(i) for i in range(50)]", "", QUIET),
    "a logger": (
        "python",
        'log.info("request %d", 7)',
        LOGGER,
        {
            "total.write == 1": "passed",
            "total == 2": "passed",
            "syscalls == 0": "failed",
        },
    ),
    "an awaited file read": (
        "node",
        'await fs.promises.readFile("/etc/passwd")',
        "",
        {
            "syscalls.openat == 0": "passed",
            "total.openat == 1": "passed",
            "total.close == 0": "failed",
        },
    ),
    "a timed refresh": ("python", REFRESH, "t = 0", {"syscalls == 0": "failed"}),
}


def verdicts(runs, runtime, call, setup, rules):
    """Each run's outcomes and path. Half of the runs are on a busy machine."""
    options = [word for rule in rules for word in ("--expect", rule)]
    arguments = "eval", runtime, call, "--setup", setup, "--no-time", *options
    for busy in False, True:
        # A watch pauses for much of its time, so several run side by side.
        with three_neighbours(busy), ThreadPoolExecutor(SIDE_BY_SIDE) as pool:
            jobs = [
                pool.submit(callcost, *arguments, check=False) for _ in range(runs // 2)
            ]
            for report in [job.result().json for job in jobs]:
                outcomes = [
                    finding["outcome"] for finding in report["check"]["findings"]
                ]
                yield tuple(outcomes), report["results"][-1]["path"]


def gates(folder):
    runs = runs_wanted(100)
    for name, (runtime, call, setup, rules) in GATES.items():
        seen = Counter(verdicts(runs, runtime, call, setup, rules))
        (outcomes, path), most = seen.most_common(1)[0]
        right = most if outcomes == tuple(rules.values()) else 0
        note = f"path {path}" if len(seen) == 1 else str(dict(seen))
        show(
            f"{name}: runs with the one right verdict, of {runs}",
            right,
            least=runs,
            note=note,
        )
    reports = [folder / f"{number}.json" for number in range(11)]
    for number, path in enumerate(reports):
        with three_neighbours(number % 2):
            callcost("--all", "--no-time", "-o", path)
    compared = [
        callcost("compare", *pair, check=False) for pair in zip(reports, reports[1:])
    ]
    alarms = {c["id"] for run in compared for c in run.json["changes"] if c["fails"]}
    show(
        "false alarms in 10 comparisons of `--all --no-time`, quiet against busy",
        sum(run.status != 0 for run in compared),
        0,
        note=" ".join(sorted(alarms)),
    )


def threads(_):
    setup = """void *idle(void *unused) { pause(); return unused; }
        void callcost_setup(void) { pthread_t t;
            for (int i = 0; i < %d; i++) pthread_create(&t, NULL, idle, NULL); }"""
    seconds = {}
    for count in 1, 200, 2000:
        options = "--setup", setup % count, "--no-time"
        one, four = (
            min(
                callcost("eval", "c", "getppid();" * n, *options).seconds
                for _ in range(3)
            )
            for n in (1, 4)
        )
        seconds[count] = four - one
    for count in 200, 2000:
        show(
            f"a traced system call beside {count} idle threads / beside one",
            seconds[count] / seconds[1],
            1.5,
        )


def growth(folder):
    text = callcost().output
    reports = [folder / f"host-{n}.json" for n in range(1000)]
    for path in reports:
        path.write_text(text)
    jobs = {
        "probes": [("--library", library_of(n, folder)) for n in (5, 50)],
        "rounds": [("--rounds", n) for n in (7, 70)],
        "reports": [("report", *reports[:n]) for n in (100, 1000)],
    }
    for name, sizes in jobs.items():
        small, large = (min(seconds_and_mib(*job) for _ in range(3)) for job in sizes)
        show(f"ten times the {name}: time", large[0] / small[0], 12)
        show(f"ten times the {name}: memory", large[1] / small[1], 12)
    show("merging 1,000 reports, s", large[0], 5)
    show("merging 1,000 reports, MiB", large[1], 256)


TIME = trace_times, trace_speed, profile_times, slowdowns, profile_memory, servers


def main(wanted):
    parts = (
        peers,
        handoff,
        busy,
        repeat,
        runtimes,
        steady,
        resolution,
        versus,
        comparisons,
        gates,
        trace,
        *TIME,
        findings,
        commands,
        threads,
        growth,
    )
    names = [part.__name__ for part in parts]
    if not set(wanted) <= {*names, "time"}:
        sys.exit(__doc__)
    if "time" in wanted:
        wanted = [*wanted, *(part.__name__ for part in TIME)]
    print("| measure | value | target | note |\n|---|--:|---|---|")
    for part in parts:
        if not wanted or part.__name__ in wanted:
            with tempfile.TemporaryDirectory() as folder:
                part(pathlib.Path(folder))
    sys.exit(f"missed: {'; '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main(sys.argv[1:])
