"""Rust's setups, `before`, parameters, errors and allocations."""

import pytest
from harness import FIXTURES, ONCE, report, rows
from oracle import assert_agrees, strace_rates

OLDEST = "/usr/bin/rustc"


@pytest.fixture(
    params=[
        pytest.param("rustc", id="usual"),
        pytest.param(OLDEST, id="oldest", marks=pytest.mark.slow),
    ]
)
def rustc(request):
    return request.param


def command(rustc, setup, *arguments):
    return ["eval", "rust", *arguments, "--setup", setup, "--runtime", f"rust={rustc}"]


def evaluate(rustc, setup, *arguments, **options):
    found = rows(*command(rustc, setup, *arguments), **options)
    return [row for name, row in found.items() if name.startswith("eval/")]


MIXED = """let null = File::create("/dev/null")?;
use std::io::Write;
let mut w = BufWriter::with_capacity(n, &null);
struct Asker;
impl Asker {
    fn ask(&self) -> u32 { process::id() + 1 }
}
let (asker, mut text) = (Asker, String::new());
/* /* ( */ [ */ fn brackets<'a>(_: &'a str) -> (&'a str, char, char) { (r#""("#, 'é', '{') }
let (tx, rx) = mpsc::channel::<u8>();
let heap = BinaryHeap::from([Reverse(null.as_raw_fd())])"""


def test_a_setup_mixes_statements_and_items(rustc):
    calls = [
        'w.write_all(b"x")',
        "asker.ask()",
        'text.clear(); write!(text, "{:?}", heap.peek())?; (&null).seek(SeekFrom::End(0))',
    ]
    arguments = [*calls, "--param", "n=4"]
    results = evaluate(rustc, MIXED, *arguments, "--no-time")
    assert [row["syscalls"]["by_name"] for row in results] == [
        {"write": pytest.approx(0.25, rel=0.01)},
        {"getpid": 1},
        {"lseek": 1},
    ]
    stack = results[1]["sites"][0]["stack"]
    assert [(frame["file"], frame["line"]) for frame in stack[-2:]] == [
        ("setup", 6),
        ("call", 1),
    ]
    rates, _ = strace_rates(command(rustc, MIXED, *arguments), 100)
    for row in results:
        assert_agrees(row, rates[row["id"]], 100)


@pytest.mark.slow
def test_a_call_may_use_up_what_before_made(tmp_path):
    setup = "let name = process::id().to_string();"
    call = "drop(file); fs::remove_file(&name).unwrap()"
    arguments = [call, "--before", "let file = File::create(&name)?;"]
    timing = ["--rounds", 1, "--calls", 50]
    (row,) = evaluate("rustc", setup, *arguments, *timing, cwd=tmp_path)
    counts = row["syscalls"]["by_name"]
    assert (list(counts.values()), counts["close"]) == ([1, 1], 1)
    assert row["time"] is not None
    rates, _ = strace_rates(command("rustc", setup, *arguments), 100, cwd=tmp_path)
    assert rates[row["id"]] == {**counts, "openat": 1}


def test_a_parameter_is_not_folded_into_the_call():
    """The library can be loaded only if the compiler has removed the branch."""
    setup = 'extern "C" { fn nowhere(); } const N: usize = 64;'
    options = ["--param", "n=64", *ONCE]
    (constant,) = evaluate("rustc", setup, "if N != 64 { nowhere() }", *ONCE)
    assert constant["status"] == "ok"
    (row,) = evaluate("rustc", setup, "if n != 64 { nowhere() }", *options, status=3)
    assert "undefined symbol: nowhere" in row["reason"]


def test_a_panic_names_its_line(rustc):
    setup = "let none: Vec<u8> = vec![];\nlet first = || none[0];\nOk(()) // done"
    calls = "1;\nnone[0]", "first()"
    direct, nested = evaluate(rustc, setup, *calls, *ONCE, status=3)
    assert direct["reason"].startswith("call:2: panic: index out of bounds")
    assert nested["reason"].startswith("setup:2: panic: index out of bounds")


FAULTS = {
    "--> before:2:13": ("", 'let y = 1;\nlet z: u8 = "";'),
    "--> before:2:10": ("", "let y = 1;\nlet z = 1);"),
    "before:2: panic: a\tb\nc": ("", '1;\npanic!("a\\tb\\nc")'),
    "before:2: `before` returned without the call: No such": ("", '1;\nfs::read("")?'),
    "--> setup:2:13": ('let x = 1;\nlet y: u8 = "";', ""),
    "--> setup:2:9": ("let x = 1;\nfn f() {", ""),
    "setup:2: the setup returned before its end: No such": ('1;\nfs::read("")?;', ""),
    "`Error`": ("let x = Error::last_os_error();", ""),  # several have that name
}


@pytest.mark.slow
def test_a_fault_in_the_setup_or_before_names_its_line():
    for reason, (setup, before) in FAULTS.items():
        options = ["--before", before] if before else []
        (row,) = evaluate("rustc", setup, "1", *options, *ONCE, status=3)
        assert reason in row["reason"]
        assert "callcost_" not in row["reason"]


@pytest.mark.slow
def test_allocations_are_of_known_sizes_and_without_those_of_before():
    call, made = "(Box::new(n as u64), data.clone())", "let data = vec![1u32; n];"
    options = ["--param", "n=1000", "--detail", *ONCE]
    (plain,) = evaluate("rustc", made, call, *options)
    (fresh,) = evaluate("rustc", "", call, "--before", made, *options)
    for detail in plain["detail"], fresh["detail"]:
        assert (detail["allocations"], detail["allocated_bytes"]) == (2, 8 + 4000)


@pytest.mark.slow
def test_snippets_in_the_manner_of_the_documentation_run(tmp_path):
    arguments = [
        "-f",
        FIXTURES / "snippets" / "rust.yml",
        "--runtime",
        f"rust={OLDEST}",
    ]
    options = ["--no-count", "--rounds", 1, "--calls", 10]
    found = rows("run", *arguments, *options, cwd=tmp_path)
    assert [row["status"] for row in found.values()] == ["ok"] * 21


@pytest.mark.slow
def test_a_report_names_each_compiler_of_the_built_in_probes():
    def versions(*probes):
        saved = report(*probes, *ONCE, env={"PATH": "/usr/bin:/bin"})
        return set(saved["runtimes"]["rust"]["version"].split(" and "))

    both = versions("pid/rust", "thread/rust")
    assert both == versions("pid/rust") | versions("thread/rust")
