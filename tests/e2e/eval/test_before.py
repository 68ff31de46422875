"""--before: fresh state for each call, and no trace of it in the call's figures."""

import json

import pytest
from counting import evaluate, own, total
from harness import ONCE, PYTHON, callcost, rows
from oracle import strace_rates

# A `before` that reads the clock and makes a file; a call that fails without that file.
UNLINK = {
    "c": (
        "struct timespec now; clock_gettime(CLOCK_MONOTONIC, &now);\n"
        'const char *name = "f"; close(creat(name, 0600));',
        "getppid();\nif (unlink(name)) abort();",
    ),
    "python": (
        'time.monotonic()\nname = "f"; os.close(os.open(name, os.O_CREAT))',
        "os.getppid()\nos.unlink(name)",
    ),
    "java": (
        'System.nanoTime();\nvar file = new File("f"); new FileOutputStream(file).close();',
        "file.canRead();\nif (!file.delete()) throw new IOException();",
    ),
}
SLOW_ONES = [pytest.param(name, marks=pytest.mark.slow) for name in ("python", "java")]


@pytest.mark.parametrize("language", ["c", *SLOW_ONES])
def test_a_calls_count_is_what_strace_sees_beyond_before_alone(language, tmp_path):
    before, call = UNLINK[language]
    command = ["eval", language, call, "0", "--before", before]
    found = rows(*command, "--no-time", "--explain", *PYTHON, cwd=tmp_path)
    row, alone = found[f"eval/{language}/1"], found[f"eval/{language}/2"]
    rates, _ = strace_rates(command, 200, cwd=tmp_path)
    beyond = {
        name: round(rate - rates[alone["id"]].get(name, 0))
        for name, rate in rates[row["id"]].items()
    }
    counts = {name: extra for name, extra in beyond.items() if extra}

    assert len(counts) == 2 and rates[alone["id"]]["close"] >= 1
    assert own(row) == total(row) == row["syscalls"]["first_call"] == counts
    assert (row["path"], row["vdso"]["per_call"], row["before"]) == (
        "syscall",
        0,
        before,
    )
    for steps in row["explain"]["first_call"], row["explain"]["later_call"]:
        assert sorted(step["name"] for step in steps) == sorted(counts)
    assert before.split("\n")[1].rstrip(";") in row["explain"]["loop"]
    places = [site["stack"][-1] for site in row["sites"] if site["whose"] != "runtime"]
    assert {(place["file"], place["line"]) for place in places} == {
        ("call", 1),
        ("call", 2),
    }
    # Neither the clock of `before` nor that around the call makes it a vDSO call.
    for quiet in alone, found[f"empty/{language}"]:
        assert quiet["path"] == "user"
        assert total(quiet) == quiet["syscalls"]["first_call"] == {}


def test_a_calls_own_clock_is_still_seen():
    call = "clock_gettime(CLOCK_MONOTONIC, &now)"
    row, _ = evaluate(
        "c", call, "", "--before", f"struct timespec now; {call}; {call};"
    )
    assert (row["path"], row["vdso"]["by_name"]) == ("vdso", {"clock_gettime": 1})


@pytest.mark.slow
def test_seccomp_leaves_before_out_too(sandbox):
    prefix = [sandbox, "errno", "ptrace"]
    setup = "pool = concurrent.futures.ThreadPoolExecutor(1)"
    before = "os.getppid(); pool.submit(os.getgid).result()"
    row, _ = evaluate(
        "python", "os.getuid()", setup, "--before", before, prefix=[*prefix, "--"]
    )
    assert "ptrace was refused" in row["unknown"]["vdso"]
    assert own(row) == row["syscalls"]["first_call"] == {"getuid": 1}
    assert "getgid" not in json.dumps(row["syscalls"])


@pytest.mark.slow
def test_what_before_hands_to_threads_and_children_is_not_in_the_total(tmp_path):
    pool = "pool = concurrent.futures.ThreadPoolExecutor(1)"
    probes = {
        "leaves": ("pool.submit(os.getppid)", "pool.submit(os.getuid)"),
        "child": ("subprocess.run(['true'])", "os.getuid()"),
    }
    config = {
        f"{name}/python": {"setup": pool, "before": before, "call": call}
        for name, (before, call) in probes.items()
    }
    (tmp_path / "callcost.yml").write_text(json.dumps({"probes": config}))
    found = rows("run", "-f", tmp_path / "callcost.yml", "--no-time", *PYTHON)
    assert len(found) == len(probes)
    for row in found.values():
        assert {name: n for name, n in total(row).items() if name != "futex"} == {
            "getuid": 1
        }


def test_before_runs_once_ahead_of_each_timed_call(tmp_path):
    setup = 'int fd = open("log", O_WRONLY | O_CREAT | O_APPEND, 0600);'
    command = ["eval", "c", 'write(fd, "c", 1)', "--before", 'write(fd, "b", 1);']
    timing = ["--no-count", "--rounds", 1, "--calls", 5]
    callcost(*command, "--setup", setup, *timing, cwd=tmp_path)
    assert (tmp_path / "log").read_text() == "bc" * 5


def test_the_table_says_that_calls_were_timed_one_by_one():
    command = ["eval", "python", "x.sort()", "--before", "x = [2, 1]", *ONCE, *PYTHON]
    assert "one call at a time" in " ".join(callcost(*command).stdout.split())
    assert rows(*command)["empty/python"]["before"] == ""


def test_scale_says_that_it_cannot_leave_before_out(tmp_path):
    config = {"probes": {"sort/python": {"before": "x = [2, 1]", "call": "x.sort()"}}}
    (tmp_path / "callcost.yml").write_text(json.dumps(config))
    command = ["scale", "-f", tmp_path / "callcost.yml", "sort", *PYTHON]
    row = rows(*command, status=None)["sort/python"]
    assert row["status"] == "skipped" and "`before`" in row["reason"]
