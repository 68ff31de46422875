"""The value of a private variable reaches no report."""

import json

import pytest
from harness import ONCE, PYTHON, callcost, rows

TOKEN = ("--env", "TOKEN=abc123")


@pytest.mark.parametrize("format", ["json", "table", "html", "csv", "junit"])
def test_an_exception_names_the_variable(format):
    call = ["eval", "python", 'int(os.environ["TOKEN"])', *PYTHON, *TOKEN, *ONCE]
    done = callcost(*call, "--format", format, status=3)
    assert "$TOKEN" in done.stdout
    assert "abc123" not in done.stdout + done.stderr


def test_paths_in_sites_and_steps():
    call = 'access(getenv("TOKEN"), 0)'
    row = rows("eval", "c", call, *TOKEN, "--no-time", "--explain")["eval/c/1"]
    assert [site["paths"] for site in row["sites"]] == [["$TOKEN"]]
    assert "abc123" not in json.dumps(row)


def test_a_compilers_error():
    options = ["--env", "LDLIBS=-lsesame", *ONCE]
    row = rows("eval", "c", "0", *options, status=3)
    assert "$LDLIBS" in row["eval/c/1"]["reason"]
    assert "sesame" not in json.dumps(row)


def test_a_probes_own_value_of_several_lines(tmp_path):
    (tmp_path / "calls.yml").write_text(
        "probes:\n  key/python:\n    call: int('key' + os.environ['KEY'])\n"
        '    env: {KEY: "first-line\\nsecond-line", N: "10"}\n'
    )
    row = rows("-f", tmp_path / "calls.yml", *PYTHON, *ONCE, status=3)["key/python"]
    assert row["reason"].endswith("with base 10: 'key$KEY'")


def test_a_traced_commands_paths():
    command = ["sh", "-c", 'test -e "/nowhere/$TOKEN"; true']
    done = callcost("trace", *TOKEN, "--format", "json", "--", *command)
    assert "/nowhere/$TOKEN" in str(json.loads(done.stdout)["results"][0]["sites"])
    assert "abc123" not in done.stdout + done.stderr


def test_a_public_variable_stays():
    call = ["eval", "python", 'int(os.environ["TZ"])', "--env", "TZ=Asia/Tokyo"]
    row = rows(*call, *PYTHON, *ONCE, status=3)["eval/python/1"]
    assert "Asia/Tokyo" in row["reason"]
