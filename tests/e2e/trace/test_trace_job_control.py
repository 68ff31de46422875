"""Stops and Ctrl-C act on a traced command, and on the shell around it, as they do alone."""

import json
import os
import pathlib
import pty
import select
import signal
import subprocess
import time

import jsonschema
import pytest
from harness import CALLCOST, ROOT, callcost, wait_until
from tracing import program

TRACE = f"{CALLCOST} trace -o r.json --"
SHELLS = {"bash": ["bash", "--norc", "--noediting", "-i"], "dash": ["dash", "-i"]}
# With an argument, it handles Ctrl-C and exits with that status. It ends by itself if `end` exists.
SERVER = """int status;
void leave(int number) { _exit(status); }
void test_start() { getppid(); }
int main(int argc, char **argv) {
    if (argc > 1) status = atoi(argv[1]), signal(SIGINT, leave);
    test_start();
    if (access("end", F_OK) == 0) return unlink("end");
    dprintf(1, "ready\\n");
    for (;;) pause();
}"""


class Terminal:
    def __init__(self, folder, shell):
        self.pid, self.fd = pty.fork()
        if self.pid == 0:
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
            os.chdir(folder)
            env = {
                **os.environ,
                "PS1": "prompt>",
                "HISTFILE": "/dev/null",
                "NO_COLOR": "1",
            }
            os.execvpe(shell, SHELLS[shell], env)
        self.unread = ""
        self.type("stty -echo; echo qui''et\n", "quiet", "prompt>")

    def type(self, keys, *awaited):
        """Returns what was shown, up to the last of the awaited texts."""
        os.write(self.fd, keys.encode())
        shown = ""
        for text in awaited:
            while text not in self.unread:
                assert select.select([self.fd], [], [], 60)[0], (text, self.unread)
                self.unread += os.read(self.fd, 4096).decode(errors="replace")
            before, self.unread = self.unread.split(text, 1)
            shown += before + text
        return shown

    def close(self):
        os.close(self.fd)
        os.kill(self.pid, signal.SIGHUP)
        os.waitpid(self.pid, 0)


@pytest.fixture(params=SHELLS)
def terminal(request, tmp_path):
    opened = Terminal(tmp_path, request.param)
    yield opened
    opened.close()


def saved_rows(folder, name="r.json"):
    return json.loads((folder / name).read_text())["results"]


def test_ctrl_z_fg_and_ctrl_c(tmp_path, terminal):
    source = """void pause_nicely(int number) {
        dprintf(1, "tidied\\n");
        raise(SIGSTOP);
        dprintf(1, "resumed\\n");
    }
    int main() {
        char line[99] = "";
        signal(SIGTSTP, pause_nicely);
        dprintf(1, "terminal %d\\n", isatty(0) && isatty(1));
        while (read(0, line, 98) > 0) dprintf(1, "got %s", line);
    }"""
    program(tmp_path, source)
    terminal.type(f"{TRACE} ./app\n", "terminal 1")
    terminal.type("\x1a", "tidied", "Stopped", "prompt>")
    terminal.type("fg\n", "resumed")
    terminal.type("one\n", "got one")
    shown = terminal.type("\x03", "system calls in 1 process", "SIGINT", "prompt>")
    assert "stopped: trace/command" in shown and "failed" not in shown
    terminal.type("echo status $?\n", "status 130")
    assert saved_rows(tmp_path)[0]["command"]["signal"] == signal.SIGINT


@pytest.mark.parametrize("name", ["STOP", "TSTP", "TTIN"])
def test_a_stop_gives_the_prompt_back_and_fg_goes_on(tmp_path, terminal, name):
    stop = f"kill -{name} $$"
    status = f"status {128 + getattr(signal, 'SIG' + name)}"
    command = f"sh -c '{stop}; echo again; {stop}; echo end$((1))'"
    terminal.type(f"{TRACE} {command}\n", "Stopped", "prompt>")
    terminal.type("echo status $?\n", status, "prompt>")
    terminal.type("fg\n", "again\r", "Stopped", "prompt>")
    terminal.type("fg\n", "end1", "system calls in 1 process", "prompt>")
    terminal.type("echo status $?\n", "status 0")


def test_a_read_in_the_background_stops_the_job(tmp_path, terminal):
    terminal.type(f"{TRACE} sed 's/^/got /;q' & echo $! > pid\n", "prompt>")
    stat = pathlib.Path("/proc", (tmp_path / "pid").read_text().strip(), "stat")
    wait_until(lambda: ") T " in stat.read_text())
    terminal.type("fg\none\n", "got one", "system calls", "prompt>")


@pytest.mark.parametrize("number", [signal.SIGCONT, signal.SIGKILL])
def test_a_signal_to_the_stopped_command_itself_acts(tmp_path, terminal, number):
    terminal.type(f"{TRACE} sh -c 'echo $$ > pid; kill -STOP $$'\n", "Stopped")
    os.kill(int((tmp_path / "pid").read_text()), number)
    terminal.type("", "system calls in 1 process")
    wait_until((tmp_path / "r.json").exists)
    killed_by = saved_rows(tmp_path)[0]["command"]["signal"]
    assert killed_by == (None if number == signal.SIGCONT else number)


def test_its_other_processes_run_on_while_it_is_stopped(tmp_path, terminal):
    os.mkfifo(tmp_path / "go")
    script = (
        "(read x < go; echo child$((1)); kill -CONT $$) & kill -STOP $$; echo on$((2))"
    )
    terminal.type(f"{TRACE} sh -c '{script}'\n", "Stopped", "prompt>")
    terminal.type("echo > go\n", "child1", "on2", "system calls in 2 processes")


def test_a_timed_run_stops_the_job_too(terminal):
    command = f"{CALLCOST} trace --rounds 1 -- sh -c 'kill -STOP $$'"
    terminal.type(f"{command}\n", "Stopped", "prompt>")
    terminal.type("fg\n", "Stopped", "prompt>")
    terminal.type("fg\n", "system calls in 1 process", "prompt>")


@pytest.mark.parametrize("around", ["", "bash"])
@pytest.mark.parametrize("handles", ["", "0", "130"])
def test_ctrl_c_ends_a_loop_if_it_does_alone(tmp_path, terminal, around, handles):
    program(tmp_path, SERVER)
    for prefix in "", TRACE:
        loop = f"echo $$ > pid; for i in 1 2; do {prefix} ./app {handles}; touch end on; done"
        terminal.type(f"bash -c '{loop}'\n" if around else f"{loop}\n", "ready")
        # A script that has not yet begun to wait for its child dies, whatever that does.
        shell = pathlib.Path(f"/proc/{int((tmp_path / 'pid').read_text())}/status")
        wait_until(lambda shell=shell: "State:\tS" in shell.read_text())
        shown = terminal.type("\x03", "prompt>")
        assert ("stopped: trace/command" in shown) == bool(prefix)
        assert (tmp_path / "on").exists() == bool(handles)
        for name in "on", "end":
            (tmp_path / name).unlink(missing_ok=True)


def interrupt(folder, *arguments, number=signal.SIGINT, disposition="--default-signal"):
    """Signals the job when the command is ready. Returns the status and standard error."""
    with subprocess.Popen(
        ["env", disposition, CALLCOST, *arguments],
        cwd=folder,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        process_group=0,
    ) as job:
        assert job.stdout.readline() == "ready\n"
        os.killpg(job.pid, number)
        table = job.communicate(timeout=60)[1]
    return job.returncode, table


@pytest.mark.parametrize(
    "handles, number, ending, status",
    [
        ([], signal.SIGINT, -signal.SIGINT, "failed"),
        ([], signal.SIGTERM, 3, "failed"),
        (["0"], signal.SIGINT, 0, "ok"),
        (["2"], signal.SIGINT, 3, "failed"),
    ],
)
def test_a_server_is_stopped_and_has_not_failed(
    tmp_path, handles, number, ending, status
):
    options = "-o", "r.json", "-o", "r.md", "-o", "r.svg"
    command = program(tmp_path, SERVER), *handles
    ended, table = interrupt(tmp_path, "trace", *options, "--", *command, number=number)
    assert ended == ending
    for text in table, (tmp_path / "r.md").read_text():
        assert "stopped" in text and number.name in text and "failed" not in text
    schema = json.loads((ROOT / "docs" / "report.schema.json").read_text())
    jsonschema.validate(json.loads((tmp_path / "r.json").read_text()), schema)
    (row,) = saved_rows(tmp_path)
    assert (row["status"], row["command"]["stopped_by"]) == (status, number)
    assert row["syscalls"]["by_name"]["getppid"] == 1
    assert callcost("report", "r.json", cwd=tmp_path).stdout == table


def test_a_stopped_run_passes_no_gate(tmp_path):
    rule = "total.fsync == 0"
    options = "trace", "--per", "test_*", "--expect", rule, "-o"
    command = "--", program(tmp_path, SERVER), "0"
    status, table = interrupt(tmp_path, *options, "part.json", *command)
    assert status == 3 and "UNKNOWN" in table
    (tmp_path / "end").touch()
    callcost(*options, "whole.json", *command, cwd=tmp_path)
    assert "stopped_by" not in saved_rows(tmp_path, "whole.json")[0]["command"]
    for id in "trace/command", "trace/command/test_start":
        (tmp_path / "rules.yml").write_text(f"expect:\n  {id}: [{rule}]\n")
        check = "check", "rules.yml", "--from"
        callcost(*check, "whole.json", cwd=tmp_path)
        assert "stopped" in callcost(*check, "part.json", cwd=tmp_path, status=3).stdout
    done = callcost("compare", "whole.json", "part.json", cwd=tmp_path, status=1)
    assert "stopped" in done.stdout
    callcost("check", "--init", "--from", "part.json", cwd=tmp_path, status=3)


def test_two_stopped_runs_are_shown_and_not_judged(tmp_path):
    for name, count in ("early", 10), ("late", 500):
        source = f"""int main() {{
            for (int i = 0; i < {count}; i++) getppid();
            dprintf(1, "ready\\n");
            pause();
        }}"""
        app = program(tmp_path, source)
        interrupt(tmp_path, "trace", "-o", f"{name}.json", "--", app)
    for before in "late.json", "early.json":
        shown = callcost("compare", before, "late.json", cwd=tmp_path, status=3).stdout
        assert "both runs were stopped" in shown and "FAILED" not in shown
    assert "getppid" in shown and "500" in shown


def test_the_time_of_a_stopped_run_is_no_sample(tmp_path):
    (tmp_path / "end").touch()
    command = "--", program(tmp_path, SERVER), "0"
    _, table = interrupt(tmp_path, "trace", "--rounds", "3", "-o", "r.json", *command)
    assert "a timed run of the command got SIGINT" in table
    assert saved_rows(tmp_path)[0]["time"] is None


def test_a_hangup_under_nohup_stops_nothing(tmp_path):
    words = "trace", "--expect", "total.fsync == 0", "--", "sh", "-c", "echo ready; cat"
    nohup = {"number": signal.SIGHUP, "disposition": "--ignore-signal=HUP"}
    status, table = interrupt(tmp_path, *words, **nohup)
    assert status == 0 and "stopped" not in table


def stays_stopped(stat):
    """A traced process is in the same state for a moment at each system call."""
    before = stat.read_text()
    time.sleep(0.1)
    return ") t " in before and stat.read_text() == before


def test_ctrl_c_ends_a_check_whose_command_is_stopped(tmp_path, terminal):
    script = "echo $$ > new; mv new pid; kill -STOP $$"
    terminal.type(f"{CALLCOST} check --init -- sh -c '{script}'\n")
    wait_until((tmp_path / "pid").exists)
    stat = pathlib.Path("/proc", (tmp_path / "pid").read_text().strip(), "stat")
    wait_until(lambda: stays_stopped(stat))
    terminal.type("\x03", "prompt>")
    terminal.type("echo status $?\n", "status 130")
