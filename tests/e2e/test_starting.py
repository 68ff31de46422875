"""Unusual ways to start callcost, and to start a runtime."""

import re

import pytest
from harness import CALLCOST, ONCE, rows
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
        cwd=tmp_path
    )
    assert [row["status"] for row in found.values()] == ["ok", "ok"]
