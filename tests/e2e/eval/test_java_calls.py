"""Java's calls as people write them: setups, `before`, parameters and allocations."""

import json
import os

import pytest
from harness import FIXTURES, rows

SLOW = pytest.mark.slow
NEWEST = "CALLCOST_TEST_NEWEST_JAVA"
THRICE = ("--no-count", "--rounds", 1, "--calls", 3)


def measure(java, folder, file, *options, status=0):
    runtime = ["--runtime", f"java={os.environ[java] if java == NEWEST else java}"]
    found = rows("run", "-f", file, *runtime, *options, cwd=folder, status=status)
    return {id.replace("/java", ""): row for id, row in found.items()}


def run(java, folder, probes, *options, status=0):
    """The rows of the probes, by their topics."""
    config = {"probes": {f"{name}/java": probe for name, probe in probes.items()}}
    (folder / "callcost.yml").write_text(json.dumps(config))
    return measure(java, folder, "callcost.yml", *options, status=status)


@SLOW
def test_twenty_examples_run(tmp_path):
    found = measure("java", tmp_path, FIXTURES / "snippets" / "java.yml", *THRICE)
    assert [row["status"] for row in found.values()] == ["ok"] * 20


MIXED = """\
static void check(boolean holds) { if (!holds) throw new AssertionError(); }
var order = new StringBuilder("a"); // not the end; {
if (n > 3) order.append('}'); else order.append("b");
int length = order.length(), count;
record Pair(int a, int b) {}
var pairs = List.of(new Pair(n, 2));
class Box { int get() { return length; } }
do { order.append("import x;"); } while (false);
var total = 0L"""
SOUND = {
    "mixed": {
        "param": "n=3",
        "setup": MIXED,
        "call": "total += ++count; check(new Box().get() == 2 && pairs.get(0).a() == 3"
        ' && order.toString().equals("abimport x;"));',
    },
    # What has no name as a type, or as a field, stays a local variable.
    "nameless": {
        "setup": "int a = 1; a++; var o = new Object() { int k = a; }; o.k++;\n"
        'if (!((Object) "s" instanceof String s)) throw new Error();',
        "call": 'if (o.k != 3 || !s.equals("s")) throw new Error();',
    },
    "fresh": {
        "param": "n=2",
        "before": "var list = new ArrayList<>(List.of(n)); int i = 0, j;",
        "call": "if (list.remove(i++) != 2) throw new Error();",
    },
    "value": {"before": "var it = List.of(1).iterator()", "call": "it.next()"},
    "returns": {
        "before": "Supplier<Integer> one = () -> { return 1; }; // a comment",
        "call": "if (one.get() == 1) return 2.5; throw new Error();",
    },
    "leaves": {"before": "int a = 1", "call": "if (a == 1) return; throw new Error();"},
}
THROWN = {
    "before": (
        {"before": "int a = 1;\nthrow new Error();"},
        "before:2: java.lang.Error",
    ),
    "call": ({"before": "int a = 0;", "call": "1 / a"}, "call:1: java.lang.Arith"),
    "later": ({"call": "int a = 0;\na /= a;"}, "call:2: java.lang.Arith"),
    "setup": ({"setup": "int a = 0;\n\na /= a;"}, "setup:3: java.lang.Arith"),
}
REFUSED = {
    "symbol": ({"before": "int a;\nnosuch();"}, "before:2: error: cannot find symbol"),
    "call": ({"call": "1 + x"}, "call:1: error: cannot find symbol\n1 + x\n    ^"),
    "return": ({"before": "int a;\nreturn null;"}, "before:2: error: `before` can't"),
    "var": ({"setup": "int a; a = 1;\nvar b = nosuch;"}, "setup:2: error: cannot find"),
    "brace": ({"before": "int a;\nif (true) {"}, "before:2: error: '{' is never"),
    "open": ({"setup": "int a;\nvoid f() {\n"}, "setup:2: error: '{' is never closed"),
}


def assert_reasons(java, folder, sound, faulty):
    probes = {name: {"call": "0", **probe} for name, (probe, _) in faulty.items()}
    found = run(java, folder, sound | probes, *THRICE, status=3)
    for name, (_, start) in faulty.items():
        reason = found.pop(name)["reason"]
        assert reason.startswith(start) and "callcost" not in reason
    assert [row["reason"] for row in found.values()] == [None] * len(sound)


@pytest.mark.parametrize("java", ["java", pytest.param(NEWEST, marks=SLOW)])
def test_setups_before_and_parameters_work_and_exceptions_name_their_line(
    java, tmp_path
):
    assert_reasons(java, tmp_path, SOUND, THROWN)


@SLOW
def test_compile_errors_name_their_line(tmp_path):
    for name, case in REFUSED.items():
        assert_reasons("java", tmp_path, {}, {name: case})


@SLOW
@pytest.mark.parametrize("java", ["java", NEWEST])
def test_allocated_bytes_are_of_known_sizes_and_leave_before_out(java, tmp_path):
    probes = {
        "value": {"setup": "long k = 1000;", "call": "k++"},
        "returned": {
            "setup": "long k = 1000;",
            "before": "var x = new byte[1000];",
            "call": "return k++ + x.length;",
        },
        "array": {"before": "var x = new byte[1000];", "call": "x.clone()"},
    }
    expected = {"value": (0, 0), "returned": (0, 0), "array": (None, 1016)}
    names = ["array"] if java == NEWEST else list(probes)  # each takes seconds
    found = run(java, tmp_path, probes, *names, "--detail", *THRICE)
    for name in names:
        detail = found[name]["detail"]
        assert (detail["allocations"], detail["allocated_bytes"]) == expected[name]
    assert "not objects" in found["array"]["unknown"]["allocations"]
