"""Frames come from the file that the process runs, whatever becomes of it or of its path."""

import os
import pathlib
import shutil
import subprocess
import tempfile

import pytest
from harness import warning_codes
from tracing import copy_for_anybody, own_line, program, traced

NOBODY = 65534
# Programs of one size, with their code at the same addresses.
ASKS = "void in_{0}(char *path) {{ access(path, F_OK); }}\nvoid ask(char *p) {{ in_{0}(p); }}\n"
MAIN = "int main(int count, char **words) { ask(words[1]); }"
# Each word is a step: +LIBRARY loads it, - unloads it, !COMMAND runs that, and /PATH asks for it.
HOST = """#include <dlfcn.h>
int main(int count, char **words) {
    void *library = NULL;
    void (*ask)(char *) = NULL;
    for (char **word = words + 1; *word; word++) {
        if (**word == '+') ask = dlsym(library = dlopen(*word + 1, RTLD_NOW), "ask");
        if (**word == '-') dlclose(library);
        if (**word == '!' && system(*word + 1) != 0) _exit(1);
        if (**word == '/') ask(*word);
    }
    _exit(0);
}"""
A, B = ("in_a", 1), ("in_b", 2)


def build(folder, *flags, suffix=""):
    """Makes a and b, whose system calls are at A and at B."""
    for name, lines in ("a", ""), ("b", "\n"):
        source = lines + ASKS.format(name) + ("" if suffix else MAIN)
        program(folder, source, *flags, name=name + suffix)


@pytest.fixture
def folder():
    """One that anybody can write to."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o777)
        yield pathlib.Path(name)


def trace(folder, *command, **more):
    """Without root, which can reach any mapped file."""
    if os.geteuid() == 0:
        subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY}", folder], check=True)
        more |= {
            "user": NOBODY,
            "group": NOBODY,
            "program": copy_for_anybody(folder),
        }
    row = traced(folder, *command, **more)
    assert row["status"] == "ok", row["reason"]
    return row


def in_namespace(script):
    if subprocess.run(["unshare", "-Urm", "true"], check=False).returncode != 0:
        pytest.skip("user namespaces are refused")
    return "unshare", "-Urm", "sh", "-ec", script


def stack(row, path):
    (site,) = [
        s for s in row["sites"] if path in s["paths"] and s["syscall"] == "access"
    ]
    return site["stack"]


def asker(row, path):
    return next(((f["function"], f["line"]) for f in stack(row, path)[1:]), None)


def askers(row):
    return asker(row, "/1"), asker(row, "/2")


REPLACEMENTS = {
    "in place": "cp b p",
    "with its time": "touch -r p b; cp -p b p",
    "by rename": "cp b q; mv q p",
    "by a new file": "rm p; cp b p",
}


@pytest.mark.parametrize("replace", REPLACEMENTS.values(), ids=REPLACEMENTS)
def test_a_program_that_is_replaced_has_the_lines_of_each(folder, replace):
    build(folder, "-Wl,--build-id=none")
    assert (folder / "a").stat().st_size == (folder / "b").stat().st_size
    row = trace(folder, "sh", "-ec", f"cp a p; ./p /1; {replace}; ./p /2; : > p")
    assert askers(row) == (A, B) and warning_codes(row) == []


@pytest.mark.parametrize("replace", REPLACEMENTS.values(), ids=REPLACEMENTS)
def test_a_library_that_is_loaded_again_has_the_lines_of_each(folder, replace):
    build(folder, suffix=".so")
    host = program(folder, HOST)
    steps = (
        "!cp a.so p; cp b.so b",
        "+./p",
        "/1",
        "-",
        f"!{replace}",
        "+./p",
        "/2",
        "!: > p",
    )
    row = trace(folder, host, *steps)
    assert askers(row) == (A, B) and warning_codes(row) == []


def test_a_change_within_one_tick_of_the_file_systems_clock_is_seen(folder):
    build(folder)
    source = """#include <sys/sendfile.h>
    int main(void) {
        for (int i = 0; i < 100; i++) {
            int from = open(i % 2 ? "b" : "a", O_RDONLY), to = creat("coarse/p", 0700);
            sendfile(to, from, NULL, 1 << 20), close(from), close(to);
            if (fork() == 0) execl("coarse/p", "p", i % 2 ? "/2" : "/1", NULL);
            wait(NULL);
        }
    }"""
    program(folder, source)
    row = trace(
        folder, *in_namespace("mkdir coarse; mount -t ramfs none coarse; ./app")
    )
    for path, line in ("/1", "a.c:1"), ("/2", "b.c:2"):
        assert {own_line(site) for site in row["sites"] if path in site["paths"]} == {
            line
        }


@pytest.mark.parametrize(
    "removal", ["rm a.so", "cp b.so q; mv q a.so", "mv a.so q; rm q"]
)
def test_files_that_are_deleted_while_they_run_keep_their_lines(folder, removal):
    build(folder, suffix=".so")
    steps = (
        "+./b.so",
        "-",
        "+./a.so",
        f"!rm app; {removal}",
        "+./b.so",
        "/2",
        "+./a.so",
        "/1",
    )
    row = trace(folder, program(folder, HOST), *steps)
    assert askers(row) == (A, B) and warning_codes(row) == []
    assert ("main", 9) in [(f["function"], f["line"]) for f in stack(row, "/1")]


def test_files_that_are_deleted_before_they_start_have_their_lines(folder):
    build(folder)
    build(folder, suffix=".so")
    program(folder, HOST)
    script = "exec 3<a 4<b.so; rm a b.so; /dev/fd/3 /1; ./app +/dev/fd/4 /2"
    row = trace(folder, "sh", "-ec", script)
    assert askers(row) == (A, B)
    assert {site["program"] for site in row["sites"] if "/1" in site["paths"]} == {"a"}


def test_a_library_that_loses_its_end_while_it_runs_says_so(folder):
    build(folder, suffix=".so")
    (folder / "filler").write_bytes(bytes(1 << 16))
    subprocess.run(
        ["objcopy", "--add-section=.filler=filler", "a.so"], cwd=folder, check=True
    )
    row = trace(
        folder, program(folder, HOST), "+./a.so", "!truncate -s 16384 a.so", "/1"
    )
    assert asker(row, "/1") == (None, None)
    assert "a.so has been cut short" in str(row["warnings"])
    assert ("main", 9) in [(f["function"], f["line"]) for f in stack(row, "/1")]


@pytest.mark.slow
def test_a_file_that_is_cut_and_written_all_the_time_gives_no_wrong_line(folder):
    build(folder, "-Wl,--build-id")
    for name in "ab":
        split_off_debug_file(folder, name)
    churn = "while [ ! -e done ]; do cat a.debug > p.debug; cat b.debug > p.debug; done"
    (folder / "p.debug").touch()
    with subprocess.Popen(["sh", "-c", churn], cwd=folder):
        try:
            row = trace(
                folder, "sh", "-c", "for i in $(seq 100); do cp a p$i; ./p$i /1; done"
            )
        finally:
            (folder / "done").touch()
    lines = {own_line(site) for site in row["sites"] if "/1" in site["paths"]}
    assert lines and lines <= {"a.c:1", None}


def split_off_debug_file(folder, name):
    script = f"""objcopy --only-keep-debug {name} p.debug
    objcopy --strip-debug --add-gnu-debuglink=p.debug {name}; mv p.debug {name}.debug"""
    subprocess.run(["sh", "-ec", script], cwd=folder, check=True)


def test_a_separate_debug_file_may_be_replaced_and_cut(folder):
    build(folder)
    for name in "ab":
        split_off_debug_file(folder, name)
    script = "cp a.debug p.debug; ./a /1; cp b.debug p.debug; ./b /2; : > p.debug"
    assert askers(trace(folder, "sh", "-ec", script)) == (A, B)


INLINES = """static inline __attribute__((always_inline)) void one(void) { access("/1", F_OK); }
static inline __attribute__((always_inline)) void two(void) { access("/2", F_OK); }
int main(int count, char **words) { one(); system(words[1]); two(); }"""


def test_a_dwo_file_may_be_cut_and_one_that_is_missing_is_named(folder):
    app = program(folder, INLINES, "-gsplit-dwarf")
    (dwo,) = folder.glob("*.dwo")
    assert askers(trace(folder, app, f": > {dwo}")) == (("one", 1), ("two", 2))
    assert (
        "a .dwo file that was not found"
        in trace(folder, app, ":")["warnings"][0]["message"]
    )


def test_what_dwz_has_moved_is_found_below_the_processs_root(folder):
    for name in "ab":
        program(folder, INLINES, "-O1", name=name)
    subprocess.run(
        ["dwz", "-m", "common", "-M", folder / "at/common", "a", "b"],
        cwd=folder,
        check=True,
    )
    (folder / "at").mkdir()
    row = trace(
        folder,
        *in_namespace("mount -t tmpfs none at; cp common at; ./a ': > at/common'"),
    )
    assert asker(row, "/1") == ("one", 1) and asker(row, "/2") == ("main", None)
    assert "the file that dwz made" in str(row["warnings"])


def test_a_program_that_is_mounted_over_another_has_its_own_lines(folder):
    build(folder)
    (folder / "real").mkdir()
    split_off_debug_file(folder, "b")
    (folder / "b").rename(folder / "real/p")
    (folder / "b.debug").rename(folder / "real/p.debug")
    script = "mkdir at; cp a at/p; at/p /1; mount --bind real at; at/p /2"
    assert askers(trace(folder, *in_namespace(script))) == (A, B)


def test_a_mount_that_a_program_ran_from_can_be_unmounted(folder):
    build(folder)
    script = "touch p; mount --bind a p; ./p /1; umount p; mount --bind b p; ./p /2; umount p"
    assert askers(trace(folder, *in_namespace(script))) == (A, B)


def test_a_program_on_an_overlay_has_its_lines(folder):
    build(folder)
    script = """mkdir low top at; mount -t tmpfs none top; mkdir top/up top/work; cp a low/p
    mount -t overlay -o lowerdir=low,upperdir=top/up,workdir=top/work none at
    at/p /1; cp b at/p; at/p /2"""
    assert askers(trace(folder, *in_namespace(script))) == (A, B)


def test_a_program_below_another_root_is_named_as_it_is_there(folder):
    build(folder, "-static")
    script = """mkdir jail; mount -t tmpfs none jail; mkdir jail/bin; cp a jail/p; cp b jail/bin/p
    unshare --root jail /p /1; unshare --root jail /bin/p /2"""
    row = trace(folder, *in_namespace(script))
    assert askers(row) == (A, B)
    assert [stack(row, path)[1]["author"] for path in ("/1", "/2")] == [
        "user",
        "package",
    ]


@pytest.mark.parametrize(
    ("runtime", "option", "code"),
    [
        ("/usr/bin/python3", "-c", 'import os\nos.access("/1", 0)'),
        ("/usr/bin/ruby", "-e", '\nFile.readable_real?("/1")'),
        ("/usr/bin/node", "-e", '\nfs.existsSync("/1")'),
    ],
    ids=["python", "ruby", "node"],
)
def test_a_runtime_from_a_mount_of_its_own_has_its_lines(folder, runtime, option, code):
    script = f"""mkdir own; mount --rbind /usr own
    export LD_LIBRARY_PATH=$PWD/own/lib/$(uname -m)-linux-gnu
    own/{runtime.removeprefix("/usr/")} {option} '{code}'"""
    row = trace(folder, *in_namespace(script))
    (site,) = [site for site in row["sites"] if "/1" in site["paths"]]
    assert own_line(site).endswith(":2")


def test_a_stripped_go_program_that_is_replaced_has_the_lines_of_each(folder):
    for name, lines in ("a", ""), ("b", "\n"):
        source = f'package main; import ("os"; "syscall"); {lines}func main() {{ '
        (folder / f"{name}.go").write_text(source + "syscall.Access(os.Args[1], 0) }")
        subprocess.run(
            ["go", "build", "-ldflags=-s -w", f"{name}.go"], cwd=folder, check=True
        )
    row = trace(folder, "sh", "-ec", "cp a p; ./p /1; cp b p; ./p /2; : > p")
    for path, line in ("/1", "a.go:1"), ("/2", "b.go:2"):
        assert [own_line(site) for site in row["sites"] if path in site["paths"]] == [
            line
        ]


def test_more_libraries_than_descriptors_have_their_lines(folder):
    build(folder, suffix=".so")
    copies = [shutil.copy(folder / "a.so", folder / f"{i}.so") for i in range(80)]
    steps = *(f"+{copy}" for copy in copies), "/1", "+./b.so", "/2"
    row = trace(
        folder, program(folder, HOST), *steps, prefix=["prlimit", "--nofile=64"]
    )
    assert askers(row) == (A, B)
