"""Waste is named with its line, and programs that have none get no finding."""

import os
import subprocess

import pytest
from tracing import PYTHON, own_line, program, traced

PRELUDE = """struct stat s; struct timespec t; char path[99], block[8192]; int ends[2];
#define AT(...) (sprintf(path, __VA_ARGS__), path)
#define EACH(i, n) for (int i = 0; i < n; i++)
int main() { int file = open("data", O_RDWR), out = creat("out", 0644); pipe(ends);
"""
# A line of C; then the finding's code, what is avoidable, and words of its message.
WASTEFUL = [
    ('EACH(i, 300) stat("data", &s);', "repeated", 299, "asks for data 300 times"),
    ('EACH(i, 300) access("none", 0);', "repeated", 299, "asks for none 300 times"),
    ('EACH(i, 99) close(open("data", 0));', "repeated", 98, "opens data 99 times"),
    ('EACH(i, 200) stat(AT("d%d", i % 4), &s);', "repeated", 196, "3 other paths"),
    ("EACH(i, 300) getuid();", "repeated", 299, "getuid 300 times"),
    ('EACH(i, 20) EACH(d, 9) access(AT("d%d/n%d", d, i), 0);', "search", 180, "180"),
    (
        'EACH(i, 30) EACH(d, 9) if (!access(AT("d%d/f%d", d, i), 0)) break;',
        "search",
        120,
        "misses 120 times",
    ),
    ('EACH(i, 300) write(out, "x", 1);', "tiny-io", 299, "writes out in 300 pieces"),
    ('EACH(i, 300) write(ends[1], "x", 1);', "tiny-io", 299, "writes a pipe"),
    ("EACH(i, 300) read(file, block, 1);", "tiny-io", 299, "reads data in 300"),
    ("EACH(i, 80) syscall(SYS_clock_gettime, 1, &t);", "clock", 80, "read the clock"),
    ("EACH(i, 80) clock();", "clock", 80, "a CPU-time clock"),
]
THRIFTY = {
    "each file once": 'EACH(i, 300) stat(AT("f%d", i), &s);',
    "one name in many folders": 'EACH(i, 200) access(AT("d%d/f0", i), 0);',
    "one name that no folder has": 'EACH(i, 200) access(AT("d%d/no", i), 0);',
    "one name from folder to folder": 'EACH(i, 200) chdir("."), chdir(AT("d%d", i)),'
    ' stat("x", &s), chdir("..");',
    "a file that it changes": 'EACH(i, 200) write(out, block, 999), stat("out", &s);',
    "a folder that it fills": 'EACH(i, 99) mkdir(AT("d0/%d", i), 0700), stat("d0", &s);',
    "a file that a child changes": "EACH(i, 60) { if (!fork())"
    ' _exit(write(out, "x", 1)); wait(0); stat("out", &s); }',
    "the kernel's files": 'EACH(i, 99) close(open("/proc/uptime", 0));',
    "once in each process": 'EACH(i, 60) { if (!fork()) _exit(stat("data", &s)'
    " + getpid()); wait(0); }",
    "a free name": 'EACH(k, 2) EACH(i, 99) access(AT("log.%d", i), 0);',
    "large pieces": "EACH(i, 99) write(out, block, 8192);",
    "scattered pieces": "EACH(i, 99) lseek(file, i * 9 % 70, 0), read(file, block, 4);",
    "a conversation": 'EACH(i, 99) write(ends[1], "x", 1), read(ends[0], block, 1);',
    "a slow log": 'EACH(i, 99) write(out, "x", 1), usleep(1);',
    "the vDSO's clock": "EACH(i, 999) clock_gettime(CLOCK_MONOTONIC_COARSE, &t);",
}


@pytest.fixture
def project(tmp_path):
    (tmp_path / "data").write_text("x" * 1000)
    for number in range(200):
        (tmp_path / f"d{number}").mkdir()
    for number in range(30):
        (tmp_path / "d4" / f"f{number}").touch()
    (tmp_path / "d150" / "f0").touch()
    return tmp_path


@pytest.mark.parametrize("line, code, avoidable, words", WASTEFUL)
def test_waste_is_named(project, line, code, avoidable, words):
    row = traced(project, program(project, f"{PRELUDE}{line} }}"))
    (waste,) = row["waste"]
    assert (waste["code"], waste["avoidable"]) == (code, avoidable)
    assert waste["message"].startswith("app.c:5 ") and words in waste["message"]
    assert own_line(row["sites"][waste["site"]]) == "app.c:5" and waste["remedy"]


@pytest.mark.parametrize("name", THRIFTY)
def test_no_waste_is_seen_in(project, name):
    app = program(project, f"{PRELUDE}{THRIFTY[name]} }}")
    assert traced(project, app)["waste"] == []


def test_a_file_that_another_program_changes_is_no_waste(project):
    source = f'{PRELUDE} close(open("pipe", O_WRONLY)); open("pipe2", 0);'
    app = program(project, source + ' EACH(i, 99) stat("data", &s); }')
    os.mkfifo(project / "pipe")
    os.mkfifo(project / "pipe2")
    script = "cat pipe; sleep 0.05; echo >> data; : > pipe2"
    with subprocess.Popen(["sh", "-c", script], cwd=project):
        assert traced(project, app)["waste"] == []


@pytest.mark.parametrize("changed, findings", [("jail/data", 0), ("data here/data", 1)])
@pytest.mark.parametrize(
    "enter, path",
    [
        ('mount("jail", "here", 0, MS_BIND, 0)', "here/data"),
        ('chroot("jail"), chdir("/")', "data"),
        ('chroot("jail")', "/link"),
    ],
)
def test_a_change_is_looked_for_in_the_file_that_the_process_sees(
    project, enter, path, changed, findings
):
    if subprocess.run(["unshare", "-Urm", "true"], check=False).returncode != 0:
        pytest.skip("user namespaces are refused")
    source = f"""#include <sys/mount.h>
    {PRELUDE} close(open("pipe", O_WRONLY)); open("pipe2", 0); {enter};
    EACH(i, 99) if (stat("{path}", &s)) return 1; }}"""
    app = program(project, source)
    for name in "jail", "here":
        (project / name).mkdir()
        (project / name / "data").touch()
    (project / "jail" / "link").symlink_to("/data")
    os.mkfifo(project / "pipe")
    os.mkfifo(project / "pipe2")
    script = f"cat pipe; sleep 0.05; touch {changed}; : > pipe2"
    with subprocess.Popen(["sh", "-c", script], cwd=project):
        assert len(traced(project, "unshare", "-Urm", app)["waste"]) == findings


def test_ordinary_imports_are_no_waste(tmp_path):
    (tmp_path / "app.py").write_text("import argparse, asyncio, json, logging\n")
    assert traced(tmp_path, PYTHON, "-B", "app.py")["waste"] == []
