"""Planted system calls land on their lines in Python, Ruby, C, C++, Rust and Go."""

import json
import os
import platform
import re
import shutil
import struct
import subprocess

import pytest
from harness import FIXTURES, PYTHON, callcost, compile_c, report
from tracing import whole_stack

SLOW = pytest.mark.slow
X86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="x86-64's instructions")


class Trace:
    """A traced command: its row, and the lines that it printed."""

    def __init__(self, folder, *command):
        done = callcost("trace", "--format", "json", "--", *command, cwd=folder)
        start = re.search(r"^\{", done.stdout, re.MULTILINE).start()
        self.printed = done.stdout[:start].splitlines()
        self.row = json.loads(done.stdout[start:])["results"][0]

    def stack(self, path):
        (site,) = [site for site in self.row["sites"] if path in site["paths"]]
        return whole_stack(self.row, site)

    def users(self, path):
        return [
            (frame["function"], frame["file"], frame["line"])
            for frame in self.stack(path)
            if frame.get("author") == "user"
        ]

    def lines(self, path):
        return [frame for frame in self.users(path) if frame[1]]

    def says(self, words):
        return words in json.dumps([self.row["unknown"], self.row["warnings"]])


def interpreter(name):
    return os.environ[name] if name.isupper() else name


def scripted(stack):
    return [
        [frame["function"], os.path.basename(frame["file"]), frame["line"]]
        for frame in stack
        if not frame["object"]
    ]


def trace_planted(folder, script, *command):
    """Through a shell script. Gives the trace, and the runtime's own stack for each path."""
    shutil.copy(FIXTURES / "frames" / script, folder)
    (folder / "start.sh").write_text(f'"$@" {script}\ntrue\n')
    trace = Trace(folder, "sh", "start.sh", *command)
    seen = {
        path: [[name, os.path.basename(file), line] for name, file, line in stack]
        for path, stack in map(json.loads, trace.printed)
    }
    return trace, seen


@pytest.mark.parametrize(
    "python", ["/usr/bin/python3", pytest.param("CALLCOST_TEST_PYTHON314", marks=SLOW)]
)
def test_pythons_frames_are_those_that_python_itself_sees(tmp_path, python):
    trace, seen = trace_planted(tmp_path, "planted.py", interpreter(python))
    assert not trace.says("could not be read")
    assert len(seen) > 50 and len(seen["plant-deep"]) > 300
    for path, stack in seen.items():
        expected = [[name, file, line or None] for name, file, line in stack]
        assert scripted(trace.stack(path)) == expected, path
    authors = {f["function"]: f.get("author") for f in trace.stack("plant-thread")}
    assert (authors["plant"], authors["_bootstrap"]) == ("user", "standard")
    order = [frame["function"] for frame in trace.stack("plant-callback")]
    assert order.index("<lambda>") < order.index("ffi_call") < order.index("<module>")


@pytest.mark.parametrize(
    "ruby", ["/usr/bin/ruby", pytest.param("CALLCOST_TEST_RUBY34", marks=SLOW)]
)
def test_rubys_frames_are_those_that_ruby_itself_sees(tmp_path, ruby):
    trace, seen = trace_planted(tmp_path, "planted.rb", interpreter(ruby))
    assert len(seen) == 19 and len(seen["plant-deep"]) > 300
    for path, stack in seen.items():
        # Ruby also lists these methods of its own, and later versions put the class first.
        expected = [
            [name.replace("Object#", ""), file, line]
            for name, file, line in stack
            if not re.search(r"\b(each|times|fork)$", name)
        ]
        found = scripted(trace.stack(path))
        assert [f for f in found if "<internal:" not in f[1]] == expected, path


def test_a_forked_ruby_ends_without_a_word_about_missing_frames(tmp_path):
    code = "Process.wait(fork { File.exist?('plant') })"
    trace = Trace(tmp_path, "/usr/bin/ruby", "--disable=gems", "-e", code)
    assert trace.users("plant") == [("block in <main>", "-e", 1), ("<main>", "-e", 1)]
    assert not trace.says("frames are missing")


def test_a_package_is_told_from_the_users_code(tmp_path):
    packages = tmp_path / "env/lib/python3.11/site-packages"
    packages.mkdir(parents=True)
    (packages / "lent.py").write_text("import os\ndef ask(): os.path.exists('plant')\n")
    code = f"import sys; sys.path.append('{packages}')\nimport lent\nfor _ in range(40): lent.ask()"
    stack = Trace(tmp_path, "/usr/bin/python3", "-c", code).stack("plant")
    assert [(f["function"], f["author"]) for f in stack if not f["object"]] == [
        ("exists", "standard"),
        ("ask", "package"),
        ("<module>", "user"),
    ]


def test_a_signals_handler_is_not_put_down_to_the_line_that_it_interrupts(tmp_path):
    code = """import os, signal
signal.signal(signal.SIGUSR1, lambda *_: os.access('plant', 0))
for _ in range(40): signal.raise_signal(signal.SIGUSR1)"""
    trace = Trace(tmp_path, "/usr/bin/python3", "-c", code)
    assert trace.lines("plant") == [
        ("<lambda>", "<string>", 2),
        ("<module>", "<string>", 3),
    ]
    (back,) = [site for site in trace.row["sites"] if site["syscall"] == "rt_sigreturn"]
    assert back["per_call"] == 40 and scripted(back["stack"]) == []


@X86
def test_code_of_an_unknown_runtime_ends_a_stack_and_that_is_said(tmp_path):
    source = r"""#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
int main(void) {
    /* push %rax; call *%rdx; pop %rdx; ret */
    void *code = mmap(0, 9, PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int (*call)(char *, int, void *) = memcpy(code, "\x50\xff\xd2\x5a\xc3", 5);
    return !call("plant", 0, access);
}"""
    trace = Trace(tmp_path, compile_c(source, tmp_path / "app", "-g"))
    assert [frame["function"] for frame in trace.stack("plant")] == ["access"]
    assert trace.says("code was made at run time")


def test_a_stack_past_the_limit_keeps_its_innermost_frames_and_says_so(tmp_path):
    code = """import os, sys
sys.setrecursionlimit(9999)
def descend(depth): return descend(depth - 1) if depth else os.access('plant', 0)
for _ in range(20): descend(1500)"""
    trace = Trace(tmp_path, "/usr/bin/python3", "-c", code)
    assert set(trace.users("plant")) == {("descend", "<string>", 3)}
    assert trace.says("only the innermost 1024 frames")


@pytest.mark.parametrize(
    "symbols, reason",
    [
        ("void Py_GetVersion(void) {}", "Python 3.11 and later, and this one is older"),
        (
            "void Py_GetVersion(void) {} const long Py_Version = 0x036300f0;",
            "an unknown build of 3.99",
        ),
        (
            "void Py_GetVersion(void) {} const long Py_Version = 0x030e00f0;"
            'char _PyRuntime[4096] = "xdebugpy";',
            "an unknown build of 3.14",
        ),
        ("const int ruby_api_version[] = {2, 7, 0};", "an unknown build of 2.7"),
        ("int zend_execute_ex;", "(NTS), and this is an unknown build"),
        (
            'int zend_execute_ex; const char id[] = "API20220829,TS";',
            "this is the build API20220829,TS",
        ),
    ],
)
def test_an_unknown_runtime_gives_native_frames_and_why(tmp_path, symbols, reason):
    main = '#include <unistd.h>\nint main(void) { return !access("plant", 0); }\n'
    trace = Trace(tmp_path, compile_c(main + symbols, tmp_path / "app"))
    assert "main" in [frame["function"] for frame in trace.stack("plant")]
    assert trace.says(reason)


C = """#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
static inline int inlined(const char *path) { return !fopen(path, "r"); }
__attribute__((noinline)) int plant(const char *path) { return inlined(path) + 1; }
void *threaded(void *nothing) { return (char *)nothing + plant("plant-thread"); }
int main(void)
{
    pthread_t thread;
    int sum = plant("plant-main");
    pthread_create(&thread, NULL, threaded, NULL);
    pthread_join(thread, NULL);
    if (fork() == 0)
        _exit(plant("plant-child"));
    wait(NULL);
    return sum - 2;
}
"""
C_CALLERS = {
    "plant-main": ("main", 11),
    "plant-thread": ("threaded", 7),
    "plant-child": ("main", 15),
}
SEPARATE = "objcopy --only-keep-debug app app.debug && strip app"
SEPARATE += " && objcopy --add-gnu-debuglink=app.debug app"


def build(folder, name, source, command):
    (folder / name).write_text(source)
    subprocess.run(command, shell=True, check=True, cwd=folder)
    return Trace(folder, "./app")


@pytest.mark.parametrize(
    "command",
    [
        "cc -O2 -g app.c -o app",
        "cc -O0 -g -static app.c -o app",
        "cc -O2 -g -gsplit-dwarf app.c -o app",
        f"cc -O2 -g app.c -o app && {SEPARATE}",
        f"cc -O2 -g -Wl,--build-id=none app.c -o app && {SEPARATE}",
        pytest.param("musl-gcc -O2 -g app.c -o app", marks=X86),
        pytest.param("musl-gcc -O2 -g -static app.c -o app", marks=X86),
        "c++ -O2 -g -xc++ app.c -o app",
    ],
)
def test_c_with_debug_information_has_lines(tmp_path, command):
    trace = build(tmp_path, "app.c", C, command)
    assert not trace.says("frames are missing")
    for path, (caller, line) in C_CALLERS.items():
        assert trace.lines(path) == [
            ("inlined", "app.c", 5),
            ("plant", "app.c", 6),
            (caller, "app.c", line),
        ]


@pytest.mark.parametrize(
    "command",
    [
        "cc -O2 app.c -o app",
        "cc -O2 -static app.c -o app",
        pytest.param("cc -O2 -fno-asynchronous-unwind-tables app.c -o app", marks=X86),
        pytest.param(
            "cc -O0 -Dinline='inline __attribute__((always_inline))'"
            " -fno-asynchronous-unwind-tables app.c -o app",
            marks=X86,
        ),
    ],
)
def test_c_without_debug_information_has_functions(tmp_path, command):
    trace = build(tmp_path, "app.c", C, command)
    assert trace.says("app has no debug information")
    for path in "plant-main", "plant-thread":
        expected = [("plant", None, None), (C_CALLERS[path][0], None, None)]
        assert trace.users(path)[:2] == expected


@pytest.mark.parametrize("flags", ["", "-Wl,--build-id=none"])
def test_the_debug_file_of_another_build_gives_no_lines(tmp_path, flags):
    other = (
        f"(echo; echo 'int more;'; cat app.c) | cc -O2 -g {flags} -xc - -o app.debug"
    )
    command = f"cc -O2 -g {flags} app.c -o app && {SEPARATE} && {other}"
    trace = build(tmp_path, "app.c", C, command)
    assert set(trace.users("plant-main")) == {(None, None, None)}
    assert trace.says("app is stripped")


def test_a_library_that_is_loaded_later_has_lines(tmp_path):
    (tmp_path / "app.c").write_text(C)
    subprocess.run(
        "cc -g -shared -fPIC app.c -o app.so".split(), cwd=tmp_path, check=True
    )
    code = "import ctypes\nfor _ in range(40): ctypes.CDLL('./app.so').plant(b'plant')"
    assert Trace(tmp_path, "/usr/bin/python3", "-c", code).users("plant") == [
        ("inlined", "app.c", 5),
        ("plant", "app.c", 6),
        ("<module>", "<string>", 2),
    ]


RUST = """fn plant(path: &str) -> bool {
    std::fs::metadata(path).is_ok()
}
fn main() {
    plant("plant-main");
    std::thread::spawn(|| plant("plant-thread")).join().unwrap();
}
"""


def test_rust_has_lines(tmp_path):
    trace = build(tmp_path, "app.rs", RUST, "rustc -g app.rs")
    plant = ("app::plant", "app.rs", 2)
    assert trace.lines("plant-main") == [plant, ("app::main", "app.rs", 5)]
    in_thread = [plant, ("app::main::{{closure}}", "app.rs", 6)]
    assert trace.users("plant-thread") == in_thread


GO = """package main
import "os"
func inlined(path string) { os.Stat(path) }
//go:noinline
func plant(path string) { inlined(path) }
func main() {
    plant("plant-main")
    done := make(chan int)
    go func() { plant("plant-goroutine"); done <- 1 }()
    <-done
}
"""


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "-ldflags='-s -w'",
        pytest.param("-ldflags='-s -w' -trimpath -buildmode=pie", marks=SLOW),
    ],
)
def test_go_has_lines_also_when_stripped(tmp_path, flags):
    (tmp_path / "go.mod").write_text("module app\ngo 1.19\n")
    trace = build(tmp_path, "app.go", GO, f"go build {flags} -o app .")
    assert not trace.says("frames are missing")
    file = "app/app.go" if "trimpath" in flags else "app.go"
    inner = [("main.inlined", file, 3), ("main.plant", file, 5)]
    assert trace.users("plant-main") == [*inner, ("main.main", file, 7)]
    assert trace.users("plant-goroutine") == [*inner, ("main.main.func1", file, 9)]


@SLOW
@pytest.mark.parametrize("mode", ["exe", "pie"])
def test_the_newest_go_has_its_inlined_calls_when_stripped(tmp_path, mode):
    go = os.environ["CALLCOST_TEST_NEWEST_GO"]
    trace = build(
        tmp_path, "app.go", GO, f"{go} build -ldflags='-s -w' -buildmode={mode} app.go"
    )
    assert not trace.says("frames are missing")
    assert [line for _, _, line in trace.users("plant-main")] == [3, 5, 7]


@pytest.mark.parametrize("is_there", [True, False])
def test_a_go_that_moves_its_inlined_calls_has_them_or_says_so(tmp_path, is_there):
    """The runtime needs its moduledata as it is, so callcost gets a copy that it comes to first."""
    mark, words, gofunc = 0x1122334455667788, 56, 38
    copy = f"var module = [{words}]uint64{{{mark}}}\nfunc init() {{ module[{words - 1}]++ }}\n"
    (tmp_path / "app.go").write_text(GO + copy)
    subprocess.run(
        ["go", "build", "-ldflags=-s -w", "app.go"], cwd=tmp_path, check=True
    )
    data = bytearray((tmp_path / "app").read_bytes())
    header = re.search(rb"[\xf0\xf1]\xff\xff\xff\0\0[\1\4]\x08", data).start()
    (base,) = struct.unpack_from(
        "Q", data, 64 + 56 + 56 + 16
    )  # of the first segment to load
    at = data.index(struct.pack("Q", mark))
    real = data.index(struct.pack("Q", base + header), at)
    module = list(struct.unpack_from(f"{words - 3}Q", data, real))
    module[gofunc:] = [4096, 8192, 64] + [word * is_there for word in module[gofunc:]]
    struct.pack_into(f"{words}Q", data, at, *module)
    (tmp_path / "app").write_bytes(data)
    trace = Trace(tmp_path, "./app")
    assert trace.says("is from a Go whose tables") != is_there
    assert (("main.inlined", "app.go", 3) in trace.users("plant-main")) == is_there
    assert ("main.main", "app.go", 7) in trace.users("plant-main")


AUTHORS = {
    "/usr/local/cargo/registry/src/index.example-1949cf8c6b5b557f/log-0.4.22/src/lib.rs": "package",
    "/c/git/checkouts/log-0123456789abcdef/89abcde/src/lib.rs": "package",
    "/cache/example.com/db@v1.14.2/binding.c": "package",
    "/cache/example.com/db@v0.0.0-20240101000000-0123456789ab/binding.c": "package",
    "/bundle/extensions/x86_64-linux/3.1.0/db-1.0/db.c": "package",
    "/m/org/example/db/1.2/db-1.2-tests.jar": "package",
    "/g/caches/modules-2/files-2.1/org.example/db/1.2/0123/db-1.2.jar": "package",
    "/i/cache/org.example/db/jars/db-1.2.jar": "package",
    "/app/registry/src/lib.rs": "user",
    "/app/pkg/mod/binding.c": "user",
    "/srv/me@vault/app.c": "user",
    "/app/target/1.2/db-1.2.jar": "user",
}


def test_a_package_is_known_by_its_caches_layout_wherever_that_is(tmp_path):
    source = "#include <unistd.h>\n"
    for i, file in enumerate(AUTHORS):
        source += f'#line 1 "{file}"\nvoid f{i}(void) {{ access("{i}", 0); }}\n'
    calls = "".join(f"f{i}();" for i in range(len(AUTHORS)))
    app = compile_c(
        f"{source}int main(void) {{ {calls} }}", tmp_path / "app", "-g", "-O0"
    )
    trace = Trace(tmp_path, app)
    frames = [trace.stack(str(i))[1] for i in range(len(AUTHORS))]
    assert [frame["author"] for frame in frames] == list(AUTHORS.values())


@pytest.mark.parametrize(
    "runtime, name, library, setup",
    [
        (
            "python",
            "app.py",
            "import os\ndef ask(): os.stat('.')",
            "import app\ndef f():\n    app.ask()",
        ),
        (
            "ruby",
            "app.rb",
            "def ask\n  File.stat('.')\nend",
            "require 'app'\ndef f\n  ask\nend",
        ),
    ],
)
def test_a_calls_frames_are_in_the_users_terms(tmp_path, runtime, name, library, setup):
    (tmp_path / name).write_text(library)
    options = "--setup", setup, "--no-time", "--explain", *PYTHON
    row = report("eval", runtime, "f()", *options, cwd=tmp_path)["results"][-1]
    (site,) = [site for site in row["sites"] if site["whose"] == "own"]
    assert scripted(site["stack"]) == [
        ["ask", name, 2],
        ["f", "setup", 3],
        [None, "call", 1],
    ]
    assert site["stack"][-1]["file"] == "call" and site["stack"][-3]["file"] == name


@SLOW
def test_what_an_event_loop_runs_has_no_frame_of_the_worker():
    call = "asyncio.get_running_loop().call_soon(os.getppid); await asyncio.sleep(0)"
    row = report("eval", "python", call, "--no-time", "--explain", *PYTHON)["results"][
        -1
    ]
    files = {frame["file"] for site in row["sites"] for frame in site["stack"]} - {None}
    assert any(file.endswith("/asyncio/events.py") for file in files)
    assert not [
        file for file in files if "worker.py" in file or "callcost_unit" in file
    ]
