"""The files that a command is given bring no home folder into what it writes."""

import pytest
import samples
from harness import callcost, report
from saved import save


@pytest.fixture
def home(tmp_path):
    project = tmp_path / "alice" / "project"
    project.mkdir(parents=True)
    samples.views(project, samples.default(), samples.worse(None))
    return project.parent


@pytest.mark.parametrize(
    "view, words, name",
    [
        ("check", "check @callcost.yml --from @1.json", "~/project/callcost.yml"),
        ("compare", "compare @0.json @1.json", "~/project/1.json"),
        ("merge", "report @0.json @1.json @0.json", "~/project/1.json"),
    ],
)
def test_no_format_has_the_home_folder(tmp_path, home, view, words, name):
    arguments = [word.replace("@", f"{home}/project/") for word in words.split()]
    formats = [f for f, shown in samples.FORMATS.items() if view in shown.split()]
    outputs = [f"-o{format}:{format}" for format in formats]
    env = {
        "HOME": str(home),
        "GITHUB_ACTIONS": "true",
        "GITHUB_STEP_SUMMARY": "summary",
    }
    env["GITHUB_WORKSPACE"] = str(home / "project")
    status = int(view != "merge")
    done = callcost(*arguments, *outputs, cwd=tmp_path, env=env, status=status)
    texts = {file: (tmp_path / file).read_text() for file in [*formats, "summary"]}
    assert [file for file, text in texts.items() if "alice" in text] == []
    assert "alice" not in done.stdout + done.stderr
    assert name in texts["json"] and name in texts["table"]


def test_a_check_that_was_saved_with_a_home_is_shown_without(home):
    data = report("check", "--from", "1.json", cwd=home / "project", status=1)
    for finding in data["check"]["findings"]:
        finding["file"] = "/home/bob/rules.yml"
    shown = report("report", save(home / "saved.json", data))["check"]["findings"]
    assert {finding["file"] for finding in shown} == {"~/rules.yml"}


@pytest.mark.parametrize("workspace", ["project", "link"])
@pytest.mark.parametrize("rules, status", [(samples.RULES, 1), ("\n\n\nexpect: ]", 2)])
def test_an_annotation_still_finds_its_file(home, workspace, rules, status):
    (home / "link").symlink_to("project")
    file = home / "project" / "callcost.yml"
    file.write_text(rules)
    env = {"HOME": str(home), "GITHUB_ACTIONS": "true"}
    env["GITHUB_WORKSPACE"] = str(home / workspace)
    done = callcost(
        "check", file, "--from", file.with_name("1.json"), env=env, status=status
    )
    assert done.stderr.splitlines()[-1].startswith("::error file=callcost.yml,line=4,")
