"""Made-up reports, for testing the formats without measuring."""

import copy
import json

from harness import callcost

# Each format with the views that it shows.
FORMATS = {
    "table": "run check compare merge",
    "json": "run check compare merge",
    "markdown": "run check compare merge",
    "html": "run check compare merge",
    "svg": "run check merge",
    "csv": "run check compare merge",
    "junit": "run check compare merge",
    "benchstat": "run check merge",
    "gbench": "run check",
    "action-benchmark": "run check",
}
RUNTIMES = "c musl c32 rust go python node java ruby".split()
TOPICS = """empty pid ppid tid uid clock walltime cputime cwd cpus hostname random
localtime getenv write putc print file""".split()
UTF8 = {"LC_ALL": "C.UTF-8", "COLUMNS": ""}

RULES = """\
expect:
  empty/c: syscalls == 0
  pid/rust: [syscalls.getpid == 1, ratio <= 1.1]
  clock/rust: syscalls == 0
"""


def timing(ns):
    samples = [round(ns * f, 2) for f in (1, 0.99, 1.02, 1, 1.01, 0.995, 1)]
    extremes = {"min_ns": min(samples), "max_ns": max(samples)}
    return {"median_ns": ns, **extremes, "samples_ns": samples, "calls": 50000}


def ratio(to, median, width=0.01):
    low, high = (round(median * (1 + side * width), 4) for side in (-1, 1))
    return {"to": to, "median": median, "low": low, "high": high}


def counts(by_name, calls=32, **more):
    total = sum(by_name.values())
    first = {name: n for name, n in by_name.items() if n >= 1}
    return {
        "per_call": total,
        "by_name": by_name,
        "first_call": first,
        "calls": calls,
        "events": round(total * calls),
        "background": {},
        **more,
    }


def cache(cached, tested="fork", stale=False):
    stale_after = tested if stale else None
    return {"cached": cached, "tested": [tested], "stale_after": stale_after}


def warning(code, message, remedy="try again"):
    return {"code": code, "message": message, "remedy": remedy}


def row(id, call, ns, by_name=None, **more):
    total = sum((by_name or {}).values())
    path = "syscall" if total >= 1 else "amortized" if total else "user"
    return {
        "id": id,
        "call": call,
        "status": "ok",
        "cpu": 1,
        "time": timing(ns) if ns else None,
        "path": path,
        "syscalls": counts(by_name or {}),
        **more,
    }


def absent(id, call, status, reason):
    return row(id, call, 0, status=status, reason=reason, syscalls=None, path="unknown")


def made_up(results, label=None, cpus=(1,), warnings=(), **settings):
    return {
        "format": "callcost",
        "version": 1,
        "tool": "0.1.0",
        "started": "2026-01-01T10:00:00Z",
        "label": label,
        "settings": {"rounds": 7, "calls": None, "cpus": list(cpus), **settings},
        "machine": {
            "os": "Linux",
            "kernel": "6.1.0",
            "libc": "glibc 2.36",
            "cpu_model": "Example CPU",
            "hypervisor": "KVM",
            "clocksource": "tsc",
            "governor": None,
            "vulnerabilities": {"mds": "Not affected", "meltdown": "Mitigation: PTI"},
        },
        "runtimes": {"rust": {"version": "rustc 1.95.0"}},
        "results": results,
        "warnings": list(warnings),
    }


def default(label=None, slowdown=1):
    pid = {"by_name": {"getpid": 1}, "cache": cache(False)}
    vdso, raw = {"path": "vdso"}, {"by_name": {"clock_gettime": 1}}
    results = []
    for id, call, ns, more in [
        ("empty/c", "empty_function()", 1.6, {}),
        ("empty/rust", "empty_function()", 1.6, {}),
        ("empty/rust/ffi", "ffi_call(empty_function)", 22.4, {}),
        ("pid/c", "getpid()", 180, pid),
        ("pid/c/raw", "syscall(SYS_getpid)", 180.4, pid),
        ("pid/rust", "std::process::id()", 179.6, pid),
        ("clock/c", "clock_gettime(MONOTONIC)", 29, vdso),
        ("clock/c/raw", "syscall(SYS_clock_gettime)", 250.1, raw),
        ("clock/rust", "Instant::now()", 30.3, vdso),
    ]:
        results.append(row(id, call, round(ns * slowdown, 1), **copy.deepcopy(more)))
        if id.endswith("/c"):
            base_id, base_ns = id, ns
        else:
            results[-1]["ratio"] = ratio(base_id, round(ns / base_ns, 3))
    return made_up(results, label)


def worse(label="new"):
    """The default report on a kernel whose clock has left the vDSO."""
    report = default(label)
    report["machine"].update(kernel="6.12.0", clocksource="hpet")
    report["results"][-1] = row(
        "clock/rust", "Instant::now()", 1250, {"clock_gettime": 1}
    )
    return report


def blinded(report):
    """The report as a sandbox that refuses tracing would have made it."""
    for result in report["results"]:
        result.update(syscalls=None, path="unknown", unknown={"syscalls": "no ptrace"})
    return report


def eventful():
    """A row of every kind."""
    busy = {"read": 7, "statx": 4, "openat": 3, "lseek": 3, "close": 3}
    busy["sched_getaffinity"] = 1
    missing = counts({"openat": 3}, errors={"openat": {"ENOENT": 3}})
    once = counts({}, first_call={"getcwd": 1}, background={"futex": 0.25})
    blind = {"syscalls": None, "path": "unknown"}
    blind["unknown"] = {"syscalls": "ptrace was refused", "vdso": "ptrace was refused"}
    asleep = {**timing(100_060_000), "blocked_ns": 100_048_000, "cpu_ns": 12_000}
    rare = {"syscalls": counts({"getppid": 61 / 6144}, 6144), "path": "amortized"}
    rare["syscalls"]["background"] = {"write": 1}
    folded = [warning("folded", "the compiler folded it away", "read it as free")]
    own = {"cached": None, "tested": [], "stale_after": None, "own_number": True}
    stale = cache(True, "rename", True)
    results = [
        row("pid/java", "pid()", 0.2, cache=cache(True), warnings=folded),
        absent("pid/ruby", "Process.pid", "skipped", "no ruby: install the package"),
        row("tid/rust", "thread::current().id()", 5, cache=own),
        row("clock/go", "time.Since(start)", 35, **blind),
        row("clock/node", "performance.now()", 54, **blind),
        row("cwd/node", "process.cwd()", 38, syscalls=once, cache=stale),
        absent("cwd/ruby", "Dir.pwd", "skipped", "no ruby: install the package"),
        row("cpus/rust", "std::thread::available_parallelism()", 21000, busy),
        row("putc/c", "fputc('x', f)", 3.8, {"write": 1 / 4096}),
        row("eval/c/1", "open_config()", 2100, {"openat": 3}, syscalls=missing),
        row("eval/c/2", "if (++n % 100 == 0)\n    getppid();", 4.2, **rare),
        row("eval/c/3", "nap()", 1, {"nanosleep": 1}, time=asleep, returned="0"),
        absent("eval/c/4", "f(", "failed", "call:1:3: error: expected ')'\nf(\n  ^"),
    ]
    results[10]["ratio"] = ratio("eval/c/1", 0.002)
    figures = {
        "faults": 1 / 64,
        "switches": 0,
        "allocations": 3,
        "allocated_bytes": 1144,
    }
    calls = dict.fromkeys(figures, 8192)
    results[8]["detail"] = {"instructions": 21, **figures, "calls": calls}
    results[9]["detail"] = {"instructions": 640, "faults": 2, "switches": 1}
    results[9]["unknown"] = dict.fromkeys(
        ["allocations", "allocated_bytes"], "libown.so has an allocator of its own"
    )
    contention = warning("contention", "another task shared the CPU", "stop it")
    return made_up(results, "nightly", warnings=[contention], no_vdso=True)


def experiments():
    """Two CPUs, with --detail, --explain and scale."""
    detail = {"ticks": 470, "user_ns": 60, "sys_ns": 120, "instructions": 11}
    step = {"name": "openat", "paths": ["/etc/app.conf"], "result": "ENOENT"}
    explain = {"loop": "while (n--)\n    getpid();", "first_call": [step]}
    call = ("pid/c", "getpid()")
    slower = {**ratio("pid/c", 2.185), "to_cpu": 2}
    scale = [
        {"copies": 1, "per_second": 287203.8, "speedup": 1, "efficiency": 1},
        {"copies": 4, "per_second": 925148.8, "speedup": 3.22, "efficiency": 0.805},
    ]
    for point in scale:
        point["index"] = round(point["per_second"] / 1500, 1)
    results = [
        row(*call, 81, {"getpid": 1}, cpu=2, detail=detail, explain=explain),
        row(*call, 177, {"getpid": 1}, cpu=10, cpu_ratio=slower),
        row("mix/c", "the mix", 0, syscalls=None, path="unknown", cpu=2, scale=scale),
    ]
    return made_up(results, cpus=(2, 10))


def full():
    """Every topic in nine runtimes, with the widest verdicts."""
    kinds = [
        {"by_name": {"getpid": 1}},
        {"by_name": {"write": 1 / 4096}},
        {"path": "vdso"},
        {"cache": cache(True)},
        {"by_name": {"read": 21}},
        {"cache": cache(True, stale=True)},
        {},
    ]
    results = [
        row(f"{t}/{r}", f"{t}()", round(1.6 * 2.7 ** ((i + 2 * j) % 11), 1), **kind)
        for i, t in enumerate(TOPICS)
        for j, r in enumerate(RUNTIMES)
        for kind in [kinds[(i + j) % len(kinds)]]
    ]
    return made_up(results)


def fleet(count):
    reports = [default(f"host-{n}", 1 + n % 5 / 50) for n in range(count)]
    reports[1] = worse("host-1")
    return reports


def save(folder, *reports):
    """Writes the reports, and returns their names in the folder."""
    names = [f"{n}.json" for n in range(len(reports))]
    for name, report in zip(names, reports):
        (folder / name).write_text(json.dumps(report))
    return names


def show(folder, report, *options, env=None):
    arguments = ["report", *save(folder, report), *options]
    return callcost(*arguments, cwd=folder, env={**UTF8, **(env or {})}).stdout


def views(folder, old, new):
    """The arguments that make each view of two reports, saved in the folder."""
    before, after = save(folder, old, new)
    (folder / "callcost.yml").write_text(RULES)
    return {
        "run": ["report", after],
        "check": ["check", "--from", after],
        "compare": ["compare", before, after],
        "merge": ["report", before, after, before],
    }
