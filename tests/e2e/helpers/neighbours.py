"""Makes the machine busy, for the tests and the benchmarks."""

import contextlib
import os
import subprocess


@contextlib.contextmanager
def busy(cpus):
    """A spinning process on each of these CPUs."""
    with contextlib.ExitStack() as stack:
        for cpu in cpus:
            spin = ["taskset", "-c", str(cpu), "sh", "-c", "echo; while :; do :; done"]
            spinner = stack.enter_context(
                subprocess.Popen(spin, stdout=subprocess.PIPE)
            )
            stack.callback(spinner.kill)
            spinner.stdout.readline()
        yield


def three_busy():
    """Beginning with the last CPU, on which callcost measures."""
    return busy((sorted(os.sched_getaffinity(0), reverse=True) * 3)[:3])
