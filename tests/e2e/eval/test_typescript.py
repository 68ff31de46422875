"""A TypeScript module of the user's project, through a loader or Node's own support."""

import base64
import json
import os
import re
import shutil

import pytest
from counting import evaluate, own
from harness import FIXTURES, ONCE, callcost, rows

MODULE = """import { existsSync } from 'node:fs';

export interface Options {
  path: string;
}

function look(path: string): boolean {
  const name: string = `größe 𠮷` && path;
  return existsSync(name);
}

export function load(options: Options): boolean {
  return look(options.path);
}

export default load;
"""
CALL = "load({ path: '/planted' })"
FRAMES = [("look", "config.ts", 9), ("load", "config.ts", 13), (None, "call", 1)]
LOADER = {"NODE_OPTIONS": "--require ./typescript_loader.cjs"}


@pytest.fixture
def project(tmp_path):
    (tmp_path / "config.ts").write_text(MODULE, encoding="utf-8")
    shutil.copy(FIXTURES / "typescript_loader.cjs", tmp_path)
    return tmp_path


def users_frames(row):
    (site,) = [site for site in row["sites"] if "/planted" in site["paths"]]
    frames = [frame for frame in site["stack"] if not frame["object"]]
    return [
        (frame["function"], frame["file"], frame["line"])
        for frame in frames
        if not frame["file"].startswith("node:")
    ]


def test_a_loader_gives_the_counts_and_the_lines_of_the_typescript(project):
    setup = "const { load } = require('./config')"
    row, _ = evaluate("node", CALL, setup, cwd=project, env=LOADER)
    assert own(row) == {"access": 1}
    assert users_frames(row) == FRAMES


def test_a_module_that_a_loader_makes_commonjs_can_be_imported(project):
    env = {"NODE_OPTIONS": LOADER["NODE_OPTIONS"] + " --import ./register.mjs"}
    (project / "register.mjs").write_text(
        "import { register } from 'node:module'; register('./hooks.mjs', import.meta.url);"
    )
    (project / "hooks.mjs").write_text(
        "export const load = (url, context, next) => url.endsWith('.ts') ?"
        "{ format: 'commonjs', shortCircuit: true } : next(url, context);"
    )
    calls = [
        f"import {names} from './config.ts'; assert(load({{ path: '.' }}))"
        for names in ("load", "{ load }")
    ]
    found = rows("eval", "node", *calls, *ONCE, cwd=project, env=env)
    assert [row["status"] for row in found.values()] == ["ok"] * 3


@pytest.mark.slow
def test_the_newest_node_needs_no_loader(project):
    (project / "package.json").write_text('{"type": "module"}')
    node = "--runtime", f"node={os.environ['CALLCOST_TEST_NEWEST_NODE']}"
    setup = "import { load } from './config.ts'"
    row, _ = evaluate("node", CALL, setup, *node, cwd=project)
    assert own(row) == {"access": 1}
    assert users_frames(row) == FRAMES


def test_only_a_sound_map_onto_the_file_itself_changes_its_lines(tmp_path):
    maps = {
        # Column 0 is line 1 + 41; the second stretch starts past the call.
        "own": ({"sources": ["own.js"], "mappings": "AAyCA,0GACA"}, 42),
        "url": ({"sources": [(tmp_path / "url.js").as_uri()], "mappings": "AAyCA"}, 42),
        "gap": ({"sources": ["gap.js"], "mappings": ";AAyCA"}, None),
        "built": ({"sources": ["src/built.js"], "mappings": "AAyCA"}, 1),
        "cut": ({"sources": ["cut.js"], "mappings": "AAy"}, 1),
        "huge": ({"sources": ["huge.js"], "mappings": "AA" + "/" * 40 + "A"}, 1),
        "list": ([], 1),
    }
    for name, (content, _) in maps.items():
        data = base64.b64encode(json.dumps(content).encode()).decode()
        (tmp_path / f"{name}.js").write_text(
            "require('fs').existsSync('/planted');\n"
            f"//# sourceMappingURL=data:application/json;base64,{data}\n"
        )
    program = "".join(f"require('./{name}.js');" for name in maps)
    arguments = "trace", "--format", "json", "--", "node", "-e", program
    (row,) = json.loads(callcost(*arguments, cwd=tmp_path).stdout)["results"]
    lines = {
        frame["file"][:-3]: frame["line"]
        for site in row["sites"]
        if "/planted" in site["paths"]
        for frame in site["stack"]
        if re.fullmatch(r"\w+\.js", frame["file"] or "")
    }
    assert lines == {name: line for name, (_, line) in maps.items()}
