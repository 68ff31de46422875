"""Stacks that go on across a hand-over: to the line that asked for the work, or started it."""

import collections
import json
import os
import re
import select
import signal
import subprocess

import pytest
from asks import DEFERRED, NO_PERF, plant
from harness import CALLCOST, callcost, compile_c, rows, wait_until, warning_codes
from tracing import PYTHON, counts_of, program, strace_counts, traced, traced_rows

NODES = ["node", pytest.param("CALLCOST_TEST_NEWEST_NODE", marks=pytest.mark.slow)]


def users_line(site):
    """How the innermost line of the user's stands to the system call, and its number."""
    for frame in site["stack"]:
        if frame.get("author") == "user" and frame["line"]:
            kinds = [kind for kind in ("started", "asked") if frame.get(kind)]
            return (*kinds, "own")[0], frame["line"]
    return None


def by_line(row, path):
    """The system calls on that file, as {line: {name: count}}."""
    lines = collections.defaultdict(collections.Counter)
    for site in row["sites"]:
        for name, (count, *_) in zip(site["paths"], site.get("path_costs", [])):
            if re.search(rf"(^|/){path}$", name):
                lines[users_line(site)][site["syscall"]] += count
    return lines


def total(row, path):
    return sum(by_line(row, path).values(), collections.Counter())


@pytest.mark.parametrize("node", NODES)
def test_interleaved_work_comes_back_at_its_own_lines(tmp_path, node):
    node = os.environ[node] if node.isupper() else node
    planted = plant(tmp_path, seed=23)
    row = traced(tmp_path, node, "app.js", timeout=180)
    for line, (ask, turns) in planted.items():
        found = by_line(row, f"f{line}")
        if ask in DEFERRED:
            assert found and not any(at and at[0] == "asked" for at in found), ask
            continue
        assert list(found) == [("asked", line)], ask
        first = "statx" if ".stat(" in ask else "chmod" if "chmod" in ask else "openat"
        assert (
            found["asked", line]["access" if "access" in ask else first] == turns
        ), ask
    ours, theirs = counts_of(row), strace_counts(tmp_path, node, "app.js")
    for name in "access", "chmod", "ftruncate", "statx":
        assert ours[name] == theirs[name]


STATS = """const fs = require('fs').promises;
(async function main() {
  for (let i = 0; i < 1000; i++) await fs.stat('app.js');
})();
"""


def test_a_thousand_stats_are_at_the_line_that_asked_in_every_format(tmp_path):
    (tmp_path / "app.js").write_text(STATS)
    command = "--sort", "count", "--per", "main", "-o", "r.json", "--", "node", "app.js"
    table = callcost("trace", *command, cwd=tmp_path).stderr
    assert re.search(r" 1,000  statx +asked at app\.js:3 in main\b", table), table

    def shown(*options):
        return callcost("report", "r.json", *options, cwd=tmp_path).stdout

    assert "asked at app.js in main" in shown("--by", "function", "--sort", "count")
    for form in "markdown", "html":
        assert "asked at app.js:3" in shown("--format", form, "--sort", "count")
    folded = shown("--format", "collapsed", "--sort", "count")
    assert re.search(r"main \(app\.js:3\);stat .*;\(asked for\);.*statx 999\n", folded)
    # A function's row, and so a stored rule for it, has only what the function does itself.
    whole, function = json.loads((tmp_path / "r.json").read_text())["results"]
    assert function["call"] == "main" and "statx" not in function["syscalls"]["by_name"]
    # The pool was made for that line, but waits for anybody's jobs.
    assert not any(f.get("started") for site in whole["sites"] for f in site["stack"])


HANDED_ON = """const fs = require('fs'), fsp = fs.promises, queue = require('queue');
(async () => {
  const file = await fsp.open('stream');
  await new Promise((done) => file.createReadStream().on('close', done).resume());
  await fsp.stat('lib.mjs');
  await import('./lib.mjs');
  queue('first');
  queue('second');
  await fsp.rm('tree', { recursive: true });
})();
"""
QUEUE = """const waiting = [];
const next = () => require('fs').stat(waiting[0], () => waiting.shift() && waiting[0] && next());
module.exports = (path) => waiting.push(path) == 1 && next();
"""


@pytest.mark.parametrize("node", NODES)
def test_work_that_only_follows_a_job_is_not_taken_for_a_step_of_it(tmp_path, node):
    (tmp_path / "node_modules").mkdir()
    (tmp_path / "tree").mkdir()
    files = {"app.js": HANDED_ON, "node_modules/queue.js": QUEUE, "stream": "x"}
    for name, text in {**files, "lib.mjs": "", "tree/leaf": ""}.items():
        (tmp_path / name).write_text(text)
    row = traced(tmp_path, os.environ[node] if node.isupper() else node, "app.js")
    assert by_line(row, "stream")["asked", 3] == {"openat": 1}
    assert by_line(row, "stream")[None]["read"] == 2
    assert by_line(row, "lib.mjs")["asked", 5] == {"statx": 1}
    assert list(by_line(row, "first")) == [("asked", 7)]
    assert list(by_line(row, "second")) == [None]
    assert list(by_line(row, "leaf")) == [("asked", 9)]


SIGNALS = """const fs = require('fs').promises, seen = { SIGTRAP: 0, SIGWINCH: 0 };
for (const name in seen) process.on(name, () => seen[name]++);
(async () => {
  for (let i = 1; i <= 20; i++)
    for (const name in seen) {
      process.kill(process.pid, name);
      do await fs.stat('app.js'); while (seen[name] < i);
    }
  const script = "require('fs').stat('child', () => {})";
  require('child_process').execFileSync(process.execPath, ['-e', script]);
  console.log(JSON.stringify(seen));
})();
"""


@pytest.mark.parametrize("script", ["exec node app.js", "node app.js; exit"])
def test_a_programs_own_signals_and_children_are_left_alone(tmp_path, script):
    (tmp_path / "app.js").write_text(SIGNALS)
    (row,), done = traced_rows(tmp_path, "sh", "-c", script)
    assert json.loads(done.stdout) == {"SIGTRAP": 20, "SIGWINCH": 20}
    assert by_line(row, "app.js")["asked", 7]["statx"] >= 40
    assert list(by_line(row, "child")) == [("asked", 1)]


BUSY = """const fs = require('fs');
process.stdin.on('data', () => fs.stat('.', () => console.log('alive')));
for (let i = 0; i < 8; i++) (function again() { fs.stat('.', again); })();
"""


def answer(process):
    print(file=process.stdin, flush=True)
    return process.stdout.readline()


def has_breakpoints(pid):
    """Of callcost, whose tracer may be a child of the process that was started."""
    try:
        with open(f"/proc/{pid}/status") as status:
            tracer = re.search(r"TracerPid:\s+(\d+)", status.read())[1]
        folder = f"/proc/{tracer}/fd"
        return any("perf" in os.readlink(f"{folder}/{fd}") for fd in os.listdir(folder))
    except FileNotFoundError:
        return False


@pytest.mark.parametrize(
    "ends",
    [
        [signal.SIGKILL, signal.SIGINT],
        pytest.param([signal.SIGKILL] * 25, marks=pytest.mark.slow),
    ],
)
def test_a_joined_process_runs_on_however_callcost_ends(tmp_path, ends):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["node", "-e", BUSY], **pipes) as node:
        try:
            assert answer(node) == "alive\n"
            for number in ends:
                command = CALLCOST, "trace", "-p", str(node.pid), "-o", "r.json"
                with subprocess.Popen(
                    command, cwd=tmp_path, stderr=subprocess.DEVNULL
                ) as tracer:
                    try:
                        wait_until(lambda: has_breakpoints(node.pid))
                        assert answer(node) == "alive\n"
                    finally:
                        tracer.send_signal(number)
                assert answer(node) == "alive\n"
        finally:
            node.kill()
    if ends[-1] == signal.SIGINT:
        (row,) = json.loads((tmp_path / "r.json").read_text())["results"]
        assert {users_line(s) for s in row["sites"] if s["syscall"] == "statx"} - {
            None
        } == {("asked", 2), ("asked", 3)}


def test_without_perf_events_only_the_commands_own_process_has_lines(tmp_path):
    spawn = "require('child_process').execFileSync('node', ['child.js']);"
    (tmp_path / "app.js").write_text(STATS.replace("1000", "10") + spawn)
    (tmp_path / "child.js").write_text("require('fs').stat('childs', () => {});")
    prefix = [compile_c(NO_PERF, tmp_path / "no-perf")]
    row = traced(tmp_path, "node", "app.js", prefix=prefix)
    assert by_line(row, "app.js")["asked", 3] == {"statx": 10}
    assert by_line(row, "childs") == {None: {"statx": 1}}
    assert "no-breakpoints" in warning_codes(row)


def test_a_child_runs_on_when_callcost_is_killed_with_its_command(tmp_path):
    (tmp_path / "child.js").write_text(BUSY + "process.stdin.on('end', process.exit);")
    (tmp_path / "app.js").write_text(
        "const { spawn } = require('child_process');"
        "const start = () => spawn('node', ['child.js'], { stdio: 'inherit' });"
        "require('fs').stat('.', () => console.log(process.pid) ?? start());"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = CALLCOST, "trace", "--", "node", "app.js"
    with subprocess.Popen(command, cwd=tmp_path, **pipes) as tracer:
        try:
            first = os.pidfd_open(int(tracer.stdout.readline()))
            assert answer(tracer) == "alive\n"
        finally:
            tracer.kill()
        assert select.select([first], [], [], 60)[0]
        os.close(first)
        assert answer(tracer) == "alive\n"


# Adopts the command when callcost is gone, to see what it has died of.
KILLER = """import ctypes, os, subprocess, sys
ctypes.CDLL(None).prctl(36, 1)  # PR_SET_CHILD_SUBREAPER
with subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE) as tracer:
    command = int(tracer.stdout.readline())
    tracer.kill()
while (ended := os.wait())[0] != command: pass
print(ended[1])
"""


@pytest.mark.slow
def test_a_command_that_is_killed_with_callcost_dumps_no_core():
    script = BUSY + "setTimeout(console.log, 50, `${process.pid}`);"
    command = PYTHON, "-c", KILLER, CALLCOST, "trace", "--", "node", "-e", script
    for _ in range(12):
        assert int(subprocess.check_output(command, timeout=60)) == signal.SIGKILL


STARTS = """import concurrent.futures, os, subprocess, threading
def own(): os.access("own", 0)
for n in range(20): subprocess.run(["sh", "-c", "test -e one; /bin/ls two; :"], stderr=-3)
for n in range(3): subprocess.run(["sh", "-c", "test -e one; :"])
threads = [threading.Thread(target=os.access, args=("thread", 0)) for n in range(7)]
for each in threads: each.start()
threading.Thread(target=own).start()
pool = concurrent.futures.ThreadPoolExecutor(1)
pool.submit(int).result()
pool.submit(os.access, "job", 0).result()
"""


def test_children_and_threads_lead_to_the_line_that_started_them(tmp_path):
    (tmp_path / "app.py").write_text(STARTS)
    row = traced(tmp_path, PYTHON, "app.py")
    counts = {
        path: {at: sum(names.values()) for at, names in by_line(row, path).items()}
        for path in ("one", "thread", "own", "job")
    }
    assert counts == {
        "one": {("started", 3): 20, ("started", 4): 3},
        "thread": {("started", 6): 7},
        "own": {("own", 2): 1},
        "job": {("started", 9): 1},
    }
    assert list(by_line(row, "two")) == [("started", 3)]
    options = "--sort", "count", "--top", 500
    table = callcost("trace", *options, "--", PYTHON, "app.py", cwd=tmp_path).stderr
    assert re.search(r" 20  \w+.* ls: started at app\.py:3 in <module>", table), table


def test_a_thread_of_c_leads_to_its_line(tmp_path):
    source = """int main(void) {
        pthread_t thread;
        pthread_create(&thread, 0, (void *)unlink, "thread");
        pthread_join(thread, 0);
    }"""
    row = traced(tmp_path, program(tmp_path, source))
    assert by_line(row, "thread") == {("started", 3): {"unlink": 1}}


REUSED = """Thread.new {}.join; sleep 0.1
Thread.new('thread', &File.method(:exist?)).join
system('test -e child; :')
"""


def test_a_thread_of_ruby_is_not_charged_to_an_earlier_one(tmp_path):
    (tmp_path / "app.rb").write_text(REUSED)
    row = traced(tmp_path, "ruby", "app.rb")
    assert list(by_line(row, "thread")) == [None]
    assert list(by_line(row, "child")) == [("started", 3)]


GO = """package main
import "example.org/lib"
func main() {
    go lib.Stat()
    lib.Start()
    <-lib.Done; <-lib.Done
    lib.Method()
}
"""
GO_LIB = """package lib
import "os"
var Done = make(chan bool)
func Stat() { os.Stat("users"); Done <- true }
func Start() { go func() { os.Stat("packages"); Done <- true }() }
type name string
func (n name) stat() { os.Stat(string(n)) }
var Method = name("wrapped").stat
"""


@pytest.mark.parametrize(
    "go", ["go", pytest.param("CALLCOST_TEST_NEWEST_GO", marks=pytest.mark.slow)]
)
def test_a_goroutine_leads_to_its_go_statement(tmp_path, go):
    (tmp_path / "vendor/example.org/lib").mkdir(parents=True)
    for name, text in {
        "app.go": GO,
        "go.mod": "module app\ngo 1.19\nrequire example.org/lib v1.0.0\n",
        "vendor/modules.txt": "# example.org/lib v1.0.0\n## explicit\nexample.org/lib\n",
        "vendor/example.org/lib/lib.go": GO_LIB,
    }.items():
        (tmp_path / name).write_text(text)
    go = os.environ[go] if go.isupper() else go
    subprocess.run([go, "build", "-ldflags=-s -w"], cwd=tmp_path, check=True)
    row = traced(tmp_path, "./app")
    assert list(by_line(row, "users")) == [("started", 4)]
    assert list(by_line(row, "packages")) == [None]
    assert list(by_line(row, "wrapped")) == [("own", 7)]


@pytest.mark.slow
def test_a_call_gets_the_line_that_asked():
    call = "let x = 1;\nawait fs.promises.access('/planted').catch(() => {})"
    found = rows("eval", "node", call, "--explain", "--no-time")
    (row,) = [row for row in found.values() if "planted" in row["call"]]
    sites = [site for site in row["sites"] if site["syscall"] == "access"]
    assert {users_line(site) for site in sites} == {("asked", 2)}
    assert sum(site["per_call"] for site in sites) == 1
    options = "--no-time", "--expect", "total.access == 0"
    done = callcost("eval", "node", call, *options, status=1)
    assert "asked at call:2" in done.stdout + done.stderr


@pytest.mark.slow
def test_gates_name_a_new_worker_first(tmp_path):
    def write(line):
        (tmp_path / "app.js").write_text(f"require('fs').statSync('.');\n{line}\n")

    write("")
    callcost("check", "--init", "--", "node", "app.js", cwd=tmp_path)
    for words in "init -q", "add .", "-c user.name=a -c user.email=a@b commit -qm a":
        subprocess.run(["git", *words.split()], cwd=tmp_path, check=True)
    write("new (require('worker_threads').Worker)('', { eval: true });")
    options = "--versus", "git:HEAD", "-o", tmp_path.parent / "worker.md", "--format"
    done = callcost("check", *options, "json", cwd=tmp_path, status=1)
    shown = (tmp_path.parent / "worker.md").read_text()
    assert "app.js:2" in re.findall(r"comes first:\s*```\w*\n(.*)", shown)[0]
    findings = json.loads(done.stdout)["check"]["findings"]
    rises = [f for f in findings if f["outcome"] == "failed" and not f["pattern"]]
    assert any("started at app.js:2" in finding["detail"] for finding in rises)
