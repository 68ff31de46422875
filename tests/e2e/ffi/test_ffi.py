"""callcost ffi: a library's function, called through its declaration."""

import pytest
from harness import compile_c, rows
from oracle import strace_per_call

QUICK = ("--rounds", 1, "--calls", 10, "--no-count")


def test_ffi_counts_agree_with_strace():
    command = ["ffi", "libc.so.6", "int access(const char *, int)", "/absent\tx", 0]
    empty, call = rows(*command, "--rounds", 1).values()
    assert (empty["id"], empty["path"]) == ("empty/ffi", "user")
    assert (call["id"], call["returned"]) == ("eval/ffi/1", "-1")
    assert call["call"] == 'access("/absent\tx", 0)'
    assert call["syscalls"]["by_name"] == strace_per_call(*command)
    assert call["syscalls"]["per_call"] == 1


def test_ffi_sees_the_vdso():
    declaration = "int clock_gettime(clockid_t, struct timespec *)"
    call = rows("ffi", "libc.so.6", declaration, 1, "buf:16", "--no-time")["eval/ffi/1"]
    assert call["path"] == rows("clock/c", "--no-time")["clock/c"]["path"]
    assert call["returned"] == "0"


@pytest.fixture(scope="module")
def functions(tmp_path_factory):
    source = r"""
        #include <stdbool.h>
        double sum(signed char a, float b, long long c, unsigned short d, double e)
        { return e + a + b + c + d; }
        bool invert(bool value) { return !value; }
        signed char negate(signed char value) { return -value; }
        void *same(void *pointer) { return pointer; }
        const char *awkward(void) { return "\xff\n"; }
        void nothing(void) {}
    """
    return compile_c(source, tmp_path_factory.mktemp("ffi") / "libfunctions.so")


@pytest.mark.parametrize(
    "declaration, arguments, returned",
    [
        (
            "double sum(signed char, float, long long, unsigned short, double)",
            [-1, 0.5, 2**40, 65535, -0.25],
            str(2**40 + 65534.25),
        ),
        ("bool invert(bool)", ["false"], "true"),
        ("signed char negate(signed char)", [5], "-5"),
        ("void *same(void *)", [4096], "0x1000"),
        ("char *same(char *)", ["é" * 101], '"' + "é" * 100 + '"...'),
        ("const char *awkward(void)", [], '"\ufffd\n"'),
        ("void nothing(void)", [], None),
    ],
)
def test_ffi_shows_the_value(functions, declaration, arguments, returned):
    command = ["ffi", functions.name, declaration, *arguments, "--rounds", 1]
    call = rows(*command, "--no-count", cwd=functions.parent)["eval/ffi/1"]
    assert call.get("returned") == returned


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["libabsent.so", "int f()"], "libabsent.so: cannot open shared object file"),
        (["libc.so.6", "int absent()"], "libc.so.6 exports no symbol absent"),
        (["libc.so.6", "size_t strlen(char *)", "NULL"], "SIGSEGV"),
    ],
)
def test_ffi_names_its_faults(arguments, cause):
    measured = rows("ffi", *arguments, *QUICK, status=3)
    assert cause in measured["eval/ffi/1"]["reason"]
    assert measured["empty/ffi"]["status"] == "ok"
