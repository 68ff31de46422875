"""A signal that a traced program ignores changes no result."""

import os
import platform
import subprocess

import pytest
from harness import BUILD, FIXTURES, rows
from tracing import counts_of, program, traced_rows

SAMPLER = BUILD / "tests" / "sampler"
FLAGS = {"native": [], "i386": ["-m32", "-idirafter", "/usr/include/x86_64-linux-gnu"]}
KINDS = list(FLAGS) if platform.machine() == "x86_64" else ["native"]

# A child that ends once its parent sleeps, and one that drains the pipe after that.
CHILDREN = """#include <sys/socket.h>
char data[1 << 20];
void await_sleep(int pid) {
    char path[99], state = 0;
    sprintf(path, "/proc/%d/stat", pid);
    for (FILE *file; state != 'S'; fclose(file), usleep(1000))
        fscanf(file = fopen(path, "r"), "%*d %*s %c", &state);
}
void end_a_child(void) { if (!fork()) await_sleep(getppid()), _exit(0); }
int write_beside_a_child(void) {
    int ends[2], gone[2];
    pipe(ends), pipe(gone);
    if (!fork()) {
        close(ends[1]), close(gone[1]);
        read(gone[0], data, 1), usleep(20000);
        while (read(ends[0], data, sizeof data) > 0) continue;
        _exit(0);
    }
    end_a_child();
    close(gone[1]);
    int written = write(ends[1], data, sizeof data);
    close(ends[0]), close(ends[1]), close(gone[0]);
    while (wait(NULL) > 0) continue;
    return written;
}
"""


def output_of(*command):
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module", params=KINDS)
def rain(request, tmp_path_factory):
    built = tmp_path_factory.mktemp("rain") / "rain"
    sources = (FIXTURES / "rain").glob("*.c")
    output_of(
        "cc",
        "-O1",
        "-D_GNU_SOURCE",
        "-pthread",
        *FLAGS[request.param],
        *sources,
        "-o",
        built
    )
    return built


# With an odd seed, a second thread takes signals that have woken the first.
@pytest.mark.parametrize(
    "seed", [1, 2, *(pytest.param(s, marks=pytest.mark.slow) for s in range(3, 9))]
)
def test_blocking_calls_under_a_rain_of_them(rain, tmp_path, seed):
    alone = output_of(rain, seed, 1).stdout
    assert (
        "left: 0" in alone and "epoll_wait: 0" in alone and "epoll_wait: EINTR" in alone
    )
    (row,), done = traced_rows(tmp_path, rain, seed, 1)
    assert done.stdout == alone
    counts = counts_of(row)
    assert counts["writev"] == (2, 0) and counts["epoll_pwait2"] == (1, 0)
    assert counts["epoll_pwait"][1] == 1  # the handler's


def without_time_left(output_of_rain):
    """Its lines, less the one that a tracer can only keep right by a stop at the call's entry."""
    return [line for line in output_of_rain.splitlines() if "the time left" not in line]


@pytest.mark.skipif(
    platform.machine() != "x86_64", reason="only x86 keeps the arguments"
)
def test_the_same_between_a_samplers_interruptions(rain):
    sampled = output_of(SAMPLER, rain, 4, 1)
    assert without_time_left(sampled.stdout) == without_time_left(
        output_of(rain, 4, 1).stdout
    )
    assert int(sampled.stderr) > 0


def test_a_child_ends_during_a_write_and_timed_waits(tmp_path):
    source = """int main() {
        int written = write_beside_a_child(), ends[2];
        sigset_t none = {0};
        end_a_child();
        sigtimedwait(&none, NULL, &(struct timespec){0, 100000000});
        int of_wait = errno;
        socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
        setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 100000}, 16);
        end_a_child();
        recv(ends[0], data, 1, 0);
        printf("%d %s %s", written, strerrorname_np(of_wait), strerrorname_np(errno));
    }"""
    (row,), done = traced_rows(tmp_path, program(tmp_path, CHILDREN + source))
    assert done.stdout == "1048576 EAGAIN EAGAIN"
    assert counts_of(row)["write"] == (2, 0)
    for name in "rt_sigtimedwait", "recvfrom":
        assert counts_of(row)[name] == (1, 1)
        assert row["syscalls"]["errors"][name] == {"EAGAIN": 1}


@pytest.mark.slow
def test_a_call_is_repaired_too(tmp_path):
    source = "void whole(void) { if (write_beside_a_child() != sizeof data) abort(); }"
    library = program(tmp_path, CHILDREN + source, name="calls.so")
    row = rows("ffi", library, "void whole(void)", "--no-time")["eval/ffi/1"]
    assert row["status"] == "ok" and row["syscalls"]["by_name"]["write"] == 1


def test_a_stop_interrupts_a_wait_as_it_does_alone(tmp_path):
    source = """int main() {
        int waiter = fork();
        if (!waiter) return epoll_wait(epoll_create(1), (void *)data, 1, -1) < 0 ? errno : 0;
        int status;
        await_sleep(waiter), kill(waiter, SIGWINCH);
        await_sleep(waiter), kill(waiter, SIGSTOP);
        waitpid(waiter, &status, WUNTRACED), kill(waiter, SIGCONT), wait(&status);
        puts(strerrorname_np(WEXITSTATUS(status)));
    }"""
    app = program(tmp_path, CHILDREN + source)
    assert traced_rows(tmp_path, app)[1].stdout == output_of(app).stdout == "EINTR\n"


def test_a_survivor_is_told_truly_what_it_has_written(tmp_path):
    source = """int main() {
        int writer = fork();
        if (writer) return await_sleep(writer), kill(writer, SIGWINCH), await_sleep(writer), 0;
        close(1), close(2);
        int written = write(open("pipe", O_WRONLY), data, sizeof data);
        dprintf(open("reply", O_WRONLY), "%d", written);
    }"""
    os.mkfifo(tmp_path / "pipe")
    os.mkfifo(tmp_path / "reply")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    traced_rows(tmp_path, program(tmp_path, CHILDREN + source))
    os.set_blocking(reader, True)
    reply = subprocess.Popen(["cat", tmp_path / "reply"], stdout=subprocess.PIPE)
    with open(reader, "rb") as pipe:
        arrived = len(pipe.read())
    assert int(reply.communicate(timeout=60)[0]) == arrived > 0


TWO_TIMEOUTS = """pthread_t waiters[2];
int wait_for(int fd, int ms) { return epoll_wait(fd, &(struct epoll_event){0}, 1, ms); }
void *wait_long(void *unused) { wait_for(epoll_create(1), 600000); }
void *disturb(void *unused) { for (int i = 0;; i = !i) pthread_kill(waiters[i], SIGURG); }
int main() {
    pthread_t other;
    waiters[0] = pthread_self();
    pthread_create(&waiters[1], NULL, wait_long, NULL);
    pthread_create(&other, NULL, disturb, NULL);
    for (int i = 0, fd = epoll_create(1); i < 300; i++) wait_for(fd, 2);
    puts("ended");
}"""


def test_no_stop_is_lost_when_the_alarm_moves_to_a_later_timeout(tmp_path):
    _, done = traced_rows(tmp_path, program(tmp_path, TWO_TIMEOUTS))
    assert done.stdout == "ended\n"
