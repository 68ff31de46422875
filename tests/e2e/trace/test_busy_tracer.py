"""Every run ends, however many threads keep stopping."""

import json
import os
import signal
import subprocess

import pytest
from harness import CALLCOST, PYTHON, marked_processes, rows, warning_codes
from tracing import program, traced_rows

# `rounds` has how many system calls each thread has made since all were started.
CROWD = """enum { THREADS = 300 };
volatile long rounds[THREADS];
pthread_barrier_t started;
void *keep_stopping(void *own) {
    pthread_barrier_wait(&started);
    for (;;) getppid(), ++*(volatile long *)own;
}
void start_crowd(void) {
    pthread_t thread;
    pthread_barrier_init(&started, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++) pthread_create(&thread, NULL, keep_stopping, &rounds[i]);
    pthread_barrier_wait(&started);
    for (int i = 0; i < THREADS; i++) while (!rounds[i]) getppid();
}
"""
HANGS = """void hang(void) {
    start_crowd();
    close(open(getenv("READY"), O_WRONLY));
    pause();
}
int main() { hang(); }"""


@pytest.mark.slow
def test_timers_that_pile_up_get_an_answer():
    call = "n += 1; n % 2000 or threading.Timer(4, os.getcwd).start()"
    options = "--setup", "n=0", "--no-time", "--expect", "total == 0", *PYTHON
    row = rows("eval", "python", call, *options, status=1)["eval/python/1"]
    assert row["status"] == "ok"
    assert row["syscalls"]["by_name"]["clone3"] == pytest.approx(1 / 2000, rel=0.1)


@pytest.mark.slow
def test_a_window_that_is_swamped_is_given_up(tmp_path):
    source = """void call(void) {
        static long calls;
        for (volatile int i = 0; i < 1000000; i++) continue; /* so that warm-up makes few */
        if (++calls == 100) start_crowd();
        for (int i = 0; i < (calls == 100 ? 3000 : 1); i++) getpid();
        if (calls == 100) ending = 1;
    }"""
    crowd = "volatile int ending;" + CROWD.replace("for (;;)", "while (!ending)")
    library = program(tmp_path, crowd + source, name="calls.so")
    row = rows("ffi", library, "void call(void)", "--no-time")["eval/ffi/1"]
    assert row["syscalls"]["by_name"] == {"getpid": 1}
    assert "faster than they could be traced" in row["unknown"]["total"]
    assert "few-calls" in warning_codes(row)


@pytest.mark.parametrize("command", ["ffi", "trace"])
def test_a_signal_ends_it(tmp_path, command):
    built = program(
        tmp_path, CROWD + HANGS, name="calls.so" if command == "ffi" else "app"
    )
    words = {
        "ffi": ["--no-time", "--timeout", "600", built, "void hang(void)"],
        "trace": ["-o", tmp_path / "r.json", "--", built],
    }
    ready = tmp_path / "ready"
    os.mkfifo(ready)
    env = {**os.environ, "READY": str(ready), "CALLCOST_TEST_MARK": str(tmp_path)}
    runner = subprocess.Popen([CALLCOST, command, *words[command]], env=env)
    try:
        subprocess.run(["cat", ready], timeout=60, check=True)
        runner.terminate()
        status = runner.wait(timeout=60)
    finally:
        runner.kill()
    assert marked_processes(tmp_path) == []
    if command == "ffi":
        assert status == -signal.SIGTERM
    else:
        (row,) = json.loads((tmp_path / "r.json").read_text())["results"]
        assert row["command"]["signal"] == signal.SIGTERM


def test_the_timeout_ends_it(tmp_path):
    library = program(tmp_path, CROWD + HANGS, name="calls.so")
    options = "--no-time", "--timeout", 1, "--env", "READY=/dev/null"
    found = rows("ffi", library, "void hang(void)", *options, status=3, timeout=60)
    assert "timed out" in found["eval/ffi/1"]["reason"]


def test_no_thread_is_starved(tmp_path):
    source = """int main() {
        start_crowd();
        for (int i = 0; i < THREADS; i++) while (rounds[i] < 30) getppid();
        long most = 0;
        for (int i = 0; i < THREADS; i++) most = rounds[i] > most ? rounds[i] : most;
        printf("%ld", most);
    }"""
    _, done = traced_rows(tmp_path, program(tmp_path, CROWD + source))
    assert 30 <= int(done.stdout) < 3000
