"""A system call that is planted in a call comes back at its rate and in its place."""

import os
import random
import subprocess

import pytest
from harness import FIXTURES, PYTHON, compile_c, rows
from oracle import strace_rates

# All but the last two are also made by some runtime for itself.
NAMES = """brk futex madvise mmap mprotect mremap munmap sched_yield nanosleep epoll_pwait
    tgkill getpid getppid getgid""".split()
PLACES = HERE, THREAD, CHILD = range(3)
SEED = int(os.environ.get("CALLCOST_TEST_SEED", 1))

# A setup, a statement that allocates, and one that plants.
RUNTIMES = {
    "c": (
        "#include <dlfcn.h>\nvoid (*plant)(int, int); void *keep[1000]; long n;"
        'void callcost_setup(void) { plant = dlsym(dlopen("LIBRARY", RTLD_NOW), "plant");'
        "for (int i = 0; i < 1000; i++) keep[i] = malloc(2000); }",
        "free(keep[n % 1000]); keep[n % 1000] = malloc(2000);",
        "if (++n % PERIOD == 0) plant(NUMBER, PLACE);",
    ),
    "rust": (
        'extern "C" { fn dlopen(_: *const u8, _: i32) -> usize;'
        "fn dlsym(_: usize, _: *const u8) -> Option<extern fn(i32, i32)>; }"
        "static mut PLANT: Option<extern fn(i32, i32)> = None; static mut N: usize = 0;"
        "static mut KEEP: Vec<Vec<u8>> = Vec::new(); fn callcost_setup() { unsafe {"
        'PLANT = dlsym(dlopen(b"LIBRARY\\0".as_ptr(), 2), b"plant\\0".as_ptr());'
        "KEEP = vec![vec![1; 2000]; 1000]; } }",
        "KEEP[N % 1000] = vec![1; 2000];",
        "N += 1; if N % PERIOD == 0 { PLANT.unwrap()(NUMBER, PLACE); }",
    ),
    "go": (
        """var n int; var keep [1000][]byte
        var child = exec.Command("PROGRAM"); var orders, _ = child.StdinPipe()
        func init() { child.Start() }
        func plant(number uintptr, place int) {
            switch place {
            case 0: syscall.Syscall6(number, 0, 0, 0, 0, 0, 0)
            case 1: go plant(number, 0)
            case 2: orders.Write([]byte{byte(number), byte(number >> 8), 0, 0})
            }
        }""",
        "keep[n%1000] = make([]byte, 2000);",
        "if n++; n%PERIOD == 0 { plant(NUMBER, PLACE) }",
    ),
    "python": (
        'plant = ctypes.CDLL("LIBRARY").plant; n = 0\n'
        "keep = [bytes(2000) for _ in range(1000)]",
        "keep[n % 1000] = bytes(2000)\n",
        "n += 1\nif n % PERIOD == 0: plant(NUMBER, PLACE)",
    ),
    "node": (
        "const addon = { exports: {} }; process.dlopen(addon, 'LIBRARY');"
        "const plant = addon.exports, keep = []; let n = 0",
        "keep[n % 1000] = [new Array(200).fill(n), Buffer.alloc(200)];",
        "if (++n % PERIOD == 0) plant(NUMBER, PLACE);",
    ),
    "java": (
        'int n; Object[] keep = new Object[1000]; { Plant.load("LIBRARY"); }',
        "keep[n % 1000] = new byte[2000];",
        "if (++n % PERIOD == 0) Plant.plant(NUMBER, PLACE);",
    ),
    "ruby": (
        "require 'fiddle'; n = 0; keep = []; int = Fiddle::TYPE_INT;"
        "plant = Fiddle::Function.new(Fiddle.dlopen('LIBRARY')['plant'], [int, int], int)",
        "keep[n % 20_000] = ['x' * 500, Object.new];",
        "plant.call(NUMBER, PLACE) if (n += 1) % PERIOD == 0",
    ),
    "php": (
        "$library = FFI::cdef('void plant(int, int);', 'LIBRARY'); $n = 0;"
        "$keep = array_map(fn () => str_repeat('x', 2000), range(0, 999));",
        "$keep[$n % 1000] = str_repeat('x', 2000);",
        "if (++$n % PERIOD == 0) $library->plant(NUMBER, PLACE);",
    ),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plant")
    source = (FIXTURES / "plant.c").read_text()
    compile_c(source, folder / "plant.so", "-DLIBRARY", "-pthread")
    compile_c(source, folder / "plant", "-pthread")
    (folder / "Plant.java").write_text(
        "public class Plant { public static native void plant(int number, int place);"
        "public static void load(String path) { System.load(path); } }"
    )
    return folder


def number_of(name):
    source = f"#include <sys/syscall.h>\nSYS_{name}"
    return int(
        subprocess.check_output(["cc", "-E", "-P", "-"], input=source, text=True)
    )


def command(runtime, folder, plants, allocates):
    setup, allocation, planting = RUNTIMES[runtime]
    setup = setup.replace("LIBRARY", f"{folder}/plant.so")
    calls = [
        allocation * allocates
        + planting.replace("PERIOD", str(period))
        .replace("NUMBER", str(number_of(name)))
        .replace("PLACE", str(place))
        for name, period, place in plants
    ]
    setup = setup.replace("PROGRAM", f"{folder}/plant")
    return ["eval", runtime, *calls, "--setup", setup]


def counted(arguments, folder):
    found = rows(*arguments, "--no-time", *PYTHON, cwd=folder)
    return [row for id, row in found.items() if id.startswith("eval/")]


@pytest.mark.slow
@pytest.mark.parametrize("runtime", RUNTIMES)
def test_any_name_at_any_rate_in_any_place_beside_heavy_allocation(runtime, folder):
    chance = random.Random(f"{SEED} {runtime}")
    plants = [
        (chance.choice(NAMES), round(2 ** chance.uniform(0, 12)), place)
        for place in PLACES
    ]
    results = counted(command(runtime, folder, plants, allocates=True), folder)
    for (name, period, place), row in zip(plants, results):
        counts, plant = row["syscalls"], f"{name} every {period}, place {place}"
        rate = pytest.approx(1 / period, abs=1 / counts["calls"])
        # An order for the other thread or the child goes through a pipe.
        piped = place == CHILD or (place == THREAD and runtime != "go")
        own = {name: rate} if place == HERE else {"write": rate} if piped else {}
        total = {**own, name: rate, **({"read": rate} if piped else {})}
        assert counts["calls"] >= 4096, plant
        assert counts["by_name"] == own, plant
        assert counts["total"]["by_name"] == total, plant
        whose = "own" if place == HERE else "elsewhere"
        sites = [s for s in row["sites"] if (s["syscall"], s["whose"]) == (name, whose)]
        assert sum(site["per_call"] for site in sites) == rate, plant


@pytest.mark.slow
@pytest.mark.parametrize("runtime", RUNTIMES)
def test_strace_sees_a_runtimes_own_names_as_often(runtime, folder):
    plants = [("mmap", 10, HERE), ("futex", 2, HERE)]
    arguments = command(runtime, folder, plants, allocates=False)
    rates, _ = strace_rates([*arguments, *PYTHON], 10_000, cwd=folder)
    for (name, period, _), row in zip(plants, counted(arguments, folder)):
        seen = rates[row["id"]][name]
        assert seen == pytest.approx(1 / period, rel=0.1)
        assert row["syscalls"]["by_name"] == {name: pytest.approx(seen, rel=0.1)}
