"""Counts one call of the user's."""


from harness import PYTHON, report

ZERO = ("--expect", "syscalls == 0")


def evaluate(language, call, setup="", *options, **keywords):
    """The call's row, with the findings about it."""
    arguments = "eval", language, call, "--setup", setup, "--no-time", *PYTHON
    found = report(*arguments, *options, **keywords)
    row = found["results"][-1]
    return row, found.get("check", {}).get("findings")


def own(row):
    return row["syscalls"]["by_name"]


def total(row):
    return row["syscalls"]["total"]["by_name"]
