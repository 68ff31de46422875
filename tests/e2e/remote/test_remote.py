"""--remote, with far ends that are made up on this machine."""

import json
import os
import pty
import re
import shutil
import signal
import subprocess
import sys
import termios
import uuid

import far
import pytest
from far import BRIEFLY, WORKER, assert_timed_far_away, remote, through
from harness import (
    CALLCOST,
    ROOT,
    by_id,
    callcost,
    compile_c,
    marked_processes,
    report,
    rows,
    wait_until,
    warning_codes,
)
from workshop import run

# Of a system that is not Linux: no /proc and no /sys, no pinning, and a clock years ahead.
OTHER_SYSTEM = r"""
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>
int uname(struct utsname *system) {
    *system = (struct utsname){"FarOS", "secret-host", "7.9", "GENERIC", "vax"};
    return 0;
}
int gethostname(char *name, size_t size) { return snprintf(name, size, "secret-host") < 0; }
FILE *fopen(const char *path, const char *mode) { errno = ENOENT; return NULL; }
DIR *opendir(const char *path) { errno = ENOENT; return NULL; }
int sched_setaffinity(int pid, size_t size, const void *set) { errno = ENOSYS; return -1; }
int clock_gettime(clockid_t clock, struct timespec *now) {
    int failed = syscall(SYS_clock_gettime, clock, now);
    now->tv_sec += clock == CLOCK_MONOTONIC ? 100000000 : 0;
    return failed;
}
"""

# As OSv: it has one process, its console never wakes a poll, and it lacks /proc/self/auxv, a vDSO,
# /dev/zero and getrandom's flags.
UNIKERNEL = r"""
#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
int usleep(unsigned);
int poll(void *watched, unsigned long count, int ms) { return usleep(ms * 1000); }
char *osv_version(void) { return strdup("v0.57.0"); }
int fork(void) { errno = ENOSYS; return -1; }
void *fopen(const char *path, const char *mode) { errno = ENOENT; return NULL; }
unsigned long getauxval(unsigned long type) { return 0; }
int openat(int folder, const char *path, int flags, int mode);
int open(const char *path, int flags, int mode) {
    return openat(-100, strcmp(path, "/dev/zero") ? path : "", flags, mode);
}
int open64(const char *path, int flags, int mode) { return open(path, flags, mode); }
void *dlsym(void *, const char *);
long syscall(long number, long a, long b, long c, long d, long e, long f) {
    if (number == SYS_getrandom && (int)c) { errno = EINVAL; return -1; }
    long (*real)(long, ...) = dlsym((void *)-1, "syscall");
    return real(number, a, b, c, d, e, f);
}
"""


def preloading(source, folder):
    return "env", f"LD_PRELOAD={compile_c(source, folder / 'system.so')}"


def console(folder):
    return sys.executable, far.__file__, folder / "harms"


@pytest.fixture(scope="module")
def other_system(tmp_path_factory):
    return through(*preloading(OTHER_SYSTEM, tmp_path_factory.mktemp("system")))


@pytest.fixture
def mark(monkeypatch):
    """Asserts that the test leaves no process behind."""
    mark = uuid.uuid4().hex
    monkeypatch.setenv("CALLCOST_TEST_MARK", mark)
    yield mark
    wait_until(lambda: not marked_processes(mark))


def test_every_native_probe_is_timed_and_none_is_counted(mark):
    document = report("--all", "--rounds", 1, "--calls", 20, *through())
    found = by_id(document)
    assert {id.split("/")[1] for id in found} == {"c", "rust"}
    # A kernel may refuse the 32-bit way in, and io_uring.
    refused = {"ppid/c/int80", "uring/c", "uring/c/32"}
    assert_timed_far_away(document, *found.keys() - refused)
    assert found["tid/c/cached"]["cache"]["stale_after"] == "fork"
    assert found["tid/c"]["cache"] == {
        "cached": None,
        "tested": ["fork"],
        "stale_after": None,
    }
    assert "--stdio" not in json.dumps(document)


def test_the_far_process_makes_the_calls(tmp_path):
    def seen(calls):
        strace = "strace", "-f", "-e", "trace=umask", "-o", tmp_path / "log"
        callcost("mix/c", "--rounds", 1, "--calls", calls, *through(*strace))
        return (tmp_path / "log").read_text().count("umask(")

    assert seen(200) - seen(100) == 100


def test_a_far_linux_is_described_as_it_describes_itself():
    here = report(
        "pid/c", "--no-count", *BRIEFLY, "--cpu", min(os.sched_getaffinity(0))
    )
    there = report("pid/c", *BRIEFLY, "--cpu", here["settings"]["cpus"][0], *through())
    assert there["machine"] == {**here["machine"], "cpu_kinds": None, "env": None}


def test_another_system_gets_none_of_this_ones_facts(other_system):
    document = report("hostname", "pid/c", *other_system)
    assert_timed_far_away(document)
    known = {key: fact for key, fact in document["machine"].items() if fact is not None}
    assert (known["os"], known["kernel"], known["arch"]) == ("FarOS", "7.9", "vax")
    from_no_file = "os kernel arch libc compiler cpu_model cpus_allowed hypervisor"
    assert set(known) <= set(from_no_file.split())
    assert document["settings"]["cpus"] == [] and "unpinned" in warning_codes(document)
    assert "secret-host" not in json.dumps(document)


def test_a_unikernel_is_named_and_needs_no_fork(tmp_path):
    line = through(*console(tmp_path), *preloading(UNIKERNEL, tmp_path))
    document = report("tid", *BRIEFLY, *line)
    assert_timed_far_away(document)
    machine = document["machine"]
    assert (machine["os"], machine["kernel"], machine["libc"]) == (
        "OSv",
        "v0.57.0",
        None,
    )
    assert "can't fork" in by_id(document)["tid/c/cached"]["unknown"]["stale"]


def test_a_unikernel_skips_only_what_needs_the_things_it_lacks(tmp_path):
    topics = "mix write putc print file random entry clock/c/vdso".split()
    found = rows(*topics, *BRIEFLY, *through(*preloading(UNIKERNEL, tmp_path)))
    causes = {
        "file/c/read": "/dev/zero",
        "file/rust/read": "/dev/zero",
        "entry/c": "prints a message",
        "clock/c/vdso": "no vDSO",
    }
    assert {id for id, row in found.items() if row["status"] != "ok"} == causes.keys()
    for id, cause in causes.items():
        assert found[id]["status"] == "skipped" and cause in found[id]["reason"]
    assert {"mix/c", "write/rust", "putc/c", "print/c", "random/c"} < found.keys()


def test_a_worker_whose_loader_passes_over_a_missing_libffi_says_so(tmp_path):
    """This loader insists on the file and its data, so only the functions are missing."""
    symbols = run("readelf", "--dyn-syms", "--wide", WORKER)
    data = "".join(f"long {name}[4];" for name in re.findall(r"ffi_type_\w+", symbols))
    (name,) = re.findall(r"\[(libffi.*)\]", run("readelf", "--dynamic", WORKER))
    (version,) = set(re.findall(r"ffi_type_\w+@(\S+)", symbols))
    (tmp_path / "map").write_text(version + " { *; };")
    stub = compile_c(data, tmp_path / "data.so", f"-Wl,--version-script={tmp_path}/map")
    stub.rename(tmp_path / name)
    line = through("env", f"LD_LIBRARY_PATH={tmp_path}")
    done = callcost("ffi", "libc.so.6", "int getpid()", *line, status=3)
    assert "without libffi" in done.stderr
    found = rows("pid", *BRIEFLY, *line)
    assert found["pid/c"]["status"] == "ok"
    assert "without libffi" in found["pid/rust"]["reason"]


def test_scale_goes_by_threads_and_compare_sets_kernel_against_kernel(
    other_system, tmp_path
):
    options = "scale", "--copies", "1,2", "--seconds", 0.05
    callcost(*options, "--threads", "-o", tmp_path / "here.json")
    there = report(*options, *other_system, "-o", tmp_path / "there.json")
    assert there["settings"]["threads"] is True
    points = by_id(there)["mix/c"]["scale"]
    assert [point["copies"] for point in points] == [1, 2]
    assert all(point["per_second"] > 0 and point["index"] > 0 for point in points)
    text = callcost("compare", "here.json", "there.json", cwd=tmp_path, status=3).stdout
    assert re.search(r"os +Linux +FarOS", text)
    assert len(re.findall(r"^mix/c .*%", text, re.M)) == 3  # a time and two throughputs
    assert "counts-not-compared" in text


def test_a_far_library_and_a_far_function(tmp_path):
    source = """
        #include <callcost/probe.h>
        #include <unistd.h>
        static void each(void) { getppid(); }
        static const struct callcost_probe probes[] = {
            {.id = "mine/c", .call = "each()", .each = each}};
        static const struct callcost_table table = CALLCOST_TABLE(probes, "cc");
        const struct callcost_table *callcost_probes(void) { return &table; }
        int answer(void) { return 42; }
    """
    compile_c(source, tmp_path / "mine.so")
    in_its_folder = through("env", "-C", tmp_path)
    assert_timed_far_away(
        report("--library", "mine.so", *BRIEFLY, *in_its_folder), "mine/c"
    )
    found = rows("ffi", "./mine.so", "int answer()", *BRIEFLY, *in_its_folder)
    assert found["eval/ffi/1"]["returned"] == "42"


def test_a_rule_about_counts_does_not_pass():
    rule = "--expect", "syscalls == 0"
    assert (
        "UNKNOWN" in callcost("clock/c", *rule, *BRIEFLY, *through(), status=3).stdout
    )


def test_a_bad_console_changes_nothing(tmp_path, mark):
    options = "tid", "print", "cwd", *BRIEFLY
    clean = report(*options, *through())
    noisy = report(*options, *through(*console(tmp_path)))
    assert_timed_far_away(noisy)
    assert noisy["machine"] == clean["machine"]
    assert [(row["id"], row["call"], row["cache"]) for row in noisy["results"]] == [
        (row["id"], row["call"], row["cache"]) for row in clean["results"]
    ]
    assert set((tmp_path / "harms").read_text().split()) == {"command", "reply"}


def test_a_worker_that_already_waits_on_a_console_greets_again():
    ours, theirs = pty.openpty()
    with subprocess.Popen([WORKER, "--stdio"], stdin=theirs, stdout=theirs) as worker:
        try:
            with open(ours, "rb", buffering=0, closefd=False) as line:
                assert line.readline().startswith(b"hello")
            relay = "exec 3<&0; cat <&3 >&4 & exec cat <&4"
            # callcost passes on no descriptor but standard error.
            options = remote("sh", "-c", f"exec 4>&2; {relay}")
            command = [
                CALLCOST,
                "pid/c",
                "--format",
                "json",
                *map(str, BRIEFLY),
                *options,
            ]
            assert_timed_far_away(
                json.loads(subprocess.check_output(command, stderr=ours))
            )
            assert worker.wait(60) == 0
            assert termios.tcgetattr(theirs)[3] & termios.ECHO
        finally:
            worker.kill()
            os.close(ours)
            os.close(theirs)


def test_a_slow_boot_is_waited_for_in_silence(tmp_path):
    """A key would stop a boot loader's countdown."""
    boot = 'echo Booting; timeout 1 cat >keys; exec "$0" "$@"'
    assert_timed_far_away(
        report("pid/c", *BRIEFLY, *through("sh", "-c", boot), cwd=tmp_path)
    )
    assert (tmp_path / "keys").read_text() == ""


@pytest.mark.parametrize(
    "script, cause",
    [
        (
            "echo Kernel panic; seq 20; exit 7",
            r"sh exited with status 7 before .*Kernel panic",
        ),
        ("kill -9 $$", "sh was killed by SIGKILL"),
        ("exec >&-; sleep 600", "sh closed its standard output"),
        (r"printf 'hello\t99\t0\r\n'; sleep 600", "speaks version 99 .* version 1;"),
        (r"printf 'hello\t1\t0\n'; read x; exit 4", "ended: sh exited with status 4"),
        (f"exec {WORKER}", "with --stdio for callcost --remote"),
    ],
    ids="exit signal closed version greeting-only no-option".split(),
)
def test_a_far_end_that_never_serves_gives_its_cause(script, cause, mark):
    done = callcost("pid/c", *remote("sh", "-c", script), status=3)
    assert re.search(cause, done.stderr, re.S) and not done.stdout, done.stderr


def test_a_far_end_that_never_boots_is_ended(mark):
    stuck = remote("sh", "-c", "sleep 600 & sleep 600")
    done = callcost("pid/c", "--timeout", 0.1, *stuck, status=3)
    assert "answered in 0.6 s" in done.stderr and "slow to boot" in done.stderr


@pytest.mark.parametrize(
    "call, cause",
    [
        (["void abort()"], "the remote worker was killed by SIGABRT"),
        (["void _exit(int)", 0], "the remote worker exited with status 0"),
    ],
)
def test_a_call_that_ends_the_worker_fails_its_row(call, cause, mark):
    found = rows("ffi", "libc.so.6", *call, *through(), status=3)
    assert found["eval/ffi/1"]["reason"].startswith(cause)
    assert found["eval/ffi/1"]["time"] is None


def test_a_call_that_hangs_is_ended(mark):
    found = rows(
        "ffi", "libc.so.6", "int pause()", "--timeout", 2, *through(), status=3
    )
    assert "silent for 2 s" in found["eval/ffi/1"]["reason"]


def test_a_line_that_ends_midway_is_named_and_its_words_stay_out_of_the_report(mark):
    cut = '"$0" "$@" | sed -u "/#say70 /{s/.*/secret-host is going down/;q}"'
    cut = f"echo banner; exec 3<&0; sed -u 70q <&3 | {cut}; exit 255"
    options = "pid/c", "--rounds", 100, "--calls", 1, "--format", "json"
    done = callcost(*options, *through("sh", "-c", cut), status=3)
    (row,) = json.loads(done.stdout)["results"]
    assert (
        "the line to the remote worker ended: sh exited with status 255"
        in row["reason"]
    )
    assert "secret-host" in done.stderr and "secret-host" not in done.stdout
    assert "banner" not in done.stderr


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_worker_in_a_call_ends_with_callcost(ending, tmp_path, mark):
    source = """
        #include <fcntl.h>
        #include <unistd.h>
        void hang(void) { creat("called", 0600); for (;;) pause(); }
    """
    library = compile_c(source, tmp_path / "hang.so")
    # The shell stays between them, as ssh does.
    line = through("sh", "-c", '"$0" "$@"; exit')
    command = [CALLCOST, "ffi", library, "void hang()", "--timeout", "600", *line]
    with subprocess.Popen(command, cwd=tmp_path) as runner:
        try:
            wait_until((tmp_path / "called").exists)
        finally:
            runner.send_signal(ending)
    assert runner.returncode in (-ending, 128 + ending)


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["--remote", "ssh 'host"], "quotes are all closed"),
        (["--remote", ""], "takes a command"),
        (["--remote", "/no/such/program"], "can't start /no/such/program"),
        (["pid/python", *through()], "only the remote worker's own probes"),
        (["--cpu", 1023, *through()], "1023"),
        (["--cpu", "kinds", *through()], "can't tell the remote CPUs' kinds"),
        *(
            ([*option.split(), *through()], f"{option.split()[0]} can't be used with")
            for option in (
                "--no-time,--no-vdso,--explain,--detail,--in-process,--file x.yml,"
                "--runtime go=go,--env A=1,--versus seccomp"
            ).split(",")
        ),
    ],
)
def test_what_cannot_apply_is_refused(arguments, cause, mark):
    assert cause in callcost(*arguments, status=2).stderr


def assert_fits_a_unikernel(worker):
    assert re.search(r"Type: +DYN", run("readelf", "--file-header", worker))
    relocations = run("readelf", "--wide", "--relocs", worker)
    assert "GLOB_DAT" in relocations and "_COPY" not in relocations
    segments = run("readelf", "--wide", "--segments", worker)
    (size,) = re.findall(r"^ *TLS(?: +\S+){4} +(\S+)", segments, re.M)
    assert 0 < int(size, 16) < 512


def libraries_of(worker):
    needed = re.findall(r"NEEDED.*\[lib(\w+)", run("readelf", "--dynamic", worker))
    return set(needed) - {"pthread", "dl"}  # parts of an older C library


def test_the_worker_fits_a_unikernel():
    assert_fits_a_unikernel(WORKER)
    assert libraries_of(WORKER) == {"c", "ffi"}


@pytest.mark.slow
class TestBuiltAlone:
    @pytest.fixture(scope="class")
    def build(self, tmp_path_factory):
        """From nothing but the two folders that the manual names."""
        source = tmp_path_factory.mktemp("a source")
        for folder in ("c", "runner/worker"):
            shutil.copytree(ROOT / folder, source / folder)

        def build(**env):
            worker = tmp_path_factory.mktemp("alone") / "callcost-worker"
            said = run("sh", source / "runner/worker/build.sh", worker, env=env)
            assert_fits_a_unikernel(worker)
            return worker, said

        return build

    def test_without_libffi_and_without_linux(self, build):
        worker, said = build(FFI="no", CFLAGS="-U__linux__")
        assert "without libffi" in said and libraries_of(worker) == {"c"}
        line = remote(worker, "--stdio")
        scaled = rows("scale", "--seconds", 0.05, *line)["mix/c"]["scale"]
        assert scaled[-1]["copies"] == os.cpu_count() and scaled[-1]["per_second"] > 0
        document = report("pid", *BRIEFLY, *line)
        assert_timed_far_away(document, "pid/c")
        assert "pid/c/raw" not in by_id(document)
        assert "without libffi" in by_id(document)["pid/rust"]["reason"]
        done = callcost("ffi", "libc.so.6", "int getpid()", *line, status=3)
        assert "without libffi" in done.stderr

    def test_with_libffi_and_then_the_rust_library(self, build):
        worker, said = build()
        assert "with libffi" in said
        options = "pid", *BRIEFLY, *remote(worker, "--stdio")
        row = rows(*options)["pid/rust"]
        assert row["status"] == "skipped" and "libcallcost_rust.so" in row["reason"]
        shutil.copy(WORKER.parent / "libcallcost_rust.so", worker.parent)
        assert_timed_far_away(report(*options), "pid/rust")


@pytest.mark.slow
def test_a_worker_built_as_for_openbsd(tmp_path):
    """There clang emulates thread-local data, and the thread's number has another name."""
    (tmp_path / "openbsd.h").write_text("#define getthrid gettid\n")
    flags = f"-femulated-tls -U__linux__ -D__OpenBSD__ -include {tmp_path}/openbsd.h"
    worker = tmp_path / "worker"
    settings = {"CC": "clang", "CFLAGS": flags, "FFI": "no"}
    run("sh", ROOT / "runner/worker/build.sh", worker, env=settings)
    line = remote(worker, "--stdio")
    scaled = rows("scale", "mix", "putc/c", "--copies", "1,2", "--seconds", 0.05, *line)
    assert [len(row["scale"]) for row in scaled.values()] == [2, 2]
    row = rows("tid/c", *BRIEFLY, *line)["tid/c"]
    assert (row["call"], row["cache"]["tested"]) == ("getthrid()", ["fork"])
