"""Sampling, and joining a running process."""

import contextlib
import json
import os
import pty
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import CALLCOST, FIXTURES, callcost, warning_codes
from tracing import PYTHON, own_line, program, whole_stack

BOTH = pytest.mark.parametrize("word", ["trace", "profile"])
SLEEPER = """import os, threading, time
def nap():
    while True:
        time.sleep(0.01)
threading.Thread(target=nap, daemon=True).start()
print(flush=True)
os.read(0, 1)
"""


def row_of(done):
    assert done.returncode == 0, done.stderr
    row = json.loads(done.stdout)["results"][0]
    for site in row["sites"]:
        site["stack"] = whole_stack(row, site)
    return row


def join(word, pid, folder):
    options = ["-p", str(pid), "--seconds", "0.5", "--format", "json"]
    return row_of(callcost(word, *options, cwd=folder))


def places(row):
    return {(site["syscall"], own_line(site)) for site in row["sites"]}


def status(pid, key):
    return re.search(
        rf"^{key}:\s*(\S+)", Path(f"/proc/{pid}/status").read_text(), re.M
    )[1]


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextlib.contextmanager
def running(folder, *command):
    """From the first byte of its output on, and asleep."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(
        command, cwd=folder, start_new_session=True, **pipes
    ) as process:
        try:
            process.stdout.read(1)
            until(lambda: status(process.pid, "State") == "S")
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture
def sleeper(tmp_path):
    (tmp_path / "app.py").write_text(SLEEPER)
    with running(tmp_path, PYTHON, "app.py") as process:
        yield process


def test_a_profile_has_lines_and_no_counts(tmp_path):
    (tmp_path / "app.py").write_text("import time\ntime.sleep(0.5)\n")
    row = row_of(
        callcost("profile", "--format", "json", "--", PYTHON, "app.py", cwd=tmp_path)
    )
    slowest = max(row["sites"], key=lambda site: site["blocked_ns"])
    assert (slowest["syscall"], own_line(slowest)) == ("clock_nanosleep", "app.py:2")
    assert (row["id"], row["syscalls"]) == ("profile/command", None)


def test_too_few_samples_are_said_to_be_so():
    said = " ".join(callcost("profile", "--", "true").stderr.split())
    assert re.search(r"sampled only [1-9]|ended before the first sample", said)


def test_sampling_changes_no_result(tmp_path):
    source = """char bytes[1 << 20];
    int main() {
        int zero = open("/dev/zero", 0), poller = epoll_create(1);
        for (int i = 0; i < 300; i++)
            if (read(zero, bytes, sizeof bytes) != sizeof bytes || epoll_wait(poller, bytes, 1, 1))
                return 1;
    }"""
    row = row_of(
        callcost("profile", "--format", "json", "--", program(tmp_path, source))
    )
    assert {"read", "epoll_wait"} <= {site["syscall"] for site in row["sites"]}


def test_after_leaves_the_start_out(tmp_path):
    app = program(tmp_path, "int main() { getppid(); sleep(2); getuid(); }")
    row = row_of(callcost("trace", "--after", "1", "--format", "json", "--", app))
    assert row["syscalls"]["by_name"] == {"clock_nanosleep": 1, "getuid": 1}


@BOTH
def test_every_thread_is_joined_and_left(word, sleeper, tmp_path):
    row = join(word, sleeper.pid, tmp_path)
    assert {("clock_nanosleep", "app.py:4"), ("read", "app.py:7")} <= places(row)
    assert (status(sleeper.pid, "TracerPid"), row["command"]["exit_status"]) == (
        "0",
        None,
    )
    sleeper.stdin.close()
    assert sleeper.wait() == 0


@BOTH
def test_descendants_are_joined_also_in_a_container(word, tmp_path):
    (tmp_path / "app.py").write_text(SLEEPER)
    script = f"(while sleep 0.05; do :; done) & {PYTHON} app.py"
    with running(
        tmp_path, "unshare", "-Urpf", "--mount-proc", "sh", "-c", script
    ) as process:
        row = join(word, process.pid, tmp_path)
    assert ("clock_nanosleep", "app.py:4") in places(row)
    assert "sleep" in {site["program"] for site in row["sites"]}


# Its last thread runs exec when the first is seized, and so before its own turn has come.
EXECS_WHEN_JOINED = """void await_tracer(void) {
    for (char text[4096] = "TracerPid:\\t0"; strstr(text, "TracerPid:\\t0");) {
        int fd = open("/proc/self/status", O_RDONLY);
        read(fd, text, sizeof text - 1), close(fd);
    }
}
void *rest(void *unused) { pause(); }
void *renew(void *unused) { write(1, "", 1), await_tracer(), execl("app", "app", "again", NULL); }
int main(int count, char **words) {
    pthread_t thread;
    if (count > 1) return await_tracer(), 7;
    for (int i = 0; i <= 1000; i++) pthread_create(&thread, NULL, i < 1000 ? rest : renew, NULL);
    pause();
}"""


@BOTH
def test_a_process_may_run_exec_while_it_is_being_joined(word, tmp_path):
    with running(tmp_path, program(tmp_path, EXECS_WHEN_JOINED)) as process:
        done = callcost(word, "-p", process.pid, "--format", "json", timeout=30)
        assert row_of(done)["command"]["exit_status"] == process.wait() == 7


@BOTH
def test_a_blocked_wait_keeps_its_result(word, tmp_path):
    source = """int main() {
        struct epoll_event event = {EPOLLIN};
        int poller = epoll_create(1);
        epoll_ctl(poller, EPOLL_CTL_ADD, 0, &event);
        write(1, "", 1);
        return epoll_wait(poller, &event, 1, 60000) != 1;
    }"""
    with running(tmp_path, program(tmp_path, source)) as process:
        for _ in range(2):
            assert ("epoll_wait", "app.c:6") in places(
                join(word, process.pid, tmp_path)
            )
        process.stdin.close()
        assert process.wait() == 0


@BOTH
@pytest.mark.parametrize("is_killed", [False, True])
def test_a_long_write_is_whole(word, is_killed, tmp_path):
    source = "char bytes[1 << 20]; int main() { return write(1, bytes, 1 << 20) != 1 << 20; }"
    with running(tmp_path, program(tmp_path, source)) as process:
        if is_killed:
            switches = status(process.pid, "voluntary_ctxt_switches")
            command = [CALLCOST, word, "-p", str(process.pid)]
            with subprocess.Popen(command, start_new_session=True) as joined:
                until(
                    lambda: status(process.pid, "voluntary_ctxt_switches") != switches
                )
                os.killpg(joined.pid, signal.SIGKILL)
        else:
            join(word, process.pid, tmp_path)
        assert len(process.stdout.read()) == (1 << 20) - 1
        assert process.wait() == 0


def test_a_signal_lets_the_tracer_finish_a_write(tmp_path):
    source = "char bytes[1 << 20]; int main() { return write(1, bytes, 1 << 20) != 1 << 20; }"
    with running(tmp_path, program(tmp_path, source)) as process:
        join("trace", process.pid, tmp_path)
        tracer = status(status(process.pid, "TracerPid"), "Tgid")
        os.kill(int(tracer), signal.SIGTERM)
        assert len(process.stdout.read()) == (1 << 20) - 1
        assert process.wait() == 0


def test_a_joined_process_keeps_its_secrets(tmp_path):
    script = "echo; while sleep 0.01; do test -e /tmp/$API_TOKEN; done"
    with running(
        tmp_path, "env", "API_TOKEN=hunter2222", "sh", "-c", script
    ) as process:
        text = json.dumps(join("trace", process.pid, tmp_path))
    assert "/tmp/***" in text and "hunter" not in text


@BOTH
def test_a_stopped_process_stays_stopped(word, sleeper, tmp_path):
    sleeper.send_signal(signal.SIGSTOP)
    until(lambda: status(sleeper.pid, "State") == "T")
    join(word, sleeper.pid, tmp_path)
    until(lambda: status(sleeper.pid, "State") == "T")
    sleeper.send_signal(signal.SIGCONT)
    sleeper.stdin.close()
    assert sleeper.wait() == 0


def test_a_second_tracer_is_refused_and_ctrl_c_leaves(sleeper):
    command = [CALLCOST, "profile", "-p", str(sleeper.pid)]
    with subprocess.Popen(
        command, start_new_session=True, stdout=subprocess.DEVNULL
    ) as first:
        try:
            until(lambda: status(sleeper.pid, "TracerPid") != "0")
            second = callcost("trace", "-p", str(sleeper.pid), status=3)
            os.killpg(first.pid, signal.SIGINT)
            first.wait(30)
        finally:
            first.kill()
    assert (first.returncode, sleeper.poll()) == (0, None)
    assert "already traced by callcost" in second.stderr


def test_a_server_goes_by_its_title_and_not_by_a_path_in_it(tmp_path):
    script = "echo; exec -a 'web: master -c /etc/web.conf' cat"
    with running(tmp_path, "bash", "-c", script) as process:
        until(lambda: status(process.pid, "Name") == "cat")
        until(lambda: status(process.pid, "State") == "S")
        done = callcost("trace", "-p", process.pid, "--seconds", "0.1")
    assert done.stdout.startswith("web: master -c /etc/web.conf, ")


def test_a_process_that_is_gone_is_named():
    with subprocess.Popen(["true"]) as process:
        pass
    done = callcost("profile", "-p", str(process.pid), status=2)
    assert f"no running process {process.pid}" in done.stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can change its user")
def test_another_users_process_is_named(tmp_path):
    command = "setpriv", "--reuid=65534", "sh", "-c", "echo; read line"
    unprivileged = "setpriv", "--bounding-set=-sys_ptrace"
    with running(tmp_path, *command) as process:
        done = callcost("profile", "-p", process.pid, prefix=unprivileged, status=3)
    assert "it belongs to another user, nobody. Become that user" in done.stderr


def test_a_descendant_that_is_traced_already_is_left_out(tmp_path):
    command = "strace", "-o", "/dev/null", "sh", "-c", "echo; read line"
    with running(tmp_path, *command) as process:
        row = join("profile", process.pid, tmp_path)
    (warning,) = [each for each in row["warnings"] if each["code"] == "not-joined"]
    assert f"already traced by strace (pid {process.pid})" in str(warning)
    assert {site["program"] for site in row["sites"]} == {"strace"}


@BOTH
def test_a_command_that_ends_before_it_is_watched_is_said_to(word):
    row = row_of(callcost(word, "--after", "600", "--format", "json", "--", "true"))
    assert (warning_codes(row), row["sites"]) == (["ended-early"], [])


def test_a_terminal_shows_the_lines_as_they_come(sleeper, tmp_path):
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [CALLCOST, "profile", "-p", str(sleeper.pid), "--seconds", "60"],
        cwd=tmp_path,
        env={**os.environ, "TERM": "xterm"},
        stdout=subprocess.PIPE,
        stderr=terminal,
    ) as joined:
        os.close(terminal)
        shown = b""
        while shown.count(b"app.py:4 in nap") < 2:
            shown += os.read(screen, 4096)
        joined.send_signal(signal.SIGINT)
        assert b"app.py:4 in nap" in joined.stdout.read()
    os.close(screen)
    assert joined.returncode == 0 and b"Watching; Ctrl-C" in shown


@pytest.mark.skipif(not os.access("/dev/fuse", os.W_OK), reason="FUSE is closed")
@BOTH
def test_a_fuse_daemon_is_joined_with_its_client(word, tmp_path):
    command = "unshare", "-Urm", PYTHON, FIXTURES / "fuse_daemon.py"
    with running(tmp_path, *command) as process:
        row = join(word, process.pid, tmp_path)
        assert process.poll() is None
    assert any("/dev/fuse" in site["paths"] for site in row["sites"])
