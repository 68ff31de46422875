"""Ten changes to each job of jobs.py, as a line that runs for each of its items."""

import contextlib
import os
import socketserver
import tempfile
import threading
from unittest import mock

KINDS = "sleep thread program fsync connect stat open list mkdir readlink".split()

LINES = {
    "c": [
        "usleep(100);",
        "pthread_t t; pthread_create(&t, 0, idle, 0), pthread_join(t, 0);",
        "if (!fork()) _exit(0);",
        "int fd = open(path, O_RDONLY); fsync(fd), close(fd);",
        'struct sockaddr_un to = {AF_UNIX}; strcpy(to.sun_path, getenv("PEER"));'
        " int fd = socket(AF_UNIX, SOCK_STREAM, 0);"
        " connect(fd, (void *)&to, sizeof to), close(fd);",
        "stat(path, &about);",
        "close(open(path, O_RDONLY));",
        'DIR *items = opendir("items"); readdir(items), closedir(items);',
        'mkdir("items", 0700);',
        'if (readlink("link", room, 99) < 0) abort();',
    ],
    "python": [
        "time.sleep(0.0001)",
        "t = threading.Thread(); t.start(); t.join()",
        'subprocess.run("/bin/true")',
        "fd = os.open(path, os.O_RDONLY); os.fsync(fd); os.close(fd)",
        's = socket.socket(socket.AF_UNIX); s.connect(os.environ["PEER"]); s.close()',
        "os.stat(path)",
        "open(path).close()",
        'os.listdir("items")',
        'os.makedirs("items", exist_ok=True)',
        'os.readlink("link")',
    ],
    "ruby": [
        "sleep 0.001",
        "Thread.new { sleep }",
        'system("/bin/true")',
        "File.open(path) { |file| file.fsync }",
        'UNIXSocket.new(ENV["PEER"]).close',
        "File.stat(path)",
        "File.open(path).close",
        'Dir.children("items")',
        'Dir.mkdir("items") rescue nil',
        'File.readlink("link")',
    ],
    # PHP has no threads.
    "php": [
        "usleep(100);",
        "posix_getuid();",
        'exec("/bin/true");',
        '$file = fopen($path, "r+"); fsync($file); fclose($file);',
        'fclose(stream_socket_client("unix://" . getenv("PEER")));',
        "stat($path);",
        'fclose(fopen($path, "r"));',
        'scandir("items");',
        '@mkdir("items");',
        'readlink("link");',
    ],
    "node": [
        "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);",
        'if (item < 2) new (require("worker_threads").Worker)("", { eval: true });',
        'require("child_process").execFileSync("/bin/true");',
        "const fd = fs.openSync(path); fs.fsyncSync(fd); fs.closeSync(fd);",
        'require("net").connect(process.env.PEER).destroy();',
        "fs.statSync(path);",
        "fs.closeSync(fs.openSync(path));",
        'fs.readdirSync("items");',
        'fs.mkdirSync("items", { recursive: true });',
        'fs.readlinkSync("link");',
    ],
    # No line of Go starts a thread, and time.Sleep only parks a goroutine.
    "go": [
        "syscall.Nanosleep(&syscall.Timespec{Nsec: 100000}, nil)",
        "syscall.Gettid()",
        'exec.Command("/bin/true").Run()',
        "file, _ := os.Open(path); file.Sync(); file.Close()",
        "fd, _ := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0);"
        ' syscall.Connect(fd, &syscall.SockaddrUnix{Name: os.Getenv("PEER")});'
        " syscall.Close(fd)",
        "os.Stat(path)",
        "file, _ := os.Open(path); file.Close()",
        'os.ReadDir("items")',
        'os.Mkdir("items", 0700)',
        'os.Readlink("link")',
    ],
    "java": [
        "Thread.sleep(1);",
        "Thread t = new Thread(); t.start(); t.join();",
        'new ProcessBuilder("/bin/true").start().waitFor();',
        "try (var file = java.nio.channels.FileChannel.open(path)) { file.force(true); }",
        "java.nio.channels.SocketChannel.open("
        'java.net.UnixDomainSocketAddress.of(System.getenv("PEER"))).close();',
        "Files.size(path);",
        "Files.newInputStream(path).close();",
        'new java.io.File("items").list();',
        'try { Files.createDirectory(Path.of("items")); } catch (Exception e) {}',
        'Files.readSymbolicLink(Path.of("link"));',
    ],
}


def line(language, kind):
    return LINES[language][KINDS.index(kind)]


@contextlib.contextmanager
def peer():
    """A server for the jobs to connect to, whose path is in PEER."""
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/peer"
        with socketserver.UnixStreamServer(
            path, socketserver.BaseRequestHandler
        ) as server, mock.patch.dict(os.environ, PEER=path):
            server.socket.listen(64)
            threading.Thread(target=server.serve_forever, args=[0.05]).start()
            try:
                yield
            finally:
                server.shutdown()
