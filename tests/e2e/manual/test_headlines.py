"""The README's headline figures are those of the benchmarks page."""

import math
import re

from harness import ROOT

PAGE = (ROOT / "docs" / "benchmarks.md").read_text()
README = (ROOT / "README.md").read_text()
NUMBER = r"\d+(?:[.,]\d+)*"


def rows(start, page=PAGE):
    """The cells after the first, of the tables' rows that start so."""
    found = re.findall(rf"^\| {start}[^|]*\|(.*)\|$", page, re.M)
    assert found, start
    return [[cell.strip() for cell in row.split("|")] for row in found]


def values(start):
    return [float(row[0]) for row in rows(start)]


def section(text, title):
    return re.split(r"^#+ ", text.split(f"# {title}\n")[1], flags=re.M)[0]


def expected_phrases():
    ((share, _, note),) = rows("default report's wall time")
    yield f"takes {note.split(' against ')[0]}: {float(share):.0%} of perf's time"

    moved = max(abs(ratio - 1) for ratio in values(r"\S+/\S+ beside a busy process"))
    yield f"times stay within {math.ceil(100 * moved)}%"

    runs = rows(r"(?!language)\w", section(PAGE, "Resolution"))
    total, apart, found = (sum(int(row[i]) for row in runs) for i in range(3))
    yield f"In {total} runs of `eval`"
    yield f"equal calls were told apart in {apart or 'none'}"
    yield f"10% more work (5% in C and Python) was found in {found}"

    ratios = values(r"[^|]*with frames and times / strace -f -c")
    yield f"takes {min(ratios):.1f} to {max(ratios):.1f} times as long"
    yield f"takes up to {values('the slowest of those five')[0]} times as long"

    assert values("false alarms in 100 comparisons") == [0]
    yield "In 100 comparisons of unchanged runs"

    assert values("an allocating call in Java, Node and Ruby") == [10]
    yield "in all 10 runs in Java, Node and Ruby"
    yield f"In Go it did in {values('the same in Go')[0]:.0f},"


def test_every_headline_figure_follows_from_the_benchmarks_page():
    bullets = section(README, "Headline figures").split("\n- ", 1)[1]
    text = " ".join(bullets.split())
    for phrase in expected_phrases():
        assert phrase in text
        text = text.replace(phrase, "")
    assert re.findall(NUMBER, text) == []
