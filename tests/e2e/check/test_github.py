"""Job summaries, annotations, the composite action and the examples for CI."""

import json
import os
import re
import shutil
import subprocess

import junitparser
import pytest
import samples
from ci_jobs import BASE_WORKFLOW, run_action
from harness import ROOT, callcost


RULES = """\
probes:
  log/c:
    call: {call}
expect:
  log/c: syscalls == 0
"""


def test_an_added_system_call_is_named_everywhere(tmp_path):
    app = tmp_path / "app, one"
    app.mkdir()
    inputs = {"working-directory": app.name, "label": "$(touch ran)"}
    (app / "callcost.yml").write_text(RULES.format(call='getenv("HOME")'))
    green = run_action(tmp_path, **inputs)
    assert (green.returncode, green.stderr) == (0, "")
    shutil.copy(app / "callcost-results" / "report.json", app / "green.json")

    (app / "callcost.yml").write_text(RULES.format(call="getppid()"))
    red = run_action(tmp_path, **inputs)
    assert red.returncode == 1 and "::error" not in red.stdout
    assert red.stderr == (
        "::error file=app%2C one/callcost.yml,line=5,title=callcost%3A log/c::"
        "log/c: syscalls == 0 failed: observed 1 (1 getppid)%0Agetppid at call:1\n"
    )
    _, first, second = (tmp_path / "summary").read_text().split("\n## callcost check")
    assert "1 rule passed" in first and "getppid" not in first
    assert "FAILED" in second and "1 getppid" in second
    (suite,) = junitparser.JUnitXml.fromfile(str(app / "callcost-results/junit.xml"))
    ((failure,),) = (case.result for case in suite)
    assert isinstance(failure, junitparser.Failure) and "1 getppid" in failure.message
    assert (tmp_path / "outputs").read_text().endswith("callcost-results\nstatus=1\n")
    assert not (app / "ran").exists()

    args = "compare\ngreen.json\ncallcost-results/report.json\n"
    compared = run_action(tmp_path, args=args, **{"working-directory": app.name})
    assert compared.returncode == 1
    assert re.match("::error title=callcost%3A log/c::.*getppid: 0", compared.stderr)
    assert "syscalls.getppid" in (app / "callcost-results/junit.xml").read_text()


@pytest.mark.parametrize(
    "args, files",
    [
        ("compare 0.json 0.json", "comparison.json index.html junit.xml"),
        ("report 0.json 0.json", "index.html junit.xml merge.json"),
        ("check --from 0.json", "index.html junit.xml report.json"),
        ("check --from=0.json", "index.html junit.xml report.json"),
        ("pid/c --no-time", "index.html junit.xml report.json"),
        ("env", "env.json index.html"),
        ("list pid/c", "index.html list.json"),
        ("vdso", "index.html vdso.json"),
        ("--version", ""),
    ],
)
def test_the_action_runs_any_command_with_a_label(tmp_path, args, files):
    samples.save(tmp_path, samples.default())
    (tmp_path / "callcost.yml").write_text(samples.RULES)
    done = run_action(tmp_path, args=args, label="nightly")
    assert done.returncode == 0, done.stderr
    assert sorted(os.listdir(tmp_path / "callcost-results")) == files.split()


def test_the_actions_options_are_no_calls(tmp_path):
    run_action(tmp_path, args="eval c --no-time -- -getpid()", label="nightly")
    saved = json.loads((tmp_path / "callcost-results/report.json").read_text())
    calls = [row["call"] for row in saved["results"] if row["id"].startswith("eval")]
    assert (saved["label"], calls) == ("nightly", ["-getpid()"])


def test_a_failed_step_leaves_its_input_and_no_earlier_results(tmp_path):
    run_action(tmp_path, args="pid/c --no-time")
    for args, left in [
        ("check none.yml --from callcost-results/report.json", ["report.json"]),
        ("check none.yml", []),
    ]:
        assert run_action(tmp_path, args=args).returncode == 2
        assert os.listdir(tmp_path / "callcost-results") == left


def test_rules_from_standard_input_are_annotated_on_no_file():
    rules = "expect: {pid/c: syscalls == 0}"
    done = callcost("check", "-", input=rules, env={"GITHUB_ACTIONS": "true"}, status=1)
    assert done.stderr.startswith("::error title=callcost%3A pid/c::")


@pytest.mark.parametrize(
    "rules, line",
    [
        ("expect:\n\n  pid/c: syscalls === 0\n", 3),
        ("expect:\n  nothing/c: syscalls == 0\n", 2),
        ("probes: {}\nexpect: ]\n", 2),
    ],
)
def test_rules_that_cannot_be_read_are_annotated_on_their_line(tmp_path, rules, line):
    (tmp_path / "a:1: b.yml").write_text(rules)
    env = {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": str(tmp_path)}
    done = callcost("check", tmp_path / "a:1: b.yml", env=env, status=2)
    message, annotation = done.stderr.splitlines()
    cause = message.split(f"b.yml:{line}: ")[1]
    place = f"file=a%3A1%3A b.yml,line={line}"
    assert annotation == f"::error {place},title=callcost::{cause}"


@pytest.mark.parametrize("count, more", [(10, None), (11, 2), (40, 31)])
def test_the_last_annotation_that_github_shows_counts_the_rest(tmp_path, count, more):
    ids = [f"a/c/{n}" for n in range(count)]
    broken = [samples.row(id, "f()", 9, {"read": 1}) for id in ids]
    (tmp_path / "callcost.yml").write_text("expect: {a: syscalls == 0}")
    (saved,) = samples.save(tmp_path, samples.made_up(broken))
    env = {"GITHUB_ACTIONS": "true"}
    done = callcost("check", "--from", saved, cwd=tmp_path, env=env, status=1)
    *first, last = done.stderr.splitlines()
    assert [line.split("::")[2].split(":")[0] for line in first] == ids[:9]
    ending = f"{more} more errors " if more else "a/c/9: "
    assert last.startswith("::error ") and last.split("::")[2].startswith(ending)


def test_any_other_error_is_annotated_on_the_job():
    done = callcost("--expect", "a:1: b", env={"GITHUB_ACTIONS": "true"}, status=2)
    assert done.stderr.splitlines()[1].startswith("::error title=callcost::--expect: ")


def test_the_repositorys_own_rules_pass_on_the_default_report(tmp_path):
    (saved,) = samples.save(tmp_path, samples.default())
    callcost("check", ROOT / ".github" / "callcost.yml", "--from", tmp_path / saved)


def test_a_summary_stays_within_githubs_limit(tmp_path):
    summary = tmp_path / "summary"
    earlier = "x" * (2**20 - 1000) + "\n"
    summary.write_text(earlier)
    env = {"GITHUB_STEP_SUMMARY": str(summary)}
    samples.show(tmp_path, samples.full(), env=env)
    text = summary.read_text()
    assert text.startswith(earlier + "\n> Cut to fit") and text.endswith("|\n\n")
    assert summary.stat().st_size <= 2**20


def test_no_summary_of_a_list(tmp_path):
    callcost("list", "pid/c", env={"GITHUB_STEP_SUMMARY": str(tmp_path / "summary")})
    assert not (tmp_path / "summary").exists()


@pytest.mark.slow
def test_actionlint(tmp_path):
    """It reads the action too, through the workflows that use it."""
    shutil.copytree(ROOT / ".github", tmp_path / ".github")
    (tmp_path / ".git").mkdir()
    example = tmp_path / ".github" / "workflows" / "example.yml"

    def lint(workflow):
        example.write_text(workflow)
        program = os.environ["CALLCOST_TEST_ACTIONLINT"]
        return subprocess.run([program], cwd=tmp_path, capture_output=True, text=True)

    clean = lint(BASE_WORKFLOW)
    assert clean.returncode == 0, clean.stdout + clean.stderr
    assert "not defined in action" in lint(BASE_WORKFLOW.replace("args", "x")).stdout
