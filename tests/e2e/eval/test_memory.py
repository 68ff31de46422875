"""A call's page faults, context switches and allocations, against known sizes."""

import json
import os

import pytest
from harness import (
    FIXTURES,
    ONCE,
    PYTHON,
    callcost,
    compile_c,
    report,
    rows,
    warning_codes,
)
from neighbours import busy

SLOW = pytest.mark.slow
OF_THREAD = "--expect", "faults >= 0"
OF_HEAP = "--expect", "allocations >= 0"

# Each page takes a fault of its own, whatever the size of pages.
TOUCH = """
#include <sys/mman.h>
long touch(long pages, ...) {
    volatile char *memory = mmap(0, pages << 16, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, pages << 16, MADV_NOHUGEPAGE);
    for (long i = 0; i < pages; i++)
        memory[i << 16] = 1;
    return munmap((void *)memory, pages << 16);
}
"""

# A setup, a statement that touches PAGES new pages, and one that sleeps once.
RUNTIMES = {
    "c": (TOUCH, "touch(PAGES);", "usleep(2000);"),
    "cpp": (
        "#include <thread>\n" + TOUCH.replace("= mmap", "= (char *)mmap"),
        "touch(PAGES);",
        "std::this_thread::sleep_for(std::chrono::milliseconds(2));",
    ),
    "rust": (
        'extern "C" { fn dlopen(_: *const u8, _: i32) -> usize;'
        "fn dlsym(_: usize, _: *const u8) -> Option<extern fn(i32, i32)>; }"
        "static mut PLANT: Option<extern fn(i32, i32)> = None;"
        "fn callcost_setup() { unsafe {"
        'PLANT = dlsym(dlopen(b"LIBRARY\\0".as_ptr(), 2), b"plant\\0".as_ptr()); } }',
        "PLANT.unwrap()(PAGES, 0);",
        "std::thread::sleep(std::time::Duration::from_millis(2));",
    ),
    "go": (
        """func touch(pages int) {
            b, _ := syscall.Mmap(-1, 0, pages<<16, 3, syscall.MAP_PRIVATE|syscall.MAP_ANON)
            syscall.Madvise(b, syscall.MADV_NOHUGEPAGE)
            for i := 0; i < pages; i++ { b[i<<16] = 1 }
            syscall.Munmap(b)
        }""",
        "touch(PAGES);",
        "syscall.Nanosleep(&syscall.Timespec{Nsec: 2e6}, nil);",
    ),
    "python": (
        'plant = ctypes.CDLL("LIBRARY").plant',
        "plant(PAGES, 0);",
        "time.sleep(0.002);",
    ),
    "node": (
        "const addon = { exports: {} }; process.dlopen(addon, 'LIBRARY');"
        "const plant = addon.exports, cell = new Int32Array(new SharedArrayBuffer(4))",
        "plant(PAGES, 0);",
        "Atomics.wait(cell, 0, 0, 2);",
    ),
    "java": (
        '{ Plant.load("LIBRARY"); }',
        "Plant.plant(PAGES, 0);",
        "Thread.sleep(2);",
    ),
    "ruby": (
        "require 'fiddle'; int = Fiddle::TYPE_INT;"
        "plant = Fiddle::Function.new(Fiddle.dlopen('LIBRARY')['plant'], [int, int], int)",
        "plant.call(PAGES, 0);",
        "sleep 0.002;",
    ),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Has a library for every runtime, whose plant() touches pages."""
    folder = tmp_path_factory.mktemp("memory")
    source = (FIXTURES / "plant.c").read_text() + TOUCH
    compile_c(source, folder / "touch.so", "-Dsyscall=touch", "-pthread")
    (folder / "Plant.java").write_text(
        "public class Plant { public static native void plant(int number, int place);"
        "public static void load(String path) { System.load(path); } }"
    )
    return folder


def details(*arguments, **options):
    """Of the empty call, and then of each of the user's."""
    found = report(*arguments, *ONCE, **options)["results"]
    assert [row["reason"] for row in found] == [None] * len(found)
    return [row["detail"] for row in found]


def of_thread(detail):
    return detail["faults"], detail["switches"]


def of_heap(detail):
    return detail["allocations"], detail["allocated_bytes"]


def outcomes(document):
    return [finding["outcome"] for finding in document["check"]["findings"]]


@pytest.mark.slow
@pytest.mark.parametrize("has_before", [False, pytest.param(True, marks=SLOW)])
@pytest.mark.parametrize(
    "runtime",
    [pytest.param(name, marks=[SLOW] * (name in ("cpp", "java"))) for name in RUNTIMES],
)
def test_faults_and_switches_are_those_planted(runtime, has_before, folder):
    setup, touch, sleep = RUNTIMES[runtime]
    options = ["--setup", setup.replace("LIBRARY", f"{folder}/touch.so"), *PYTHON]
    options += ["--before", touch.replace("PAGES", "7") + sleep] * has_before
    call = touch.replace("PAGES", "5") + 2 * sleep
    empty, planted = details("eval", runtime, call, *options, *OF_THREAD, cwd=folder)
    assert of_thread(empty) == (0, 0)
    assert of_thread(planted) == pytest.approx((5, 2), abs=0.1)


@pytest.mark.slow
def test_a_busy_cpu_adds_no_switch_and_takes_none():
    cpu = max(os.sched_getaffinity(0))
    calls = "getppid()", "touch(256); usleep(2000);"
    with busy([cpu]):
        found = details("eval", "c", *calls, "--setup", TOUCH, "--cpu", cpu, *OF_THREAD)
    assert [of_thread(detail) for detail in found[:2]] == [(0, 0)] * 2
    assert of_thread(found[2]) == pytest.approx((256, 1), abs=0.02)


def test_a_sleep_that_was_over_too_soon_fails_no_rule(tmp_path):
    saved = report("eval", "c", "getppid()", *OF_THREAD)
    (tmp_path / "callcost.yml").write_text("expect: {eval/c/1: [switches == 1]}")
    detail = saved["results"][-1]["detail"]
    cases = (0.9998, 10_000, 0), (1.0002, 10_000, 1), (0.99, 10_000, 1), (0.75, 8, 1)
    for switches, calls, status in cases:
        detail["switches"], detail["calls"]["switches"] = switches, calls
        (tmp_path / "saved.json").write_text(json.dumps(saved))
        report("check", "--from", "saved.json", cwd=tmp_path, status=status)


def test_rare_ones_are_fractions_and_fail_a_rule():
    call = "if (++n % 4096 == 0) { touch(1); usleep(2000); kept = realloc(kept, 8); }"
    rules = [f"--expect={name} == 0" for name in ("faults", "switches", "allocations")]
    setup = TOUCH + "long n; void *kept;"
    found = report("eval", "c", call, "--setup", setup, *ONCE, *rules, status=1)
    assert outcomes(found) == ["failed"] * 3
    assert {finding["observed"] for finding in found["check"]["findings"]} == {"1/4096"}


@SLOW
def test_the_watch_is_as_long_as_the_rarest_system_call_needs():
    call = "for (volatile int i = 0; i < 1000; i++); if (++n % 50000 == 0) touch(1);"
    arguments = "eval", "c", call, "--setup", TOUCH + "int n;", "--no-time"
    row = rows(*arguments, *OF_THREAD)["eval/c/1"]
    assert row["detail"]["faults"] == pytest.approx(1 / 50000, rel=0.5)


def test_what_other_threads_do_without_any_call_is_left_out():
    setup = (
        TOUCH
        + """
        void *work(void *none) {
            for (;;) { touch(4); usleep(100); void *volatile p = malloc(9); free(p); }
        }
        void callcost_setup(void) { pthread_t thread; pthread_create(&thread, 0, work, 0); }"""
    )
    _, found = details("eval", "c", "getppid()", "--setup", setup, *OF_THREAD, *OF_HEAP)
    assert (of_thread(found), of_heap(found)) == ((0, 0), (0, 0))


TICKERS = {
    "go": "var kept []byte\n"
    "go func() { for range time.Tick(time.Millisecond) { kept = make([]byte, 99) } }()",
    "python": "def tick():\n while True: time.sleep(0.001); bytearray(99)\n"
    "threading.Thread(target=tick, daemon=True).start()",
    "ruby": "Thread.new { loop { sleep 0.001; Object.new } }",
}


@pytest.mark.slow
@pytest.mark.parametrize("language", TICKERS)
def test_a_timers_allocations_are_not_charged_to_the_call(language):
    """The figure is unknown where no pass was free of them."""
    arguments = "eval", language, "1", "--setup", TICKERS[language], *PYTHON
    done = callcost(
        *arguments, "--no-time", "--expect", "allocations == 0", status=None
    )
    assert done.returncode == 0 or "allocate without any call too" in done.stdout


HELPER = """#include <semaphore.h>
sem_t asked, done; long n;
void *work(void *none) {
    for (;;) { sem_wait(&asked); void *volatile p = malloc(100); free(p); sem_post(&done); }
}
void callcost_setup(void) { pthread_t thread; pthread_create(&thread, 0, work, 0); }"""


@pytest.mark.parametrize(
    "call, expected",
    [
        ("sem_post(&asked);", (1, 100)),
        pytest.param("sem_post(&asked); sem_wait(&done);", (1, 100), marks=SLOW),
        pytest.param(
            "if (++n % 4096 == 0) sem_post(&asked);", (1 / 4096, 100 / 4096), marks=SLOW
        ),
    ],
)
def test_what_another_thread_allocates_for_a_call_is_counted(call, expected):
    _, found = details("eval", "c", call, "--setup", HELPER, *OF_HEAP)
    assert of_heap(found) == expected


@SLOW
def test_a_rare_share_among_another_threads_own_allocations_is_unknown():
    tick = """void *tick(void *none) {
        for (;;) { usleep(5000); void *volatile p = malloc(9); free(p); }
    }"""
    setup = (
        tick
        + "\n"
        + HELPER.replace("work, 0);", "work, 0); pthread_create(&thread, 0, tick, 0);")
    )
    calls = "sem_post(&asked);", "if (++n % 4096 == 0) sem_post(&asked);"
    _, each, rare = details("eval", "c", *calls, "--setup", setup, *OF_HEAP, status=3)
    assert (of_heap(each), of_heap(rare)) == ((1, 100), (None, None))


@SLOW
def test_javas_other_threads_are_counted_unless_they_end():
    setup = """import java.util.concurrent.locks.LockSupport;
        static volatile Object kept; static volatile int asked;
        Runnable task = () -> kept = new byte[1000];
        Thread helper = new Thread(() -> {
            for (int done = 0; ; done++) { while (done == asked) LockSupport.park(); task.run(); }
        });
        { helper.setDaemon(true); helper.start(); }"""
    calls = "asked++; LockSupport.unpark(helper);", "new Thread(task).start();"
    rule = "--expect", "allocated_bytes < 1000"
    found = report("eval", "java", *calls, "--setup", setup, *ONCE, *rule, status=3)
    assert outcomes(found) == ["failed", "unknown"]
    assert of_heap(found["results"][1]["detail"]) == (None, 1016)


@SLOW
def test_nodes_bytes_are_unknown_only_if_a_worker_thread_runs():
    setup = """const { Worker } = require('worker_threads'); let n = 0;
        const worker = new Worker(`const port = require('worker_threads').parentPort;
            port.on('message', () => { globalThis.kept = new Array(100) });
            setTimeout(() => port.postMessage(0), 1)`, { eval: true });
        await new Promise((resolve) => worker.once('message', resolve))"""
    calls = "n++ & 1", "worker.postMessage(1)"
    rule = "--expect", "allocated_bytes == 0"
    found = report("eval", "node", *calls, "--setup", setup, *ONCE, *rule, status=3)
    assert outcomes(found) == ["passed", "unknown"]


TAKE = """#include <stdlib.h>
long take(long size, ...) { void *volatile p = malloc(size); free(p); return 0; }
"""
# A call that allocates in its runtime.
OWN_BLOCK = {
    "python": "bytes(1000)",
    "ruby": "'x' * 5000",
    "node": "globalThis.kept = new Array(100)",
    "java": "return new byte[1000];",
}


@SLOW
@pytest.mark.parametrize("runtime", OWN_BLOCK)
def test_what_a_library_takes_from_malloc_is_added(runtime, folder):
    source = (FIXTURES / "plant.c").read_text() + TAKE
    library = compile_c(source, folder / "take.so", "-Dsyscall=take", "-pthread")
    setup, plant, _ = RUNTIMES[runtime]
    calls = [
        f"{plant.replace('PAGES', size)} {OWN_BLOCK[runtime]}"
        for size in ("1000", "3000")
    ]
    options = ["--setup", setup.replace("LIBRARY", str(library)), *PYTHON]
    options += ["--before", plant.replace("PAGES", "7777")]
    options += ["--expect", "allocated_bytes >= 0"]
    _, less, more = details("eval", runtime, *calls, *options, cwd=folder)
    assert more["allocated_bytes"] - less["allocated_bytes"] == pytest.approx(
        2000, abs=1
    )
    assert less["allocated_bytes"] < 7777


def test_pythons_own_blocks_are_not_counted_again_at_malloc():
    setup = "data = bytes(9000)"
    _, found = details(
        "eval", "python", "data[:5000]", "--setup", setup, *PYTHON, *OF_HEAP
    )
    assert of_heap(found) == (1, 5033)


@SLOW
def test_what_cgo_takes_from_malloc_is_added(tmp_path):
    (tmp_path / "go.mod").write_text("module example.org/app\ngo 1.19\n")
    (tmp_path / "app.go").write_text(
        "package app\n// #include <stdlib.h>\n"
        "// static void take(void) { void *volatile p = malloc(100); free(p); }\n"
        'import "C"\nfunc Take() { C.take() }\n'
    )
    calls = "app.Take()", "app.Take(); kept = make([]byte, 64)"
    options = "--setup", 'import "example.org/app"; var kept []byte', *OF_HEAP
    found = details("eval", "go", *calls, *options, cwd=tmp_path)
    assert list(map(of_heap, found)) == [(0, 0), (1, 100), (2, 164)]


@SLOW
def test_a_buffer_that_a_ruby_call_frees_is_counted():
    calls = "text * 100", "(text * 10_000).clear; text * 100"
    _, kept, freed = details("eval", "ruby", *calls, "--setup", "text = 'x'", *OF_HEAP)
    added = freed["allocated_bytes"] - kept["allocated_bytes"]
    assert added == pytest.approx(10_000, abs=100)


@SLOW
@pytest.mark.parametrize(
    "runtime, setup, call",
    [
        (
            "c",
            "int n; void *volatile p;",
            "usleep(60); if (++n % 5000 == 0) free(p = malloc(8));",
        ),
        ("ruby", "n = 0", "sleep 0.00006; Object.new if (n += 1) % 5000 == 0"),
    ],
)
def test_a_slow_call_that_allocates_once_in_5000_fails_a_rule(runtime, setup, call):
    rule = "--expect", "allocations == 0"
    found = report("eval", runtime, call, "--setup", setup, *ONCE, *rule, status=1)
    assert 1 / 10_000 <= found["check"]["findings"][0]["value"] <= 1 / 2500


C_ALLOCATIONS = {
    "p = malloc(100); free(p);": (1, 100),
    "p = calloc(3, 50); p = realloc(p, 4000); free(p);": (2, 4150),
    "p = reallocarray(p, 4, 6);": (1, 24),
    "p = aligned_alloc(64, 128); free(p); posix_memalign((void **)&p, 64, 10); free(p);": (
        2,
        138,
    ),
    "p = strdup(text); free(p);": (1, 6),  # within the C library
    "p = malloc(too_much);": (0, 0),
}


def test_allocations_in_c():
    setup = 'void *volatile p; char *volatile text = "hello"; volatile size_t too_much = -1;'
    found = details("eval", "c", *C_ALLOCATIONS, "--setup", setup, *OF_HEAP)
    assert list(map(of_heap, found)) == [(0, 0), *C_ALLOCATIONS.values()]


@pytest.mark.parametrize(
    "runtime, call, before, expected",
    [
        ("c", "p = realloc(p, 30);", "free(p); p = malloc(7);", (1, 30)),
        ("cpp", "p = new int[10]; delete[] (int *)p;", "", (1, 40)),
        ("rust", "(Box::new(7u64), vec![0u16; 500])", "", (2, 1008)),
    ],
)
def test_allocations_in_native_languages(runtime, call, before, expected):
    options = ["--setup", "void *volatile p;"] * (runtime != "rust")
    options += ["--before", before] * bool(before)
    found = details("eval", runtime, call, *options, *OF_HEAP)
    assert list(map(of_heap, found)) == [(0, 0), expected]


def test_allocations_through_ffi_are_the_functions_alone():
    found = details("ffi", "libc.so.6", "char *strdup(const char *)", "abc", *OF_HEAP)
    assert list(map(of_heap, found)) == [(0, 0), (1, 4)]


OWN_ALLOCATORS = {
    "c": "void *malloc(size_t size) { static char room[64]; return room; }",
    "rust": """use std::alloc::*; struct Own; static mut ROOM: [u64; 4096] = [0; 4096];
        static mut USED: usize = 0;
        unsafe impl GlobalAlloc for Own {
            unsafe fn alloc(&self, _: Layout) -> *mut u8 {
                USED = (USED + 128) % 2048; ROOM.as_mut_ptr().add(USED).cast() }
            unsafe fn dealloc(&self, _: *mut u8, _: Layout) {} }
        #[global_allocator] static OWN: Own = Own;""",
}


@pytest.mark.parametrize("runtime, call", [("c", "malloc(8)"), ("rust", "Box::new(1)")])
def test_an_allocator_that_is_not_counted_never_passes(runtime, call):
    setup = OWN_ALLOCATORS[runtime]
    rule = "--expect", "allocations == 0"
    found = report("eval", runtime, call, "--setup", setup, *ONCE, *rule, status=3)
    row, (finding,) = found["results"][1], found["check"]["findings"]
    assert of_heap(row["detail"]) == (None, None)
    assert finding["outcome"] == "unknown" and "allocator" in finding["detail"]


@pytest.mark.slow
@pytest.mark.parametrize("own", ["", "libm.so.6"])
def test_a_child_of_the_call_gets_only_the_users_preloads(own):
    call = f"""if (system("test \\"$LD_PRELOAD\\" = '{own}'")) abort();"""
    options = "--env", f"LD_PRELOAD={own}", *OF_HEAP
    _, detail = details("eval", "c", call, *options)
    assert of_heap(detail) == (0, 0)


@pytest.mark.parametrize("probe", [["pid/musl"], ["pid/c", "--in-process"]])
def test_a_worker_that_cannot_count_allocations_says_so(probe):
    found = report(*probe, *ONCE, "--expect", "allocated_bytes == 0", status=3)
    assert "libc as a shared library" in found["results"][0]["unknown"]["allocations"]


@pytest.mark.slow
def test_check_takes_what_its_rules_need_and_no_more(tmp_path):
    probes = {
        "clean/c": {"call": "getppid()"},
        "dirty/c": {
            "setup": TOUCH,
            "call": "touch(2); void *volatile p = malloc(5); free(p);",
        },
    }
    rules = dict.fromkeys(probes, ["faults == 0", "allocations == 0"])
    (tmp_path / "callcost.yml").write_text(
        json.dumps({"probes": probes, "expect": rules})
    )
    found = report("check", "-o", "saved.json", cwd=tmp_path, status=1)
    findings = found["check"]["findings"]
    assert outcomes(found) == ["passed", "passed", "failed", "failed"]
    assert [finding["value"] for finding in findings] == [0, 0, 2, 1]
    clean = found["results"][0]["detail"]
    assert findings[0]["detail"] == f"none in {clean['calls']['faults']:,} calls"
    assert clean["calls"]["faults"] >= 8192 and clean["instructions"] is None
    again = report("check", "--from", "saved.json", cwd=tmp_path, status=1)
    assert again["check"]["findings"] == findings

    callcost("run", "-f", "callcost.yml", *ONCE, "-o", "plain.json", cwd=tmp_path)
    lacking = report("check", "--from", "plain.json", cwd=tmp_path, status=3)
    assert outcomes(lacking) == ["unknown"] * 4
    assert "--detail" in lacking["check"]["findings"][0]["detail"]


@pytest.mark.slow
def test_init_with_detail_has_rules_for_the_whole_figures(tmp_path):
    probes = {
        "heap/c": {"call": "void *volatile p = malloc(24); free(p);"},
        "naps/c": {"setup": "long n;", "call": "if (++n % 4096 == 0) usleep(2000);"},
    }
    (tmp_path / "calls.yml").write_text(json.dumps({"probes": probes}))
    rules = callcost(
        "check", "--init", "-f", "calls.yml", "--detail", cwd=tmp_path
    ).stdout
    heap, naps = rules.split("naps/c:\n")
    assert "- allocations <= 1\n    - allocated_bytes <= 24\n" in heap
    assert "- faults == 0" in naps and "- allocations == 0" in naps
    assert "faults" not in heap and "switches" not in rules


def test_a_rule_shows_only_its_own_columns():
    table = callcost("pid/c", *ONCE, *OF_HEAP).stdout
    assert "allocated" in table
    assert not any(word in table for word in ("faults", "instr", "?"))


def test_a_whole_command_has_none_of_them():
    done = callcost("trace", "--expect", "faults == 0", "--", "true", status=3)
    assert "only a call has this figure" in done.stderr


def test_a_call_that_dies_there_costs_only_those_figures():
    call = "if (++n > 500) abort();"
    found = rows("eval", "c", call, "--setup", "int n;", *ONCE, *OF_THREAD, status=3)
    row = found["eval/c/1"]
    assert row["status"] == "ok" and "SIGABRT" in row["unknown"]["faults"]


def test_detail_has_all_four_and_shows_them():
    call = "touch(3); void *volatile p = malloc(1234); free(p);"
    options = "--setup", TOUCH, "--detail", "--no-time", "--no-count"
    table = callcost("eval", "c", call, *options).stdout
    memory = table[table.index("Memory and sleep") :]
    assert ["3", "0", "1", "1,234"] in [
        line.split()[-4:] for line in memory.splitlines()
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    "how", [pytest.param(["--no-time"], marks=SLOW), ["--no-count", "--rounds", 1]]
)
def test_a_row_that_faults_on_most_calls_says_so_unasked(how):
    calls = "touch(256)", "if (++n % 8 == 0) touch(1);"
    found = rows("eval", "c", *calls, "--setup", TOUCH + "int n;", *how)
    warned = [id for id, row in found.items() if "page-faults" in warning_codes(row)]
    assert warned == ["eval/c/1"] and "detail" not in found["eval/c/1"]
    messages = [warning["message"] for warning in found["eval/c/1"]["warnings"]]
    assert any("256 page faults" in message for message in messages)
