"""Setups, `before` and parameters in C and C++, written as inside a function."""

import json
import pathlib
from typing import Any

import pytest
from harness import FIXTURES, ONCE, rows
from oracle import assert_agrees, strace_per_call

Rows = dict[str, Any]
COUNT = ("--no-time",)
CLANG = {"CC": "clang", "CXX": "clang++"}


def run(folder: pathlib.Path, probes: Rows, *options: object, **keywords: Any) -> Rows:
    (folder / "callcost.yml").write_text(json.dumps({"probes": probes}))
    return rows("-f", "callcost.yml", *options, cwd=folder, **keywords)


def counts(results: Rows) -> Rows:
    """By topic, a row's own system calls, or why it has none."""
    return {
        name.split("/")[0]: row["reason"] or row["syscalls"]["by_name"]
        for name, row in results.items()
    }


def places(row: Rows) -> list[tuple[str, int]]:
    """The user's own lines under a row's largest site."""
    frames = [(frame["file"], frame["line"]) for frame in row["sites"][0]["stack"]]
    return [frame for frame in frames if frame[0] in ("setup", "call")]


SETUP = """\
int fd = open("/dev/null", O_WRONLY);
#include <string.h>
static void put(int to) {
    write(to, "x", 1);
}
if (fd < 0)
    abort();
#define LENGTH (2 * n >> 1)
char block[LENGTH];
"""


@pytest.mark.slow
@pytest.mark.parametrize("language", ["c", "cpp"])
def test_statements_before_and_a_parameter_are_counted_as_by_strace(
    language: str,
) -> None:
    call = "\nfor (size_t i = 0; i < sizeof block; i++) put(copy);"
    arguments = ["eval", language, call, "--setup", SETUP, "--param", "n=3"]
    before = ["--before", "static int copy; if (copy) close(copy); copy = dup(fd);"]
    results = rows(*arguments, *before, *COUNT, "--explain")
    row = results[f"eval/{language}/1/n=3"]
    assert row["syscalls"]["by_name"] == {"write": 3}
    assert row["sites"][0]["paths"] == ["/dev/null"]
    assert places(row) == [("setup", 4), ("call", 2)]
    assert "long n = 3;" in row["explain"]["loop"]
    assert "copy = dup(fd)" in row["explain"]["loop"]

    # strace sees `before` too, with which the row must add up to its counts.
    seen = strace_per_call(*arguments, *before, calls=100)
    assert (seen.pop("dup"), seen.pop("close")) == (1, 1)
    assert_agrees(row, seen, 100)


# A setup, and what then holds in the call.
C_SETUPS = {
    "order": (
        "int i = 0; do { i++; } while (i < 3); if (i) i++; else i--;\n"
        "switch (i) { case 4: i++; }\nconst struct { int a; } k = {i}, l = {2};",
        "k.a == 5 && l.a == 2",
    ),
    "stack": (
        "size_t w = 3, h = getpid() > 0; double m[w][h + 1]; m[2][1] = 1;\n"
        'char *p = alloca(9); strcpy(p, "kept"); int *q = (int[]){1, w};',
        'sizeof m == 48 && m[2][1] == 1 && !strcmp(p, "kept") && q[1] == 3',
    ),
    "text": (
        'char s[] = "a;}b"; // it\'s\nconst char *names[] = {getenv("PATH"), s, };',
        "sizeof names == 2 * sizeof(char *) && names[1][1] == ';'",
    ),
    "hiding": (
        "struct stat stat; long now = time(NULL), time = now, index = 2;\n"
        "static int one(void) { return 1; } int (*read)(void) = one;",
        'time > 1 && index == 2 && read() == 1 && !lstat(".", &stat)',
    ),
    "macros": (
        "#define PACKED __attribute__((packed))\nstruct s { char a; int b; } PACKED;\n"
        "#if 0\nint gone = nosuch();\n#else\nstruct s v; v.b = 2;\n#endif",
        "v.b == 2 && sizeof v == 5",
    ),
    "loop": (
        "#define EACH(i, k) for (int i = 0; i < (k); i++)\nenum { N = 3 }; int a[N];\n"
        "EACH(i, N) { a[i] = i; }\nEACH(i, N) a[i]++;",
        "a[2] == 3",
    ),
    "function": (
        "int a = getpid(), b; void callcost_setup(void) { b += a; } return 0;",
        "b == getpid()",
    ),
}


@pytest.mark.parametrize(
    "env", [{}, pytest.param(CLANG, marks=pytest.mark.slow)], ids=["cc", "clang"]
)
def test_a_c_setup_means_what_it_would_in_a_function(
    tmp_path: pathlib.Path, env: dict[str, str]
) -> None:
    probes = {
        f"{name}/c": {"setup": setup, "call": f"if (!({holds})) abort();"}
        for name, (setup, holds) in C_SETUPS.items()
    }
    results = run(tmp_path, probes, *ONCE, env=env, status=None)
    assert [row["reason"] for row in results.values()] == [None] * len(probes)


# Each would be worked out, or dropped, by a compiler that sees all of it. Then no getuid is left.
WATCHED = """\
__attribute__((const, noinline)) static int work(long a) { return a + syscall(SYS_getuid); }
#define WORK(a) (__builtin_constant_p(a) ? 0 : work(a))
static int hidden = 5;
int plain = 5;
"""


@pytest.mark.parametrize("language", ["c", pytest.param("cpp", marks=pytest.mark.slow)])
def test_no_value_is_known_to_the_compiler_or_dropped(language: str) -> None:
    calls = ["WORK(n)", "WORK(hidden)", "int unused = WORK(plain);", "M_PI * work(n)"]
    options = ["--setup", WATCHED, "--param", "n=7", "--env", "CFLAGS=-flto"]
    results = rows("eval", language, *calls, *options, *COUNT)
    found = [r["syscalls"]["by_name"] for r in results.values() if r["call"] in calls]
    assert found == [{"getuid": 1}] * len(calls)


def test_a_statement_runs_though_warnings_are_off(tmp_path: pathlib.Path) -> None:
    setups = {
        "own": "int n; int init(void) { return n = 2; }\ninit();",
        "library": "int n = 1;\nn = 2;\nsched_yield();",
        "macro": "#define counter(name) int name = 2\ncounter(n);",
        "assembly": 'int n = 2;\n__asm__(".text");',
    }
    call = "for (int i = 0; i < n; i++) getppid();"
    probes = {
        f"{name}/c": {"setup": text, "call": call} for name, text in setups.items()
    }
    results = run(tmp_path, probes, *COUNT, "--env", "CFLAGS=-w")
    assert counts(results) == dict.fromkeys(setups, {"getppid": 2})


def assert_reasons(results: Rows, expected: dict[str, str]) -> None:
    reasons = {name: str(row["reason"]) for name, row in results.items()}
    assert {n: reasons[n] for n in expected if expected[n] not in reasons[n]} == {}


def test_a_fault_in_c_has_its_line(tmp_path: pathlib.Path) -> None:
    faults = {
        "setup:3:9: error: ": {"setup": "int a = getpid();\na++;\nint b = nosuch;"},
        "setup:4:1: error: ": {"setup": "#if 0\nf();\n#endif\nnosuch g(void);"},
        "setup:2:2: error: ": {"setup": "int a;\nvoid f(void) {\na++;"},
        "write out the length": {"setup": "#define L 1, 2\nint a[] = {L}; sync;"},
        "setup:2: ": {"setup": "int fd = -1;\nassert(fd >= 0);"},
        "the setup returned": {"setup": "if (getpid()) return 1;\nint a;"},
        "before:2:9: error: ": {"before": "int a = 1;\nint b = nosuch;"},
        "`before` returned": {"before": "if (getpid()) return;"},
    }
    names = [f"fault{number}/c" for number in range(len(faults))]
    probes = {n: {"call": "1", **fault} for n, fault in zip(names, faults.values())}
    assert_reasons(run(tmp_path, probes, *ONCE, status=3), dict(zip(names, faults)))


CPP_SETUP = """\
int look(size_t);
int early = look(1);
int k = 1;
auto copied = [=] { return k; };
k = 2;
struct Noisy { Noisy() {} Noisy(const Noisy &) { getuid(); } ~Noisy() { getgid(); } } noisy;
struct Own { int operator,(int) = delete; };
#define STATEMENT do { getuid(); } while (0)
std::thread first([] { thread_local Noisy own; });
first.join();
void fail() {
    throw std::runtime_error("on 7");
}
void callcost_setup() { early++; }
"""
LIBRARY = """\
#include <cstdlib>
static int *table = new int(std::atoi("4"));
int look(size_t) { return *table; }
"""


@pytest.mark.slow
@pytest.mark.parametrize("env", [{}, CLANG], ids=["c++", "clang"])
def test_a_cpp_setup_means_what_it_would_in_a_function(
    tmp_path: pathlib.Path, env: dict[str, str]
) -> None:
    (tmp_path / "library.cc").write_text(LIBRARY)
    calls = {
        "values": {"call": "if (early != 5 || copied() != 1) abort();"},
        "capture": {"call": "[=] { (void)&noisy; }()"},
        "statement": {"call": "STATEMENT"},
        "comma": {"call": "getuid(); Own()"},
        "returns": {"call": "if ([&] { return k; }()) return; getuid();"},
        "fresh": {"before": "Noisy made(noisy);", "call": "getppid()"},
        "ending": {"call": "Noisy local;\nk++;"},
        "temporary": {"call": "Noisy()"},
        "thrown": {"call": "fail()"},
        "early": {"before": "\nstd::string().at(1);", "call": "1"},
    }
    shared = {"setup": CPP_SETUP, "env": {"LDLIBS": "library.cc"}}
    probes = {f"{name}/cpp": {**shared, **call} for name, call in calls.items()}
    results = run(tmp_path, probes, *COUNT, env=env, status=3)
    assert places(results["ending/cpp"]) == [("setup", 6), ("call", 2)]
    assert places(results["temporary/cpp"]) == [("setup", 6), ("call", 1)]
    found = counts(results)
    assert "setup:12: uncaught std::runtime_error: on 7" in found.pop("thrown")
    assert "before:2: uncaught std::out_of_range" in found.pop("early")
    assert found == {
        "values": {},
        "capture": {"getuid": 1, "getgid": 1},
        "statement": {"getuid": 1},
        "comma": {"getuid": 1},
        "returns": {},
        "fresh": {"getppid": 1},
        "ending": {"getgid": 1},
        "temporary": {"getgid": 1},
    }


@pytest.mark.slow
def test_a_fault_in_cpp_has_its_line(tmp_path: pathlib.Path) -> None:
    probes = {
        "template/cpp": {"setup": "struct P {} p[2];", "call": "\nstd::sort(p, p + 2)"},
        "unknown/cpp": {"setup": "int a;\nint b = nosuch;", "call": "a"},
        "thrown/cpp": {"setup": "\nint a = true ? throw 1 : 0;", "call": "a"},
    }
    expected = ["call:2:10: ", "setup:2:9: error: ", "setup:2: uncaught int"]
    assert_reasons(run(tmp_path, probes, *ONCE, status=3), dict(zip(probes, expected)))


@pytest.mark.slow
def test_what_cpp_allocates_is_counted_without_before() -> None:
    options = ["--before", "char *old = new char[7];", "--param", "n=40", "--detail"]
    call = "delete[] old; std::unique_ptr<char[]>(new char[n])"
    results = rows("eval", "cpp", call, *options, "--rounds", 1)
    detail = results["eval/cpp/1/n=40"]["detail"]
    assert (detail["allocations"], detail["allocated_bytes"]) == (1, 40)


# The system calls of those that make any; None where names or rates depend on the machine.
SNIPPETS = {
    "c": {
        "pread": {"pread64": 1},
        "pipe": {"read": 1, "write": 1},
        "socketpair": {"recvmsg": 1, "sendmsg": 1},
        "mmap": {"mprotect": 1},
        "readdir": {"getdents64": 2, "lseek": 1},
        "eventfd": {"write": 1},
        **dict.fromkeys(["epoll", "thread", "unlink", "sigaction", "main"]),
    },
    "cpp": {"endl": {"write": 1}, **dict.fromkeys(["size", "future", "directory"])},
}


@pytest.mark.slow
@pytest.mark.parametrize("language", SNIPPETS)
def test_twenty_snippets(tmp_path: pathlib.Path, language: str) -> None:
    file = FIXTURES / "snippets" / f"{language}.yml"
    found = counts(rows("-f", file, *COUNT, cwd=tmp_path))
    assert len(found) == 20
    for name, by_name in found.items():
        expected = SNIPPETS[language].get(name, {})
        assert by_name if expected is None else by_name == expected, name
