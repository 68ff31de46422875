"""What the tests of --remote share. As a program, it is a bad serial console:

    far.py LOG COMMAND...

runs the command on a terminal, behind a banner, with echo, CRLF and blank lines. A kernel's
messages break into some replies, and some commands lose a byte. LOG gets a line for each such harm.
"""

import itertools
import os
import pty
import select
import shlex
import subprocess
import sys
from typing import Any, TextIO

from harness import BUILD

WORKER = BUILD / "lib/callcost/callcost-worker"
BANNER = b"SeaBIOS \xff\x00\x1b[2J\r\nhello, this is the console\r\n\r\nlogin: "
MESSAGE = b"[   12.345678] eth0: link is up\r\n"
# Enough for every stage of timing, without the wait for precision.
BRIEFLY = ("--rounds", 1, "--calls", 1000)


def remote(*words: object) -> tuple[str, str]:
    return "--remote", shlex.join(map(str, words))


def through(*words: object) -> tuple[str, str]:
    """The option for this build's worker, started by a command such as env."""
    return remote(*words, WORKER, "--stdio")


def assert_timed_far_away(document: dict[str, Any], *ids: str) -> None:
    """Of all rows, or of those."""
    assert document["settings"]["remote"] is True
    results = {row["id"]: row for row in document["results"]}
    assert results
    for row in map(results.__getitem__, ids or results):
        assert row["status"] == "ok", row
        assert row["time"]["median_ns"] > 0
        assert (row["path"], row["syscalls"], row["vdso"]) == ("unknown", None, None)
        assert "--remote" in row["unknown"]["syscalls"]


def be_console(log: TextIO, command: list[str]) -> None:
    ours, theirs = pty.openpty()
    os.write(1, BANNER)
    child = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    commands, replies = itertools.count(1), itertools.count(1)
    while True:
        ready = select.select([0, ours], [], [])[0]
        source = ours if ours in ready else 0
        try:
            data = os.read(source, 65536)
        except OSError:  # the terminal's other side is closed
            data = b""
        if not data:
            break
        if source == 0:
            os.write(1, data.replace(b"\n", b"\r\n"))
            if next(commands) % 7 == 0 and b"bye" not in data:
                data = data[:10] + data[11:]
                print("command", file=log, flush=True)
            os.write(ours, data)
            continue
        if data.startswith(b"#say") and (turn := next(replies)) % 5 == 0:
            place = turn % len(data)
            data = data[:place] + MESSAGE + data[place:]
            print("reply", file=log, flush=True)
        os.write(1, data.replace(b"\r\n", b"\r\n\r\n"))
    os.close(ours)
    child.wait()


if __name__ == "__main__":
    with open(sys.argv[1], "w") as harms:
        be_console(harms, sys.argv[2:])
