"""The default report, its proof, and the options of `run`."""

import getpass
import json
import re
import socket
import statistics

import pytest
from harness import by_id, callcost, compile_c, report, rows, warning_codes

DEFAULT_PATHS = {
    "empty/c": "user",
    "empty/rust": "user",
    "empty/rust/ffi": "user",
    "pid/c": "syscall",
    "pid/c/raw": "syscall",
    "pid/rust": "syscall",
    "clock/c": "vdso",
    "clock/c/raw": "syscall",
    "clock/rust": "vdso",
}

FLIP = """
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
pid_t getpid(void) { static pid_t pid; return pid ? pid : (pid = syscall(SYS_getpid)); }
int clock_gettime(clockid_t id, struct timespec *now)
{ return syscall(SYS_clock_gettime, id, now); }
"""


@pytest.fixture(scope="module")
def default():
    return report("--label", "nightly", env={"SECRET_TOKEN": "hunter2"})


def test_the_default_report_has_nine_rows_with_their_paths(default):
    assert [(r["id"], r["path"]) for r in default["results"]] == [
        *DEFAULT_PATHS.items()
    ]
    assert (default["format"], default["version"]) == ("callcost", 1)
    assert default["label"] == "nightly"
    assert default["runtimes"]["rust"]["version"].startswith("rustc ")


def test_rusts_pid_is_an_uncached_system_call(default):
    row = by_id(default)["pid/rust"]
    counts = row["syscalls"]
    assert counts["by_name"] == counts["first_call"] == {"getpid": 1}
    assert counts["events"] == counts["calls"] > 0
    assert row["cache"] == {"cached": False, "tested": ["fork"], "stale_after": None}


def test_rusts_clock_stays_in_the_vdso(default):
    row = by_id(default)["clock/rust"]
    assert row["syscalls"]["per_call"] == 0 and row["syscalls"]["calls"] > 8192
    assert row["vdso"] == {"per_call": 1, "by_name": {"clock_gettime": 1}}
    assert row["cache"] is None


def test_summaries_follow_from_the_samples(default):
    results = by_id(default)
    for row in results.values():
        time, samples = row["time"], row["time"]["samples_ns"]
        assert len(samples) == 7
        assert (time["min_ns"], time["max_ns"]) == (min(samples), max(samples))
        assert time["median_ns"] == statistics.median(samples)
    pairs = zip(*(results[id]["time"]["samples_ns"] for id in ("pid/rust", "pid/c")))
    ratios = sorted(rust / c for rust, c in pairs)
    ratio = results["pid/rust"]["ratio"]
    assert ratio["to"] == "pid/c"
    assert [ratio["low"], ratio["median"], ratio["high"]] == pytest.approx(
        ratios[::3], rel=1e-3
    )


def test_a_report_names_no_host_user_or_secret(default):
    text = json.dumps(default)
    assert "hunter2" not in text and "SECRET_TOKEN" not in text
    assert f'"{socket.gethostname()}"' not in text
    assert f"/{getpass.getuser()}/" not in text


def test_a_ratio_needs_its_reference_and_an_interval_six_rounds():
    assert rows("pid/rust")["pid/rust"]["ratio"] is None
    ratio = rows("pid/rust", "pid/c", "--rounds", 5)["pid/rust"]["ratio"]
    assert ratio["median"] > 0 and ratio["low"] is None and ratio["high"] is None


def test_a_half_that_was_left_out_is_null_with_a_reason():
    uncounted = rows("pid/c", "--no-count")["pid/c"]
    assert (uncounted["syscalls"], uncounted["vdso"]) == (None, None)
    assert uncounted["path"] == "unknown" and uncounted["cache"]["cached"] is None
    assert "--no-count" in uncounted["unknown"]["syscalls"]
    untimed = rows("pid/c", "--no-time")["pid/c"]
    assert untimed["time"] is None and "--no-time" in untimed["unknown"]["time"]
    assert untimed["cache"]["tested"] == ["fork"]


def strace_total(folder, probe, name, calls, launcher=()):
    summary = folder / "summary"
    strace = ["strace", "-f", "-c", "-o", summary, *launcher]
    callcost(probe, "--no-count", "--rounds", 7, "--calls", calls, prefix=strace)
    line = re.search(rf"^(?:\s*\S+){{3}}\s+(\d+).* {name}$", summary.read_text(), re.M)
    return int(line[1])


@pytest.mark.parametrize(
    "probe, name, more",
    [("pid/rust", "getpid", 7000), ("clock/rust", "clock_gettime", 0)],
)
def test_an_outside_strace_can_be_checked_by_arithmetic(tmp_path, probe, name, more):
    once, twice = (strace_total(tmp_path, probe, name, n) for n in (1000, 2000))
    assert twice - once == more


def test_looking_for_stray_children_does_not_spoil_the_arithmetic(tmp_path):
    with_child, without = (
        strace_total(tmp_path, "pid/c", "getpid", 1000, ["sh", "-c", script, "sh"])
        for script in ('sleep 0.1 & exec "$@"', 'sleep 0.1 & wait; exec "$@"')
    )
    assert with_child == without


def test_verdicts_flip_under_a_preloaded_library(tmp_path):
    library = compile_c(FLIP, tmp_path / "flip.so")
    document = report("--env", f"LD_PRELOAD={library}")
    results = by_id(document)
    for id in ("pid/c", "pid/rust"):
        assert results[id]["path"] == "user"
        assert results[id]["syscalls"]["first_call"] == {"getpid": 1}
        assert results[id]["cache"] == {
            "cached": True,
            "tested": ["fork"],
            "stale_after": "fork",
        }
    for id in ("clock/c", "clock/rust"):
        assert results[id]["path"] == "syscall"
        assert results[id]["syscalls"]["by_name"] == {"clock_gettime": 1}
        assert results[id]["vdso"]["per_call"] == 0
    assert results["pid/c/raw"]["path"] == "syscall"
    warning = document["warnings"][warning_codes(document).index("clock-syscall")]
    assert document["machine"]["clocksource"] in warning["message"]


def test_the_runner_itself_may_be_under_that_library(tmp_path):
    library = compile_c(FLIP, tmp_path / "flip.so")
    results = rows(env={"LD_PRELOAD": str(library)})
    assert results["pid/rust"]["path"] == "user"
    assert results["clock/rust"]["path"] == "syscall"


@pytest.mark.parametrize(
    "probe, lie, wanted",
    [
        ("pid/rust", "int getpid(void) { return 1; }", "the worker's process id"),
        ("uid/c", "int getuid(void) { return 12345; }", "the user's id"),
        (
            "clock/c/boottime",
            "#include <sys/syscall.h>\nlong syscall(long, ...);"
            "int clock_gettime(int id, long *now) { now[0] = now[1] = 1;"
            "return id == 7 ? 0 : syscall(SYS_clock_gettime, id, now); }",
            "a clock that advances",
        ),
    ],
)
def test_a_wrong_answer_fails_the_row(tmp_path, probe, lie, wanted):
    library = compile_c(lie, tmp_path / "lie.so")
    row = rows(probe, "--env", f"LD_PRELOAD={library}", status=3)[probe]
    assert row["status"] == "failed" and wanted in row["reason"]
    assert row["time"] is None and row["syscalls"] is None


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["--rounds", "0"], "--rounds takes a whole number"),
        (["--rounds", "2.5"], "--rounds takes a whole number"),
        (["--calls", "-1"], "--calls takes a whole number"),
        (["--timeout", "nan"], "--timeout takes a number"),
        (["--timeout"], "--timeout needs a value"),
        (["--all=yes"], "--all takes no value"),
        (["--round", "3"], "has no option --round"),
        (["--copies", "2"], "run has no option --copies"),
        (["--no-count", "--no-time"], "nothing to measure"),
        (["--in-process", "--no-vdso"], "--in-process can't trace"),
        (["--env", "NAME"], "NAME=VALUE"),
        (["--cpu", "4000"], "4000"),
        (["scale", "--copies", "1,,2"], "--copies takes numbers"),
        (["scale", "--copies", "0"], "--copies takes numbers"),
    ],
)
def test_wrong_usage_is_refused_with_its_cause(arguments, cause):
    done = callcost(*arguments, status=2)
    assert cause in done.stderr and done.stdout == ""


def test_a_message_cannot_steer_a_terminal_or_a_ci_log():
    done = callcost("--rounds", "\x1b[2J\n::error::x ##[group]", status=2)
    assert not re.search(r"\x1b|^\s*::|##\[", done.stderr, re.M)


def test_every_command_has_help_with_examples_within_80_columns():
    overview = callcost("--help").stdout
    commands = re.findall(r"^  ([a-z]+) ", overview.split("Usage:")[0], re.M)
    assert len(commands) == 12
    for command in commands:
        text = callcost(command, "--help").stdout
        assert "callcost" in text.split("Examples:")[1]
        assert max(map(len, (text + overview).splitlines())) <= 80, command
    assert callcost("help", "ffi").stdout == callcost("ffi", "--help").stdout
    assert re.fullmatch(r"callcost \d+\.\d+\.\d+\n", callcost("--version").stdout)
