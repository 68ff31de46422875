"""A command's table and pictures: times, --by, --sort and --top, and two runs compared."""

import copy
import csv
import io
import json
import re

import pytest
import saved
from chromium import open_page
from harness import callcost
from samples import counts, made_up, save
from tracing import PYTHON, program

MS = 1e6


def frame(function, file="app.py", line=1, author="user", object=None):
    return dict(function=function, file=file, line=line, author=author, object=object)


def site(syscall, count, kernel, blocked, *stack, **more):
    times = {"kernel_ns": kernel * MS, "blocked_ns": blocked * MS, "program": "python3"}
    figures = {"syscall": syscall, "whose": "own", "per_call": count, **times}
    return {**figures, "stack": list(stack), **more}


def profile(sites=None):
    shares = [[30, 90 * MS, 300 * MS], [10, 10 * MS, 0]]
    synced = {"paths": ["audit.log", "other.log"], "path_costs": shares}
    sites = sites or [
        site("accept4", 2, 0, 20000, frame("serve", line=30), idle=True),
        site("clock_nanosleep", 400, 0, 8000, frame("index", line=14)),
        site("fsync", 40, 100, 300, frame("index", line=12), **synced),
        site("newfstatat", 16000, 200, 0, frame("check", line=9)),
    ]
    for each in sites:
        each.update(samples=each["per_call"], per_call=None)
    facts = {"processes": 3, "threads": 3, "wall_ns": 10000 * MS, "user_ns": 900 * MS}
    row = {"id": "profile/command", "call": "/usr/bin/gunicorn app:app", "status": "ok"}
    row.update(path="unknown", command=facts, sites=sites)
    return made_up([row], cpus=())


def trace(sites=None):
    report = profile(sites)
    row = report["results"][0]
    names = {}
    for each in row["sites"]:
        each["per_call"] = each.pop("samples")
        names[each["syscall"]] = names.get(each["syscall"], 0) + each["per_call"]
    row.update(id="trace/command", path="syscall", syscalls=counts(names, calls=1))
    return report


def shown(folder, *reports, options=(), command="report", **more):
    arguments = [command, *save(folder, *reports), *options]
    env = {"LC_ALL": "C.UTF-8", **more.pop("env", {})}
    return callcost(*arguments, cwd=folder, env=env, **more)


def lines(folder, report, *options):
    text = shown(folder, report, options=options).stdout
    return [" ".join(line.split()) for line in text.splitlines() if line]


def table(folder, report, *options):
    """Its rows, without the titles."""
    return [
        row for row in lines(folder, report, *options)[1:] if row[0] in "-0123456789"
    ]


def test_a_profile_leads_with_the_longest_wait_and_idle_is_one_line(tmp_path):
    assert lines(tmp_path, profile()) == [
        "gunicorn, 3 processes, 10.0 s: 900 ms in user code, 300 ms in the kernel, "
        "8.30 s waiting, 20.0 s idle",
        "time waiting system call where paths",
        "8.00 s 100% clock_nanosleep app.py:14 in index",
        "400 ms 75% fsync app.py:12 in index audit.log and 1 more",
        "200 ms newfstatat app.py:9 in check",
        "Not in these times: 20.0 s of idle waits, in accept4; "
        "yours are at app.py:30 in serve (20.0 s)",
    ]


def test_the_idle_line_names_only_waits_that_the_users_own_lines_make(tmp_path):
    pool = frame("work", "/v/site-packages/pool/run.py", author="package")
    starter = {**frame("main", line=2), "asked": True, "started": True}
    sites = [
        site("futex", 9, 0, 9000, pool, starter, idle=True),
        site("futex", 1, 0, 1000, frame("a", line=3), idle=True),
        site("poll", 2, 0, 2000, frame("a", line=3), idle=True),
        site("futex", 2, 0, 2000, frame("b", line=4), idle=True),
        site("futex", 1, 0, 500, frame("c", line=5), idle=True),
    ]
    assert " ".join(lines(tmp_path, profile(sites))).endswith(
        "14.5 s of idle waits, in futex, poll; "
        "yours are at app.py:3 in a (3.00 s), app.py:4 in b (2.00 s) and 1 more"
    )


def test_a_lock_is_not_named_for_the_waits_of_another_that_has_no_name(tmp_path):
    here = frame("index")
    named = {"paths": ["_PyRuntime"], "path_costs": [[90, 0, 10 * MS]]}
    sites = [site("futex", 90, 0, 10, here, **named), site("futex", 9, 0, 990, here)]
    assert table(tmp_path, profile(sites)) == ["1.00 s 100% futex app.py:1 in index"]


@pytest.mark.parametrize(
    "file, short",
    [
        ("/v/site-packages/django/db/backends/base/base.py", "django/…/base/base.py"),
        ("/v/site-packages/flask/app.py", "flask/app.py"),
        ("/v/site-packages/six.py", "site-packages/six.py"),
        ("node_modules/express/lib/view.js", "express/lib/view.js"),
        ("node_modules/@pkg/core/index.js", "@pkg/core/index.js"),
        ("/g/gems/puma-5.6.5/lib/puma/server.rb", "puma/server.rb"),
        ("~/.cargo/registry/src/x/mio-0.8.1/src/poll.rs", "mio/src/poll.rs"),
        ("~/go/pkg/mod/a.org/b/chi/v5@v5.0.1/mux.go", "chi/v5/mux.go"),
        ("vendor/acme/log/src/Handler/File.php", "acme/log/…/Handler/File.php"),
        ("/opt/other/lib/tool.py", "lib/tool.py"),
    ],
)
def test_a_packages_file_is_shown_with_the_packages_name(tmp_path, file, short):
    sites = [site("fsync", 1, 5, 0, frame("f", file, author="package"))]
    assert table(tmp_path, profile(sites)) == [f"5.00 ms fsync {short}:1 in f"]


def test_a_trace_is_sorted_by_time_or_count_and_cut_to_the_top(tmp_path):
    assert table(tmp_path, trace(), "--top", 1)[1:] == [
        "8.00 s 100% 400 clock_nanosleep app.py:14 in index",
        "600 ms 50% 16,042 in 3 more rows",
    ]
    by_count = table(tmp_path, trace(), "--sort", "Count")
    assert by_count[1] == "200 ms 16,000 newfstatat app.py:9 in check"
    assert by_count[-1] == "- 2 accept4 app.py:30 in serve"
    narrow = shown(tmp_path, trace(), env={"COLUMNS": "80"}).stdout
    assert max(map(len, narrow.splitlines())) <= 80


@pytest.mark.parametrize(
    "key, first",
    [
        ("function", ["8.40 s 99% app.py in index clock_nanosleep, fsync"]),
        ("program", ["8.60 s 97% python3 clock_nanosleep, fsync and 2 more"]),
        ("syscall", ["8.00 s 100% clock_nanosleep app.py:14 in index"]),
        (
            "path",
            [
                "8.20 s 98% (no path) clock_nanosleep, newfstatat, accept4",
                "390 ms 77% audit.log fsync",
                "10.0 ms other.log fsync",
            ],
        ),
    ],
)
def test_each_key_sums_its_sites(tmp_path, key, first):
    assert table(tmp_path, profile(), "--by", key)[: len(first)] == first


@pytest.mark.parametrize(
    "file, name",
    [
        ("~/.venv/lib/python3.11/site-packages/django/db/utils.py", "django"),
        ("/usr/lib/python3/dist-packages/six.py", "six"),
        ("node_modules/express/node_modules/@types/send/index.js", "@types/send"),
        ("/var/lib/gems/3.1.0/gems/rack-test-2.1.0/lib/rack/test.rb", "rack-test"),
        (
            "~/.cargo/registry/src/index-6f17d22bba15001f/sha-1-0.10.1/src/lib.rs",
            "sha-1",
        ),
        ("~/go/pkg/mod/example.com/you/mux@v1.8.0/mux.go", "mux"),
        ("~/go/pkg/mod/example.com/you/pgx/v5@v5.5.0/conn.go", "pgx/v5"),
        ("org/example/db/Pool.java", "org/example/db"),
    ],
)
def test_a_package_pays_for_what_it_has_the_standard_library_do(tmp_path, file, name):
    library = frame("exists", "/usr/lib/python3.11/genericpath.py", author="standard")
    package, main = frame("load", file, author="package"), frame("main")
    sites = [
        site("openat", 1, 3, 0, library, package, main),
        site("read", 1, 2, 0, library, main, package),
        site("close", 1, 1, 0, library, main, abridged=True),
    ]
    assert table(tmp_path, profile(sites), "--by", "package") == [
        f"3.00 ms {name} openat",
        "2.00 ms (your code) read",
        "1.00 ms (no whole stack) close",
    ]


def test_paths_keep_their_counts_in_a_saved_report(tmp_path):
    source = """int main(void) { char name[] = "file-a";
        for (int n = 12; n > 0; n--, name[5]++)
            for (int i = 0; i < 100 * n; i++) access(name, 0); }"""
    options = ["--by", "path", "--sort", "count", "--top", 9]
    app = program(tmp_path, source)
    live = callcost("trace", *options, "-o", "run.json", "--", app, cwd=tmp_path).stderr
    assert callcost("report", "run.json", *options, cwd=tmp_path).stdout == live
    rows = re.findall(r"([\d,]+)  (file-.|\(paths not told apart\))", live)
    listed = {name: f"{100 * (12 - n):,}" for n, name in enumerate("abcdefgh")}
    assert {name: count for count, name in rows} == {
        **{f"file-{name}": count for name, count in listed.items()},
        "(paths not told apart)": "1,000",
    }


def test_each_function_of_per_has_its_lines(tmp_path):
    (tmp_path / "app.py").write_text(
        "import os\ndef test_a():\n  for _ in range(70): os.getppid()\n"
        "  for _ in range(30): os.getpgrp()\ntest_a()\n"
    )
    options = ["--per", "test_*", "--sort", "count", "--", PYTHON, "-S", "app.py"]
    text = callcost("trace", *options, cwd=tmp_path).stderr
    assert re.search(
        r" 100  test_a\n.* 70  . getppid at app.py:3 in test_a\n"
        r".* 30  . getpgrp at app.py:4 in test_a\n",
        text,
    )


def test_what_a_report_lacks_is_said(tmp_path):
    assert (
        "since a profile has no counts"
        in lines(tmp_path, profile(), "--sort", "count")[-1]
    )
    older = trace()
    for each in older["results"][0]["sites"]:
        for key in "kernel_ns", "blocked_ns", "path_costs":
            each.pop(key, None)
    by_path = lines(tmp_path, older, "--by", "path", "--sort", "time")
    assert by_path[-2:] == [
        "40 (paths not told apart) fsync",
        "Sorted by count, since this report has no times.",
    ]


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["trace", "--by", "file", "--", "true"], "path or syscall, not 'file'"),
        (["trace", "--sort", "name", "--", "true"], "takes time or count, not 'name'"),
        (["trace", "--top", "0", "--", "true"], "--top takes a whole number from 1"),
        (["report", saved.DEFAULT, "--top", "3"], "has no traced or profiled command"),
        (["report", saved.DEFAULT, saved.DEFAULT, "--top", "3"], "of one report"),
    ],
)
def test_a_wrong_listing_is_refused(arguments, words):
    assert words in callcost(*arguments, status=2).stderr


def test_formats_have_times_where_there_are_no_counts(tmp_path):
    def text(format, report, *more):
        return shown(tmp_path, report, options=["--format", format, *more]).stdout

    slept = "/command{};index (app.py:14);clock_nanosleep {}\n"
    assert slept.format(" (ns)", 8000000000) in text("collapsed", profile())
    assert "accept4" not in text("collapsed", profile())
    assert slept.format("", 400) in text("collapsed", trace())
    assert slept.format(" (ns)", 8000000000) in text(
        "collapsed", trace(), "--sort", "time"
    )
    assert "<title>clock_nanosleep: 8.00 s<" in text("svg", trace())
    assert "<title>clock_nanosleep: 400<" in text("svg", trace(), "--sort", "count")
    assert "8.00 s clock_nanosleep at app.py:14 in index" in text("junit", profile())
    assert "| 400 ms | 75% | fsync | `app.py:12 in index` |" in text(
        "markdown", profile()
    )
    [record] = csv.DictReader(io.StringIO(text("csv", profile())))
    keys = "syscalls_per_call run_waiting_ns run_idle_ns".split()
    assert [record[key] for key in keys] == ["", "8300000000", "20000000000"]


def mended():
    """Its sleep is gone, its lines have moved, and its fsync takes longer."""
    report = copy.deepcopy(profile())
    sites = report["results"][0]["sites"]
    del sites[1]
    sites[1]["blocked_ns"] = 800 * MS
    for each in sites:
        each["stack"][0]["line"] += 5
    return report


def test_a_comparison_leads_with_the_lines_that_changed(tmp_path):
    text = shown(tmp_path, profile(), mended(), command="compare").stdout
    rows = [" ".join(line.split()) for line in text.splitlines() if line]
    assert rows[1] == "Lines of profile/command that gained or lost time"
    assert rows[4:7] == [
        "-8.00 s 8.00 s - clock_nanosleep app.py:14 in index",
        "+500 ms 400 ms 900 ms fsync app.py:17 in index",
        "Each time is of one run, and varies from run to run.",
    ]
    options = ["--format", "json"]
    data = shown(tmp_path, profile(), mended(), command="compare", options=options)
    changed = [(e["syscall"], e["after_ns"]) for e in json.loads(data.stdout)["lines"]]
    assert changed == [("clock_nanosleep", 0), ("fsync", 900 * MS)]


def test_times_are_gated_only_on_request(tmp_path):
    gate = ["--max-slowdown", 50]
    shown(tmp_path, mended(), profile(), command="compare", status=0)
    shown(tmp_path, mended(), profile(), command="compare", options=gate, status=1)
    shown(tmp_path, profile(), mended(), command="compare", options=gate, status=0)


def boxes(browser):
    found = browser.find_elements("css selector", ".flame .boxes button")
    return {box.get_attribute("aria-label"): box for box in found}


@pytest.mark.slow
def test_the_flame_graph_switches_between_time_and_count(browser, tmp_path):
    shown(tmp_path, trace(), options=["-o", "page.html"])
    open_page(browser, tmp_path / "page.html")
    assert {"trace/command: 8.6 s", "clock_nanosleep: 8 s"} <= set(boxes(browser))
    browser.find_element("css selector", ".flame option[value=count]").click()
    assert {"trace/command: 16,442", "newfstatat: 16,000"} <= set(boxes(browser))


@pytest.mark.slow
def test_the_page_of_a_comparison_draws_the_difference(browser, tmp_path):
    shown(tmp_path, profile(), mended(), command="compare", options=["-o", "page.html"])
    open_page(browser, tmp_path / "page.html")
    ends = {
        name: box.get_attribute("class").split()[-1]
        for name, box in boxes(browser).items()
    }
    assert ends == {
        "profile/command: −7.5 s": "lost",
        "index (app.py): −7.5 s": "lost",
        "clock_nanosleep: −8 s": "lost",
        "fsync: +500 ms": "gained",
    }


def test_a_narrow_terminal_keeps_a_rows_figures_and_its_line_together(tmp_path):
    report = trace()
    synced = report["results"][0]["sites"][2]
    synced.update(errors={"EIO": 3}, paths=["var/log/app/audit.log"], path_costs=None)
    text = shown(tmp_path, report, env={"COLUMNS": "80"}).stdout
    assert (
        "400 ms      75%      40  fsync            app.py:12 in index\n"
        "                           3 EIO; paths: var/log/app/audit.log\n"
    ) in text
