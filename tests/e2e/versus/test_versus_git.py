"""--versus git:REV: what the copy holds, what can't be compared, and the errors."""

from __future__ import annotations

import json
import os
import pathlib
import shutil

import pytest
import yaml
from harness import ONCE, by_id, callcost, report, rows, warning_codes
from repositories import commit, git, repository, write
from workshop import run

MAIN = "--versus", "git:main"
QUIET, NOISY = "def f():\n    pass\n", "import os\ndef f():\n    os.getppid()\n"
# More paths than a site lists.
LOOK_AROUND = "for name in 1 2 3 4 5 6 7 8 9 %s; do test -e $name; done; :"
# Ends well only where `mark` is that of its place: "old" at main, and otherwise "new".
SORTED = 'assert {0} == ("old" if "/past-" in os.getcwd() else "new"), {0}'


def probes(**given: dict[str, object]) -> str:
    return yaml.safe_dump(
        {"probes": {k.replace("_", "/"): v for k, v in given.items()}}
    )


def outcomes(done: dict) -> dict[str, tuple[str, str | None]]:
    return {f["id"]: (f["outcome"], f["observed"]) for f in done["check"]["findings"]}


def test_new_broken_and_unbuilt_probes(tmp_path: pathlib.Path) -> None:
    broken = {"run": ["sh", "broken.sh"]}
    old = probes(broken_command=broken, moved_command={"run": ["sh", "old.sh"]})
    files = {"callcost.yml": old, ".gitignore": "*.built\n"}
    repository(tmp_path, {**files, "broken.sh": "exit 1\n"})
    rules = probes(
        broken_command=broken,
        new_command={"run": ["sh", "new.sh"]},
        moved_command={"run": ["sh", "./new.sh"]},
        outside_command={"run": ["sh", "-c", LOOK_AROUND % "absent"]},
        inside_command={"run": ["sh", "-c", LOOK_AROUND % "broken.sh"]},
        new_c={"setup": '#include "new.h"', "call": "f()"},
        unbuilt_command={"run": ["sh", "app.built"]},
    )
    scripts = dict.fromkeys(["broken.sh", "new.sh", "app.built"], "")
    write(tmp_path, {**scripts, "callcost.yml": rules, "new.h": "#define f() 1\n"})
    done = report("check", *MAIN, cwd=tmp_path, status=3)
    assert outcomes(done) == {
        "broken/command": ("unknown", None),
        "new/command": ("passed", "new"),
        "moved/command": ("unknown", None),
        "outside/command": ("unknown", None),
        "inside/command": ("passed", "the same"),
        "new/c": ("passed", "new"),
        "unbuilt/command": ("unknown", None),
    }
    found = by_id(done)
    assert found["new/c@main"]["versus"]["new"] is True
    assert "main has this probe too" in found["broken/command@main"]["reason"]
    assert "unused-revision" in warning_codes(found["outside/command@main"])
    assert "files that git ignores" in found["unbuilt/command@main"]["reason"]
    assert os.environ["XDG_CACHE_HOME"] not in json.dumps(done)


def test_a_built_command_and_its_saved_verdict(tmp_path: pathlib.Path) -> None:
    source = "#include <unistd.h>\nint main(void) {\n%s\nreturn 0; }\n"
    rules = probes(app_command={"run": ["./app"]})
    files = {"app.c": source % "", "callcost.yml": rules, ".gitignore": "app\n*.json\n"}
    repository(tmp_path, files)
    write(tmp_path, {"app.c": source % 'access("app.conf", F_OK);'})
    build = "cc -g app.c -o app"
    run(*build.split(), cwd=tmp_path)
    options = *MAIN, "--build", build, "-o", "red.json"
    shown = callcost(
        "check", *options, cwd=tmp_path, status=1, writes=["red.json"]
    ).stdout
    assert "app/command has changed since main" in shown
    assert "app.conf" in shown and "app.c:3" in shown
    again = callcost("check", "--from", "red.json", cwd=tmp_path, status=1)
    assert again.stdout == shown
    failed = callcost("check", *MAIN, "--build", "cc none.c", cwd=tmp_path, status=3)
    assert "--build failed" in failed.stderr and "none.c" in failed.stderr


@pytest.mark.slow
def test_the_place_neither_makes_a_change_nor_hides_one(tmp_path: pathlib.Path) -> None:
    repository(tmp_path, {".gitignore": "*.conf\n", "f.h": "#define f()\n"})
    write(tmp_path, {"a.conf": "", "b.conf": "", "f.h": "#define f() getppid()\n"})
    early = 'static int on; void callcost_setup(void) { on = !access("%s", F_OK); }'
    rules = probes(
        away_c={"setup": early % ".git", "call": "if (!on) getuid();"},
        lent_c={
            "setup": '#include "f.h"',
            "call": 'if (!access("a.conf", 0)) { f(); }',
        },
        blind_c={"setup": early % "b.conf", "call": "if (on) getppid();"},
    )
    options = *MAIN, "--max-slowdown", 1000, "--rounds", 1
    done = report("check", "-", *options, input=rules, cwd=tmp_path, status=3)
    counts = [f for f in done["check"]["findings"] if "slowdown" not in f["rule"]]
    assert {f["id"]: (f["outcome"], f["rule"].split()[0]) for f in counts} == {
        "away/c": ("passed", "counts"),
        "lent/c": ("failed", "syscalls.getppid"),
        "blind/c": ("unknown", "counts"),
    }
    found = by_id(done)
    assert found["away/c@copy"]["syscalls"]["by_name"] == {"getuid": 1}
    assert found["away/c@main"]["versus"]["median"] > 0
    assert "same-ignored-files" in warning_codes(found["lent/c@main"])
    assert "lent/c@copy" not in found


@pytest.mark.slow
def test_the_place_makes_no_difference_in_time(tmp_path: pathlib.Path) -> None:
    repository(tmp_path, {"work.rb": "WORK = 1\n"})
    write(tmp_path, {"work.rb": "WORK = 2\n"})
    # On this clock, a call takes a quarter longer in any copy.
    setup = """require 'work'
        $now, step = 0, ENV['CALLCOST_COPY'] ? 125_000 : 100_000
        def Process.clock_gettime(*) = $now"""
    rules = probes(
        same_ruby={"setup": setup, "call": "$now += step"},
        slower_ruby={"setup": setup, "call": "$now += step * WORK"},
    )
    options = *MAIN, "--no-count", "--rounds", 6
    found = by_id(report("run", "-f", "-", *options, input=rules, cwd=tmp_path))
    same, slower = found["same/ruby@main"], found["slower/ruby@main"]
    assert (same["versus"]["median"], slower["versus"]["median"]) == (1, 0.5)
    assert "same/ruby@copy" not in found


def test_the_copy_is_the_revision_and_git_is_left_alone(tmp_path: pathlib.Path) -> None:
    inner = repository(tmp_path / "inner", {"mark": "old"})
    top = repository(tmp_path / "a b", {"app/mark": "old", "app/gone": ""})
    git(top, "-c", "protocol.file.allow=always", "submodule", "add", inner, "app/inner")
    commit(top, {".gitattributes": "app/gone export-ignore\n"})
    git(top, "tag", "v1/0")
    commit(top / "app/inner", {"mark": "new"})
    git(top, "rm", "--quiet", "app/gone")
    write(top, {"app/mark": "new", "app/untracked": ""})
    # As a pre-commit hook has it.
    env = {"GIT_INDEX_FILE": str(top / ".git/index")}
    script = f'echo $(cat mark inner/mark ../../inner/mark "{top}/app/mark") *; >litter'
    script = script.replace(">litter", "test -e untracked || : >litter")
    for _ in range(2):
        options = "--versus", "git:v1/0", "--no-stacks", "--", "sh", "-c", script
        done = callcost("trace", *options, cwd=top / "app", env=env)
        plain, _, old = done.stdout.splitlines()
        assert (plain[:9], old[:9]) == ("newnewold", "oldoldold")
        assert old.endswith(" gone inner mark")
        assert "@v1-0" in done.stderr


@pytest.mark.parametrize("install", ["editable", "copied"])
def test_python_keeps_its_environment_and_imports_the_revision(
    tmp_path: pathlib.Path, install: str
) -> None:
    text = 'import dependency\nfrom . import _version\nmark = "%s"\n'
    files = {".gitignore": ".venv\n_version.py\n", "requirements.txt": "dependency==1"}
    repository(tmp_path, {**files, "src/app/__init__.py": text % "old"})
    package = {"app/__init__.py": text % "new", "app/_version.py": ""}
    write(tmp_path / "src", package)
    write(tmp_path, {"requirements.txt": "dependency==2"})
    run("/usr/bin/python3", "-m", "venv", "--without-pip", tmp_path / ".venv")
    (site,) = tmp_path.glob(".venv/lib/*/site-packages")
    record = {
        "app-1.dist-info/direct_url.json": json.dumps({"url": tmp_path.as_uri()}),
        "app-1.dist-info/RECORD": "app/__init__.py,,\n",
    }
    editable = {"app.pth": f"{tmp_path}/src\n"}
    write(site, editable if install == "editable" else {**package, **record})
    write(site, {"dependency.py": ""})
    options = "--setup", "import app", *MAIN, *ONCE
    env = {"VIRTUAL_ENV": str(tmp_path / ".venv")}
    call = SORTED.format("app.mark")
    row = rows("eval", "python", call, *options, cwd=tmp_path, env=env)[
        "eval/python@main/1"
    ]
    assert row["status"] == "ok", row["reason"]
    assert {"same-dependencies", "same-ignored-files"} <= set(warning_codes(row))


SITE = ".venv/lib/python3/site-packages"
OWN_RECORD = f"{SITE}/app-1.dist-info/direct_url.json"


@pytest.mark.parametrize(
    "lock, build, is_installed",
    [
        ("package-lock.json", "touch node_modules/dep/built.js", False),
        ("package-lock.json", "touch node_modules/.package-lock.json", True),
        ("uv.lock", f"touch node_modules/.package-lock.json {OWN_RECORD}.new", False),
        ("uv.lock", f"mkdir {SITE}/other-1.dist-info", True),
        ("uv.lock", f"rm -r {SITE}/dep-2.dist-info", True),
    ],
)
def test_only_an_install_of_dependencies_counts_as_one(
    tmp_path: pathlib.Path, lock: str, build: str, is_installed: bool
) -> None:
    top = tmp_path / "a[b]"
    repository(top, {".gitignore": ".venv\nnode_modules\n", lock: "1", "app.sh": ""})
    installed = ".venv/pyvenv.cfg", f"{SITE}/dep-2.dist-info/METADATA"
    installed += "node_modules/.package-lock.json", "node_modules/dep/index.js"
    write(top, dict.fromkeys(installed, ""))
    write(top, {lock: "2", OWN_RECORD: json.dumps({"url": top.as_uri()})})
    rules = probes(app_command={"run": ["sh", "app.sh"]})
    options = *MAIN, "--build", f"sh -c 'sleep 0.02; {build}'"
    status = 0 if is_installed else 3
    done = report("check", "-", *options, input=rules, cwd=top, status=status)
    codes = warning_codes(by_id(done)["app/command@main"])
    assert ("same-dependencies" in codes) != is_installed


@pytest.mark.slow
def test_an_install_that_misses_an_edit_hides_no_rise(tmp_path: pathlib.Path) -> None:
    rules = probes(
        f_python={"setup": "import app", "call": "app.f()"},
        f_command={"run": [".venv/bin/python", "-B", "-c", "import app; app.f()"]},
    )
    source = "src/app/__init__.py"
    repository(tmp_path, {".gitignore": ".venv\n", source: QUIET})
    run("/usr/bin/python3", "-m", "venv", "--without-pip", tmp_path / ".venv")
    (site,) = tmp_path.glob(".venv/lib/*/site-packages")
    installed = {
        "app/__init__.py": QUIET,
        "app-1.dist-info/direct_url.json": json.dumps({"url": tmp_path.as_uri()}),
        "app-1.dist-info/RECORD": "app/__init__.py,,\n",
    }
    write(site, installed)
    write(tmp_path, {source: NOISY.replace("getppid()", "path.exists('flag')")})
    env = {"VIRTUAL_ENV": str(tmp_path / ".venv")}
    done = report("check", "-", *MAIN, input=rules, cwd=tmp_path, env=env, status=1)
    findings = done["check"]["findings"]
    assert [(f["id"], f["outcome"], f["file"], f["line"]) for f in findings] == [
        (id, "failed", source, 3) for id in ("f/command", "f/python")
    ]
    assert "sitecustomize" not in json.dumps(findings)


def test_an_upgrade_passes_only_where_the_build_installs_the_old_dependencies(
    tmp_path: pathlib.Path,
) -> None:
    files = {"app.sh": ". vendor/lib.sh", ".gitignore": "vendor\n"}
    repository(tmp_path, {**files, "requirements.txt": "# 1"})
    write(tmp_path, {"requirements.txt": "# 2", "vendor/lib.sh": "# 2"})

    def findings(*options: object, status: int) -> list[dict]:
        rules = probes(app_command={"run": ["sh", "app.sh"]})
        words = "check", "-", *MAIN, *options
        done = report(*words, input=rules, cwd=tmp_path, status=status)
        return done["check"]["findings"]

    only_time = "--no-count", "--rounds", 6, "--max-slowdown", 1000
    for options in [], ["--build", "touch vendor/.cache"], only_time:
        (finding,) = findings(*options, status=3)
        assert "another requirements.txt" in finding["detail"]
    install = "sh -c 'cp requirements.txt vendor/lib.sh; sleep 0.02; mkdir vendor/a.dist-info'"
    findings("--build", install, status=0)
    write(tmp_path, {"requirements.txt": "test -e a || true"})
    findings("--build", install, status=1)


@pytest.mark.slow
def test_an_installed_copy_of_the_project_is_not_compared_with_itself(
    tmp_path: pathlib.Path,
) -> None:
    files = {"src/app/__init__.py": NOISY, "data": "", ".gitignore": "build\n"}
    top = repository(tmp_path / "project", files)
    site = tmp_path / "lib/site-packages"
    write(site, {"app/__init__.py": NOISY, "other/__init__.py": NOISY})
    for folder in top / "build", tmp_path / "bin":
        folder.mkdir()
        shutil.copy("/bin/cat", folder / "show")
    rules = probes(
        app_python={"setup": "import app", "call": "app.f()"},
        other_python={"setup": "import other", "call": "other.f()"},
        show_command={"run": ["show", "data"]},
        cat_command={"run": ["cat", "data"]},
    )
    env = {"PYTHONPATH": str(site), "PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
    done = report("check", "-", *MAIN, input=rules, cwd=top, env=env, status=3)
    assert {id: outcome for id, (outcome, _) in outcomes(done).items()} == {
        "app/python": "unknown",
        "other/python": "passed",
        "show/command": "unknown",
        "cat/command": "passed",
    }
    details = " ".join(each["detail"] or "" for each in done["check"]["findings"])
    assert "project's src/app/__init__.py" in details and "build/show" in details


def test_a_condition_that_gates_nothing_is_refused() -> None:
    rules = probes(f_c={"call": "getppid()"})
    done = callcost("check", "-", "--versus", "seccomp", input=rules, status=2)
    assert "nothing to check" in done.stderr and "--max-slowdown" in done.stderr
    done = callcost("check", "-", input=rules, status=2)
    assert "--init" in done.stderr and "--versus git:REV" in done.stderr
    assert "git:main" in callcost("pid/c", "--versus", "main", status=2).stderr


def test_a_workspace_of_node_links_to_the_revisions_packages(
    tmp_path: pathlib.Path,
) -> None:
    own = "packages/own/index.js"
    repository(tmp_path, {own: "exports.mark = 'old'", ".gitignore": "node_modules\n"})
    other = "exports.mark = require('own').mark"
    write(tmp_path, {own: "exports.mark = 'new'", "node_modules/other/index.js": other})
    (tmp_path / "node_modules/own").symlink_to("../packages/own")
    command = "node", "-p", "require('other').mark"
    done = callcost("trace", *MAIN, "--no-stacks", "--", *command, cwd=tmp_path)
    assert done.stdout.split() == ["new", "new", "old"]


@pytest.mark.slow
def test_a_dependency_that_was_never_downloaded_gives_way_to_the_trees(
    tmp_path: pathlib.Path,
) -> None:
    module = "module example.org/%s\n\ngo 1.19\n"
    write(
        tmp_path / "dep",
        {"go.mod": module % "dep", "dep.go": "package dep\nconst One = 1\n"},
    )
    needs = module % "app" + "require example.org/dep v1.0.0\n"
    source = 'package app\nimport "example.org/dep"\nfunc F() int { return dep.One }\n'
    top = repository(tmp_path / "app", {"go.mod": needs, "app.go": source})
    write(top, {"go.mod": needs + "replace example.org/dep => ../dep\n"})
    options = "--setup", 'import "example.org/app"', *MAIN, *ONCE
    row = rows("eval", "go", "app.F()", *options, cwd=top)["eval/go@main/1"]
    assert row["status"] == "ok", row["reason"]
    assert "same-dependencies" in warning_codes(row)


def test_each_missing_thing_has_its_remedy(tmp_path: pathlib.Path) -> None:
    def refusal(folder: pathlib.Path, revision: str, **env: str) -> str:
        options = "--versus", f"git:{revision}"
        return callcost("pid/c", *options, cwd=folder, env=env, status=2).stderr

    assert "not in a git repository; run callcost in a clone" in refusal(
        tmp_path, "main"
    )
    top = repository(tmp_path / "top", {"a": "1"})
    commit(top, {"a": "2"})
    assert "git was not found; install it" in refusal(top, "main", PATH="/none")
    for name in "mian", "--help":
        assert f"unknown revision '{name}'; `git branch --all`" in refusal(top, name)
    git(tmp_path, "clone", "--quiet", top, "whole")
    assert "did you mean git:origin/main?" in refusal(tmp_path / "whole", "main")
    shallow = tmp_path / "shallow"
    git(tmp_path, "clone", "--quiet", "--depth=1", top.as_uri(), shallow)
    assert "git fetch --unshallow" in refusal(shallow, "HEAD~1")
    _, remedy, rest, *_ = refusal(shallow, "main").split("`")
    assert "git:FETCH_HEAD" in rest
    git(shallow, *remedy.split()[1:])
    callcost("pid/c", "--versus", "git:FETCH_HEAD", *ONCE, cwd=shallow)
