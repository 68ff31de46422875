"""A pull request in each language: green against main, one more system call, red with its line."""

from __future__ import annotations

import dataclasses
import pathlib

import pytest
import yaml
from harness import PYTHON, by_id, report
from repositories import git, repository, write
from workshop import run


@dataclasses.dataclass
class Story:
    probe: dict[str, object]
    file: str
    text: str  # HERE is where the new line goes
    added: str
    others: dict[str, str] = dataclasses.field(default_factory=dict)


CARGO = '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n'
STORIES = {
    "python": Story(
        {"setup": "import app.config", "call": "app.config.load()"},
        "app/config.py",
        "import os\n\ndef load():\n    HERE\n    return os.getppid()\n",
        'os.access("conf/app.yml", os.F_OK)',
    ),
    "node": Story(
        {"setup": "const { load } = require('./lib/config.js')", "call": "load()"},
        "lib/config.js",
        "const fs = require('fs');\n\nexports.load = function load() {\n"
        "  HERE\n  return process.ppid;\n};\n",
        "fs.existsSync('conf/app.yml');",
    ),
    "rust": Story(
        {"call": "app::load()"},
        "src/lib.rs",
        "pub fn load() -> u32 {\n    HERE\n    std::os::unix::process::parent_id()\n}\n",
        'let _ = std::fs::metadata("conf/app.yml");',
        {"Cargo.toml": CARGO, ".gitignore": "Cargo.lock\n"},
    ),
    "go": Story(
        {"setup": 'import "example.org/app/config"', "call": "config.Load()"},
        "config/config.go",
        'package config\n\nimport "os"\n\nfunc Load() int {\n'
        "\tHERE\n\treturn os.Getppid()\n}\n",
        'os.Stat("conf/app.yml")',
        {"go.mod": "module example.org/app\n\ngo 1.19\n"},
    ),
    "ruby": Story(
        {"setup": "require 'config'", "call": "load_config"},
        "lib/config.rb",
        "def load_config\n  HERE\n  Process.ppid\nend\n",
        "File.exist?('conf/app.yml')",
    ),
    "php": Story(
        {"setup": "require 'src/config.php'", "call": "load()"},
        "src/config.php",
        "<?php\nfunction load() {\n    HERE\n    return posix_getppid();\n}\n",
        "file_exists('conf/app.yml');",
    ),
    "c": Story(
        {
            "setup": "int load(void);",
            "call": "load()",
            "env": {"LDLIBS": "src/config.c"},
        },
        "src/config.c",
        "#include <unistd.h>\nint load(void)\n{\n    HERE\n    return getppid();\n}\n",
        'if (access("conf/app.yml", F_OK) == 0) return 0;',
    ),
    "java": Story(
        {"setup": "import app.Config;", "call": "Config.load()"},
        "app/Config.java",
        "package app;\npublic class Config {\n  public static int load() {\n"
        "    HERE\n    return 1;\n  }\n}\n",
        'new java.io.File("conf/app.yml").exists();',
    ),
}
STORIES["cpp"] = dataclasses.replace(
    STORIES["c"],
    probe={"setup": '#include "src/config.hpp"', "call": "load()"},
    file="src/config.hpp",
)
QUICK = "python", "c"


@pytest.mark.parametrize(
    "runtime",
    [n if n in QUICK else pytest.param(n, marks=pytest.mark.slow) for n in STORIES],
)
def test_an_added_system_call_fails_with_its_line(
    tmp_path: pathlib.Path, runtime: str
) -> None:
    story, id = STORIES[runtime], f"load/{runtime}"
    rules = yaml.safe_dump({"probes": {id: story.probe}, "expect": {id: "total <= 9"}})
    files = {story.file: story.text.replace("HERE", ""), "callcost.yml": rules}
    repository(tmp_path, {**files, **story.others})
    if runtime == "rust":
        run("cargo", "generate-lockfile", "--offline", cwd=tmp_path)

    def check(status: int) -> dict:
        options = "--versus", "git:main", *PYTHON
        return report("check", *options, cwd=tmp_path, status=status)

    green = check(0)
    assert [(f["rule"], f["observed"]) for f in green["check"]["findings"]][1:] == [
        ("counts <= git:main", "the same")
    ]
    versus = by_id(green)[f"{id}@main"]["versus"]
    assert (versus["condition"], versus["to"]) == ("git:main", id)
    assert versus["commit"] == git(tmp_path, "rev-parse", "main")

    write(tmp_path, {story.file: story.text.replace("HERE", story.added)})
    rule, rise = check(1)["check"]["findings"]
    assert (rule["outcome"], rise["outcome"]) == ("passed", "failed")
    assert (rise["id"], rise["observed"]) == (id, "1")
    line = story.text.split("HERE")[0].count("\n") + 1
    name = rise["rule"].split()[0].removeprefix("syscalls.")
    assert "stat" in name or "access" in name
    for part in ("0 at main", name, "conf/app.yml", f" {story.file}:{line}"):
        assert part in rise["detail"]
