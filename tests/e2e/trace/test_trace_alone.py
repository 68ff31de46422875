"""A traced command behaves as it does alone."""

import json
import os
import select
import signal
import subprocess
import tempfile
import pathlib

import pytest
from harness import CALLCOST, callcost, marked_processes, warning_codes
from tracing import copy_for_anybody, program, traced, traced_rows

COUNTS_SIGNALS = """volatile int came;
void count(int number) { came++; }
int main(int argc, char **argv) {
    for (int number = 1; number <= SIGRTMAX; number++) signal(number, count);
    if (argc > 1) setpgid(0, 0);
    dprintf(1, "ready\\n");
    while (!came) usleep(1000);
    usleep(100000);
    dprintf(1, "came %d\\n", came);
}"""


def test_a_child_goes_on_whose_parent_ends_within_its_fork(tmp_path):
    source = """void *forks(void *unused) { for (;;) if (!fork()) _exit(0); }
        int main(void) { pthread_t t;
            for (int i = 0; i < 3; i++) pthread_create(&t, NULL, forks, NULL);
            usleep(2000); _exit(0); }"""
    script = f"for i in $(seq 40); do {program(tmp_path, source)} | cat; done; echo all"
    done = callcost("trace", "--no-stacks", "--", "sh", "-c", script, timeout=120)
    assert done.stdout == "all\n" and "outlived" not in done.stderr


def test_it_keeps_its_input_output_and_status(tmp_path):
    script = "cat; echo complaint >&2; exit 7"
    (row,), done = traced_rows(tmp_path, "sh", "-c", script, input="text", status=3)
    assert done.stdout == "text" and done.stderr.startswith("complaint\n")
    assert "exited with status 7" in done.stderr
    assert (row["status"], row["command"]["exit_status"]) == ("failed", 7)
    assert row["syscalls"]["by_name"]["execve"] == 2
    row = traced(tmp_path, "sh", "-c", "kill -KILL $$", status=3)
    assert "SIGKILL" in row["reason"] and row["command"]["signal"] == signal.SIGKILL


def test_it_inherits_what_it_would_have():
    def unusual():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        os.dup2(1, 9)
        os.close(0)

    fields = "^(Sig(Blk|Ign)|Cpus_allowed|NoNewPrivs|Seccomp|Umask|NSpgid|Max|policy)"
    files = [f"/proc/self/{name}" for name in ("status", "limits")]
    for command in (["grep", "-hE", fields, *files], ["ls", "/proc/self/fd"], ["env"]):
        alone, under = (
            subprocess.run(
                [*prefix, *command],
                capture_output=True,
                preexec_fn=unusual,
                close_fds=False,
            ).stdout
            for prefix in ([], [CALLCOST, "trace", "--"])
        )
        assert alone and under == alone


def start(folder, *command, **options):
    process = subprocess.Popen(
        [CALLCOST, "trace", "-o", "r.json", "--", *command],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        **options,
    )
    assert process.stdout.readline() == "ready\n"
    return process


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("arguments", [[], ["in its own group"]])
def test_a_signal_reaches_it_once(tmp_path, send, arguments):
    process = start(tmp_path, program(tmp_path, COUNTS_SIGNALS), *arguments)
    send(process.pid, signal.SIGTERM)
    output, table = process.communicate(timeout=60)
    assert (output, process.returncode) == ("came 1\n", 0) and "system calls" in table


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("name", ["ABRT", "PIPE", "PWR", "URG", "XCPU", "RTMIN"])
def test_so_does_an_uncommon_one(tmp_path, send, name):
    process = start(tmp_path, program(tmp_path, COUNTS_SIGNALS))
    send(process.pid, getattr(signal, f"SIG{name}"))
    output, table = process.communicate(timeout=60)
    assert (output, process.returncode) == ("came 1\n", 0) and "system calls" in table


def test_the_reader_of_its_output_sees_it_closed(tmp_path):
    script = "echo ready; exec >&-; read answer; echo got $answer >&2"
    process = start(tmp_path, "sh", "-c", script, stdin=subprocess.PIPE)
    assert select.select([process.stdout], [], [], 30)[0]
    assert process.stdout.read() == ""
    assert process.communicate("it\n", timeout=60)[1].startswith("got it\n")


def test_the_writer_of_its_input_sees_it_closed(tmp_path):
    script = "exec <&-; echo ready; exec sleep 60"
    with start(tmp_path, "sh", "-c", script, stdin=subprocess.PIPE) as process:
        hangup = select.poll()
        hangup.register(process.stdin, select.POLLERR)
        seen = hangup.poll(30_000)
        process.terminate()
    assert seen


@pytest.mark.parametrize("option", ["--format=json", "--output=json:/dev/stdout"])
def test_a_report_still_follows_an_output_that_it_closed(option):
    done = callcost("trace", option, "--", "sh", "-c", "exec >&-")
    assert json.loads(done.stdout)["results"][0]["status"] == "ok"


def test_killing_callcost_leaves_nothing(tmp_path):
    env = {**os.environ, "CALLCOST_TEST_MARK": str(tmp_path)}
    process = start(tmp_path, "sh", "-c", "echo ready; exec sleep 100", env=env)
    process.kill()
    process.communicate(timeout=60)
    assert marked_processes(tmp_path) == []


def test_one_that_is_stopped_by_its_pid_goes_on_when_continued(tmp_path):
    script = "(while kill -CONT $$; do sleep 0.05; done 2>&-) & kill -STOP $$; echo on"
    assert traced_rows(tmp_path, "sh", "-c", script, timeout=60)[1].stdout == "on\n"


def test_a_daemon_is_not_even_woken(tmp_path):
    source = """int main() {
        struct epoll_event event = {EPOLLIN};
        int go = open("go", O_RDWR), poller = epoll_create(1);
        epoll_ctl(poller, EPOLL_CTL_ADD, go, &event);
        if (daemon(1, 0)) return 1;
        int ready = epoll_wait(poller, &event, 1, 60000);
        dprintf(open("reply", O_WRONLY), "%d", ready);
    }"""
    os.mkfifo(tmp_path / "go")
    os.mkfifo(tmp_path / "reply")
    assert warning_codes(traced(tmp_path, program(tmp_path, source))) == ["outlived"]
    with open(tmp_path / "go", "r+b", buffering=0) as go:
        go.write(b"x")
        assert (tmp_path / "reply").read_text() == "1"


def test_a_child_that_is_still_at_work_is_counted(tmp_path):
    source = "int main() { if (!fork()) for (int i = 0; i < 200; i++) getpgid(0); }"
    row = traced(tmp_path, program(tmp_path, source))
    assert row["syscalls"]["by_name"]["getpgid"] == 200 and row["warnings"] == []


def test_a_debugger_and_leak_sanitizer_are_named(tmp_path):
    debugged = program(tmp_path, "int main() { ptrace(PTRACE_TRACEME, 0, 0, 0); }")
    assert warning_codes(traced(tmp_path, debugged)) == ["debugger"]
    checked = program(tmp_path, "int main() {}", "-fsanitize=leak")
    assert "leak-sanitizer" in warning_codes(traced(tmp_path, checked, status=None))
    remedy = "--env", "LSAN_OPTIONS=detect_leaks=0"
    assert warning_codes(traced(tmp_path, checked, options=remedy)) == []


def test_setuid_is_named():
    # Root's tracing takes no privileges away, so root runs a copy as nobody.
    user = {"user": 65534} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        folder.chmod(0o755)
        copy = copy_for_anybody(folder)
        command = "trace", "--", "/usr/bin/su", "--version"
        done = callcost(*command, program=copy, cwd=folder, **user)
    assert "warning (setuid): trace/command: su is setuid" in done.stderr
