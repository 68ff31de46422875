"""What a command's code decides is gated, and what varies is found by running it again."""

import json
import re
import subprocess

import pytest
import yaml
from harness import callcost, compile_c, report
from saved import load, save

PROGRAM = """#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#define TIMES(n, call) for (int i = 0; i < n; i++) call
static void *idle(void *unused) {{ return unused; }}
static long run_number(void) {{
    int runs = open("runs", O_WRONLY | O_CREAT | O_APPEND, 0600);
    return write(runs, "x", 1), lseek(runs, 0, SEEK_END) - 1;
}}
int main(void) {{
    pthread_t thread; struct stat about; int fd = open("app.c", O_RDONLY);
    pthread_create(&thread, NULL, idle, NULL), pthread_join(thread, NULL);
    {};
}}"""
LINE = "app.c:18 in main"
STATS = 'TIMES(100, stat("app.c", &about))'
BUILD = "cc -g -pthread app.c -o app"


def build(folder, line):
    (folder / "app.c").write_text(PROGRAM.format(line))
    subprocess.run(BUILD.split(), cwd=folder, check=True)


def rules_in(folder, probe="trace/command"):
    rules = yaml.safe_load((folder / "callcost.yml").read_text())["expect"][probe]
    return dict(rule.split(" ", 1) for rule in rules)


def commit(folder):
    (folder / ".gitignore").write_text("app\nruns\n")
    identity = "-c", "user.name=a", "-c", "user.email=a@b"
    for words in ["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "a"]:
        subprocess.run(["git", *words], cwd=folder, check=True)


def traced_with_variable(command, **options):
    words = "trace", "--versus", "env:A=b", "--format", "json", "--", command
    return json.loads(callcost(*words, **options).stdout)["results"]


def runs_of(row):
    return row["command"].get("runs", {"count": 1})["count"]


@pytest.mark.parametrize(
    "change, times, name",
    [
        (f"{STATS}; TIMES(50, usleep(1))", 50, "clock_nanosleep"),
        (f"{STATS}; TIMES(50, fork() ? wait(NULL) : (_exit(0), 0))", 50, "clone"),
        pytest.param(
            f"{STATS}; TIMES(5000, getpid())", 5000, "getpid", marks=pytest.mark.slow
        ),
        ("TIMES(100, fsync(fd))", 100, "fsync"),
    ],
    ids=["sleeps", "forks", "getpid", "fsyncs for stats"],
)
def test_what_the_code_decides_fails_with_its_line(tmp_path, change, times, name):
    build(tmp_path, STATS)
    callcost("check", "--init", "--", "./app", cwd=tmp_path)
    callcost("check", cwd=tmp_path)
    commit(tmp_path)
    build(tmp_path, change)
    checked = callcost("check", cwd=tmp_path, status=1).stdout
    assert re.search(rf"^[\s|]*{times:,} {name} .*at {LINE}", checked, re.M)

    rules = "probes: {app/command: {run: [./app]}}"
    versus = "check", "-", "--versus", "git:HEAD", "--build", BUILD
    findings = report(*versus, input=rules, cwd=tmp_path, status=1)["check"]["findings"]
    (rise,) = (f for f in findings if f["rule"] == f"syscalls.{name} <= git:HEAD")
    assert (rise["outcome"], rise["value"]) == ("failed", times)
    assert LINE in rise["detail"]


@pytest.mark.parametrize("call", ["usleep(1)", "fork() ? wait(NULL) : (_exit(0), 0)"])
def test_saved_runs_are_gated_on_far_more_sleeps_and_starts(tmp_path, call):
    for times in 1, 3, 50:
        build(tmp_path, f"TIMES({times}, {call})")
        callcost("trace", "-o", f"{times}.json", "--", "./app", cwd=tmp_path)
    callcost("compare", "1.json", "3.json", cwd=tmp_path)
    assert (
        LINE in callcost("compare", "1.json", "50.json", cwd=tmp_path, status=1).stdout
    )


ALONE = """import mmap, threading, time
for _ in range({}):
    {}
"""


@pytest.mark.parametrize(
    "call, gate",
    [
        ("time.sleep(1e-6)", "compare"),
        ("mmap.mmap(-1, 4096).close()", "--versus"),
    ],
)
def test_four_times_the_sleeps_or_mappings_fail(tmp_path, call, gate):
    command = ["/usr/bin/python3", "-S", "app.py"]
    for times in 100, 400:
        (tmp_path / "app.py").write_text(ALONE.format(times, call))
        callcost("trace", "-o", f"{times}.json", "--", *command, cwd=tmp_path)
        if times == 100:
            commit(tmp_path)
    rules = json.dumps({"probes": {"app/command": {"run": command}}})
    words = {
        "compare": ["compare", "100.json", "400.json"],
        "--versus": ["check", "-", "--versus", "git:HEAD"],
    }[gate]
    assert "app.py:3" in callcost(*words, input=rules, cwd=tmp_path, status=1).stdout


def test_one_more_mapping_by_the_code_itself_fails_against_a_revision(tmp_path):
    maps = "TIMES({}, mmap(0, 1, PROT_READ, MAP_PRIVATE, fd, 0))"
    build(tmp_path, maps.format(100))
    commit(tmp_path)
    build(tmp_path, maps.format(101))
    rules = "probes: {app/command: {run: [./app]}}"
    versus = "check", "-", "--versus", "git:HEAD", "--build", BUILD
    assert LINE in callcost(*versus, input=rules, cwd=tmp_path, status=1).stdout


def test_one_timeout_is_a_sleep_where_no_thread_could_end_it(tmp_path):
    wait = "threading.Event().wait(0.001)"
    (tmp_path / "app.py").write_text(ALONE.format(0, wait))
    callcost("check", "--init", "--", "/usr/bin/python3", "-S", "app.py", cwd=tmp_path)
    callcost("check", cwd=tmp_path)
    (tmp_path / "app.py").write_text(ALONE.format(1, wait))
    shown = callcost("check", cwd=tmp_path, status=1).stdout
    assert "repeatable.timeouts" in shown and "app.py:3" in shown


SERVER = """import os, select
def serve(turns, requests, handle):
    quiet, _ = os.pipe()
    for _ in range(turns):
        os.getppid()
        select.select([quiet], [], [], 0.002)
        handle()
    for _ in range(requests):
        os.getpgrp()
"""


def test_a_packages_heartbeat_is_no_rise(tmp_path):
    (tmp_path / "site-packages").mkdir()
    (tmp_path / "site-packages/server.py").write_text(SERVER)
    (tmp_path / "app.py").write_text(
        "import os, server, sys\n"
        "turns, requests, works = map(int, sys.argv[1:])\n"
        "server.serve(turns, requests, lambda: works and os.getuid())\n"
    )

    def risen(before, after):
        for name, numbers in ("old.json", before), ("new.json", after):
            command = "/usr/bin/python3", "-BS", "app.py", *numbers
            env = {"PYTHONPATH": "site-packages"}
            callcost("trace", "-o", name, "--", *command, cwd=tmp_path, env=env)
        done = report("compare", "old.json", "new.json", cwd=tmp_path, status=None)
        failed = [change["field"] for change in done["changes"] if change["fails"]]
        return {field.split(".")[1] for field in failed if "." in field}

    assert risen([2, 9, 0], [7, 9, 0]) == set()
    assert risen([2, 9, 1], [7, 10, 1]) == {"getpgrp", "getuid"}


WAITS = """#include <linux/futex.h>
#include <poll.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
int main(void) {{
    struct timespec brief = {{0, 1000}};
    int word = 0;
    for (int i = 0; i < 100; i++) syscall(SYS_futex, &word, FUTEX_WAIT, 1, &brief);
    for (int i = 0; i < 100; i++) poll(&(struct pollfd){{1, POLLOUT}}, 1, 1);
    for (int i = 0; i < 50; i++) {};
}}"""


@pytest.mark.parametrize(
    "sleep",
    [
        "syscall(SYS_futex, &word, FUTEX_WAIT, 0, &brief)",
        "poll(&(struct pollfd){1, 0}, 1, 1)",
    ],
)
def test_sleeps_do_not_fit_into_the_room_of_other_waits(tmp_path, sleep):
    def build_with(line):
        (tmp_path / "app.c").write_text(WAITS.format(line))
        subprocess.run(BUILD.split(), cwd=tmp_path, check=True)

    def alarms(*options, status):
        checked = report("check", *options, cwd=tmp_path, status=status)
        findings = checked["check"]["findings"]
        return [(f["rule"], f["value"]) for f in findings if f["outcome"] != "passed"]

    build_with("")
    callcost("check", "--init", "--", "./app", cwd=tmp_path)
    assert alarms("-o", "same.json", status=0) == []
    build_with(sleep)
    broken = [("repeatable.timeouts <= 0", 50)]
    assert alarms("-o", "more.json", status=1) == broken
    assert alarms("--from", "more.json", status=1) == broken
    shown = callcost("check", "--from", "more.json", cwd=tmp_path, status=1).stdout
    assert re.search(r"comes first:[\s|]*50 \w+ .*at app.c:11 in main\n\n", shown)

    older = load(tmp_path / "same.json")
    for site in older["results"][0]["sites"]:
        site.pop("timeouts", None)
    save(tmp_path / "older.json", older)
    unknown = [("repeatable.timeouts <= 0", None)]
    assert alarms("--from", "older.json", status=3) == unknown


def test_a_rule_that_a_child_breaks_names_the_line_that_starts_it(tmp_path):
    (tmp_path / "child.sh").write_text(":")
    build(tmp_path, 'system("sh child.sh")')
    callcost("check", "--init", "--", "./app", cwd=tmp_path)
    (tmp_path / "child.sh").write_text("umask 0")
    shown = callcost("check", cwd=tmp_path, status=1).stdout
    assert f"umask, started at {LINE}" in shown
    build(tmp_path, 'system("sh child.sh"), getpgrp()')
    shown = callcost("check", cwd=tmp_path, status=1).stdout
    assert f"getpgrp at {LINE}" in shown


def test_fractions_that_are_close_are_not_called_the_same(tmp_path):
    call = "static int n; if (++n % 10 == 0) getppid();"
    words = "eval", "c", call, "--no-time", "--versus", "env:A=b"
    saved = report(*words)
    for row, amount in zip(saved["results"][-2:], (0.1, 0.102)):
        assert row["syscalls"]["by_name"].keys() == {"getppid"}
        for counts in row["syscalls"], row["syscalls"]["total"]:
            counts.update(per_call=amount, by_name={"getppid": amount})
    shown = callcost("report", save(tmp_path / "close.json", saved)).stdout
    assert "only in fractions" in shown and "No count" not in shown


def test_a_change_in_the_heaps_growth_is_told(tmp_path):
    compile_c(
        """#include <stdio.h>
#include <stdlib.h>
int main(void) {
    for (int round = 0; round < 300; round++) {
        void *volatile blocks[10];
        for (int i = 0; i < 10; i++) blocks[i] = malloc(100000);
        for (int i = 0; i < 10; i++) free(blocks[i]);
    }
    printf("read %c\\n", getchar());
}""",
        tmp_path / "app",
    )
    versus = "--versus", "env:MALLOC_TRIM_THRESHOLD_=2097152"
    done = callcost("trace", *versus, "--", tmp_path / "app", input="a")
    before, after = re.search(r"syscalls.brk: ([\d,]+) → (\d+)", done.stderr).groups()
    assert int(before.replace(",", "")) > 1000 and int(after) < 20
    assert "No count" not in done.stderr and "running it again" in done.stderr
    assert done.stdout == "read a\n" * 2


def test_rows_that_agree_run_once_each():
    versus = "trace", "--versus", "env:A=b"
    assert "No count differs" in callcost(*versus, "--", "true").stderr
    assert [runs_of(row) for row in traced_with_variable("true")] == [1, 1]


def test_a_count_that_varies_on_both_sides_is_no_change(tmp_path):
    # Only the first two runs differ.
    build(
        tmp_path, "long run = run_number(); TIMES((run < 2 ? run : run / 2), getppid())"
    )
    versus = "trace", "--versus", "env:A=b", "--", "./app"
    shown = callcost(*versus, cwd=tmp_path).stderr
    assert re.search(r"only in what may vary from run to run: .*getppid 0 → 1", shown)
    assert "No count" not in shown and "changes with" not in shown


def test_a_rise_within_what_a_count_varies_cannot_be_told(tmp_path):
    varying = "long run = run_number(); TIMES({} + run % 2 * 10, getppid())"
    build(tmp_path, varying.format(0))
    (tmp_path / "callcost.yml").write_text("probes: {app/command: {run: [./app]}}")
    commit(tmp_path)
    versus = "check", "--versus", "git:HEAD", "--build", BUILD
    for more, status, outcome in (12, 3, "unsteady"), (40, 1, "failed"):
        build(tmp_path, varying.format(more))
        checked = report(*versus, cwd=tmp_path, status=status, writes=["runs"])
        (finding,) = checked["check"]["findings"]
        assert finding["outcome"] == outcome
        assert finding["observed"] == f"{more} .. {more + 10}"


def test_a_command_that_cannot_run_again_keeps_its_counts(tmp_path):
    build(tmp_path, 'TIMES(3, getenv("A") && usleep(1)); return run_number() > 1')
    plain, other = traced_with_variable("./app", cwd=tmp_path)
    assert [warning["code"] for warning in plain["warnings"]] == ["not-repeated"]
    assert (other["status"], other["syscalls"]["by_name"]["clock_nanosleep"]) == (
        "ok",
        3,
    )


def test_a_missed_rule_is_tried_until_it_holds_or_is_surely_broken(tmp_path):
    def checked(line, status, *options):
        build(tmp_path, line)
        (tmp_path / "runs").unlink(missing_ok=True)
        done = report("check", *options, cwd=tmp_path, status=status)
        return runs_of(done["results"][0])

    build(tmp_path, "run_number()")
    callcost("check", "--init", "--", "./app", cwd=tmp_path)
    assert checked("run_number()", 0) == 1
    assert checked("if (run_number() < 5) usleep(1)", 0) == 6
    assert checked("run_number(), getppid()", 1) == 8
    assert checked("run_number(), usleep(1)", 1, "-o", "all.json") == 8
    callcost("check", "--from", "all.json", cwd=tmp_path, status=1)
    callcost("trace", "-o", "one.json", "--", "./app", cwd=tmp_path)
    untold = callcost("check", "--from", "one.json", cwd=tmp_path, status=3)
    assert "it takes 8 runs to tell" in untold.stdout


def test_init_gives_room_where_counts_varied_and_holds_a_first_run_apart(tmp_path):
    build(
        tmp_path,
        "long run = run_number(); TIMES(10 + run % 3, getppid());"
        "TIMES((run ? 2 : 9), getuid()); TIMES(4, getgid()); TIMES(7, usleep(1))",
    )
    callcost("check", "--init", "--", "./app", cwd=tmp_path)
    assert (tmp_path / "runs").read_text() == "xxxxx"
    rules = rules_in(tmp_path)
    names = "getppid", "getuid", "getgid", "clock_nanosleep"
    budgets = [rules[f"repeatable.{name}"] for name in names]
    assert budgets == ["<= 14", "<= 2", "<= 4", "<= 7"]
    assert (rules["steady.getuid"], rules["repeatable.other"]) == ("<= 9", "== 0")
    assert "seen: 10 to 12" in (tmp_path / "callcost.yml").read_text()
    callcost("check", cwd=tmp_path)
    (tmp_path / "runs").unlink()
    callcost("check", cwd=tmp_path)


def test_a_command_that_looks_through_its_folder_passes_its_new_rules(tmp_path):
    (tmp_path / "test_a.py").write_text(
        "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): pass\n"
    )
    callcost(
        "check", "--init", "--", "/usr/bin/python3", "-m", "unittest", cwd=tmp_path
    )
    callcost("check", cwd=tmp_path)


def test_damaged_runs_are_refused(tmp_path):
    callcost("check", "--init", "-o", "a.json", "--", "true", cwd=tmp_path)
    saved = json.loads((tmp_path / "a.json").read_text())
    saved["results"][0]["command"]["runs"]["lines"][0]["counts"].pop()
    error = callcost("report", "-", input=json.dumps(saved), status=2).stderr
    assert "runs.lines[0].counts[4]" in error
