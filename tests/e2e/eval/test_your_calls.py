"""eval, callcost.yml and --library, with the examples of the manual."""

import os
import re
import shlex
import shutil
import subprocess

import pytest
from harness import ROOT, callcost, compile_c, report, rows
from oracle import strace_per_call

QUICK = ("--rounds", 1, "--calls", 10, "--no-count")
MANUAL = (ROOT / "docs" / "your-calls.md").read_text()
RUN = "static uint64_t run(void *state, uint64_t calls) { return calls; }"


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", MANUAL, re.M | re.S)


def references(measured):
    return {id: (row["ratio"] or {}).get("to") for id, row in measured.items()}


def make_library(path, ids, code=RUN, extra=""):
    probes = "".join(
        f'{{.id = "{id}", .call = "f()", .run = run, {extra}}},' for id in ids
    )
    source = f"""
        #include <callcost/probe.h>
        #include <stdio.h>
        #include <stdlib.h>
        {code}
        static const struct callcost_probe probes[] = {{{probes}}};
        static const struct callcost_table table = CALLCOST_TABLE(probes, "zig 1");
        const struct callcost_table *callcost_probes(void) {{ return &table; }}
    """
    return compile_c(source, path)


@pytest.fixture(scope="module")
def manual(tmp_path_factory):
    """A folder with the manual's files, in which its commands have been run."""
    folder = tmp_path_factory.mktemp("manual")
    shutil.copytree(ROOT / "docs" / "examples", folder, dirs_exist_ok=True)
    (folder / "callcost.yml").write_text(blocks("yaml")[0])
    env = {**os.environ, "CPATH": str(ROOT / "c" / "include")}
    printed = {}
    for line in "".join(blocks("sh")).replace("\\\n", "").splitlines():
        program, *words = shlex.split(line, comments=True)
        if program == "callcost":
            printed[line] = callcost(*words, "--rounds", 1, cwd=folder).stdout
        else:
            subprocess.run([program, *words], cwd=folder, env=env, check=True)
    return folder, printed


@pytest.mark.slow
def test_the_manuals_commands_work(manual):
    _, printed = manual
    assert len(printed) == 11
    (explained,) = [text for line, text in printed.items() if "--explain" in line]
    assert re.search(r"access.*/etc/absent.*ENOENT", explained)


def test_later_calls_are_compared_with_the_first():
    setup = ["--setup", "def f():", "--setup", "    return 1"]
    measured = rows("eval", "python", *["f()"] * 10, *setup, *QUICK)
    assert list(references(measured).items()) == [
        ("empty/python", None),
        ("eval/python/1", None),
        *((f"eval/python/{n}", "eval/python/1") for n in range(2, 11)),
    ]


def test_each_tagged_toolchain_gets_every_call():
    tags = [f"--runtime=ruby@{tag}={shutil.which('ruby')}" for tag in "ab"]
    assert references(rows("eval", "ruby", "1", "2", *tags, *QUICK)) == {
        "empty/ruby@a": None,
        "empty/ruby@b": None,
        "eval/ruby@a/1": None,
        "eval/ruby@a/2": "eval/ruby@a/1",
        "eval/ruby@b/1": "eval/ruby@a/1",
        "eval/ruby@b/2": "eval/ruby@b/1",
    }
    one = rows("eval", "ruby@b", "1", *tags, *QUICK)
    assert list(one) == ["empty/ruby@b", "eval/ruby@b/1"]


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["eval", "python"], "needs a runtime and a call"),
        (["eval", "python3", "1"], "did you mean python?"),
        (["eval", "perl", "1"], "unknown runtime 'perl'"),
        (["eval", "ruby@9", "1"], "add --runtime ruby@9=PATH"),
        (["eval", "c", "1", " "], "call 2 is empty"),
        (["eval", "c", "x" * 65537], "the limit is 64 KiB"),
        (["eval", "c", "1", "--setup", "x" * 65537], "--setup has 65537 bytes"),
        (["eval", "c", *"1" * 1001], "the limit is 1,000"),
        (["eval", "c", b"\xff".decode(errors="surrogateescape")], "not UTF-8"),
        (["ffi", "libc.so.6"], "needs a library and a declaration"),
        (["ffi", "libc.so.6", "int f(widget)", "1"], "unknown type 'widget'"),
        (["ffi", "libc.so.6", "int abs(int)"], "abs takes 1 argument"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_wrong_usage_is_refused(arguments, message):
    done = callcost(*arguments, status=2)
    assert message in done.stderr and done.stdout == ""


def test_eval_needs_its_runtime():
    measured = rows("eval", "ruby", "1", env={"PATH": "/nowhere"}, status=3)
    assert measured["eval/ruby/1"]["status"] == "skipped"


@pytest.mark.slow
def test_a_files_probes_group_and_select_like_the_built_ins(manual):
    file = manual[0] / "callcost.yml"
    assert list(references(rows("run", "-f", file, *QUICK)).items()) == [
        ("log/python", None),
        ("stamp/c", None),
        ("stamp/c/gmtime", "stamp/c"),
    ]
    assert list(rows("gmtime", "pid/c", "-f", file, *QUICK)) == [
        "pid/c",
        "stamp/c/gmtime",
    ]


def test_a_probe_may_join_a_built_in_topic_with_its_own_environment():
    text = """probes:
      pid/python/mine:
        call: "'MINE' in os.environ and os.getpid()"
        env: {MINE: 1}
      pid/python/other:
        call: "'MINE' in os.environ and os.getpid()"
    """
    measured = rows("mine", "other", "pid/c", "-f", "-", "--rounds", 1, input=text)
    assert [row["syscalls"]["per_call"] for row in measured.values()] == [1, 1, 0]
    assert measured["pid/python/mine"]["ratio"]["to"] == "pid/c"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    text = "probes:\n  größe/python:\n    call: |\n      a = 'é'\n      len(a)\n"
    bom = "\ufeff" if encoding == "utf-16-be" else ""
    file = tmp_path / "callcost.yml"
    file.write_bytes((bom + text.replace("\n", "\r\n")).encode(encoding))
    (probe,) = report("list", "-f", file)["probes"]
    assert (probe["id"], probe["call"]) == ("größe/python", "a = 'é'\nlen(a)")


@pytest.mark.parametrize(
    "text, message",
    [
        ("probes:\n  pid/go: {call: f()}", "my.yml:2: duplicate id pid/go: a built-in"),
        ("probes:\n  a/Python: {call: f()}", "my.yml:2: unknown runtime 'Python'"),
        ("probes:\r\n\ta/c:\r\n", "my.yml:2: a tab"),
        ("#" * (2**20 + 1), "1 MiB"),
    ],
    ids=["built-in", "runtime", "tab", "size"],
)
def test_a_faulty_file_is_refused(tmp_path, text, message):
    (tmp_path / "my.yml").write_text(text)
    assert message in callcost("run", "-f", "my.yml", cwd=tmp_path, status=2).stderr


def test_a_files_code_runs_only_when_named_and_selected(tmp_path):
    mark = tmp_path / "ran"
    text = f"probes:\n  a/python:\n    setup: open('{mark}', 'w')\n    call: pass\n"
    (tmp_path / "callcost.yml").write_text(text + "expect: {pid/c: ns > 0}")
    callcost("pid/c", *QUICK, "-o", "saved.json", cwd=tmp_path)
    callcost("check", "--from", "saved.json", cwd=tmp_path)
    callcost("list", "-f", "callcost.yml", cwd=tmp_path)
    callcost("pid/c", "-f", "callcost.yml", *QUICK, cwd=tmp_path)
    assert not mark.exists()
    callcost("-f", "callcost.yml", *QUICK, cwd=tmp_path)
    assert mark.exists()


@pytest.mark.slow
def test_the_manuals_libraries_agree_with_strace(manual):
    libraries = ["--library", "libmine_rust.so", "--library", "libmine.so"]
    measured = rows(*libraries, "--rounds", 1, cwd=manual[0])
    assert references(measured) == {"root/c": None, "root/rust": "root/c"}
    for id, row in measured.items():
        assert row["syscalls"]["per_call"] == 1
        assert row["syscalls"]["by_name"] == strace_per_call(
            id, *libraries, cwd=manual[0]
        )


@pytest.mark.parametrize("mode", [[], ["--in-process"]])
def test_a_library_may_name_any_runtime(tmp_path, mode):
    library = make_library(tmp_path / "a b.so", ["a/zig", "a/zig/2"])
    whole = report("--library", library, *QUICK, *mode)
    assert whole["runtimes"]["zig"] == {"version": "zig 1"}
    assert whole["results"][1]["ratio"]["to"] == "a/zig"


def test_init_takes_a_librarys_probes_as_run_does(tmp_path):
    library = ["--library", make_library(tmp_path / "mine.so", ["a/c"])]
    done = callcost("check", "--init", *library, cwd=tmp_path)
    assert "with the same --library" in done.stderr
    assert list(rows("check", *library, cwd=tmp_path)) == ["a/c"]


def test_a_library_may_print_while_it_loads(tmp_path):
    code = RUN + '__attribute__((constructor)) void hello(void) { printf("hello"); }'
    library = make_library(tmp_path / "loud.so", ["a/c"], code)
    assert rows("--library", library, *QUICK)["a/c"]["status"] == "ok"


def test_a_librarys_setup_may_skip_its_probe(tmp_path):
    code = RUN + 'static const char *setup(void **state) { return "no device"; }'
    library = make_library(tmp_path / "shy.so", ["a/c"], code, ".setup = setup")
    row = rows("--library", library, *QUICK)["a/c"]
    assert (row["status"], row["reason"]) == ("skipped", "no device")


@pytest.mark.parametrize(
    "ids, code, message",
    [
        (["a/c", "a/c"], "", "duplicate id a/c"),
        (["pid/rust"], "", "duplicate id pid/rust: a built-in"),
        (["a"], "", "'a' is not an id"),
        (["a/*"], "", "contains '*'"),
        (["a/c"], "__attribute__((constructor)) void f(void) { abort(); }", "SIGABRT"),
        (["a/c"], "void absent(void); void f(void) { absent(); }", "symbol: absent"),
    ],
)
def test_a_faulty_library_is_refused(tmp_path, ids, code, message):
    library = make_library(tmp_path / "faulty.so", ids, RUN + code)
    done = callcost("--library", library, status=2)
    assert message in done.stderr and "faulty.so" in done.stderr


def test_a_file_that_is_no_probe_library_is_refused(tmp_path):
    library = compile_c("int other;", tmp_path / "other.so")
    assert "callcost_probes" in callcost("--library", library, status=2).stderr
    assert "No such file" in callcost("--library", "absent.so", status=2).stderr


@pytest.mark.slow
def test_the_time_zone_is_changed_in_the_environment_that_the_call_has(tmp_path):
    file = tmp_path / "callcost.yml"
    file.write_text(
        "probes:\n  localtime/c/mine:\n    setup: time_t t; struct tm parts;\n"
        "    call: tzset(); localtime_r(&t, &parts)->tm_hour\n"
    )
    arguments = "-f", file, "--no-time", "--expect", "stale == false"
    assert "stale after timezone" not in callcost(*arguments).stdout
    with_zone = callcost(*arguments, "--env", "TZ=UTC", status=1)
    assert "stale after timezone" in with_zone.stdout
    # Some system call in every call is no sign that it looks at the zone.
    file.write_text(file.read_text().replace("tzset()", "getppid()"))
    assert "not cached, stale after timezone" in callcost(*arguments, status=1).stdout


@pytest.mark.slow
def test_rare_work_that_was_counted_is_in_the_time():
    """A round that was long enough for the usual call alone would never meet the sleep."""
    call = (
        "if (++n % 6000 == 0) usleep(60000); for (volatile int i = 0; i < 30000; i++);"
    )
    row = rows("eval", "c", call, "--setup", "long n;", "--rounds", 3)["eval/c/1"]
    assert list(row["syscalls"]["by_name"]) == ["clock_nanosleep"]
    assert row["time"]["calls"] >= 6000 and row["time"]["blocked_ns"] > 0
