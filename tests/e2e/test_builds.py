"""The other builds: a static worker, no Linux-only code, and aarch64."""

import re

import pytest
from harness import ROOT, callcost, report, rows
from oracle import strace_per_call
from workshop import DEBIAN_ONLY, build_variant, run, unpacked

pytestmark = pytest.mark.slow

ARM64_PACKAGES = """
    libglib2.0-0 libglib2.0-dev libpcre2-8-0 libpcre2-dev libjansson4 libjansson-dev
    libyaml-0-2 libyaml-dev libseccomp2 libseccomp-dev libhwloc15 libhwloc-dev libudev1
    libffi8 libffi-dev libcmocka0 libcmocka-dev libstd-rust-dev
    libdw1 libdw-dev libelf1 libelf-dev libiberty-dev zlib1g zlib1g-dev liblzma5
    liblzma-dev libbz2-1.0
""".split()


def assert_timed_but_not_counted(results):
    assert results
    for row in results:
        assert row["status"] == "ok", row
        assert row["time"]["median_ns"] > 0
        assert (row["path"], row["syscalls"], row["vdso"]) == ("unknown", None, None)
        assert row["unknown"]["syscalls"]


class TestStaticWorker:
    @pytest.fixture(scope="class")
    def program(self):
        return build_variant("static", "-DCALLCOST_STATIC_WORKER=ON") / "callcost"

    def test_the_worker_needs_no_loader(self, program):
        worker = program.parent / "lib/callcost/callcost-worker"
        headers = run("readelf", "--program-headers", worker)
        assert "LOAD" in headers and "INTERP" not in headers

    @pytest.mark.parametrize("id", ["pid/c", "pid/c/raw", "clock/c", "clock/c/raw"])
    def test_counts_equal_strace(self, program, id):
        row = rows(id, program=program)[id]
        assert row["status"] == "ok", row
        assert row["syscalls"]["by_name"] == strace_per_call(id, program=program)

    def test_the_default_report_skips_what_needs_a_library(self, program):
        found = rows(program=program)
        assert found["pid/c"]["path"] == "syscall"
        assert found["clock/c"]["path"] == rows("clock/c")["clock/c"]["path"]
        assert found["pid/rust"]["status"] == "skipped"
        assert "static" in found["pid/rust"]["reason"]

    def test_ffi_says_why_it_cannot_work(self, program):
        done = callcost("ffi", "libc.so.6", "int getpid()", program=program, status=3)
        assert "static" in done.stdout + done.stderr


class TestWithoutLinuxCode:
    @pytest.fixture(scope="class")
    def program(self):
        return build_variant("portable", "-DCALLCOST_LINUX=OFF") / "callcost"

    def test_nothing_of_linux_is_linked(self, program):
        linux_only = r"ptrace|prctl|seccomp_\w+|sched_[gs]etaffinity|sched_getcpu|getauxval|gettid"
        for binary in (program, program.parent / "lib/callcost/callcost-worker"):
            symbols = run("nm", "--dynamic", "--undefined-only", binary)
            assert "clock_gettime" in symbols
            assert re.findall(rf" ({linux_only})\b", symbols) == []

    @pytest.mark.parametrize("how", [[], ["--in-process"]])
    def test_times_come_and_counts_are_unknown(self, program, how):
        found = rows("pid/c", "pid/rust", "clock/c", *how, program=program)
        assert len(found) == 3
        assert_timed_but_not_counted(found.values())

    def test_the_default_report_has_no_failure(self, program):
        assert "std::process::id()" in callcost(program=program).stdout

    def test_a_rule_about_counts_does_not_pass(self, program):
        callcost("clock/c", "--expect", "syscalls == 0", program=program, status=3)

    def test_scale_and_env_work(self, program):
        scaled = rows("scale", "--copies", 1, "--seconds", 0.05, program=program)
        assert scaled["mix/c"]["scale"][0]["per_second"] > 0
        assert "x86_64" in callcost("env", program=program).stdout


class TestAarch64:
    @pytest.fixture(scope="class")
    def root(self):
        def packages(apt_cache):
            standard_library = apt_cache("depends", "libstd-rust-dev")
            return ARM64_PACKAGES + re.findall(
                r"Depends: (libstd\S+)", standard_library
            )

        return unpacked("arm64", "arm64", packages)

    @pytest.fixture(scope="class")
    def qemu(self, root):
        folders = (f"{root}/{lib}/aarch64-linux-gnu" for lib in ("usr/lib", "lib"))
        libraries = f"LD_LIBRARY_PATH={':'.join(folders)}"
        return ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-E", libraries]

    @pytest.fixture(scope="class")
    def program(self, root):
        toolchain = ROOT / "runner/package/aarch64-linux-gnu.cmake"
        env = {
            **DEBIAN_ONLY,
            "ARM64_ROOT": str(root),
            "RUSTFLAGS": f"--sysroot={root}/usr",
        }
        options = [f"-DCMAKE_TOOLCHAIN_FILE={toolchain}", "-DBUILD_TESTING=OFF"]
        return build_variant("aarch64", *options, targets=["all"], env=env) / "callcost"

    def test_the_default_report_in_process(self, program, qemu):
        found = report("--in-process", program=program, prefix=qemu)
        assert found["machine"]["arch"] == "aarch64"
        assert len(found["results"]) == 9
        assert_timed_but_not_counted(found["results"])

    @pytest.mark.parametrize(
        "id, name",
        [("tid/c/asm", "gettid"), ("ppid/c/asm", "getppid"), ("pid/rust", "getpid")],
    )
    def test_the_emulator_sees_one_system_call_for_each_call(
        self, program, qemu, id, name
    ):
        def seen(calls):
            options = ["--in-process", "--rounds", 1, "--calls", calls]
            done = callcost(id, *options, program=program, prefix=[*qemu, "-strace"])
            return done.stderr.count(f" {name}(")

        assert seen(2000) - seen(1000) == 1000

    def test_every_native_probe_runs(self, program, qemu):
        options = ["--in-process", "--rounds", 1, "--calls", 10]
        found = rows("*/c", "*/c/*", "rust", *options, program=program, prefix=qemu)
        assert "ppid/c/int80" not in found
        assert {"clock/c/counter", "tid/c/asm", "pid/rust"} <= set(found)
        others = {id: row for id, row in found.items() if row["status"] != "ok"}
        assert others == {}

    def test_with_a_worker_that_a_wrapper_starts(self, program, qemu, tmp_path):
        """The host's kernel can't start an aarch64 program, and qemu-user has no ptrace."""
        run("cmake", "--install", program.parent, "--prefix", tmp_path)
        worker = tmp_path / "lib/callcost/callcost-worker"
        real = worker.rename(tmp_path / "worker")
        worker.write_text(f'#!/bin/sh\nexec {" ".join(qemu)} {real} "$@"\n')
        worker.chmod(0o755)
        found = report("--rounds", 2, program=tmp_path / "bin/callcost", prefix=qemu)
        assert len(found["results"]) == 9
        assert_timed_but_not_counted(found["results"])
