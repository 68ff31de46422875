"""Users' text stays text, in every format and view."""

import csv
import html.parser
import io
import json
import random
import re
import subprocess
import xml.etree.ElementTree as ElementTree

import pytest
import samples
from harness import callcost

PIECES = [
    *"\\`*_[]()<>&|~$#!@:=+-.,;'\"% \t\n\r",
    *["\r\n", "\n\n", "```", "**", "\\|", "1. ", "# ", "---", "&amp;", "%0A", "%s%n"],
    *["<script>alert(1)</script>", "<img src=x onerror=f()>", "]]>", "<!--", "</svg>"],
    *["[a](b)", "![a](b)", "www.example.com", "https://example.com", "a@example.com"],
    *["=1+1", "＝1", "\n::error::boom", "\n  ::stop-commands::x", "##[error]boom"],
    *["\x1b[31m", "\x07", "\x7f", "\x85", "\x9b", "\u202e", "\u2066", "\u2028"],
    *["\ufffe", "é", "語", "e\u0301", "\U0001f600", "word", "a_b", "\xa0"],
]
ACTING = "[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe]"
MARKDOWN_TAGS = "h2 h3 p table thead tbody tr th td code pre strong b br ul li"
PAGE_TAGS = """html head meta link title style body main h1 h2 p b br pre div table
thead tbody tr th td span code wbr small svg g text path script"""


def visible(text):
    """What runner/render/text.h promises."""
    text = text.replace("\r\n", "\n").replace("\t", "    ")
    return re.sub(
        ACTING,
        lambda m: ("\\x%02x" if m[0] < "\x80" else "\\u%04x") % ord(m[0]),
        text,
    )


def squeezed(text):
    """Without spaces, and without the bar that defuses a workflow command."""
    return re.sub(r"\s", "", text).replace("|::", "::")


class Page(html.parser.HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        assert not any(name.startswith(("on", "src")) for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


def awkward_report(texts):
    label, call, reason, message, remedy, fact, name, value = texts
    report = samples.worse(label)
    report["machine"]["cpu_model"] = fact
    report["warnings"] = [samples.warning("odd", message, remedy)]
    step = {"name": "openat", "paths": [value], "result": "3"}
    explain = {"loop": call, "first_call": [step]}
    report["results"][0].update(call=call, returned=value, explain=explain)
    report["results"][-1]["syscalls"] = samples.counts({name: 1})
    report["results"][1] = samples.absent("empty/rust", call, "failed", reason)
    return report


def assert_holds(text, wanted):
    for one in wanted:
        assert squeezed(visible(one)) in squeezed(text)


def read_markdown(text, wanted):
    command = "cmark-gfm --unsafe -e table -e autolink -e strikethrough".split()
    page = Page(subprocess.check_output(command, input=text, encoding="utf-8"))
    assert set(page.tags) <= set(MARKDOWN_TAGS.split()) and "table" in page.tags
    assert_holds(page.text, wanted)


def read_html(text, wanted):
    page = Page(text)
    assert set(page.tags) <= set(PAGE_TAGS.split()) and page.tags.count("script") == 1
    assert_holds(page.text, wanted)


def read_xml(text, wanted):
    subprocess.run(["xmllint", "--noout", "-"], input=text.encode(), check=True)
    elements = list(ElementTree.fromstring(text).iter())
    tags = {element.tag.split("}")[-1] for element in elements}
    assert not tags & {"script", "img"}
    texts = [[element.text or "", *element.attrib.values()] for element in elements]
    assert_holds("".join(sum(texts, [])), wanted[:2])


def read_csv(text, wanted):
    records = list(csv.reader(io.StringIO(text, newline=""), strict=True))
    assert len({len(record) for record in records}) == 1
    for field in sum(records, []):
        assert not re.match(r"\s*[=+@＝]|\s*-(?![\d.]+$)", field)
    assert_holds("".join(sum(records, [])), wanted[:3])


def read_benchstat(text, wanted):
    shapes = r"$|Unit |# |report: |BenchmarkCall/\S+-1 \d+( [\d.]+ \S+)+$"
    assert all(re.match(shapes, line) for line in text.split("\n"))
    assert_holds(text, wanted[:1])


READERS = {
    "table": lambda text, wanted: assert_holds(text, wanted[:1]),
    "json": lambda text, wanted: json.loads(text),
    "markdown": read_markdown,
    "html": read_html,
    "svg": read_xml,
    "csv": read_csv,
    "junit": read_xml,
    "benchstat": read_benchstat,
    "gbench": lambda text, wanted: json.loads(text),
    "action-benchmark": lambda text, wanted: json.loads(text),
}


@pytest.mark.parametrize("seed", range(20))
def test_awkward_text(tmp_path, seed):
    chance = random.Random(seed)
    texts = ["".join(chance.choices(PIECES, k=chance.randint(1, 9))) for _ in range(8)]
    views = samples.views(tmp_path, samples.default("old"), awkward_report(texts))
    for view, arguments in views.items():
        formats = [f for f, shown in samples.FORMATS.items() if view in shown.split()]
        outputs = [f"-o{format}:{format}" for format in formats]
        env = {**samples.UTF8, "GITHUB_ACTIONS": "true", "COLUMNS": "50"}
        done = callcost(*arguments, *outputs, cwd=tmp_path, env=env, status=None)
        assert done.returncode == (view in ("check", "compare")), done.stderr
        assert all(
            re.match("$|::(error|warning|notice) [^:]*title=callcost%3A ", line)
            for line in done.stderr.split("\n")
        )
        assert not re.search(rf"{ACTING}|##\[", done.stdout + done.stderr)
        assert not re.search(r"^\s*::", done.stdout, re.M)
        for format in formats:
            text = (tmp_path / format).read_bytes().decode()
            lines = text.replace("\r\n", "\n") if format == "csv" else text
            assert not re.search(rf"{ACTING}|##\[|^\s*::", lines, re.M), format
            READERS[format](text, texts[:5] if view == "run" else [])
        if view == "run":
            assert json.loads((tmp_path / "json").read_text())["label"] == texts[0]
