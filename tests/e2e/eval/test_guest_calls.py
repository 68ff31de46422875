"""The user's own calls in every language: counts, ways of writing them, and faults."""

import pytest
from harness import ONCE, PYTHON, rows, warning_codes
from oracle import assert_agrees, strace_rates

# A setup; three different system calls; one every 100 calls; one on the first call only.
MADE_UP = {
    "c": [
        "#include <unistd.h>\nint i, n; char buf[4096];",
        "getuid(); getppid(); getcwd(buf, sizeof buf)",
        "if (++i % 100 == 0) getuid();",
        "n++ ? 0 : getgid()",
    ],
    "rust": [
        "use std::process; static mut I: u64 = 0; static N: Once = Once::new();"
        ' extern "C" { fn getuid() -> u32; fn getgid() -> u32; }',
        "process::id(); getuid(); env::current_dir()",
        "I += 1; if I % 100 == 0 { getuid(); }",
        "N.call_once(|| { getgid(); })",
    ],
    "go": [
        'var i, n int; import "os"; import "net/url"',
        "os.Getuid(); os.Getppid(); syscall.Getwd()",
        "if i++; i%100 == 0 { os.Getuid() }",
        "func() int { if n++; n == 1 { return os.Getgid() }; return 0 }()",
    ],
    "python": [
        "import os\ni = n = 0",
        "os.getuid(); os.getppid(); os.getcwd()",
        "i += 1\nif i % 100 == 0:\n    os.getuid()",
        "n = n or os.getgid() + 1",
    ],
    "node": [
        "const os = require('os'); let i = 0, n = 0",
        "process.getuid(); process.ppid; os.hostname()",
        "if (++i % 100 === 0) process.getuid();",
        "n++ || process.getgid()",
    ],
    "java": [
        'import java.io.File; int i, n; File root = new File("/");'
        ' OutputStream out = new FileOutputStream("/dev/null"); { root.exists(); }',
        "root.exists(); root.canRead(); out.write(1);",
        "if (++i % 100 == 0) root.canRead();",
        "n++ == 0 && root.canRead()",
    ],
    "ruby": [
        "require 'etc'; i = n = 0",
        "Process.uid; Process.ppid; Etc.nprocessors",
        "Process.uid if (i += 1) % 100 == 0",
        "Process.gid if (n += 1) == 1",
    ],
    "php": [
        "$i = $n = 0",
        "posix_getuid(); posix_getppid(); getcwd()",
        "if (++$i % 100 == 0) posix_getuid();",
        "$n++ || posix_getgid()",
    ],
}


def evaluate(language, setup, *calls, options=ONCE, **keywords):
    """The rows of the calls, in order."""
    arguments = ["eval", language, *calls, "--setup", setup, *PYTHON, *options]
    results = rows(*arguments, **keywords)
    return [row for name, row in results.items() if name.startswith("eval/")]


@pytest.mark.slow
@pytest.mark.parametrize("language", MADE_UP)
def test_made_up_calls_are_counted_as_strace_counts_them(language):
    setup, *calls = MADE_UP[language]
    results = evaluate(language, setup, *calls, options=["--no-time", "--explain"])
    arguments = ["eval", language, *calls, "--setup", setup, *PYTHON]
    rates, batch = strace_rates(arguments, 300)
    three, rare, first = (row["syscalls"] for row in results)

    assert list(three["by_name"].values()) == [1, 1, 1]
    assert list(rare["by_name"].values()) == [pytest.approx(0.01, rel=0.05)]
    assert first["by_name"] == {}
    for row in results:
        assert_agrees(row, rates[row["id"]], 300)
    once = "access" if language == "java" else "getgid"
    assert first["first_call"][once] == batch[results[2]["id"]][once] == 1
    assert calls[0].rstrip(";") in results[0]["explain"]["loop"]


# Each makes one system call, and ends before a second.
EARLY_ENDS = {
    "c": [
        "if (getpid()) return; getuid();",
        "return getpid();",
        """if (getpid() != '"') return 0; access("x", 0); // "a" comment""",
        "if (getpid()) break; getuid()",
        "if (getpid()) continue; getuid()",
    ],
    "rust": [
        "if process::id() > 0 { return; } process::id()",
        'fs::metadata("/nowhere")?; process::id()',
        "let pid = process::id();",
        'fs::metadata("/nowhere")?; Ok(())',
        "if process::id() != '?' as u32 { return 0 } 1 // why?",
    ],
    "go": [
        "if os.Getpid() > 0 { return }; os.Getuid()",
        "return os.Getpid()",
        """if os.Getpid() != '"' + len(`"`) { return }; os.Stat("x")""",
        "os.Getpid() + 1 // a comment",
        "if os.Getpid() > 0 { break }; os.Getuid()",
        "lock.Lock(); defer lock.Unlock(); os.Getpid()",
    ],
    "python": [
        "if os.getpid(): return\nos.getuid()",
        "await sleep(); return os.getpid()",
        "assert not asyncio._get_running_loop(); os.getpid() # no await",
        "x = 'a\\\nb'\nassert x == 'ab' and os.getpid()",
        "if os.getpid(): continue\nos.getuid()",
    ],
    "node": [
        "if (process.ppid) return; process.getuid()",
        "await 1; return process.ppid",
        "if (process.ppid) break; process.getuid()",
    ],
    "java": [
        'if (new File("/").exists()) return; new File("/").exists();',
        'return new File("/").exists();',
        """char c = '"'; if (new File("/").exists()) return null; "x".trim();""",
        'Supplier<Boolean> s = () -> { return new File("/").exists(); }; s.get(); return;',
        'switch (1) { case 1: new File("/").exists(); break; }',
        'if (new File("/").exists()) break; new File("/").exists();',
    ],
    "ruby": [f"{word} if Process.ppid; Process.uid" for word in ("break", "next")]
    + ["return Process.ppid"],
    "php": [
        *(f"if (getmypid()) {w}; getcwd()" for w in ("return", "break", "continue")),
        "try { return getmypid(); } finally { $x = 1; } getcwd()",
        "$f = function () { return 1; }; if ($f()) return getmypid(); else getcwd();",
    ],
}
EARLY_SETUPS = {"go": "var lock sync.Mutex", "python": "async def sleep(): pass"}


@pytest.mark.slow
@pytest.mark.parametrize("language", EARLY_ENDS)
def test_an_early_end_is_that_of_one_call_and_not_of_its_loop(language):
    calls = EARLY_ENDS[language]
    setup = EARLY_SETUPS.get(language, "")
    results = evaluate(language, setup, *calls, options=["--no-time"])
    assert [row["syscalls"]["per_call"] for row in results] == [1] * len(calls)


def test_a_return_that_a_macro_hides_is_refused():
    (row,) = evaluate("c", "#define LEAVE return 0", "getpid(); LEAVE;", status=3)
    assert "a macro returned from the measuring loop" in row["reason"]


@pytest.mark.slow
def test_a_rare_sleep_is_charged_though_the_runtime_has_futex_calls_of_its_own():
    call = "if (++n % 100 == 0) Thread.sleep(1);"
    (row,) = evaluate("java", "int n;", call, options=["--no-time"])
    assert row["syscalls"]["by_name"]["futex"] >= 0.0095


# Calls that work, some of them without a value; then ones that fail, with their reasons.
FAULTS = {
    "c": (
        ["free(NULL)", "div(7, 2) // a struct", 'puts("x");'],
        {"1 +\nnosuch": "call:2:1: error", "raise(SIGSEGV)": "SIGSEGV"},
    ),
    "rust": (
        ['println!("x")', "Instant::now();", "|| 1"],
        {"1 +\nnosuch": "call:2:1", 'panic!("on {}", 7)': "panic: on 7"},
    ),
    "go": (
        ["runtime.Gosched()", "os.Getwd() // two values", 'fmt.Println("time.Now")'],
        {"1 +\nnosuch": "call:2:1: undefined: nosuch", 'panic("on 7")': "panic: on 7"},
    ),
    "python": (
        ["pass", "print(1)  # comment", 'x = """a\n b"""\nassert x == "a\\n b"'],
        {
            "1\nfoo(": "call:2: SyntaxError",
            "1 / 0": "ZeroDivisionError: division by zero",
            "sys.exit(4)": "SystemExit: 4",
            "break": "'break' outside a loop",
            "1; yield": "'yield' outside a function",
            "yield; return": "'yield' outside a function",
        },
    ),
    "node": (
        ["let a = 1; a++", "console.log(1) // comment", "await fs.promises.stat('/')"],
        {
            "1;\nlet let": "call:2: SyntaxError",
            "foo(": "call:1: SyntaxError: Unexpected end of input\nfoo(",
            "null.x": "TypeError: Cannot read",
            "Promise.reject(new RangeError('late'))": "RangeError: late",
            "process.exit(4)": "exited with status 4",
        },
    ),
    "java": (
        ['System.out.println("x")', "List.of(1).size() // comment", "int a = 1; a++;"],
        {
            "1 +\nnosuch": "call:2: error: cannot find symbol",
            'throw new IOException("on 7");': "java.io.IOException: on 7",
        },
    ),
    "ruby": (
        ["puts 1", "SecureRandom.uuid # comment"],
        {"1\n1 1": "call:2: syntax error", "raise IOError, 'on 7'": "IOError: on 7"},
    ),
    "php": (
        ["echo 1", "getmypid() // comment", "<?php print 1 ?>"],
        {
            "1;\n1 1": "call:2: syntax error",
            "1;\nthrow new LogicException('on 7')": "call:2: LogicException: on 7",
            "exit(4)": "`exit` or `die`",
        },
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("language", FAULTS)
def test_a_faulty_call_costs_only_its_own_row(language):
    sound, faulty = FAULTS[language]
    results = evaluate(language, "", *sound, *faulty, status=3)
    assert [row["reason"] for row in results[: len(sound)]] == [None] * len(sound)
    for row, reason in zip(results[len(sound) :], faulty.values()):
        assert row["status"] == "failed"
        assert reason in row["reason"]
        assert "callcost_" not in row["reason"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "language, setup, reason",
    [
        ("c", "int a;\nint b = nosuch;", "setup:2:9"),
        ("rust", "\nuse nosuch::Thing;", "setup:2:5"),
        ("go", 'import "os"\nvar a = nosuch', "setup:2:9"),
        ("go", 'func init() { panic("on 7") }', "panic: on 7"),
        ("python", "import nosuch", "ModuleNotFoundError: No module named 'nosuch'"),
        ("node", "require('nosuch')", "Cannot find module 'nosuch'"),
        ("java", 'int a = Integer.parseInt("x");', "NumberFormatException"),
        ("ruby", "require 'nosuch'", "LoadError"),
        ("php", "\nrequire 'nosuch.php'", "setup:2: Error: Failed opening required"),
    ],
)
def test_a_faulty_setup_fails_its_calls(language, setup, reason):
    results = evaluate(language, setup, "1", "2", status=3)
    assert [reason in row["reason"] for row in results] == [True, True]


@pytest.mark.parametrize(
    "language, setup, call",
    [
        ("c", "int n; void callcost_setup(void) { n++; }", "if (n != 1) abort();"),
        (
            "rust",
            "static mut N: u8 = 0; fn callcost_setup() { unsafe { N += 1 } }",
            "assert!(N == 1)",
        ),
        ("go", 'import "os"; import ("os"; "fmt"); import "fmt"', "os.Getpid()"),
        (
            "python",
            "from __future__ import annotations\nn: Later = await asyncio.sleep(0, 1)",
            "assert n == 1",
        ),
        ("python", "sys.path.append('x')", "assert sys.path.count('x') == 1"),
        (
            "java",
            "var l = new ArrayList<Integer>(); l.add(1);",
            "1 / (2 - l.size())",
        ),
    ],
)
def test_a_setup_runs_once_for_all_its_calls(language, setup, call):
    assert len(evaluate(language, setup, call, call)) == 2


@pytest.mark.parametrize(
    "language, unawaited, awaited",
    [
        ("python", "asyncio.sleep(0)", "await asyncio.sleep(0)"),
        ("rust", "async { 1 }", "|| async { 1 }"),
        ("rust", "std::future::ready(1)", "1"),
        ("node", "Promise.resolve(1)", "await Promise.resolve(1)"),
        (
            "java",
            "CompletableFuture.completedFuture(1)",
            "CompletableFuture.completedFuture(1).get()",
        ),
    ],
)
def test_what_is_not_awaited_gets_a_warning(language, unawaited, awaited):
    results = evaluate(language, "", unawaited, awaited)
    assert ["unawaited" in warning_codes(row) for row in results] == [True, False]


@pytest.mark.slow
@pytest.mark.parametrize(
    "language, setup, pending, finished",
    [
        ("python", "async def f(): pass", ["x = f()", "1; f()"], ["x = await f()"]),
        (
            "node",
            "async function f() {}",
            ["const p = f()"],
            ["const p = await f()", "console.log(1)", "setImmediate(f); 1"],
        ),
    ],
)
def test_so_does_what_statements_leave_pending(language, setup, pending, finished):
    results = evaluate(language, setup, *pending, *finished, options=["--no-time"])
    warned = [row["call"] for row in results if "unawaited" in warning_codes(row)]
    assert warned == pending


def test_freeing_a_python_calls_value_is_part_of_the_call():
    (row,) = evaluate("python", "", 'open("/dev/null")', options=["--no-time"])
    assert row["syscalls"]["by_name"]["close"] == 1
    assert row["syscalls"]["first_call"]["close"] == 1


@pytest.mark.slow
def test_a_guest_that_hangs_costs_only_its_own_row():
    options = [*ONCE, "--timeout", 2]
    endless, sound = evaluate("ruby", "", "loop {}", "1", options=options, status=3)
    assert (endless["status"], sound["status"]) == ("failed", "ok")


def test_a_users_text_is_no_template_and_meets_no_shell(tmp_path):
    text = "$call ${HOME} `touch x` $(touch x) \\t é"
    call = f"assert len(r'{text}') == {len(text)}"
    assert evaluate("python", "", call, cwd=tmp_path)[0]["status"] == "ok"
    assert list(tmp_path.iterdir()) == []


def test_every_round_has_a_fresh_process_though_several_start_at_once(tmp_path):
    setup = "with open('pids', 'a') as file: print(os.getpid(), file=file)"
    evaluate("python", setup, "1", options=["--no-count", "--rounds", 6], cwd=tmp_path)
    pids = (tmp_path / "pids").read_text().split()
    assert len(pids) == len(set(pids)) == 6
