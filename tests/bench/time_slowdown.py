"""How much `trace` and `profile` slow a program."""

from statistics import median

from figures import show
from programs import BUILD
from tracing import PYTHON, TRACE, build_caller, seconds_and_mib

PROFILE = [BUILD / "callcost", "profile"]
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
    "Node": (
        "node",
        "-e",
        "const f = (n) => { if (n) return f(n - 1) + 1;"
        " for (let i = 0; i < 10000; i++) fs.existsSync('/'); }; f(50)",
    ),
}
AMONG_IDLE_THREADS = """import os, threading
for _ in range(1000):
    threading.Thread(target=threading.Event().wait, daemon=True).start()
for _ in range(700000):
    os.stat("/")
"""


def ratio(watcher, other, command):
    """The median over rounds, and the most MiB."""
    rounds = [
        (seconds_and_mib(*watcher, "--", *command), seconds_and_mib(*other, *command))
        for _ in range(3)
    ]
    slowdown = median(ours[0] / theirs[0] for ours, theirs in rounds)
    return slowdown, max(ours[1] for ours, _ in rounds)


def slowdowns(folder):
    caller, strace = build_caller(folder), ["strace", "-f", "-c"]
    loop, _ = ratio(TRACE, strace, [caller, 1, 20000])
    show("a native loop: trace / strace -f -c", loop, 0.8)
    for runtime, command in DEEP.items():
        deep, _ = ratio(TRACE, strace, command)
        show(f"deep {runtime} stacks: trace / strace -f -c", deep, 1)
    for name, command in {
        "a native loop": [caller, 1, 2000000],
        "Python's imports": [PYTHON, "-c", IMPORTS],
        "a loop among 1,000 idle threads": [PYTHON, "-c", AMONG_IDLE_THREADS],
    }.items():
        slowdown, mib = ratio(PROFILE, [], command)
        show(f"{name}: profile / alone", slowdown, 1.1)
        show(f"{name}: profile's memory, MiB", mib, 64)
