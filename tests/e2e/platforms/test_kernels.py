"""Real kernels that differ from the host's: Linux with other boot options, and gVisor."""

import concurrent.futures
import json
import os
import re

import pytest
import virtual_machine
from harness import callcost, report, rows, warning_codes

pytestmark = pytest.mark.slow

BOOTS = {
    "normal": "test_quota",  # only SCRIPT reads this word, to add a last step
    "acpi_pm": "clocksource=acpi_pm",
    "no-vdso": "vdso=0",
    "unmitigated": "mitigations=off",
}
CLOCK_IN_KERNEL = ["acpi_pm", "no-vdso"]

SCRIPT = """
keep() {
    name=$1
    shift
    "$@" >$name.out 2>$name.err
    echo $? >$name.status
}
printf 'expect:\\n  clock/rust: path == vdso\\n  pid/rust: syscalls.getpid == 1\\n' >callcost.yml
keep run callcost -o run.json
keep check callcost check
keep vdso callcost vdso
keep entries callcost 'ppid/c*' --no-time --format json
for calls in 100 200; do
    keep strace-$calls strace -f -c callcost clock/rust pid/rust --no-count --rounds 1 \\
        --calls $calls
done
cat /sys/devices/system/clocksource/clocksource0/current_clocksource >clocksource
cp -r /sys/devices/system/cpu/vulnerabilities .

grep -q test_quota /proc/cmdline || exit
mkdir /etc
printf 'root:x:0:0::/:/bin/sh\\nuser:x:1000:1000::/:/bin/sh\\n' >/etc/passwd
mkfifo -m 666 /started
su user -c 'echo $$ >/started; exec sleep 600' &
read -r sleeper </started
for scope in 0 1 2; do
    echo $scope >/proc/sys/kernel/yama/ptrace_scope
    keep yama-$scope su user -c "/callcost/bin/callcost profile -p $sleeper --seconds 0.1"
    [ $scope = 1 ] || continue
    keep yama-command su user -c "/callcost/bin/callcost profile -- sleep 0.1"
    keep other-user su user -c "/callcost/bin/callcost profile -p $$"
done
echo 0 >/proc/sys/kernel/yama/ptrace_scope
mount -t cgroup2 cgroup2 /sys/fs/cgroup
echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
mkdir /sys/fs/cgroup/fifth
echo 2000 10000 >/sys/fs/cgroup/fifth/cpu.max
echo $$ >/sys/fs/cgroup/fifth/cgroup.procs
keep quota callcost pid/c pid/rust clock/rust --format json
echo 3 >/proc/sys/kernel/yama/ptrace_scope # which can't be undone
keep yama-3 callcost profile -p $sleeper
"""


class Guest:
    """What SCRIPT left behind in one boot."""

    def __init__(self, folder):
        self.folder = folder
        self.output("run")
        self.report = json.loads(self.text("run.json"))
        self.rows = {row["id"]: row for row in self.report["results"]}

    def text(self, name):
        return (self.folder / name).read_text()

    def output(self, name, status=0):
        text = self.text(f"{name}.out") + self.text(f"{name}.err")
        assert int(self.text(f"{name}.status")) == status, text
        return text

    def strace_per_call(self, name):
        def total(calls):
            row = rf"^ *\S+ +\S+ +\S+ +(\d+) .* {name}$"
            return sum(map(int, re.findall(row, self.output(f"strace-{calls}"), re.M)))

        return (total(200) - total(100)) / 100


@pytest.fixture(scope="module")
def guests(tmp_path_factory):
    initramfs = virtual_machine.make_initramfs(
        tmp_path_factory.mktemp("initramfs"), SCRIPT
    )
    virtual_machine.kernel()
    folders = {name: tmp_path_factory.mktemp(name) for name in BOOTS}
    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        booted = pool.map(
            lambda n: virtual_machine.boot(initramfs, BOOTS[n], folders[n]), BOOTS
        )
        return dict(zip(BOOTS, map(Guest, booted)))


def compare(guests, name, status):
    old, new = (guests[each].folder / "run.json" for each in ("normal", name))
    return callcost("compare", old, new, status=status).stdout


@pytest.mark.parametrize("name", BOOTS)
def test_paths_and_counts_are_those_that_strace_sees(guests, name):
    guest, in_kernel = guests[name], name in CLOCK_IN_KERNEL
    assert guest.strace_per_call("getpid") == 1
    assert guest.strace_per_call("clock_gettime") == int(in_kernel)
    expected = {
        id: "user" if id.startswith("empty") else "syscall" for id in guest.rows
    }
    if not in_kernel:
        expected.update({"clock/c": "vdso", "clock/rust": "vdso"})
    assert {id: row["path"] for id, row in guest.rows.items()} == expected
    assert guest.rows["pid/rust"]["syscalls"]["by_name"] == {"getpid": 1}
    clock = guest.rows["clock/rust"]["syscalls"]["by_name"]
    assert clock == ({"clock_gettime": 1} if in_kernel else {})


@pytest.mark.parametrize("name", BOOTS)
def test_the_machine_is_described_as_its_kernel_describes_it(guests, name):
    guest = guests[name]
    machine = guest.report["machine"]
    assert machine["clocksource"] == guest.text("clocksource").strip()
    assert machine["clocksource"] == ("acpi_pm" if name == "acpi_pm" else "tsc")
    files = (guest.folder / "vulnerabilities").iterdir()
    assert machine["vulnerabilities"] == {
        file.name: file.read_text().strip() for file in files
    }


@pytest.mark.parametrize("name", BOOTS)
def test_check_fails_and_a_warning_comes_just_where_the_clock_enters_the_kernel(
    guests, name
):
    guest, in_kernel = guests[name], name in CLOCK_IN_KERNEL
    assert "clock/rust" in guest.output("check", status=int(in_kernel))
    codes = warning_codes(guest.report) + warning_codes(guest.rows["clock/rust"])
    assert ("clock-syscall" in codes) == in_kernel


@pytest.mark.parametrize("name", BOOTS)
def test_every_entry_path_is_counted_or_skipped(guests, name):
    results = json.loads(guests[name].output("entries"))["results"]
    counted = {
        row["id"]: row["syscalls"]["by_name"]
        for row in results
        if row["status"] == "ok"
    }
    assert {"ppid/c", "ppid/c/asm", "ppid/c/int80", "ppid/c32/int80"} <= set(counted)
    assert all(by_name == {"getppid": 1} for by_name in counted.values())


@pytest.mark.parametrize(
    "name, cause", [("acpi_pm", "acpi_pm"), ("no-vdso", "boot_options.vdso")]
)
def test_compare_leads_with_why_the_clock_left_the_vdso(guests, name, cause):
    text = compare(guests, name, status=1)
    assert text.index(cause) < text.index("clock/rust")
    assert "clock_gettime" in text


@pytest.mark.parametrize(
    "name, status, words",
    [
        ("yama-0", 0, "clock_nanosleep"),
        ("yama-command", 0, "clock_nanosleep"),
        ("yama-1", 3, "ptrace_scope is 1). Start it under callcost"),
        ("yama-2", 3, "ptrace_scope is 2). Use sudo"),
        ("yama-3", 3, "Yama forbids all tracing"),
        ("other-user", 3, "it belongs to another user, root"),
    ],
)
def test_a_refused_join_names_its_cause_and_remedy(guests, name, status, words):
    assert words in " ".join(guests["normal"].output(name, status).split())


def test_compare_names_the_mitigations_that_went(guests):
    text = compare(guests, "unmitigated", status=0)
    for words in (
        "boot_options.mitigations",
        "meltdown",
        "Mitigation: PTI",
        "Vulnerable",
    ):
        assert words in text


def test_the_vdso_command_says_when_there_is_none(guests):
    assert "__vdso_clock_gettime" in guests["normal"].output("vdso")
    assert "no vDSO" in guests["no-vdso"].output("vdso", status=3)


def test_a_cpu_quota_is_named_and_stays_out_of_counts_and_times(guests):
    free = guests["normal"]
    limited = json.loads(free.output("quota"))
    assert "throttled" not in warning_codes(free.report)
    assert (limited["machine"]["cpu_limit"], warning_codes(limited)) == (
        0.2,
        ["throttled"],
    )
    assert len(limited["results"]) == 3
    for row in limited["results"]:
        before = free.rows[row["id"]]
        assert row["path"] == before["path"]
        assert row["syscalls"]["by_name"] == before["syscalls"]["by_name"]
        # The guest's clock counts instructions, so this doesn't depend on the host's load.
        assert row["time"]["median_ns"] == pytest.approx(
            before["time"]["median_ns"], rel=0.25
        )


class TestGvisor:
    @pytest.fixture(scope="class")
    def sandbox(self, tmp_path_factory):
        state = tmp_path_factory.mktemp("runsc")
        rootless = [] if os.geteuid() == 0 else ["--rootless"]
        return [
            # runsc makes itself the owner of its standard input, which may be /dev/null.
            *("sh", "-c", ': | "$@"', "sh"),
            "runsc",
            *rootless,
            f"--root={state}",
            "--network=none",
            "--ignore-cgroups",
            "do",
        ]

    def test_counts_and_paths_are_right(self, sandbox):
        found = rows("--rounds", 2, prefix=sandbox)
        assert len(found) == 9
        clock_call = ("syscall", {"clock_gettime": 1})
        # On a busy host, gVisor's vDSO may not have its calibration yet, and then asks the kernel.
        right = {
            "empty": [("user", {})],
            "pid": [("syscall", {"getpid": 1})],
            "clock": [("vdso", {}), clock_call],
            "clock/c/raw": [clock_call],
        }
        for id, row in found.items():
            seen = (row["path"], row["syscalls"]["by_name"])
            assert seen in right.get(id, right[id.split("/")[0]]), row
            assert row["time"]["median_ns"] > 0

    def test_a_command_has_its_lines_and_its_waste(self, sandbox):
        code = "import os\nfor _ in range(100): os.access('/plant', 0)"
        command = "trace", "--format", "json", "--", "/usr/bin/python3", "-c", code
        (row,) = json.loads(callcost(*command, prefix=sandbox).stdout)["results"]
        assert "<string>:2 asks for /plant 100 times" in str(row["waste"])

    def test_instructions_are_as_many_as_on_the_host(self, sandbox):
        command = "mix/c", "--detail", "--no-time"
        here, there = (rows(*command, prefix=p)["mix/c"] for p in ([], sandbox))
        assert there["detail"]["instructions"] == here["detail"]["instructions"] > 10

    def test_a_false_rule_does_not_pass(self, sandbox):
        rule = ["--no-time", "--expect", "syscalls == 0"]
        callcost("pid/rust", *rule, prefix=sandbox, status=1)

    def test_entry_paths_that_it_refuses_are_skipped(self, sandbox):
        found = rows("ppid/c*", "--no-time", prefix=sandbox)
        assert found["ppid/c/asm"]["syscalls"]["by_name"] == {"getppid": 1}
        assert (
            found["ppid/c/int80"]["status"] == found["ppid/c32"]["status"] == "skipped"
        )

    def test_the_machine_is_the_sandbox_and_not_the_host(self, sandbox):
        machine = report("pid/c", "--no-count", "--rounds", 1, prefix=sandbox)[
            "machine"
        ]
        assert machine["kernel"] != os.uname().release
        assert not machine["vulnerabilities"]
