"""Calls with other threads or an event loop, as services make them. Each has its setup,
its call, and what a plain program does at its end to see the work that is left done."""

C_ECHO = """#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <unistd.h>
pthread_t thread; int there[2], back[2]; char byte;
void *echo(void *unused) {
    char got;
    while (read(there[0], &got, 1) > 0 && write(back[1], &got, 1) > 0) {}
    return unused;
}
long round_trip(void) { return write(there[1], &byte, 1) + read(back[0], &byte, 1); }
"""

SERVICE_CALLS = {
    "c": {
        "a thread": (
            """#include <pthread.h>
            pthread_t thread;
            void *nothing(void *unused) { return unused; }
            int start_and_join(void) {
                pthread_create(&thread, NULL, nothing, NULL);
                return pthread_join(thread, NULL);
            }
            void callcost_setup(void) {}""",
            "start_and_join()",
        ),
        "a hand-over": (
            C_ECHO
            + """void callcost_setup(void) {
                if (pipe(there) + pipe(back) == 0) pthread_create(&thread, NULL, echo, NULL);
            }""",
            "round_trip()",
        ),
        "a socket": (
            C_ECHO
            + """void callcost_setup(void) {
                struct sockaddr_in place = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
                socklen_t size = sizeof place;
                int server = socket(AF_INET, SOCK_STREAM, 0);
                bind(server, (struct sockaddr *)&place, size);
                listen(server, 1);
                getsockname(server, (struct sockaddr *)&place, &size);
                there[1] = back[0] = socket(AF_INET, SOCK_STREAM, 0);
                connect(there[1], (struct sockaddr *)&place, size);
                there[0] = back[1] = accept(server, NULL, NULL);
                pthread_create(&thread, NULL, echo, NULL);
            }""",
            "round_trip()",
        ),
    },
    "rust": {
        "a thread": ("use std::hint::black_box;", "std::thread::spawn(|| {}).join()"),
    },
    "python": {
        "a thread": (
            """import threading
def start_and_join():
    thread = threading.Thread()
    thread.start()
    thread.join()""",
            "start_and_join()",
        ),
        "a logger": (
            """import logging.handlers, queue
records = queue.SimpleQueue()
log = logging.getLogger("app")
log.addHandler(logging.handlers.QueueHandler(records))
listener = logging.handlers.QueueListener(records, logging.FileHandler("/dev/null"))
listener.start()""",
            'log.warning("request %d is done", 12345)',
            "listener.stop()",
        ),
    },
    "node": {
        "a socket": (
            """const net = require("net"), { once } = require("events");
            const server = net.createServer((peer) => peer.pipe(peer)).listen(0, "127.0.0.1");
            await once(server, "listening");
            const client = net.connect(server.address().port, "127.0.0.1");
            let answered;
            client.on("data", () => answered());""",
            'await new Promise((resolve) => { answered = resolve; client.write("x"); })',
        ),
        "a logger": (
            """const fs = require("fs"), util = require("util");
            const file = fs.openSync("/dev/null", "w");
            const write = (record) => fs.writeSync(file, `${JSON.stringify(record)}\\n`);
            const log = (...parts) => void setImmediate(
                () => write({ time: new Date(), text: util.format(...parts) }));""",
            'log("request %d is done", 12345)',
            "await new Promise(setImmediate)",
        ),
    },
    "java": {
        "a thread": (
            """boolean startAndJoin() throws Exception {
                Thread thread = new Thread();
                thread.start();
                thread.join();
                return true;
            }""",
            "startAndJoin()",
        ),
        "a logger": (
            """java.util.concurrent.ExecutorService writer =
                java.util.concurrent.Executors.newSingleThreadExecutor();
            boolean log(int request) {
                writer.execute(() -> line = String.format(
                    "%s request %d is done", Instant.now(), request));
                return true;
            }
            volatile String line;""",
            "log(12345)",
            "writer.submit(() -> {}).get();",
        ),
    },
}
