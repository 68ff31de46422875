"""--versus with the conditions that need no repository."""

from __future__ import annotations

import csv
import pathlib
import subprocess

import pytest
import samples
from counting import own
from harness import ONCE, by_id, callcost, compile_c, report, rows, warning_codes

# The call makes one system call more wherever the worker's own account has that text.
IF_SEEN = """
#include <stdio.h>
#include <string.h>
static int seen;
void callcost_setup(void) {
    char text[8192] = "";
    fread(text, 1, sizeof text - 1, fopen("/proc/self/status", "r"));
    seen = strstr(text, "%s") != NULL;
}
"""
# A kernel that lets a process choose, and then does nothing about it.
FEIGNED = """
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
static int state = PR_SPEC_PRCTL | PR_SPEC_ENABLE;
int feigned(int option, long a, long b, long c, long d) __asm__("prctl");
int feigned(int option, long a, long b, long c, long d) {
    if (option == PR_SET_SPECULATION_CTRL) return state = PR_SPEC_PRCTL | b, 0;
    return option == PR_GET_SPECULATION_CTRL ? %s : syscall(SYS_prctl, option, a, b, c, d);
}
"""


def versus(*conditions: str) -> list[str]:
    return [word for condition in conditions for word in ("--versus", condition)]


def test_rows_are_paired_and_the_saved_report_says_the_same(
    tmp_path: pathlib.Path,
) -> None:
    saved = tmp_path / "report.json"
    options = *versus("no-vdso", "env:TZ=UTC"), "--rounds", 6, "-o", saved
    shown = callcost("clock/c", *options).stdout
    found = rows("report", saved)
    assert list(found) == ["clock/c", "clock/c@no-vdso", "clock/c@TZ-UTC"]
    assert "versus" not in found["clock/c"]
    assert [own(row) for row in found.values()] == [{}, {"clock_gettime": 1}, {}]
    paired = found["clock/c@no-vdso"]["versus"]
    assert (paired["condition"], paired["to"]) == ("no-vdso", "clock/c")
    assert paired["low"] <= paired["median"] <= paired["high"]
    assert "syscalls.clock_gettime: 0 → 1" in shown
    assert shown.count("95% interval") == 2
    assert callcost("report", saved).stdout == shown
    table = callcost("report", saved, "--format", "csv").stdout
    _, twin, _ = csv.DictReader(table.splitlines())
    assert (twin["ratio_to"], float(twin["ratio"])) == (
        "clock/c",
        pytest.approx(paired["median"], 1e-3),
    )


def test_only_the_twin_has_its_condition() -> None:
    filters = pathlib.Path("/proc/self/status").read_text().split("Seccomp_filters:")[1]
    setup = IF_SEEN % f"Seccomp_filters:\\t{int(filters.split()[0]) + 1}"
    call = 'if (seen) getppid(); if (getenv("TOKEN")) getuid();'
    options = versus("seccomp", "env:TOKEN=hunter2", "under:env 'TOKEN=hunter 2'")
    done = report("eval", "c", call, "--setup", setup, "--no-time", *options)
    assert {id: own(row) for id, row in by_id(done).items() if "eval" in id} == {
        "eval/c/1": {},
        "eval/c@seccomp/1": {"getppid": 1},
        "eval/c@TOKEN/1": {"getuid": 1},
        "eval/c@env/1": {"getuid": 1},
    }
    assert "hunter" not in str(done)


def test_wrappers_that_fork_hide_the_worker_or_fail() -> None:
    wrappers = "timeout 100", "qemu-x86_64", "no-such-wrapper", "false"
    options = versus(*(f"under:{wrapper}" for wrapper in wrappers))
    _, forked, emulated, missing, failing = rows(
        "ppid/c", *options, "--rounds", 2
    ).values()
    assert own(forked) == {"getppid": 1}
    assert emulated["syscalls"] is None and emulated["versus"]["median"] > 0
    assert "nothing can be counted" in emulated["unknown"]["syscalls"]
    assert missing["status"] == failing["status"] == "skipped"
    assert "can't start no-such-wrapper" in missing["reason"]
    assert "exited with status 1" in failing["reason"]


@pytest.mark.parametrize("wrapper", ["timeout 100", "unshare -Urpf"])
def test_a_wrappers_child_with_threads_is_counted_and_ended(wrapper: str) -> None:
    setup = """#include <pthread.h>
        static void *idle(void *unused) { pause(); return unused; }
        void callcost_setup(void) { pthread_t t;
            for (int i = 0; i < 30; i++) pthread_create(&t, NULL, idle, NULL); }"""
    options = "--setup", setup, "--no-time", *versus(f"under:{wrapper}")
    *_, twin = rows("eval", "c", "getppid()", *options, timeout=120).values()
    if subprocess.run([*wrapper.split(), "true"]).returncode == 0:
        assert own(twin) == {"getppid": 1}
    else:  # no user namespaces
        assert twin["status"] == "skipped"


@pytest.mark.parametrize(
    "state, reason",
    [
        ("-1", "has no such speculation control"),
        ("PR_SPEC_NOT_AFFECTED", "takes this CPU to be unaffected"),
        ("PR_SPEC_ENABLE", "lets no process turn this mitigation on"),
        ("PR_SPEC_DISABLE", "is on already"),
        ("state", "the worker's status doesn't show it"),
    ],
)
def test_a_mitigation_that_is_not_given_is_skipped(
    tmp_path: pathlib.Path, state: str, reason: str
) -> None:
    kernel = compile_c(FEIGNED % state, tmp_path / "kernel.so")
    env = {"LD_PRELOAD": str(kernel), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    saved = tmp_path / "report.json"
    done = callcost("pid/c", *versus("ssbd"), *ONCE, "-o", saved, env=env)
    row = rows("report", saved)["pid/c@ssbd"]
    assert (row["status"], row["versus"]["median"]) == ("skipped", None)
    assert reason in row["reason"]
    assert "pid/c is not measured with ssbd" in done.stdout
    assert "can't be told" not in done.stdout


def test_a_mitigation_is_real_or_has_its_reason() -> None:
    setup = IF_SEEN % "thread mitigated"
    options = "--setup", setup, "--no-time", *versus("ssbd", "stibp")
    found = rows("eval", "c", "if (seen) getppid();", *options)
    ssbd, stibp = found["eval/c@ssbd/1"], found["eval/c@stibp/1"]
    if "thread vulnerable" in pathlib.Path("/proc/self/status").read_text():
        assert (own(found["eval/c/1"]), own(ssbd)) == ({}, {"getppid": 1})
    else:
        assert ssbd["status"] == "skipped" and ssbd["reason"]
    modes = pathlib.Path("/sys/devices/system/cpu/vulnerabilities/spectre_v2")
    if "STIBP: conditional" not in modes.read_text():
        assert stibp["reason"] or "partial-condition" in warning_codes(stibp)


def test_without_ptrace_only_the_twin_without_a_vdso_is_skipped(sandbox):
    prefix = sandbox, "errno", "ptrace", "--"
    plain, twin = rows("clock/c", *versus("no-vdso"), *ONCE, prefix=prefix).values()
    assert (plain["status"], twin["status"]) == ("ok", "skipped")
    assert "the vDSO can't be hidden" in twin["reason"]


def test_rules_hold_the_plain_row_alone() -> None:
    options = *versus("no-vdso"), "--no-time", "--expect", "syscalls == 0"
    findings = report("clock/c", *options)["check"]["findings"]
    assert [(f["id"], f["outcome"]) for f in findings] == [("clock/c", "passed")]


def test_ffi_and_a_tagged_toolchain() -> None:
    found = rows("ffi", "libc.so.6", "int getppid(void)", *versus("seccomp"), *ONCE)
    assert [r["versus"]["to"] for r in found.values() if "versus" in r] == [
        "eval/ffi/1"
    ]
    tagged = "--runtime", "python@seccomp=/usr/bin/python3"
    found = rows("pid/python", *tagged, *versus("seccomp"), *ONCE)
    assert [(id, row["status"]) for id, row in found.items()] == [
        ("pid/python@seccomp", "ok"),
        ("pid/python@seccomp@seccomp+", "ok"),
    ]


def test_a_command_takes_a_variable_and_no_filter() -> None:
    command = "sh", "-c", 'test -z "$LOOK" || cd /'
    options = *versus("env:LOOK=1", "seccomp"), "--rounds", 2, "--format", "json"
    done = callcost("trace", *options, "--", *command)
    plain, looking, filtered = rows("report", "-", input=done.stdout).values()
    assert (own(plain).get("chdir"), own(looking).get("chdir")) == (None, 1)
    assert looking["versus"]["median"] > 0
    assert "only the conditions git: and env:" in filtered["reason"]


@pytest.mark.parametrize(
    "condition, ratio, status, words",
    [
        (
            "git:main",
            (0.8, 0.78, 0.82),
            1,
            "takes 25% longer than at main, 20.0 ns more",
        ),
        ("git:main", (0.85, 0.8, 0.95), 0, "95% interval: 1.05 .. 1.25 times"),
        ("git:main", (1.25, 1.2, 1.3), 0, "takes 20% less time than at main"),
        ("git:main", (1, 0.7, 1.3), 0, "can't be told from that at main"),
        ("git:main", (0.5, None, None), 3, "there is no interval"),
        ("seccomp", (1.25, 1.2, 1.3), 1, "takes 25% longer with seccomp, 25.0 ns more"),
        ("seccomp", (0.8, 0.78, 0.82), 0, "takes 20% less time with seccomp"),
    ],
)
def test_a_time_fails_only_when_asked_and_by_its_whole_interval(
    tmp_path: pathlib.Path, condition: str, ratio: tuple, status: int, words: str
) -> None:
    paired = dict(zip(("median", "low", "high"), ratio), condition=condition, to="a/c")
    twin = samples.row("a/c@x", "f()", 100 * ratio[0], versus=paired)
    made_up = samples.made_up([samples.row("a/c", "f()", 100), twin])
    (saved,) = samples.save(tmp_path, made_up)
    (tmp_path / "callcost.yml").write_text("expect: {a: syscalls == 0}")
    callcost("check", "--from", saved, cwd=tmp_path)
    options = "--from", saved, "--max-slowdown", 10
    done = callcost("check", *options, cwd=tmp_path, status=status)
    assert words in " ".join(done.stdout.split())


@pytest.mark.parametrize(
    "options, message",
    [
        (versus("secomp"), "did you mean seccomp?"),
        (versus("git:"), "needs a revision"),
        (versus("env:TZ"), "takes NAME=VALUE"),
        (versus("under:"), "needs a command"),
        (versus("under:sh 'x"), "quotes closed"),
        (versus("ssbd", "ssbd"), "names ssbd twice"),
        (versus(*(f"env:A={n}" for n in range(17))), "limit of 16"),
        ([*versus("seccomp"), "--in-process"], "--in-process"),
        (["--build", "make"], "--build is for the copy"),
    ],
)
def test_bad_conditions(options: list[str], message: str) -> None:
    assert message in callcost("pid/c", *options, status=2).stderr


def test_max_slowdown_needs_a_condition() -> None:
    options = "check", "-", "--max-slowdown", 5
    done = callcost(*options, input="expect: {pid/c: syscalls == 1}", status=2)
    assert "add --versus" in done.stderr
