"""What the probes of threads, sockets, files and processes may and may not do to the rest."""

import os
import pathlib
import re
import signal
import subprocess

import pytest
from far import through
from harness import (
    CALLCOST,
    ONCE,
    PYTHON,
    callcost,
    compile_c,
    marked_processes,
    report,
    rows,
    wait_until,
)
from topics import listed, service_probes

CHANNELS = {"child": (), "in-process": ("--in-process",), "remote": through()}
each_channel = pytest.mark.parametrize("channel", CHANNELS.values(), ids=CHANNELS)


def test_there_are_enough_probes():
    assert len(listed()) >= 320


@each_channel
def test_sample_files_are_read_whole_and_removed(channel, tmp_path):
    probes = "readfile/c", "readdir/rust", "startup/c"
    results = rows(*probes, *ONCE, *channel, env={"TMPDIR": str(tmp_path)})
    assert [row["reason"] for row in results.values()] == [None] * 3
    assert list(tmp_path.iterdir()) == []


def workers(mark):
    def is_worker(pid):
        try:
            return b"callcost-worker" in pathlib.Path(f"/proc/{pid}/comm").read_bytes()
        except OSError:
            return False

    return sorted(filter(is_worker, marked_processes(mark)))


@pytest.mark.parametrize(
    "channel, harm",
    [(name, "interrupt") for name in CHANNELS]
    + [("child", "crash"), ("remote", "crash")],
)
def test_nothing_is_left_after_an_early_end(channel, harm, tmp_path):
    mark = str(tmp_path)
    endless = ["readfile/c", "--no-count", "--rounds", "10000", "--calls", "20000"]
    with subprocess.Popen(
        [CALLCOST, *endless, *CHANNELS[channel]],
        env={**os.environ, "TMPDIR": mark, "CALLCOST_TEST_MARK": mark},
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:

        def crash_a_worker():
            for pid in workers(mark):
                try:
                    status = pathlib.Path(f"/proc/{pid}/status").read_text()
                    is_supervisor = f"PPid:\t{run.pid}\n" in status
                    if channel != "remote" or not is_supervisor:
                        os.kill(pid, signal.SIGSEGV)
                except OSError:  # its round is over
                    continue
            return run.poll() is not None

        try:
            wait_until(lambda: list(tmp_path.glob("*/names/file-99")))
            if harm == "interrupt":
                run.send_signal(signal.SIGINT)
            else:
                wait_until(crash_a_worker)
            assert run.wait(60) == (-signal.SIGINT if harm == "interrupt" else 3)
        finally:
            run.kill()
    assert list(tmp_path.iterdir()) == []
    wait_until(lambda: not marked_processes(mark))


@pytest.mark.parametrize(
    "pattern", ["connect/c", pytest.param("connect", marks=pytest.mark.slow)]
)
def test_connections_use_loopback_and_leave_no_port_waiting(pattern, tmp_path):
    strace = "strace", "-f", "-e", "trace=bind,connect", "-o", tmp_path / "log"
    options = "--no-count", "--rounds", 1, "--calls", 50, *PYTHON
    callcost(pattern, *ONCE, *PYTHON)  # builds without strace
    callcost(pattern, *options, prefix=strace)
    calls = re.findall(r".*AF_INET.*", (tmp_path / "log").read_text())
    assert [call for call in calls if '127.0.0.1"' not in call] == []
    ports = {int(port) for port in re.findall(r"htons\((\d+)\)", "\n".join(calls))} - {
        0
    }
    assert len(calls) > 50 and ports
    tables = [path.read_text() for path in pathlib.Path("/proc/net").glob("tcp*")]
    waiting = re.findall(r"0100007F:(\w+) \w+:(\w+) 06 ", "".join(tables))
    # Another program's connection may have had one of these numbers.
    assert sum(int(port, 16) in ports for pair in waiting for port in pair) < 25


def test_a_missing_need_is_named(tmp_path):
    row = rows("spawn/c", *ONCE, "--env", f"PATH={tmp_path}")["spawn/c"]
    assert (row["status"], "`true`" in row["reason"]) == ("skipped", True)


NO_KERNEL_SERVICES = r"""
#include <errno.h>
#include <stdarg.h>
#include <dlfcn.h>
#include <sys/syscall.h>
int socket(int domain, int type, int protocol) { errno = EAFNOSUPPORT; return -1; }
int fork(void) { errno = ENOSYS; return -1; }
long syscall(long number, long a, long b, long c, long d, long e, long f) {
    long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
    return number == SYS_io_uring_setup ? (errno = EPERM, -1) : real(number, a, b, c, d, e, f);
}
"""


def test_what_a_kernel_lacks_is_skipped_with_the_cause(tmp_path):
    lacking = compile_c(NO_KERNEL_SERVICES, tmp_path / "lacking.so")
    causes = {"socket/c": "127.0.0.1", "fork/c": "fork", "uring/c": "no io_uring"}
    results = rows(*causes, *ONCE, *through("env", f"LD_PRELOAD={lacking}"))
    for id, cause in causes.items():
        assert results[id]["status"] == "skipped" and cause in results[id]["reason"]


@each_channel
def test_no_neighbour_is_timed_in_a_process_that_has_had_threads(channel, tmp_path):
    strace = "strace", "-ff", "-e", "trace=clone,clone3,umask", "-o", tmp_path / "log"
    options = "--no-count", "--rounds", 3, "--calls", 5, *channel
    callcost("mix/c", "lock/c", *options, prefix=strace)
    logs = [path.read_text() for path in tmp_path.iterdir()]
    assert any("CLONE_THREAD" in log for log in logs)
    assert any("umask" in log for log in logs)
    assert not any("umask" in log.partition("CLONE_THREAD")[2] for log in logs)


# Sleeps 1.25 ms by a clock that moves only then.
SCRIPTED_SLEEP = r"""
#include <time.h>
static long long now = 1000000000, cpu = 1000000000;
int nanosleep(const struct timespec *asked, struct timespec *left) {
    now += asked->tv_nsec + 250000;
    return 0;
}
int clock_gettime(clockid_t clock, struct timespec *time) {
    long long ns = clock == CLOCK_MONOTONIC ? now : cpu;
    *time = (struct timespec){ns / 1000000000, ns % 1000000000};
    return 0;
}
"""


def test_a_sleeps_row_has_the_excess(tmp_path):
    clock = compile_c(SCRIPTED_SLEEP, tmp_path / "clock.so")
    options = "--no-count", "--rounds", 2, "--calls", 4, "--env", f"LD_PRELOAD={clock}"
    assert rows("sleep/c", *options)["sleep/c"]["time"]["samples_ns"] == [250000] * 2


def test_a_threads_work_is_not_called_background():
    table = callcost("handoff/c/pipe", "--no-time").stdout
    assert "two threads" in table
    assert "not charged" not in table


@pytest.mark.slow
@pytest.mark.parametrize("copies", [(), ("--threads",)], ids=["processes", "threads"])
def test_they_scale(copies):
    ids = (
        service_probes("c", "rust")
        if copies
        else ["handoff/python", "connect/c", "sleep/c"]
    )
    results = rows("scale", *ids, "--copies", 2, "--seconds", 0.01, *copies)
    for id, row in results.items():
        if "io_uring_setup" not in (row["reason"] or ""):
            assert row["scale"] and row["scale"][-1]["per_second"] > 0, row
    # Two copies that sleep for 1 ms can't do more, whatever the excess.
    assert results["sleep/c"]["scale"][-1]["per_second"] <= 2000


OWN_PROBES = """
probes:
  thread/python: {call: os.getpid()}
  thread/c/mine: {call: getpid()}
  sleep/c: {call: getppid()}
  lock/c/mine: {call: getuid()}
  db/c/signal: {call: getgid()}
expect:
  lock/*: syscalls == 1
  signal: syscalls == 1
  sleep/c: syscalls == 1
"""


@pytest.mark.slow
def test_the_users_names_mean_what_they_meant(tmp_path):
    file = tmp_path / "callcost.yml"
    file.write_text(OWN_PROBES)
    assert listed("-f", file, "thread") == ["thread/c/mine", "thread/python"]
    assert listed("-f", file, "lock/*", "signal") == ["lock/c/mine", "db/c/signal"]
    assert listed("-f", file, "signal/c") == ["signal/c"]
    checked = report("check", file)["results"]
    assert [row["id"] for row in checked] == ["sleep/c", "lock/c/mine", "db/c/signal"]

    saved = tmp_path / "report.json"
    options = "--no-count", "--rounds", 1, "-o", saved
    table = callcost("-f", file, "sleep", *options).stdout
    for text in table, callcost("report", saved).stdout:
        assert "getppid()" in text and "excess" not in text
    assert report("report", saved)["results"][0]["time"]["median_ns"] > 0
