"""What ./dev installs and says, in a world of stand-ins for apt, sudo and the tools."""

import os
import pathlib
import shutil
import tempfile

import pytest
from harness import ROOT, callcost

TOOLS = "bash env dirname readlink basename sort cat getconf find sed grep mkdir realpath".split()
NOBODY = ["--reuid=65534", "--regid=65534", "--clear-groups"]


class World:
    """A copy of ./dev and a PATH, on which only the stand-ins that a test adds exist."""

    def __init__(self, folder):
        self.folder, self.bin, self.log = folder, folder / "bin", folder / "log"
        shutil.copy(ROOT / "dev", folder)
        shutil.copytree(ROOT / ".ci", folder / ".ci")
        self.bin.mkdir()
        for tool in TOOLS:
            (self.bin / tool).symlink_to(shutil.which(tool))
        self.log.touch()
        self.log.chmod(0o666)
        folder.chmod(0o755)

    def add(self, name, body=""):
        (self.bin / name).write_text(
            f'#!/bin/sh\necho "{name} $*" >>{self.log}\n{body}\n'
        )
        (self.bin / name).chmod(0o755)

    def debian(self, missing):
        self.add("apt-get")
        self.add("sudo", 'exec "$@"')
        listing = f"""for p; do
            case " {missing} " in *" $p "*) ;; *) echo "installed $p" ;; esac
        done"""
        self.add("dpkg-query", listing)

    def dev(self, *arguments, status=0):
        user = [shutil.which("setpriv"), *NOBODY] if os.geteuid() == 0 else []
        where = {"program": self.folder / "dev", "env": {"PATH": str(self.bin)}}
        return callcost(
            *arguments, prefix=user, status=status, cwd=self.folder, **where
        )

    def installed(self):
        lines = self.log.read_text().splitlines()
        words = [
            w
            for line in lines
            if line.startswith("apt-get install")
            for w in line.split()
        ]
        return [word for word in words[2:] if not word.startswith(("-", "DPkg::"))]


@pytest.fixture
def world():
    # pytest's own folders are closed to other users.
    with tempfile.TemporaryDirectory(prefix="dev-") as folder:
        yield World(pathlib.Path(folder))


def test_it_is_silent_and_leaves_apt_alone_when_nothing_is_missing(world):
    world.debian(missing="")
    done = world.dev("setup")
    assert done.stdout + done.stderr == ""
    assert "apt-get" not in world.log.read_text()


def test_it_installs_what_is_missing_through_sudo_and_says_so(world):
    world.debian(missing="cmake libyaml-dev chromium ruby")
    done = world.dev("setup")
    assert world.installed() == ["cmake", "libyaml-dev"]
    assert (done.stdout, done.stderr) == ("", "dev: installing cmake libyaml-dev\n")
    assert "sudo apt-get update" in world.log.read_text()


def test_a_toolchain_from_elsewhere_counts(world):
    world.debian(missing="cargo cmake")
    world.add("cargo")
    world.dev("setup")
    assert world.installed() == ["cmake"]


def test_all_installs_the_optional_parts_and_names_what_it_cannot(world):
    world.debian(missing="musl-tools chromium shellcheck linux-perf")
    done = world.dev("setup", "--all")
    assert world.installed() == ["chromium", "linux-perf", "musl-tools", "shellcheck"]
    assert "micromamba" in done.stderr


def test_slow_tests_say_that_they_need_micromamba(world):
    world.debian(missing="")
    assert (
        "micromamba, which is not on PATH"
        in world.dev("test", "--slow", status=1).stderr
    )


def test_without_sudo_it_gives_the_command_for_root(world):
    world.debian(missing="cmake")
    (world.bin / "sudo").unlink()
    said = world.dev("build", status=1).stderr
    assert (
        "As root" in said
        and "apt-get install --yes --no-install-recommends cmake" in said
    )
    assert world.installed() == []


def test_a_failed_installation_stops_it_with_apts_words(world):
    world.debian(missing="cmake")
    world.add("apt-get", "echo 'E: no space left'; exit 100")
    assert "E: no space left" in world.dev("run", status=1).stderr


def test_without_apt_it_lists_what_is_needed(world):
    world.add("cmake")
    needed = world.dev("setup").stderr.split()
    assert "libjansson-dev" in needed and "cmake" not in needed


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["biuld"], "no command 'biuld'"),
        (["setup", "--al"], "'--al'"),
        (["fuzz", "nothing"], "fuzz_nothing.c"),
        (["fuzz", "rule", "soon"], "'soon'"),
        (["lint", "absent.c"], "'absent.c'"),
        ([], "Usage"),
    ],
)
def test_wrong_usage_is_named(world, arguments, cause):
    assert cause in world.dev(*arguments, status=2).stderr
