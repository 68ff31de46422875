"""--param: a row for each value, and what the rows amount to."""

import json
import xml.etree.ElementTree as ElementTree

import pytest
import samples
from harness import ONCE, PYTHON, callcost, rows

SIZES = (1, 64, 4096, 65536, 1048576)


def swept(time, count=lambda n: 1, sizes=SIZES, id="eval/c/1", call="put(n)"):
    return [
        samples.row(
            f"{id}/n={n}", call, time(n), {"write": count(n)} if count(n) else {}
        )
        | {"param": {"n": n}}
        for n in sizes
    ]


def shown(results, format="table"):
    text = json.dumps(samples.made_up(results))
    return callcost("report", "-", "--format", format, input=text).stdout


@pytest.mark.parametrize(
    "time, words",
    [
        (
            lambda n: 190 + 0.05 * n,
            "takes 190 ns and 0.050 ns for each n (within 1%)."
            " The fixed part is the smaller one from about n=3,800.",
        ),
        (lambda n: 200 + n % 3, "takes 201 ns whatever n is (within 1%). It makes"),
        (lambda n: 30 * n, "takes 30.0 ns for each n, with no fixed part that shows"),
        (
            lambda n: 190 + 0.05 * n * (1 if n < 10**6 else 3),
            "for each n up to n=65,536 (within 1%), and 157 µs at n=1,048,576.",
        ),
        (
            lambda n: max(950, n * (0.1 if n < 10**6 else 0.15)),
            "takes 950 ns up to n=4,096 (within 1%), and 157 µs at"
            " n=1,048,576. The time doubles between n=4,096 and n=65,536."
            " Between the last two values, each further n takes 0.15 ns.",
        ),
        (
            lambda n: n**1.5,
            "takes 1.0 ns at n=1 and 1.07 s at n=1,048,576; no straight line fits."
            " Between the last two values, each further n takes 1.08 µs.",
        ),
    ],
)
def test_the_time_is_split_only_where_a_line_fits(time, words):
    assert words in shown(swept(time))


def test_two_points_and_unsettled_times_give_no_line():
    two = shown(swept(lambda n: 190 + n, sizes=(1, 64)))
    assert "a line takes three values or more" in two
    results = swept(lambda n: 190 + n)
    results[2]["warnings"] = [samples.warning("unsettled", "still falling")]
    assert "had not settled" in shown(results)
    assert "for each n" not in two + shown(results)


@pytest.mark.parametrize(
    "count, words",
    [
        (lambda n: 0, "makes no system call at any of these n."),
        (lambda n: 2, "makes 2 system calls at each of these n."),
        (lambda n: 2 + 3 * n, "makes system calls: 2 and 3 for each n."),
        (lambda n: -(-n // 4096), "calls: 1 at n=1 and 256 at n=1,048,576."),
        (lambda n: 1 + (n == 64), "calls: 1 at n=1, 2 at n=64 and 1 at n=1,048,576."),
    ],
)
def test_the_growth_of_the_count(count, words):
    assert words in shown(swept(lambda n: 0, count))


def test_two_calls_are_compared_at_each_value():
    first = swept(lambda n: 500, sizes=(1, 64, 4096))
    second = swept(lambda n: 8 * n, sizes=(1, 64, 4096), id="eval/c/2", call="fill(n)")
    for row, base, ratio in zip(second, first, (0.02, 1, 65)):
        row["ratio"] = samples.ratio(base["id"], ratio)
    text = shown(first + second)
    assert (
        "put(n) is faster than fill(n) at n=4,096; fill(n) is faster than put(n) at n=1;"
        " they can't be told apart at n=64." in text
    )
    assert "interval" not in text
    for row in second:
        row["ratio"] = samples.ratio(row["ratio"]["to"], 3)
    assert "faster than fill(n) at each of these n." in shown(first + second)


def test_the_curve_has_a_point_for_each_value_and_keeps_text_as_text():
    results = swept(lambda n: 190 + n, sizes=(0, 1, 64), call="a<b && put(n)")
    picture = ElementTree.fromstring(shown(results, "svg"))
    curve, _key = picture.findall(".//{*}path[@class='curve curve0']")
    points = [step.split() for step in curve.get("d")[1:].split("L")]
    xs, ys = ([float(point[axis]) for point in points] for axis in (0, 1))
    assert len(points) == 3
    assert xs[0] < xs[1] < xs[2] and ys[0] > ys[1] > ys[2]
    assert "a<b && put(n)" in picture.itertext()
    assert 'class="curve curve0"' in shown(results, "html")


def test_benchstat_gets_the_parameter_as_a_key():
    assert "/variant=1/n=64-1 " in shown(swept(lambda n: 100), "benchstat")


@pytest.mark.slow
def test_a_row_for_each_combination_held_against_the_same_values():
    calls = ["eval", "py", "[os.getppid() for _ in range(n * k)]", "n", *PYTHON]
    params = ["--param", "n=1, 3", "--param", "k=2,5"]
    found = rows(*calls, *params, "--rounds", 1, "--calls", 10)
    row = found["eval/python/1/n=3/k=5"]
    assert len(found) == 9
    assert row["param"] == {"n": 3, "k": 5}
    assert row["syscalls"]["by_name"] == {"getppid": 15}
    assert found["eval/python/2/n=3/k=5"]["ratio"]["to"] == row["id"]


@pytest.mark.slow
@pytest.mark.parametrize("param", ["{n: [1, 3]}", "n=1,3", "['n=1,3']", "{n: '1,3'}"])
def test_in_a_file_a_rule_selects_every_value_or_one(tmp_path, param):
    (tmp_path / "callcost.yml").write_text(
        f"probes:\n  ask/c:\n    param: {param}\n"
        "    call: for (int i = 0; i < n; i++) getppid();\n"
        "expect:\n  ask/c: syscalls <= 2\n  ask/c/n=3: syscalls == 3\n"
    )
    text = callcost("check", "--format", "json", cwd=tmp_path, status=1).stdout
    findings = json.loads(text)["check"]["findings"]
    assert sorted((f["id"], f["rule"], f["outcome"]) for f in findings) == [
        ("ask/c/n=1", "syscalls <= 2", "passed"),
        ("ask/c/n=3", "syscalls <= 2", "failed"),
        ("ask/c/n=3", "syscalls == 3", "passed"),
    ]


@pytest.mark.slow
def test_starter_rules_for_a_sweep_hold(tmp_path):
    probes = "probes:\n  ask/c:\n    param: n=1,2\n    call: n + getppid()\n"
    file = tmp_path / "callcost.yml"
    file.write_text(probes)
    rules = callcost("check", "--init", "-f", file).stdout
    assert "ask/c/n=2:" in rules
    file.write_text(probes + rules)
    callcost("check", cwd=tmp_path)


@pytest.mark.parametrize(
    "params, cause",
    [
        (["n"], "such as n=1,64,4096, not 'n'"),
        (["n="], "such as n=1,64,4096"),
        (["n=1,1.5"], "whole numbers from 0 to 2147483647, and '1.5' is not one"),
        (["n=1,,2"], "'' is not one"),
        (["n=-1"], "'-1' is not one"),
        (["n=4k"], "'4k' is not one"),
        (["n=2147483648"], "'2147483648' is not one"),
        (["sz=1,2"], "the parameter sz is not used"),
        (["n=1,1"], "has 1 twice"),
        (["a b=1"], "'a b' can't name a parameter"),
        (["n=1", "n=2"], "n is given twice"),
        ([f"{name}=1" for name in "abcdefghi"], "limit of 8"),
        (
            [f"{name}=1,2,3,4,5,6" for name in "abcd"],
            "1296 rows or more, and the limit",
        ),
    ],
)
def test_a_bad_parameter_gets_its_cause(params, cause):
    options = [f"--param={param}" for param in params]
    assert cause in callcost("eval", "c", "0", *options, status=2).stderr


def test_a_parameter_must_be_named_as_a_whole_word():
    text = 'probes:\n  a/c:\n    call: puts("n1 in\\n")\n    param: n=1\n'
    error = callcost("-f", "-", input=text, status=2).stderr
    assert ":4: the parameter n is not used" in error


# Each makes n 2, and converts k where the language can.
SETS_N = {
    "c": "n = 2;\nlong f(void) { int k = 9; return k; }\nf();",
    "cpp": "n = 2;\nlong f() { int k = 9; return k; }\nf();",
    "go": "n := 2\nk := time.Duration(k)\nfunc f() int { k := 9; return k }\nf()",
    "java": "n = 2;\nint f() { int k = 9; return k; }\nf();",
    "node": "n = 2; k = BigInt(k)\nfunction f() { const k = 9; return k }\nf()",
    "php": "$n = 2; $k = (float) $k;\nfunction f() { $k = 9; }\nf()",
    "python": "n = 2; k = float(k)\ndef f(): k = 9\nf()",
    "ruby": "n = 2; k = k.to_f\ndef f = (k = 9)\nf",
    "rust": "let n = 2; let k = k as f64;\nfn f() { let k = 9; }\nf();",
}


@pytest.mark.parametrize(
    "runtime",
    [
        pytest.param(name, marks=[pytest.mark.slow] if name in ("cpp", "java") else [])
        for name in SETS_N
    ],
)
def test_a_setup_may_not_change_the_value_of_a_parameter(runtime):
    options = ["--param", "k=3", "--param", "n=1,2", "--setup", SETS_N[runtime]]
    call = "$n" if runtime == "php" else "n"
    found = rows("eval", runtime, call, *options, *ONCE, status=3)
    reason = found[f"eval/{runtime}/1/k=3/n=1"]["reason"]
    assert "the setup sets n, which is a parameter" in reason
    assert "callcost_" not in reason
    assert found[f"eval/{runtime}/1/k=3/n=2"]["status"] == "ok"


def test_a_bad_parameter_in_a_file_gets_its_line(tmp_path):
    file = tmp_path / "callcost.yml"
    file.write_text("probes:\n  a/c:\n    call: n\n    param: {n: [1, many]}\n")
    error = callcost("-f", file, status=2).stderr
    assert "callcost.yml:4: the parameter n" in error and "'many'" in error


@pytest.mark.parametrize(
    "spelling, runtime",
    {
        "c++": "cpp",
        "js": "node",
        "py": "python",
        "rb": "ruby",
        "rs": "rust",
        "golang": "go",
    }.items(),
)
def test_other_spellings_of_runtimes(spelling, runtime):
    assert rows("eval", spelling, "1 + 1", *ONCE)[f"eval/{runtime}/1"]["status"] == "ok"
