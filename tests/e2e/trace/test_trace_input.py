"""Every run of a traced command gets the same standard input."""

import hashlib
import os
import pty
import random
import resource
import socket
import subprocess

import pytest
from harness import callcost
from tracing import traced_rows

# Options, and how often the command then runs.
SEVERAL = [(["--rounds", 2], 3), (["--versus", "env:A=b"], 2)]
TWICE = ["--rounds", 1]


def output(folder, options, *command, **more):
    return traced_rows(folder, *command, options=options, **more)[1].stdout


@pytest.fixture(params=["pipe", "socket"])
def channel(request):
    """Its reading and its writing end."""
    if request.param == "pipe":
        ends = os.pipe()
    else:
        ends = [end.detach() for end in socket.socketpair()]
    with open(ends[0], "rb", 0) as reader, open(ends[1], "wb", 0) as writer:
        yield reader, writer


@pytest.mark.parametrize("options, runs", SEVERAL)
@pytest.mark.parametrize("size", [0, 6, 3_000_000])
def test_each_run_reads_the_same_bytes(tmp_path, channel, options, runs, size):
    reader, writer = channel
    data = random.Random(size).randbytes(size)
    (tmp_path / "data").write_bytes(data)
    with subprocess.Popen(["cat", tmp_path / "data"], stdout=writer):
        writer.close()
        shown = output(tmp_path, options, "sha256sum", stdin=reader)
    assert shown == f"{hashlib.sha256(data).hexdigest()}  -\n" * runs


@pytest.mark.parametrize("options, runs", SEVERAL)
def test_a_file_is_read_from_where_it_stood(tmp_path, options, runs):
    (tmp_path / "data").write_text("one\ntwo\n")
    with open(tmp_path / "data", "rb", 0) as data:
        data.seek(4)
        assert output(tmp_path, options, "cat", stdin=data) == "two\n" * runs


@pytest.mark.parametrize(
    "script, shown, left",
    [
        ("true", "", b"1\n2\n3\n"),
        ("read x; echo $x", "1\n1\n", b"2\n3\n"),
        ("read x; test -z $A || read y; echo $x$y", "1\n12\n", b"3\n"),
    ],
)
def test_what_no_run_reads_stays_in_an_open_input(
    tmp_path, channel, script, shown, left
):
    reader, writer = channel
    writer.write(b"1\n2\n3\n")
    versus = ["--versus", "env:A=b"]
    assert output(tmp_path, versus, "sh", "-c", script, stdin=reader) == shown
    writer.close()
    assert reader.read() == left


def test_a_silent_input_holds_nothing_up(tmp_path, channel):
    assert output(tmp_path, TWICE, "echo", "ran", stdin=channel[0]) == "ran\n" * 2


@pytest.mark.parametrize(
    "script, shown", [("true", ""), ("head -n 99999 | tail -1", "99999\n")]
)
def test_an_endless_input_holds_nothing_up(tmp_path, channel, script, shown):
    reader, writer = channel
    with subprocess.Popen(["seq", "inf"], stdout=writer) as endless:
        try:
            assert (
                output(tmp_path, TWICE, "sh", "-c", script, stdin=reader) == shown * 2
            )
        finally:
            endless.kill()


def test_a_single_run_has_the_real_descriptor(tmp_path, channel):
    reader = channel[0]
    real = os.readlink(f"/proc/self/fd/{reader.fileno()}")
    assert (
        output(tmp_path, [], "readlink", "/proc/self/fd/0", stdin=reader) == real + "\n"
    )


def test_a_terminal_is_no_runs_input_and_keeps_what_was_typed(tmp_path):
    keyboard, terminal = pty.openpty()
    try:
        os.write(keyboard, b"typed ahead\n")
        assert output(tmp_path, TWICE, "wc", "-c", stdin=terminal) == "0\n0\n"
        assert output(tmp_path, [], "head", "-1", stdin=terminal) == "typed ahead\n"
    finally:
        os.close(keyboard)
        os.close(terminal)


def test_datagrams_are_refused_before_anything_runs(tmp_path):
    reader, writer = socket.socketpair(type=socket.SOCK_DGRAM)
    with reader, writer:
        words = "trace", *TWICE, "--", "touch", "ran"
        done = callcost(*words, cwd=tmp_path, stdin=reader, status=2)
    assert "can't be read again" in done.stderr and not (tmp_path / "ran").exists()


@pytest.mark.parametrize("options", [options for options, _ in SEVERAL])
def test_no_run_gets_an_input_that_was_not_kept_whole(tmp_path, options):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    more = {"input": "x" * 1_000_000, "preexec_fn": limit_files, "status": 3}
    rows, done = traced_rows(tmp_path, "wc", "-c", options=options, **more)
    assert done.stdout == "1000000\n" and rows[0]["syscalls"]["by_name"]["read"] > 0
    assert "can't be given to another run" in rows[-1]["reason"]
