"""A wait for work is idle, and doesn't bury the wait that holds something up."""

import os
import re
import shutil
import socket
import subprocess
import sys

import pytest
from harness import CALLCOST, FIXTURES, callcost
from tracing import PYTHON, own_line, program, traced, traced_rows, whole_stack

WATCHERS = ["trace", "profile"]
# A file of fixtures/waits, and how it is built and run.
PROGRAMS = {
    "c++": ("waits.cc", "c++ -g -pthread waits.cc -o app", "./app"),
    "rust": ("waits.rs", "rustc -g waits.rs -o app", "./app"),
    "go": ("waits.go", "go build -o app waits.go", "./app"),
    "java": ("Waits.java", "javac Waits.java", "java Waits"),
    "python": ("waits.py", "true", f"{PYTHON} waits.py"),
    "ruby": ("waits.rb", "true", "ruby waits.rb"),
    "php": ("waits.php", "true", "php waits.php"),
    "node": ("waits.js", "true", "node waits.js"),
}
NEWEST = {
    "NEWEST_PYTHON": "python",
    "NEWEST_RUBY": "ruby",
    "NEWEST_PHP": "php",
    "NEWEST_NODE": "node",
    "NEWEST_JAVA": "java",
}


def busy_ns(site):
    return 0 if site["idle"] else site["blocked_ns"]


def check_marks(folder, language, watcher, runtime=None):
    name, build, run = PROGRAMS[language]
    shutil.copy(next((FIXTURES / "waits").rglob(name)), folder)
    subprocess.run(build.split(), cwd=folder, check=True)
    first, *arguments = run.split()
    row = traced(folder, runtime or first, *arguments, watcher=watcher)
    assert row["status"] == "ok"
    lines = enumerate((folder / name).read_text().splitlines(), 1)
    marks = {
        f"{name}:{number}": line[-4:]
        for number, line in lines
        if re.search(r"(#|//) (idle|busy)$", line)
    }
    by_sleep = sorted(row["sites"], key=lambda site: site["blocked_ns"])
    longest = {own_line(site): site for site in by_sleep}
    found = {line: "idle" if longest[line]["idle"] else "busy" for line in marks}
    assert marks and found == marks
    # No thread of the runtime's, or of a pool, seems held up all along.
    others = (s for s in by_sleep if not own_line(s) and s["program"] != "sleep")
    worst = max(others, key=busy_ns, default=None)
    assert not worst or busy_ns(worst) < row["command"]["wall_ns"] / 2, worst
    return row


def waits_for_a_jvms_thread(row, site):
    names = " < ".join(str(frame["function"]) for frame in whole_stack(row, site))
    pattern = r"Monitor::wait[^.]* < (JNI_CreateJavaVM|thread_native_entry)"
    return site["blocked_ns"] > 0 and re.search(pattern, names)


@pytest.mark.parametrize("watcher", WATCHERS)
@pytest.mark.parametrize("language", PROGRAMS)
def test_each_wait_is_what_its_line_says(tmp_path, language, watcher):
    row = check_marks(tmp_path, language, watcher)
    if (language, watcher) == ("java", "trace"):
        starts = [s for s in row["sites"] if waits_for_a_jvms_thread(row, s)]
        assert starts and all(site["idle"] for site in starts)


@pytest.mark.slow
@pytest.mark.parametrize("tool", NEWEST)
def test_so_it_is_in_the_newest_runtimes(tmp_path, tool):
    check_marks(tmp_path, NEWEST[tool], "trace", os.environ[f"CALLCOST_TEST_{tool}"])


def first_row(done):
    lines = done.stderr.splitlines()
    return lines[next(i for i, line in enumerate(lines) if "  where" in line) + 1]


@pytest.mark.parametrize("watcher", WATCHERS)
def test_a_shell_that_waits_for_its_child_is_idle(tmp_path, watcher):
    (row,), done = traced_rows(tmp_path, "sh", "-c", "sleep 0.5; :", watcher=watcher)
    waits = sorted(row["sites"], key=lambda site: site["blocked_ns"])[-2:]
    assert {(site["syscall"], site["idle"]) for site in waits} == {
        ("wait4", True),
        ("clock_nanosleep", False),
    }
    assert "clock_nanosleep" in first_row(done)


def test_a_copy_without_the_rules_refuses_to_guess(tmp_path):
    copy = shutil.copy(CALLCOST, tmp_path)
    done = callcost(
        "profile", "--", "touch", "ran", program=copy, cwd=tmp_path, status=3
    )
    assert "together with lib/callcost" in done.stderr
    assert not (tmp_path / "ran").exists()


LOCK_AND_HANDOVER = """
pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_mutex_t turn_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t turned = PTHREAD_COND_INITIALIZER;
long turn;
void *hand_over(void *me) {
    pthread_mutex_lock(&turn_lock);
    for (int i = 0; i < 300; i++) {
        while (turn != (long)me) pthread_cond_wait(&turned, &turn_lock);
        turn = !turn;
        pthread_cond_signal(&turned);
    }
    pthread_mutex_unlock(&turn_lock);
}
void *update(void *unused) { pthread_mutex_lock(&ledger_lock); pthread_mutex_unlock(&ledger_lock); }
int main() {
    pthread_t threads[4];
    pthread_mutex_lock(&ledger_lock);
    for (long i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, i < 2 ? hand_over : update, (void *)i);
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
    usleep(300000);
    pthread_mutex_unlock(&ledger_lock);
    for (int i = 2; i < 4; i++) pthread_join(threads[i], NULL);
}"""


@pytest.mark.parametrize("watcher", WATCHERS)
def test_a_lock_leads_a_frequent_handover(tmp_path, watcher):
    app = program(tmp_path, LOCK_AND_HANDOVER)
    _, done = traced_rows(tmp_path, app, watcher=watcher)
    assert re.search(r"futex +app.c:15 in update.* ledger_lock", first_row(done))


FLASK = """import os, time, flask
app = flask.Flask(__name__)
@app.get("/")
def index():
    found = [os.path.exists(f"conf/{i}.yml") for i in range(40)]
    with open("audit.log", "a") as log:
        os.fsync(log.fileno())
    time.sleep(0.1)
    return str(found)
"""
# The requests come from outside, so that their waits are not in the report.
CLIENT = """import os, sys, urllib.request
for _ in range(12):
    urllib.request.urlopen(f"http://127.0.0.1:{sys.argv[1]}/", timeout=60).read()
os.kill(int(open("pid").read()), 15)
"""


@pytest.mark.parametrize("watcher", WATCHERS)
@pytest.mark.parametrize("threads", [1, 4])
def test_a_requests_sleep_leads_under_gunicorn(tmp_path, watcher, threads):
    (tmp_path / "app.py").write_text(FLASK)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        client = subprocess.Popen(
            [sys.executable, "-c", CLIENT, str(port)],
            cwd=tmp_path,
            env={"no_proxy": "*"},
        )
        server = f"{PYTHON} -m gunicorn -p pid -w 2 --threads {threads} app:app"
        (row,), done = traced_rows(
            tmp_path,
            *server.split(),
            f"--bind=fd://{listener.fileno()}",
            "--graceful-timeout=0",  # or it naps until its workers have ended
            watcher=watcher,
            pass_fds=[listener.fileno()],
        )
    assert client.wait() == 0
    assert re.search(r"clock_nanosleep +app.py:8 in index", first_row(done))
    if watcher == "trace":
        paths = {(site["syscall"], *site["paths"]) for site in row["sites"]}
        assert ("fsync", "audit.log") in paths
        assert ("accept4", f"socket listening on port {port}") in paths
        assert ("recvfrom", f"socket on port {port}") in paths


SOCKETS = """import socket, sys
for family, address in ((socket.AF_INET, ("127.0.0.1", 0)), (socket.AF_UNIX, "app.sock")):
    server = socket.create_server(address, family=family)
    for _ in range(3):
        client = socket.socket(family)
        client.connect(server.getsockname())
        client.send(b"private")
        server.accept()[0].recv(7)
    print(server.getsockname()[1])
one, other = socket.socketpair(); one.send(b"private")
"""


def test_a_socket_is_shown_as_its_peer_or_its_port(tmp_path):
    (tmp_path / "app.py").write_text(SOCKETS)
    (row,), done = traced_rows(tmp_path, PYTHON, "app.py")
    port = done.stdout.split()[0]
    paths = {(s["syscall"], own_line(s)): sorted(s["paths"]) for s in row["sites"]}
    peers = [f"socket to 127.0.0.1:{port}", "socket to app.sock"]
    assert paths["connect", "app.py:6"] == paths["sendto", "app.py:7"] == peers
    own = ["socket on app.sock", f"socket on port {port}"]
    assert paths["recvfrom", "app.py:8"] == own
    assert paths["sendto", "app.py:10"] == ["socket"]
    assert "private" not in str(row)
