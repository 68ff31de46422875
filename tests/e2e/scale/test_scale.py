"""callcost scale: several copies of a call at once."""

import os
import re

import pytest
from harness import callcost, report, warning_codes

CPUS = os.sched_getaffinity(0)


@pytest.mark.parametrize("mode", [[], ["--threads"]])
def test_scale_goes_from_one_copy_to_one_for_each_cpu(mode):
    document = report("scale", "--seconds", 0.02, *mode)
    (row,) = document["results"]
    assert row["id"] == "mix/c" and row["syscalls"]["per_call"] == 5
    points = row["scale"]
    assert (points[0]["copies"], points[-1]["copies"]) == (1, len(CPUS))
    for point in points:
        speedup = point["per_second"] / points[0]["per_second"]
        assert point["speedup"] == pytest.approx(speedup, rel=1e-3)
        assert point["efficiency"] == pytest.approx(speedup / point["copies"], rel=1e-3)
        assert point["index"] == pytest.approx(point["per_second"] / 1500, rel=1e-3)
    assert "oversubscribed" not in warning_codes(document)


@pytest.mark.parametrize("mode, processes", [([], 3), (["--threads"], 1)])
def test_copies_are_processes_or_threads(tmp_path, mode, processes):
    strace = ["strace", "-ff", "-o", tmp_path / "trace", "-e", "trace=getpid"]
    callcost("scale", "pid/c", "--copies", 3, "--seconds", 0.02, *mode, prefix=strace)
    by_start = sorted(tmp_path.iterdir(), key=lambda path: int(path.suffix[1:]))
    texts = [path.read_text() for path in by_start[-3:]]
    assert len({re.search(r"= (\d+)", text)[1] for text in texts}) == processes


def test_more_copies_than_cpus_warn_and_guests_scale_too():
    copies = f"{len(CPUS) + 1}"
    document = report("scale", "pid/python", "--copies", copies, "--seconds", 0.02)
    assert "oversubscribed" in warning_codes(document)
    (point,) = document["results"][0]["scale"]
    assert point["copies"] == len(CPUS) + 1 and point["index"] is None
