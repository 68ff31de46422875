"""Waste is named with its line, and programs that have none get no finding."""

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
    (
        'file = open("data", 0); EACH(i, 20) lseek(file, 0, 0), read(file, block, 4096);'
        " close(file);",
        "reread",
        39,
        "reads all of data again 19 times",
    ),
    ("EACH(i, 80) syscall(SYS_clock_gettime, 1, &t);", "clock", 80, "read the clock"),
    ("EACH(i, 80) clock();", "clock", 80, "a CPU-time clock"),
    (
        'EACH(i, 100) close(syscall(437, AT_FDCWD, "data", (long long[3]){0}, 24));',
        "repeated",
        99,
        "opens data 100 times",
    ),
    (
        'EACH(i, 20) access("none", 0), usleep(1);',
        "polling",
        38,
        "polls none 20 times, with sleeps in between",
    ),
    ("EACH(i, 60) getppid(), usleep(1);", "polling", 118, "polls getppid 60 times"),
    (
        "EACH(i, 12) { if (!fork()) _exit(0); wait(0); }",
        "starts",
        22,
        "starts a copy of app 12 times",
    ),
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
    "a folder that is swapped": 'EACH(i, 99) stat("d4/f0", &s),'
    ' syscall(SYS_renameat2, AT_FDCWD, "d4", AT_FDCWD, "d150", 2);',
    "a file changed through a link": 'link("out", "alias");'
    ' EACH(i, 99) write(out, block, 999), stat("alias", &s);',
    "room that shrinks": 'EACH(i, 99) write(out, block, 8192), fsync(creat(AT("%d", i), 0600)),'
    ' syscall(SYS_statfs, ".", block);',
    "a file to be locked": 'EACH(i, 99) file = open("data", 0), flock(file, 2), close(file);',
    "a look under a lock": 'EACH(i, 99) lockf(file, F_LOCK, 0), access("journal", 0),'
    " lockf(file, F_ULOCK, 0);",
    "the kernel's files from afar": 'symlink("/proc", "p"); chdir("/usr");'
    ' EACH(i, 99) close(open("../proc/uptime", 0)), access("../proc/1", 0);',
    "the kernel's files by a link": 'symlink("/proc", "p");'
    ' EACH(i, 99) close(open("p/uptime", 0));',
    "a log that is written": 'EACH(i, 99) access("out", 0), write(out, block, 999);',
    "folders above": 'EACH(i, 99) access(AT("d0/n%d", i), 0), access(AT("n%d", i), 0);',
    "a few large syncs": "EACH(i, 12) { EACH(k, 9) write(out, block, 8192); fsync(out); }",
    "a part of a file": 'EACH(i, 12) { file = open("data", 0);'
    " EACH(k, 3) pread(file, block, 500, 0); close(file); }",
    "a file that is rewound after a change": 'int in = open("data", 0);'
    " EACH(i, 20) pwrite(file, block, 999, 0), lseek(in, 0, 0), read(in, block, 4096);",
    "a file that is rewound under a lock": 'file = open("data", 0);'
    " EACH(i, 20) flock(file, 1), lseek(file, 0, 0), read(file, block, 4096), flock(file, 8);",
    "a loop with work": "fcntl(ends[0], F_SETFL, O_NONBLOCK);"
    " EACH(i, 200) read(ends[0], block, 999);",
    "a loop that serves": "EACH(i, 200) write(ends[1], block, 1),"
    " poll((int[2]){ends[0], 1}, 1, -1), read(ends[0], block, 9);",
    "a glance at input that has ended": "close(ends[1]);"
    " EACH(i, 200) poll((int[2]){ends[0], 1}, 1, 0);",
    "a glance by select": "EACH(i, 200)"
    " select(file + 1, (fd_set[1]){1 << file}, 0, 0, &(struct timeval){0});",
    "files that are read to their end": "EACH(i, 200) pread(file, block, 999, 1000);",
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
    assert [w for w in traced(project, app)["waste"] if w["code"] != "starts"] == []


@pytest.mark.parametrize(
    "before, change", [(":", "touch flag"), ("touch flag", "rm flag")]
)
@pytest.mark.parametrize("by_child", [False, True])
def test_a_wait_for_a_file_is_polling(project, before, change, by_child):
    """The change comes before the last of 100 looks."""
    source = """EACH(i, 100) { if (i == 99) close(open("go", 1)), read(file, block, 1);
        access("flag", 0); } }"""
    app = program(project, f'{PRELUDE} file = open("done", 0); {source}')
    subprocess.run(f"mkfifo go done; {before}", shell=True, cwd=project, check=True)
    script = f"exec 3> done; cat go; {change}; echo >&3"
    if by_child:
        row = traced(project, "sh", "-c", f"({script}) & {app}")
    else:
        with subprocess.Popen(["sh", "-c", script], cwd=project):
            row = traced(project, app)
    (waste,) = [w for w in row["waste"] if "flag" in w["message"]]
    assert waste["code"] == "polling" and "inotify" in waste["remedy"]
    assert "polls flag 100 times, without a pause" in waste["message"]


# The loop's 3,000th round lets a child go on, and tells it so without a system call.
SPINS = """#include <sys/mman.h>
#define UNTIL(found, act) *go = 0; if (!fork()) { while (!*go) usleep(999); act; _exit(0); } \\
    for (int i = 0; !(found); i++) *go = i >= 3000;
int main() { char byte; int ends[2], log = open("log", O_RDONLY | O_CREAT, 0600); pipe(ends);
    volatile int *go = mmap(0, 4, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    UNTIL(waitpid(-1, 0, WNOHANG), )
    UNTIL(read(log, &byte, 1), write(open("log", O_WRONLY), "x", 1))
    close(ends[1]); for (int i = 0; i < 3000; i++) read(ends[0], &byte, 1); }"""


def test_spins_without_a_poll(tmp_path):
    wastes = traced(tmp_path, program(tmp_path, SPINS))["waste"]
    assert sorted(w["message"].split(" finds nothing ")[0] for w in wastes) == [
        "app.c:6 spins on a child: wait4",
        "app.c:7 spins on log: read",
        "app.c:8 spins on a pipe that has hung up: read",
    ]


def test_other_words_from_one_line_are_not_called_the_same(tmp_path):
    source = """void run(char *word) { if (!fork()) execl("/bin/true", "true", word, NULL);
        wait(0); }
    int main() { for (int i = 0; i < 10; i++) { run("a");
        run("b"); } }"""
    wastes = traced(tmp_path, program(tmp_path, source))["waste"]
    (waste,) = [w for w in wastes if w["code"] == "starts"]
    assert (
        "true 20 times, 18 of them with the arguments of an earlier start"
        in waste["message"]
    )


def test_a_folder_that_is_filled_is_not_said_to_be_unwritten(project):
    source = (
        'file = open("d0", 0); EACH(i, 30) mkdir(AT("d0/%d", i), 0700), fsync(file); }'
    )
    (waste,) = traced(project, program(project, PRELUDE + source))["waste"]
    assert waste["message"] == "app.c:5 syncs d0 30 times"


def test_work_on_what_was_read_is_not_promised(project):
    source = """EACH(i, 10) { file = open("data", 0);
        while (read(file, block, 200)) EACH(k, 3000000); close(file); } }"""
    row = traced(project, program(project, PRELUDE + source))
    (waste,) = row["waste"]
    assert waste["code"] == "reread"
    assert (
        waste["saved_ns"]
        < sum(site["kernel_ns"] + site["blocked_ns"] for site in row["sites"])
        + row["command"]["user_ns"] / 2
    )


def test_a_durable_log_is_not_told_to_use_a_buffer(project):
    source = 'out = open("out", O_WRONLY | O_DSYNC); EACH(i, 60) write(out, "x", 1); }'
    row = traced(project, program(project, PRELUDE + source))
    assert {waste["code"] for waste in row["waste"]} <= {"sync"}
    assert all("by O_SYNC or O_DSYNC" in waste["message"] for waste in row["waste"])


def test_a_package_is_named_and_gets_no_advice_to_ask_once(tmp_path):
    package = tmp_path / "site-packages" / "watchful"
    package.mkdir(parents=True)
    (package / "__init__.py").write_text(
        "import os\ndef check(): os.access('/etc/passwd', os.R_OK)\n"
    )
    (tmp_path / "app.py").write_text(
        "import sys; sys.path.append('site-packages'); import watchful\n"
        "for _ in range(99): watchful.check()\n"
    )
    (waste,) = traced(tmp_path, PYTHON, "-BS", "app.py")["waste"]
    assert waste["message"].startswith(
        "app.py:2, through watchful, asks for /etc/passwd 99"
    )
    assert waste["remedy"] == ""


def test_ordinary_imports_are_no_waste(tmp_path):
    (tmp_path / "app.py").write_text("import argparse, asyncio, json, logging\n")
    assert traced(tmp_path, PYTHON, "-B", "app.py")["waste"] == []
