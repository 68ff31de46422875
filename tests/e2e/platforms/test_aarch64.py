"""callcost built for aarch64: under qemu-user, and on Debian's kernel for that machine."""

import json
import re

import aarch64
import pytest
from harness import (
    FIXTURES,
    assert_timed_but_not_counted,
    by_id,
    callcost,
    report,
    rows,
    warning_codes,
)
from workshop import run

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def program():
    return aarch64.build() / "callcost"


class TestWithoutItsKernel:
    @pytest.fixture(scope="class")
    def qemu(self):
        folders = ":".join(map(str, aarch64.library_folders(aarch64.libraries())))
        return [
            "qemu-aarch64",
            "-L",
            str(aarch64.CROSS_LIBC),
            "-E",
            f"LD_LIBRARY_PATH={folders}",
        ]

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
        found = rows(
            "*/c", "*/c/*", "*/rus[t]*", *options, program=program, prefix=qemu
        )
        assert "ppid/c/int80" not in found
        assert {"clock/c/counter", "tid/c/asm", "pid/rust"} <= set(found)
        others = {id: row for id, row in found.items() if row["status"] != "ok"}
        # qemu-user has no io_uring or vDSO, and the host's kernel starts no aarch64 program.
        excused = {"uring/c", "uring/c/32", "clock/c/vdso"}
        excused |= {"startup/c", "startup/rust", "thread/rust"}
        assert {id: row["status"] for id, row in others.items()}.items() <= {
            (id, "skipped") for id in excused
        }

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


SCRIPT = """
keep() {
    name=$1
    shift
    "$@" --format json >$name.json 2>$name.err
}
keep probes callcost pid/c pid/rust clock/c clock/rust tid/c/asm mix/c putc/c --no-time
keep versus callcost pid/c --versus ssbd --versus seccomp --no-time
callcost trace -o app.json -- /app/app 2>app.err
strace -f -c -U name,calls -o strace /app/app
keep ticks callcost ffi /app/calls.so 'void start_ticking(void)' --no-time --explain
keep memory callcost ffi /app/calls.so 'void use_memory(void)' --no-time \\
    --expect 'faults > 0' --expect 'allocations > 0'

ip link set lo up
mkdir /dev/pts
mount -t devpts devpts /dev/pts
for seed in 1 2; do
    /app/rain $seed 1 >>rain-alone
    callcost trace --no-stacks -- /app/rain $seed 1 >>rain-traced 2>rain.err
done

echo 2 >/proc/sys/kernel/perf_event_paranoid
mkdir /etc
echo user:x:1000:1000::/tmp:/bin/sh >/etc/passwd
echo 'exec callcost ffi /app/calls.so "long add_exclusively(void)" "$@"' >/app/atomics
chmod 1777 /tmp
keep atomics su user -- /app/atomics --detail --rounds 1 --calls 1000
"""
SOURCES = FIXTURES / "aarch64"


class TestOnItsKernel:
    @pytest.fixture(scope="class")
    def guest(self, program, tmp_path_factory):
        """The folder that SCRIPT wrote into."""
        root = aarch64.make_root(tmp_path_factory.mktemp("root"), program.parent)
        (root / "app").mkdir()
        cc = "aarch64-linux-gnu-gcc", "-g", "-O2"
        run(
            *cc,
            "-mbranch-protection=standard",
            SOURCES / "app.c",
            "-o",
            root / "app/app",
        )
        shared = "-shared", "-fPIC", "-mno-outline-atomics"
        run(*cc, *shared, SOURCES / "calls.c", "-o", root / "app/calls.so")
        rain = "-D_GNU_SOURCE", *(FIXTURES / "rain").glob("*.c")
        run(*cc, *rain, "-o", root / "app/rain")
        return aarch64.boot(root, SCRIPT, tmp_path_factory.mktemp("guest"))

    def rows(self, guest, name):
        text = (guest / f"{name}.json").read_text()
        assert text, (guest / f"{name}.err").read_text()
        found = by_id(json.loads(text))
        assert [row["reason"] for row in found.values()] == [None] * len(found)
        return found

    def test_built_in_probes_are_counted(self, guest):
        found = self.rows(guest, "probes")
        assert {id: row["syscalls"]["by_name"] for id, row in found.items()} == {
            "pid/c": {"getpid": 1},
            "pid/rust": {"getpid": 1},
            "tid/c/asm": {"gettid": 1},
            "clock/c": {},
            "clock/rust": {},
            "putc/c": {"write": 1 / 4096},
            "mix/c": dict.fromkeys(["dup", "close", "getpid", "getuid", "umask"], 1),
        }
        for id in "clock/c", "clock/rust":
            assert found[id]["vdso"]["by_name"] == {"clock_gettime": 1}

    def test_conditions_hold_in_the_worker(self, guest):
        found = self.rows(guest, "versus")
        for id in "pid/c@ssbd", "pid/c@seccomp":
            assert found[id]["syscalls"]["by_name"] == {"getpid": 1}

    def test_a_commands_counts_are_straces(self, guest):
        counts = self.rows(guest, "app")["trace/command"]["syscalls"]["by_name"]
        lines = re.findall(r"^(\w+) +(\d+)$", (guest / "strace").read_text(), re.M)
        seen = {name: int(count) for name, count in lines if name != "total"}
        for found in counts, seen:
            found.pop("futex", None)  # the thread may have ended before it is joined
            found.pop("munmap")  # the loader trims a mapping, unless it came aligned
        assert counts == seen and seen["faccessat"] == 8

    @pytest.mark.parametrize(
        "place, frames",
        [
            ("inlined", {"inlined": "plant-inlined", "main": "    inlined();"}),
            ("leaf", {"leaf": "svc #0", "main": "    leaf();"}),
            (
                "nested",
                {
                    "inner": "plant-nested",
                    "outer": "    inner();",
                    "main": "    outer();",
                },
            ),
            ("callback", {"compare": "plant-callback", "main": "qsort("}),
            ("handler", {"in_handler": "plant-handler"}),
            ("child", {"main": "plant-child"}),
            ("thread", {"in_thread": "plant-thread"}),
        ],
    )
    def test_frames_have_their_lines(self, guest, place, frames):
        source = (SOURCES / "app.c").read_text()
        expected = [
            (function, "app.c", 1 + source[: source.index(text)].count("\n"))
            for function, text in frames.items()
        ]
        row = self.rows(guest, "app")["trace/command"]
        (site,) = [site for site in row["sites"] if f"plant-{place}" in site["paths"]]
        users = [frame for frame in site["stack"] if frame.get("author") == "user"]
        assert [
            (f["function"], f["file"].split("/")[-1], f["line"]) for f in users
        ] == expected

    def test_ignored_signals_change_no_result(self, guest):
        alone = (guest / "rain-alone").read_text()
        assert (guest / "rain-traced").read_text() == alone
        assert alone.count("epoll_wait: EINTR") == 2

    def test_a_timers_handler_is_not_the_call(self, guest):
        counts = self.rows(guest, "ticks")["eval/ffi/1"]["syscalls"]
        assert counts["by_name"] == {} and counts["background"]["getppid"] > 0

    def test_faults_and_allocations(self, guest):
        row = self.rows(guest, "memory")["eval/ffi/1"]
        figures = "faults", "switches", "allocations", "allocated_bytes"
        assert [row["detail"][name] for name in figures] == [3, 0, 1, 100]
        assert "page-faults" in warning_codes(row)

    def test_exclusive_atomics_cost_only_the_instructions(self, guest):
        empty, atomic = self.rows(guest, "atomics").values()
        assert empty["detail"]["instructions"] > 0
        assert atomic["unknown"].keys() - empty["unknown"].keys() == {"instructions"}
        assert "store-exclusive" in atomic["unknown"]["instructions"]
        assert atomic["path"] == "user" and atomic["detail"]["allocations"] == 0

    def test_an_ordinary_user_gets_cycles_in_user_mode(self, guest):
        row = self.rows(guest, "atomics")["eval/ffi/1"]
        assert row["detail"]["user_cycles"] > 0 and row["detail"]["cycles"] is None
        assert "closed to this user" in row["unknown"]["cycles"]
        table = callcost("report", guest / "atomics.json").stdout
        assert re.search(r" user +user\n.* instr\. +cycles\n", table)
