"""Runs `callcost trace`, and strace beside it."""

import json
import re
import shutil
import subprocess

from harness import BUILD, CALLCOST, callcost, compile_c

PYTHON = "/usr/bin/python3"
HEADERS = "errno fcntl pthread signal stdio stdlib string time unistd"
HEADERS += " sys/epoll sys/ptrace sys/stat sys/syscall sys/wait"


def program(folder, source, *flags, name="app"):
    """Compiles C in the folder. Its line 1 is the first of `source`."""
    includes = "".join(f"#include <{header}.h>\n" for header in HEADERS.split())
    text = f'{includes}#line 1 "{folder}/{name}.c"\n{source}'
    return compile_c(text, folder / name, "-g", "-O0", "-w", "-pthread", *flags)


def copy_for_anybody(folder):
    """callcost, with what it needs to trace, for a user who can't reach the build."""
    guests = "lib/callcost/guests"
    shutil.copytree(BUILD / guests, folder / guests, dirs_exist_ok=True)
    return shutil.copy(CALLCOST, folder)


def whole_stack(row, site):
    """From the row's tree, where the site has only the abridged stack in place."""
    if "node" not in site:
        return site["stack"]
    tree, node, frames = row["stack_tree"], site["node"], []
    while node is not None:
        frames.append(tree["frames"][tree["frame"][node]])
        node = tree["caller"][node]
    return frames


def traced_rows(folder, *command, options=(), watcher="trace", **more):
    """The results, with whole stacks, and the finished process."""
    more.setdefault("timeout", 60)
    saved = folder / "traced.json"
    done = callcost(watcher, *options, "-o", saved, "--", *command, cwd=folder, **more)
    results = json.loads(saved.read_text())["results"]
    saved.unlink()
    for row in results:
        for site in row.get("sites") or []:
            site["stack"] = whole_stack(row, site)
    return results, done


def traced(folder, *command, **options):
    return traced_rows(folder, *command, **options)[0][0]


def strace_counts(folder, *command):
    """By name: the calls, and those of them that failed."""
    done = subprocess.run(
        ["strace", "-f", "-c", "-U", "name,calls,errors", *map(str, command)],
        cwd=folder,
        capture_output=True,
        text=True,
        check=True,
    )
    lines = re.findall(r"^(\w+) +(\d+) *(\d*)$", done.stderr, re.M)
    return {n: (int(c), int(e or 0)) for n, c, e in lines if n != "total"}


def counts_of(row):
    errors = row["syscalls"]["errors"] or {}
    return {
        name: (count, sum(errors.get(name, {}).values()))
        for name, count in row["syscalls"]["by_name"].items()
    }


def own_line(site):
    """The innermost frame of the user's before any hand-over, as FILE:LINE."""
    frames = (f for f in site["stack"] if f["file"] and not f.get("asked"))
    frames = (f for f in frames if f.get("author") == "user")
    return next((f"{frame['file']}:{frame['line']}" for frame in frames), None)
