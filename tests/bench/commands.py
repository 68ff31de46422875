"""The gates on whole commands: no false alarm, and no miss."""

import contextlib
import math
import re
import sys

from figures import chosen_runtimes, runs_wanted, show
from programs import BUILD, ROOT, callcost, run, three_neighbours

sys.path.append(str(ROOT / "tests" / "e2e" / "helpers"))
import jobs  # noqa: E402
import plants  # noqa: E402

RUNS = runs_wanted(100)
GATES = "`check`", "`check --versus`", "`compare`"


def begin(folder, job):
    """Commits the job with the rules of --init, and returns the options that compare with that."""
    command = jobs.prepare(folder, job)
    run(BUILD / "callcost", "check", "--init", "-o", "../0.json", "--", *command)
    run("git", "init", "-q")
    (folder / ".gitignore").write_text("job-*\n*.class\n")
    run("git", "add", ".")
    run("git", "-c", "user.name=a", "-c", "user.email=a@b", "commit", "-qm", "job")
    build = jobs.JOBS[job][1]
    return ["--versus", "git:HEAD", *(["--build", build] if build else [])]


def alarms_of(*options):
    """The findings that didn't pass: those of the rules, and those against the revision."""
    findings = callcost("check", *options, check=False).json["check"]["findings"]
    alarms = [each for each in findings if each["outcome"] != "passed"]
    rules = [each for each in alarms if each["pattern"]]
    return rules, [each for each in alarms if not each["pattern"]]


def false_alarms(number, versus):
    """For each of GATES. `check` runs alone, since it stops at its first good run."""
    this, last = f"../{number}.json", f"../{number - 1}.json"
    with three_neighbours(number % 2):
        rules, _ = alarms_of("-o", this)
        _, rises = alarms_of(*versus)
    changes = callcost("compare", last, this, check=False).json["changes"]
    return (
        [each["rule"] for each in rules],
        [each["rule"] for each in rises],
        [change["field"] for change in changes if change["fails"]],
    )


def catches(folder, language, kind, versus):
    """Whether the rules, and whether the revision, fail the change and lead with its line."""
    jobs.prepare(folder, language, planted=plants.line(language, kind))
    rules, rises = alarms_of(*versus, "-o", "../check.md")
    place = f"{jobs.JOBS[language][0]}:{jobs.planted_line(language)} in "
    shown = (folder.parent / "check.md").read_text()
    likeliest = re.findall(r"comes first:\s*```\w*\n(.*)", shown)
    return (
        any(each["outcome"] == "failed" for each in rules)
        and any(place in line for line in likeliest),
        any(each["outcome"] == "failed" and place in each["detail"] for each in rises),
    )


def commands(folder):
    chosen = chosen_runtimes(jobs.JOBS)
    rounds = math.ceil(RUNS / len(chosen) / 2) * 2
    alarms, misses = {gate: [] for gate in GATES}, {gate: [] for gate in GATES[:2]}
    for job in chosen:
        project = folder / job / "project"
        project.mkdir(parents=True)
        with contextlib.chdir(project), plants.peer():
            versus = begin(project, job)
            for number in range(1, rounds + 1):
                for gate, found in zip(GATES, false_alarms(number, versus)):
                    alarms[gate] += [f"{job}: {', '.join(found)}"] if found else []
            for kind in plants.KINDS if job in plants.LINES else []:
                for gate, caught in zip(misses, catches(project, job, kind, versus)):
                    misses[gate] += [] if caught else [f"{job}: {kind}"]
    for gate, found in alarms.items():
        show(
            f"false alarms of {gate} on {rounds * len(chosen)} runs of {len(chosen)} "
            "unchanged commands, half of them busy",
            len(found),
            0,
            note="; ".join(found),
        )
    planted = len(plants.KINDS) * sum(job in plants.LINES for job in chosen)
    for gate, missed in misses.items():
        show(
            f"of {planted} planted changes, those that {gate} catches with their line",
            planted - len(missed),
            least=planted,
            note="; ".join(missed),
        )
