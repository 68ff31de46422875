"""Boots Debian's cloud kernel under qemu, with callcost in a small initramfs."""

import re
import shutil
import tarfile

from harness import BUILD
from workshop import run, unpacked

INIT = """#!/bin/busybox sh
export PATH=/bin:/callcost/bin
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
cd /results
sh /script
stty -F /dev/ttyS1 raw
tar cz . >/dev/ttyS1
reboot -f
"""


def kernel():
    def packages(apt_cache):
        latest = apt_cache("depends", "linux-image-cloud-amd64")
        return re.findall(r"Depends: (linux-image\S+)", latest)

    (image,) = unpacked("kernel", "amd64", packages).glob("boot/vmlinuz-*")
    return image


def make_root(folder, build):
    """Returns a folder for a guest's files, with that build installed."""
    root = folder / "root"
    for name in ("bin", "dev", "proc", "sys", "tmp", "results"):
        (root / name).mkdir(parents=True)
    run("cmake", "--install", build, "--prefix", root / "callcost", "--strip")
    shutil.rmtree(root / "callcost/share")
    return root


def pack(root, script):
    """Returns an initramfs of those files that runs the script."""
    (root / "script").write_text(script)
    (root / "init").write_text(INIT)
    (root / "init").chmod(0o755)
    run("sh", "-c", "find . | cpio --quiet -o -H newc -R 0:0 >../initramfs", cwd=root)
    return root.parent / "initramfs"


def make_initramfs(folder, script):
    """Returns an initramfs that holds callcost, strace and busybox, and runs the script."""
    root = make_root(folder, BUILD)
    for tool in ("busybox", "strace"):
        shutil.copy(shutil.which(tool), root / "bin")
    own = root / "callcost/lib/callcost"
    dynamic = [root / "bin/strace", root / "callcost/bin/callcost"]
    dynamic += [own / "callcost-worker", own / "libcallcost_rust.so"]
    for library in set(re.findall(r"(/\S+) \(0x", run("ldd", *dynamic))):
        copy = root / library.lstrip("/")
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(library, copy)
    return pack(root, script)


def qemu_for(machine, image, initramfs, boot_options):
    machine += " -accel tcg -m 512 -nodefaults -nic none -display none -no-reboot"
    return [
        *machine.split(),
        *["-kernel", str(image), "-initrd", str(initramfs)],
        *["-append", f"panic=-1 {boot_options}"],
    ]


def qemu(initramfs, boot_options, *more):
    """The command that boots it. `more` has to give it a serial port for its console."""
    machine = "qemu-system-x86_64 -cpu Nehalem"
    return [
        *qemu_for(machine, kernel(), initramfs, f"console=ttyS0 {boot_options}"),
        *more,
    ]


def boot(initramfs, boot_options, folder):
    """Runs the initramfs's script, and puts the files that it wrote into the folder."""
    ports = "-serial", "chardev:console", "-serial", "chardev:results"
    return collect(qemu(initramfs, f"quiet {boot_options}", *ports), folder)


def collect(command, folder):
    """Likewise. The command connects the devices `console`, and `results` as ttyS1."""
    console, results = folder / "console", folder / "results.tar.gz"
    # With -icount the guest's clocks follow its instructions. Otherwise a busy host makes the
    # kernel distrust the TSC, and choose a clocksource that the test didn't ask for.
    more = ["-icount", "shift=1,sleep=off"]
    more += ["-chardev", f"file,id=console,path={console}"]
    more += ["-chardev", f"file,id=results,path={results}"]
    run(*command, *more, timeout=600)
    assert results.stat().st_size > 0, console.read_text(errors="replace")
    with tarfile.open(results) as archive:
        archive.extractall(folder)
    return folder
