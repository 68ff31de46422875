"""The lines of bash scripts. Each mark is a file that only one line ever looks for."""

import os
import re

import pytest
from tracing import traced

MAIN = r"""#!/bin/bash
[ -e @top ]
. ./lib.sh
outer() {
    inner
    while [ -e @while ]; do :; done
    for x in 1 2; do
        [[ -e @condition ]]
        /bin/sleep 0.001
    done
    nested() { [ -e @nested ]; }
    nested
}
outer
x=$([ -e @substitution ])
x=$(
    :
    [ -e @long-substitution ]
    called_within @from-substitution
)
eval $':\n:\n[ -e @eval ]\ncalled_within @from-eval'
eval $'made() {\n:\n[ -e @made ]\n}'
made
if true; then
    [ -e @pipe-left ] | [ -e @pipe-right ]
    /bin/true |
        while [ -e @piped-loop ]; do :; done
    (
        [ -e @subshell ]
    )
    while read -r x; do
        :
    done <@redirect 2>/dev/null
    read -r x < <([ -e @in-redirect ])
    : <([ -e @process ])
    wait
fi
trap $':\n[ -e @trap ]\ncalled_within @from-trap' USR1
kill -USR1 $$
cd sub
called_within @after-cd
(. ./lib.sh)
bash -c $':\n[ -e @string ]'
export -f called_within
bash -c 'called_within @exported'
echo '[ -e @stdin ]' | bash
bash ./shifted.sh
finish() { exit 0; }
trap 'called_within @at-exit' EXIT
finish
"""
LIBRARY = """[ -e @sourced ]
inner() {
    [ -e @inner ]
}
function called_within {
    [ -e "$1" ]
}
"""
WITHIN = "lib.sh:6 called_within"
EXPECTED = {
    "top": ["main.sh:2"],
    "sourced": ["lib.sh:1", "main.sh:3"],
    "inner": ["lib.sh:3 inner", "main.sh:5 outer", "main.sh:14"],
    "while": ["main.sh:6 outer", "main.sh:14"],
    "condition": ["main.sh:8 outer", "main.sh:14"],
    "nested": ["main.sh:11 nested", "main.sh:12 outer", "main.sh:14"],
    "substitution": ["main.sh:15"],
    "long-substitution": ["main.sh:20"],
    "from-substitution": [WITHIN, "main.sh:20"],
    "eval": ["main.sh:21"],
    "from-eval": [WITHIN, "main.sh:21"],
    "made": ["made", "main.sh:23"],
    "pipe-left": ["main.sh:25"],
    "pipe-right": ["main.sh:25"],
    "piped-loop": ["main.sh:27"],
    "subshell": ["main.sh:29"],
    "redirect": ["main.sh:31"],
    "in-redirect": ["main.sh"],
    "process": ["main.sh:35"],
    "trap": [],
    "from-trap": [WITHIN],
    "after-cd": [WITHIN, "main.sh:41"],
    "other-library": ["sub/lib.sh:2", "main.sh:42"],
    "string": ["<string>:2"],
    "exported": ["called_within", "<string>:1"],
    "stdin": [],
    "shifted": ["sub/shifted.sh"],
    "at-exit": [WITHIN],
}
OTHER_RELEASES = ["BASH51", "BASH52"]
BASHES = ["/bin/bash"] + [
    pytest.param(name, marks=pytest.mark.slow) for name in OTHER_RELEASES
]


def script_frames(site):
    """Without the frames of whoever started the process."""
    shown = []
    for frame in site["stack"]:
        if frame.get("asked"):
            break
        if frame["object"] is None:
            place = ":".join(
                str(part) for part in (frame["file"], frame["line"]) if part
            )
            shown.append(" ".join(filter(None, (place, frame["function"]))))
    return shown


def frames_of_marks(row):
    found = {}
    for site in row["sites"]:
        for mark in re.findall(r"@([\w-]+)", " ".join(site["paths"])):
            assert found.setdefault(mark, script_frames(site)) == script_frames(site)
    return found


def bash_at(name):
    return name if name.startswith("/") else os.environ[f"CALLCOST_TEST_{name}"]


@pytest.mark.parametrize("bash", BASHES)
def test_each_system_call_is_at_its_own_line_or_at_none(tmp_path, bash):
    (tmp_path / "sub").mkdir()
    (tmp_path / "main.sh").write_text(MAIN.replace("bash ", '"$BASH" '))
    (tmp_path / "lib.sh").write_text(LIBRARY)
    (tmp_path / "sub/lib.sh").write_text("\n[ -e @other-library ]\n")
    (tmp_path / "sub/shifted.sh").write_text("LINENO=50\n[ -e @shifted ]\n")
    row = traced(tmp_path, bash_at(bash), "main.sh")
    assert frames_of_marks(row) == EXPECTED
    assert "partial-stacks" not in [warning["code"] for warning in row["warnings"]]


MISCOUNTED = """[ -e @before ]
(:) |
    :
[ -e @first ]
[ -e @second ]
late() {
    [ -e @late ]
}
late
"""


def test_where_bash_loses_count_of_the_lines_none_is_shown(tmp_path):
    (tmp_path / "a.sh").write_text(MISCOUNTED + "echo $LINENO >lineno\n")
    row = traced(tmp_path, "bash", "a.sh")
    right = {
        "before": ["a.sh:1"],
        "first": ["a.sh:4"],
        "second": ["a.sh:5"],
        "late": ["a.sh:7 late", "a.sh:9"],
    }
    if (tmp_path / "lineno").read_text() != "10\n":
        right.update(first=["a.sh"], second=["a.sh"], late=["late", "a.sh"])
        assert "loses count" in str(row["warnings"])
    assert frames_of_marks(row) == right


WAITS = """slow() {
    for x in 1; do
        sleep 0.2
        :
    done
}
if true; then
    slow
    x=$(sleep 0.2)
    :
fi
"""


@pytest.mark.parametrize("watcher", ["trace", "profile"])
def test_a_wait_is_at_the_line_of_its_command_and_not_at_the_end_of_its_block(
    tmp_path, watcher
):
    (tmp_path / "waits.sh").write_text(WAITS)
    row = traced(tmp_path, "bash", "waits.sh", watcher=watcher)
    waits = {
        (site["syscall"], *script_frames(site))
        for site in row["sites"]
        if site["program"] == "bash" and site["blocked_ns"] > 1e7
    }
    assert waits >= {("wait4", "waits.sh:3 slow", "waits.sh:8"), ("read", "waits.sh:9")}
