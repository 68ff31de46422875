"""Calls see the user's project, as it is now."""

import json
import pathlib
import subprocess

import pytest
from harness import ONCE, compile_c, rows

CARGO_TOML = '[package]\nname = "%s"\nversion = "0.1.0"\nedition = "2021"\n'

# Files, in which VALUE changes between two runs; a setup; a call that fails unless it is 1.
PROJECTS = {
    "python": ({"mine.py": "value = VALUE"}, "import mine", "assert mine.value == 1"),
    "node": (
        {
            "node_modules/dep/index.js": "exports.value = VALUE;",
            "mine.mjs": "export { value } from 'dep';",
        },
        "import { value as v } from './mine.mjs'\nconst dep = require('dep')",
        "assert(v === 1 && dep.value === 1)",
    ),
    "ruby": (
        {"lib/dep.rb": "DEP = VALUE", "mine.rb": "require 'dep'"},
        "require_relative 'mine'",
        "raise unless DEP == 1",
    ),
    "php": (
        {"src/dep.php": "<?php const DEP = VALUE;", "mine.php": "<?php $v = DEP;"},
        "require __DIR__ . '/src/dep.php'; require 'mine.php'",
        "$v === 1 or throw new Error()",
    ),
    "c": (
        {"mine.h": "enum { value = VALUE };"},
        '#include "mine.h"',
        "if (value != 1) abort();",
    ),
    "go": (
        {
            "go.mod": "module example.test/mine\ngo 1.18\n",
            "internal/dep/dep.go": "package dep\nconst Value = VALUE\n",
        },
        'import "example.test/mine/internal/dep"',
        "if dep.Value != 1 { os.Exit(1) }",
    ),
    "java": (
        {
            "app/Mine.java": "package app; public class Mine { public static final int V = VALUE; }"
        },
        "import app.Mine;",
        "if (Mine.V != 1) throw new Error();",
    ),
    "rust": (
        {
            "Cargo.toml": CARGO_TOML % "my-crate"
            + '[dependencies]\ndep = {path = "dep"}\n',
            "src/lib.rs": "pub fn value() -> u8 { dep::N }",
            "dep/Cargo.toml": CARGO_TOML % "dep",
            "dep/src/lib.rs": "pub const N: u8 = VALUE;",
        },
        "use my_crate::value;",
        "assert!(value() == 1 && dep::N == 1)",
    ),
}


def write(folder, files, value=1):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text.replace("VALUE", str(value)))


def outcome(language, setup, call, *options, **keywords):
    arguments = ["eval", language, call, "--setup", setup, *ONCE, *options]
    return rows(*arguments, status=None, **keywords)[f"eval/{language}/1"]


@pytest.mark.slow
@pytest.mark.parametrize("language", PROJECTS)
def test_a_call_sees_the_project_and_its_changes(language, tmp_path):
    files, setup, call = PROJECTS[language]
    project = tmp_path / "my prøject"
    write(project, files)
    assert outcome(language, setup, call, cwd=project)["reason"] is None

    write(project, files, value=22)
    by_path = ["--env", "CALLCOST_PROJECT=my prøject"]
    assert outcome(language, setup, call, *by_path, cwd=tmp_path)["status"] == "failed"

    added = {path.name for path in project.rglob("*")}
    added -= {part for name in files for part in pathlib.Path(name).parts}
    assert {name for name in added if "pyc" not in name} <= {"Cargo.lock"}


def test_a_project_is_found_by_path(tmp_path):
    files, setup, call = PROJECTS["rust"]
    write(tmp_path / "crate", files)
    env = {"CALLCOST_PROJECT": "crate/src"}
    assert outcome("rust", setup, call, env=env, cwd=tmp_path)["reason"] is None
    assert "CALLCOST_PROJECT names" in outcome("rust", setup, call, env=env)["reason"]


def test_a_broken_project_matters_only_to_calls_that_need_it(tmp_path):
    write(tmp_path, {"Cargo.toml": CARGO_TOML % "mine", "src/lib.rs": "broken"})
    assert outcome("rust", "", "1", cwd=tmp_path)["reason"] is None
    assert "src/lib.rs:1" in outcome("rust", "", "mine::f()", cwd=tmp_path)["reason"]


def test_built_in_probes_ignore_the_working_directory(tmp_path):
    write(tmp_path, {"socket.py": "raise SystemExit", "etc.rb": "exit"})
    results = rows("hostname/python", "cpus/ruby", *ONCE, cwd=tmp_path)
    assert [row["status"] for row in results.values()] == ["ok", "ok"]


def test_a_virtual_environment(tmp_path):
    venv = tmp_path / "venv"
    subprocess.run(
        ["/usr/bin/python3", "-m", "venv", "--without-pip", venv], check=True
    )
    write(next(venv.glob("lib/*/site-packages")), {"only_here.py": ""})
    job = ("python", "import only_here", "1")
    assert outcome(*job, "--runtime", f"python={venv}")["reason"] is None
    assert outcome(*job, env={"VIRTUAL_ENV": str(venv)})["reason"] is None
    assert "ModuleNotFoundError" in outcome(*job)["reason"]


def test_a_class_path(tmp_path):
    write(
        tmp_path,
        {"Worker.java": "public class Worker { static int f() { return 1; } }"},
    )
    subprocess.run(["javac", "-d", "classes", "Worker.java"], cwd=tmp_path, check=True)
    (tmp_path / "Worker.java").unlink()
    row = outcome("java", "", "Worker.f()", "--env", "CLASSPATH=classes", cwd=tmp_path)
    assert row["reason"] is None


def test_each_probe_is_built_with_its_own_flags(tmp_path):
    compile_c("int mine(void) { return 7; }", tmp_path / "libmine.so")
    call = "if (mine() != WANTED) abort();"
    probes = {
        f"flags/c/{name}": {"setup": "int mine(void);", "call": call, "env": env}
        for name, env in {
            "right": {
                "CFLAGS": "-Wall -Wextra -Werror '-DWANTED=3 + 4'",
                "LDLIBS": "-lmine",
            },
            "wrong": {"CFLAGS": "-DWANTED=8", "LDLIBS": "-lmine"},
            "unlinked": {"CFLAGS": "-DWANTED=7"},
        }.items()
    }
    (tmp_path / "mine.yml").write_text(json.dumps({"probes": probes}))
    results = rows("run", "-f", "mine.yml", *ONCE, cwd=tmp_path, status=3)
    assert results["flags/c/right"]["reason"] is None
    assert "SIGABRT" in results["flags/c/wrong"]["reason"]
    assert "undefined reference to `mine'" in results["flags/c/unlinked"]["reason"]


@pytest.mark.slow
def test_debians_rust_builds_calls_and_packages(tmp_path):
    files, setup, call = PROJECTS["rust"]
    write(tmp_path, files)
    old = ["--runtime", "rust=/usr/bin/rustc"]
    assert outcome("rust", setup, call, *old, cwd=tmp_path)["reason"] is None


@pytest.mark.slow
def test_a_rust_module_is_imported_unless_a_crate_has_its_name(tmp_path):
    files = {
        "Cargo.toml": CARGO_TOML % "iter",
        "src/lib.rs": "pub fn once(_: u8) -> u8 { 7 }",
    }
    write(tmp_path / "crate", files)
    call = 'panic!("{:?}", iter::once(1))'
    outside = outcome("rust", "", call, cwd=tmp_path)["reason"]
    # Debian 12's compiler suggests no module.
    suggests = b" 1.63." not in subprocess.check_output(["rustc", "--version"])
    assert ("panic: Once" if suggests else "E0433") in outside
    assert "panic: 7" in outcome("rust", "", call, cwd=tmp_path / "crate")["reason"]
