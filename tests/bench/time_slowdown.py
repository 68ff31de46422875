"""How much `profile` slows a program."""

from statistics import median

from figures import show
from programs import BUILD
from tracing import IMPORTS, PYTHON, build_caller, seconds_and_mib

PROFILE = [BUILD / "callcost", "profile"]
AMONG_IDLE_THREADS = """import os, threading
for _ in range(1000):
    threading.Thread(target=threading.Event().wait, daemon=True).start()
for _ in range(700000):
    os.stat("/")
"""


def ratio(command):
    """The median over rounds, and the most MiB."""
    rounds = [
        (seconds_and_mib(*PROFILE, "--", *command), seconds_and_mib(*command))
        for _ in range(3)
    ]
    slowdown = median(ours[0] / theirs[0] for ours, theirs in rounds)
    return slowdown, max(ours[1] for ours, _ in rounds)


def slowdowns(folder):
    caller = build_caller(folder)
    for name, command in {
        "a native loop": [caller, 1, 2000000],
        "Python's imports": [PYTHON, "-c", IMPORTS],
        "a loop among 1,000 idle threads": [PYTHON, "-c", AMONG_IDLE_THREADS],
    }.items():
        slowdown, mib = ratio(command)
        show(f"{name}: profile / alone", slowdown, 1.1)
        show(f"{name}: profile's memory, MiB", mib, 64)
