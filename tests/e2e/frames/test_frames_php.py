"""PHP's frames are those that PHP itself sees, and have the right line or none."""

import json
import os
import re
import shutil
import signal
import subprocess
import time
import urllib.request
from pathlib import Path
from typing import Any

import pytest
from harness import CALLCOST, FIXTURES, callcost
from tracing import own_line, traced, traced_rows, whole_stack

Json = dict[str, Any]

OPCACHE = "-dopcache.enable_cli=1 -dopcache.file_update_protection=0"
JIT = f"{OPCACHE} -dopcache.jit_buffer_size=16M -dopcache.jit="
MODES = {
    "plain": "",
    "opcache": f"{OPCACHE} -dopcache.jit=off",
    "tracing-jit": f"{JIT}tracing -dopcache.jit_hot_loop=8 -dopcache.jit_hot_func=8",
    "function-jit": f"{JIT}function",
}
SLOW = pytest.mark.slow
EACH_PHP = pytest.mark.parametrize(
    "php", ["/usr/bin/php", pytest.param("CALLCOST_TEST_NEWEST_PHP", marks=SLOW)]
)
EACH_MODE = pytest.mark.parametrize(
    "mode",
    [
        m if m in ("plain", "tracing-jit") else pytest.param(m, marks=SLOW)
        for m in MODES
    ],
)


def command(php: str, mode: str = "plain") -> list[str]:
    return [os.environ[php] if php.isupper() else php, *MODES[mode].split()]


def scripted(stack: list[Json]) -> list[list[Any]]:
    return [
        [f["function"], f["file"] and os.path.basename(f["file"]), f["line"]]
        for f in stack
        if not f["object"]
    ]


def stack_at(row: Json, path: str) -> list[Json]:
    (site,) = [site for site in row["sites"] if path in site["paths"]]
    return site["stack"]


def lacks_frames(row: Json) -> bool:
    return "frames are missing" in json.dumps(row["warnings"])


@EACH_PHP
@EACH_MODE
def test_frames_are_those_that_php_itself_sees(
    tmp_path: Path, php: str, mode: str
) -> None:
    shutil.copy(FIXTURES / "frames/planted.php", tmp_path)
    (row,), done = traced_rows(tmp_path, *command(php, mode), "planted.php")
    lines = [line for line in done.stdout.splitlines() if line.startswith('["plant-')]
    seen = dict(map(json.loads, lines))
    assert len(seen) == 24 and len(seen["plant-deep"]) > 300
    assert not lacks_frames(row)
    for path, stack in seen.items():
        expected = [[f, file and os.path.basename(file), n] for f, file, n in stack]
        # While the JIT records a trace, its own native frames make a second site.
        found = [scripted(s["stack"]) for s in row["sites"] if path in s["paths"]]
        assert found[0] == found[-1] == [["file_exists", None, None], *expected], path


WITHOUT_A_CALL = """<?php
function waits() {
    yield from works();
    yield 2;
}
function works() { yield file_exists('plant'); }
function closes() { $file = fopen('closed', 'w'); }
function run($text) {
    echo "a\\n";
    $large = $text . $text;
    include 'other.php';
    closes();
    waits()->current();
    return $large;
}
$text = str_repeat('x', 1100000);
for ($i = 0; $i < 30; $i++) run($text);
"""


@EACH_PHP
@EACH_MODE
def test_an_op_that_is_no_call_has_its_own_line_or_none(
    tmp_path: Path, php: str, mode: str
) -> None:
    """PHP stores no place before it joins two strings, so its record still says line 9."""
    (tmp_path / "app.php").write_text(WITHOUT_A_CALL)
    (tmp_path / "other.php").write_text("<?php\n")
    row = traced(tmp_path, *command(php, mode), "app.php")

    def lines_of(syscall: str, path: str = "") -> set[str | None]:
        return {
            own_line(site)
            for site in row["sites"]
            if site["syscall"] == syscall
            and (not path or any(path in each for each in site["paths"]))
            and "run" in [frame["function"] for frame in site["stack"]]
        }

    assert lines_of("write") == {"app.php:9"}
    assert lines_of("openat", "other.php") == {"app.php:11"}
    unknown = {"app.php:None"} if "jit" in mode else set()
    assert lines_of("close", "closed") - unknown == {"app.php:12"}
    assert ["waits", "app.php", 3] in scripted(stack_at(row, "plant"))
    assert lines_of("mmap") - {"app.php:10"} == unknown and lines_of("mmap")


@EACH_PHP
@pytest.mark.parametrize("mode", ["plain", pytest.param("tracing-jit", marks=SLOW)])
def test_a_profile_has_the_line_that_waits(tmp_path: Path, php: str, mode: str) -> None:
    (tmp_path / "app.php").write_text(
        "<?php class App { static function nap() {\nusleep(1000);\n} }\n"
        "for ($i = 0; $i < 300; $i++) App::nap();"
    )
    row = traced(tmp_path, *command(php, mode), "app.php", watcher="profile")
    naps = [site for site in row["sites"] if site["syscall"] == "clock_nanosleep"]
    assert scripted(max(naps, key=lambda site: site["samples"])["stack"]) == [
        ["usleep", None, None],
        ["App::nap", "app.php", 2],
        ["{main}", "app.php", 4],
    ]
    assert not lacks_frames(row)


@EACH_PHP
@pytest.mark.parametrize("mode", ["plain", pytest.param("function-jit", marks=SLOW)])
def test_a_joined_server_has_each_requests_own_frames(
    tmp_path: Path, php: str, mode: str
) -> None:
    """Without opcache, both pages are compiled into the very same memory."""
    pages = {"a": 1, "b": 2}
    for name, line in pages.items():
        (tmp_path / f"{name}.php").write_text(
            "<?php"
            + "\n" * (line - 1)
            + f" function {name}() {{ file_exists('/plant-{name}'); }} {name}();"
        )
    serve = [*command(php, mode), f"-dopcache.enable={int(mode != 'plain')}", "-q"]
    with subprocess.Popen(
        [*serve, "-S", "127.0.0.1:0"], cwd=tmp_path, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            assert server.stderr
            (url,) = re.findall(r"http://[\d.:]+", server.stderr.readline())
            row = trace_while_requesting(
                tmp_path, server.pid, [f"{url}/{name}.php" for name in pages]
            )
        finally:
            server.kill()
    assert not lacks_frames(row)
    for name, line in pages.items():
        assert scripted(stack_at(row, f"/plant-{name}"))[1:] == [
            [name, f"{name}.php", line],
            ["{main}", f"{name}.php", line],
        ]


def trace_while_requesting(folder: Path, pid: int, urls: list[str]) -> Json:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    join = [CALLCOST, "trace", "-p", str(pid), "-o", "joined.json"]
    with subprocess.Popen(join, cwd=folder, stdout=subprocess.DEVNULL) as tracer:
        status = Path(f"/proc/{pid}/status")
        while "TracerPid:\t0\n" in status.read_text() and tracer.poll() is None:
            time.sleep(0.01)
        try:
            for url in urls * 20:
                direct.open(url, timeout=60).close()
        finally:
            tracer.send_signal(signal.SIGINT)
    row: Json = json.loads((folder / "joined.json").read_text())["results"][0]
    for site in row["sites"]:
        site["stack"] = whole_stack(row, site)
    return row


AUTHORS = {
    "vendor/acme/db/src/Db.php": "package",
    "libraries/acme/db/Db.php": "package",
    "views/vendor/acme/mail/page.php": "user",
    "src/App.php": "user",
}


def test_composers_folder_is_known_by_its_layout(tmp_path: Path) -> None:
    marks = [f"{name}/composer/autoload_real.php" for name in ("vendor", "libraries")]
    for i, file in enumerate([*AUTHORS, *marks]):
        (tmp_path / file).parent.mkdir(parents=True)
        (tmp_path / file).write_text(
            f"<?php for ($i = 0; $i < 40; $i++) file_exists('plant{i}');"
        )
    code = "".join(f"require '{file}';" for file in AUTHORS)
    row = traced(tmp_path, "/usr/bin/php", "-r", code)
    for i, (file, author) in enumerate(AUTHORS.items()):
        stack = [f for f in stack_at(row, f"plant{i}") if not f["object"]]
        assert [(f["file"], f["author"]) for f in stack] == [
            (None, "standard"),
            (file, author),
            ("Command line code", "user"),
        ]


def test_work_is_charged_to_a_composer_package_by_its_name(tmp_path: Path) -> None:
    """Debian's phar.so stands in every file_get_contents, and is no package."""
    for name in "composer/autoload_real.php", "acme/db/Db.php":
        (tmp_path / "vendor" / name).parent.mkdir(parents=True)
        (tmp_path / "vendor" / name).write_text(
            "<?php for ($i = 0; $i < 40; $i++) file_get_contents(__FILE__);"
        )
    code = "require 'vendor/acme/db/Db.php';"
    done = callcost("trace", "--by", "package", "--", "php", "-r", code, cwd=tmp_path)
    assert re.search(r" [1-9]\d\d +acme/db ", done.stdout + done.stderr)
    assert "through phar" not in done.stdout + done.stderr


def test_a_phar_has_its_own_files_and_its_packages(tmp_path: Path) -> None:
    pack = """$phar = new Phar('app.phar');
$phar['index.php'] = '<?php require __DIR__ . "/vendor/acme/db/Db.php";';
$phar['vendor/acme/db/Db.php'] = '<?php for ($i = 0; $i < 40; $i++) file_exists("/plant");';"""
    subprocess.run(["php", "-dphar.readonly=0", "-r", pack], cwd=tmp_path, check=True)
    stack = stack_at(traced(tmp_path, "/usr/bin/php", "app.phar"), "/plant")
    assert [
        (f["file"], f["author"]) for f in stack if f["file"] and not f["object"]
    ] == [
        ("app.phar/vendor/acme/db/Db.php", "package"),
        ("app.phar/index.php", "user"),
        ("app.phar", "user"),
    ]
