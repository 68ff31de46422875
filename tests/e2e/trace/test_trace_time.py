"""The time that `callcost trace` gives each site. A sleep can only be too long, so these hold lower
bounds and order; `./dev bench time` has the figures."""

import re

from tracing import own_line, program, traced, traced_rows

MS = 1e6


def sites_at(row, line):
    return [site for site in row["sites"] if own_line(site) == f"app.c:{line}"]


def test_a_sleep_in_a_child_has_its_length(tmp_path):
    row = traced(tmp_path, "sh", "-c", "sleep 0.3; true")
    (nap,) = (site for site in row["sites"] if site["syscall"] == "clock_nanosleep")
    assert 225 * MS < nap["blocked_ns"] < row["command"]["wall_ns"]
    assert 0 < nap["kernel_ns"] < nap["blocked_ns"]
    assert row["command"]["slowdown"] >= 1


def test_time_goes_to_the_kernel_or_to_user_code(tmp_path):
    source = """char block[1 << 20];
    double used() { return clock() * 1e9 / CLOCKS_PER_SEC; }
    int main() {
        int zero = open("/dev/urandom", O_RDONLY);
        double start = used(); for (int i = 0; i < 30; i++) read(zero, block, sizeof block);
        double middle = used(); for (volatile long i = 0; i < 50000000; i++);
        double end = used(); for (int i = 0; i < 200; i++) getppid();
        fprintf(fopen("truth", "w"), "%f %f", middle - start, end - middle);
    }"""
    row = traced(tmp_path, program(tmp_path, source))
    in_kernel, in_user_code = map(float, (tmp_path / "truth").read_text().split())
    (reads,), (cheap,) = sites_at(row, 5), sites_at(row, 7)
    assert 0.75 < reads["kernel_ns"] / in_kernel < 1.25
    assert 0.75 < row["command"]["user_ns"] / in_user_code < 1.25
    assert 0 < cheap["kernel_ns"] < reads["kernel_ns"]


def test_a_call_that_never_comes_back_has_time_and_no_count(tmp_path):
    source = """int ends[2]; char byte; volatile int started;
    void *blocked(void *p) { started = 1; readv(ends[0], (long[]){(long)&byte, 1}, 1); }
    int main() {
        pthread_t thread;
        pipe(ends);
        pthread_create(&thread, NULL, blocked, NULL);
        while (!started);
        usleep(300000);
    }"""
    row = traced(tmp_path, program(tmp_path, source))
    (site,) = sites_at(row, 2)
    assert site["per_call"] == 0 and site["blocked_ns"] > 150 * MS
    assert "readv" not in row["syscalls"]["by_name"]


def test_a_handlers_sleep_is_not_that_of_the_call_it_interrupts(tmp_path):
    source = """int ends[2], alarms; char byte;
    void handle(int n) { usleep(100000); ++alarms < 2 ? ualarm(300000, 0) : write(ends[1], "", 1); }
    int main() {
        pipe(ends);
        signal(SIGALRM, handle);
        ualarm(300000, 0);
        read(ends[0], &byte, 1);
    }"""
    row = traced(tmp_path, program(tmp_path, source))
    (waiting,) = sites_at(row, 7)
    naps = sum(site["blocked_ns"] for site in sites_at(row, 2))
    assert waiting["per_call"] == 1 and waiting["blocked_ns"] > 450 * MS
    assert naps > 150 * MS
    assert waiting["blocked_ns"] + naps < row["command"]["wall_ns"]


ONE_SLOW_FILE = """int main() {
    char names[21][9] = {"slow"};
    mkfifo("slow", 0600);
    for (int i = 1; i < 21; i++) sprintf(names[i], "f%d", i), close(creat(names[i], 0600));
    if (!fork()) return sleep(1), open("slow", O_WRONLY) < 0;
    for (int i = 0; i <= 100; i++) close(open(names[i ? i % 20 + 1 : 0], O_RDONLY));
    wait(NULL);
}"""


def test_a_row_names_the_path_that_it_waits_for_however_rare(tmp_path):
    app = program(tmp_path, ONE_SLOW_FILE)
    _, done = traced_rows(tmp_path, app)
    assert re.search(r"openat +app.c:6 in main.* slow and 20 more", done.stderr)
