"""callcost built for aarch64, and what it takes to run it."""

import pathlib
import re
import shutil

import virtual_machine
from harness import ROOT
from workshop import DEBIAN_ONLY, build_variant, run, unpacked

CROSS_LIBC = pathlib.Path("/usr/aarch64-linux-gnu")
LIBRARIES = """
    libglib2.0-0 libglib2.0-dev libpcre2-8-0 libpcre2-dev libjansson4 libjansson-dev
    libyaml-0-2 libyaml-dev libseccomp2 libseccomp-dev libhwloc15 libhwloc-dev libudev1
    libffi8 libffi-dev libcmocka0 libcmocka-dev libstd-rust-dev
    libdw1 libdw-dev libelf1 libelf-dev libiberty-dev zlib1g zlib1g-dev liblzma5
    liblzma-dev libbz2-1.0
""".split()


def libraries():
    def packages(apt_cache):
        standard_library = apt_cache("depends", "libstd-rust-dev")
        return LIBRARIES + re.findall(r"Depends: (libstd\S+)", standard_library)

    return unpacked("arm64", "arm64", packages)


def library_folders(root):
    return [root / lib / "aarch64-linux-gnu" for lib in ("usr/lib", "lib")]


def build():
    """Returns the build folder."""
    root = libraries()
    toolchain = ROOT / "runner/package/aarch64-linux-gnu.cmake"
    env = {**DEBIAN_ONLY, "ARM64_ROOT": str(root), "RUSTFLAGS": f"--sysroot={root}/usr"}
    options = [f"-DCMAKE_TOOLCHAIN_FILE={toolchain}", "-DBUILD_TESTING=OFF"]
    return build_variant("aarch64", *options, targets=["all"], env=env)


def system():
    """Debian's kernel, a shell and strace."""

    def packages(apt_cache):
        latest = apt_cache("depends", "linux-image-cloud-arm64")
        kernel = re.findall(r"Depends: (linux-image\S+)", latest)
        return [*kernel, "busybox-static", "strace", "libunwind8"]

    return unpacked("arm64-system", "arm64", packages)


def copy_needed(file, to):
    """Copies the shared libraries that a file needs, and those that they need."""
    folders = [
        CROSS_LIBC / "lib",
        *library_folders(libraries()),
        *library_folders(system()),
    ]
    for name in re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "--dynamic", file)):
        if not (to / name).exists():
            found = next(f / name for f in folders if (f / name).exists())
            copy_needed(shutil.copy(found, to), to)


def make_root(folder, built):
    """Returns a folder for a guest's files, with callcost, strace and busybox."""
    root = virtual_machine.make_root(folder, built)
    for tool in ("bin/busybox", "usr/bin/strace"):
        shutil.copy(system() / tool, root / "bin")
    (root / "lib").mkdir()
    own = root / "callcost/lib/callcost"
    for file in (
        root / "bin/strace",
        root / "callcost/bin/callcost",
        *own.glob("*.so"),
    ):
        copy_needed(file, root / "lib")
    return root


def boot(root, script, folder):
    """Runs the script, and puts the files that it wrote into the folder."""
    (image,) = system().glob("boot/vmlinuz-*")
    machine = "qemu-system-aarch64 -M virt -cpu neoverse-n1 -serial chardev:console"
    machine += " -device pci-serial-2x,chardev2=results"
    initramfs = virtual_machine.pack(root, script)
    qemu = virtual_machine.qemu_for(machine, image, initramfs, "console=ttyAMA0 quiet")
    return virtual_machine.collect(qemu, folder)
