"""The other builds: a static worker, and no Linux-only code."""

import re

import pytest
from harness import assert_timed_but_not_counted, callcost, rows
from oracle import strace_per_call
from workshop import build_variant, run

pytestmark = pytest.mark.slow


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
