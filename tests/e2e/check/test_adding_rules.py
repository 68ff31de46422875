"""`check --init` where callcost.yml exists."""

import pytest
import yaml
from harness import callcost

FILES = {
    "block": """# Ours.
probes:
    list/command:
        run: [ls]   # of this folder
    ask/c:
        call: |
            getppid();
            // the last line

# What they may do.
expect:
    list/command:
    - repeatable.execve <= 2  # generous
    # More later.
    ask/c: total == 1
""",
    "rules first": "Expect:\n  pid/c:\n    - syscalls == 1\n\nprobes:\n  ask/c: {call: getppid()}",
    "only rules": "---\nexpect:\n  trace/command: [total > 0]\n",
    "empty keys": "probes:\nexpect:\n",
    "only comments": "# To be written.\n",
}


def assert_kept(old, new):
    rest = iter(new.splitlines())
    assert all(line in rest for line in old.splitlines())


@pytest.mark.parametrize("name", FILES)
def test_a_command_is_added_and_no_line_is_lost(tmp_path, name):
    file = tmp_path / "callcost.yml"
    file.write_text(FILES[name])
    assert "added to" in callcost("check", "--init", "--", "true", cwd=tmp_path).stderr
    text = file.read_text()
    assert_kept(FILES[name], text)
    assert yaml.safe_load(text)["probes"]["trace/command"] == {"run": [True]}
    assert "repeatable.other == 0" in callcost("check", cwd=tmp_path).stdout
    assert "already" in callcost("check", "--init", "--", "true", cwd=tmp_path).stderr
    assert file.read_text() == text


def test_a_files_own_probes_get_the_rules_that_they_lack(tmp_path):
    file = tmp_path / "callcost.yml"
    file.write_text(FILES["block"])
    callcost("check", "--init", cwd=tmp_path)
    assert_kept(FILES["block"], file.read_text())
    expect = yaml.safe_load(file.read_text())["expect"]
    assert [r for r in expect["list/command"] if "execve" in r] == [
        "repeatable.execve <= 2"
    ]
    assert "repeatable.other == 0" in expect["list/command"]
    assert "total.getppid == 1" in expect["ask/[c]"]
    assert "total == 1" not in expect["ask/[c]"]
    callcost("check", cwd=tmp_path)


def test_a_second_command_gets_an_id_of_its_own(tmp_path):
    for command in "true", "ls", "ls":
        callcost("check", "--init", "--", command, cwd=tmp_path)
    probes = yaml.safe_load((tmp_path / "callcost.yml").read_text())["probes"]
    assert list(probes) == ["trace/command", "trace/command/2"]
    callcost("check", cwd=tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_the_file_keeps_its_encoding_and_line_ends(tmp_path, encoding):
    old = "# é\r\nexpect:\r\n  pid/c: syscalls == 1\r\n".encode(encoding)
    (tmp_path / "callcost.yml").write_bytes(old)
    callcost("check", "--init", "--", "true", cwd=tmp_path)
    new = (tmp_path / "callcost.yml").read_bytes()
    assert new.startswith(old) and len(new) > len(old)
    assert "\n" not in new.decode(encoding).replace("\r\n", "")
    callcost("check", cwd=tmp_path)


@pytest.mark.parametrize(
    "text, cause",
    [
        ("expect: {pid/c: total == 1}\n", "without braces"),
        ("expect: [\n", "callcost.yml:"),
    ],
)
def test_a_file_that_takes_no_lines_stays_as_it_is(tmp_path, text, cause):
    (tmp_path / "callcost.yml").write_text(text)
    done = callcost("check", "--init", "--", "true", cwd=tmp_path, status=2)
    assert cause in done.stderr
    assert (tmp_path / "callcost.yml").read_text() == text
