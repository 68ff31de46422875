"""Python's calls as people write them: examples, `before`, parameters and allocations."""

import json
import os

import pytest
from harness import FIXTURES, ONCE, rows, warning_codes

NEWEST = pytest.param("CALLCOST_TEST_NEWEST_PYTHON", marks=pytest.mark.slow)
PYTHONS = pytest.mark.parametrize("python", ["/usr/bin/python3", NEWEST])


def run(python, folder, probes, *options, status=0):
    """The rows of the probes, by their topics."""
    config = {"probes": {f"{name}/python": probe for name, probe in probes.items()}}
    (folder / "callcost.yml").write_text(json.dumps(config))
    runtime = ["--runtime", f"python={os.environ.get(python, python)}"]
    command = ["run", "-f", "callcost.yml", *runtime, *options]
    found = rows(*command, cwd=folder, status=status)
    return {id.replace("/python", ""): row for id, row in found.items()}


@PYTHONS
def test_twenty_examples_run(python, tmp_path):
    runtime = ["--runtime", f"python={os.environ.get(python, python)}"]
    command = ["run", "-f", FIXTURES / "snippets" / "python.yml", *runtime]
    timing = ["--no-count", "--rounds", 1, "--calls", 3]
    found = rows(*command, *timing, cwd=tmp_path, status=None)
    assert [row["reason"] for row in found.values()] == [None] * 20


SOUND = {
    "fresh": {"before": "x = [1]", "call": "assert x.pop() == 1"},
    "returns": {"before": "x = [1]", "call": "if x.pop(): return\nassert False"},
    "read_by_setup": {
        "setup": "def f(): return q.pop()\nclass C:\n  def g(self): return r.pop()",
        "before": "q = [1]",
        "call": "r = [2]; assert f() + C().g() == 3",
    },
    "builtin": {"setup": "def f(): return sum([1])", "call": "sum = f(); f()"},
    "setups": {"setup": "k = 0", "before": "k += 1", "call": "k -= 1; assert k == 0"},
    "awaits": {"before": "x = await asyncio.sleep(0, [1])", "call": "x.pop()"},
    "awaited": {"before": "x = asyncio.sleep(0)", "call": "await x"},
    "string": {"before": 'x = """a\n b"""', "call": 'assert x == "a\\n b"'},
    "sizes": {
        "param": "n=3",
        "setup": "a = [0] * n",
        "before": "b = a * n",
        "call": "assert len(b) == n * n == 9",
    },
    "global": {"before": "x = 1", "call": "global x; x += 1; assert x == 2"},
    "walrus": {"call": "y := 1"},
    "indented": {"call": "  y = 1\n  assert y"},
    "ending": {"call": "len('é'); # done"},
    "named_alike": {"setup": "queue = queue.Queue()", "call": "queue.qsize()"},
    "module": {"call": "xml.dom.minidom.parseString('<a/>')"},
    "shadowed": {"setup": "code = 'a'", "call": "code.upper(); assert code == 'a'"},
    "unimported": {
        "before": "token = 'a'",
        "call": "token.upper(); assert 'token' not in globals()",
    },
    "module_only": {"setup": "if __name__ == '__main__':\n  x = 1 / 0", "call": "0"},
    "spawned": {
        "setup": "def f(): return 7\nif __name__ == '__main__':\n"
        "  pool = multiprocessing.get_context('spawn').Pool(1)",
        "call": "assert pool.apply(f) == 7",
    },
    "prompts": {
        "setup": ">>> def f():\n...     return '''\n... >>> a'''",
        "call": ">>> assert f().endswith('\\n>>> a')",
    },
}
FAULTY = {
    "thrown": ({"before": "x = 1\n1 / 0"}, "before:2: ZeroDivisionError"),
    "syntax": ({"before": "x = 1\nx = = 2"}, "before:2: SyntaxError"),
    "return": ({"before": "x = 1\nreturn"}, "before:2: SyntaxError"),
    "continue": ({"before": "continue"}, "before:1: SyntaxError"),
    "call": ({"before": "x = []", "call": "1\nx.pop()"}, "call:2: IndexError"),
    "helper": (
        {"setup": "def f():\n  1 / 0", "before": "f()"},
        "setup:2: ZeroDivision",
    ),
    "setup": ({"setup": "\n\n{}[0]"}, "setup:3: KeyError"),
    "unknown": ({"call": "nosuch.f()"}, "call:1: NameError"),
}


@PYTHONS
def test_before_and_parameters_are_seen_and_errors_name_their_line(python, tmp_path):
    faulty = {name: {"call": "0", **probe} for name, (probe, _) in FAULTY.items()}
    timing = ["--no-count", "--rounds", 1, "--calls", 3]
    found = run(python, tmp_path, SOUND | faulty, *timing, status=3)
    for name, (_, reason) in FAULTY.items():
        assert found.pop(name)["reason"].startswith(reason)
    assert [row["reason"] for row in found.values()] == [None] * len(SOUND)
    assert found["sizes/n=3"]["param"] == {"n": 3}


def test_work_that_before_leaves_in_the_event_loop_is_warned_of(tmp_path):
    call = "await asyncio.sleep(0)"
    probes = {
        "left": {"before": "asyncio.create_task(asyncio.sleep(0))", "call": call},
        "done": {"before": "await asyncio.create_task(asyncio.sleep(0))", "call": call},
    }
    found = run("/usr/bin/python3", tmp_path, probes, *ONCE)
    assert "before-pending" in warning_codes(found["left"])
    assert "before-pending" not in warning_codes(found["done"])


@pytest.mark.slow
@pytest.mark.parametrize("python", ["CALLCOST_TEST_NEWEST_PYTHON"])
def test_a_hash_sign_in_a_nested_string_is_no_comment(python, tmp_path):
    calls = [
        'f"{d["#"]}"',
        """assert f"{d["#"]}" == '1'  # it's 1""",
        'f"{d["#"]}" # x',
    ]
    setup = "d = {'#': 1}"
    probes = {f"p{i}": {"setup": setup, "call": call} for i, call in enumerate(calls)}
    found = run(python, tmp_path, probes, *ONCE)
    assert [row["call"] for row in found.values()] == calls


@pytest.mark.slow
@pytest.mark.parametrize("python", ["/usr/bin/python3", "CALLCOST_TEST_NEWEST_PYTHON"])
def test_allocations_are_of_known_sizes_and_leave_before_out(python, tmp_path):
    big = "x = bytes(100_000)"
    probes = {
        "none": {"before": big, "call": "x[0]"},
        "one": {"setup": big, "call": "x[:50]"},
        "two": {"before": big, "call": "x[:1000]; x[:3000]"},
    }
    found = run(python, tmp_path, probes, "--detail", *ONCE)
    header = 33  # sys.getsizeof(b"")
    assert {
        name: (row["detail"]["allocations"], row["detail"]["allocated_bytes"])
        for name, row in found.items()
    } == {"none": (0, 0), "one": (1, 50 + header), "two": (2, 4000 + 2 * header)}
