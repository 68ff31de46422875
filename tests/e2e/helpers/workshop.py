"""Builds callcost in other ways, and unpacks Debian's packages without installing them."""

import fcntl
import os
import shutil
import subprocess

from harness import BUILD, ROOT

DOWNLOADS = BUILD / "downloads"
# Debian's own tools alone: its Rust is the oldest that callcost supports.
DEBIAN_ONLY = {"PATH": "/usr/bin:/bin"}


def run(*command, env=None, status=0, **options):
    """Runs a command, asserts its exit status, and returns its standard output."""
    options.setdefault("timeout", 900)
    done = subprocess.run(
        [str(word) for word in command],
        env={**os.environ, **(env or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        **options,
    )
    assert done.returncode == status, done.stdout[-8000:] + done.stderr[-8000:]
    return done.stdout


def build_variant(name, *options, targets=("callcost",), env=None):
    """Builds without optimizing the runner, which is quicker. Returns the build folder."""
    folder = BUILD / "variants" / name
    settings = ["-DCMAKE_BUILD_TYPE=None", "-DCALLCOST_WERROR=ON"]
    settings += ["-DCALLCOST_EXTRA_WORKERS=OFF", *options]
    run("cmake", "-S", ROOT, "-B", folder, "-G", "Ninja", *settings, env=env)
    run("cmake", "--build", folder, "--target", *targets, env=env)
    return folder


def unpacked(name, architecture, packages):
    """A folder that holds these packages' files, kept for later runs.

    apt works on lists of its own here, so the machine's architectures stay as they are.
    `packages` is given a function that asks apt-cache, and returns names.
    """
    DOWNLOADS.mkdir(exist_ok=True)
    folder = DOWNLOADS / name
    with open(f"{folder}.lock", "w") as lock:  # test files run side by side
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.is_dir():
            _unpack(folder, architecture, packages)
    return folder


def _unpack(folder, architecture, packages):
    work = folder.with_suffix(".partial")
    shutil.rmtree(work, ignore_errors=True)
    (work / "lists" / "partial").mkdir(parents=True)
    (work / "status").touch()
    settings = [
        f"-oAPT::Architecture={architecture}",
        f"-oAPT::Architectures={architecture}",
        f"-oDir::State::lists={work}/lists",
        f"-oDir::State::status={work}/status",
        f"-oDir::Cache={work}",
    ]
    # One unreachable source is no reason to stop: the download says if it mattered.
    subprocess.run(["apt-get", *settings, "update"], capture_output=True, timeout=600)
    names = packages(lambda *query: run("apt-cache", *settings, *query))
    run("apt-get", *settings, "download", *names, cwd=work)
    for archive in work.glob("*.deb"):
        run("dpkg-deb", "--extract", archive, work / "files")
    for link in (work / "files").rglob("*"):
        if link.is_symlink() and os.readlink(link).startswith("/"):
            target = work / "files" / os.readlink(link).lstrip("/")
            link.unlink()
            link.symlink_to(os.path.relpath(target, link.parent))
    (work / "files").rename(folder)
    shutil.rmtree(work)
