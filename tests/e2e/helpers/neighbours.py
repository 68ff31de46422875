"""Makes the machine busy, for the tests and the benchmarks."""

import contextlib
import os
import subprocess


@contextlib.contextmanager
def busy(cpus):
    """A spinning process on each of these CPUs."""
    spin = "sh", "-c", "while :; do :; done"
    spinners = [subprocess.Popen(["taskset", "-c", str(cpu), *spin]) for cpu in cpus]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def three_busy():
    return busy((sorted(os.sched_getaffinity(0)) * 3)[:3])
