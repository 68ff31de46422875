"""The README and the manual: their commands run, and their links and quotations hold."""

import os
import re
import runpy
import subprocess

import pytest
from harness import BUILD, ROOT

quotes = runpy.run_path(str(ROOT / "results" / "quotes.py"))
PAGES = {page.stem: page for page in quotes["PAGES"]}
pages = pytest.mark.parametrize("page", PAGES.values(), ids=PAGES)


@pages
def test_quoted_output_is_what_the_saved_reports_give(page):
    text = page.read_text()
    assert quotes["renewed"](text, BUILD) == text


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}


@pages
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^) ]+)\)", page.read_text()):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    text = PAGES["README"].read_text()
    assert [n for n in PAGES if n != "README" and f"(docs/{n}.md)" not in text] == []


@pytest.mark.parametrize(
    "name",
    [
        "commands",
        pytest.param("README", marks=pytest.mark.slow),
        pytest.param("experiments", marks=pytest.mark.slow),
    ],
)
def test_documented_commands_run(name, tmp_path):
    blocks = "".join(
        re.findall(r"^```sh\n(.*?)^```", PAGES[name].read_text(), re.M | re.S)
    )
    commands = re.findall(r"^(?:strace .*)?callcost\b.*", blocks, re.M)
    assert commands
    env = {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"}
    for command in commands:
        done = subprocess.run(
            command, shell=True, cwd=tmp_path, env=env, capture_output=True, text=True
        )
        assert done.returncode == 0 and done.stdout + done.stderr, command + done.stderr
