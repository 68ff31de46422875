"""The manual page and the bash completion, against the program's own --help."""

import re
import shlex

import pytest
from harness import BUILD, CALLCOST, ROOT, callcost, report
from workshop import run

COMMANDS = "run list eval ffi trace profile scale check compare report env vdso".split()


def options_of(command):
    text = callcost(command, "--help").stdout.split("Options:")[1].split("Examples:")[0]
    return re.findall(r"^  (?:-\w, )?(--[\w-]+)", text, re.M)


@pytest.fixture(scope="module")
def manual():
    run("cmake", "--build", BUILD, "--target", "manual")
    text = run("mandoc", "-Tascii", "-Owidth=1000", BUILD / "callcost.1")
    return re.sub(".\b", "", text)


def test_the_manual_page_is_well_formed(manual):
    assert run("mandoc", "-Tlint", "-Wwarning", BUILD / "callcost.1") == ""
    assert not re.search(r"%[A-Z]+%|@[A-Z_]+@", manual)
    assert callcost("--version").stdout.strip() in manual


@pytest.mark.parametrize("command", COMMANDS)
def test_the_manual_page_holds_every_line_of_help(manual, command):
    page = " ".join(manual.split())
    for line in callcost(command, "--help").stdout.splitlines():
        if not line.startswith(("Options:", "Examples:", "Exit status:")):
            assert " ".join(line.removeprefix("Usage:").split()) in page


def offers(line, cwd=None):
    """What completion offers at the end of `callcost LINE`, given the word as readline does."""
    word = re.split(r"(?<!\\)[ =:@]", line)[-1]
    script = f"""
        source {shlex.quote(str(ROOT / "runner/package/completion.bash"))}
        COMP_LINE={shlex.quote("callcost " + line)} COMP_POINT=${{#COMP_LINE}}
        _callcost {shlex.quote(str(CALLCOST))} {shlex.quote(word)}
        for offer in "${{COMPREPLY[@]}}"; do echo "$offer"; done
    """
    return sorted(run("bash", "-c", script, cwd=cwd).splitlines())


def test_completion_of_commands_and_options():
    assert set(COMMANDS) <= set(offers(""))
    assert offers("comp") == ["compare"]
    assert offers("--vers") == ["--version", "--versus"]
    assert offers("pid --no-") == ["--no-count", "--no-time", "--no-vdso"]
    for command in COMMANDS:
        assert offers(f"{command} --") == sorted(options_of(command))


def test_completion_of_probes_and_runtimes():
    ids = [probe["id"] for probe in report("list", "pid")["probes"]]
    assert offers("pid/") == sorted(ids)
    assert offers("list clock/c/mono") == ["clock/c/monotonic-raw"]
    assert offers("run --rounds 3 hostn") == ["hostname"]
    assert offers("eval ru") == ["ruby", "rust"]
    assert offers("eval --rounds 3 py") == ["python"]
    assert offers("eval python py") == []
    assert offers("--runtime py") == ["python="]


@pytest.mark.parametrize("line", ["run", "compare a b", "list", "env", "vdso"])
def test_help_and_completion_name_the_formats_that_a_command_takes(line):
    refusal = callcost(*line.split(), "--format", "none", status=2).stderr
    formats = re.search(r"the formats here are (.*)", refusal)[1].split(", ")
    listed = callcost(*line.split(), "--help").stdout.split("Formats:\n")[1]
    assert listed.split("\n\n")[0].split() == formats
    assert offers(f"{line} --format ") == sorted(formats)


def test_completion_of_values():
    assert offers("env --format=js") == ["json"]
    assert offers("--rounds ") == []
    assert offers("pid --versus s") == ["seccomp", "ssbd", "stibp"]


def test_completion_of_revisions(tmp_path):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    run(*git, "init", "-b", "trunk", cwd=tmp_path)
    run(*git, "commit", "--allow-empty", "-m", "Begin", cwd=tmp_path)
    assert offers("check --versus git:tr", tmp_path) == ["trunk"]


def test_completion_of_files_and_of_their_probes(tmp_path):
    (tmp_path / "old report.json").touch()
    (tmp_path / "mine.yml").write_text(
        "probes:\n  mine/python:\n    setup: open('ran', 'w')\n    call: pass\n"
    )
    for line in (
        "compare ol",
        "-o ol",
        "-o json:ol",
        "--output=json:ol",
        "check --from old\\ r",
    ):
        assert offers(line, tmp_path) == ["old report.json"]
    assert offers("--runtime ruby@3=mi", tmp_path) == ["mine.yml"]
    assert offers("run -f mine.yml mine/", tmp_path) == ["mine/python"]
    assert not (tmp_path / "ran").exists()
