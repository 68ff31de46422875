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

    ((*_, note),) = rows("a probe of `--all`")
    probes, seconds = re.match(r"(\d+) probes in ([\d.]+)", note).groups()
    yield f"takes {float(seconds) / 60:.0f} minutes for {probes} probes"

    moved = max(abs(ratio - 1) for ratio in values(r"\S+/\S+ beside a busy process"))
    yield f"times stay within {math.ceil(100 * moved)}%"

    cells = str(rows(r"[A-Z]", section(PAGE, "Against each language's harness")))
    errors = [abs(float(ratio) - 1) for ratio in re.findall(NUMBER, cells)]
    yield f"Of {len(errors)} calls"
    yield f"{sum(error <= 0.15 for error in errors)} are within 15%"
    yield f"is {max(errors):.0%} off"

    requests = max(values(r"[^|]*a request under profile"))
    (start,) = values("Python's imports: profile")
    yield f"at most {requests - 1:.0%} slower, and Python's start-up {start - 1:.0%}"

    programs = rows(r"(?!program)\w", section(PAGE, "Whole programs"))
    quiet, busy = ([float(row[i]) for row in programs] for i in range(2))
    yield f"takes {min(quiet)} to {max(quiet)} times as long"
    yield f"takes up to {max(busy)} times as long"

    assert values("false alarms in 100 comparisons") == [0]
    yield "In 100 comparisons of unchanged calls"
    assert values("false alarms of `check`, in 12") == [0]
    yield f"raised {values('the same of `compare`')[0]:.0f} in 12, and `check` none"


def test_every_headline_figure_follows_from_the_benchmarks_page():
    bullets = section(README, "Headline figures").split("\n- ", 1)[1]
    text = " ".join(bullets.split())
    for phrase in expected_phrases():
        assert phrase in text
        text = text.replace(phrase, "")
    assert re.findall(NUMBER, text) == []
