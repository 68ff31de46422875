"""A sample has its thread's present frames, whether that runs, or sleeps and is not stopped."""

import subprocess

import pytest
from tracing import PYTHON, program, traced, traced_rows

# Lines 2 and 3 sleep at the same depth, by line 1. Line 4 keeps the kernel busy. Line 5 calls them.
C = """void nap(void) { usleep(2000); }
void one(void) { nap(); }
void two(void) { nap(); }
void fill(int fd) { static char block[1 << 19]; read(fd, block, sizeof block); }
int main() { int fd = open("/dev/urandom", 0); for (int i = 100; i--;) one(), two(), fill(fd); }
"""
RUST = """fn nap() { std::thread::sleep(std::time::Duration::from_millis(2)) }
fn one() { nap() }
fn two() { nap() }
fn fill(b: &mut [u8]) { File::open("/dev/urandom").unwrap().read_exact(b).unwrap() }
fn main() { let mut b = vec![0; 1 << 19]; for _ in 0..100 { one(); two(); fill(&mut b) } }
use std::{fs::File, io::Read};
"""
GO = """package main; import s "syscall"; func nap() { s.Nanosleep(&s.Timespec{Nsec: 2e6}, nil) }
func one() { nap() }
func two() { nap() }
func fill(fd int) { s.Read(fd, block[:]) }
func main() { f, _ := s.Open("/dev/urandom", 0, 0); for range [99]int{} { one(); two(); fill(f) } }
var block [1 << 19]byte
"""
JAVA = """class App { static void nap() throws Exception { Thread.sleep(2); }
static void one() throws Exception { nap(); }
static void two() throws Exception { nap(); }
static void fill() throws Exception { new java.io.FileInputStream("/dev/urandom").read(b); }
public static void main(String[] a) throws Exception { while (n-- > 0) { one(); two(); fill(); } }
static byte[] b = new byte[1 << 19]; static int n = 100; }
"""
PY = """def nap(): __import__("time").sleep(0.002)
def one(): nap()
def two(): nap()
def fill(file=open("/dev/urandom", "rb", 0)): file.read(1 << 19)
for _ in range(100): one(), two(), fill()
"""
RUBY = """def nap = sleep(0.002)
def one = nap
def two = nap
def fill = ($file ||= File.open("/dev/urandom")).sysread(1 << 19)
100.times { one; two; fill }
"""
NODE = """const nap = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
const one = () => nap();
const two = () => nap();
const fill = (fs) => fs.readSync(fs.openSync("/dev/urandom"), Buffer.alloc(1 << 19));
for (let i = 0; i < 100; i++) one(), two(), fill(require("fs"));
"""
HEADERS = "-include unistd.h -include fcntl.h"
# A file, its text, and how it is built and run.
PROGRAMS = {
    "c": ("app.c", C, f"cc -g -w {HEADERS} app.c -o app", "./app"),
    "c++": ("app.cc", C, f"c++ -g -w {HEADERS} app.cc -o app", "./app"),
    "rust": ("app.rs", RUST, "rustc -g app.rs -o app", "./app"),
    "go": ("app.go", GO, "go build -o app app.go", "./app"),
    "java": ("App.java", JAVA, "javac App.java", "java App"),
    "python": ("app.py", PY, "true", f"{PYTHON} app.py"),
    "ruby": ("app.rb", RUBY, "true", "ruby app.rb"),
    "node": ("app.js", NODE, "true", "node app.js"),
}


@pytest.mark.slow
@pytest.mark.parametrize("language", PROGRAMS)
def test_samples_have_the_lines_of_every_caller(tmp_path, language):
    name, text, build, run = PROGRAMS[language]
    (tmp_path / name).write_text(text)
    subprocess.run(build.split(), cwd=tmp_path, check=True)
    row = traced(tmp_path, *run.split(), watcher="profile")
    sleeps, reads = set(), set()
    for site in row["sites"]:
        lines = [frame["line"] for frame in site["stack"] if frame["file"] == name]
        lines = tuple(dict.fromkeys(lines))  # Ruby has frames for its C functions
        if lines[:1] == (1,) and site["blocked_ns"] > 0:
            sleeps.add(lines)
        if site["syscall"] == "read" and "/dev/urandom" in site["paths"] and lines:
            reads.add(lines)
    assert (sleeps, reads) == ({(1, 2, 5), (1, 3, 5)}, {(4, 5)})


# Both waits have the same stack pointer.
TWINS = """#include <poll.h>
void wait_for(int fd) { poll(&(struct pollfd){fd, POLLIN}, 1, 2); }
void one(int fd) { wait_for(fd); }
void two(int fd) { wait_for(fd); }
int main() {
    mkfifo("one", 0600), mkfifo("two", 0600);
    int first = open("one", O_RDWR), second = open("two", O_RDWR);
    for (int i = 0; i < 100; i++) one(first), two(second);
    return system("grep ^voluntary /proc/$PPID/status");
}"""


def test_short_sleeps_are_told_apart_without_a_stop(tmp_path):
    (row,), done = traced_rows(tmp_path, program(tmp_path, TWINS), watcher="profile")
    polls = (site for site in row["sites"] if site["syscall"] == "poll")
    found = {(site["stack"][2]["function"], *site["paths"]) for site in polls}
    assert found == {("one", "one"), ("two", "two")}
    # A sleep that is stopped gives its CPU up five times.
    assert int(done.stdout.split()[1]) < 3 * 200
