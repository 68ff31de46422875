"""The programs that a build or a script starts, and their timeline."""

import json
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from chromium import open_page, requests
from harness import CALLCOST, callcost, wait_until
from tracing import own_line, program, traced, traced_rows

BOTH = pytest.mark.parametrize("watcher", ["trace", "profile"])
MAKEFILE = "V = $(shell uname)\nall:\n" + "\t@true $(V) $(V) $(V) $(V) $(V) $(V)\n" * 10
SCRIPT = """for i in {1..300}; do
    x=$(echo "$i")
    /bin/true "$i"
done
pause() {
    sleep 2
}
pause
:
"""


def counts(row):
    found = Counter()
    for start in row["command"]["starts"]:
        found[start["program"], start["fork"]] += start["count"]
    return found


def strace_starts(folder, *command):
    """How many processes it makes, and how often it runs each program."""
    log = folder / "strace.log"
    options = ["-f", "-z", "--seccomp-bpf", "-e", "trace=%process", "-o", log]
    subprocess.run(["strace", *options, *command], cwd=folder, check=True)
    text = log.read_text()
    forks = re.findall(r"^\d+ +(?:clone3?|v?fork)\(", text, re.M)
    return len(forks), Counter(re.findall(r'execve\("[^"]*/([^"/]+)"', text)[1:])


def table_rows(text, title="own time"):
    lines = text[text.index(title) :].split("\n\n")[0].splitlines()[1:]
    return [re.split(r" {2,}", line.strip())[2:] for line in lines]


@BOTH
def test_a_variable_of_make_that_runs_a_program_at_each_use(tmp_path, watcher):
    (tmp_path / "Makefile").write_text(MAKEFILE)
    options = ["--sort", "count"]
    rows, done = traced_rows(tmp_path, "make", watcher=watcher, options=options)
    row = rows[0]
    forks, programs = strace_starts(tmp_path, "make")
    assert programs == {"uname": 60, "true": 10} and forks == 70
    assert counts(row) == {(name, False): count for name, count in programs.items()}
    for start in row["command"]["starts"]:
        assert row["sites"][start["site"]]["program"] == "make"
        assert start["alike"] == start["count"] and start["wall_ns"] > 0
    assert table_rows(done.stderr)[0] == ["60", "uname", "make", "uname"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "watcher", [pytest.param("trace", marks=pytest.mark.slow), "profile"]
)
def test_a_script_with_600_forks_and_a_sleep(tmp_path, watcher):
    (tmp_path / "a.sh").write_text(SCRIPT)
    rows, done = traced_rows(tmp_path, "bash", "a.sh", watcher=watcher)
    row = rows[0]
    starts = {
        (start["program"], own_line(row["sites"][start["site"]])): start
        for start in row["command"]["starts"]
    }
    assert {key: (start["count"], start["fork"]) for key, start in starts.items()} == {
        ("bash", "a.sh:2"): (300, True),
        ("true", "a.sh:3"): (300, False),
        ("sleep", "a.sh:6"): (1, False),
    }
    assert starts["sleep", "a.sh:6"]["own_ns"] >= 2e9
    assert starts["true", "a.sh:3"]["alike"] == 1
    assert ["1", "sleep", "a.sh:6 in pause", "sleep 2"] in table_rows(done.stderr)
    (tmp_path / "a.sh").write_text(SCRIPT.replace("sleep 2", "sleep 0"))
    assert strace_starts(tmp_path, "bash", "a.sh") == (601, {"true": 300, "sleep": 1})


@BOTH
def test_a_later_exec_is_a_start_of_its_own(tmp_path, watcher):
    script = "x=$(sleep 0.2; exec uname); env true; :"
    row = traced(tmp_path, "bash", "-c", script, watcher=watcher)
    spans = row["command"]["timeline"]["spans"]
    assert [(span["program"], span["fork"], span["parent"]) for span in spans] == [
        ("bash", False, None),
        ("bash", True, 0),
        ("sleep", False, 1),
        ("uname", False, 0),
        ("env", False, 0),
        ("true", False, 0),
    ]
    _, subshell, sleep, uname, _, true = spans
    assert subshell["pid"] == uname["pid"]
    assert sleep["end_ns"] <= subshell["end_ns"] == uname["start_ns"]
    assert row["sites"][true["site"]]["program"] == "env"
    assert counts(row) == {(span["program"], span["fork"]): 1 for span in spans[1:]}
    fork = next(start for start in row["command"]["starts"] if start["fork"])
    assert fork["wall_ns"] - fork["own_ns"] >= 1e8


def test_an_installed_script_starts_programs_at_its_lines(tmp_path):
    _, done = traced_rows(tmp_path, "ldd", "/bin/true")
    starters = [row[2] for row in table_rows(done.stderr)]
    assert starters and all(re.match(r"bin/ldd:\d+", text) for text in starters)


def test_threads_are_no_starts(tmp_path):
    source = """void *nothing(void *unused) { return 0; }
    int main() { pthread_t t; pthread_create(&t, 0, nothing, 0); pthread_join(t, 0); }"""
    rows, done = traced_rows(tmp_path, program(tmp_path, source))
    assert rows[0]["command"]["starts"] == [] and "own time" not in done.stderr


@BOTH
def test_a_joined_process_has_no_known_start(tmp_path, watcher):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["bash", "-c", "echo; read; /bin/true; :"], **pipes) as shell:
        shell.stdout.readline()
        status = Path(f"/proc/{shell.pid}/status")
        wait_until(lambda: "State:\tS" in status.read_text())
        switches = re.search(r"\nvoluntary_ctxt.*\n", status.read_text())[0]
        command = [CALLCOST, watcher, "-p", str(shell.pid), "--format", "json"]
        with subprocess.Popen(command, cwd=tmp_path, **pipes) as watching:
            try:
                # It is seized a while before the watch begins, which first stops it.
                wait_until(lambda: switches not in status.read_text())
            finally:
                shell.stdin.close()
            row = json.load(watching.stdout)["results"][0]
    first, child = row["command"]["timeline"]["spans"]
    assert (first["pid"], first["start_ns"], first["site"]) == (shell.pid, None, None)
    assert child["parent"] == 0 and child["start_ns"] < child["end_ns"]
    assert counts(row) == {("true", False): 1}


def test_a_secret_that_only_the_command_knows_is_hidden(tmp_path):
    (tmp_path / "a.sh").write_text(
        "export MY_TOKEN=e8Kq2vXw9z; /bin/true $MY_TOKEN --password h7Tm4pLs1c\n"
        "sh -c '/bin/true $2; :' sh --token r5Nb3yGd6f\n"
        "test -e $MY_TOKEN.lock; /bin/true https://bob:w2Jc8uZa4k@host/?\n:\n"
    )
    row = traced(tmp_path, "bash", "a.sh")
    assert not re.search("e8Kq2vXw9z|h7Tm4pLs1c|r5Nb3yGd6f|w2Jc8uZa4k", json.dumps(row))
    assert any("***.lock" in site["paths"] for site in row["sites"])
    words = [start["words"] for start in row["command"]["starts"]]
    assert ["/bin/true", "***", "--password", "***"] in words
    assert ["/bin/true", "***"] in words


@pytest.mark.slow
def test_past_its_limit_the_timeline_keeps_the_longest_and_says_so(tmp_path):
    source = """int main() {
        for (int i = 0; i < 12000; i++) { if (!vfork()) _exit(0); wait(0); }
    }"""
    outputs = ["-o", "a.html", "-o", "a.perfetto"]
    row = traced(tmp_path, program(tmp_path, source), options=["--no-stacks", *outputs])
    timeline = row["command"]["timeline"]
    assert counts(row) == {("app", True): 12000}
    assert (len(timeline["spans"]), timeline["left_out"]) == (10000, 2001)
    assert timeline["spans"][0]["start_ns"] == 0
    for name in outputs[1::2]:
        assert "lacks its 2,001 shortest" in (tmp_path / name).read_text()


def test_long_words_are_left_out_whole():
    live = callcost(
        "trace", "--format", "json", "--", "sh", "-c", "env $(yes A= | head -999) true"
    )
    starts = json.loads(live.stdout)["results"][0]["command"]["starts"]
    env = next(start for start in starts if start["program"] == "env")
    assert set(env["words"][1:]) == {"A="}
    assert env["more_words"] == 1001 - len(env["words"]) > 0


MARKUP = '"><img src=x onerror=alert(1)></script>\x1b[31m'
JOBS = 'for i in 1 2 3; do sh -c "sleep 0.0$i; uname" & done; /bin/true "$0"; wait'


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("jobs")
    outputs = ["-o", "a.json", "-o", "a.html", "-o", "a.perfetto"]
    callcost("trace", *outputs, "--", "bash", "-c", JOBS, MARKUP, cwd=folder)
    return folder


def test_perfetto_gets_a_slice_for_each_span_and_none_overlaps_another(jobs):
    text = (jobs / "a.perfetto").read_text()
    assert callcost("report", jobs / "a.json", "--format", "perfetto").stdout == text
    row = json.loads((jobs / "a.json").read_text())["results"][0]
    spans = row["command"]["timeline"]["spans"]
    slices = [event for event in json.loads(text)["traceEvents"] if event["ph"] == "X"]
    assert len(slices) == len(spans) >= 8
    ends = {}
    for event, span in zip(slices, spans):
        assert event["ts"] == span["start_ns"] // 1000 >= ends.get(event["tid"], 0)
        ends[event["tid"]] = event["ts"] + event["dur"]
        assert ends[event["tid"]] == span["end_ns"] // 1000
        assert event["args"]["pid"] == span["pid"]
        assert span["parent"] is None or event["tid"] > slices[span["parent"]]["tid"]
    page = (jobs / "a.html").read_text()
    assert "<img" not in page and "\x1b" not in page + text


def test_a_span_cannot_be_its_own_parent(jobs, tmp_path):
    data = json.loads((jobs / "a.json").read_text())
    data["results"][0]["command"]["timeline"]["spans"][1]["parent"] = 1
    (tmp_path / "a.json").write_text(json.dumps(data))
    done = callcost("report", tmp_path / "a.json", status=2)
    assert "spans[1].parent must be the index of an earlier span" in done.stderr


POINT_AND_CLICK = """for (const type of ["pointerover", "click"])
    arguments[0].dispatchEvent(new Event(type, {bubbles: true}))"""


@pytest.mark.slow
def test_the_timeline_zooms_and_searches_in_a_browser(browser, jobs):
    open_page(browser, jobs / "a.html")

    def find(selector):
        return browser.find_elements("css selector", f".timeline {selector}")

    bar = next(
        bar
        for bar in find(".bars div")
        if bar.get_attribute("title").startswith("true")
    )
    width = bar.rect["width"]
    browser.execute_script(POINT_AND_CLICK, bar)
    assert bar.rect["width"] > width and len(find(".scale span")) > 3
    assert "<img src=x" in find(".about")[0].text
    find("input[type=search]")[0].send_keys("UNAME sh")
    assert 3 <= len(find(".bars div:not(.missed)")) < len(find(".bars div"))
    assert browser.get_log("browser") == [] and len(requests(browser)) == 1
