"""One small job in each language: threads go through a folder's items, and a child is waited for.

A change is planted in place of MARK. Beside them there are a threaded server and a build.
"""

import subprocess

ITEMS = 24
MARK = "PLANTED"

SOURCES = {
    "job.c": """#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>
static void *idle(void *unused) { return unused; }
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long next, sum;
static long visit(long item) {
    char path[32], *room = malloc(300000 * (item + 1));
    struct stat about = {0};
    snprintf(path, sizeof path, "items/%ld", item);
    PLANTED
    FILE *file = fopen(path, "r");
    long size = fread(room, 1, 4096, file);
    fclose(file), free(room);
    return size;
}
static void *work(void *unused) {
    for (long size = 0;;) {
        pthread_mutex_lock(&lock);
        long item = next++;
        sum += size;
        pthread_mutex_unlock(&lock);
        if (item >= 24) return unused;
        size = visit(item);
    }
}
int main(void) {
    pthread_t threads[4];
    for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
    FILE *child = popen("cat items/0 items/1 items/2", "r");
    while (fgetc(child) != EOF) sum++;
    printf("%ld\\n", sum);
    return pclose(child);
}
""",
    "job.py": """import os, socket, subprocess, threading, time
from concurrent.futures import ThreadPoolExecutor
def visit(item):
    path = f"items/{item}"
    PLANTED
    with open(path) as file:
        return len([file.read()] * 200000)
with ThreadPoolExecutor(4) as pool:
    total = sum(pool.map(visit, range(24)))
print(total, len(subprocess.check_output(["cat", "items/0", "items/1", "items/2"])))
""",
    "job.rb": """require "socket"
def visit(item)
  path = "items/#{item}"
  PLANTED
  Array.new(20000) { |i| i.to_s }.size + File.read(path).size
end
threads = (0...4).map { |t| Thread.new { (t...24).step(4).sum { |item| visit(item) } } }
p threads.sum(&:value), `cat items/0 items/1 items/2`.size
""",
    "job.php": """<?php
function visit($item) {
    $path = "items/$item";
    PLANTED
    return count(array_map("strval", range(1, 20000))) + strlen(file_get_contents($path));
}
echo array_sum(array_map("visit", range(0, 23))), strlen(shell_exec("cat items/0 items/1"));
""",
    "job.js": """const fs = require("fs"), { execFile } = require("child_process");
async function visit(item) {
  const path = `items/${item}`;
  PLANTED
  const text = await fs.promises.readFile(path, "utf8");
  return Array.from({ length: 20000 }, (_, i) => text + i).length;
}
Promise.all(Array.from({ length: 24 }, (_, item) => visit(item))).then((sizes) =>
  execFile("cat", ["items/0", "items/1", "items/2"], (_, text) =>
    console.log(sizes.length, text.length)));
""",
    "job.go": """package main
import ("fmt"; "os"; "os/exec"; "strings"; "syscall")
var _ = syscall.Gettid
func visit(item int, sizes chan int) {
    path := fmt.Sprint("items/", item)
    PLANTED
    text, _ := os.ReadFile(path)
    sizes <- len(strings.Repeat(string(text), 100000))
}
func main() {
    sum, sizes := 0, make(chan int)
    for item := 0; item < 24; item++ { go visit(item, sizes) }
    for item := 0; item < 24; item++ { sum += <-sizes }
    text, _ := exec.Command("cat", "items/0", "items/1", "items/2").Output()
    fmt.Println(sum, len(text))
}
""",
    "Job.java": """import java.nio.file.*;
import java.util.stream.IntStream;
public class Job {
    static int visit(int item) {
        try {
            Path path = Path.of("items/" + item);
            PLANTED
            return Files.readString(path).repeat(100000).length();
        } catch (Exception error) { throw new RuntimeException(error); }
    }
    public static void main(String[] arguments) throws Exception {
        int sum = IntStream.range(0, 24).parallel().map(Job::visit).sum();
        Process child = new ProcessBuilder("cat", "items/0", "items/1", "items/2").start();
        System.out.println(sum + child.getInputStream().readAllBytes().length + child.waitFor());
    }
}
""",
    "server.py": """import http.client, http.server, mimetypes, threading
from concurrent.futures import ThreadPoolExecutor
def fetch(item):
    client = http.client.HTTPConnection(*server.server_address)
    client.request("GET", f"/items/{item}")
    return len(client.getresponse().read())
mimetypes.init()  # or threads race to read its files, which no single run can tell
class Server(http.server.ThreadingHTTPServer):
    daemon_threads = False
with Server(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler) as server:
    threading.Thread(target=server.serve_forever, args=[0.02]).start()
    with ThreadPoolExecutor(4) as pool:
        print(sum(pool.map(fetch, range(24))))
    server.shutdown()
""",
    "Makefile": """all: a.o b.o c.o
\tar rc all.a $^ && rm all.a $^
%.o:
\techo 'int $*(void) { return 0; }' | cc -c -xc - -o $@
""",
}
# The source, what builds it, and what runs it.
JOBS = {
    "c": ("job.c", "cc -g -O1 -pthread job.c -o job-c", "./job-c"),
    "python": ("job.py", "", "/usr/bin/python3 job.py"),
    "ruby": ("job.rb", "", "/usr/bin/ruby job.rb"),
    "php": ("job.php", "", "php job.php"),
    "node": ("job.js", "", "node job.js"),
    "go": ("job.go", "go build -o job-go job.go", "./job-go"),
    "java": ("Job.java", "javac -g Job.java", "java Job"),
    "server": ("server.py", "", "/usr/bin/python3 server.py"),
    "build": ("Makefile", "", "make -s -j3"),
}


def prepare(folder, language, planted="", moved=0):
    """Builds the job, with `moved` empty lines near its top, and returns its command."""
    (folder / "items").mkdir(exist_ok=True)
    for item in range(ITEMS):
        (folder / "items" / str(item)).write_text(f"item {item}\n")
    name, build, command = JOBS[language]
    if not (folder / "link").is_symlink():
        (folder / "link").symlink_to("items")
    source = SOURCES[name].replace(MARK, planted)
    # Not at the very top, since PHP would print them.
    (folder / name).write_text(source.replace("\n", "\n" * (1 + moved), 1))
    if build:
        subprocess.run(build.split(), cwd=folder, check=True)
    return command.split()


def planted_line(language, moved=0):
    lines = SOURCES[JOBS[language][0]].splitlines()
    return moved + 1 + next(n for n, line in enumerate(lines) if MARK in line)
