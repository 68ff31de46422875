"""Go's setups, `before`, parameters, errors and allocations."""

import os
import re

import pytest
from harness import FIXTURES, ONCE, rows
from oracle import assert_agrees, strace_rates
from workshop import run

TOOLCHAINS = [
    pytest.param(None, id="usual"),
    pytest.param("CALLCOST_TEST_NEWEST_GO", id="newest", marks=pytest.mark.slow),
]


@pytest.fixture(params=TOOLCHAINS)
def go(request):
    return os.environ[request.param] if request.param else "go"


def evaluate(setup, *arguments, go="go", **options):
    found = rows(
        "eval", "go", *arguments, "--setup", setup, "--runtime", f"go={go}", **options
    )
    return [row for name, row in found.items() if name.startswith("eval/")]


MIXED = """f, err := os.Open("/dev/zero")
if err != nil { log.Fatal(err) }
defer f.Close()
import "strings"
type reader struct{ *os.File }
buffer := make([]byte, n)
//go:noinline
func fill(times int) {
    if times > 0 { reader{f}.again(buffer); fill(times - 1) }
}
func (r reader) again(into []byte) { r.ReadAt(into, 0) }
os.Setenv("LATE", "1")
var late = os.Getenv("LATE")
func isLate() bool { return late == "1" }
path, unused := "a variable, not the package", rand.Intn(3)
w := tabwriter.NewWriter(io.Discard, 0, 0, 1, ' ', 0)"""


@pytest.mark.slow
def test_a_setup_mixes_statements_and_declarations(go):
    call = """fill(len(buffer))
    if isLate() && strings.HasPrefix(path, `a`) { w.Flush(); os.Getuid() }
    count, err := f.Seek(0, 0)"""
    arguments = [call, "--param", "n=3"]
    (row,) = evaluate(MIXED, *arguments, "--no-time", go=go)
    assert row["syscalls"]["by_name"] == {"pread64": 3, "getuid": 1, "lseek": 1}
    site = next(site for site in row["sites"] if site["syscall"] == "pread64")
    lines = {(frame["file"], frame["line"]) for frame in site["stack"]}
    assert {("setup", 11), ("setup", 9), ("call", 1)} <= lines
    command = ["eval", "go", *arguments, "--setup", MIXED, "--runtime", f"go={go}"]
    rates, _ = strace_rates(command, 100)
    assert_agrees(row, rates[row["id"]], 100)


@pytest.mark.slow
def test_before_is_fresh_for_each_call_and_not_counted(tmp_path):
    setup = "name := fmt.Sprint(os.Getpid())"
    before = "f, _ := os.Create(name); defer f.Close()"
    call = "f.Seek(0, 0); if err := syscall.Unlink(name); err != nil { panic(err) }"
    arguments = [call, "--before", before]
    timing = ["--rounds", 1, "--calls", 50]
    (row,) = evaluate(setup, *arguments, *timing, cwd=tmp_path)
    assert row["syscalls"]["by_name"] == {"lseek": 1, "unlinkat": 1}
    assert row["time"] is not None
    command = ["eval", "go", *arguments, "--setup", setup]
    rates = strace_rates(command, 100, cwd=tmp_path)[0][row["id"]]
    assert [rates[name] for name in ("lseek", "unlinkat", "close")] == [1, 1, 1]


def test_a_panic_names_its_line(go):
    setup = "var counts map[int]int\nturn := 0\nfunc count() { counts[turn]++ }"
    before = (
        "turn++\nif n == 1 { regexp.MustCompile(`(`) }\nif n == 2 { return io.EOF }"
    )
    options = ["--before", before, *ONCE]
    direct, nested = evaluate(
        setup,
        "turn++\ncounts[1]++",
        "count()",
        *options,
        "--param",
        "n=0",
        go=go,
        status=3,
    )
    assert direct["reason"].startswith("call:2: panic: assignment to entry in nil map")
    assert nested["reason"].startswith("setup:3: panic: assignment to entry in nil map")
    panicked, returned = evaluate(
        setup, "1", *options, "--param", "n=1,2", go=go, status=3
    )
    assert panicked["reason"].startswith("before:2: panic: regexp: Compile")
    assert returned["reason"] == "before:3: `before` returned without the call: EOF"


@pytest.mark.parametrize(
    "preamble", ["// #include <unistd.h>", "/*\n#include <unistd.h>\n*/"]
)
def test_the_comment_above_an_import_of_c_is_its_code(preamble):
    (row,) = evaluate(preamble + '\nimport "C"', "C.getppid()", "--no-time")
    assert row["syscalls"]["by_name"] == {"getppid": 1}


def test_an_error_in_the_c_code_shows_its_line():
    setup = '// static int f(void) {\n// return nosuch; }\nimport "C"'
    (row,) = evaluate(setup, "C.f()", *ONCE, status=3)
    assert row["reason"].startswith("setup:2:9: error:")
    assert "    2 | // return nosuch; }" in row["reason"]


def test_a_constant_that_is_too_large_is_said_to_overflow():
    (row,) = evaluate("", "math.MaxUint64", *ONCE, status=3)
    assert re.match(r"call:1:1: .*overflows", row["reason"])


def test_a_broken_token_is_blamed_on_its_own_call_alone():
    calls = '1\n"abc', "1 /* abc", "os.Getpid()"
    string, comment, sound = evaluate("unread := 1", *calls, *ONCE, status=3)
    assert string["reason"] == "call:2:1: string literal not terminated"
    assert comment["reason"] == "call:1:3: comment not terminated"
    assert sound["status"] == "ok"


FAULTS = {
    "before:2:6: undefined: nosuch": ("", "y := 1\nz := nosuch"),
    "before:2:10: unmatched {": ("", "y := 1\nif y > 0 {"),
    "setup:2:27: undefined: nosuch": ("x := 1\nfunc f() int { return x + nosuch }", ""),
    "setup:2:8: nothing follows +": ("x := 1\ny := x +", ""),
    "setup:2: panic: runtime error: index out": ("x := []int{}\nx[1]++", ""),
    "setup:2: panic: 7": ("\nfunc init() { panic(7) }", ""),
    "setup:2: the setup returned before its end: EOF": ("\nreturn io.EOF", ""),
}


def test_a_fault_in_the_setup_or_before_names_its_line():
    for reason, (setup, before) in FAULTS.items():
        options = ["--before", before] if before else []
        (row,) = evaluate(setup, "1", *options, *ONCE, status=3)
        assert row["reason"].startswith(reason)


ALLOCATING = """var kept []byte
var text string
var words = map[string]int{"a": 1}
//go:noinline
func large() (result [4096]byte) { return }"""
BENCHMARKED = [
    "kept = make([]byte, 1000)",
    "kept, _ = json.Marshal(words)",
    # It would stay on the stack if n were folded into it.
    "if len(make([]byte, n)) != n { panic(0) }",
]


def benchmem(folder):
    """What `go test` says of those calls: allocations and bytes."""
    source = 'package p\nimport ("encoding/json"; "testing")\nvar n = 64\n'
    source += ALLOCATING
    for number, call in enumerate(BENCHMARKED):
        loop = f"for i := 0; i < b.N; i++ {{ {call} }}"
        source += f"\nfunc Benchmark{number}(b *testing.B) {{ {loop} }}"
    (folder / "p_test.go").write_text(source)
    options = ["-bench=.", "-benchmem", "-benchtime=20000x", "-vet=off"]
    output = run("go", "test", *options, "p_test.go", cwd=folder)
    figures = re.findall(r"(\d+) B/op\s+(\d+) allocs/op", output)
    return [(int(count), int(size)) for size, count in figures]


def allocated(row):
    return row["detail"]["allocations"], row["detail"]["allocated_bytes"]


DETAIL = ["--detail", "--no-count", "--rounds", 1, "--calls", 100]


@pytest.mark.slow
def test_allocations_are_those_of_go_test(tmp_path):
    arguments = [*BENCHMARKED, "large()", "--param", "n=64", *DETAIL]
    *results, large = evaluate(ALLOCATING, *arguments)
    expected = benchmem(tmp_path)
    assert (expected[0], expected[2]) == ((1, 1024), (1, 64))
    assert [allocated(row) for row in results] == expected
    assert allocated(large) == (None, None)


@pytest.mark.slow
def test_what_before_allocates_is_left_out():
    options = ["--before", "kept = make([]byte, 4096)", *DETAIL]
    (row,) = evaluate(ALLOCATING, "text = string(kept[:100])", *options)
    assert allocated(row) == (1, 112)


def test_a_build_for_another_machine_is_refused():
    own = run("go", "env", "GOHOSTARCH").strip()
    for name, value in ("GOARCH", "386"), ("GOOS", "freebsd"):
        (row,) = evaluate("", "time.Now()", "--env", f"{name}={value}", *ONCE, status=3)
        assert row["reason"].startswith(f"{name} can't be changed")
    call = f"if runtime.GOARCH != `{own}` {{ panic(0) }}"
    exported = {"GOOS": "windows"}
    (row,) = evaluate("", call, "--env", f"GOARCH={own}", *ONCE, env=exported)
    assert row["status"] == "ok"
    assert ["GOOS=linux" in each["message"] for each in row["warnings"]].count(
        True
    ) == 1


@pytest.mark.slow
def test_snippets_in_the_manner_of_the_documentation_run(tmp_path):
    snippets = FIXTURES / "snippets" / "go.yml"
    options = ["--no-count", "--rounds", 1, "--calls", 10]
    found = rows("run", "-f", snippets, *options, cwd=tmp_path)
    assert [row["status"] for row in found.values()] == ["ok"] * 21
