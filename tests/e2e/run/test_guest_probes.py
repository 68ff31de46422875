"""The built-in probes of the languages in runner/guests, and the choice of toolchain."""

import functools
import os
import shutil
import subprocess

import pytest
from counting import own
from harness import BUILD, CALLCOST, FIXTURES, ONCE, PYTHON, callcost, report, rows
from oracle import (
    MOVING,
    assert_rare_counts_agree,
    assert_whole_counts_agree,
    strace_rates,
)
from topics import plain_probes

GUESTS = ["cpp", "go", "python", "node", "java", "ruby", "php"]
TOPICS = set(
    "empty pid ppid tid uid clock walltime cputime cwd cpus hostname random localtime"
    " getenv write putc print file".split()
)
NOT_OFFERED = {
    "cpp": {"pid", "ppid", "uid", "hostname"},
    "java": {"uid", "hostname"},
    "node": {"putc"},
    "php": {"tid", "putc", "cpus"},
}
TOO_NEW = {"cpus/php"}


@functools.lru_cache(maxsize=None)
def counted(runtime):
    probes = (id for id in plain_probes(runtime) if id not in TOO_NEW)
    return rows(*probes, "--no-time", *PYTHON)


@pytest.mark.parametrize("runtime", GUESTS)
def test_every_topic_has_a_probe_that_works(runtime):
    results = counted(runtime)
    assert {name: r["reason"] for name, r in results.items() if r["reason"]} == {}
    plain = {name.split("/")[0] for name in results if name.count("/") == 1}
    assert plain == TOPICS - NOT_OFFERED.get(runtime, set())


@pytest.mark.slow
@pytest.mark.parametrize("runtime", GUESTS)
def test_whole_counts_equal_straces(runtime):
    assert_whole_counts_agree(counted(runtime), *PYTHON)


@pytest.mark.parametrize("runtime", GUESTS)
def test_zeros_and_fractions_equal_straces(runtime):
    assert_rare_counts_agree(counted(runtime), *PYTHON, calls=65536)


def test_moving_rates_name_only_calls_that_strace_sees():
    _, seen = strace_rates(sorted(MOVING), calls=2000)
    for name in MOVING:
        row = counted("java")[name]
        # Without cgroups to read, Java asks for the affinity mask on every call.
        always = {call: 1 for call, events in seen[name].items() if events >= 2000}
        if always:
            assert own(row) == always == {"sched_getaffinity": 1}
        else:
            assert row["syscalls"]["per_call"] < 0.1
        assert set(own(row)) <= set(seen[name])
    assert "read" in own(counted("java")["random/java"])


@pytest.mark.parametrize(
    "probe, cached, stale_after",
    [
        ("pid/node", True, None),
        ("pid/java", True, None),
        ("pid/python", False, None),
        ("pid/go", False, None),
        ("pid/php", False, None),
        ("cwd/php", False, None),
        ("cwd/node", True, "rename"),
        ("cwd/java", True, "rename"),
        ("cwd/python", False, None),
        ("cwd/go", False, None),
        ("cwd/ruby", False, None),
        ("tid/python", False, None),
        ("tid/python/attribute", True, "fork"),
        ("tid/ruby", True, "fork"),
        ("tid/node", False, None),
        ("tid/java", False, None),
        ("localtime/go", True, "timezone"),
        ("localtime/node", True, "timezone"),
        ("cpus/python/affinity", False, None),
    ],
)
def test_caching_verdicts(probe, cached, stale_after):
    cache = counted(probe.split("/")[1])[probe]["cache"]
    assert (cache["cached"], cache["stale_after"]) == (cached, stale_after)


def test_a_cpu_count_goes_stale_where_the_mask_can_be_narrowed():
    expected = "affinity" if len(os.sched_getaffinity(0)) > 1 else None
    assert counted("go")["cpus/go"]["cache"]["stale_after"] == expected


def test_workers_leave_the_first_call_to_the_probe():
    assert counted("node")["cwd/node"]["syscalls"]["first_call"] == {"getcwd": 1}
    assert counted("java")["pid/java"]["syscalls"]["first_call"]["getpid"] == 1
    assert counted("go")["localtime/go"]["syscalls"]["first_call"]["openat"] >= 1


def test_every_runtime_is_timed_and_has_its_version():
    timed = report("cwd", "--no-count", "--rounds", 1)
    assert all(row["time"]["median_ns"] > 0 for row in timed["results"])
    ruby = subprocess.check_output(["ruby", "-e", "print RUBY_VERSION"], text=True)
    assert timed["runtimes"]["ruby"] == {"version": f"Ruby {ruby}"}
    assert set(GUESTS) <= set(timed["runtimes"])


def test_a_missing_toolchain_says_what_to_install(tmp_path):
    bare = {"PATH": str(tmp_path), "JAVA_HOME": "", "VIRTUAL_ENV": ""}
    results = rows("cwd", *ONCE, env={**bare, "CXX": ""})
    assert results["cwd/c"]["status"] == "ok"
    for runtime in ("cpp", "python", "node", "java", "ruby", "php"):
        assert results[f"cwd/{runtime}"]["status"] == "skipped"
        assert "apt install" in results[f"cwd/{runtime}"]["reason"]
    callcost("pid/ruby", env=bare, status=3)


def test_a_shim_is_started_once_and_its_real_program_measured(tmp_path):
    shim = tmp_path / "python3"
    shim.write_text(f'#!/bin/sh\necho x >> {tmp_path}/log\n/usr/bin/python3 "$@"\n')
    shim.chmod(0o755)
    row = rows("pid/python", "--runtime", f"python={shim}", "--rounds", 2)["pid/python"]
    assert own(row) == {"getpid": 1}
    assert (tmp_path / "log").read_text() == "x\n"


def test_tagged_toolchains_run_side_by_side():
    options = ["--runtime", "python@a=/usr", "--runtime", "python@b=python3"]
    both = report("pid/python", *ONCE, *options)
    assert [row["id"] for row in both["results"]] == ["pid/python@a", "pid/python@b"]
    assert set(both["runtimes"]) == {"python@a", "python@b"}


@pytest.mark.parametrize(
    "options, message",
    [
        (["ruby"], "takes NAME[@TAG]=PATH"),
        (["rubi=/usr/bin/ruby"], "did you mean ruby?"),
        (["ruby@a/b=/usr/bin/ruby"], "a tag has"),
        (["ruby=/no/such/ruby"], "/no/such/ruby is no program"),
        (["ruby=ruby", "--runtime", "ruby=ruby"], "twice"),
    ],
)
def test_a_bad_runtime_option_is_refused(options, message):
    assert message in callcost("pid", "--runtime", *options, status=2).stderr


def test_a_program_that_is_another_runtime_fails_only_its_rows():
    results = rows("pid/c", "pid/ruby", *ONCE, "--runtime", "ruby=/bin/true", status=3)
    assert results["pid/c"]["status"] == "ok"
    assert "/bin/true is no working Ruby" in results["pid/ruby"]["reason"]


@pytest.fixture
def with_bash(tmp_path):
    """A copy of callcost whose only guest is the one in the fixtures."""
    own = tmp_path / "lib" / "callcost"
    own.mkdir(parents=True)
    for entry in (BUILD / "lib" / "callcost").iterdir():
        if entry.name != "guests":
            (own / entry.name).symlink_to(entry)
    shutil.copytree(FIXTURES / "guests", own / "guests")
    return shutil.copy(CALLCOST, tmp_path), own / "guests" / "bash"


def test_a_new_runtime_is_one_folder(with_bash):
    program, _ = with_bash
    results = rows("file/bash*", "--rounds", 1, program=program)
    assert results["file/bash"]["syscalls"]["per_call"] == 1
    assert results["file/bash/future"]["reason"] == "it needs Bash 99.1 or later"
    mine = rows("eval", "bash", "test -r /", "--no-time", program=program)
    assert mine["eval/bash/1"]["syscalls"]["per_call"] == 1


def test_a_mistake_in_a_runtimes_folder_is_named_with_its_line(with_bash):
    program, folder = with_bash
    description = folder / "runtime.yml"
    description.write_text(description.read_text().replace("find:", "fnid:"))
    row = rows("file/bash", program=program, status=3)["file/bash"]
    assert "runtime.yml:3: unknown key 'fnid'" in row["reason"]


@pytest.mark.parametrize(
    "file, text, cause",
    [
        ("runtime.yml", "runtime_code: {collector: ^gc}", "as rules in owners.yml"),
        ("runtime.yml", "warmup_ms: 20", "unknown key 'warmup_ms'"),
        ("runtime.yml", "separate_setups: yes", "must be true or false"),
        ("runtime.yml", "compile: [x]", "'define' is for a runtime without a compile"),
        ("runtime.yml", "forms: [{}]", ":24: 'forms' is no longer read; a compile"),
        ("runtime.yml", 'env: {A: "${B|paths}"}', ":24: the filters bare, indent"),
        ("runtime.yml", "prepare: [{run: x}]", "other tools go in 'build'"),
        ("runtime.yml", "dialect: c", "'define' is for a runtime without a dialect"),
        ("owners.yml", "owners:\n  gc_*: mine", "owners.yml:2: an owner is program"),
    ],
)
def test_what_a_runtimes_folder_says_is_never_ignored(with_bash, file, text, cause):
    program, folder = with_bash
    with open(folder / file, "a") as description:
        print(text, file=description)
    assert cause in rows("file/bash", program=program, status=3)["file/bash"]["reason"]


def test_a_templates_build_may_be_named_within_a_word(with_bash):
    program, folder = with_bash
    description = folder / "runtime.yml"
    description.write_text(description.read_text().replace("[$build/", "[/.$build/"))
    for _ in range(2):
        row = rows("file/bash", "--no-time", program=program)["file/bash"]
        assert row["syscalls"]["per_call"] == 1


def give_compile_program(folder, script):
    """The script stands in the build's folder, and each of its runs adds a line to a file."""
    head = (folder / "runtime.yml").read_text().split("define:")[0]
    (folder / "runtime.yml").write_text(f"{head}compile: [sh, $folder/compile.sh]")
    (folder / "compile.sh").write_text(f'echo >>runs\ncd "${{1%/*}}"\n{script}')


@pytest.mark.parametrize("reusable, runs", [("true", 1), ("false", 2)])
def test_a_compile_programs_reply_starts_the_worker_and_is_cached(
    with_bash, tmp_path, reusable, runs
):
    program, folder = with_bash
    call = '{"load": ["$build/unit.sh", "loop"], "loop": "as replied"}'
    script = f"""echo 'loop() {{ for ((i = $1; i > 0; i--)); do test -r /; done; }}' >unit.sh
    calls=$(grep -o '"call":' "$1" | sed 's|.*|{call}|' | paste -sd,)
    echo '{{"start": ["$executable", "$folder/worker.sh"], "reusable": {reusable},
        "units": [{{"calls": ['"$calls"']}}]}}' >reply.json"""
    give_compile_program(folder, script)
    (folder / "probes.yml").write_text("file: {call: test -r /}")
    for _ in range(2):
        options = "--no-time", "--explain"
        row = rows("file/bash", *options, program=program, cwd=tmp_path)["file/bash"]
        assert (row["syscalls"]["per_call"], row["explain"]["loop"]) == (
            1,
            "as replied",
        )
    assert (tmp_path / "runs").read_text() == "\n" * runs


@pytest.mark.parametrize(
    "reply, reason",
    [
        (
            '{"errors": [{"unit": 0, "call": 0, "text": "call", "line": 2, "column": 3,'
            ' "message": "no"}]}',
            "call:2:3: no",
        ),
        ('{"errors": [{"unit": 9, "message": "no"}]}', "the request doesn't have"),
        ('{"units": []}', "neither errors nor the units"),
        ('{"unist": []}', "unist"),
        ("{", "a bad reply.json"),
        (None, "wrote no reply.json\nprinted"),
    ],
)
def test_a_compile_programs_errors_and_mistakes_are_named(
    with_bash, tmp_path, reply, reason
):
    program, folder = with_bash
    script = f"echo '{reply}' >reply.json" if reply else "echo printed"
    give_compile_program(folder, script)
    row = rows("file/bash", program=program, cwd=tmp_path, status=3)["file/bash"]
    assert reason in row["reason"]


def test_a_new_runtime_says_which_code_is_its_own(with_bash):
    program, folder = with_bash
    call = "eval", "bash", "((++n % 10)) || test -r /", "--no-time"
    before = rows(*call, program=program)["eval/bash/1"]["syscalls"]
    rule = '"faccessat2 in ... < test_builtin | test_command": collector'
    (folder / "owners.yml").write_text(f"owners:\n  {rule}\n")
    after = rows(*call, program=program)["eval/bash/1"]["syscalls"]
    assert (list(before["by_name"]), after["by_name"]) == (["faccessat2"], {})
    assert list(after["runtime_on_thread"]) == ["faccessat2"]


@pytest.mark.slow
def test_ruby_began_caching_its_pid():
    new = os.environ["CALLCOST_TEST_RUBY34"]
    options = ["--runtime", "ruby@3.1=/usr/bin/ruby", "--runtime", f"ruby@3.4={new}"]
    results = rows("pid/c", "pid/ruby", *options)
    assert own(results["pid/ruby@3.1"]) == {"getpid": 1}
    assert own(results["pid/ruby@3.4"]) == {}
    cache = results["pid/ruby@3.4"]["cache"]
    assert cache == {"cached": True, "tested": ["fork"], "stale_after": None}
    assert results["pid/ruby@3.4"]["ratio"]["to"] == "pid/c"
