"""Builds are reused, shared safely, and never left half done."""

import concurrent.futures
import os
import signal
import subprocess
import time

import pytest
from harness import CALLCOST, ONCE, PYTHON, callcost, rows


@pytest.fixture
def env(tmp_path):
    (tmp_path / "tmp").mkdir()
    return {"XDG_CACHE_HOME": str(tmp_path / "xdg"), "TMPDIR": str(tmp_path / "tmp")}


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "xdg" / "callcost"


def entries(cache):
    return {entry.name: entry.stat().st_ino for entry in cache.iterdir()}


def spoil(cache):
    """Makes any use of the cached Python builds fail."""
    for code in cache.glob("*/*.code"):
        code.write_bytes(bytes(code.stat().st_size))


def test_one_build_serves_every_selection(env, cache):
    callcost("pid/python", *ONCE, *PYTHON, env=env)
    assert len(entries(cache)) == 1
    assert cache.stat().st_mode & 0o777 == 0o700
    spoil(cache)
    callcost("cwd/python", *ONCE, *PYTHON, env=env, status=3)


def test_other_text_or_another_toolchain_is_another_build(env, cache, tmp_path):
    callcost("eval", "python", "1", *ONCE, *PYTHON, env=env)
    before = entries(cache)
    callcost("eval", "python", "1", *ONCE, *PYTHON, env=env)
    assert entries(cache) == before
    callcost("eval", "python", "1 / 0", *ONCE, *PYTHON, env=env, status=3)
    spoil(cache)
    other = tmp_path / "python3"
    other.symlink_to("/usr/bin/python3")
    callcost("eval", "python", "1", *ONCE, "--runtime", f"python={other}", env=env)


def test_a_cached_build_explains_the_loop_that_it_holds(env):
    arguments = ["eval", "python", "x = 1", "--no-time", "--explain", *PYTHON]
    first, second = (rows(*arguments, env=env)["eval/python/1"] for _ in range(2))
    assert first["explain"]["loop"] == second["explain"]["loop"]


def test_an_entry_that_was_cut_short_is_built_again(env, cache):
    callcost("pid/python", *ONCE, *PYTHON, env=env)
    for code in cache.glob("*/*.code"):
        code.write_bytes(b"")
    callcost("pid/python", *ONCE, *PYTHON, env=env)
    assert min(code.stat().st_size for code in cache.glob("*/*.code")) > 0


def test_runs_at_once_share_the_cache(env, cache):
    with concurrent.futures.ThreadPoolExecutor() as pool:
        runs = [
            pool.submit(callcost, "pid/python", *ONCE, *PYTHON, env=env)
            for _ in range(4)
        ]
    assert [run.result().returncode for run in runs] == [0] * 4
    assert len(entries(cache)) == 1


@pytest.mark.parametrize("shared", [".", ".."])
def test_a_cache_that_others_can_write_to_is_not_trusted(env, cache, shared):
    callcost("pid/python", *ONCE, *PYTHON, env=env)
    spoil(cache)
    before = entries(cache)
    (cache / shared).chmod(0o777)
    done = callcost("pid/python", *ONCE, *PYTHON, env=env)
    assert "others can write to it" in done.stderr
    assert entries(cache) == before
    assert os.listdir(env["TMPDIR"]) == []


# Nobody can make a folder in /proc, not even root.
@pytest.mark.parametrize("home", ["/proc", "{}/missing"])
def test_without_a_home_a_temporary_folder_stands_in(env, tmp_path, home):
    env.update(XDG_CACHE_HOME="", HOME=home.format(tmp_path))
    callcost("pid/python", "pid/go", *ONCE, *PYTHON, env=env)
    assert [path.name for path in tmp_path.rglob("*")] == ["tmp"]


def test_the_cache_keeps_to_its_size(env, cache):
    callcost("pid/python", *ONCE, *PYTHON, env=env)
    (old,) = cache.iterdir()
    (old / "ballast").write_bytes(os.urandom(2 << 20))
    (cache / "unfinished-killed").mkdir()
    callcost("pid/ruby", *ONCE, env={**env, "CALLCOST_CACHE_MIB": "1"})
    assert [name.split("-")[0] for name in entries(cache)] == ["ruby"]


@pytest.fixture
def endless_compiler(tmp_path):
    compiler = tmp_path / "cc"
    compiler.write_text(
        '#!/bin/sh\n[ "$1" = -v ] && exec cc -v\n'
        f'touch "$TMPDIR/left" {tmp_path}/started\nexec sleep 600\n'
    )
    compiler.chmod(0o755)
    return ["eval", "c", "1", "--runtime", f"c={compiler}"]


def test_a_signal_leaves_nothing_half_built(env, cache, tmp_path, endless_compiler):
    command = [CALLCOST, *endless_compiler]
    with subprocess.Popen(command, env={**os.environ, **env}) as run:
        while not (tmp_path / "started").exists() and run.poll() is None:
            time.sleep(0.01)
        run.send_signal(signal.SIGTERM)
    assert run.returncode == -signal.SIGTERM
    assert entries(cache) == {}
    assert os.listdir(env["TMPDIR"]) == []


@pytest.mark.slow
def test_a_build_that_hangs_is_ended(env, endless_compiler):
    results = rows(*endless_compiler, "--timeout", 0.5, env=env, status=3)
    assert "building took too long" in results["eval/c/1"]["reason"]
