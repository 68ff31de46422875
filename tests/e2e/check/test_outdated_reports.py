"""check --from, after the file's probes have changed."""

import pytest
import samples
import yaml
from harness import PYTHON, callcost, report
from saved import load, save

OLD = {"log/c": {"call": "a()"}, "log/ruby": {"call": "b", "env": {"TZ": "UTC"}}}
TAGGED = "log/ruby@1", "log/ruby@2"


@pytest.fixture
def saved(tmp_path):
    more = {"env": {"TZ": "UTC"}, "ratio": samples.ratio("log/c", 2)}
    results = [samples.row("log/c", "a()", 5)]
    results += [samples.row(id, "b", 10, **more) for id in TAGGED]
    results += [samples.row("other/c", "c()", 5)]
    return save(tmp_path / "old.json", samples.made_up(results))


def unknown(saved, probes, expect, *options, status=3):
    """Why each finding is unknown, by id."""
    text = yaml.safe_dump({"probes": {**OLD, **probes}, "expect": expect})
    check = report("check", "-", "--from", saved, *options, input=text, status=status)[
        "check"
    ]
    found = [f for f in check["findings"] if f["outcome"] == "unknown"]
    assert check["totals"]["unknown"] == len(found)
    assert [f for f in found if (f["observed"], f["value"]) != (None, None)] == []
    return {f["id"]: f["detail"] for f in found}


@pytest.mark.parametrize("pattern", ["log", "log/go", "*"])
def test_a_new_probe_is_unknown(saved, pattern):
    found = unknown(saved, {"log/go": {"call": "f()"}}, {pattern: "syscalls == 0"})
    assert found == {
        "log/go": "skipped: the saved report lacks this probe; measure again"
    }


@pytest.mark.parametrize(
    "probe, part",
    [
        ({"call": "Process.pid", "env": {"TZ": "UTC"}}, "call"),
        ({"call": "b", "env": {"TZ": "Asia/Tokyo"}}, "env"),
        ({"call": "b"}, "env"),
    ],
)
def test_a_changed_probe_is_unknown_under_every_tag(saved, probe, part):
    assert unknown(saved, {"log/ruby": probe}, {"log": "syscalls == 0"}) == {
        id: f"the saved report has {id} with another {part}; measure again"
        for id in TAGGED
    }


def test_a_changed_reference_voids_ratios_alone(saved):
    changed = {"log/c": {"call": "z()"}}
    found = unknown(saved, changed, {"log/ruby": "ratio < 3"})
    assert tuple(found) == TAGGED and "log/c with another call" in found[TAGGED[0]]
    assert unknown(saved, changed, {"log/ruby": "syscalls == 0"}, status=0) == {}


def test_what_no_rule_selects_may_change(saved):
    probes = {"new/c": {"call": "f()"}, "other/c": {"call": "z()"}}
    assert unknown(saved, probes, {"log": "syscalls == 0"}, status=0) == {}


def test_a_report_that_is_written_again_keeps_its_figures(saved):
    before = report("report", saved)["results"]
    probes = {"log/c": {"call": "z()"}, "log/go": {"call": "f()"}}
    for _ in range(2):
        found = unknown(saved, probes, {"log": "syscalls == 0"}, "-o", saved)
        assert list(found) == ["log/c", "log/go"]
    after = load(saved)["results"]
    assert after.pop(3)["id"] == "log/go" and after == before
    assert callcost("report", saved).stderr == ""


def test_a_file_passes_on_its_own_report(tmp_path):
    probe = {"call": "int é = 1;\n\t(void)é;\n", "env": {"TZ": "UTC", "PRIVATE": "x"}}
    text = yaml.safe_dump({"probes": {"a/c": probe}, "expect": {"a": "syscalls == 0"}})
    callcost("check", "-", "-o", tmp_path / "own.json", input=text)
    callcost("check", "-", "--from", tmp_path / "own.json", input=text)


def test_another_setup_or_before_is_unknown(tmp_path):
    probe = {"setup": "n = 1", "before": "m = n", "call": "m"}

    def check(*options, status=0, **changes):
        probes = {"a/python": {**probe, **changes}}
        text = yaml.safe_dump({"probes": probes, "expect": {"a": "syscalls == 0"}})
        return callcost("check", "-", *options, input=text, status=status).stdout

    saved = tmp_path / "own.json"
    check("-o", saved, *PYTHON)
    check("--from", saved)
    assert "another setup" in check("--from", saved, status=3, setup="n = 2")
    assert "another `before`" in check("--from", saved, status=3, before="m = 2")


@pytest.mark.parametrize(
    "probe, changed",
    [
        ({"env": {"MODE": "sesame"}}, {"env": {"MODE": "simsim"}}),
        (
            {"run": ["true", "--token", "sesame"]},
            {"run": ["true", "--token", "simsim"]},
        ),
    ],
)
def test_another_private_value_is_unknown(tmp_path, probe, changed):
    def check(probe, *options, status=0, cache="mine"):
        probes = {"a/command": {"run": ["true"], **probe}}
        text = yaml.safe_dump({"probes": probes, "expect": {"a": "total > 0"}})
        env = {"XDG_CACHE_HOME": str(tmp_path / cache)}
        done = callcost("check", "-", *options, input=text, status=status, env=env)
        return done.stdout

    saved, others = tmp_path / "own.json", tmp_path / "others.json"
    check(probe, "-o", saved)
    check(probe, "--from", saved)
    assert "other private values" in check(changed, "--from", saved, status=3)

    # Without the key, even the right guess gives another digest.
    check(probe, "--from", saved, status=3, cache="theirs")
    check(probe, "-o", others, cache="theirs")
    older = load(saved)
    digest = older["results"][0].pop("private_digest")
    assert digest != load(others)["results"][0]["private_digest"]
    assert "sesame" not in saved.read_text()
    shown = check(probe, "--from", save(saved, older), status=3)
    assert "no record of its private values" in shown


def test_the_value_of_a_secret_is_no_part_of_the_file(tmp_path):
    probe = {"run": ["true", "--token", "{{K}}"], "secrets": ["K"], "env": {"A": "b"}}
    text = yaml.safe_dump(
        {"probes": {"a/command": probe}, "expect": {"a": "total > 0"}}
    )
    callcost("check", "-", "-o", tmp_path / "own.json", input=text, env={"K": "sesame"})
    callcost("check", "-", "--from", tmp_path / "own.json", input=text)


def test_a_setup_that_an_older_report_did_not_record_is_unknown(saved):
    probes = {"log/c": {"call": "a()", "setup": "int b;"}}
    assert unknown(saved, probes, {"log": "syscalls == 0"}) == {
        "log/c": "the saved report has log/c with no record of its setup; measure again"
    }


@pytest.mark.slow
def test_init_prints_rules_for_a_files_own_probes(tmp_path):
    text = "probes:\n  mine/c: {call: getppid() + n, param: {n: [1, 2]}}\n"
    (tmp_path / "mine.yml").write_text(text)
    rules = callcost("check", "--init", "-f", "mine.yml", cwd=tmp_path).stdout
    expect = yaml.safe_load(rules)["expect"]
    assert len(expect) == 2 and all(id.startswith("mine/c") for id in expect)
    assert all("total.getppid == 1" in each for each in expect.values())
    assert [path.read_text() for path in tmp_path.iterdir()] == [text]
    callcost("check", "-", "-o", tmp_path / "own.json", input=text + rules)
    callcost("check", "-", "--from", tmp_path / "own.json", input=text + rules)
