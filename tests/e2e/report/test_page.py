"""The html page and the chart in a real browser."""

import json

import pytest
import samples
from chromium import open_page, requests
from harness import ROOT, callcost

pytestmark = pytest.mark.slow

REPORTS = {
    "default": lambda: [samples.default()],
    "matrix": lambda: [samples.full()],
    "merge": lambda: samples.fleet(20),
}


def wordy():
    """A user's task in seven runtimes, with long calls and many notes."""
    call = 'Files.readString(Path.of("/etc/hostname"),StandardCharsets.UTF_8).strip()'
    made = {"openat": 1, "newfstatat": 2, "read": 2, "sched_getaffinity": 1, "close": 1}
    counts = samples.counts(made, background={"epoll_pwait": 0.25, "futex": 0.5})
    return samples.made_up(
        [
            samples.row(f"config/{runtime}", call, 9900 * n, made, syscalls=counts)
            for n, runtime in enumerate("c rust go python node java ruby".split(), 1)
        ]
    )


def visit(browser, folder, reports, name="page.html", **screen):
    callcost("report", *samples.save(folder, *reports), "-o", name, cwd=folder)
    open_page(browser, folder / name, **screen)


def column(browser, index):
    """The value or else the text of each visible row's cell."""
    return browser.execute_script(
        """return Array.from(document.querySelector(".sortable").tBodies[0].rows)
            .filter((row) => row.offsetHeight > 0)
            .map((row) => row.cells[arguments[0]])
            .map((cell) => Number(cell.dataset.value) || cell.textContent)""",
        index,
    )


@pytest.mark.parametrize("name", REPORTS)
def test_sorts_and_filters_without_errors_or_requests(browser, tmp_path, name):
    visit(browser, tmp_path, REPORTS[name]())
    ids, times = column(browser, 0), column(browser, 2)
    assert times != sorted(times)
    title = browser.find_elements("css selector", ".sortable th button")[2]
    for expected in sorted(times), sorted(times, reverse=True), times:
        title.click()
        assert column(browser, 2) == expected

    browser.find_element("css selector", "input").send_keys("RUST clock/")
    assert column(browser, 0) == ["clock/rust"]
    assert browser.find_element("tag name", "output").text == f"1 of {len(ids)} rows"
    assert browser.get_log("browser") == []
    assert requests(browser) == [(tmp_path / "page.html").as_uri()]


def test_rows_without_a_time_sort_last(browser, tmp_path):
    visit(browser, tmp_path, [samples.eventful()])
    title = browser.find_elements("css selector", ".sortable th button")[2]
    for first in "pid/java", "eval/c/3":
        title.click()
        ids = column(browser, 0)
        assert ids[0] == first and ids[-3:] == ["pid/ruby", "cwd/ruby", "eval/c/4"]


@pytest.mark.parametrize("name", REPORTS)
def test_fits_a_phone_in_the_dark(browser, tmp_path, name):
    visit(browser, tmp_path, REPORTS[name](), width=360, scheme="dark")
    width, paper = browser.execute_script(
        """return [document.documentElement.scrollWidth,
            getComputedStyle(document.body).backgroundColor]"""
    )
    assert width <= 360 and paper == "rgb(13, 17, 23)"


@pytest.mark.parametrize("sample", [samples.eventful, samples.full, wordy])
def test_the_charts_text_stays_inside_and_paths_have_shapes(browser, tmp_path, sample):
    visit(browser, tmp_path, [sample()], name="chart.svg")
    outside, shapes = browser.execute_script(
        """const frame = document.documentElement.getBoundingClientRect();
        const outside = Array.from(document.querySelectorAll("text")).filter((text) => {
            const box = text.getBoundingClientRect();
            return box.right > frame.right || box.bottom > frame.bottom;
        });
        const shapes = Array.from(document.querySelectorAll(".mark"),
            (mark) => [mark.classList[1], mark.getAttribute("d").split("m")[1]]);
        return [outside.map((text) => text.textContent), shapes];"""
    )
    assert outside == []
    shape_of_path = dict(shapes)
    assert {tuple(pair) for pair in shapes} == shape_of_path.items()
    assert len(set(shape_of_path.values())) == len(shape_of_path)
    assert len(shape_of_path) >= (1 if sample is wordy else 3)


@pytest.mark.parametrize("view", ["run", "check", "compare", "merge"])
def test_a_phone_shows_every_answer_without_scrolling(browser, tmp_path, view):
    new = samples.worse()
    new["results"] += samples.eventful()["results"]
    arguments = samples.views(tmp_path, samples.default("old"), new)[view]
    callcost(*arguments, "-o", "page.html", cwd=tmp_path, status=None)
    open_page(browser, tmp_path / "page.html", width=375)
    seen, outside, broken = browser.execute_script(
        """const cells = Array.from(document.querySelectorAll(".list td"));
        const calls = Array.from(document.querySelectorAll(".list code"));
        const lines = (code) => new Set(Array.from(code.getClientRects(), (box) => box.bottom));
        return [
            cells.map((cell) => `${getComputedStyle(cell, "::before").content}${cell.innerText}`),
            cells.filter((cell) => cell.getBoundingClientRect().right > 375).length,
            calls.filter((code) => lines(code).size > 1).map((code) => code.innerText),
        ];"""
    )
    answer = {
        "run": '"syscalls/call "1 clock_gettime',
        "check": '"observed "1 (1 clock_gettime)',
        "compare": '"gate "FAILED',
        "merge": '"reports "new',
    }
    assert answer[view] in seen and outside == 0
    assert [call for call in broken if "\n" not in call] == []


def test_a_phone_filters_too(browser, tmp_path):
    visit(browser, tmp_path, [samples.default()], width=375)
    browser.find_element("css selector", "input").send_keys("clock/rust")
    assert column(browser, 0) == ["clock/rust"]


@pytest.mark.parametrize("width", [375, 820, 1100, 1280])
@pytest.mark.parametrize("name", ["wordy", "all"])
def test_no_note_is_cut_off(browser, tmp_path, name, width):
    stored = json.loads((ROOT / "results" / "all.json").read_text())
    visit(browser, tmp_path, [wordy() if name == "wordy" else stored], width=width)
    hidden = browser.execute_script(
        """return Array.from(document.querySelectorAll(".list"),
            (table) => table.parentElement.scrollWidth - table.parentElement.clientWidth)"""
    )
    assert set(hidden) == {0}


@pytest.mark.parametrize("width, calls", [(1280, 7), (375, 0)])
def test_the_chart_shows_the_calls_where_they_fit(browser, tmp_path, width, calls):
    sample = wordy()
    sample["results"].append(samples.row("pid/c", "getpid()", 99))  # so no ranking
    visit(browser, tmp_path, [sample], width=width)
    texts = browser.execute_script(
        """return Array.from(document.querySelectorAll(".chart text"))
            .filter((text) => text.getBoundingClientRect().width > 0)
            .map((text) => text.textContent)"""
    )
    assert texts.count("Ruby") == 1
    assert sum(text.startswith("Files.readString") for text in texts) == calls
