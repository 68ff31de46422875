"""Secrets and names reach no output, and the rows that had them still pair."""

import hashlib
import json

import pytest
import samples
import yaml
from harness import ONCE, PYTHON, callcost, compile_c, report
from repositories import git
from saved import load, save

KIM = {"USER": "kim", "HOSTNAME": "box7"}
LEE = {"USER": "lee", "HOSTNAME": "box8"}
SECRETS = "sesame", "t0ken", "pw9", "k3y", "pass word"
WORDS = ["sesame", "--token", "t0ken", "postgres://u:pw9@db", "--api-key=k3y"]
WORDS += ["PASSWORD=pass word"]
SHOWN = "'$K' --token '***' 'postgres://***@db' '--api-key=***' 'PASSWORD=***'"


@pytest.fixture(autouse=True)
def app(tmp_path, monkeypatch):
    """Looks for a file by the name of each word; prints them and fails if FAIL is set."""
    source = """#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>
    int main(int count, char **words) {
        for (int i = 1; i < count; i++) {
            for (int k = 0; k < 99; k++) access(words[i], F_OK);
            if (getenv("FAIL")) puts(words[i]);
        }
        return getenv("FAIL") != NULL;
    }"""
    monkeypatch.chdir(tmp_path)
    compile_c(source, tmp_path / "app")


def everything(tmp_path, view, command, *arguments, env=None, status=0):
    """What a command writes in each format, as annotations and as a job summary."""
    formats = [f for f, views in samples.FORMATS.items() if view in views.split()]
    formats += ["collapsed", "perfetto"] * (command == "trace")
    outputs = [f"-o{format}:out.{format}" for format in formats]
    actions = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": "out.summary"}
    env = {**actions, **(env or {})}
    done = callcost(command, *outputs, *arguments, env=env, status=status)
    texts = {f: (tmp_path / f"out.{f}").read_text() for f in [*formats, "summary"]}
    return {**texts, "terminal": done.stdout + done.stderr}


def assert_hidden(texts, secrets=SECRETS):
    assert [
        (name, s) for name, text in texts.items() for s in secrets if s in text
    ] == []


def first_row(texts):
    return json.loads(texts["json"])["results"][0]


def write_rules(tmp_path, probe, id="trace/command", rule="total.getppid == 0"):
    text = yaml.safe_dump({"probes": {id: probe}, "expect": {id: rule}})
    (tmp_path / "callcost.yml").write_text(text)


def test_a_url_that_only_the_program_knows_and_takes_for_a_path(tmp_path):
    (tmp_path / "look.sh").write_text("test -e postgres://u:pw9@db/x || true")
    texts = everything(tmp_path, "run", "trace", "--", "sh", "look.sh")
    assert_hidden(texts)
    assert "postgres:/***@db/x" in texts["json"]


def test_past_the_limit_on_secrets_no_path_is_shown(tmp_path):
    tokens = "$(seq -f --token=other%g 1000)"
    script = f"/bin/true {tokens}; sh -c 'test -e ./$0 || true' sesame --token=sesame"
    (tmp_path / "many.sh").write_text(script)
    texts = everything(tmp_path, "run", "trace", "--", "sh", "many.sh")
    assert_hidden(texts)
    assert "many-secrets" in texts["json"]


def test_a_traced_command_with_a_label_and_a_broken_rule(tmp_path):
    options = "--env", "K=sesame", "--label", "with sesame", "--expect", "total == 0"
    texts = everything(
        tmp_path, "run", "trace", *options, "--", "./app", *WORDS, status=1
    )
    assert_hidden(texts)
    assert first_row(texts)["call"] == f"./app {SHOWN}"
    assert "::error" in texts["terminal"]


def test_a_files_command_and_its_last_output(tmp_path):
    write_rules(
        tmp_path, {"run": ["./app", *WORDS], "env": {"K": "sesame", "FAIL": "1"}}
    )
    texts = everything(tmp_path, "check", "check", status=3)
    assert_hidden(texts)
    assert "$K\n--token\n***\npostgres://***@db\n" in first_row(texts)["reason"]
    (listed,) = report("list", "-f", "callcost.yml")["probes"]
    assert listed["call"] == f"./app {SHOWN}"


def test_a_script_and_an_inherited_token(tmp_path):
    script = 'PASSWORD=\'pass word\' ./app --token "t0ken" "$CI_TOKEN"; true'
    env = {"CI_TOKEN": "from-the-job"}
    texts = everything(tmp_path, "run", "trace", "--", "sh", "-c", script, env=env)
    assert_hidden(texts, [*SECRETS, "from-the-job"])
    assert '"$CI_TOKEN"; true' in first_row(texts)["call"]


def test_conditions_calls_and_setups(tmp_path):
    call = (
        "os.path.exists(token + '/sesame'), sorted([], key=len), dict(password='pw9')"
    )
    options = [
        "--setup",
        "token = 't0ken//x'",
        "--before",
        "api_key = 'k3y'",
        "--explain",
    ]
    options += ["--versus", "env:K=sesame", "--no-time", *PYTHON]
    options += ["--versus", "under:env 'A=pass word' sh -c 'exec \"$@\"' --token=other"]
    texts = everything(tmp_path, "run", "eval", "python", call, *options)
    assert_hidden(texts, [*SECRETS, "=other"])
    assert "sorted([], key=len), dict(password='***')" in texts["json"]


@pytest.mark.parametrize(
    "options, status",
    [
        (["--remote", "sh -c 'echo $1; exit 1' --token t0ken"], 3),
        (["--remote", "no-such-program --token t0ken"], 2),
        (["--versus", "under:TOKEN=t0ken env"], 0),
    ],
)
def test_words_that_fail_to_start(options, status):
    env = {"GITHUB_ACTIONS": "true"}
    done = callcost(
        "pid/c", *options, *ONCE, "--format", "json", env=env, status=status
    )
    assert_hidden({"terminal": done.stdout + done.stderr})


def test_a_build_that_fails(tmp_path):
    git(tmp_path, "init", "--quiet")
    git(tmp_path, "add", "app")
    git(tmp_path, "commit", "--quiet", "--message", "Add it")
    build = "sh -c 'echo $K $1; exit 1' --token t0ken"
    options = "--versus", "git:HEAD", "--build", build, "--env", "K=sesame"
    done = callcost(
        "trace", *options, "--", "./app", env={"GITHUB_ACTIONS": "true"}, status=3
    )
    assert "::error" in done.stderr
    assert_hidden({"terminal": done.stdout + done.stderr})


def test_a_short_value_leaves_the_vocabulary_alone(tmp_path):
    words = "access", "trace", "command", "syscall", "main", "repeated", "user"
    options = [f"--env=V{i}={word}" for i, word in enumerate(words)]
    callcost("trace", *options, "-o", "a.json", "--", "./app", "a")
    (row,) = load(tmp_path / "a.json")["results"]
    site = row["sites"][0]
    assert (row["path"], site["syscall"]) == ("syscall", "access")
    assert "main" in [frame["function"] for frame in site["stack"]]
    assert row["waste"][0]["code"] == "repeated"


def test_init_names_the_secrets_and_check_takes_them(tmp_path):
    script = 'echo "$K" "$@" > seen'
    command = "sh", "-c", script, "sh", *WORDS
    env = "--env", "K=sesame", "--env", "TZ=UTC"
    done = callcost("check", "--init", *env, "-o", "first.json", "--", *command)
    text = (tmp_path / "callcost.yml").read_text()
    assert_hidden({"file": text, "terminal": done.stdout + done.stderr})
    probe = yaml.safe_load(text)["probes"]["trace/command"]
    names = ["K", *(f"SECRET_{n}" for n in range(1, 5))]
    assert (probe["env"], probe["secrets"]) == (["TZ=UTC"], names)
    assert ", ".join(names) in done.stderr

    (tmp_path / "seen").rename(tmp_path / "wanted")
    assert "If a value is no secret" in text
    shown = callcost("check", status=3).stdout
    assert shown.count("a value for K, SECRET_1") == 2  # at the first rule, and below
    assert "unknown (same reason)" in shown
    assert not (tmp_path / "seen").exists()
    values = dict(zip(names[1:], ["t0ken", "u:pw9", "k3y", "pass word"]))
    assert_hidden(
        everything(tmp_path, "check", "check", "--env", "K=sesame", env=values)
    )
    assert (tmp_path / "seen").read_text() == (tmp_path / "wanted").read_text()
    callcost("check", "--from", "first.json")
    callcost("check", "--from", "out.json")
    assert report("compare", "first.json", "out.json")["changes"] == []


def trace(tmp_path, file, who, *words):
    path = f"/tmp/pytest-of-{who['USER']}/{who['HOSTNAME']}.log"
    command = "./app", path, *words
    callcost("trace", "--env", "K=sesame", "-o", file, "--", *command, env=who)
    return tmp_path / file, command


def in_clear(path, command):
    """As a release that hid no words stored it."""
    data = load(path)
    data["results"][0]["call"] = " ".join(command[:-1]) + f" '{command[-1]}'"
    return save(path.with_name("clear.json"), data)


def test_names_in_paths(tmp_path):
    words = "/tmp/hsperfdata_kim/1", ".coverage.box7.1"
    texts = everything(tmp_path, "run", "trace", "--", "./app", *words, env=KIM)
    assert_hidden(texts, ["kim", "box7"])
    paths = first_row(texts)["sites"][0]["paths"]
    assert sorted(paths) == [".coverage.$HOSTNAME.1", "/tmp/hsperfdata_$USER/1"]


def test_an_annotation_finds_a_source_with_the_users_and_hosts_names(tmp_path):
    project = tmp_path / "pytest-of-test"
    (project / "app").mkdir(parents=True)
    (project / "app" / "test_app.py").write_text("import os\nos.getppid()\n")
    command = "/usr/bin/python3", "-I", project / "app" / "test_app.py"
    (tmp_path / "elsewhere").mkdir()
    env = {"USER": "test", "HOSTNAME": "app", "GITHUB_ACTIONS": "true"}
    env["GITHUB_WORKSPACE"] = str(project)
    write_rules(project, {"run": list(map(str, command))})
    done = callcost(
        "check", project / "callcost.yml", env=env, cwd="elsewhere", status=1
    )
    assert "::error file=callcost.yml,line=2," in done.stderr
    assert "app/test_app.py:2 in <module>" in done.stderr
    assert "pytest-of-test" not in done.stdout + done.stderr


def test_compare_and_merge_pair_rows_of_two_users_and_in_clear(tmp_path):
    kims, command = trace(tmp_path, "kim.json", KIM, *WORDS)
    lees, _ = trace(tmp_path, "lee.json", LEE, *WORDS)
    for old in (kims, in_clear(kims, command)):
        texts = everything(tmp_path, "compare", "compare", old, lees, env=LEE)
        assert json.loads(texts["json"])["changes"] == []
        assert_hidden(texts)
        assert_hidden(everything(tmp_path, "merge", "report", old, lees, env=LEE))
    other, _ = trace(tmp_path, "other.json", LEE, *WORDS[:-1], "else")
    (change,) = report("compare", kims, other)["changes"]
    assert change["field"] == "call"


def test_check_from_pairs_a_files_command_and_sees_a_change(tmp_path):
    kims, command = trace(tmp_path, "kim.json", KIM, *WORDS)
    for saved in (kims, in_clear(kims, command)):
        write_rules(tmp_path, {"run": list(command), "env": {"K": "sesame"}})
        paired = callcost("check", "--from", saved, env=LEE, status=3)
        assert "private values" in paired.stdout
        for place, word in (1, "/tmp/else/a.log"), (2, "else"), (3, "--secret"):
            changed = [*command[:place], word, *command[place + 1 :]]
            write_rules(tmp_path, {"run": changed, "env": {"K": "sesame"}})
            done = callcost("check", "--from", saved, env=LEE, status=3)
            assert "another command" in done.stdout


def test_init_from_a_report_writes_a_file_that_works(tmp_path):
    saved, _ = trace(tmp_path, "kim.json", KIM, "sesame", "--token", "t0ken")
    callcost("check", "--init", "--from", saved)
    probe = yaml.safe_load((tmp_path / "callcost.yml").read_text())["probes"][
        "trace/command"
    ]
    assert probe["run"][2:] == ["{{K}}", "--token", "{{SECRET_1}}"]
    assert "$" not in probe["run"][1]
    callcost("check", "--from", saved)
    callcost("check", env={"K": "sesame", "SECRET_1": "t0ken"})


def test_a_setups_digest_covers_no_secret(tmp_path):
    def digest(setup, *options):
        write_rules(tmp_path, {"setup": setup, "call": "1"}, "a/python", "ns >= 0")
        callcost("check", "-o", "a.json", *ONCE, *PYTHON, *options)
        callcost("check", "--from", "a.json")
        return load(tmp_path / "a.json")["results"][0].get("setup_digest")

    assert digest("a = 'sesame'", "--env", "K=sesame") is None
    assert (
        digest("b = 1; token = '1'") != digest("token = '1'") == digest("token = '2'")
    )
    data = load(tmp_path / "a.json")
    data["results"][0]["setup_digest"] = hashlib.sha256(b"token = '2'").hexdigest()[:16]
    callcost("check", "--from", save(tmp_path / "clear.json", data))
