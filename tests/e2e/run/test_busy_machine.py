"""Counts are the same on a busy machine."""

import os

import pytest
from harness import callcost, report, rows
from neighbours import busy, three_busy


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments",
    [
        ["cpus/java"],
        ["eval", "go", "b = make([]byte, 65536)", "--setup", "var b []byte"],
    ],
    ids=["refreshed by time", "allocating"],
)
def test_a_busy_machine_makes_no_difference_to_compare(arguments, tmp_path):
    callcost(*arguments, "--no-time", "-o", tmp_path / "quiet.json")
    with three_busy():
        callcost(*arguments, "--no-time", "-o", tmp_path / "busy.json")
    for names in ("quiet.json", "busy.json"), ("busy.json", "quiet.json"):
        changes = report("compare", *names, cwd=tmp_path)["changes"]
        assert "path" not in [change["field"] for change in changes]


def test_a_starved_watch_is_as_long():
    cpu = max(os.sched_getaffinity(0))
    arguments = "putc/c", "--no-time", "--cpu", cpu
    with busy([cpu]):
        starved = rows(*arguments, prefix=["nice", "-n", 19])["putc/c"]["syscalls"]
    assert starved["by_name"] == {"write": 1 / 4096}
    assert starved["calls"] == rows(*arguments)["putc/c"]["syscalls"]["calls"]


@pytest.mark.slow
def test_a_starved_tracer_makes_no_worker_silent():
    cpu = max(os.sched_getaffinity(0))
    call = "eval", "go", "os.Getuid(); os.Getppid()", "--no-time", "--timeout", 1
    rows(*call)  # builds it
    with busy([cpu] * 8):
        starved = rows(*call, prefix=["taskset", "-c", cpu])["eval/go/1"]
    assert starved["syscalls"]["by_name"] == {"getuid": 1, "getppid": 1}
