"""Each site's time by `trace` and `profile`, beside that of a program that times itself.

A program is the child of a shell, and works in a thread of its own, if it can have one. It makes
each kind of call in stretches, and prints for each its name, the time and its thread's schedstat.
"""

import json
import os
import subprocess
from collections import Counter

from figures import chosen_loads, chosen_runtimes, show
from programs import BUILD, three_neighbours

# Calls in one stretch. A round of all takes about a tenth of a second.
CALLS = {"reads": 60, "naps": 25, "stats": 10000, "parents": 40000, "cheap": 2000}
SCHEDULE = '"/proc/thread-self/schedstat"'

C = f"""#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
static char block[1 << 18];
static void mark(const char *name) {{
    char line[99]; struct timespec t; FILE *file = fopen({SCHEDULE}, "r");
    if (!fgets(line, sizeof line, file)) abort();
    fclose(file); clock_gettime(CLOCK_MONOTONIC, &t);
    printf("%s %ld %s", name, t.tv_sec * 1000000000 + t.tv_nsec, line);
}}
static void *work(void *rounds) {{
    int fd = open("/dev/urandom", O_RDONLY); struct stat status; mark("start");
    for (int r = atoi((char *)rounds); r > 0; r--) {{
        for (int i = 0; i < 60; i++) if (read(fd, block, sizeof block) < 0) abort();
        mark("reads");
        for (int i = 0; i < 25; i++) usleep(2000);
        mark("naps");
        for (int i = 0; i < 10000; i++) stat("/etc/passwd", &status);
        mark("stats");
        for (int i = 0; i < 40000; i++) getppid();
        mark("parents");
    }}
    return NULL;
}}
static void *idle(void *nothing) {{ pause(); return nothing; }}
int main(int argc, char **argv) {{
    pthread_t t;
    for (int i = argc > 2 ? atoi(argv[1]) : 0; i > 0; i--) pthread_create(&t, NULL, idle, NULL);
    pthread_create(&t, NULL, work, argv[argc - 1]); pthread_join(t, NULL);
}}
"""
RUST = f"""use std::{{fs, io::Read, thread, time::*}};
fn main() {{ thread::spawn(|| {{
    let start = Instant::now();
    let mark = |name| println!("{{name}} {{}} {{}}", start.elapsed().as_nanos(),
        fs::read_to_string({SCHEDULE}).unwrap().trim());
    let (mut file, mut block) = (fs::File::open("/dev/urandom").unwrap(), vec![0; 1 << 18]);
    mark("start");
    for _ in 0..std::env::args().nth(1).unwrap().parse().unwrap() {{
        for _ in 0..60 {{ file.read_exact(&mut block).unwrap() }}
        mark("reads");
        for _ in 0..25 {{ thread::sleep(Duration::from_millis(2)) }}
        mark("naps");
        for _ in 0..2000 {{ let _ = std::os::unix::process::parent_id(); }}
        mark("cheap");
    }}
}}).join().unwrap() }}
"""
GO = f"""package main
import ("fmt"; "os"; "runtime"; "strconv"; "strings"; "syscall"; "time")
func mark(name string) {{
    text, _ := os.ReadFile({SCHEDULE})
    fmt.Println(name, time.Now().UnixNano(), strings.TrimSpace(string(text)))
}}
func main() {{
    go func() {{
        runtime.LockOSThread()
        fd, _ := syscall.Open("/dev/urandom", 0, 0); block := make([]byte, 1<<18); mark("start")
        for r, _ := strconv.Atoi(os.Args[1]); r > 0; r-- {{
            for i := 0; i < 60; i++ {{ syscall.Read(fd, block) }}
            mark("reads")
            for i := 0; i < 25; i++ {{ syscall.Nanosleep(&syscall.Timespec{{Nsec: 2e6}}, nil) }}
            mark("naps")
            for i := 0; i < 2000; i++ {{ syscall.Getppid() }}
            mark("cheap")
        }}
        os.Exit(0)
    }}()
    select {{}}
}}
"""
JAVA = f"""import java.nio.*; import java.nio.channels.*; import java.nio.file.*;
public class App {{
    static void mark(String name) throws Exception {{
        var line = Files.readString(Path.of({SCHEDULE})).trim();
        System.out.println(name + " " + System.nanoTime() + " " + line);
    }}
    public static void main(String[] arguments) throws Exception {{
        var file = FileChannel.open(Path.of("/dev/urandom"));
        var block = ByteBuffer.allocateDirect(1 << 18);
        file.read(block); mark("start"); mark("start");
        for (int r = Integer.parseInt(arguments[0]); r > 0; r--) {{
            for (int i = 0; i < 60; i++) file.read(block.clear());
            mark("reads");
            for (int i = 0; i < 25; i++) Thread.sleep(2);
            mark("naps");
            for (int i = 0; i < 2000; i++) file.position();
            mark("cheap");
        }}
    }}
}}
"""
PYTHON = f"""import os, sys, threading, time
def mark(name): print(name, time.monotonic_ns(), open({SCHEDULE}).read().strip())
def work():
    file, block = open("/dev/urandom", "rb", 0), bytearray(1 << 18); mark("start")
    for _ in range(int(sys.argv[1])):
        for _ in range(60): file.readinto(block)
        mark("reads")
        for _ in range(25): time.sleep(0.002)
        mark("naps")
        for _ in range(2000): os.getppid()
        mark("cheap")
threading.Thread(target=work).start()
"""
RUBY = f"""def now = Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond)
def mark(name) = puts([name, now, File.read({SCHEDULE}).strip].join(" "))
Thread.new do
  file, block = File.open("/dev/urandom"), +""; mark("start")
  ARGV[0].to_i.times do
    60.times {{ file.sysread(1 << 18, block) }}
    mark("reads")
    25.times {{ sleep 0.002 }}
    mark("naps")
    2000.times {{ Process.ppid }}
    mark("cheap")
  end
end.join
"""
NODE = f"""const fs = require("fs"), threads = require("worker_threads");
const line = () => fs.readFileSync({SCHEDULE}, "utf8").trim();
const mark = (name) => fs.writeSync(1, `${{name}} ${{process.hrtime.bigint()}} ${{line()}}\\n`);
if (threads.isMainThread) new threads.Worker(__filename, {{ workerData: process.argv[2] }});
else {{
  const fd = fs.openSync("/dev/urandom"), block = Buffer.alloc(1 << 18);
  const cell = new Int32Array(new SharedArrayBuffer(4)); mark("start");
  for (let r = threads.workerData; r > 0; r--) {{
    for (let i = 0; i < 60; i++) fs.readSync(fd, block);
    mark("reads");
    for (let i = 0; i < 25; i++) Atomics.wait(cell, 0, 0, 2);
    mark("naps");
    for (let i = 0; i < 2000; i++) process.geteuid();
    mark("cheap");
  }}
}}
"""
PHP = f"""<?php
function mark($name) {{ echo $name, " ", hrtime(true), " ", file_get_contents({SCHEDULE}); }}
$file = fopen("/dev/urandom", "r"); stream_set_read_buffer($file, 0); mark("start");
for ($r = (int) $argv[1]; $r > 0; $r--) {{
    for ($i = 0; $i < 60; $i++) fread($file, 1 << 18);
    mark("reads");
    for ($i = 0; $i < 25; $i++) usleep(2000);
    mark("naps");
    for ($i = 0; $i < 2000; $i++) getmypid();
    mark("cheap");
}}
"""
# A file, its text, and how it is built and run.
PROGRAMS = {
    "c": ("app.c", C, "cc -O2 -g -pthread app.c -o app", "./app"),
    "cpp": ("app.cc", C, "c++ -O2 -g -pthread app.cc -o app", "./app"),
    "rust": ("app.rs", RUST, "rustc -O -g app.rs -o app", "./app"),
    "go": ("app.go", GO, "go build -o app app.go", "./app"),
    "java": ("App.java", JAVA, "javac App.java", "java App"),
    "python": ("app.py", PYTHON, "true", "/usr/bin/python3 app.py"),
    "ruby": ("app.rb", RUBY, "true", "ruby app.rb"),
    "node": ("app.js", NODE, "true", "node app.js"),
    "php": ("app.php", PHP, "true", "php app.php"),
}
TRACED_ROUNDS, PROFILED_ROUNDS = 2, 30


def own_times(folder, *command, is_watched=False):
    """Time in the queue for a CPU is nobody's, and so is time held by a tracer. Only a stretch
    that never sleeps can tell the latter, by its time on a CPU, which is up to a tick behind.
    """
    done = subprocess.run(command, cwd=folder, capture_output=True, check=True)
    times, last = Counter(), (0, 0)
    for name, now, ran, waited, _ in map(str.split, done.stdout.decode().splitlines()):
        clocks = int(ran), int(now) - int(waited)
        by_clock = name == "naps" or not is_watched
        times[name] += clocks[by_clock] - last[by_clock]
        last = clocks
    del times["start"]
    return times


def times_by_stretch(folder, file):
    """A stretch is the line before its mark."""
    lines = (folder / file).read_text().splitlines()
    names = {
        number: name
        for number, line in enumerate(lines)
        for name in CALLS
        if f'mark("{name}")' in line
    }
    times = Counter()
    for site in json.loads((folder / "r.json").read_text())["results"][0]["sites"]:
        own = (frame for frame in site["stack"] if not frame.get("asked"))
        line = next((f["line"] for f in own if f["file"] == file), None)
        times[names.get(line)] += site["kernel_ns"] + site["blocked_ns"]
    return times


def watch(folder, file, run, callcost, rounds):
    """The program's own times, and those that callcost found."""
    command = "sh", "-c", f"{run} {rounds}; exit"
    own = own_times(folder, *callcost, "-o", "r.json", "--", *command, is_watched=True)
    return own, times_by_stretch(folder, file)


def hold_trace(folder, file, run, label, callcost):
    alone = own_times(folder, *run.split(), str(TRACED_ROUNDS))
    _, found = watch(folder, file, run, (*callcost, "trace"), TRACED_ROUNDS)
    for name, truth in alone.items():
        calls = CALLS[name] * TRACED_ROUNDS
        ours, theirs = found[name] / calls / 1000, truth / calls / 1000
        limits = round(1.25 * theirs + 1, 2), round(max(0.75 * theirs - 1, 0.01), 2)
        note = f"{theirs:.2f} alone"
        show(f"{label}: trace, µs for each of {name}", ours, *limits, note)


def hold_profile(folder, file, run, label, callcost):
    alone = own_times(folder, *run.split(), str(TRACED_ROUNDS))
    own, found = watch(folder, file, run, (*callcost, "profile"), PROFILED_ROUNDS)
    own["naps"] = alone["naps"] * PROFILED_ROUNDS / TRACED_ROUNDS
    for name, truth in own.items():
        share = truth / own.total()
        limits = (1.15, 0.85) if share >= 0.05 else (None, None)
        note = f"{share:.0%} of {own.total() / 1e9:.1f} s"
        show(f"{label}: profile / truth, {name}", found[name] / truth, *limits, note)


def hold_each_program(folder, hold):
    callcost = [BUILD / "callcost"]
    on_one_cpu = "taskset", "-c", str(max(os.sched_getaffinity(0))), *callcost
    for runtime in chosen_runtimes(PROGRAMS):
        file, text, build, run = PROGRAMS[runtime]
        (folder / file).write_text(text)
        subprocess.run(build.split(), cwd=folder, check=True)
        for load in chosen_loads():
            with three_neighbours(load == "busy"):
                hold(folder, file, run, f"{runtime}, {load}", callcost)
            if (runtime, load) == ("c", "quiet"):
                hold(folder, file, f"{run} 1000", "c, 1,000 idle threads", callcost)
                hold(folder, file, run, "c, on one CPU", on_one_cpu)


def trace_times(folder):
    hold_each_program(folder, hold_trace)


def profile_times(folder):
    hold_each_program(folder, hold_profile)
