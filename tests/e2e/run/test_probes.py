"""The built-in probes of C, Rust, musl and the 32-bit worker."""

import os
import platform
import re
import subprocess

import pytest

from harness import BUILD, ROOT, compile_c, report, rows
from oracle import strace_per_call
from topics import listed, plain_probes

X86 = platform.machine() == "x86_64"
x86_only = pytest.mark.skipif(not X86, reason="these entry paths are x86's")
RUNTIMES = ["c", "rust", "musl"] + ["c32"] * X86
OWN_FILES = BUILD / "lib" / "callcost"
IDS = plain_probes(*RUNTIMES)

# What a probe's call is by definition, whatever the versions of libraries and kernel.
DEFINED = {
    r"empty/.*|getenv/.*|write/c/function|clock/c/counter": {},
    r"tid/(c/cached|c/pthread|musl/pthread|rust)": {},
    r"pid/.*": {"getpid": 1},
    r"ppid/.*": {"getppid": 1},
    r"tid/c(/raw|/asm)?": {"gettid": 1},
    r"uid/.*": {"getuid": 1},
    r"clock/.*/raw|cputime/.*": {"clock_gettime": 1},
    r"entry/.*": {"syscall_9999": 1},
    r"cwd/.*": {"getcwd": 1},
    r"hostname/.*": {"uname": 1},
    r"write/(c|rust|musl)|print/rust": {"write": 1},
    r"file/.*/read": {"read": 1},
    r"file/(c|rust)/open": {"openat": 1, "close": 1},
    r"futex/.*": {"futex": 1},
    r"mmap/.*": {"mmap": 1, "munmap": 1},
    r"fault/.*": {"mmap": 1 / 256},
    r"mix/.*": dict.fromkeys(["dup", "close", "getpid", "getuid", "umask"], 1),
}


@pytest.fixture(scope="module")
def counted():
    return rows(*IDS, "--no-time")


def is_buffered(probe):
    return probe.startswith(("putc/", "print/", "fault/")) and probe != "print/rust"


def in_decimal(name):
    """strace gives the number of an unknown system call in hexadecimal."""
    return re.sub(r"0x[0-9a-f]+", lambda number: str(int(number[0], 16)), name)


@pytest.mark.parametrize("probe", IDS)
def test_count_equals_straces(probe, counted):
    row = counted[probe]
    assert row["status"] == "ok", row["reason"]
    calls = (1 << 12 if "fault" in probe else 1 << 19) if is_buffered(probe) else 20
    seen = strace_per_call(probe, calls=calls)
    seen = {in_decimal(name): count for name, count in seen.items()}
    if is_buffered(probe):
        assert row["syscalls"]["by_name"] == pytest.approx(seen, rel=0.05)
        assert row["path"] == "amortized"
    else:
        assert row["syscalls"]["by_name"] == seen
        assert (row["path"] == "syscall") == bool(seen)


@pytest.mark.parametrize("pattern", DEFINED)
def test_probes_make_the_call_that_they_name(pattern, counted):
    matching = [probe for probe in IDS if re.fullmatch(pattern, probe)]
    assert matching
    for probe in matching:
        assert counted[probe]["syscalls"]["by_name"] == DEFINED[pattern], probe


def test_own_buffer_is_flushed_every_4096_bytes():
    assert strace_per_call("putc/c/4096", calls=8 * 4096) == {"write": 1 / 4096}


def test_setup_leaves_the_first_call_to_be_seen(counted):
    def first(probe):
        return counted[probe]["syscalls"]["first_call"]

    assert first("tid/c/cached") == {"gettid": 1}
    assert "openat" in first("localtime/c/reentrant")
    assert first("write/rust") == first("write/c") == {"write": 1}


@pytest.mark.parametrize("probe", ["clock/c/vdso", "clock/c/coarse", "walltime/rust"])
def test_clock_falls_back_to_the_kernel_without_a_vdso(probe):
    row = rows(probe, "--no-vdso", "--no-time")[probe]
    assert row["syscalls"]["by_name"] == {"clock_gettime": 1}


def test_probes_with_a_setup_run_on_several_threads():
    probes = ["putc/c", "putc/rust", "file/c/read", "clock/c/vdso", "mix/c"]
    probes += ["ppid/c32/vsyscall"] * X86
    scaled = rows("scale", *probes, "--threads", "--copies", 2, "--seconds", 0.01)
    assert {probe: row["status"] for probe, row in scaled.items()} == dict.fromkeys(
        probes, "ok"
    )


def test_every_topic_is_in_the_manual():
    manual = (ROOT / "docs" / "probes.md").read_text()
    topics = {probe.split("/")[0] for probe in listed(*RUNTIMES)}
    assert [topic for topic in topics if f"`{topic}`" not in manual] == []


def functions(binary):
    """Each function's name, with its instructions by address."""
    command = ["objdump", "--disassemble", "--demangle", "--no-show-raw-insn", binary]
    listing = subprocess.check_output(command, text=True)
    for name, body in re.findall(r"^\w+ <(.+)>:\n((?:.+\n)+)", listing, re.M):
        lines = re.findall(r"^\s*([0-9a-f]+):\s+(.*)", body, re.M)
        yield name, {int(address, 16): text for address, text in lines}


def target_of(instruction):
    found = re.search(r"\b([0-9a-f]+) <", instruction)
    return int(found[1], 16) if found else None


def loops_around(body, address):
    """(start, end) of each backward jump that spans the address."""
    jumps = ((target_of(text), end) for end, text in body.items())
    return [
        (start, end) for start, end in jumps if start in body and start <= address < end
    ]


@pytest.mark.parametrize("file", ["callcost-worker", "libcallcost_rust.so"])
def test_empty_loop_holds_a_real_call_within_one_cache_line(file):
    code = list(functions(OWN_FILES / file))
    (body,) = [body for name, body in code if re.search(r"empty(_|::.*::)run$", name)]
    (call,) = [
        address
        for address, text in body.items()
        if re.match(r"(call|bl)\s.*empty_function>", text)
    ]
    start, end = loops_around(body, call)[0]
    assert start // 64 == end // 64
    assert target_of(body[call]) % 64 == 0


@x86_only
def test_instructions_are_those_of_the_disassembled_loop():
    code = functions(OWN_FILES / "callcost-worker")
    lengths = {
        sum(start <= address <= end for address in body)
        for name, body in code
        if name == "instruction_run"
        for entry, text in body.items()
        if text.strip() == "syscall"
        for start, end in loops_around(body, entry)[:1]
    }
    results = rows("ppid/c/asm", "tid/c/asm", "--detail", "--no-time")
    assert {row["detail"]["instructions"] for row in results.values()} == lengths


REFUSE_ENTRY = """
#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <unistd.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))

int main(int argc, char **argv)
{
    struct sock_filter rules[] = {
        LOAD(arch),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, REFUSAL),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
        return 99;
    return execv(argv[1], argv + 1);
}
"""


@x86_only
@pytest.mark.parametrize("refusal", ["SECCOMP_RET_TRAP", "SECCOMP_RET_ERRNO|ENOSYS"])
def test_refused_entry_path_is_skipped(refusal, tmp_path):
    sandbox = compile_c(REFUSE_ENTRY, tmp_path / "sandbox", f"-DREFUSAL={refusal}")
    saved = report("ppid/c", "ppid/c/int80", "--rounds", 1, prefix=[sandbox])
    plain, interrupt = saved["results"]
    assert plain["status"] == "ok"
    assert interrupt["status"] == "skipped"
    assert "refuses system calls by int $0x80" in interrupt["reason"]
    assert saved["machine"]["seccomp"] == "filter"


def test_rust_library_exports_only_the_abi():
    command = ["nm", "--dynamic", "--defined-only", OWN_FILES / "libcallcost_rust.so"]
    assert subprocess.check_output(command, text=True).split()[2::3] == [
        "callcost_probes"
    ]


@pytest.mark.slow
def test_crate_builds_offline_with_the_systems_rust(tmp_path):
    command = ["/usr/bin/cargo", "build", "--frozen", "--release"]
    env = {**os.environ, "RUSTC": "/usr/bin/rustc", "CARGO_TARGET_DIR": str(tmp_path)}
    subprocess.run(command, cwd=ROOT / "rust", env=env, check=True)
    library = tmp_path / "release" / "libcallcost_rust.so"
    worker = [OWN_FILES / "callcost-worker", "--list", library]
    _, toolchain, *fields = subprocess.check_output(worker, text=True).split("\t")
    banner = subprocess.check_output(["/usr/bin/rustc", "--version"], text=True)
    assert toolchain.split() == banner.split()[:2]
    assert set(fields[::2]) == set(listed("rust")) - {"thread/rust"}
