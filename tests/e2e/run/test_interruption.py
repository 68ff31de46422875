"""Signals at random moments leave no worker, no temporary file and no damage."""

import json
import os
import random
import signal
import subprocess
import time

import pytest
from harness import (
    CALLCOST,
    FIXTURES,
    callcost,
    compile_c,
    marked_processes,
    wait_until,
)

EARLIER = "an earlier report\n"
PROBES = "pid/c", "pid/python", "cwd/rust", "localtime/c"


def start(folder, *arguments):
    (folder / "tmp").mkdir(exist_ok=True)
    (folder / "out.json").write_text(EARLIER)
    env = {"CALLCOST_TEST_MARK": str(folder), "TMPDIR": str(folder / "tmp")}
    return subprocess.Popen(
        ["env", "--default-signal", CALLCOST, *arguments, "-o", folder / "out.json"],
        env={**os.environ, **env},
        stdout=subprocess.DEVNULL,
        process_group=0,  # as a shell's job is, which the terminal signals whole
    )


def interrupt(folder, number, delay):
    runner = start(folder, *PROBES)
    time.sleep(delay)
    os.killpg(runner.pid, number)
    if number == signal.SIGTSTP:
        time.sleep(0.05)
        os.killpg(runner.pid, signal.SIGCONT)
    status = runner.wait(timeout=60)
    assert status in (0, -number)

    if number == signal.SIGKILL:
        wait_until(lambda: not marked_processes(folder))
    else:
        assert marked_processes(folder) == []
        assert sorted(path.name for path in folder.rglob("*")) == ["out.json", "tmp"]
    text = (folder / "out.json").read_text()
    if status == 0 or text != EARLIER:
        results = json.loads(text)["results"]
        assert [row["status"] for row in results] == ["ok"] * len(PROBES)
    return status != 0


@pytest.mark.parametrize("times", [12, pytest.param(200, marks=pytest.mark.slow)])
def test_signals_at_random_moments(tmp_path, times):
    interrupt(tmp_path, signal.SIGCONT, 0)  # fills the caches
    started = time.monotonic()
    interrupt(tmp_path, signal.SIGCONT, 0)
    length = time.monotonic() - started
    moments = random.Random(times)
    signals = signal.SIGINT, signal.SIGTERM, signal.SIGKILL, signal.SIGTSTP
    ended = 0
    for attempt in range(times):
        folder = tmp_path / str(attempt)
        folder.mkdir()
        ended += interrupt(folder, signals[attempt % 4], moments.random() ** 2 * length)
    assert ended > 0


def test_a_batch_that_holds_a_stop_is_timed_again(tmp_path):
    def calls_made(stop_at):
        log = tmp_path / f"stop at {stop_at}"
        setup = f"""int made, out;
        void callcost_setup(void) {{ out = creat("{log}", 0600); }}"""
        call = f"""write(out, "x", 1);
        if (++made == {stop_at}) {{ kill(getppid(), SIGSTOP); kill(getppid(), SIGCONT); }}"""
        batch = "--no-count", "--rounds", 1, "--calls", 10
        callcost("eval", "c", call, "--setup", setup, *batch)
        return log.stat().st_size

    usual = calls_made(0)
    assert calls_made(usual) == usual + 10


@pytest.fixture
def hanging(tmp_path):
    library = compile_c(
        (FIXTURES / "faulty_probes.c").read_text(), tmp_path / "faulty_probes.so"
    )
    return "--library", library, "hang", "--no-count"


def test_ctrl_c_ends_a_hanging_call_with_its_daemon(tmp_path, hanging):
    runner = start(tmp_path, *hanging)
    wait_until(lambda: len(marked_processes(tmp_path)) >= 3)
    runner.send_signal(signal.SIGINT)
    assert runner.wait(timeout=30) == -signal.SIGINT
    assert marked_processes(tmp_path) == []
    assert (tmp_path / "out.json").read_text() == EARLIER


@pytest.mark.slow
def test_a_stop_longer_than_the_timeout_is_no_timeout(tmp_path):
    # Long batches, so that a worker lives long enough to be seen.
    rounds = "--no-count", "--calls", "200000", "--rounds", "30"
    runner = start(tmp_path, "pid/c", *rounds, "--timeout", "1")
    wait_until(lambda: len(marked_processes(tmp_path)) >= 2)
    runner.send_signal(signal.SIGSTOP)
    time.sleep(1.5)
    runner.send_signal(signal.SIGCONT)
    assert runner.wait(timeout=120) == 0
