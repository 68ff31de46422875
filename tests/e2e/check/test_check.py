"""callcost check, --expect and --init, on live measurements and on saved reports."""

import pathlib

import pytest
import yaml
from harness import PYTHON, ROOT, callcost, report
from oracle import strace_per_call
from saved import DEFAULT, VERSION_1, load, row, save

STORY_RULES = """\
probes:
  log/python:
    setup: import app
    call: app.log("hello")
expect:
  pid/c: syscalls.getpid == 1
  log/python: syscalls == 0
"""


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def findings(data):
    return [(f["id"], f["outcome"], f["observed"]) for f in data["check"]["findings"]]


def ids(data):
    return [result["id"] for result in data["results"]]


def checked(rules, *arguments, **options):
    return report("check", "-", *arguments, input=f"expect:\n{rules}", **options)


def test_the_story_of_one_added_system_call(tmp_path):
    (tmp_path / "callcost.yml").write_text(STORY_RULES)
    app = tmp_path / "app.py"
    app.write_text("def log(text):\n    return f'[app] {text}'\n")
    assert "syscalls == 0" in callcost("check").stdout
    callcost("run", "-f", "callcost.yml", "--rounds", 3, "-o", "old.json")

    app.write_text("import os\ndef log(text):\n    return f'[{os.getppid()}] {text}'\n")
    assert strace_per_call("run", "-f", "callcost.yml", *PYTHON) == {"getppid": 1}
    red = callcost("check", "-o", "red.json", status=1).stdout
    assert "1 getppid" in red and "callcost.yml:7" in red
    assert findings(load(tmp_path / "red.json")) == [
        ("pid/c", "passed", "1"),
        ("log/python", "failed", "1"),
    ]

    callcost("run", "-f", "callcost.yml", "--rounds", 3, "-o", "new.json")
    assert "getppid" in callcost("compare", "old.json", "new.json", status=1).stdout
    changes = report("compare", "old.json", "new.json", status=1)["changes"]
    assert [(c["field"], c["before"], c["after"]) for c in changes if c["fails"]] == [
        ("syscalls", "0", "1"),
        ("syscalls.getppid", "0", "1"),
        ("path", "user", "syscall"),
    ]
    callcost("compare", "new.json", "old.json")


def test_only_what_the_rules_need_is_measured():
    counts = checked("  pid/rust: [syscalls == 1, cached == false, stale == false]")
    assert ids(counts) == ["pid/rust"] and counts["results"][0]["time"] is None

    times = checked("  pid/rust: ratio > 0")
    assert ids(times) == ["pid/c", "pid/rust"]
    assert all(r["time"] and r["syscalls"] is None for r in times["results"])
    assert [probe for probe, _, _ in findings(times)] == ["pid/rust"]

    (steps,) = checked("  empty/c: [instructions > 0, instructions < 20]")["results"]
    assert steps["time"] is None and steps["detail"]["instructions"] > 0


@pytest.mark.parametrize("rule, part", [("syscalls", "time"), ("ns", "syscalls")])
def test_a_half_that_no_rule_needs_is_not_blamed_on_an_option(rule, part):
    (result,) = checked(f"  pid/c: {rule} > 0")["results"]
    assert result["unknown"][part].endswith("(no rule needs it)")


def test_a_probe_without_rules_is_not_run():
    rules = "probes: {boom/c: {call: abort()}}\nexpect: {pid/c: syscalls == 1}"
    assert ids(report("check", "-", input=rules)) == ["pid/c"]


def test_the_manuals_example_has_rules_for_its_probes(tmp_path):
    manual = (ROOT / "docs" / "ci.md").read_text()
    (tmp_path / "callcost.yml").write_text(manual.split("```yaml\n")[1].split("```")[0])
    outcomes = report("check", status=None)["check"]["findings"]
    untimed = [f["outcome"] for f in outcomes if "ratio" not in f["rule"]]
    assert untimed == ["passed"] * 4


@pytest.mark.parametrize(
    "rule, arguments, why",
    [
        ("pid/c: syscalls >= 0", ["--no-count"], "--no-count"),
        ("pid/c: ns > 0", ["--no-time"], "--no-time"),
        ("pid/rust: ratio > 0", ["--rounds", 2], "6 rounds"),
        ("clock/c: cached != true", [], "no caching verdict"),
        ("pid/ruby: syscalls >= 0", ["--in-process"], "skipped"),
        ("broken: syscalls >= 0", ["--from", VERSION_1 / "requested.json"], "failed"),
    ],
)
def test_an_unknown_value_never_passes(rule, arguments, why):
    finding = checked(f"  {rule}", *arguments, status=3)["check"]["findings"][0]
    assert finding["outcome"] == "unknown" and finding["value"] is None
    assert why in finding["detail"]


@pytest.mark.parametrize("arguments", [[], ["--from", DEFAULT]])
@pytest.mark.parametrize(
    "line, cause",
    [
        ("pid/rust: syscalls = 1", "unknown operator"),
        ("pid/rust: [path == user, speed < 1]", "unknown field 'speed'"),
        ("pid/rust: syscalls.getpdi == 0", "no system call is named 'getpdi'"),
        ("pdi/rust: syscalls == 1", "'pdi/rust'"),
    ],
)
def test_a_bad_rule_is_refused_with_its_line(tmp_path, arguments, line, cause):
    (tmp_path / "rules.yml").write_text(
        f"expect:\n  pid/c: syscalls == 1\n\n  {line}\n"
    )
    done = callcost("check", "rules.yml", *arguments, status=2)
    assert "rules.yml:4: " in done.stderr and cause in done.stderr
    assert done.stdout == ""


@pytest.mark.parametrize(
    "arguments, text, cause",
    [
        ([], "", "check --init"),
        (["-"], "probes: {a/c: {call: getpid()}}", "no rules"),
        (["a.yml", "b.json"], "", "--from"),
        (["-", "--from", "-"], "", "both"),
        (["--from", DEFAULT, "--no-vdso"], "", "saved report"),
        (["--from", DEFAULT, "--rounds", 7], "", "saved report"),
        (["--from", DEFAULT, "--timeout", 10], "", "saved report"),
        (["--init", "--no-count"], "", "--no-count"),
    ],
)
def test_wrong_usage_is_named(arguments, text, cause):
    assert cause in callcost("check", *arguments, input=text, status=2).stderr


def test_a_saved_report_is_judged_without_running_code(tmp_path):
    (tmp_path / "callcost.yml").write_text(
        "probes:\n  pid/python/own:\n    call: open('ran', 'w')\n"
        "expect: {pid: syscalls == 1, clock/rust: path == vdso}"
    )
    data = report("check", "--from", "-", input=DEFAULT.read_text(), status=3)
    assert data["check"]["totals"]["passed"] == 4
    assert not (tmp_path / "ran").exists()


@pytest.mark.slow
def test_expect_leaves_added_rows_alone():
    data = report("pid/rust", "--expect", "ratio > 0", "--expect", "ns < 0", status=1)
    assert ids(data) == ["pid/c", "pid/rust"]
    assert [f[:2] for f in findings(data)] == [
        ("pid/rust", "passed"),
        ("pid/rust", "failed"),
    ]

    data = report("ffi", "libc.so.6", "int getppid()", "--expect", "syscalls == 1")
    assert len(ids(data)) == 2 and findings(data) == [("eval/ffi/1", "passed", "1")]

    rules = ["--expect", "syscalls == 1", "--expect", "ratio != 1"]
    data = report("eval", "python", "os.getpid()", "os.getppid()", *rules)
    assert "empty/python" in ids(data)
    assert {f[0] for f in findings(data)} == {"eval/python/1", "eval/python/2"}


@pytest.mark.parametrize("probe", [["pid/c"], ["eval", "c", "getpid()"]])
def test_a_reference_alone_has_no_ratio_and_is_told_why(probe):
    data = report(*probe, "--expect", "ratio <= 1.1", status=3)
    (finding,) = data["check"]["findings"]
    assert finding["detail"].startswith("it is the reference")


def test_a_bad_expect_is_refused_before_measuring():
    done = callcost("pid/c", "--expect", "path == kernel", status=2)
    assert "--expect: bad rule 'path == kernel'" in done.stderr and done.stdout == ""


def test_init_writes_a_file_that_passes_and_can_fail(tmp_path):
    callcost("check", "--init")
    written = (tmp_path / "callcost.yml").read_text()
    rules = yaml.safe_load(written)["expect"]
    assert list(rules) == ids(load()) and written.startswith("#")
    assert "syscalls.getpid == 1" in rules["pid/rust"]
    callcost("check")
    hidden = report("check", "--no-vdso", status=1)
    failed = {probe for probe, outcome, _ in findings(hidden) if outcome == "failed"}
    assert failed == {"clock/c", "clock/rust"}

    assert "no probes" in callcost("check", "--init", status=2).stderr
    assert "already" in callcost("check", "--init", "pid/c").stderr
    assert (tmp_path / "callcost.yml").read_text() == written


@pytest.mark.slow
def test_a_sync_in_a_pool_breaks_a_total_although_its_futex_races():
    setup = (
        "import os, concurrent.futures as c; pool = c.ThreadPoolExecutor(1); n = 0;"
        "f = os.memfd_create('a')"
    )
    call = "n += 1; os.getppid(); n % 100 or pool.submit(os.fsync, f)"
    rule = "--no-time", "--expect", "total == 1"
    checked = report("eval", "python", call, "--setup", setup, *rule, *PYTHON, status=1)
    assert [finding["outcome"] for finding in checked["check"]["findings"]] == [
        "failed"
    ]


def test_init_holds_fractions_from_above(tmp_path):
    callcost("check", "--init", "putc/c/4096", "putc/rust")
    assert "syscalls <= 1/4096" in (tmp_path / "callcost.yml").read_text()
    callcost("check")


def test_init_says_why_a_probe_has_no_rules(tmp_path):
    data = load(VERSION_1 / "requested.json")
    row(data, "broken/python")["reason"] = "two\nlines: \x1b[1m\u2028x"
    row(data, "rare/c")["warnings"] = [{"code": "unsteady"}]
    save(tmp_path / "saved.json", data)
    callcost("check", "--init", "--from", "saved.json")
    written = (tmp_path / "callcost.yml").read_text()
    rules = yaml.safe_load(written)["expect"]
    assert set(rules) == {"pid/c", "tid/rust", "cwd/node", "missing/c"}
    assert written.count("no rules: ") == 2
    callcost("check", "--from", "saved.json")


def test_init_writes_nothing_without_a_count_or_through_a_link(tmp_path):
    callcost("check", "--init", "--from", VERSION_1 / "ffi.json", status=3)
    assert list(tmp_path.iterdir()) == []
    (tmp_path / "callcost.yml").symlink_to("elsewhere")
    callcost("check", "--init", status=2)
    assert not (tmp_path / "elsewhere").exists()


def test_a_check_names_an_error_once_and_nothing_that_it_did_not_need():
    rules = "--expect", "syscalls == 0", "--expect", "total == 0"
    text = callcost("eval", "c", "absent + 1", "--no-time", *rules, status=3).stdout
    assert text.count("| absent + 1") == 1
    pathlib.Path("callcost.yml").write_text("expect:\n  pid/c: syscalls == 1\n")
    assert "unknown" not in callcost("check").stdout
