"""Unusual ways to start callcost, and to start a runtime."""

import os
import re

import pytest
from harness import CALLCOST, ONCE, callcost, rows
from workshop import run


@pytest.mark.parametrize("options", [[], ["--argv0", "other"]])
def test_started_through_the_loader_it_finds_its_own_files(tmp_path, options):
    headers = run("readelf", "--program-headers", CALLCOST)
    (loader,) = re.findall(r"interpreter: (.*)]", headers)
    (tmp_path / "link").symlink_to(CALLCOST)
    found = rows(
        "pid/c",
        "pid/rust",
        *ONCE,
        prefix=[loader, *options],
        program="./link",
        cwd=tmp_path,
    )
    assert [row["status"] for row in found.values()] == ["ok", "ok"]


def wrapper(path, program):
    path.write_text(f'#!/bin/sh\nexport SET_UP=yes\nexec {program} "$@"\n')
    path.chmod(0o755)
    return path


@pytest.mark.parametrize("name, program", [("ruby", "ruby"), ("python", "python3")])
def test_a_dropped_wrapper_is_said_once(tmp_path, name, program):
    script = wrapper(tmp_path / "wrapper", f"/usr/bin/{program}")
    options = "--runtime", f"{name}@x=./wrapper", *ONCE
    done = callcost(f"pid/{name}", f"cwd/{name}", *options, cwd=tmp_path)
    (line,) = done.stderr.splitlines()
    assert line.startswith(f"callcost: --runtime {name}@x: {script} is only asked ")
    assert f"/usr/bin/{program}" in line and "--env" in line


def test_the_advice_keeps_what_a_wrapper_sets_up(tmp_path):
    script = wrapper(tmp_path / "wrapper", "/usr/bin/ruby")
    command = "eval", "ruby", "ENV.fetch('SET_UP')", *ONCE
    callcost(*command, "--runtime", f"ruby={script}", status=3)
    callcost(*command, "--runtime", f"ruby={script}", "--env", "SET_UP=yes")


@pytest.mark.parametrize("named", [None, "ruby", "shims/ruby", "link", "/usr"])
def test_a_shim_in_path_and_a_link_are_no_news(tmp_path, named):
    (tmp_path / "shims").mkdir()
    wrapper(tmp_path / "shims" / "ruby", "/usr/bin/ruby")
    (tmp_path / "link").symlink_to("/usr/bin/ruby")
    env = {"PATH": f"{tmp_path}/shims:{tmp_path}:{os.environ['PATH']}"}
    options = ["--runtime", f"ruby={named}"] if named else []
    assert callcost("pid/ruby", *options, *ONCE, cwd=tmp_path, env=env).stderr == ""
