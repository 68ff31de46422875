"""A user's calls are timed apart, on what each would meet alone."""

import socket

import pytest
from harness import rows, warning_codes

# Each call fails once the other has run on its state.
SPOILING = {
    "c": ("int a, b;", "a = 1; if (b) abort();", "b = 1; if (a) abort();"),
    "rust": (
        "static mut A: bool = false; static mut B: bool = false;",
        "A = true; assert!(!B)",
        "B = true; assert!(!A)",
    ),
    "go": (
        "var a, b bool",
        "a = true; if b { panic(1) }",
        "b = true; if a { panic(1) }",
    ),
    "python": ("a = b = 0", "a = 1; assert not b", "b = 1; assert not a"),
    "node": ("let a, b", "a = 1; assert(!b)", "b = 1; assert(!a)"),
    "java": (
        "boolean a, b;",
        "a = true; if (b) throw new Error()",
        "b = true; if (a) throw new Error()",
    ),
    "ruby": ("a = b = nil", "a = 1; raise if b", "b = 1; raise if a"),
    "php": ("$a = $b = 0", "$a = 1; if ($b) exit", "$b = 1; if ($a) exit"),
}


def timed(runtime, setup, *calls_and_options, **options):
    arguments = "eval", runtime, *calls_and_options, "--setup", setup, "--no-count"
    found = rows(*arguments, **options)
    return [row for name, row in found.items() if name.startswith("eval/")]


@pytest.mark.slow
@pytest.mark.parametrize("runtime", SPOILING)
def test_no_call_meets_the_state_of_another(runtime):
    first, second = timed(runtime, *SPOILING[runtime], "--rounds", 2, "--calls", 10)
    assert second["ratio"]["to"] == first["id"]
    assert "timed-alone" not in warning_codes(first) + warning_codes(second)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.mark.parametrize(
    "runtime, setup, call",
    [
        ("python", "s = socket.create_server(('127.0.0.1', PORT))", "s.fileno()"),
        (
            "python",
            "f = open('lock', 'w'); fcntl.flock(f, fcntl.LOCK_EX)",
            "f.fileno()",
        ),
        (
            "python",
            "open('owner', 'w').write(str(os.getpid()))",
            "assert pathlib.Path('owner').read_text() == str(os.getpid())",
        ),
        (
            "go",
            """var s net.Listener
            func init() {
                var err error
                if s, err = net.Listen("tcp", "127.0.0.1:PORT"); err != nil { panic(err) }
            }""",
            "s.Addr()",
        ),
    ],
    ids=["a port", "a lock that waits", "a file that is replaced", "at the start"],
)
def test_a_setup_that_cannot_run_twice_at_once_works(runtime, setup, call, tmp_path):
    setup = setup.replace("PORT", str(free_port()))
    options = "--rounds", 6, "--calls", 10, "--timeout", 2
    first, second = timed(runtime, setup, call, call, *options, cwd=tmp_path)
    assert second["ratio"]["low"] is not None
    assert len(first["time"]["samples_ns"]) == len(second["time"]["samples_ns"]) == 6
    assert "timed-alone" in warning_codes(first) + warning_codes(second)


def test_a_call_that_also_fails_alone_keeps_its_cause():
    good, bad = timed("python", "", "1", "1 / 0", "--rounds", 2, status=3)
    assert "ZeroDivisionError" in bad["reason"]
    assert good["status"] == "ok" and "timed-alone" not in warning_codes(good)


def test_a_fault_that_does_not_come_again_is_still_named(tmp_path):
    call = 'if not os.path.exists("once"): open("once", "w"); raise ValueError("flaky")'
    _, row = timed("python", "", "1", call, "--rounds", 1, "--calls", 1, cwd=tmp_path)
    assert any("ValueError: flaky" in warning["message"] for warning in row["warnings"])


def test_more_calls_than_workers_all_have_their_ratio():
    first, *others = timed("c", "", *["getppid()"] * 20, "--rounds", 2)
    assert [row["ratio"]["to"] for row in others] == [first["id"]] * 19
    assert {len(row["time"]["samples_ns"]) for row in [first, *others]} == {2}


@pytest.mark.slow
def test_a_time_of_nothing_but_failures_says_so(tmp_path):
    calls = 'unlink("f")', "close(-1)", "getppid()", "close(-1); getppid();"
    found = rows("eval", "c", *calls, "--rounds", 1, cwd=tmp_path)
    warned = [
        [w["message"] for w in row["warnings"] if w["code"] == "all-failed"]
        for name, row in found.items()
        if name.startswith("eval/")
    ]
    assert "ENOENT" in warned[0][0] and "EBADF" in warned[1][0]
    assert warned[2:] == [[], []]


ECHO = """var ping, pong = make(chan int), make(chan int)
func init() { go func() { for v := range ping { %s; pong <- v } }() }"""


def counted_in_go(call, setup):
    arguments = "eval", "go", call, "--setup", setup, "--no-time"
    return rows(*arguments)["eval/go/1"]["syscalls"]


@pytest.mark.parametrize("call", ["ping <- 1; <-pong", "runtime.Gosched()"])
def test_to_hand_over_to_a_goroutine_takes_no_system_call(call):
    assert counted_in_go(call, ECHO % "")["total"]["per_call"] == 0


@pytest.mark.slow
def test_a_rare_wait_for_a_timers_channel_is_the_calls():
    call = "if n++; n%100 == 0 { <-time.After(time.Millisecond) }"
    assert counted_in_go(call, "var n int")["per_call"] > 0


@pytest.mark.slow
def test_a_goroutine_keeps_its_system_calls_on_any_thread():
    counts = counted_in_go("os.Getppid(); ping <- 1; <-pong", ECHO % "os.Getuid()")
    assert counts["by_name"] == {"getppid": 1}
    assert counts["total"]["by_name"]["getuid"] == 1
