"""A user's own tasks in several runtimes, as a table and a chart to publish."""

import json
import re
from xml.etree import ElementTree

import pytest
from harness import callcost, report
from samples import absent, counts, made_up, row, show, warning

RUNTIMES = "c rust go python node java ruby".split()
TIMES = {"start": 30_000, "nap": 1_080_000, "echo": 1500, "load": 2000, "guard": 4}
LOAD = {"futex": 19.01, "epoll_pwait": 7.96, "read": 5, "write": 4}
LOAD |= {"close": 1, "openat": 1, "statx": 1}
SVG = "{http://www.w3.org/2000/svg}"


def tasks():
    """35 rows, the slowest runtime first. 24 have warnings, of which 5 are about their times."""
    results = []
    for topic, ns in TIMES.items():
        for place, runtime in enumerate(RUNTIMES):
            call = f'{topic}("{"a long string " * 30}")'
            results.append(
                row(f"{topic}/{runtime}", call, ns * (7 - place), {"read": 2})
            )
    for n, result in enumerate(results[:24]):
        code = "spread" if n < 5 else ["unsteady", "irregular", "few-calls"][n % 3]
        result["warnings"] = [warning(code, f"message {n}")]
    results[4]["time"]["median_ns"] = 20_280_800
    total = {"per_call": sum(LOAD.values()), "by_name": LOAD}
    results[25].update(path="user", syscalls=counts({}, total=total))
    return made_up(results)


def lines_of(text, pattern):
    return [line for line in text.splitlines() if re.search(pattern, line)]


@pytest.mark.parametrize("columns", [80, 120])
def test_the_table_has_a_title_an_order_and_a_line_for_each_row(tmp_path, columns):
    text = show(tmp_path, tasks(), env={"COLUMNS": str(columns)})
    lines = text.splitlines()
    assert lines[0] == "What 5 tasks cost in 7 runtimes"
    assert max(map(len, lines)) <= columns and "a long string" not in text
    start = lines.index("start")
    assert [line.split()[0] for line in lines[start + 1 : start + 9]] == [
        *"Ruby Java Python Go Rust C Node".split(),
        "nap",
    ]
    assert lines[start + 5 * 8] == ""
    assert re.search(r"Node +! 20.3 ms +676 +2  2 read$", text, re.M)
    assert re.search(r"Node +6.00 µs +3.00 +39  19 futex, 8 epoll_pwait", text)


@pytest.mark.parametrize("options", [[], ["--matrix"], ["--format", "markdown"]])
def test_only_doubtful_times_are_marked_and_a_warning_is_said_once(tmp_path, options):
    text = show(tmp_path, tasks(), *options)
    assert len(re.findall(r"! ?\d", text)) == 5
    (said,) = lines_of(text, "warning \\(")
    assert "start/c: message 0; likewise start/rust, start/go, start/python" in said
    assert "unsteady in 6 rows" in text and "20,280,800" not in text


def test_the_full_table_says_each_kind_of_warning_once_too(tmp_path):
    sample = tasks()
    sample["results"].append(row("pid/c", "getpid()", 100, {"getpid": 1}))
    text = show(tmp_path, sample)
    assert "a long string" in text and "20.3 ms" in text
    assert len(lines_of(text, "^warning ")) == 4


def test_warnings_with_one_code_stand_together(tmp_path):
    said = ("spread", "more rounds"), ("uneven", "more calls"), ("spread", "less load")
    results = [
        row(f"a/{runtime}", "f()", 5, warnings=[warning(code, "odd", remedy)])
        for runtime, (code, remedy) in zip(RUNTIMES, said)
    ]
    text = show(tmp_path, made_up(results), "--matrix")
    assert re.findall(r"warning \((\w+)\)", text) == ["spread", "spread", "uneven"]


def test_a_short_watch_casts_doubt_only_on_a_count_of_none(tmp_path):
    few = [warning("few-calls", "only 9 calls")]
    results = [row("a/c", "f()", 5, warnings=few)]
    results.append(row("a/go", "f()", 6, {"read": 1}, warnings=few))
    assert "!5.0 (user)  6.0 (1 sys)" in show(tmp_path, made_up(results), "--matrix")


def test_a_total_that_is_unknown_is_not_shown_as_none(tmp_path):
    sample = tasks()
    sample["results"][-1] = row("guard/ruby", "f()", 4, unknown={"total": "a timer"})
    assert re.search(r"Ruby +4.0 ns +1.00 +0\+$", show(tmp_path, sample), re.M)
    assert "(user+)" in show(tmp_path, sample, "--matrix", "--format", "markdown")


def test_a_row_that_failed_comes_last_with_its_reason(tmp_path):
    sample = tasks()
    sample["results"][6] = absent("start/ruby", "f(", "failed", "a syntax error")
    text = show(tmp_path, sample)
    assert re.search(r"Ruby +failed\nnap\n", text)
    assert "failed: start/ruby: a syntax error" in text


def test_the_matrix_groups_its_rows_and_gives_each_a_unit(tmp_path):
    sample = tasks()
    builds = "c musl c32 cpp".split()
    sample["results"][:0] = [row(f"pid/{r}", "f()", 100, {"read": 100}) for r in builds]
    sample["results"].append(row("guard/go/spin", "f()", 2))
    text = show(tmp_path, sample, "--matrix", env={"COLUMNS": "80"})
    assert max(map(len, text.splitlines())) <= 80 and text.count("per call  ") == 1
    assert lines_of(text, "^(identity|your calls)$") == ["identity", "your calls"]
    assert re.findall(r"^  (\S+) +(ns|µs|ms) ", text, re.M) == [
        *zip(["pid", *TIMES, "guard/spin"], "ns µs ms µs µs ns ns".split())
    ]
    assert "39 sys" in text and "A wider window also has musl and C32." in text
    assert "wider" not in show(tmp_path, sample, "--matrix", env={"COLUMNS": "120"})


def test_the_widest_counts_leave_eight_runtimes_side_by_side(tmp_path):
    runtimes = [*RUNTIMES, "cpp", "musl"]
    results = [row(f"localtime/{r}", "f()", 9e7, {"read": 2701}) for r in runtimes]
    results += [
        row(f"handoff/{r}", "f()", 400 + 9000 * n) for n, r in enumerate(runtimes)
    ]
    text = show(tmp_path, made_up(results), "--matrix", env={"COLUMNS": "80"})
    assert text.count("per call  ") == 1 and re.search(r"handoff +µs +0.40 ", text)


def bars(tmp_path, sample):
    chart = ElementTree.fromstring(show(tmp_path, sample, "--format", "svg"))
    groups = [g for g in chart.iter(f"{SVG}g") if g.find(f"{SVG}title") is not None]
    return chart, [[text.text for text in g.iter(f"{SVG}text")] for g in groups]


def test_the_chart_has_a_title_an_order_short_labels_and_totals(tmp_path):
    chart, texts = bars(tmp_path, tasks())
    assert chart.find(f"{SVG}title").text == "What 5 tasks cost in 7 runtimes"
    assert [bar[0] for bar in texts[:7]] == "Ruby Java Python Go Rust C Node".split()
    assert not any("a long string" in text for bar in texts for text in bar if text)
    label, count, *names, time = texts[23]
    assert (label, count, time) == ("Node", "39", "6.00 µs")
    assert " ".join(names).endswith("4 write, 1 close, 1 openat, 1 statx")


def test_the_charts_legend_has_only_the_marks_that_are_drawn(tmp_path):
    chart, _ = bars(tmp_path, tasks())
    words = {text.text for text in chart.iter(f"{SVG}text")}
    assert words & {"user mode", "vDSO", "amortized", "syscall"} == {"syscall"}


def test_work_that_a_call_leaves_behind_is_shown(tmp_path):
    sample = tasks()
    sample["results"][25]["time"].update(returned_ns=250, cpus=2)
    text = show(tmp_path, sample, env={"COLUMNS": "80"})
    assert re.search(r"Node +6.00 µs +3.00 +250 ns +39  19 futex", text)
    assert "CPU 1, 2 CPUs for calls with threads" in text
    assert "returns after 250 ns" in " ".join(bars(tmp_path, sample)[1][23])
    del sample["results"][:25], sample["results"][1:]
    assert "returns after 250 ns" in show(tmp_path, sample)


def test_a_long_call_in_a_chart_is_cut_outside_its_strings(tmp_path):
    call = f'log(1, "short", "{"a long string " * 30}")'
    _, [bar] = bars(tmp_path, made_up([row("eval/c/1", call, 5)]))
    assert bar == ["C 1", 'log(1, "short",…', "5.0 ns"]


def test_a_comma_parts_names_and_nothing_else(tmp_path):
    errors = {"futex": {"EAGAIN": 1 / 230}, "read": {"EAGAIN": 2, "EINTR": 1}}
    errors["openat"] = {"ENOENT": 1}
    made = counts({"futex": 7.63, "read": 4, "openat": 1}, 230, errors=errors)
    text = show(tmp_path, made_up([row("a/c", "f()", 5, syscalls=made)]))
    assert (
        "7.63 futex (1/230 EAGAIN), 4 read (2 EAGAIN + 1 EINTR), 1 openat (ENOENT)"
        in text
    )


def test_a_users_probe_is_not_named_after_the_built_in_topic(tmp_path):
    mine = row("pid/c/mine", "f()", 5, setup_digest="")
    text = show(tmp_path, made_up([mine]))
    assert "C mine" in text and "process id" not in text


def test_the_title_comes_from_the_option_or_the_file_and_is_saved(tmp_path):
    file = {"input": "Title: <Ids>\nprobes: {mine/python: {call: '1'}}"}
    quickly = "run", "-f", "-", "--no-count", "--rounds", 1, "--calls", 1
    assert report(*quickly, "--title", "Own", **file)["title"] == "Own"
    saved = report(*quickly, **file)
    assert saved["title"] == "<Ids>"
    assert show(tmp_path, saved).startswith("<Ids>\n")
    assert show(tmp_path, saved, "--format", "markdown").startswith("## \\<Ids\\>\n")
    assert "<h1>&#60;Ids&#62;</h1>" in show(tmp_path, saved, "--format", "html")
    assert "<title>New</title>" in show(
        tmp_path, saved, "--format", "svg", "--title", "New"
    )
    wrong = callcost("run", "-f", "-", input=json.dumps({"title": [1]}), status=2)
    assert "title" in wrong.stderr
