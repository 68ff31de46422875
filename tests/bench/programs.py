"""The programs that are measured: callcost, its two peers, and a busy neighbour."""

import contextlib
import dataclasses
import json
import os
import pathlib
import re
import subprocess
import sys
import tempfile
import time

ROOT = pathlib.Path(__file__).resolve().parents[2]
BUILD = pathlib.Path(os.environ.get("CALLCOST_BUILD", ROOT / "build"))
CPU = max(os.sched_getaffinity(0))

sys.path.append(str(ROOT / "tests" / "e2e" / "helpers"))
import neighbours  # noqa: E402


@dataclasses.dataclass
class Run:
    seconds: float
    output: str
    status: int

    @property
    def json(self):
        return json.loads(self.output)

    @property
    def rows(self):
        return {row["id"]: row for row in self.json["results"]}

    def ns(self, probe):
        return self.rows[probe]["time"]["median_ns"]

    def warned(self, code):
        return any(warning["code"] == code for warning in self.json["warnings"])


def run(*command, check=True):
    started = time.perf_counter()
    done = subprocess.run([*map(str, command)], capture_output=True, text=True)
    seconds = time.perf_counter() - started
    if check and done.returncode:
        raise SystemExit(f"{command} failed:\n{done.stderr}{done.stdout[-2000:]}")
    return Run(seconds, done.stdout, done.returncode)


def callcost(*arguments, **options):
    return run(BUILD / "callcost", *arguments, "--format", "json", **options)


def seconds_and_mib(*arguments):
    """callcost's wall time, and the peak memory of its largest process."""
    with tempfile.NamedTemporaryFile("r") as peak:
        timer = "time", "-f", "%M", "-o", peak.name
        seconds = run(*timer, BUILD / "callcost", *arguments).seconds
        return seconds, int(peak.read()) / 1024


def perf():
    """Its wall time, and its nanoseconds for one getppid."""
    done = run("taskset", "-c", CPU, "perf", "bench", "syscall", "basic")
    return done.seconds, 1000 * float(re.search(r"([\d.]+) usecs/op", done.output)[1])


def google_benchmark():
    """Likewise."""
    program, source = BUILD / "bench-getppid", ROOT / "tests/bench/getppid.cc"
    if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
        run("g++", "-O2", source, "-o", program, "-lbenchmark", "-pthread")
    done = run("taskset", "-c", CPU, program, "--benchmark_format=json")
    return done.seconds, done.json["benchmarks"][0]["real_time"]


def neighbour(busy=True):
    """A process that spins on the measuring CPU."""
    return neighbours.busy([CPU] if busy else [])


def three_neighbours(busy):
    return neighbours.three_busy() if busy else contextlib.nullcontext()


def library_of(count, folder):
    """A probe library with so many probes."""
    rows = "".join(f'{{"t{n}/lib", "getppid()", run}},' for n in range(count))
    source, library = folder / f"{count}.c", folder / f"{count}.so"
    source.write_text(
        "#include <callcost/probe.h>\n#include <unistd.h>\n"
        "static uint64_t run(void *s, uint64_t n) { while (n--) getppid(); return 0; }"
        f"static const struct callcost_probe probes[] = {{{rows}}};"
        "static const struct callcost_table table = CALLCOST_TABLE(probes, 0);"
        "const struct callcost_table *callcost_probes(void) { return &table; }"
    )
    run("cc", "-O2", "-shared", "-fPIC", f"-I{ROOT}/c/include", source, "-o", library)
    return library
