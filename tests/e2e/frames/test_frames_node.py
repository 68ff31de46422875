"""Node's JavaScript frames, held against the stack traces that V8 itself gives."""

import collections
import json
import re

import pytest
from harness import callcost, compile_c, rows

# here() makes one system call, and notes the stack that V8 sees on the same line.
HERE = """
const fs = require('fs'), url = require('url');
const seen = [];
const path = (name) => name?.startsWith('file:') ? url.fileURLToPath(name) : name;
module.exports = function here() {
  Error.stackTraceLimit = Infinity;
  Error.prepareStackTrace = (_, sites) => sites;
  const [sites] = [new Error().stack, fs.existsSync('/planted')];
  Error.prepareStackTrace = undefined;
  seen.push(JSON.stringify(sites.filter((site) => site.getLineNumber() && !site.isAsync()).map(
    (site) => [site.getFunctionName(), path(site.getFileName()), site.getLineNumber()])) + '\\n');
};
process.on('exit', () => fs.appendFileSync('seen', seen.join('')));
"""
NATIVES = ("--allow-natives-syntax", "--no-concurrent-recompilation")


def trace(folder, files, *command, env=None):
    for name, text in {"here.cjs": HERE, **files}.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(text.encode())
    env = {"LC_ALL": "C.UTF-8", **(env or {})}
    done = callcost("trace", "--format", "json", "--", *command, cwd=folder, env=env)
    return json.loads(done.stdout)["results"][0]


def script_frames(site):
    return [
        (f["function"], f["file"], f["line"]) for f in site["stack"] if not f["object"]
    ]


def sites_on(result, path):
    return [site for site in result["sites"] if path in site["paths"]]


def reasons(result):
    return " ".join(warning["message"] for warning in result["warnings"])


def agree(folder, files, *options, env=None):
    """Runs the first file, and returns the stacks, which must be V8's own. Each leaves out here()
    and Node's frames."""
    result = trace(folder, files, "node", *options, next(iter(files)), env=env)
    ours, theirs = collections.Counter(), collections.Counter()
    for site in sites_on(result, "/planted"):
        frames = script_frames(site)
        ours[tuple(frames[[frame[0] for frame in frames].index("here") :])] += site[
            "per_call"
        ]
    for line in (folder / "seen").read_text(encoding="utf-8").split("\n")[:-1]:
        theirs[tuple(as_shown(folder, *frame) for frame in json.loads(line))] += 1
    assert ours == theirs
    stacks = collections.Counter()
    for stack, count in ours.items():
        stacks[
            tuple(f for f in stack[1:] if not str(f[1]).startswith("node:"))
        ] += count
    return stacks


def as_shown(folder, function, file, line):
    if not file:  # what eval() runs
        return "<anonymous>", None, None
    return function or "<anonymous>", file.removeprefix(f"{folder}/"), line


TIERS = """const here = require('./here.cjs');
%NeverOptimizeFunction(here);
function inner(now) {
  if (now)
    here();
}
function middle(now) {
  inner(now);
  [now].forEach(function each(value) {
    inner(value);
  });
}
class Outer {
  constructor(now) {
    middle(now, 'one argument too many');
    this.getter;
  }
  get getter() {
    return inner(true);
  }
}
function hot(now) {
  return new Outer(now);
}
const all = [inner, middle, Outer, hot];
all.forEach((f) => %PrepareFunctionForOptimization(f));
for (let round = 0; round < 5; round++) {
  if (round == 2) { COMPILE; }
  hot(true);
}
// Node 18 can't say.
if (parseInt(process.versions.node) > 18 && !eval('%ActiveTierIsTIER(hot)'))
  throw new Error('not in the tier');
"""


@pytest.mark.parametrize(
    ("compile_it", "tier"),
    [
        ("", "Ignition"),
        ("all.forEach((f) => %CompileBaseline(f))", "Sparkplug"),
        ("%OptimizeFunctionOnNextCall(hot)", "Turbofan"),
    ],
    ids=["interpreted", "baseline", "optimized"],
)
def test_each_tier_gives_the_same_functions_and_lines(tmp_path, compile_it, tier):
    text = TIERS.replace("COMPILE", compile_it).replace("TIER", tier)
    stacks = agree(tmp_path, {"a.js": text}, *NATIVES)
    expected = [
        [("inner", 5), ("middle", 8), ("Outer", 15)],
        [("inner", 5), ("each", 10), ("middle", 9), ("Outer", 15)],
        [("inner", 5), ("get getter", 19), ("Outer", 16)],
    ]
    assert stacks == {
        tuple(
            (name, "a.js", line)
            for name, line in [*own, ("hot", 23), ("<anonymous>", 29)]
        ): 5
        for own in expected
    }


def test_code_that_warms_up_by_itself_passes_through_every_tier(tmp_path):
    text = """const here = require('./here.cjs');
    const step = (i) => i % 9973 ? i & 1 : here() | 0;
    function twice(i) {
      return step(i) +
        step(i + 1);
    }
    (function run() {
      for (let i = 1, sum = 0; i < 9973 * 200; i++)
        sum += twice(i);
    })();"""
    stacks = agree(tmp_path, {"a.js": text})
    assert {stack[1][2]: count for stack, count in stacks.items()} == {4: 199, 5: 200}


def test_a_frame_keeps_its_lines_after_its_optimized_code_is_given_up(tmp_path):
    text = """const here = require('./here.cjs');
    function leaf(last) { if (last) %DeoptimizeFunction(outer); here(); }
    %NeverOptimizeFunction(leaf);
    function inlined(last) {
      leaf(last);
      return 1;
    }
    function outer(last) {
      leaf(false);
      return inlined(last) + 1;
    }
    %PrepareFunctionForOptimization(outer); %PrepareFunctionForOptimization(inlined);
    for (let i = 0; i < 4; i++) { if (i == 2) %OptimizeFunctionOnNextCall(outer); outer(i == 3); }
    """
    stacks = agree(tmp_path, {"a.js": text}, *NATIVES)
    lines = {
        tuple(line for _, _, line in stack): count for stack, count in stacks.items()
    }
    assert lines == {(2, 9, 13): 4, (2, 5, 10, 13): 4}


def test_a_call_from_optimized_code_straight_into_c_has_its_line(tmp_path):
    text = """const os = require('os');
    function free() {
      return os.freemem();
    }
    function hot() {
      return free() + 1;
    }
    %PrepareFunctionForOptimization(hot); %PrepareFunctionForOptimization(free);
    for (let i = 0; i < 50; i++) { if (i == 5) %OptimizeFunctionOnNextCall(hot); hot(); }"""
    result = trace(tmp_path, {"a.js": text}, "node", *NATIVES, "a.js")
    counts = collections.Counter()
    for site in sites_on(result, "/proc/meminfo"):
        if site["syscall"] == "openat":
            counts[tuple(script_frames(site)[:2])] += site["per_call"]
    assert counts[("free", "a.js", 3), ("hot", "a.js", 6)] == 50


def test_modules_workers_and_children(tmp_path):
    files = {
        "main.mjs": """import here from './here.cjs';
            import { Worker } from 'worker_threads';
            import { execSync } from 'child_process';
            import { ask } from './a b/ä.mjs?fresh';
            async function later() {
              await null;
              for (let i = 0; i < 5; i++) ask();
            }
            await later();
            for (const n of [1, 2]) new Worker('./worker.cjs');
            execSync('node child.cjs; true');""",
        "a b/ä.mjs": "import here from '../here.cjs';\nexport const ask = () =>\n  here();",
        "worker.cjs": "setTimeout(function tick() {\n"
        "  for (let i = 0; i < 5; i++) require('./here.cjs')();\n});",
        "child.cjs": "const made = (function* make() {\n\n  for (;;) yield here();\n})"
        "();\nconst here = require('./here.cjs');\nfor (let i = 0; i < 5; i++) made.next();",
    }
    result = trace(tmp_path, files, "node", "main.mjs")
    counts = collections.Counter()
    for site in sites_on(result, "/planted"):
        own = [
            frame for frame in script_frames(site) if not frame[1].startswith("node:")
        ]
        counts[tuple(own[1:])] += site["per_call"]
    assert counts == {
        (("ask", "a b/ä.mjs", 3), ("later", "main.mjs", 7)): 5,
        (("tick", "worker.cjs", 2),): 10,
        (("make", "child.cjs", 3), ("<anonymous>", "child.cjs", 6)): 5,
    }


def test_names_and_sources_of_every_kind(tmp_path):
    many = [f"v{i}" for i in range(100)]
    text = f"""const here = require('./here.cjs'), vm = require('vm');\r
    function größe() {{ here(); }}\r
    function 読む𠮷() {{ größe(); }} /* \u2028 */
    exports.assigned = function () {{ 読む𠮷(); }};
    function captures() {{
      let {", ".join(many)};
      exports.assigned();
      return () => [{", ".join(many)}];
    }}
    const padding = ' '.repeat(40) + '\\n';
    const joined = padding + padding + '(function joined(f) {{ f(); }})';
    const name = 'a long name, in ' + process.argv.length + ' pieces.js';
    const first = vm.runInThisContext(joined, {{ filename: name, lineOffset: 10 }});
    const second = vm.runInThisContext(`..${{joined}}`.slice(2), `..${{name}}`.slice(2));
    for (let i = 0; i < 5; i++) first(() => second(() => eval('captures()')));
    """
    (stack,) = agree(tmp_path, {"a.js": text})
    assert stack[:4] == (
        ("größe", "a.js", 2),
        ("読む𠮷", "a.js", 3),
        ("exports.assigned", "a.js", 5),
        ("captures", "a.js", 8),
    )
    joined = [frame[1:] for frame in stack if frame[0] == "joined"]
    assert joined == [
        ("a long name, in 2 pieces.js", 3),
        ("a long name, in 2 pieces.js", 13),
    ]


@pytest.mark.slow
def test_functions_that_take_the_addresses_of_collected_ones_keep_their_own_names(
    tmp_path,
):
    text = """const here = require('./here.cjs'), vm = require('vm');
    %NeverOptimizeFunction(here);
    for (let i = 0; i < 48; i++) {
      const kind = i % 8, lines = '\\n'.repeat(kind) + ' '.repeat(8 - kind);
      const source = `(function f${kind}(g) {${lines} g(); }) // ${100 + i}`;
      const f = vm.runInThisContext(source, `${kind}.js`);
      %PrepareFunctionForOptimization(f);
      if (i % 3 == 1) %CompileBaseline(f);
      for (let n = 0; n < 3; n++) {
        if (i % 3 == 2 && n == 2) %OptimizeFunctionOnNextCall(f);
        f(here);
      }
      gc();
    }"""
    options = (*NATIVES, "--expose-gc", "--stress-compaction", "--no-compilation-cache")
    stacks = agree(tmp_path, {"a.js": text}, *options)
    assert {stack[0]: count for stack, count in stacks.items()} == {
        (f"f{kind}", f"{kind}.js", kind + 1): 18 for kind in range(8)
    }


def test_a_long_function_in_baseline_code(tmp_path):
    """Its bytecodes have wide operands, and its code covers many pages."""
    filler = "".join(f"  o.p{i} = o.q{i};\n" for i in range(3000))
    text = f"""function long(o, here) {{\n{filler}  for (let i = 0; i < 5; i++) here();\n}}
    %CompileBaseline(long);
    long({{}}, require('./here.cjs'));"""
    (stack,) = agree(tmp_path, {"a.js": text}, *NATIVES)
    assert stack[0] == ("long", "a.js", 3002)


def test_frames_while_coverage_is_collected(tmp_path):
    text = "const here = require('./here.cjs');\nfor (let i = 0; i < 5; i++)\n(() => here())();"
    stacks = agree(
        tmp_path, {"a.js": text}, env={"NODE_V8_COVERAGE": str(tmp_path / "covered")}
    )
    assert stacks == {(("<anonymous>", "a.js", 3),) * 2: 5}


def test_the_table_blames_the_users_line_and_not_a_package(tmp_path):
    (tmp_path / "node_modules").mkdir()
    (tmp_path / "node_modules/look.js").write_text(
        "module.exports = require('fs').statSync;"
    )
    (tmp_path / "node_modules/find.js").write_text(
        "exports.find = (f) => require('look')(f);"
    )
    text = """function load() {
      require('find').find('a.js');
    }
    for (let i = 0; i < 500; i++) load();"""
    (tmp_path / "a.js").write_text(text)
    table = callcost(
        "trace", "--sort", "count", "--", "node", "a.js", cwd=tmp_path
    ).stderr
    assert re.search(r" 5\d\d  statx.* a\.js:2 in load\b", table), table


@pytest.mark.parametrize(
    ("version", "reason"),
    [
        ((99, 1), "this one has another V8, 99.1"),
        ((11, 3), "this Node is stripped of v8dbg_"),
        (None, "this Node is stripped of its V8's version"),
    ],
)
def test_a_node_that_cannot_be_read_gives_native_frames_and_the_reason(
    tmp_path, version, reason
):
    source = """#include <unistd.h>
    __attribute__((noinline)) int start(void) __asm__("_ZN4node5StartEiPPc");
    int start(void) { return access("/planted", F_OK) + 1; }
    __asm__(".text; .skip 65536"); /* a runtime is large */
    int main(void) { return start() * 2; }
    """
    for part, number in zip(("major", "minor"), version or ()):
        source += (
            f'int {part} __asm__("_ZN2v88internal7Version6{part}_E") = {number};\n'
        )
    result = trace(tmp_path, {}, compile_c(source, tmp_path / "node"))
    (site,) = sites_on(result, "/planted")
    assert "node::Start" in [frame["function"] for frame in site["stack"]]
    assert reason in reasons(result)


@pytest.mark.slow
def test_explain_shows_the_users_own_lines(tmp_path):
    (tmp_path / "lib.js").write_text(
        "exports.ask = function ask() {\n  require('fs').statSync('/');\n};"
    )
    setup = "const lib = require('./lib.js');\nfunction helper() { lib.ask(); }"
    options = ("--setup", setup, "--explain", "--rounds", 1)
    found = rows("eval", "node", "let x = 1;\nhelper();", *options, cwd=tmp_path)
    (row,) = [row for row in found.values() if "helper" in row["call"]]
    stacks = {
        tuple(script_frames(s)[-3:]) for s in row["sites"] if s["syscall"] == "statx"
    }
    assert stacks == {(("ask", "lib.js", 2), ("helper", "setup", 2), (None, "call", 2))}


@pytest.mark.slow
def test_a_function_without_a_file_is_shown_by_its_name_alone() -> None:
    setup = "const f = eval('(function made() { process.getuid(); })')"
    done = callcost("eval", "node", "f()", "--setup", setup, "--no-time", "--explain")
    assert "  made\n" in done.stdout
