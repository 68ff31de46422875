"""A call is measured as it runs in a program: with its threads, its children and the
work that it leaves behind. Nothing here rests on how long anything takes."""

import os
import re
import subprocess
from collections import Counter

import pytest
from harness import ONCE, PYTHON, rows, warning_codes

CPUS = len(os.sched_getaffinity(0))
ALL_CPUS = CPUS if CPUS > 1 else None


def evaluate(language, setup, *calls, options=ONCE, **keywords):
    """The rows of the calls, by id."""
    arguments = "eval", language, *calls, "--setup", setup, *PYTHON, *options
    found = rows(*arguments, **keywords)
    return {name: row for name, row in found.items() if name.startswith("eval/")}


@pytest.mark.slow
def test_threads_and_children_get_all_cpus_but_under_one_cpu(tmp_path):
    setup = """
    pthread_t thread; int there[2], back[2]; char byte;
    void *note(void *name) {
        cpu_set_t set; char path[40];
        sched_getaffinity(0, sizeof set, &set);
        sprintf(path, "%s-%d", (char *)name, CPU_COUNT(&set));
        return (void *)(long)close(creat(path, 0600));
    }
    void serve(void) {
        while (read(there[0], &byte, 1) && write(back[1], &byte, 1)) note("server");
    }
    pipe(there); pipe(back);
    if (!fork()) serve();
    """
    calls = (
        'pthread_create(&thread, 0, note, "thread"); pthread_join(thread, 0)',
        'int child = fork(); if (!child) _exit(!note("child")); waitpid(child, 0, 0)',
        "write(there[1], &byte, 1); read(back[0], &byte, 1)",
        "getppid()",
    )
    options = "--no-count", "--rounds", 2, "--calls", 20
    found = evaluate("c", setup, *calls, options=options, cwd=tmp_path)
    assert [row["time"].get("cpus") for row in found.values()] == [ALL_CPUS] * 3 + [
        None
    ]
    noted = {f"{who}-{CPUS}" for who in ("thread", "child", "server")}
    assert set(os.listdir(tmp_path)) == noted

    options = *ONCE, "--versus", "one-cpu"
    found = evaluate("c", setup, calls[0], options=options, cwd=tmp_path)
    assert "cpus" not in found["eval/c@one-cpu/1"]["time"]
    assert set(os.listdir(tmp_path)) == noted | {"thread-1"}


def spinner(language):
    """A setup whose spin() runs for 200 µs by the clock, and so never for less."""
    return {
        "node": """function spin() {
            for (const end = process.hrtime.bigint() + 200000n; process.hrtime.bigint() < end;);
        }""",
        "python": """loop = asyncio.get_running_loop(); await asyncio.sleep(0)
def spin():
    end = time.thread_time_ns() + 200_000
    while time.thread_time_ns() < end: pass
async def task():
    await asyncio.sleep(0)
    spin()""",
    }[language]


LEFT_TO_THE_LOOP = {
    "node": ["void setImmediate(spin)", "process.nextTick(spin)"],
    "python": [
        "loop.call_soon(spin)",
        "loop.create_task(task()); await loop.shutdown_asyncgens()",
    ],
}


@pytest.mark.slow
@pytest.mark.parametrize("language", LEFT_TO_THE_LOOP)
def test_work_that_is_left_to_the_event_loop_is_in_the_time(language):
    options = "--no-count", "--rounds", 1, "--calls", 200
    calls = LEFT_TO_THE_LOOP[language]
    for row in evaluate(language, spinner(language), *calls, options=options).values():
        assert 0 < row["time"]["returned_ns"] < row["time"]["median_ns"]


@pytest.mark.slow
def test_a_logger_that_writes_later_has_written_when_its_batch_ends(tmp_path):
    """As winston does: it opens its file after the setup, and writes in the thread pool."""
    setup = """const file = fs.createWriteStream(`log-${process.pid}`);
    const log = new stream.PassThrough({objectMode: true}); log.pipe(file);"""
    calls = 'log.write("line\\n")', 'await log.write("line\\n")'
    options = "--no-count", "--rounds", 1, "--calls", 5000
    found = evaluate("node", setup, *calls, options=options, cwd=tmp_path)
    assert [log.read_text().count("line") for log in tmp_path.iterdir()] == [5000] * 2
    for row in found.values():
        assert not {"unawaited", "left-work"} & set(warning_codes(row))


@pytest.mark.slow
def test_work_that_is_left_is_in_the_budget_that_ends_a_run(tmp_path):
    """Each call runs for at least 200 µs, so 4 s of warm-up have at most 20,000."""
    setup = (
        spinner("node")
        + "let made = 0; function work() { spin(); if (++made > 1e5) throw 1; }"
    )
    options = "--no-count", "--rounds", 1
    (row,) = evaluate(
        "node", setup, "void setImmediate(work)", options=options
    ).values()
    assert row["status"] == "ok" and "returned_ns" in row["time"]


def test_work_that_is_left_to_a_thread_is_done_when_its_batch_ends(tmp_path):
    setup = """pool = concurrent.futures.ThreadPoolExecutor(1); log = os.open("log", os.O_WRONLY)
def work(): sum(range(20000)); os.write(log, b"x")"""
    (tmp_path / "log").touch()
    options = "--no-count", "--rounds", 1, "--calls", 200
    found = evaluate(
        "python", setup, "pool.submit(work)", options=options, cwd=tmp_path
    )
    assert (tmp_path / "log").stat().st_size == 200
    assert found["eval/python/1"]["time"].get("cpus") == ALL_CPUS


@pytest.mark.slow
def test_a_thread_that_contends_for_a_mutex_has_cpus_of_its_own():
    setup = """pthread_mutex_t mutex; pthread_t thread; int cpus;
    void use(void) { pthread_mutex_lock(&mutex); pthread_mutex_unlock(&mutex); }
    void *contend(void *unused) { for (;;) use(); }
    pthread_create(&thread, 0, contend, 0);
    int cpus_of(pthread_t who) {
        cpu_set_t set; pthread_getaffinity_np(who, sizeof set, &set); return CPU_COUNT(&set);
    }"""
    call = (
        f"use(); assert(cpus_of(thread) == {CPUS} && cpus_of(pthread_self()) == {CPUS})"
    )
    options = "--no-count", "--rounds", 2
    (row,) = evaluate("c", setup, call, options=options).values()
    assert row["time"].get("cpus") == ALL_CPUS
    assert "left-work" not in warning_codes(row)


@pytest.mark.parametrize(
    "language, setup, call",
    [
        ("c", "", "assert(__libc_single_threaded)"),
        (
            "c",
            "pthread_mutex_t m;",
            "pthread_mutex_trylock(&m); assert(!__libc_single_threaded)",
        ),
        pytest.param(
            "cpp",
            "std::mutex m;",
            "std::lock_guard held(m); if (__libc_single_threaded) abort();",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_only_a_call_with_a_mutex_gets_a_process_that_has_had_a_thread(
    language, setup, call
):
    setup = "#include <sys/single_threaded.h>\n" + setup
    assert [row["status"] for row in evaluate(language, setup, call).values()] == ["ok"]


@pytest.mark.slow
def test_a_rust_thread_makes_the_system_calls_that_it_does_in_a_program(tmp_path):
    call = "std::thread::spawn(|| {}).join()"
    (tmp_path / "plain.rs").write_text(
        f"fn main() {{ for _ in std::env::args() {{ {call}.unwrap() }} }}"
    )
    subprocess.run(["rustc", "-O", "plain.rs"], cwd=tmp_path, check=True)

    def traced(times):
        command = "strace", "-f", "-o", "log", "./plain", *"x" * times
        subprocess.run(command, cwd=tmp_path, check=True)
        return Counter(re.findall(r"(?m)^\d+ +(\w+)\(", (tmp_path / "log").read_text()))

    plain = traced(20) - traced(10)
    setup = "fn main() { panic!() }"
    (row,) = evaluate("rust", setup, call, options=["--no-time"]).values()
    counted = row["syscalls"]["total"]["by_name"]
    assert counted["sigaltstack"] > 0
    assert {name: 10 * n for name, n in counted.items() if name != "futex"} == {
        name: n for name, n in plain.items() if name != "futex"
    }


@pytest.mark.slow
def test_a_go_call_allocates_what_its_results_point_to_and_no_box():
    allocations = {
        'errors.New("x")': 1,
        "make([]byte, 1000)": 1,
        "pair()": 1,
        "time.Now()": 0,
        "n * 1000": 0,
        "nil": 0,
    }
    setup = "var n = 12345; func pair() (*[4]int, error) { return new([4]int), nil }"
    options = "--no-time", "--expect", "allocations < 9"
    found = evaluate("go", setup, *allocations, options=options)
    assert {
        row["call"]: row["detail"]["allocations"] for row in found.values()
    } == allocations


def test_a_program_does_all_its_work_for_the_output_that_it_gets(tmp_path):
    """For /dev/null, grep stops reading at the first match."""
    (tmp_path / "big.txt").write_text("1\n" * 200_000)
    call = 'subprocess.run("strace -o log -e read grep 1 big.txt".split())'
    evaluate("python", "", call, cwd=tmp_path)
    reads = re.findall(r'"1\\n1.* = (\d+)', (tmp_path / "log").read_text())
    assert sum(map(int, reads)) == 400_000


@pytest.mark.slow
def test_a_call_that_is_too_slow_to_step_through_lacks_only_its_instructions():
    options = "--detail", "--rounds", 1, "--no-count", "--timeout", 2
    (row,) = evaluate("python", "", "sum(range(1_000_000))", options=options).values()
    assert row["detail"]["instructions"] is None and row["detail"]["faults"] is not None
    assert "too long to step through" in row["unknown"]["instructions"]
