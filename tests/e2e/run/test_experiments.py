"""--detail, several CPUs, --no-vdso and --in-process."""

import os
import re

import pytest
from harness import ROOT, callcost, report, rows, warning_codes

CPUS = sorted(os.sched_getaffinity(0))


def test_detail_counts_instructions_exactly():
    nops = '__asm__ volatile(".rept {}; nop; .endr");'
    arguments = "eval", "c", nops.format(10), nops.format(37), "--detail", "--no-time"
    results = rows(*arguments)
    short, long = (results[f"eval/c/{n}"]["detail"]["instructions"] for n in (1, 2))
    assert long - short == 27


def test_a_rule_on_instructions_brings_the_detail():
    callcost("empty/c", "--no-time", "--expect", "instructions < 100")
    callcost("empty/c", "--no-time", "--expect", "instructions < 2", status=1)


def test_detail_splits_the_time_or_says_what_is_unknown():
    row = rows("clock/c", "--detail")["clock/c"]
    detail = row["detail"]
    assert detail["ticks"] > 0 and detail["instructions"] > 10
    for part in ("user_ns", "sys_ns", "cycles", "kernel_instructions"):
        assert (detail[part] is None) == (part in row["unknown"])
    if detail["user_ns"] is not None:
        total = detail["user_ns"] + detail["sys_ns"]
        assert total == pytest.approx(row["time"]["cpu_ns"], rel=1e-3)


def test_each_cpu_gets_its_own_row_and_a_ratio_to_the_first():
    first, second = CPUS[-1], CPUS[0]
    call = "if (sched_getcpu() == {}) getppid();".format(second)
    arguments = "--setup", "#include <sched.h>", "--cpu", f"{first},{second}"
    document = report("eval", "c", call, *arguments)
    assert document["settings"]["cpus"] == [first, second]
    one, other = (row for row in document["results"] if row["id"] == "eval/c/1")
    assert (one["cpu"], one["syscalls"]["by_name"]) == (first, {})
    assert (other["cpu"], other["syscalls"]["by_name"]) == (second, {"getppid": 1})
    assert "cpu_ratio" not in one and other["cpu_ratio"]["to_cpu"] == first


def test_one_kind_of_cpu_is_said_to_be_no_comparison():
    prefix = ["taskset", "-c", CPUS[0]]
    assert "one-kind" in warning_codes(report("pid/c", "--cpu", "kinds", prefix=prefix))


def test_without_the_vdso_the_clock_enters_the_kernel():
    document = report("clock/rust", "clock/c/vdso", "clock/go", "--no-vdso")
    assert document["settings"]["no_vdso"] is True
    assert len(document["results"]) == 3
    for row in document["results"]:
        assert row["syscalls"]["by_name"] == {"clock_gettime": 1}
        assert row["vdso"]["per_call"] == 0 and row["time"]["median_ns"] > 0
    assert "clock-syscall" not in warning_codes(document)


def test_the_timed_worker_has_no_vdso_and_no_tracer():
    setup = """#include <sys/auxv.h>
    int is_traced(void) {
        char status[4096] = "";
        fread(status, 1, sizeof status - 1, fopen("/proc/self/status", "r"));
        return !strstr(status, "TracerPid:\\t0");
    }"""
    call = (
        "static int seen; if (!seen++ && (getauxval(AT_SYSINFO_EHDR) || is_traced()))"
    )
    arguments = "eval", "c", call + " abort();", "--setup", setup, "--no-count"
    assert rows(*arguments, "--no-vdso")["eval/c/1"]["status"] == "ok"
    assert "SIGABRT" in rows(*arguments, status=3)["eval/c/1"]["reason"]


def test_in_process_starts_no_process_and_traces_nothing(tmp_path):
    trace = tmp_path / "trace"
    strace = ["strace", "-f", "-o", trace, "-e", "trace=%process,ptrace"]
    results = rows("pid/*", "print/c", "print/rust", "--in-process", prefix=strace)
    made = re.findall(r"^\d+ +(\w+)\(", trace.read_text(), re.M)
    assert made == ["execve", "exit_group"]
    for id in ("pid/c", "pid/rust", "print/c", "print/rust"):
        assert results[id]["time"]["median_ns"] > 0
        assert "--in-process" in results[id]["unknown"]["syscalls"]
    assert results["pid/python"]["status"] == "skipped"


@pytest.mark.slow
def test_the_walk_after_a_system_call_is_held_against_its_control_without_that_call():
    """The system call is made before each walk, and is no part of the row."""
    ids = "walk/c/kib=4", "walk/c/stat/kib=4"
    options = "--rounds", 1, "--calls", 10
    found = rows("run", "-f", ROOT / "results/after.yml", *ids, *options)
    control, after = (found[id] for id in ids)
    assert after["call"] == control["call"] and "stat(" in after["before"]
    assert after["ratio"]["to"] == ids[0] and after["syscalls"]["per_call"] == 0
