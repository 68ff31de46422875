"""Which of the calling thread's system calls are the call's own."""

import json
import os
import subprocess

import pytest
from counting import ZERO, evaluate, own, total
from harness import compile_c, report, rows, warning_codes


@pytest.mark.slow
@pytest.mark.parametrize(
    "language, call, setup, rates, tolerance",
    [
        (
            "go",
            "n++; if n%10==0 { b,_ := syscall.Mmap(-1,0,4096,3,0x22); syscall.Munmap(b) }",
            "var n int",
            {"mmap": 0.1, "munmap": 0.1},
            0.01,
        ),
        (
            "python",
            "if random.random() < .2: mmap.mmap(-1,4096).close()",
            "",
            {"mmap": 0.2, "munmap": 0.2},
            0.15,
        ),
        (
            "node",
            "if (++n % 10 == 0) crypto.randomBytes(16)",
            "let n=0",
            {"getpid": 0.1},
            0.01,
        ),
        ("ruby", "n+=1; Process.ppid if n%100000==0", "n=0", {"getppid": 1e-5}, 0.05),
    ],
    ids=["go", "python", "node", "ruby"],
)
def test_a_rare_system_call_of_its_own_breaks_the_rule(
    language, call, setup, rates, tolerance
):
    row, _ = evaluate(language, call, setup, *ZERO, status=1)
    assert own(row) == pytest.approx(rates, rel=tolerance)
    assert total(row) == own(row)


def test_a_rare_vdso_call_decides_the_path():
    call = "n += 1\nif n % 10 == 0: time.time()"
    row, _ = evaluate("python", call, "n = 0", "--expect", "path == user", status=1)
    assert row["path"] == "vdso"
    assert row["vdso"]["per_call"] == pytest.approx(0.1, rel=0.01)


def test_the_first_call_is_counted_whatever_the_name():
    rule = "--expect", "first_call == 0"
    row, _ = evaluate(
        "python", "m = m or mmap.mmap(-1, 4096)", "m = 0", *rule, status=1
    )
    assert (row["syscalls"]["first_call"], own(row)) == ({"mmap": 1}, {})
    assert [site["syscall"] for site in row["first_call_sites"]] == ["mmap"]


def test_a_signal_that_the_call_raises_is_its_own():
    setup = (
        "void ignore(int s) {} void callcost_setup(void) { signal(SIGUSR1, ignore); }"
    )
    row, _ = evaluate("c", "raise(SIGURG); raise(SIGUSR1);", setup)
    assert (row["syscalls"]["per_call"], own(row)["rt_sigreturn"]) == (7, 1)


def test_a_wait_that_a_signal_ends_is_counted_each_time():
    setup = """sigset_t none, usr1; void ignore(int s) {}
        void callcost_setup(void) { signal(SIGUSR1, ignore); sigaddset(&usr1, SIGUSR1);
                                    sigprocmask(SIG_BLOCK, &usr1, NULL); }"""
    row, _ = evaluate("c", "kill(getpid(), SIGUSR1); sigsuspend(&none);", setup)
    assert own(row) == {"getpid": 1, "kill": 1, "rt_sigsuspend": 1, "rt_sigreturn": 1}
    assert row["syscalls"]["errors"] == {"rt_sigsuspend": {"EINTR": 1}}


def test_a_timer_that_the_call_sets_is_its_own_also_if_the_handler_jumps_away():
    setup = """#include <setjmp.h>
        sigjmp_buf back; sigset_t none, alarms;
        void leave(int s) { getppid(); siglongjmp(back, 1); }
        void callcost_setup(void) { signal(SIGALRM, leave); sigaddset(&alarms, SIGALRM);
                                    sigprocmask(SIG_BLOCK, &alarms, NULL); }"""
    call = "if (!sigsetjmp(back, 1)) { ualarm(50, 0); sigsuspend(&none); }"
    row, _ = evaluate("c", call, setup)
    assert (own(row)["getppid"], own(row)["rt_sigsuspend"]) == (1, 1)


def test_a_burst_beside_a_frequent_system_call_is_not_lost():
    """It comes once, 3,000 calls after the pause with which the watch begins."""
    setup = """int slow; long last; long now(void) { struct timespec t;
        clock_gettime(CLOCK_MONOTONIC, &t); return t.tv_sec * 1000 + t.tv_nsec / 1000000; }"""
    call = """getppid(); long at = now(); slow += slow || (last && at - last > 1000); last = at;
        if (slow == 3000) for (int i = 0; i < 30000; i++) getuid();"""
    row, _ = evaluate("c", call, setup)
    assert own(row)["getppid"] == 1 and own(row)["getuid"] > 0


def test_what_a_setup_leaves_to_the_collector_does_not_hide_the_calls():
    row, _ = evaluate("ruby", 'File.open("/").close', 'File.open("/")')
    assert own(row)["close"] == 1


@pytest.mark.slow
def test_a_tick_cannot_hide_a_system_call_of_calls_that_never_let_it_run():
    call = 'await 0; if (++n % 4096 == 0) fs.statSync("/etc")'
    row, _ = evaluate("node", call, 'let n = 0; setInterval(() => fs.statSync("/"), 2)')
    assert list(own(row).values()) == [1 / 4096]


@pytest.mark.parametrize("period", [0.01, 0.1, 1])
def test_a_call_that_time_drives_is_found_and_called_that(period):
    call = f'if time.monotonic()-t>{period}: t=time.monotonic(); os.stat("/")'
    row, _ = evaluate("python", call, "t=0", *ZERO, status=1)
    (name,) = own(row)
    assert row["syscalls"]["varies"][name]["by"] == "time"
    assert warning_codes(row) == ["unsteady"]
    assert f"time drives its {name}" in row["warnings"][0]["message"]


@pytest.mark.slow
def test_so_is_one_that_a_timer_thread_tells_when():
    setup = """volatile boolean due; File root = new File("/");
        { new Timer().schedule(new TimerTask() { public void run() { due = true; } }, 0, 900); }"""
    row, _ = evaluate("java", "if (due) { due = false; root.canRead(); }", setup)
    assert row["syscalls"]["varies"] == {"access": {"by": "time", "most": None}}


@pytest.mark.slow
def test_none_is_said_only_when_the_thread_made_none():
    call = 'String.format("%d %s", 12345, "abc")'
    row, (finding,) = evaluate("java", call, "", *ZERO)
    made_some = bool(row["syscalls"].get("runtime_on_thread"))
    assert finding["detail"].startswith("0 of its own" if made_some else "none in")
    row, (finding,) = evaluate("go", "b = make([]byte, 1<<16)", "var b []byte", *ZERO)
    assert "the runtime made" in finding["detail"] and total(row) == {}
    assert {site["whose"] for site in row["sites"]} == {"runtime"}


@pytest.mark.slow
def test_a_wait_that_go_code_asks_for_is_its_own():
    row, _ = evaluate("go", "time.Sleep(time.Microsecond)", "", *ZERO, status=1)
    assert "futex" in own(row)


def test_a_buffer_of_128_kib_is_seen_to_be_flushed(tmp_path):
    """As Python 3.14's is. A library that is loaded first sets C's."""
    source = """#include <dlfcn.h>
        #include <stdio.h>
        FILE *fdopen(int fd, const char *mode) {
            static char large[1 << 17];
            FILE *(*real)(int, const char *) = dlsym(RTLD_NEXT, "fdopen");
            FILE *file = real(fd, mode);
            setvbuf(file, large, _IOFBF, sizeof large);
            return file; }"""
    preload = f"LD_PRELOAD={compile_c(source, tmp_path / 'large.so')}"
    row = rows("putc/c", "--no-time", "--env", preload)["putc/c"]
    assert own(row) == {"write": pytest.approx(1 / 131072, rel=0.04)}


@pytest.mark.slow
def test_so_is_that_of_python_3_14():
    python = f"python={os.environ['CALLCOST_TEST_PYTHON314']}"
    row = rows("putc/python", "--no-time", "--runtime", python)["putc/python"]
    assert own(row) == {"write": pytest.approx(1 / 131072, rel=0.04)}


@pytest.mark.slow
def test_an_unsteady_count_that_rose_by_whole_calls_fails_compare(tmp_path):
    for name, call in ("old", "getppid()"), (
        "new",
        "for (int k=++n; k>0; k--) getppid();",
    ):
        evaluate("c", call, "int n;", "-o", tmp_path / f"{name}.json")
    new = json.loads((tmp_path / "new.json").read_text())["results"][-1]
    assert "unsteady" in warning_codes(new)
    changes = report("compare", "old.json", "new.json", cwd=tmp_path, status=1)[
        "changes"
    ]
    assert [c["field"] for c in changes if c["fails"]] == [
        "syscalls",
        "syscalls.getppid",
    ]


def test_a_vdso_that_is_found_through_proc_is_seen():
    setup = """#include <elf.h>
        int (*now)(clockid_t, struct timespec *); struct timespec ts;
        void callcost_setup(void) {
            Elf64_auxv_t entry; char *image = NULL; int fd = open("/proc/self/auxv", 0);
            while (read(fd, &entry, sizeof entry) > 0)
                if (entry.a_type == AT_SYSINFO_EHDR) image = (char *)entry.a_un.a_val;
            Elf64_Shdr *sections = (void *)(image + ((Elf64_Ehdr *)image)->e_shoff), *table;
            for (table = sections; table->sh_type != SHT_DYNSYM;) table++;
            Elf64_Sym *symbol = (void *)(image + table->sh_offset);
            char *names = image + sections[table->sh_link].sh_offset;
            while (!strstr(names + symbol->st_name, "clock_gettime")) symbol++;
            now = (void *)(image + symbol->st_value); }"""
    row, _ = evaluate(
        "c", "if (now(CLOCK_MONOTONIC, &ts) || !ts.tv_sec) abort();", setup
    )
    assert (row["path"], row["vdso"]["by_name"]) == ("vdso", {"clock_gettime": 1})


class TestWithoutPtrace:
    @pytest.fixture(scope="class")
    def refusing(self, sandbox):
        return [sandbox, "errno", "ptrace", "--"]

    @pytest.mark.slow
    def test_what_may_be_a_collectors_is_unknown(self, refusing):
        call = "b = make([]byte, 1<<16)"
        row, _ = evaluate("go", call, "var b []byte", *ZERO, prefix=refusing, status=3)
        assert row["syscalls"] is None and row["path"] == "unknown"
        assert "ptrace was refused" in row["unknown"]["syscalls"]

    @pytest.mark.slow
    def test_a_rule_is_unknown_only_where_the_unattributed_could_turn_it(
        self, refusing
    ):
        call = "os.Getppid(); if n++; n%10 == 0 { os.Getuid() }"
        rules = (
            "syscalls == 1",
            "syscalls.getuid == 0",
            "syscalls.getppid == 1",
            "syscalls < 1",
        )
        options = [word for rule in rules for word in ("--expect", rule)]
        row, findings = evaluate(
            "go", call, "var n int", *options, prefix=refusing, status=3
        )
        outcomes = [finding["outcome"] for finding in findings]
        assert outcomes == ["unknown", "unknown", "passed", "failed"]
        assert (
            own(row) == {"getppid": 1} and "getuid" in row["syscalls"]["unattributed"]
        )

    def test_what_needs_no_stack_is_still_known(self, refusing):
        call = "n += 1\nif n % 10 == 0: mmap.mmap(-1, 4096).close()"
        row, _ = evaluate("python", call, "n = 0", prefix=refusing)
        assert own(row) == pytest.approx({"mmap": 0.1, "munmap": 0.1}, rel=0.01)
        assert [site["stack"] for site in row["sites"]] == [[], []]
        assert "ptrace was refused" in row["unknown"]["stacks"]

    @pytest.mark.slow
    def test_a_thread_is_followed_there_too(self, refusing):
        setup = "void *work(void *unused) { getppid(); return unused; } pthread_t t;"
        call = "pthread_create(&t, 0, work, 0); pthread_detach(t);"
        row, _ = evaluate("c", call, setup, prefix=refusing)
        assert "getppid" not in own(row) and total(row)["getppid"] == 1


def test_a_proc_of_another_pid_namespace_misleads_nothing():
    alone = ["unshare", "--user", "--map-root-user", "--pid", "--fork"]
    row = rows("eval", "c", "usleep(1000)", "--rounds", 1, prefix=alone)["eval/c/1"]
    assert own(row) == {"clock_nanosleep": 1}
    assert "another pid namespace" in row["unknown"]["stacks"]
    assert (
        row["time"]["median_ns"] >= 1e6
    )  # a sleep is never shorter than it was asked to be


def test_what_the_scheduler_does_in_every_call_is_the_calls():
    row, _ = evaluate("ruby", "Thread.pass", "Thread.new { sleep }", *ZERO, status=1)
    assert own(row)["sched_yield"] >= 1
    assert "sched_yield" not in row["syscalls"].get("runtime_on_thread", {})


def test_a_class_that_javas_compiler_loads_is_not_the_calls():
    setup = "ArrayBlockingQueue<Integer> q = new ArrayBlockingQueue<>(4);"
    row, _ = evaluate("java", "q.put(1); q.take();", setup, *ZERO)
    assert total(row) == {}


@pytest.mark.slow
def test_nor_is_one_that_it_has_a_class_loader_read(tmp_path):
    (tmp_path / "Lib.java").write_text(
        "public class Lib { static class Unused {} static int n;"
        "static int rare(Unused none) { return n++; }"
        "public static int call() { return (++n & 63) == 0 ? rare(null) : 0; } }"
    )
    subprocess.run(["javac", "Lib.java"], cwd=tmp_path, check=True)
    row, _ = evaluate("java", "Lib.call()", "", *ZERO, env={"CLASSPATH": str(tmp_path)})
    assert total(row) == {}
