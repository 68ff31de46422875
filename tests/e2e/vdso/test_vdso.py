"""callcost vdso, held against readelf."""

import os
import pathlib
import re
import subprocess

from harness import callcost, compile_c, report


def symbols_by_readelf(file):
    listing = subprocess.check_output(["readelf", "--dyn-syms", "-W", file], text=True)
    line = r"^\s*\d+: (\w+)\s+(\d+) (\w+)\s+(\w+)\s+\w+\s+(?!UND)\w+ (\S+)$"
    return {
        # readelf leaves the version off the symbol that defines it.
        (name if "@" in name else f"{name}@@{name}", int(value, 16), int(size), *kind)
        for value, size, *kind, name in re.findall(line, listing, re.M)
    }


def test_vdso_lists_what_readelf_finds_in_the_dump(tmp_path):
    dump = tmp_path / "vdso.so"
    vdso = report("vdso", "--dump", dump)
    assert {
        (
            f"{s['name']}@@{s['version']}",
            s["offset"],
            s["size"],
            s["type"],
            s["binding"],
        )
        for s in vdso["symbols"]
    } == symbols_by_readelf(dump)
    assert any(s["name"].endswith("_clock_gettime") for s in vdso["symbols"])

    maps = pathlib.Path("/proc/self/maps").read_text()
    start, end = re.search(r"^(\w+)-(\w+) .*\[vdso\]", maps, re.M).groups()
    assert vdso["size"] == dump.stat().st_size == int(end, 16) - int(start, 16)
    assert int(vdso["address"], 16) % os.sysconf("SC_PAGESIZE") == 0

    table = callcost("vdso").stdout
    assert all(symbol["name"] in table for symbol in vdso["symbols"])


def test_vdso_refuses_a_dump_that_it_cannot_write(tmp_path):
    dump = tmp_path / "absent" / "vdso.so"
    assert str(dump) in callcost("vdso", "--dump", dump, status=2).stderr


def test_no_vdso_is_a_clear_message(tmp_path):
    source = "unsigned long getauxval(unsigned long type) { return 0; }"
    env = {"LD_PRELOAD": str(compile_c(source, tmp_path / "no_auxv.so"))}
    done = callcost("vdso", "--dump", tmp_path / "vdso.so", env=env, status=3)
    assert "this process has no vDSO" in done.stderr
    assert not done.stdout and not (tmp_path / "vdso.so").exists()
