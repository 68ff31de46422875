"""System calls that are newer than the installed libseccomp have their names and paths."""

import json

from harness import callcost, report
from tracing import program, traced

# Their arguments are invalid or only ask, and a kernel that lacks them is no obstacle.
SOURCE = """int main(void) {
    int folder = open("inner", O_RDONLY);
    syscall(457, 0, 0, 0, 0);
    syscall(462, 0, 0, 0);
    syscall(464, folder, "tagged", 0, "user.a", 0, 0);
    syscall(468, AT_FDCWD, "flagged", 0, 0, 0);
    syscall(470, 0, 0, 0, 0);
    syscall(9999);
    return 0; }"""


def trace(folder):
    (folder / "inner").mkdir()
    return traced(folder, program(folder, SOURCE))


def test_they_are_named_with_their_paths(tmp_path):
    paths = {site["syscall"]: site["paths"] for site in trace(tmp_path)["sites"]}
    assert paths.keys() >= {"statmount", "mseal", "listns", "syscall_9999"}
    assert paths["getxattrat"] == ["inner/tagged"]
    assert paths["file_getattr"] == ["flagged"]


def test_what_was_stored_under_a_number_still_counts(tmp_path):
    now = report("eval", "c", "syscall(457, 0, 0, 0, 0)", "--no-time")
    stored = json.dumps(now).replace('"statmount"', '"syscall_457"')
    assert '"syscall_457"' in stored
    assert report("report", "-", input=stored) == now
    (tmp_path / "now.json").write_text(json.dumps(now))
    for name in "syscall_457", "statmount":
        rules = f"expect: {{eval/c/1: syscalls.{name} == 1}}"
        (tmp_path / "callcost.yml").write_text(rules)
        callcost("check", "--from", "now.json", cwd=tmp_path)
