"""Patterns, `list`, and installations that lack a part."""

import shutil

import pytest
from harness import BUILD, CALLCOST, callcost, compile_c, report, rows

QUICK = ("--rounds", 1, "--calls", 10, "--no-count")
RUST_DEFAULTS = ["empty/rust", "empty/rust/ffi", "pid/rust", "clock/rust"]


def listed(*arguments, **options):
    return {row["id"]: row for row in report("list", *arguments, **options)["probes"]}


@pytest.fixture(scope="module")
def everything():
    return listed()


@pytest.fixture
def copy(tmp_path):
    """A copy of the program, whose own files a test may remove or damage."""
    folder = tmp_path / "lib" / "callcost"
    shutil.copytree(BUILD / "lib" / "callcost", folder, symlinks=True)
    return shutil.copy(CALLCOST, tmp_path), folder


def test_the_default_run_is_nine_probes_with_ratios_to_c():
    measured = rows(*QUICK)
    assert [(id, (row["ratio"] or {}).get("to")) for id, row in measured.items()] == [
        ("empty/c", None),
        ("empty/rust", "empty/c"),
        ("empty/rust/ffi", "empty/c"),
        ("pid/c", None),
        ("pid/c/raw", "pid/c"),
        ("pid/rust", "pid/c"),
        ("clock/c", None),
        ("clock/c/raw", "clock/c"),
        ("clock/rust", "clock/c"),
    ]


def test_the_default_run_reads_no_guest(tmp_path):
    trace = tmp_path / "trace"
    callcost(*QUICK, prefix=["strace", "-f", "-e", "trace=%file", "-o", trace])
    assert "/guests" not in trace.read_text()
    assert trace.read_text().count('"--list"') == 1


def test_every_topic_starts_with_its_c_probe(everything):
    firsts = {}
    for id in everything:
        firsts.setdefault(id.split("/")[0], id)
    assert len(firsts) == 42
    assert all(id == f"{topic}/c" for topic, id in firsts.items())


def test_runtimes_come_in_a_fixed_order():
    runtimes = [id.split("/")[1] for id in listed("cwd") if id.count("/") == 1]
    assert runtimes == "c rust musl cpp go python node java ruby php".split()


@pytest.mark.parametrize("word", ["pid", "rust", "raw", "c"])
def test_a_word_selects_a_whole_segment(everything, word):
    assert list(listed(word)) == [id for id in everything if word in id.split("/")]


def test_globs_cross_slashes_and_patterns_add_up():
    assert list(listed("clock/c", "pid/c*", "pid/c")) == [
        "pid/c",
        "pid/c/raw",
        "clock/c",
    ]


def test_a_language_selects_its_tagged_toolchains():
    ruby = shutil.which("ruby")
    tags = ["--runtime", f"ruby@b={ruby}", "--runtime", f"ruby@a={ruby}"]
    assert list(listed("pid/ruby", *tags)) == ["pid/ruby@b", "pid/ruby@a"]
    assert list(listed("pid/ruby@a", *tags)) == ["pid/ruby@a"]


@pytest.mark.parametrize(
    "word, advice",
    [
        ("clcok", "did you mean clock?"),
        ("pid/rsut", "did you mean pid/rust?"),
        ("PID/Python", "did you mean pid/python?"),
        ("lsit", "did you mean list?"),
        ("getpid", "did you mean pid?"),
        ("pid/ruby@3.4", "add --runtime ruby@3.4=PATH"),
        ("ruby@3.4", "add --runtime ruby@3.4=PATH"),
        ("zzzzzz*", "see callcost list"),
    ],
)
def test_a_pattern_that_selects_nothing_gets_advice(word, advice):
    done = callcost(word, "pid", status=2)
    assert f"no probe matches '{word}'; {advice}" in done.stderr
    assert done.stdout == ""


@pytest.mark.parametrize("before", [["--label", "x"], ["run"], ["pid/c"]])
def test_a_command_that_is_not_the_first_word_is_told_so(before):
    done = callcost(*before, "env", status=2)
    assert "a command must be the first word: callcost env" in done.stderr


def test_list_says_why_and_builds_nothing(tmp_path):
    found = listed("pid", env={"PATH": "/nowhere", "XDG_CACHE_HOME": str(tmp_path)})
    assert found["pid/c"] == {
        "id": "pid/c",
        "call": "getpid()",
        "available": True,
        "reason": None,
    }
    assert not found["pid/ruby"]["available"]
    assert "install" in found["pid/ruby"]["reason"]
    assert listed("pid/go", env={"XDG_CACHE_HOME": str(tmp_path)})["pid/go"][
        "available"
    ]
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_native_runtimes_have_their_versions():
    runtimes = report("pid/c", "pid/rust", "pid/musl", *QUICK)["runtimes"]
    assert "glibc 2." in runtimes["c"]["version"]
    assert runtimes["rust"]["version"].startswith("rustc 1.")
    assert runtimes["musl"]["version"].startswith("musl 1.")


def test_an_absent_worker_is_a_fault_only_when_spelled_out(copy):
    program, folder = copy
    (folder / "callcost-worker-musl").unlink()
    row = rows("pid/c", "pid/mus*", *QUICK, program=program)["pid/musl"]
    assert row["status"] == "skipped"
    assert "install musl-tools" in row["reason"]
    callcost("pid/musl", *QUICK, program=program, status=3)


def test_in_process_skips_what_needs_a_process():
    patterns = ["pid/c", "pid/rust", "pid/mus*", "pid/py*"]
    measured = rows(*patterns, "--in-process", *QUICK)
    assert measured["pid/c"]["status"] == measured["pid/rust"]["status"] == "ok"
    for id in ("pid/musl", "pid/python"):
        assert "--in-process" in measured[id]["reason"]


def cut_short(library):
    library.write_bytes(library.read_bytes()[:20000])


def give_another_abi(library):
    source = "unsigned table[8] = {99}; void *callcost_probes(void) { return table; }"
    compile_c(source, library)


@pytest.mark.parametrize(
    "damage, cause",
    [
        (lambda library: library.unlink(), "No such file"),
        (lambda library: library.write_text("text " * 20), "invalid ELF header"),
        (cut_short, "while loading it, callcost-worker was killed by SIG"),
        (give_another_abi, "ABI version 99"),
    ],
)
def test_a_faulty_rust_library_costs_only_its_own_rows(copy, damage, cause):
    program, folder = copy
    damage(folder / "libcallcost_rust.so")
    measured = rows(*QUICK, program=program, status=3)
    assert len(measured) == 9
    assert [id for id in measured if measured[id]["status"] != "ok"] == RUST_DEFAULTS
    spelled_out = rows("cwd/rust", *QUICK, program=program, status=3)["cwd/rust"]
    for row in (measured["pid/rust"], spelled_out):
        assert row["status"] == "failed"
        assert cause in row["reason"] and "libcallcost_rust.so" in row["reason"]
    callcost("pid/c", *QUICK, program=program)
