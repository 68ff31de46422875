"""callcost env, and the choice of CPUs."""

import getpass
import json
import os
import pathlib
import re
import socket

import pytest

from harness import FIXTURES, ROOT, callcost, compile_c, report

SYSTEM = pathlib.Path("/sys/devices/system")
HYBRID = {"HWLOC_XMLFILE": str(FIXTURES / "machine" / "hybrid.xml")}
QUICK = ["empty/c", "--no-count", "--rounds", 1]
ALLOWED = sorted(os.sched_getaffinity(0))


@pytest.fixture(scope="module")
def facts():
    return report("env")


def test_env_agrees_with_the_system(facts):
    machine = facts["machine"]
    assert machine["kernel"] == os.uname().release
    assert machine["arch"] == os.uname().machine
    assert machine["libc"] == os.confstr("CS_GNU_LIBC_VERSION")
    assert machine["cpus_online"] == os.cpu_count()
    assert machine["cpus_allowed"] == len(ALLOWED)
    source = SYSTEM / "clocksource" / "clocksource0" / "current_clocksource"
    assert machine["clocksource"] == source.read_text().strip()
    lines = (SYSTEM / "cpu" / "vulnerabilities").iterdir()
    assert machine["vulnerabilities"] == {p.name: p.read_text().strip() for p in lines}
    if machine["arch"] == "x86_64":
        cpuinfo = pathlib.Path("/proc/cpuinfo").read_text()
        assert f"model name\t: {machine['cpu_model']}" in cpuinfo
        assert (machine["hypervisor"] != "none") == (" hypervisor" in cpuinfo)


def test_env_shows_what_a_report_records(facts):
    saved = report("empty/c", "empty/rust", "--no-count", "--rounds", 1)
    assert all(facts[key] == saved[key] for key in ("machine", "runtimes"))
    assert re.fullmatch(r"rustc \d+\.\d+\.\d+.*", facts["runtimes"]["rust"]["version"])


def test_env_as_a_table(facts):
    table = callcost("env").stdout
    machine = facts["machine"]
    for text in machine["kernel"], machine["libc"], *machine["vulnerabilities"]:
        assert text in table


def test_every_key_is_in_the_manual(facts):
    manual = (ROOT / "docs" / "machine.md").read_text()
    assert [key for key in facts["machine"] if f"`{key}`" not in manual] == []


def test_env_names_no_user_host_or_secret(tmp_path):
    user, host = getpass.getuser(), socket.gethostname().split(".")[0]
    folder = tmp_path / "home" / f"{user}-on-{host}"
    folder.mkdir(parents=True)
    library = compile_c("int unused;", folder / "preload.so")
    env = {"HOME": str(folder.parent), "LD_PRELOAD": str(library), "TZ": "Asia/Tokyo"}
    machine = report("env", env={**env, "API_TOKEN": "hunter2"})["machine"]
    assert machine["env"]["TZ"] == "Asia/Tokyo"
    assert machine["env"]["LD_PRELOAD"] == "~/$USER-on-$HOSTNAME/preload.so"
    assert not re.search("hunter2|API_TOKEN", json.dumps(machine))


def test_env_without_sys_or_proc_says_unknown(facts):
    hide = 'mount -t tmpfs none /sys && mount -t tmpfs none /proc && exec "$@"'
    namespace = ["unshare", "--map-root-user", "--mount", "sh", "-c", hide, "sh"]
    machine = report("env", prefix=namespace)["machine"]
    assert machine["kernel"] == facts["machine"]["kernel"]
    for key in "clocksource", "vulnerabilities", "boot_options", "cpu_limit", "smt":
        assert machine[key] is None


@pytest.mark.parametrize("command", ["env", "vdso"])
def test_stray_argument_is_refused(command):
    assert "'pid'" in callcost(command, "pid", status=2).stderr


def test_hybrid_cpu_is_measured_on_each_kind_the_fastest_first():
    saved = report(*QUICK, "--cpu", "kinds", env=HYBRID)
    assert saved["machine"]["cpu_kinds"] == [
        {"cpus": "0", "name": "IntelCore", "max_mhz": 5000},
        {"cpus": "1", "name": "IntelAtom", "max_mhz": 3800},
    ]
    assert saved["settings"]["cpus"] == [0, 1]
    assert [row["cpu"] for row in saved["results"]] == [0, 1]


def test_default_cpu_is_of_the_fastest_kind_that_the_mask_allows():
    assert report(*QUICK, env=HYBRID)["settings"]["cpus"] == [0]
    for choice in [], ["--cpu", "kinds"]:
        saved = report(*QUICK, *choice, env=HYBRID, prefix=["taskset", "-c", 1])
        assert saved["settings"]["cpus"] == [1]


def test_kinds_that_hwloc_cannot_rank_come_by_number(tmp_path):
    text = pathlib.Path(HYBRID["HWLOC_XMLFILE"]).read_text()
    text = re.sub(".*FrequencyMaxMHz.*\n", "", text).replace("Intel", "Other")
    (tmp_path / "unranked.xml").write_text(text)
    env = {"HWLOC_XMLFILE": str(tmp_path / "unranked.xml")}
    saved = report(*QUICK, "--cpu", "kinds", env=env)
    assert [kind["cpus"] for kind in saved["machine"]["cpu_kinds"]] == ["0", "1"]
    assert saved["settings"]["cpus"] == [0, 1]


@pytest.mark.parametrize(
    "encoding, newline", [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")]
)
def test_topology_saved_another_way_gives_the_same_kinds(encoding, newline, tmp_path):
    copy = tmp_path / "topology (copy).xml"
    text = pathlib.Path(HYBRID["HWLOC_XMLFILE"]).read_text()
    copy.write_bytes(text.replace("\n", newline).encode(encoding))
    kinds = report("env", env={"HWLOC_XMLFILE": str(copy)})["machine"]["cpu_kinds"]
    assert [kind["name"] for kind in kinds] == ["IntelCore", "IntelAtom"]


def test_unreadable_topology_is_named():
    done = callcost(*QUICK, env={"HWLOC_XMLFILE": __file__}, status=2)
    assert f"HWLOC_XMLFILE: {__file__}: hwloc can't read" in done.stderr


def test_cpu_outside_the_mask_is_refused():
    cpu = ALLOWED[0]
    done = callcost(
        *QUICK, "--cpu", f"{cpu},{cpu + 1}", prefix=["taskset", "-c", cpu], status=2
    )
    assert f"CPU {cpu + 1} is outside the affinity mask, which is {cpu}" in done.stderr


@pytest.mark.parametrize("value", ["", "fast", "1-0", "0,", "-1", "99999999999"])
def test_bad_cpu_list_is_refused(value):
    assert f"not '{value}'" in callcost(*QUICK, f"--cpu={value}", status=2).stderr
