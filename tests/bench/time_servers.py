"""Servers under load, each with a slow cause beside a frequent cheap one: joined and left."""

import contextlib
import os
import re
import socket
import subprocess
import threading
import time

from figures import chosen_runtimes, runs_wanted, show
from programs import BUILD

JOINS = runs_wanted(50)
GET = b"GET / HTTP/1.0\r\n\r\n"

FLASK = """import os, time, flask
app = flask.Flask(__name__)
@app.get("/")
def index():
    for i in range(40): os.path.exists(f"conf/{i}")
    time.sleep(0.005)
    return "OK"
"""
EXPRESS = """const fs = require("fs"), app = require("express")();
app.get("/", (request, response) => {
  for (let i = 0; i < 40; i++) fs.existsSync(`conf/${i}`);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
  response.send("OK");
}).listen(process.argv[2], "127.0.0.1");
"""
GO = """package main
import ("fmt"; "net/http"; "os"; "syscall")
func index(response http.ResponseWriter, _ *http.Request) {
    for i := 0; i < 40; i++ { os.Stat(fmt.Sprint("conf/", i)) }
    syscall.Nanosleep(&syscall.Timespec{Nsec: 5e6}, nil)
    fmt.Fprint(response, "OK")
}
func main() { http.ListenAndServe("127.0.0.1:"+os.Args[1], http.HandlerFunc(index)) }
"""
JAVA = """public class Server { public static void main(String[] arguments) throws Exception {
    var address = new java.net.InetSocketAddress("127.0.0.1", Integer.parseInt(arguments[0]));
    var server = com.sun.net.httpserver.HttpServer.create(address, 0);
    server.createContext("/", exchange -> {
        for (int i = 0; i < 40; i++) new java.io.File("conf/" + i).exists();
        try { Thread.sleep(5); } catch (InterruptedException e) { return; }
        exchange.sendResponseHeaders(200, -1); exchange.close();
    });
    server.setExecutor(java.util.concurrent.Executors.newFixedThreadPool(8)); server.start();
} }
"""
GUNICORN = "/usr/bin/python3 -m gunicorn -w 2 -b 127.0.0.1:PORT server:app"
# Debian's redis-tools has the server under another name, and unlike redis-server starts no service.
REDIS = "./redis-server --bind 127.0.0.1 --port PORT --enable-debug-command local"
FILES = {"server.py": FLASK, "server.js": EXPRESS, "server.go": GO, "Server.java": JAVA}
BUILDS = "go build -o server server.go", "javac Server.java"
# How it is run, the messages of one request, and what the first row has to say.
SERVERS = {
    "gunicorn": (GUNICORN, [GET], "server.py:6"),
    "express": ("node server.js PORT", [GET], "server.js:4"),
    "go": ("./server PORT", [GET], "server.go:5"),
    "java": ("java Server PORT", [GET], "Server.java:6"),
    "redis": (REDIS, [b"SET a b\r\n"] * 20 + [b"DEBUG SLEEP 0.005\r\n"], "nanosleep"),
}


def is_answered(port, messages):
    try:
        with socket.create_connection(("127.0.0.1", port), timeout=20) as connection:
            for message in messages:
                connection.sendall(message)
                if not re.match(rb"HTTP/1.. 200|\+OK", connection.recv(4096)):
                    return False
            while messages == [GET] and connection.recv(4096):
                pass
            return True
    except OSError:
        return False


@contextlib.contextmanager
def under_load(folder, command, messages):
    """Gives its pid, and a list that grows by the outcome of each request, one at a time."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = subprocess.Popen(
        command.replace("PORT", str(port)).split(),
        cwd=folder,
        env={**os.environ, "NODE_PATH": "/usr/share/nodejs"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    outcomes, is_over = [], threading.Event()

    def ask():
        while not is_over.is_set():
            outcomes.append(is_answered(port, messages))

    client = threading.Thread(target=ask)
    try:
        while not is_answered(port, messages):
            assert server.poll() is None, f"{command} has ended"
            time.sleep(0.05)
        client.start()
        yield server.pid, outcomes
    finally:
        is_over.set()
        if client.is_alive():
            client.join()
        server.terminate()
        server.wait()


def join(watcher, pid, seconds):
    """Returns the table's first row."""
    command = BUILD / "callcost", watcher, "-p", str(pid), "--seconds", str(seconds)
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    first = re.search(r"  where.*\n(.*)", done.stdout + done.stderr)
    return " ".join(first[1].split()) if first else ""


def rate_during(outcomes, action):
    started, before = time.perf_counter(), len(outcomes)
    action()
    return (len(outcomes) - before) / (time.perf_counter() - started)


def try_server(folder, name, command, messages, slow):
    with under_load(folder, command, messages) as (pid, outcomes):
        for i in range(JOINS):
            join("trace" if i % 2 else "profile", pid, 0.05)
        for watcher in ("trace", "profile"):
            row = join(watcher, pid, 1)
            label = f"{name}: {watcher} leads with the slow cause"
            show(label, slow in row, least=1, note=row)
    label = f"{name}: failed requests in {JOINS} joins"
    show(label, outcomes.count(False), 0, note=f"of {len(outcomes)}")


def build_servers(folder):
    for name, text in FILES.items():
        (folder / name).write_text(text)
    (folder / "redis-server").unlink(missing_ok=True)
    (folder / "redis-server").symlink_to("/usr/bin/redis-check-rdb")
    for build in BUILDS:
        subprocess.run(build.split(), cwd=folder, check=True)


def servers(folder):
    build_servers(folder)
    for name in chosen_runtimes(SERVERS):
        try_server(folder, name, *SERVERS[name])


def server_slowdowns(folder):
    """One client asks without a pause. A server that never sleeps loses the most."""
    build_servers(folder)
    loads = {name: server[:2] for name, server in SERVERS.items()}
    loads["redis without the sleep"] = REDIS, [b"SET a b\r\n"] * 200
    for name, (command, messages) in loads.items():
        with under_load(folder, command, messages) as (pid, outcomes):
            before = rate_during(outcomes, lambda: time.sleep(0.7))
            watched = rate_during(outcomes, lambda: join("profile", pid, 1.5))
            after = rate_during(outcomes, lambda: time.sleep(0.7))
        show(
            f"{name}: a request under profile / alone",
            (before + after) / 2 / watched,
            1.1,
        )
