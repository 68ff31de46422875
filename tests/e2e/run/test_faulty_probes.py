"""Calls that misbehave cost only their own row, and awkward ones are counted rightly."""

import pytest
from harness import FIXTURES, compile_c, marked_processes, rows, warning_codes
from oracle import strace_per_call


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    output = tmp_path_factory.mktemp("faulty_probes") / "faulty_probes.so"
    return "--library", compile_c((FIXTURES / "faulty_probes.c").read_text(), output)


@pytest.mark.parametrize("half", ["--no-count", "--no-time"])
def test_a_fault_fails_its_row_and_leaves_no_process(library, tmp_path, half):
    causes = {
        "crash": "killed by SIGSEGV",
        "quit": "exited with status 7: last words",
        "hang": "silent for 0.5 s",
        "stop": "silent for 0.5 s",
        "orphan": "killed by SIGABRT",
        "shout": "noise, without end",
        "closer": "closed descriptor 3 or 4",
        "mute": "closed descriptor 4",
        "garble": "made no sense",
    }
    env = {"CALLCOST_TEST_MARK": str(tmp_path)}
    arguments = *causes, "pid/rust", "fine", half, "--timeout", 0.5
    results = rows(*library, *arguments, env=env, status=3)
    for topic, cause in causes.items():
        row = results[f"{topic}/lib"]
        assert row["status"] == "failed" and cause in row["reason"]
        assert len(row["reason"]) < 2000
    assert results["pid/rust"]["status"] == results["fine/lib"]["status"] == "ok"
    assert marked_processes(tmp_path) == []


@pytest.mark.slow
def test_memory_is_bounded(library):
    row = rows(*library, "hoard", "--timeout", 120, status=3)["hoard/lib"]
    assert "more than 2 GiB of memory" in row["reason"]


@pytest.fixture(scope="module")
def counted(library):
    topics = "missing hidden rare growing child thread timer glance nap late filling"
    topics += " sampled ticking buffered"
    results = rows(*library, *topics.split(), "--no-time", "--explain")
    return {id.removesuffix("/lib"): row for id, row in results.items()}


@pytest.mark.slow
@pytest.mark.parametrize(
    "topic, calls",
    [("missing", 100), ("hidden", 1000), ("rare", 16384), ("buffered", 8192)],
)
def test_counts_equal_straces(library, counted, topic, calls):
    truth = strace_per_call(*library, topic, calls=calls)
    assert truth and counted[topic]["syscalls"]["by_name"] == pytest.approx(
        truth, rel=0.15
    )


@pytest.mark.slow
def test_failures_are_counted_with_their_errno_and_explained(counted):
    row = counted["missing"]
    assert row["syscalls"]["errors"] == {"openat": {"ENOENT": 2}}
    steps = row["explain"]["later_call"]
    assert [(step["name"], step["paths"]) for step in steps] == [
        ("openat", ["/nowhere/a"]),
        ("openat", ["/nowhere/b"]),
        ("getppid", []),
    ]
    assert steps[0]["result"] == "ENOENT" and int(steps[2]["result"]) > 0


@pytest.mark.slow
def test_a_rare_system_call_is_the_one_that_is_explained(counted):
    steps = counted["hidden"]["explain"]["later_call"]
    assert [step["name"] for step in steps] == ["getppid", "getpgrp"]


@pytest.mark.slow
def test_one_in_8192_is_found_exactly(counted):
    assert counted["rare"]["syscalls"]["by_name"] == {"getppid": 1 / 8192}
    assert counted["rare"]["path"] == "amortized"


@pytest.mark.slow
def test_the_count_is_of_the_steady_state(counted):
    assert counted["filling"]["syscalls"]["by_name"] == {}
    assert counted["filling"]["syscalls"]["first_call"] == {"getppid": 1}
    assert counted["late"]["syscalls"]["by_name"] == {"getppid": 1}
    assert "unsteady" in warning_codes(counted["late"])


@pytest.mark.slow
def test_a_rare_vdso_call_is_found(counted):
    assert counted["glance"]["path"] == "vdso"


@pytest.mark.slow
def test_a_call_too_slow_to_watch_for_long_says_so(counted):
    assert "few-calls" in warning_codes(counted["nap"])
    assert "few-calls" not in warning_codes(counted["rare"])


@pytest.mark.slow
def test_a_count_that_keeps_growing_is_unsteady(counted):
    assert "unsteady" in warning_codes(counted["growing"])
    assert "unsteady" not in warning_codes(counted["hidden"])


@pytest.mark.slow
def test_a_count_that_follows_the_clock_or_chance_says_so(counted):
    assert warning_codes(counted["ticking"]) == ["unsteady"]
    assert warning_codes(counted["sampled"]) == ["irregular"]
    assert counted["sampled"]["syscalls"]["per_call"] == pytest.approx(0.001, rel=0.3)
    assert warning_codes(counted["rare"]) == []


@pytest.mark.slow
@pytest.mark.parametrize("topic, theirs", [("child", "getuid"), ("thread", "getppid")])
def test_children_and_threads_are_shown_apart(counted, topic, theirs):
    counts = counted[topic]["syscalls"]
    assert counts["background"][theirs] == 1 and theirs not in counts["by_name"]
    assert counts["by_name"].get("clone", 0) + counts["by_name"].get("clone3", 0) == 1


@pytest.mark.slow
def test_a_timers_handler_is_not_charged(counted):
    counts = counted["timer"]["syscalls"]
    assert counts["by_name"] == {"getppid": 1}
    assert counts["background"]["rt_sigreturn"] > 0


def test_a_sleep_is_blocked_time(library):
    time = rows(*library, "nap", "--no-count", "--rounds", 3)["nap/lib"]["time"]
    assert time["blocked_ns"] > 0 and time["cpu_ns"] > 0
