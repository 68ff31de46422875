"""--versus git:REV keeps a revision apart from the user's files, under each kind of fence.

The harness holds every run here to the rule that the repository stays as it was.
"""

from __future__ import annotations

import json
import os
import pathlib
import shutil
import subprocess

import pytest
import yaml
from harness import (
    BUILD,
    PYTHON,
    by_id,
    callcost,
    marked_processes,
    report,
    snapshot,
    warning_codes,
)
from repositories import commit, git, repository, write
from workshop import run

MAIN = "--versus", "git:main"
QUIET, NOISY = "def f():\n    pass\n", "import os\ndef f():\n    os.getppid()\n"
REFUSED = {
    "mounts": (),
    "landlock": ("unshare",),
    "none": ("unshare", "landlock_create_ruleset"),
}
HAS_LANDLOCK = (
    "import ctypes, sys; sys.exit(ctypes.CDLL(None).syscall(444, 0, 0, 1) < 2)"
)
TRIALS = {
    "mounts": ("unshare", "-Urm", "true"),
    "landlock": ("/usr/bin/python3", "-c", HAS_LANDLOCK),
    "none": ("true",),
}
fenced = pytest.mark.parametrize("fence", ["mounts", "landlock"], indirect=True)


class Fence:
    def __init__(self, kind: str, sandbox: pathlib.Path) -> None:
        self.kind, self.prefix = kind, (sandbox, "errno", *REFUSED[kind], "--")

    def outputs(self, top, *command, options=(), **more) -> list[str]:
        """What the working tree, its copy and main print."""
        words = "trace", *MAIN, *options, "--", *command
        return callcost(*words, cwd=top, prefix=self.prefix, **more).stdout.split()

    def check(self, top, probe: dict, *options, **more) -> dict:
        id = "f/" + probe.pop("runtime", "command")
        rules = yaml.safe_dump({"probes": {id: probe}})
        words = "check", "-", *MAIN, *options
        return report(*words, input=rules, cwd=top, prefix=self.prefix, **more)


@pytest.fixture(params=REFUSED)
def fence(request, sandbox):
    if subprocess.run(TRIALS[request.param]).returncode and not os.environ.get("CI"):
        pytest.skip(f"this system allows no {request.param}")
    return Fence(request.param, sandbox)


def changed(tmp_path: pathlib.Path, name: str, old: str, new: str, **others: str):
    ignored = ".venv\nvendor\nnode_modules\ntarget\ntools\n"
    top = repository(tmp_path / "top", {name: old, ".gitignore": ignored, **others})
    write(top, {name: new})
    return top


def only_finding(done: dict) -> tuple[str, str]:
    (finding,) = done["check"]["findings"]
    return finding["outcome"], finding["rule"].split()[0]


@pytest.mark.parametrize(
    "build",
    [
        "/usr/bin/python3 -m venv --clear --without-pip .venv",
        "rm -rf vendor/ node_modules/ .venv/",
        "sh -c 'for f in vendor/a node_modules/a .venv/kept; do echo >>$f; done'",
    ],
)
def test_a_build_has_its_own_dependencies(tmp_path, fence, build):
    top = changed(tmp_path, "mark", "old\n", "new\n")
    write(top, dict.fromkeys([".venv/pyvenv.cfg", ".venv/kept", "vendor/a"], "1\n"))
    write(tmp_path, {"store/a": "1\n"})
    (top / "node_modules").symlink_to(tmp_path / "store")
    before = snapshot(tmp_path)
    printed = fence.outputs(top, "cat", "mark", options=("--build", build))
    assert printed == ["new", "new", "old"]
    assert snapshot(tmp_path) == before
    # The next run has them as the tree has them.
    files = "vendor/a", "node_modules/a", ".venv/kept"
    script = f"cat {' '.join(files)} | wc -c"
    assert fence.outputs(top, "sh", "-c", script) == ["6"] * 3


def test_a_dependency_that_changes_is_copied_again(tmp_path, fence):
    top = changed(tmp_path, "mark", "old\n", "new\n")
    for text in "one", "two":
        write(top, {f"vendor/{text}": "", "vendor/same-size-and-time": text + "\n"})
        os.utime(top / "vendor/same-size-and-time", (1, 1))
        script = "cat vendor/same*; ls vendor | grep -v same"
        assert fence.outputs(top, "sh", "-c", script) == [text] * 6
        (top / "vendor" / text).unlink()


def test_a_tracked_link_to_the_tree_leads_to_the_copy(tmp_path, fence):
    top = repository(tmp_path / "top", {"data/mark": "old\n", "writes": ""})
    (tmp_path / "alias").symlink_to(top)
    (top / "direct").symlink_to(top / "data")
    (top / "indirect").symlink_to(tmp_path / "alias/data/mark")
    commit(top, {})
    git(top, "branch", "--force", "main")
    git(top, "rm", "--quiet", "writes")
    write(top, {"data/mark": "new\n"})
    script = (
        "cat direct/mark indirect; ! test -e writes || echo | tee direct/a >indirect"
    )
    for _ in range(2):
        assert fence.outputs(top, "sh", "-c", script) == ["new"] * 4 + ["old"] * 2


@fenced
def test_no_name_lets_a_revision_write_to_the_users_files(tmp_path, fence):
    main = changed(tmp_path, "mark", "old\n", "new\n")
    top = tmp_path / "linked"
    git(main, "worktree", "add", "--quiet", "--detach", top, "main")
    write(tmp_path, {"build/app": "", "env/pyvenv.cfg": "", "shared/app": ""})
    places = (
        f"{top}/mark {top}/new $CALLCOST_TREE/mark {main}/.git/config ../build/app "
        f"{tmp_path}/env/pyvenv.cfg {tmp_path}/shared/app $BUILD_DIR/app"
    )
    script = (
        f"#!/bin/sh\nfor f in {places}; do echo harm | tee $f >/dev/null; done; :\n"
    )
    write(top, {"harm": script})
    (top / "harm").chmod(0o755)
    commit(top, {})
    git(top, "branch", "--force", "main")
    write(top, {"harm": "#!/bin/sh\n"})
    env = {"VIRTUAL_ENV": f"{tmp_path}/env", "BUILD_DIR": f"{tmp_path}/shared"}
    before = snapshot(tmp_path)
    options = "--build", "./harm"
    assert not fence.outputs(top, "./harm", options=options, env=env)
    assert snapshot(tmp_path) == before


@fenced
def test_a_build_folder_that_only_the_project_names_is_safe(tmp_path, fence):
    app = tmp_path / "home/objects/app"
    script = f"test {app} -nt mark || cat mark >{app} && cat {app}"
    top = changed(tmp_path, "mark", "old\n", "new\n", make=script)
    write(tmp_path / "home", {"objects/other": "", ".tool/cache": ""})
    env = {"HOME": str(tmp_path / "home")}
    for cause in "the working tree's", "CALLCOST_WRITABLE":
        done = fence.check(top, {"run": ["sh", "make"]}, env=env, status=3)
        assert cause in by_id(done)["f/command@main"]["reason"]
        assert app.read_text() == "new\n"
    env["CALLCOST_WRITABLE"] = str(app.parent)
    script = "cat mark >>~/objects/other; cat mark >>~/.tool/cache"
    fence.outputs(top, "sh", "-c", script, env=env)
    for name in "objects/other", ".tool/cache":
        assert (tmp_path / "home" / name).read_text() == "new\nnew\nold\n"


@fenced
def test_a_temporary_build_that_the_command_names_is_safe(tmp_path, fence):
    top = changed(tmp_path, "sub/mark", "old\n", "new\n")
    write(tmp_path, {"far/build/CMakeCache.txt": ""})
    script = f"cp sub/mark {tmp_path}/far/build/app; :"
    fence.outputs(top, "sh", "-c", script)
    assert (tmp_path / "far/build/app").read_text() == "new\n"


def test_git_in_a_copy_finds_no_repository_above(tmp_path, fence):
    top = changed(repository(tmp_path, {"a": ""}), "mark", "", "")
    env = {"XDG_CACHE_HOME": str(tmp_path / ".cache")}
    script = "git rev-parse --show-toplevel 2>/dev/null || echo none"
    assert fence.outputs(top, "sh", "-c", script, env=env) == [str(top), "none", "none"]


def test_a_command_that_misses_an_ignored_file_is_unknown(tmp_path):
    script = "test -e vendor.conf || exit 0; read a <vendor.conf; %s"
    top = repository(tmp_path, {"app.sh": script % ":", ".gitignore": "*.conf"})
    write(top, {"app.sh": script % "umask 0", "vendor.conf": "1\n"})
    words = "check", "-", *MAIN
    given = {"input": "probes: {f/command: {run: [sh, app.sh]}}", "cwd": top}
    (finding,) = report(*words, status=3, **given)["check"]["findings"]
    assert "vendor.conf" in finding["detail"]
    build = "--build", "sh -c 'cp $CALLCOST_TREE/vendor.conf .'"
    done = report(*words, *build, status=1, **given)
    assert only_finding(done) == ("failed", "syscalls.umask")


def test_a_build_reads_the_tree_and_the_neighbours(tmp_path, fence):
    top = changed(tmp_path, "mark", "old\n", "new\n")
    write(tmp_path, {"other/mark": "other\n"})
    build = (
        "sh -c 'cat $CALLCOST_TREE/mark ../other/mark >made; mkdir ../out; mktemp -u'"
    )
    script = "cat made 2>/dev/null || :"
    for _ in range(2):
        printed = fence.outputs(top, "sh", "-c", script, options=("--build", build))
        assert printed == ["new", "other"] * 2
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "variable",
    [
        "PATH",
        *(
            pytest.param(name, marks=pytest.mark.slow)
            for name in ("PYTHONPATH", "CPATH")
        ),
    ],
)
def test_a_variable_through_a_link_leads_to_the_copy(tmp_path, fence, variable):
    name, old, new, probe = {
        "PYTHONPATH": (
            "app.py",
            QUIET,
            NOISY,
            {"runtime": "python", "setup": "import app", "call": "app.f()"},
        ),
        "CPATH": (
            "app.h",
            "#define f()\n",
            "#define f() getppid()\n",
            {"runtime": "c", "setup": "#include <app.h>", "call": "f();"},
        ),
        "PATH": ("app", "#!/bin/sh\n", "#!/bin/sh\numask 0\n", {"run": ["app"]}),
    }[variable]
    top = repository(tmp_path / "top", {f"lib/{name}": old})
    (top / "lib" / name).chmod(0o755)
    commit(top, {})
    git(top, "branch", "--force", "main")
    alias = tmp_path / "an alias"
    alias.symlink_to(top)
    env = {variable: f"{alias}/lib:/usr/bin:/bin", "PWD": str(alias)}
    same = fence.check(alias, dict(probe), *PYTHON, env=env)
    assert only_finding(same) == ("passed", "counts")
    write(top, {f"lib/{name}": new})
    rise = fence.check(alias, probe, *PYTHON, env=env, status=1)
    added = "umask" if variable == "PATH" else "getppid"
    assert only_finding(rise) == ("failed", f"syscalls.{added}")


@pytest.mark.parametrize("kind", ["command", "call"])
def test_the_trees_absolute_path_is_the_copys_or_unknown(tmp_path, fence, kind):
    top = tmp_path / "top"
    loader = f"import sys; sys.path.insert(0, '{top}/lib'); from app import f; f()"
    changed(tmp_path, "lib/app.py", QUIET, NOISY, **{"loader.py": loader})
    probe = {
        "command": {"run": ["/usr/bin/python3", "-B", "loader.py"]},
        "call": {"runtime": "python", "setup": "import loader", "call": "loader.f()"},
    }[kind]
    is_led = fence.kind == "mounts"
    done = fence.check(top, probe, *PYTHON, status=1 if is_led else 3)
    (finding,) = done["check"]["findings"]
    if is_led:
        assert (finding["file"], finding["line"]) == ("lib/app.py", 3)
    else:
        assert finding["outcome"] == "unknown" and "top/lib/app.py" in finding["detail"]


def test_a_program_that_was_installed_from_the_tree_is_noticed(tmp_path, fence):
    source = '#include <unistd.h>\nint main(void) { return access("app.c", 0); }\n'
    top = changed(tmp_path, "app.c", "", source)
    run("cc", "-g", top / "app.c", "-o", tmp_path / "app")
    done = fence.check(top, {"run": [str(tmp_path / "app")]}, status=3)
    assert "the working tree's" in by_id(done)["f/command@main"]["reason"]


def test_a_missing_fence_is_said(tmp_path, fence):
    top = changed(tmp_path, "app.sh", "", "")
    row = by_id(fence.check(top, {"run": ["sh", "app.sh"]}))["f/command@main"]
    assert warning_codes(row) == (["unfenced"] if fence.kind == "none" else [])


def test_a_relative_path_that_ends_like_the_tree_stays(tmp_path, fence):
    top = changed(tmp_path, "mark", "", "")
    words = f"src{top}/x", f"http:/{top}/x", f"{top}2/x"
    assert fence.outputs(top, "echo", *words) == [*words] * 3


def test_a_script_of_an_environment_starts_the_copys_interpreter(tmp_path, fence):
    top = changed(tmp_path, "src/app.py", "print('old')", "print('new')")
    run("/usr/bin/python3", "-m", "venv", "--without-pip", top / ".venv")
    (site,) = top.glob(".venv/lib/*/site-packages")
    write(site, {"app.pth": f"{top}/src\n"})
    write(top, {".venv/bin/app": f"#!{top}/.venv/bin/python -I\nimport app\n"})
    (top / ".venv/bin/app").chmod(0o755)
    assert fence.outputs(top, ".venv/bin/app") == ["new", "new", "old"]


@pytest.mark.slow
def test_callcost_its_cache_and_the_tools_may_lie_in_the_tree(tmp_path, fence):
    top = changed(tmp_path, "app.py", QUIET, NOISY)
    shutil.copytree(BUILD / "lib/callcost", top / "target/lib/callcost")
    shutil.copy(BUILD / "callcost", top / "target")
    run("/usr/bin/python3", "-m", "venv", "--copies", "--without-pip", top / "tools/py")
    write(top, {".cache/tool/kept": ""})
    setup = "import app; open(os.environ['XDG_CACHE_HOME'] + '/tool/kept')"
    done = fence.check(
        top,
        {"runtime": "python", "setup": setup, "call": "app.f()"},
        *("--runtime", f"python={top}/tools/py"),
        program=top / "target/callcost",
        env={"XDG_CACHE_HOME": str(top / ".cache")},
        writes=[".cache/callcost/*"],
        status=1,
    )
    assert only_finding(done) == ("failed", "syscalls.getppid")


def test_what_a_revision_leaves_running_is_ended(tmp_path):
    top = changed(tmp_path, "app.sh", "setsid sleep 60 >/dev/null 2>&1 &", "")
    env = {"CALLCOST_TEST_MARK": str(tmp_path)}
    callcost("trace", *MAIN, "--", "sh", "app.sh", cwd=top, env=env)
    assert marked_processes(tmp_path) == []


def test_a_copy_larger_than_the_cache_lasts_to_the_next_run(tmp_path):
    top = changed(tmp_path, "mark", "", "")
    write(top, {"vendor/a": "1"})
    words = "trace", *MAIN, "--", "stat", "--format=%i,%z", "vendor/a"
    env = {"CALLCOST_CACHE_MIB": "0", "XDG_CACHE_HOME": str(tmp_path / "cache")}
    first, second = (callcost(*words, cwd=top, env=env).stdout for _ in range(2))
    assert first == second and len(set(first.splitlines())) == 3


@pytest.mark.slow
def test_uv_keeps_the_users_environment(tmp_path, fence):
    project = """
        [project]
        name = "app"
        version = "1"
        scripts = {app = "app:main"}
        [build-system]
        requires = ["uv_build"]
        build-backend = "uv_build"
    """
    name, text = "src/app/__init__.py", "def main(): print('%s')\n"
    top = changed(
        tmp_path, name, text % "old", text % "old", **{"pyproject.toml": project}
    )
    uv = os.environ["CALLCOST_TEST_UV"], "run", "--quiet", "app"
    env = {"UV_OFFLINE": "1", "UV_PYTHON": "/usr/bin/python3"}
    assert run(*uv, cwd=top, env=env) == "old\n"
    assert only_finding(fence.check(top, {"run": list(uv)}, env=env))[0] == "passed"
    write(top, {name: text % "new"})
    assert fence.outputs(top, *uv, env=env) == ["new", "new", "old"]
    assert run(top / ".venv/bin/app") == "new\n"


@pytest.mark.slow
@pytest.mark.parametrize("named_by", ["variable", "settings"])
def test_cargo_gets_a_target_folder_for_each_copy(tmp_path, fence, named_by):
    manifest = '[package]\nname = "app"\nversion = "0.1.0"\n'
    text = 'fn main() { println!("%s"); }\n'
    files = {"Cargo.toml": manifest}
    env = {"CARGO_TARGET_DIR": str(tmp_path / "target")}
    if named_by == "settings":
        files[
            ".cargo/config.toml"
        ] = f"build.target-dir = {json.dumps(env.popitem()[1])}"
    top = changed(tmp_path, "src/main.rs", text % "old", text % "new", **files)
    run("cargo", "generate-lockfile", "--offline", cwd=top)
    command = "cargo", "run", "--quiet", "--offline"
    for _ in range(2):
        printed = fence.outputs(top, *command, options=["--no-stacks"], env=env)
        assert printed == ["new", "new", "old"]
    assert run(*command, cwd=top, env=env) == "new\n"
