"""Where results go: files, pipes and terminals, and what happens when they can't."""

import fcntl
import json
import os
import pty
import resource
import stat
import struct
import subprocess
import termios

import pytest
import samples
from harness import CALLCOST, callcost


@pytest.fixture
def saved(tmp_path):
    return ["report", tmp_path / samples.save(tmp_path, samples.default())[0]]


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_format_follows_extension_or_prefix(tmp_path, saved):
    starts = {
        "A.JSON": "{",
        "b.Md": "## callcost",
        "c.html": "<!DOCTYPE",
        "é d.xml": "<?xml",
        "./e:f.svg": "<svg",
    }
    outputs = [f"-o{name}" for name in starts]
    callcost(*saved, *outputs, "-o", "CSV:g.json", cwd=tmp_path)
    for name, start in {**starts, "g.json": "label,id"}.items():
        assert (tmp_path / name).read_text().startswith(start)


@pytest.mark.parametrize(
    "options, cause",
    [
        (["--format", "yaml"], "unknown format 'yaml'; the formats here are table"),
        (["-o", "jsno:a.json"], "unknown format 'jsno'"),
        (["-o", "a.out"], "write -o FORMAT:FILE"),
        (["-o", "json:"], "needs a file's name"),
        (["-o", "missing/a.json"], "missing/a.json: No such file or directory"),
        (["-o", "json:."], "Is a directory"),
        (["-o", "a.json", "-o", "csv:./a.json"], "twice"),
    ],
)
def test_refused_before_measuring(tmp_path, options, cause):
    (tmp_path / "kept.json").write_text("earlier")
    call = ["eval", "c", 'creat("ran", 0600)', "-o", "kept.json"]
    done = callcost(*call, *options, cwd=tmp_path, status=2)
    assert cause in done.stderr and done.stdout == ""
    assert names_in(tmp_path) == ["kept.json"]
    assert (tmp_path / "kept.json").read_text() == "earlier"


@pytest.mark.parametrize("command", ["compare", "report"])
def test_an_input_is_not_overwritten(tmp_path, command):
    names = samples.save(tmp_path, samples.default(), samples.default())
    done = callcost(command, *names, "-o", tmp_path / names[1], cwd=tmp_path, status=2)
    assert "is an input" in done.stderr
    assert json.loads((tmp_path / names[1]).read_text()) == samples.default()


@pytest.mark.parametrize(
    "command",
    [
        "report run.json -o csv:run.json",
        "check --from run.json -o junit:./run.json",
        "check -o table:callcost.yml",
        "run -f callcost.yml -o json:callcost.yml",
        "vdso --dump run.json -o run.json",
    ],
)
def test_no_output_replaces_another_file_of_the_command(tmp_path, command):
    files = {
        tmp_path / "run.json": json.dumps(samples.default()),
        tmp_path / "callcost.yml": "probes: {a/c: {call: f()}}\nexpect: {pid: ns > 0}",
    }
    for path, text in files.items():
        path.write_text(text)
    done = callcost(*command.split(), cwd=tmp_path, status=2)
    assert "is an input" in done.stderr or "both name" in done.stderr
    assert {path: path.read_text() for path in files} == files


def test_a_format_that_does_not_fit():
    assert "svg can't show" in callcost("env", "--format", "svg", status=2).stderr


def test_mode_and_links_are_kept(tmp_path, saved):
    real, link, dangling = (tmp_path / f"{n}.json" for n in ("real", "link", "loose"))
    real.write_text("earlier")
    real.chmod(0o664)
    link.symlink_to("real.json")
    dangling.symlink_to("made.json")
    with real.open() as reader:
        callcost(*saved, "-o", link, "-o", dangling, umask=0o027)
        assert reader.read() == "earlier"
    assert link.is_symlink() and dangling.is_symlink()
    assert json.loads(real.read_text()) == json.loads(dangling.read_text())
    assert stat.S_IMODE(real.stat().st_mode) == 0o664
    assert stat.S_IMODE(dangling.stat().st_mode) == 0o640


def test_pipes_and_descriptors_are_written_in_place(tmp_path, saved):
    fifo, log = tmp_path / "fifo.json", tmp_path / "log"
    os.mkfifo(fifo)
    log.write_text("earlier\n")
    reader = os.open(fifo, os.O_RDONLY | os.O_NONBLOCK)
    with log.open("a") as out, open(reader) as pipe:
        command = [CALLCOST, *saved, "-o", fifo, "-o", "markdown:/dev/stdout"]
        subprocess.run(command, stdout=out, check=True)
        assert json.load(pipe)["format"] == "callcost"
    assert fifo.is_fifo() and log.read_text().startswith("earlier\n## callcost")
    assert log.read_text().count("std::process::id()") == 2


def test_a_failed_write_spares_the_earlier_file_and_the_others(tmp_path, saved):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    (tmp_path / "big.html").write_text("earlier")
    outputs = ["-o", "big.html", "-o", "json:/dev/full", "-o", "small.md"]
    done = callcost(
        *saved, *outputs, cwd=tmp_path, preexec_fn=limit_file_size, status=3
    )
    assert "big.html: File too large" in done.stderr
    assert "/dev/full: No space left" in done.stderr
    assert "getpid" in done.stdout and "getpid" in (tmp_path / "small.md").read_text()
    assert (tmp_path / "big.html").read_text() == "earlier"
    assert names_in(tmp_path) == ["0.json", "big.html", "small.md"]


def test_a_closed_pipe(tmp_path, saved):
    reader, writer = os.pipe()
    os.close(reader)
    command = [CALLCOST, *saved, "-o", tmp_path / "a.md"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert done.returncode == 3 and "standard output: Broken pipe" in done.stderr
    assert (tmp_path / "a.md").exists()


def test_a_signal_while_writing_leaves_no_draft(tmp_path, saved):
    (tmp_path / "a.md").write_text("earlier")
    strace = "strace -o /dev/null -e inject=write:signal=TERM:when=1".split()
    callcost(*saved, "-o", "a.md", cwd=tmp_path, prefix=strace, status=-15)
    assert names_in(tmp_path) == ["0.json", "a.md"]
    assert (tmp_path / "a.md").read_text() == "earlier"


def on_terminal(arguments, columns, **env):
    master, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    subprocess.run([CALLCOST, *arguments], stdout=terminal, env=env, check=True)
    os.close(terminal)
    shown = b""
    with open(master, "rb", buffering=0) as screen:
        while b"core." not in shown:
            shown += screen.read(65536)
    return shown.decode()


@pytest.mark.parametrize(
    "options, env, coloured",
    [
        ([], {"TERM": "xterm"}, True),
        ([], {"TERM": "xterm", "NO_COLOR": ""}, True),
        ([], {"TERM": "xterm", "NO_COLOR": "0"}, False),
        ([], {"TERM": "dumb"}, False),
        ([], {}, False),
        (["--color", "never"], {"TERM": "xterm"}, False),
        (["--color", "always"], {"NO_COLOR": "1"}, True),
    ],
)
def test_colour_on_a_terminal(saved, options, env, coloured):
    assert ("\x1b[" in on_terminal([*saved, *options], 80, **env)) == coloured


def test_no_colour_in_pipes_and_files(tmp_path, saved):
    assert "\x1b" not in callcost(*saved, env={"TERM": "xterm"}).stdout
    callcost(*saved, "--color=always", "-o", tmp_path / "a.txt")
    assert "\x1b" not in (tmp_path / "a.txt").read_text()


def test_width_and_locale(saved):
    wide = on_terminal(saved, 120, LANG="de_DE.utf8")
    assert "min .. max" in wide and "·" in wide and "180.4" in wide
    narrow = on_terminal(saved, 80, LANG="de_DE.utf8", LC_ALL="C")
    assert "min .. max" not in narrow and "not cached" in narrow and narrow.isascii()


@pytest.mark.parametrize(
    "format, row, empty",
    [
        ("action-benchmark", samples.absent("a/c", "f()", "skipped", "no cc"), True),
        ("action-benchmark", samples.row("a/c", "f()", 0), False),
        ("gbench", samples.row("a/c", "f()", 0), True),
        ("gbench", samples.row("a/c", "f()", 5), False),
    ],
)
def test_an_output_without_entries_is_pointed_out(tmp_path, format, row, empty):
    names = samples.save(tmp_path, samples.made_up([row]))
    for option in f"--format={format}", f"-o{format}:out":
        said = callcost("report", *names, option, cwd=tmp_path).stderr
        assert (f"the {format} output has no entries" in said) == empty
