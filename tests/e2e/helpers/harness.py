"""Runs the built callcost."""

import json
import os
import pathlib
import re
import stat
import subprocess
import time
from fnmatch import fnmatch

ROOT = pathlib.Path(__file__).resolve().parents[3]
FIXTURES = ROOT / "tests" / "fixtures"
BUILD = pathlib.Path(os.environ.get("CALLCOST_BUILD", ROOT / "build"))
CALLCOST = BUILD / "callcost"
# Runs each call once, which is enough to see that it builds and works.
ONCE = ("--no-count", "--rounds", 1, "--calls", 1)
# A version manager's shim would take seconds to start under strace.
PYTHON = ("--runtime", "python=/usr/bin/python3")


def snapshot(folder):
    """Changes with any write to a file below the folder, git's own included."""
    found = {path: path.lstat() for path in folder.rglob("*")}
    return {
        path: (info.st_mtime_ns, info.st_size, info.st_mode, info.st_ino)
        for path, info in found.items()
        if not stat.S_ISDIR(info.st_mode)
    }


def assert_no_trace_of_a_copy(folder, before, writes):
    after = snapshot(folder)
    for path in {path for path, _ in before.items() ^ after.items()}:
        name = str(path.relative_to(folder))
        assert any(fnmatch(name, glob) for glob in (*writes, "*__pycache__/*")), name
        text = path.read_bytes() if path.is_file() else b""
        is_callcosts = "/callcost/" in name  # its cache may lie there
        assert is_callcosts or not re.search(rb"/(past|tree)-[0-9a-f]{32}/", text), name


def callcost(*arguments, writes=(), **options):
    """Runs callcost. Against a revision, nothing in the repository may change but the
    globs of `writes`, which are the plain row's or the report's."""
    start = pathlib.Path(options.get("cwd") or "/").resolve()
    tops = [each for each in (start, *start.parents) if (each / ".git").exists()]
    if not tops or not any(str(word).startswith("git:") for word in arguments):
        return run_callcost(arguments, **options)
    before = snapshot(tops[0])
    done = run_callcost(arguments, **options)
    assert_no_trace_of_a_copy(tops[0], before, writes)
    return done


def run_callcost(arguments, status=0, env=None, prefix=(), program=CALLCOST, **options):
    """Asserts its exit status, unless that is None."""
    options.setdefault("timeout", 300)
    done = subprocess.run(
        [*map(str, prefix), str(program), *map(str, arguments)],
        env={**os.environ, **(env or {})},
        capture_output=True,
        encoding="utf-8",
        **options,
    )
    assert status is None or done.returncode == status, done.stdout + done.stderr
    return done


def report(*arguments, **options):
    """The JSON that a command prints."""
    return json.loads(callcost(*arguments, "--format", "json", **options).stdout)


def by_id(document):
    return {row["id"]: row for row in document["results"]}


def rows(*arguments, **options):
    """The results of a measuring command, by id."""
    return by_id(report(*arguments, **options))


def warning_codes(report_or_row):
    return [warning["code"] for warning in report_or_row["warnings"]]


def assert_timed_but_not_counted(results):
    assert results
    for row in results:
        assert row["status"] == "ok", row
        assert row["time"]["median_ns"] > 0
        assert (row["path"], row["syscalls"], row["vdso"]) == ("unknown", None, None)
        assert row["unknown"]["syscalls"]


def compile_c(source, output, *flags):
    """Compiles C source text; a name that ends in .so makes a shared library."""
    shared = ["-shared", "-fPIC"] if str(output).endswith(".so") else []
    command = ["cc", "-O2", "-D_GNU_SOURCE", f"-I{ROOT}/c/include", *shared]
    command += ["-xc", "-", "-o", str(output), *flags]
    subprocess.run(command, input=source, text=True, check=True)
    return output


def marked_processes(mark):
    """The live processes that inherited the variable CALLCOST_TEST_MARK=mark."""
    found = []
    for environ in pathlib.Path("/proc").glob("[0-9]*/environ"):
        try:
            if f"CALLCOST_TEST_MARK={mark}\0".encode() in environ.read_bytes():
                found.append(int(environ.parent.name))
        except OSError:  # it ended, or is another user's
            continue
    return found


def wait_until(condition):
    """The deadline only tells a hang from an end."""
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)
