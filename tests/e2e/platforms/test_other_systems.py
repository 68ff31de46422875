"""Systems that are not at hand: their headers, and a mock of an old kernel."""

import json
import os
import pathlib
import re

import pytest
from harness import BUILD, ROOT, compile_c, rows
from workshop import run

# These kernels announce system calls to a listener, which can answer them but not let them go on.
LINUX_5_4 = r"""
#include <asm/ioctl.h>
#include <errno.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>
#include <unistd.h>
int ioctl(int fd, unsigned long request, struct seccomp_notif_resp *argument) {
    if (request == SECCOMP_IOCTL_NOTIF_SEND && argument->flags) {
        errno = EINVAL;
        return -1;
    }
    return syscall(SYS_ioctl, fd, request, argument);
}
"""


class TestLinuxBefore55WithoutPtrace:
    @pytest.fixture(scope="class")
    def there(self, sandbox, tmp_path_factory):
        folder = tmp_path_factory.mktemp("old")
        env = {"LD_PRELOAD": str(compile_c(LINUX_5_4, folder / "kernel.so"))}
        env["ASAN_OPTIONS"] = (
            os.getenv("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
        )
        return {"prefix": [sandbox, "errno", "ptrace", "--"], "env": env}

    def test_counts_are_unknown_without_a_wait(self, there):
        """Waiting out this --timeout would outlast the test's own."""
        row = rows("pid/c", "--rounds", 1, "--timeout", 3600, **there)["pid/c"]
        assert row["time"]["median_ns"] > 0
        assert (row["path"], row["syscalls"]) == ("unknown", None)
        assert re.search("ptrace was refused.*Linux 5.5", row["unknown"]["syscalls"])


def sources_and_options():
    """Those of the program and the worker, with the definitions and folders of this build."""
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    entries = [e for e in entries if not e["file"].startswith(f"{ROOT}/tests/")]
    (command,) = (e["command"] for e in entries if e["file"].endswith("/cli/main.c"))
    options = re.findall(r" (-[DIW]\S+)", command.replace('\\"', '"'))
    options += ["-isystem" + path for path in re.findall(r"-isystem (\S+)", command)]
    sources = [entry["file"] for entry in entries] + [f"{ROOT}/runner/worker/main.c"]
    return sources, [*options, "-std=c11", "-Werror"]


def precompile_glib(compiler, folder):
    """Reading GLib's headers anew for each file would take most of the time."""
    (folder / "first.h").write_text("#include <glib.h>\n")
    run(*compiler, "-xc-header", folder / "first.h", "-o", folder / "first.h.gch")
    return folder / "first.h"


@pytest.mark.slow
def test_all_compiles_with_old_kernel_headers_and_the_oldest_glib(tmp_path):
    headers = pathlib.Path(os.environ["CALLCOST_TEST_OLD_KERNEL_HEADERS"])
    assert "WAIT_KILLABLE_RECV" not in (headers / "linux/seccomp.h").read_text()
    (minor,) = re.findall(r"GLib 2\.(\d+)", (ROOT / "docs/install.md").read_text())
    assert f"glib-2.0>=2.{minor}" in (ROOT / "runner/CMakeLists.txt").read_text()
    sources, options = sources_and_options()
    for limit in ("MIN_REQUIRED", "MAX_ALLOWED"):
        options.append(f"-DGLIB_VERSION_{limit}=GLIB_VERSION_2_{minor}")
    compiler = "cc", "-isystem", headers, *options
    first = precompile_glib(compiler, tmp_path)
    run(*compiler, "-fsyntax-only", "-include", first, *sources)


@pytest.mark.slow
@pytest.mark.parametrize(
    "target, kind", [("x86_64-freebsd", "FreeBSD"), ("aarch64-macos", "Mach-O")]
)
def test_the_worker_builds_for(target, kind, tmp_path):
    settings = {
        "CC": f"{os.environ['CALLCOST_TEST_ZIG']} cc -target {target}",
        "CFLAGS": "-Wall -Wextra -Werror",
        "FFI": "no",
        "ZIG_GLOBAL_CACHE_DIR": str(BUILD / "variants/zig"),
    }
    run("sh", ROOT / "runner/worker/build.sh", tmp_path / "worker", env=settings)
    assert kind in run("file", "--brief", tmp_path / "worker")


@pytest.mark.slow
def test_the_portable_build_compiles_with_the_headers_of_macos(tmp_path):
    zig = pathlib.Path(os.environ["CALLCOST_TEST_ZIG"])
    own = zig.parents[1] / "lib/zig"
    folders = [own / "include", own / "libc/include/any-macos-any"]
    # The libraries' headers come from this system, and none of its C library's.
    for part in ("", run("cc", "-print-multiarch").strip()):
        folders.append(tmp_path / part)
        folders[-1].mkdir(exist_ok=True)
        for header in pathlib.Path("/usr/include", part).iterdir():
            if header.name.startswith(("jansson", "yaml", "hwloc", "ffi")):
                (folders[-1] / header.name).symlink_to(header)
    sources, options = sources_and_options()
    options += ["-UCALLCOST_LINUX", "-UCALLCOST_ZYDIS"]
    options += ["-nostdinc", *(f"-isystem{f}" for f in folders)]
    cmake = (ROOT / "CMakeLists.txt").read_text()
    (definitions,) = re.findall(r"if\(APPLE\).*\n.*APPEND DEFINITIONS (.*)\)", cmake)
    options += [f"-D{definition}" for definition in definitions.split()]
    # GLib's formats are for this system's 64-bit type.
    compiler = zig, "clang", "--target=x86_64-macos13", *options, "-Wno-format"
    first = precompile_glib(compiler, tmp_path)
    # The test above builds the worker's.
    sources = [s for s in sources if not re.search(r"/(c|worker)/\w+\.c$", s)]
    run(*compiler, "-fsyntax-only", "-include-pch", f"{first}.gch", *sources)
