"""Where a process's memory is refused, it is read another way, or what it holds is unknown."""

import json
import os
import pathlib
import tempfile

import pytest
from harness import callcost, report, warning_codes
from tracing import own_line, program, traced

AS_ROOT = pytest.mark.skipif(os.geteuid() != 0, reason="only root can change its user")
# As in a container. Either of the other two lets root read a process's map.
DROPPED = "-sys_ptrace,-sys_admin,-perfmon"
WITHOUT_CAPABILITY = (
    ["setpriv", f"--bounding-set={DROPPED}"] if os.geteuid() == 0 else []
)
ASKS = """#include <sys/prctl.h>
void ask(char *path) { for (int i = 0; i < 100; i++) access(path, F_OK); }
int main(int count, char **words) {
    if (count > 2) ask("/before");
    if (count > 1) prctl(PR_SET_DUMPABLE, 0);
    ask("/plant");
}"""


@pytest.fixture(scope="module")
def refusing(sandbox):
    return [sandbox, "errno", "process_vm_readv"]


def sites_on(row, path):
    return [site for site in row["sites"] if path in site["paths"]]


def assert_unknown(row):
    assert row.get("waste") is None and row["unknown"]["waste"]
    (warning,) = [w for w in row["warnings"] if w["code"] == "unreadable"]
    assert "SYS_PTRACE" in json.dumps(warning)


def test_a_filter_that_refuses_the_quick_way_changes_nothing(tmp_path, refusing):
    app = program(tmp_path, ASKS)
    row = traced(tmp_path, app, prefix=[*refusing, "--"])
    (site,) = sites_on(row, "/plant")
    assert (site["per_call"], own_line(site)) == (100, "app.c:2")
    messages = [
        [w["message"] for w in each["waste"]] for each in (row, traced(tmp_path, app))
    ]
    assert messages[0] == messages[1] != []
    assert warning_codes(row) == []


def test_pythons_frames_are_read_under_that_filter_too(tmp_path, refusing):
    path = "/plant/" + "long/" * 700 + "end"
    code = f"import os\nfor _ in range(60): os.access('{path}', 0)"
    row = traced(tmp_path, "/usr/bin/python3", "-c", code, prefix=[*refusing, "--"])
    (site,) = [site for site in row["sites"] if site["per_call"] == 60]
    assert (own_line(site), site["paths"]) == ("<string>:2", [path])


@pytest.mark.parametrize("more", [[], ["ptrace"]])
def test_a_call_has_its_paths_under_that_filter(refusing, more):
    call = "eval", "c", 'access("/plant", 0)', "--no-time"
    row = report(*call, prefix=[*refusing, *more, "--"])["results"][-1]
    (site,) = sites_on(row, "/plant")
    assert more or own_line(site) == "call:1"


def test_the_waste_of_a_process_that_is_not_dumpable_is_unknown(tmp_path):
    row = traced(tmp_path, program(tmp_path, ASKS), "hides", prefix=WITHOUT_CAPABILITY)
    assert_unknown(row)
    assert " 100 system calls " in row["warnings"][0]["message"]
    assert warning_codes(row) == ["unreadable"]
    assert row["syscalls"]["by_name"]["access"] >= 100


def test_waste_that_was_seen_before_still_stands(tmp_path):
    app = program(tmp_path, ASKS)
    row = traced(tmp_path, app, "hides", "later", prefix=WITHOUT_CAPABILITY)
    assert ["/before" in waste["message"] for waste in row["waste"]] == [True]
    assert warning_codes(row) == ["unreadable"]


@AS_ROOT
def test_a_command_that_changes_its_user_has_its_paths_and_unknown_lines():
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        folder.chmod(0o755)
        command = "setpriv", "--reuid=65534", program(folder, ASKS)
        row = traced(folder, *command, prefix=WITHOUT_CAPABILITY)
    (site,) = sites_on(row, "/plant")
    assert site["stack"] == [] and "unreadable" in warning_codes(row)
    assert row.get("waste") != []


def test_a_call_that_cannot_be_looked_into_says_so():
    setup = "#include <sys/prctl.h>\nprctl(PR_SET_DUMPABLE, 0);"
    call = "eval", "c", 'access("/plant", 0)', "--setup", setup, "--no-time"
    row = report(*call, prefix=WITHOUT_CAPABILITY)["results"][-1]
    assert row["syscalls"]["by_name"] == {"access": 1}
    assert "SYS_PTRACE" in row["unknown"]["stacks"] and row["unknown"]["paths"]
    assert "SYS_PTRACE" in callcost(*call, prefix=WITHOUT_CAPABILITY).stdout
