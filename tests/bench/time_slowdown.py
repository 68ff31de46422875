"""How much `profile` slows a program, and how much memory it takes."""

import json
import subprocess
from statistics import median

from figures import runs_wanted, show
from programs import BUILD
from time_servers import server_slowdowns
from tracing import IMPORTS, PYTHON, build_caller, seconds_and_mib

PROFILE = [BUILD / "callcost", "profile"]
AMONG_IDLE_THREADS = """import os, threading, time
for _ in range(1000):
    threading.Thread(target=threading.Event().wait, daemon=True).start()
started = time.perf_counter()
for _ in range(500000):
    os.stat("/")
print(time.perf_counter() - started)
"""
# Hardly a stack or a path comes twice.
EVER_NEW = r"""#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
static void descend(int depth) {
    char path[2000];
    if (depth > 0 && random() % 2) descend(depth - 1);
    else if (depth > 0) descend(depth - 1);
    else for (int i = 0; i < 20; i++) { sprintf(path, "/%01500ld", random()); access(path, 0); }
}
int main(int argc, char **argv) {
    for (time_t end = time(NULL) + atoi(argv[1]); time(NULL) < end;) descend(atoi(argv[2]));
}
"""


def show_run(folder, name, command, rounds):
    """From the command's start to its end, and with callcost's own start and report."""
    ratios, report = [], folder / "r.json"
    for _ in range(rounds):
        alone, _ = seconds_and_mib(*command)
        whole, _ = seconds_and_mib(*PROFILE, "-o", report, "--", *command)
        own = json.loads(report.read_text())["results"][0]["command"]["wall_ns"] / 1e9
        ratios.append((own / alone, whole / alone, alone))
    own, whole, alone = map(median, zip(*ratios))
    note = f"{alone:.2f} s alone; {whole:.2f} with callcost's start and report"
    show(f"{name}: profile / alone", own, 1.1, note=note)


def printed_seconds(*command):
    return float(subprocess.check_output(command, stderr=subprocess.DEVNULL))


def slowdowns(folder):
    show_run(folder, "a native loop", [build_caller(folder), 1, 1000000], 5)
    show_run(folder, "Python's imports", [PYTHON, "-c", IMPORTS], 25)
    command = PYTHON, "-c", AMONG_IDLE_THREADS
    ratios = (
        printed_seconds(*PROFILE, "--", *command) / printed_seconds(*command)
        for _ in range(3)
    )
    show("a loop among 1,000 idle threads: profile / alone", median(ratios), 1.1)
    show_run(folder, "the same with their start and end", command, 1)
    server_slowdowns(folder)


def profile_memory(folder):
    command = ["cc", "-g", "-xc", "-", "-o", folder / "ever-new"]
    subprocess.run(command, input=EVER_NEW, text=True, check=True)
    seconds = runs_wanted(60)
    for depth in 14, 240:
        _, mib = seconds_and_mib(*PROFILE, "--", folder / "ever-new", seconds, depth)
        show(
            f"{seconds} s of new paths and stacks, {depth} deep: profile's MiB", mib, 64
        )
