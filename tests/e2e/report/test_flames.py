"""Flame graphs, and the other formats of a command's row."""

import collections
import csv
import io
import json
import xml.etree.ElementTree as tree

import pytest
import saved
from chromium import open_page, requests
from harness import callcost, compile_c
from tracing import PYTHON, whole_stack


APP = """#include <unistd.h>
void look(const char *path) { access(path, 0); }
void load(void) { for (int i = 0; i < 600; i++) look("conf/app.yml"); }
void ask(void) { for (int i = 0; i < 300; i++) getppid(); }
int main(void) { load(), ask(), look("rare"); }
"""
AWKWARD = '</script><img src=x onerror="alert(1)">;\x1b[31m\n::error::&amp; 7'


@pytest.fixture(scope="module")
def traced(tmp_path_factory):
    folder = tmp_path_factory.mktemp("app")
    (folder / "app.c").write_text(APP)
    compile_c("", folder / "app", "-g", "-O0", "-xc", folder / "app.c")
    callcost("trace", "--rounds", 2, "-o", "run.json", "--", "./app", cwd=folder)
    return folder / "run.json"


def show(path, format):
    by_count = ["--sort", "count"] if format == "svg" else []
    return callcost("report", path, *by_count, "--format", format).stdout


def stacks(text):
    lines = [line.rsplit(" ", 1) for line in text.splitlines()]
    assert len(dict(lines)) == len(lines)
    return {tuple(stack.split(";")): int(count) for stack, count in lines}


def with_sites(traced, folder, sites):
    """The report with other sites, each given as its count and its functions."""
    data = saved.load(traced)
    row = data["results"][0]
    frame = {"file": "app.c", "line": 1, "object": None}
    row["waste"] = []
    row["sites"] = [
        {
            "syscall": "read",
            "whose": "own",
            "per_call": count,
            "paths": [names[0]],
            "stack": [{**frame, "function": name} for name in reversed(names)],
        }
        for count, names in sites
    ]
    return saved.save(folder / "other.json", data)


def test_collapsed_stacks_add_up_to_the_counts(traced):
    found = stacks(show(traced, "collapsed"))
    by_name = collections.Counter()
    for stack, count in found.items():
        by_name[stack[-1]] += count
    assert by_name == saved.load(traced)["results"][0]["syscalls"]["by_name"]
    largest = max(found, key=found.get)
    assert (largest[0], found[largest]) == ("trace/command", 600)
    assert largest[-5:-2] == ("main (app.c:5)", "load (app.c:3)", "look (app.c:2)")


def test_collapsed_gives_fractions_for_many_calls(tmp_path):
    call = 'static int n; if (++n % 16 == 0) getppid();\naccess("x", 0)'
    callcost("eval", "c", call, "--no-time", "-o", "run.folded", cwd=tmp_path)
    found = stacks((tmp_path / "run.folded").read_text())
    assert {stack[0] for stack in found} == {"eval/c/1 (10,000 calls)"}
    counts = {stack[-1]: count for stack, count in found.items()}
    assert counts == {"access": 10000, "getppid": pytest.approx(625, rel=0.05)}


def test_collapsed_says_when_there_are_no_sites():
    done = callcost("report", saved.DEFAULT, "--format", "collapsed")
    assert done.stdout == "" and "has no entries" in done.stderr


def test_a_frames_name_stays_one_frame(traced, tmp_path):
    path = with_sites(traced, tmp_path, [(2, [AWKWARD]), (3, [AWKWARD])])
    text = show(path, "collapsed")
    ((stack, count),) = stacks(text).items()
    assert (len(stack), count) == (3, 5) and "\x1b" not in text
    assert "<img" in "".join(tree.fromstring(show(path, "svg")).itertext())


def test_the_svg_of_a_command_is_its_flame_graph(traced):
    widths = collections.Counter()
    for group in tree.fromstring(show(traced, "svg")).findall(".//{*}rect/.."):
        if (title := group.find("{*}title")) is not None and group.tag.endswith("}g"):
            widths[title.text] = float(group.find("{*}rect").get("width")) + 1
    total = saved.load(traced)["results"][0]["syscalls"]["per_call"]
    assert widths["load (app.c:3): 600"] == pytest.approx(860 * 600 / total, abs=0.1)
    assert widths["getppid: 300"] == pytest.approx(860 * 300 / total, abs=0.1)


def test_formats_for_programs_have_a_commands_counts_and_times(traced):
    row = saved.load(traced)["results"][0]
    total, median = row["syscalls"]["per_call"], row["time"]["median_ns"]
    (record,) = csv.DictReader(io.StringIO(show(traced, "csv")))
    assert (record["call"], float(record["median_ns"])) == ("./app", median)
    assert record["total_per_call"] == record["syscalls_per_call"] == str(total)
    assert 901 < int(record["steady_per_call"]) < total
    assert show(traced, "benchstat").count(f" ns/op {total} syscalls/op\n") == 2
    entries = json.loads(show(traced, "action-benchmark"))
    assert [entry["value"] for entry in entries] == [median, total]
    assert (
        json.loads(show(traced, "gbench"))["benchmarks"][0]["syscalls_per_call"]
        == total
    )
    (case,) = tree.fromstring(show(traced, "junit")).iter("testcase")
    assert "300 getppid" in case[0].text and row["waste"][0]["message"] in case[0].text


def visit(browser, path, folder, **screen):
    callcost("report", path, "--sort", "count", "-o", folder / "page.html")
    open_page(browser, folder / "page.html", **screen)


def boxes(browser):
    """The share of the width that each box has, by its name and count."""
    return browser.execute_script(
        """return Object.fromEntries(Array.from(document.querySelectorAll(".boxes button"),
            (box) => [box.ariaLabel, box.offsetWidth / box.parentElement.offsetWidth]))"""
    )


def box(browser, label):
    return browser.find_element("css selector", f'.boxes [aria-label^="{label}"]')


@pytest.mark.slow
@pytest.mark.parametrize("width", [375, 1280])
def test_the_page_zooms_and_searches_and_fetches_nothing(
    browser, traced, tmp_path, width
):
    visit(browser, traced, tmp_path, width=width)
    row = saved.load(traced)["results"][0]
    total = row["syscalls"]["per_call"]
    assert row["waste"][0]["message"] in browser.find_element("tag name", "main").text
    assert boxes(browser)["ask (app.c:4): 300"] == pytest.approx(300 / total, abs=0.01)
    box(browser, "ask (").click()
    zoomed = boxes(browser)
    assert zoomed["getppid: 300"] == 1 and "load (app.c:3): 600" not in zoomed
    box(browser, "trace/command").click()

    search = browser.find_element("css selector", ".flame input")
    matches = browser.find_element("css selector", ".flame output")
    for words, count in ("LOOK", 601), ("look app.yml", 600), ("nothing-has-this", 0):
        search.clear()
        search.send_keys(words)
        assert matches.text.startswith(f"{count} of {total} system calls")
    for switch in browser.find_elements("css selector", ".flame [type=checkbox]"):
        switch.click()
    assert "look (app.c:2): 601" in boxes(browser)
    assert (
        browser.execute_script("return document.documentElement.scrollWidth") <= width
    )
    assert browser.get_log("browser") == []
    assert requests(browser) == [(tmp_path / "page.html").as_uri()]


@pytest.mark.slow
def test_the_keyboard_reaches_and_zooms_a_box(browser, traced, tmp_path):
    from selenium.webdriver import Keys

    def press(*keys):
        for key in keys:
            browser.switch_to.active_element.send_keys(key)
        return browser.switch_to.active_element.get_attribute("aria-label")

    sites = [(5, ["a", "b"]), (3, ["a", "c", "d"]), (2, [AWKWARD])]
    visit(browser, with_sites(traced, tmp_path, sites), tmp_path)
    browser.find_element("css selector", ".flame input").click()
    assert press(Keys.TAB, Keys.TAB, Keys.TAB) == "trace/command: 10"
    assert press(Keys.DOWN, Keys.RIGHT).startswith("</script><img")
    assert press(Keys.LEFT, Keys.DOWN, Keys.RIGHT, Keys.ENTER) == "c (app.c:1): 3"
    assert boxes(browser)["d (app.c:1): 3"] == 1
    assert press(Keys.UP) == "a (app.c:1): 8"
    assert press(Keys.ESCAPE) == "trace/command: 10" and len(boxes(browser)) == 9
    assert browser.find_elements("tag name", "img") == []


@pytest.mark.slow
def test_a_large_graph_has_few_elements_and_all_can_be_reached(
    browser, traced, tmp_path
):
    sites = [(1, [f"f{n}", *"abcdefghijklmnop"]) for n in range(10000)]
    visit(browser, with_sites(traced, tmp_path, sites), tmp_path)
    for _ in range(12):
        shown = browser.find_elements("css selector", ".boxes button")
        assert len(shown) < 256 * 19
        if "read: 1" in boxes(browser):
            break
        shown[-1].click()
    assert "read: 1" in boxes(browser)


@pytest.fixture(scope="module")
def imports(tmp_path_factory):
    """A chain of 60 imports. Line 1 of each module asks for getppid, and line 2 imports."""
    folder = tmp_path_factory.mktemp("imports")
    asks = "import itertools, os; [*itertools.starmap(os.getppid, [()] * 9)]"
    for i in range(60):
        onward = f"import m{i + 1}" if i < 59 else ""
        (folder / f"m{i}.py").write_text(f"{asks}\n{onward}\n")
    callcost("trace", "-o", "run.json", "--", PYTHON, "-B", "m0.py", cwd=folder)
    return folder / "run.json"


def test_a_report_keeps_every_imports_stack_once(imports):
    row = saved.load(imports)["results"][0]
    assert len(row["sites"]) > 600
    chains = [
        [f["file"] for f in whole_stack(row, site)[::-1] if f.get("author") == "user"]
        for site in row["sites"]
        if site["syscall"] == "getppid"
    ]
    assert sorted(chains) == [[f"m{i}.py" for i in range(n)] for n in range(1, 61)]
    largest, others = row["sites"][:300], row["sites"][300:]
    assert not any("node" in site or "abridged" in site for site in largest)
    frames = sum(len(whole_stack(row, site)) for site in others)
    in_place = sum(len(site["stack"]) for site in others)
    assert len(row["stack_tree"]["frame"]) + in_place < frames / 5
    for site in row["sites"]:
        if "node" in site:
            assert site["abridged"] and site["stack"][0] == whole_stack(row, site)[0]
    assert show(imports, "json") == imports.read_text()


def test_a_picture_has_each_module_right_below_its_import(imports):
    titles = [
        t.text for t in tree.fromstring(show(imports, "svg")).findall(".//{*}title")
    ]
    labels = [title.rsplit(": ", 1)[0] for title in titles]
    assert {f"m{i}.py:2" for i in range(30)} <= set(labels)
    assert not [
        label for label in labels if "_find_and_load" in label or "brief" in label
    ]
    assert ";_find_and_load (" in show(imports, "collapsed")


@pytest.mark.parametrize(
    "key, value, words",
    [
        (
            "caller",
            0,
            "stack_tree.caller[0] must be the index of an earlier node, not 0",
        ),
        ("frame", 10**6, "stack_tree.frame[0] must be the index of one of `frames`"),
        ("node", 10**6, "node must be the index of a node of `stack_tree`"),
    ],
)
def test_an_index_that_leads_nowhere_is_named(imports, tmp_path, key, value, words):
    data = saved.load(imports)
    row = data["results"][0]
    if key == "node":
        row["sites"][0]["node"] = value
    else:
        row["stack_tree"][key][0] = value
    (tmp_path / "bad.json").write_text(json.dumps(data))
    assert words in callcost("report", tmp_path / "bad.json", status=2).stderr
