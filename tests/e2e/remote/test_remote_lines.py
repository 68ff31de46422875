"""--remote over real lines: a guest's serial console, ssh, and an emulator's pipes."""

import os
import pathlib
import re
import socketserver
import subprocess
import threading

import pytest
import virtual_machine
from far import BRIEFLY, WORKER, assert_timed_far_away, remote, through
from harness import ROOT, by_id, callcost, report
from workshop import run

pytestmark = pytest.mark.slow

# The kernel's messages share the console with the replies.
SCRIPT = """
while sleep 0.2; do echo '<2>a message from the kernel' >/dev/kmsg; done &
/callcost/lib/callcost/callcost-worker --stdio
"""
PATIENTLY = "--timeout", 60


class TestSerialConsole:
    @pytest.fixture(scope="class")
    def folder(self, tmp_path_factory):
        return tmp_path_factory.mktemp("guest")

    @pytest.fixture(scope="class")
    def measure(self, folder):
        initramfs = virtual_machine.make_initramfs(folder, SCRIPT)

        def measure(name, boot_options, *arguments):
            serial = f"stdio,id=line,logfile={folder / name}.log"
            command = virtual_machine.qemu(
                initramfs,
                f"printk.devkmsg=on {boot_options}",
                *["-smp", "2", "-chardev", serial, "-serial", "chardev:line"],
            )
            saving = "-o", folder / f"{name}.json"
            return report(*arguments, *PATIENTLY, *saving, *remote(*command))

        return measure

    @pytest.fixture(scope="class")
    def timed(self, measure):
        return measure("timed", "", "tid", "mix", "--rounds", 3)

    @pytest.fixture(scope="class")
    def scaled(self, measure):
        return measure("scaled", "mitigations=off", "scale", "--seconds", 0.2)

    def test_probes_are_timed_through_banner_and_messages(self, timed, folder):
        assert_timed_far_away(timed)
        found = by_id(timed)
        assert {"tid/c", "tid/c/asm", "tid/rust", "mix/c"} <= set(found)
        assert found["tid/c/cached"]["cache"]["stale_after"] == "fork"
        banner, _, talk = (folder / "timed.log").read_bytes().partition(b"#say1 ")
        assert b"Linux version" in banner
        assert b"say#\r\n" in talk and b"a message from the kernel" in talk

    def test_the_machine_is_the_guest(self, timed):
        machine = timed["machine"]
        assert f"vmlinuz-{machine['kernel']}" == virtual_machine.kernel().name
        assert "Nehalem" in machine["cpu_model"]
        assert (machine["hypervisor"], machine["cpus_online"]) == ("QEMU", 2)
        assert machine["vulnerabilities"]["meltdown"] == "Mitigation: PTI"

    def test_scale_takes_a_thread_for_each_of_the_guests_cpus(self, scaled):
        assert_timed_far_away(scaled)
        assert scaled["settings"]["threads"] is True
        points = by_id(scaled)["mix/c"]["scale"]
        assert [point["copies"] for point in points] == [1, 2]
        assert all(point["per_second"] > 0 for point in points)

    def test_compare_sets_kernel_against_kernel(self, timed, scaled, folder):
        text = callcost("compare", "scaled.json", "timed.json", cwd=folder).stdout
        assert re.search(r"boot_options.mitigations +off +not set", text)
        assert re.search(r"meltdown +Vulnerable +Mitigation: PTI", text)
        assert re.search(r"^mix/c .*%", text, re.M)


class TestSsh:
    @pytest.fixture(scope="class")
    def ssh(self, tmp_path_factory):
        """The command that logs in to a server of this test's own."""
        sshd = pathlib.Path(os.environ["CALLCOST_TEST_SSHD"])
        home = tmp_path_factory.mktemp("home")
        for key in ("host", "user"):
            run(sshd.parent / "ssh-keygen", "-t", "ed25519", "-N", "", "-f", home / key)
        (home / "callcost-worker").symlink_to(WORKER)
        (home / "passwd").write_text(f"far-user:*:1000:1000::{home}:/bin/sh\n")
        (home / "group").write_text("far-user:x:1000:\n")
        (home / "config").write_text(
            f"HostKey {home}/host\nAuthorizedKeysFile {home}/user.pub\nStrictModes no\n"
            "PasswordAuthentication no\nKbdInteractiveAuthentication no\n"
        )
        # It runs as an account that only it can see, whoever runs the tests.
        script = "mount --bind passwd /etc/passwd && mount --bind group /etc/group && "
        script += 'exec unshare --map-user=1000 --map-group=1000 "$0" -i -e -f config'

        class Login(socketserver.BaseRequestHandler):
            def handle(self):
                command = ["unshare", "-rm", "sh", "-c", script, sshd]
                subprocess.run(
                    command, cwd=home, stdin=self.request, stdout=self.request
                )

        with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Login) as server:
            threading.Thread(target=server.serve_forever).start()
            (home / "known").write_text(f"far {(home / 'host.pub').read_text()}")
            settings = [f"UserKnownHostsFile={home}/known", "HostKeyAlias=far"]
            settings += [
                "BatchMode=yes",
                "IdentityAgent=none",
                "ObscureKeystrokeTiming=no",
            ]
            yield [
                *[sshd.parent / "ssh", "-F", "none", "-i", home / "user"],
                *[f"-o{setting}" for setting in settings],
                *["-p", server.server_address[1], "far-user@127.0.0.1"],
            ]
            server.shutdown()

    @pytest.mark.parametrize("terminal", ["-T", "-tt"])
    def test_probes_are_timed_and_the_report_names_nobody(self, ssh, terminal):
        line = remote(*ssh, terminal, "./callcost-worker", "--stdio")
        document = report("tid", "mix", "uid", "cwd", "--rounds", 2, *line)
        assert_timed_far_away(document)
        assert "tid/rust" in by_id(document)
        assert not re.search(r"far-user|127\.0\.0\.1", str(document))

    def test_a_crash_is_named(self, ssh):
        line = remote(*ssh, "./callcost-worker", "--stdio")
        done = callcost("ffi", "libc.so.6", "void abort()", *line, status=3)
        assert "the remote worker was killed by SIGABRT" in done.stdout

    def test_a_missing_worker_is_named(self, ssh):
        done = callcost(*remote(*ssh, "./absent", "--stdio"), status=3)
        assert "./absent: not found" in done.stderr
        assert "ssh exited with status 127" in done.stderr

    def test_a_refused_login_is_named(self, ssh):
        line = remote(*ssh, "-oPubkeyAuthentication=no", "./callcost-worker", "--stdio")
        done = callcost(*line, status=3)
        assert "Permission denied" in done.stderr
        assert "ssh exited with status 255" in done.stderr


def test_a_worker_for_another_processor(tmp_path):
    worker = tmp_path / "callcost-worker"
    settings = {"CC": "aarch64-linux-gnu-gcc", "LDFLAGS": "-static"}
    run("sh", ROOT / "runner/worker/build.sh", worker, env=settings)
    line = remote("qemu-aarch64", worker, "--stdio")
    document = report("tid/c*", "ppid/c*", *BRIEFLY, *line)
    assert_timed_far_away(document)
    assert document["machine"]["arch"] == "aarch64"
    found = by_id(document)
    assert found["tid/c/asm"]["call"] == 'asm("svc #0")' and "ppid/c/int80" not in found


def test_a_worker_in_gvisor(tmp_path):
    runsc = ["runsc", *([] if os.geteuid() == 0 else ["--rootless"])]
    runsc += [f"--root={tmp_path}", "--network=none", "--ignore-cgroups", "do"]
    document = report("tid", "mix", "--rounds", 2, *PATIENTLY, *through(*runsc))
    assert_timed_far_away(document)
    assert document["machine"]["kernel"] != os.uname().release
    assert not document["machine"]["vulnerabilities"]
