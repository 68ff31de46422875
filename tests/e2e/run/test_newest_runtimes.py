"""The newest release of each runtime, held against strace as Debian's are."""

import functools
import os
import pathlib

import pytest
from harness import rows
from oracle import assert_rare_counts_agree, assert_whole_counts_agree, strace_per_call
from topics import plain_probes
from tracing import counts_of, own_line, strace_counts, traced
from workshop import run

pytestmark = pytest.mark.slow

# A call that asks once whether a file is there, and a program that does so on its line 3.
ASKING = {
    "python": ('os.access("gone", 0)', "app.py", "import os\nfor _ in range(99):\n {}"),
    "node": (
        'fs.existsSync("gone")',
        "app.js",
        'const fs = require("fs");\nfor (let i = 0; i < 99; i++)\n {}',
    ),
    "ruby": ('File.writable_real?("gone")', "app.rb", "\n99.times do\n {}\nend"),
    "php": (
        'is_writable("gone");',
        "app.php",
        "<?php\nfor ($i = 0; $i < 99; $i++)\n {}",
    ),
    "java": (
        'new java.io.File("gone").canWrite()',
        "App.java",
        "class App {{ public static void main(String[] words) {{\n"
        "for (int i = 0; i < 99; i++)\n {}; }} }}",
    ),
    "go": (
        'syscall.Access("gone", 0)',
        "app.go",
        'package main; import "syscall"; func main() {{\nfor range 99 {{\n {} }} }}',
    ),
}
each_runtime = pytest.mark.parametrize("runtime", ASKING)


def newest(runtime):
    return pathlib.Path(os.environ[f"CALLCOST_TEST_NEWEST_{runtime.upper()}"])


def choice(runtime):
    return "--runtime", f"{runtime}={newest(runtime)}"


@functools.lru_cache(maxsize=None)
def counted(runtime):
    return rows(*plain_probes(runtime), "--no-time", *choice(runtime))


@each_runtime
def test_the_built_in_probes(runtime):
    results = counted(runtime)
    assert {name: r["reason"] for name, r in results.items() if r["reason"]} == {}
    assert_whole_counts_agree(results, *choice(runtime))
    # Python's buffer takes this many calls to fill.
    assert_rare_counts_agree(results, *choice(runtime), calls=131072)


@each_runtime
def test_eval(runtime):
    call = ["eval", runtime, ASKING[runtime][0], *choice(runtime)]
    row = rows(*call, "--no-time")[f"eval/{runtime}/1"]
    ((name, rate),) = row["syscalls"]["by_name"].items()
    assert "access" in name
    assert rate == strace_per_call(*call)[name] == 1
    assert [own_line(site) for site in row["sites"] if site["whose"] == "own"] == [
        "call:1"
    ]


def command_for(runtime, file, folder):
    if runtime == "java":
        run(newest("java").with_name("javac"), file, cwd=folder)
        return [newest("java"), "-cp", ".", "App"]
    if runtime == "go":
        run(newest("go"), "build", file, cwd=folder)
        return ["./app"]
    return [newest(runtime), file]


@each_runtime
def test_trace(runtime, tmp_path):
    call, file, text = ASKING[runtime]
    (tmp_path / file).write_text(text.format(call))
    command = command_for(runtime, file, tmp_path)
    row = traced(tmp_path, *command)
    sites = [site for site in row["sites"] if "gone" in site["paths"]]
    assert {own_line(site) for site in sites} == {f"{file}:3"}
    assert sum(site["per_call"] for site in sites) == 99
    name = sites[0]["syscall"]
    assert counts_of(row)[name] == strace_counts(tmp_path, *command)[name]
