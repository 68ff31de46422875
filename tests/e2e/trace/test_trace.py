"""What `callcost trace` counts and shows."""

import collections
import json
import re

import jsonschema
import pytest
from harness import ROOT, callcost, report, warning_codes
from tracing import (
    PYTHON,
    counts_of,
    own_line,
    program,
    strace_counts,
    traced,
    traced_rows,
)

FAMILY = """void look(int n) { while (n--) access("conf/app.yml", F_OK); }
void *in_thread(void *p) { for (int i = 0; i < 7; i++) getppid(); return p; }
int main() {
    pthread_t thread;
    look(5);
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
    if (fork() == 0) { look(3); execl("/bin/true", "true", NULL); }
    wait(NULL);
}"""
# How often these come depends on who runs first, or on where memory lands.
UNSTEADY = {"futex", "wait4", "rt_sigreturn", "brk", "mmap", "munmap", "mprotect"}


def steady(counts):
    return {name: count for name, count in counts.items() if name not in UNSTEADY}


@pytest.fixture(scope="module")
def family(tmp_path_factory):
    return program(tmp_path_factory.mktemp("family"), FAMILY)


@pytest.mark.parametrize("options", [[], ["--no-stacks"]])
def test_counts_and_errors_are_straces(tmp_path, options):
    command = PYTHON, "-SBc", "import os; os.path.exists('none')"
    ours = counts_of(traced(tmp_path, *command, options=options))
    assert steady(ours) == steady(strace_counts(tmp_path, *command))
    assert counts_of(traced(tmp_path, "true")) == strace_counts(tmp_path, "true")


def test_threads_and_children_land_on_their_lines(family):
    (row,), done = traced_rows(family.parent, family, options=["--top=99"])
    assert steady(counts_of(row)) == steady(strace_counts(family.parent, family))
    assert row["id"] == "trace/command" and row["status"] == "ok"
    assert (row["command"]["processes"], row["command"]["threads"]) == (2, 3)
    assert set(row["command"]["programs"]) == {"app", "true"}
    counts, lines = row["syscalls"], collections.Counter()
    assert counts["total"]["by_name"] == counts["by_name"]
    for site in row["sites"]:
        lines[site["syscall"], own_line(site)] += site["per_call"]
    assert sum(lines.values()) == counts["per_call"]
    assert (lines["access", "app.c:1"], lines["getppid", "app.c:2"]) == (8, 7)
    assert done.stdout == ""
    assert re.match(
        r"app, 2 processes, 3 threads, .*\n\d+ system calls in 2 ", done.stderr
    )
    assert re.search(
        r"8 +access \(ENOENT\) +app.c:1 in look +conf/app.yml", done.stderr
    )


def test_calls_that_never_return_and_restarts_count_as_they_do_alone(tmp_path):
    source = """int ends[2]; char byte;
    void *blocked(void *p) { readv(ends[0], (long[]){(long)&byte, 1}, 1); }
    void nothing(int number) {}
    int main() {
        pthread_t thread;
        pipe(ends);
        pthread_create(&thread, NULL, blocked, NULL);
        signal(SIGALRM, nothing);
        if (fork() == 0) _exit(usleep(60000));
        ualarm(10000, 0);
        waitid(P_ALL, 0, NULL, WEXITED);
    }"""
    counts = counts_of(traced(tmp_path, program(tmp_path, source)))
    assert "readv" not in counts and "exit_group" not in counts
    assert counts["waitid"] == (1, 0)


def test_the_report_fits_the_schema_and_reads_back(family, tmp_path):
    saved = tmp_path / "saved.json"
    options = "--per", "look", "--rounds", 2, "-o", saved
    done = callcost("trace", *options, "--", family, cwd=family.parent)
    schema = json.loads((ROOT / "docs" / "report.schema.json").read_text())
    jsonschema.validate(json.loads(saved.read_text()), schema)
    assert callcost("report", saved).stdout == done.stderr
    assert report("report", saved) == json.loads(saved.read_text())


def test_format_takes_standard_output_after_the_command():
    done = callcost("trace", "--format", "json", "--", "echo", "--format")
    first, rest = done.stdout.split("\n", 1)
    assert (first, done.stderr) == ("--format", "")
    assert json.loads(rest)["results"][0]["call"] == "echo --format"


def test_it_runs_once_unless_rounds_are_asked_for(tmp_path):
    command = "sh", "-c", "cat >> log"
    (tmp_path / "input").write_text("x")
    for options, log in (([], "x"), (["--rounds", 3], "xxxxx")):
        with open(tmp_path / "input") as source:
            row = traced(tmp_path, *command, options=options, stdin=source)
        assert (tmp_path / "log").read_text() == log
        assert len((row["time"] or {}).get("samples_ns", [])) == len(options) * 3 // 2


def test_per_gives_a_row_for_each_function(tmp_path):
    source = """void ask(int n) { while (n--) getppid(); }
    void test_deep(int n) { ask(1); if (n) test_deep(n - 1); }
    void test_flat() { ask(9); }
    int main() { test_deep(3); test_flat(); ask(20); }"""
    app = program(tmp_path, source)
    rows, done = traced_rows(tmp_path, app, options=["--per", "test_*"])
    assert {row["id"]: row["syscalls"]["by_name"] for row in rows[1:]} == {
        "trace/command/test_deep": {"getppid": 4},
        "trace/command/test_flat": {"getppid": 9},
    }
    assert re.search(r"9 +test_flat\n.* 9  . getppid at app.c:1 in ask", done.stderr)
    assert warning_codes(traced(tmp_path, app, options=["--per", "no*"])) == ["per"]


def test_per_tells_pythons_methods_of_one_name_apart(tmp_path):
    (tmp_path / "cases.py").write_text(
        "import os\n"
        "class A:\n"
        "    def test_x(self): os.getppid()\n"
        "    def test_y(self): (lambda: os.getppid())()\n"
        "class B:\n"
        "    def test_x(self): os.getppid(), os.getppid()\n"
        "A().test_x(), A().test_y(), B().test_x()\n"
    )

    def counts(glob):
        rows, _ = traced_rows(tmp_path, PYTHON, "cases.py", options=["--per", glob])
        return {row["call"]: row["syscalls"]["by_name"]["getppid"] for row in rows[1:]}

    assert counts("test_*") == {"A.test_x": 1, "test_y": 1, "B.test_x": 2}
    assert counts("A.test_x") == {"A.test_x": 1}


def test_sites_add_up_past_their_limits(tmp_path):
    inner, outer = "getppid();\n" * 2500, "ask();\n" * 9
    source = f"void ask() {{\n{inner}}}\nint main() {{\n{outer}}}"
    row = traced(tmp_path, program(tmp_path, source))
    sites = [site for site in row["sites"] if site["syscall"] == "getppid"]
    assert sum(site["per_call"] for site in sites) == 22500
    assert len(sites) < 22100 and sites[0]["stack"] == []
    abridged = [s for s in sites if s.get("abridged") and "node" not in s]
    assert abridged and all(own_line(site) for site in abridged)


def test_rules_gate_a_command(family):
    rule = "trace", "--expect"
    callcost(*rule, "total.getppid == 7", "--", family)
    done = callcost(
        *rule, "total.getppid < 7", "--", family, status=1, cwd=family.parent
    )
    assert "app.c:2 in in_thread" in done.stderr


def test_users_text_stays_text_and_homes_are_hidden(tmp_path):
    home = tmp_path / "private"
    source = f"""int main() {{ for (int i = 0; i < 99; i++)
        access("{home}/\\033[2J\\n::error::\\377<b>", F_OK); }}"""
    saved = "-o", "page.html", "-o", "page.md", "-o", "page.json"
    command = program(tmp_path, source), home / "argument"
    done = callcost(
        "trace", *saved, "--", *command, cwd=tmp_path, env={"HOME": str(home)}
    )
    for text in (done.stderr, *((tmp_path / name).read_text() for name in saved[1::2])):
        assert "private" not in text and "\033" not in text and "\n::" not in text
    assert "~/\\x1b[2J" in done.stderr
    assert "\ufffd<b>" not in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize(
    "text, mode, complaint",
    [
        (None, 0, "No such file"),
        ("#!/bin/sh\n", 0o644, "Permission denied"),
        ("#!/none/such\n", 0o755, "interpreter"),
        ("\0\0\0\0", 0o755, "no program for this machine"),
    ],
)
def test_a_command_that_cannot_run_is_named(tmp_path, text, mode, complaint):
    if text:
        (tmp_path / "tool").write_text(text)
        (tmp_path / "tool").chmod(mode)
    done = callcost("trace", "-o", "r.json", "--", "./tool", cwd=tmp_path, status=2)
    assert "can't run ./tool" in done.stderr and complaint in done.stderr
    assert not (tmp_path / "r.json").exists()


@pytest.mark.parametrize(
    "words, complaint",
    [
        ("-- no-such-tool", "no such command in PATH"),
        ("--", "needs a command"),
        ("ls -l", "put -- before it"),
        ("ls -- ls", "'ls' stands before --"),
        ("--no-stacks --per x -- ls", "--per needs the stacks"),
        ("--format nonsense -- touch ran", "unknown format"),
    ],
)
def test_wrong_usage_runs_nothing(tmp_path, words, complaint):
    assert complaint in callcost("trace", *words.split(), cwd=tmp_path, status=2).stderr
    assert list(tmp_path.iterdir()) == []


def test_without_dashes_the_word_is_a_pattern(tmp_path):
    (tmp_path / "p.yml").write_text("probes:\n  trace/c: {call: getppid()}\n")
    rows = report("trace", "-f", "p.yml", "--no-time", cwd=tmp_path)["results"]
    assert [row["id"] for row in rows] == ["trace/c"]


TOUCHES = """probes:
  touch/command: {run: touch ran}
expect:
  touch/command: [total < 1000]
"""


@pytest.mark.parametrize("denial", ["errno", "kill"])
@pytest.mark.parametrize(
    "words",
    [
        "trace -- touch ran",
        "trace --versus env:A=b --rounds 2 -- touch ran",
        "check --init -- touch ran",
        "check rules.yml",
        "check rules.yml --versus env:A=b",
        "-f rules.yml --versus env:A=b",
    ],
)
def test_where_ptrace_is_refused_nothing_runs(tmp_path, sandbox, denial, words):
    (tmp_path / "rules.yml").write_text(TOUCHES)
    prefix = [sandbox, denial, "ptrace", "--"]
    done = callcost(*words.split(), cwd=tmp_path, prefix=prefix, status=3)
    said = " ".join((done.stdout + done.stderr).split())
    assert "was not run, since ptrace was refused" in said
    assert "--cap-add SYS_PTRACE" in said
    assert [path.name for path in tmp_path.iterdir()] == ["rules.yml"]


def test_to_time_a_command_needs_no_ptrace(tmp_path, sandbox):
    (tmp_path / "rules.yml").write_text(TOUCHES)
    prefix = [sandbox, "kill", "ptrace", "--"]
    saved = report("-f", "rules.yml", "--no-count", cwd=tmp_path, prefix=prefix)
    assert saved["results"][0]["time"]["samples_ns"] and (tmp_path / "ran").exists()


REAL_PROGRAMS = {
    "pytest": (PYTHON, "-Bm", "pytest", "-qp", "no:cacheprovider", "test_one.py"),
    "git": ("git", "status"),
    "make": ("make", "-Bs", "one.o"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", REAL_PROGRAMS)
def test_real_programs_count_as_in_strace(tmp_path, name):
    (tmp_path / "test_one.py").write_text("def test_one():\n    pass\n")
    (tmp_path / "one.c").write_text("#include <stdio.h>\n")
    command = REAL_PROGRAMS[name]
    if name == "git":
        callcost("trace", "--", "git", "init", "-q", cwd=tmp_path)
    strace_counts(tmp_path, *command)  # what it leaves behind, the others find
    ours = steady(counts_of(traced(tmp_path, *command)))
    theirs = steady(strace_counts(tmp_path, *command))
    ours.pop("getrandom", 0), theirs.pop("getrandom", 0)  # mkstemp draws again at times
    assert ours == theirs


def test_no_stop_is_lost_among_many_threads(tmp_path):
    source = """pthread_barrier_t all;
    void *work(void *p) {
        pthread_barrier_wait(&all);
        for (int i = 0; i < 10; i++) getppid();
    }
    int main() {
        pthread_t threads[100];
        pthread_barrier_init(&all, NULL, 100);
        for (int i = 0; i < 100; i++) pthread_create(&threads[i], NULL, work, NULL);
        for (int i = 0; i < 100; i++) pthread_join(threads[i], NULL);
    }"""
    row = traced(tmp_path, program(tmp_path, source))
    assert (row["syscalls"]["by_name"]["getppid"], row["command"]["threads"]) == (
        1000,
        101,
    )
