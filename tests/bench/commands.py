"""The gate on whole commands: no false alarm, and no miss."""

import collections
import contextlib
import math
import sys

from figures import runs_wanted, show
from programs import BUILD, ROOT, callcost, run, three_neighbours

sys.path.append(str(ROOT / "tests" / "e2e" / "helpers"))
import jobs  # noqa: E402

RUNS = runs_wanted(100)


def trace(command, path):
    """To a file, so that the command's own output stays out of the report."""
    run(BUILD / "callcost", "trace", "-o", path, "--", *command)
    return path


def compare(before, after):
    """The changes that fail."""
    changes = callcost("compare", before, after, check=False).json["changes"]
    return [change for change in changes if change["fails"]]


def broken_rules():
    findings = callcost("check", check=False).json["check"]["findings"]
    return [finding["rule"] for finding in findings if finding["outcome"] != "passed"]


def hold(folder, language, rounds, alarms):
    """Adds the false alarms of each gate, and returns whether both catch the careless job."""
    command = jobs.prepare(folder, language)
    run(BUILD / "callcost", "check", "--init", "--", *command)
    earlier = trace(command, "0.json")
    for number in range(1, rounds + 1):
        with three_neighbours(number % 2):
            later = trace(command, f"{number}.json")
            broken = broken_rules()
        for gate, found in (
            ("compare", [change["field"] for change in compare(earlier, later)]),
            ("check", broken),
        ):
            if found:
                alarms[gate].append(f"{language}: {', '.join(found)}")
        earlier = later
    jobs.prepare(folder, language, careless=True)
    return bool(compare(earlier, trace(command, "careless.json")) and broken_rules())


def commands(folder):
    rounds = math.ceil(RUNS / len(jobs.JOBS) / 2) * 2
    alarms, caught = collections.defaultdict(list), 0
    for language in jobs.JOBS:
        (folder / language).mkdir()
        with contextlib.chdir(folder / language):
            caught += hold(folder / language, language, rounds, alarms)
    languages = len(jobs.JOBS)
    for gate in "compare", "check":
        show(
            f"false alarms of `{gate}` on {rounds * languages} runs of unchanged commands "
            f"in {languages} languages, half of them busy",
            len(alarms[gate]),
            0,
            note="; ".join(alarms[gate]),
        )
    show(
        "languages in which both catch one more stat for each item",
        caught,
        least=languages,
    )
