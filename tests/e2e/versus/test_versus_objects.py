"""--versus git:REV fetches nothing, and says how to get what a clone lacks."""

from __future__ import annotations

import os
import pathlib
import shlex

import pytest
from harness import callcost
from repositories import ALONE, commit, git, repository
from workshop import run


def outputs(top: pathlib.Path, script: str, **options) -> list[str]:
    words = "trace", "--versus", "git:origin/main", "--", "sh", "-c", script
    return callcost(*words, cwd=top, **options).stdout.split()


def follow_remedy(top: pathlib.Path, cause: str) -> None:
    words = "trace", "--versus", "git:origin/main", "--", "true"
    refusal = callcost(*words, cwd=top, status=2).stderr
    assert cause in refusal
    run(*shlex.split(refusal.split("`")[1]), env={**ALONE, "GIT_NO_LAZY_FETCH": "0"})


def served(folder: pathlib.Path, files: dict[str, str]) -> pathlib.Path:
    repository(folder, files)
    git(folder, "config", "uploadpack.allowFilter", "true")
    git(folder, "config", "uploadpack.allowAnySHA1InWant", "true")
    return folder


@pytest.mark.parametrize("filter", ["blob:none", "tree:0"])
def test_a_partial_clone(tmp_path, filter):
    origin = served(tmp_path / "origin", {"a/mark": "old\n", "gone": "1"})
    git(origin, "rm", "--quiet", "gone")
    commit(origin, {"a/mark": "new\n"})
    git(tmp_path, "clone", "--quiet", f"--filter={filter}", origin.as_uri(), "top")
    follow_remedy(tmp_path / "top", "partial clone")
    assert outputs(tmp_path / "top", "cat a/mark") == ["new", "new", "old"]


def test_a_sparse_checkout_has_sparse_copies(tmp_path):
    origin = served(tmp_path / "origin", {"a/mark": "", "b/mark": "other"})
    options = "--quiet", "--sparse", "--filter=blob:none"
    git(tmp_path, "clone", *options, origin.as_uri(), "top")
    git(tmp_path / "top", "sparse-checkout", "set", "a")
    assert outputs(tmp_path / "top", "ls") == ["a"] * 3


def test_a_submodule_that_lacks_the_commit(tmp_path):
    inner = served(tmp_path / "inner", {"mark": "old\n", ".gitignore": "built\n"})
    origin = served(tmp_path / "origin", {"a": ""})
    allowed = "-c", "protocol.file.allow=always"
    git(origin, *allowed, "submodule", "add", inner.as_uri(), "inner")
    commit(origin, {})
    git(origin, "branch", "--force", "main")
    commit(inner, {"mark": "new\n"})
    git(inner, "branch", "--force", "main")
    git(origin / "inner", "pull", "--quiet")
    commit(origin, {})
    options = "--quiet", "--recurse-submodules", "--shallow-submodules"
    git(tmp_path, *allowed, "clone", *options, origin.as_uri(), "top")
    top = tmp_path / "top"
    (top / "inner/built").write_text("built\n")
    follow_remedy(top, "a submodule lacks the commit")
    assert outputs(top, "cat inner/*") == ["built", "new", "new", "old"]


@pytest.mark.slow
def test_large_files_are_as_the_tree_has_them(tmp_path, monkeypatch):
    lfs = pathlib.Path(os.environ["CALLCOST_TEST_GIT_LFS"])
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{lfs.parent}")
    origin = served(tmp_path / "origin", {".gitattributes": "*.bin filter=lfs -text\n"})
    git(origin, "lfs", "install", "--local")
    commit(origin, {"a.bin": "old\n", "b.bin": "same\n"})
    git(origin, "branch", "--force", "main")
    commit(origin, {"a.bin": "new\n"})
    git(tmp_path, "clone", "--quiet", origin.as_uri(), "top")
    top = tmp_path / "top"
    git(top, "lfs", "install", "--local")
    assert outputs(top, "head -qc7 a.bin; echo") == ["version"] * 3
    git(top, "lfs", "pull")
    follow_remedy(top, "has not downloaded the revision's a.bin")
    for _ in range(2):
        assert outputs(top, "cat *.bin") == "new same new same old same".split()
