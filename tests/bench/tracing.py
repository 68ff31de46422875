"""`callcost trace` beside strace: its speed, its memory, and that it leaves programs whole."""

import json
import os
import subprocess
import sys
import time
from statistics import median

from figures import chosen_loads, runs_wanted, show
from programs import BUILD, ROOT, three_neighbours

sys.path.append(str(ROOT / "tests" / "e2e" / "helpers"))
import asks  # noqa: E402

TRACE = [BUILD / "callcost", "trace"]
PYTHON = "/usr/bin/python3"
RUNS = runs_wanted(200)
IMPORTS = "import argparse, asyncio, json, logging, unittest"
# 10,000 system calls below 50 frames.
DEEP = {
    "Python": (
        PYTHON,
        "-c",
        "import os\nf = lambda n: f(n - 1) if n else [os.stat('/') for _ in range(10000)]\nf(50)",
    ),
    "Ruby": (
        "ruby",
        "-e",
        "def f(n) = n > 0 ? f(n - 1) : 10000.times { File.stat('/') }; f(50)",
    ),
    "PHP": (
        "php",
        "-r",
        "function f($n) { if ($n) return f($n - 1);"
        " for ($i = 0; $i < 10000; $i++) file_exists('/'); } f(50);",
    ),
    "Node": (
        "node",
        "-e",
        "const f = (n) => { if (n) return f(n - 1) + 1;"
        " for (let i = 0; i < 10000; i++) fs.existsSync('/'); }; f(50)",
    ),
}

CALLER = r"""
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static long calls;
static pthread_barrier_t all_alive;

static void *work(void *unused)
{
    struct stat status;
    pthread_barrier_wait(&all_alive);
    for (long i = 0; i < calls; i++)
        i % 2 ? stat("/etc/passwd", &status) : getppid();
    pthread_barrier_wait(&all_alive);
    return unused;
}

int main(int argc, char **argv)
{
    long count = atol(argv[1]);
    pthread_t *threads = calloc(count, sizeof *threads);
    calls = atol(argv[2]);
    pthread_barrier_init(&all_alive, NULL, count);
    for (long i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}
"""

# Four threads allocate and enter the kernel; the sum shows whether each did all of its work.
ALLOCATORS = {
    "sum.c": r"""
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
static void *work(void *sum) {
    for (int i = 1; i <= 100; i++) {
        char *block = memset(malloc(i * 4000), i, i * 4000);
        *(long *)sum += block[i] + access("/", F_OK);
        free(block);
    }
    return NULL;
}
int main(void) {
    pthread_t threads[4];
    long sums[4] = {0};
    for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, work, &sums[i]);
    for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
    printf("%ld\n", sums[0] + sums[1] + sums[2] + sums[3]);
}""",
    "sum.rs": """
fn main() {
    let work = || (1..=100usize).map(|i| {
        vec![i; i * 1000][i] * std::path::Path::new("/").exists() as usize
    }).sum::<usize>();
    let threads: Vec<_> = (0..4).map(|_| std::thread::spawn(work)).collect();
    println!("{}", threads.into_iter().map(|t| t.join().unwrap()).sum::<usize>());
}""",
    "sum.go": """
package main
import ("fmt"; "os")
func main() {
    sums := make(chan int)
    for t := 0; t < 4; t++ {
        go func() {
            sum := 0
            for i := 1; i <= 100; i++ {
                block := make([]int, i*1000)
                if _, err := os.Stat("/"); err == nil { sum += len(block) / 1000 }
            }
            sums <- sum
        }()
    }
    fmt.Println(<-sums + <-sums + <-sums + <-sums)
}""",
    "sum.py": """
import os, threading
sums = []
def work():
    sums.append(sum(len([[]] * i * 1000) // 1000 * os.path.isdir("/") for i in range(101)))
threads = [threading.Thread(target=work) for _ in range(4)]
[t.start() for t in threads], [t.join() for t in threads]
print(sum(sums))""",
    "sum.rb": """
work = -> { (1..100).sum { |i| File.exist?("/") ? Array.new(i * 1000).size / 1000 : 0 } }
puts 4.times.map { Thread.new { work.call } }.sum(&:value)""",
    "sum.js": """
const { Worker, isMainThread, parentPort } = require("worker_threads");
if (isMainThread) {
  const one = () => new Promise((done) => new Worker(__filename).on("message", done));
  Promise.all([one(), one(), one(), one()]).then((sums) =>
    console.log(String(sums.reduce((a, b) => a + b))));
} else {
  let sum = 0;
  for (let i = 1; i <= 100; i++)
    sum += (new Array(i * 1000).fill({}).length / 1000) * require("fs").existsSync("/");
  parentPort.postMessage(sum);
}""",
    "Sum.java": """
public class Sum {
    public static void main(String[] arguments) throws Exception {
        var sum = new java.util.concurrent.atomic.AtomicLong();
        var threads = new Thread[4];
        for (int t = 0; t < 4; t++)
            (threads[t] = new Thread(() -> {
                for (int i = 1; i <= 100; i++)
                    if (new java.io.File("/").exists())
                        sum.addAndGet(new long[i * 1000].length / 1000);
            })).start();
        for (var thread : threads) thread.join();
        System.out.println(sum);
    }
}""",
}
BUILDS_AND_RUNS = {
    "C": ("cc -O2 -g -pthread sum.c -o sum-c", "./sum-c"),
    "Rust": ("rustc -O -g sum.rs -o sum-rust", "./sum-rust"),
    "Go": ("go build -o sum-go sum.go", "./sum-go"),
    "Python": ("true", f"{PYTHON} sum.py"),
    "Ruby": ("true", "ruby sum.rb"),
    "Node": ("true", "node sum.js"),
    "Java": ("javac Sum.java", "java -Xmx16m Sum"),
}


def seconds_and_mib(*command):
    started = time.perf_counter()
    quiet = subprocess.DEVNULL
    child = subprocess.Popen(list(map(str, command)), stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    assert child.returncode == 0, command
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def beside_strace(name, command, most):
    tracers = ["strace", "-f", "-c"], [*TRACE, "--"]
    rounds = [
        [seconds_and_mib(*tracer, *command)[0] for tracer in tracers]
        for _ in range(runs_wanted(5))
    ]
    theirs, ours = map(median, zip(*rounds))
    note = f"{ours:.2f} s against {theirs:.2f} s"
    show(f"{name}: trace / strace -f -c", ours / theirs, most, note=note)


def build_caller(folder):
    command = ["cc", "-O2", "-g", "-pthread", "-xc", "-", "-o", folder / "caller"]
    subprocess.run(command, input=CALLER, text=True, check=True)
    return folder / "caller"


def trace_speed(folder):
    loop = [build_caller(folder), 1, 10000]
    asks.plant(folder, seed=23, turns_of_a_task=150)
    pool = "env", "-C", folder, "node", "app.js"
    for load in chosen_loads():
        with three_neighbours(load == "busy"):
            beside_strace(f"a native loop, {load}", loop, 0.8)
            beside_strace(f"Python's imports, {load}", [PYTHON, "-c", IMPORTS], 1)
            for runtime, command in DEEP.items():
                beside_strace(f"deep {runtime} stacks, {load}", command, 1)
            beside_strace(f"Node's pool, with who asked, {load}", pool, 1.5)


def without_and_with_stacks(folder):
    loop = build_caller(folder), 1, 10000
    tracers = [*TRACE, "--no-stacks", "--"], ["strace", "-f", "-c"]
    ours, theirs = (seconds_and_mib(*tracer, *loop)[0] for tracer in tracers)
    show("a native loop: trace --no-stacks / strace -f -c", ours / theirs, 1)
    tracers = [*TRACE, "--"], ["strace", "-f", "-k"]
    ours, theirs = (seconds_and_mib(*tracer, *loop)[0] for tracer in tracers)
    show("a native loop: trace / strace -f -k", ours / theirs, 0.1)


def growth(folder):
    caller = build_caller(folder)
    events = 50000 * RUNS
    small, large = (
        seconds_and_mib(*TRACE, "--", caller, 1, n) for n in (events // 10, events)
    )
    show(f"memory for {events:,} system calls, MiB", large[1], 64)
    note = f"{large[0] / events * 1e6:.0f} µs each"
    show("ten times the system calls: time", large[0] / small[0], 12, note=note)
    small, large = (
        median(seconds_and_mib(*TRACE, "--", caller, n, 20)[0] for _ in range(3))
        for n in (200, 2000)
    )
    show("ten times the threads: time", large / small, 12, note=f"{large:.1f} s")


def harmlessness(folder):
    for name, source in ALLOCATORS.items():
        (folder / name).write_text(source)
    options = {"cwd": folder, "capture_output": True, "timeout": 300}
    for runtime, (build, run) in BUILDS_AND_RUNS.items():
        subprocess.run(build.split(), check=True, **options)
        alone = subprocess.run(run.split(), check=True, **options).stdout
        same = 0
        for _ in range(RUNS):
            done = subprocess.run(
                [*TRACE, "-o", "r.json", "--", *run.split()], **options
            )
            counts = json.loads((folder / "r.json").read_text())["results"][0][
                "syscalls"
            ]
            is_whole = counts["per_call"] > 400
            same += done.returncode == 0 and done.stdout == alone and is_whole
        show(f"{runtime}: traced runs that end as alone, of {RUNS}", same, least=RUNS)


def trace(folder):
    without_and_with_stacks(folder)
    growth(folder)
    harmlessness(folder)
