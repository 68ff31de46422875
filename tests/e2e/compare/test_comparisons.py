"""callcost compare, and callcost report with several files."""

import json
import os
import subprocess

import pytest
from harness import BUILD, ROOT, callcost, report, warning_codes
from saved import DEFAULT, VERSION_1, load, row, save, scale_time, send_to_kernel
from saved import with_rows


def compared(tmp_path, old, new, *arguments, **options):
    files = save(tmp_path / "old.json", old), save(tmp_path / "new.json", new)
    return report("compare", *files, *arguments, **options)


@pytest.mark.parametrize("count", [9, 150])
def test_tripled_times_are_caught(tmp_path, count):
    old, new = with_rows(count), with_rows(count)
    for result in new["results"]:
        scale_time(result, 3)
    times = compared(tmp_path, old, new)["times"]
    assert [(t["verdict"], t["percent"]) for t in times] == [("slower", 200)] * count
    gated = compared(tmp_path, old, new, "--max-slowdown", 50, status=1)
    assert gated["failures"] == count
    assert compared(tmp_path, old, new, "--max-slowdown", 250)["failures"] == 0
    back = compared(tmp_path, new, old, "--max-slowdown", 50)["times"]
    assert {time["verdict"] for time in back} == {"faster"}


@pytest.mark.parametrize("factor, verdict", [(1.7, "same"), (3, "slower")])
def test_a_slower_cpu_explains_only_its_share(tmp_path, factor, verdict):
    old, new = {**load(), "yardstick_ns": 1.5}, {**load(), "yardstick_ns": 2.1}
    scale_time(row(new, "pid/c"), factor)
    data = compared(tmp_path, old, new)
    verdicts = {time["id"]: time["verdict"] for time in data["times"]}
    assert verdicts.pop("pid/c") == verdict and set(verdicts.values()) == {"same"}
    assert "cpu-speed" in [warning["code"] for warning in data["warnings"]]


@pytest.mark.parametrize(
    "probe, verdict", [("empty/rust/ffi", "same"), ("clock/c", "slower")]
)
def test_libffis_two_modes_are_drift(tmp_path, probe, verdict):
    old, new = load(), load()
    for saved, ns in ((old, 12), (new, 22)):
        row(saved, probe)["time"].update(
            median_ns=ns, min_ns=ns, max_ns=ns, samples_ns=[ns] * 7
        )
    times = compared(tmp_path, old, new)["times"]
    assert [time["verdict"] for time in times if time["id"] == probe] == [verdict]


def test_one_tripled_time_among_150_is_caught(tmp_path):
    new = with_rows(150)
    scale_time(row(new, "pid/rust"), 3)
    data = compared(tmp_path, with_rows(150), new, "--max-slowdown", 50, status=1)
    assert [time["id"] for time in data["times"] if time["fails"]] == ["pid/rust"]


def test_the_cause_comes_before_the_change(tmp_path):
    new = load()
    new["machine"]["clocksource"] = "acpi_pm"
    new["machine"]["vulnerabilities"]["meltdown"] = "Mitigation: PTI"
    send_to_kernel(row(new, "clock/rust"), "clock_gettime")
    scale_time(row(new, "pid/c"), 4)
    text = callcost("compare", DEFAULT, "-", input=json.dumps(new), status=1).stdout
    words = ["acpi_pm", "Mitigation: PTI", "clock_gettime", "+300%"]
    assert sorted(words, key=text.index) == words


def test_live_runs_differ_in_no_count_until_the_vdso_is_hidden(tmp_path):
    runs = {"a": [], "b": [], "hidden": ["--no-vdso"], "uncounted": ["--no-count"]}
    for name, arguments in runs.items():
        callcost(*arguments, "--rounds", 1, "-o", tmp_path / f"{name}.json")

    def against(name, status):
        return report("compare", "a.json", f"{name}.json", cwd=tmp_path, status=status)

    same = against("b", 0)
    assert same["changes"] == [] and "few-rounds" in warning_codes(same)
    assert [time["verdict"] for time in same["times"]] == ["undecided"] * 9
    hidden = against("hidden", 1)
    assert "no_vdso" in [fact["key"] for fact in hidden["differences"]]
    failed = {change["id"] for change in hidden["changes"] if change["fails"]}
    assert failed == {"clock/c", "clock/rust"}
    uncounted = against("uncounted", 3)
    assert uncounted["changes"] == []
    assert "counts-not-compared" in warning_codes(uncounted)


def test_a_gate_with_nothing_to_judge_does_not_pass(tmp_path):
    runs = {"timed": "--no-count", "counted": "--no-time"}
    for name, option in runs.items():
        callcost("pid/c", option, "-o", f"{name}.json", cwd=tmp_path)
    save(tmp_path / "empty.json", {**load(), "results": []})
    refusing = "strace", "-f", "-o", "/dev/null", "-e", "inject=seccomp:error=EPERM"
    callcost("pid/c", "-o", "refused.json", prefix=refusing, cwd=tmp_path)
    for name, options, status in [
        ("timed", [], 0),
        ("refused", [], 3),
        ("refused", ["--max-slowdown", 10], 0),
        ("timed", ["--max-slowdown", 10], 0),
        ("counted", [], 0),
        ("counted", ["--max-slowdown", 10], 3),
        ("empty", [], 3),
    ]:
        both = [f"{name}.json"] * 2
        text = callcost("compare", *both, *options, cwd=tmp_path, status=status).stdout
        assert ("The gate can't tell" in text) == (status == 3)


def test_counts_that_one_report_lacks_are_not_called_unchanged():
    new = load()
    row(new, "pid/c").update(syscalls=None, vdso=None, path="unknown")
    text = callcost("compare", DEFAULT, "-", input=json.dumps(new), status=3).stdout
    assert "The gate can't tell" in text
    assert "verdict that both reports have changed" in text
    assert "verdict changed" in callcost("compare", DEFAULT, DEFAULT).stdout


def test_lost_throughput_is_shown_and_gated_on_request(tmp_path):
    old, new = load(VERSION_1 / "scale.json"), load(VERSION_1 / "scale.json")
    row(new, "mix/c")["scale"][1]["per_second"] /= 4
    points = compared(tmp_path, old, new)["throughputs"]
    assert [(p["copies"], p["verdict"]) for p in points] == [(1, "same"), (2, "slower")]
    compared(tmp_path, old, new, "--max-slowdown", 20, status=1)


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["compare", DEFAULT], "two reports"),
        (["compare", "-", "-"], "only one"),
        (["compare", DEFAULT, DEFAULT, "--max-slowdown", "-5"], "--max-slowdown"),
        (["report"], "needs a saved report"),
        (["report", "-", "-"], "only one"),
        (["report", DEFAULT, DEFAULT, "--matrix"], "one report"),
    ],
)
def test_wrong_usage_is_named(arguments, cause):
    assert cause in callcost(*arguments, input="", status=2).stderr


def fleet(folder, count):
    """Labelled reports, of which the third has a clock that enters the kernel."""
    usual, odd = load(), load()
    odd["machine"]["clocksource"] = "hpet"
    send_to_kernel(row(odd, "clock/c"), "clock_gettime")
    return [
        save(folder / f"{i}.json", {**(odd if i == 2 else usual), "label": f"host{i}"})
        for i in range(count)
    ]


def odd_cells(merge):
    return [
        (line["id"], column["label"])
        for line in merge["rows"]
        for column, cell in zip(merge["reports"], line["cells"])
        if cell["odd"] or cell["odd_time"]
    ]


def test_a_merge_marks_the_odd_one_out(tmp_path):
    files = fleet(tmp_path, 4)
    merge = report("report", *files)
    assert odd_cells(merge) == [("clock/c", "host2")]
    (fact,) = merge["differences"]
    assert fact["key"] == "clocksource" and fact["odd"] == [False, False, True, False]
    text = callcost("report", *files).stdout
    assert all(word in text for word in ["host0", "host3", "hpet"])


def test_a_thousand_reports_merge_within_their_memory(tmp_path):
    limit = ["prlimit", f"--as={256 << 20}"]
    files = fleet(tmp_path, 1000)
    callcost("report", *files, "-o", tmp_path / "all.json", prefix=limit)
    assert odd_cells(load(tmp_path / "all.json")) == [("clock/c", "host2")]


def test_the_manuals_parallel_example_runs_with_a_stand_in_for_ssh(tmp_path):
    manual = (ROOT / "docs" / "ci.md").read_text()
    script = manual.split("```sh\n")[-1].split("```")[0]
    (tmp_path / "hosts.txt").write_text("alpha\nbeta\n")
    (tmp_path / "ssh").write_text('#!/bin/sh\nshift\nexec "$@"\n')
    (tmp_path / "ssh").chmod(0o755)
    path = f"{tmp_path}:{BUILD}:{os.environ['PATH']}"
    env = {**os.environ, "PATH": path, "HOME": str(tmp_path)}
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=env, check=True)
    page = (tmp_path / "fleet.html").read_text()
    assert "alpha" in page and "beta" in page
