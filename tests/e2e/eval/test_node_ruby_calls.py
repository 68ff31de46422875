"""Node and Ruby: before, parameters, errors, allocations, and calls as people write them."""

import json
import os

import pytest
from counting import own
from harness import FIXTURES, ONCE, rows, warning_codes
from oracle import strace_rates

SLOW = pytest.mark.slow


def versions(*marks):
    """Each language as it is installed, with these marks, and its newest release."""
    cases = [pytest.param(language, None, marks=marks) for language in ("node", "ruby")]
    cases += [
        pytest.param(language, f"CALLCOST_TEST_NEWEST_{language.upper()}", marks=SLOW)
        for language in ("node", "ruby")
    ]
    return pytest.mark.parametrize("language, variable", cases)


def toolchain(language, variable):
    return ["--runtime", f"{language}={os.environ[variable]}"] if variable else []


def write(folder, language, probes):
    named = {f"{name}/{language}": probe for name, probe in probes.items()}
    (folder / "callcost.yml").write_text(json.dumps({"probes": named}))
    return "-f", "callcost.yml"


def run(folder, language, variable, probes, *options, **keywords):
    """The rows, by their ids without the language."""
    arguments = *write(folder, language, probes), *toolchain(language, variable)
    found = rows("run", *arguments, *options, cwd=folder, **keywords)
    return {name.replace(f"/{language}", ""): row for name, row in found.items()}


# Makes a file, whose name only `before` has; and removes it.
FRESH = {
    "node": (
        "const name = 'fresh'\nfs.closeSync(fs.openSync(name, 'w'))",
        "fs.unlinkSync(name)",
    ),
    "ruby": ("name = 'fresh'\nFile.open(name, 'w').close", "File.unlink(name)"),
}


@pytest.mark.slow
@versions()
def test_before_gives_each_call_fresh_state_and_is_not_counted(
    tmp_path, language, variable
):
    before, call = FRESH[language]
    probes = {"fresh": {"before": before, "call": call}}
    row = run(tmp_path, language, variable, probes, "--no-time")["fresh"]
    probes = {"all": {"call": f"{before};{call}"}, "part": {"call": before}}
    arguments = "run", *write(tmp_path, language, probes)
    arguments += tuple(toolchain(language, variable))
    both, alone = strace_rates(arguments, 100, cwd=tmp_path)[0].values()
    added = {name: round(rate - alone.get(name, 0)) for name, rate in both.items()}
    assert own(row) == {name: n for name, n in added.items() if n} == {"unlink": 1}
    outermost = [site["stack"][-1] for site in row["sites"] if site["whose"] == "own"]
    assert {(frame["file"], frame["line"]) for frame in outermost} == {("call", 1)}


# Each moves the clock that the worker reads, by an hour in `before` and 7 ns in the call.
CLOCKS = {
    "node": (
        "let now = 0n; process.hrtime.bigint = () => now",
        "now += 3600_000_000_000n",
        ["now += 7n", "await null; return now += 7n"],
    ),
    "ruby": (
        "$now = 0; def Process.clock_gettime(*) = $now",
        "$now += 3600_000_000_000",
        ["$now += 7", "return $now += 7"],
    ),
}


@pytest.mark.parametrize("language", CLOCKS)
def test_before_is_not_timed(language):
    setup, before, calls = CLOCKS[language]
    options = "--setup", setup, "--before", before, *ONCE, "--rounds", 3
    _, *found = rows("eval", language, *calls, *options).values()
    # A round has less if the runner puts some of it down to another task.
    assert max(row["time"]["max_ns"] for row in found) == 7


SWEEPS = {
    "node": (
        "const twice = 2 * n",
        "let i = twice + n",
        "while (i--) process.getuid()",
    ),
    "ruby": ("twice = 2 * n", "i = twice + n", "i.times { Process.uid }"),
}


@pytest.mark.parametrize("language", [pytest.param("node", marks=SLOW), "ruby"])
def test_setup_before_and_call_see_a_parameter(tmp_path, language):
    probe = dict(zip(("setup", "before", "call"), SWEEPS[language]), param="n=0,2")
    found = run(tmp_path, language, None, {"uid": probe}, "--no-time")
    assert [(row["param"], own(row)) for row in found.values()] == [
        ({"n": 0}, {}),
        ({"n": 2}, {"getuid": 6}),
    ]


@SLOW
def test_nodes_before_may_await_and_is_named_when_it_leaves_work(tmp_path):
    probes = {
        "awaits": {"before": "await fs.promises.stat('/')", "call": "process.getuid()"},
        "leaves": {"before": "setImmediate(() => {})", "call": "await null"},
    }
    found = run(tmp_path, "node", None, probes, "--no-time")
    assert own(found["awaits"]) == {"getuid": 1}
    assert not {"unawaited", "before-pending"} & set(warning_codes(found["awaits"]))
    assert "before-pending" in warning_codes(found["leaves"])


DEEP = "function down(n) { if (!n) throw new Error('deep'); down(n - 1); }"
# The text with the fault, and how the reason starts.
FAULTS = {
    "node": [
        ("call", "1;\nf(1,,2);\n3", "call:2: SyntaxError: Unexpected token ','"),
        ("before", "1;\nif (1) {", "before:2: SyntaxError: Unexpected end of input"),
        ("setup", "1;\nconst a = [1,", "setup:2: SyntaxError: Unexpected end of input"),
        ("call", "1;\nnosuch", "call:2: ReferenceError"),
        ("call", "nosuch()", "call:1: ReferenceError"),
        ("before", "1;\nnull.x", "before:2: TypeError"),
        ("before", "1;\nawait events.once(null, 'x')", "before:2: TypeError"),
        ("setup", "1;\nnull.x", "setup:2: TypeError"),
        ("call", "1;\nrequire('./deep.cjs')(30)", "call:2: Error: deep"),
        (
            "setup",
            "1;\nimport x from 'nosuch'",
            "setup:2: Error [ERR_MODULE_NOT_FOUND]",
        ),
        ("call", "1;\nimport { no } from 'fs'", "call:2: SyntaxError: the module 'fs'"),
        ("before", "throw { code: 7 }", "before: { code: 7 }"),
        ("before", "break", "`before` left the loop"),
        ("setup", "return", "the setup returns"),
    ],
    "ruby": [
        ("call", "1\nf(1,,2)\n3", "call:2: syntax error"),
        # Together, these two would be sound.
        ("call", "1\nif true", "call:2: syntax error"),
        ("call", "1\nend\n3", "call:2: syntax error"),
        ("call", "1\n'open", "call:2: "),
        ("before", "1\n[1].each do", "before:2: syntax error"),
        ("setup", "1\ndef f", "setup:2: syntax error"),
        ("call", "1\nnosuch", "call:2: NameError"),
        ("before", "1\nraise 'x'", "before:2: RuntimeError: x"),
        ("setup", "1\n1 / 0", "setup:2: ZeroDivisionError"),
        ("before", "break", "RuntimeError: `before` left the loop"),
        ("setup", "__END__", "RuntimeError: the setup ends the file"),
    ],
}


@pytest.mark.slow
@versions(SLOW)
def test_an_error_is_at_the_users_own_line(tmp_path, language, variable):
    (tmp_path / "deep.cjs").write_text(f"module.exports = {DEEP}")
    faults = FAULTS[language]
    probes = {
        f"f{i}": {"call": "1", key: text} for i, (key, text, _) in enumerate(faults)
    }
    # Ruby would take this for a regular expression, if it didn't know the variable.
    probes["sound"] = {"before": "n = 4", "call": "n /2"}
    found = run(tmp_path, language, variable, probes, *ONCE, status=3)
    assert found["sound"]["reason"] is None
    for i, (_, _, start) in enumerate(faults):
        reason = found[f"f{i}"]["reason"]
        assert reason.startswith(start)
        assert "callcost_" not in reason and "generated" not in reason


ARRAY = {"node": "const a = new Array(1000).fill(1)", "ruby": "a = Array.new(1000, 1)"}
# The call; its objects; and its bytes, without and with all the headers that it may have.
SIZES = {
    "node": {
        "none": ("n++ & 1", 0, 0, 0),
        "array": ("kept = new Array(100)", None, 800, 864),
        "buffer": ("Buffer.alloc(1 << 16)", None, 1 << 16, (1 << 16) + 512),
        "before": ("kept = a.slice()", None, 8000, 8064),
    },
    "ruby": {
        "none": ("n += 1", 0, 0, 0),
        "objects": ("[Object.new, Object.new]", 3, 3 * 32, 3 * 40),
        "array": ("Array.new(100)", 1, 800, 864),
        "string": ("text * 10_000", 1, 10_000, 10_100),
        "before": ("a.fill(2)", 0, 0, 0),
        "freed": ("b.fill(0, 0, 1000); b.replace(none)", 1, 8000, 8200),
    },
}
SETUPS = {"node": "let n = 0, kept", "ruby": "n = 0; text = 'x'; b, none = [], []"}
OF_HEAP = *ONCE, "--expect", "allocated_bytes >= 0"


@versions(SLOW)
def test_allocations_have_their_known_sizes(tmp_path, language, variable):
    sizes = SIZES[language]
    probes = {
        name: {"setup": SETUPS[language], "call": sizes[name][0]} for name in sizes
    }
    probes["before"]["before"] = ARRAY[language]
    found = run(tmp_path, language, variable, probes, *OF_HEAP)
    for name, (_, objects, least, most) in sizes.items():
        row = found[name]
        assert row["detail"]["allocations"] == objects, name
        assert least <= row["detail"]["allocated_bytes"] <= most, name
        if objects is None:
            assert row["unknown"]["allocations"] == "V8 counts bytes, not objects"


@SLOW
def test_rubys_bytes_have_none_of_mallocs_spare_ones(tmp_path):
    call = "'x' * 100"
    probes = {
        "plain": {"call": call},
        "before": {"call": call, "before": "y = 'y' * 5000"},
        "leaves": {"call": f"next {call}"},
        "rare": {"setup": "n = 0", "call": "'x' * ((n += 1) % 64 == 0 ? 6500 : 100)"},
    }
    found = run(tmp_path, "ruby", None, probes, *OF_HEAP)
    sizes = [found[name]["detail"]["allocated_bytes"] for name in probes]
    assert sizes[:3] == [2 * 40 + 104] * 3
    assert sizes[3] == pytest.approx(sizes[0] + 6400 / 64, abs=5)


@SLOW
def test_bytes_that_ruby_forgets_are_unknown(tmp_path):
    probes = {
        "collects": {"call": "GC.start(full_mark: false); Object.new"},
        "clears": {"setup": "text = 'x'", "call": "(text * 10_000).clear"},
    }
    found = run(tmp_path, "ruby", None, probes, *OF_HEAP, status=None)
    expected = {
        "collects": (1, "collector"),
        "clears": (1, "frees"),
    }
    for name, (objects, why) in expected.items():
        detail = found[name]["detail"]
        assert (detail["allocations"], detail["allocated_bytes"]) == (objects, None)
        assert why in found[name]["unknown"]["allocated_bytes"]


@versions(SLOW)
def test_calls_as_the_documentation_writes_them(tmp_path, language, variable):
    (tmp_path / "data.json").write_text("{}")
    arguments = "-f", FIXTURES / "snippets" / f"{language}.yml"
    options = *toolchain(language, variable), *ONCE
    found = rows("run", *arguments, *options, cwd=tmp_path)
    assert [row["status"] for row in found.values()] == ["ok"] * 20
    warned = [name for name in found if "constant" in warning_codes(found[name])]
    assert warned == ["constant/ruby"] * (language == "ruby")


@pytest.mark.parametrize(
    "language, call, absent",
    [
        ("node", "'await return'; 1", "async function"),
        ("node", "const f = async () => { await (1); return 1; }", "callcost_call("),
        ("ruby", "[1].each { next }; 'return'", "callcost_call ="),
    ],
)
def test_only_a_calls_own_keywords_change_its_loop(language, call, absent):
    found = rows("eval", language, call, *ONCE, "--explain")
    loop = found[f"eval/{language}/1"]["explain"]["loop"]
    assert call in loop and absent not in loop


def test_rubys_time_needs_no_require():
    assert rows("eval", "ruby", "Time.now.utc.iso8601", *ONCE)["eval/ruby/1"]["time"]
