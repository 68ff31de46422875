"""Runs the GitHub action and the manual's GitLab job as their runners would."""

import os
import re
import subprocess

import yaml
from harness import CALLCOST, ROOT

ACTION = ROOT / ".github" / "actions" / "callcost"
BASE_WORKFLOW, BASE_GITLAB = re.findall(
    r"```yaml\n(.*?)```",
    (ROOT / "docs" / "ci.md").read_text().split("## A pull request")[1],
    re.S,
)[:2]


def expand(text, context):
    """Fills in GitHub's expressions, of the form ${{ a.b || c.d }}."""

    def look_up(name):
        value = context
        for key in name.split("."):
            value = value.get(key, {})
        return value or ""

    def first_set(match):
        return next(filter(None, map(look_up, match[1].split(" || "))), "")

    return re.sub(r"\$\{\{ (.*?) }}", first_set, text)


def run_action(workspace, event=None, **inputs):
    action = yaml.safe_load((ACTION / "action.yml").read_text())
    defaults = {name: spec["default"] for name, spec in action["inputs"].items()}
    context = {"github": {"event": event or {}}}
    inputs = {name: expand(value, context) for name, value in inputs.items()}
    context["inputs"] = {**defaults, "program": str(CALLCOST), **inputs}
    (step,) = action["runs"]["steps"]
    env = {
        **os.environ,
        **{name: expand(value, context) for name, value in step["env"].items()},
        "GITHUB_ACTIONS": "true",
        "GITHUB_ACTION_PATH": str(ACTION),
        "GITHUB_WORKSPACE": str(workspace),
        "GITHUB_STEP_SUMMARY": str(workspace / "summary"),
        "GITHUB_OUTPUT": str(workspace / "outputs"),
    }
    folder = workspace / expand(step["working-directory"], context)
    command = ["bash", "-ec", step["run"]]
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)


def run_gitlab(folder, **merge_request):
    """The keywords are the variables whose names start with CI_MERGE_REQUEST_."""
    script = "\n".join(yaml.safe_load(BASE_GITLAB)["callcost"]["script"])
    env = {**os.environ, "PATH": f"{CALLCOST.parent}:{os.environ['PATH']}"}
    env.update({f"CI_MERGE_REQUEST_{k}": v for k, v in merge_request.items()})
    command = ["sh", "-ec", script]
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
