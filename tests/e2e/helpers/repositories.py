"""Git repositories for the tests of --versus git:REV."""

from __future__ import annotations

import pathlib

from workshop import run

ALONE = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_SYSTEM": "/dev/null"}


def git(folder: pathlib.Path, *words: object) -> str:
    author = "-c", "user.name=Tester", "-c", "user.email=tester@example.org"
    return run("git", "-C", folder, *author, *words, env=ALONE).strip()


def write(folder: pathlib.Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def commit(folder: pathlib.Path, files: dict[str, str]) -> None:
    write(folder, files)
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--message", "Change it")


def repository(folder: pathlib.Path, files: dict[str, str]) -> pathlib.Path:
    """Has the files on main, and is on a branch from there."""
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "--quiet", "--initial-branch", "main")
    commit(folder, files)
    git(folder, "checkout", "--quiet", "-b", "change")
    return folder
