"""One added sleep fails every gate, whichever way its runtime sleeps."""

import json
import os

import pytest
from asks import NO_PERF
from harness import callcost, compile_c, report
from repositories import commit, repository
from workshop import run

slow = pytest.mark.slow

# Each has threads, and sleeps once already. Line 3 is where the change goes.
GO = """package main; import "time"
func main() { done := make(chan int); go func() { time.Sleep(1e6); done <- 1 }()
CHANGE
<-done }"""
NODE = """const nap = ms => new Promise(done => setTimeout(done, ms));
(async () => { await nap(1);
CHANGE
})();"""
JAVA = """public class app { public static void main(String[] words) throws Exception {
Thread.sleep(1);
CHANGE
} }"""
RUBY = """sleep 0.001
Thread.new {
CHANGE
}.join"""
PYTHON = """import _thread, select, time
_thread.start_new_thread(int, ()), time.sleep(0.01)
CHANGE"""
SOURCES = {"go": GO, "js": NODE, "java": JAVA, "rb": RUBY, "py": PYTHON}


class Job:
    def __init__(self, folder, kind, tool):
        tool = os.environ.get(tool, tool)
        self.folder, self.kind, self.file = folder, kind, f"app.{kind}"
        self.build, self.command = {
            "go": (f"{tool} build -ldflags=-s -o app app.go", ["./app"]),
            "js": ("true", [tool, self.file]),
            "java": ("javac app.java", [tool, "app"]),
            "rb": ("true", [tool, "--disable-gems", self.file]),
            "py": ("true", [tool, "-S", self.file]),
        }[kind]
        ignored = "app\n*.class\n*.json\n*.yml\n"
        repository(folder, {self.file: self.source(""), ".gitignore": ignored})
        self.change("")

    def source(self, line):
        return SOURCES[self.kind].replace("CHANGE", line)

    def change(self, line):
        (self.folder / self.file).write_text(self.source(line))
        run(*self.build.split(), cwd=self.folder)

    def start(self, *words, **options):
        callcost(*words, "--", *self.command, cwd=self.folder, **options)

    def versus(self, status, **options):
        rules = json.dumps({"probes": {"app/command": {"run": self.command}}})
        words = "check", "-", "--versus", "git:HEAD", "--build", self.build
        done = report(*words, input=rules, cwd=self.folder, status=status, **options)
        return {finding["rule"]: finding for finding in done["check"]["findings"]}

    def compared(self, status, **options):
        self.start("trace", "-o", "new.json", **options)
        done = report("compare", "old.json", "new.json", cwd=self.folder, status=status)
        return {change["field"]: change for change in done["changes"]}


GO_SLEEP = "time.Sleep(1e6)"
NODE_SLEEP = "await require('timers/promises').setTimeout(1);"


@slow
@pytest.mark.parametrize(
    "kind, tool, sleep",
    [
        ("go", "go", GO_SLEEP),
        ("go", "CALLCOST_TEST_NEWEST_GO", GO_SLEEP),
        ("js", "node", NODE_SLEEP),
        ("js", "CALLCOST_TEST_NEWEST_NODE", "setTimeout(() => {}, 1);"),
        ("java", "java", "Thread.sleep(5);"),
        ("rb", "ruby", "sleep 0.02"),
        ("rb", "CALLCOST_TEST_NEWEST_RUBY", "sleep 0.02"),
        ("py", "/usr/bin/python3", "select.select([], [], [], 0.001)"),
    ],
)
def test_one_added_sleep_fails_every_gate_with_its_line(tmp_path, kind, tool, sleep):
    job = Job(tmp_path, kind, tool)
    job.start("check", "--init")
    job.start("trace", "-o", "old.json")
    callcost("check", cwd=tmp_path)
    job.compared(0)
    job.change(sleep)
    shown = callcost("check", cwd=tmp_path, status=1).stdout
    assert "breaks repeatable.sleep_places <= 1 with 2" in shown
    assert f"sleep at {job.file}:3" in shown
    assert job.versus(1)["sleep_places <= git:HEAD"]["line"] == 3
    assert job.compared(1)["own_sleep_places"]["fails"]


@slow
def test_a_new_caller_of_a_function_that_sleeps_is_a_new_place(tmp_path):
    job = Job(tmp_path, "js", "node")
    job.start("trace", "-o", "old.json")
    job.change("await nap(1);")
    change = job.compared(1)["own_sleep_places"]
    assert (change["before"], change["after"], change["fails"]) == ("1", "2", True)


def test_a_loop_that_polls_is_one_place_and_nodes_own_timers_are_none(tmp_path):
    (tmp_path / "app.js").write_text(
        "const nap = () => new Promise(done => setTimeout(done, 1));\n"
        "async function poll() { for (let i = 0; i < 3; i++) await nap(); }\n"
        "poll(), new (require('net').Socket)().setTimeout(1), AbortSignal.timeout(1);"
    )
    callcost("trace", "-o", "a.json", "--", "node", "app.js", cwd=tmp_path)
    rules = ["repeatable.sleep_places == 1", "repeatable.sleeps == 3"]
    text = json.dumps({"expect": {"trace/command": rules}})
    callcost("check", "-", "--from", "a.json", input=text, cwd=tmp_path)


@slow
def test_more_sleeps_in_one_place_fail(tmp_path):
    job = Job(tmp_path, "js", "node")
    loop = "for (let i = 0; i < {}; i++) await nap(1);"
    job.change(loop.format(1))
    job.start("check", "--init")
    job.start("trace", "-o", "old.json")
    commit(tmp_path, {})
    job.change(loop.format(2))
    assert job.versus(1)["sleeps <= git:HEAD"]["value"] == 3
    job.change(loop.format(20))
    shown = callcost("check", cwd=tmp_path, status=1).stdout
    assert "breaks repeatable.sleeps <= 10 with 21" in shown
    assert job.compared(1)["sleeps"]["fails"]


@slow
def test_without_breakpoints_an_added_wait_for_a_timer_is_unknown(tmp_path):
    refused = {"prefix": [compile_c(NO_PERF, tmp_path / "no-perf")]}
    job = Job(tmp_path / "project", "js", "node")
    job.command = ["timeout", "60", *job.command]
    commit(job.folder, {job.file: "setImmediate(() => {}, 300);"})
    job.start("check", "--init", **refused)
    job.start("trace", "-o", "old.json", **refused)
    callcost("check", cwd=job.folder, **refused)
    (job.folder / job.file).write_text("setTimeout(() => {}, 300);")
    rule = json.dumps({"expect": {"trace/command": "repeatable.sleep_places <= 0"}})
    assert (
        "without breakpoints" in job.compared(3, **refused)["unplaced_sleeps"]["note"]
    )
    shown = callcost(
        "check", "-", "--from", "new.json", input=rule, cwd=job.folder, status=3
    )
    assert "without breakpoints" in shown.stdout
    rise = job.versus(None, **refused)["unplaced_sleeps <= git:HEAD"]
    assert (rise["outcome"], rise["value"]) == ("unsteady", 1)


# A thread is preempted while it passes the breakpoint, and then where only a signal can stop it.
PREEMPTED = """package main; import ("runtime"; "sync/atomic"; "time")
var phase int32
func main() {
    go func() {
        runtime.LockOSThread()
        for atomic.LoadInt32(&phase) == 0 { time.Sleep(0) }
        for {}
    }()
    var stats runtime.MemStats
    for start := time.Now(); time.Since(start) < 4*time.Second; time.Sleep(2e4) {
        runtime.ReadMemStats(&stats)
    }
    atomic.StoreInt32(&phase, 1); time.Sleep(2e7); runtime.GC()
}"""


@slow
def test_a_breakpoint_swallows_no_signal_by_which_go_preempts(tmp_path):
    (tmp_path / "app.go").write_text(PREEMPTED)
    run("go", "build", "app.go", cwd=tmp_path)
    script = "timeout -s KILL 20 ./app; echo status $?"
    assert (
        "status 0" in callcost("trace", "--", "sh", "-c", script, cwd=tmp_path).stdout
    )


def test_without_breakpoints_a_few_more_waits_for_timers_are_chance(tmp_path):
    refused = {"prefix": [compile_c(NO_PERF, tmp_path / "no-perf")], "cwd": tmp_path}
    script = "let n = {}; (function nap() {{ if (n--) setTimeout(nap, 30); }})();"
    for name, naps in ("old.json", 3), ("new.json", 6):
        command = "timeout", "60", "node", "-e", script.format(naps)
        callcost("trace", "-o", name, "--", *command, **refused)
    shown = callcost("compare", "old.json", "new.json", cwd=tmp_path).stdout
    assert "unplaced_sleeps" in shown


def test_a_command_after_check_is_told_where_it_goes(tmp_path):
    words = "check", "--versus", "git:HEAD", "--", "node", "app.js"
    assert "check --init -- COMMAND" in callcost(*words, cwd=tmp_path, status=2).stderr
