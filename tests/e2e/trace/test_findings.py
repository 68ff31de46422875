"""Each remedy keeps the output and spares what was promised, and real faults lead."""

import json
import pathlib
import subprocess

import pytest
from harness import callcost, compile_c
from tracing import PYTHON, program, traced, traced_rows

SOURCE = pathlib.Path(__file__).parents[2] / "fixtures" / "habits.c"
# A job of habits.c: its rounds, the finding's code, and words of the message.
HABITS = {
    "repeated": (200, "repeated", "asks for /etc/passwd 200 times"),
    "constant": (200, "repeated", "calls getuid 200 times"),
    "search": (40, "search", "misses 200 times, as with /usr/"),
    "tiny-io": (200, "tiny-io", "writes log in 200 pieces"),
    "clock": (200, "clock", "200 times to read the clock"),
    "sync": (40, "sync", "syncs journal 40 times, after 200 bytes"),
    "reconnect": (100, "reconnect", "connects to 127.0.0.1:{port} 100 times"),
    "nagle": (12, "nagle", "small writes on a socket to 127.0.0.1:{port}"),
    "spin": (300, "spin", "a pipe that has hung up: epoll_wait returns it at once"),
    "reread": (15, "reread", "all of certificates.pem 15 times, in 825 reads"),
    "memory": (60, "memory", "59 times that was handed back before"),
    "lock": (6, "lock", "for the lock accounts_lock"),
    "polling": (40, "polling", "polls ready 40 times, with sleeps"),
    "starts": (12, "starts", "starts false 12 times with the same arguments"),
}


@pytest.fixture(scope="module")
def habits(tmp_path_factory):
    """The program, and the port of its server."""
    folder = tmp_path_factory.mktemp("habits")
    app = compile_c(SOURCE.read_text(), folder / "habits", "-g", "-pthread", "-w")
    with subprocess.Popen([app, "serve"], stdout=subprocess.PIPE) as server:
        yield app, int(server.stdout.readline())
        server.kill()


def named(row, code):
    return [waste for waste in row["waste"] if waste["code"] == code]


@pytest.mark.parametrize("job", HABITS)
def test_a_remedy_keeps_its_promise(habits, tmp_path, job):
    (app, port), (rounds, code, words) = habits, HABITS[job]
    ((faulty,), before), ((mended,), after) = (
        traced_rows(tmp_path, app, job, way, rounds, 0 if job == "spin" else port)
        for way in ("faulty", "mended")
    )
    assert before.returncode == after.returncode == 0 and before.stdout == after.stdout
    (waste,) = named(faulty, code)
    assert words.format(port=port) in waste["message"]
    assert waste["remedy"] and waste["saved_ns"] > 0
    times = [each["saved_ns"] for each in faulty["waste"]]
    assert times == sorted(times, reverse=True)

    spared = faulty["syscalls"]["per_call"] - mended["syscalls"]["per_call"]
    if job in ("lock", "nagle", "spin"):  # scheduling can hide some rounds
        assert waste["avoidable"] <= spared + 4
        if job == "nagle":
            assert waste["avoidable"] == 3 * int(waste["message"].split()[2])
        elif job == "spin":
            assert waste["avoidable"] > spared / 2
        else:  # each wait is spared
            assert waste["avoidable"] == int(waste["message"].split()[-2])
    else:  # the remedy may take a few
        assert waste["avoidable"] == pytest.approx(spared, abs=4, rel=0.05)
    assert job == "lock" or named(mended, code) == []


FAULTS = """import socket, sqlite3, ssl, threading
def insert():
    db = sqlite3.connect("shop.db", isolation_level=None)
    db.execute("create table t (n)")
    for n in range(30): db.execute("insert into t values (?)", (n,))
def reply(listener):
    peer, _ = listener.accept()
    while peer.recv(1):
        for piece in b"1", b"2", b"3", b"4": peer.send(piece)
def trust():
    for _ in range(15): ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations("ca.pem")
insert(); trust()
listener = socket.create_server(("127.0.0.1", 0))
threading.Thread(target=reply, args=(listener,)).start()
with socket.create_connection(listener.getsockname()) as client:
    for _ in range(12): client.send(b"?"), client.recv(4, socket.MSG_WAITALL)
"""


def test_the_faults_of_a_program_with_libraries(tmp_path):
    bundle = pathlib.Path("/etc/ssl/certs/ca-certificates.crt").read_text()
    end = "-----END CERTIFICATE-----\n"
    (tmp_path / "ca.pem").write_text(end.join(bundle.split(end)[:5]) + end)
    (tmp_path / "app.py").write_text(FAULTS)
    row = traced(tmp_path, PYTHON, "-BS", "app.py")
    advised = {w["code"]: w for w in row["waste"] if w["remedy"]}
    assert set(advised) == {"sync", "reread", "nagle"}
    assert advised["sync"]["message"].startswith("app.py:5, through libsqlite3")
    assert "commit less often" in advised["sync"]["remedy"]
    assert 100 < advised["sync"]["avoidable"] <= 4 * 30
    assert "app.py:11, through libcrypto" in advised["reread"]["message"]
    assert "reads all of ca.pem 15 times" in advised["reread"]["message"]
    assert advised["nagle"]["message"].startswith("app.py:9 sends")
    assert "on a socket on port" in advised["nagle"]["message"]


HANDOVER = """#include <semaphore.h>
pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER; sem_t ping, pong;
void *answer(void *_) { for (int i = 0; i < 200; i++) sem_wait(&ping), sem_post(&pong); }
void *hold(void *_) { for (int i = 0; i < 4; i++) {
    pthread_mutex_lock(&table_lock); usleep(30000); pthread_mutex_unlock(&table_lock); } }
int main() { pthread_t t[3];
    for (int i = 0; i < 3; i++) pthread_create(&t[i], 0, i ? hold : answer, 0);
    for (int i = 0; i < 200; i++) usleep(i % 50 ? 0 : 9000), sem_post(&ping), sem_wait(&pong);
    for (int i = 0; i < 3; i++) pthread_join(t[i], 0); }"""


def test_a_lock_is_found_and_a_hand_over_is_none(tmp_path):
    (waste,) = traced(tmp_path, program(tmp_path, HANDOVER))["waste"]
    assert waste["message"].startswith("app.c:5 waits")
    assert "the lock table_lock" in waste["message"]


TURNS = """#include <omp.h>
int main() {
#pragma omp parallel num_threads(2)
    for (int i = -1; i < ROUNDS; i++) { usleep(i % 2 == omp_get_thread_num() ? 30000 : 0);
#pragma omp barrier
    } }"""


@pytest.mark.parametrize("rounds", [2, 8])
def test_a_barrier_is_no_lock(tmp_path, rounds):
    app = program(tmp_path, TURNS, "-fopenmp", f"-DROUNDS={rounds}")
    row = traced(tmp_path, app, options=("--env", "OMP_WAIT_POLICY=passive"))
    assert named(row, "lock") == []


TIMED = """import threading, time
lock = threading.Lock()
def hold():
    sum(n for n in range(500_000))
    for _ in range(4):
        lock.acquire(timeout=50)
        time.sleep(0.03); lock.release(); time.sleep(0.002)
for _ in range(3): threading.Thread(target=hold).start()
"""


def test_a_lock_with_a_timeout_is_found_and_the_interpreters_is_none(tmp_path):
    (tmp_path / "app.py").write_text(TIMED)
    found = named(traced(tmp_path, PYTHON, "-BS", "app.py"), "lock")
    lines = {waste["message"].split()[0] for waste in found}
    assert "app.py:6" in lines and "app.py:4" not in lines


NODE = """const fs = require("fs");
for (let i = 0; i < 40; i++) fs.writeFileSync(`f${i}`, "");
for (let round = 0; round < 100; round++) for (let i = 0; i < 40; i++) fs.statSync(`f${i}`);
(async () => { for (let i = 0; i < 60; i++) {
    const log = await fs.promises.open("log", "a");
    await log.write("x"); await log.sync(); await log.close(); } })();
"""


@pytest.mark.slow
def test_node_has_whole_counts_and_no_advice_to_buffer_what_it_syncs(tmp_path):
    (tmp_path / "app.js").write_text(NODE)
    row = traced(tmp_path, "node", "app.js")
    (waste,) = [
        w for w in named(row, "repeated") if w["message"].startswith("app.js:3 ")
    ]
    assert " 100 times (and likewise 39 other paths)" in waste["message"]
    assert named(row, "tiny-io") == []
    assert ["syncs log 60 times" in w["message"] for w in named(row, "sync")] == [True]


@pytest.mark.slow
def test_a_makefile_that_starts_uname_for_each_use(tmp_path):
    (tmp_path / "Makefile").write_text("V = $(shell uname)\nall:\n\t@: " + "$(V) " * 20)
    (waste,) = named(traced(tmp_path, "make"), "starts")
    assert "starts uname 20 times with the same arguments" in waste["message"]


@pytest.mark.slow
def test_djangos_start_is_told_by_package(tmp_path):
    subprocess.run(
        [PYTHON, "-m", "django", "startproject", "shop", tmp_path], check=True
    )
    saved = tmp_path / "run.json"
    callcost("trace", "-o", saved, "--", PYTHON, "manage.py", "check", cwd=tmp_path)
    table = callcost("report", saved, "--by", "package", "--sort", "count").stdout
    rows = [line.split() for line in table.splitlines()]
    assert {"django", "asgiref", "sqlparse"} <= {word for row in rows for word in row}
    for waste in json.loads(saved.read_text())["results"][0]["waste"]:
        assert (
            not waste["message"].startswith("manage.py")
            or ", through " in waste["message"]
        )


def test_the_table_shows_what_matters_and_says_when_nothing_does(habits, tmp_path):
    saved = tmp_path / "run.json"
    callcost("trace", "-o", saved, "--", habits[0], "constant", "faulty", 200)
    report = json.loads(saved.read_text())
    (waste,) = report["results"][0]["waste"]
    for saved_ns, is_shown in (1e12, True), (1, False):
        waste["saved_ns"] = saved_ns
        saved.write_text(json.dumps(report))
        for form in "table", "markdown", "html":
            text = callcost("report", saved, "--format", form).stdout
            assert ("getuid 200 times" in text) == (is_shown or form == "html")
            assert ("No finding would save" in text) != is_shown


LOGGER = """import logging.handlers
log = logging.Logger("x"); log.addHandler(logging.handlers.RotatingFileHandler("log", maxBytes=1e9))
open("config", "w").write("x" * 99)"""


@pytest.mark.slow
def test_a_call_has_findings_and_its_own_frames_under_explain(tmp_path):
    saved = tmp_path / "calls.json"
    done = callcost(
        *(
            "eval",
            "python",
            "log.error('x')",
            "open('config').read()",
            "--setup",
            LOGGER,
        ),
        *("--explain", "--no-time", "-o", saved, "--format", "table"),
        cwd=tmp_path,
    )
    rows = {row["call"]: row for row in json.loads(saved.read_text())["results"]}
    assert " in shouldRollover" in done.stdout
    assert not [
        w for w in named(rows["log.error('x')"], "repeated") if "log" in w["message"]
    ]
    reading = rows["open('config').read()"]
    (waste,) = reading["waste"]
    assert waste["code"] == "reread" and "reads all of" in done.stdout
    assert reading["sites"][waste["site"]]["syscall"] == "openat"
    assert 0.5 < waste["avoidable"] / reading["syscalls"]["per_call"] < 1
