"""Whole commands in callcost.yml, in `check` and in `compare`."""

import csv
import io
import json
import re


import jobs
import plants
import pytest
import saved
import yaml
from harness import callcost, compile_c, report, warning_codes

STATS = ("stat", "newfstatat", "statx")


def trace(folder, name, *command, options=(), status=0):
    callcost("trace", *options, "-o", name, "--", *command, cwd=folder, status=status)
    return name


def failures(folder, before, after, status):
    changes = report("compare", before, after, cwd=folder, status=status)["changes"]
    return {change["field"]: change for change in changes if change["fails"]}


def rules_in(text):
    return {
        probe: dict(rule.split(" ", 1) for rule in rules)
        for probe, rules in yaml.safe_load(text)["expect"].items()
    }


def own_frame(site, file):
    return next(f for f in site["stack"] if (f["file"] or "").endswith(file))


@pytest.mark.parametrize(
    "language",
    [pytest.param(n, marks=() if n == "c" else pytest.mark.slow) for n in plants.LINES],
)
def test_one_more_stat_for_each_item_is_caught_and_named(tmp_path, language):
    command = jobs.prepare(tmp_path, language)
    callcost("check", "--init", "--", *command, cwd=tmp_path)
    callcost("check", "-o", "old.json", cwd=tmp_path)
    jobs.prepare(tmp_path, language, moved=7)
    callcost("check", "-o", "moved.json", cwd=tmp_path)
    assert failures(tmp_path, "old.json", "moved.json", 0) == {}

    jobs.prepare(tmp_path, language, planted=plants.line(language, "stat"), moved=7)
    checked = callcost("check", "-o", "new.json", cwd=tmp_path, status=1).stdout
    found = failures(tmp_path, "old.json", "new.json", 1)
    (named,) = (change for field, change in found.items() if "." in field)
    assert named["field"].split(".")[1] in STATS
    (site,) = named["sites"]
    assert site["after"] - site["before"] == jobs.ITEMS
    assert site["paths"][0].startswith("items/")
    file, line = jobs.JOBS[language][0], jobs.planted_line(language, moved=7)
    frame = own_frame(site, file)
    assert frame["function"].endswith("visit")
    assert frame["line"] == line

    place = rf"{re.escape(file)}:{line} in \S*visit"
    compared = callcost("compare", "old.json", "new.json", cwd=tmp_path, status=1)
    assert re.search(rf"\b{jobs.ITEMS} .*stat.* at {place}", compared.stdout)
    likeliest = re.findall(r"comes first:\n[\s|]*(.*)", checked)
    assert likeliest and all(re.match(rf"24 .* at {place}", top) for top in likeliest)


def test_a_line_that_only_starts_a_program_is_the_less_likely_cause(tmp_path):
    (tmp_path / "job.py").write_text(
        "import os\nos.system(':')\nfor _ in range(3): os.getppid()\n"
    )
    rule = "--expect", "syscalls.getppid <= 3"
    command = "--", "/usr/bin/python3", "-S", "job.py"
    shown = callcost("trace", *rule, *command, cwd=tmp_path, status=1).stderr
    places = re.findall(
        r"(\d) getppid.* at job.py:(\d)", shown.split("comes first:")[1]
    )
    assert places == [("3", "3"), ("1", "2")]


LINES = """#include <sys/stat.h>
#include <unistd.h>
#define TIMES(n, call) for (int i = 0; i < n; i++) call
int main(void) {{ struct stat about;
{}
}}"""


def build_lines(folder, *lines):
    (folder / "app.c").write_text(LINES.format("\n".join(f"{x};" for x in lines)))
    compile_c("", folder / "app", "-g", "-O0", "-xc", folder / "app.c")


def stat(times, path):
    return f'TIMES({times}, stat("{path}", &about))'


def ask(times):
    return f"TIMES({times}, getppid())"


@pytest.mark.parametrize(
    "before, after, grown",
    [
        # A new line takes the number of the old one, and has its count.
        ([stat(5, "a")], [stat(5, "b"), stat(5, "a")], {5: (0, 5)}),
        (
            [stat(5, "a"), stat(9, "b")],
            ["", stat(5, "a"), "", stat(12, "b")],
            {8: (9, 12)},
        ),
        # A line is changed, and moves past another.
        ([stat(1, "a"), stat(9, "b")], [stat(9, "b"), "", stat(3, "c")], {7: (1, 3)}),
        # Without paths, and with a count that another line had.
        ([ask(1), ask(2)], ["", ask(2), ask(3)], {6: (1, 2), 7: (2, 3)}),
        ([ask(4), ask(2)], [ask(7), ask(4), ask(2)], {5: (0, 7)}),
    ],
)
def test_the_line_that_grew_is_found_among_those_that_moved(
    tmp_path, before, after, grown
):
    for name, lines in ("old.json", before), ("new.json", after):
        build_lines(tmp_path, *lines)
        trace(tmp_path, name, "./app")
    found = failures(tmp_path, "old.json", "new.json", 1)
    sites = [site for change in found.values() for site in change.get("sites", [])]
    assert {
        own_frame(s, "app.c")["line"]: (s["before"], s["after"]) for s in sites
    } == grown


def test_every_format_of_a_comparison_names_the_site(tmp_path):
    for name, times in ("old.json", 1), ("new.json", 4):
        build_lines(tmp_path, stat(times, "conf"))
        trace(tmp_path, name, "./app")
    both = "compare", "old.json", "new.json"
    shown = {
        name: callcost(*both, "--format", name, cwd=tmp_path, status=1).stdout
        for name in ("table", "markdown", "html", "junit", "csv")
    }
    assert [name for name, text in shown.items() if "app.c:5 in main" not in text] == []
    records = csv.DictReader(io.StringIO(shown["csv"]))
    (site,) = (record for record in records if record["section"] == "sites")
    assert (site["before_value"], site["after_value"]) == ("1", "4")
    noted = callcost(*both, cwd=tmp_path, status=1, env={"GITHUB_ACTIONS": "true"})
    assert re.search("^::error .*app.c:5 in main", noted.stderr, re.M)


def test_a_calls_comparison_names_its_sites_too(tmp_path):
    for name, call in ("old.json", "getppid()"), (
        "new.json",
        'getppid();\naccess("x", 0)',
    ):
        callcost("eval", "c", call, "--no-time", "-o", name, cwd=tmp_path)
    (site,) = failures(tmp_path, "old.json", "new.json", 1)["syscalls.access"]["sites"]
    assert (site["before"], site["after"], own_frame(site, "call")["line"]) == (0, 1, 2)


NOISY = """#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>
static void *idle(void *unused) { return unused; }
int main(int argc, char **argv) {
    int times = atoi(argv[1]), ends[2], event = eventfd(0, 0);
    char bytes[64] = "";
    pthread_t thread;
    if (pipe(ends) || write(ends[1], bytes, 60) < 0) return 1;
    for (int i = 0; i < times; i++) {
        pthread_create(&thread, NULL, idle, NULL), pthread_join(thread, NULL);
        munmap(mmap(0, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096);
        sched_yield(), usleep(1), eventfd_write(event, 1);
        close(open("/proc/self/statm", O_RDONLY));
        close(fcntl(ends[0], F_DUPFD, 0)), close(900);
        if (read(ends[0], bytes, 60 / times) < 0) return 1;
    }
    for (int i = 2; i < argc; i++) close(open(argv[i], O_RDONLY));
}"""


def test_what_scheduling_and_memory_decide_is_shown_and_not_gated(tmp_path):
    compile_c(NOISY, tmp_path / "app", "-pthread", "-g")
    few, many = (trace(tmp_path, f"{n}.json", "./app", n) for n in (1, 5))
    changes = report("compare", few, many, cwd=tmp_path)["changes"]
    risen = {c["field"] for c in changes if "not gated" in (c["note"] or "")}
    names = "mmap sched_yield write read openat close fcntl rt_sigprocmask".split()
    assert {f"syscalls.{name}" for name in names} <= risen
    shown = callcost("compare", few, many, cwd=tmp_path).stdout
    assert re.search("Not gated in trace/command.* sched_yield 1 . 5", shown)

    # One file more is not hidden by 4 fewer of the kernel's.
    hidden = trace(tmp_path, "hidden.json", "./app", 1, "app")
    found = failures(tmp_path, many, hidden, 1)
    assert set(found) == {"steady", "steady.openat", "steady.close"}
    assert [site["paths"] for site in found["steady.openat"]["sites"]] == [["app"]]


STREAM = """#define _GNU_SOURCE
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
int main(int argc, char **argv) {
    int from, to, times = atoi(argv[2]), zero = open("/dev/zero", O_RDONLY);
    char bytes[60] = "";
    if (*argv[1] == 'f') {
        mkfifo("queue", 0600);
        from = to = open("queue", O_RDWR);
        unlink("queue");
    } else {
        unlockpt(from = posix_openpt(O_RDWR | O_NOCTTY));
        to = open(ptsname(from), O_WRONLY | O_NOCTTY);
    }
    if (write(to, bytes, 60) != 60) return 1;
    for (int i = 0; i < times; i++) if (read(from, bytes, 60 / times) < 0) return 1;
    return argc > 3 && read(zero, bytes, 1) != 1;
}"""


@pytest.mark.parametrize("kind", ["fifo", "pty"])
def test_reads_from_a_stream_are_not_steady_whatever_its_path(tmp_path, kind):
    compile_c(STREAM, tmp_path / "app")
    few, many = (trace(tmp_path, f"{n}.json", "./app", kind, n) for n in (1, 20))
    assert failures(tmp_path, few, many, 0) == {}
    device = trace(tmp_path, "zero.json", "./app", kind, 1, "and /dev/zero")
    assert "syscalls.read" in failures(tmp_path, few, device, 1)


def test_a_command_that_runs_alone_is_gated_on_more(tmp_path):
    for name, times in ("old.json", 1), ("new.json", 2):
        build_lines(tmp_path, f"TIMES({times}, getpid())", stat(times, "/proc/self"))
        trace(tmp_path, name, "./app")
    found = failures(tmp_path, "old.json", "new.json", 1)
    assert "syscalls.getpid" in found and len(found) == 3


def test_without_stacks_the_names_are_gated_and_the_comparison_says_so(tmp_path):
    build_lines(tmp_path, ask(1))
    old = trace(tmp_path, "old.json", "./app")
    same = trace(tmp_path, "same.json", "./app", options=["--no-stacks"])
    assert warning_codes(report("compare", old, same, cwd=tmp_path)) == [
        "sites-not-compared"
    ]
    build_lines(tmp_path, ask(2))
    new = trace(tmp_path, "new.json", "./app", options=["--no-stacks"])
    assert "sites" not in failures(tmp_path, old, new, 1)["syscalls.getppid"]

    callcost("check", "--init", "--from", same, cwd=tmp_path)
    rules = rules_in((tmp_path / "callcost.yml").read_text())["trace/command"]
    assert rules["total.getppid"] == "<= 1" and "steady" not in rules
    callcost("check", "--from", same, cwd=tmp_path)
    callcost("check", cwd=tmp_path, status=1)
    (tmp_path / "steady.yml").write_text("expect: {trace: steady <= 1000}")
    unknown = callcost("check", "steady.yml", "--from", same, cwd=tmp_path, status=3)
    assert "traced with stacks" in unknown.stdout


def test_commands_that_fail_alike_are_compared(tmp_path):
    for name, times, status in ("a", 1, 1), ("b", 2, 1), ("fine", 1, 0):
        build_lines(tmp_path, ask(times), f"return {status}")
        trace(tmp_path, f"{name}.json", "./app", status=3 * status)
    assert "syscalls.getppid" in failures(tmp_path, "a.json", "b.json", 1)
    assert failures(tmp_path, "b.json", "a.json", 0) == {}
    assert list(failures(tmp_path, "fine.json", "a.json", 1)) == ["status"]


def test_a_file_holds_commands_beside_calls(tmp_path):
    build_lines(tmp_path, ask(3))
    (tmp_path / "callcost.yml").write_text(
        """probes:
  startup/command: {run: [./app]}
  words/command/odd:
    run: [sh, -c, 'echo noise; test "$0 $1 $2 $MODE" = "null 1.10 a b quick"', null, 1.10, a b]
    env: {MODE: quick}
  plain/command: {run: ./app 'one word'}
expect:
  startup: [total.getppid == 3, syscalls.getppid == 3, steady.getppid == 3]
  "*/command*": total.execve == 1
  pid/c: syscalls == 1
"""
    )
    checked = report("check", "-o", "run.json", cwd=tmp_path)
    assert checked["check"]["totals"]["passed"] == 7
    assert "./app 'one word'" in [row["call"] for row in checked["results"]]
    listed = report("list", "-f", "callcost.yml", "startup", cwd=tmp_path)["probes"]
    assert [(p["id"], p["available"]) for p in listed] == [("startup/command", True)]

    (tmp_path / "app").unlink()
    callcost("check", "--from", "run.json", cwd=tmp_path)
    assert "./app" in callcost("check", cwd=tmp_path, status=3).stdout
    rules = tmp_path / "callcost.yml"
    rules.write_text(rules.read_text().replace("[./app]", "[./app, -v]"))
    outdated = callcost("check", "--from", "run.json", cwd=tmp_path, status=3)
    assert "startup/command with another command" in outdated.stdout


@pytest.mark.parametrize(
    "probe, cause",
    [
        ("a/command: {}", "a/command has no command"),
        ("a/command:", "a/command has no command"),
        ("a/command: {run: []}", "a/command has no command"),
        ("a/command: {run: ['', x]}", "a/command has no command"),
        ("a/command: [node, app.js]", "after 'run:'"),
        ("a/command: node app.js", "after 'run:'"),
        ("a/command: {run: [echo, {a: b}]}", "word 2 of run"),
        ("a/command: {run: {node: app.js}}", "run must be a list"),
        ("a/command: {run: make | tail}", "no shell reads `run`"),
        ("a/command: {run: echo 'a}", "quote that is not closed"),
        ("a/command: {run: [ls], setup: x}", "setup"),
        ("a/command: {run: [ls], env: [A]}", "NAME=VALUE"),
        ("a/node: {run: [node, app.js]}", "must be command: a/command"),
        (f"a/command: {{run: [ls, {'x' * 70000}]}}", "the limit is 64 KiB"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_command_is_refused_with_its_line(tmp_path, probe, cause):
    (tmp_path / "callcost.yml").write_text(
        f"probes:\n  {probe}\nexpect: {{a: total > 0}}"
    )
    error = callcost("check", cwd=tmp_path, status=2).stderr
    assert "callcost.yml:2: " in error and cause in error


def test_init_keeps_every_word_and_variable(tmp_path):
    words = [
        "",
        "a b",
        "null",
        "~",
        "-x",
        "#",
        "it's",
        '"\\',
        "a\nb\t\x1b",
        "é\u202e😀",
        "[,]: ",
    ]
    script = "import json,os,sys; json.dump([*sys.argv[1:], os.environ['A']], open('seen','w'))"
    command = "/usr/bin/python3", "-I", "-c", script, *words
    callcost("check", "--init", "--env", "A=: 2", "--", *command, cwd=tmp_path)
    (tmp_path / "seen").unlink()
    callcost("check", cwd=tmp_path)
    assert json.loads((tmp_path / "seen").read_text()) == [*words, ": 2"]


@pytest.mark.parametrize(
    "arguments, status, cause",
    [
        (["--", "no-such-program"], 2, "no-such-program"),
        (["--", "sh", "-c", "echo >> runs; echo sorry; exit 4"], 3, "sorry"),
        (["--explain", "--", "true"], 2, "options about measuring"),
        (["--", "true", "\udcff"], 2, "not UTF-8"),
    ],
)
def test_init_writes_nothing_for_a_command_that_does_not_work(
    tmp_path, arguments, status, cause
):
    done = callcost("check", "--init", *arguments, cwd=tmp_path, status=status)
    assert cause in done.stdout + done.stderr
    left = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert left == ({"runs": "\n"} if status == 3 else {})


def test_init_still_takes_patterns_after_two_dashes(tmp_path):
    callcost("check", "--init", "--", "pid/c", cwd=tmp_path)
    assert list(rules_in((tmp_path / "callcost.yml").read_text())) == ["pid/c"]


@pytest.mark.slow
def test_so_it_does_where_a_pattern_is_also_a_programs_name(tmp_path):
    callcost("check", "--init", "--", "ruby", cwd=tmp_path)
    assert "pid/ruby" in rules_in((tmp_path / "callcost.yml").read_text())


def test_init_prints_rules_for_a_files_own_probes(tmp_path):
    own = "probes:\n  ask/c: {call: getppid()}\n  list/command: {run: [ls, /]}\n"
    (tmp_path / "callcost.yml").write_text(own)
    printed = callcost("check", "--init", "-f", "callcost.yml", cwd=tmp_path).stdout
    assert (tmp_path / "callcost.yml").read_text() == own
    rules = rules_in(printed)
    assert rules["ask/c"]["total.getppid"] == "== 1"
    assert rules["list/command"]["repeatable.execve"] == "<= 1"
    (tmp_path / "both.yml").write_text(own + printed)
    callcost("check", "-f", "both.yml", cwd=tmp_path)


def test_two_fractions_are_written_alike(tmp_path):
    for name, rate in ("old.json", 1 / 36.6), ("new.json", 1 / 29):
        data = saved.load()
        counts = saved.row(data, "pid/c")["syscalls"]
        counts.update(per_call=rate, by_name={"getpid": rate}, calls=1e7)
        saved.save(tmp_path / name, data)
    change = failures(tmp_path, "old.json", "new.json", 1)["syscalls.getpid"]
    assert (change["before"], change["after"]) == ("0.027", "0.034")
