"""Saved reports for the tests of check, compare and report."""

import copy
import json

from harness import FIXTURES, ROOT, by_id

VERSION_1 = FIXTURES / "version1"
DEFAULT = VERSION_1 / "default.json"
SCHEMA = json.loads((ROOT / "docs" / "report.schema.json").read_text())


def load(path=DEFAULT):
    return json.loads(path.read_text())


def save(path, data):
    path.write_text(json.dumps(data))
    return path


def row(data, probe):
    return by_id(data)[probe]


def with_rows(count):
    """The default report, its rows repeated under further ids."""
    data = load()
    nine = data["results"]
    data["results"] = [copy.deepcopy(nine[i % 9]) for i in range(count)]
    for i, result in enumerate(data["results"][9:]):
        result["id"] += f"/{i}"
    return data


def scale_time(result, factor):
    time = result["time"]
    for key in ("median_ns", "min_ns", "max_ns"):
        time[key] *= factor
    time["samples_ns"] = [factor * sample for sample in time["samples_ns"]]


def send_to_kernel(result, name):
    """Makes a result one of a call that makes one system call."""
    result["path"] = "syscall"
    counts = result["syscalls"]
    counts.update(per_call=1, by_name={name: 1}, events=counts["calls"])
