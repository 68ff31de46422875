"""Which commit a CI job holds a change against, and what it fetches for that."""

import json
import os
import pathlib
import shutil

import pytest
import yaml
from ci_jobs import BASE_GITLAB, BASE_WORKFLOW, run_action, run_gitlab
from harness import BUILD
from repositories import commit, git, repository
from workshop import run

DOCUMENTED = yaml.safe_load(BASE_WORKFLOW)["jobs"]["calls"]["steps"][1]["with"]["base"]
BASE_SHA = "${{ github.event.pull_request.base.sha }}"
RULES = """probes: {log/c: {setup: '#include "%s"', call: log_it()}}"""
HEADER = "#include <unistd.h>\nstatic void log_it(void) {\n%s\n}\n"
PROJECT = {"callcost.yml": RULES % "src/log.h", "src/log.h": HEADER % ""}
GETPPID = {"src/log.h": HEADER % "getppid();"}
MERGE, HEAD = "refs/pull/1/merge", "refs/pull/1/head"


@pytest.fixture(autouse=True)
def git_settings(tmp_path, monkeypatch):
    settings = {
        "protocol.file.allow": "always",
        "uploadpack.allowFilter": "true",
        "uploadpack.allowAnySHA1InWant": "true",
    }
    config = tmp_path / "gitconfig"
    for key, value in settings.items():
        run("git", "config", "--file", config, key, value)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(config))
    monkeypatch.setenv("GIT_CONFIG_SYSTEM", os.devnull)


def job_git(folder, *words):
    """git with the settings above."""
    return run("git", "-C", folder, *words).strip()


class Forge:
    """A project with the branches main and change, and the server that has it."""

    def __init__(self, folder, files=PROJECT):
        self.work = repository(folder / "work", files)
        self.bare, self.job = folder / "origin.git", folder / "job"
        self.start = self.sha("main")
        git(folder, "init", "--quiet", "--bare", "--initial-branch=main", self.bare)

    def sha(self, name):
        return git(self.work, "rev-parse", name)

    def commit(self, branch, files):
        git(self.work, "checkout", "--quiet", branch)
        commit(self.work, files)
        return self.sha(branch)

    def pass_time(self, branch, commits):
        git(self.work, "checkout", "--quiet", branch)
        for number in range(commits):
            git(self.work, "commit", "--allow-empty", "-m", f"{branch} {number}")

    def merge(self, into, other):
        git(self.work, "checkout", "--quiet", into)
        git(self.work, "merge", "--quiet", "--no-ff", "--no-edit", other)

    def pull_request(self):
        """Makes GitHub's two refs. Returns the event, whose base.sha has stayed behind."""
        main, head = self.sha("main"), self.sha("change")
        subject = f"Merge {head} into {main}"
        git(self.work, "checkout", "--quiet", main)
        git(self.work, "merge", "--quiet", "--no-ff", "-m", subject, head)
        git(self.work, "update-ref", MERGE, "HEAD")
        git(self.work, "update-ref", HEAD, head)
        base = {"ref": "main", "sha": self.start}
        return {"pull_request": {"base": base, "head": {"sha": head}}}

    def push(self):
        job_git(self.work, "push", "--quiet", "--mirror", self.bare.as_uri())

    def check_out(self, ref, options=("--depth=1",), sparse=()):
        """As actions/checkout and GitLab's runner do."""
        self.push()
        git(self.work, "init", "--quiet", self.job)
        git(self.job, "remote", "add", "origin", self.bare.as_uri())
        refspec = f"+{self.sha(ref)}:refs/remotes/job"
        job_git(self.job, "fetch", "--quiet", "--no-tags", *options, "origin", refspec)
        if sparse:
            git(self.job, "sparse-checkout", "set", *sparse)
        job_git(self.job, "checkout", "--quiet", "--detach", "refs/remotes/job")
        return self.job


@pytest.fixture
def forge(tmp_path):
    return Forge(tmp_path)


def held_against(job, event, base=DOCUMENTED):
    """The revision that the action hands to callcost, for which echo stands in."""
    done = run_action(job, event, base=base, program="echo")
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split("--versus git:")[1].split()[0]


def test_a_change_to_the_docs_is_not_blamed_for_mains_getppid(forge):
    forge.commit("change", {"README": "docs"})
    merged_with = forge.commit("main", GETPPID)
    event = forge.pull_request()
    done = run_action(forge.check_out(MERGE), event, base=BASE_SHA)
    assert done.returncode == 0 and f"git:{merged_with}" in done.stdout


@pytest.mark.parametrize(
    "base", [DOCUMENTED, BASE_SHA, "main", "origin/main", "refs/heads/main"]
)
def test_the_target_stands_for_the_parent_that_was_merged(forge, base):
    forge.commit("change", {"README": "docs"})
    merged_with = forge.commit("main", GETPPID)
    event = forge.pull_request()
    forge.commit("main", PROJECT)
    job = forge.check_out(MERGE)
    assert held_against(job, event, base) == merged_with
    assert git(job, "rev-list", "--count", merged_with) == "1"


@pytest.mark.slow
def test_a_change_cannot_bring_back_what_main_has_saved(tmp_path):
    forge = Forge(tmp_path, {**PROJECT, **GETPPID})
    merged_with = forge.commit("main", PROJECT)
    forge.merge("change", "main")
    forge.commit("change", GETPPID)
    event = forge.pull_request()
    job = forge.check_out(MERGE)
    done = run_action(job, event, base=DOCUMENTED)
    assert done.returncode == 1
    assert done.stderr.startswith("::error file=src/log.h,line=3,")
    _, lead, changes, *_ = (job / "summary").read_text().strip().split("\n\n")
    assert f"log/c has changed since {merged_with}" in lead
    assert "syscalls.getppid: 0 → 1" in changes and "log.h:3" in changes


def test_a_merge_of_another_push_than_the_events(forge):
    forge.commit("change", {"README": "docs"})
    event = forge.pull_request()
    forge.commit("change", {"README": "more"})
    merged_with = forge.commit("main", GETPPID)
    forge.pull_request()
    forge.merge("main", "change")
    assert held_against(forge.check_out(MERGE), event) == merged_with


def test_a_merge_under_a_commit_of_the_jobs_own(forge):
    forge.commit("change", {"README": "docs"})
    merged_with = forge.commit("main", GETPPID)
    event = forge.pull_request()
    job = forge.check_out(MERGE)
    commit(job, {"README": "formatted"})
    assert held_against(job, event) == merged_with


@pytest.mark.parametrize(
    "options", [["--depth=1"], ["--depth=1", "--filter=tree:0"], []]
)
def test_a_head_is_held_against_where_it_left_main(forge, options):
    left_at = forge.commit("main", GETPPID)
    git(forge.work, "branch", "--force", "change", "main")
    forge.pass_time("change", 20)
    forge.pass_time("main", 25)
    forge.commit("main", PROJECT)
    event = forge.pull_request()
    job = forge.check_out(HEAD, options)
    assert held_against(job, event) == left_at
    assert options or not (job / ".git/shallow").exists()


def test_a_long_history_is_neither_fetched_nor_cut(forge):
    forge.pass_time("main", 70)
    oldest, forge.start = forge.start, forge.sha("main")
    git(forge.work, "branch", "--force", "change", "main")
    forge.commit("change", {"README": "docs"})
    forge.pass_time("main", 3)
    event = forge.pull_request()
    job = forge.check_out(HEAD, ["--depth=20"])
    had = set(git(job, "rev-list", "HEAD").split())
    assert held_against(job, event) == forge.start
    has = set(git(job, "rev-list", "HEAD").split())
    assert had <= has and oldest not in has


@pytest.mark.parametrize("ref", [HEAD, MERGE])
def test_a_head_that_is_itself_a_merge_of_main(forge, ref):
    forge.commit("change", {"README": "docs"})
    taken_in = forge.commit("main", GETPPID)
    forge.merge("change", "main")
    newest = forge.commit("main", {"NEWS": "more"})
    event = forge.pull_request()
    expected = {HEAD: taken_in, MERGE: newest}[ref]
    assert held_against(forge.check_out(ref), event) == expected


@pytest.mark.parametrize("ref", [HEAD, MERGE, "main"])
def test_a_job_that_runs_again_after_the_merge_keeps_its_base(forge, ref):
    forge.commit("change", GETPPID)
    event = forge.pull_request()
    forge.merge("main", "change")
    assert held_against(forge.check_out(ref), event) == forge.start


def test_a_checkout_of_the_target_itself_keeps_its_base(forge):
    forge.commit("change", {"README": "docs"})
    forge.commit("main", GETPPID)
    event = forge.pull_request()
    assert held_against(forge.check_out("main"), event) == forge.start


@pytest.mark.parametrize("base", [DOCUMENTED, "main"])
def test_a_merge_queue_is_held_against_the_entry_before(forge, base):
    before = forge.commit("change", GETPPID)
    forge.commit("change", {"README": "docs"})
    forge.commit("change", {"README": "rebased"})
    event = {"merge_group": {"base_ref": "refs/heads/main", "base_sha": before}}
    assert held_against(forge.check_out("change"), event, base) == before


@pytest.mark.parametrize(
    "base, name",
    [("v1", "origin/v1"), ("stable", "origin/stable"), ("HEAD~2", "HEAD~2")]
    + [("main^", "origin/main^")],
)
def test_any_other_base_means_what_it_says(forge, base, name):
    git(forge.work, "tag", "--annotate", "-m", "The first", "v1")
    git(forge.work, "branch", "stable")
    forge.commit("change", {"README": "docs"})
    forge.commit("main", GETPPID)
    event = forge.pull_request()
    job = forge.check_out(MERGE)
    assert held_against(job, event, base) == name
    assert git(job, "rev-parse", name + "^{commit}") == forge.start


def test_a_push(forge):
    forge.commit("change", GETPPID)
    job, base = forge.check_out("change"), "${{ github.event.before }}"
    assert held_against(job, {"before": forge.start}, base) == forge.start
    assert held_against(job, {}, "main") == "origin/main"
    # The runner keeps its clone for the next job.
    newest = forge.commit("main", GETPPID)
    forge.push()
    assert git(job, "rev-parse", held_against(job, {}, "main")) == newest

    (job / "callcost.yml").write_text("expect: {pid/c: syscalls == 1}")
    done = run_action(job, {"before": "0" * 40}, base=base)
    assert done.returncode == 0 and done.stderr.startswith("::notice ")


@pytest.mark.parametrize("base", ["$(touch ran)", "--upload-pack=touch ran", "HEAD~9"])
def test_a_base_that_cannot_be_fetched_is_an_error(forge, base):
    forge.commit("change", GETPPID)
    job = forge.check_out("change")
    done = run_action(job, base=base)
    assert done.returncode == 2 and "callcost-fetch: " in done.stderr
    assert done.stderr.splitlines()[-1].startswith("::error title=callcost::")
    assert (job / "outputs").read_text().endswith("status=2\n")
    assert not (job / "ran").exists()


@pytest.mark.parametrize("ref", [HEAD, MERGE])
def test_a_whole_clone_needs_no_server(forge, ref):
    forge.commit("change", {"README": "docs"})
    newest = forge.commit("main", GETPPID)
    event = forge.pull_request()
    job = forge.check_out(ref, [])
    git(job, "fetch", "--quiet", "origin")
    shutil.rmtree(forge.bare)
    assert held_against(job, event) == {HEAD: forge.start, MERGE: newest}[ref]


@pytest.mark.slow
def test_without_a_server_a_base_that_the_job_fetched_is_used_with_a_warning(forge):
    forge.commit("change", GETPPID)
    forge.commit("main", {"NEWS": "more"})
    event = forge.pull_request()
    job = forge.check_out(MERGE)
    git(job, "fetch", "--quiet", "--depth=1", "origin", forge.start)
    shutil.rmtree(forge.bare)
    done = run_action(job, event, base=BASE_SHA)
    assert done.returncode == 1 and "::warning title=callcost::" in done.stderr
    assert "::error file=src/log.h,line=3," in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    "pipeline",
    ["detached", "merged result", pytest.param("train", marks=pytest.mark.slow)],
)
def test_gitlab_blames_a_merge_request_for_its_own_calls_alone(tmp_path, pipeline):
    header = '#include "own.h"\n' + HEADER % "OWN %s"
    forge = Forge(tmp_path, {**PROJECT, "src/log.h": header % "", "src/own.h": ""})
    forge.start = forge.commit("main", {"src/own.h": "#define OWN\n"})
    forge.merge("change", "main")
    forge.commit("change", {"src/own.h": "#define OWN getuid();\n", "README": "docs"})
    forge.commit("change", {"README": "more"})
    target = forge.commit("main", {"src/log.h": header % "getppid();"})
    forge.pull_request()
    if pipeline == "train":  # of a project that merges by fast-forward
        git(forge.work, "rebase", "--quiet", "main", "change")
    job = forge.check_out(MERGE if pipeline == "merged result" else "change")
    target = "" if pipeline == "detached" else target
    done = run_gitlab(job, DIFF_BASE_SHA=forge.start, TARGET_BRANCH_SHA=target)
    assert done.returncode == 1, done.stdout + done.stderr
    artifacts = yaml.safe_load(BASE_GITLAB)["callcost"]["artifacts"]
    findings = (job / artifacts["reports"]["junit"]).read_text()
    assert "syscalls.getuid" in findings and "syscalls.getppid" not in findings
    assert "getuid" in (job / artifacts["paths"][0]).read_text()


def on_github(forge, job, event):
    return run_action(job, event, base=DOCUMENTED)


def on_gitlab(forge, job, event):
    return run_gitlab(job, DIFF_BASE_SHA=forge.start, TARGET_BRANCH_SHA=forge.start)


ON_BOTH = pytest.mark.parametrize("run_job", [on_github, on_gitlab])


def assert_getppid_rose(done, counts="0 → 1"):
    assert done.returncode == 1, done.stdout + done.stderr
    assert f"syscalls.getppid: {counts}" in done.stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    "run_job, options, sparse",
    [
        pytest.param(on_github, "--filter=blob:none", [], marks=pytest.mark.slow),
        pytest.param(
            on_github, "--filter=tree:0 --depth=1", [], marks=pytest.mark.slow
        ),
        (on_github, "--filter=blob:none --depth=1", ["src"]),
        (on_gitlab, "--filter=tree:0", []),
    ],
)
def test_a_partial_clone(forge, run_job, options, sparse):
    forge.commit("main", {"docs/page": "of the past"})
    past = forge.sha("main:docs/page")
    forge.start = forge.commit("main", {"docs/page": "of the base"})
    forge.commit("change", GETPPID)
    event = forge.pull_request()
    job = forge.check_out(MERGE, options.split(), sparse)
    settings = (job / ".git/config").read_text()
    assert_getppid_rose(run_job(forge, job, event))
    assert past not in git(job, "cat-file", "--batch-all-objects", "--batch-check")
    assert (job / ".git/config").read_text() == settings
    assert (job / "docs").exists() != bool(sparse)


def pin(project, path, url, sha):
    """Commits a submodule's place and commit, on the branch that is checked out."""
    for key, value in ("path", path), ("url", url):
        git(project, "config", "-f", ".gitmodules", f"submodule.{path}.{key}", value)
    (project / path).mkdir(exist_ok=True)
    git(project, "update-index", "--add", "--cacheinfo", f"160000,{sha},{path}")
    commit(project, {})
    return git(project, "rev-parse", "HEAD")


@pytest.fixture
def submodule_bump(tmp_path):
    """A change that moves a nested submodule to another repository's commit."""
    old = repository(tmp_path / "old", {"log.h": HEADER % ""})
    new = repository(tmp_path / "new", {"log.h": HEADER % "getppid();"})
    middle = repository(tmp_path / "middle", {"README": "a library"})
    forge = Forge(tmp_path, {"callcost.yml": RULES % "a lib/inner/log.h"})
    git(forge.work, "checkout", "--quiet", "main")
    pin(forge.work, "unused", "../gone", "1" * 40)
    for branch, inner in ("main", old), ("change", new):
        git(forge.work, "checkout", "--quiet", "-B", branch)
        sha = pin(middle, "inner", f"../{inner.name}", git(inner, "rev-parse", "HEAD"))
        pin(forge.work, "a lib", "../middle", sha)
    forge.start = forge.sha("main")
    event = forge.pull_request()
    job = forge.check_out(MERGE)
    options = "--init", "--recursive", "--depth=1", "--filter=blob:none"
    job_git(job, "submodule", "update", *options, "a lib")
    return forge, job, event


@pytest.mark.slow
@ON_BOTH
def test_a_bump_of_nested_submodules(submodule_bump, run_job):
    _, job, _ = submodule_bump
    assert_getppid_rose(run_job(*submodule_bump))
    assert git(job, "status", "--porcelain", "--untracked-files=no") == ""
    assert not os.listdir(job / "unused")


@ON_BOTH
def test_a_submodule_that_cannot_be_fetched_is_named(submodule_bump, run_job, tmp_path):
    shutil.rmtree(tmp_path / "old")
    done = run_job(*submodule_bump)
    assert done.returncode == 2 and "for the submodule a lib/inner\n" in done.stderr


@pytest.fixture
def large_files(tmp_path, monkeypatch):
    """A change to the LFS files, whose call makes a getppid for each byte of one."""
    lfs = pathlib.Path(os.environ["CALLCOST_TEST_GIT_LFS"])
    monkeypatch.setenv("PATH", f"{lfs.parent}:{os.environ['PATH']}")
    rules = {
        "setup": "import os; size = os.path.getsize('data/a, [b].bin')",
        "call": "[os.getppid() for _ in range(size)]",
    }
    files = {
        "callcost.yml": json.dumps({"probes": {"log/python": rules}}),
        ".gitattributes": "*.bin filter=lfs -text\n",
    }
    forge = Forge(tmp_path, files)
    git(forge.work, "lfs", "install", "--local")
    old = {"data/a, [b].bin": "x", "film.bin": "old film", "gone.bin": "gone"}
    forge.start = forge.commit("main", old)
    forge.merge("change", "main")
    (forge.work / "gone.bin").unlink()
    forge.commit("change", {"data/a, [b].bin": "xx", "film.bin": "new film"})
    event = forge.pull_request()
    job = forge.check_out(MERGE)
    job_git(job, "lfs", "install", "--local")
    return forge, job, event


def large_objects(job):
    found = (job / ".git/lfs/objects").rglob("*")
    return {path.read_text() for path in found if path.is_file()}


@pytest.mark.slow
@ON_BOTH
def test_large_files_that_differ_at_the_base(large_files, run_job, monkeypatch):
    _, job, _ = large_files
    job_git(job, "lfs", "pull")
    monkeypatch.setenv("GIT_LFS_SKIP_SMUDGE", "1")  # as GitLab's runner leaves it
    assert_getppid_rose(run_job(*large_files), "1 → 2")
    assert large_objects(job) == {"x", "xx", "old film", "new film", "gone"}


@pytest.mark.slow
@pytest.mark.parametrize(
    "pulled, objects", [("nothing", set()), ("data", {"x", "xx", "gone"})]
)
def test_large_files_that_the_job_left_out_stay_out(large_files, pulled, objects):
    forge, job, _ = large_files
    job_git(job, "lfs", "pull", "--include", pulled)
    assert run(BUILD / "callcost-fetch", forge.start, cwd=job) == forge.start + "\n"
    assert large_objects(job) == objects
