"""Which differences from a revision one paired run shows."""

from __future__ import annotations

import pathlib
from math import ceil
from statistics import median

from figures import chosen_runtimes, runs_wanted, show
from programs import callcost, run
from times import differs

# A file of the project, and the setup that loads it. STEPS is the amount of work.
PROJECTS = {
    "c": (
        "work.h",
        "static unsigned long state = 1;\n"
        "__attribute__((noinline)) static unsigned long work(void) {\n"
        "    for (int i = 0; i < 20 * STEPS; i++) state ^= state * 31 + (state >> 7);\n"
        "    return state;\n}\n",
        '#include "work.h"',
    ),
    "python": (
        "work.py",
        "def work():\n    x = 1\n    for i in range(STEPS):\n"
        "        x = (x * 3 + i) & 7\n    return x\n",
        "from work import work",
    ),
}


def repository(project: pathlib.Path) -> tuple[object, ...]:
    """Makes one, and returns the start of a command for it."""
    run("git", "init", project)
    return "git", "-C", project, "-c", "user.name=b", "-c", "user.email=b@example.org"


def dependencies(folder: pathlib.Path) -> None:
    """What 30,000 installed files add to a comparison that has been made before."""
    seconds = []
    for packages in 0, 1500:
        project = folder / f"with-{packages}"
        git = repository(project)
        (project / "app.py").write_text("def f(): pass\n")
        run(*git, "add", "app.py")
        run(*git, "commit", "--no-gpg-sign", "--message", "Begin")
        for number in range(packages * 20):
            file = project / f"node_modules/p{number // 20}/{number}.js"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text("//\n" * 2000)
        options = "--setup", "import app", "--env", f"CALLCOST_PROJECT={project}"
        options += "--versus", "git:HEAD", "--no-time"
        options += "--runtime", "python=/usr/bin/python3"
        runs = [callcost("eval", "python", "app.f()", *options) for _ in range(6)]
        seconds.append(median(each.seconds for each in runs[1:]))
    show(
        "seconds that 30,000 files of dependencies add to a later run",
        seconds[1] - seconds[0],
        2,
        note=f"{seconds[1] / seconds[0]:.2f} times; the first takes {runs[0].seconds:.1f} s",
    )


def versus(folder: pathlib.Path) -> None:
    """Each run holds the tree against a revision like it, and one with less work."""
    dependencies(folder)
    runs = runs_wanted(100)
    for runtime in chosen_runtimes(PROJECTS):
        name, text, setup = PROJECTS[runtime]
        project = folder / runtime
        git = repository(project)
        for tag, steps in ("less", 200), ("same", 210):
            (project / name).write_text(text.replace("STEPS", str(steps)))
            run(*git, "add", name)
            run(*git, "commit", "--no-gpg-sign", "--message", tag)
            run(*git, "branch", tag)
        options = "--setup", setup, "--env", f"CALLCOST_PROJECT={project}", "--no-count"
        options += "--versus", "git:same", "--versus", "git:less"
        options += "--runtime", "python=/usr/bin/python3"  # a shim is slow to start
        done = [callcost("eval", runtime, "work()", *options) for _ in range(runs)]
        same, less = (
            [each.rows[f"eval/{runtime}@{tag}/1"]["versus"] for each in done]
            for tag in ("same", "less")
        )
        show(
            f"{runtime}: an unchanged tree called different, of {runs}",
            sum(map(differs, same)),
            runs // 100,
            note=f"a run takes {median(each.seconds for each in done):.1f} s",
        )
        show(
            f"{runtime}: 5% more work than the revision found, of {runs}",
            sum(differs(ratio) and ratio["median"] < 1 for ratio in less),
            least=ceil(0.95 * runs),
            note=f"the ratio is {1 / median(ratio['median'] for ratio in less):.3f}",
        )
