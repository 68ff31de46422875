"""Where a system call comes from: sites, --explain, and what a broken rule shows."""

import collections
import json
import re
import subprocess

import jsonschema
import pytest
from harness import PYTHON, ROOT, callcost, report, rows

APP = """#include <fcntl.h>
#include <unistd.h>
static inline void slurp(int fd) { char data[8]; if (read(fd, data, 8) < 0) _exit(1); }
int load(void)
{
    int fd = open("secret.txt", O_RDONLY);
    slurp(fd);
    close(fd);
    return access("conf/app.yml", F_OK) + 1;
}
"""
LOAD = "eval", "c", "load()", "--setup", "int load(void);", "--env", "LDLIBS=app.c"


@pytest.fixture
def project(tmp_path):
    (tmp_path / "app.c").write_text(APP)
    (tmp_path / "secret.txt").write_text("hunter22")
    return tmp_path


def lines_of(site):
    return [(f["function"], f["file"], f["line"]) for f in site["stack"] if f["file"]]


def site_of(row, name):
    (site,) = [site for site in row["sites"] if site["syscall"] == name]
    return site


def test_a_site_has_its_lines_paths_and_errors_and_no_data(project):
    saved = report(*LOAD, "--no-time", "--explain", cwd=project)
    jsonschema.validate(
        saved, json.loads((ROOT / "docs/report.schema.json").read_text())
    )
    row = saved["results"][-1]
    read, access = site_of(row, "read"), site_of(row, "access")
    assert lines_of(read) == [
        ("slurp", "app.c", 3),
        ("load", "app.c", 7),
        (None, "call", 1),
    ]
    assert read["stack"][0]["object"] == "libc.so.6"
    assert [path.endswith("/secret.txt") for path in read["paths"]] == [True]
    assert (access["paths"], access["errors"]) == (["conf/app.yml"], {"ENOENT": 1})
    assert (access["whose"], access["per_call"]) == ("own", 1)
    assert "hunter2" not in json.dumps(saved)


def test_a_broken_rule_says_where_in_every_place_that_it_is_shown(project):
    rule = "--expect", "syscalls.access == 0"
    outputs = "-o", "saved.json", "-o", "junit.xml"
    shown = callcost(*LOAD, "--no-time", *rule, *outputs, cwd=project, status=1).stdout
    again = callcost("report", "saved.json", cwd=project, status=None).stdout
    for text in shown, again:
        where = text.split("breaks syscalls.access == 0 here:")[1]
        assert (
            '1 access "conf/app.yml" (ENOENT)' in where and "app.c:9 in load" in where
        )
        assert "openat" not in where
    assert "at app.c:9 in load" in (project / "junit.xml").read_text()


def test_a_built_in_probe_has_sites_only_for_a_rule_or_on_request():
    assert "sites" not in rows("pid/c", "--no-time")["pid/c"]
    for options in ["--explain"], ["--expect", "syscalls == 1"]:
        site = site_of(rows("pid/c", "--no-time", *options)["pid/c"], "getpid")
        assert [frame["function"] for frame in site["stack"][:2]] == [
            "getpid",
            "libc_run",
        ]


@pytest.mark.parametrize(
    "language, setup, call, function",
    [
        (
            "rust",
            "mod own {\n#[inline(never)] pub fn ask() -> u32 { std::process::id() + 1 } }",
            "1;\nown::ask()",
            "::own::ask",
        ),
        ("go", "\nfunc ask() int { return os.Getpid() + 1 }", "_ = 1\nask()", ".ask"),
        ("c", "\nint ask(void) { return getpid() + 1; }", ";\nask()", "ask"),
    ],
    ids=["rust", "go", "c"],
)
def test_the_lines_of_a_call_and_its_setup_are_the_users(
    language, setup, call, function
):
    row = rows("eval", language, call, "--setup", setup, "--no-time")[
        f"eval/{language}/1"
    ]
    (name, *in_setup), in_call = lines_of(site_of(row, "getpid"))[-2:]
    assert name.endswith(function) and in_setup == ["setup", 2]
    assert in_call == (None, "call", 2)


def test_cpp_names_are_demangled_and_a_stripped_library_gets_no_wrong_name(tmp_path):
    source = """extern "C" int getppid();
        namespace app { struct Config { int load(int); };
            [[gnu::noinline]] static int hidden() { return getppid() + 1; }
            [[gnu::noinline]] int Config::load(int n) { return hidden() + n; } }
        extern "C" int load() { return app::Config().load(1) + 1; }"""
    build = "g++ -O1 -shared -fPIC -s -xc++ - -o libapp.so".split()
    subprocess.run(build, input=source, text=True, cwd=tmp_path, check=True)
    row = rows("ffi", "./libapp.so", "int load()", "--no-time", cwd=tmp_path)[
        "eval/ffi/1"
    ]
    frames = [f["function"] for f in site_of(row, "getppid")["stack"][:4]]
    assert frames == ["getppid", None, "app::Config::load", "load"]


def test_sites_add_up_to_the_counts_however_many_there_are():
    row = rows("eval", "c", "getppid();\n" * 60, "--no-time")["eval/c/1"]
    assert [(s["per_call"], s["stack"] != []) for s in row["sites"]] == [
        (20, False),
        *[(1, True)] * 40,
    ]


@pytest.mark.slow
def test_the_sites_of_all_three_owners_add_up():
    call = "go f.Write(make([]byte, 1<<14)); os.Getppid()"
    setup = 'var f, _ = os.Create("/dev/null")'
    row = rows("eval", "go", call, "--setup", setup, "--no-time")["eval/go/1"]
    sums = {whose: collections.Counter() for whose in ("own", "elsewhere", "runtime")}
    for site in row["sites"]:
        sums[site["whose"]][site["syscall"]] += site["per_call"]
    counts = row["syscalls"]
    assert sums["own"] == pytest.approx(counts["by_name"])
    assert sums["own"] + sums["elsewhere"] == pytest.approx(counts["total"]["by_name"])
    assert sums["elsewhere"] + sums["runtime"] == pytest.approx(counts["background"])
    assert all(sums.values())


@pytest.mark.slow
def test_explain_folds_repeats_and_gives_true_totals():
    calls = [
        "for (int i=0;i<300;i++) getppid();",
        "for (int i=0;i<250;i++) { getuid(); getgid(); }",
    ]
    text = callcost("eval", "c", *calls, "--explain", "--no-time").stdout
    assert "A later call made 300 system calls" in text
    assert re.search(r"getppid = \d+  × 300\n", text)
    assert "A later call made 500 system calls" in text
    assert re.search(r"× 200:\n.*getuid.*\n.*getgid.*\n.*and 100 more", text)


def test_explain_leads_with_the_answer_and_keeps_imports_short():
    call = "import email.mime.text; os.stat('/')"
    text = callcost("eval", "python", call, "--explain", "--no-time", *PYTHON).stdout
    parts = "Its own system calls", "A later call", "The first call", "The loop"
    places = [text.index(part) for part in parts]
    assert places == sorted(places) and text.count("explained") == 1
    assert re.search(r'\| 1 \w*stat\w* "/"', text[places[0] : places[1]])
    first_call = text[places[2] : places[3]]
    assert re.search(r"and \d\d+ more", first_call) and first_call.count("\n") < 40


def test_a_home_folder_is_hidden_in_paths_and_frames(project):
    (project / "elsewhere").mkdir()
    arguments = [word.replace("app.c", f"{project}/app.c") for word in LOAD]
    setup = "--setup", 'void callcost_setup(void) { if (chdir("..")) abort(); }'
    options = {"cwd": project / "elsewhere", "env": {"HOME": str(project)}}
    row = rows(*arguments, *setup, "--no-time", **options)["eval/c/1"]
    read = site_of(row, "read")
    assert (read["paths"], lines_of(read)[0][1]) == (["~/secret.txt"], "~/app.c")


def test_a_rule_about_a_library_function_points_to_its_system_call(project):
    rule = "--expect", "syscalls.open == 0"
    (finding,) = report(*LOAD, "--no-time", *rule, cwd=project)["check"]["findings"]
    assert "did you mean `syscalls.openat`?" in finding["detail"]
