"""On an awkward machine the answer is right, or unknown with a reason."""

import os
import pathlib
import shutil
import subprocess
import tempfile

import pytest
from harness import BUILD, ONCE, by_id, callcost, report, rows, warning_codes

PROBES = "pid/rust", "clock/rust", "clock/c/raw", "putc/c"
COUNTS = [{"getpid": 1}, {}, {"clock_gettime": 1}, {"write": 1 / 4096}]
AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


def run_right(*arguments, clock_path="vdso", **options):
    """Runs the probes, and asserts their counts and that each has a time."""
    document = report(*PROBES, *arguments, **options)
    results = by_id(document)
    assert [results[id]["syscalls"]["by_name"] for id in PROBES] == COUNTS
    assert all(results[id]["time"]["median_ns"] > 0 for id in PROBES)
    assert results["clock/rust"]["path"] == clock_path
    return document, results


@pytest.fixture(scope="module")
def elsewhere():
    """A read-only copy that anyone can run, in a path with spaces and accents."""
    with tempfile.TemporaryDirectory(suffix=" é ü") as name:
        folder = pathlib.Path(name)
        shutil.copy(BUILD / "callcost", folder)
        shutil.copytree(BUILD / "lib", folder / "lib")
        subprocess.run(["chmod", "-R", "a+rX,a-w", folder], check=True)
        yield folder
        subprocess.run(["chmod", "-R", "u+w", folder], check=True)


@pytest.mark.slow
@pytest.mark.parametrize("denial", ["errno", "kill"])
def test_where_ptrace_is_denied_seccomp_counts(sandbox, denial):
    prefix = [sandbox, denial, "ptrace", "--"]
    _, results = run_right("pid/go", "pid/java", prefix=prefix, clock_path="unknown")
    assert results["pid/go"]["syscalls"]["by_name"] == {"getpid": 1}
    assert results["pid/java"]["cache"]["cached"] is True
    clock = results["clock/rust"]
    assert clock["vdso"] is None and "ptrace was refused" in clock["unknown"]["vdso"]
    assert clock["syscalls"]["errors"] is None


def test_under_strace_counts_come_and_times_carry_a_warning():
    prefix = ["strace", "-f", "-o", "/dev/null"]
    document, _ = run_right("--rounds", 1, prefix=prefix, clock_path="unknown")
    assert "traced" in warning_codes(document)


def test_where_nothing_can_count_times_still_come(sandbox):
    prefix = [sandbox, "errno", "ptrace", "seccomp", "--"]
    for row in rows(prefix=prefix).values():
        assert row["time"]["median_ns"] > 0
        assert (row["path"], row["syscalls"]) == ("unknown", None)
        assert "ptrace was refused" in row["unknown"]["syscalls"]
    callcost("pid/c", "--expect", "syscalls == 1", prefix=prefix, status=3)


def test_the_vdso_cannot_be_hidden_without_ptrace(sandbox):
    prefix = [sandbox, "errno", "ptrace", "--"]
    row = rows("clock/c", "--no-vdso", prefix=prefix, status=3)["clock/c"]
    assert "the vDSO can't be hidden" in row["reason"] and row["time"] is None


def test_where_pinning_is_refused_the_run_goes_on_and_says_so(sandbox):
    prefix = [sandbox, "errno", "sched_setaffinity", "--"]
    document, _ = run_right(prefix=prefix)
    assert document["settings"]["cpus"] == [] and "unpinned" in warning_codes(document)
    assert "can't be pinned" in callcost("--cpu", 0, prefix=prefix, status=2).stderr


def test_a_sandbox_that_kills_for_the_cpus_counters_costs_only_those(sandbox):
    prefix = [sandbox, "kill", "perf_event_open", "--"]
    row = rows("pid/c", "--detail", prefix=prefix)["pid/c"]
    assert row["detail"]["cycles"] is None and "closed" in row["unknown"]["cycles"]
    assert row["detail"]["instructions"] > 0


def test_an_ordinary_user_with_a_read_only_home_and_working_directory(elsewhere):
    _, results = run_right(
        "cwd/c",
        "pid/go",
        program=elsewhere / "callcost",
        prefix=AS_NOBODY if os.geteuid() == 0 else [],
        cwd=elsewhere,
        env={"HOME": str(elsewhere), "XDG_CACHE_HOME": ""},
    )
    assert results["cwd/c"]["cache"]["tested"] == ["rename"]
    assert results["pid/go"]["syscalls"]["by_name"] == {"getpid": 1}


def test_a_user_without_an_account_gets_no_complaint():
    stranger = "unshare", "--map-user=424242"
    assert callcost("pid/c", "--no-time", prefix=stranger).stderr == ""


def test_one_allowed_cpu():
    cpu = max(os.sched_getaffinity(0))
    document, results = run_right("cpus/c", prefix=["taskset", "-c", cpu])
    assert document["settings"]["cpus"] == [cpu]
    assert results["cpus/c"]["cache"]["tested"] == []
    assert "only one CPU" in results["cpus/c"]["unknown"]["stale"]


def test_no_proc_and_no_sys():
    hide = 'mount -t tmpfs none /proc && mount -t tmpfs none /sys && exec "$0" "$@"'
    document, _ = run_right(prefix=["unshare", "-rm", "sh", "-c", hide])
    assert document["machine"]["clocksource"] is None
    assert document["machine"]["vulnerabilities"] is None


@pytest.mark.parametrize("closed", ["<&-", "<&- 2>&-"])
def test_closed_standard_descriptors(closed):
    run_right(prefix=["sh", "-c", f'exec "$0" "$@" {closed}'])


def test_a_closed_standard_output_is_a_failed_write():
    done = callcost("pid/c", prefix=["sh", "-c", 'exec "$0" "$@" >&-'], status=3)
    assert "standard output" in done.stderr


def test_ignored_child_signals_change_nothing():
    run_right(prefix=["env", "--ignore-signal=CHLD"])


@pytest.mark.parametrize("limit", [6, 9, 10, 11, 12, 16])
def test_a_low_limit_on_descriptors(limit):
    prefix = ["prlimit", f"--nofile={limit}"]
    results = rows(*PROBES, "--rounds", 1, prefix=prefix, status=None)
    for id, counts in zip(PROBES, COUNTS):
        row = results[id]
        if row["syscalls"] is None:
            why = row["reason"] or row["unknown"]["syscalls"]
            assert "Too many open files" in why and limit < 16, why
        else:
            assert row["syscalls"]["by_name"] == counts


def test_more_rounds_need_no_more_descriptors():
    probes = "pid/python", "pid/ruby", "pid/node", "pid/go"
    # Builds them first: short of descriptors, Go fails and keeps that failure in its cache.
    rows(*probes, *ONCE)
    results = rows(
        *probes, "--no-count", "--rounds", 3, prefix=["prlimit", "--nofile=32"]
    )
    assert [row["status"] for row in results.values()] == ["ok"] * 4


@pytest.mark.slow
def test_a_decimal_comma_locale(tmp_path):
    locale = ["localedef", "-i", "de_DE", "-f", "UTF-8", tmp_path / "de_DE.UTF-8"]
    subprocess.run(locale, check=True)
    env = {"LOCPATH": str(tmp_path), "LC_ALL": "de_DE.UTF-8"}
    point = subprocess.check_output(["locale", "decimal_point"], env=env)
    assert point == b",\n"
    _, results = run_right("walltime", "--rounds", 1, "--timeout", 9.5, env=env)
    assert {row["status"] for row in results.values()} == {"ok"}
