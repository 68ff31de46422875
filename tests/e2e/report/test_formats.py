"""Golden files, and the programs that really read each format."""

import csv
import io
import json
import os
import re
import subprocess
from xml.etree import ElementTree

import junitparser
import pytest
import samples
from harness import FIXTURES, callcost, report
from samples import UTF8, default, eventful, save, show, views, worse


def assert_golden(name, text):
    path = FIXTURES / "golden" / name
    if os.environ.get("CALLCOST_UPDATE_GOLDEN"):
        path.write_text(text, encoding="utf-8")
    assert text == path.read_text(encoding="utf-8")


def tool(*command, **options):
    return subprocess.run(
        command, check=True, capture_output=True, encoding="utf-8", **options
    ).stdout


@pytest.mark.parametrize("format", sorted(set(samples.FORMATS) - {"json", "html"}))
def test_golden_run(tmp_path, format):
    sample = eventful()
    if format in ("gbench", "benchstat"):
        sample["results"] = [sample["results"][n] for n in (1, 3, 8)]
    assert_golden(f"run.{format}", show(tmp_path, sample, "--format", format))


@pytest.mark.parametrize("name", ["default", "eventful", "experiments", "full"])
def test_golden_in_80_ascii_columns(tmp_path, name):
    options = ["--matrix"] if name == "full" else []
    narrow = {"LC_ALL": "C", "COLUMNS": "80"}
    text = show(tmp_path, getattr(samples, name)(), *options, env=narrow)
    assert text.isascii() and max(map(len, text.splitlines())) <= 80
    assert_golden(f"{name}-80.table", text)


@pytest.mark.parametrize("view", ["check", "compare", "merge"])
def test_golden_views(tmp_path, view):
    arguments = views(tmp_path, default("old"), worse())[view]
    done = callcost(*arguments, cwd=tmp_path, env=UTF8, status=int(view != "merge"))
    assert_golden(f"{view}.table", done.stdout)


@pytest.mark.parametrize("columns", [40, 61, 80, 100, 200])
def test_nothing_vanishes_at_any_width(tmp_path, columns):
    sample = eventful()
    sample["results"][0]["call"] = "語" * 70 + "Q" * 300
    text = show(tmp_path, sample, env={"COLUMNS": str(columns)})
    assert all(len(line) + line.count("語") <= columns for line in text.splitlines())
    parts = text.count("process id")
    assert parts == 1 or (columns == 40 and parts > 1)
    assert (text.count("語"), text.count("Q")) == (70 * parts, 300 * parts)
    assert all(name in text for name in ("statx", "lseek", "ENOENT", "1/4096", "1/100"))
    assert columns < 80 or "1 sched_getaffinity" in text


@pytest.mark.parametrize("format", ["table", "svg"])
def test_a_matrix_has_variants_only_in_place_of_ordinary_calls(tmp_path, format):
    sample = default()
    del sample["results"][6]
    text = show(tmp_path, sample, "--matrix", "--format", format)
    assert re.search(r"\b250 (\(1 sys|ns)", text) and not re.search(
        r"\b22(\.4)? (\(user|ns)", text
    )


def test_a_row_of_a_matrix_has_one_unit_and_marks_its_warnings(tmp_path):
    spread, folded = ([samples.warning(code, "why")] for code in ("spread", "folded"))
    results = [
        samples.row("a/c", "f()", 4904),
        samples.row("a/go", "f()", 57020, warnings=spread),
        samples.row("a/java", "f()", 0.2, warnings=folded),
    ]
    text = show(tmp_path, samples.made_up(results), "--matrix")
    assert re.search(
        r"^a +ns +4,904 \(user\) +!57,020 \(user\) +~0.2 \(user\)$", text, re.M
    )
    assert "!: uncertain" in text
    assert "!" not in show(tmp_path, samples.made_up(results[::2]), "--matrix")


def test_a_chart_shows_whole_calls_counts_and_ranges(tmp_path):
    call = 'Files.readString(Path.of("/etc/hostname"), StandardCharsets.UTF_8).strip()'
    made = {"openat": 1, "newfstatat": 2, "read": 3, "sched_getaffinity": 4}
    result = samples.row("a/java", call, 900, made)
    result["time"].update(min_ns=90, max_ns=9000)
    chart = ElementTree.fromstring(
        show(tmp_path, samples.made_up([result]), "--format", "svg")
    )

    def of_class(name):
        return chart.findall(f".//*[@class='{name}']")

    def joined(name):
        return "".join(line.text for line in of_class(name)).replace(" ", "")

    assert joined("call") == call.replace(" ", "")
    assert all(f"{count}{name}" in joined("value") for name, count in made.items())
    assert [tick.text for tick in of_class("tick")] == [
        "10 ns",
        "100 ns",
        "1 µs",
        "10 µs",
    ]
    rules = [float(rule.get("d")[1:].split()[0]) for rule in of_class("rule")]
    start, _, end = map(float, re.findall(r"[\d.]+", of_class("range")[0].get("d")))
    assert end - start == pytest.approx(rules[2] - rules[0], abs=0.2)


def test_many_reports_split_into_parts(tmp_path):
    names = save(tmp_path, *samples.fleet(30))
    text = callcost("report", *names, cwd=tmp_path, env={"COLUMNS": "80"}).stdout
    titles = [line.split()[1:] for line in re.findall(r"^probe +host.*", text, re.M)]
    assert len(titles) > 1 and sum(titles, []) == [f"host-{n}" for n in range(30)]
    assert max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize(
    "ratio, sentence",
    [
        (samples.ratio("", 1.05), "a() is faster: b() takes 5% longer"),
        (samples.ratio("", 0.25), "b() is faster: a() takes 4.00 times as long"),
        (samples.ratio("", 1.05, 0.1), "a() and b() can't be told apart (95%"),
        (samples.ratio("", 1.01, 0.001), "a() and b() can't be told apart (95%"),
        ({"median": 3, "low": None, "high": None}, "Use 6 rounds or more"),
    ],
)
def test_which_call_is_faster(tmp_path, ratio, sentence):
    first = samples.row("eval/c/1", "a()", 10)
    second = samples.row("eval/c/2", "b()", 10, ratio={**ratio, "to": "eval/c/1"})
    assert sentence in show(tmp_path, samples.made_up([first, second]))


def test_only_an_observed_system_call_is_priced(tmp_path):
    sample = default()
    assert "A system call costs 112 function calls" in show(tmp_path, sample)
    for result in sample["results"]:
        result.update(syscalls=samples.counts({}), path="user")
    assert "A system call costs" not in show(tmp_path, sample)


def test_a_total_of_instructions_needs_a_pmu(tmp_path):
    sample = samples.experiments()
    assert "total" not in show(tmp_path, sample)
    sample["results"][0]["detail"].update(cycles=641, kernel_instructions=480)
    assert re.search(r" 11 +480 +491 +641", show(tmp_path, sample))


@pytest.mark.parametrize("format", ["table", "html", "csv"])
def test_the_order_of_keys_changes_nothing(tmp_path, format):
    shuffled = json.loads(
        json.dumps(eventful()), object_pairs_hook=lambda pairs: dict(pairs[::-1])
    )
    options = ["--format", format]
    assert show(tmp_path, shuffled, *options) == show(tmp_path, eventful(), *options)


@pytest.mark.parametrize("format", samples.FORMATS)
def test_an_empty_report(tmp_path, format):
    bare = {**samples.made_up([], cpus=()), "machine": {}, "runtimes": {}}
    text = show(tmp_path, bare, "--format", format)
    assert text.endswith("\n") and not re.search(r"\(null\)|\bnan\b", text)


def test_json_of_check_compare_and_merge(tmp_path):
    arguments = views(tmp_path, default("old"), worse())
    check = report(*arguments["check"], cwd=tmp_path, status=1)["check"]
    assert check["totals"] == {"passed": 3, "unsteady": 0, "failed": 1, "unknown": 0}
    broken = check["findings"][-1]
    assert (check["passed"], broken["outcome"], broken["line"]) == (False, "failed", 4)
    assert (broken["value"], broken["by_name"]) == (1, {"clock_gettime": 1})

    comparison = report(*arguments["compare"], cwd=tmp_path, status=1)
    changes = {change["field"]: change for change in comparison["changes"]}
    added = changes["syscalls.clock_gettime"]
    assert (added["before_value"], added["after_value"], added["fails"]) == (0, 1, True)
    assert [fact["key"] for fact in comparison["differences"]] == [
        "clocksource",
        "kernel",
    ]
    assert [time["verdict"] for time in comparison["times"]] == 8 * ["same"] + [
        "slower"
    ]

    merge = report(*arguments["merge"], cwd=tmp_path)
    assert [source["odd_cells"] for source in merge["reports"]] == [0, 1, 0]
    assert [cell["odd"] for cell in merge["rows"][-1]["cells"]] == [None, "path", None]
    assert merge["differences"][0]["values"] == ["tsc", "hpet", "tsc"]


def test_google_benchmarks_compare(tmp_path):
    for name, sample in ("old", default()), ("new", default(slowdown=2)):
        sample["results"] += eventful()["results"][:2]
        show(tmp_path, sample, "-o", f"gbench:{name}.json")
    script = ["/usr/bin/python3", "/usr/share/benchmark/compare.py", "--no-color"]
    text = tool(*script, "benchmarks", "old.json", "new.json", cwd=tmp_path)
    assert re.search(r"^pid/c_median +\+1\.0000 +\+1\.0000 +180 +360", text, re.M)
    assert re.search(r"^pid/c_pvalue .* 7 vs 7", text, re.M)
    assert "pid/ruby" not in text


def test_junitparser_agrees_with_the_totals(tmp_path):
    show(tmp_path, eventful(), "-o", "run.xml")
    (suite,) = junitparser.JUnitXml.fromfile(str(tmp_path / "run.xml"))
    written = suite.tests, suite.failures, suite.errors, suite.skipped
    suite.update_statistics()
    assert written == (suite.tests, suite.failures, suite.errors, suite.skipped)
    assert written == (13, 0, 1, 2)


def test_a_spreadsheet_reads_numbers_and_computes_nothing(tmp_path):
    sample = {**eventful(), "label": "=1+1"}
    show(tmp_path, sample, "-o", "run.csv")
    tool("ssconvert", "run.csv", "again.csv", cwd=tmp_path, env={**os.environ, **UTF8})
    text = (tmp_path / "again.csv").read_text()
    records = {record["id"]: record for record in csv.DictReader(io.StringIO(text))}
    assert len(records) == 13 and records["putc/c"]["label"].lstrip("'") == "=1+1"
    assert float(records["putc/c"]["syscalls_per_call"]) == 1 / 4096
    assert records["clock/go"]["syscalls_per_call"] == ""


@pytest.mark.parametrize("command", ["list", "env"])
def test_views_of_facts(command):
    arguments = ["list", "pid/c*"] if command == "list" else ["env"]
    word = "getpid()" if command == "list" else os.uname().release
    for format in "table", "markdown", "html":
        assert word in callcost(*arguments, "--format", format).stdout


def junit_cases(text):
    """Each case's ending and words, by its name."""
    cases = ElementTree.fromstring(text).iter("testcase")
    return {case.get("name"): (case[0].tag, case[0].text) for case in cases}


def test_a_comparison_tells_every_reader_what_it_could_not_judge(tmp_path):
    old, new = default("old"), samples.blinded(default("new"))
    new["machine"]["vulnerabilities"]["meltdown"] = "Vulnerable"
    for sample in old, new:
        sample["results"][0] = samples.absent("empty/c", "f()", "failed", "SIGSEGV")
    arguments = [*views(tmp_path, old, new)["compare"], "-oa.xml", "-oa.csv"]
    env = {**UTF8, "GITHUB_ACTIONS": "true"}
    done = callcost(*arguments, cwd=tmp_path, env=env, status=3)
    blind = "system calls are unknown in new: no ptrace"
    warning = "System calls of 8 probes are unknown in new"
    mitigation = "machine.vulnerabilities.meltdown: Mitigation: PTI → Vulnerable"
    assert "measured in neither report: empty/c\n" in done.stdout

    cases = junit_cases((tmp_path / "a.xml").read_text())
    assert cases.pop("What differs around the calls") == ("system-out", mitigation)
    assert [ending for ending, _ in cases.values()] == [
        "skipped",
        *8 * ["error"],
        "skipped",
    ]
    assert cases["empty/c"][1] == "not compared: failed: SIGSEGV"
    assert cases["pid/c"][1].startswith(f"not compared: {blind}\ntime: 180 ns")
    assert cases["warning (counts-not-compared)"][1].startswith(warning)

    records = csv.DictReader(io.StringIO((tmp_path / "a.csv").read_text()))
    notes = {(r["section"], r["id"] or r["field"]): r["note"] for r in records}
    assert notes["not_compared", "empty/c"] == "failed: SIGSEGV"
    assert notes["not_compared", "pid/c"] == blind
    assert notes["warnings", "counts-not-compared"].startswith(warning)

    *untold, broken, warned, noticed = done.stderr.splitlines()
    assert len(untold) == 8 and all(line.startswith("::error ") for line in untold)
    assert broken == "::warning title=callcost%3A empty/c::failed: SIGSEGV"
    assert warned.startswith("::warning ") and f"::{warning}" in warned
    assert noticed.startswith("::notice ") and noticed.endswith(f"::{mitigation}")


def test_gated_times_are_a_comparison_without_counts(tmp_path):
    blind = samples.blinded(default())
    arguments = [*views(tmp_path, blind, blind)["compare"], "--format", "junit"]
    for options, ending in ([], "skipped"), (["--max-slowdown", 20], "system-out"):
        cases = junit_cases(callcost(*arguments, *options, cwd=tmp_path).stdout)
        assert cases["pid/c"][0] == ending


@pytest.mark.parametrize("command", ["list", "env", "vdso"])
def test_the_json_of_facts_names_its_format(command):
    facts = report(command, *(["pid/c"] if command == "list" else []))
    assert (facts["format"], facts["version"]) == (f"callcost-{command}", 1)


@pytest.mark.parametrize(
    "labels, shown",
    [
        ("ubuntu-24.04-python-3.8 ubuntu-24.04-python-3.13", "…3.8 …3.13"),
        ("eu-a.build.example.com eu-b.build.example.com", "…a… …b…"),
        (
            "ubuntu-24.04-python-3.8 ubuntu-24.04-python-3.9 macos-python-3.8",
            "ubuntu-24.04…3.8 ubuntu-24.04…3.9 macos…3.8",
        ),
        (
            "averylongmachinename01 averylongmachinename02",
            "averylon…nename01 averylon…nename02",
        ),
        ("host-1 host-2", "host-1 host-2"),
    ],
)
def test_a_chart_keeps_the_part_of_a_label_that_differs(tmp_path, labels, shown):
    names = save(tmp_path, *map(default, labels.split()))
    chart = callcost("report", *names, "--format", "svg", cwd=tmp_path).stdout
    assert re.findall('<text x="8" [^>]*>([^<]*)', chart) == 9 * shown.split()


def test_a_merge_leads_with_its_odd_ones_and_explains_its_gaps(tmp_path):
    reports = [default(f"host-{n}") for n in range(9)]
    reports[1], reports[2] = worse("host-1"), samples.blinded(default("host-2"))
    for n, ns in (3, 900), (4, 720):
        reports[n]["results"][3]["time"] = samples.timing(ns)
    for sample in reports:
        sample["results"][0] = samples.absent("empty/c", "f()", "skipped", "no cc")
    names = save(tmp_path, *reports)
    text = callcost("report", *names, "-oa.xml", cwd=tmp_path, env=UTF8).stdout
    path = "path syscall, 1 clock_gettime; usually path vDSO, no system call"
    time = "slower: 1.25 µs, against a median of 30.3 ns"
    assert " ".join(text.split("\n\n")[0].split()) == (
        "Odd ones out (*) probe reports how "
        "pid/c host-3, host-4 slower: 720 ns to 900 ns, against a median of 180 ns "
        f"clock/rust host-1 {path} {time}"
    )
    assert "\nunknown: in host-2: no ptrace\n" in text
    assert re.search("^not measured: in host-0, .*: no cc$", text, re.M)
    cases = junit_cases((tmp_path / "a.xml").read_text())
    assert cases["clock/rust is odd in host-1"] == ("skipped", f"{path}\n{time}")
    assert sum(" is odd in " in name for name in cases) == 3


def test_words_that_could_mislead(tmp_path):
    sample = samples.experiments()
    sample["results"][0].update(
        cache=samples.cache(True), unknown={"errors": "no ptrace"}
    )
    text = show(tmp_path, sample)
    assert "cached, still right after fork" in text
    assert "unknown: errno values of pid/c on CPU 2: no ptrace" in text
    assert "The split into user and system time is a rough sample." in text


def test_a_comparison_says_what_its_gate_let_pass(tmp_path):
    old, new = {**default(), "yardstick_ns": 1}, {**default(), "yardstick_ns": 1.3}
    unsteady = [samples.warning("unsteady", "it moves")]
    new["results"][0] = samples.row(
        "empty/c", "f()", 1.6, {"brk": 0.5}, warnings=unsteady
    )
    new["results"][3] = samples.row("pid/c", "getpid()", 180)
    text = callcost(
        *views(tmp_path, old, new)["compare"], cwd=tmp_path, env=UTF8
    ).stdout
    assert re.search(r"empty/c +syscalls.brk +0 +\S+ +not gated", text)
    assert re.search(r"empty/c +path +user +amortized +not gated", text)
    assert re.search(r"pid/c +syscalls.getpid +1 +0 +ok", text)
    assert (
        "50% counts as drift, on top of +30% for the CPU's own change of speed" in text
    )


def test_inherited_variables_are_named_where_they_matter(tmp_path):
    sample = default()
    sample["settings"]["env"] = {"GLIBC_TUNABLES": "mine"}
    names = "LD_PRELOAD GLIBC_TUNABLES LANG GOGC".split()
    sample["machine"]["env"] = dict.fromkeys(names, "x")
    line = (
        "Measured with GLIBC_TUNABLES=mine; with {}LD_PRELOAD=x from the environment."
    )
    assert line.format("") in show(tmp_path, sample)
    sample["results"].append(samples.row("pid/go", "os.Getpid()", 190))
    assert line.format("GOGC=x, ") in show(tmp_path, sample)


def on_two_cpus():
    sample = default()
    sample["settings"]["cpus"] = [0, 1]
    for result in sample["results"][:]:
        sample["results"].append(
            {**result, "cpu_ratio": samples.ratio(result["id"], 1)}
        )
        result["cpu"] = 0
    return sample


@pytest.mark.parametrize("sample", [default, on_two_cpus])
@pytest.mark.parametrize("columns", [80, 86, 92, 98])
def test_an_ordinary_row_takes_one_line(tmp_path, sample, columns):
    text = show(tmp_path, sample(), env={"COLUMNS": str(columns)})
    table = text[text.index("empty call") :].split("\n\n")[0].splitlines()
    footnotes = ["* not cached"] if "1 getpid *" in text else []
    assert table[12:] == footnotes and (footnotes or text.count("not cached") == 3)
    assert (sample, columns) != (default, 80) or not footnotes


def test_the_kinds_of_a_hybrid_machine_are_named(tmp_path):
    sample = on_two_cpus()
    sample["machine"]["cpu_kinds"] = [
        {"cpus": "1-7", "name": "IntelCore", "max_mhz": 5000},
        {"cpus": "0,8", "name": None, "max_mhz": 3800},
    ]
    text = show(tmp_path, sample, env={"COLUMNS": "80"})
    assert "CPUs 0 (3.8 GHz), 1 (IntelCore)" in text
    assert re.search(r" CPU 0 +CPU 1 .*\n +3\.8 GHz +IntelCore ", text)


def test_a_probe_is_one_case_when_only_the_earlier_report_has_several_cpus(tmp_path):
    new = worse()
    for result in new["results"]:
        result["cpu"] = 5
    arguments = [*views(tmp_path, on_two_cpus(), new)["compare"], "--format", "junit"]
    cases = junit_cases(callcost(*arguments, cwd=tmp_path, status=1).stdout)
    clocks = {name: case for name, case in cases.items() if "clock/rust" in name}
    assert list(clocks) == ["clock/rust on CPU 0", "clock/rust on CPU 1"]
    assert "syscalls.clock_gettime: 0 → 1" in clocks["clock/rust on CPU 0"][1]


def test_a_cpu_that_the_earlier_report_did_not_measure_is_not_compared(tmp_path):
    old = on_two_cpus()
    old["results"][0] = samples.absent("empty/c", "f()", "failed", "SIGSEGV")
    old["results"][0]["cpu"] = 0
    arguments = [*views(tmp_path, old, on_two_cpus())["compare"], "--format", "junit"]
    cases = junit_cases(callcost(*arguments, cwd=tmp_path).stdout)
    assert cases["empty/c on CPU 0"][0] == "skipped"
    assert cases["empty/c on CPU 1"][0] == "system-out"
