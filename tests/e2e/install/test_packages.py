"""A clone is built, installed and packaged; then its source and build trees are removed."""

import json
import os
import re
import shutil
import tarfile

import pytest
from harness import ROOT, callcost, report, rows
from workshop import DEBIAN_ONLY, run

pytestmark = pytest.mark.slow

RUNTIMES = "c rust musl c32 cpp go python node java ruby php".split()


def clone_with_changes(folder):
    """A clone of the project, with what is not committed yet applied to it."""
    git = ["git", "-c", "safe.directory=*"]
    run(*git, "clone", "--quiet", ROOT.as_uri(), folder)
    changed = run(*git, "diff", "HEAD", "--name-only", "--no-renames", "-z", cwd=ROOT)
    changed += run(*git, "ls-files", "--others", "--exclude-standard", "-z", cwd=ROOT)
    for name in filter(None, changed.split("\0")):
        (folder / name).unlink(missing_ok=True)
        if (ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    """Holds the two packages, and an installation from each and from the clone."""
    shelf = tmp_path_factory.mktemp("shelf") / "mes outils à côté"
    source, build = shelf / "dépôt source", shelf / "dépôt source" / "build"
    clone_with_changes(source)
    # cmocka is hidden, since someone who only installs callcost need not have it.
    hiding = shelf / "pkg-config"
    hiding.write_text(
        '#!/bin/sh\ncase "$*" in *cmocka*) exit 1 ;; esac\nexec pkg-config "$@"\n'
    )
    hiding.chmod(0o755)
    options = [f"-DPKG_CONFIG_EXECUTABLE={hiding}", "-DCALLCOST_WERROR=ON"]
    run("cmake", "-S", source, "-B", build, *options, env=DEBIAN_ONLY)
    run("cmake", "--build", build, "--parallel", 2, env=DEBIAN_ONLY)
    run("cmake", "--install", build, "--prefix", shelf / "clone")
    run("cpack", cwd=build, env=DEBIAN_ONLY)
    assert (
        run("git", "status", "--porcelain", "--ignored", "rust", cwd=source).count("!!")
        == 0
    )
    (deb,), (tarball,) = build.glob("*.deb"), build.glob("*.tar.gz")
    deb.rename(shelf / "callcost.deb")
    with tarfile.open(tarball) as archive:
        archive.extractall(shelf)
    (shelf / tarball.name.removesuffix(".tar.gz")).rename(shelf / "tarball")
    run("dpkg-deb", "--extract", shelf / "callcost.deb", shelf / "root")
    (shelf / "root/usr").rename(shelf / "deb")
    shutil.rmtree(source)
    return shelf


@pytest.fixture(params=["clone", "deb", "tarball"])
def prefix(shelf, request):
    return shelf / request.param


def test_every_command_runs_from_elsewhere(prefix, tmp_path):
    folder = tmp_path / "un répertoire"
    folder.mkdir()
    (folder / "callcost").symlink_to(prefix / "bin/callcost")
    there = {"program": folder / "callcost", "cwd": folder}
    ran = set()

    def output(command, *arguments):
        ran.add(command)
        return callcost(command, *arguments, **there).stdout

    assert "std::process::id()" in output("run", "-o", "été.json", "-o", "été.html")
    assert "<script" in (folder / "été.html").read_text()
    assert "std::process::id()" in output("report", "été.json")
    assert output("compare", "été.json", "été.json")
    assert "pid/python" in output("list")
    assert os.uname().machine in output("env")
    assert "clock_gettime" in output("vdso")
    assert "1 getppid" in output("eval", "c", "getppid()", "--rounds", 1)
    assert "1 getuid" in output("ffi", "libc.so.6", "int getuid(void)", "--rounds", 1)
    assert "execve" in output("trace", "--format", "table", "--", "true")
    assert "sleep" in output("profile", "--format", "table", "--", "sleep", 0.1)
    scaled = output("scale", "--copies", 1, "--seconds", 0.02, "--format", "json")
    assert json.loads(scaled)["results"][0]["scale"][0]["per_second"] > 0
    (folder / "callcost.yml").write_text("expect:\n  pid/rust: syscalls.getpid == 1\n")
    assert "pid/rust" in output("check")

    overview = callcost("--help", **there).stdout.split("\n\n")[1]
    assert ran == set(re.findall(r"^  (\w+) ", overview, re.M))


def test_every_runtime_works(prefix, tmp_path):
    there = {"program": prefix / "bin/callcost", "cwd": tmp_path}
    env = {"XDG_CACHE_HOME": str(tmp_path / "cache à part")}
    ids = [f"empty/{runtime}" for runtime in RUNTIMES]
    found = rows(*ids, "--no-time", env=env, **there)
    assert {id: row["path"] for id, row in found.items()} == dict.fromkeys(ids, "user")


def test_the_worker_that_counts_allocations_is_there(prefix):
    call = "ffi", "libc.so.6", "char *strdup(const char *)", "abc", "--no-time"
    rule = "--expect", "allocated_bytes == 4"
    callcost(*call, *rule, program=prefix / "bin/callcost")


def test_the_rust_probes_were_built_by_debians_rust(shelf):
    version = run("rustc", "--version", env=DEBIAN_ONLY).split()[1]
    found = report("pid/rust", "--no-time", program=shelf / "deb/bin/callcost")
    assert version in found["runtimes"]["rust"]["version"]


def test_what_is_installed(prefix):
    for installed, source in {
        "bin/callcost-fetch": ".github/actions/callcost/fetch.sh",
        "include/callcost/probe.h": "c/include/callcost/probe.h",
        "share/callcost/report.schema.json": "docs/report.schema.json",
        "share/bash-completion/completions/callcost": "runner/package/completion.bash",
        "share/doc/callcost/docs/install.md": "docs/install.md",
    }.items():
        assert (prefix / installed).read_bytes() == (ROOT / source).read_bytes()
    assert "usage: " in run(prefix / "bin/callcost-fetch", "--help")
    assert "rounds" in (prefix / "share/man/man1/callcost.1").read_text()
    results = (prefix / "share/doc/callcost/results").iterdir()
    assert {path.suffix for path in results} == {
        ".json",
        ".html",
        ".svg",
        ".md",
        ".gz",
        ".yml",
        ".py",
    }
    for path in prefix.rglob("*"):
        assert not path.is_symlink() and path.name != "__pycache__"
        assert (
            path.stat().st_mode & 0o026 == 0o004
        ), f"{path}: for all to read, not to write"


def test_the_deb_depends_on_just_the_libraries_that_it_loads(shelf):
    depends = run("dpkg-deb", "--field", shelf / "callcost.deb", "Depends")
    declared = {entry.split()[0] for entry in depends.split(",")}
    own = shelf / "deb/lib/callcost"
    binaries = [
        shelf / "deb/bin/callcost",
        own / "callcost-worker",
        own / "libcallcost_rust.so",
    ]
    needed = re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "--dynamic", *binaries))
    owners = run(
        "dpkg", "--search", *(f"*/x86_64-linux-gnu/{name}" for name in set(needed))
    )
    assert declared == {line.split(":")[0] for line in owners.splitlines()}
    run("apt-get", "install", "--simulate", "./callcost.deb", cwd=shelf)


def test_the_debs_files_belong_to_root(shelf):
    listing = run("dpkg-deb", "--contents", shelf / "callcost.deb").splitlines()
    assert {line.split()[1] for line in listing} == {"root/root"}
