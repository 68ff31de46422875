"""PHP: calls as its users write them, its two caches, and Composer."""

import json
import os
import subprocess

import pytest
from harness import ONCE, callcost, rows, warning_codes
from repositories import repository
from tracing import own_line

NEWEST = pytest.param("newest", marks=pytest.mark.slow)


@pytest.fixture(params=["default", NEWEST])
def php(request):
    """The options that choose a release."""
    if request.param == "default":
        return []
    return ["--runtime", "php=" + os.environ["CALLCOST_TEST_NEWEST_PHP"]]


def evaluate(*arguments, **options):
    found = rows("eval", "php", *arguments, **options)
    return [row for id, row in found.items() if id.startswith("eval/")]


SETUP = """<?php
declare(strict_types=1);
namespace App;
use InvalidArgumentException as Bad;
$count = 0;
$total = twice(1);
function twice(int $n): int { return 2 * $n; }
function bump(): void { global $count; $count++; }
function check(bool $holds): void { $holds or throw new Bad('wrong'); }
?>"""
NATURAL = [
    "$before = $count; bump(); check($count === $before + 1 && $total === 2)",
    "use ArrayObject as Bag, Random\\Randomizer; use InvalidArgumentException as Bad;"
    " use Random\\{Engine, Engine\\Secure}; check(count(new Bag([1])) === 1)",
    "#[\\Attribute] final class A { function f() { return 3; } }\n"
    "enum E { case One; } const C = [1]; function &g() { static $n; return $n; }\n"
    "check((new A)->f() === 3 && E::One->name === 'One' && C && !g())",
    '$s = "{$total}){"; check($s === "2){"); # no return; break;',
    '$s = <<<TEXT\n  a\n   b\n  TEXT; check($s === "a\\n b")',
    "$s = <<<TEXT\na\nTEXT",
    "foreach ([1, 2] as $x): if ($x == 1) continue; endforeach; check($x === 2)",
    "(new \\DateTimeImmutable)->setDate(2000, 1, 1)",
    "@file_get_contents('gone')",
    "<?= $total ?> items",
    "check(__DIR__ === getcwd() && __NAMESPACE__ === 'App')",
]


def test_calls_are_written_as_in_a_script(php):
    for row in evaluate(*NATURAL, "--setup", SETUP, *ONCE, *php, status=None):
        assert row["reason"] is None, row["call"]
        assert "diagnostic" not in warning_codes(row), row["call"]


def test_the_call_is_in_the_last_block_of_namespaces():
    setup = "namespace A { function f() {} }\nnamespace { use function A\\f; }"
    assert evaluate("f()", "--setup", setup, *ONCE)[0]["reason"] is None


MISTAKES = {
    "1;\nstrlen(": "call:2: Unclosed '('",
    "1 +": "call:1: syntax error, unexpected end of file",
    "\nnosuch()": "call:2: Error: Call to undefined function nosuch()",
    "half(1)": "setup:2: DivisionByZeroError: Division by zero",
    "declare(strict_types=1);\nstrlen(1)": "call:2: TypeError: strlen()",
    "1;\nfunction half() {}": "call:2: Fatal error: Cannot redeclare",
    "half([])": "must be of type int, array given",
    "yield 1": 'call:1: Fatal error: The "yield" expression',
    "break 2": "left the loop",
    "ini_set('memory_limit', '8M'); str_repeat('x', 1 << 24)": "call:1: Fatal error: Allowed",
}


def test_a_mistake_is_named_with_its_line(php):
    setup = "function half(int $n) {\n return $n / 0; }"
    found = evaluate(*MISTAKES, "--setup", setup, *ONCE, *php, status=3)
    for row, words in zip(found, MISTAKES.values(), strict=True):
        assert words in row["reason"]
        assert "callcost_" not in row["reason"]


@pytest.mark.parametrize(
    "options, words",
    [
        (["--setup", "return"], "a `return` ended the script"),
        (["--before", "continue"], "left the loop"),
        (["--before", "1;\n1 1"], "before:2: syntax error"),
        (["--setup", "$n = 4", "--param", "n=3"], "the setup sets n"),
    ],
)
def test_a_call_that_is_not_made_as_asked_fails(options, words):
    assert words in evaluate("1", *options, *ONCE, status=3)[0]["reason"]


def test_a_warning_of_phps_is_passed_on():
    (row,) = evaluate("$nosuch + 1", "--no-time")
    (warning,) = (w for w in row["warnings"] if w["code"] == "diagnostic")
    assert "Undefined variable $nosuch" in warning["message"]


@pytest.mark.slow
def test_before_is_left_out_and_parameters_arrive():
    call = "while (array_pop($list)) getmypid();"
    before = "getcwd(); $list = range(1, $n)"
    found = evaluate(call, "--before", before, "--param", "n=1,3", "--no-time")
    assert [row["syscalls"]["by_name"] for row in found] == [
        {"getpid": 1},
        {"getpid": 3},
    ]


def test_a_site_has_the_users_line():
    setup = "function ask() {\n return getmypid(); }"
    call = "function own() {\n\n getcwd(); }\nask(); own(); posix_getuid()"
    (row,) = evaluate(call, "--setup", setup, "--no-time")
    lines = {site["syscall"]: own_line(site) for site in row["sites"]}
    assert lines == {"getpid": "setup:2", "getcwd": "call:3", "getuid": "call:4"}


@pytest.mark.slow
def test_allocations_are_unknown_and_faults_are_not():
    (row,) = evaluate("range(1, 1000)", "--detail", *ONCE)
    assert row["detail"]["allocations"] is row["detail"]["allocated_bytes"] is None
    assert "how much memory is in use" in json.dumps(row["unknown"])
    assert row["detail"]["faults"] == 0


def test_the_stat_cache_and_the_realpath_cache_go_stale(php):
    found = rows(
        "filesize/php*", "realpath/php*", "filesize/c", "realpath/c", "--no-time", *php
    )
    verdicts = {
        id: (
            row["cache"]["cached"],
            row["cache"]["tested"],
            row["cache"]["stale_after"],
        )
        for id, row in found.items()
    }
    assert verdicts == {
        "filesize/c": (False, ["append"], None),
        "filesize/php": (True, ["append"], "append"),
        "filesize/php/uncached": (False, ["append"], None),
        "realpath/c": (False, ["relink"], None),
        "realpath/php": (True, ["relink"], "relink"),
        "realpath/php/uncached": (False, ["relink"], None),
    }


@pytest.mark.slow
@pytest.mark.parametrize("before", [[], ["--before", "1"]])
def test_the_worker_leaves_the_stat_cache_alone(php, before):
    calls = "filesize('/dev/null')", "filesize('/dev/null'); filesize('/dev/zero')"
    found = evaluate(*calls, *before, "--no-time", *php)
    assert [row["syscalls"]["per_call"] for row in found] == [0, 2]


@pytest.mark.slow
def test_what_the_jit_does_late_is_not_the_calls(php, tmp_path):
    settings = "enable_cli=1", "jit=tracing", "jit_buffer_size=16M"
    (tmp_path / "jit.ini").write_text("".join(f"opcache.{s}\n" for s in settings))
    call = "if (++$n > 200000) for ($i = 0; $i < 9; $i++) $sum += $i;"
    options = "--setup", "$n = $sum = 0", "--env", f"PHP_INI_SCAN_DIR=:{tmp_path}"
    counts = evaluate(call, *options, "--no-time", *php)[0]["syscalls"]
    assert counts["by_name"] == {}
    assert "mprotect" in counts["runtime_on_thread"]


def test_a_missing_extension_is_named():
    without = {"PHP_INI_SCAN_DIR": ""}
    rows("pid/php", *ONCE)  # the compiler needs the tokenizer
    found = rows("pid/php", "uid/php", *ONCE, env=without)
    assert found["pid/php"]["status"] == "ok"
    assert found["uid/php"]["status"] == "skipped"
    assert "extension posix" in found["uid/php"]["reason"]


@pytest.mark.slow
def test_a_composer_project_against_its_last_commit(tmp_path):
    source = "<?php namespace App;\nclass Clock { static function now() {\n %s; } }"
    files = {
        "src/Clock.php": source % "time()",
        "composer.json": json.dumps({"autoload": {"psr-4": {"App\\": "src"}}}),
        "composer.lock": "{}",
        ".gitignore": "vendor\n",
        "callcost.yml": "probes:\n  now/php: {setup: use App\\Clock, call: 'Clock::now()'}",
    }
    repository(tmp_path, files)
    (tmp_path / "composer.lock").unlink()
    subprocess.run(["composer", "-qn", "dump-autoload"], cwd=tmp_path, check=True)
    callcost("check", "--versus", "git:HEAD", cwd=tmp_path)

    (tmp_path / "src/Clock.php").write_text(source % "getmypid()")
    (tmp_path / "composer.lock").write_text("{ }")
    said = callcost("check", "--versus", "git:HEAD", cwd=tmp_path, status=1).stdout
    assert "syscalls.getpid: 0 → 1" in said
    assert "src/Clock.php:3" in said
    assert "another composer.lock" in said
